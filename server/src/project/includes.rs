//! Finds included files, with or without include paths.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{File, ItemRef, Project};
use crate::ir::FileId;

/// A project's own copies of these are serial stubs.
const MPI_HEADERS: [&str; 2] = ["mpi.h", "mpif.h"];

impl Project {
    /// The file that a compiler would find beside `from` or on the include paths, else the nearest whose path
    /// ends in `written`.
    pub(super) fn resolve_include(&self, written: &str, from: &File) -> Option<FileId> {
        let is_name = |part: &Component| matches!(part, Component::Normal(_));
        let suffix: PathBuf = Path::new(written).components().filter(is_name).collect();
        let name = suffix.file_name().filter(|name| !MPI_HEADERS.iter().any(|header| name == header))?;
        let candidates = self.index.files_named(name).iter().map(|&id| self.file(id));
        let search_order = |file: &File| {
            let paths = self.config.include_paths.iter().chain(&self.config.build.flags(from).include_paths);
            let mut folders = from.path.parent().into_iter().chain(paths.map(PathBuf::as_path));
            folders.position(|folder| file.path.strip_prefix(folder) == Ok(&suffix)).unwrap_or(usize::MAX)
        };
        let nearest = candidates
            .filter(|file| file.path.ends_with(&suffix) && file.source.id != from.source.id)
            .min_by_key(|file| (search_order(file), distance(&from.path, &file.path), &file.path));
        nearest.map(|file| file.source.id)
    }

    /// A file and all that it includes, at any depth.
    pub(super) fn visible_from(&self, id: FileId) -> &FxHashSet<FileId> {
        self.file(id).visible.get_or_init(|| {
            self.index.mark_used();
            let (mut seen, mut pending) = (FxHashSet::from_iter([id]), vec![id]);
            while let Some(next) = pending.pop() {
                pending.extend(self.included_by(next).iter().filter(|&&included| seen.insert(included)));
            }
            seen
        })
    }

    /// The nearest file that includes this one.
    pub(super) fn includer_of(&self, id: FileId) -> Option<FileId> {
        let file = self.file(id);
        *file.includer.get_or_init(|| {
            let nearest =
                self.includers(id).min_by_key(|other| (distance(&file.path, &other.path), &other.path));
            nearest.map(|other| other.source.id)
        })
    }

    /// The functions that include a file in their bodies, directly or through fragments.
    pub fn functions_including(&self, id: FileId) -> Vec<ItemRef> {
        let (mut seen, mut pending, mut found) = (FxHashSet::from_iter([id]), vec![id], Vec::new());
        while let Some(next) = pending.pop() {
            let name = self.file(next).path.file_name().unwrap_or_default().to_string_lossy();
            for File { source, .. } in self.includers(next) {
                let functions: Vec<_> = self.functions_in(source.id).collect();
                pending.extend((functions.is_empty() && seen.insert(source.id)).then_some(source.id));
                found.extend(functions.into_iter().filter(|&item| self.item_text(item).contains(&*name)));
            }
        }
        found
    }

    fn includers(&self, id: FileId) -> impl Iterator<Item = &File> {
        let name = self.file(id).path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        self.files.iter().filter(move |other| {
            other.source.outline.includes.iter().any(|path| path.ends_with(name))
                && self.included_by(other.source.id).contains(&id)
        })
    }

    fn included_by(&self, id: FileId) -> &[FileId] {
        let file = self.file(id);
        let written = file.source.outline.includes.iter();
        file.included.get_or_init(|| written.filter_map(|path| self.resolve_include(path, file)).collect())
    }
}

/// The folders to go up, and then down, from one file to another.
pub(super) fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let [from, to] = [from, to].map(|path| path.as_os_str().as_encoded_bytes());
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let folders = |rest: &[u8]| rest.iter().filter(|&&byte| std::path::is_separator(byte.into())).count();
    (folders(&from[shared..]), folders(&to[shared..]))
}
