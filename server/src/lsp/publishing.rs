//! Sends diagnostics. This is the one work that the server does unasked, and any message interrupts it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp_server::ls_types::{DiagnosticSeverity, Uri};

use super::convert::{self, Converter};
use super::session::Session;
use super::workspace::Workspace;
use crate::analysis::Report;
use crate::ir::FileId;
use crate::project::{Mistake, disk};

impl Session {
    /// Edited files come first, and do not wait for the runs of their callers in other files.
    pub fn publish(&mut self) {
        let edited = self
            .documents
            .iter()
            .filter(|(_, it)| it.published.as_ref().is_some_and(|sent| sent.0 != it.version));
        for path in edited.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.publish_report(&path, |workspace, file| workspace.analysis.first_report(file).map(Arc::new));
        }
        let mut paths: Vec<PathBuf> = self.documents.keys().cloned().collect();
        paths.sort_by_key(|path| self.documents[path].published.is_some());
        for path in paths {
            self.publish_report(&path, |workspace, file| Some(workspace.report(file)));
        }
    }

    fn publish_report(
        &mut self,
        path: &Path,
        report: fn(&mut Workspace, FileId) -> Option<Arc<Report>>,
    ) -> Option<()> {
        let (root, file) = self.locate(path)?;
        let report = self
            .workspaces
            .get_mut(&root)?
            .unless_interrupted(&self.jobs.waiting, |it| report(it, file))??;
        let converter = Converter { session: self, project: &self.workspaces[&root].analysis.project };
        let mut diagnostics: Vec<_> =
            report.diagnostics.iter().filter_map(|it| converter.diagnostic(it)).collect();
        diagnostics.extend(report.notices.iter().filter_map(|it| converter.notice(it)));
        let document = self.documents.get_mut(path)?;
        if let Err(error) = disk::check_size(document.text.rope.len_bytes() as u64) {
            let message = format!("this file is not checked: it is {error}");
            diagnostics.push(convert::notice(0, DiagnosticSeverity::INFORMATION, message));
        }
        let (uri, version) = (document.uri.clone(), document.version);
        if document.published.replace((version, diagnostics.clone())) != document.published {
            self.send_diagnostics(uri, diagnostics, Some(version));
        }
        Some(())
    }

    pub(super) fn publish_mistake(&self, path: &Path, mistake: Option<&Mistake>) {
        let Some(uri) = Uri::from_file_path(path) else { return };
        let notice =
            |it: &Mistake| convert::notice(it.line as u32 - 1, DiagnosticSeverity::ERROR, it.message.clone());
        self.send_diagnostics(uri, Vec::from_iter(mistake.map(notice)), None);
    }
}
