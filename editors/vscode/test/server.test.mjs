import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { faulty, withVSCode, writeFiles } from "./code-server.mjs";

const source = { "scatter.c": faulty("core-send-to-self", "c") };
const folderChooses = (program) => ({ ".vscode/settings.json": JSON.stringify({ "mpi-lsp.server.path": program }) });

test("an untrusted folder is checked, but cannot choose the program", () =>
  withVSCode({ files: { ...source, ...folderChooses("/missing/mpi-lsp") }, trusted: false }, async (editor) => {
    await editor.open("scatter.c");
    await editor.see(".statusbar", "Restricted Mode");
    await editor.waitForWarning();
    await editor.run("mpi-lsp: Check Workspace");
    await editor.see(".notification-toast", "1 finding in 1 file");

    await editor.run("Workspaces: Manage Workspace Trust");
    await editor.page.getByRole("button", { name: /^Trust\b/ }).first().click();
    await editor.see(".notification-toast", "There is no program at /missing/mpi-lsp");
  }));

test("a wrong server path is explained, and correcting it starts the server", () =>
  withVSCode({ files: { ...source, ...folderChooses("/missing/mpi-lsp") } }, async (editor, folder) => {
    await editor.open("scatter.c");
    const message = await editor.see(".notification-toast", "There is no program at /missing/mpi-lsp");
    assert.match(message, /mpi-lsp\.server\.path/);
    await editor.seeStatus(/not running\. There is no program/);

    writeFiles(folder, folderChooses("bin/mpi-lsp"));
    await editor.see(".notification-toast", "bin/mpi-lsp is not an absolute path");

    const foreign = path.join(folder, "foreign");
    fs.writeFileSync(foreign, "#!/bin/sh\necho GLIBC_2.34 not found >&2\nexit 1\n", { mode: 0o755 });
    writeFiles(folder, folderChooses(foreign));
    await editor.see(".notification-toast", "does not run as mpi-lsp: GLIBC_2.34 not found");

    writeFiles(folder, folderChooses(""));
    await editor.waitForWarning();
    await editor.seeStatus(/mpi-lsp \d\S+ is running/);
  }));

// Records each server's process id in the project, and then becomes the server inside the extension.
const recorder = `#!/bin/sh
cd "$(dirname "$0")"
[ "$1" = --version ] || echo $$ >> pids
exec ../extensions/mpi-lsp.mpi-lsp-*/dist/mpi-lsp "$@"
`;

test("a hung server is replaced by one that reports again, and follows files that change on disk", () => {
  const files = {
    "scatter.c": source["scatter.c"].replace("<stdlib.h>", '"send.h"').replace("MPI_Send(", "SEND("),
    "send.h": "#define SEND MPI_Send\n",
  };
  return withVSCode({ files }, async (editor, folder) => {
    await editor.open("scatter.c");
    await editor.waitForWarning();
    await editor.run("mpi-lsp: Show Log");
    await editor.see(".output-view .view-lines", /Starting.*dist.mpi-lsp/s);

    fs.writeFileSync(path.join(folder, "recorder"), recorder, { mode: 0o755 });
    writeFiles(folder, { pids: "", ...folderChooses(path.join(folder, "recorder")) });
    const pids = () => fs.readFileSync(path.join(folder, "pids"), "utf8").match(/\d+/g) ?? [];
    await until(() => pids().length === 1);
    await editor.seeStatus(/is running/);

    process.kill(Number(pids()[0]), "SIGSTOP");
    await editor.run("mpi-lsp: Restart Server");
    await until(() => pids().length === 2 && !fs.existsSync(`/proc/${pids()[0]}`));
    await editor.waitForWarning();

    // The change of settings above has shown that VS Code is watching the folder by now.
    writeFiles(folder, { "send.h": "#define SEND MPI_Ssend\n" });
    await editor.waitForError();
  });
});

async function until(condition) {
  for (const deadline = Date.now() + 90_000; !condition(); await setTimeout(100)) {
    assert.ok(Date.now() < deadline, `timed out waiting for ${condition}`);
  }
}
