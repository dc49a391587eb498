// Some servers have no setting for their API's address, so all their HTTPS goes to the stand-in.
const http = require("node:http");
const https = require("node:https");
const Module = require("node:module");

const { origin, hostname, port } = new URL(process.env.STAND_IN);
const realFetch = fetch;
globalThis.fetch = (url, options) =>
  realFetch(String(url).replace(/^https:\/\/[^/]+/, origin), options);
https.request = ({ method, path, headers }, callback) =>
  http.request({ hostname, port, method, path, headers }, callback);

// Azure's server loads a binding to the system's keychain, which is neither built nor wanted here.
const load = Module._load;
Module._load = (name, ...rest) => (name.endsWith("keytar.node") ? {} : load(name, ...rest));
