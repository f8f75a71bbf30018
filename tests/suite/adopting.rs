//! `check --add-ignore`, and suppressions that are not needed.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::cli::{BINARY, THREE_FAULTS, folder_with, outcome, places, run};
use crate::client::{Client, uri};
use crate::program::{Program, cases, check_all, examples};
use crate::real_mpi::compile;
use crate::steering::{in_c, in_fortran};

/// The programs after `--add-ignore`, which must only add comments, and leave nothing to report.
fn adopt(programs: &[Program]) -> Vec<Program> {
    let mut files = Vec::new();
    for (program, number) in programs.iter().zip(0..) {
        files.push((format!("{number}/mpi-lsp.toml"), ""));
        files.extend(program.files.iter().map(|(name, text)| (format!("{number}/{name}"), &text[..])));
    }
    let folder = folder_with(&files.iter().map(|(path, text)| (&path[..], *text)).collect::<Vec<_>>());
    let projects = (0..programs.len()).map(|number| number.to_string());
    let check = |option| {
        outcome(Command::new(BINARY).args(["check", option]).args(projects.clone()).current_dir(&folder))
    };
    assert_eq!(check("--add-ignore").1, "No findings.\n");
    assert_eq!(check("--format=concise"), (0, String::new(), String::new()));
    let read = |(program, project): (&Program, String)| {
        let adopted =
            program.map_text(|name, _| fs::read_to_string(folder.path().join(&project).join(name)).unwrap());
        let text = adopted.text();
        let (comments, others): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.contains("mpi-lsp: "));
        assert!(others.into_iter().eq(program.text().lines()), "{text}");
        assert!(comments.iter().all(|line| !line.starts_with('!') || line.len() <= 72), "{text}");
        adopted
    };
    programs.iter().zip(projects.clone()).map(read).collect()
}

#[test]
fn add_ignore_silences_every_example() {
    let adopted = adopt(&[examples(), cases("", "bad")].concat());
    assert!(adopted.iter().any(|program| program.text().contains("mpi-lsp: ignore[")));
}

#[test]
fn awkward_places_still_compile_to_the_same_tokens() {
    let c = |top: &str, body: &str| format!("#include <mpi.h>\n{top}\n{}", in_c(body));
    let two = "MPI_Bcast(a, -1, MPI_INT, 0, MPI_COMM_WORLD); LOSE";
    let start = "#define START(x) \\\n    MPI_Ibarrier(MPI_COMM_WORLD, x)";
    let fortran_start = "#define START(x, y) call MPI_Ibarrier(MPI_COMM_WORLD, x, y)\n";
    let programs = [
        ("a.c", c("", two)),
        ("a.c", c("", "*a = 0; \\\n *a = 1; \\\n LOSE")),
        ("a.c", c("", "*a = 0; /* One,\n /* two. */ LOSE")),
        ("a.c", c(start, "if (*a)\n    START(\n&r);")),
        ("a.c", c("#define TRY(call) call", "TRY(\nMPI_Ibarrier(MPI_COMM_WORLD, &r)\n);")),
        ("a.c", c("", "#ifdef A\n#pragma omp master\nLOSE\n#endif")),
        ("a.cpp", c("// C++", "*a = sizeof R\"(one\ntwo)\"; LOSE")),
        ("a.f", in_fortran("      if (e .eq. 0)\n     &call MPI_Ibarrier(MPI_COMM_WORLD,\n     & r, e)")),
        ("a.f", in_fortran("      call MPI_Ibarrier(MPI_COMM_NULL,\n     & r, e)\n   10 LOSE")),
        ("a.f90", in_fortran("print *, 'one &\n&two'; LOSE")),
        ("a.f90", in_fortran("call MPI_Barrier( &\n  MPI_COMM_NULL, e)")),
        ("a.F90", fortran_start.to_owned() + &in_fortran("START(r, e)")),
    ];
    check_all(&programs, |(name, text)| {
        let program = Program { origin: text.clone(), files: vec![(name.to_string(), text.clone())] };
        let adopted = adopt(&[program]).remove(0);
        assert_ne!(adopted.text(), *text);
        if name.contains(".c") {
            assert_eq!(preprocessed(name, &adopted.text()), preprocessed(name, text));
        }
        compile(&adopted)
    });
}

