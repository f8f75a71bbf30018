//! Hovers, navigation, hints, completion and signature help, over stdio.

use mpi_lsp::mpi::{self, Binding};
use serde_json::{Value, json};

use crate::cli::folder_with;
use crate::client::{Client, position, uri};

const MAIN: &str = "\
int main(int argc, char **argv) {
    int rank, size, data[4];
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) { // the root
        for (int peer = 0; peer < size; peer++)
            if (peer != rank) deal(data, peer);
    } else {
        MPI_Irecv(data, 4, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);
        MPI_Comm_test_inter(MPI_COMM_WORLD, &size);
        work();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
";
const DEAL: &str =
    "void deal(int *cards, int to) {\n    MPI_Send(cards, 4, MPI_INT, to, 7, MPI_COMM_WORLD);\n}\n";

/// A server with all the files of a project open.
struct Editor {
    client: Client,
    folder: tempfile::TempDir,
}

impl Editor {
    fn with(files: &[(&str, &str)]) -> Editor {
        let folder = folder_with(files);
        let mut client = Client::start(folder.path(), json!({}));
        files.iter().for_each(|(name, text)| client.open(&uri(&folder.path().join(name)), text));
        Editor { client, folder }
    }

    fn dealing() -> Editor {
        Editor::with(&[("main.c", MAIN), ("deal.c", DEAL)])
    }

    /// Asks at the `|` in `place`, which is a piece of the file.
    fn ask(&mut self, method: &str, name: &str, place: &str) -> Value {
        let path = self.folder.path().join(name);
        let text = std::fs::read_to_string(&path).unwrap();
        let offset = text.find(&place.replace('|', "")).unwrap() + place.find('|').unwrap_or(0);
        let range = json!({"start": position(&text, 0), "end": position(&text, text.len())});
        let context = json!({"includeDeclaration": true, "triggerKind": 1, "isRetrigger": false});
        let params = json!({"textDocument": {"uri": uri(&path)}, "position": position(&text, offset), "range": range, "context": context});
        self.client.request(&format!("textDocument/{method}"), params)
    }

    fn hover(&mut self, name: &str, place: &str) -> String {
        self.ask("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Each as `file:line`, or as `:line` if the answer names no file.
    fn places(&mut self, method: &str, name: &str, place: &str) -> Vec<String> {
        let describe = |it: &Value| {
            let file = it["uri"].as_str().unwrap_or_default().rsplit('/').next().unwrap();
            format!("{file}:{}", it["range"]["start"]["line"].as_u64().unwrap() + 1)
        };
        let mut places: Vec<_> = items(&self.ask(method, name, place)).iter().map(describe).collect();
        places.sort();
        places
    }

    fn hints(&mut self, name: &str) -> Vec<String> {
        let describe = |it: &Value| {
            let (line, column) = (it["position"]["line"].as_u64().unwrap() + 1, &it["position"]["character"]);
            format!("{line}:{column} {}", it["label"].as_str().unwrap())
        };
        items(&self.ask("inlayHint", name, "")).iter().map(describe).collect()
    }

    fn completions(&mut self, name: &str, place: &str) -> Vec<String> {
        let list = self.ask("completion", name, place);
        items(&list["items"]).iter().map(|it| it["label"].as_str().unwrap().to_owned()).collect()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn every_procedure_has_a_short_hover_in_each_of_its_bindings() {
    for (name, head, binding, other_language) in [
        ("a.c", "", Binding::C, "In Fortran"),
        ("a.f90", "use mpi", Binding::Fortran, "In C,"),
        ("b.f90", "use mpi_f08", Binding::Fortran08, "In C,"),
    ] {
        let procedures: Vec<_> = mpi::procedures().iter().filter(|it| it.has_binding(binding)).collect();
        let spell =
            |name: &str| if binding == Binding::Fortran { name.to_uppercase() } else { name.to_owned() };
        let lines: String = procedures.iter().map(|it| format!("\n{};", spell(it.name))).collect();
        let mut editor = Editor::with(&[(name, &format!("{head}{lines}"))]);
        for procedure in procedures {
            let hover = editor.hover(name, &format!("\n|{};", spell(procedure.name)));
            let language = if binding.is_fortran() { "```fortran" } else { "```c" };
            assert_has(&hover, &[&format!("**{}** — ", procedure.name), language, "Since MPI", "https://"]);
            let rows: usize = hover.lines().map(|line| line.len().div_ceil(100)).sum();
            assert!(rows <= 20 && !hover.contains(other_language), "{hover}");
        }
    }
}

#[test]
fn a_hover_tells_what_is_known_of_this_call_before_the_general_text() {
    let mut editor = Editor::dealing();
    let hover = editor.hover("main.c", "MPI_Irecv");
    assert_has(
        hover.split("\n\n").nth(1).unwrap(),
        &[
            "**With 4 ranks:** reached by ranks 1–3; messages go 0→1, 0→2, 0→3",
            "**Sent by** `MPI_Send` on `deal.c:2` (through `deal` on line 9)",
            "**Completed by** `MPI_Wait` on line 14",
        ],
    );
    assert_has(
        &editor.hover("main.c", "MPI_Comm_test_inter"),
        &["**In flight here:** `MPI_Irecv` on line 11"],
    );
    assert_has(&editor.hover("deal.c", "MPI_Send"), &["reached by rank 0", "`MPI_Irecv` on `main.c:11`"]);
}

#[test]
fn a_receive_past_a_hang_has_the_partner_that_buffering_gives_it() {
    let mut editor = Editor::with(&[("ring.c", include_str!("../../examples/ring.c"))]);
    assert_has(&editor.hover("ring.c", "MPI_Recv"), &["reached by all ranks", "`MPI_Send` on line 14"]);
}

#[test]
fn wrappers_requests_and_buffers_have_hovers() {
    let mut editor = Editor::dealing();
    assert_has(
        &editor.hover("main.c", "deal"),
        &["`deal` calls `MPI_Send`", "**Received by** `MPI_Irecv` on line 11"],
    );
    assert_has(
        &editor.hover("main.c", "request;"),
        &["Started by `MPI_Irecv` on line 11, completed by `MPI_Wait`"],
    );
    assert_has(&editor.hover("main.c", "data[4]"), &["do not use it until `MPI_Wait` on line 14"]);
    assert_eq!(editor.hover("main.c", "peer"), "");
}

#[test]
fn a_hover_says_why_the_analysis_stopped() {
    let text = "int main() {\n  int x;\n  MPI_Send(&x, 1, MPI_INT, pick(), 0, MPI_COMM_WORLD);\n  return 0;\n  MPI_Barrier(MPI_COMM_WORLD);\n}\n";
    let mut editor = Editor::with(&[("a.c", text)]);
    assert_has(&editor.hover("a.c", "MPI_Send"), &["**Matching stopped** on line 3: a partner"]);
    assert_has(&editor.hover("a.c", "MPI_Barrier"), &["**Not analysed:** no path reached it"]);
}

#[test]
fn navigation_joins_sends_to_receives_and_starts_to_waits() {
    let mut editor = Editor::dealing();
    assert_eq!(editor.places("definition", "deal.c", "MPI_Send"), ["main.c:11"]);
    assert_eq!(editor.places("definition", "main.c", "MPI_Irecv"), ["deal.c:2", "main.c:14"]);
    assert_eq!(editor.places("definition", "main.c", "MPI_Wait"), ["main.c:11"]);
    assert_eq!(editor.ask("definition", "main.c", "deal"), Value::Null);
    assert_eq!(editor.places("references", "main.c", "deal"), ["main.c:11", "main.c:9"]);
    assert_eq!(editor.places("documentHighlight", "main.c", "MPI_Wait"), [":11", ":14"]);
    assert_eq!(editor.places("documentHighlight", "main.c", "request;"), [":11", ":14", ":3"]);
    assert_eq!(editor.ask("documentHighlight", "main.c", "data"), Value::Null);
}

#[test]
fn a_persistent_request_leads_to_its_start_and_its_wait() {
    let text = "subroutine s(a)\nuse mpi\nreal a\ninteger r, e\ncall mpi_send_init(a, 1, mpi_real, 0, 0, mpi_comm_world, r, e)\n\
                call mpi_start(R, e)\n\n\ncall mpi_wait(r, mpi_status_ignore, e)\ncall mpi_request_free(r, e)\nend\n";
    let mut editor = Editor::with(&[("a.f90", text)]);
    assert_eq!(editor.places("definition", "a.f90", "mpi_start"), ["a.f90:5", "a.f90:9"]);
    assert_eq!(editor.places("references", "a.f90", "|R, e"), ["a.f90:10", "a.f90:5", "a.f90:6", "a.f90:9"]);
    assert_eq!(editor.hints("a.f90"), ["6:20 completes on line 9"]);
}

#[test]
fn hints_and_hovers_can_be_switched_off() {
    let mut editor = Editor::dealing();
    let all = ["7:20 rank 0 of 4", "10:12 ranks 1–3 of 4", "11:68 completes on line 14"];
    assert_eq!(editor.hints("main.c"), all);
    for (kind, left) in [("ranks", &all[2..]), ("requests", &all[..2])] {
        let settings = json!({"mpi-lsp": {"hover": false, "inlayHints": {kind: false}}});
        editor.client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
        assert_eq!(editor.hints("main.c"), left);
        assert_eq!(editor.hover("main.c", "MPI_Wait"), "");
    }
}

#[test]
fn only_mpi_names_are_completed_and_as_the_file_spells_them() {
    let mut editor = Editor::with(&[
        ("a.c", "void f() { mpi_se; prin; } // MPI_Re"),
        ("a.f", "      CALL MPI_INIT(I)\n      CALL MPI_SE\n      END\n"),
        ("a.f90", "use mpi_f08\ncall mpi_se\nend\n"),
    ]);
    for (name, place, present, absent) in [
        ("a.c", "mpi_|se", ["MPI_Send", "MPI_Aint"], "MPI_Sizeof"),
        ("a.f", "MPI_SE|", ["MPI_SEND", "MPI_SIZEOF"], "MPI_COMM"),
        ("a.f90", "mpi_|se", ["mpi_send", "mpi_comm"], "mpi_comm_c2f"),
    ] {
        let names = editor.completions(name, place);
        let has = |name: &str| names.iter().any(|it| it == name);
        assert!(present.into_iter().all(has) && !has(absent), "{name}: {names:?}");
    }
    assert!(editor.completions("a.c", "prin|").is_empty() && editor.completions("a.c", "MPI_Re|").is_empty());
}

#[test]
fn signature_help_follows_the_argument_that_is_being_written() {
    let mut editor = Editor::with(&[
        ("a.c", "void f() { MPI_Send(\"a,(\", /* , */ g(1, 2), (int) x"),
        ("a.f90", "call MPI_RECV(a(1, 2), & ! n, (\n  n, "),
    ]);
    for (name, place, expected) in [
        ("a.c", "(int|", "MPI_Datatype datatype"),
        ("a.f90", "a(1, |", "buf"),
        ("a.f90", "  n, |", "datatype"),
    ] {
        let help = editor.ask("signatureHelp", name, place);
        let signature = &help["signatures"][0];
        let label =
            &signature["parameters"][help["activeParameter"].as_u64().expect(place) as usize]["label"];
        let [start, end] = [0, 1].map(|at| label[at].as_u64().unwrap() as usize);
        assert_eq!(signature["label"].as_str().unwrap()[start..end].to_lowercase(), expected.to_lowercase());
    }
    assert_eq!(editor.ask("signatureHelp", "a.c", "g(1,|"), Value::Null);
}
