//! Replays the trails of a world with vector clocks, to learn which accesses to windows MPI puts in order.
//!
//! The order in which the world happened to run counts for nothing: a standard send orders only its receiver.

use rustc_hash::FxHashMap;

use super::{Meeting, Outcome, Party};
use crate::exec::model::{
    Deed, LockKind, Post, PostKind, ResourceId, Site, Strand, Term, WindowAccess, WindowDeed,
};
use crate::mpi::{Lifecycle, SendMode};

/// An access to a window, with the time that it may take.
#[derive(Clone)]
pub struct TimedAccess<'p> {
    pub rank: usize,
    pub site: Site<'p>,
    pub access: WindowAccess,
    start: Clock,
    /// The step of its rank at which it is complete at the target.
    end: Option<usize>,
}

impl TimedAccess<'_> {
    /// Whether neither surely ends before the other starts, even with the help of what was not followed.
    pub fn may_coincide(&self, other: &Self) -> bool {
        let precedes = |a: &Self, b: &Self| a.end.is_some_and(|end| end <= b.start.0[a.rank].steps);
        let has_same_unseen = self.start.0.iter().zip(&other.start.0).all(|(a, b)| a.unseen == b.unseen);
        has_same_unseen && !precedes(self, other) && !precedes(other, self)
    }
}

/// How far each rank is known to have come.
#[derive(Clone)]
struct Clock(Vec<Progress>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    steps: usize,
    /// How many of the steps may have synchronised in a way that is not followed.
    unseen: usize,
}

/// What a rank does that another may wait for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Signal {
    Operation { rank: usize, id: ResourceId, is_send: bool },
    Post { window: Term, target: usize, origin: usize },
    Complete { window: Term, target: usize, origin: usize },
}

/// A signal, and how often it has been given before.
type Ticket = (Signal, usize);

struct HeldLock {
    rank: usize,
    window: Term,
    target: Option<usize>,
    kind: LockKind,
    step: usize,
    released: Option<Clock>,
}

/// What the threads of one rank have done since it last ran alone.
#[derive(Clone, Default)]
struct Teamwork<'p> {
    /// The threads that do the next deed.
    next: Option<Strand<'p>>,
    /// The synchronisations, each with the clock before it.
    synchronisations: Vec<(Strand<'p>, Clock)>,
    /// The accesses that have ended with no signal after them, and the threads that ended them.
    unannounced: Vec<(Strand<'p>, usize)>,
}

#[derive(Default)]
struct Replay<'p> {
    teams: Vec<Teamwork<'p>>,
    clocks: Vec<Clock>,
    given: FxHashMap<Signal, Vec<Clock>>,
    /// What must have started before an operation can complete.
    causes: FxHashMap<Ticket, Vec<Ticket>>,
    /// What each rank needs before its next step.
    awaited: Vec<Vec<Ticket>>,
    /// By rank and window: the targets of its access epoch, and what ends its exposure epoch.
    targets: FxHashMap<(usize, Term), Vec<usize>>,
    exposures: FxHashMap<(usize, Term), Vec<Ticket>>,
    locks: Vec<HeldLock>,
    accesses: Vec<TimedAccess<'p>>,
    /// The positions of the accesses that have no end yet.
    open: Vec<usize>,
}

/// The accesses of a world, as far as the order of each rank's steps is known.
pub fn timed_accesses<'p>(outcome: &Outcome<'p>) -> Vec<TimedAccess<'p>> {
    let mut trails: Vec<Vec<_>> = outcome.trails.iter().map(|trail| trail.latest_first().collect()).collect();
    if !trails.iter().flatten().any(|(_, deed)| matches!(deed, Deed::Window(WindowDeed::Accessed(_)))) {
        return Vec::new();
    }
    let mut replay = Replay {
        clocks: vec![Clock(vec![Progress::default(); trails.len()]); trails.len()],
        teams: vec![Teamwork::default(); trails.len()],
        awaited: vec![Vec::new(); trails.len()],
        causes: causes(&outcome.meetings),
        ..Replay::default()
    };
    let mut has_moved = true;
    while std::mem::take(&mut has_moved) {
        for (rank, trail) in trails.iter_mut().enumerate() {
            while let Some((site, deed)) = trail.pop_if(|(_, deed)| replay.get_ready(rank, deed)) {
                replay.step(rank, site, deed);
                has_moved = true;
            }
        }
    }
    replay.accesses
}

