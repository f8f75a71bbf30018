//! Splits text into preprocessing tokens. Comments are dropped.

use memchr::{memchr, memmem};

use crate::ir::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    /// Has `!` comments, and no escapes in strings. `//` is an operator.
    Fortran,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character. Without its closing quote, it ends with its line.
    Quoted,
    Punctuation,
    /// A whole line that starts with `#`.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// Where the user wrote it, or else the use of the macro whose body holds it.
    pub span: Span,
    /// The start and end of the outermost macro use that it came from.
    pub macro_use: Option<(u32, u32)>,
    pub starts_line: bool,
    /// It is never expanded, as when it names the macro that it came from.
    pub is_final: bool,
}

impl<'a> Token<'a> {
    /// A token that stands in the same place as this one.
    pub fn with_text(self, text: &'a str) -> Token<'a> {
        let kind = text.bytes().next().map_or(Kind::Punctuation, kind_of);
        Token { text, kind, ..self }
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    /// The name of a directive, and the text after it.
    pub fn directive(&self) -> Option<(&'a str, &'a str)> {
        let line = (self.kind == Kind::Directive).then(|| self.text[1..].trim_start())?;
        Some(line.split_at(line.bytes().take_while(u8::is_ascii_alphabetic).count()))
    }

    /// 1 for an opening bracket of any shape, -1 for a closing one, and otherwise 0.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// The position of the bracket that closes the one at `open`.
pub fn closer(tokens: &[Token], open: usize) -> Option<usize> {
    first_balanced(tokens, open..tokens.len())
}

/// The position of the bracket that the one at `close` closes.
pub fn opener(tokens: &[Token], close: usize) -> Option<usize> {
    first_balanced(tokens, (0..=close).rev())
}

fn first_balanced(tokens: &[Token], mut positions: impl Iterator<Item = usize>) -> Option<usize> {
    let mut depth = 0;
    positions.find(|&at| {
        depth += tokens[at].nesting();
        depth == 0
    })
}

/// The parts between the commas that are outside all brackets.
pub fn split_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += token.nesting();
        depth == 0 && token.text == ","
    })
}

/// The tokens of `text`, which starts where `origin` does.
pub fn tokenize(text: &str, origin: Span, dialect: Dialect) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    let mut tokens = Vec::with_capacity(text.len() / 6);
    let (mut at, mut starts_line) = (0, true);
    while let Some(&first) = bytes.get(at) {
        let start = at;
        let mut kind = kind_of(first);
        at += 1;
        match (first, bytes.get(at).copied().unwrap_or_default()) {
            (b'\n', _) => starts_line = true,
            (..=b' ', _) => at = skip(bytes, at, |byte| byte == b' '),
            (b'\\', _) => at = skip(bytes, at, |byte| byte.is_ascii_whitespace()),
            (b'/', b'*') => at = comment_end(bytes, start),
            (b'/', b'/') if dialect == Dialect::C => at = line_end(bytes, at),
            (b'!', _) if dialect == Dialect::Fortran => at = line_end(bytes, at),
            pair => {
                (kind, at) = match kind {
                    Kind::Word => word_end(bytes, start, dialect),
                    Kind::Number => (kind, number_end(bytes, at, dialect)),
                    Kind::Quoted => (kind, quote_end(bytes, start, dialect)),
                    _ if first == b'#' && starts_line => (Kind::Directive, directive_end(bytes, at)),
                    _ => (kind, at + usize::from(is_operator(pair))),
                };
                let span =
                    Span { start: origin.start + start as u32, end: origin.start + at as u32, ..origin };
                let text = &text[start..at];
                tokens.push(Token { text, kind, span, macro_use: None, starts_line, is_final: false });
                starts_line = false;
            }
        }
    }
    tokens
}

fn kind_of(first: u8) -> Kind {
    match first {
        b'0'..=b'9' => Kind::Number,
        b'"' | b'\'' => Kind::Quoted,
        _ if is_word_byte(first) => Kind::Word,
        _ => Kind::Punctuation,
    }
}

fn is_word_byte(byte: u8) -> bool {
    // Most bytes of a project come here, and a table is twice as quick as the comparisons.
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$' | 0x80..);
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Other operators of two characters stay two tokens, which [`super::Prepared`] joins again.
fn is_operator(pair: (u8, u8)) -> bool {
    matches!(
        pair,
        (b'=' | b'!' | b'<' | b'>', b'=')
            | (b':', b':')
            | (b'-', b'>')
            | (b'#', b'#')
            | (b'&', b'&')
            | (b'|', b'|')
            | (b'<', b'<')
    )
}

fn skip(bytes: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    bytes[from..].iter().position(|&byte| !accept(byte)).map_or(bytes.len(), |length| from + length)
}

fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |length| from + length)
}

/// A comment that is never closed is being typed, and costs only its line.
fn comment_end(bytes: &[u8], start: usize) -> usize {
    let body = start + 2;
    let close = memchr::memchr_iter(b'/', &bytes[body..]).find(|&at| at > 0 && bytes[body + at - 1] == b'*');
    close.map_or_else(|| line_end(bytes, start), |at| body + at + 1)
}

/// A word, or a string with a prefix.
fn word_end(bytes: &[u8], start: usize, dialect: Dialect) -> (Kind, usize) {
    let end = skip(bytes, start, is_word_byte);
    if dialect == Dialect::Fortran || !matches!(bytes.get(end), Some(b'"' | b'\'')) {
        return (Kind::Word, end);
    }
    match &bytes[start..end] {
        b"R" | b"LR" | b"uR" | b"UR" | b"u8R" => {
            let open = skip(bytes, end + 1, |byte| byte != b'(' && byte != b'\n');
            let close = [b")", &bytes[end + 1..open], b"\""].concat();
            let found = memmem::find(&bytes[open..], &close);
            (Kind::Quoted, found.map_or_else(|| line_end(bytes, end), |at| open + at + close.len()))
        }
        b"L" | b"u" | b"U" | b"u8" => (Kind::Quoted, quote_end(bytes, end, dialect)),
        _ => (Kind::Word, end),
    }
}

fn number_end(bytes: &[u8], from: usize, dialect: Dialect) -> usize {
    let mut at = skip(bytes, from, is_word_byte);
    while dialect == Dialect::C && matches!(bytes[at..], [b'.', ..] | [b'\'', b'0'..=b'9', ..]) {
        at = skip(bytes, at + 1, is_word_byte);
    }
    at
}

fn quote_end(bytes: &[u8], start: usize, dialect: Dialect) -> usize {
    let mut at = start + 1;
    loop {
        at += match bytes[at..] {
            [] | [b'\n', ..] => return at,
            [byte, ..] if byte == bytes[start] => return at + 1,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] if dialect == Dialect::C => 2,
            _ => 1,
        };
    }
}

fn directive_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at = match bytes[at..] {
            [] | [b'\n', ..] | [b'\r', b'\n', ..] => return at,
            [b'\\', b'\n', ..] => at + 2,
            [b'\\', b'\r', b'\n', ..] => at + 3,
            [b'/', b'*', ..] => comment_end(bytes, at),
            [b'"', ..] => quote_end(bytes, at, Dialect::C),
            _ => at + 1,
        };
    }
}
