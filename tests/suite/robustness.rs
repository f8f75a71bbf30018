//! The server under bursts, faults of its own, and clients that vanish.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mpi_lsp::analysis::Analysis;
use mpi_lsp::syntax::Language;
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use crate::client::{Client, position, uri};
use crate::steering::in_c;

#[test]
fn a_burst_of_edits_requests_and_cancellations_loses_and_reorders_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let capabilities = json!({"workspace": {"workspaceEdit": {"documentChanges": true}}});
    let (mut client, document) =
        (Client::start(folder.path(), capabilities), uri(&folder.path().join("a.c")));
    let text = in_c("LOSE");
    client.open(&document, &text);
    let fault = client.diagnostics(&document, 1)[0]["range"]["start"].clone();
    let line_in = |version: i64| fault["line"].as_i64().unwrap() + version - 1;
    let (top, mut asked) = (position(&text, 0), Vec::new());
    for version in 2..=1001 {
        client.change(&document, version, json!([{"range": {"start": top, "end": top}, "text": "\n"}]));
        let at = json!({"line": line_in(version), "character": fault["character"]});
        let parameters = json!({"textDocument": {"uri": document}, "position": at, "range": {"start": at, "end": at}, "context": {"diagnostics": []}});
        let method = if version % 2 == 0 { "textDocument/hover" } else { "textDocument/codeAction" };
        let id = client.send_request(method, parameters);
        if version % 3 == 0 {
            client.notify("$/cancelRequest", json!({"id": id}));
        }
        asked.push((version, id));
    }
    for (version, id) in asked {
        let response = client.response(id);
        let result = &response["result"];
        match result {
            Value::Null => assert!(version % 3 == 0 && response["error"]["code"] == -32800, "{response}"),
            // An editor refuses an edit that names another version than the one it has.
            Value::Array(actions) => {
                assert_eq!(actions[0]["edit"]["documentChanges"][0]["textDocument"]["version"], version);
                assert_eq!(actions[0]["diagnostics"][0]["range"]["start"]["line"], line_in(version));
            }
            hover => assert_eq!(hover["range"]["start"]["line"], line_in(version)),
        }
    }
    let mut last = 1;
    while last < 1001 {
        let published = client.receive(|it| it["params"]["uri"] == document)["params"].clone();
        assert!(published["version"].as_i64().unwrap() >= last);
        last = published["version"].as_i64().unwrap();
        assert_eq!(published["diagnostics"][0]["range"]["start"]["line"], line_in(last));
    }
}

#[test]
fn a_panic_costs_one_result_and_is_logged() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_mpi-lsp"));
    command.env("MPI_LSP_FAIL_IN", "doomed").stderr(Stdio::piped());
    let (mut client, document) =
        (Client::spawn(&mut command, json!({"capabilities": {}})), uri(&folder.path().join("a.c")));
    let lose = |name| format!("void {name}(void) {{ MPI_Request r; MPI_Ibarrier(MPI_COMM_WORLD, &r); }}\n");
    client.open(&document, &(lose("doomed") + &lose("other")));
    assert_eq!(client.diagnostics(&document, 1).len(), 1);
    client.change(&document, 2, json!([{"text": lose("spared") + &lose("other")}]));
    assert_eq!(client.diagnostics(&document, 2).len(), 2);

    drop(client.server.stdin.take());
    let mut log = String::new();
    client.server.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    assert!(log.contains("the analysis of `doomed` in") && log.contains("a.c failed"), "{log}");
}

#[test]
fn the_server_ends_when_its_client_does_even_while_it_is_busy() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = Client::start(folder.path(), json!({}));
    let function = |number| format!("void f{number}(void) {{ MPI_Barrier(MPI_COMM_WORLD); }}\n");
    client.open(&uri(&folder.path().join("a.c")), &(0..20_000).map(function).collect::<String>());
    drop(client.server.stdin.take());
    assert!(client.server.wait_timeout(Duration::from_secs(60)).unwrap().is_some());
}

#[test]
fn a_finding_that_only_a_caller_in_another_file_shows_stays_while_its_function_is_edited() {
    let text = "void forward(void *a, MPI_Request *r) {\n    MPI_Isend(a, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, r);\n}\n";
    let user =
        "void use(void) { double a[1]; MPI_Request r; forward(a, &r); MPI_Wait(&r, MPI_STATUS_IGNORE); }\n";
    let folder = crate::cli::folder_with(&[("post.c", text), ("use.c", user)]);
    let (mut client, document) =
        (Client::start(folder.path(), json!({})), uri(&folder.path().join("post.c")));
    client.open(&document, text);
    while client.diagnostics(&document, 1).is_empty() {}
    client.change(&document, 2, json!([{"text": text.replace("1, 0,", "1, 7,")}]));
    assert_eq!(client.diagnostics(&document, 2).len(), 1);
}

#[test]
fn an_interrupted_analysis_does_no_work_and_keeps_nothing() {
    let mut analysis = Analysis::default();
    let file = analysis.project.set_text(Path::new("/a.c"), Language::C, in_c("LOSE"));
    let waiting = Arc::new(AtomicUsize::new(1));
    analysis.project.interruptions = Some(waiting.clone());
    assert_eq!(analysis.report(&[file]).diagnostics.len(), 0);
    waiting.store(0, Ordering::Relaxed);
    assert_eq!(analysis.report(&[file]).diagnostics.len(), 1);
}
