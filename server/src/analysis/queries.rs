//! Runs what the editor's questions need: a function, and the programs that lead to it.

use super::{Analysis, EntryResult, Notes, Trace, entry, trace};
use crate::exec::CommandLine;
use crate::ir::{Definition, FileId};
use crate::project::{Effect, ItemRef};
use crate::world::{self, Outcome, Verdict};

/// Says which function a trace should show.
pub enum Subject<'a> {
    /// The one at this offset of the file, or a program that calls it.
    Around(usize),
    Named(&'a str),
    /// Whichever of the file's has most to show.
    Any,
}

impl Analysis {
    /// What the runs behind a file's diagnostics have shown.
    pub fn notes(&mut self, file: FileId) -> Notes {
        merge(&self.run_for(&[file]))
    }

    /// Adds what the callers of the function at `offset` show, since a partner may be in another file.
    pub fn notes_around(&mut self, file: FileId, offset: usize) -> Notes {
        let mut results = self.run_for(&[file]);
        let family = self.with_ancestors(Vec::from_iter(self.function_at(file, offset)));
        results.extend(self.run_all(&family));
        merge(&results)
    }

    /// Runs a world and tells what each rank does. Without a size, takes the one that has most to show.
    pub fn trace(&self, file: FileId, subject: Subject, size: Option<usize>) -> Option<Trace> {
        let project = &self.project;
        let own = if let Subject::Around(offset) = subject { self.function_at(file, offset) } else { None };
        let mut items =
            self.with_ancestors(own.map_or_else(|| self.communicating(file).collect(), |own| vec![own]));
        items.sort_by_key(|&item| (!self.is_program(item), item.file != file));
        let functions = items.iter().flat_map(|&item| project.definitions(item));
        let functions = functions.filter_map(|it| match (it, &subject) {
            (Definition::Function(it), Subject::Named(name)) if !it.name.eq_ignore_ascii_case(name) => None,
            (Definition::Function(function), _) => Some(function),
            _ => None,
        });
        let launches = functions.flat_map(|it| CommandLine::all_for(it).iter().map(move |&line| (it, line)));
        let worlds = launches.flat_map(|(function, command_line)| {
            let worlds = match size {
                Some(size) => vec![world::run_world(project, function, command_line, size)],
                None => entry::worlds(project, function, command_line),
            };
            let is_meant = |world: &Outcome| function.is_main && world.is_meant_among(&worlds);
            let ranking: Vec<_> = worlds.iter().map(|world| dullness(world, is_meant(world))).collect();
            ranking.into_iter().zip(worlds).map(move |(dullness, world)| (dullness, function, world))
        });
        let (_, function, world) = worlds.min_by_key(|(dullness, ..)| *dullness)?;
        Some(trace::of(function, &world))
    }

    fn communicating(&self, file: FileId) -> impl Iterator<Item = ItemRef> {
        self.project.functions_in(file).filter(|&item| self.project.reach_of_item(item).has(Effect::Any))
    }

    fn function_at(&self, file: FileId, offset: usize) -> Option<ItemRef> {
        self.communicating(file).filter(|&item| self.project.item(item).range.contains(&offset)).last()
    }

    fn with_ancestors(&self, items: Vec<ItemRef>) -> Vec<ItemRef> {
        let (programs, others) = self.ancestors(&items);
        [programs, items, others].concat()
    }
}

fn merge(results: &[std::sync::Arc<EntryResult>]) -> Notes {
    let mut notes = Notes::default();
    results.iter().for_each(|result| notes.absorb(&result.notes));
    notes
}

/// Orders worlds by how little they show. Outside a program, a hang may only be for want of a caller.
fn dullness(world: &Outcome, is_meant: bool) -> u8 {
    match &world.verdict {
        Verdict::Deadlock(it) if !it.with_buffering.is_empty() || is_meant => 0,
        Verdict::Completed => 1,
        Verdict::GaveUp(_) if !world.meetings.is_empty() => 2,
        Verdict::GaveUp(_) | Verdict::Deadlock(_) => 3,
        _ => 4,
    }
}
