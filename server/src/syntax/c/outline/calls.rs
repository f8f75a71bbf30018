//! Lists what a function may call.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::super::words::{is_statement_keyword, is_type_keyword, looks_like_macro, text_at, text_before};
use crate::ir::Name;
use crate::mpi::{self, HandleKind, Procedure};
use crate::syntax::preprocess::Token;

pub struct Calls<'a> {
    uses_cxx_bindings: bool,
    seen: FxHashSet<&'a str>,
}

impl<'a> Calls<'a> {
    pub fn new(uses_cxx_bindings: bool) -> Self {
        Calls { uses_cxx_bindings, seen: FxHashSet::default() }
    }

    pub fn find_mpi(&self, tokens: &[Token], found: &mut Vec<Range<usize>>) {
        let is_renamed =
            |at: usize| mpi::renamed_procedure(tokens[at].text).is_some() && !is_declared(tokens, at);
        let calls = (0..tokens.len())
            .filter(|&at| text_at(tokens, at + 1) == "(")
            .filter(|&at| self.procedure(tokens, at).is_some() || is_renamed(at));
        found.extend(calls.map(|at| tokens[at].span.start as usize..tokens[at].span.end as usize));
    }

    /// `open` is the position of the body. The head adds the types of parameters, and base classes.
    pub fn of_function(&mut self, tokens: &[Token<'a>], open: usize) -> Vec<Name> {
        self.seen.clear();
        let own_parameters = tokens[..open].iter().position(|token| token.text == "(").unwrap_or(0);
        let mut calls = Vec::new();
        let mut starts_thread = false;
        for (at, token) in tokens.iter().enumerate().skip(own_parameters).filter(|(_, it)| it.is_word()) {
            starts_thread |= matches!(token.text, "pthread_create" | "thread" | "jthread" | "async");
            let is_used = match text_at(tokens, at + 1) {
                "(" | "{" | "<" | "<<" | ">" | "::" => true,
                ";" if matches!(text_before(tokens, at), ";" | "{" | "}" | "new") => true,
                _ => tokens.get(at + 1).is_some_and(Token::is_word) || looks_like_macro(token.text),
            };
            if (is_used || starts_thread) && !is_statement_keyword(token.text) && !is_type_keyword(token.text)
            {
                let names = [token.text].into_iter().chain(self.procedure(tokens, at).map(|it| it.name));
                calls.extend(names.filter(|name| self.seen.insert(name)).map(Name::from));
            }
        }
        calls
    }

    /// The MPI procedure that the token at `at` calls.
    fn procedure(&self, tokens: &[Token], at: usize) -> Option<&'static Procedure> {
        use HandleKind::*;
        if text_at(tokens, at + 1) != "(" {
            return None;
        }
        let (name, before) = (tokens[at].text, text_before(tokens, at));
        if self.uses_cxx_bindings
            && matches!(before, "." | "->" | "::")
            && name.starts_with(char::is_uppercase)
        {
            let mut methods = [Comm, Request, Datatype, Group, Win, File].into_iter();
            return mpi::cxx::function(name)
                .or_else(|| methods.find_map(|kind| mpi::cxx::method(kind, name)));
        }
        mpi::procedure(name).filter(|_| !is_declared(tokens, at))
    }
}

fn is_declared(tokens: &[Token], at: usize) -> bool {
    at > 0 && tokens[at - 1].is_word() && !is_statement_keyword(tokens[at - 1].text)
}
