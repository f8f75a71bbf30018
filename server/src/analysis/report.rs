//! Findings with their places in the files as they are now.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::EntryResult;
use super::{Notice, Suppression};
use crate::fix::Fix;
use crate::ir::{FileId, Span};
use crate::project::Project;
use crate::rules::{Causes, Finding, RULES, Rule, Severity};

#[derive(Default)]
pub struct Report {
    /// In the order of their paths and places.
    pub diagnostics: Vec<Diagnostic>,
    /// In the same order.
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: FileId,
    /// In bytes.
    pub range: Range<usize>,
}

#[derive(Clone)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub location: Location,
    pub message: String,
    pub related: Vec<(Location, String)>,
    /// Not yet checked: see [`super::Analysis::verified_repairs`].
    pub(super) proposals: Vec<Repair>,
}

#[derive(Clone, Debug)]
pub struct Repair {
    pub title: String,
    /// In order, and without overlap.
    pub edits: Vec<(Location, String)>,
    pub is_safe: bool,
}

pub(super) fn diagnostics(
    project: &Project,
    files: &[FileId],
    results: &[Arc<EntryResult>],
    suppressions: &[Suppression],
) -> Vec<Diagnostic> {
    let files: FxHashSet<_> = files.iter().copied().collect();
    let mut findings: Vec<&Finding> = results.iter().flat_map(|result| &result.findings).collect();
    findings.retain(|finding| files.contains(&finding.span.item.file));
    findings.sort_by_key(|finding| RULES.iter().position(|rule| rule.name == finding.rule.name));
    // Several runs may reach one fault.
    let mut causes: FxHashMap<FileId, Causes> = FxHashMap::default();
    findings.retain(|finding| causes.entry(finding.span.item.file).or_default().add(finding));
    let mut diagnostics: Vec<_> = findings.into_iter().filter_map(|it| diagnostic(project, it)).collect();
    diagnostics.retain(|it| !suppressions.iter().any(|comment| comment.silences(it.rule, &it.location)));
    diagnostics
        .sort_by_key(|it| (&project.file(it.location.file).path, it.location.range.start, it.rule.name));
    diagnostics
}

pub fn locate(project: &Project, span: Span) -> Option<Location> {
    let source = &project.file(span.item.file).source;
    source
        .range(span)
        .filter(|range| source.text.get(range.clone()).is_some())
        .map(|range| Location { file: span.item.file, range })
}

fn diagnostic(project: &Project, finding: &Finding) -> Option<Diagnostic> {
    Some(Diagnostic {
        rule: finding.rule,
        severity: finding.rule.severity_in(&project.config)?,
        location: locate(project, finding.span)?,
        message: finding.message.clone(),
        related: finding
            .related
            .iter()
            .filter_map(|(span, text)| Some((locate(project, *span)?, text.clone())))
            .collect(),
        proposals: finding.fixes.iter().filter_map(|fix| repair(project, fix)).collect(),
    })
}

fn repair(project: &Project, fix: &Fix) -> Option<Repair> {
    let located = fix.edits.iter().map(|edit| Some((locate(project, edit.span)?, edit.text.clone())));
    let mut edits: Vec<_> = located.collect::<Option<_>>()?;
    edits.sort_by_key(|(location, _)| (location.file, location.range.start, location.range.end));
    let overlap = |pair: &[(Location, String)]| {
        pair[0].0.file == pair[1].0.file && pair[0].0.range.end > pair[1].0.range.start
    };
    (!edits.windows(2).any(overlap)).then(|| Repair { title: fix.title.clone(), edits, is_safe: fix.is_safe })
}

impl Repair {
    /// The files that it changes.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.edits.chunk_by(|a, b| a.0.file == b.0.file).map(|edits| edits[0].0.file)
    }

    /// The text of one file after the repair.
    pub fn apply(&self, file: FileId, text: &str) -> String {
        let mut result = text.to_owned();
        for (location, replacement) in self.edits.iter().rev().filter(|(location, _)| location.file == file) {
            result.replace_range(location.range.clone(), replacement);
        }
        result
    }
}
