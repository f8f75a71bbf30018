//! Runs tree-sitter on the prepared text of one item, incrementally while its file is edited.

use std::cell::RefCell;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{InputEdit, Parser, Point, Tree};

use super::{Item, Language, Outline, line_start};
use crate::ir::Name;

/// The last text without errors, and its tree, of each item of an open file, by name.
#[derive(Default)]
pub struct TreeCache(Mutex<FxHashMap<TreeKey, (String, Tree)>>);

type TreeKey = (Language, Option<Name>, Option<Name>);

impl TreeCache {
    pub fn keep_only(&mut self, outline: &Outline) {
        let names: FxHashSet<_> = outline.items.iter().map(|item| item.names.first().copied()).collect();
        self.0.get_mut().into_iter().for_each(|trees| trees.retain(|(.., name), _| names.contains(name)));
    }
}

pub(super) fn grammar(language: Language) -> tree_sitter::Language {
    match language {
        Language::C => tree_sitter_c::LANGUAGE.into(),
        Language::Cpp => tree_sitter_cpp::LANGUAGE.into(),
        Language::Fortran | Language::FixedFortran => tree_sitter_fortran::LANGUAGE.into(),
    }
}

/// Parses `text`, which a pre-pass made from `item`. The edit is derived from the prepared texts, because one
/// keystroke can change them far from the cursor.
pub(super) fn parse(language: Language, text: &str, item: &Item, cache: Option<&TreeCache>) -> Tree {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    let key = (language, item.owner, item.names.first().copied());
    let run = |old: Option<&Tree>| {
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar(language)).expect("the grammars fit the library");
            parser.parse(text, old).expect("the parser has a language and no time limit")
        })
    };
    let trees = || cache.and_then(|cache| cache.0.lock().ok());
    let old = trees().and_then(|trees| {
        let (old_text, mut tree) = trees.get(&key).map(|(text, tree)| (text, tree.clone()))?;
        tree.edit(&edit_between(old_text.as_bytes(), text.as_bytes()));
        Some(tree)
    });
    let tree = run(old.as_ref());
    if tree.root_node().has_error() {
        // Recovery from an error depends on the old tree, and results must not depend on the edits' history.
        return if old.is_some() { run(None) } else { tree };
    }
    trees().map(|mut trees| trees.insert(key, (text.to_owned(), tree.clone())));
    tree
}

fn edit_between(old: &[u8], new: &[u8]) -> InputEdit {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let kept = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - kept, new.len() - kept);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point_after(&old[..start]),
        old_end_position: point_after(&old[..old_end]),
        new_end_position: point_after(&new[..new_end]),
    }
}

fn point_after(text: &[u8]) -> Point {
    Point::new(memchr::memchr_iter(b'\n', text).count(), text.len() - line_start(text, text.len()))
}
