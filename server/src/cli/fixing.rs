//! `check --fix`, `check --add-ignore` and `check --diff`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::selection::Selection;
use super::stdin::Input;
use crate::analysis::{Analysis, Diagnostic, Repair};
use crate::ir::FileId;
use crate::project::disk;
use crate::project::draft::Draft;

/// Changes the project's text, and drafts of its files.
pub struct Fixer<'a> {
    pub analysis: &'a mut Analysis,
    /// Those that may change.
    pub files: &'a [FileId],
    pub selection: &'a Selection,
    /// What stands in for the one file.
    pub input: Option<&'a Input>,
    pub failures: &'a mut Vec<(PathBuf, String)>,
    pub changes: BTreeMap<FileId, Change>,
}

pub struct Change {
    draft: Draft,
    fixed: usize,
    suppressed: usize,
}

impl Fixer<'_> {
    /// Applies safe fixes until none is left.
    pub fn fix(&mut self) {
        let mut pending: Vec<_> = self.findings(self.files).iter().map(|it| it.location.file).collect();
        // A fix removes a finding and adds none, so there are no more fixes than findings.
        while let Some(file) = pending.pop() {
            if !self.fix_one(file) {
                pending.retain(|&other| other != file);
            }
        }
    }

    /// Puts a comment above each finding.
    pub fn suppress(&mut self) {
        let findings = self.findings(self.files);
        let comments: Vec<_> =
            findings.iter().flat_map(|it| it.suppression(&self.analysis.project).edits).collect();
        for comments in comments.chunk_by(|a, b| a.0.file == b.0.file) {
            let (file, mut edits) = (comments[0].0.file, comments.to_vec());
            edits.sort_by(|a, b| (a.0.range.start, &a.1).cmp(&(b.0.range.start, &b.1)));
            edits.dedup();
            let repair = Repair { title: String::new(), edits, is_safe: false };
            if let Err(error) = self.apply(&repair, |change| change.suppressed += comments.len()) {
                self.refuse(file, &error);
            }
        }
    }

    fn findings(&mut self, files: &[FileId]) -> Vec<Diagnostic> {
        self.selection.filter(self.analysis.report(files)).diagnostics
    }

    fn fix_one(&mut self, file: FileId) -> bool {
        for diagnostic in self.findings(&[file]) {
            for repair in self.analysis.verified_repairs(&diagnostic) {
                let project = &self.analysis.project;
                let may_change =
                    |file| self.files.contains(&file) && !project.config.excludes(&project.file(file).path);
                if !repair.is_safe || !repair.files().all(may_change) {
                    continue;
                }
                match self.apply(&repair, |change| change.fixed += 1) {
                    Ok(()) => return true,
                    Err(error) => self.refuse(file, &error),
                }
            }
        }
        false
    }

    /// Changes all the files of a repair, or none.
    fn apply(&mut self, repair: &Repair, count: impl Fn(&mut Change)) -> io::Result<()> {
        let project = &mut self.analysis.project;
        let mut changed = Vec::new();
        for id in repair.files() {
            let file = project.file(id);
            let unchanged = |draft| Change { draft, fixed: 0, suppressed: 0 };
            let mut change = match (self.changes.get(&id), self.input) {
                (Some(known), _) => Change { draft: known.draft.clone(), ..*known },
                (None, Some(input)) => {
                    unchanged(Draft::new(&file.path, input.bytes.clone(), &file.source.text)?)
                }
                (None, None) => unchanged(Draft::open(&file.path, &file.source.text)?),
            };
            let mut edits = repair.edits.iter().rev().filter(|(location, _)| location.file == id);
            edits.try_for_each(|(location, text)| change.draft.replace(&location.range, text))?;
            count(&mut change);
            changed.push((id, change));
        }
        for id in repair.files() {
            project.replace_text(id, repair.apply(id, &project.file(id).source.text));
        }
        self.changes.extend(changed);
        Ok(())
    }

    fn refuse(&mut self, file: FileId, error: &io::Error) {
        self.failures.push((self.analysis.project.file(file).path.clone(), format!("not fixed: {error}")));
    }

    /// Saves the files, and says what it did.
    pub fn write(mut self) -> String {
        let mut log = String::new();
        for (id, Change { draft, fixed, suppressed }) in std::mem::take(&mut self.changes) {
            if let Err(error) = draft.save() {
                // Its findings are still there.
                self.analysis.project.replace_text(id, disk::read(&draft.path).unwrap_or_default());
                self.refuse(id, &error);
                continue;
            }
            let counts = [("Fixed", fixed), ("Suppressed", suppressed)].into_iter().filter(|it| it.1 > 0);
            log.extend(counts.map(|(verb, count)| format!("{verb} {count} in {}\n", draft.path.display())));
        }
        log
    }

    /// The new bytes of standard input, if it has changed.
    pub fn into_edited(self) -> Option<Vec<u8>> {
        self.changes.into_values().next().map(|change| change.draft.edited)
    }

    /// A unified diff, with paths relative to `folder`.
    pub fn patch(self, folder: &Path) -> Vec<u8> {
        let mut patch = Vec::new();
        for Change { draft, .. } in self.changes.values() {
            let name = super::output::shown(&draft.path, folder);
            // `patch` takes a name to end at its first blank, unless a tab follows it.
            let name = if name.contains(' ') { name + "\t" } else { name };
            let diff = TextDiff::from_lines(&draft.original[..], &draft.edited[..]);
            patch.extend(format!("--- {name}\n+++ {name}\n").bytes());
            // Only a single hunk is written as bytes. A whole diff would lose those that are not UTF-8.
            for hunk in diff.unified_diff().iter_hunks() {
                hunk.to_writer(&mut patch).expect("a vector takes any bytes");
            }
        }
        patch
    }
}
