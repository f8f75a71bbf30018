//! Puts, gets and accumulates, and the loads and stores that may meet them in a window.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::tracking::Coverage;
use crate::exec::{Access, Machine};
use crate::mpi::{Direction, HandleKind, Lifecycle};

impl<'p> Machine<'p> {
    pub(super) fn start_transfer(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        let mut operation = self.new_resource(call, HandleKind::Request, Phase::Active);
        if call.procedure.lifecycle == Lifecycle::Blocking {
            operation.footprints = self.transfer_footprints(call);
            self.touch_buffers(call, &operation.footprints);
            self.write_outputs(call);
            self.forget_received(call, None);
        } else {
            self.make_request(call)?;
        }
        let at = self.window_of(call);
        let Some(target) = call.value("target_rank").filter(|rank| !rank.is("MPI_PROC_NULL")) else {
            return Ok(());
        };
        let target = self.term_of(target);
        let lock = self.lock_on(at, Some(target));
        let Window { handle, epochs, .. } = &self.state.windows.known[at];
        if epochs.is_exhaustive && !epochs.is_fenced && epochs.started.is_none() && lock.is_none() {
            self.note_fault(call, Some(WindowFault::NoEpoch));
            return Ok(());
        }
        let (window, id) = (*handle, operation.id);
        self.state.windows.transfers.push(PendingTransfer { window, target, operation: Rc::new(operation) });
        for access in self.remote_accesses(call, at, id, lock).unwrap_or_default() {
            self.note_access(at, access);
        }
        Ok(())
    }

    pub(super) fn transfer_footprints(&mut self, call: &MpiCall<'p>) -> SmallVec<[Footprint; 1]> {
        if call.value("target_rank").is_some_and(|rank| rank.is("MPI_PROC_NULL")) {
            return SmallVec::new();
        }
        let mut footprints = self.footprints(call);
        if call.value("op").is_some_and(|op| op.is("MPI_NO_OP")) {
            footprints.retain(|footprint| footprint.is_written);
        }
        // The calls that take no count work on one element.
        if let Some(bytes) = call.value("datatype").and_then(|datatype| self.layout(datatype)?.end) {
            footprints.iter_mut().for_each(|footprint| footprint.bytes = Some(bytes.into()));
        }
        footprints
    }

    /// What a transfer does at its target with each block of its datatype, if a world knows that.
    fn remote_accesses(
        &mut self,
        call: &MpiCall<'p>,
        at: usize,
        id: ResourceId,
        lock: Option<LockKind>,
    ) -> Option<Vec<WindowAccess>> {
        let ranks = self.state.windows.known[at].ranks.clone()?;
        let layout = self.layout(call.value("target_datatype").or(call.value("datatype"))?)?;
        let count = self.certain(call.value("target_count").or(Some(Value::integer(1))))?;
        let fetches = call.buffers().any(|it| call.procedure.parameters[it].direction == Direction::Out);
        let is_atomic = call.named("op").or(call.named("compare_addr")).is_some();
        let writes = match call.value("op") {
            Some(op @ Value::Constant(_)) => !op.is("MPI_NO_OP"),
            Some(_) => !fetches,
            None => is_atomic || !fetches,
        };
        let (target, displacement) = (
            self.world_rank(&ranks, call.value("target_rank"))?,
            self.true_bytes(call.value("target_disp"))?,
        );
        let access = |Block { bytes, element }| WindowAccess {
            window: ranks.context,
            target,
            transfer: Some(id),
            displacement,
            offset: bytes.start,
            bytes: bytes.end.saturating_sub(bytes.start),
            writes,
            fetches,
            atomic: is_atomic.then_some(element.datatype),
            lock,
        };
        Some(layout.blocks_of(count, layout.extent, 0)?.into_iter().map(access).collect())
    }

    /// Notes what the program itself does to memory that a window exposes.
    pub(in crate::exec) fn touch_windows(&mut self, address: Address, extent: Coverage, access: Access<'p>) {
        for at in 0..self.state.windows.known.len() {
            let Some((base, size)) = self.state.windows.known[at].memory else { continue };
            match access {
                Access::Read(_) | Access::Write(_) if address.region == base.region => {
                    let (offset, bytes) = match extent {
                        Coverage::Whole => (Term::ZERO, size),
                        Coverage::Bytes(bytes) => (self.terms.subtract(address.offset, base.offset), bytes),
                    };
                    self.note_local_access(at, offset, bytes, matches!(access, Access::Write(_)));
                }
                Access::Free | Access::Death(_) if self.regions.offset_in(base, address.region).is_some() => {
                    let site = self.site();
                    let window = &mut self.state.windows.known[at];
                    (window.memory, window.released_at) = (None, Some(site));
                }
                _ => {}
            }
        }
    }

    fn note_local_access(&mut self, at: usize, offset: Term, bytes: Term, writes: bool) {
        let (Some(ranks), Some(task)) = (&self.state.windows.known[at].ranks, &self.state.task) else {
            return;
        };
        let (window, target) = (ranks.context, task.rank);
        let own = ranks.members.iter().position(|&member| member == target).map(|it| Term::from(it as i64));
        // A loop may wait for another rank's transfer to arrive.
        let Frame { function, loops, pc, .. } = self.frame();
        if loops.last().is_some_and(|active| *pc < function.loops[active.index].test_end) {
            return self.note_deed(WindowDeed::Unseen);
        }
        if let [Some(displacement), Some(bytes)] = [offset, bytes].map(|it| self.interval(it).certain()) {
            let (lock, transfer, atomic) = (self.lock_on(at, own), None, None);
            let access = WindowAccess {
                window,
                target,
                transfer,
                displacement,
                offset: 0,
                bytes,
                writes,
                fetches: false,
                atomic,
                lock,
            };
            self.note_access(at, access);
        }
    }

    /// An access is left out if it depends on an open condition, or may be under a lock that was not seen.
    fn note_access(&mut self, at: usize, access: WindowAccess) {
        let is_lock_known = access.lock.is_some() || self.state.windows.known[at].epochs.is_exhaustive;
        if is_lock_known && self.state.choices.is_empty() && access.bytes > 0 {
            self.note_deed(WindowDeed::Accessed(access));
        }
    }
}
