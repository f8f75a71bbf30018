import * as vscode from "vscode";
import { isChecked } from "./files";

export type Health = { state: "starting" } | { state: "running"; version: string } | { state: "stopped"; why: string };

/** Says whether the server runs, while a file that it checks is in view. A click lists our commands. */
export class Status {
  private readonly item = vscode.window.createStatusBarItem("mpi-lsp.status", vscode.StatusBarAlignment.Left);
  private readonly listener = vscode.window.onDidChangeVisibleTextEditors(() => {
    this.showIfRelevant();
  });

  constructor() {
    this.item.name = "mpi-lsp";
    this.item.command = { title: "Commands", command: "workbench.action.quickOpen", arguments: [">mpi-lsp: "] };
  }

  set(health: Health): void {
    const [icon, sentence] = look(health);
    this.item.text = `$(${icon}) MPI`;
    this.item.tooltip = sentence;
    this.item.accessibilityInformation = { label: sentence, role: "button" };
    this.item.backgroundColor =
      health.state === "stopped" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    this.showIfRelevant();
  }

  dispose(): void {
    this.listener.dispose();
    this.item.dispose();
  }

  private showIfRelevant(): void {
    if (vscode.window.visibleTextEditors.some((editor) => isChecked(editor.document))) this.item.show();
    else this.item.hide();
  }
}

function look(health: Health): [icon: string, sentence: string] {
  switch (health.state) {
    case "starting":
      return ["loading~spin", "mpi-lsp is starting"];
    case "running":
      return ["arrow-swap", `mpi-lsp ${health.version} is running`];
    case "stopped":
      return ["error", `mpi-lsp is not running. ${health.why}`];
  }
}
