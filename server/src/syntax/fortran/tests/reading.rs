//! Source forms, outlines, includes, macros and broken text.

use proptest::prelude::*;

use super::*;
use crate::ir::StatementKind;

fn outline(name: &str, text: &str) -> Vec<String> {
    let project = project(&[(name, text)]);
    let join = |names: &[crate::ir::Name]| names.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(" ");
    let items = project.files()[0].source.outline.items.iter();
    items
        .map(|it| {
            format!("{:?} {}/{}: {}", it.kind, join(it.owner.as_slice()), join(&it.names), join(&it.calls))
        })
        .collect()
}

const MODULE: &str = "module m
  type t; integer :: f; contains; procedure :: go => a; end type
  integer :: v(3), w
  interface g
    module procedure a
    subroutine ext(x); end subroutine
  end interface
contains
  subroutine a(x)
    if (v(1) > f(x)) call mpi_barrier(w, i)
    do 10 i = 1, 3
      select case (i)
      case (1); write(*, *, err=10) 'é', (v(j), j = 1, 2)
      end select
10  call inner
  contains
    pure real(8) function inner() result(r)
    end function
  end subroutine
end module
call a(1)
end";

#[test]
fn units_become_items() {
    let expected = [
        "Declarations /m v w t: ",
        "Generic m/g: a ext",
        "Function m/a: f MPI_Barrier inner",
        "Function m/inner: ",
        "Main /main: a",
    ];
    assert_eq!(outline("a.f90", MODULE), expected);
    assert!(functions(&project(&[("a.f90", MODULE)])).into_iter().all(is_readable));
}

#[test]
fn a_fragment_has_no_items() {
    assert!(outline("a.f90", "integer n\ncall f(n)").is_empty());
}

#[test]
fn fixed_form() {
    let numbered = format!("{:72}ABC00010", "      N = 1 000");
    let wide = format!("{:70}N + 2", "      M =");
    let text = format!(
        "      PROGRAM P\r\nC     CALL NO\n\x0c\n{numbered}\n{wide}\n\tCALL F(N, ! one\n* two\n\t1 'a!',\n     & M)\n\
         C$OMP BARRIER\n      DO10I=1,2\n   10 GOTO10\n      END"
    );
    let expected = ["n = 1000", "m = Add(n, 2)", "f(n, 'a!', m)", "EnterConstruct(u!(\"barrier\"))", "i = 1"];
    check_files(&[("a.f", &text)], &expected);
}

#[test]
fn free_form_whatever_the_name() {
    check_files(
        &[("a.F", "program p\ncall f(1, & ! one\n\n  & 'a&\n &b'); x = 2\nend")],
        &["f(1, 'ab')", "x = 2"],
    );
}

#[test]
fn includes_give_only_what_is_needed() {
    let header = "integer n, m, a(n), b(m)\nparameter (n = 2, m = 3)\ncommon /c/ a, b\ninclude 'h.inc'";
    let project =
        project(&[("a.f90", "include 'h.inc'\ninclude 'mpif.h'\na(1) = 0\nend"), ("h.inc", header)]);
    let main = functions(&project)[0];
    let locals: Vec<_> =
        main.locals.iter().map(|it| (project.text(it.span), it.static_name.map(|it| it.as_str()))).collect();
    assert_eq!(locals, [("n", None), ("a", Some("/c/a"))]);
    assert_eq!(project.text(main.last_declaration.unwrap()), "include 'mpif.h'");
}

#[test]
fn a_macro_use_is_one_statement() {
    let header = "#define Try(f) call f; if (e /= 0) then; return; endif\n#define Index integer(8)";
    let text = "#include \"m.h\"\nsubroutine s\nIndex e\nTry(MPI_Barrier(c, e))\nend";
    let files = [("a.F90", text), ("m.h", header)];
    check_files(&files, &["let e: Integer8", "MPI_Barrier(c, e)", "return"]);
    let project = project(&files);
    let statements: Vec<_> =
        functions(&project)[0].statements.iter().map(|it| (it.kind, project.text(it.span))).collect();
    assert_eq!(
        statements,
        [(StatementKind::Declaration, "Index e"), (StatementKind::Simple, "Try(MPI_Barrier(c, e))")]
    );
}

#[test]
fn check_macros_need_no_definition() {
    check("Try(MPI_Barrier(c, ierr))\nCHKERR(ierr)\nFAIL(c, 1)", &["MPI_Barrier(c, ierr)", "Opaque"]);
}

#[test]
fn preprocessor_groups() {
    check("#ifdef A\nx = 1\n#else\nx = 2\n#endif", &["if #defined(A) then 2 else 4", "x = 1", "x = 2"]);
    check("#ifdef A\nreal x\n#else\ninteger x\n#endif\n#if 0\n(\n#endif", &["let x: ?"]);
    check("call f(1, &\n#ifdef A\n2)\n#else\n3)\n#endif", &["f(1, 2)"]);
    check("#if A\nif (x) then\n#else\nif (mpi_wtime() > 0) then\n#endif\nend if", &["%0 = MPI_Wtime()"]);
    check_files(
        &[("a.F90", "#if A\nsubroutine s(a)\n#else\nsubroutine s(b)\n#endif\nx = 1\nend")],
        &["x = 1"],
    );
}

#[test]
fn an_error_stays_in_its_statement() {
    check("x = 1\ny = (2 +\ncall f('a\ncal g(x)\nz = 3", &["x = 1", "Opaque", "Opaque", "Opaque", "z = 3"]);
}

#[test]
fn a_missing_end_costs_one_unit() {
    for broken in ["if (x) then\nend subroutine", "x = 1", "interface\nx = 1", "type t"] {
        let text =
            format!("module m\ncontains\nsubroutine a\n{broken}\nsubroutine b\nend subroutine\nend module");
        let readable: Vec<_> =
            functions(&project(&[("a.f90", &text)])).into_iter().map(is_readable).collect();
        assert_eq!(readable, [false, true], "{broken}");
    }
}

proptest! {
    #[test]
    fn no_edit_panics(edits in prop::collection::vec((0..MODULE.len(), 0..12usize, "[ -~\n\té]{0,3}|\n#(if|else|endif)\n"), 1..6)) {
        let mut text = MODULE.to_owned();
        for (at, length, inserted) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &inserted);
        }
        definitions(&project(&[("a.F90", &text)]));
        definitions(&project(&[("a.F", &format!("      {}", text.replace('\n', "\n     ")))]));
    }
}
