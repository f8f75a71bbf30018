//! Joins the lines of either source form into statements, and remembers where their bytes came from.

use std::ops::Range;

use super::text;
use crate::syntax::Language;

/// The last column of a standard fixed-form line.
const FIXED_WIDTH: usize = 72;
/// How many lines decide the form of a file.
const SAMPLE_LINES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Free,
    Fixed,
}

impl Form {
    /// Many files are in free form despite their name. The lines vote, so that a stray one changes nothing.
    pub fn of(text: &str, language: Language) -> Form {
        if language != Language::FixedFortran {
            return Form::Free;
        }
        let (mut lead_of_free, mut follows_backslash) = (0, false);
        for line in text.lines().take(SAMPLE_LINES) {
            let is_directive = std::mem::replace(&mut follows_backslash, line.ends_with('\\'));
            let code = line.split('!').next().unwrap_or_default().trim_end().as_bytes();
            let mut label = code.iter().take(5).take_while(|&&byte| byte != b'\t');
            lead_of_free += match code {
                _ if is_directive => 0,
                [b'c' | b'C'] | [b'c' | b'C', b' ' | b'-' | b'*' | b'$', ..] | [b'*', ..] => -1,
                [b'c' | b'C' | b'd' | b'D' | b'#' | b'/', ..] => 0,
                [.., b'&'] if (7..FIXED_WIDTH).contains(&code.len()) => 2,
                [b' ', b' ', b' ', b' ', b' ', mark, ..] if mark.is_ascii_punctuation() => -1,
                _ => label.any(u8::is_ascii_alphabetic).into(),
            };
        }
        if lead_of_free > 0 { Form::Free } else { Form::Fixed }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Code,
    /// Holds what follows `#`.
    Preprocessor,
    /// Holds what follows `!$omp`.
    OpenMp,
}

/// A whole statement or directive.
#[derive(Clone)]
pub struct Line {
    pub kind: LineKind,
    pub label: Option<u32>,
    /// In the joined text.
    pub range: Range<usize>,
}

/// Statements without comments, labels and continuation marks.
#[derive(Default)]
pub struct Code {
    /// In the user's letter case. Bytes that are not printable ASCII are replaced.
    pub text: String,
    pub lines: Vec<Line>,
    /// Where each run of copied bytes starts, in `text` and in the file.
    runs: Vec<(usize, usize)>,
}

/// The part of a line of the file that belongs to a statement.
struct Part {
    kind: LineKind,
    label: Option<u32>,
    range: Range<usize>,
    continues: bool,
    /// Whether a word may run on from the line before.
    is_glued: bool,
}

impl Code {
    /// Reads the bytes `range` of a file, which start at the start of a line.
    pub fn read(file: &str, range: Range<usize>, form: Form) -> Code {
        let mut code = Code::default();
        let parts = without_dead_arms(file, parts(file, range, form));
        for statement in parts.chunk_by(|a, b| b.continues && a.kind == b.kind) {
            let start = code.text.len();
            for part in statement {
                if !part.is_glued {
                    code.text.push(' ');
                }
                code.copy(file, part.range.clone(), form == Form::Fixed && part.kind == LineKind::Code);
            }
            code.add_lines(start, &statement[0]);
            code.text.push('\n');
        }
        code
    }

    /// The bytes of the file that `range` of the text came from.
    pub fn origin(&self, range: Range<usize>) -> Range<usize> {
        let origin = |at: usize| {
            let (start, origin) = self.runs[self.runs.partition_point(|run| run.0 <= at).saturating_sub(1)];
            origin + at.saturating_sub(start)
        };
        origin(range.start)..if range.is_empty() { origin(range.start) } else { origin(range.end - 1) + 1 }
    }

