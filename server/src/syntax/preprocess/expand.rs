//! Replaces macros by their bodies.

use super::macros::Definition;
use super::{Kind, Macros, Prepared, Token};
use crate::ir::Name;

/// The word that stands for text that could not be read. Front ends lower it to [`crate::ir::Op::Opaque`].
pub const OPAQUE: &str = "__opaque";

/// The most tokens that expansion may make in one item. Further macro uses become [`OPAQUE`].
const MAX_TOKENS: usize = 400_000;
/// The most macros that may be in expansion at once, counting those whose arguments are.
const MAX_DEPTH: usize = 64;

impl<'a> Macros<'a> {
    /// Directives are passed on.
    pub fn expand(&mut self, tokens: Vec<Token<'a>>) -> Vec<Token<'a>> {
        Expansion { macros: self, active: Vec::new() }.run(tokens)
    }
}

struct Expansion<'m, 'a> {
    macros: &'m mut Macros<'a>,
    /// The macros being expanded, each with the number of pending tokens that come after its body.
    active: Vec<(&'a str, usize)>,
}

impl<'a> Expansion<'_, 'a> {
    fn run(&mut self, mut pending: Vec<Token<'a>>) -> Vec<Token<'a>> {
        let mut output = Vec::with_capacity(pending.len());
        let outer = self.active.len();
        pending.reverse();
        while let Some(mut token) = pending.pop() {
            while self.active[outer..].last().is_some_and(|&(_, after)| pending.len() < after) {
                self.active.pop();
            }
            if let Some(("define" | "undef", _)) = token.directive() {
                self.pass_directive(token);
            }
            token.is_final |= self.active.iter().any(|&(name, _)| name == token.text);
            match self.replace(token, &mut pending) {
                Some(replacement) => {
                    self.active.push((token.text, pending.len()));
                    pending.extend(replacement.into_iter().rev());
                }
                None => output.push(token),
            }
        }
        self.active.truncate(outer);
        output
    }

    fn pass_directive(&mut self, directive: Token) {
        let source = self.macros.source;
        if let Some(range) = source.range(directive.span).filter(|_| directive.span.item.file == source.id) {
            self.macros.advance_to(range.end);
        }
    }

    /// What `name` stands for if it starts a macro use, whose other tokens are then taken from `pending`.
    fn replace(&mut self, name: Token<'a>, pending: &mut Vec<Token<'a>>) -> Option<Vec<Token<'a>>> {
        if !name.is_word() || name.is_final {
            return None;
        }
        let definition = self.macros.definition(name.text)?;
        let (arguments, last) = match definition.parameters {
            Some(_) => take_arguments(&definition, pending)?,
            None => (Vec::new(), name),
        };
        let outer = name.outer_span().to(last.outer_span());
        let whole =
            Token { span: name.span.to(last.span), macro_use: Some((outer.start, outer.end)), ..name };
        let body = self.substitute(&definition, &arguments, whole);
        let mut body = body.unwrap_or_else(|| vec![whole.with_text(OPAQUE)]);
        for (position, token) in body.iter_mut().enumerate() {
            token.macro_use = whole.macro_use;
            token.starts_line = position == 0 && name.starts_line;
        }
        Some(body)
    }

    /// The body with its arguments put in, or `None` past the limits.
    fn substitute(
        &mut self,
        definition: &Definition<'a>,
        arguments: &[Vec<Token<'a>>],
        whole: Token<'a>,
    ) -> Option<Vec<Token<'a>>> {
        if self.active.len() >= MAX_DEPTH {
            self.macros.context.exceed(whole.span, MAX_DEPTH, "nested macros");
            return None;
        }
        self.spend(0, whole)?;
        let body = &definition.body;
        let text_at = |at: usize| body.get(at).map_or("", |token| token.text);
        let argument_at = |at: usize| {
            let position = definition.parameters.as_ref()?.iter().position(|&it| it == text_at(at))?;
            Some(arguments.get(position).cloned().unwrap_or_default())
        };
        let mut output: Vec<Token> = Vec::new();
        // Where the left operand of a `##` starts in the output. It may be empty.
        let mut operand = 0;
        for (at, token) in body.iter().enumerate() {
            let before = text_at(at.wrapping_sub(1));
            let mut part = match argument_at(at) {
                Some(argument) if before == "#" => vec![self.coin(&quote(argument), whole)?],
                Some(argument) if before == "##" || text_at(at + 1) == "##" => argument,
                Some(argument) => {
                    self.spend(argument.len(), whole)?;
                    self.run_argument(argument)
                }
                None if matches!(token.text, "#" | "##") => continue,
                None => vec![Token { span: whole.span, ..*token }],
            };
            self.spend(part.len() + 1, whole)?;
            if before != "##" {
                operand = output.len();
            } else if let Some(left) = output[operand..].last_mut() {
                match (left.text, part.first()) {
                    // `, ## __VA_ARGS__` drops the comma when there are no arguments.
                    (",", None) => drop(output.pop()),
                    (",", _) | (_, None) => {}
                    _ => *left = self.coin(&[left.text, part.remove(0).text].concat(), whole)?,
                }
            }
            output.append(&mut part);
            operand = operand.min(output.len());
        }
        Some(output)
    }

    fn spend(&mut self, tokens: usize, whole: Token) -> Option<()> {
        self.macros.spent += tokens;
        if self.macros.spent > MAX_TOKENS {
            self.macros.context.exceed(whole.span, MAX_TOKENS, "tokens from macros");
            return None;
        }
        Some(())
    }

    /// A new token. A long one counts as many, since `#` and `##` can double a text at each level.
    fn coin(&mut self, text: &str, whole: Token<'a>) -> Option<Token<'a>> {
        self.spend(text.len() / 8, whole)?;
        Some(whole.with_text(Name::from(text).as_str()))
    }

    fn run_argument(&mut self, argument: Vec<Token<'a>>) -> Vec<Token<'a>> {
        // The entry without a name only counts towards the depth.
        self.active.push(("", 0));
        let expanded = self.run(argument);
        self.active.pop();
        expanded
    }
}

/// Takes `(a, b)` from the end of `pending`, which is reversed. Gives the arguments and the `)`.
fn take_arguments<'a>(
    definition: &Definition,
    pending: &mut Vec<Token<'a>>,
) -> Option<(Vec<Vec<Token<'a>>>, Token<'a>)> {
    pending.last().filter(|token| token.text == "(")?;
    let count = definition.parameters.as_ref()?.len();
    let (mut arguments, mut depth) = (vec![Vec::new()], 0);
    for (at, &token) in pending.iter().enumerate().rev().skip(1) {
        match token.text {
            ")" if depth == 0 => {
                pending.truncate(at);
                return Some((arguments, token));
            }
            "," if depth == 0 && !(definition.is_variadic && arguments.len() == count) => {
                arguments.push(Vec::new());
                continue;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        arguments.last_mut()?.push(token);
    }
    None
}

fn quote(mut tokens: Vec<Token>) -> String {
    tokens.retain(|token| token.kind != Kind::Directive);
    format!("{:?}", Prepared::new(tokens).text)
}
