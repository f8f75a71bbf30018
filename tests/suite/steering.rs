//! `mpi-lsp.toml`, suppression comments and `check --stats`.

use serde_json::Value;

use crate::cli::{folder_with, run};

/// A statement that loses the request `r`.
const LOSE: &str = "MPI_Ibarrier(MPI_COMM_WORLD, &r);";
const LOSE_IN_FORTRAN: &str = "call MPI_Ibarrier(MPI_COMM_WORLD, r, e)";

/// A function whose body starts on line 2.
pub fn in_c(body: &str) -> String {
    format!("void f(int *a) {{ MPI_Request r;\n{}\n}}\n", body.replace("LOSE", LOSE))
}

/// A subroutine in either form, whose body starts on line 4.
pub fn in_fortran(body: &str) -> String {
    let body = body.replace("LOSE", LOSE_IN_FORTRAN);
    format!("      subroutine f\n      use mpi\n      integer r, e\n{body}\n      end\n")
}

/// Checks the folder of the first file, and gives `path:line severity` for each finding.
pub fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let folder = folder_with(files);
    let own = folder.path().join(files[0].0);
    let (_, output, errors) = run(own.parent().unwrap(), &["check", "--format", "json"]);
    assert!(errors.lines().all(|line| line.ends_with("[unused-suppression]")), "{errors}");
    let findings: Vec<Value> = serde_json::from_str(&output).unwrap();
    findings
        .iter()
        .map(|it| format!("{}:{} {}", it["path"], it["line"], it["severity"]).replace('"', ""))
        .collect()
}

/// The number of findings without a configuration, and with this one.
fn counts(config: &str, files: &[(&str, &str)]) -> [usize; 2] {
    ["", config].map(|config| findings(&[&[("mpi-lsp.toml", config)], files].concat()).len())
}

#[test]
fn a_rule_can_be_given_another_severity_or_turned_off() {
    for (level, expected, status) in [("error", "error[", 1), ("hint", "hint[", 0), ("off", "No findings", 0)]
    {
        let config = format!("[rules]\nuncompleted-request = '{level}'");
        let folder = folder_with(&[("mpi-lsp.toml", &config), ("a.c", &in_c("LOSE"))]);
        let (actual, output, _) = run(folder.path(), &["check"]);
        assert!(actual == status && output.starts_with(expected), "{output}");
    }
}

#[test]
fn excluded_files_are_only_context() {
    let files = [
        ("mpi-lsp.toml", "exclude = ['vendor/', 'old_*.c', '!old_kept.c']"),
        ("a.c", &in_c("post(&r);")),
        ("old_a.c", &in_c("LOSE")),
        ("old_kept.c", &in_c("LOSE")),
        ("vendor/binary.c", "\0"),
        ("vendor/lost.c", &in_c("LOSE")),
        ("vendor/post.c", "void post(MPI_Request *r) { MPI_Ibarrier(MPI_COMM_WORLD, r); }"),
    ];
    assert_eq!(findings(&files), ["a.c:2 warning", "old_kept.c:2 warning"]);
}

#[test]
fn defines_win_over_the_source() {
    let guarded = format!("#define LEVEL 0\n{}", in_c("#if LEVEL > 1\nLOSE\n#endif"));
    assert_eq!(counts("defines.LEVEL = 2", &[("a.c", &guarded)]), [0, 1]);
    let guarded = in_fortran("#ifndef QUIET\n      LOSE\n#endif");
    assert_eq!(counts("defines.QUIET = ''", &[("a.F90", &guarded)]), [1, 0]);
    let config = "defines.'START(x)' = 'MPI_Ibarrier(MPI_COMM_WORLD, x)'";
    assert_eq!(counts(config, &[("a.c", &in_c("START(&r);"))]), [0, 1]);
}

#[test]
fn include_paths_are_preferred_and_may_lie_outside() {
    let user = format!("#include <start.h>\n{}", in_c("START"));
    for (config, count) in [("", 0), ("include-paths = ['unbuilt', '../library']", 1)] {
        let files = [
            ("project/mpi-lsp.toml", config),
            ("project/a.c", &user),
            ("project/serial/start.h", "#define START ;\n"),
            ("library/start.h", &format!("#define START {LOSE}\n")),
        ];
        assert_eq!(findings(&files).len(), count);
    }
}

#[test]
fn globs_choose_the_source_form() {
    let fixed = in_fortran("      call MPI_Ibarrier(MPI_COMM_WORLD,\n     1 r, e)");
    assert_eq!(counts("fixed-form = ['old/']", &[("old/a.f90", &fixed), ("old/a.c", &in_c("LOSE"))]), [1, 2]);
    assert_eq!(counts("free-form = ['*.pf']", &[("a.pf", &in_fortran("LOSE"))]), [0, 1]);
}

#[test]
fn world_sizes_replace_the_usual_ones() {
    let program = "int main() { int rank, size, x; MPI_Init(0, 0);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_size(MPI_COMM_WORLD, &size);
        if (rank == 6) MPI_Recv(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); }";
    assert_eq!(counts("world-sizes = [2, 7]", &[("a.c", program)]), [0, 1]);
}

