//! Lets ranks wait for each other's epochs on a window: for a post, for a complete, or for a lock.

use super::Party;
use super::schedule::World;
use crate::exec::model::{Deed, Lock, LockKind, PostKind, Task, WindowDeed};

impl<'p> World<'p> {
    /// False if no rank that waits for a notice has been given it.
    pub fn match_notice(&mut self) -> bool {
        let given = |at: usize| {
            let Party { rank, post } = &self.unmatched[at];
            let PostKind::Await(kind) = post.kind else { return None };
            let answers = |it: &Party| {
                it.post.kind == PostKind::Notice(kind)
                    && it.post.communicator == post.communicator
                    && (Some(it.rank), it.post.peer) == (post.peer, Some(*rank))
            };
            Some((at, self.unmatched.iter().position(answers)?))
        };
        let Some((waiting, notice)) = (0..self.unmatched.len()).find_map(given) else { return false };
        self.resume(waiting);
        self.unmatched.remove(if notice > waiting { notice - 1 } else { notice });
        true
    }

    /// Grants the lock that was asked for first, among those that are free. Since ranks so take locks in turn,
    /// two that take them in opposite orders hang. False if no rank can go on.
    pub fn resume_at_window(&mut self) -> bool {
        let may_go_on = |party: &Party| match party.post.kind {
            PostKind::Lock(target, kind) if !self.is_locked(party, target, kind) => true,
            PostKind::Lock(..) | PostKind::Await(_) => self.tasks().any(may_synchronise_unseen),
            _ => false,
        };
        self.unmatched.iter().position(may_go_on).map(|at| self.resume(at)).is_some()
    }

    fn resume(&mut self, at: usize) {
        let party = self.unmatched.remove(at);
        self.notify(&party, None);
    }

    /// Whether another rank surely holds a lock that excludes this one.
    fn is_locked(&self, asker: &Party, target: Option<usize>, kind: LockKind) -> bool {
        let window = &asker.post.communicator;
        let excludes = |held: &Lock| {
            let covers = |rank| match held.target {
                Some(own) => own.known().and_then(|own| window.members.get(own as usize)) == Some(&rank),
                None => true,
            };
            [held.kind, kind].contains(&LockKind::Exclusive) && target.is_none_or(covers)
        };
        let others = self.ranks.iter().enumerate().filter(|(rank, _)| *rank != asker.rank);
        let windows = others.flat_map(|(_, other)| &other.state.windows.known);
        windows.filter(|it| it.ranks.as_ref() == Some(window)).flat_map(|it| &it.epochs.locks).any(excludes)
    }
}

fn may_synchronise_unseen(task: &Task) -> bool {
    task.has_threads
        || task.trail.latest_first().any(|(_, deed)| matches!(deed, Deed::Window(WindowDeed::Unseen)))
}
