//! Hostile input, under a cap on memory and time.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::cli::{BINARY, folder_with, outcome};
use crate::client::{Client, uri};
use crate::program::check_all;
use crate::steering::{in_c, in_fortran};

const DEPTH: usize = 20_000;

/// `check` as on 128 cores, with 2 GB of address space and 10 s of CPU, and without root's right to read everything.
fn check_capped(folder: &Path, paths: &[&str]) -> (i32, String, String) {
    let mut command = Command::new("timeout");
    command.args(["120", "prlimit", "--as=2000000000", "--cpu=10", "--core=0"]);
    if outcome(Command::new("id").arg("-u")).1 == "0\n" {
        command.args(["setpriv", "--bounding-set=-dac_override,-dac_read_search"]);
    }
    command.args([BINARY, "check", "--format=concise"]).args(paths);
    outcome(command.current_dir(folder).env("RAYON_NUM_THREADS", "128"))
}

/// Repeats what stands between `«` and `»`, with `@` as the count so far and `@+` as the next. `@@` is the total.
fn repeated(pattern: &str, times: usize) -> String {
    let part = |(text, position): (&str, usize)| match position % 2 {
        0 => text.to_owned(),
        _ => (0..times)
            .map(|it| text.replace("@+", &(it + 1).to_string()).replace('@', &it.to_string()))
            .collect(),
    };
    pattern.replace("@@", &times.to_string()).split(['«', '»']).zip(0..).map(part).collect()
}

/// A file with `top`, a function with `body` that calls MPI, and then a function with one finding.
fn program(extension: &str, top: &str, body: &str) -> String {
    if extension.starts_with('c') {
        let call = "MPI_Bcast(p, x, MPI_INT, 0, MPI_COMM_WORLD);";
        return format!("{top}\nvoid g(int x, int *p) {{\n{body}\n{call}\n}}\n{}", in_c("LOSE"));
    }
    let deep = in_fortran(&format!("{body}\n      call MPI_Barrier(MPI_COMM_WORLD, e)"));
    format!("{top}\n{}{}", deep.replace("subroutine f", "subroutine g"), in_fortran("      LOSE"))
}

const NESTING: &str = "1000 levels of nesting";
const CONSTRUCTS: &str = "100 nested constructs";
const TOKENS: &str = "400000 tokens from macros";
/// It is read whole, or it is no valid program.
const NONE: &str = "";

/// An extension, what stands above the function, its body, and the limit that this passes.
const DEEP: &[(&str, &str, &str, &str)] = &[
    ("c", "", "x = «(»1«)»;", NONE),
    ("c", "", "x = «(»1;", NONE),
    ("c", "", "«{»«}»", NESTING),
    ("c", "", "«if (x) »x++;", NESTING),
    ("c", "", "«if (x == @) x++; else »x++;", NESTING),
    ("c", "", "«while (x) {»«}»", NESTING),
    ("c", "", "x = «x + »1;", NESTING),
    ("c", "", "if («x && »1) x++;", NESTING),
    ("c", "", "x = «x ? 1 : »1;", NESTING),
    ("c", "", "x = «!»x;", NESTING),
    ("c", "", "«x = »1;", NESTING),
    ("c", "", "«x++, »1;", NESTING),
    ("c", "", "«h(»1«)»;", NESTING),
    ("c", "", "x = p«[0]»;", NESTING),
    ("c", "", "x = p«->a»;", NESTING),
    ("c", "", "x = «(int)»1;", NESTING),
    ("c", "", "int «*»q;", NESTING),
    ("c", "", "int q«[1]»;", NESTING),
    ("c", "", "int q[] = «{»1«}»;", NESTING),
    ("c", "int q[] = «{»1«}»;", "x = q[0];", NESTING),
    ("c", "", "«struct s@ { »int a;«} m;»", NESTING),
    ("c", "«struct s@ { »int a;«} m;»", "struct s0 v; p = &v;", NESTING),
    ("c", "«struct s@ { struct s@+ m; };\n»", "struct s0 v; p = &v;", NONE),
    ("c", "«typedef t@+ t@;\n»", "t0 v; p = &v;", NONE),
    ("c", "", "typedef int t0; «typedef t@ *t@+;\n» t@@ v;", "100 typedefs in one type"),
    ("c", "«const int c@ = c@+;\n»", "x = c0;", NONE),
    ("c", "", "switch (x) { «case @: »x++; }", NONE),
    ("c", "", "«l@: »x++;", NESTING),
    ("c", "«void h@() { h@+(); }\n» void h@@() { MPI_Barrier(MPI_COMM_WORLD); }", "h0();", NONE),
    ("c", "", "«#pragma omp parallel\n»x++;", NESTING),
    ("c", "", "«#if A@\n»x++;\n«#endif\n»", "32 nested `#if`s"),
    ("c", "", "#if A\n«#elif A@\nx++;\n»#endif", NONE),
    ("c", "", "#if «(»A«)»\nx++;\n#endif", NONE),
    ("c", "", "#if «A || »A\nx++;\n#endif", NONE),
    ("c", "«#define M@ M@+\n»", "M0;", "64 nested macros"),
    ("c", "#define M(a) a + a", "x = «M(»1«)»;", TOKENS),
    ("cc", "", "«std::vector<»int«>» v;", NONE),
    ("cc", "«template <»class T«> class U» struct s;", "", NONE),
    ("cc", "«namespace a {»«}»", "«a::»h();", NONE),
    ("cc", "", "«h([&] {»«});»", NESTING),
    ("cc", "", "std::cout «<< x »;", NONE),
    ("cc", "", "p«.h()»;", NESTING),
    ("cc", "", "«try {»«} catch (...) {}»", NESTING),
    ("cc", "«struct s@ : s@+ {};\n»", "s0 v; v.h();", NONE),
    ("f90", "", "e = «(&\n»1«)&\n»+ 1", NESTING),
    ("f90", "", "e = «e ** &\n»1", NESTING),
    ("f", "", "      e = e\n«     & + 1\n»", NESTING),
    ("f90", "", "call h(«e, &\n»e)", NONE),
    ("f90", "", "e = «h(»1«)»", NESTING),
    ("f90", "", "e = a«%b»", NESTING),
    ("f90", "", "integer :: a(1) = «[»1«]»", NESTING),
    ("f90", "", "«if (e > 0) then\n»«end if\n»", CONSTRUCTS),
    ("f90", "", "«if (e > 0) &\n»e = 1", CONSTRUCTS),
    ("f90", "", "if (e == 0) then\n«else if (e == @) then\ne = 1\n»end if", NONE),
    ("f", "", "«      do 10 i@ = 1, e\n»   10 continue", CONSTRUCTS),
    ("f90", "", "«block\n»e = 1\n«end block\n»", CONSTRUCTS),
    ("f90", "", "«!$omp parallel\n»e = 1\n«!$omp end parallel\n»", NONE),
    ("f90", "", "«interface\nsubroutine s@\n»«end subroutine\nend interface\n»", NONE),
    ("f90", "«module m@\nuse m@+\nend module\n»", "use m0\ne = y", NONE),
    ("F90", "", "«#if A@\n»e = 1\n«#endif\n»", CONSTRUCTS),
];

