import * as vscode from "vscode";

const fortran = ["f", "for", "ftn", "f77", "f90", "f95", "f03", "f08", "f18", "fpp"];
const cFamily = ["c", "cc", "cpp", "cxx", "c++", "cu", "hip"];
const headers = ["h", "hh", "hpp", "hxx", "cuh", "inl", "ipp", "tcc", "tpp", "txx"];
const fortranIncludes = ["inc", "fh"];

function glob(extensions: string[], ...names: string[]): string {
  const patterns = extensions.flatMap((extension) => [`*.${extension}`, `*.${extension.toUpperCase()}`]);
  return `**/{${[...patterns, ...names].join(",")}}`;
}

/**
 * The documents that the server checks. The glob covers those that VS Code opens as plain text:
 * declaring a Fortran language here would take the files, and their colours, from Fortran extensions.
 */
export const selector = [
  ...["c", "cpp", "cuda-cpp", "FortranFreeForm", "FortranFixedForm"].map((language) => ({ scheme: "file", language })),
  { scheme: "file", pattern: glob([...fortran, ...cFamily, ...headers]) },
];

export function isChecked(document: vscode.TextDocument): boolean {
  return vscode.languages.match(selector, document) > 0;
}

/** The files whose change on disk can change a finding in an open document. */
export const watchedGlob = glob(
  [...fortran, ...cFamily, ...headers, ...fortranIncludes],
  "mpi-lsp.toml",
  "compile_commands.json",
);
