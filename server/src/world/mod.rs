//! Runs a function once for each rank of a small world, and matches what the ranks send and receive.
//!
//! Standard sends are never buffered, so whatever relies on buffering hangs here.

mod bridges;
mod collectives;
mod epochs;
mod matching;
mod order;
mod schedule;
mod sizes;
mod windows;

use std::rc::Rc;

pub use matching::first_other_choice;
pub use sizes::adapts_to_size;
pub use windows::{Landing, conflicts};

use crate::exec::model::{Post, Site, Trail};
use crate::exec::{CommandLine, Event, Limit, Machine};
use crate::ir::Function;
use crate::project::{ItemRef, Project};

const USUAL_SIZES: [usize; 3] = [2, 3, 4];
/// Tried in turn when a program's own checks refuse the usual sizes.
const OTHER_SIZES: [usize; 5] = [5, 6, 8, 9, 16];
const STEPS_FOR_A_PROGRAM: usize = 40_000;
const STEPS_FOR_A_FUNCTION: usize = 4_000;

/// What became of the world of one size.
pub struct Outcome<'p> {
    pub size: usize,
    pub verdict: Verdict<'p>,
    /// What met what, in the order in which it happened.
    pub meetings: Vec<Meeting<'p>>,
    /// The same for each other choice of the wildcard receives with which the program finishes too.
    pub rivals: Vec<Vec<Meeting<'p>>>,
    pub events: Vec<Event<'p>>,
    /// What each rank did, in the world that has those meetings.
    pub trails: Vec<Trail<'p>>,
    /// Where ranks could not be followed.
    pub limits: Vec<(Limit, Site<'p>)>,
    reads_size: bool,
    pub reads_rank: bool,
    /// It is one of several worlds that open conditions lead to.
    pub has_forked: bool,
    pub used: Vec<ItemRef>,
}

pub enum Verdict<'p> {
    Completed,
    /// The program refused this size, or ended before it communicated.
    Refused,
    GaveUp(Limit),
    Deadlock(Deadlock<'p>),
}

pub struct Deadlock<'p> {
    /// The ranks that have not finished.
    pub stuck: Vec<Stuck<'p>>,
    /// What would go on to happen if MPI buffered every send. Empty if that would not help.
    pub with_buffering: Vec<Meeting<'p>>,
    /// A send and the wildcard receive that took it, if another choice there lets the program finish.
    pub unlucky_match: Option<(Party<'p>, Party<'p>)>,
}

pub struct Stuck<'p> {
    pub rank: usize,
    pub site: Site<'p>,
    pub waits_for: Vec<Rc<Post<'p>>>,
}

/// A post, and the rank that made it.
#[derive(Clone)]
pub struct Party<'p> {
    pub rank: usize,
    pub post: Rc<Post<'p>>,
}

#[derive(Clone)]
pub enum Meeting<'p> {
    Message { send: Party<'p>, receive: Party<'p> },
    Collective(Vec<Party<'p>>),
}

/// Runs the worlds of the sizes that suit a function.
pub fn run_worlds<'p>(
    project: &'p Project,
    function: &'p Function,
    command_line: CommandLine,
) -> Vec<Outcome<'p>> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for size in USUAL_SIZES {
        let outcome = run_world(project, function, command_line, size);
        let is_hopeless =
            matches!(outcome.verdict, Verdict::GaveUp(limit) if !matches!(limit, Limit::MissingRank(_)));
        outcomes.push(outcome);
        if is_hopeless {
            break;
        }
    }
    for size in OTHER_SIZES {
        match outcomes[outcomes.len() - 1].verdict {
            _ if outcomes
                .iter()
                .any(|it| matches!(it.verdict, Verdict::Completed | Verdict::Deadlock(_))) =>
            {
                break;
            }
            Verdict::GaveUp(Limit::MissingRank(rank)) if rank >= size => {}
            Verdict::GaveUp(Limit::MissingRank(_)) | Verdict::Refused if function.is_main => {
                outcomes.push(run_world(project, function, command_line, size));
            }
            _ => break,
        }
    }
    outcomes
}

pub fn run_world<'p>(
    project: &'p Project,
    function: &'p Function,
    command_line: CommandLine,
    size: usize,
) -> Outcome<'p> {
    let steps = if function.is_main { STEPS_FOR_A_PROGRAM } else { STEPS_FOR_A_FUNCTION };
    schedule::run(Machine::new(project, command_line, steps), function, size)
}
