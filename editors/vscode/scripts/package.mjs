// Builds mpi-lsp.vsix for this platform. Usage: npm run package [-- path/to/mpi-lsp]
import fs from "node:fs";
import path from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const repository = path.resolve(import.meta.dirname, "../../..");
const name = process.platform === "win32" ? "mpi-lsp.exe" : "mpi-lsp";
const binary = process.argv[2] ?? path.join(repository, "target/release", name);

if (!fs.existsSync(binary)) {
  console.error(`There is no server at ${binary}. Run \`cargo build --release\`, or give its path.`);
  process.exit(1);
}

fs.rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node18",
  external: ["vscode"],
});
fs.copyFileSync(binary, path.join("dist", name));
// The client library looks for this beside its own code, to end a server that hangs.
fs.copyFileSync("node_modules/vscode-languageclient/lib/node/terminateProcess.sh", "dist/terminateProcess.sh");
fs.chmodSync("dist/terminateProcess.sh", 0o755);
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) {
  fs.copyFileSync(path.join(repository, licence), path.join("dist", licence));
}

await createVSIX({
  packagePath: "mpi-lsp.vsix",
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
