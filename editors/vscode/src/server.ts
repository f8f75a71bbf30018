import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { describe, report } from "./failure";
import { selector } from "./files";
import { findProgram } from "./program";
import type { Health, Status } from "./status";

export const timelineCommand = "mpi-lsp.showTimeline";

/** The language server's process and our connection to it. */
export class Server {
  /** Whether a start was asked for, even if it failed. */
  isWanted = false;
  private client: LanguageClient | undefined;
  // A client cannot be stopped while it starts, so starts and stops take turns.
  private turn = Promise.resolve();

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.OutputChannel,
    private readonly watcher: vscode.FileSystemWatcher,
    private readonly status: Status,
  ) {}

  restart(): Promise<void> {
    this.isWanted = true;
    this.turn = this.stop()
      .then(() => this.connect())
      .catch((error: unknown) => {
        this.status.set({ state: "stopped", why: describe(error) });
        void report(this.log, "mpi-lsp could not start.", error);
      });
    return this.turn;
  }

  stop(): Promise<void> {
    this.turn = this.turn.then(() => this.disconnect());
    return this.turn;
  }

  async request<Result>(method: string, params: unknown): Promise<Result> {
    await this.turn;
    if (!this.client) throw new Error("the server is not running");
    return this.client.sendRequest(method, params);
  }

  async sendSettings(): Promise<void> {
    await this.turn;
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings: settings() });
  }

  private async connect(): Promise<void> {
    this.status.set({ state: "starting" });
    const command = await findProgram(this.extensionPath);
    this.log.appendLine(`Starting ${command}`);
    const client = new LanguageClient(
      "mpi-lsp",
      { command },
      {
        documentSelector: selector,
        outputChannel: this.log,
        synchronize: { fileEvents: this.watcher },
        initializationOptions: settings,
      },
    );
    client.registerFeature({
      fillClientCapabilities: (capabilities) => (capabilities.experimental = { commands: [timelineCommand] }),
      getState: () => ({ kind: "static" }),
      initialize: () => undefined,
      clear: () => undefined,
    });
    client.onDidChangeState(() => {
      // A client that is being replaced has nothing more to say.
      if (client === this.client) this.status.set(healthOf(client));
    });
    this.client = client;
    await client.start();
  }

  private async disconnect(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    try {
      await client?.dispose();
    } catch (error) {
      // A crashed or hung server is the usual reason to restart, so it must not prevent that.
      this.log.appendLine(`The server did not stop cleanly: ${describe(error)}`);
    }
  }
}

function healthOf(client: LanguageClient): Health {
  switch (client.state) {
    case State.Starting:
      return { state: "starting" };
    case State.Running:
      return { state: "running", version: client.initializeResult?.serverInfo?.version ?? "" };
    case State.Stopped:
      return { state: "stopped", why: "The log may say why it ended." };
  }
}

function settings(): unknown {
  return vscode.workspace.getConfiguration().get("mpi-lsp");
}