fn signal_of(rank: usize, post: &Post) -> Signal {
    Signal::Operation { rank, id: post.id, is_send: matches!(post.kind, PostKind::Send(_)) }
}

fn causes(meetings: &[Meeting]) -> FxHashMap<Ticket, Vec<Ticket>> {
    let (mut causes, mut counts) = (FxHashMap::default(), FxHashMap::<Signal, usize>::default());
    let mut ticket = |party: &Party| {
        let signal = signal_of(party.rank, &party.post);
        (signal, *counts.entry(signal).and_modify(|count| *count += 1).or_default())
    };
    for meeting in meetings {
        match meeting {
            Meeting::Message { send, receive } => {
                let (sent, received) = (ticket(send), ticket(receive));
                causes.insert(received, vec![sent]);
                if send.post.kind == PostKind::Send(SendMode::Synchronous) {
                    causes.insert(sent, vec![received]);
                }
            }
            Meeting::Collective(parties) => {
                let tickets: Vec<_> = parties.iter().map(&mut ticket).collect();
                let root = parties.iter().position(|it| it.post.root == Some(it.rank)).map(|at| &tickets[at]);
                let stem = parties[0].post.call.procedure.stem();
                let spreads = stem == "bcast" || stem.starts_with("scatter");
                for own in &tickets {
                    let sources = match root {
                        Some(root) if spreads => vec![*root],
                        Some(root) if root != own => Vec::new(),
                        _ => tickets.clone(),
                    };
                    causes.insert(*own, sources);
                }
            }
        }
    }
    causes
}

impl Clock {
    fn join(&mut self, other: &Clock) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = (*ours).max(*theirs));
    }
}

impl<'p> Replay<'p> {
    /// Takes in the clocks that a rank waits for. False if one of them is still to come.
    fn get_ready(&mut self, rank: usize, next: &Deed) -> bool {
        while let Some((signal, turn)) = self.awaited[rank].last() {
            let Some(clock) = self.given.get(signal).and_then(|clocks| clocks.get(*turn)) else {
                return false;
            };
            self.clocks[rank].join(clock);
            self.awaited[rank].pop();
        }
        let &Deed::Window(WindowDeed::Locked { window, target, kind }) = next else { return true };
        // A lock that is known to have been taken earlier must be released first.
        for held in self.locks.iter().filter(|held| held.window == window && held.rank != rank) {
            let excludes = [held.kind, kind] != [LockKind::Shared; 2]
                && held.target.zip(target).is_none_or(|(a, b)| a == b);
            if excludes && held.step <= self.clocks[rank].0[held.rank].steps {
                let Some(released) = &held.released else { return false };
                self.clocks[rank].join(released);
            }
        }
        true
    }

    fn step(&mut self, rank: usize, site: &Site<'p>, deed: &Deed<'p>) {
        if let Deed::OnThreads(strand) = deed {
            return self.teams[rank].next = Some(strand.clone());
        }
        self.clocks[rank].0[rank].steps += 1;
        match (&self.teams[rank].next, deed) {
            (None, _) => self.teams[rank] = Teamwork::default(),
            (_, Deed::Window(WindowDeed::Accessed(_))) => {}
            (Some(strand), _) => {
                let entry = (strand.clone(), self.clocks[rank].clone());
                self.teams[rank].synchronisations.push(entry);
            }
        }
        match deed {
            Deed::OnThreads(_) => {}
            Deed::Posted(post) if post.kind == PostKind::Probe => self.clocks[rank].0[rank].unseen += 1,
            Deed::Posted(post) => {
                let ticket = self.give(rank, signal_of(rank, post));
                if post.call.procedure.lifecycle == Lifecycle::Blocking {
                    self.await_causes(rank, ticket);
                }
            }
            &Deed::Completed(_, id) => {
                self.end_accesses(rank, |access| access.fetches && access.transfer == Some(id));
                for signal in [true, false].map(|is_send| Signal::Operation { rank, id, is_send }) {
                    if let Some(latest) = self.turns(signal).checked_sub(1) {
                        self.await_causes(rank, (signal, latest));
                    }
                }
            }
            Deed::Window(deed) => self.step_on_window(rank, site, deed),
            Deed::SkippedPasses => self.clocks[rank].0[rank].unseen += 1,
        }
        self.teams[rank].next = None;
    }

