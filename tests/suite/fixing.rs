//! `check --fix` and `check --diff`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use std::process::Command;

use crate::cli::{folder_with, outcome, places, run, with_input};

/// It has two findings with safe fixes.
pub const FAULTY: &str = "\
#include <mpi.h>
/* NOTE */
void share(double *grid, MPI_Request *request) {
    MPI_Datatype row;
    MPI_Type_contiguous(8, MPI_DOUBLE, &row); /* NOTE */
    MPI_Bcast(grid, 1, row, 0, MPI_COMM_WORLD);
    MPI_Type_free(&row);
    MPI_Wait(request, 0);
}";

pub fn fixed() -> String {
    FAULTY
        .replace("    MPI_Bcast", "    MPI_Type_commit(&row);\n    MPI_Bcast")
        .replace("(request, 0)", "(request, MPI_STATUS_IGNORE)")
}

/// With a byte order mark, Windows line ends and Latin-1 comments.
fn encoded(text: &str) -> Vec<u8> {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    text.split("NOTE").map(str::as_bytes).collect::<Vec<_>>().join(&b"gr\xf6\xdfe \xe9\xa0"[..])
}

#[test]
fn fix_changes_no_other_byte_and_keeps_links_and_permissions() {
    let folder = folder_with(&[]);
    let (link, target) = (folder.path().join("link.c"), folder.path().join("target.txt"));
    fs::write(&target, encoded(FAULTY)).unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o751)).unwrap();
    symlink(&target, &link).unwrap();
    let (status, _, log) = run(folder.path(), &["check", "--fix"]);
    assert!(status == 0 && log.contains("Fixed 2"), "{log}");
    assert_eq!(fs::read(&target).unwrap(), encoded(&fixed()));
    assert!(link.is_symlink());
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn diff_writes_nothing() {
    let folder = folder_with(&[("a.c", FAULTY)]);
    let (status, patch, _) = run(folder.path(), &["check", "--diff"]);
    assert!(
        patch.starts_with("--- a.c\n+++ a.c\n") && patch.contains("\n+    MPI_Type_commit(&row);\n"),
        "{patch}"
    );
    assert_eq!((status, fs::read_to_string(folder.path().join("a.c")).unwrap().as_str()), (1, FAULTY));
}

#[test]
fn fix_leaves_other_files_and_fixes_that_need_a_look() {
    let unsure = "void share(float *x) { MPI_Bcast(x, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD); }";
    let folder = folder_with(&[("a.c", unsure), ("b.c", FAULTY)]);
    let (status, output, _) = run(folder.path(), &["check", "--fix", "a.c"]);
    assert!(status == 1 && output.contains("wrong-datatype"), "{output}");
    assert_eq!(
        ["a.c", "b.c"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap()),
        [unsure, FAULTY]
    );
}

#[test]
fn fix_refuses_what_it_cannot_write_faithfully() {
    let wide = format!("\u{feff}{FAULTY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let moves_a_comment = encoded(
        "void deliver(void) {
    MPI_Request request;
    int *row = malloc(64);
    MPI_Isend(row, 8, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    free(row); // NOTE
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}",
    );
    for (bytes, mode, reason) in
        [(wide, 0o644, "UTF-16"), (FAULTY.into(), 0o444, "read-only"), (moves_a_comment, 0o644, "not UTF-8")]
    {
        let folder = folder_with(&[]);
        let path = folder.path().join("a.c");
        fs::write(&path, &bytes).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let (status, output, log) = run(folder.path(), &["check", "--fix"]);
        assert!(status == 2 && log.contains(reason) && output.contains("error["), "{log}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn fix_applies_only_to_selected_rules() {
    let folder = folder_with(&[("a.c", FAULTY)]);
    assert_eq!(run(folder.path(), &["check", "--fix", "--select=uncommitted-datatype"]).0, 0);
    let text = fs::read_to_string(folder.path().join("a.c")).unwrap();
    assert_eq!(text, fixed().replace("MPI_STATUS_IGNORE", "0"));
}

#[test]
fn fix_prints_standard_input_back() {
    let folder = folder_with(&[("a.c", "")]);
    for text in [FAULTY.to_owned(), fixed()] {
        let arguments = ["check", "--fix", "--stdin-filename=a.c"];
        let output = with_input(folder.path(), &arguments, &encoded(&text)).output().unwrap();
        assert_eq!((output.stdout, output.stderr), (encoded(&fixed()), b"No findings.\n".to_vec()));
    }
    assert_eq!(fs::read(folder.path().join("a.c")).unwrap(), b"");
}

/// Its fix adds a line.
const FAULTY_FORTRAN: &str = "      subroutine share(grid)
      use mpi
! NOTE
      integer row, e, grid(8)
      call MPI_Type_contiguous(8, MPI_INTEGER, row, e) ! NOTE
      call MPI_Bcast(grid, 1, row, 0, MPI_COMM_WORLD, e)
      call MPI_Type_free(row, e)
      end
";

#[test]
fn the_way_a_file_is_saved_changes_no_finding_and_survives_every_edit() {
    type Saving = fn(&str) -> Vec<u8>;
    let savings: [(&str, Saving); 8] = [
        ("crlf", |text| text.replace('\n', "\r\n").into()),
        ("bom", |text| format!("\u{feff}{text}").into()),
        ("tabs", |text| text.replace("      ", "\t").replace("    ", "\t").into()),
        ("form feeds", |text| {
            text.replace("\n/* NOTE", "\n\x0c/* NOTE").replace("\n! NOTE", "\n\x0c").into()
        }),
        ("latin-1", |text| text.split("NOTE").map(str::as_bytes).collect::<Vec<_>>().join(&b"\xe9t\xe9"[..])),
        ("no final newline", |text| text.trim_end().into()),
        ("all at once", encoded),
        ("caf\u{e9} au lait", |text| text.into()),
    ];
    let c = format!("{FAULTY}\n");
    for (extension, text) in [("c", &c[..]), ("cpp", &c), ("f90", FAULTY_FORTRAN), ("f", FAULTY_FORTRAN)] {
        // The findings, and the file after each way of editing it.
        let check = |name: &str, bytes: &[u8]| {
            let (folder, name) = (folder_with(&[]), format!("{name}.{extension}"));
            let path = folder.path().join(&name);
            let edits = ["--diff", "--fix", "--add-ignore"].map(|option| {
                fs::write(&path, bytes).unwrap();
                let patch = with_input(folder.path(), &["check", option], b"").output().unwrap().stdout;
                if option == "--diff" {
                    fs::write(folder.path().join("patch"), patch).unwrap();
                    outcome(
                        Command::new("patch").args(["--binary", "-p0", "-ipatch"]).current_dir(folder.path()),
                    );
                }
                fs::read(&path).unwrap()
            });
            fs::write(&path, bytes).unwrap();
            let (_, output, _) = run(folder.path(), &["check", "--format=concise"]);
            let messages: Vec<_> =
                output.lines().map(|it| it.split_once(": ").unwrap().1.to_owned()).collect();
            ((places(&output.replace(&name, "")), messages), edits)
        };
        let (findings, edits) = check("clean", text.as_bytes());
        assert!(edits.iter().all(|edited| edited != text.as_bytes()));
        for (name, save) in savings {
            let expected = edits.clone().map(|edited| save(&String::from_utf8(edited).unwrap()));
            assert_eq!(check(name, &save(text)), (findings.clone(), expected), "{name}.{extension}");
        }
    }
}
