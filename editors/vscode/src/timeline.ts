import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Location, Position } from "vscode-languageclient/node";
import { describe } from "./failure";
import type { Server } from "./server";

/** The parameters and the result of `mpi-lsp/timeline`, which docs/timeline.md describes. */
export interface Target {
  textDocument: { uri: string };
  position?: Position;
  function?: string;
  ranks?: number;
}

interface Timeline {
  function: string;
  ranks: number;
  calls: (Location | null)[];
  svg: string;
}

/** What media/timeline.js sends. It sends neither field when it has loaded. */
interface Request {
  ranks?: number;
  call?: number;
}

const pauseAfterEdit = 200;

/** The one panel that shows a timeline. */
export class TimelinePanel {
  private panel: vscode.WebviewPanel | undefined;
  private target: Target | undefined;
  private calls: Timeline["calls"] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
  ) {}

  show(target = targetAtCursor()): void {
    if (!target) {
      void vscode.window.showInformationMessage("Put the cursor in a C, C++ or Fortran file to see its timeline.");
      return;
    }
    this.target = target;
    this.panel ??= this.create();
    this.panel.reveal(undefined, true);
    void this.draw();
  }

  /** An edit to any file may change the picture. */
  drawSoon(): void {
    clearTimeout(this.timer);
    if (this.panel?.visible) this.timer = setTimeout(() => void this.draw(), pauseAfterEdit);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "mpi-lsp.timeline",
      "MPI Timeline",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [this.media] },
    );
    panel.iconPath = vscode.Uri.joinPath(this.media, "icon.png");
    panel.webview.html = page(panel.webview, this.media);
    panel.webview.onDidReceiveMessage((request: Request) => this.answer(request));
    panel.onDidDispose(() => (this.panel = this.target = undefined));
    return panel;
  }

  private async answer({ ranks, call }: Request): Promise<void> {
    if (call !== undefined) return jumpTo(this.calls[call]);
    if (this.target && ranks !== undefined) this.target = { ...this.target, ranks };
    await this.draw();
  }

  private async draw(): Promise<void> {
    const target = this.target;
    if (!target) return;
    let message;
    try {
      // VS Code closes a document soon after its last tab, and the server draws only open ones.
      await vscode.workspace.openTextDocument(vscode.Uri.parse(target.textDocument.uri));
      const timeline = await this.server.request<Timeline>("mpi-lsp/timeline", target);
      if (target !== this.target) return;
      // Edits move a position, but the name stays.
      target.function = timeline.function;
      this.calls = timeline.calls;
      message = { svg: timeline.svg, ranks: timeline.ranks };
    } catch (error) {
      message = { problem: `There is no timeline: ${describe(error)}.` };
    }
    if (target === this.target) await this.panel?.webview.postMessage(message);
  }
}

function targetAtCursor(): Target | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const { line, character } = editor.selection.active;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
}

async function jumpTo(location: Location | null | undefined): Promise<void> {
  if (!location) return;
  const { start, end } = location.range;
  const editors = vscode.window.visibleTextEditors;
  const editor = editors.find((it) => it.document.uri.toString() === location.uri) ?? editors[0];
  await vscode.window.showTextDocument(vscode.Uri.parse(location.uri), {
    selection: new vscode.Range(start.line, start.character, end.line, end.character),
    viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
  });
}

function page(webview: vscode.Webview, media: vscode.Uri): string {
  const nonce = randomUUID();
  const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(media, name)).toString();
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${address("timeline.css")}">
</head>
<body>
  <label>Ranks <input type="number" min="1" max="32" required></label>
  <main></main>
  <script nonce="${nonce}" src="${address("timeline.js")}"></script>
</body>
</html>`;
}