    fn copy(&mut self, file: &str, range: Range<usize>, joins_digits: bool) {
        self.runs.push((self.text.len(), range.start));
        for at in range {
            let byte = file.as_bytes()[at];
            if joins_digits && byte.is_ascii_digit() && self.text.ends_with(' ') {
                let before = self.text.trim_end_matches(' ');
                let before_number = before.trim_end_matches(|c: char| c.is_ascii_digit());
                if before_number.len() < before.len() && !before_number.ends_with(char::is_alphabetic) {
                    self.text.truncate(before.len());
                    self.runs.truncate(self.runs.partition_point(|run| run.0 < self.text.len()));
                    self.runs.push((self.text.len(), at));
                }
            }
            self.text.push(printable(byte));
        }
    }

    fn add_lines(&mut self, start: usize, first: &Part) {
        let joined = &self.text[start..];
        let ranges = |statement| text::range_in(&self.text, statement);
        if first.kind != LineKind::Code {
            self.lines.push(Line { kind: first.kind, label: None, range: ranges(joined.trim()) });
            return;
        }
        let mut label = first.label;
        for (own_label, statement) in statements(joined) {
            self.lines.push(Line {
                kind: first.kind,
                label: label.take().or(own_label),
                range: ranges(statement),
            });
        }
    }
}

/// Keeps the text ASCII, so that it can be cut anywhere.
pub fn printable(byte: u8) -> char {
    match byte {
        ..b' ' => ' ',
        b' '..=b'~' => byte.into(),
        _ => '?',
    }
}

/// Splits a line at each `;`, and takes off the labels.
pub fn statements(line: &str) -> impl Iterator<Item = (Option<u32>, &str)> {
    let labelled = |it| text::number(it).map_or((None, it), |(label, rest)| (Some(label), rest));
    text::split(line, ";").map(labelled).filter(|(_, statement)| !statement.is_empty())
}

pub fn code_ranges(file: &str, language: Language) -> Vec<Range<usize>> {
    parts(file, 0..file.len(), Form::of(file, language)).into_iter().map(|part| part.range).collect()
}

fn parts(file: &str, range: Range<usize>, form: Form) -> Vec<Part> {
    let mut parts = Vec::new();
    let (mut quote, mut is_continued) = (None, false);
    let mut lines = file[range].lines();
    let mut follows_blank = false;
    while let Some(line) = lines.next() {
        let trimmed = line.trim_start();
        // A statement that is still being typed must not swallow the head of the next procedure.
        if std::mem::replace(&mut follows_blank, trimmed.is_empty()) && is_continued {
            is_continued = !text::name(trimmed).is_some_and(|(first, rest)| {
                ["subroutine", "function"].iter().any(|it| first.eq_ignore_ascii_case(it))
                    && text::name(rest).is_some()
            });
        }
        let is_mark = form == Form::Fixed && line.len() - trimmed.len() == 5;
        if trimmed.starts_with("/*") && !is_mark && !is_continued {
            _ = trimmed.contains("*/") || lines.any(|line| line.contains("*/"));
        } else if let Some(mut last) = trimmed.strip_prefix('#').filter(|_| !is_mark) {
            let start = text::range_in(file, last).start;
            while last.trim_end().ends_with('\\')
                && let Some(next) = lines.next()
            {
                last = next;
            }
            let range = start..text::range_in(file, last).end;
            parts.push(Part {
                kind: LineKind::Preprocessor,
                label: None,
                range,
                continues: false,
                is_glued: false,
            });
        } else if let Some((kind, margin, body)) = split_margin(line, form) {
            let mut part = Part { kind, label: None, range: 0..0, continues: is_continued, is_glued: false };
            let mut body = body;
            if form == Form::Fixed {
                part.continues = !margin.ends_with([' ', '0', '\t']);
                part.label = text::number(&margin.get(..5).unwrap_or(margin).replace(' ', "")).map(|it| it.0);
                part.is_glued = parts.last().is_some_and(|last: &Part| last.range.len() == FIXED_WIDTH - 6);
            } else if let Some(rest) = body.trim_start().strip_prefix('&') {
                (body, part.is_glued) = (rest, kind == LineKind::Code);
            }
            quote = quote.filter(|_| part.continues);
            let comment = body.bytes().position(|byte| !text::is_quoted(byte, &mut quote) && byte == b'!');
            body = body[..comment.unwrap_or(body.len())].trim_end();
            if !body.is_empty() {
                is_continued = body.ends_with('&');
                part.range = text::range_in(file, body.strip_suffix('&').unwrap_or(body));
                parts.push(part);
            }
        }
    }
    parts
}

/// The kind of a line, its label and continuation columns, and the rest. Nothing for a comment.
fn split_margin(line: &str, form: Form) -> Option<(LineKind, &str, &str)> {
    let is_openmp = |text: &str| text.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("$omp"));
    if form == Form::Free {
        return match line.trim_start().strip_prefix('!') {
            None => Some((LineKind::Code, "", line)),
            Some(comment) if is_openmp(comment) => Some((LineKind::OpenMp, "", &comment[4..])),
            Some(comment) => Some((LineKind::Code, "", comment.strip_prefix("$ ")?)),
        };
    }
    let line = line.trim_start_matches('\x0c');
    let width = match line.bytes().take(6).position(|byte| byte == b'\t') {
        Some(tab) => tab + 1 + usize::from(line[tab + 1..].starts_with(|mark| matches!(mark, '1'..='9'))),
        None => 6,
    };
    let (margin, body) = without_sequence_number(line).split_at_checked(width)?;
    let label = &margin.as_bytes()[..width - 1];
    if margin.starts_with(['c', 'C', '*', '!']) {
        let kind = if is_openmp(&margin[1..]) { LineKind::OpenMp } else { LineKind::Code };
        return (kind == LineKind::OpenMp || &label[1..] == b"$   ").then_some((kind, margin, body));
    }
    label.iter().all(|byte| matches!(byte, b' ' | b'\t' | b'0'..=b'9')).then_some((
        LineKind::Code,
        margin,
        body,
    ))
}

