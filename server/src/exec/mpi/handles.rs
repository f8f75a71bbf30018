//! Communicators, datatypes and the other objects, and the local calls that ask about them.

use std::rc::Rc;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{Limit, Machine, Stop};
use crate::ir::BinaryOp;
use crate::mpi::{Direction, HandleKind, Role};

impl<'p> Machine<'p> {
    /// A call that involves no other rank, or none that is followed.
    pub(super) fn query(&mut self, call: &Rc<MpiCall<'p>>) -> Step {
        let answers = self.ask_topology(call);
        self.write_outputs(call);
        answers.into_iter().flatten().for_each(|(name, values)| self.set_outputs(call, name, values));
        self.make_handles(call, None);
        self.forget_received(call, None);
        match call.procedure.name {
            "MPI_Comm_rank" | "MPI_Comm_size" => {
                let answer = call.communicator().and_then(|communicator| self.rank_and_size(communicator));
                let (rank, size) = answer.ok_or(Stop::GaveUp(Limit::UnknownCommunication))?;
                self.set_output(call, "rank", Value::Number(rank));
                self.set_output(call, "size", Value::Number(size));
                if self.state.task.is_some() && !self.is_only_printed(call) {
                    self.note_query(call.named("rank").is_some());
                }
            }
            "MPI_Init" | "MPI_Init_thread" => self.state.stage = Stage::Running(call.site.clone()),
            "MPI_Session_init" => self.state.stage = Stage::Unknown,
            "MPI_Initialized" | "MPI_Finalized" => {
                let answer = match (&self.state.stage, call.procedure.name == "MPI_Finalized") {
                    (Stage::Finalized(_), _) | (Stage::Running(_), false) => Value::integer(1),
                    (Stage::BeforeInit | Stage::Running(_), _) => Value::ZERO,
                    // A library asks so as to do nothing outside MPI.
                    (_, asks_if_over) if !self.state.resources.is_empty() => {
                        Value::integer((!asks_if_over).into())
                    }
                    _ => self.unknown(),
                };
                self.set_output(call, "flag", answer);
            }
            "MPI_Get_count" => {
                if let Some(status) = call.with_role(Role::Status).and_then(|status| status.place) {
                    let cell = self.hidden_field(status, "#count");
                    self.object(cell.region)
                        .cell(cell)
                        .into_iter()
                        .for_each(|count| self.set_output(call, "count", count));
                }
            }
            "MPI_Type_commit" => {
                let datatype = self.handle_argument(call, HandleKind::Datatype);
                self.live_handle(datatype)
                    .map(|it| it.id)
                    .into_iter()
                    .for_each(|id| self.set_phase(id, Phase::Active));
            }
            "MPI_Pready" | "MPI_Pready_range" => _ = self.mark_ready(call),
            "MPI_Alloc_mem" => _ = self.allocate_for(call),
            "MPI_Free_mem" => call.at(0).into_iter().for_each(|base| self.free(base.value)),
            _ => {
                self.expose_memory(call);
                // An attribute is kept for other code to fetch.
                call.named("attribute_val")
                    .into_iter()
                    .for_each(|it| self.hand_over(&[Operand::Value(it.value)]));
            }
        }
        Ok(())
    }

    /// Memory that a window exposes, or whose address goes into a datatype, may change at any time.
    pub(super) fn expose_memory(&mut self, call: &MpiCall<'p>) {
        for position in call.buffers().filter(|&position| call.datatype_of(position).is_none()) {
            if let Some(place) = call.at(position).and_then(|argument| argument.place) {
                self.blur(place.address.region);
            }
        }
    }

    pub(super) fn blur(&mut self, region: Region) {
        let object = self.regions.object(region);
        self.forget(object);
        self.names.blurred.insert(object);
    }

    /// Makes the memory that a call returns through `baseptr`.
    pub(super) fn allocate_for(&mut self, call: &MpiCall<'p>) -> Option<Place> {
        let (pointer, size) = (call.named("baseptr")?.place?, call.value("size")?);
        let (bytes, fill) = (self.term_of(size), Fill::Unknown(self.terms.fresh()));
        let memory = self.allocate(Ty::UNKNOWN, fill);
        Rc::make_mut(self.state.memory.get_mut(&memory.address.region)?).bytes = Some(bytes);
        self.write(pointer.address, Value::Pointer(memory));
        Some(memory)
    }

