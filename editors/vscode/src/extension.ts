import * as vscode from "vscode";
import { isChecked, watchedGlob } from "./files";
import { pathSetting } from "./program";
import { Server, timelineCommand } from "./server";
import { Status } from "./status";
import { type Target, TimelinePanel } from "./timeline";
import { WorkspaceFindings } from "./workspace";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("mpi-lsp");
  const watcher = vscode.workspace.createFileSystemWatcher(watchedGlob);
  const status = new Status();
  const server = new Server(context.extensionPath, log, watcher, status);
  const findings = new WorkspaceFindings(context.extensionPath, log, watcher);
  const timeline = new TimelinePanel(server, vscode.Uri.joinPath(context.extensionUri, "media"));
  running = server;

  // Stock VS Code has no Fortran language, so we are woken for every file and wait for one of ours.
  const startFor = (document: vscode.TextDocument) => {
    if (!server.isWanted && isChecked(document)) void server.restart();
  };

  context.subscriptions.push(
    log,
    watcher,
    status,
    findings,
    timeline,
    vscode.commands.registerCommand(timelineCommand, (target?: Target) => {
      timeline.show(target);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (isChecked(document)) timeline.drawSoon();
    }),
    vscode.commands.registerCommand("mpi-lsp.checkWorkspace", () => findings.checkAll()),
    vscode.commands.registerCommand("mpi-lsp.restart", () => server.restart()),
    vscode.commands.registerCommand("mpi-lsp.showLog", () => {
      log.show();
    }),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (server.isWanted && change.affectsConfiguration(pathSetting)) void server.restart();
      else if (change.affectsConfiguration("mpi-lsp")) void server.sendSettings();
    }),
  );
  vscode.workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
