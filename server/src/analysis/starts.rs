//! Chooses the functions from which runs start.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::ir::{FileId, Name};
use crate::mpi;
use crate::project::{Effect, ItemRef, Reach};
use crate::syntax::{Item, ItemKind};

/// How many of the callers of a function, or of a level of its ancestors, are looked at.
const MAX_CALLERS: usize = 12;
/// How many calls away a program is looked for, and how many programs and other callers are then run.
const ANCESTOR_LEVELS: usize = 8;
const MAX_PROGRAMS: usize = 2;
const MAX_OTHER_ANCESTORS: usize = 6;

impl Analysis {
    /// The functions of a file that call MPI, or a wrapper that starts an operation or has its name, and its hosts.
    pub(super) fn entries(&self, file: FileId) -> Vec<ItemRef> {
        let functions = self.project.functions_in(file);
        // A library's macros for errors abort, and stand in all its functions.
        let abort = Name::from("MPI_Abort");
        let calls_mpi = |item| {
            self.project.reach_of_item(item).within(Effect::Any, 0)
                || self.project.item(item).calls.contains(&abort)
        };
        let has_mpi_calls = functions.clone().any(calls_mpi);
        let is_wrapper = |name: Name, reach: Reach| {
            reach.opens_within(1) || reach.has(Effect::Any) && mpi::renamed_procedure(&name).is_some()
        };
        let is_entry = |&at: &ItemRef| {
            let item = self.project.item(at);
            calls_mpi(at)
                || has_mpi_calls && item.kind == ItemKind::Main
                || item.calls.iter().any(|&name| is_wrapper(name, self.project.reach(name)))
        };
        functions.filter(is_entry).chain(self.hosts(file)).collect()
    }

    /// A fragment has MPI calls outside any function, and runs as part of the functions that include it.
    pub(super) fn hosts(&self, file: FileId) -> Vec<ItemRef> {
        let outline = &self.project.file(file).source.outline;
        let is_loose = |at: usize| !outline.around(at).any(Item::is_function) && !outline.is_in_macro(at);
        if !outline.mpi_calls.iter().any(|call| is_loose(call.start)) {
            return Vec::new();
        }
        self.nearest(self.project.functions_including(file), file)
    }

    pub(super) fn nearest_callers(&self, item: ItemRef) -> Vec<ItemRef> {
        let callers = self.project.item(item).names.iter().flat_map(|&name| self.project.callers(name));
        self.nearest(callers.collect(), item.file)
    }

    fn nearest(&self, mut users: Vec<ItemRef>, file: FileId) -> Vec<ItemRef> {
        users.sort_by_cached_key(|user| (self.project.distance(file, user.file), *user));
        users.truncate(MAX_CALLERS);
        users
    }

    pub(super) fn is_program(&self, item: ItemRef) -> bool {
        self.project.item(item).kind == ItemKind::Main
    }

    /// The nearest programs that lead to these functions, and the nearest other functions.
    pub(super) fn ancestors(&self, items: &[ItemRef]) -> (Vec<ItemRef>, Vec<ItemRef>) {
        let mut seen: FxHashSet<_> = items.iter().copied().collect();
        let (mut level, mut found) = (items.to_vec(), Vec::new());
        for _ in 0..ANCESTOR_LEVELS {
            let callers = level.iter().flat_map(|&item| self.nearest_callers(item));
            level = callers.filter(|&it| seen.insert(it)).take(MAX_CALLERS).collect();
            found.extend(&level);
        }
        let (mut programs, mut others): (Vec<_>, Vec<_>) = found.iter().partition(|&&it| self.is_program(it));
        programs.truncate(MAX_PROGRAMS);
        others.truncate(MAX_OTHER_ANCESTORS);
        (programs, others)
    }
}
