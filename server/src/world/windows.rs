//! Where the accesses of a world land in its windows, and which of them collide.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Outcome;
use super::order::{TimedAccess, timed_accesses};
use crate::exec::model::{Deed, LockKind, WindowDeed};

/// Later transfers are not compared with other accesses, which bounds the cost.
const MAX_COMPARED_TRANSFERS: usize = 512;

/// An access, placed in the window of its target.
pub struct Landing<'p> {
    pub timed: TimedAccess<'p>,
    pub bytes: Range<i64>,
    pub window_bytes: Option<i64>,
}

impl<'p> Outcome<'p> {
    pub fn landings(&self) -> Vec<Landing<'p>> {
        let mut windows = FxHashMap::default();
        for (rank, trail) in self.trails.iter().enumerate() {
            for (_, deed) in trail.latest_first() {
                if let Deed::Window(WindowDeed::Exposed { window, bytes, unit }) = *deed {
                    windows.insert((window, rank), (bytes, unit));
                }
            }
        }
        let place = |timed: TimedAccess<'p>| {
            let access = timed.access;
            let &(window_bytes, unit) = windows.get(&(access.window, access.target))?;
            let unit = if access.transfer.is_some() { unit.filter(|&unit| unit > 0)? } else { 1 };
            let start = access.displacement.checked_mul(unit)?.checked_add(access.offset)?;
            Some(Landing { timed, bytes: start..start.checked_add(access.bytes)?, window_bytes })
        };
        timed_accesses(self).into_iter().filter_map(place).collect()
    }
}

/// Each transfer that conflicts with another access, and the first such access.
pub fn conflicts<'a, 'p>(landings: &'a [Landing<'p>]) -> impl Iterator<Item = [&'a Landing<'p>; 2]> {
    let transfers = landings.iter().enumerate().filter(|(_, it)| it.is_transfer());
    transfers.take(MAX_COMPARED_TRANSFERS).filter_map(|(at, transfer)| {
        let mut others = landings[..at].iter().chain(landings[at..].iter().filter(|it| !it.is_transfer()));
        Some([transfer, others.find(|other| transfer.conflicts_with(other))?])
    })
}

impl Landing<'_> {
    pub fn is_transfer(&self) -> bool {
        self.timed.access.transfer.is_some()
    }

    pub fn shared_bytes(&self, other: &Self) -> Range<i64> {
        self.bytes.start.max(other.bytes.start)..self.bytes.end.min(other.bytes.end)
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.timed.access, &other.timed.access);
        let is_atomic = || {
            let element = ours.atomic.filter(|_| ours.atomic == theirs.atomic);
            element.is_some_and(|it| {
                self.bytes.start.abs_diff(other.bytes.start).is_multiple_of(it.bytes.into())
            })
        };
        let is_excluded = || {
            let locks = ours.lock.zip(theirs.lock).filter(|_| self.timed.rank != other.timed.rank);
            locks.is_some_and(|locks| locks != (LockKind::Shared, LockKind::Shared))
        };
        (ours.window, ours.target) == (theirs.window, theirs.target)
            && (ours.writes || theirs.writes)
            && !self.shared_bytes(other).is_empty()
            && !is_atomic()
            && !is_excluded()
            && self.timed.may_coincide(&other.timed)
    }
}
