//! Parses an item, and rewrites the parts that have errors. Most are uses of macros that the project does not
//! define. A repair is kept only if the errors fall.

use std::ops::Range;

use super::super::words::*;
use super::Parsed;
use crate::syntax::preprocess::{Kind, OPAQUE, Prepared, Token, closer, opener, split_commas};
use crate::syntax::{Item, Language, TreeCache, parse};

/// Rewrites one fragment: the tokens up to and including a `;`, `{` or `}`.
type Repair = for<'a> fn(&[Token<'a>]) -> Option<Vec<Token<'a>>>;

const REPAIRS: [Repair; 7] = [
    enclose_assignments,
    end_macro_statement,
    open_macro_block,
    open_lambda,
    drop_qualifiers,
    wrap_type_arguments,
    enclose_declaration,
];

/// How often to give up on fragments. An error can hide the next one.
const MAX_GIVING_UP: usize = 4;

pub fn parse_and_repair<'a>(
    tokens: Vec<Token<'a>>,
    language: Language,
    item: &Item,
    cache: Option<&'a TreeCache>,
) -> Parsed<'a> {
    let mut best = Attempt::new(tokens, language, item, cache);
    if !best.errors.is_empty() && language == Language::C {
        best.keep_if_better(Attempt::new(best.parsed.prepared.tokens.clone(), Language::Cpp, item, None));
    }
    for repair in REPAIRS {
        best.try_repair(item, |fragment, _| repair(fragment));
    }
    if item.is_function() {
        let name = item.names[0].as_str();
        best.try_repair(item, |head, start| (start == 0).then(|| add_result_type(head, name))?);
        best.try_repair(item, |head, start| (start == 0).then(|| simplify_head(head, name))?);
        best.try_repair(item, |head, start| (start == 0).then(|| replace_head(head))?);
    }
    for _ in 0..MAX_GIVING_UP {
        if !best.try_repair(item, |fragment, start| (start > 0).then(|| give_up(fragment, item))?) {
            break;
        }
    }
    best.parsed
}

struct Attempt<'a> {
    cache: Option<&'a TreeCache>,
    parsed: Parsed<'a>,
    /// The positions of the tokens that the parser could not place, in order.
    errors: Vec<usize>,
}

impl<'a> Attempt<'a> {
    fn new(tokens: Vec<Token<'a>>, language: Language, item: &Item, cache: Option<&'a TreeCache>) -> Self {
        let prepared = Prepared::new(tokens);
        let tree = parse::parse(language, &prepared.text, item, cache);
        let parsed = Parsed { prepared, tree, language };
        Attempt { errors: find_errors(&parsed, item), parsed, cache }
    }

    fn keep_if_better(&mut self, other: Self) -> bool {
        let is_better = other.errors.len() < self.errors.len();
        if is_better {
            *self = other;
        }
        is_better
    }

    /// Gives `repair` each fragment that has an error, with its position.
    fn try_repair(
        &mut self,
        item: &Item,
        repair: impl Fn(&[Token<'a>], usize) -> Option<Vec<Token<'a>>>,
    ) -> bool {
        if self.errors.is_empty() {
            return false;
        }
        let tokens = &self.parsed.prepared.tokens;
        let (mut repaired, mut has_changed) = (Vec::with_capacity(tokens.len()), false);
        for range in fragments(tokens) {
            let next_error = self.errors.get(self.errors.partition_point(|&at| at < range.start));
            let has_error = next_error.is_some_and(|at| range.contains(at));
            let replacement = has_error.then(|| repair(&tokens[range.clone()], range.start)).flatten();
            has_changed |= replacement.is_some();
            repaired.extend_from_slice(replacement.as_deref().unwrap_or(&tokens[range]));
        }
        has_changed && self.keep_if_better(Attempt::new(repaired, self.parsed.language, item, self.cache))
    }
}

fn find_errors(Parsed { prepared, tree, .. }: &Parsed, item: &Item) -> Vec<usize> {
    let root = tree.root_node();
    let is_function = root.child(0).is_some_and(|first| first.kind() == "function_definition");
    let mut errors = Vec::from_iter((item.is_function() && !is_function).then_some(0));
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        for child in node.children(&mut node.walk()) {
            let first = || prepared.positions(child.byte_range()).start;
            if child.is_missing() {
                errors.push(prepared.positions(child.start_byte().saturating_sub(1)..0).start);
            } else if child.has_error() && child.child_count() > 0 {
                pending.push(child);
            } else if child.is_error() || node.is_error() && !child.kind().ends_with("statement") {
                errors.push(first());
            }
        }
    }
    if item.is_function() {
        let misread =
            fragments(&prepared.tokens).skip(1).filter(|it| is_misread(&prepared.tokens[it.clone()]));
        errors.extend(misread.map(|fragment| fragment.start));
    }
    errors.sort_unstable();
    errors
}

/// `FOREACH(i) { }` parses as a nested function, and `BEGIN` above `x = 1;` as a declaration.
fn is_misread(fragment: &[Token]) -> bool {
    let is_above_word = fragment.get(1).is_some_and(|next| next.starts_line && next.is_word());
    is_above_word && end_macro_statement(fragment).is_some() || open_macro_block(fragment).is_some()
}

fn fragments(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut at) = (0, 0);
    std::iter::from_fn(move || {
        while !matches!(text_at(tokens, at), ";" | "{" | "}" | "") {
            let header_end = (tokens[at].text == "for").then(|| closer(tokens, at + 1)).flatten();
            at = header_end.unwrap_or(at + 1);
        }
        at = tokens.len().min(at + 1);
        Some(std::mem::replace(&mut start, at)..at).filter(|range| !range.is_empty())
    })
}

