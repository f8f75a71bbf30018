import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const pathSetting = "mpi-lsp.server.path";

export class MissingProgram extends Error {}

/** Returns the server program to run, or throws an error that says how to provide one. */
export function findProgram(extensionPath: string): string {
  // In Restricted Mode VS Code leaves out the folder's value, as the manifest asks.
  const configured = vscode.workspace.getConfiguration().get<string>(pathSetting);
  if (!configured) {
    const bundled = path.join(extensionPath, "dist", process.platform === "win32" ? "mpi-lsp.exe" : "mpi-lsp");
    if (isProgram(bundled)) return bundled;
    throw new MissingProgram(`There is no program at ${bundled}. Reinstall the extension, or set ${pathSetting}.`);
  }

  const program = configured.startsWith("~/") ? path.join(os.homedir(), configured.slice(2)) : configured;
  const advice = `Correct ${pathSetting}, or clear it to run the server inside the extension.`;
  // A relative path would run whatever the open folder holds there, trusted or not.
  if (!path.isAbsolute(program)) throw new MissingProgram(`${program} is not an absolute path. ${advice}`);
  if (!isProgram(program)) throw new MissingProgram(`There is no program at ${program}. ${advice}`);
  return program;
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}
