//! The memory that an operation uses, and the data that goes in and out of it.

use smallvec::SmallVec;

use crate::exec::model::*;
use crate::exec::tracking::Coverage;
use crate::exec::{Access, EventKind, Machine};
use crate::ir::{BinaryOp, ExprKind};
use crate::mpi::{Binding, Class, Direction, Family, Meaning, Role};

/// How many values a message carries. Programs steer by the first few.
const MAX_CARRIED_VALUES: i64 = 16;

impl<'p> Machine<'p> {
    pub(in crate::exec) fn footprints(&mut self, call: &MpiCall<'p>) -> SmallVec<[Footprint; 1]> {
        let mut footprints = SmallVec::new();
        for (position, parameter) in call.procedure.parameters.iter().enumerate() {
            let Some(place) = call.at(position).and_then(|argument| argument.place) else { continue };
            let is_buffer = parameter.role == Role::Buffer;
            // A partitioned send gets its buffer part by part.
            if !is_buffer && !parameter.is_asynchronous
                || call.procedure.name == "MPI_Psend_init"
                || parameter.is_root_only && self.is_root(call) != Some(true)
                || call.leaves_out(parameter)
                || self.has_null_peer(call, parameter.direction)
                || call.count_of(position).is_some_and(|count| self.integer(Some(count)) == Some(0))
            {
                continue;
            }
            let is_broadcast = parameter.direction == Direction::InOut && call.named("root").is_some();
            let is_written =
                parameter.direction != Direction::In && (!is_broadcast || self.is_root(call) == Some(false));
            let bytes = if is_buffer { self.buffer_bytes(call, position, place) } else { Some(1.into()) };
            footprints.push(Footprint { address: place.address, bytes, is_written, parameter: position });
        }
        footprints
    }

    /// Hands partitions of a send's buffer to MPI.
    pub(super) fn mark_ready(&mut self, call: &MpiCall<'p>) -> Option<()> {
        let request = self.live_handle(call.value("request")?)?.clone();
        let first = self.term_of(call.value("partition").or(call.value("partition_low"))?);
        let last = call.value("partition_high").map_or(first, |last| self.term_of(last));
        let place = request.call.at(0)?.place?;
        let each = self.buffer_bytes(&request.call, 0, place)?;
        let (skipped, count) = (self.terms.multiply(first, each), self.terms.subtract(last.plus(1), first));
        let address = Address { offset: self.terms.add(place.address.offset, skipped), ..place.address };
        let bytes = Some(self.terms.multiply(count, each));
        let footprint = Footprint { address, bytes, is_written: false, parameter: 0 };
        self.state.resource_mut(request.id)?.footprints.push(footprint);
        Some(())
    }

    fn has_null_peer(&mut self, call: &MpiCall<'p>, direction: Direction) -> bool {
        let peer = call.value(if direction == Direction::In { "dest" } else { "source" });
        peer.is_some_and(|peer| peer.is("MPI_PROC_NULL"))
    }

    pub(super) fn is_root(&mut self, call: &MpiCall<'p>) -> Option<bool> {
        let (root, communicator) = (call.value("root")?, call.communicator()?);
        if root.is("MPI_ROOT") || root.is("MPI_PROC_NULL") {
            return Some(root.is("MPI_ROOT"));
        }
        // There a number names a rank of the other group.
        if self.is_intercommunicator(communicator) {
            return root.known().map(|_| false);
        }
        let (root, (rank, _)) = (self.term_of(root), self.rank_and_size(communicator)?);
        let is_root = self.terms.binary(BinaryOp::Equal, rank, root);
        self.decide(is_root)
    }

    /// How many bytes from its start the buffer surely covers.
    fn buffer_bytes(&mut self, call: &MpiCall<'p>, position: usize, place: Place) -> Option<Term> {
        let mut count = self.term_of(call.count_of(position)?);
        if let Some(partitions) =
            call.value("partitions").filter(|_| call.procedure.family == Family::Receive)
        {
            let partitions = self.term_of(partitions);
            count = self.terms.multiply(count, partitions);
        }
        let item = self.types.scalar(place.ty);
        let stride = self.types.bytes(&mut self.terms, item);
        if self.is_contiguous(place.ty) != Some(true) {
            return Some(1.into());
        }
        let each = match call.datatype_of(position)? {
            Value::Constant(constant) if let Meaning::Datatype(datatype) = constant.meaning => {
                let is_raw = matches!(datatype.class, Class::Byte | Class::Character);
                if is_raw || self.types.exact_bytes(item).is_some() {
                    i64::from(datatype.bytes).into()
                } else {
                    stride
                }
            }
            // A derived datatype may leave out even the first element, and its count is nearly always 1.
            Value::Handle(_) => return None,
            // A macro that differs between builds names the datatype of one of the project's own basic types.
            Value::Number(datatype) if self.is_undeclared_name(datatype) => stride,
            _ => {
                let is_scalar = self
                    .declared_type(place.address.region)
                    .is_some_and(|ty| matches!(self.types.get(ty), TypeData::Basic { .. }));
                return (is_scalar || count.known() != Some(1)).then_some(1.into());
            }
        };
        Some(self.terms.multiply(count, each))
    }

