//! What stands under the cursor.

use std::ops::Range;

use crate::analysis::{CallNote, Notes, Usage};
use crate::ir::Span;
use crate::mpi::Binding;
use crate::project;
use crate::syntax::Source;

pub struct Cursor<'a> {
    pub source: &'a Source,
    /// Empty between words.
    pub word: Range<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source, offset: usize) -> Cursor<'a> {
        let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let (text, offset) = (&source.text, source.text.floor_char_boundary(offset));
        let start = text[..offset].trim_end_matches(is_word).len();
        Cursor { source, word: start..text.len() - text[offset..].trim_start_matches(is_word).len() }
    }

    pub fn text(&self) -> &'a str {
        &self.source.text[self.word.clone()]
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.text() == name || self.source.language.is_fortran() && self.text().eq_ignore_ascii_case(name)
    }

    pub fn is_in_code(&self) -> bool {
        self.source.code_ranges().iter().any(|range| range.contains(&self.word.start))
    }

    pub fn binding(&self) -> Binding {
        match self.source.language.is_fortran() {
            false => Binding::C,
            true if project::words(&self.source.text).any(|it| it.eq_ignore_ascii_case("mpi_f08")) => {
                Binding::Fortran08
            }
            true => Binding::Fortran,
        }
    }

    /// The call whose name this is, however the program spells it.
    pub fn call<'n>(&self, notes: &'n Notes) -> Option<(Span, &'n CallNote)> {
        let text = &self.source.text;
        let is_its_name = |call: &Range<usize>| {
            let (before, after) =
                (text.get(call.start..self.word.start)?, text.get(self.word.end..call.end)?);
            let is_last = after.is_empty() || after.trim_start().starts_with(['(', '<']);
            Some(!self.word.is_empty() && !before.contains('(') && is_last)
        };
        self.calls(notes)
            .find(|(call, ..)| is_its_name(call) == Some(true))
            .map(|(_, span, note)| (span, note))
    }

    /// The calls of this function that take this variable as a request or a buffer.
    pub fn uses<'n>(&self, notes: &'n Notes) -> Vec<(Span, &'n CallNote, Usage)> {
        let Some(function) = self.function() else { return Vec::new() };
        let calls = self.calls(notes).filter(|(call, ..)| function.contains(&call.start));
        let uses = calls.filter_map(|(_, span, note)| {
            note.variables
                .iter()
                .rfind(|(name, _)| self.is_named(name))
                .map(|&(_, usage)| (span, note, usage))
        });
        uses.collect()
    }

    pub fn function(&self) -> Option<&'a Range<usize>> {
        self.source.outline.around(self.word.start).find(|item| item.is_function()).map(|item| &item.range)
    }

    fn calls<'n>(&self, notes: &'n Notes) -> impl Iterator<Item = (Range<usize>, Span, &'n CallNote)> {
        let own = notes.calls.iter().filter(|(span, _)| span.item.file == self.source.id);
        own.filter_map(|(&span, note)| Some((self.source.range(span)?, span, note)))
    }
}
