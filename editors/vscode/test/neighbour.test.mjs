import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { createVSIX } from "@vscode/vsce";
import { example, withVSCode } from "./code-server.mjs";

test("another extension keeps its language, problems and hovers, and ours are added", async (context) => {
  const packagePath = path.join(os.tmpdir(), `mpi-lsp-neighbour-${process.pid}.vsix`);
  context.after(() => fs.rmSync(packagePath));
  const cwd = path.join(import.meta.dirname, "neighbour");
  await createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });

  const files = { "halo.f90": example("halo.f90"), "ring.c": example("ring.c") };
  await withVSCode({ files, neighbours: [packagePath] }, async (editor) => {
    await editor.open("halo.f90");
    await editor.see(".statusbar", "Modern Fortran");
    await editor.seeProblems(2, 0);

    await editor.open("ring.c");
    await editor.seeProblems(3, 1);
    await editor.goTo("MPI_Send");
    const { whole } = await editor.hover();
    assert.match(whole, /relies-on-buffering/);
    assert.match(whole, /The neighbour's hover/);
  });
});
