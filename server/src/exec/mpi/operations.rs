//! Starts operations, blocking or not, and ends them.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{Blocked, EventKind, Limit, Machine, Stop};
use crate::ir::Name;
use crate::mpi::{Binding, Family, HandleKind, Lifecycle, Role};

/// How many emptied variables a path remembers.
const MAX_EMPTIED: usize = 8;

impl<'p> Machine<'p> {
    pub(super) fn new_resource(
        &mut self,
        call: &Rc<MpiCall<'p>>,
        kind: HandleKind,
        phase: Phase,
    ) -> Resource<'p> {
        Resource {
            id: ResourceId(self.instance(), kind as u8),
            kind,
            phase,
            call: call.clone(),
            changed_at: call.site.clone(),
            since: self.paths.choice_count,
            guesses: self.active_guesses(),
            footprints: SmallVec::new(),
            has_escaped: false,
            may_be_null: false,
            unmatched: 0,
            delivery: None,
        }
    }

    /// The sums whose guessed values bound the loops that are running.
    pub(in crate::exec) fn active_guesses(&self) -> SmallVec<[Linear; 2]> {
        self.state.frames.iter().flat_map(|frame| &frame.loops).filter_map(|active| active.guess).collect()
    }

    pub(super) fn add_resource(&mut self, resource: Resource<'p>) {
        self.state.resources.retain(|other| other.id != resource.id);
        self.state.resources.push(Rc::new(resource));
    }

    /// A blocking call is an operation that is started and waited for.
    pub(super) fn run_blocking(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        let operation = self.block_on(call, |machine, operation| {
            let footprints = machine.footprints(call);
            machine.touch_buffers(call, &footprints);
            machine.post(operation)
        })?;
        self.write_outputs(call);
        self.make_handles(call, operation.delivery.clone());
        self.receive(&operation, call.with_role(Role::Status).and_then(|status| status.place), call.binding);
        Ok(())
    }

    /// Starts an operation when a call first runs, and ends it once all its posts have met their partners.
    pub(super) fn block_on(
        &mut self,
        call: &Rc<MpiCall<'p>>,
        start: impl FnOnce(&mut Self, &mut Resource<'p>) -> Step,
    ) -> Result<Rc<Resource<'p>>, Stop> {
        let id = ResourceId(self.instance(), HandleKind::Request as u8);
        if self.state.resource(id).is_none() {
            let mut operation = self.new_resource(call, HandleKind::Request, Phase::Inactive);
            start(self, &mut operation)?;
            self.add_resource(operation);
        }
        let operation = self.state.resource(id).filter(|it| it.unmatched == 0).cloned();
        let operation = operation.ok_or_else(|| Stop::Blocked(Blocked::Operations(vec![id])))?;
        self.state.resources.retain(|other| other.id != id);
        Ok(operation)
    }

    pub(super) fn make_request(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        self.state.emptied.retain(|(cell, _)| matches!(cell.value, Value::Constant(_)));
        let operation = self.new_resource(call, HandleKind::Request, Phase::Inactive);
        let id = operation.id;
        self.add_resource(operation);
        self.write_outputs(call);
        self.make_handles(call, None);
        match call.with_role(Role::Handle(HandleKind::Request)).and_then(|request| request.place) {
            Some(place) => self.write(place.address, Value::Handle(id)),
            None => self.let_escape(Value::Handle(id)),
        }
        if call.procedure.lifecycle == Lifecycle::Nonblocking { self.activate(id) } else { Ok(()) }
    }

    fn activate(&mut self, id: ResourceId) -> Step {
        let Some(mut operation) = self.state.resource(id).map(|it| Resource::clone(it)) else {
            return Ok(());
        };
        let call = operation.call.clone();
        operation.footprints = match call.procedure.family {
            Family::OneSided => self.transfer_footprints(&call),
            _ => self.footprints(&call),
        };
        self.touch_buffers(&call, &operation.footprints);
        (operation.phase, operation.changed_at, operation.delivery) = (Phase::Active, self.site(), None);
        (operation.since, operation.guesses) = (self.paths.choice_count, self.active_guesses());
        self.post(&mut operation)?;
        self.forget_received(&call, None);
        let operation = Rc::new(operation);
        self.check_for_copies(&operation);
        self.state.resources.iter_mut().filter(|it| it.id == id).for_each(|it| *it = operation.clone());
        Ok(())
    }

    pub(super) fn start_persistent(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        self.state.emptied.retain(|(cell, _)| matches!(cell.value, Value::Constant(_)));
        let selection = self.select_requests(call);
        if self.state.task.is_some() && !selection.is_exact {
            return Err(Stop::GaveUp(Limit::UnknownCommunication));
        }
        for (_, request) in selection.requests {
            match request.phase {
                Phase::Inactive if selection.is_exact => self.activate(request.id)?,
                Phase::Active if selection.is_exact => {
                    self.emit_for(&request, EventKind::Restarted { operation: request.clone() });
                }
                _ => self.untrack(request.id),
            }
        }
        Ok(())
    }

    /// Hands an operation's data and status to the program.
    pub(super) fn receive(&mut self, operation: &Resource<'p>, status: Option<Place>, binding: Binding) {
        let delivery = operation.delivery.clone();
        self.forget_received(&operation.call, delivery.as_deref());
        let (Some(status), Some(delivery)) = (status, delivery) else { return };
        for (name, value) in [("MPI_SOURCE", delivery.source.map(Value::integer)), ("MPI_TAG", delivery.tag)]
        {
            let part = match (binding, crate::mpi::constant(name).map(|it| it.meaning)) {
                (Binding::Fortran, Some(crate::mpi::Meaning::Integer(index))) => {
                    self.advance(status.with_type(self.types.scalar(status.ty)), (index - 1).into())
                }
                (Binding::Fortran08, _) => self.field(status, Name::from(&name.to_ascii_lowercase())),
                _ => self.field(status, name.into()),
            };
            value.into_iter().for_each(|value| self.write(part.address, value));
        }
        if let Some(count) = delivery.count {
            let cell = self.hidden_field(status, "#count");
            self.write(cell, Value::Number(count));
        }
    }

    pub(super) fn probe(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        if self.state.task.is_none() {
            self.write_outputs(call);
            return Ok(());
        }
        let is_poll = call.named("flag").is_some();
        match self.run_blocking(call) {
            Ok(()) => self.set_output(call, "flag", Value::integer(1)),
            Err(Stop::Blocked(Blocked::Operations(waiting))) if is_poll => {
                self.fail_poll()?;
                self.withdraw(waiting[0]);
                self.state.resources.retain(|other| other.id != waiting[0]);
                self.write_outputs(call);
                self.set_output(call, "flag", Value::ZERO);
            }
            stop => return stop,
        }
        Ok(())
    }

    /// A test or a probe finds nothing only when no other rank can move.
    pub(super) fn fail_poll(&mut self) -> Step {
        let may_fail = self.state.task.as_mut().is_none_or(|task| std::mem::take(&mut task.may_fail_poll));
        if may_fail { Ok(()) } else { Err(Stop::Blocked(Blocked::Poll)) }
    }

    pub(super) fn cancel(&mut self, call: &Rc<MpiCall<'p>>) {
        let Some(place) = call.at(0).and_then(|request| request.place) else { return };
        let value = self.read(place.address);
        match self.live_handle(value).map(|request| (request.id, request.phase)) {
            Some((id, Phase::Active)) => {
                self.withdraw(id);
                self.set_phase(id, Phase::Cancelled);
            }
            // Whatever started it, it now needs completing.
            None if matches!(value, Value::Number(_)) => {
                self.untrack_exposed(HandleKind::Request);
                let operation = self.new_resource(call, HandleKind::Request, Phase::Cancelled);
                let (id, is_copy) = (operation.id, self.regions.is_private(place.address.region));
                self.add_resource(Resource { has_escaped: is_copy, ..operation });
                self.write(place.address, Value::Handle(id));
            }
            _ => {}
        }
    }

    pub(super) fn set_phase(&mut self, id: ResourceId, phase: Phase) {
        let site = self.site();
        if let Some(resource) = self.state.resource_mut(id) {
            (resource.phase, resource.changed_at) = (phase, site);
        }
    }

    pub(super) fn free_request(&mut self, call: &Rc<MpiCall<'p>>) {
        let Some(place) = call.at(0).and_then(|request| request.place) else { return };
        let value = self.read(place.address);
        match self.live_handle(value).cloned() {
            Some(request) if request.phase == Phase::Active && request.is_receive() => {
                self.set_phase(request.id, Phase::Abandoned)
            }
            Some(operation) => {
                self.untrack(operation.id);
                self.emit(EventKind::Completed { operation, by: call.clone() });
            }
            None if matches!(value, Value::Number(_)) => self.untrack_exposed(HandleKind::Request),
            None => {}
        }
        self.empty(place.address, Value::Constant(HandleKind::Request.null()));
    }

    /// Writes what a variable holds after its handle has been completed or freed.
    pub(super) fn empty(&mut self, address: Address, value: Value<'p>) {
        self.write(address, value);
        let site = self.site();
        let emptied = &mut self.state.emptied;
        emptied.retain(|(cell, _)| cell.address != address);
        if emptied.len() == MAX_EMPTIED {
            emptied.remove(0);
        }
        emptied.push((Cell { address, value }, site));
    }

    /// The program may have seen that they are complete, and then owns their buffers again.
    pub(super) fn inspect_requests(&mut self, call: &Rc<MpiCall<'p>>) {
        let by_value =
            call.at(0).and_then(|request| self.live_handle(request.value)).map(|request| request.id);
        let listed = self.select_requests(call).requests;
        for id in listed.iter().map(|(_, request)| request.id).chain(by_value) {
            self.state.resource_mut(id).into_iter().for_each(|request| request.footprints.clear());
        }
    }
}