    /// The clock of a rank, less what its running threads may not have learnt from the others.
    fn thread_clock(&self, rank: usize) -> Clock {
        let (team, mut clock) = (&self.teams[rank], self.clocks[rank].clone());
        let is_beside =
            |it: &&(Strand, Clock)| team.next.as_ref().is_some_and(|now| it.0.may_run_beside(now));
        if let Some((_, before)) = team.synchronisations.iter().rev().take_while(is_beside).last() {
            for other in (0..clock.0.len()).filter(|&other| other != rank) {
                clock.0[other].steps = before.0[other].steps;
            }
        }
        clock
    }

    fn step_on_window(&mut self, rank: usize, site: &Site<'p>, deed: &WindowDeed) {
        let step = self.clocks[rank].0[rank].steps;
        match *deed {
            WindowDeed::Exposed { .. } => {}
            WindowDeed::Unseen => self.clocks[rank].0[rank].unseen += 1,
            WindowDeed::Accessed(access) => {
                let start = self.thread_clock(rank);
                self.open.push(self.accesses.len());
                self.accesses.push(TimedAccess { rank, site: site.clone(), access, start, end: None });
                if access.transfer.is_none() {
                    self.end_accesses(rank, |it| it.transfer.is_none());
                }
            }
            WindowDeed::Flushed { window, target } => {
                self.end_accesses(rank, |it| {
                    it.window == window && target.is_none_or(|own| own == it.target)
                });
            }
            WindowDeed::Locked { window, target, kind } => {
                self.locks.push(HeldLock { rank, window, target, kind, step, released: None });
            }
            WindowDeed::Unlocked { window, target } => {
                let own = self
                    .locks
                    .iter_mut()
                    .rfind(|it| (it.rank, it.window, it.target) == (rank, window, target));
                own.into_iter().for_each(|lock| lock.released = Some(self.clocks[rank].clone()));
            }
            WindowDeed::Posted { window, ref origins } => {
                let post = |&origin: &usize| {
                    let (_, turn) = self.give(rank, Signal::Post { window, target: rank, origin });
                    (Signal::Complete { window, target: rank, origin }, turn)
                };
                let ends = origins.iter().map(post).collect();
                self.exposures.insert((rank, window), ends);
            }
            WindowDeed::Started { window, ref targets } => {
                for &target in targets {
                    let turn = self.turns(Signal::Complete { window, target, origin: rank });
                    self.awaited[rank].push((Signal::Post { window, target, origin: rank }, turn));
                }
                self.targets.insert((rank, window), targets.clone());
            }
            WindowDeed::Completed { window } => {
                for target in self.targets.remove(&(rank, window)).unwrap_or_default() {
                    self.give(rank, Signal::Complete { window, target, origin: rank });
                }
            }
            WindowDeed::Waited { window } => match self.exposures.remove(&(rank, window)) {
                Some(ends) => self.awaited[rank].extend(ends),
                None => self.clocks[rank].0[rank].unseen += 1,
            },
        }
    }

    fn turns(&self, signal: Signal) -> usize {
        self.given.get(&signal).map_or(0, Vec::len)
    }

    fn give(&mut self, rank: usize, signal: Signal) -> Ticket {
        // A signal says nothing of an access that another thread may still be making.
        let Teamwork { next, unannounced, .. } = &mut self.teams[rank];
        for (strand, at) in unannounced.drain(..) {
            if next.as_ref().is_some_and(|now| strand.may_run_beside(now)) {
                self.accesses[at].end = Some(self.clocks[rank].0[rank].steps + 1);
            }
        }
        let turn = self.turns(signal);
        self.given.entry(signal).or_default().push(self.clocks[rank].clone());
        (signal, turn)
    }

    fn await_causes(&mut self, rank: usize, ticket: Ticket) {
        self.awaited[rank].extend(self.causes.get(&ticket).into_iter().flatten());
    }

    fn end_accesses(&mut self, rank: usize, is_over: impl Fn(&WindowAccess) -> bool) {
        self.open.retain(|&at| {
            let timed = &mut self.accesses[at];
            if timed.rank == rank && is_over(&timed.access) {
                timed.end = Some(self.clocks[rank].0[rank].steps);
                let team = &mut self.teams[rank];
                team.unannounced.extend(team.next.clone().map(|strand| (strand, at)));
            }
            timed.end.is_none()
        });
    }
}
