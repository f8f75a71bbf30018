import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const pathSetting = "mpi-lsp.server.path";

export class UnusableProgram extends Error {}

/** Returns the server program to run, or throws an error that says how to provide one. */
export async function findProgram(extensionPath: string): Promise<string> {
  // In Restricted Mode VS Code leaves out the folder's value, as the manifest asks.
  const configured = vscode.workspace.getConfiguration().get<string>(pathSetting);
  const bundled = path.join(extensionPath, "dist", process.platform === "win32" ? "mpi-lsp.exe" : "mpi-lsp");
  const program = configured ? expandHome(configured) : bundled;
  const fault = await faultOf(program);
  if (!fault) return program;
  const advice = configured
    ? `Correct ${pathSetting}, or clear it to run the server inside the extension.`
    : `Reinstall the extension, or set ${pathSetting}.`;
  throw new UnusableProgram(`${fault}. ${advice}`);
}

function expandHome(file: string): string {
  return file.startsWith("~/") ? path.join(os.homedir(), file.slice(2)) : file;
}

async function faultOf(program: string): Promise<string | undefined> {
  // A relative path would run whatever the open folder holds there, trusted or not.
  if (!path.isAbsolute(program)) return `${program} is not an absolute path`;
  if (!isProgram(program)) return `There is no program at ${program}`;
  // The client library would report a program that needs a newer glibc only as a broken stream.
  return new Promise((resolve) => {
    execFile(program, ["--version"], { timeout: 5000, windowsHide: true }, (error, output, errors) => {
      // One that is only slow gets its chance.
      if (output.includes("mpi-lsp") || error?.killed) resolve(undefined);
      else resolve(`${program} does not run as mpi-lsp${errors ? `: ${errors.trim()}` : ""}`);
    });
  });
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}
