//! Finds the lifetime vocabulary of `queries/` in a tree.

use std::cell::RefCell;
use std::sync::LazyLock;

use tree_sitter::{Node, Query, QueryCursor, StreamingIterator};

use super::{Language, parse};
use crate::ir::Idiom;

macro_rules! query {
    ($language:expr, $($folder:literal),+) => {
        LazyLock::new(|| {
            let source = concat!($(
                include_str!(concat!("../../../queries/", $folder, "/request-lifetime.scm")),
                include_str!(concat!("../../../queries/", $folder, "/buffer-lifetime.scm")),
            )+);
            Query::new(&parse::grammar($language), source).expect("the queries fit their grammar")
        })
    };
}

static C: LazyLock<Query> = query!(Language::C, "c");
static CPP: LazyLock<Query> = query!(Language::Cpp, "c", "cpp");
static FORTRAN: LazyLock<Query> = query!(Language::Fortran, "fortran");

fn query(language: Language) -> &'static Query {
    match language {
        Language::C => &C,
        Language::Cpp => &CPP,
        Language::Fortran | Language::FixedFortran => &FORTRAN,
    }
}

/// Compiles a language's queries, which a spare core can do while files are read.
pub fn warm_up(language: Language) {
    query(language);
}

/// The [`Idiom`] that names a capture of this node. Of two patterns, the earlier wins.
pub(super) fn idiom_of(language: Language, node: Node, text: &str) -> Option<Idiom> {
    thread_local!(static CURSOR: RefCell<QueryCursor> = RefCell::default());
    let query = query(language);
    CURSOR.with_borrow_mut(|cursor| {
        let mut found = Vec::new();
        cursor.set_max_start_depth(Some(0)).matches(query, node, text.as_bytes()).for_each(|matched| {
            let names = matched.captures().iter().map(|it| query.capture_names()[it.index as usize]);
            found.extend(names.filter_map(|name| Some((matched.pattern_index, name.parse().ok()?))));
        });
        found.into_iter().min_by_key(|&(pattern, _)| pattern).map(|(_, idiom)| idiom)
    })
}
