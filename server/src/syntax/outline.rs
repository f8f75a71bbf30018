//! What a lexical scan finds in a file: enough to index it without parsing it.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::Name;

#[derive(Default)]
pub struct Outline {
    /// In source order. A class or module contains the items of its methods or procedures.
    pub items: Vec<Item>,
    pub macros: Vec<Macro>,
    /// The paths after `#include` and `include`, as written.
    pub includes: Vec<String>,
    /// The name in every call of an MPI procedure, outside comments, strings and `#if 0`.
    pub mpi_calls: Vec<Range<usize>>,
    pub has_main: bool,
    by_key: FxHashMap<u32, usize>,
}

#[derive(Debug, Default)]
pub struct Item {
    pub kind: ItemKind,
    /// The names that it defines. A function has one; a module has its own and those of all it declares.
    pub names: Vec<Name>,
    /// The class of a method, or the module of a procedure.
    pub owner: Option<Name>,
    pub range: Range<usize>,
    /// What a function may call, each once: names before `(` or after `call`, methods, macros, the types of
    /// its variables, and MPI procedures as C spells them. For a generic interface, its procedures.
    pub calls: Vec<Name>,
    /// See [`crate::ir::ItemId::key`].
    pub key: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    /// `main`, or a Fortran `program`.
    Main,
    /// A Fortran generic interface.
    Generic,
    /// Types, variables and constants. Prototypes are not items.
    #[default]
    Declarations,
}

#[derive(Debug)]
pub struct Macro {
    pub name: Name,
    /// From just after the name to the end of the definition.
    pub definition: Range<usize>,
    /// The identifiers in its body, each once.
    pub mentions: Vec<Name>,
    /// Whether it stands under an `#if` other than an include guard.
    pub is_conditional: bool,
}

impl Outline {
    pub fn item(&self, key: u32) -> Option<&Item> {
        self.position(key).map(|position| &self.items[position])
    }

    pub fn position(&self, key: u32) -> Option<usize> {
        self.by_key.get(&key).copied()
    }

    /// A key covers the text that the item is lowered from.
    pub(super) fn assign_keys(&mut self, text: &str, is_fortran: bool) {
        let mut host = (0..0, 0);
        for position in 0..self.items.len() {
            let (item, later) = self.items[position..].split_first_mut().expect("it is in the list");
            let mut own = item.range.clone();
            if is_fortran && !item.is_function() {
                let mut inner = later.iter().take_while(|it| it.range.end <= item.range.end);
                own.end = inner.find(|it| it.is_function()).map_or(own.end, |it| it.range.start);
            }
            let host_key = host.0.contains(&own.start).then_some(host.1);
            item.key = FxBuildHasher.hash_one((item.owner, host_key, &text[own])) as u32;
            if item.is_function() && host_key.is_none() {
                host = (item.range.clone(), item.key);
            }
            while item.key == 0 || self.by_key.contains_key(&item.key) {
                item.key = item.key.wrapping_add(1);
            }
            self.by_key.insert(item.key, position);
        }
    }
}

impl Item {
    pub fn is_function(&self) -> bool {
        matches!(self.kind, ItemKind::Function | ItemKind::Main)
    }
}
