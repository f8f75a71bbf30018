//! The open documents and their projects, kept in step by one thread.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::*;

use super::convert;
use super::document::{Document, Encoding, Text};
use super::queue::Queue;
use super::settings::Settings;
use super::workspace::{Scan, Workspace};
use crate::analysis::Report;
use crate::ir::FileId;
use crate::project::{Config, Root, Roots, disk};

pub struct Session {
    pub documents: BTreeMap<PathBuf, Document>,
    pub workspaces: BTreeMap<Root, Workspace>,
    pub client: ClientTraits,
    pub settings: Settings,
    roots: Roots,
    connection: Client,
    runtime: Handle,
    pub jobs: Queue,
}

#[derive(Default)]
pub struct ClientTraits {
    pub encoding: Encoding,
    pub has_versioned_edits: bool,
    pub shows_progress: bool,
    pub shows_timeline: bool,
    pub refreshes_hints: bool,
    pub folders: Vec<PathBuf>,
}

impl Session {
    pub fn new(connection: Client, runtime: Handle, jobs: Queue) -> Session {
        let (documents, workspaces, client, settings, roots) = Default::default();
        Session { documents, workspaces, client, settings, roots, connection, runtime, jobs }
    }

    pub fn open(&mut self, item: TextDocumentItem) {
        let path = convert::path(&item.uri);
        let document = Document {
            language: convert::language(&item.language_id),
            root: self.root_of(&path),
            text: Text::new(&item.text, self.client.encoding),
            uri: item.uri,
            version: item.version,
            is_ahead: true,
            published: None,
        };
        self.documents.insert(path, document);
        self.refresh();
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        if let Some(document) = self.documents.get_mut(&convert::path(&params.text_document.uri)) {
            params.content_changes.iter().for_each(|change| document.text.apply(change));
            (document.version, document.is_ahead) = (params.text_document.version, true);
        }
    }

    pub fn close(&mut self, uri: Uri) {
        let path = convert::path(&uri);
        let Some(document) = self.documents.remove(&path) else { return };
        if let Some(workspace) = self.workspaces.get_mut(&document.root) {
            workspace.close(&path);
        }
        self.send_diagnostics(uri, Vec::new(), None);
    }

    pub fn configure(&mut self, settings: serde_json::Value) {
        // Some clients announce a change without saying what it is.
        if settings.as_object().is_some_and(|it| !it.is_empty()) {
            self.settings = Settings::new(settings);
            self.refresh_hints();
        }
    }

    fn refresh_hints(&self) {
        if self.client.refreshes_hints {
            let connection = self.connection.clone();
            self.runtime.spawn(async move { connection.inlay_hint_refresh().await });
        }
    }

    /// Catches up with the disk. Not every client watches files, so opening and saving lead here too.
    pub fn refresh(&mut self) {
        let stale = self.workspaces.iter().filter(|(_, workspace)| workspace.has_stale_config());
        let mut stale: BTreeSet<_> = stale.map(|(root, _)| root.clone()).collect();
        let paths: Vec<_> = self.documents.keys().cloned().collect();
        let roots: Vec<_> = paths.iter().map(|path| self.root_of(path)).collect();
        for (document, root) in self.documents.values_mut().zip(&roots).filter(|(it, root)| it.root != **root)
        {
            stale.extend([std::mem::replace(&mut document.root, root.clone()), root.clone()]);
        }
        self.documents.values_mut().for_each(|document| document.is_ahead |= stale.contains(&document.root));
        for root in stale {
            if let Some(workspace) = self.workspaces.remove(&root).filter(|it| it.mistake.is_some()) {
                self.publish_mistake(&workspace.config_path, None);
            }
        }
        for root in BTreeSet::from_iter(roots) {
            if !self.workspaces.contains_key(&root) {
                let workspace =
                    if root.folder.is_absolute() { self.load(&root) } else { Workspace::without_disk() };
                self.workspaces.insert(root.clone(), workspace);
            }
            self.workspaces[&root].request_scan();
        }
    }

    /// A document that is no file is a project of its own.
    fn root_of(&mut self, path: &Path) -> Root {
        if !path.is_absolute() {
            return Root { folder: path.to_owned(), is_shallow: true };
        }
        let folder = self.client.folders.iter().filter(|folder| path.starts_with(folder)).max();
        self.roots.find(path, folder.map(PathBuf::as_path))
    }

    fn load(&self, root: &Root) -> Workspace {
        let (jobs, key, mut progress) = (self.jobs.clone(), root.clone(), Some(self.show_progress()));
        let workspace = Workspace::new(root, move |config, scan| {
            let (key, progress) = (key.clone(), progress.take());
            jobs.push(move |session| {
                session.take_scan(&key, &config, scan);
                drop(progress);
            });
        });
        if let Some(mistake) = &workspace.mistake {
            self.publish_mistake(&workspace.config_path, Some(mistake));
        }
        workspace
    }

    fn take_scan(&mut self, root: &Root, config: &Arc<Config>, scan: Scan) {
        // The configuration may have changed during the scan.
        let is_current = |it: &&mut Workspace| Arc::ptr_eq(&it.analysis.project.config, config);
        if self.workspaces.get_mut(root).filter(is_current).is_some_and(|workspace| workspace.apply(scan)) {
            // An open file takes its language from the scan, and its text from the editor again.
            self.documents.values_mut().for_each(|document| document.is_ahead |= document.root == *root);
            self.refresh_hints();
        }
    }

    /// Shows that a project is being read, until the result is dropped.
    fn show_progress(&self) -> oneshot::Sender<()> {
        static SERIAL: AtomicI32 = AtomicI32::new(0);
        let token = ProgressToken::Number(SERIAL.fetch_add(1, Ordering::Relaxed));
        let (connection, shows_progress) = (self.connection.clone(), self.client.shows_progress);
        let (done, finished) = oneshot::channel();
        self.runtime.spawn(async move {
            if shows_progress && connection.create_work_done_progress(token.clone()).await.is_ok() {
                let progress = connection.progress(token, "mpi-lsp: indexing").begin().await;
                _ = finished.await;
                progress.finish().await;
            }
        });
        done
    }

    pub(super) fn send_diagnostics(&self, uri: Uri, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.runtime.block_on(self.connection.publish_diagnostics(uri, diagnostics, version));
    }

    /// The current findings of an open document, with its file and the root of its project.
    pub fn report(&mut self, path: &Path) -> Option<(Root, FileId, Arc<Report>)> {
        let (root, file) = self.locate(path)?;
        let report = self.workspaces.get_mut(&root)?.report(file);
        Some((root, file, report))
    }

    /// Gives the projects the latest edits, and finds a document in its own.
    pub fn locate(&mut self, path: &Path) -> Option<(Root, FileId)> {
        for (path, document) in self.documents.iter_mut().filter(|(_, document)| document.is_ahead) {
            document.is_ahead = false;
            let project = self.workspaces.get_mut(&document.root)?.edit();
            let known = project.file_id(path).map(|file| project.file(file).source.language);
            let Some(language) = known.or(project.config.language_of(path)).or(document.language) else {
                continue;
            };
            let rope = &document.text.rope;
            let text = disk::check_size(rope.len_bytes() as u64).map(|()| rope.to_string());
            let file = project.set_text(path, language, text.unwrap_or_default());
            project.set_open(file, true);
        }
        let root = self.documents.get(path)?.root.clone();
        let file = self.workspaces.get(&root)?.analysis.project.file_id(path)?;
        Some((root, file))
    }
}
