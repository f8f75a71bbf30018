//! Resolves `#if` groups. One that wraps whole statements keeps all its arms; any other keeps one.

use super::super::words::{is_statement_keyword, text_at, text_before};
use crate::ir::{Expr, ExprKind};
use crate::syntax::preprocess::{Assumptions, Kind, Macros, Token, opener};

/// Groups nested deeper than this are dropped, and count as unreadable.
const MAX_DEPTH: usize = 32;

/// In a function, the arms that are kept become an `if` statement. Elsewhere they just follow each other.
pub fn resolve<'a>(tokens: &[Token<'a>], macros: &mut Macros<'a>, is_function: bool) -> Vec<Token<'a>> {
    let assumptions = Assumptions::default();
    let mut resolver = Resolver { macros, assumptions, is_function, has_chosen: false, output: Vec::new() };
    resolver.copy(tokens, 0);
    // The groups before a choice must agree with it too.
    if resolver.has_chosen {
        resolver.output.clear();
        resolver.copy(tokens, 0);
    }
    resolver.output
}

struct Resolver<'m, 'a> {
    macros: &'m mut Macros<'a>,
    assumptions: Assumptions,
    is_function: bool,
    has_chosen: bool,
    output: Vec<Token<'a>>,
}

struct Arm<'t, 'a> {
    directive: Token<'a>,
    condition: Expr,
    tokens: &'t [Token<'a>],
}

