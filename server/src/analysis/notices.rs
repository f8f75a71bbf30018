//! What the user should know that is no MPI bug: a limit that was passed, or a suppression that does nothing.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::EntryResult;
use super::{Analysis, Location, Suppression, locate};
use crate::ir::FileId;
use crate::project::ItemRef;
use crate::rules::Rule;

/// A suppression in a function with more callers in other files, at any depth, is taken to be needed.
const MAX_WITNESSES: usize = 32;

pub struct Notice {
    pub kind: NoticeKind,
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NoticeKind {
    LimitExceeded,
    /// With the rule that it names, if any.
    UnusedSuppression(Option<&'static Rule>),
}

impl Analysis {
    pub(super) fn notices(
        &mut self,
        files: &[FileId],
        results: &[Arc<EntryResult>],
        suppressions: &[Suppression],
    ) -> Vec<Notice> {
        let files: FxHashSet<_> = files.iter().copied().collect();
        let excesses =
            results.iter().flat_map(|it| &it.excesses).filter(|it| files.contains(&it.0.item.file));
        let mut notices: Vec<_> = excesses
            .filter_map(|(span, limit)| {
                let message = format!("this is not checked: it passes the limit of {limit}");
                Some(Notice {
                    kind: NoticeKind::LimitExceeded,
                    location: locate(&self.project, *span)?,
                    message,
                })
            })
            .collect();
        for suppression in self.unused(suppressions.iter().collect(), results) {
            notices.extend(self.judge(suppression, &files));
        }
        notices.sort_by_key(|it| (&self.project.file(it.location.file).path, it.location.range.start));
        notices.dedup_by(|a, b| (&a.location, &a.message) == (&b.location, &b.message));
        notices
    }

    /// The notice for a suppression that silences nothing in the runs for the `checked` files.
    fn judge(&mut self, suppression: &Suppression, checked: &FxHashSet<FileId>) -> Option<Notice> {
        let rule = suppression.rule.as_deref().and_then(Rule::named);
        let message = match (&suppression.rule, rule) {
            (Some(name), None) => format!("this comment names `{name}`, which is not a rule"),
            (_, Some(rule)) if rule.severity_in(&self.project.config).is_none() => return None,
            _ if self.may_be_needed(suppression, checked) => return None,
            (Some(name), _) => format!("this comment silences no `{name}` finding"),
            (None, _) => "this comment silences no finding".to_owned(),
        };
        Some(Notice {
            kind: NoticeKind::UnusedSuppression(rule),
            location: suppression.location.clone(),
            message,
        })
    }

    /// A finding may hide behind a syntax error, or show only when a caller in another file is run.
    fn may_be_needed(&mut self, suppression: &Suppression, checked: &FxHashSet<FileId>) -> bool {
        let file = suppression.location.file;
        let is_covered = |&item: &ItemRef| suppression.reaches(&self.project.item(item).range);
        let mut pending: Vec<_> = self.project.functions_in(file).filter(is_covered).collect();
        if self.count_unreadable(pending.iter().copied()) > 0 {
            return true;
        }
        let (mut seen, mut witnesses) = (FxHashSet::default(), Vec::new());
        while let Some(item) = pending.pop() {
            let callers = self.project.item(item).names.iter().flat_map(|&name| self.project.callers(name));
            pending
                .extend(callers.filter(|it| self.project.is_same_program(it.file, file) && seen.insert(*it)));
            witnesses.extend((!checked.contains(&item.file)).then_some(item));
            if witnesses.len() > MAX_WITNESSES {
                return true;
            }
        }
        let results = self.run_all(&witnesses);
        self.unused(vec![suppression], &results).is_empty()
    }

    /// Findings count even if their rule is off, or another finding is reported in their place.
    fn unused<'a>(
        &self,
        mut suppressions: Vec<&'a Suppression>,
        results: &[Arc<EntryResult>],
    ) -> Vec<&'a Suppression> {
        let mut findings: FxHashMap<FileId, Vec<_>> = FxHashMap::default();
        for finding in results.iter().flat_map(|it| &it.findings) {
            findings.entry(finding.span.item.file).or_default().push(finding);
        }
        suppressions.retain(|comment| {
            let mut near = findings.get(&comment.location.file).into_iter().flatten();
            !near.any(|it| locate(&self.project, it.span).is_some_and(|at| comment.silences(it.rule, &at)))
        });
        suppressions
    }
}