/// Files written for 132 columns exist, so the text past column 72 goes only if it does not look like code.
fn without_sequence_number(line: &str) -> &str {
    let Some((code, tail)) = line.trim_end().split_at_checked(FIXED_WIDTH) else { return line };
    let is_plain = tail.len() <= 8 && tail.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let is_numbered = tail.len() == 8 && tail.bytes().skip(5).all(|byte| byte.is_ascii_digit());
    let stands_apart =
        code.ends_with("  ") && !code.trim_end().ends_with([',', '=', '+', '-', '*', '/', ')']);
    if is_plain && (is_numbered || stands_apart) { code } else { line }
}

/// Drops what is under `#if 0`, and keeps one arm of each `#if` group that has a directive inside a statement.
fn without_dead_arms(file: &str, parts: Vec<Part>) -> Vec<Part> {
    let directive = |at: usize| text::name(file[parts[at].range.clone()].trim()).unwrap_or_default();
    let mut is_dead = vec![false; parts.len()];
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut is_inside = vec![false; parts.len() + 1];
    for (at, part) in parts.iter().enumerate().rev() {
        is_inside[at] = if part.kind == LineKind::Preprocessor { is_inside[at + 1] } else { part.continues };
    }
    for at in (0..parts.len()).filter(|&at| parts[at].kind == LineKind::Preprocessor) {
        is_dead[at] = is_inside[at];
        match directive(at).0 {
            "if" | "ifdef" | "ifndef" => groups.push(vec![at]),
            "elif" | "else" => groups.last_mut().into_iter().for_each(|group| group.push(at)),
            "endif" if let Some(mut group) = groups.pop() => {
                group.push(at);
                let is_off =
                    text::number(directive(group[0]).1.trim_start_matches('(')).is_some_and(|it| it.0 == 0);
                if is_off || group.iter().any(|&at| is_inside[at]) {
                    for (arm, ends) in group.windows(2).enumerate() {
                        is_dead[ends[0]..if arm == usize::from(is_off) { ends[0] + 1 } else { ends[1] }]
                            .fill(true);
                    }
                    is_dead[at] = true;
                }
            }
            _ => {}
        }
    }
    parts.into_iter().zip(is_dead).filter_map(|(part, is_dead)| (!is_dead).then_some(part)).collect()
}
