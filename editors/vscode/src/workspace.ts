import * as fs from "node:fs";
import * as vscode from "vscode";
import { check } from "./check";
import { describe, report } from "./failure";
import { isChecked } from "./files";
import { findProgram } from "./program";

interface Entry {
  folder: string;
  diagnostics: vscode.Diagnostic[];
  isStale: boolean;
}

/** The findings of Check Workspace. Those of an open file are held back, because the server reports them. */
export class WorkspaceFindings {
  private readonly collection = vscode.languages.createDiagnosticCollection("mpi-lsp workspace");
  private readonly listeners: vscode.Disposable[];
  private entries = new Map<string, Entry>();
  private latestRun = new AbortController();
  // A checkout can change hundreds of files, so they are checked again one at a time.
  private turn = Promise.resolve();

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.OutputChannel,
    watcher: vscode.FileSystemWatcher,
  ) {
    const show = ({ uri }: vscode.TextDocument) => {
      this.show(uri.fsPath);
    };
    const markStale = ({ fsPath }: vscode.Uri) => {
      const entry = this.entries.get(fsPath);
      if (entry) entry.isStale = true;
      this.show(fsPath);
    };
    this.listeners = [
      vscode.workspace.onDidOpenTextDocument(show),
      vscode.workspace.onDidCloseTextDocument(show),
      watcher.onDidCreate(markStale),
      watcher.onDidChange(markStale),
      watcher.onDidDelete(markStale),
    ];
  }

  async checkAll(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri.fsPath);
    if (!folders?.length) {
      void vscode.window.showInformationMessage("Open a folder first, and mpi-lsp can check all of its files.");
      return;
    }
    this.latestRun.abort();
    const run = (this.latestRun = new AbortController());
    const title = "mpi-lsp is checking the workspace";
    try {
      const troubles = await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title, cancellable: true },
        (_, cancel) => {
          cancel.onCancellationRequested(() => {
            run.abort();
          });
          return this.checkFolders(folders, run.signal);
        },
      );
      if (this.entries.size) await vscode.commands.executeCommand("workbench.panel.markers.view.focus");
      if (troubles.length) void report(this.log, "Not every file was checked.", troubles.join("\n"));
      else void vscode.window.showInformationMessage(this.summary());
    } catch (error) {
      if (!run.signal.aborted) void report(this.log, "mpi-lsp could not check the workspace.", error);
    }
  }

  dispose(): void {
    this.latestRun.abort();
    vscode.Disposable.from(this.collection, ...this.listeners).dispose();
  }

  /** Returns what could not be checked. */
  private async checkFolders(folders: string[], signal: AbortSignal): Promise<string[]> {
    const program = await findProgram(this.extensionPath);
    const entries = new Map<string, Entry>();
    const troubles = [];
    for (const folder of folders) {
      this.log.appendLine(`Checking ${folder} with ${program}`);
      const { findings, trouble } = await check(program, folder, ".", signal);
      for (const [file, diagnostics] of findings) entries.set(file, { folder, diagnostics, isStale: false });
      if (trouble) troubles.push(trouble);
    }
    this.entries = entries;
    this.collection.clear();
    for (const file of entries.keys()) this.show(file);
    return troubles;
  }

  private show(file: string): void {
    const entry = this.entries.get(file);
    if (!entry) return;
    const isOpen = vscode.workspace.textDocuments.some((it) => it.uri.fsPath === file && !it.isClosed && isChecked(it));
    this.collection.set(vscode.Uri.file(file), isOpen || entry.isStale ? undefined : entry.diagnostics);
    if (entry.isStale && !isOpen) this.turn = this.turn.then(() => this.checkAgain(file, entry));
  }

  private async checkAgain(file: string, entry: Entry): Promise<void> {
    if (!entry.isStale) return;
    entry.isStale = false;
    entry.diagnostics = [];
    if (!fs.existsSync(file)) return;
    try {
      const { findings, trouble } = await check(await findProgram(this.extensionPath), entry.folder, file);
      if (trouble) this.log.appendLine(trouble);
      entry.diagnostics = findings.get(file) ?? [];
      this.show(file);
    } catch (error) {
      this.log.appendLine(`${file} could not be checked again: ${describe(error)}`);
    }
  }

  private summary(): string {
    const count = (number: number, noun: string) => `${String(number)} ${noun}${number === 1 ? "" : "s"}`;
    const total = [...this.entries.values()].reduce((sum, entry) => sum + entry.diagnostics.length, 0);
    if (!total) return "mpi-lsp has no findings in the saved files.";
    return `mpi-lsp has ${count(total, "finding")} in ${count(this.entries.size, "file")}.`;
  }
}
