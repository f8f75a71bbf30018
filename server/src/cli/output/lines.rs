//! The formats with one line for each finding.

use super::Place;
use crate::rules::Severity;

/// What GCC, SARIF and editors call a severity.
pub fn level(severity: Severity) -> &'static str {
    if severity <= Severity::Warning { severity.into() } else { "note" }
}

pub fn gcc(place: &Place, severity: Severity, rule: &str) -> String {
    let line = format!("{}: {}: {} [{rule}]", start(place), level(severity), place.message);
    line.replace(char::is_control, " ") + "\n"
}

/// A workflow command. A log shows only its message, so that repeats the place.
pub fn github(place: &Place, severity: Severity, rule: &str, related: &[Place]) -> String {
    let Place { path, line, column, end_line, end_column, .. } = place;
    let command = if severity <= Severity::Warning { severity.into() } else { "notice" };
    // GitHub takes columns only for a single line.
    let columns =
        if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let lines: Vec<_> =
        [place].into_iter().chain(related).map(|it| format!("{}: {}", start(it), it.message)).collect();
    let file = escape(path).replace(':', "%3A").replace(',', "%2C");
    let message = escape(&lines.join("\n"));
    format!(
        "::{command} title=mpi-lsp ({rule}),file={file},line={line},endLine={end_line}{columns}::{message}\n"
    )
}

fn start(place: &Place) -> String {
    format!("{}:{}:{}", place.path, place.line, place.column)
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
