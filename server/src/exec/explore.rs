//! Runs the paths of one rank side by side, earliest first, so that they can merge where branches join.

use super::Machine;
use super::model::{Choice, ChoiceKind, ResourceId, State, Term};
use crate::ir::Span;

/// How many paths with different MPI states go on from one point. Dropping a path can only lose reports.
const MAX_PATHS_AT_ONE_POINT: usize = 6;

/// A rank of a world that has this many open paths will not come down to one.
const MAX_PATHS_OF_A_RANK: usize = 12;
/// Each arm of a `switch` waits with what the arms before it ruled out, so memory grows as the square.
const MAX_WAITING_PATHS: usize = 2000;
/// A fault that needs two choices is not reported, so a path need not remember many.
const MAX_OPEN_CHOICES: usize = 12;

/// Why a path does not go on.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The function has returned, or the program has ended well.
    Finished,
    /// It aborted, or passed an error on.
    Failed,
    /// Others like it are being followed.
    Dropped,
    GaveUp(Limit),
    Blocked(Blocked),
}

/// What a rank of a world waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Blocked {
    Operations(Vec<ResourceId>),
    /// A test or probe that would fail now.
    Poll,
    /// Leave to skip this many passes of the loop at this span.
    LoopCut(Span, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    Steps,
    SyntaxError,
    /// A world cannot go on: a partner, a communicator or a branch around a message is unknown.
    UnknownCommunication,
    /// A message names a rank that a world of this size does not have.
    MissingRank(usize),
}

/// `Ok` if the path goes on.
pub(super) type Step = Result<(), Stop>;

#[derive(Default)]
pub(super) struct Paths<'p> {
    /// The earliest is last.
    waiting: Vec<State<'p>>,
    /// By serial, the sides that paths took which have merged, or ended without failing. They stay open for the others.
    ended: Vec<Sides>,
    /// By serial. Only [`Machine::close_choices`] fills it, and it leaves it blank.
    taken: Vec<Sides>,
    /// A world must see all the ways that a rank can go.
    may_drop: bool,
    pub choice_count: u32,
}

impl Paths<'_> {
    pub fn keep_open<'a>(&mut self, choices: impl IntoIterator<Item = &'a Choice>) {
        choices.into_iter().for_each(|choice| self.ended[choice.serial as usize].add(choice));
    }
}

/// How many paths have taken a choice as false, as true, and both ways.
#[derive(Clone, Copy, Default)]
struct Sides([u8; 3]);

impl Sides {
    fn position(choice: &Choice) -> usize {
        choice.outcome.map_or(2, usize::from)
    }

    fn add(&mut self, choice: &Choice) {
        self.0[Sides::position(choice)] = self.0[Sides::position(choice)].saturating_add(1);
    }

    /// How many of them may have gone another way than a path with this choice.
    fn unlike(self, choice: &Choice) -> u32 {
        let all: u32 = self.0.into_iter().map(u32::from).sum();
        all - choice.outcome.map_or(0, |side| self.0[usize::from(side)].into())
    }
}

impl<'p> Machine<'p> {
    /// Runs a path and all that fork from it until each stops.
    pub fn explore(&mut self, start: State<'p>) -> Vec<(State<'p>, Stop)> {
        let mut stopped = Vec::new();
        self.paths.may_drop = start.task.is_none();
        self.paths.waiting.push(start);
        while self.resume_earliest() {
            let Err(stop) = self.run_to_join() else {
                let state = std::mem::take(&mut self.state);
                self.enqueue(state);
                continue;
            };
            if let Stop::GaveUp(limit) = stop {
                self.limits.push((limit, self.site()));
            }
            let state = std::mem::take(&mut self.state);
            self.end_path(&state, &stop);
            stopped.push((state, stop));
        }
        stopped
    }

