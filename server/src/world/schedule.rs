//! Gives the ranks their turns, and tries the worlds that shared unknowns and wildcards lead to.

use super::matching::{first_other_choice, wildcard_matches};
use super::{Deadlock, Meeting, Outcome, Party, Stuck, Verdict};
use crate::exec::model::{PostKind, Site, State, Task};
use crate::exec::{Blocked, Limit, Machine, Stop};
use crate::ir::Function;
use crate::mpi::Family;

/// How many worlds of one size are tried.
const MAX_WORLDS: usize = 8;
/// How often ranks may poll in vain, with nothing else happening.
const MAX_IDLE_POLLS: usize = 24;

#[derive(Clone)]
pub(super) struct Rank<'p> {
    pub state: State<'p>,
    /// `None` if it can run.
    pub stop: Option<Stop>,
}

#[derive(Clone)]
pub(super) struct World<'p> {
    pub ranks: Vec<Rank<'p>>,
    /// The posts that have not met a partner, oldest first.
    pub unmatched: Vec<Party<'p>>,
    pub meetings: Vec<Meeting<'p>>,
    /// Standard and buffered sends complete at once.
    pub is_buffering: bool,
    /// How many open conditions it took to get here.
    conditions: usize,
    idle_polls: usize,
}

enum End {
    Completed,
    Aborted,
    /// Its ranks have decided one unknown in two ways.
    Impossible,
    Stuck,
    GaveUp(Limit),
}

struct Scheduler<'p> {
    machine: Machine<'p>,
    alternatives: Vec<World<'p>>,
    has_forked: bool,
}

pub(super) fn run<'p>(mut machine: Machine<'p>, function: &'p Function, size: usize) -> Outcome<'p> {
    let start = |rank| {
        let task = Task { rank, size, epoch: machine.terms.fresh(), ..Task::default() };
        Rank { state: machine.start(function, Some(task)), stop: None }
    };
    let ranks = (0..size).map(start).collect();
    let first = World {
        ranks,
        unmatched: Vec::new(),
        meetings: Vec::new(),
        is_buffering: false,
        conditions: 0,
        idle_polls: 0,
    };
    let mut scheduler = Scheduler { machine, alternatives: Vec::new(), has_forked: false };
    let mut ended = scheduler.run_alternatives(first.clone());
    // A send that waits for its receive holds back later messages, which buffering lets a wildcard take.
    let has_wildcard = ended.iter().any(|(_, world)| wildcard_matches(&world.meetings).next().is_some());
    if has_wildcard && !scheduler.has_forked && ended.iter().all(|(end, _)| matches!(end, End::Completed)) {
        let buffered = scheduler.run_alternatives(World { is_buffering: true, ..first });
        ended.extend(buffered.into_iter().filter(|(end, _)| matches!(end, End::Stuck | End::Completed)));
    }
    // After a fork, a rank no longer knows all the choices that its faults depend on.
    let mut events = scheduler.machine.take_events();
    events.retain(|event| !scheduler.has_forked || event.kind.is_observation());
    let reads_size = ended.iter().flat_map(|(_, world)| world.tasks()).any(|task| task.has_read_size);
    let reads_rank = ended.iter().flat_map(|(_, world)| world.tasks()).any(|task| task.has_read_rank);
    let (verdict, world) = scheduler.judge(&mut ended);
    ended.retain(|(end, _)| matches!(end, End::Completed) && !scheduler.has_forked);
    Outcome {
        size,
        verdict,
        trails: world.iter().flat_map(World::tasks).map(|task| task.trail.clone()).collect(),
        meetings: world.map_or(Vec::new(), |world| world.meetings),
        rivals: ended.into_iter().map(|(_, world)| world.meetings).collect(),
        limits: scheduler.machine.limits,
        events,
        reads_size,
        reads_rank,
        has_forked: scheduler.has_forked,
        used: scheduler.machine.used.into_iter().collect(),
    }
}

impl<'p> Scheduler<'p> {
    fn run_alternatives(&mut self, first: World<'p>) -> Vec<(End, World<'p>)> {
        self.alternatives = vec![first];
        let mut ended = Vec::new();
        while let Some(mut world) = self.alternatives.pop().filter(|_| ended.len() < MAX_WORLDS) {
            match self.run_world(&mut world) {
                End::Impossible => {}
                end => ended.push((end, world)),
            }
        }
        ended
    }

