//! Decides which of the definitions of a name a file means. One tree may hold many programs.

use super::includes::distance;
use super::{ItemRef, Project};
use crate::ir::{FileId, Name};
use crate::syntax::{Item, Macro, Source};

impl Project {
    /// The accepted items that define `name` and are nearest to `from`: in it, else in what it includes, else in
    /// the nearest folder.
    pub fn nearest_items(&self, name: Name, from: FileId, accept: impl Fn(&Item) -> bool) -> Vec<ItemRef> {
        let origin = self.file(from);
        let remoteness = |item: &ItemRef| {
            let file = self.file(item.file);
            if item.file == from {
                Some((0, (0, 0)))
            } else if file.source.language.is_fortran() != origin.source.language.is_fortran() {
                None
            } else if self.visible_from(from).contains(&item.file) {
                Some((1, (0, 0)))
            } else if !self.is_same_program(item.file, from) {
                None
            } else {
                Some((2, distance(&origin.path, &file.path)))
            }
        };
        let candidates = self.index.items(name).iter().filter(|&&item| accept(self.item(item)));
        let mut ranked: Vec<_> = candidates.filter_map(|item| Some((remoteness(item)?, *item))).collect();
        ranked.sort_by_key(|&(rank, item)| (rank, &self.file(item.file).path, item.position));
        ranked.iter().take_while(|(rank, _)| *rank == ranked[0].0).map(|&(_, item)| item).collect()
    }

    /// False where two files surely belong to different programs.
    pub fn is_same_program(&self, a: FileId, b: FileId) -> bool {
        let [first, second] = [a, b].map(|id| &self.file(id).source);
        a == b
            || first.language.is_fortran() == second.language.is_fortran()
                && !(first.outline.has_main && second.outline.has_main)
    }

    /// Orders files by how near they are to `from`.
    pub fn distance(&self, from: FileId, to: FileId) -> impl Ord + use<> {
        (from != to, distance(&self.file(from).path, &self.file(to).path))
    }

    /// Whether `file` is `from`, or is included by it.
    pub fn is_visible(&self, file: FileId, from: FileId) -> bool {
        self.visible_from(from).contains(&file)
    }

    /// A header or a fragment may rely on what its includer has included before it.
    pub fn is_visible_to_includer(&self, file: FileId, from: FileId) -> bool {
        self.is_visible(file, from) || self.includer_of(from).is_some_and(|by| self.is_visible(file, by))
    }

    /// The definitions of a macro that a file sees. One in the configuration hides all others.
    pub fn macros(&self, name: Name, from: FileId) -> Vec<(&Source, &Macro)> {
        let all = self.index.macros(name);
        let mut found: Vec<_> = all.iter().filter(|it| Some(it.file) == self.defines).collect();
        if found.is_empty() {
            found.extend(all.iter().filter(|it| self.is_visible(it.file, from)));
        }
        if found.is_empty() {
            found.extend(all.iter().filter(|it| self.is_visible_to_includer(it.file, from)));
        }
        // A `-D` replaces the defaults under `#ifndef`, but not what the source defines for every build.
        let written = |it: &ItemRef| &self.file(it.file).source.outline.macros[it.position];
        let is_given = |it: &&ItemRef| {
            Some(it.file) == self.build_defines
                && self.config.build.flags(self.file(from)).defines.contains(&written(it).definition.end)
        };
        if let Some(given) =
            all.iter().find(is_given).filter(|_| found.iter().all(|it| written(it).is_conditional))
        {
            found = vec![given];
        }
        found.sort_by_key(|it| (it.file != from, &self.file(it.file).path, it.position));
        found.into_iter().map(|it| (&self.file(it.file).source, written(it))).collect()
    }
}
