//! Turns the text of one item into a tree: resolves directives, expands macros, and repairs what is left.
//!
//! Two kinds of directive stay among the tokens, for lowering to read: an `#if` as the condition of an `if`
//! statement, and a `#pragma omp` as a label.

mod ambiguities;
mod groups;
mod repair;
mod simplify;

use std::ops::Range;

use tree_sitter::Tree;

pub use self::ambiguities::LESS_THAN;
pub use self::simplify::{TYPE_WRAPPER, UNNAMED, openmp_construct};
use super::outline::included_path;
use crate::syntax::preprocess::{Dialect, Macros, Prepared, Token, tokenize};
use crate::syntax::{Context, Item, Language, Source};

/// How many files deep an `#include` inside an item is followed, and how many tokens they may add up to.
const MAX_INCLUDE_DEPTH: usize = 4;
const MAX_INCLUDED_TOKENS: usize = 200_000;

pub struct Parsed<'a> {
    pub prepared: Prepared<'a>,
    pub tree: Tree,
    pub language: Language,
}

pub fn prepare<'a>(source: &'a Source, item: &Item, context: &'a dyn Context) -> Parsed<'a> {
    let mut macros = Macros::new(context, source, item.range.start);
    let mut tokens = Vec::new();
    splice_includes(own_tokens(source, item), context, MAX_INCLUDE_DEPTH, &mut tokens);
    let mut tokens = groups::resolve(&tokens, &mut macros, item.is_function());
    // Another build may have a macro in place of this function.
    let head = tokens.iter_mut().skip(1).take_while(|token| item.is_function() && token.text != "{");
    head.filter(|token| item.names[0] == token.text).for_each(|token| token.is_final = true);
    let mut tokens = simplify::simplify(&macros.expand(tokens), item.is_function());
    if item.is_function() {
        tokens = ambiguities::resolve(&tokens, source.language, context);
    }
    repair::parse_and_repair(tokens, source.language, item, context.trees())
}

/// The tokens of an item, without the methods that are items of their own.
fn own_tokens<'a>(source: &'a Source, item: &Item) -> Vec<Token<'a>> {
    let read = |range: Range<usize>| {
        tokenize(&source.text[range.clone()], source.span(Some(item), range), Dialect::C)
    };
    let (mut tokens, mut from) = (Vec::new(), item.range.start);
    for method in source.outline.inside(item) {
        if method.is_function() && from <= method.range.start {
            // The head stays, as a prototype, to tell whether the method is virtual.
            let mut head = read(from..method.range.end);
            let start = (method.range.start - item.range.start) as u32;
            let is_past_head = |token: &Token| token.span.start > start && matches!(token.text, "{" | ":");
            if let Some(end) = head.iter().position(is_past_head) {
                head[end] = head[end].with_text(";");
                head.truncate(end + 1);
            }
            tokens.append(&mut head);
            from = method.range.end;
        }
    }
    tokens.extend(read(from..item.range.end));
    tokens
}

fn splice_includes<'a>(
    tokens: Vec<Token<'a>>,
    context: &'a dyn Context,
    depth: usize,
    output: &mut Vec<Token<'a>>,
) {
    for token in tokens {
        let Some(("include", rest)) = token.directive() else {
            output.push(token);
            continue;
        };
        let Some(file) = included_path(rest).and_then(|it| context.include(it)) else { continue };
        if depth == 0 {
            context.exceed(token.span, MAX_INCLUDE_DEPTH, "nested includes in a function");
        } else if output.len() >= MAX_INCLUDED_TOKENS {
            context.exceed(token.span, MAX_INCLUDED_TOKENS, "included tokens in a function");
        } else {
            let included = tokenize(&file.text, file.span(None, 0..0), Dialect::C);
            splice_includes(included, context, depth - 1, output);
        }
    }
}
