//! Finds where a function or a class ends, even while one of its braces is missing.

use super::super::words::text_at;
use crate::syntax::line_start;
use crate::syntax::preprocess::Token;

pub struct Braces<'t, 'a> {
    text: &'a str,
    tokens: &'t [Token<'a>],
    is_balanced: bool,
}

fn nesting(token: &Token) -> i32 {
    i32::from(token.text == "{") - i32::from(token.text == "}")
}

impl<'t, 'a> Braces<'t, 'a> {
    pub fn new(text: &'a str, tokens: &'t [Token<'a>]) -> Self {
        Braces { text, tokens, is_balanced: tokens.iter().map(nesting).sum::<i32>() == 0 }
    }

    /// Just past the block at `open`, which belongs to the item at `start`.
    pub fn block_end(&self, start: usize, open: usize) -> usize {
        let mut depth = 0;
        let close = self.tokens[open..].iter().position(|token| {
            depth += nesting(token);
            depth == 0
        });
        let by_count = close.map(|length| open + length + 1);
        match by_count {
            Some(end) if self.is_balanced || !self.tokens[open + 1..end].iter().any(|it| it.starts_line) => {
                end
            }
            _ => self.end_by_layout(start, open, by_count),
        }
    }

    /// Trusts that only the item's own `}` and the next item stand as far left as the item does.
    fn end_by_layout(&self, start: usize, open: usize, by_count: Option<usize>) -> usize {
        let margin = self.indentation(&self.tokens[start]);
        let is_at_margin =
            |&at: &usize| self.tokens[at].starts_line && self.indentation(&self.tokens[at]) <= margin;
        let is_label = |at: usize| text_at(self.tokens, at + 1) == ":";
        let mut at_margin = (open + 1..self.tokens.len()).filter(is_at_margin);
        // The count stands if the layout agrees with it, or if the body is not indented at all.
        if let Some(end) = by_count
            && (is_at_margin(&(open + 1))
                || at_margin.clone().find(|&at| self.tokens[at].text == "}") == Some(end - 1))
        {
            return end;
        }
        let end = at_margin.find_map(|at| match self.tokens[at] {
            Token { text: "}", .. } => Some(at + 1),
            token => (token.is_word() && !is_label(at)).then_some(at),
        });
        end.unwrap_or(self.tokens.len())
    }

    fn indentation(&self, token: &Token) -> usize {
        let line = &self.text[line_start(self.text, token.span.start as usize)..];
        line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}