    fn is_undeclared_name(&self, term: Term) -> bool {
        let Some(&Origin::Stored { address, .. }) = self.terms.sole_origin(term) else { return false };
        matches!(self.regions.root(address.region), Root::Global(name, _) if !name.contains(char::is_lowercase))
    }

    /// An operation that starts reads and writes its buffers like any other code.
    pub(super) fn touch_buffers(&mut self, call: &MpiCall<'p>, footprints: &[Footprint]) {
        for footprint in footprints {
            if let (Some(bytes), Some(span)) = (footprint.bytes, call.span_of(footprint.parameter)) {
                let access = if footprint.is_written { Access::Write(span) } else { Access::Read(span) };
                self.touch(footprint.address, Coverage::Bytes(bytes), access);
            }
        }
    }

    /// Fortran hands MPI a copy of an expression, and without `mpi_f08` of a strided section. It dies with the call.
    pub(super) fn check_for_copies(&mut self, operation: &std::rc::Rc<Resource<'p>>) {
        let call = &operation.call;
        for parameter in call.buffers().filter(|_| call.binding.is_fortran()) {
            let is_copy = match call.at(parameter) {
                Some(Argument { place: Some(place), .. }) => {
                    call.binding == Binding::Fortran && self.is_contiguous(place.ty) == Some(false)
                }
                Some(Argument { expr: Some(expr), value, .. }) => {
                    value.known().is_none()
                        && matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Computed(..))
                }
                _ => false,
            };
            if is_copy && !self.has_null_peer(call, call.procedure.parameters[parameter].direction) {
                self.emit_for(
                    operation,
                    EventKind::Touched {
                        operation: operation.clone(),
                        parameter,
                        access: Access::CopyDiscarded,
                    },
                );
            }
        }
    }

    /// The first values of what a call sends.
    pub(super) fn outgoing_values(&mut self, call: &MpiCall<'p>) -> Vec<Value<'p>> {
        let source = call.buffers().find(|&position| call.at(position).is_some_and(|it| it.place.is_some()));
        let Some((first, count)) = source.and_then(|position| self.carried_elements(call, position)) else {
            return Vec::new();
        };
        let values = self.read_elements(first, count).into_iter();
        values.take_while(|value| matches!(value, Value::Number(_) | Value::Constant(_))).collect()
    }

    /// The first element of a buffer and how many to carry, where elements and the datatype agree.
    fn carried_elements(&mut self, call: &MpiCall<'p>, position: usize) -> Option<(Place, i64)> {
        let place = call.at(position)?.place?;
        let first = place.with_type(self.types.scalar(place.ty));
        let Value::Constant(constant) = call.datatype_of(position)? else { return None };
        let Meaning::Datatype(datatype) = constant.meaning else { return None };
        let fits = self.types.exact_bytes(first.ty) == Some(datatype.bytes.into())
            && self.is_contiguous(place.ty) == Some(true);
        let count = self.integer(call.count_of(position))?;
        fits.then_some((first, count.min(MAX_CARRIED_VALUES)))
    }

    /// Replaces the contents of the buffers that a call writes.
    pub(super) fn forget_received(&mut self, call: &MpiCall<'p>, delivery: Option<&Delivery<'p>>) {
        for position in call.buffers().filter(|&at| call.procedure.parameters[at].direction != Direction::In)
        {
            let Some(place) = call.at(position).and_then(|argument| argument.place) else { continue };
            let keeps_its_data = self.state.task.is_some()
                && call.procedure.stem() == "bcast"
                && self.is_root(call) == Some(true);
            if keeps_its_data && delivery.is_none()
                || call.leaves_out(&call.procedure.parameters[position])
                || self.has_null_peer(call, Direction::Out)
            {
                continue;
            }
            let epoch = delivery.and_then(|it| it.shared_epoch).unwrap_or_else(|| self.terms.fresh());
            let is_single = self.integer(call.count_of(position)) == Some(1)
                && call.procedure.family != Family::Collective;
            let is_basic = matches!(self.types.get(place.ty), TypeData::Basic { .. });
            let region = place.address.region;
            match self.regions.parent(region) {
                _ if is_single
                    && is_basic
                    && matches!(call.datatype_of(position), Some(Value::Constant(_))) =>
                {
                    self.forget_place(place)
                }
                // Several values that start at a scalar field run on into the next fields.
                Some((record, _))
                    if is_basic
                        && self.declared_type(region) == Some(place.ty)
                        && self.integer(call.count_of(position)) != Some(1) =>
                {
                    self.forget_as(record.region, Fill::Unknown(epoch));
                }
                _ => self.forget_as(region, Fill::Unknown(epoch)),
            }
            if let (Some(delivery), Some((first, _))) = (delivery, self.carried_elements(call, position)) {
                for (index, &value) in (0..).zip(&delivery.values) {
                    let element = self.advance(first, index.into());
                    self.write(element.address, value);
                }
            }
        }
    }
}