/// The rest of the file is still checked, and the limit is the only complaint.
fn names_limit(files: &[(&str, &str)], limit: &str) -> Result<(), String> {
    let (status, output, errors) = check_capped(folder_with(files).path(), &[]);
    let is_told = match limit {
        NONE => errors.is_empty(),
        _ => {
            !errors.is_empty()
                && errors.lines().all(|it| it.ends_with(&format!("limit of {limit} [limit-exceeded]")))
        }
    };
    let is_right = status == 1 && output.contains("[uncompleted-request]") && is_told;
    if is_right { Ok(()) } else { Err(format!("status {status}: {errors:.300}")) }
}

#[test]
fn deep_input_is_read_or_names_its_limit() {
    check_all(DEEP, |(extension, top, body, limit)| {
        let text = repeated(&program(extension, top, body), DEPTH);
        names_limit(&[(&format!("a.{extension}"), &text)], limit)
            .map_err(|error| format!("{top:?} {body:?}: {error}"))
    });
}

#[test]
fn open_groups_and_angle_brackets_are_not_scanned_again_and_again() {
    for (body, limit) in [("«#if A\n»x++;\n«#endif\n»", "32 nested `#if`s"), ("x = «x < »1;", NESTING)]
    {
        names_limit(&[("a.cc", &repeated(&program("cc", "", body), 10 * DEPTH))], limit).unwrap();
    }
}

#[test]
fn chains_as_long_as_real_ones_are_read() {
    for (extension, body) in
        [("c", "«if (x == @) x++; else »x++;"), ("c", "x = «p[@] + »1;"), ("f90", "e = «e * @ + &\n»1")]
    {
        names_limit(&[(&format!("a.{extension}"), &repeated(&program(extension, "", body), 900))], NONE)
            .unwrap();
    }
}

#[test]
fn macros_that_double_name_their_limit() {
    let doubling = "«#define M@ M@+ + M@+\n»";
    let many_uses = "e = M0\n".repeat(1000);
    let programs = [
        ("c", doubling, "x = M0;"),
        ("c", "#define C(a) a##a\n#define D(a) C(a)", "x = «D(»a«)»;"),
        ("c", "#define C(a) #a #a\n#define D(a) C(a)", "x = «D(»a«)»;"),
        ("F90", doubling, &many_uses),
    ];
    check_all(&programs, |(extension, top, body)| {
        let text = repeated(&program(extension, top, body), 30);
        names_limit(&[(&format!("a.{extension}"), &text)], TOKENS)
            .map_err(|error| format!("{top:?}: {error}"))
    });
}

