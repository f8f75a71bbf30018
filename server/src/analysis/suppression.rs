//! `mpi-lsp: ignore[rule]` comments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Diagnostic, Location, Repair};
use crate::fix::Lines;
use crate::project::Project;
use crate::rules::Rule;
use crate::syntax::{self, Source};

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"mpi-lsp:[ \t]*(?<verb>[a-zA-Z-]+)(?:[ \t]*\[(?<rules>[^\]\r\n]*)\]?)?")
        .expect("the pattern is valid")
});

/// One name in the list of a comment, or a comment without a list.
pub(super) struct Suppression {
    /// From `mpi-lsp:` to the end of its list.
    pub location: Location,
    /// `None` stands for all.
    pub rule: Option<String>,
    /// A line, or the whole file.
    pub covers: Range<usize>,
}

impl Suppression {
    pub fn all_in(source: &Source) -> Vec<Suppression> {
        let text = &source.text;
        if memchr::memmem::find(text.as_bytes(), b"mpi-lsp:").is_none() {
            return Vec::new();
        }
        let (code, mut suppressions) = (Code::of(source), Vec::new());
        for found in DIRECTIVE.captures_iter(text) {
            let location = Location { file: source.id, range: found.get_match().range() };
            let line_start = line_around(text, location.range.start).start;
            let covers = match &found["verb"] {
                _ if code.range_at(location.range.start).is_some() => continue,
                "ignore" => {
                    code.first_from(line_start).map_or(0..0, |it| code.whole_line(it.start.max(line_start)))
                }
                "ignore-file" => 0..text.len(),
                _ => continue,
            };
            let names =
                |list: regex::Match| list.as_str().split(',').map(|it| Some(it.trim().to_owned())).collect();
            let rules: Vec<_> = found.name("rules").map_or(vec![None], names);
            let one = |rule| Suppression { location: location.clone(), rule, covers: covers.clone() };
            suppressions.extend(rules.into_iter().map(one));
        }
        suppressions
    }

    pub fn silences(&self, rule: &Rule, at: &Location) -> bool {
        at.file == self.location.file
            && self.reaches(&at.range)
            && self.rule.as_ref().is_none_or(|name| name == rule.name)
    }

    pub fn reaches(&self, range: &Range<usize>) -> bool {
        range.start < self.covers.end && self.covers.start < range.end
    }
}

impl Diagnostic {
    /// The comment that silences it. This is no cure, so it is never among the verified repairs.
    pub fn suppression(&self, project: &Project) -> Repair {
        let (Location { file, range }, rule) = (&self.location, self.rule.name);
        let source = &project.file(*file).source;
        let code = Code::of(source);
        let at = code.whole_line(range.start).start;
        let comment = Lines::of(source).comment_line(
            at,
            &format!("mpi-lsp: ignore[{rule}]"),
            code.is_in_block_comment(at),
        );
        let edits = vec![(Location { file: *file, range: at..at }, comment)];
        Repair { title: format!("Suppress this `{rule}` finding"), edits, is_safe: false }
    }
}

/// A text, with the stretches that are not comments.
struct Code<'a> {
    text: &'a str,
    ranges: Vec<Range<usize>>,
}

impl Code<'_> {
    fn of(source: &Source) -> Code<'_> {
        Code { text: &source.text, ranges: source.code_ranges() }
    }

    fn first_from(&self, at: usize) -> Option<&Range<usize>> {
        self.ranges.get(self.ranges.partition_point(|range| range.end <= at))
    }

    fn range_at(&self, at: usize) -> Option<&Range<usize>> {
        self.first_from(at).filter(|range| range.contains(&at))
    }

    fn is_in_block_comment(&self, at: usize) -> bool {
        let before = &self.ranges[..self.ranges.partition_point(|range| range.end <= at)];
        let gap = &self.text[before.last().map_or(0, |range| range.end)..at];
        gap.rsplit_once("/*").is_some_and(|(_, rest)| !rest.contains("*/"))
    }

    /// A line, and those that a backslash or a raw string ties to it. No comment can go between them.
    fn whole_line(&self, at: usize) -> Range<usize> {
        let is_tied = |newline: usize| {
            let line = &self.text[line_around(self.text, newline)];
            line.trim_end().ends_with('\\') || self.range_at(newline).is_some()
        };
        let mut line = line_around(self.text, at);
        while line.start > 0 && is_tied(line.start - 1) {
            line.start = line_around(self.text, line.start - 1).start;
        }
        while line.end < self.text.len() && is_tied(line.end) {
            line.end = line_around(self.text, line.end + 1).end;
        }
        line
    }
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    syntax::line_start(text, at)
        ..memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}
