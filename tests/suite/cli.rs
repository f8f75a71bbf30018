//! `mpi-lsp check`.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::program::cases;
use crate::steering::{findings, in_c, in_fortran};

pub const BINARY: &str = env!("CARGO_BIN_EXE_mpi-lsp");
/// Gives `uncompleted-request` on line 2, `leaked-handle` on line 3 and `invalid-argument` on line 4.
pub const THREE_FAULTS: &str = "\
void f(int *a) { MPI_Request r; MPI_Comm c;
MPI_Ibarrier(MPI_COMM_WORLD, &r);
MPI_Comm_dup(MPI_COMM_WORLD, &c);
MPI_Bcast(a, -1, MPI_INT, 0, MPI_COMM_WORLD);
}
";

/// The exit status, the output and the error output.
pub fn run(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    outcome(Command::new(BINARY).current_dir(folder).args(arguments))
}

/// A process that a signal ends has the status -1.
pub fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap_or(-1), text(&output.stdout), text(&output.stderr))
}

pub fn with_input(folder: &Path, arguments: &[&str], input: &[u8]) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let mut command = Command::new(BINARY);
    command.current_dir(folder).args(arguments).stdin(file);
    command
}

/// A new folder that holds these paths and texts.
pub fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn folder_with_twins() -> tempfile::TempDir {
    let [bad, good] = ["bad", "good"].map(|stem| cases("core-send-to-self", stem)[0].text().to_owned());
    folder_with(&[("bad.c", &bad), ("good.c", &good)])
}

#[test]
fn json_names_the_place_and_the_rule() {
    let (status, output, _) = run(folder_with_twins().path(), &["check", "--format", "json", "."]);
    let findings: Value = serde_json::from_str(&output).unwrap();
    let fields =
        ["path", "line", "column", "rule", "category", "severity"].map(|field| findings[0][field].clone());
    assert_eq!(json!(fields), json!(["bad.c", 16, 13, "relies-on-buffering", "deadlock", "warning"]));
    assert_eq!((status, findings.as_array().unwrap().len()), (1, 1));
}

#[test]
fn text_shows_the_source() {
    let (_, output, _) = run(folder_with_twins().path(), &["check", "bad.c"]);
    for part in [
        "warning[relies-on-buffering]: with 2 ranks",
        "--> bad.c:16:13",
        "^^^^",
        "this receive comes too late",
    ] {
        assert!(output.contains(part), "{output}");
    }
}

#[test]
fn a_clean_file_exits_with_zero() {
    assert_eq!(
        run(folder_with_twins().path(), &["check", "--format", "json", "good.c"]),
        (0, "[]\n".into(), String::new())
    );
}

#[test]
fn a_path_that_cannot_be_read_is_named_and_the_others_are_checked() {
    let folder = folder_with_twins();
    std::fs::write(folder.path().join("notes.txt"), "").unwrap();
    std::os::unix::fs::symlink("nowhere.c", folder.path().join("broken.c")).unwrap();
    for (path, named) in [("missing.c", "missing.c"), ("notes.txt", "notes.txt"), (".", "broken.c")] {
        let (status, output, errors) = run(folder.path(), &["check", path, "bad.c"]);
        assert_eq!(status, 2);
        assert!(errors.contains(named) && output.contains("relies-on-buffering"), "{errors}{output}");
    }
}

#[test]
fn every_example_shows_a_finding() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (status, output, _) = run(root, &["check", "examples"]);
    assert_eq!(status, 1);
    for entry in root.join("examples").read_dir().unwrap() {
        assert!(output.contains(entry.unwrap().file_name().to_str().unwrap()), "{output}");
    }
}

/// The `path:line` of each line of concise output.
pub fn places(output: &str) -> Vec<String> {
    output.lines().map(|line| line.split(':').take(2).collect::<Vec<_>>().join(":")).collect()
}

#[test]
fn what_git_ignores_is_checked_only_if_it_is_named() {
    let lost = in_c("LOSE");
    let files = [(".gitignore", "build/\n"), (".git/HEAD", ""), ("a.c", &lost), ("build/b.c", &lost)];
    assert_eq!(findings(&files), ["a.c:2 warning"]);
    for named in ["build", "build/b.c"] {
        let (_, output, _) = run(folder_with(&files).path(), &["check", "--format=concise", named]);
        assert_eq!(places(&output), ["build/b.c:2"]);
    }
}

#[test]
fn findings_are_sorted_across_projects() {
    let lost = in_c("LOSE");
    let files = [
        ("mpi-lsp.toml", ""),
        ("a.c", THREE_FAULTS),
        ("m/mpi-lsp.toml", ""),
        ("m/b.c", &lost),
        ("z.c", &lost),
    ];
    let (_, output, _) =
        run(folder_with(&files).path(), &["check", "--format=concise", "z.c", "m", "a.c", "z.c"]);
    assert_eq!(places(&output), ["a.c:2", "a.c:3", "a.c:4", "m/b.c:2", "z.c:2"]);
}