impl<'a> Resolver<'_, 'a> {
    fn copy(&mut self, mut tokens: &[Token<'a>], depth: usize) {
        while let Some(&token) = tokens.first() {
            match token.directive().map(|(name, _)| name) {
                Some(name) if name.starts_with("if") => {
                    let (arms, end) = self.read_arms(tokens);
                    if depth < MAX_DEPTH {
                        self.copy_group(arms, &tokens[end - 1..], depth + 1);
                    } else {
                        self.macros.context.exceed(token.span, MAX_DEPTH, "nested `#if`s");
                        self.output.push(token.with_text(crate::syntax::preprocess::OPAQUE));
                    }
                    tokens = &tokens[end..];
                }
                // The item started in an earlier arm of this group.
                Some(name) if name.starts_with("el") => tokens = &tokens[self.read_arms(tokens).1..],
                name => {
                    self.output.extend((name != Some("endif")).then_some(token));
                    tokens = &tokens[1..];
                }
            }
        }
    }

    /// The arms of the group that starts `tokens`, and its end.
    fn read_arms<'t>(&mut self, tokens: &'t [Token<'a>]) -> (Vec<Arm<'t, 'a>>, usize) {
        let (mut arms, mut start, mut depth) = (Vec::new(), 0, 0);
        for at in 1..=tokens.len() {
            let name = tokens.get(at).map_or("endif", |token| token.directive().unwrap_or_default().0);
            if at == tokens.len() || depth == 0 && (name == "endif" || name.starts_with("el")) {
                let directive = tokens[start];
                let condition = self.macros.condition(directive);
                arms.push(Arm { directive, condition, tokens: &tokens[start + 1..at] });
                start = at;
                if name == "endif" {
                    break;
                }
            }
            depth += i32::from(name.starts_with("if")) - i32::from(name == "endif");
        }
        (arms, tokens.len().min(start + 1))
    }

    /// `rest` starts with the group's `#endif`.
    fn copy_group(&mut self, mut arms: Vec<Arm<'_, 'a>>, rest: &[Token<'a>], depth: usize) {
        arms.retain(|arm| self.assumptions.truth(&arm.condition) != Some(false));
        let certain = arms.iter().position(|arm| self.assumptions.truth(&arm.condition).is_some());
        arms.truncate(certain.map_or(usize::MAX, |last| last + 1));
        let Some(first) = arms.first() else { return };
        if certain == Some(0) || arms.iter().all(|arm| code(arm.tokens).next().is_none()) {
            return self.copy(first.tokens, depth);
        }
        if !self.wraps_statements(&arms, &rest[1..]) {
            return self.copy_one_arm(&arms, rest[0], depth);
        }
        if !self.is_function {
            return arms.iter().for_each(|arm| self.copy(arm.tokens, depth));
        }
        for (position, arm) in arms.iter().enumerate() {
            let word = |text| arm.directive.with_text(text);
            self.output.extend((position > 0).then(|| word("else")));
            let mut condition = arm.directive;
            if certain == Some(position) {
                condition.text = "#else";
            }
            self.output.extend([word("if"), word("("), condition, word(")"), word("{")]);
            self.copy(arm.tokens, depth);
            self.output.push(arms.get(position + 1).map_or(rest[0], |next| next.directive).with_text("}"));
        }
    }

    fn copy_one_arm(&mut self, arms: &[Arm<'_, 'a>], last: Token, depth: usize) {
        let has_mpi = |arm: &Arm| arm.tokens.iter().any(|token| token.text.contains("MPI"));
        let is_about_mpi = |arm: &Arm| matches!(arm.condition.kind, ExprKind::Setting(name) if name.contains("MPI") && !name.contains("NO"));
        let by_default = arms.iter().position(|arm| self.assumptions.holds_by_default(&arm.condition));
        let chosen = match last.directive() {
            Some(("endif", _)) => (by_default.filter(|&at| has_mpi(&arms[at])))
                .or_else(|| arms.iter().position(has_mpi))
                .or_else(|| arms.iter().position(is_about_mpi))
                .or(by_default),
            // The item ends within the group, so the outline has followed this arm.
            _ => Some(0),
        };
        for (position, arm) in arms.iter().enumerate().take(chosen.map_or(usize::MAX, |at| at + 1)) {
            self.assumptions.assume(&arm.condition, chosen == Some(position));
        }
        self.has_chosen = true;
        self.copy(chosen.map_or(&[], |at| arms[at].tokens), depth);
    }

    fn wraps_statements(&mut self, arms: &[Arm<'_, 'a>], after: &[Token]) -> bool {
        let continues = |tokens: &[Token]| {
            code(tokens).next().is_some_and(|first| matches!(first.text, "else" | "catch" | "," | ")"))
        };
        let last_code = self.output.iter().rposition(|token| token.kind != Kind::Directive);
        let before = &self.output[..last_code.map_or(0, |at| at + 1)];
        let is_whole = |arm: &Arm<'_, 'a>, macros: &mut Macros<'a>| {
            let tokens: Vec<_> = code(arm.tokens).collect();
            let mut depth = 0;
            let stays_inside = tokens.iter().all(|token| {
                depth += token.nesting();
                depth >= 0
            });
            let is_list = text_at(&tokens, 0) == "{" && tokens.iter().all(|token| token.text != ";");
            let is_balanced = stays_inside && depth == 0 && !is_list;
            tokens.is_empty() || is_balanced && !continues(&tokens) && ends_statement(&tokens, macros)
        };
        (text_before(before, before.len()) == "{" || ends_statement(before, self.macros))
            && !continues(after)
            && arms.iter().all(|arm| is_whole(arm, self.macros))
    }
}

fn code<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = Token<'a>> + 't {
    tokens.iter().filter(|token| token.kind != Kind::Directive).copied()
}

/// Whether a new statement can start after `tokens`. A macro use may be a statement without a `;`.
fn ends_statement<'a>(tokens: &[Token<'a>], macros: &mut Macros<'a>) -> bool {
    let name = match text_before(tokens, tokens.len()) {
        ";" | "}" => return true,
        ":" => return tokens.iter().any(|token| matches!(token.text, "{" | ";")),
        ")" => opener(tokens, tokens.len() - 1).and_then(|open| open.checked_sub(1)),
        _ => tokens.len().checked_sub(1),
    };
    name.is_some_and(|at| {
        matches!(text_before(tokens, at), "" | ";" | "{" | "}")
            && !is_statement_keyword(tokens[at].text)
            && macros.is_macro(tokens[at].text)
    })
}
