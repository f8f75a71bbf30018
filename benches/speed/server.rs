//! A language server with one open file, driven as an editor would.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{Client, position, uri};
use crate::corpus::{Corpus, File};
use crate::measure::{PROGRAM, time};

pub struct Server<'a> {
    pub client: Client,
    file: &'a File,
    uri: String,
    version: i64,
}

impl<'a> Server<'a> {
    /// Returns with the first diagnostics, when the project may not be indexed yet.
    pub fn ours(corpus: &Corpus, file: &'a File) -> Server<'a> {
        let capabilities = json!({"window": {"workDoneProgress": true}});
        let parameters = json!({"rootUri": uri(&corpus.folder), "capabilities": capabilities});
        Server::open(Client::spawn(&mut Command::new(PROGRAM), parameters), file)
    }

    pub fn clangd(flags: &[String], file: &'a File) -> Server<'a> {
        let parameters = json!({"capabilities": {}, "initializationOptions": {"fallbackFlags": flags}});
        let mut command = Command::new("clangd-19");
        command.args(["--background-index=false", "--log=error"]).stderr(std::process::Stdio::null());
        Server::open(Client::spawn(&mut command, parameters), file)
    }

    fn open(mut client: Client, file: &'a File) -> Server<'a> {
        let uri = uri(&file.path);
        client.open(&uri, &file.source.text);
        client.diagnostics(&uri, 1);
        Server { client, file, uri, version: 1 }
    }

    pub fn indexed(mut self) -> Server<'a> {
        self.client.receive(|it| it["params"]["value"]["kind"] == "end");
        let top = position("", 0);
        self.edit(top.clone(), top, "");
        self
    }

    /// Types a new MPI call on a line of its own and deletes it. Gives the time from each key to its diagnostics.
    pub fn type_statement(&mut self) -> Vec<Duration> {
        let statement = match self.file.source.language.is_fortran() {
            true => "      call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)",
            false => "  MPI_Barrier(MPI_COMM_WORLD);",
        };
        let at = self.file.place_to_type().unwrap();
        let line = position(&self.file.source.text, at)["line"].as_u64().unwrap();
        let point = |line, character| json!({"line": line, "character": character});
        self.edit(point(line, 0), point(line, 0), "\n");
        let keys =
            (0..statement.len()).map(|at| self.edit(point(line, at), point(line, at), &statement[at..=at]));
        let times = keys.collect();
        self.edit(point(line, 0), point(line + 1, 0), "");
        times
    }

    fn edit(&mut self, start: Value, end: Value, text: &str) -> Duration {
        self.version += 1;
        let change = json!({
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": text}],
            "wantDiagnostics": true,
        });
        time(|| {
            self.client.notify("textDocument/didChange", change);
            self.client.diagnostics(&self.uri, self.version);
        })
    }

    /// Makes a request on the name of each MPI call.
    pub fn ask_at_calls(&mut self, method: &str) -> Vec<Duration> {
        let source = &self.file.source;
        let calls = source.outline.mpi_calls.iter().cycle().take(source.outline.mpi_calls.len().max(40));
        let ask = |call: &std::ops::Range<usize>| {
            let at = position(&source.text, call.end - 1);
            let line = at["line"].as_u64().unwrap();
            let end = json!({"line": line + if method == "inlayHint" { 60 } else { 0 }, "character": at["character"]});
            let parameters = json!({
                "textDocument": {"uri": self.uri},
                "position": at,
                "range": {"start": at, "end": end},
                "context": {"diagnostics": [], "includeDeclaration": true, "triggerKind": 1},
            });
            time(|| drop(self.client.request(&format!("textDocument/{method}"), parameters)))
        };
        calls.map(ask).collect()
    }

    /// A figure of `/proc/PID/status` that is given in kB.
    pub fn megabytes(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.client.server.id())).unwrap();
        status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
    }

    pub fn cpu_ticks(&self) -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.client.server.id())).unwrap();
        stat.split(' ').skip(13).take(2).map(|it| it.parse::<u64>().unwrap()).sum()
    }
}
