//! The lines of a file: their margins, comments, directives and continuations.

use std::ops::Range;

use crate::project::words;
use crate::syntax::{Language, Source};

/// Statement text starts after this many columns of fixed form.
const FIXED_FORM_MARGIN: usize = 6;
const FIXED_FORM_WIDTH: usize = 72;
const FREE_FORM_WIDTH: usize = 132;
/// For new statements, where the language allows more.
const PLEASANT_WIDTH: usize = 110;

#[derive(Clone, Copy)]
pub struct Lines<'p> {
    text: &'p str,
    language: Language,
}

impl<'p> Lines<'p> {
    pub fn of(source: &'p Source) -> Self {
        Lines { text: &source.text, language: source.language }
    }

    pub(super) fn newline(self) -> &'static str {
        if self.text[self.end(0)..].starts_with("\r\n") { "\r\n" } else { "\n" }
    }

    pub(super) fn start(self, offset: usize) -> usize {
        crate::syntax::line_start(self.text, offset)
    }

    /// Before the line break.
    pub(super) fn end(self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    pub(super) fn next_start(self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |length| offset + length + 1)
    }

    /// The part of its line that comes before an offset.
    pub(super) fn before(self, offset: usize) -> &'p str {
        &self.text[self.start(offset)..offset]
    }

    pub(super) fn after(self, offset: usize) -> &'p str {
        &self.text[offset..self.end(offset)]
    }

    pub(super) fn starts_line(self, offset: usize) -> bool {
        self.before(offset).trim().is_empty()
    }

    /// Whether only a comment follows on the line.
    pub(super) fn ends_line(self, offset: usize) -> bool {
        let rest = self.split_comment(self.after(offset)).0.trim();
        rest.is_empty() || rest.starts_with("/*") && rest.find("*/") == Some(rest.len() - 2)
    }

    /// The blanks before the first statement on the line of `offset`. A Fortran label counts as blanks.
    pub(super) fn indentation(self, offset: usize) -> String {
        let is_margin =
            |it: &char| matches!(it, ' ' | '\t') || self.language.is_fortran() && it.is_ascii_digit();
        self.before(offset)
            .chars()
            .take_while(is_margin)
            .map(|it| if it == '\t' { it } else { ' ' })
            .collect()
    }

    /// The characters of a line that are in neither a string nor a block comment.
    fn unquoted(self, line: &str) -> impl Iterator<Item = (usize, char)> {
        let (is_c, mut closer, mut resume) = (!self.language.is_fortran(), None, 0);
        line.char_indices().filter(move |&(at, it)| {
            let is_code = closer.is_none() && at >= resume;
            match closer {
                _ if at < resume => {}
                Some(end) if line[at..].starts_with(end) => (closer, resume) = (None, at + str::len(end)),
                Some("'" | "\"") if is_c && it == '\\' => resume = at + 2,
                None if matches!(it, '\'' | '"') => closer = line.get(at..=at),
                None if is_c && line[at..].starts_with("/*") => closer = Some("*/"),
                _ => {}
            }
            is_code
        })
    }

    /// The code of a line, and the comment that runs to its end.
    pub(super) fn split_comment(self, line: &str) -> (&str, &str) {
        let start = self.unquoted(line).find(|&(at, _)| line[at..].starts_with(self.comment_mark()));
        line.split_at(start.map_or(line.len(), |(at, _)| at))
    }

    fn comment_mark(self) -> &'static str {
        if self.language.is_fortran() { "!" } else { "//" }
    }

    /// The text of a whole line that is a comment, after its mark.
    fn as_comment(self, line: &str) -> Option<&str> {
        let trimmed = line.trim();
        match self.language {
            Language::FixedFortran if line.starts_with(['c', 'C', '*']) => Some(line[1..].trim_end()),
            Language::FixedFortran if line.starts_with("     !") => None,
            Language::C | Language::Cpp if trimmed.starts_with("/*") => {
                trimmed[2..].strip_suffix("*/").filter(|inside| !inside.contains("*/"))
            }
            _ => trimmed.strip_prefix(self.comment_mark()),
        }
    }

    /// The code of a statement, or of a part of one, on one line, and its line comments.
    pub(super) fn flatten(self, text: &str) -> (String, Vec<String>) {
        let (mut code, mut comments) = (Vec::new(), Vec::new());
        for (number, line) in text.lines().enumerate() {
            let line = match self.language {
                _ if number == 0 => line,
                _ if let Some(comment) = self.as_comment(line) => {
                    comments.push(format!("{}{comment}", self.comment_mark()));
                    continue;
                }
                Language::FixedFortran if line.starts_with('\t') => line.get(2..).unwrap_or_default(),
                Language::FixedFortran => line.get(FIXED_FORM_MARGIN..).unwrap_or_default(),
                _ => line,
            };
            let (own, comment) = self.split_comment(line);
            let own = if self.language.is_fortran() { own.trim().trim_matches('&') } else { own }.trim();
            code.extend(Some(own).filter(|it| !it.is_empty()));
            comments.extend(Some(comment.trim_end().to_owned()).filter(|it| !it.is_empty()));
        }
        (code.join(" "), comments)
    }

    /// The start of the comment lines just above the line of `offset`, which belong to it.
    pub(super) fn start_of_comments(self, offset: usize) -> usize {
        let start = self.start(offset);
        let is_prose = |line: &&str| self.as_comment(line).is_some() && !self.is_pragma(line);
        start
            - self.text[..start].split_inclusive('\n').rev().take_while(is_prose).map(str::len).sum::<usize>()
    }

    fn is_pragma(self, line: &str) -> bool {
        let is_sentinel = |comment: &str| comment.split(' ').next().is_some_and(|word| word.contains('$'));
        directive(line) == Some("pragma")
            || self.language.is_fortran() && self.as_comment(line).is_some_and(is_sentinel)
    }

    /// Whether a directive such as `omp for` applies to the statement at `offset`, and must stay beside it.
    pub(super) fn is_governed(self, offset: usize) -> bool {
        let above = self.text[..self.start_of_comments(offset)].trim_end();
        let mut first = self.start(above.len());
        while first > 0 && above[..first].trim_end().ends_with('\\') {
            first = self.start(first - 1);
        }
        let stands_alone =
            |word: &str| ["end", "barrier", "flush", "taskwait"].iter().any(|it| word.starts_with(it));
        self.is_pragma(&above[first..])
            && !words(&above[first..].to_ascii_lowercase()).take(3).any(stands_alone)
    }

    /// Whether two places are in the same arms of all `#if`s.
    pub(super) fn are_compiled_together(self, one: usize, other: usize) -> bool {
        let mut directives = self.text[one.min(other)..one.max(other)].lines().filter_map(directive);
        let depth = directives.try_fold(0usize, |depth, word| match word {
            "if" | "ifdef" | "ifndef" => Some(depth + 1),
            "endif" => depth.checked_sub(1),
            _ if word.starts_with("el") && depth == 0 => None,
            _ => Some(depth),
        });
        depth == Some(0)
    }

    /// False if it holds a directive, or if changing it would shift what stands past column 72.
    pub(super) fn can_rewrite(self, range: Range<usize>) -> bool {
        let is_overlong = |line: &str| {
            self.language == Language::FixedFortran
                && self.as_comment(line).is_none()
                && self.width(line) > FIXED_FORM_WIDTH
        };
        let mut touched = self.text[self.start(range.start)..].lines().take(self.text[range].lines().count());
        !touched.any(|line| directive(line).is_some() || is_overlong(line))
    }

    /// The columns of a line's code. A leading tab takes fixed form to the statement field.
    fn width(self, line: &str) -> usize {
        let margin = if line.starts_with('\t') { FIXED_FORM_MARGIN - 1 } else { 0 };
        self.split_comment(line).0.trim_end().chars().count() + margin
    }

    pub(super) fn is_too_long(self, line: &str) -> bool {
        match self.language {
            Language::FixedFortran => self.width(line) > FIXED_FORM_WIDTH,
            Language::Fortran => self.width(line) > FREE_FORM_WIDTH,
            Language::C | Language::Cpp => false,
        }
    }

    /// What ends a line that is continued, and what starts the next.
    fn continuation(self, indentation: &str) -> (&'static str, String) {
        match self.language {
            Language::FixedFortran => {
                ("", format!("     &{}", " ".repeat(indentation.len().saturating_sub(3).min(20))))
            }
            Language::Fortran => (" &", format!("{indentation}    ")),
            Language::C | Language::Cpp => ("", format!("{indentation}        ")),
        }
    }

    /// Indents a statement, and continues it over as many lines as it needs.
    pub(super) fn lay_out(self, indentation: &str, statement: &str) -> Option<String> {
        let is_fixed = self.language == Language::FixedFortran;
        let limit = if is_fixed { FIXED_FORM_WIDTH } else { PLEASANT_WIDTH };
        let (end, start) = self.continuation(indentation);
        let code = self.split_comment(statement).0;
        let breaks =
            self.unquoted(code).filter(|&(_, it)| it == ',' || it == '(' && is_fixed).map(|(at, _)| at + 1);
        let (mut lines, mut line, mut from) = (Vec::new(), indentation.to_owned(), 0);
        for to in breaks.chain([statement.len()]) {
            let piece = &statement[from..to];
            if from > 0 && self.width(&format!("{line}{piece}")) > limit {
                lines.push(std::mem::replace(&mut line, format!("{start}{}", piece.trim_start())) + end);
            } else {
                line.push_str(piece);
            }
            from = to;
        }
        lines.push(line);
        (!lines.iter().any(|line| self.is_too_long(line))).then(|| lines.join(self.newline()))
    }

    /// The edit that makes `range` read `text`, on a line that other edits lengthen by `growth`.
    pub(super) fn fit(
        self,
        range: Range<usize>,
        text: &str,
        growth: usize,
    ) -> Option<(Range<usize>, String)> {
        let (own, after) = (self.before(range.start), self.after(range.end));
        let before = own.to_owned() + &" ".repeat(growth);
        if !self.is_too_long(&format!("{before}{text}{after}")) {
            return Some((range, text.to_owned()));
        }
        let (head, tail) = text.strip_prefix(", ").map_or(("", text), |tail| (",", tail));
        let (end, start) = self.continuation(&self.indentation(range.start));
        let lines = [format!("{before}{head}{end}"), format!("{start}{tail}{after}")];
        let is_possible = !self.starts_line(range.start) && !lines.iter().any(|line| self.is_too_long(line));
        let range = self.start(range.start) + own.trim_end().len()..range.end;
        is_possible.then(|| (range, format!("{head}{end}{}{start}{tail}", self.newline())))
    }

    /// A line with only a comment, to go before the line at `start`, which may be inside a `/* */`.
    pub fn comment_line(self, start: usize, comment: &str, is_in_comment: bool) -> String {
        let margin = self.indentation(self.end(start));
        // C89 has no `//`, and a header may be C.
        let may_be_old_c = self.language == Language::C || !self.text.contains("// ");
        let line = match self.language {
            Language::FixedFortran => format!("! {comment}"),
            Language::C | Language::Cpp if may_be_old_c && !is_in_comment => {
                format!("{margin}/* {comment} */")
            }
            _ => format!("{margin}{} {comment}", self.comment_mark()),
        };
        line + self.newline()
    }
}

/// The word after the `#` of a preprocessor line.
pub(super) fn directive(line: &str) -> Option<&str> {
    words(line.trim_start().strip_prefix('#')?).next()
}
