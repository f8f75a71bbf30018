//! Records a file's directives, and leaves tokens whose braces match whichever way each `#if` goes.

use rustc_hash::FxHashMap;

use super::calls::Calls;
use crate::ir::Name;
use crate::syntax::preprocess::{Dialect, Token, tokenize};
use crate::syntax::{Macro, Outline};

/// An `#if` whose `#endif` has not come yet.
#[derive(Default)]
struct Group<'a> {
    /// The current arm's condition without its negation, and the truth that the arm needs of it.
    condition: (&'a str, bool),
    /// Where the current arm starts among the tokens that are kept.
    arm_start: usize,
    /// The current arm is never compiled.
    is_dead: bool,
    /// Nor is the arm that the whole group stands in.
    is_in_dead_arm: bool,
    /// An earlier arm is always compiled.
    is_decided: bool,
    /// An earlier arm has opened or closed a brace for the whole group.
    has_moved_braces: bool,
    is_include_guard: bool,
}

/// Takes the directives and the code under `#if 0` out of `tokens`.
pub fn take(tokens: &mut Vec<Token>, outline: &mut Outline) {
    let mut groups: Vec<Group> = Vec::new();
    let mut assumed = FxHashMap::default();
    let (mut kept, mut is_dead) = (0, false);
    for at in 0..tokens.len() {
        let token = tokens[at];
        let Some((name, rest)) = token.directive() else {
            tokens[kept] = token;
            kept += usize::from(!is_dead);
            continue;
        };
        match name {
            "if" | "ifdef" | "ifndef" => {
                let is_include_guard = kept == 0 && groups.is_empty() && is_include_guard(&tokens[at..]);
                let mut group = Group { is_include_guard, is_in_dead_arm: is_dead, ..Group::default() };
                group.start_arm(kept, name, rest);
                groups.push(group);
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let Some(mut group) = groups.pop() else { continue };
                group.end_arm(&mut tokens[..kept], &mut assumed);
                group.start_arm(kept, name, rest);
                groups.extend((name != "endif").then_some(group));
            }
            "include" if !is_dead => outline.includes.extend(included_path(rest).map(str::to_owned)),
            "define" if !is_dead => {
                add_macro(token, rest, groups.iter().any(|group| !group.is_include_guard), outline);
            }
            _ => {}
        }
        is_dead = groups.last().is_some_and(|group| group.is_dead);
    }
    tokens.truncate(kept);
}

/// The path in the text after `#include`.
pub fn included_path(rest: &str) -> Option<&str> {
    rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

impl<'a> Group<'a> {
    fn start_arm(&mut self, position: usize, directive: &str, condition: &'a str) {
        let condition = condition.split('/').next().unwrap_or_default().trim();
        self.condition = match (directive, condition.strip_prefix('!')) {
            ("else", _) => (self.condition.0, !self.condition.1),
            (_, Some(negated)) => (negated.trim(), false),
            _ => (condition, !directive.ends_with("ndef")),
        };
        self.arm_start = position;
        self.is_dead = self.is_in_dead_arm || self.is_decided || condition == "0";
        self.is_decided |= condition == "1";
    }

    /// Of the arms that open or close a brace, only those of one build keep theirs. `assumed` is that build.
    fn end_arm(&mut self, tokens: &mut [Token], assumed: &mut FxHashMap<&'a str, bool>) {
        let braces = tokens[self.arm_start..].iter_mut().filter(|token| matches!(token.text, "{" | "}"));
        let braces: Vec<_> = braces.collect();
        let moves_braces = braces.iter().map(|token| token.nesting()).sum::<i32>() != 0;
        let (condition, truth) = self.condition;
        if !moves_braces {
            return;
        }
        if !self.has_moved_braces && *assumed.entry(condition).or_insert(truth) == truth {
            self.has_moved_braces = true;
        } else {
            braces.into_iter().for_each(|token| token.text = "");
        }
    }
}

/// Whether the tokens start with `#ifndef X` and `#define X`, and not with a default that ends at once.
fn is_include_guard(tokens: &[Token]) -> bool {
    let directive = |at: usize| tokens.get(at).and_then(Token::directive).unwrap_or_default();
    let ((_, condition), (second, definition)) = (directive(0), directive(1));
    let name = definition.split_whitespace().next().filter(|_| second == "define");
    name.is_some_and(|name| condition.contains(name)) && !matches!(directive(2).0, "endif" | "else")
}

fn add_macro(directive: Token, rest: &str, is_conditional: bool, outline: &mut Outline) {
    let mut origin = directive.span;
    origin.start = origin.end - rest.len() as u32;
    let tokens = tokenize(rest, origin, Dialect::C);
    let Some((name, body)) = tokens.split_first().filter(|(name, _)| name.is_word()) else { return };
    let mut mentions: Vec<_> = body.iter().filter(|token| token.is_word()).map(|token| token.text).collect();
    mentions.sort_unstable();
    mentions.dedup();
    Calls::new(false).find_mpi(body, &mut outline.mpi_calls);
    outline.macros.push(Macro {
        name: name.text.into(),
        definition: name.span.end as usize..origin.end as usize,
        mentions: mentions.into_iter().map(Name::from).collect(),
        is_conditional,
    });
}
