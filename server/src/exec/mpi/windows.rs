//! Windows and their epochs: what each synchronisation call needs, opens and completes.

use std::rc::Rc;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{EventKind, Machine};
use crate::ir::BinaryOp;
use crate::mpi::{Family, HandleKind, Synchronization};

impl<'p> Machine<'p> {
    /// Starts to follow a window that a call has just made.
    pub(super) fn open_window(&mut self, call: &MpiCall<'p>, handle: Value<'p>) {
        let size = call.value("size").map(|size| self.term_of(size));
        let base = call.named("base").and_then(|base| base.place).or_else(|| self.allocate_for(call));
        if let Some(base) = base {
            self.blur(base.address.region);
        }
        let ranks = self.state.task.is_some().then(|| self.communicator(handle)).flatten();
        if let Some(ranks) = &ranks {
            let [bytes, unit] = ["size", "disp_unit"].map(|name| self.true_bytes(call.value(name)));
            self.note_deed(WindowDeed::Exposed { window: ranks.context, bytes, unit });
        }
        let memory = base.map(|base| base.address).zip(size.filter(|&size| self.interval(size).high > 0));
        let epochs = Epochs { is_exhaustive: true, ..Epochs::default() };
        self.state.windows.known.push(Window { memory, ranks, epochs, ..Window::new(handle) });
    }

    /// The position among the known windows of the one that a call names.
    pub(super) fn window_of(&mut self, call: &MpiCall<'p>) -> usize {
        let handle = self.handle_argument(call, HandleKind::Win);
        let known = &mut self.state.windows.known;
        // Two values that are not both known handles may be the same window.
        for other in known.iter_mut().filter(|it| it.handle != handle && may_be_same(it.handle, handle)) {
            other.epochs = Epochs::default();
        }
        let at = known.iter().position(|window| window.handle == handle).unwrap_or_else(|| {
            known.push(Window::new(handle));
            known.len() - 1
        });
        if let Some(release) = known[at].released_at.take() {
            self.note_fault(call, Some(WindowFault::Released(release)));
        }
        at
    }

    /// A call that blocks runs again, so all that comes before the block can be repeated.
    pub(super) fn synchronize(&mut self, call: &Rc<MpiCall<'p>>, kind: Synchronization) -> Step {
        let at = self.window_of(call);
        let target = call.value("rank");
        if target.is_some_and(|rank| rank.is("MPI_PROC_NULL")) {
            self.write_outputs(call);
            return Ok(());
        }
        let target = target.map(|rank| self.term_of(rank));
        let fault = self.epoch_fault(call, kind, at, target);
        self.note_fault(call, fault);
        self.meet_partners(call, kind, at)?;
        self.record_synchronization(call, kind, at, target);
        self.change_epochs(call, kind, at, target);
        let Window { handle, memory, .. } = self.state.windows.known[at];
        if kind.completes_transfers() {
            self.complete_transfers(call, handle, target);
        }
        if let Some((base, _)) = memory {
            self.forget(base.region);
        }
        if kind == Synchronization::Fence {
            return self.run_blocking(call);
        }
        self.write_outputs(call);
        Ok(())
    }

    pub(super) fn free_window(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        let at = self.window_of(call);
        let Window { handle, epochs, .. } = self.state.windows.known[at].clone();
        let open = epochs.access().or(epochs.posted.as_ref()).cloned().map(WindowFault::StillOpen);
        let fault = open.or_else(|| self.incomplete_transfer(handle));
        self.note_fault(call, fault);
        self.complete_transfers(call, handle, None);
        self.run_blocking(call)?;
        self.state.windows.known.remove(at);
        self.free_handle(call);
        Ok(())
    }

    /// In a world, tells the ranks that wait for this call, and waits for those that it needs.
    /// A start and a lock wait at once, which the standard allows and some libraries put off.
    fn meet_partners(&mut self, call: &Rc<MpiCall<'p>>, kind: Synchronization, at: usize) -> Step {
        use Synchronization::*;
        let Some(ranks) = self.state.windows.known[at].ranks.clone() else { return Ok(()) };
        let group = call.value("group").and_then(|group| self.members(group)).unwrap_or_default();
        let lock = match call.value("rank") {
            _ if call.value("assert") != Some(Value::ZERO) => None,
            None => Some(PostKind::Lock(None, LockKind::Shared)),
            rank => self.world_rank(&ranks, rank).map(|rank| PostKind::Lock(Some(rank), lock_kind(call))),
        };
        let window = &mut self.state.windows.known[at];
        match kind {
            Post => window.origins = group,
            Start => window.targets = group,
            _ => {}
        }
        let (post, peers) = match kind {
            Post => (PostKind::Notice(Post), &window.origins),
            Start => (PostKind::Await(Post), &window.targets),
            Complete => (PostKind::Notice(Complete), &window.targets),
            Wait if !window.epochs.is_tested => (PostKind::Await(Complete), &window.origins),
            Lock => return self.post_and_wait(call, ranks, lock.map(|lock| (lock, None))),
            _ => return Ok(()),
        };
        let posts: Vec<_> = peers.iter().map(|&peer| (post, Some(peer))).collect();
        self.post_and_wait(call, ranks, posts)
    }