#[test]
fn rules_and_categories_can_be_selected_and_ignored() {
    let folder = folder_with(&[("a.c", THREE_FAULTS), ("mpi-lsp.toml", "rules.leaked-handle = 'off'")]);
    for (options, lines) in [
        ("--select=request", &["a.c:2"][..]),
        ("--ignore=request", &["a.c:4"]),
        ("--select=handle,argument", &["a.c:4"]),
        ("--select=leaked-handle --select=argument", &["a.c:3", "a.c:4"]),
        ("--select=request --ignore=uncompleted-request", &[]),
        ("--select=uncompleted-request --ignore=request", &["a.c:2"]),
        ("--select=request --ignore=request", &[]),
    ] {
        let arguments: Vec<_> = ["check", "--format=concise"].into_iter().chain(options.split(' ')).collect();
        let (status, output, _) = run(folder.path(), &arguments);
        assert_eq!(places(&output), lines, "{options}");
        assert_eq!(status, i32::from(!lines.is_empty()));
    }
    let (status, _, errors) = run(folder.path(), &["check", "--select=dedlock"]);
    assert!(status == 2 && errors.contains("'deadlock'"), "{errors}");
}

#[test]
fn standard_input_stands_in_for_a_file_of_the_project() {
    let post = "void post(MPI_Request *r) { MPI_Ibarrier(MPI_COMM_WORLD, r); }";
    let folder =
        folder_with(&[("a.c", THREE_FAULTS), ("post.c", post), ("mpi-lsp.toml", "exclude = ['old/']")]);
    let (caller, fortran) = (in_c("post(&r);"), in_fortran("      LOSE"));
    for (options, text, expected) in [
        (&["-", "--stdin-filename=a.c"][..], &caller, &["a.c:2"][..]),
        (&["--stdin-filename=new/b.c"], &caller, &["new/b.c:2"]),
        (&["--stdin-filename=old/b.c"], &caller, &[]),
        (&["-"], &caller, &["-:2"]),
        (&["-"], &fortran, &["-:4"]),
        (&["-"], &fortran.replace("      ", ""), &["-:4"]),
    ] {
        let arguments = [&["check", "--format=concise"], options].concat();
        let (_, output, errors) = outcome(&mut with_input(folder.path(), &arguments, text.as_bytes()));
        assert_eq!(places(&output), expected, "{options:?} {errors}");
    }
    for (options, text, reason) in [
        (&["check", "-", "a.c"][..], &b""[..], "together with other paths"),
        (&["check", "--stdin-filename=a.txt"], b"", "its name is not"),
        (&["check", "-"], b"\0", "binary"),
        (&["check", "-"], &vec![b' '; 17 << 20], "limit of 16 MiB"),
    ] {
        let (status, _, errors) = outcome(&mut with_input(folder.path(), options, text));
        assert!(status == 2 && errors.contains(reason), "{errors}");
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = folder_with_twins();
    for (line, status) in [
        ("check --stats", 1),
        ("check --stats --format=sarif", 1),
        ("check --diff", 1),
        ("check missing.c", 2),
        ("trace bad.c", 1),
        ("trace missing.c", 2),
        ("explain", 0),
        ("explain nothing", 2),
        ("completions bash", 0),
        ("--help", 0),
        ("check --add-ignore", 0),
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = Command::new(BINARY);
        command.current_dir(folder.path()).args(line.split(' ')).env("MPI_LSP_LOG", "debug");
        assert_eq!(outcome(command.stdout(closed()).stderr(closed())).0, status, "{line}");
    }
}

#[test]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let (status, _, errors) = outcome(Command::new(BINARY).arg("explain").stdout(full));
    assert!(status == 2 && errors.contains("standard output"), "{errors}");
}

/// All that `check` writes to a terminal.
fn on_terminal(folder: &Path, environment: &[(&str, &str)]) -> String {
    let mut command = Command::new("script");
    command.args(["-qec", r#""$BINARY" check"#, "/dev/null"]).current_dir(folder).env_clear();
    outcome(command.envs([("BINARY", BINARY), ("TERM", "xterm")]).envs(environment.iter().copied())).1
}

#[test]
fn colours_are_for_terminals_that_want_them() {
    let folder = folder_with_twins();
    let plain = on_terminal(folder.path(), &[("NO_COLOR", "1")]);
    assert!(plain.contains("1 finding") && !plain.contains('\x1b'), "{plain}");
    assert!(on_terminal(folder.path(), &[]).contains("\x1b[1m"));
    assert!(!run(folder.path(), &["check"]).1.contains('\x1b'));
}

#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    let calls = "if (a[0]++) MPI_Bcast(a, 1, MPI_INT, 0, MPI_COMM_WORLD);\n".repeat(20);
    let functions: String = (0..3000).map(|it| format!("void f{it}(int *a) {{ {calls} }}\n")).collect();
    let folder = folder_with(&[("a.c", &functions)]);
    let shown = on_terminal(folder.path(), &[("RAYON_NUM_THREADS", "1")]);
    assert!(shown.contains("/3000 functions") && shown.ends_with("\x1b[2KNo findings.\r\n"), "{shown:?}");
    assert_eq!(run(folder.path(), &["check"]).2, "");
}
