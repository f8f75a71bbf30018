import * as vscode from "vscode";
import { pathSetting, UnusableProgram } from "./program";

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Logs a failure, and shows it with the buttons that can help. */
export async function report(log: vscode.OutputChannel, what: string, error: unknown): Promise<void> {
  const message = `${what} ${describe(error)}`;
  log.appendLine(message);
  const buttons = error instanceof UnusableProgram ? ["Open Settings", "Show Log"] : ["Show Log"];
  const choice = await vscode.window.showErrorMessage(message, ...buttons);
  if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", pathSetting);
  if (choice === "Show Log") log.show();
}