    pub(super) fn make_handles(&mut self, call: &Rc<MpiCall<'p>>, delivery: Option<Rc<Delivery<'p>>>) {
        let delivery = self.describe_made(call, delivery);
        for (parameter, argument) in call.pairs().filter(|(parameter, _)| call.makes(parameter)) {
            let (Role::Handle(kind), Some(place)) = (parameter.role, argument.place) else { continue };
            if kind == HandleKind::Request {
                continue;
            }
            if delivery.as_ref().is_some_and(|it| it.communicator == Some(None))
                || call.value("color").is_some_and(|it| it.is("MPI_UNDEFINED"))
            {
                self.write(place.address, Value::Constant(kind.null()));
                continue;
            }
            let needs_commit = kind == HandleKind::Datatype && call.procedure.name != "MPI_Type_dup";
            let resource =
                self.new_resource(call, kind, if needs_commit { Phase::Inactive } else { Phase::Active });
            let id = resource.id;
            let may_be_null = delivery.as_ref().is_none_or(|it| it.communicator.is_none())
                && kind == HandleKind::Comm
                && self.may_leave_out_ranks(call);
            self.add_resource(Resource { delivery: delivery.clone(), may_be_null, ..resource });
            self.write(place.address, Value::Handle(id));
            if kind == HandleKind::Win {
                self.open_window(call, Value::Handle(id));
            }
        }
    }

    pub(super) fn note_query(&mut self, is_for_rank: bool) {
        if let Some(task) = &mut self.state.task {
            *(if is_for_rank { &mut task.has_read_rank } else { &mut task.has_read_size }) = true;
        }
    }

    fn may_leave_out_ranks(&mut self, call: &MpiCall<'p>) -> bool {
        match call.value("color") {
            Some(Value::Number(color)) => {
                let is_computed =
                    matches!(self.terms.sole_origin(color), Some(Origin::Apply(Operator::Binary(_), _)));
                !is_computed && self.interval(color).low < 0
            }
            _ => !["dup", "split_type", "cart_sub", "merge"]
                .iter()
                .any(|part| call.procedure.stem().contains(part)),
        }
    }

    pub(super) fn free_handle(&mut self, call: &MpiCall<'p>) {
        let Some((parameter, argument)) =
            call.pairs().find(|(parameter, _)| parameter.direction == Direction::InOut)
        else {
            return;
        };
        let (Role::Handle(kind), Some(place)) = (parameter.role, argument.place) else { return };
        let value = self.read(place.address);
        match self.live_handle(value).map(|resource| resource.id) {
            Some(id) => {
                self.settled.insert(id);
                self.set_phase(id, Phase::Freed);
            }
            None if matches!(value, Value::Number(_)) => self.untrack_exposed(kind),
            None => {}
        }
        self.empty(place.address, Value::Constant(kind.null()));
    }

    /// `None` where a world does not know the communicator.
    pub(super) fn rank_and_size(&mut self, communicator: Value<'p>) -> Option<(Term, Term)> {
        if communicator.is("MPI_COMM_SELF") {
            return Some((Term::ZERO, 1.into()));
        }
        if let Some(own) = self.state.task.as_ref().map(|task| task.rank) {
            let members = self.communicator(communicator)?.members;
            return Some((
                (members.iter().position(|&member| member == own)? as i64).into(),
                (members.len() as i64).into(),
            ));
        }
        let group = self.group_of(communicator);
        let [rank, size] = [Origin::Rank(group), Origin::Size(group)].map(|origin| self.terms.symbol(origin));
        let is_member = self.terms.binary(BinaryOp::Less, rank, size);
        self.assume(is_member, true, false);
        Some((rank, size))
    }

    /// Names the ranks of a communicator. A duplicate has the same.
    pub(in crate::exec) fn group_of(&mut self, communicator: Value<'p>) -> Term {
        let original = self.live_handle(communicator).filter(|it| it.call.procedure.name.contains("dup"));
        match original.and_then(|duplicate| duplicate.call.communicator()).filter(|&it| it != communicator) {
            Some(original) => self.group_of(original),
            None => self.term_of(communicator),
        }
    }

    pub(super) fn is_intercommunicator(&self, communicator: Value<'p>) -> bool {
        self.live_handle(communicator).is_some_and(|made| {
            let name = made.call.procedure.name;
            ["Intercomm_create", "spawn", "connect", "accept"].iter().any(|part| name.contains(part))
                || name.contains("dup")
                    && made
                        .call
                        .communicator()
                        .is_some_and(|it| it != communicator && self.is_intercommunicator(it))
        })
    }

    /// The communicator of the world that a value stands for.
    pub(super) fn communicator(&mut self, value: Value<'p>) -> Option<Communicator> {
        if let Value::Handle(id) = value {
            return self.state.resource(id)?.delivery.as_ref()?.communicator.clone()?;
        }
        let (term, is_from_start) = (self.term_of(value), self.is_from_start);
        let task = self.state.task.as_mut()?;
        if value.is("MPI_COMM_SELF") {
            return Some(Communicator { context: term, members: [task.rank].into() });
        }
        let is_everyone = if is_from_start {
            value.is("MPI_COMM_WORLD")
        } else {
            *task.only_communicator.get_or_insert(term) == term
        };
        is_everyone.then(|| Communicator { context: Term::ZERO, members: (0..task.size).collect() })
    }
}
