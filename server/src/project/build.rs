//! The defines and include paths of `compile_commands.json`. Its commands are only read, never run.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::File;
use super::config::is_macro_head;
use super::disk::{self, Stamp};
use crate::syntax::Language;

/// A folder with one of these belongs to MPI or to the system, whose headers are known without reading them.
const FOREIGN_HEADERS: [&str; 3] = ["mpi.h", "mpif.h", "stdio.h"];

#[derive(Default)]
pub struct Build {
    /// A `#define` line for each macro and each of its values.
    pub(super) defines: String,
    /// All include paths lie in these.
    pub(super) header_folders: Vec<PathBuf>,
    by_file: FxHashMap<PathBuf, Flags>,
    /// What all entries agree on: those of C and C++, and those of Fortran.
    common: [Flags; 2],
    /// The places where the database may be.
    stamps: Vec<(PathBuf, Stamp)>,
}

#[derive(Clone, Default)]
pub(super) struct Flags {
    /// Where its lines of [`Build::defines`] end.
    pub defines: Vec<usize>,
    pub include_paths: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    command: String,
    arguments: Option<Vec<String>>,
}

impl Build {
    pub const USUAL_PLACES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];

    /// Reads the first of `places` that exists. A build tool writes it, so a broken one is only a warning.
    pub(super) fn load(root: &Path, places: Option<Vec<PathBuf>>) -> Build {
        let places = places.unwrap_or_else(|| Self::USUAL_PLACES.map(PathBuf::from).into());
        let stamps: Vec<_> =
            places.iter().map(|it| root.join(it)).map(|it| (it.clone(), disk::stamp(&it))).collect();
        let found = stamps.iter().map(|it| &it.0).find(|path| path.is_file()).and_then(|path| {
            Reader::read(root, path)
                .inspect_err(|error| tracing::warn!("{} is not used: {error}", path.display()))
                .ok()
        });
        Build { stamps, ..found.unwrap_or_default() }
    }

    pub fn is_stale(&self) -> bool {
        self.stamps.iter().any(|(path, stamp)| disk::stamp(path) != *stamp)
    }

    pub(super) fn flags(&self, file: &File) -> &Flags {
        self.by_file.get(&file.path).unwrap_or(&self.common[usize::from(file.source.language.is_fortran())])
    }
}

impl Flags {
    fn keep_shared(&mut self, other: &Flags) {
        self.defines.retain(|it| other.defines.contains(it));
        self.include_paths.retain(|it| other.include_paths.contains(it));
    }
}

struct Reader<'a> {
    root: &'a Path,
    build: Build,
    /// The end of each line in [`Build::defines`].
    lines: FxHashMap<String, usize>,
    /// Thousands of entries name the same few folders.
    include_paths: FxHashMap<PathBuf, Option<PathBuf>>,
}

impl Reader<'_> {
    fn read(root: &Path, path: &Path) -> io::Result<Build> {
        let bytes = std::fs::read(path)?;
        let entries: Vec<Entry> = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
        let (build, lines, include_paths) = Default::default();
        let mut reader = Reader { root, build, lines, include_paths };
        let mut common = [None, None];
        for entry in entries {
            let folder = path.with_file_name("").join(entry.directory);
            // An entry from another machine, or for a deleted file, says nothing about this project.
            let Ok(file) = folder.join(entry.file).canonicalize() else { continue };
            let Some(language) = Language::of_path(&file) else { continue };
            let words = entry.arguments.map_or_else(|| shell_words::split(&entry.command), Ok);
            let words = words.map_err(io::Error::other)?;
            let mut flags = reader.flags(&words, &folder);
            if language.is_fortran() && !is_preprocessed(&file, &words) {
                flags.defines.clear();
            }
            common[usize::from(language.is_fortran())]
                .get_or_insert_with(|| flags.clone())
                .keep_shared(&flags);
            reader.build.by_file.entry(file).and_modify(|it| it.keep_shared(&flags)).or_insert(flags);
        }
        let folders = reader.include_paths.into_values().flatten();
        let mut header_folders = Vec::from_iter(folders.collect::<BTreeSet<_>>());
        header_folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Build { header_folders, common: common.map(Option::unwrap_or_default), ..reader.build })
    }

    fn flags(&mut self, words: &[String], folder: &Path) -> Flags {
        let (mut defines, mut include_paths) = (BTreeMap::new(), Vec::new());
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some(flag) = ["-D", "-U", "-I", "-iquote"].into_iter().find(|flag| word.starts_with(flag))
            else {
                continue;
            };
            let value = if word == flag { words.next().unwrap_or_default() } else { &word[flag.len()..] };
            let name = value.split(['=', '(']).next();
            match flag {
                "-D" => _ = defines.insert(name, value),
                "-U" => _ = defines.remove(&name),
                _ => include_paths.extend(self.include_path(folder.join(value))),
            }
        }
        Flags { defines: defines.into_values().filter_map(|it| self.define(it)).collect(), include_paths }
    }

    fn define(&mut self, argument: &str) -> Option<usize> {
        let (head, body) = argument.split_once('=').unwrap_or((argument, "1"));
        // These would run on into the next line.
        let is_open = body.contains(['\n', '\r']) || body.contains("/*") || body.ends_with('\\');
        if is_open || !is_macro_head(head) {
            return None;
        }
        let text = &mut self.build.defines;
        Some(*self.lines.entry(format!("#define {head} {body}\n")).or_insert_with_key(|line| {
            text.push_str(line);
            text.len() - 1
        }))
    }

    fn include_path(&mut self, written: PathBuf) -> Option<PathBuf> {
        let is_wanted = |folder: &PathBuf| {
            let is_foreign = || FOREIGN_HEADERS.iter().any(|name| folder.join(name).exists());
            folder.starts_with(self.root) || !self.root.starts_with(folder) && !is_foreign()
        };
        self.include_paths
            .entry(written)
            .or_insert_with_key(|it| it.canonicalize().ok().filter(is_wanted))
            .clone()
    }
}

/// Build tools pass `-D` to every Fortran file, and compilers heed it only in these.
fn is_preprocessed(file: &Path, words: &[String]) -> bool {
    file.extension().is_some_and(|it| it == "fpp" || it.as_encoded_bytes().starts_with(b"F"))
        || words.iter().any(|word| matches!(word.as_str(), "-cpp" | "-fpp" | "-Mpreprocess" | "-eZ" | "-eT"))
}