    fn epoch_fault(
        &mut self,
        call: &MpiCall<'p>,
        kind: Synchronization,
        at: usize,
        target: Option<Term>,
    ) -> Option<WindowFault<'p>> {
        use Synchronization::*;
        let Window { handle, epochs, .. } = self.state.windows.known[at].clone();
        let unless_opened = |is_open: bool, opener| {
            (epochs.is_exhaustive && !is_open).then_some(WindowFault::NotOpenedBy(opener))
        };
        let open = match kind {
            Fence if self.asserts(call, "MPI_MODE_NOPRECEDE") && epochs.access().is_none() => {
                return self.incomplete_transfer(handle);
            }
            Fence | Start => epochs.access(),
            Lock => {
                let same = epochs.locks.iter().find(|it| self.is_same_rank(it.target, target) == Some(true));
                same.map(|lock| &lock.site).or(epochs.started.as_ref())
            }
            Post => epochs.posted.as_ref(),
            Unlock => {
                let mut alike = epochs.locks.iter().filter(|it| it.target.is_some() == target.is_some());
                let is_open = alike.any(|it| self.is_same_rank(it.target, target) != Some(false));
                return unless_opened(
                    is_open,
                    if target.is_some() { "MPI_Win_lock" } else { "MPI_Win_lock_all" },
                );
            }
            Flush | FlushLocal => return unless_opened(self.lock_on(at, target).is_some(), "MPI_Win_lock"),
            Complete => return unless_opened(epochs.started.is_some(), "MPI_Win_start"),
            Wait | Test => return unless_opened(epochs.posted.is_some() || epochs.is_tested, "MPI_Win_post"),
            Sync => None,
        };
        open.cloned().map(WindowFault::StillOpen)
    }

    fn change_epochs(&mut self, call: &MpiCall<'p>, kind: Synchronization, at: usize, target: Option<Term>) {
        let (mut epochs, site) = (self.state.windows.known[at].epochs.clone(), call.site.clone());
        match kind {
            Synchronization::Fence => {
                let is_fenced = !self.asserts(call, "MPI_MODE_NOSUCCEED");
                epochs = Epochs { is_exhaustive: true, is_fenced, ..Epochs::default() };
            }
            Synchronization::Lock => epochs.locks.push(Lock { target, kind: lock_kind(call), site }),
            Synchronization::Unlock => {
                let before = epochs.locks.len();
                epochs.locks.retain(|lock| lock.target != target);
                // Which lock it releases is not known. Nor is it known how a guessed loop pairs with another.
                if epochs.locks.len() == before || !epochs.locks.is_empty() && self.has_guessed {
                    epochs = Epochs::default();
                }
            }
            Synchronization::Start => epochs.started = Some(site),
            Synchronization::Complete => epochs.started = None,
            Synchronization::Post => epochs.posted = Some(site),
            Synchronization::Wait | Synchronization::Test => {
                (epochs.posted, epochs.is_tested) = (None, kind == Synchronization::Test);
            }
            Synchronization::Flush | Synchronization::FlushLocal | Synchronization::Sync => {}
        }
        self.state.windows.known[at].epochs = epochs;
    }

    /// Tells the world what order the call makes.
    fn record_synchronization(
        &mut self,
        call: &MpiCall<'p>,
        kind: Synchronization,
        at: usize,
        target: Option<Term>,
    ) {
        self.state.windows.synchronisations += usize::from(self.state.task.is_some());
        let Some(ranks) = self.state.windows.known[at].ranks.clone() else {
            return self.note_deed(WindowDeed::Unseen);
        };
        let (window, is_for_all) = (ranks.context, target.is_none());
        let target = self.world_rank(&ranks, target.map(Value::Number));
        if target.is_none() && !is_for_all {
            return self.note_deed(WindowDeed::Unseen);
        }
        if kind.completes_transfers() && kind != Synchronization::FlushLocal {
            self.note_deed(WindowDeed::Flushed { window, target });
        }
        let group = call.value("group").and_then(|group| self.members(group));
        let deed = match (kind, group) {
            (Synchronization::Lock, _) => WindowDeed::Locked { window, target, kind: lock_kind(call) },
            (Synchronization::Unlock, _) => WindowDeed::Unlocked { window, target },
            (Synchronization::Post, Some(origins)) => WindowDeed::Posted { window, origins },
            (Synchronization::Start, Some(targets)) => WindowDeed::Started { window, targets },
            (Synchronization::Complete, _) => WindowDeed::Completed { window },
            (Synchronization::Wait, _) => WindowDeed::Waited { window },
            (Synchronization::Post | Synchronization::Start | Synchronization::Test, _) => WindowDeed::Unseen,
            _ => return,
        };
        self.note_deed(deed);
    }

    /// Gives the buffers of transfers back to the program. A request must still be completed.
    fn complete_transfers(&mut self, by: &Rc<MpiCall<'p>>, window: Value<'p>, target: Option<Term>) {
        for transfer in std::mem::take(&mut self.state.windows.transfers) {
            if !may_be_same(transfer.window, window)
                || self.is_same_rank(Some(transfer.target), target) == Some(false)
            {
                self.state.windows.transfers.push(transfer);
                continue;
            }
            self.release_request_buffers(&transfer);
            self.emit(EventKind::Completed { operation: transfer.operation, by: by.clone() });
        }
    }

    fn release_request_buffers(&mut self, transfer: &PendingTransfer<'p>) {
        self.state.resource_mut(transfer.operation.id).into_iter().for_each(|it| it.footprints.clear());
    }

    fn incomplete_transfer(&self, window: Value<'p>) -> Option<WindowFault<'p>> {
        let transfer = self.state.windows.transfers.iter().find(|it| it.window == window)?;
        Some(WindowFault::Incomplete(transfer.operation.call.site.clone()))
    }

    /// Code that was not followed may have synchronised any window, or only those that it can get at.
    pub(in crate::exec) fn lose_sight_of_windows(&mut self, reaches_all: bool) {
        if self.state.windows.known.is_empty() {
            return;
        }
        self.note_deed(WindowDeed::Unseen);
        let exposed = self.exposed();
        let is_reached = |window: Value| match window {
            Value::Handle(id) => reaches_all || exposed.iter().any(|it| it.id == id),
            _ => true,
        };
        for window in self.state.windows.known.iter_mut().filter(|it| is_reached(it.handle)) {
            (window.epochs, window.released_at) = (Epochs::default(), None);
            window.memory.take_if(|_| reaches_all && window.ranks.is_none());
        }
        let lost: Vec<_> = self.state.windows.transfers.extract_if(.., |it| is_reached(it.window)).collect();
        lost.iter().for_each(|transfer| self.release_request_buffers(transfer));
    }

    /// For a call that is passed over with the rest of its loop.
    pub(super) fn skim_window_call(&mut self, call: &MpiCall<'p>) {
        if matches!(call.procedure.family, Family::Synchronize(_)) || call.procedure.is_collective_on_window()
        {
            self.lose_sight_of_windows(true);
        }
    }

    /// The lock that may cover a rank, or with `None` any lock.
    pub(super) fn lock_on(&mut self, at: usize, target: Option<Term>) -> Option<LockKind> {
        let locks = self.state.windows.known[at].epochs.locks.clone();
        locks.iter().find(|it| self.is_same_rank(it.target, target) != Some(false)).map(|lock| lock.kind)
    }

    /// `None` for a rank stands for all of them.
    fn is_same_rank(&mut self, a: Option<Term>, b: Option<Term>) -> Option<bool> {
        let Some((a, b)) = a.zip(b) else { return Some(true) };
        let is_same = self.terms.binary(BinaryOp::Equal, a, b);
        self.interval(is_same).certain().map(|truth| truth != 0)
    }

    /// Whether the call's assertion surely includes this mode.
    fn asserts(&mut self, call: &MpiCall<'p>, mode: &str) -> bool {
        let Some(assertion) = call.value("assert").map(|it| self.term_of(it)) else { return false };
        let is_variable = |origin: &Origin| {
            !matches!(origin, Origin::Constant(_) | Origin::Apply(Operator::Binary(BinaryOp::BitOr), _))
        };
        self.terms.mentions(assertion, &|origin| matches!(origin, Origin::Constant(it) if it.name == mode))
            && !self.terms.mentions(assertion, &is_variable)
    }

    pub(super) fn world_rank(&mut self, ranks: &Communicator, rank: Option<Value<'p>>) -> Option<usize> {
        ranks.members.get(usize::try_from(self.certain(rank)?).ok()?).copied()
    }

    pub(super) fn note_fault(&mut self, call: &MpiCall<'p>, fault: Option<WindowFault<'p>>) {
        if let Some(fault) = fault {
            self.emit(EventKind::WindowMisused { procedure: call.procedure, fault });
        }
    }

    pub(super) fn note_deed(&mut self, deed: WindowDeed) {
        self.leave_trail(|| Deed::Window(deed));
    }
}

fn may_be_same(a: Value, b: Value) -> bool {
    !matches!((a, b), (Value::Handle(a), Value::Handle(b)) if a != b)
}

fn lock_kind(call: &MpiCall) -> LockKind {
    match call.value("lock_type") {
        Some(kind) if kind.is("MPI_LOCK_EXCLUSIVE") => LockKind::Exclusive,
        Some(kind) if !kind.is("MPI_LOCK_SHARED") => LockKind::Unknown,
        _ => LockKind::Shared,
    }
}
