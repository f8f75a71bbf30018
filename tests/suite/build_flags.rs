//! `compile_commands.json`.

use std::fs;

use serde_json::{Value, json};

use crate::cli::{folder_with, run};
use crate::client::{Client, uri};
use crate::steering::{findings, in_c, in_fortran};

const DATABASE: &str = "compile_commands.json";
const START: &str = "#define START MPI_Ibarrier(MPI_COMM_WORLD, &r);\n";

/// Entries of a file and its options.
fn database(entries: &[(&str, &str)]) -> String {
    let entry = |(file, options): &(&str, &str)| json!({"directory": ".", "file": file, "command": format!("cc {options} -c {file}")});
    Value::from_iter(entries.iter().map(entry)).to_string()
}

/// Has a finding if `N` is known to be negative.
fn counted() -> String {
    in_c("MPI_Bcast(a, N, MPI_INT, 0, MPI_COMM_WORLD);")
}

fn files_with_findings(entries: &[(&str, &str)], files: &[(&str, &str)]) -> String {
    let found = findings(&[&[(DATABASE, &database(entries)[..])], files].concat());
    found.iter().map(|it| it.split(':').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn defines_are_read_as_a_compiler_reads_them() {
    for (options, expected) in [
        ("", ""),
        ("-DN=-1", "a.c"),
        ("-D 'N=(1 - 2)'", "a.c"),
        (r#"-DA=\"x\" "-DB=/*" -DN=-ONE -DONE"#, "a.c"),
        ("-DN=1 -DN=-1", "a.c"),
        ("-DN=-1 -UN", ""),
        ("-DN=-1 $(touch ran.c) ; touch ran.c", "a.c"),
    ] {
        assert_eq!(files_with_findings(&[("a.c", options)], &[("a.c", &counted())]), expected, "{options}");
    }
}

#[test]
fn a_file_has_the_defines_on_which_its_entries_agree() {
    let text = counted();
    let files = [("a.c", &text[..]), ("b.c", &text), ("unlisted.h", &text)];
    for (entries, expected) in [
        (&[("a.c", "-DN=-1"), ("b.c", "-DN=1")][..], "a.c"),
        (&[("a.c", "-DN=-1"), ("a.c", "-DN=-2"), ("b.c", "-DN=-1")], "b.c"),
        (&[("a.c", "-DN=-1"), ("b.c", "-DN=-1 -DM"), ("deleted.c", "")], "a.c b.c unlisted.h"),
    ] {
        assert_eq!(files_with_findings(entries, &files), expected, "{entries:?}");
    }
}

#[test]
fn a_define_beats_a_default_but_not_the_source_or_the_configuration() {
    for (top, config, expected) in [
        ("#ifndef N\n#define N 1\n#endif\n", "", "a.c"),
        ("#undef N\n#define N 1\n", "", ""),
        ("", "defines.N = 1", ""),
        ("", "compile-commands = []", ""),
    ] {
        let files = [("a.c", &(top.to_owned() + &counted())[..]), ("mpi-lsp.toml", config)];
        assert_eq!(files_with_findings(&[("a.c", "-DN=-1")], &files), expected, "{top}{config}");
    }
}

#[test]
fn fortran_has_defines_only_if_it_is_preprocessed() {
    let text = in_fortran("call MPI_Bcast(r, N, MPI_INTEGER, 0, MPI_COMM_WORLD, e)");
    let entries = [("a.F90", "-DN=-1"), ("b.f90", "-DN=-1"), ("c.f90", "-cpp -DN=-1")];
    assert_eq!(files_with_findings(&entries, &entries.map(|it| (it.0, &text[..]))), "a.F90 c.f90");
}

#[test]
fn include_paths_are_those_of_each_file_and_may_be_ignored_by_git() {
    let user = format!("#include <start.h>\n{}", in_c("START"));
    let entry = |file, option| json!({"directory": "", "file": file, "arguments": ["cc", "-I", option]});
    let entries = json!([
        entry("../a.c", "made here"),
        entry("../b.c", "../serial"),
        entry("../c.c", "../../library"),
        entry("../d.c", "../../mpi")
    ]);
    let files = [
        ("project/.gitignore", "build/"),
        ("project/.git/HEAD", ""),
        ("project/build/compile_commands.json", &entries.to_string()),
        ("project/build/made here/start.h", START),
        ("project/serial/start.h", "#define START ;\n"),
        ("project/a.c", &user),
        ("project/b.c", &user),
        ("project/c.c", &user),
        ("project/d.c", &user),
        ("library/start.h", START),
        ("mpi/start.h", START),
        ("mpi/mpi.h", ""),
    ];
    assert_eq!(findings(&files), ["a.c:3 warning", "c.c:3 warning"]);
}

#[test]
fn a_broken_database_is_named_and_left_out() {
    let (status, _, errors) =
        run(folder_with(&[(DATABASE, "[{"), ("a.c", &in_c("LOSE"))]).path(), &["check"]);
    assert!(status == 1 && errors.contains("compile_commands.json is not used"), "{errors}");
}

#[test]
fn the_server_follows_the_database() {
    let folder = folder_with(&[("a.c", &counted())]);
    let (mut client, document) = (Client::start(folder.path(), json!({})), uri(&folder.path().join("a.c")));
    client.open(&document, &counted());
    assert!(client.diagnostics(&document, 1).is_empty());
    let path = folder.path().join(DATABASE);
    for (options, count) in [("-DN=-1", 1), ("-DN=1", 0)] {
        fs::write(&path, database(&[("a.c", options)])).unwrap();
        client
            .notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri(&path), "type": 2}]}));
        assert_eq!(client.diagnostics(&document, 1).len(), count);
    }
}
