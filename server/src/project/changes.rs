//! Takes in new texts, and works out what an edit makes stale.

use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::disk::Changes;
use super::{File, ItemRef, Project, ranks};
use crate::ir::{FileId, ItemId, Name};
use crate::syntax::{Item, ItemKind, Language, Source, has_same_c_code};

/// The items whose meaning may have changed although their text has not.
#[derive(Default)]
pub struct Outdated {
    is_everything: bool,
    items: FxHashSet<ItemId>,
}

impl Outdated {
    pub fn has(&self, item: ItemId) -> bool {
        self.is_everything || self.items.contains(&item)
    }
}

impl Project {
    pub fn apply(&mut self, changes: Changes) {
        changes.gone.iter().for_each(|path| self.remove(path));
        changes.sources.into_iter().for_each(|(path, source)| _ = self.set_source(&path, source));
    }

    /// Adds or replaces a file.
    pub fn set_text(&mut self, path: &Path, language: Language, text: String) -> FileId {
        self.set_source(path, Source::new(FileId::default(), language, text))
    }

    /// Like [`Self::set_text`], for a file that has been scanned already.
    pub fn set_source(&mut self, path: &Path, mut source: Source) -> FileId {
        let id = self.file_id(path).unwrap_or_else(|| self.add_empty(path, source.language));
        source.id = id;
        let file = &mut self.files[id.0 as usize];
        let old = std::mem::replace(&mut file.source, source);
        let old_lowered = std::mem::take(&mut file.lowered);
        let carried = |item: &Item| old.outline.position(item.key).map(|at| old_lowered[at].clone());
        file.lowered =
            file.source.outline.items.iter().map(|item| carried(item).unwrap_or_default()).collect();
        if *file.was_spliced.get_mut() && old.text != file.source.text
            || !has_same_interface(&old, &file.source)
        {
            self.index.replace(&old, &file.source);
            file.trees.iter_mut().for_each(|trees| trees.keep_only(&file.source.outline));
            self.outdated.is_everything = true;
            self.forget_derived();
        } else if self.follow_edits(&old).is_none() {
            self.outdated.is_everything = true;
        }
        id
    }

    /// Brings the call graph up to date with edits inside functions. Drops it, and gives `None`, where it cannot.
    fn follow_edits(&mut self, old: &Source) -> Option<()> {
        let mut graph = self.call_graph.take()?;
        for (position, before) in old.outline.items.iter().enumerate() {
            let item = ItemRef { file: old.id, position };
            if self.item(item).key == before.key {
                continue;
            }
            let stores = |text| ranks::stored_names(text, false);
            stores(&old.text[before.range.clone()]).eq(stores(self.item_text(item))).then_some(())?;
            for affected in self.relink(&mut graph, item, &before.calls)? {
                self.outdated.items.insert(self.item_id(affected));
            }
        }
        self.call_graph.set(graph).ok()
    }

    /// What has become outdated since the last call.
    pub fn take_outdated(&mut self) -> Outdated {
        std::mem::take(&mut self.outdated)
    }

    /// Its id lives on, as an empty file that nothing leads to.
    pub fn remove(&mut self, path: &Path) {
        let Some(id) = self.file_id(path) else { return };
        self.replace_text(id, String::new());
        self.by_path.remove(path);
        self.index.remove_path(path, id);
    }

    pub fn replace_text(&mut self, id: FileId, text: String) {
        let File { path, source, .. } = self.file(id);
        self.set_text(&path.clone(), source.language, text);
    }

    /// Keeps the trees of a file between edits, or stops doing so.
    pub fn set_open(&mut self, id: FileId, is_open: bool) {
        let trees = &mut self.files[id.0 as usize].trees;
        *trees = is_open.then(|| trees.take().unwrap_or_default());
    }

    fn add_empty(&mut self, path: &Path, language: Language) -> FileId {
        let id = FileId(self.files.len() as u32);
        self.files.push(File {
            path: path.to_owned(),
            source: Source::new(id, language, String::new()),
            lowered: Vec::new(),
            included: OnceLock::new(),
            includer: OnceLock::new(),
            visible: OnceLock::new(),
            trees: None,
            was_spliced: false.into(),
        });
        self.by_path.insert(path.to_owned(), id);
        self.index.add_path(path, id);
        id
    }

    fn forget_derived(&mut self) {
        self.call_graph.take();
        // Loading adds thousands of files before anything is derived, and must not visit them all each time.
        if !self.index.take_was_used() {
            return;
        }
        for file in &mut self.files {
            file.lowered.fill_with(OnceLock::new);
            file.included.take();
            file.includer.take();
            file.visible.take();
        }
    }
}

/// Whether two versions of a file differ only inside functions, and in C's comments.
fn has_same_interface(old: &Source, new: &Source) -> bool {
    fn heads(source: &Source) -> impl Iterator<Item = (ItemKind, Option<Name>, &[Name])> {
        source.outline.items.iter().map(|item| (item.kind, item.owner, &item.names[..]))
    }
    fn macros(source: &Source) -> impl Iterator<Item = (Name, &str)> {
        source.outline.macros.iter().map(|it| (it.name, &source.text[it.definition.clone()]))
    }
    let settings = |it: &Source| (it.language, it.outline.uses_cxx_bindings);
    let is_alike = |(a, b): (&&str, &&str)| a == b || !old.language.is_fortran() && has_same_c_code(a, b);
    let [before, now] = [old, new].map(outside_functions);
    !old.text.is_empty()
        && (settings(old), &old.outline.includes, before.len())
            == (settings(new), &new.outline.includes, now.len())
        && heads(old).eq(heads(new))
        && macros(old).eq(macros(new))
        && before.iter().zip(&now).all(is_alike)
}

/// The stretches of text around the functions.
fn outside_functions(Source { text, outline, .. }: &Source) -> Vec<&str> {
    let (mut parts, mut from) = (Vec::new(), 0);
    for function in outline.items.iter().filter(|item| item.is_function()) {
        parts.push(text.get(from..function.range.start).unwrap_or_default());
        from = from.max(function.range.end);
    }
    parts.push(&text[from..]);
    parts
}
