//! The files of a project, an index of their names, and their IR, lowered on demand.
//! Only `disk` and `build` read files, and only `root` and `config` look for others.

mod build;
mod call_graph;
mod changes;
mod config;
pub mod disk;
pub mod draft;
mod includes;
mod index;
mod lookup;
mod ranks;
mod reach;
mod root;
mod schema;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub use changes::Outdated;
pub use config::{Behavior, Config, Mistake, Severity};
pub use index::ItemRef;
pub use reach::{Effect, Reach};
pub use root::{Root, Roots};

use crate::ir::{Definition, FileId, ItemId, Name, Span};
use crate::syntax::{Context, Item, Language, Macro, Source, TreeCache};

#[derive(Default)]
pub struct Project {
    pub config: Arc<Config>,
    /// A header that holds the macros of the configuration.
    defines: Option<FileId>,
    /// One that holds those of `compile_commands.json`.
    build_defines: Option<FileId>,
    files: Vec<File>,
    by_path: FxHashMap<PathBuf, FileId>,
    index: index::Index,
    call_graph: OnceLock<call_graph::CallGraph>,
    outdated: Outdated,
    /// While this is set, runs stop as soon as it is above 0.
    pub interruptions: Option<Arc<AtomicUsize>>,
}

pub struct File {
    pub path: PathBuf,
    pub source: Source,
    /// One entry an item.
    lowered: Vec<OnceLock<Arc<[Definition]>>>,
    included: OnceLock<Vec<FileId>>,
    includer: OnceLock<Option<FileId>>,
    visible: OnceLock<FxHashSet<FileId>>,
    trees: Option<TreeCache>,
    /// Its text has become part of an item of another file.
    was_spliced: AtomicBool,
}

impl Project {
    pub fn new(config: Arc<Config>) -> Project {
        let (defines, build_defines) = (config.defines.clone(), config.build.defines.clone());
        let mut project = Project { config, ..Project::default() };
        project.defines = Some(project.set_text(Path::new("[defines]"), Language::Cpp, defines));
        project.build_defines = Some(project.set_text(Path::new("[build]"), Language::Cpp, build_defines));
        project
    }

    /// Whether the work that is going on is no longer wanted.
    pub fn is_interrupted(&self) -> bool {
        self.interruptions.as_ref().is_some_and(|count| count.load(Ordering::Relaxed) > 0)
    }

    pub fn file_id(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn item(&self, item: ItemRef) -> &Item {
        &self.file(item.file).source.outline.items[item.position]
    }

    pub fn functions_in(&self, file: FileId) -> impl Iterator<Item = ItemRef> + Clone {
        let items = self.file(file).source.outline.items.iter().enumerate();
        items.filter(|(_, item)| item.is_function()).map(move |(position, _)| ItemRef { file, position })
    }

    pub fn item_id(&self, item: ItemRef) -> ItemId {
        ItemId { file: item.file, key: self.item(item).key }
    }

    pub fn item_at(&self, id: ItemId) -> Option<ItemRef> {
        Some(ItemRef { file: id.file, position: self.file(id.file).source.outline.position(id.key)? })
    }

    pub fn item_text(&self, item: ItemRef) -> &str {
        &self.file(item.file).source.text[self.item(item).range.clone()]
    }

    /// Whether a word stands in the text of an item.
    pub fn item_mentions(&self, item: ItemRef, word: &str) -> bool {
        let text = self.item_text(item);
        let may_have = self.file(item.file).source.language.is_fortran()
            || memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
        may_have && words(text).any(|other| other.eq_ignore_ascii_case(word))
    }

    /// What an item defines. The first call parses it.
    pub fn definitions(&self, item: ItemRef) -> &[Definition] {
        let file = self.file(item.file);
        file.lowered[item.position].get_or_init(|| {
            self.index.mark_used();
            file.source.lower(self.item(item), &View { project: self, file, excess: OnceCell::new() }).into()
        })
    }

    /// Where an item that has been parsed passes a limit, and which.
    pub fn excess(&self, item: ItemRef) -> Option<(Span, String)> {
        match self.file(item.file).lowered[item.position].get()?.last()? {
            Definition::Excess(span, limit) => Some((*span, limit.clone())),
            _ => None,
        }
    }

    /// The text that the user wrote at `span`.
    pub fn text(&self, span: Span) -> &str {
        let source = &self.file(span.item.file).source;
        source.range(span).and_then(|range| source.text.get(range)).unwrap_or_default()
    }
}

/// The identifiers and numbers of a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The project as one of its files sees it.
struct View<'a> {
    project: &'a Project,
    file: &'a File,
    excess: OnceCell<Definition>,
}

impl Context for View<'_> {
    fn macros(&self, name: Name) -> Vec<(&Source, &Macro)> {
        self.project.macros(name, self.file.source.id)
    }

    fn include(&self, path: &str) -> Option<&Source> {
        let file = self.project.file(self.project.resolve_include(path, self.file)?);
        file.was_spliced.store(true, Ordering::Relaxed);
        Some(&file.source)
    }

    fn items(&self, name: Name) -> Vec<(&Source, &Item)> {
        let found = self.project.nearest_items(name, self.file.source.id, |_| true);
        found
            .into_iter()
            .map(|item| (&self.project.file(item.file).source, self.project.item(item)))
            .collect()
    }

    fn trees(&self) -> Option<&TreeCache> {
        self.file.trees.as_ref()
    }

    fn excess(&self) -> &OnceCell<Definition> {
        &self.excess
    }
}
