//! Prints findings for people and for programs.

mod annotated;
mod lines;
mod sarif;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::stats::Stats;
use crate::analysis::{Analysis, Diagnostic, Location, Report};
use crate::project::Project;
use crate::rules::Severity;

const NOTICE: Severity = Severity::Information;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// Annotated source
    #[default]
    #[value(alias = "full")]
    Text,
    /// One line for each finding, as GCC prints them
    #[value(alias = "gcc")]
    Concise,
    /// One JSON array
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, with code flows and fixes
    Sarif,
}

/// Gathers the reports of several projects.
pub struct Printer {
    format: Format,
    /// Paths under this folder are shown relative to it.
    base: PathBuf,
    has_colors: bool,
    /// Each with its file, and in order within that file.
    findings: Vec<(PathBuf, Entry)>,
    /// Each with the name of its kind.
    notices: Vec<(Place, &'static str)>,
}

/// A finding as it is printed.
enum Entry {
    Text(String),
    Sarif(Value),
}

/// Lines and columns count from 1, and columns count characters. The end is just past the last one.
#[derive(Serialize)]
struct Place {
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    message: String,
}

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    place: Place,
    rule: &'static str,
    category: &'static str,
    severity: &'static str,
    related: Vec<Place>,
}

impl Printer {
    pub fn new(format: Format, base: PathBuf, has_colors: bool) -> Printer {
        Printer { format, base, has_colors, findings: Vec::new(), notices: Vec::new() }
    }

    pub fn add(&mut self, analysis: &mut Analysis, report: &Report) {
        for diagnostic in &report.diagnostics {
            let entry = self.entry(analysis, diagnostic);
            self.findings.push((analysis.project.file(diagnostic.location.file).path.clone(), entry));
        }
        for notice in &report.notices {
            let place = Place::new(&analysis.project, &notice.location, &notice.message, &self.base);
            self.notices.push((place, notice.kind.into()));
        }
    }

    fn entry(&self, analysis: &mut Analysis, diagnostic: &Diagnostic) -> Entry {
        let finding = Finding::new(&analysis.project, diagnostic, &self.base);
        Entry::Text(match self.format {
            Format::Text => annotated::finding(&analysis.project, diagnostic, &self.base, self.has_colors),
            Format::Concise => lines::gcc(&finding.place, diagnostic.severity, finding.rule),
            Format::Json => serde_json::to_string(&finding).expect("strings and numbers serialize"),
            Format::Github => {
                lines::github(&finding.place, diagnostic.severity, finding.rule, &finding.related)
            }
            Format::Sarif => {
                let repairs = analysis.verified_repairs(diagnostic);
                let fixes = repairs.iter().map(|it| sarif::fix(&analysis.project, it, &self.base)).collect();
                return Entry::Sarif(sarif::result(&finding, diagnostic.severity, fixes));
            }
        })
    }

    /// The findings, and what goes to standard error.
    pub fn finish(mut self, stats: Option<Stats>, failures: &[(PathBuf, String)]) -> (String, String) {
        self.findings.sort_by(|a, b| a.0.cmp(&b.0));
        self.notices.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        let (mut texts, mut results) = (Vec::new(), Vec::new());
        for (_, entry) in self.findings {
            match entry {
                Entry::Text(text) => texts.push(text),
                Entry::Sarif(result) => results.push(result),
            }
        }
        let failures: Vec<_> =
            failures.iter().map(|(path, reason)| format!("{}: {reason}", path.display())).collect();
        let notices = self.notices.iter();
        let mut output = match (self.format, texts.len()) {
            (Format::Text, 0) => "No findings.\n".to_owned(),
            (Format::Text, 1) => format!("{}\n\n1 finding.\n", texts[0]),
            (Format::Text, count) => format!("{}\n\n{count} findings.\n", texts.join("\n\n")),
            (Format::Concise, _) => texts.concat(),
            (Format::Json, _) => format!("[{}]\n", texts.join(",\n ")),
            (Format::Github, _) => {
                texts.extend(notices.clone().map(|(place, kind)| lines::github(place, NOTICE, kind, &[])));
                texts.concat()
            }
            (Format::Sarif, _) => format!("{:#}\n", sarif::log(results, &self.notices, &failures)),
        };
        let mut remarks: String = notices.map(|(place, kind)| lines::gcc(place, NOTICE, kind)).collect();
        match (stats, self.format) {
            (None, _) => {}
            (Some(stats), Format::Text) => output += &format!("\n{stats}"),
            (Some(stats), _) => remarks += &stats.to_string(),
        }
        remarks.extend(failures.iter().map(|failure| format!("mpi-lsp: {failure}\n")));
        (output, remarks)
    }
}

impl Finding {
    fn new(project: &Project, diagnostic: &Diagnostic, base: &Path) -> Finding {
        Finding {
            place: Place::new(project, &diagnostic.location, &diagnostic.message, base),
            rule: diagnostic.rule.name,
            category: diagnostic.rule.category.into(),
            severity: diagnostic.severity.into(),
            related: diagnostic
                .related
                .iter()
                .map(|(at, message)| Place::new(project, at, message, base))
                .collect(),
        }
    }
}

impl Place {
    fn new(project: &Project, location: &Location, message: &str, base: &Path) -> Place {
        let file = project.file(location.file);
        let [(line, column), (end_line, end_column)] =
            [location.range.start, location.range.end].map(|at| file.source.line_and_column(at));
        Place {
            path: shown(&file.path, base),
            line,
            column,
            end_line,
            end_column,
            message: message.to_owned(),
        }
    }
}

/// A path relative to `base`, if it is under it.
pub fn shown(path: &Path, base: &Path) -> String {
    path.strip_prefix(base).unwrap_or(path).display().to_string()
}
