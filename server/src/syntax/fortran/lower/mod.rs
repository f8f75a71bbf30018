//! Lowers one program unit.

mod actions;
mod constructs;
mod declarations;
mod expressions;
mod kinds;
mod names;
mod statements;
mod types;

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::blocks;
use super::pieces::{Nodes, Piece, Pieces};
use super::reader::Form;
use super::specification::Specification;
use super::statement::{Construct, Header, Kind, Statement};
use super::text;
use super::unit::{Excerpt, Unit};
use crate::ir::{Builder, Definition, Expr, ExprKind, Function, Name, Op, Span};
use crate::mpi::Binding;
use crate::syntax::{Context, Item, ItemKind, Source};

pub fn lower(source: &Source, item: &Item, context: &dyn Context) -> Vec<Definition> {
    if item.kind == ItemKind::Generic {
        return vec![Definition::Generic(item.names[0], item.calls.clone())];
    }
    let outline = &source.outline;
    let hosts: Vec<_> =
        outline.around(item.range.start).filter(|it| it.range.start < item.range.start).collect();
    let own_part = outline.before_procedures(item);
    let procedures = own_part.end..if item.is_function() { item.range.end } else { own_part.end };
    let ranges =
        [own_part, procedures].into_iter().chain(hosts.iter().map(|it| outline.before_procedures(it)));
    let form = Form::of(&source.text, source.language);
    let excerpts: Vec<_> = ranges.map(|range| Excerpt::read(source, item, range, form, context)).collect();
    let mut unit = Unit::default();
    excerpts.iter().for_each(|excerpt| unit.add(excerpt, context));
    let Some(outlined) = Outlined::new(source, item, &hosts, &unit, form) else { return Vec::new() };

    // The first run has no tree. It only notes which pieces of the text it would have read from one.
    let mut rehearsal = Lowering::new(&outlined, context, None);
    rehearsal.definitions();
    let pieces = Pieces::parse(rehearsal.wanted, item, context.trees());
    let parsed = Parsed { pieces: &pieces, nodes: pieces.nodes() };
    Lowering::new(&outlined, context, Some(&parsed)).definitions()
}

/// All that is known of a unit without parsing it.
struct Outlined<'a> {
    item: &'a Item,
    unit: &'a Unit<'a>,
    form: Form,
    host: Option<Name>,
    first: Statement<'a>,
    last: Statement<'a>,
    /// Its own, then those of its host and its module.
    scopes: Vec<Specification<'a>>,
    /// What comes before its `contains` or `end`.
    body: Vec<Statement<'a>>,
    /// The names in its executable statements and in its internal procedures.
    mentions: FxHashSet<&'a str>,
    is_finished: bool,
    /// Answers that need other files, and are worked out once.
    binding: OnceCell<Binding>,
    kinds: RefCell<FxHashMap<&'a str, Option<u8>>>,
}

impl<'a> Outlined<'a> {
    fn new(
        source: &Source,
        item: &'a Item,
        hosts: &[&Item],
        unit: &'a Unit<'a>,
        form: Form,
    ) -> Option<Outlined<'a>> {
        let own: Vec<_> = unit.statements(0).collect();
        let internal: Vec<_> = unit.statements(1).collect();
        let (first, last) = (*own.first()?, *internal.last().or(own.last())?);
        let (mut specification, body) = specify(own);
        let header = Header::of(&first);
        header.dummies.iter().for_each(|dummy| _ = specification.symbols.entry(dummy));
        if let Some(result) = header.result {
            let symbol = specification.symbols.entry(result);
            symbol.ty = symbol.ty.or(header.result_type);
        }
        let outer = (0..hosts.len()).map(|position| specify(unit.statements(2 + position)).0);
        let mentioning = body.iter().filter(|it| it.is_executable()).chain(&internal);
        let mentions = mentioning.flat_map(|it| text::words(it.text)).map(|word| word.name).collect();
        let body = blocks::regularize(body);
        let end_is_anothers = source.outline.inside(item).any(|it| it.range.end == item.range.end);
        Some(Outlined {
            item,
            unit,
            form,
            host: hosts.first().filter(|host| host.is_function()).map(|host| host.names[0]),
            first,
            last,
            scopes: [specification].into_iter().chain(outer).collect(),
            is_finished: last.kind == Kind::EndUnit && !end_is_anothers && blocks::is_balanced(&body),
            body,
            mentions,
            binding: OnceCell::new(),
            kinds: RefCell::default(),
        })
    }
}

