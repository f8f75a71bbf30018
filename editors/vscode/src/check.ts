import { spawn } from "node:child_process";
import { once } from "node:events";
import * as path from "node:path";
import { text } from "node:stream/consumers";
import * as vscode from "vscode";

/** The output of `mpi-lsp check --format json`, which docs/output.md describes. */
interface Place {
  path: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  message: string;
}

interface Finding extends Place {
  rule: string;
  severity: keyof typeof severities;
  related: Place[];
}

const severities = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  information: vscode.DiagnosticSeverity.Information,
  hint: vscode.DiagnosticSeverity.Hint,
};

export interface Outcome {
  /** By the file's `fsPath`. */
  findings: Map<string, vscode.Diagnostic[]>;
  /** Why some or all files were not checked. */
  trouble?: string;
}

/** Runs `mpi-lsp check` in `folder`, on one file or on all. */
export async function check(program: string, folder: string, file = ".", signal?: AbortSignal): Promise<Outcome> {
  const child = spawn(program, ["check", "--format", "json", file], { cwd: folder, signal, windowsHide: true });
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);

  const findings: Outcome["findings"] = new Map();
  for (const finding of JSON.parse(output || "[]") as Finding[]) {
    const { uri, range } = locate(folder, finding);
    const diagnostic = new vscode.Diagnostic(range, finding.message, severities[finding.severity]);
    diagnostic.source = "mpi-lsp";
    diagnostic.code = finding.rule;
    diagnostic.relatedInformation = finding.related.map(
      (place) => new vscode.DiagnosticRelatedInformation(locate(folder, place), place.message),
    );
    findings.set(uri.fsPath, [...(findings.get(uri.fsPath) ?? []), diagnostic]);
  }
  if (child.exitCode === 0 || child.exitCode === 1) return { findings };
  return { findings, trouble: errors.trim() || `${program} ended with ${String(child.exitCode ?? child.signalCode)}.` };
}

// An emoji earlier in the line shifts the column by one, until the file is opened and the server reports.
function locate(folder: string, place: Place): vscode.Location {
  const range = new vscode.Range(place.line - 1, place.column - 1, place.end_line - 1, place.end_column - 1);
  return new vscode.Location(vscode.Uri.file(path.resolve(folder, place.path)), range);
}
