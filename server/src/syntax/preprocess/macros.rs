//! Decides which definition a macro has, without knowing how the program is built.

use std::rc::Rc;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::{Dialect, Token, split_commas, tokenize};
use crate::ir::{Name, Span};
use crate::mpi::{self, Family, HandleKind};
use crate::syntax::{Context, Macro, Source};

/// How many macros deep to look for an MPI name.
const MAX_ALIAS_DEPTH: usize = 3;

/// The macros in force at one place of a file.
pub struct Macros<'a> {
    pub context: &'a dyn Context,
    /// The tokens that expansion has made so far.
    pub(super) spent: usize,
    pub(super) source: &'a Source,
    position: usize,
    chosen: FxHashMap<&'a str, Option<Rc<Definition<'a>>>>,
}

pub(super) struct Definition<'a> {
    /// `None` for a macro that takes no parentheses.
    pub parameters: Option<Vec<&'a str>>,
    pub is_variadic: bool,
    pub body: Vec<Token<'a>>,
}

/// Whether the standard owns this name, as C spells it.
pub fn is_mpi_name(name: &str) -> bool {
    let is_type = || name == "MPI_Status" || HandleKind::of_type(name).is_some();
    mpi::procedure(name).is_some()
        || mpi::constant(name).is_some()
        || name.starts_with("MPI_") && name.contains(char::is_lowercase) && is_type()
}

impl<'a> Macros<'a> {
    /// The macros at the byte `position` of `source`.
    pub fn new(context: &'a dyn Context, source: &'a Source, position: usize) -> Macros<'a> {
        Macros { context, spent: 0, source, position, chosen: FxHashMap::default() }
    }

    /// Moves on to the byte `position`, past a `#define` or an `#undef`.
    pub fn advance_to(&mut self, position: usize) {
        self.position = position;
        self.chosen.clear();
    }

    /// Whether `name` would be expanded.
    pub fn is_macro(&mut self, name: &'a str) -> bool {
        self.definition(name).is_some()
    }

    /// Whether every build defines `name`.
    pub(super) fn is_always_defined(&self, name: &str) -> bool {
        self.candidates(name).iter().any(|(_, found)| !found.is_conditional)
    }

    pub(super) fn definition(&mut self, name: &'a str) -> Option<Rc<Definition<'a>>> {
        if let Some(known) = self.chosen.get(name) {
            return known.clone();
        }
        let chosen = self.choose(name).map(Rc::new);
        self.chosen.insert(name, chosen.clone());
        chosen
    }

    fn choose(&self, name: &str) -> Option<Definition<'a>> {
        let mut candidates = self.candidates(name);
        // A macro with an MPI name is a serial stub or a logging wrapper.
        if candidates.is_empty() || is_mpi_name(name) {
            return None;
        }
        let leads_to_mpi = |(source, found): &(&Source, &Macro)| {
            // Code for debugging comes to an abort or a communicator through other macros, and is no more MPI for it.
            let is_call = |name: &str| mpi::procedure(name).is_some_and(|it| it.family != Family::Abort);
            let is_wanted = if parse(source, found).is_value() { is_mpi_name } else { is_call };
            found.mentions.iter().any(|name| is_mpi_name(name))
                || self.leads_to(is_wanted, found, MAX_ALIAS_DEPTH)
        };
        let for_mpi: Vec<_> = candidates.iter().copied().filter(leads_to_mpi).collect();
        let is_for_mpi = !for_mpi.is_empty();
        if is_for_mpi {
            candidates = for_mpi;
        }
        let mut definitions: Vec<_> = candidates.iter().map(|(source, found)| parse(source, found)).collect();
        // The last is usually under `#else`, where a build without options ends up.
        let last = definitions.pop()?;
        let is_ambiguous = last.is_value()
            && definitions.iter().all(Definition::is_value)
            && definitions.iter().any(|other| !other.words().eq(last.words()));
        // A function is indexed under the name that the user wrote, even if a macro renames it or stubs it out.
        let hides_function = !is_for_mpi
            && last.ignores_arguments()
            && self.context.items(name.into()).iter().any(|(_, item)| item.is_function());
        (!is_ambiguous && !hides_function).then_some(last)
    }

    /// The definitions that may be in force.
    fn candidates(&self, name: &str) -> Vec<(&'a Source, &'a Macro)> {
        let mut found = Name::from_existing(name).map_or(Vec::new(), |name| self.context.macros(name));
        let is_own = |source: &Source| source.id == self.source.id;
        found.retain(|(source, it)| !is_own(source) || self.is_in_force(it));
        // What this file defines for every build replaces all that came before.
        if let Some(last) = found.iter().rposition(|(source, it)| is_own(source) && !it.is_conditional) {
            found.drain(..last);
            found.retain(|(source, _)| is_own(source));
        }
        found
    }

    fn is_in_force(&self, own: &Macro) -> bool {
        let Some(since) = self.source.text.get(own.definition.end..self.position) else { return false };
        let undefined = |at: usize| since[at + "undef".len()..].split_whitespace().next();
        !memmem::find_iter(since.as_bytes(), "undef").any(|at| undefined(at) == Some(&own.name))
    }

    fn leads_to(&self, is_wanted: fn(&str) -> bool, found: &Macro, depth: usize) -> bool {
        found.mentions.iter().any(|&name| {
            let inner = || self.context.macros(name);
            is_wanted(&name)
                || depth > 1 && inner().iter().any(|(_, it)| self.leads_to(is_wanted, it, depth - 1))
        })
    }
}

impl Definition<'_> {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.body.iter().map(|token| token.text)
    }

    /// Whether it is only another name, or takes parentheses and makes no use of what is in them.
    fn ignores_arguments(&self) -> bool {
        match &self.parameters {
            Some(parameters) => !self.words().any(|word| parameters.contains(&word)),
            None => self.is_value() && self.body[0].is_word(),
        }
    }

    /// Whether it stands for a value or a type, and not for a statement or an attribute.
    fn is_value(&self) -> bool {
        let is_other = |word: &str| {
            matches!(word, ";" | "{" | "}" | "extern" | "static" | "inline" | "constexpr" | "_Pragma")
                || word.starts_with("__attribute")
                || word.contains("restrict")
        };
        self.parameters.is_none() && !self.body.is_empty() && !self.words().any(is_other)
    }
}

fn parse<'a>(source: &'a Source, found: &Macro) -> Definition<'a> {
    let text = &source.text[found.definition.clone()];
    let dialect = if source.language.is_fortran() { Dialect::Fortran } else { Dialect::C };
    let mut body = tokenize(text, Span::default(), dialect);
    let close = body.iter().position(|token| token.text == ")").filter(|_| text.starts_with('('));
    let Some(close) = close else { return Definition { parameters: None, is_variadic: false, body } };
    let name = |part: &[Token<'a>]| part.first().map(|it| if it.is_word() { it.text } else { "__VA_ARGS__" });
    let parameters = split_commas(&body[1..close]).filter_map(name).collect();
    let is_variadic = body[close - 1].text == ".";
    Definition { parameters: Some(parameters), is_variadic, body: body.split_off(close + 1) }
}