#[test]
fn includes_name_their_limits() {
    let (include, statements) = ("#include \"b.inc\"\n", "x++;\n".repeat(60_000));
    let cycle = [("b.inc", "#include \"c.inc\"\n"), ("c.inc", "#include \"b.inc\"\n")];
    let user = program("c", "", include);
    names_limit(&[("a.c", &user), cycle[0], cycle[1]], "4 nested includes in a function").unwrap();
    let user = program("c", "", &include.repeat(100));
    names_limit(&[("a.c", &user), ("b.inc", &statements)], "200000 included tokens in a function").unwrap();
    let user = program("f90", "", &"include 'b.inc'\n".repeat(300));
    names_limit(&[("a.f90", &user), ("b.inc", "e = 1\n")], "256 includes in a program unit").unwrap();
}

#[test]
fn cycles_and_recursion_end() {
    let barrier = "MPI_Barrier(MPI_COMM_WORLD);";
    let recursion =
        format!("void h() {{ {barrier} i(); h(); }} void i() {{ h(); i(); }} int main() {{ h(); }}");
    let programs = [
        ("c", "#define A B\n#define B A\n#define C(x) C(x) + C(C)", "x = A + C(A);"),
        ("c", &recursion, "h();"),
        ("c", "void *h(void *r) { MPI_Wait(r, MPI_STATUS_IGNORE); pthread_create(&t, 0, h, &r); }", "h(p);"),
        (
            "c",
            "typedef b a; typedef a b; const int m = n, n = m; struct s { struct s m; };",
            "a v; struct s w; x = m;",
        ),
        ("cc", "struct a : b { a() { a v; } }; struct b : a {};", "a v; v.h();"),
        ("f90", "module a\nuse b\nend module\nmodule b\nuse a\nend module", "use a\ninclude 'b.inc'\ncall g"),
    ];
    check_all(&programs, |(extension, top, body)| {
        let text = program(extension, top, body);
        names_limit(
            &[(&format!("a.{extension}"), &text), ("b.inc", "include 'c.inc'"), ("c.inc", "include 'b.inc'")],
            NONE,
        )
    });
}

#[test]
fn the_editor_is_told_of_a_limit() {
    let folder = folder_with(&[]);
    let (mut client, document) = (Client::start(folder.path(), json!({})), uri(&folder.path().join("a.c")));
    client.open(&document, &repeated(&program("c", "", "«{»«}»"), DEPTH));
    let note = &client.diagnostics(&document, 1)[1];
    assert_eq!(json!([note["code"], note["range"]["start"]["line"]]), json!(["limit-exceeded", 2]));
    assert!(note["message"].as_str().unwrap().contains(NESTING));
}

#[test]
fn what_is_no_source_file_is_named_and_the_rest_is_checked() {
    let user = format!("#include \"pipe.h\"\n#include \"zero.h\"\n{}", in_c("LOSE"));
    let folder =
        folder_with(&[("a.c", &user), ("binary.c", "\x7fELF\0"), ("secret.c", ""), ("locked/b.c", "")]);
    let path = |name| folder.path().join(name);
    assert_eq!(outcome(Command::new("mkfifo").args(["pipe.h", "compile_commands.json"].map(path))).0, 0);
    for (link, target) in [("zero.h", "/dev/zero"), ("one.c", "two.c"), ("two.c", "one.c"), ("again", ".")] {
        symlink(target, path(link)).unwrap();
    }
    fs::File::create(path("huge.c")).unwrap().set_len(8 << 30).unwrap();
    let set_modes = |mode| {
        ["secret.c", "locked"]
            .map(|it| fs::set_permissions(path(it), PermissionsExt::from_mode(mode)).unwrap())
    };
    set_modes(0o000);
    for (name, reason) in [
        ("binary.c", "a binary file"),
        ("secret.c", "Permission denied"),
        ("locked", "Permission denied"),
        ("pipe.h", "not a regular file"),
        ("zero.h", "not a regular file"),
        ("one.c", "symbolic links"),
        ("huge.c", "limit of 16 MiB"),
    ] {
        for paths in [&[name, "a.c"][..], &[]] {
            let (status, output, errors) = check_capped(folder.path(), paths);
            assert!(
                errors.lines().any(|line| line.contains(name) && line.contains(reason)),
                "{name}: {errors}"
            );
            assert_eq!((status, output.lines().count()), (2, 1));
        }
    }
    assert_eq!(check_capped(folder.path(), &["a.c"]).0, 1);
    set_modes(0o700);
}

#[test]
fn too_many_files_name_the_limit() {
    let folder = folder_with(&[("mpi-lsp.toml", "")]);
    for heap in 0..10 {
        let heap = folder.path().join(heap.to_string());
        fs::create_dir(&heap).and_then(|()| fs::write(heap.join("0"), "")).unwrap();
        (1..=20_000).for_each(|name| fs::hard_link(heap.join("0"), heap.join(name.to_string())).unwrap());
    }
    let (status, _, errors) = check_capped(folder.path(), &[]);
    assert!(status == 2 && errors.contains("limit of 200000 files"), "{errors}");
}
