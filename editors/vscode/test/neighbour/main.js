const vscode = require("vscode");

exports.activate = () => {
  const languages = ["c", "FortranFreeForm"];
  vscode.languages.registerHoverProvider(languages, { provideHover: () => new vscode.Hover("The neighbour's hover") });

  const problems = vscode.languages.createDiagnosticCollection();
  const check = (document) => {
    const problem = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), "The neighbour's error");
    if (languages.includes(document.languageId)) problems.set(document.uri, [problem]);
  };
  vscode.workspace.textDocuments.forEach(check);
  vscode.workspace.onDidOpenTextDocument(check);
};