    /// Takes out the world that the verdict is about.
    fn judge(&mut self, ended: &mut Vec<(End, World<'p>)>) -> (Verdict<'p>, Option<World<'p>>) {
        ended.retain(|(end, _)| !matches!(end, End::Aborted));
        let always_hangs = ended.iter().all(|(end, _)| matches!(end, End::Stuck));
        let is_certain = |(end, world): &(End, World)| {
            matches!(end, End::Stuck) && (always_hangs || world.conditions <= 1)
        };
        let is_useful =
            |(end, world): &(End, World)| !matches!(end, End::Completed) || world.has_communicated();
        let Some(at) = ended.iter().position(is_certain).or_else(|| ended.iter().position(is_useful)) else {
            return (Verdict::Refused, None);
        };
        let is_certain = is_certain(&ended[at]);
        let (end, world) = ended.swap_remove(at);
        let verdict = match end {
            End::Completed => Verdict::Completed,
            End::GaveUp(limit) => Verdict::GaveUp(limit),
            _ => match self.describe(&world).filter(|_| is_certain) {
                Some(deadlock) => {
                    let lucky =
                        ended.iter().find(|(end, _)| matches!(end, End::Completed) && !self.has_forked);
                    let unlucky_match =
                        lucky.and_then(|(_, lucky)| first_other_choice(&world.meetings, &lucky.meetings));
                    Verdict::Deadlock(Deadlock { unlucky_match, ..deadlock })
                }
                None => Verdict::GaveUp(Limit::UnknownCommunication),
            },
        };
        (verdict, Some(world))
    }

    /// `None` if it cannot be told whether the hang is real.
    fn describe(&mut self, world: &World<'p>) -> Option<Deadlock<'p>> {
        let stuck = world.stuck();
        let mut buffered = world.clone();
        buffered.start_buffering();
        let end = self.run_world(&mut buffered);
        let with_buffering = buffered.meetings.split_off(world.meetings.len());
        let is_awaited = |party: &Party| {
            stuck.iter().flat_map(|it| &it.waits_for).any(|it| std::rc::Rc::ptr_eq(it, &party.post))
        };
        let is_cured =
            with_buffering.iter().any(|it| matches!(it, Meeting::Message { send, .. } if is_awaited(send)));
        // Missing code that only some ranks call may be the partner, and a thread may run beside the call that blocks.
        let tasks: Vec<_> = buffered.tasks().collect();
        let is_whole = tasks
            .iter()
            .all(|task| !task.has_threads && (is_cured || task.unknown_calls == tasks[0].unknown_calls));
        let is_final = matches!(end, End::Stuck | End::Completed);
        (is_whole && (is_cured || is_final)).then(|| Deadlock {
            stuck,
            with_buffering: if is_cured { with_buffering } else { Vec::new() },
            unlucky_match: None,
        })
    }

    fn run_world(&mut self, world: &mut World<'p>) -> End {
        loop {
            let turn = match world.ranks.iter().position(|rank| rank.stop.is_none()) {
                Some(rank) => self.run_rank(world, rank),
                None => self.unblock(world),
            };
            if let Err(end) = turn {
                return end;
            }
        }
    }

    fn run_rank(&mut self, world: &mut World<'p>, rank: usize) -> Result<(), End> {
        let start = std::mem::take(&mut world.ranks[rank].state);
        let known_choices = start.choices.len();
        world.ranks[rank].state.task = start.task.clone();
        let mut paths = self.machine.explore(start);
        if let Some(limit) = paths
            .iter()
            .find_map(|(_, stop)| if let Stop::GaveUp(limit) = stop { Some(*limit) } else { None })
        {
            return Err(End::GaveUp(limit));
        }
        paths.retain(|(_, stop)| !matches!(stop, Stop::Failed | Stop::Dropped));
        if paths.len() > 1 {
            // What one rank decides about its own data says nothing of what the others decide.
            let mut choices = paths.iter().flat_map(|(state, _)| state.choices.iter().skip(known_choices));
            // Nor is a condition open if it only rests on arithmetic that is not followed, such as a square root.
            let terms = &self.machine.terms;
            if choices.any(|choice| !terms.is_shared(choice.truth) || !terms.depends_on_input(choice.truth)) {
                return Err(End::GaveUp(Limit::UnknownCommunication));
            }
            self.has_forked = true;
        }
        let (state, stop) = paths.pop().ok_or(End::Aborted)?;
        let is_fork = !paths.is_empty();
        let conditions = |state: &State| {
            if is_fork { state.choices.len().saturating_sub(known_choices).max(1) } else { 0 }
        };
        for (state, stop) in paths {
            let mut other = world.clone();
            other.conditions += conditions(&state);
            if self.adopt(&mut other, rank, state, stop).is_ok() {
                self.alternatives.push(other);
            }
        }
        world.conditions += conditions(&state);
        self.adopt(world, rank, state, stop)
    }

    fn adopt(&mut self, world: &mut World<'p>, rank: usize, state: State<'p>, stop: Stop) -> Result<(), End> {
        world.ranks[rank] = Rank { state, stop: Some(stop) };
        world.collect_posts(rank);
        let before = world.meetings.len();
        world.match_all(&mut self.machine.terms).map_err(End::GaveUp)?;
        if world.meetings.len() > before {
            world.idle_polls = 0;
        }
        let facts = world.ranks[rank].state.facts.clone();
        let agree = world.ranks.iter_mut().all(|other| other.state.facts.absorb(&self.machine.terms, &facts));
        if agree { Ok(()) } else { Err(End::Impossible) }
    }

    /// No rank can run: makes a choice that lets one, or ends the world.
    fn unblock(&mut self, world: &mut World<'p>) -> Result<(), End> {
        if world.resume_at_window() {
            return Ok(());
        }
        if let Some((receive, senders)) = world.wildcard_choice().map_err(End::GaveUp)? {
            for &send in senders[1..].iter().take(MAX_WORLDS.saturating_sub(self.alternatives.len())) {
                let mut other = world.clone();
                other.deliver(&mut self.machine.terms, send, receive);
                self.alternatives.push(other);
            }
            world.deliver(&mut self.machine.terms, senders[0], receive);
            world.idle_polls = 0;
            return Ok(());
        }
        let before = world.meetings.len();
        world.match_all(&mut self.machine.terms).map_err(End::GaveUp)?;
        if world.meetings.len() > before {
            return Ok(());
        }
        let is_polling = |rank: &Rank| rank.stop == Some(Stop::Blocked(Blocked::Poll));
        if world.ranks.iter().any(is_polling) {
            world.idle_polls += 1;
            for rank in world.ranks.iter_mut().filter(|rank| is_polling(rank)) {
                rank.stop = None;
                rank.state.task.iter_mut().for_each(|task| task.may_fail_poll = true);
            }
            return if world.idle_polls > MAX_IDLE_POLLS { Err(End::GaveUp(Limit::Steps)) } else { Ok(()) };
        }
        if world.ranks.iter().any(|rank| matches!(rank.stop, Some(Stop::Blocked(Blocked::LoopCut(..))))) {
            return self.cut_loops(world);
        }
        let is_shutting_down =
            |it: &Stuck| it.waits_for.iter().all(|post| post.call.procedure.family == Family::Finalize);
        Err(if world.stuck().iter().all(is_shutting_down) { End::Completed } else { End::Stuck })
    }

    /// Ranks may skip the rest of a long loop together, at a moment when no message is under way.
    fn cut_loops(&mut self, world: &mut World<'p>) -> Result<(), End> {
        let is_cutting = |rank: &Rank| matches!(rank.stop, Some(Stop::Blocked(Blocked::LoopCut(..))));
        let cuts: Vec<_> =
            world.ranks.iter().filter(|rank| is_cutting(rank)).map(|rank| &rank.stop).collect();
        let is_quiet =
            world.unmatched.iter().all(|party| party.post.call.procedure.family == Family::Finalize);
        if !is_quiet || cuts.iter().any(|cut| *cut != cuts[0]) {
            return Err(End::GaveUp(Limit::Steps));
        }
        for rank in world.ranks.iter_mut().filter(|rank| is_cutting(rank)) {
            self.machine.grant_loop_cut(&mut rank.state);
            rank.stop = None;
        }
        Ok(())
    }
}

impl<'p> World<'p> {
    pub fn tasks(&self) -> impl Iterator<Item = &Task<'p>> {
        self.ranks.iter().filter_map(|rank| rank.state.task.as_ref())
    }

    fn has_communicated(&self) -> bool {
        self.meetings.iter().any(|meeting| match meeting {
            Meeting::Message { .. } => true,
            Meeting::Collective(parties) => parties[0].post.call.procedure.family != Family::Finalize,
        })
    }

    fn stuck(&self) -> Vec<Stuck<'p>> {
        let describe = |(rank, Rank { state, stop }): (usize, &Rank<'p>)| {
            let (Some(Stop::Blocked(Blocked::Operations(ids))), Some(frame)) = (stop, state.frames.last())
            else {
                return None;
            };
            let awaited =
                self.unmatched.iter().filter(|party| party.rank == rank && ids.contains(&party.post.id));
            let site = Site::new(frame.function, frame.pc, frame.caller.clone());
            Some(Stuck { rank, site, waits_for: awaited.map(|party| party.post.clone()).collect() })
        };
        self.ranks.iter().enumerate().filter_map(describe).collect()
    }

    fn start_buffering(&mut self) {
        for party in self.unmatched.clone() {
            if matches!(party.post.kind, PostKind::Send(mode) if mode != crate::mpi::SendMode::Synchronous) {
                self.notify(&party, None);
            }
        }
        self.is_buffering = true;
    }
}