/// C is read as C89.
fn preprocessed(name: &str, text: &str) -> String {
    let folder = folder_with(&[(name, text), ("mpi.h", "")]);
    let standard = if name.ends_with(".c") { "-std=c89" } else { "-std=c++11" };
    let (status, output, errors) =
        outcome(Command::new("gcc").args([standard, "-E", "-P", "-I.", name]).current_dir(folder.path()));
    assert_eq!(status, 0, "{errors}");
    output.split_whitespace().collect()
}

#[test]
fn add_ignore_follows_the_selection_and_can_be_previewed() {
    let folder = folder_with(&[("a.c", THREE_FAULTS)]);
    let (status, patch, _) = run(folder.path(), &["check", "--add-ignore", "--diff"]);
    assert!(status == 1 && patch.matches("\n+/* mpi-lsp: ignore[").count() == 3, "{patch}");
    let (status, _, log) = run(folder.path(), &["check", "--add-ignore", "--ignore=handle"]);
    assert!(status == 0 && log.starts_with("Suppressed 2 in"), "{log}");
    assert_eq!(places(&run(folder.path(), &["check", "--format=concise"]).1), ["a.c:4"]);
}

#[test]
fn unused_suppressions_are_noted_unless_their_rule_is_not_reported() {
    let text = in_c(
        "LOSE // mpi-lsp: ignore[uncompleted-request, leaked-handle]
        *a = 0; // mpi-lsp: ignore
        *a = 1; // mpi-lsp: ignore[lost-request]
        // mpi-lsp: ignore-file[redundant-wait]",
    );
    for (config, option, expected) in [
        ("", "--stats", &["a.c:2", "a.c:3", "a.c:4", "a.c:5"][..]),
        ("", "--ignore=handle", &["a.c:3", "a.c:4", "a.c:5"]),
        ("", "--select=request", &["a.c:5"]),
        ("rules.redundant-wait = 'off'", "--stats", &["a.c:2", "a.c:3", "a.c:4"]),
    ] {
        let (status, _, notes) =
            run(folder_with(&[("a.c", &text), ("mpi-lsp.toml", config)]).path(), &["check", option]);
        assert_eq!(places(&notes), expected, "{notes}");
        assert_eq!(status, 0);
    }
    let notes = run(folder_with(&[("a.c", &text)]).path(), &["check"]).2;
    assert!(
        notes.contains("no `leaked-handle` finding") && notes.contains("`lost-request`, which is not a rule")
    );
}

#[test]
fn a_suppression_is_needed_if_a_caller_elsewhere_needs_it() {
    let callee = "void sync(int *a, int n) {\nMPI_Barrier(MPI_COMM_WORLD); }";
    let caller = "void stop() { MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); sync(0, 0); }";
    let folder = folder_with(&[("callee.c", callee), ("caller.c", caller)]);
    assert_eq!(run(folder.path(), &["check", "callee.c"]).0, 0);
    assert!(run(folder.path(), &["check", "--add-ignore"]).2.contains("callee.c"));
    assert_eq!(run(folder.path(), &["check", "callee.c"]).2, "");
    fs::write(folder.path().join("caller.c"), caller.replace("MPI_Finalize();", "")).unwrap();
    assert_eq!(places(&run(folder.path(), &["check", "callee.c"]).2), ["callee.c:2"]);
}

#[test]
fn the_editor_fades_an_unused_suppression_but_not_while_its_function_is_unreadable() {
    let folder = folder_with(&[]);
    let (mut client, document) = (Client::start(folder.path(), json!({})), uri(&folder.path().join("a.c")));
    client.open(&document, &in_c("MPI_Barrier(MPI_COMM_WORLD); // mpi-lsp: ignore[leaked-handle]"));
    let note = &client.diagnostics(&document, 1)[0];
    assert_eq!(
        json!([note["code"], note["tags"], note["range"]["start"]]),
        json!(["unused-suppression", [1], {"line": 1, "character": 32}])
    );
    client.change(&document, 2, json!([{"text": in_c("LOSE // mpi-lsp: ignore\n*a = = ;")}]));
    assert!(client.diagnostics(&document, 2).is_empty());
}
