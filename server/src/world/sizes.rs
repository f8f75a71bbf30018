//! Which numbers of ranks a program is meant for.

use super::{Outcome, Verdict};
use crate::exec::Limit;

/// Whether the program acts on the number of ranks. One that does not is written for some fixed number.
pub fn adapts_to_size(worlds: &[Outcome]) -> bool {
    worlds.iter().any(|world| world.reads_size)
}

impl Outcome<'_> {
    pub fn completes(&self) -> bool {
        matches!(self.verdict, Verdict::Completed)
    }

    /// A message names a rank that this world does not have.
    pub fn lacks_ranks(&self) -> bool {
        matches!(self.verdict, Verdict::GaveUp(Limit::MissingRank(_)))
    }

    /// Whether the program is meant for this size. One that ignores the size is meant for any in which it completes.
    pub fn is_meant_among(&self, worlds: &[Outcome]) -> bool {
        self.completes()
            || !worlds.iter().any(Outcome::completes)
            || adapts_to_size(worlds) && !self.lacks_ranks()
    }
}