/// The end of the `NAME` or `NAME(...)` that starts `tokens`.
fn macro_use_end(tokens: &[Token]) -> Option<usize> {
    tokens
        .first()
        .filter(|it| it.is_word() && !is_statement_keyword(it.text) && !is_type_keyword(it.text))?;
    if text_at(tokens, 1) == "(" { closer(tokens, 1).map(|close| close + 1) } else { Some(1) }
}

/// Adds the `;` after macros that stand on lines of their own.
fn end_macro_statement<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let (mut output, mut rest) = (Vec::new(), fragment);
    while let Some(end) = macro_use_end(rest)
        && (end > 1 || looks_like_macro(rest[0].text))
        && !is_loop_macro(rest[0].text)
        && rest.get(end).is_some_and(|next| next.text == "}" || next.starts_line && next.text != "{")
    {
        output.extend(rest[..end].iter().copied().chain([rest[end - 1].with_text(";")]));
        rest = &rest[end..];
    }
    (!output.is_empty()).then(|| [&output, rest].concat())
}

fn is_loop_macro(name: &str) -> bool {
    ["for", "loop", "each"].iter().any(|part| name.to_ascii_lowercase().contains(part))
}

/// Makes `FOREACH(i) statement` a loop and `SECTION("a") { }` a conditional.
fn open_macro_block<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let end = macro_use_end(fragment).filter(|&end| end > 1)?;
    let (name, next) = (fragment[0], fragment.get(end)?);
    let keyword = match next.text {
        _ if (next.text == "{" || next.is_word()) && is_loop_macro(name.text) => "while",
        "{" => "if",
        _ => return None,
    };
    let (open, close) = ([keyword, "("].map(|it| name.with_text(it)), [fragment[end - 1].with_text(")")]);
    Some([&open, &fragment[..end], &close, &fragment[end..]].concat())
}

/// Makes a lambda of `f(n, LAMBDA(int i) {`.
fn open_lambda<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let [.., Token { text: ")", .. }, Token { text: "{", .. }] = fragment else { return None };
    let name = opener(fragment, fragment.len() - 2)?.checked_sub(1)?;
    let is_value =
        matches!(text_before(fragment, name), "," | "(" | "=") && looks_like_macro(fragment[name].text);
    let captures = ["[", "]"].map(|text| fragment[name].with_text(text));
    is_value.then(|| [&fragment[..name], &captures, &fragment[name + 1..]].concat())
}

/// The C++ grammar takes no `(a = b, c)`, but it takes `((a = b), c)`.
fn enclose_assignments<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let mut output = fragment.to_vec();
    for open in (0..fragment.len()).rev().filter(|&at| fragment[at].text == "(") {
        let Some(close) = closer(&output, open) else { continue };
        let first = split_commas(&output[open + 1..close]).next()?;
        let end = open + 1 + first.len();
        if end < close
            && first.iter().any(|token| token.text == "=")
            && !is_name(fragment, open.wrapping_sub(1))
        {
            output.insert(end, output[end - 1].with_text(")"));
            output.insert(open + 1, output[open + 1].with_text("("));
        }
    }
    (output.len() > fragment.len()).then_some(output)
}

/// The grammars take no declaration as the body of an `if`.
fn enclose_declaration<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let [Token { text: "if", .. }, .., last @ Token { text: ";", .. }] = fragment else { return None };
    let (head, body) = fragment.split_at(closer(fragment, 1)? + 1);
    Some([head, &[body.first()?.with_text("{")], body, &[last.with_text("}")]].concat())
}

