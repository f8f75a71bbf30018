//! Text to IR. Only this module knows tree-sitter, and it reads no files.
//!
//! A quick lexical scan splits a file into items: its [`Outline`]. An item is parsed and lowered only when the
//! analysis asks for it, so a syntax error costs one item and an edit reparses one item.

mod c;
mod fortran;
mod idioms;
mod language;
mod outline;
mod parse;
mod preprocess;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::OnceLock;

pub use idioms::warm_up;
pub use language::Language;
pub use outline::{Item, ItemKind, Macro, Outline};
pub use parse::TreeCache;

use crate::ir::{Definition, FileId, Function, ItemId, Name, Span};

/// The text of a file, with its outline.
pub struct Source {
    pub id: FileId,
    pub language: Language,
    pub text: String,
    pub outline: Outline,
    line_starts: OnceLock<Vec<usize>>,
}

/// What lowering may ask about the rest of the project, as seen from the file being lowered.
pub trait Context {
    /// The definitions of a macro in this file and in those that it includes, this file's first.
    fn macros(&self, name: Name) -> Vec<(&Source, &Macro)>;
    /// The file that `include 'path'` names.
    fn include(&self, path: &str) -> Option<&Source>;
    /// The items of the project that define `name`.
    fn items(&self, name: Name) -> Vec<(&Source, &Item)>;
    /// The last trees of this file, if it is being edited.
    fn trees(&self) -> Option<&TreeCache>;
    /// Holds the [`Definition::Excess`] of the item being lowered.
    fn excess(&self) -> &OnceCell<Definition>;

    /// Notes that the text at `span` passes the limit of so many `units`.
    fn exceed(&self, span: Span, limit: usize, units: &str) {
        self.excess().get_or_init(|| Definition::Excess(span, format!("{limit} {units}")));
    }
}

impl Source {
    pub fn new(id: FileId, language: Language, text: String) -> Source {
        let mut outline = match language {
            Language::C | Language::Cpp => c::outline(&text),
            Language::Fortran | Language::FixedFortran => fortran::outline(&text, language),
        };
        outline.finish(&text, language.is_fortran());
        Source { id, language, text, outline, line_starts: OnceLock::new() }
    }

    /// Parses one of this file's items, and gives what it defines.
    pub fn lower(&self, item: &Item, context: &dyn Context) -> Vec<Definition> {
        let mut definitions = match self.language {
            Language::C | Language::Cpp => c::lower(self, item, context),
            Language::Fortran | Language::FixedFortran => fortran::lower(self, item, context),
        };
        for definition in &mut definitions {
            if let Definition::Function(function) = definition {
                self.set_conventions(function);
            }
        }
        definitions.extend(context.excess().get().cloned());
        definitions
    }

    fn set_conventions(&self, function: &mut Function) {
        function.has_array_values = self.language.is_fortran();
        function.passes_references = self.language != Language::C;
        function.lambdas.iter_mut().for_each(|lambda| self.set_conventions(lambda));
    }

    /// The span of the bytes `range` of this file, counted from `item` if they lie in it.
    pub fn span(&self, item: Option<&Item>, range: Range<usize>) -> Span {
        let around = item.filter(|item| item.range.start <= range.start && range.end <= item.range.end);
        let (key, base) = around.map_or((0, 0), |item| (item.key, item.range.start));
        let (start, end) = ((range.start - base) as u32, (range.end - base) as u32);
        Span { item: ItemId { file: self.id, key }, start, end }
    }

    /// The stretches of the text that are not comments, in order. Blanks may be left out.
    pub fn code_ranges(&self) -> Vec<Range<usize>> {
        if self.language.is_fortran() {
            return fortran::code_ranges(&self.text, self.language);
        }
        let tokens = preprocess::tokenize(&self.text, Span::default(), preprocess::Dialect::C);
        tokens.iter().map(|token| token.span.start as usize..token.span.end as usize).collect()
    }

    /// Both count from 1, and the column counts characters.
    pub fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        (line, self.text[self.line_starts()[line - 1]..offset].chars().count() + 1)
    }

    /// The whole lines that a range touches.
    pub fn lines_of(&self, range: Range<usize>) -> Range<usize> {
        let starts = self.line_starts();
        let [first, next] = [range.start, range.end].map(|at| starts.partition_point(|&start| start <= at));
        starts[first - 1]..starts.get(next).copied().unwrap_or(self.text.len())
    }

    fn line_starts(&self) -> &[usize] {
        let after_breaks = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(after_breaks()).collect())
    }

    /// The bytes of this file that `span` stands for, unless its item has been edited since.
    pub fn range(&self, span: Span) -> Option<Range<usize>> {
        let base = if span.item.key == 0 { 0 } else { self.outline.item(span.item.key)?.range.start };
        Some(base + span.start as usize..base + span.end as usize)
    }
}

/// Where the line that holds the byte `at` starts.
pub fn line_start(text: impl AsRef<[u8]>, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_ref()[..at]).map_or(0, |newline| newline + 1)
}

/// Whether two stretches of C or C++ differ only in comments and blanks.
pub fn has_same_c_code(a: &str, b: &str) -> bool {
    let code =
        |text| preprocess::Prepared::new(preprocess::tokenize(text, Span::default(), preprocess::Dialect::C));
    let (a, b) = (code(a), code(b));
    a.text == b.text && a.tokens.iter().zip(&b.tokens).all(|(a, b)| a.text == b.text)
}
