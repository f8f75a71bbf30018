//! The MPI objects that a path has made: operations with their requests, communicators, datatypes and the rest.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Address, Grid, Instance, Layout, Linear, LockKind, MpiCall, Signature, Site, Term, Value};
use crate::mpi::{Family, HandleKind, Lifecycle, SendMode, Synchronization};

/// Named after the execution of the call that made it, so that all paths agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(pub Instance, pub u8);

#[derive(Clone)]
pub struct Resource<'p> {
    pub id: ResourceId,
    pub kind: HandleKind,
    pub phase: Phase,
    /// The call that made it.
    pub call: Rc<MpiCall<'p>>,
    /// The call that brought it into its phase.
    pub changed_at: Site<'p>,
    /// How many choices had been made when it was made or last started.
    pub since: u32,
    /// The sums whose guessed values bounded the loops around its start.
    pub guesses: SmallVec<[Linear; 2]>,
    pub footprints: SmallVec<[Footprint; 1]>,
    /// Code that was not followed may hold the handle too.
    pub has_escaped: bool,
    /// Its constructor gives some ranks a null handle, and no world has said which.
    pub may_be_null: bool,
    /// In a world: how many of its posts still wait for a partner, and what has come for it.
    pub unmatched: u8,
    pub delivery: Option<Rc<Delivery<'p>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A persistent request between two uses, or a datatype before its commit.
    Inactive,
    Active,
    Cancelled,
    /// A receive whose request was freed while it was active.
    Abandoned,
    Freed,
}

/// A communicator of a simulated world.
#[derive(Clone, Debug, PartialEq)]
pub struct Communicator {
    pub context: Term,
    /// The world rank of each of its ranks.
    pub members: Rc<[usize]>,
}

#[derive(Clone, Default)]
pub struct Delivery<'p> {
    pub source: Option<i64>,
    pub tag: Option<Value<'p>>,
    pub count: Option<Term>,
    /// The first values of the data.
    pub values: Vec<Value<'p>>,
    /// Names the rest of the data, if it is the same on all ranks, or the context of a new communicator.
    pub shared_epoch: Option<Term>,
    /// For a constructor. `Some(None)` is `MPI_COMM_NULL`.
    pub communicator: Option<Option<Communicator>>,
    /// For an intercommunicator, the world ranks of the other group.
    pub remote: Option<Rc<[usize]>>,
    pub grid: Option<Grid>,
    /// For a graph topology, the neighbours of this rank.
    pub neighbours: Option<Partners>,
    pub layout: Option<Rc<Layout>>,
}

/// Memory that MPI uses during an operation.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub address: Address,
    /// `None` for some unknown part of the region, as with a derived datatype.
    pub bytes: Option<Term>,
    pub is_written: bool,
    /// The position of the parameter that names it.
    pub parameter: usize,
}

impl Resource<'_> {
    /// Whether it is an operation that has started and is not known to be over.
    pub fn is_in_flight(&self) -> bool {
        self.kind == HandleKind::Request
            && matches!(self.phase, Phase::Active | Phase::Cancelled | Phase::Abandoned)
    }

    pub fn is_persistent(&self) -> bool {
        self.call.procedure.lifecycle == Lifecycle::Persistent
    }

    pub fn is_receive(&self) -> bool {
        self.call.procedure.family == Family::Receive
    }

    pub fn is_buffered_send(&self) -> bool {
        self.call.procedure.family == Family::Send(SendMode::Buffered)
    }

    /// Whether the program still needs its handle.
    pub fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Freed | Phase::Abandoned)
    }
}

/// One side of a message, or one rank's part in a collective, handed to the world to match.
#[derive(Clone)]
pub struct Post<'p> {
    pub id: ResourceId,
    pub call: Rc<MpiCall<'p>>,
    pub communicator: Communicator,
    pub kind: PostKind,
    /// `None` is a wildcard. A collective has neither, but a leader names the other group's.
    pub peer: Option<usize>,
    /// The world rank that it names as the root.
    pub root: Option<usize>,
    /// For a collective, if they are known.
    pub partners: Option<Partners>,
    pub tag: Option<Value<'p>>,
    pub count: Option<Term>,
    /// The first values of the data that it sends.
    pub values: Vec<Value<'p>>,
    pub sent: Option<Rc<Transfer>>,
    pub received: Option<Rc<Transfer>>,
}

/// The world ranks that the parts of a collective's buffers belong to. `None` is past the edge of a grid.
#[derive(Clone)]
pub struct Partners {
    pub sources: Rc<[Option<usize>]>,
    pub destinations: Rc<[Option<usize>]>,
}

impl Partners {
    /// Data goes both ways with each of them.
    pub fn mutual(ranks: impl IntoIterator<Item = Option<usize>>) -> Partners {
        let ranks: Rc<[_]> = ranks.into_iter().collect();
        Partners { sources: ranks.clone(), destinations: ranks }
    }
}

impl<'p> Post<'p> {
    /// One that has no peer and no data.
    pub fn new(id: ResourceId, call: Rc<MpiCall<'p>>, communicator: Communicator, kind: PostKind) -> Self {
        let (peer, root, partners, tag, count, values, sent, received) = Default::default();
        Post { id, call, communicator, kind, peer, root, partners, tag, count, values, sent, received }
    }

    /// Whether it is a collective between the two groups of an intercommunicator.
    pub fn joins_groups(&self) -> bool {
        self.call.procedure.family == Family::Collective
            && !self.call.procedure.is_among_neighbours()
            && self.partners.as_ref().is_some_and(|it| it.sources.len() < self.communicator.members.len())
    }
}

/// The data that one buffer of a call holds.
pub struct Transfer {
    /// The position of the parameter.
    pub buffer: usize,
    /// One for each partner, or one for all.
    pub parts: Vec<Signature>,
}

impl Transfer {
    pub fn part(&self, partner: usize) -> Option<&Signature> {
        self.parts.get(partner).or(self.parts.first())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PostKind {
    Send(SendMode),
    Receive,
    /// Sees a message without taking it.
    Probe,
    Collective,
    /// Tells the peer that this rank has made this call on a window, and waits for nothing.
    Notice(Synchronization),
    /// Waits for that notice from the peer.
    Await(Synchronization),
    /// Waits for the lock on the window of a rank, or of all ranks.
    Lock(Option<usize>, LockKind),
}
