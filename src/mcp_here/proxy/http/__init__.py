"""Streamable HTTP, for `wrap --url`. Each module uses only those after it.

link       threads: many calls at once, the order of the handshake, one answer for each request
session    what each era remembers between requests, and a session's renewal
transport  a request's answer, from JSON or from a stream that may be cut and resumed
client     credentials, redirects and cookies; `oauth` is loaded only for those who need `tokens`
pool       connections: proxies, TLS, keeping alive, hanging up

The rest do no I/O.
"""
