// Opens a folder in code-server, in headless Chromium, and approves what VS Code asks.
// Its chat needs an account, so a small extension takes the model's calls to VS Code's MCP client.
// usage: vscode_user.mjs MODEL_URL CODE_SERVER FOLDER
import { execSync, spawn } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const [modelUrl, codeServer, folder] = process.argv.slice(2);
const { chromium } = createRequire(codeServer)("playwright-core");
const home = process.env.HOME;
const address = "127.0.0.1:8080";

// Runs in VS Code's extension host.
async function agent(modelUrl) {
  const vscode = require("vscode");
  const messages = [];
  for (;;) {
    const tools = vscode.lm.tools.map(({ name }) => ({ function: { name } }));
    const body = JSON.stringify({ tools, messages });
    const reply = await fetch(`${modelUrl}/chat/completions`, { method: "POST", body });
    const [event] = (await reply.text()).match(/{.*}/);
    const call = JSON.parse(event).choices[0].delta.tool_calls?.[0].function;
    if (call) {
      const result = await vscode.lm.invokeTool(call.name, { input: JSON.parse(call.arguments) });
      messages.push({ role: "tool", content: result.content.map((part) => part.value).join("\n") });
    } else {
      await vscode.commands.executeCommand("workbench.mcp.startServer", "*", { waitForLiveTools: true });
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

const extension = `${home}/extensions/rig.rig-1.0.0`;
fs.mkdirSync(extension, { recursive: true });
fs.writeFileSync(`${extension}/main.js`, `exports.activate = () => (${agent})("${modelUrl}")`);
fs.writeFileSync(`${extension}/package.json`, JSON.stringify({
  name: "rig", publisher: "rig", version: "1.0.0", engines: { vscode: "^1.100.0" },
  main: "main.js", activationEvents: ["onStartupFinished"],
}));

// conda-forge's launcher finds its files by its own path, and needs the Node that came with it.
const launcher = fs.realpathSync(codeServer);
const env = { ...process.env, PATH: `${dirname(launcher)}:${process.env.PATH}`, EXTENSIONS_GALLERY: "{}" };
spawn(launcher, [
  `--bind-addr=${address}`, "--auth=none", "--disable-telemetry", "--disable-update-check",
  "--disable-workspace-trust", `--user-data-dir=${home}/.config/Code`, `--extensions-dir=${home}/extensions`,
], { env, stdio: "inherit" });
while (!(await fetch(`http://${address}/healthz`).catch(() => null))) await pause(500);

const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
const page = await browser.newPage();
await page.goto(`http://${address}/?folder=${encodeURIComponent(folder)}`, { timeout: 0 });
const approve = page.locator(".monaco-dialog-box .monaco-button", { hasText: /^(Yes|Allow|Trust|OK)/ });
for (;;) {
  const [done, steps] = await (await fetch(`${modelUrl}/progress`)).json();
  if (done === steps) process.exit(0); // The rig's PID namespace ends the rest.
  if (await approve.count()) await approve.last().click({ timeout: 5000 }).catch(() => {});
  await pause(500);
}
