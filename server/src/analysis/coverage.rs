//! Which of the MPI calls in the text were analysed, and why the others were not.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::report::locate;
use super::{Analysis, Location};
use crate::exec::model::{MpiCall, Value};
use crate::ir::{Callee, Definition, FileId, Function, Name, Op, Span};
use crate::mpi::{self, HandleKind, Role};
use crate::project::{self, ItemRef, Project};
use crate::syntax::Source;

/// What became of a call. Where runs differ, the earliest here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Coverage {
    #[strum(to_string = "analysed")]
    Analysed,
    #[strum(to_string = "request or buffer not tracked")]
    Untracked,
    #[strum(to_string = "wrong number of arguments")]
    Malformed,
    #[strum(to_string = "step budget")]
    StepBudget,
    #[strum(to_string = "syntax error")]
    SyntaxError,
    #[strum(to_string = "no path reached it")]
    Unreached,
    #[strum(to_string = "dropped by an #if or a macro")]
    Discarded,
    #[strum(to_string = "in a macro that no analysed code uses")]
    UnusedMacro,
    #[strum(to_string = "not in a function")]
    OutsideFunctions,
    #[strum(to_string = "internal error")]
    Crashed,
}

impl Coverage {
    pub(super) fn of_reached(call: &MpiCall) -> Coverage {
        let mut memory = call.pairs().filter(|(parameter, _)| {
            matches!(parameter.role, Role::Buffer | Role::Handle(HandleKind::Request))
        });
        let is_constant =
            |value: Value| matches!(value, Value::Constant(_) | Value::Handle(_)) || value.known().is_some();
        if !call.is_well_formed() {
            Coverage::Malformed
        } else if memory.all(|(_, argument)| argument.place.is_some() || is_constant(argument.value)) {
            Coverage::Analysed
        } else {
            Coverage::Untracked
        }
    }
}

impl Analysis {
    /// Every MPI call in the text of these files, by its name.
    pub fn coverage(&mut self, files: &[FileId]) -> Vec<(Location, Coverage)> {
        let files = self.without_excluded(files);
        let mut best: FxHashMap<Location, Coverage> = FxHashMap::default();
        for result in self.run_for(&files) {
            for (&(span, name), &coverage) in &result.reached {
                for call in calls_behind(&self.project, span, name) {
                    best.entry(call).and_modify(|it| *it = coverage.min(*it)).or_insert(coverage);
                }
            }
        }
        let calls = files.iter().flat_map(|&file| {
            let calls = &self.project.file(file).source.outline.mpi_calls;
            calls.iter().map(move |range| Location { file, range: range.clone() })
        });
        calls
            .map(|call| (call.clone(), best.get(&call).copied().unwrap_or_else(|| self.why_unreached(&call))))
            .collect()
    }

    /// What became of the MPI call whose name is at `offset`.
    pub fn coverage_at(&mut self, file: FileId, offset: usize) -> Option<Coverage> {
        let outline = &self.project.file(file).source.outline;
        let range = outline.mpi_calls.iter().find(|name| (name.start..=name.end).contains(&offset))?.clone();
        let (call, is_in_macro) = (Location { file, range }, outline.is_in_macro(offset));
        let results = self.run_for(&[file]);
        let is_here =
            |span| locate(&self.project, span).is_some_and(|it| it.range.contains(&call.range.start));
        let near =
            results.iter().flat_map(|it| &it.reached).filter(|((span, _), _)| is_in_macro || is_here(*span));
        let own =
            near.filter(|((span, name), _)| calls_behind(&self.project, *span, name).any(|it| it == call));
        Some(own.map(|(_, &coverage)| coverage).min().unwrap_or_else(|| self.why_unreached(&call)))
    }

    fn why_unreached(&self, call: &Location) -> Coverage {
        let (project, at) = (&self.project, call.range.start);
        let outline = &project.file(call.file).source.outline;
        if outline.is_in_macro(at) {
            return Coverage::UnusedMacro;
        }
        let position =
            outline.around(at).find(|item| item.is_function()).and_then(|item| outline.position(item.key));
        let own = position.map(|position| ItemRef { file: call.file, position });
        let Some(item) = own.or_else(|| self.hosts(call.file).first().copied()) else {
            return Coverage::OutsideFunctions;
        };
        let mut functions: Vec<&Function> = (project.definitions(item).iter())
            .filter_map(|it| if let Definition::Function(function) = it { Some(function) } else { None })
            .collect();
        let mut reason = if functions.is_empty() { Coverage::SyntaxError } else { Coverage::Discarded };
        let is_here =
            |span| locate(project, span).is_some_and(|it| it.file == call.file && it.range.contains(&at));
        while let Some(function) = functions.pop() {
            functions.extend(&function.lambdas);
            for instruction in function.code.iter().filter(|it| is_here(it.span)) {
                match &instruction.op {
                    Op::Opaque => reason = Coverage::SyntaxError,
                    Op::Call(call)
                        if call.procedure().is_some() || matches!(call.callee, Callee::Method { .. }) =>
                    {
                        let result = self.results.get(&project.item_id(item));
                        return result.and_then(|it| it.cut_short).unwrap_or(Coverage::Unreached);
                    }
                    _ => {}
                }
            }
        }
        reason
    }
}

/// The names of the calls of a procedure at `span`, and in the macros that are used there.
fn calls_behind(project: &Project, span: Span, procedure: &str) -> impl Iterator<Item = Location> {
    locate(project, span).into_iter().chain(macros_at(project, span)).flat_map(
        move |Location { file, range }| {
            let Source { text, outline, .. } = &project.file(file).source;
            let later = &outline.mpi_calls[outline.mpi_calls.partition_point(|it| it.start < range.start)..];
            // The name of an `MPI::` method does not tell its procedure.
            let is_match = move |name: &&Range<usize>| {
                mpi::procedure_in_any_case(&text[(*name).clone()]).is_none_or(|it| it.name == procedure)
            };
            later
                .iter()
                .take_while(move |it| it.start < range.end)
                .filter(is_match)
                .map(move |it| Location { file, range: it.clone() })
        },
    )
}

/// The definitions of the macros that the text at `span` uses, at any depth.
fn macros_at(project: &Project, span: Span) -> Vec<Location> {
    let mut pending: Vec<_> = project::words(project.text(span)).filter_map(Name::from_existing).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(name) = pending.pop() {
        // A macro with the name of a procedure is never expanded.
        if mpi::procedure(&name).is_none() && seen.insert(name) {
            for (source, definition) in project.macros(name, span.item.file) {
                pending.extend(&definition.mentions);
                found.push(Location { file: source.id, range: definition.definition.clone() });
            }
        }
    }
    found
}
