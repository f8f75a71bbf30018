import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { example, withVSCode, writeFiles } from "./code-server.mjs";

const files = Object.fromEntries(["halo.f90", "outbox.cpp", "ring.c"].map((name) => [name, example(name)]));

test("Check Workspace lists each finding once, while files are opened, edited, closed and deleted", () =>
  withVSCode({ files }, async (editor, folder) => {
    await editor.see(".explorer-folders-view", "ring.c");
    await editor.run("mpi-lsp: Check Workspace");
    await editor.see(".notification-toast", "3 findings in 3 files");
    await editor.see(".markers-panel .monaco-list-row", /is read before its receive.*buffer-used-early.*Ln 12, Col 11/s);
    await editor.seeProblems(2, 1);

    await editor.open("ring.c");
    await editor.seeStatus(/is running/);
    await editor.goTo("MPI_Send");
    // Only the server offers fixes, so it has reported by now.
    await editor.offerFix("MPI_Sendrecv");
    await editor.page.keyboard.press("Escape");
    await editor.seeProblems(2, 1);

    await editor.applyFix("MPI_Sendrecv");
    await editor.seeProblems(2, 0);
    await editor.run("View: Revert and Close Editor");
    await editor.seeProblems(2, 1);

    fs.rmSync(path.join(folder, "outbox.cpp"));
    await editor.seeProblems(1, 1);
    writeFiles(folder, { "ring.c": files["ring.c"].replace("MPI_Send(", "MPI_Ssend(") });
    await editor.seeProblems(2, 0);

    writeFiles(folder, { "mpi-lsp.toml": "colour = 1\n" });
    await editor.run("mpi-lsp: Check Workspace");
    assert.match(await editor.see(".notification-toast", "Not every file was checked"), /mpi-lsp\.toml:1/);
  }));
