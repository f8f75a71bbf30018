//! Properties that hold while a file is edited.

use serde_json::{Value, json};

use crate::client::{Client, position, uri};
use crate::program::{cases, check_all};

#[test]
fn a_correct_program_that_breaks_off_anywhere_has_no_findings() {
    check_all(&cases("", "good"), |program| {
        let mut ends = (0..program.text().len()).step_by(7);
        ends.try_for_each(|end| {
            let typed = program.map_text(|_, text| text[..end].to_owned());
            match typed.findings() {
                none if none.is_empty() => Ok(()),
                found => Err(format!("{}: {found:?}\n{}", program.origin, typed.text())),
            }
        })
    });
}

#[test]
fn a_half_typed_wait_brings_no_finding() {
    check_all(&cases("", "good"), |program| {
        let text = program.text();
        for (start, _) in text.to_lowercase().match_indices("mpi_wait") {
            let (open, end) =
                (start + text[start..].find('(').unwrap(), start + text[start..].find('\n').unwrap());
            // Cutting a statement that is continued on the next line can leave another valid call.
            let is_on_one_line = text[open..end].matches('(').count() == text[open..end].matches(')').count();
            for cut in (open + 1..end - 1).filter(|_| is_on_one_line) {
                let typed = program.map_text(|_, text| format!("{}{}", &text[..cut], &text[end..]));
                if !typed.findings().is_empty() {
                    return Err(format!("{}: {:?}\n{}", program.origin, typed.findings(), typed.text()));
                }
            }
        }
        Ok(())
    });
}

/// Programs with a fault and a correct function, a place between them, and a function to type there.
const DRAFTS: [(&str, &str, &str); 3] = [
    (
        "a.c",
        "void lose(int *a) {\n    MPI_Request r;\n    MPI_Isend(a, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &r);\n}\n\n@\n\n\
         void keep(void) {\n    MPI_Request r;\n    MPI_Ibarrier(MPI_COMM_WORLD, &r);\n    MPI_Wait(&r, MPI_STATUS_IGNORE);\n}\n\n\
         void again(void) {\n    MPI_Request r;\n    MPI_Ibarrier(MPI_COMM_WORLD, &r);\n}\n",
        "/* Sums. */\nstatic int sum(int n, int *a) {\n    MPI_Request r[2];\n    for (int i = 0; i < 2; i++) {\n        \
         MPI_Irecv(&a[i], 1, MPI_INT, n, 0, MPI_COMM_WORLD, &r[i]);\n    }\n    printf(\"waiting\\n\");\n    \
         MPI_Waitall(2, r, MPI_STATUSES_IGNORE);\n    return a[0] + a[1];\n}",
    ),
    (
        "a.cpp",
        "void lose() {\n    MPI_Request r;\n    MPI_Ibarrier(MPI_COMM_WORLD, &r);\n}\n\n@\n\n\
         void again() {\n    MPI_Request r;\n    MPI_Ibarrier(MPI_COMM_WORLD, &r);\n}\n",
        "template <class T> struct Box {\n    std::vector<T> data;\n    void share(MPI_Comm comm) {\n        \
         MPI_Bcast(data.data(), data.size(), MPI_INT, 0, comm);\n    }\n};",
    ),
    (
        "a.f90",
        "subroutine lose()\n  integer :: r, ierr\n  call MPI_Ibarrier(MPI_COMM_WORLD, r, ierr)\nend subroutine\n\n@\n\n\
         subroutine again()\n  integer :: r, ierr\n  call MPI_Ibarrier(MPI_COMM_WORLD, r, ierr)\nend subroutine\n",
        "subroutine share(n, a)\n  use mpi\n  integer :: n, a(n), ierr\n  if (n > 0) then\n    \
         call MPI_Bcast(a, n, MPI_INTEGER, 0, &\n      MPI_COMM_WORLD, ierr)\n  end if\nend subroutine share",
    ),
];

#[test]
fn typing_a_function_changes_no_report_in_the_others() {
    for (name, program, draft) in DRAFTS {
        let folder = tempfile::tempdir().unwrap();
        let (mut client, document) =
            (Client::start(folder.path(), json!({})), uri(&folder.path().join(name)));
        let (start, mut text) = (program.find('@').unwrap(), program.replace('@', ""));
        client.open(&document, &text);
        let mut messages = Vec::new();
        for (version, at) in (2..).zip(start..start + draft.len()) {
            let (place, key) = (position(&text, at), &draft[at - start..=at - start]);
            client.change(
                &document,
                version,
                json!([{"range": {"start": place, "end": place}, "text": key}]),
            );
            text.insert_str(at, key);
            let typed = [start, at].map(|at| position(&text, at)["line"].as_u64().unwrap());
            let mut found = client.diagnostics(&document, version);
            found.retain(|it| {
                !(typed[0]..=typed[1]).contains(&it["range"]["start"]["line"].as_u64().unwrap())
            });
            messages.push(found.iter().map(|it| it["message"].clone()).collect::<Vec<Value>>());
            assert!(found.len() == 2 && messages.last() == messages.first(), "{found:?}\n{text}");
        }
    }
}
