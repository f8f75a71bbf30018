//! What can be told from words and a few neighbouring tokens, before there is a tree.

use crate::ir::Name;
use crate::syntax::Context;
use crate::syntax::preprocess::{Token, closer};

/// The text of the token at `at`, or nothing outside the list.
pub fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

pub fn text_before<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    text_at(tokens, at.wrapping_sub(1))
}

pub fn is_type_keyword(word: &str) -> bool {
    matches!(word, "void" | "bool" | "char" | "short" | "int" | "long" | "float" | "double" | "auto")
        || matches!(word, "signed" | "unsigned" | "const" | "volatile")
        || is_tag(word)
}

pub fn is_name(tokens: &[Token], at: usize) -> bool {
    tokens.get(at).is_some_and(|token| token.is_word() && !is_type_keyword(token.text))
}

/// Whether the nearest items that define `name` make it a type, judged by how they start.
pub fn is_project_type(name: &str, context: &dyn Context) -> bool {
    context.items(name.into()).iter().any(|(source, item)| {
        let text = &source.text[item.range.clone()];
        let first = text.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
        let is_alias = matches!(first, "typedef" | "using");
        // An enumeration also defines its enumerators, and a record may define variables.
        let is_own_name = item.names[0] == name
            && (is_alias || text.contains('{') && (is_tag(first) || first == "template"));
        !item.is_function() && (is_own_name || is_alias && !text.contains("enum"))
    })
}

pub fn is_tag(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum")
}

/// Whether an expression or a statement may follow the word, so that it is neither a type nor a function.
pub fn is_statement_keyword(word: &str) -> bool {
    matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return" | "goto")
        || matches!(word, "try" | "catch" | "throw" | "new" | "delete" | "sizeof" | "and" | "or" | "not")
}

/// Whether the word, with any parentheses after it, says nothing about what a program does.
pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute" | "__declspec" | "__launch_bounds__" | "alignas")
        || matches!(word, "_Alignas" | "noexcept" | "static_assert" | "_Static_assert" | "_Pragma")
}

/// Whether the word is spelt as macros usually are.
pub fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__")
        || word.len() > 2
            && word.starts_with(|first: char| first.is_ascii_uppercase())
            && !word.contains(|letter: char| letter.is_ascii_lowercase())
}

/// The position of the `>` that ends the template arguments at `open`.
pub fn angle_closer(tokens: &[Token], open: usize) -> Option<usize> {
    /// Past this they are taken for comparisons, so that a long chain of those is read in linear time.
    const MAX_DEPTH: usize = 64;
    let (mut depth, mut at) = (0, open);
    loop {
        match tokens.get(at)?.text {
            "<" if depth == MAX_DEPTH => return None,
            "<" => depth += 1,
            ">" if depth == 1 => return Some(at),
            ">" => depth -= 1,
            "(" | "[" => at = closer(tokens, at)?,
            ";" | "{" | "}" | ")" => return None,
            _ => {}
        }
        at += 1;
    }
}

/// The name of a record that has none, after the first name that is declared with it.
pub fn anonymous_record(declared: &str) -> Name {
    format!("type of {declared}").into()
}
