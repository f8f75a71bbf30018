//! Splits a file into items by its tokens alone, without expanding macros.

mod braces;
mod calls;
mod directives;
mod head;

use std::ops::Range;

use self::braces::Braces;
use self::calls::Calls;
pub(super) use self::directives::included_path;
use self::head::{Head, declared_names};
use super::words::{anonymous_record, text_at, text_before};
use crate::ir::{Name, Span};
use crate::syntax::preprocess::{Dialect, Token, split_commas, tokenize};
use crate::syntax::{Item, ItemKind, Outline};

/// Classes nested deeper than this are not split into items.
const MAX_CLASS_DEPTH: usize = 16;

pub fn outline(text: &str) -> Outline {
    let mut outline = Outline::default();
    let mut tokens = tokenize(text, Span::default(), Dialect::C);
    directives::take(&mut tokens, &mut outline);
    outline.uses_cxx_bindings = memchr::memmem::find(text.as_bytes(), b"MPI::").is_some();
    let calls = Calls::new(outline.uses_cxx_bindings);
    calls.find_mpi(&tokens, &mut outline.mpi_calls);
    outline.mpi_calls.sort_by_key(|range| range.start);
    let braces = Braces::new(text, &tokens);
    let mut splitter = Splitter { tokens: &tokens, braces, calls, items: Vec::new(), depth: 0 };
    splitter.split(0..tokens.len(), None);
    outline.items = splitter.items;
    outline.items.sort_by_key(|item| item.range.start);
    outline
}

struct Splitter<'t, 'a> {
    tokens: &'t [Token<'a>],
    braces: Braces<'t, 'a>,
    calls: Calls<'a>,
    items: Vec<Item>,
    depth: usize,
}

impl Splitter<'_, '_> {
    /// Finds the items of a file, or of the body of `class`.
    fn split(&mut self, range: Range<usize>, class: Option<Name>) {
        let tokens = &self.tokens[..range.end];
        let mut start = range.start;
        while start < range.end {
            start = match Head::read(tokens, start) {
                Head::Skipped { end } => end,
                Head::Function { name, scope, open } => {
                    let end = self.braces.block_end(start, open).min(range.end);
                    let owner = scope.map(Name::from).or(class);
                    let is_main = name == "main" && owner.is_none();
                    let kind = if is_main { ItemKind::Main } else { ItemKind::Function };
                    let calls = self.calls.of_function(&tokens[start..end], open - start);
                    self.add(start..end, Item { kind, names: vec![name], owner, calls, ..Item::default() });
                    end
                }
                Head::Type { name, open } => self.split_type(start, name, open..range.end, class),
                Head::Declaration { end } => {
                    let is_alias = matches!(tokens[start].text, "typedef" | "using");
                    if class.is_none() || is_alias {
                        let names = declared_names(&tokens[start..end], false);
                        self.add(start..end, Item { names, owner: class, ..Item::default() });
                    }
                    end
                }
            }
            .max(start + 1);
        }
    }

    /// Adds a class or an enumeration whose body starts `rest`. Gives its end.
    fn split_type(
        &mut self,
        start: usize,
        name: Option<&str>,
        rest: Range<usize>,
        class: Option<Name>,
    ) -> usize {
        let (tokens, open) = (&self.tokens[..rest.end], rest.start);
        let body_end = self.braces.block_end(start, open).min(rest.end);
        let end = match Head::read(tokens, body_end) {
            Head::Declaration { end } if text_before(tokens, body_end) == "}" => end,
            _ => body_end,
        };
        let has = |word: &str| tokens[start..open].iter().any(|token| token.text == word);
        let mut names = declared_names(&tokens[body_end..end], true);
        let is_plain_alias = has("typedef") && matches!(text_at(tokens, body_end + 1), ";" | ",");
        let unnamed =
            names.first().map(|&first| if is_plain_alias { first } else { anonymous_record(&first) });
        let own_name = name.map(Name::from).or(unnamed);
        names.retain(|&it| Some(it) != own_name && (class.is_none() || has("typedef")));
        names.splice(0..0, own_name);
        if has("enum") {
            let enumerators = split_commas(&tokens[open + 1..body_end]).filter_map(<[_]>::first);
            names.extend(enumerators.filter(|it| it.is_word()).map(|it| Name::from(it.text)));
        } else if self.depth < MAX_CLASS_DEPTH {
            self.depth += 1;
            self.split(open + 1..body_end, own_name.or(class));
            self.depth -= 1;
        }
        self.add(start..end, Item { names, owner: class, ..Item::default() });
        end
    }

    fn add(&mut self, tokens: Range<usize>, item: Item) {
        if !item.names.is_empty() {
            let span = self.tokens[tokens.start].span.to(self.tokens[tokens.end - 1].span);
            self.items.push(Item { range: span.start as usize..span.end as usize, ..item });
        }
    }
}
