// Runs real VS Code, with the packaged extension installed, in headless Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium } from "playwright-core";
import { Editor } from "./editor.mjs";

const vsix = process.env.VSIX ?? path.resolve(import.meta.dirname, "../mpi-lsp.vsix");

const quietSettings = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** The faulty program of a case in tests/cases. */
export function faulty(name, extension) {
  return fs.readFileSync(path.resolve(import.meta.dirname, "../../../tests/cases", name, `bad.${extension}`), "utf8");
}

export function example(name) {
  return fs.readFileSync(path.resolve(import.meta.dirname, "../../../examples", name), "utf8");
}

/** Opens a new folder holding `files` and passes `use` an editor on it. `neighbours` are other .vsix files. */
export async function withVSCode({ files, settings = {}, trusted = true, neighbours = [] }, use) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "mpi-lsp-vscode-"));
  const folder = path.join(home, "project");
  writeFiles(folder, files);
  writeFiles(home, { "data/User/settings.json": JSON.stringify({ ...quietSettings, ...settings }) });

  let server, browser;
  try {
    server = startCodeServer(home, trusted, [vsix, ...neighbours]);
    const url = await addressOf(server);
    browser = await launchChromium();
    // Tall enough for a whole test program, since only visible lines can be read.
    const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
    page.setDefaultTimeout(90_000);
    await page.goto(`${url}?folder=${encodeURIComponent(folder)}`);
    await use(new Editor(page), folder);
  } finally {
    await browser?.close();
    if (server?.exitCode === null) {
      process.kill(-server.pid, "SIGTERM");
      await once(server, "exit");
    }
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
}

function startCodeServer(home, trusted, extensions) {
  const env = { ...process.env, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: "{}" };
  // Inside a VS Code terminal, this would hand our commands to the developer's own window.
  delete env.VSCODE_IPC_HOOK_CLI;
  const folders = ["--user-data-dir", path.join(home, "data"), "--extensions-dir", path.join(home, "extensions")];
  for (const extension of extensions) {
    // The conda-forge launcher splits arguments at spaces, which the checkout's path may have.
    const copy = path.join(home, path.basename(extension));
    fs.copyFileSync(extension, copy);
    execFileSync("code-server", [...folders, "--install-extension", copy], { env });
  }

  const disabled = ["telemetry", "update-check", "getting-started-override", "proxy"];
  if (trusted) disabled.push("workspace-trust");
  const options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", ...disabled.map((name) => `--disable-${name}`)];
  // Its own process group, so that one signal also ends the extension host and the language server.
  return spawn("code-server", [...folders, ...options], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    readline.createInterface({ input: server.stdout }).on("line", (line) => {
      const url = /listening on (http\S+)/.exec(line)?.[1];
      if (url) resolve(url);
    });
    server.on("exit", (status) => reject(new Error(`code-server ended with status ${status}`)));
  });
}

function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
