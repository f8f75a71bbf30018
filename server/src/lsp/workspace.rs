//! One project in the editor, kept in step with the disk.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{Sender, channel};

use crate::analysis::{Analysis, Repair, Report};
use crate::ir::FileId;
use crate::project::disk::{self, Changes, Scanner, Stamp};
use crate::project::{Config, Mistake, Project, Root};
use crate::rules::Rule;

#[derive(Default)]
pub struct Workspace {
    pub analysis: Analysis,
    /// The checked repairs of a file's diagnostics, by position. Editors ask for them again and again.
    pub repairs: BTreeMap<(FileId, usize), Vec<Repair>>,
    /// What is wrong with the configuration, in which case the defaults apply.
    pub mistake: Option<Mistake>,
    pub config_path: PathBuf,
    config_stamp: Stamp,
    reports: BTreeMap<FileId, Arc<Report>>,
    /// Wakes the thread that reads the disk. Dropping it ends that thread.
    scans: Option<Sender<()>>,
}

/// What the disk holds.
pub enum Scan {
    /// Indexed already, so that requests need not wait for that.
    First(Box<Project>),
    Later(Changes),
}

impl Workspace {
    /// Each scan runs in the background, and gives its result to `deliver`. Open files do not wait for it.
    pub fn new(root: &Root, mut deliver: impl FnMut(Arc<Config>, Scan) + Send + 'static) -> Workspace {
        let config_path = root.folder.join(Config::FILE_NAME);
        let config_stamp = disk::stamp(&config_path);
        let (config, mistake) = match Config::load(&root.folder, &Rule::names()) {
            Ok(config) => (Arc::new(config), None),
            Err(mistake) => (Arc::default(), Some(mistake)),
        };
        let analysis = Analysis::for_editor(config.clone());
        let mut scanner = Scanner::new(root.clone(), config.clone());
        let (scans, requests) = channel();
        std::thread::spawn(move || {
            let mut unread = Some(Project::new(config.clone()));
            while requests.recv().is_ok() {
                requests.try_iter().for_each(drop);
                // A pool of its own, so that analysis does not queue behind it, and with a core left for requests.
                let threads = (super::thread_count() - 1).max(1);
                let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build() else { continue };
                let mut changes = pool.install(|| scanner.scan());
                for (path, reason) in changes.failures.drain(..) {
                    tracing::warn!("{}: {reason}", path.display());
                }
                let scan = match unread.take() {
                    Some(mut project) => {
                        project.apply(changes);
                        project.link();
                        Scan::First(project.into())
                    }
                    None => Scan::Later(changes),
                };
                deliver(config.clone(), scan);
            }
        });
        Workspace { analysis, mistake, config_path, config_stamp, scans: Some(scans), ..Workspace::default() }
    }

    /// For a document that is no file.
    pub fn without_disk() -> Workspace {
        Workspace { analysis: Analysis::for_editor(Arc::default()), ..Workspace::default() }
    }

    pub fn request_scan(&self) {
        _ = self.scans.as_ref().map(|scans| scans.send(()));
    }

    pub fn has_stale_config(&self) -> bool {
        disk::stamp(&self.config_path) != self.config_stamp || self.analysis.project.config.build.is_stale()
    }

    /// The project, to be changed. What was derived from it is dropped.
    pub fn edit(&mut self) -> &mut Project {
        self.reports.clear();
        self.repairs.clear();
        &mut self.analysis.project
    }

    /// False if nothing has changed.
    pub fn apply(&mut self, scan: Scan) -> bool {
        match scan {
            Scan::First(project) => *self.edit() = *project,
            Scan::Later(changes) if changes.sources.is_empty() && changes.gone.is_empty() => return false,
            Scan::Later(changes) => self.edit().apply(changes),
        }
        true
    }

    /// Goes back to what the disk has.
    pub fn close(&mut self, path: &Path) {
        let project = self.edit();
        let Some(file) = project.file_id(path) else { return };
        project.set_open(file, false);
        match disk::read(path) {
            Ok(text) => project.replace_text(file, text),
            Err(_) => project.remove(path),
        }
    }

    pub fn report(&mut self, file: FileId) -> Arc<Report> {
        if let Some(known) = self.reports.get(&file) {
            return known.clone();
        }
        let report = Arc::new(self.analysis.report(&[file]));
        self.reports.extend((!self.analysis.project.is_interrupted()).then(|| (file, report.clone())));
        report
    }

    /// Does `work`, unless `waiting` rises above 0 before it is done. The runs that it has finished are kept.
    pub fn unless_interrupted<T>(
        &mut self,
        waiting: &Arc<AtomicUsize>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        self.analysis.project.interruptions = Some(waiting.clone());
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        let is_interrupted = self.analysis.project.is_interrupted();
        self.analysis.project.interruptions = None;
        result.ok().filter(|_| !is_interrupted)
    }
}
