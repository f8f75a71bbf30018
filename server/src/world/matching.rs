//! Matches sends with receives, in the order that MPI guarantees.

use std::rc::Rc;

use super::schedule::World;
use super::{Meeting, Party};
use crate::exec::model::{Delivery, PostKind, Terms, Value};
use crate::exec::{Blocked, Limit, Stop};
use crate::mpi::SendMode;

impl<'p> World<'p> {
    pub fn collect_posts(&mut self, rank: usize) {
        let Some(task) = &mut self.ranks[rank].state.task else { return };
        let (posts, withdrawn) = (std::mem::take(&mut task.posts), std::mem::take(&mut task.withdrawn));
        self.unmatched.retain(|party| party.rank != rank || !withdrawn.contains(&party.post.id));
        for post in posts {
            let party = Party { rank, post: Rc::new(post) };
            if self.is_buffered(&party) {
                self.notify(&party, None);
            }
            self.unmatched.push(party);
        }
    }

    fn is_buffered(&self, party: &Party) -> bool {
        self.is_buffering && matches!(party.post.kind, PostKind::Send(mode) if mode != SendMode::Synchronous)
    }

    /// Tells a rank that one of its posts is done, and lets it look again at what it waits for.
    pub fn notify(&mut self, party: &Party<'p>, delivery: Option<Delivery<'p>>) {
        let rank = &mut self.ranks[party.rank];
        rank.state.deliver(party.post.id, delivery);
        rank.stop.take_if(|stop| matches!(stop, Stop::Blocked(Blocked::Operations(_) | Blocked::Poll)));
    }

    /// Makes every match that involves no choice.
    pub fn match_all(&mut self, terms: &mut Terms) -> Result<(), Limit> {
        let mut at = 0;
        while at < self.unmatched.len() {
            let names_its_source = self.unmatched[at].post.peer.is_some();
            match self.senders(at)?[..] {
                [send] if names_its_source => {
                    self.deliver(terms, send, at);
                    at = 0;
                }
                _ => at += 1,
            }
        }
        while self.match_collective(terms) || self.match_notice() {}
        Ok(())
    }

    /// The oldest wildcard receive that can match, and the sends among which it chooses.
    pub fn wildcard_choice(&self) -> Result<Option<(usize, Vec<usize>)>, Limit> {
        for at in (0..self.unmatched.len()).filter(|&at| self.unmatched[at].post.peer.is_none()) {
            let senders = self.senders(at)?;
            if !senders.is_empty() {
                return Ok(Some((at, senders)));
            }
        }
        Ok(None)
    }

    /// The sends that a receive can take now: of each sender its oldest that fits, unless an older receive fits it.
    fn senders(&self, receive: usize) -> Result<Vec<usize>, Limit> {
        let (mut found, mut seen_ranks) = (Vec::new(), Vec::new());
        if !matches!(self.unmatched[receive].post.kind, PostKind::Receive | PostKind::Probe) {
            return Ok(found);
        }
        for (at, send) in self.unmatched.iter().enumerate() {
            if !seen_ranks.contains(&send.rank) && fits(send, &self.unmatched[receive])? {
                seen_ranks.push(send.rank);
                let mut older =
                    self.unmatched[..receive].iter().filter(|party| party.post.kind == PostKind::Receive);
                if !older.any(|party| fits(send, party) != Ok(false)) {
                    found.push(at);
                }
            }
        }
        Ok(found)
    }

    pub fn deliver(&mut self, terms: &mut Terms, send_at: usize, receive_at: usize) {
        let (send, receive) = (self.unmatched[send_at].clone(), self.unmatched[receive_at].clone());
        let source = send.post.communicator.members.iter().position(|&member| member == send.rank);
        let (tag, count, values) = (send.post.tag, send.post.count, send.post.values.clone());
        share(terms, &values);
        self.notify(
            &receive,
            Some(Delivery { source: source.map(|it| it as i64), tag, count, values, ..Delivery::default() }),
        );
        if receive.post.kind == PostKind::Probe {
            self.unmatched.remove(receive_at);
            return;
        }
        if !self.is_buffered(&send) {
            self.notify(&send, None);
        }
        self.unmatched.remove(send_at.max(receive_at));
        self.unmatched.remove(send_at.min(receive_at));
        self.meetings.push(Meeting::Message { send, receive });
    }
}

/// The sends that wildcard receives have taken, each with its receive.
pub fn wildcard_matches<'a, 'p>(
    meetings: &'a [Meeting<'p>],
) -> impl Iterator<Item = (&'a Party<'p>, &'a Party<'p>)> {
    meetings.iter().filter_map(|meeting| match meeting {
        Meeting::Message { send, receive } if receive.post.peer.is_none() => Some((send, receive)),
        _ => None,
    })
}

/// The first wildcard receive that has another sender in `ours` than in `theirs`, after the send that it takes.
pub fn first_other_choice<'p>(
    ours: &[Meeting<'p>],
    theirs: &[Meeting<'p>],
) -> Option<(Party<'p>, Party<'p>)> {
    let key = |(send, receive): (&Party, &Party)| (send.rank, receive.rank, receive.post.id);
    let (send, receive) =
        wildcard_matches(ours).find(|&own| wildcard_matches(theirs).all(|it| key(it) != key(own)))?;
    Some((send.clone(), receive.clone()))
}

fn fits(send: &Party, receive: &Party) -> Result<bool, Limit> {
    let is_addressed = matches!(send.post.kind, PostKind::Send(_))
        && send.post.communicator.context == receive.post.communicator.context
        && send.post.peer == Some(receive.rank)
        && receive.post.peer.is_none_or(|source| source == send.rank);
    match (send.post.tag, receive.post.tag) {
        _ if !is_addressed => Ok(false),
        (Some(sent), Some(wanted)) if sent != wanted => {
            sent.known().and(wanted.known()).map(|_| false).ok_or(Limit::UnknownCommunication)
        }
        _ => Ok(true),
    }
}

/// Notes that unknowns now mean the same on more than one rank.
pub fn share(terms: &mut Terms, values: &[Value]) {
    for value in values {
        if let Value::Number(term) = value {
            terms.share(*term);
        }
    }
}
