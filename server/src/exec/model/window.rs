//! One-sided communication as one rank sees it: its windows, their epochs, and the transfers under way.

use std::rc::Rc;

use super::{Address, Communicator, Region, Resource, ResourceId, Site, Term, Value};
use crate::mpi::Datatype;

#[derive(Clone, Default)]
pub struct Windows<'p> {
    pub known: Vec<Window<'p>>,
    /// The transfers that have not completed at the origin.
    pub transfers: Vec<PendingTransfer<'p>>,
    /// In a world, how many synchronisations the rank has made.
    pub synchronisations: usize,
}

#[derive(Clone, PartialEq)]
pub struct Window<'p> {
    pub handle: Value<'p>,
    /// The start and the size in bytes of the memory that this rank exposes.
    pub memory: Option<(Address, Term)>,
    /// Where that memory was freed or died.
    pub released_at: Option<Site<'p>>,
    /// In a world, its ranks and the name that they all know it by.
    pub ranks: Option<Communicator>,
    /// In a world, the groups of its latest `MPI_Win_post` and `MPI_Win_start`.
    pub origins: Vec<usize>,
    pub targets: Vec<usize>,
    pub epochs: Epochs<'p>,
}

/// The open epochs of a window, each with the call that opened it.
#[derive(Clone, Default, PartialEq)]
pub struct Epochs<'p> {
    /// No others are open. Otherwise code that was not followed may have opened some.
    pub is_exhaustive: bool,
    /// The last fence allows transfers.
    pub is_fenced: bool,
    pub locks: Vec<Lock<'p>>,
    pub started: Option<Site<'p>>,
    pub posted: Option<Site<'p>>,
    /// `MPI_Win_test` may have ended the exposure epoch.
    pub is_tested: bool,
}

#[derive(Clone, PartialEq)]
pub struct Lock<'p> {
    /// `None` for all ranks.
    pub target: Option<Term>,
    pub kind: LockKind,
    pub site: Site<'p>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    Shared,
    Exclusive,
    Unknown,
}

#[derive(Clone)]
pub struct PendingTransfer<'p> {
    pub window: Value<'p>,
    pub target: Term,
    /// It has no footprints if a request holds them.
    pub operation: Rc<Resource<'p>>,
}

/// What is wrong with a call on a window.
#[derive(Clone)]
pub enum WindowFault<'p> {
    /// A transfer outside every access epoch.
    NoEpoch,
    /// The call needs an epoch that this procedure opens.
    NotOpenedBy(&'static str),
    /// The call is not allowed in the epoch that was opened there.
    StillOpen(Site<'p>),
    /// The call is not allowed before that transfer has completed.
    Incomplete(Site<'p>),
    /// The memory of the window was released there.
    Released(Site<'p>),
}

/// A step of a rank that bears on which accesses to windows may coincide. Ranks are those of the world.
pub enum WindowDeed {
    Exposed {
        window: Term,
        bytes: Option<i64>,
        unit: Option<i64>,
    },
    Accessed(WindowAccess),
    /// The transfers to one rank, or to all, are complete at the target.
    Flushed {
        window: Term,
        target: Option<usize>,
    },
    Locked {
        window: Term,
        target: Option<usize>,
        kind: LockKind,
    },
    Unlocked {
        window: Term,
        target: Option<usize>,
    },
    Posted {
        window: Term,
        origins: Vec<usize>,
    },
    Started {
        window: Term,
        targets: Vec<usize>,
    },
    Completed {
        window: Term,
    },
    Waited {
        window: Term,
    },
    /// The rank may have synchronised with others in a way that is not followed.
    Unseen,
}

#[derive(Clone, Copy)]
pub struct WindowAccess {
    pub window: Term,
    pub target: usize,
    /// `None` for a load or a store.
    pub transfer: Option<ResourceId>,
    /// For a transfer in the target's displacement unit, and otherwise in bytes.
    pub displacement: i64,
    /// How many bytes further on it starts, as a block of a datatype may.
    pub offset: i64,
    pub bytes: i64,
    pub writes: bool,
    /// It brings data back, so it is over once the origin has that.
    pub fetches: bool,
    /// The type of the elements that it accesses atomically.
    pub atomic: Option<Datatype>,
    /// The lock that the rank holds on the target.
    pub lock: Option<LockKind>,
}

impl Windows<'_> {
    /// Whether two paths may be merged.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let name = |transfer: &PendingTransfer| transfer.operation.id;
        self.known == other.known
            && self.synchronisations == other.synchronisations
            && self.transfers.iter().map(name).eq(other.transfers.iter().map(name))
    }

    /// Whether a region holds the buffer of a transfer, or memory that the other ranks of a world can access.
    pub fn watches(&self, region: Region) -> bool {
        let buffers = self.transfers.iter().flat_map(|it| &it.operation.footprints).map(|it| it.address);
        let exposed = self.known.iter().filter(|it| it.ranks.is_some()).filter_map(|it| Some(it.memory?.0));
        buffers.chain(exposed).any(|address| address.region == region)
    }

    /// Whether loads and stores may conflict with a transfer, of this rank or another.
    pub fn watches_memory(&self) -> bool {
        !self.transfers.is_empty() || self.known.iter().any(|it| it.ranks.is_some() && it.memory.is_some())
    }
}

impl<'p> Window<'p> {
    /// One of which nothing is known.
    pub fn new(handle: Value<'p>) -> Self {
        let (memory, released_at, ranks, origins, targets, epochs) = Default::default();
        Window { handle, memory, released_at, ranks, origins, targets, epochs }
    }
}

impl<'p> Epochs<'p> {
    /// The call that opened an access epoch other than a fence's.
    pub fn access(&self) -> Option<&Site<'p>> {
        self.locks.first().map(|lock| &lock.site).or(self.started.as_ref())
    }
}
