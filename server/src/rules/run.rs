//! All that is known from running one function, as the rules see it.

use std::rc::Rc;

use crate::exec::model::{MpiCall, Resource, Site};
use crate::exec::{Event, EventKind};
use crate::fix::{Fix, insert_wait};
use crate::ir::{ExprKind, Function, Span};
use crate::mpi::{HandleKind, Role};
use crate::project::{Effect, Project};
use crate::world::{Deadlock, Meeting, Outcome, Verdict, adapts_to_size};

pub struct Run<'p> {
    pub project: &'p Project,
    pub function: &'p Function,
    /// From the run as any rank.
    pub events: Vec<Event<'p>>,
    pub worlds: Vec<Outcome<'p>>,
}

impl<'p> Run<'p> {
    pub fn all_events(&self) -> impl Iterator<Item = &Event<'p>> {
        self.events.iter().chain(self.worlds.iter().flat_map(|world| &world.events))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Rc<MpiCall<'p>>> {
        self.all_events().filter_map(|event| {
            if let EventKind::Called { call, .. } = &event.kind { Some(call) } else { None }
        })
    }

    /// The calls that complete operations from the same start as this one.
    pub(super) fn completions<'a>(
        &'a self,
        of: &'a Resource<'p>,
    ) -> impl Iterator<Item = &'a Rc<MpiCall<'p>>> {
        self.all_events().filter_map(|event| match &event.kind {
            EventKind::Completed { operation, by } if operation.call.site == of.call.site => Some(by),
            _ => None,
        })
    }

    /// Waits for an operation before `deadline`, and before its buffers are used.
    pub(super) fn insert_wait(&self, of: &Resource<'p>, deadline: &Site<'p>, title: &str) -> Option<Fix> {
        let is_use = |it: &&Event| matches!(&it.kind, EventKind::Touched { operation, .. } if operation.call.site == of.call.site);
        let uses = self.all_events().filter(is_use).map(|event| &event.site);
        let deadlines: Vec<_> = [deadline].into_iter().chain(uses).cloned().collect();
        insert_wait(self.project, self.calls().map(|call| &**call), of, &deadlines, title)
    }

    /// Where to speak of an operation that goes wrong at `fault`: its own call, unless that is in a mere wrapper.
    pub(super) fn home<'a>(&self, operation: &'a Resource<'p>, fault: &'a Site<'p>) -> &'a Site<'p> {
        let (common, _) = operation.changed_at.in_common_function(fault);
        let request = operation.call.with_role(Role::Handle(HandleKind::Request)).and_then(|it| it.expr);
        let is_stored =
            request.is_some_and(|it| it.any(|part| matches!(part, ExprKind::Field(..) | ExprKind::Name(_))));
        operation
            .changed_at
            .chain()
            .find(|site| is_stored || *site == common || self.completes_requests(site))
            .unwrap_or(common)
    }

    /// Whether the function of a site has waits or tests of its own.
    pub(super) fn completes_requests(&self, site: &Site) -> bool {
        let item = self.project.item_at(site.function().name_span.item);
        item.is_some_and(|item| self.project.reach_of_item(item).within(Effect::Completes, 0))
    }

    /// The smallest world that hangs, unless the program ignores the size and another one suits it.
    pub(super) fn deadlock(&self) -> Option<(usize, &Deadlock<'p>)> {
        let (size, deadlock) = self.smallest_hang()?;
        let is_cured = !deadlock.with_buffering.is_empty();
        let may_suit = |world: &Outcome| match world.verdict {
            Verdict::Deadlock(ref other) => !is_cured && !other.with_buffering.is_empty(),
            Verdict::GaveUp(_) => !world.lacks_ranks(),
            Verdict::Completed => true,
            Verdict::Refused => false,
        };
        // One that works with two smaller sizes is not meant for a fixed one.
        let works_below = |world: &&Outcome| world.size < size && world.completes();
        let adapts = adapts_to_size(&self.worlds) || self.worlds.iter().filter(works_below).count() > 1;
        let is_excused = !adapts && self.worlds.iter().any(may_suit);
        // Outside `main`, the partner may be in another function, and one that ignores its rank may be for some only.
        let is_whole = self.function.is_main || is_cured && self.worlds.iter().any(|world| world.reads_rank);
        (!is_excused && is_whole).then_some((size, deadlock))
    }

    /// Whether what goes wrong in a world counts against the program.
    pub(super) fn suits(&self, world: &Outcome) -> bool {
        self.function.is_main && !world.has_forked && world.is_meant_among(&self.worlds)
    }

    /// What met what, in the worlds that suit the program.
    pub(super) fn meetings(&self) -> impl Iterator<Item = &Meeting<'p>> {
        self.worlds.iter().filter(|world| self.suits(world)).flat_map(|world| &world.meetings)
    }

    /// Judges the accesses to windows in each world, given its size. A program that ignores the size is meant
    /// for any in which it has no fault.
    pub(super) fn judge_windows(
        &self,
        judge: impl Fn(usize, &[crate::world::Landing<'p>]) -> Vec<super::Finding>,
    ) -> Vec<super::Finding> {
        let is_meant = |world: &&Outcome| self.suits(world) || !self.function.is_main && !world.has_forked;
        let mut findings = Vec::new();
        for world in self.worlds.iter().filter(is_meant) {
            let found = judge(world.size, &world.landings());
            if found.is_empty() && world.completes() && !adapts_to_size(&self.worlds) {
                return Vec::new();
            }
            findings.extend(found);
        }
        findings
    }

    /// Whether a function of this program calls one of these procedures, and the run did not get there.
    pub(super) fn is_called_elsewhere(&self, procedures: &[&str]) -> bool {
        let own = self.function.name_span.item;
        let callers = procedures
            .iter()
            .flat_map(|&name| self.project.callers(name.into()))
            .map(|item| self.project.item_id(item));
        let was_run =
            |item| item == own || self.calls().any(|call| call.site.function().name_span.item == item);
        callers.into_iter().any(|item| self.project.is_same_program(item.file, own.file) && !was_run(item))
    }

    pub(super) fn smallest_hang(&self) -> Option<(usize, &Deadlock<'p>)> {
        self.worlds.iter().find_map(|world| {
            if let Verdict::Deadlock(it) = &world.verdict { Some((world.size, it)) } else { None }
        })
    }

    /// The user's text on one line, shortened if need be, to quote in a message.
    pub(super) fn quote(&self, span: Span) -> String {
        super::wording::quote(self.project.text(span))
    }
}
