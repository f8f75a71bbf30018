//! The text of a program unit in lower case, with its includes spliced and its macros expanded.

use std::ops::Range;

use super::reader::{self, Code, Form, Line, LineKind};
use super::statement::{Kind, Statement};
use super::text;
use crate::ir::{Expr, FileId, Span};
use crate::syntax::preprocess::{Dialect, Macros, Prepared, tokenize};
use crate::syntax::{Context, Item, Source, line_start};

/// The most files that are spliced into one stretch of text. Further includes count as not found.
const MAX_INCLUDES: usize = 256;

/// A stretch of a file and all that it includes.
pub struct Excerpt<'a> {
    files: Vec<File<'a>>,
    /// The position of a file and of one of its lines, and whether that line is an include that was found.
    order: Vec<(usize, usize, bool)>,
}

struct File<'a> {
    source: &'a Source,
    item: Option<&'a Item>,
    code: Code,
    /// False for what Fortran's own `include` brings in.
    has_macros: bool,
}

impl<'a> Excerpt<'a> {
    /// Reads the bytes `range` of `source`. Spans are counted from `item`.
    pub fn read(
        source: &'a Source,
        item: &'a Item,
        range: Range<usize>,
        form: Form,
        context: &'a dyn Context,
    ) -> Self {
        let mut code = Code::read(&source.text, line_start(&source.text, range.start)..range.end, form);
        let earlier = code.lines.partition_point(|line| code.origin(line.range.clone()).start < range.start);
        code.lines.drain(..earlier);
        let files = vec![File { source, item: Some(item), code, has_macros: true }];
        let mut excerpt = Excerpt { files, order: Vec::new() };
        excerpt.splice(form, context, &mut vec![source.id]);
        excerpt
    }

    /// Puts the lines of the last file in order. `open` holds the files that are being spliced.
    fn splice(&mut self, form: Form, context: &'a dyn Context, open: &mut Vec<FileId>) {
        let file = self.files.len() - 1;
        for position in 0..self.files[file].code.lines.len() {
            let Code { text, lines, .. } = &self.files[file].code;
            let line = &lines[position];
            let (keyword, rest) = text::name(&text[line.range.clone()]).unwrap_or_default();
            let path = Statement::included_path(rest).filter(|_| keyword.eq_ignore_ascii_case("include"));
            let mut found = path.and_then(|path| context.include(path));
            if found.take_if(|_| self.files.len() >= MAX_INCLUDES).is_some() {
                context.exceed(
                    self.files[file].span(line.range.clone()),
                    MAX_INCLUDES,
                    "includes in a program unit",
                );
            }
            let is_mpi = path.is_some_and(|path| path.to_ascii_lowercase().ends_with("mpif.h"));
            self.order.push((file, position, is_mpi || found.is_some()));
            let has_macros = line.kind == LineKind::Preprocessor;
            // A header that C shares, or that has only directives and was read before, adds no statements.
            let adds_nothing = |source: &Source| {
                let only_directs = |file: &File| file.code.lines.iter().all(|it| it.kind != LineKind::Code);
                has_macros && !source.language.is_fortran()
                    || self.files.iter().any(|file| file.source.id == source.id && only_directs(file))
            };
            if let Some(source) = found.filter(|source| !open.contains(&source.id) && !adds_nothing(source)) {
                let code = Code::read(&source.text, 0..source.text.len(), form);
                self.files.push(File { source, item: None, code, has_macros });
                open.push(source.id);
                self.splice(form, context, open);
                open.pop();
            }
        }
    }
}

impl File<'_> {
    fn span(&self, range: Range<usize>) -> Span {
        self.source.span(self.item, self.code.origin(range))
    }
}

#[derive(Default)]
pub struct Unit<'a> {
    /// Strings and directives keep their letter case.
    text: String,
    origins: Vec<Origin<'a>>,
    /// For each excerpt, its lines and whether each is an include that was found.
    excerpts: Vec<Vec<(Line, bool)>>,
}

/// Where the text from `start` on came from: one line of a file.
struct Origin<'a> {
    start: usize,
    file: &'a File<'a>,
    line: &'a Line,
    expansion: Option<Prepared<'a>>,
    /// For an `#if` or a later arm of its group.
    condition: Option<Expr>,
}

