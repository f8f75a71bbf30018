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
    /// Whether `MPI::` stands anywhere in the text.
    pub uses_cxx_bindings: bool,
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
    /// The position of the item that this one is in.
    pub host: Option<usize>,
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

    /// The items around a byte, innermost first.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Item> {
        let last = self.items.partition_point(|item| item.range.start <= offset).checked_sub(1);
        let chain = std::iter::successors(last, |&position| self.items[position].host);
        chain.map(|position| &self.items[position]).filter(move |item| item.range.contains(&offset))
    }

    /// The items inside an item, at any depth.
    pub fn inside(&self, item: &Item) -> impl Iterator<Item = &Item> {
        let later = &self.items[self.items.partition_point(|other| other.range.start <= item.range.start)..];
        later.iter().take_while(|other| other.range.end <= item.range.end)
    }

    pub(super) fn before_procedures(&self, item: &Item) -> Range<usize> {
        item.range.start
            ..self.inside(item).find(|it| it.is_function()).map_or(item.range.end, |it| it.range.start)
    }

    pub fn is_in_macro(&self, offset: usize) -> bool {
        let next = self.macros.partition_point(|it| it.definition.end <= offset);
        self.macros.get(next).is_some_and(|it| it.definition.contains(&offset))
    }

    /// Gives each item its host, and a key that covers the text it is lowered from.
    pub(super) fn finish(&mut self, text: &str, is_fortran: bool) {
        self.has_main = self.items.iter().any(|item| item.kind == ItemKind::Main);
        for position in 0..self.items.len() {
            let item = &self.items[position];
            let mut earlier = std::iter::successors(position.checked_sub(1), |&at| self.items[at].host);
            let host = earlier.find(|&at| item.range.end <= self.items[at].range.end);
            let host_key = host.map(|at| &self.items[at]).filter(|it| it.is_function()).map(|it| it.key);
            let own = if is_fortran && !item.is_function() {
                self.before_procedures(item)
            } else {
                item.range.clone()
            };
            let item = &mut self.items[position];
            (item.host, item.key) = (host, FxBuildHasher.hash_one((item.owner, host_key, &text[own])) as u32);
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
