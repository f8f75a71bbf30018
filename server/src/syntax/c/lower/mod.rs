//! Turns the tree of one item into IR. Purely syntactic: only locals are resolved.

mod calls;
mod control;
mod declarations;
mod expressions;
mod functions;
mod records;
mod statements;
mod types;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::prepare::prepare;
use crate::ir::*;
use crate::syntax::idioms::idiom_of;
use crate::syntax::preprocess::{Macros, Prepared, Token};
use crate::syntax::{Context, Item, Language, Source};

/// Statements, expressions and types nested deeper than this are [`Op::Opaque`]. hypre has a chain of over 400
/// `else if`s.
const MAX_DEPTH: usize = 1000;

pub fn lower(source: &Source, item: &Item, context: &dyn Context) -> Vec<Definition> {
    let parsed = prepare(source, item, context);
    let root = parsed.tree.root_node();
    let mut lowerer = Lowerer {
        prepared: &parsed.prepared,
        language: parsed.language,
        is_in_function: item.is_function(),
        context,
        macros: Macros::new(context, source, item.range.start),
        code: Builder::new(Function::default()),
        body: Body::default(),
        aliases: FxHashMap::default(),
        definitions: Vec::new(),
        depth: 0,
    };
    if item.is_function() {
        let function = lowerer.function(root, item);
        lowerer.definitions.insert(0, Definition::Function(function));
    } else {
        children(root).into_iter().for_each(|node| lowerer.global(node));
    }
    lowerer.definitions
}

struct Lowerer<'a> {
    prepared: &'a Prepared<'a>,
    language: Language,
    is_in_function: bool,
    context: &'a dyn Context,
    macros: Macros<'a>,
    code: Builder,
    body: Body,
    /// The typedefs inside the function, which are substituted, each with the number of typedefs that went into it.
    aliases: FxHashMap<Name, (Type, usize)>,
    definitions: Vec<Definition>,
    depth: usize,
}

/// Where lowering stands within one function or lambda.
#[derive(Default)]
struct Body {
    breaks: Vec<Label>,
    continues: Vec<Label>,
    /// The label of each `case`, by its node.
    cases: FxHashMap<usize, Label>,
    /// The locals from this one on belong to the innermost block.
    block_start: usize,
    /// The statements here come from a macro's body, so they stay out of the statement table.
    is_in_macro: bool,
}

impl<'a> Lowerer<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.prepared.text.get(node.byte_range()).unwrap_or_default()
    }

    fn span(&self, node: Node) -> Span {
        self.prepared.span(node.byte_range())
    }

    /// The span of the last token, such as the `}` of a block.
    fn end_span(&self, node: Node) -> Span {
        self.prepared.span(node.end_byte().saturating_sub(1)..node.end_byte())
    }

    fn tokens(&self, node: Node) -> &'a [Token<'a>] {
        &self.prepared.tokens[self.prepared.positions(node.byte_range())]
    }

    fn idiom(&self, node: Node) -> Option<Idiom> {
        self.is_in_function.then(|| idiom_of(self.language, node, &self.prepared.text))?
    }

    fn emit(&mut self, op: Op, node: Node) {
        self.code.emit(op, self.span(node));
    }

    /// Runs `lower` one level deeper. If it cannot read `node`, or the limit is reached, emits [`Op::Opaque`].
    fn guarded<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.note_too_deep(node);
        }
        let result = if self.depth <= MAX_DEPTH { lower(self) } else { None };
        self.depth -= 1;
        if result.is_none() {
            self.emit(Op::Opaque, node);
        }
        result
    }

    fn note_too_deep(&self, node: Node) {
        self.context.exceed(self.span(node), MAX_DEPTH, "levels of nesting");
    }

    /// Runs `lower` in a block, whose locals die at the end of `node`.
    fn scoped<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body.block_start, self.code.function.locals.len());
        self.code.open_scope();
        let result = lower(self);
        self.code.close_scope(self.end_span(node));
        self.body.block_start = outer;
        result
    }

    /// Runs `lower` as a full expression, whose temporaries die with it.
    fn with_temporaries<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.code.open_temporaries();
        let result = lower(self);
        self.code.close_scope(self.span(node));
        result
    }

    /// The last part of a name, without template arguments, and the part before it.
    fn qualified(&self, mut node: Node) -> (Option<&'a str>, &'a str) {
        let mut scope = None;
        while let Some(name) =
            field(node, "name").or_else(|| first_child(node).filter(|_| node.kind() == "dependent_name"))
        {
            if let Some(outer) = field(node, "scope") {
                scope = Some(self.text(field(outer, "name").unwrap_or(outer)));
            }
            node = name;
        }
        (scope, self.text(node))
    }

    /// Whether a name starts with `MPI::`.
    fn is_in_mpi_namespace(&self, node: Node) -> bool {
        let mut words = self.tokens(node).iter().map(|token| token.text).skip_while(|&text| text == "::");
        words.next() == Some("MPI") && words.next() == Some("::")
    }
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn first_child(node: Node) -> Option<Node> {
    node.named_child(0)
}

fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn operator(node: Node<'_>) -> &str {
    field(node, "operator").map_or("", |operator| operator.kind())
}

fn without_parentheses(mut node: Node) -> Node {
    while let Some(inner) = first_child(node).filter(|_| node.kind() == "parenthesized_expression") {
        node = inner;
    }
    node
}
