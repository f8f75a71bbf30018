//! Completes MPI names from the standard, so it needs no `mpi.h`.

use std::ops::Range;

use super::cursor::Cursor;
use crate::mpi::{self, Binding, Case, HandleKind, reference};
use crate::syntax::Source;

pub struct Completion {
    /// As this file would spell it.
    pub name: String,
    pub kind: CompletionKind,
    pub signature: Option<String>,
    pub markdown: String,
    pub is_obsolete: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CompletionKind {
    Procedure,
    Type,
    Constant,
}

/// The text to replace and the names to offer. Any name that does not start with `MPI_` is left to other servers.
pub fn completions(source: &Source, offset: usize) -> Option<(Range<usize>, Vec<Completion>)> {
    let cursor = Cursor::new(source, offset);
    let typed = source.text.get(cursor.word.start..offset)?;
    if !typed.get(.."MPI_".len())?.eq_ignore_ascii_case("MPI_") || !cursor.is_in_code() {
        return None;
    }
    let binding = cursor.binding();
    let model = source.outline.mpi_calls.iter().find(|call| call.start != cursor.word.start);
    let case = match model {
        _ if !binding.is_fortran() => Case::AsInStandard,
        Some(call) => Case::of(&source.text[call.clone()]),
        // `MPI_` alone starts two of the spellings.
        None if typed == "MPI_" => Case::AsInStandard,
        None => Case::of(typed),
    };
    let complete = |name| {
        let (kind, entry) = (kind_in(binding, name)?, reference::describe(name, binding)?);
        Some(Completion {
            name: case.spell(name),
            kind,
            signature: mpi::procedure(name)
                .and_then(|it| reference::signature(it, binding))
                .map(|it| it.text),
            markdown: entry.lead,
            is_obsolete: entry.is_obsolete,
        })
    };
    // Editors go on to filter like this, and all the names with their texts take long to send.
    let has_the_letters = |name: &&str| {
        let mut letters = name.chars();
        typed.chars().all(|wanted| letters.any(|it| it.eq_ignore_ascii_case(&wanted)))
    };
    Some((
        cursor.word.start..offset,
        reference::names().filter(has_the_letters).filter_map(complete).collect(),
    ))
}

/// `None` if the binding lacks the name.
fn kind_in(binding: Binding, name: &str) -> Option<CompletionKind> {
    if let Some(procedure) = mpi::procedure(name) {
        return procedure.has_binding(binding).then_some(CompletionKind::Procedure);
    }
    if !name.contains(char::is_lowercase) {
        return Some(CompletionKind::Constant);
    }
    let is_f08_type = HandleKind::of_type(name).is_some() || name == "MPI_Status";
    (!binding.is_fortran() || binding == Binding::Fortran08 && is_f08_type).then_some(CompletionKind::Type)
}