    fn run_to_join(&mut self) -> Step {
        loop {
            if self.project.is_interrupted() {
                self.steps_left = 0;
            }
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::GaveUp(Limit::Steps))?;
            if self.state.task.is_some() && self.paths.waiting.len() > MAX_PATHS_OF_A_RANK {
                self.steps_left = 0;
                return Err(Stop::GaveUp(Limit::UnknownCommunication));
            }
            if self.paths.waiting.len() > MAX_WAITING_PATHS {
                self.steps_left = 0;
            }
            let depth = self.state.frames.len();
            self.step()?;
            if let Some(next) = self.paths.waiting.last()
                && (self.state.frames.len() < depth || self.frame().function.code[self.frame().pc].is_join)
                && self.state.compare_progress(next).is_ge()
            {
                return Ok(());
            }
        }
    }

    fn enqueue(&mut self, state: State<'p>) {
        let at = self.paths.waiting.partition_point(|other| other.compare_progress(&state).is_gt());
        self.paths.waiting.insert(at, state);
    }

    /// Merges the paths that are furthest behind, and makes one of them the running path.
    fn resume_earliest(&mut self) -> bool {
        let waiting = &mut self.paths.waiting;
        let Some(earliest) = waiting.last() else { return false };
        let first = waiting.partition_point(|other| other.compare_progress(earliest).is_gt());
        if first + 1 < waiting.len() {
            let together = waiting.split_off(first);
            let mut distinct = self.merge_all(together);
            // Those with the most and the fewest operations show the most.
            distinct.sort_by_key(|state| state.resources.len());
            // As steps run out, fewer paths share them, so that one gets to the end.
            let most = (2 * MAX_PATHS_AT_ONE_POINT * self.steps_left / self.budget)
                .saturating_sub(MAX_PATHS_AT_ONE_POINT - 1);
            while distinct.len() > most.clamp(1, MAX_PATHS_AT_ONE_POINT) && self.paths.may_drop {
                let dropped = distinct.remove((distinct.len() - 1) / 2);
                self.end_path(&dropped, &Stop::Dropped);
            }
            self.paths.waiting.extend(distinct);
            self.close_choices();
        }
        self.state = self.paths.waiting.pop().unwrap_or_default();
        true
    }

    fn merge_all(&mut self, states: Vec<State<'p>>) -> Vec<State<'p>> {
        let mut distinct: Vec<State> = Vec::new();
        let mut pending = states;
        // The two sides of the latest fork go first, since their merged values stay exact.
        pending.sort_by_key(|state| state.choices.last().map(|choice| choice.serial));
        while let Some(state) = pending.pop() {
            if !distinct.iter_mut().rev().any(|other| self.merge(other, &state)) {
                distinct.push(state);
            }
        }
        distinct
    }

    fn end_path(&mut self, state: &State<'p>, stop: &Stop) {
        if *stop != Stop::Failed {
            return self.paths.keep_open(&state.choices);
        }
        let Some(&last) = state.choices.last() else { return };
        let mut others = self.paths.waiting.iter().flat_map(|other| &other.choices);
        if !others.any(|choice| *choice == last)
            && self.paths.ended[last.serial as usize].0[Sides::position(&last)] == 0
        {
            self.retract_events(last);
        }
        self.close_choices();
    }

    /// Forgets the choices that no longer set any path apart from another.
    fn close_choices(&mut self) {
        let Paths { waiting, ended, taken, .. } = &mut self.paths;
        waiting
            .iter()
            .flat_map(|it| &it.choices)
            .for_each(|choice| taken[choice.serial as usize].add(choice));
        let mut closed = Vec::new();
        let mut is_open = |choice: &Choice| {
            let (at, itself) = (choice.serial as usize, choice.outcome.is_none().into());
            let is_open = taken[at].unlike(choice) > itself || ended[at].unlike(choice) > 0;
            closed.extend((!is_open).then_some(at));
            is_open
        };
        waiting.iter_mut().for_each(|state| state.choices.retain(&mut is_open));
        let open = waiting.iter().flat_map(|it| &it.choices).map(|choice| choice.serial as usize);
        open.chain(closed).for_each(|at| taken[at] = Sides::default());
    }

    /// Splits the running path on `truth`. Each side does what `go` says for its outcome.
    pub(super) fn fork(&mut self, truth: Term, span: Span, kind: ChoiceKind, go: impl Fn(&mut Self, bool)) {
        let leaves_if = self.leaving_outcome();
        let (serial, guesses) = (self.paths.choice_count, self.active_guesses().len());
        self.paths.choice_count += 1;
        self.paths.ended.push(Sides::default());
        self.paths.taken.push(Sides::default());
        if self.state.choices.len() == MAX_OPEN_CHOICES {
            self.state.choices.remove(1);
        }
        let take = |machine: &mut Self, outcome| {
            machine.assume(truth, outcome, false);
            machine.state.choices.push(Choice {
                serial,
                span,
                truth,
                outcome: Some(outcome),
                kind,
                leaves_if,
                guesses,
            });
            go(machine, outcome);
        };
        let before = self.state.clone();
        take(self, false);
        let other = std::mem::replace(&mut self.state, before);
        self.enqueue(other);
        take(self, true);
    }
}
