//! What is taken for the project, and how the server keeps up with its files.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{folder_with, run};
use crate::client::{Client, uri};
use crate::steering::in_c;

const POST: &str = "void post(MPI_Request *r) { MPI_Ibarrier(MPI_COMM_WORLD, r); }\n";

/// An editor that watches no files, with one document open.
struct Editor {
    client: Client,
    document: String,
    folder: TempDir,
}

impl Editor {
    fn open(text: &str) -> Editor {
        let folder = folder_with(&[("a.c", text)]);
        let (mut client, document) =
            (Client::start(folder.path(), json!({})), uri(&folder.path().join("a.c")));
        client.open(&document, text);
        Editor { client, document, folder }
    }

    /// Writes or deletes a file behind the editor's back, and then saves the document.
    fn change_disk(&mut self, name: &str, text: Option<&str>) {
        let path = self.folder.path().join(name);
        text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        self.client.notify("textDocument/didSave", json!({"textDocument": {"uri": self.document}}));
    }

    fn await_findings(&mut self, count: usize) {
        while self.client.diagnostics(&self.document, 1).len() != count {}
    }

    fn config_diagnostics(&mut self) -> Value {
        let uri = uri(&self.folder.path().join("mpi-lsp.toml"));
        self.client.receive(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].clone()
    }
}

#[test]
fn saving_picks_up_new_changed_and_deleted_files() {
    let mut editor = Editor::open(&in_c("post(&r);"));
    editor.await_findings(0);
    for (text, count) in [(Some(POST), 1), (Some("void post() {}"), 0), (Some(POST), 1), (None, 0)] {
        editor.change_disk("post.c", text);
        editor.await_findings(count);
    }
}

#[test]
fn a_checkout_that_renames_a_file_and_makes_another_binary_is_followed() {
    let mut editor = Editor::open(&in_c("post(&r);"));
    let git = |editor: &mut Editor, commands: &str| {
        let script =
            format!("git() {{ command git -c user.name=test -c user.email=test \"$@\" -q; }}; {commands}");
        let status = Command::new("sh").args(["-ec", &script]).current_dir(editor.folder.path()).status();
        assert!(status.unwrap().success());
        editor.client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    };
    fs::write(editor.folder.path().join("post.c"), POST).unwrap();
    git(&mut editor, "git init -b posting; command git add .; git commit -m posting");
    editor.await_findings(1);
    git(&mut editor, "git checkout -b binary; printf '\\0' > post.c; git commit -am binary");
    editor.await_findings(0);
    git(&mut editor, "git checkout posting; mv post.c renamed.c; rm a.c");
    editor.await_findings(1);
}

#[test]
fn a_home_folder_is_no_project_even_with_a_repository_in_it() {
    let user = in_c("post(&r);");
    let home =
        folder_with(&[(".git/HEAD", ""), ("one/a.c", &user), ("one/post.c", POST), ("two/a.c", &user)]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_mpi-lsp"));
    let parameters =
        json!({"rootUri": uri(home.path()), "capabilities": {"window": {"workDoneProgress": true}}});
    let mut client = Client::spawn(command.env("HOME", home.path()), parameters);
    for (name, has_fault) in [("one/a.c", true), ("two/a.c", false)] {
        let document = uri(&home.path().join(name));
        client.open(&document, &user);
        client.receive(|message| message["params"]["value"]["kind"] == "end");
        client.change(&document, 2, json!([]));
        assert_eq!(client.diagnostics(&document, 2).len(), usize::from(has_fault));
    }
}

#[test]
fn a_watch_event_picks_up_an_included_file_of_any_name() {
    let mut editor = Editor::open(&format!("#include \"post.body\"\n{}", in_c("post(&r);")));
    editor.await_findings(0);
    let path = editor.folder.path().join("post.body");
    fs::write(&path, POST).unwrap();
    editor
        .client
        .notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri(&path), "type": 1}]}));
    editor.await_findings(1);
}

#[test]
fn an_open_fragment_takes_its_language_from_its_includer_and_keeps_its_unsaved_text() {
    let folder = folder_with(&[("a.c", &in_c("#include \"start.body\"")), ("start.body", ";\n")]);
    let (mut client, fragment) =
        (Client::start(folder.path(), json!({})), uri(&folder.path().join("start.body")));
    client.open(&fragment, "MPI_Ibarrier(MPI_COMM_WORLD, &r);\n");
    assert_eq!(client.diagnostics(&fragment, 1).len(), 1);
}