#[test]
fn functions_do_what_the_configuration_says() {
    let receive = |between| {
        let start = "MPI_Irecv(a, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &r);";
        in_c(&format!("{start} {between} MPI_Wait(&r, MPI_STATUS_IGNORE);"))
    };
    for (behavior, text, expected) in [
        ("MPI_Ibarrier", in_c("opaque(MPI_COMM_WORLD, &r);"), [0, 1]),
        ("release", receive("opaque(a);"), [0, 1]),
        ("read", receive("opaque(a);"), [0, 1]),
        ("write", receive("opaque(a);"), [0, 1]),
        ("exit", receive("if (unknown()) { opaque(1); return; }"), [1, 0]),
        ("allocate", in_c("MPI_Request *p = opaque(8); MPI_Ibarrier(MPI_COMM_WORLD, p);"), [0, 1]),
    ] {
        let config = format!("functions.opaque = '{behavior}'");
        assert_eq!(counts(&config, &[("a.c", &text)]), expected, "{behavior}");
    }
    let text = in_fortran("call OPAQUE(MPI_COMM_WORLD, r, e)");
    assert_eq!(counts("functions.Opaque = 'MPI_Ibarrier'", &[("a.f90", &text)]), [0, 1]);
}

#[test]
fn a_mistake_in_the_configuration_is_reported_with_its_line() {
    for (config, expected) in [
        ("\n[rules", "2: "),
        ("\nexcludes = []", "2: unknown field `excludes`"),
        ("[rules]\n\nlost = 'off'", "3: unknown rule `lost`"),
        ("[rules]\nredundant-wait = 'loud'", "2: unknown severity `loud`"),
        ("exclude = [\n'a',\n'b{',\n]", "3: "),
        ("world-sizes = [\n2,\n0]", "3: a world has from 2 to 64 ranks"),
        ("[defines]\nA = []", "2: expected a string or an integer"),
        ("[defines]\n'A B' = 1", "2: `A B` is not the name of a macro"),
        ("[functions]\nf = 'MPI_Post'", "2: unknown behavior `MPI_Post`"),
    ] {
        let (status, _, errors) = run(folder_with(&[("mpi-lsp.toml", config)]).path(), &["check"]);
        assert!(status == 2 && errors.starts_with(&format!("mpi-lsp: mpi-lsp.toml:{expected}")), "{errors}");
    }
}

#[test]
fn comments_silence_findings() {
    let cases = [
        ("c", "LOSE // mpi-lsp: ignore", 0),
        ("c", "/* mpi-lsp: ignore[redundant-wait, uncompleted-request] on purpose */ LOSE", 0),
        ("c", "/* mpi-lsp: ignore\n */\n\n// More.\nLOSE", 0),
        ("c", "MPI_Ibarrier(MPI_COMM_WORLD,\n&r); // mpi-lsp: ignore", 0),
        ("c", "LOSE\n// mpi-lsp: ignore-file[uncompleted-request]", 0),
        ("c", "LOSE // mpi-lsp: ignore[redundant-wait]", 1),
        ("c", "LOSE // mpi-lsp: ignore-file[redundant-wait]", 1),
        ("c", "LOSE // mpi-lsp: ignored", 1),
        ("c", "*a = 0; // mpi-lsp: ignore\nLOSE", 1),
        ("c", "// mpi-lsp: ignore\n*a = 0;\nLOSE", 1),
        ("c", "LOSE puts(\"// mpi-lsp: ignore\");", 1),
        ("f90", "LOSE ! mpi-lsp: ignore[uncompleted-request]", 0),
        ("f90", "! mpi-lsp: ignore\nLOSE", 0),
        ("f90", "LOSE; print *, '! mpi-lsp: ignore'", 1),
        ("f", "C mpi-lsp: ignore\nC It's on purpose.\n      LOSE", 0),
        ("f", "C mpi-lsp: ignore\n      e = 0\n      LOSE", 1),
    ];
    for (extension, body, count) in cases {
        let text = if extension == "c" { in_c(body) } else { in_fortran(body) };
        assert_eq!(findings(&[(&format!("a.{extension}"), &text)]).len(), count, "{text}");
    }
}

#[test]
fn stats_account_for_every_call() {
    let text = "#define USED MPI_Barrier(MPI_COMM_WORLD)
        #define UNUSED MPI_Barrier(MPI_COMM_SELF)
        #define OFF 0
        double start = MPI_Wtime();
        void reached() { USED;\n#include \"fragment.inc\"\n}
        void dead() { return; MPI_Barrier(MPI_COMM_WORLD); }
        void discarded() {\n#if OFF\nMPI_Barrier(MPI_COMM_WORLD);\n#endif\n}
        int my_MPI_Barrier(MPI_Comm c) { return MPI_Barrier(c); }
        void renamed() { my_MPI_Barrier(MPI_COMM_WORLD); }
        void die() { MPI_Abort(MPI_COMM_WORLD, 1); }
        void malformed() { MPI_Barrier(); }
        void lambda() { later([] { later([] { MPI::COMM_WORLD.Barrier(); }); }); }";
    let folder = folder_with(&[
        ("a.cc", text),
        ("b.c", &in_c("LOSE")),
        ("fragment.inc", "MPI_Barrier(MPI_COMM_WORLD);\n"),
    ]);
    let (_, output, stats) = run(folder.path(), &["check", "--stats", "--format", "json"]);
    assert_eq!(serde_json::from_str::<Vec<Value>>(&output).unwrap().len(), 1);
    let expected = "Findings by rule:
      1  uncompleted-request
MPI calls analysed: 7 of 12 (58.3%)
Not analysed:
      1  wrong number of arguments
      1  no path reached it
      1  dropped by an #if or a macro
      1  in a macro that no analysed code uses
      1  not in a function
";
    assert_eq!(stats, expected);
    assert!(run(folder.path(), &["check", "--stats"]).1.ends_with(expected));
    assert!(run(folder.path(), &["check", "--stats", "fragment.inc"]).1.contains("1 of 1"));
}
