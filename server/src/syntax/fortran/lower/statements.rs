//! Lowers lists of statements, with their labels, jumps and OpenMP directives, and fills the statement table.

use super::Lowering;
use crate::ir::{BinaryOp, Expr, Name, Op, Span, StatementKind};
use crate::syntax::fortran::blocks::{self, MAX_DEPTH};
use crate::syntax::fortran::statement::{Construct, Kind, Statement};
use crate::syntax::fortran::text::{self, list, parenthesized};

impl<'a> Lowering<'a> {
    /// Lowers the statements as a list of their own.
    pub(super) fn list(&mut self, statements: &[Statement<'a>]) {
        let outer = self.builder.begin_list();
        self.statements(statements);
        self.builder.end_list(outer);
    }

    pub(super) fn statements(&mut self, mut statements: &[Statement<'a>]) {
        self.depth += 1;
        while let Some(first) = statements.first() {
            let taken = if self.depth > MAX_DEPTH {
                self.too_deep(self.span(first.text));
                statements.len()
            } else if first.kind == Kind::OpenMp {
                self.openmp(statements)
            } else {
                self.macro_use(statements).unwrap_or_else(|| self.statement(statements, true))
            };
            statements = &statements[taken..];
        }
        self.depth -= 1;
    }

    pub(super) fn too_deep(&mut self, span: Span) {
        self.context.exceed(span, MAX_DEPTH, "nested constructs");
        self.builder.emit(Op::Opaque, span);
    }

    /// Lowers all that macros made of one statement as that statement. Gives how many statements that took.
    fn macro_use(&mut self, statements: &[Statement<'a>]) -> Option<usize> {
        let written = |statement: &Statement| self.outlined.unit.expanded_statement(statement.text);
        let span = written(&statements[0]).filter(|_| !self.is_in_macro)?;
        let made = &statements[..statements.iter().take_while(|it| written(it) == Some(span)).count()];
        let is_users_if =
            matches!(made[0].kind, Kind::Guarded(_)) && self.span(&made[0].text[..2]).end == span.start + 2;
        if is_users_if || !blocks::is_balanced(made) || !made.iter().any(Statement::is_executable) {
            return None;
        }
        self.begin(StatementKind::Simple, span, !self.ends_loop(&made[0]));
        self.is_in_macro = true;
        self.statements(made);
        self.is_in_macro = false;
        self.end();
        Some(made.len())
    }

    /// Lowers the first statement or construct, and gives how many statements it took.
    pub(super) fn statement(&mut self, statements: &[Statement<'a>], takes_neighbours: bool) -> usize {
        let first = &statements[0];
        self.place_label(first);
        let length = blocks::length_of_first(statements);
        let whole = &statements[..length.unwrap_or(1)];
        if first.kind != Kind::Include && !whole.iter().any(Statement::is_executable) {
            self.note_declaration(first);
            return whole.len();
        }
        let last = &whole[whole.len() - 1];
        let span = self.statement_span(first).to(self.statement_span(last));
        self.begin(self.table_kind(first), span, takes_neighbours && !self.ends_loop(first));
        self.builder.open_temporaries();
        match first.kind {
            Kind::Open(construct) if length.is_some() => self.construct(construct, whole),
            Kind::Open(_) if blocks::is_too_deep(statements) => self.too_deep(span),
            Kind::Guarded(_) if self.constructs.len() >= MAX_DEPTH => self.too_deep(span),
            Kind::Guarded(construct) => self.guarded(construct, first),
            Kind::Assignment | Kind::Call | Kind::Action => self.action(first),
            Kind::Goto => self.goto_statement(first.rest, span),
            Kind::Exit | Kind::Cycle => self.leave_construct(first, span),
            Kind::Return => {
                self.distrust_if_unfinished(span);
                self.builder.emit(Op::Return(self.result.clone()), span);
            }
            Kind::Unknown => self.unknown_macro(first.text),
            Kind::Continue => {}
            _ => self.builder.emit(Op::Opaque, span),
        }
        self.builder.close_scope(self.span(last.text));
        self.end();
        whole.len()
    }

    fn table_kind(&self, statement: &Statement) -> StatementKind {
        match statement.kind {
            Kind::Open(Construct::If) | Kind::Guarded(Construct::If) => self.conditional(statement),
            Kind::Open(Construct::Do) => StatementKind::Loop,
            Kind::Open(_) | Kind::Guarded(_) => StatementKind::Compound,
            Kind::Goto | Kind::Exit | Kind::Cycle | Kind::Return => StatementKind::Jump,
            Kind::Action if ["stop", "error"].iter().any(|it| statement.text.starts_with(it)) => {
                StatementKind::Jump
            }
            _ => StatementKind::Simple,
        }
    }

    pub(super) fn conditional(&self, statement: &Statement) -> StatementKind {
        StatementKind::Conditional { condition: self.span(header(statement)) }
    }

    pub(super) fn begin(&mut self, kind: StatementKind, span: Span, takes_neighbours: bool) {
        if !self.is_in_macro {
            self.builder.begin_statement(kind, span, takes_neighbours);
        }
    }

    pub(super) fn end(&mut self) {
        if !self.is_in_macro {
            self.builder.end_statement();
        }
    }

    pub(super) fn statement_span(&self, statement: &Statement) -> Span {
        self.outlined.unit.expanded_statement(statement.text).unwrap_or_else(|| self.span(statement.text))
    }

    /// Whether a labelled loop around it ends with this statement, or where this loop does.
    fn ends_loop(&self, statement: &Statement) -> bool {
        let label = statement.loop_label().or(statement.label);
        label.is_some() && self.constructs.iter().any(|it| it.label == label)
    }

    pub(super) fn place_label(&mut self, statement: &Statement) {
        if let Some(label) = statement.label {
            self.builder.place_named(Name::from(&label.to_string()), self.span(statement.text));
        }
    }

    fn goto_statement(&mut self, rest: &'a str, span: Span) {
        let Some((labels, selector)) = parenthesized(rest) else { return self.goto(rest, span) };
        let selector = self.value(selector.trim_start_matches([',', ' ']));
        for (label, position) in list(labels).zip(1..) {
            self.goto_if(
                Expr::binary(BinaryOp::Equal, selector.clone(), Expr::integer(position, span)),
                label,
                span,
            );
        }
    }

    /// An assigned `goto` has no label, and leads somewhere unknown.
    pub(super) fn goto(&mut self, label: &str, span: Span) {
        let label =
            self.builder.named_label(Name::from(&text::number(label).unwrap_or_default().0.to_string()));
        self.builder.goto(label, span);
    }

    pub(super) fn goto_if(&mut self, condition: Expr, label: &str, span: Span) {
        self.when(condition, |this| this.goto(label, span));
    }

    pub(super) fn when(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.builder.label(), self.builder.label());
        self.builder.branch(condition, then, otherwise);
        self.builder.place(then);
        body(self);
        self.builder.place(otherwise);
    }

    fn leave_construct(&mut self, statement: &Statement, span: Span) {
        let name = statement.rest;
        let mut around = self.constructs.iter().rev();
        match around
            .find(|it| if name.is_empty() { it.construct == Construct::Do } else { it.name == Some(name) })
        {
            Some(it) => self.builder.goto(if statement.kind == Kind::Exit { it.exit } else { it.next }, span),
            None => self.builder.emit(Op::Opaque, span),
        }
    }

    /// Lowers the directive that `statements` start with and what it governs. Gives how many statements that took.
    fn openmp(&mut self, statements: &[Statement<'a>]) -> usize {
        let (directive, rest) = (statements[0].text, &statements[1..]);
        if directive.starts_with("end") {
            return 1;
        }
        let (length, end) = openmp_extent(directive, rest);
        let nowait = end.filter(|end| end.text.ends_with("nowait")).map_or("", |_| " nowait");
        let words: Vec<_> = directive.split_whitespace().collect();
        self.builder.emit(Op::EnterConstruct(Name::from(&(words.join(" ") + nowait))), self.span(directive));
        self.list(&rest[..length]);
        self.builder.emit(Op::ExitConstruct, self.span(end.map_or(directive, |end| end.text)));
        1 + length
    }
}

/// How many of the statements after an OpenMP directive it governs, and the directive that ends it.
fn openmp_extent<'s>(directive: &str, rest: &'s [Statement<'s>]) -> (usize, Option<&'s Statement<'s>>) {
    // Clauses follow the name of a directive, and its `end` repeats only the name.
    let name = directive.replace(' ', "");
    let ends_it = |statement: &Statement| {
        if statement.kind != Kind::OpenMp || !statement.text.starts_with("end") && name != "section" {
            return false;
        }
        let other = statement.text.replace(' ', "");
        match other.strip_prefix("end") {
            _ if name == "section" => other == name || other.contains("sections"),
            Some(other) => other.split(['(', ',']).next().is_some_and(|other| {
                name.starts_with(other.trim_end_matches("nowait").trim_end_matches("copyprivate"))
            }),
            None => false,
        }
    };
    let mut words = text::words(directive).take_while(|it| !it.after.starts_with('('));
    let is_for_next = words.any(|it| {
        matches!(it.name, "do" | "paralleldo" | "simd" | "loop" | "taskloop" | "distribute" | "atomic")
    });
    let length = if is_for_next {
        // An `#endif` or a further directive may stand before the loop.
        blocks::boundaries(rest).find(|&at| rest[..at].iter().any(Statement::is_executable))
    } else {
        let is_alone =
            ["barrier", "flush", "taskwait", "taskyield", "declare"].iter().any(|it| name.starts_with(it));
        blocks::boundaries(rest).take_while(|_| !is_alone).find(|&at| rest.get(at).is_some_and(ends_it))
    };
    let end = length.and_then(|at| rest.get(at)).filter(|it| ends_it(it) && name != "section");
    (length.unwrap_or(0), end)
}

/// What stands in the parentheses after the keyword, or else all that follows it.
pub fn header<'a>(statement: &Statement<'a>) -> &'a str {
    parenthesized(statement.rest).map_or(statement.rest, |(inside, _)| inside)
}