#[test]
fn a_comment_in_a_fragment_moves_its_finding() {
    let (mut editor, text) =
        (Editor::open(&in_c("#include \"body.inc\"")), "MPI_Ibarrier(MPI_COMM_WORLD, &r);\n");
    let fragment = uri(&editor.folder.path().join("body.inc"));
    editor.change_disk("body.inc", Some(text));
    editor.client.open(&fragment, text);
    while editor.client.diagnostics(&fragment, 1).is_empty() {}
    editor.client.change(&fragment, 2, json!([{"text": format!("// Starts the barrier.\n{text}")}]));
    assert_eq!(
        editor.client.diagnostics(&fragment, 2)[0]["range"]["start"],
        json!({"line": 1, "character": 0})
    );
}

#[test]
fn the_server_follows_the_configuration_and_survives_a_mistake() {
    let (mut editor, off) = (Editor::open(&in_c("LOSE")), "rules.uncompleted-request = 'off'");
    editor.await_findings(1);
    editor.change_disk("mpi-lsp.toml", Some(off));
    editor.await_findings(0);

    editor.change_disk("mpi-lsp.toml", Some(&format!("{off}\nrules.lost = 'off'")));
    let mistake = &editor.config_diagnostics()[0];
    assert_eq!(
        (&mistake["range"]["start"]["line"], &mistake["message"]),
        (&json!(1), &json!("unknown rule `lost`"))
    );
    editor.await_findings(1);

    editor.change_disk("mpi-lsp.toml", None);
    assert_eq!(editor.config_diagnostics(), json!([]));
}

#[test]
fn a_document_over_the_limit_is_told_so() {
    let Editor { client, document, .. } = &mut Editor::open(&" ".repeat((16 << 20) + 1));
    assert!(client.diagnostics(document, 1)[0]["message"].as_str().unwrap().contains("limit of 16 MiB"));
}

#[test]
fn a_crowded_folder_is_a_project_only_if_it_is_marked() {
    let user = in_c("post(&r);");
    let folder =
        folder_with(&[("top.c", &user), ("code/src/a.c", &user), ("code/lib/post.c", POST), ("heap/0", "")]);
    let heap = folder.path().join("heap");
    (1..=20_000).for_each(|name| fs::hard_link(heap.join("0"), heap.join(name.to_string())).unwrap());
    let status = |path| run(folder.path(), &["check", path]).0;
    assert_eq!([status("top.c"), status("code/src/a.c"), status(".")], [0, 1, 1]);
    fs::write(folder.path().join("mpi-lsp.toml"), "").unwrap();
    assert_eq!(status("top.c"), 1);
}

#[test]
fn cycles_and_binary_files_cost_nothing_else() {
    let text = format!("#include <vector>\n#include \"a.h\"\n{}", in_c("LOSE"));
    let folder = folder_with(&[
        ("a.cc", &text),
        ("a.h", "#include \"b.h\""),
        ("b.h", "#include \"a.h\""),
        ("vector", "\x7fELF\0"),
    ]);
    std::os::unix::fs::symlink(".", folder.path().join("again")).unwrap();
    let (status, output, errors) = run(folder.path(), &["check"]);
    assert!(status == 1 && output.ends_with("1 finding.\n"), "{errors}{output}");

    fs::write(folder.path().join("data.f"), "\0\x01").unwrap();
    fs::write(folder.path().join("old.c"), "int a;\rint b;\r").unwrap();
    std::os::unix::fs::symlink("self.c", folder.path().join("self.c")).unwrap();
    let (status, again, errors) = run(folder.path(), &["check"]);
    assert!(errors.contains("data.f: a binary file") && errors.contains("self.c"), "{errors}");
    assert!(errors.contains("old.c: its lines end in carriage returns"), "{errors}");
    assert_eq!((status, again), (2, output));
}

#[test]
fn a_file_shows_the_deadlock_that_its_program_has_in_it() {
    let main = "int main() { int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank); if (rank < 2) get(1 - rank); MPI_Finalize(); }";
    let get =
        "void get(int peer) { int n; MPI_Recv(&n, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }";
    let folder = folder_with(&[("main.c", main), ("get.c", get)]);
    let (status, output, _) = run(folder.path(), &["check", "get.c"]);
    assert!(status == 1 && output.contains("ranks-deadlock"), "{output}");
}