impl<'a> Unit<'a> {
    pub fn add(&mut self, excerpt: &'a Excerpt<'a>, context: &'a dyn Context) {
        let own = &excerpt.files[0];
        let position = |line: &Line| own.code.origin(line.range.clone()).end;
        let mut macros = Macros::new(context, own.source, own.code.lines.first().map_or(0, position));
        let mut lines = Vec::with_capacity(excerpt.order.len());
        for &(file, line, is_found) in &excerpt.order {
            let (is_own, file) = (file == 0, &excerpt.files[file]);
            let line = &file.code.lines[line];
            let written = &file.code.text[line.range.clone()];
            let start = self.text.len();
            let mut origin = Origin { start, file, line, expansion: None, condition: None };
            match line.kind {
                LineKind::Preprocessor if written.starts_with("if") || written.starts_with("el") => {
                    origin.condition = condition(file, line, &mut macros);
                }
                LineKind::Preprocessor if is_own => macros.advance_to(position(line)),
                LineKind::Code
                    if file.has_macros && text::words(written).any(|it| macros.is_macro(it.name)) =>
                {
                    origin.expansion = Some(expand(file, line, &mut macros));
                }
                _ => {}
            }
            self.push(origin.expansion.as_ref().map_or(written, |it| &it.text), line.kind);
            if origin.expansion.is_some() {
                let mut label = line.label;
                for (own_label, statement) in reader::statements(&self.text[start..]) {
                    let range = text::range_in(&self.text, statement);
                    lines.push((Line { kind: line.kind, label: label.take().or(own_label), range }, false));
                }
            } else {
                lines.push((Line { range: start..self.text.len(), ..*line }, is_found));
            }
            self.text.push('\n');
            self.origins.push(origin);
        }
        self.excerpts.push(lines);
    }

    fn push(&mut self, line: &str, kind: LineKind) {
        let mut quote = None;
        self.text.extend(line.bytes().map(|byte| {
            let keeps_case = text::is_quoted(byte, &mut quote) || kind == LineKind::Preprocessor;
            reader::printable(if keeps_case { byte } else { byte.to_ascii_lowercase() })
        }));
    }

    /// The statements of the excerpt that was added at this position.
    pub fn statements(&self, excerpt: usize) -> impl Iterator<Item = Statement<'_>> {
        self.excerpts[excerpt].iter().map(|(line, is_found)| {
            let statement = Statement::new(&self.text, line);
            if *is_found { Statement { kind: Kind::Irrelevant, ..statement } } else { statement }
        })
    }

    /// What the user wrote for `part`, a slice of a statement.
    pub fn span(&self, part: &str) -> Span {
        let (origin, range) = self.origin(part);
        let in_line = |at| at + origin.line.range.start;
        match &origin.expansion {
            Some(expansion) => expansion.span(range),
            None => origin.file.span(in_line(range.start)..in_line(range.end)),
        }
    }

    /// The statement that the user wrote, if macros made `part` of it.
    pub fn expanded_statement(&self, part: &str) -> Option<Span> {
        let (origin, _) = self.origin(part);
        origin.expansion.as_ref().map(|_| origin.file.span(origin.line.range.clone()))
    }

    pub fn condition(&self, directive: &Statement) -> Option<Expr> {
        self.origin(directive.text).0.condition.clone()
    }

    fn origin(&self, part: &str) -> (&Origin<'a>, Range<usize>) {
        let range = text::range_in(&self.text, part);
        let origin = &self.origins[self.origins.partition_point(|it| it.start <= range.start) - 1];
        (origin, range.start - origin.start..range.end - origin.start)
    }
}

fn expand<'a>(file: &'a File, line: &Line, macros: &mut Macros<'a>) -> Prepared<'a> {
    let mut tokens = tokenize(&file.code.text[line.range.clone()], Span::default(), Dialect::Fortran);
    for token in &mut tokens {
        token.span = file.span(text::range_in(&file.code.text, token.text));
    }
    Prepared::new(macros.expand(tokens))
}

fn condition<'a>(file: &'a File, line: &Line, macros: &mut Macros<'a>) -> Option<Expr> {
    let Range { start, end } = file.code.origin(line.range.clone());
    let range = file.source.text.get(..start)?.rfind('#')?..end;
    let tokens =
        tokenize(file.source.text.get(range.clone())?, file.source.span(file.item, range), Dialect::C);
    Some(macros.condition(*tokens.first()?))
}
