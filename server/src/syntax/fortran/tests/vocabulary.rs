//! The patterns of `queries/fortran`.

use tree_sitter::{Query, QueryCursor, StreamingIterator};

use super::{check, check_files};
use crate::syntax::{Item, Language, parse};

/// One statement for each pattern, in their order, with an instruction that it lowers to.
const EXAMPLES: [(&str, &str); 13] = [
    ("p => a", "point p, a"),
    ("nullify(p)", "point p, 0"),
    ("call c_f_pointer(c, p)", "point p(), (*c)"),
    ("call move_alloc(a, b)", "move_alloc(a, b) @Transfer"),
    ("error stop 'no'", "exit 1"),
    ("call exit(3)", "exit 3"),
    ("allocate(a(0:n), stat=i)", "allocate a: [0:n]?"),
    ("deallocate(a)", "release a"),
    ("read(5, *) a, b", "input a, b"),
    ("print *, a", "read a"),
    ("inquire(file='x', exist=l)", "l = ?"),
    ("call random_number(a)", "random_number(a) @Write"),
    ("call getarg(1, a)", "getarg(1, a) @Input"),
];

#[test]
fn each_pattern_is_needed() {
    let source = concat!(
        include_str!("../../../../../queries/fortran/request-lifetime.scm"),
        include_str!("../../../../../queries/fortran/buffer-lifetime.scm"),
    );
    let query = Query::new(&parse::grammar(Language::Fortran), source).unwrap();
    assert_eq!(query.pattern_count(), EXAMPLES.len());
    for (pattern, (statement, instruction)) in EXAMPLES.into_iter().enumerate() {
        check(&format!("allocatable a(:)\n{statement}"), &[instruction]);
        let text = format!("{statement}\nend\n");
        let tree = parse::parse(Language::Fortran, &text, &Item::default(), None);
        let (mut cursor, mut matching) = (QueryCursor::new(), Vec::new());
        cursor
            .matches(&query, tree.root_node(), text.as_bytes())
            .for_each(|it| matching.push(it.pattern_index));
        assert_eq!(matching, [pattern], "{statement}");
    }
}

#[test]
fn a_projects_own_procedure_is_no_intrinsic() {
    check_files(&[("a.f90", "call abort\nend\nsubroutine abort\nend")], &["abort()"]);
}
