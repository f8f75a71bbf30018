//! Decides which functions to run for a file, keeps their results, and gives them to the shells as plain data.

mod branches;
mod coverage;
mod entry;
mod notes;
mod notices;
mod queries;
mod report;
mod starts;
mod suppression;
mod trace;
mod verify;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use coverage::Coverage;
use entry::EntryResult;
pub use notes::{CallNote, Link, Notes, Ranks, Relation, Usage, is_shutdown};
pub use notices::{Notice, NoticeKind};
pub use queries::Subject;
pub use report::{Diagnostic, Location, Repair, Report, locate};
use suppression::Suppression;
pub use trace::{Ending, Moment, Step, Trace};

use crate::ir::{FileId, ItemId};
use crate::project::{Config, ItemRef, Project};
use crate::syntax::ItemKind;

/// A function that leaves requests to its callers brings them in, and so on for this many levels.
const CALLER_LEVELS: usize = 2;

#[derive(Default)]
pub struct Analysis {
    pub project: Project,
    /// Another thread may watch it.
    pub progress: Arc<Progress>,
    results: FxHashMap<ItemId, Arc<EntryResult>>,
    /// The files in which the runs of other files' functions found something, when they last ran.
    found_from_afar: FxHashSet<FileId>,
    /// Only an editor asks for [`Notes`], so nothing else pays for them.
    keeps_notes: bool,
}

/// Counts the functions that have been queued, and those that have been run.
#[derive(Default)]
pub struct Progress {
    pub queued: AtomicUsize,
    pub done: AtomicUsize,
}

impl Analysis {
    pub fn new(config: Arc<Config>) -> Analysis {
        Analysis { project: Project::new(config), ..Analysis::default() }
    }

    pub fn for_editor(config: Arc<Config>) -> Analysis {
        Analysis { keeps_notes: true, ..Analysis::new(config) }
    }

    /// What is wrong in these files. The rest of the project is context.
    pub fn report(&mut self, files: &[FileId]) -> Report {
        let files = self.without_excluded(files);
        let results = self.run_for(&files);
        self.report_of(&files, &results)
    }

    /// The report without the runs of callers in other files, unless those have been adding to it.
    pub fn first_report(&mut self, file: FileId) -> Option<Report> {
        let files = self.without_excluded(&[file]);
        (!self.found_from_afar.contains(&file)).then(|| {
            let results = self.run_with_callers(&files, Some(file));
            self.report_of(&files, &results)
        })
    }

    fn report_of(&mut self, files: &[FileId], results: &[Arc<EntryResult>]) -> Report {
        let suppressions: Vec<_> =
            files.iter().flat_map(|&file| Suppression::all_in(&self.project.file(file).source)).collect();
        Report {
            diagnostics: report::diagnostics(&self.project, files, results, &suppressions),
            notices: self.notices(files, results, &suppressions),
        }
    }

    fn without_excluded(&self, files: &[FileId]) -> Vec<FileId> {
        files
            .iter()
            .copied()
            .filter(|&file| !self.project.config.excludes(&self.project.file(file).path))
            .collect()
    }

    fn run_for(&mut self, files: &[FileId]) -> Vec<Arc<EntryResult>> {
        let results = self.run_with_callers(files, None);
        if let [file] = *files
            && !self.project.is_interrupted()
        {
            let mut foreign =
                results.iter().filter(|result| result.used.first().is_some_and(|own| own.file != file));
            match foreign.any(|result| result.findings.iter().any(|it| it.span.item.file == file)) {
                true => self.found_from_afar.insert(file),
                false => self.found_from_afar.remove(&file),
            };
        }
        results
    }

    fn run_with_callers(&mut self, files: &[FileId], only_in: Option<FileId>) -> Vec<Arc<EntryResult>> {
        self.drop_stale_results();
        let mut wanted: Vec<_> = files.iter().flat_map(|&file| self.entries(file)).collect();
        if only_in.is_none() {
            // What the ranks of a program do together may go wrong in any of its files.
            let programs = self.ancestors(&wanted).0.into_iter();
            wanted.extend(programs.filter(|it| self.entries(it.file).contains(it)));
        }
        let mut seen = FxHashSet::default();
        wanted.retain(|&item| seen.insert(item));
        let mut results = Vec::new();
        for _ in 0..=CALLER_LEVELS {
            let batch = self.run_all(&wanted);
            let leaving = wanted.iter().zip(&batch).filter(|(_, result)| result.leaves_requests);
            wanted = leaving
                .flat_map(|(&item, _)| self.nearest_callers(item))
                .filter(|&it| only_in.is_none_or(|file| it.file == file) && seen.insert(it))
                .collect();
            results.extend(batch);
        }
        results
    }

    fn run_all(&mut self, items: &[ItemRef]) -> Vec<Arc<EntryResult>> {
        let Analysis { project, results, keeps_notes, progress, .. } = self;
        let mut missing: Vec<_> =
            items.iter().filter(|&&item| !results.contains_key(&project.item_id(item))).collect();
        // Programs take longest, so no core should start one last.
        missing.sort_by_key(|&&item| project.item(item).kind != ItemKind::Main);
        progress.queued.fetch_add(missing.len(), Ordering::Relaxed);
        let run = |&item| {
            let result = (!project.is_interrupted()).then(|| entry::run(project, item, *keeps_notes))?;
            progress.done.fetch_add(1, Ordering::Relaxed);
            (!project.is_interrupted()).then(|| (project.item_id(item), Arc::new(result)))
        };
        // Handing one function to another thread takes as long as running a short one.
        match missing[..] {
            [only] => results.extend(run(only)),
            _ => results.extend(missing.into_iter().par_bridge().filter_map(run).collect::<Vec<_>>()),
        }
        items.iter().map(|&item| results.get(&project.item_id(item)).cloned().unwrap_or_default()).collect()
    }

    /// A result holds as long as every item that it used is unchanged.
    fn drop_stale_results(&mut self) {
        let outdated = self.project.take_outdated();
        let holds = |&id: &ItemId| !outdated.has(id) && self.project.item_at(id).is_some();
        self.results.retain(|_, result| result.used.iter().all(holds));
    }
}
