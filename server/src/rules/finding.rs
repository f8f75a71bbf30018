//! What a rule reports.

use rustc_hash::FxHashSet;

use super::Rule;
use crate::fix::Fix;
use crate::ir::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    Request,
    Buffer,
    Deadlock,
    Mismatch,
    Argument,
    Handle,
    Rma,
    Race,
    Thread,
}

#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    /// The text to change.
    pub span: Span,
    pub message: String,
    pub related: Vec<(Span, String)>,
    /// Proposals, best first. They are checked before they are offered.
    pub fixes: Vec<Fix>,
    /// The calls that it is about. A later finding about one of them is a consequence.
    causes: Vec<Span>,
}

impl Finding {
    pub(super) fn new(rule: &'static Rule, span: Span, message: String) -> Finding {
        Finding { rule, span, message, related: Vec::new(), fixes: Vec::new(), causes: Vec::new() }
    }

    pub(super) fn related(mut self, span: Span, message: impl Into<String>) -> Finding {
        if span != self.span && self.related.iter().all(|(other, _)| *other != span) {
            self.related.push((span, message.into()));
        }
        self
    }

    pub(super) fn caused_by(mut self, call: Span) -> Finding {
        self.causes.push(call);
        self
    }

    pub(super) fn fix(mut self, fix: Option<Fix>) -> Finding {
        self.fixes.extend(fix);
        self
    }
}

/// What the findings so far are about, so that one cause gets one report.
#[derive(Default)]
pub struct Causes(FxHashSet<(Span, Option<&'static str>)>);

impl Causes {
    /// False, and nothing is added, if an earlier finding has the same place and rule, or one of its causes.
    pub fn add(&mut self, finding: &Finding) -> bool {
        let marks = finding
            .causes
            .iter()
            .map(|&cause| (cause, None))
            .chain([(finding.span, Some(finding.rule.name))]);
        let is_new = !marks.clone().any(|mark| self.0.contains(&mark));
        self.0.extend(marks.filter(|_| is_new));
        is_new
    }
}
