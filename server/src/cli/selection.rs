//! `check --select` and `check --ignore`.

use std::collections::BTreeSet;

use clap::builder::PossibleValuesParser;

use crate::analysis::{NoticeKind, Report};
use crate::project::Config;
use crate::rules::{RULES, Rule};

#[derive(clap::Args)]
pub struct Selection {
    /// Report only these rules and categories, separated by commas. `mpi-lsp explain` lists them
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = names(), hide_possible_values = true)]
    select: Vec<String>,
    /// Do not report these rules and categories
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = names(), hide_possible_values = true)]
    ignore: Vec<String>,
}

fn names() -> PossibleValuesParser {
    let categories: BTreeSet<&str> = RULES.iter().map(|rule| rule.category.into()).collect();
    PossibleValuesParser::new(categories.into_iter().chain(RULES.iter().map(|rule| rule.name)))
}

impl Selection {
    /// A rule that is selected by name is wanted even if the project has it off.
    pub fn turn_on(&self, config: &mut Config) {
        config
            .severities
            .retain(|rule, severity| severity.is_some() || !self.select.iter().any(|it| it == rule));
    }

    /// The analysis still applies every rule, so that no fix trades a selected finding for another.
    pub fn filter(&self, mut report: Report) -> Report {
        report.diagnostics.retain(|it| self.has(it.rule));
        report.notices.retain(|it| match it.kind {
            NoticeKind::UnusedSuppression(rule) => rule.map_or(self.select.is_empty(), |rule| self.has(rule)),
            NoticeKind::LimitExceeded => true,
        });
        report
    }

    /// A rule's name outranks its category, and otherwise `--ignore` wins.
    fn has(&self, rule: &Rule) -> bool {
        let verdict = |name: &str| {
            let is_in = |list: &[String]| list.iter().any(|it| it == name);
            if is_in(&self.ignore) { Some(false) } else { is_in(&self.select).then_some(true) }
        };
        verdict(rule.name).or_else(|| verdict(rule.category.into())).unwrap_or(self.select.is_empty())
    }
}
