//! Finds and reads the source files of a project.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ignore::WalkBuilder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Config, Root};
use crate::ir::FileId;
use crate::syntax::{Language, Source};

pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// Of any kind, in one project.
const MAX_FILES: usize = 200_000;
/// A file with a zero byte this near its start is binary, as for git.
const SNIFFED_BYTES: usize = 8000;

/// Bytes that are not UTF-8, as in Latin-1 comments, become replacement characters.
pub fn read(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    check_size(metadata.len())?;
    decode(&std::fs::read(path)?)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    if text.as_bytes()[..text.len().min(SNIFFED_BYTES)].contains(&0) {
        return Err(io::Error::other("a binary file"));
    }
    if text.contains('\r') && !text.contains('\n') {
        return Err(io::Error::other("its lines end in carriage returns alone; save it with LF or CRLF"));
    }
    Ok(text)
}

pub fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

/// Changes when a file does. `None` if there is no such file.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Reads the source files under a root, and the files of other names that they include. Leaves out hidden files
/// and what git ignores.
pub struct Scanner {
    root: Root,
    config: Arc<Config>,
    seen: FxHashMap<PathBuf, Seen>,
}

struct Seen {
    stamp: Stamp,
    language: Language,
    /// The names of the files that it includes.
    includes: Vec<OsString>,
}

#[derive(Default)]
pub struct Changes {
    /// The new and the changed, in the order of their paths.
    pub sources: Vec<(PathBuf, Source)>,
    pub gone: Vec<PathBuf>,
    /// What could not be read, and why.
    pub failures: Vec<(PathBuf, String)>,
}

impl Scanner {
    pub fn new(root: Root, config: Arc<Config>) -> Scanner {
        Scanner { root, config, seen: FxHashMap::default() }
    }

    /// What has changed since the last scan. An unchanged file costs one `stat`.
    pub fn scan(&mut self) -> Changes {
        let mut changes = Changes::default();
        let mut before = std::mem::take(&mut self.seen);
        let mut pending = self.list(&mut changes.failures);
        // The name of a header or a fragment does not tell its language. The file that includes it does.
        let mut includers = FxHashMap::<OsString, Language>::default();
        for takes_any_header in [false, true] {
            loop {
                let mut batch = Vec::new();
                pending.retain(|(path, by_name)| {
                    let is_header = || path.extension().is_some_and(|it| it == "h");
                    let language = (by_name.filter(|_| !is_header()))
                        .or_else(|| includers.get(path.file_name()?).copied())
                        .or(by_name.filter(|_| takes_any_header));
                    batch.extend(language.map(|language| (path.clone(), language)));
                    language.is_none()
                });
                if batch.is_empty() {
                    break;
                }
                for (path, seen) in read_changed(batch, &mut before, &mut changes) {
                    for name in &seen.includes {
                        let language = includers.entry(name.clone()).or_insert(seen.language);
                        if !seen.language.is_fortran() {
                            *language = Language::Cpp;
                        }
                    }
                    self.seen.insert(path, seen);
                }
            }
        }
        changes.gone.extend(before.into_keys());
        changes.sources.sort_by(|a, b| a.0.cmp(&b.0));
        changes
    }

    /// Every file, with the language that its name tells. Those that only an include path brings have none, so
    /// they are read only if something includes them.
    fn list(&self, failures: &mut Vec<(PathBuf, String)>) -> Vec<(PathBuf, Option<Language>)> {
        let Root { folder, is_shallow } = &self.root;
        let own = walk(WalkBuilder::new(folder).max_depth(is_shallow.then_some(1)), folder, failures);
        let mut files: Vec<_> =
            own.iter().map(|path| (path.clone(), self.config.language_of(path))).collect();
        let mut listed: FxHashSet<_> = own.into_iter().collect();
        for folder in self.config.include_paths.iter().chain(&self.config.build.header_folders) {
            let found = walk(WalkBuilder::new(folder).standard_filters(false).hidden(true), folder, failures);
            files.extend(
                found.into_iter().filter(|path| listed.insert(path.clone())).map(|path| (path, None)),
            );
        }
        files
    }
}

/// Takes the files of `batch` out of `before`, and reads those that differ from it.
fn read_changed(
    batch: Vec<(PathBuf, Language)>,
    before: &mut FxHashMap<PathBuf, Seen>,
    changes: &mut Changes,
) -> Vec<(PathBuf, Seen)> {
    let visit = |(path, language): (PathBuf, Language)| {
        let stamp = stamp(&path);
        let is_same = before.get(&path).is_some_and(|old| (old.stamp, old.language) == (stamp, language));
        let source =
            (!is_same).then(|| read(&path).map(|text| Source::new(FileId::default(), language, text)));
        (path, Seen { stamp, language, includes: Vec::new() }, source)
    };
    let visited: Vec<_> = batch.into_par_iter().map(visit).collect();
    let record = |(path, mut seen, source): (PathBuf, Seen, Option<io::Result<Source>>)| {
        let old = before.remove(&path);
        match source {
            None => seen = old.unwrap_or(seen),
            Some(Ok(source)) => {
                let names = source.outline.includes.iter().filter_map(|it| Path::new(it).file_name());
                seen.includes = names.map(ToOwned::to_owned).collect();
                changes.sources.push((path.clone(), source));
            }
            Some(Err(error)) => {
                changes.gone.extend(old.map(|_| path.clone()));
                // A program named `vector` is not what `#include <vector>` means.
                if Language::of_path(&path).is_some() || error.kind() == io::ErrorKind::PermissionDenied {
                    changes.failures.push((path.clone(), error.to_string()));
                }
            }
        }
        (path, seen)
    };
    visited.into_iter().map(record).collect()
}

/// Does not follow links to folders, so a cycle of them is harmless.
fn walk(builder: &mut WalkBuilder, folder: &Path, failures: &mut Vec<(PathBuf, String)>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in builder.sort_by_file_name(Ord::cmp).build() {
        match entry {
            Ok(_) if files.len() == MAX_FILES => {
                failures.push((folder.to_owned(), format!("holds more than the limit of {MAX_FILES} files")));
                break;
            }
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) => files.push(entry.into_path()),
            Err(ignore::Error::WithPath { path, err }) => failures.push((path, err.to_string())),
            Err(error) => failures.push((folder.to_owned(), error.to_string())),
        }
    }
    files
}