/// Gathers the declarations of a scope, and gives its statements up to its end. Those of a `block` are not its own.
fn specify<'a>(
    statements: impl IntoIterator<Item = Statement<'a>>,
) -> (Specification<'a>, Vec<Statement<'a>>) {
    let (mut specification, mut body) = (Specification::default(), Vec::new());
    let (mut open_blocks, mut has_run) = (0usize, false);
    for mut statement in statements {
        if has_run && open_blocks == 0 && statement.is_guessed_declaration() {
            statement.kind = Kind::Unknown;
        }
        has_run |= statement.is_executable() && statement.kind != Kind::Unknown;
        let is_nested = open_blocks == 0 && specification.add(&statement);
        match statement.kind {
            Kind::Open(Construct::Group) | Kind::Arm(Construct::Group) | Kind::Close(Construct::Group) => {}
            _ if is_nested => statement.kind = Kind::Irrelevant,
            Kind::Open(Construct::Block) => open_blocks += 1,
            Kind::Close(Construct::Block) => open_blocks = open_blocks.saturating_sub(1),
            Kind::Contains | Kind::EndUnit if open_blocks == 0 => break,
            _ => {}
        }
        body.push(statement);
    }
    (specification, body)
}

struct Parsed<'a> {
    pieces: &'a Pieces<'a>,
    nodes: Nodes<'a>,
}

struct Lowering<'a> {
    outlined: &'a Outlined<'a>,
    context: &'a dyn Context,
    parsed: Option<&'a Parsed<'a>>,
    wanted: Vec<Piece<'a>>,
    builder: Builder,
    result: Option<Expr>,
    /// The constructs around the current statement, outermost first.
    constructs: Vec<constructs::Enclosing<'a>>,
    statement_functions: Vec<&'a str>,
    /// The variables of the implied loops around the current expression.
    implied_variables: Vec<&'a str>,
    depth: usize,
    /// Whether the executable statements have begun. Declarations emit no calls.
    is_executing: bool,
    is_in_macro: bool,
}

impl<'a> Lowering<'a> {
    fn new(outlined: &'a Outlined<'a>, context: &'a dyn Context, parsed: Option<&'a Parsed<'a>>) -> Self {
        Lowering {
            outlined,
            context,
            parsed,
            wanted: Vec::new(),
            builder: Builder::new(Function::default()),
            result: None,
            constructs: Vec::new(),
            statement_functions: Vec::new(),
            implied_variables: Vec::new(),
            depth: 0,
            is_executing: false,
            is_in_macro: false,
        }
    }

    fn definitions(&mut self) -> Vec<Definition> {
        let specification = &self.outlined.scopes[0];
        let mut definitions = match self.outlined.item.is_function() {
            true => vec![Definition::Function(self.function())],
            false => self.module_variables(),
        };
        // The bounds of a field cannot mention the function's locals.
        (self.builder, self.is_executing) = (Builder::new(Function::default()), false);
        definitions
            .extend(specification.records.iter().map(|record| Definition::Record(self.record(record))));
        definitions
    }

    fn function(&mut self) -> Function {
        let Outlined { item, first, last, body, scopes, host, .. } = self.outlined;
        let header = Header::of(first);
        let mut imports: Vec<Name> = Vec::new();
        for module in scopes.iter().flat_map(|scope| &scope.uses).map(|it| it.module.into()) {
            imports.extend((!imports.contains(&module)).then_some(module));
        }
        let declarations = self.declaration_part();
        let name = text::words(first.text).find(|word| word.name == header.name);
        self.builder.function = Function {
            name: item.names[0],
            name_span: self.span(name.map_or(first.text, |word| word.name)),
            owner: item.owner,
            host: *host,
            imports,
            is_main: item.kind == ItemKind::Main,
            last_declaration: self.last_declaration(declarations),
            ..Function::default()
        };
        self.declare_unit(&header);
        self.is_executing = true;
        // What follows a missing `end if` is read as part of the `if`, so nothing in it can be trusted.
        self.distrust_if_unfinished(self.span(first.text));
        body[..declarations].iter().for_each(|statement| self.note_declaration(statement));
        self.statements(&body[declarations..]);
        let end = self.span(last.text);
        self.place_label(last);
        self.distrust_if_unfinished(end);
        std::mem::take(&mut self.builder).finish(self.result.take(), end)
    }

    fn distrust_if_unfinished(&mut self, span: Span) {
        if !self.outlined.is_finished {
            self.builder.emit(Op::Opaque, span);
        }
    }

    /// The node of a piece, unless it has a syntax error.
    fn node(&mut self, piece: Piece<'a>) -> Option<Node<'a>> {
        if self.parsed.is_none() {
            self.wanted.push(piece);
        }
        self.parsed?.nodes.of(piece)
    }

    fn text(&self, node: Node) -> &'a str {
        let text = self.parsed.and_then(|parsed| parsed.pieces.original(node.byte_range()));
        text.unwrap_or(&self.outlined.first.text[..0])
    }

    fn span(&self, part: &str) -> Span {
        self.outlined.unit.span(part)
    }

    fn node_span(&self, node: Node) -> Span {
        self.span(self.text(node))
    }

    /// Whether `part` is written in the unit itself, and not in a file that it includes.
    fn is_own(&self, part: &str) -> bool {
        self.span(part).item.key == self.outlined.item.key
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn unknown(span: Span) -> Expr {
    Expr::new(ExprKind::Unknown, span)
}