/// Drops the macros in `EXPORT int f(double *RESTRICT x) NOTHROW`.
fn drop_qualifiers<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let is_word =
        |token: Option<&Token>| token.is_some_and(|it| it.is_word() && !is_statement_keyword(it.text));
    let mut output: Vec<Token> = Vec::new();
    for (at, token) in fragment.iter().enumerate() {
        let before = |distance: usize| output.len().checked_sub(distance).map(|it| &output[it]);
        let previous = text_before(&output, output.len());
        let is_before_name = is_word(fragment.get(at + 1));
        let is_before_type = is_before_name
            && (is_word(fragment.get(at + 2)) || matches!(text_at(fragment, at + 2), "*" | "&" | "::" | "<"));
        let is_after_type = matches!(previous, "*" | "&" | ">") || is_word(before(1)) && previous != "const";
        let is_after_name =
            is_word(before(1)) && (is_word(before(2)) || before(2).is_some_and(|it| it.text == "*"));
        let is_after_head = previous == ")" && matches!(text_at(fragment, at + 1), "{" | ";");
        let is_extra = is_before_type || is_before_name && is_after_type || is_after_name || is_after_head;
        if !(is_extra && looks_like_macro(token.text) && text_at(fragment, at + 1) != "(") {
            output.push(*token);
        }
    }
    (output.len() < fragment.len()).then_some(output)
}

/// Writes `NEW(double *, n)` as `NEW(sizeof(double *), n)`.
fn wrap_type_arguments<'a>(fragment: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    let is_type = |part: &[Token]| {
        part.iter().all(|token| token.is_word() || matches!(token.text, "*" | "::"))
            && (is_type_keyword(text_at(part, 0)) || text_before(part, part.len()) == "*")
    };
    let mut output = fragment.to_vec();
    for open in (1..fragment.len()).rev().filter(|&at| fragment[at].text == "(") {
        if macro_use_end(&fragment[open - 1..=open - 1]).is_some() {
            let close = closer(&output, open)?;
            let mut arguments = Vec::new();
            for part in split_commas(&output[open + 1..close]).filter(|part| !part.is_empty()) {
                let [sizeof, left, right, comma] =
                    ["sizeof", "(", ")", ","].map(|it| [part[0].with_text(it)]);
                let wrapped = [&sizeof, &left, part, &right].concat();
                arguments.extend(if is_type(part) { &wrapped } else { part }.iter().chain(&comma));
            }
            arguments.pop();
            output.splice(open + 1..close, arguments);
        }
    }
    (output.len() > fragment.len()).then_some(output)
}

/// Old C leaves out a result type of `int`.
fn add_result_type<'a>(head: &[Token<'a>], name: &str) -> Option<Vec<Token<'a>>> {
    (head[0].text == name && !looks_like_macro(name)).then(|| [&[head[0].with_text("int")], head].concat())
}

/// Keeps only the name and the parameters of a function's head.
fn simplify_head<'a>(head: &[Token<'a>], name: &str) -> Option<Vec<Token<'a>>> {
    let at = head.iter().position(|token| token.text == name)?;
    let open = at + head[at..].iter().position(|token| token.text == "(")?;
    let parameters = &head[open..=closer(head, open)?];
    let body = head.last().filter(|token| token.text == "{" && parameters[1].kind != Kind::Quoted)?;
    Some([&[head[0].with_text("void"), head[at]], parameters, &[*body]].concat())
}

/// Drops the parameters too. Their names are then unresolved, so the function starts with an unreadable step.
fn replace_head<'a>(head: &[Token<'a>]) -> Option<Vec<Token<'a>>> {
    head.last().filter(|token| token.text == "{")?;
    let is_test_case = head.windows(2).any(|pair| pair[0].text == "(" && pair[1].kind == Kind::Quoted);
    let words =
        ["void", "f", "(", ")", "{"].into_iter().chain([OPAQUE, ";"].into_iter().filter(|_| !is_test_case));
    Some(words.map(|text| head[0].with_text(text)).collect())
}

/// Replaces a fragment by an unreadable statement, or by no member of a class. Its brace stays.
fn give_up<'a>(fragment: &[Token<'a>], item: &Item) -> Option<Vec<Token<'a>>> {
    let (&last, rest) = fragment.split_last()?;
    let mut words = if item.is_function() { vec![rest.first()?.with_text(OPAQUE)] } else { Vec::new() };
    words.push(last.with_text(";"));
    words.extend((last.text != ";").then_some(last));
    Some(words)
}
