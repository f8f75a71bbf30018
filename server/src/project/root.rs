//! Decides which folder is the project of a path.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Config;

/// An unmarked folder with more files and folders than this is taken for a heap of unrelated things.
const MAX_UNMARKED_ENTRIES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub folder: PathBuf,
    /// The folders in it are no part of the project.
    pub is_shallow: bool,
}

/// Remembers which folders are crowded, since it takes a walk to find out.
#[derive(Default)]
pub struct Roots(FxHashMap<PathBuf, bool>);

impl Roots {
    /// The nearest marked folder, else as much of `fallback` around the path as is not crowded, else the path's
    /// own folder.
    pub fn find(&mut self, path: &Path, fallback: Option<&Path>) -> Root {
        // People keep their settings in a repository that spans their home folder.
        let is_marked = |folder: &&Path| {
            folder.join(Config::FILE_NAME).exists() || folder.join(".git").exists() && !holds_home(folder)
        };
        let own = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let limit = fallback.filter(|folder| own.starts_with(folder)).unwrap_or(own);
        let found = own.ancestors().find(is_marked).or_else(|| {
            let is_wanted =
                |&folder: &&Path| folder == path || folder.starts_with(limit) && !self.is_crowded(folder);
            own.ancestors().take_while(is_wanted).last()
        });
        Root { folder: found.unwrap_or(own).to_owned(), is_shallow: found.is_none() }
    }

    fn is_crowded(&mut self, folder: &Path) -> bool {
        *self.0.entry(folder.to_owned()).or_insert_with(|| {
            holds_home(folder) || ignore::Walk::new(folder).nth(MAX_UNMARKED_ENTRIES).is_some()
        })
    }
}

fn holds_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| home.starts_with(folder))
}
