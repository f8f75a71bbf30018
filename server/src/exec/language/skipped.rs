//! What code that is not followed may do. Whatever is handed to it is its responsibility.

use rustc_hash::FxHashSet;

use super::following::WORLD_HORIZON;
use super::overloads::is_writable_reference;
use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{Limit, Machine, Stop};
use crate::ir::{Call, Callee, Expr, ExprKind, Function, LocalId, Name, Op, Type};
use crate::mpi::HandleKind;
use crate::project::{Effect, ItemRef};

impl<'p> Machine<'p> {
    pub(super) fn skip_call(
        &mut self,
        name: Name,
        candidates: &[ItemRef],
        this: Option<Place>,
        call: &'p Call,
        operands: &[Operand<'p>],
    ) -> Step {
        let reach = self.reach_of(candidates);
        if !self.is_skimming {
            if let [only] = *candidates
                && reach.within(Effect::Aborts, 1)
                && call.result.is_none()
                && self.never_returns(only)
            {
                return Err(Stop::Failed);
            }
            // What a helper calls after it has finalised ends the program.
            if matches!(self.state.stage, Stage::Finalized(_))
                && self.state.frames.len() > 1
                && candidates.is_empty()
            {
                return Err(Stop::Finished);
            }
            self.check_world_can_skip(name, candidates, call, operands)?;
        }
        // A value that a loop gets through a pointer to a member is data.
        let is_accessor = name.is_empty()
            && call.result.is_some()
            && self.frame().function.passes_references
            && !self.frame().loops.is_empty();
        if is_accessor {
            self.bind_unknown_result(call);
            return Ok(());
        }
        let may_complete = candidates.is_empty() || reach.has(Effect::Completes);
        if may_complete {
            let objects = self.objects_behind(this, operands);
            for resource in self.held_in(&objects).iter().filter(|it| it.kind == HandleKind::Request) {
                self.untrack(resource.id);
            }
        }
        let passes_references = self.frame().function.passes_references;
        let callee = match *candidates {
            [only] if passes_references && operands.iter().any(|it| it.place().is_some()) => {
                self.function_of(only)
            }
            _ => None,
        };
        let callee = callee.filter(|_| call.arguments.iter().all(|argument| argument.keyword.is_none()));
        for (position, &operand) in operands.iter().enumerate() {
            let may_write =
                passes_references && callee.is_none_or(|callee| writes_parameter(callee, position));
            self.pass(operand, may_write);
        }
        this.into_iter().for_each(|this| self.pass(Operand::Value(Value::Pointer(this)), false));
        if !is_library(call, candidates) {
            self.note_skipped(name, candidates);
            self.skip_in_team();
        }
        self.bind_unknown_result(call);
        Ok(())
    }

    /// It may be a reference to something that lives on.
    fn bind_unknown_result(&mut self, call: &Call) {
        if let Some(result) = call.result {
            let unknown = self.unknown();
            let place = self.dereference(unknown);
            self.names.results.insert(place.address.region);
            self.bind(result, place, Ownership::Borrowed);
        }
    }

    /// A world needs every message.
    fn check_world_can_skip(
        &mut self,
        name: Name,
        candidates: &[ItemRef],
        call: &Call,
        operands: &[Operand<'p>],
    ) -> Step {
        if self.state.task.is_none() {
            return Ok(());
        }
        let reach = self.reach_of(candidates);
        let is_communicator = |&operand: &Operand| self.handle_kind(operand) == Some(HandleKind::Comm);
        if reach.communicates_within(WORLD_HORIZON)
            || candidates.is_empty() && operands.iter().any(is_communicator)
        {
            return Err(Stop::GaveUp(Limit::UnknownCommunication));
        }
        let is_library = matches!(call.callee, Callee::Method { .. } | Callee::Named { scope: Some(_), .. });
        if let Some(task) =
            self.state.task.as_mut().filter(|_| candidates.is_empty() && !is_library || reach.communicates())
        {
            task.unknown_calls |= 1 << (name.precomputed_hash() % 64);
        }
        Ok(())
    }

    /// Applies what a function may do to globals, and to the requests that it can reach through them.
    pub(super) fn note_skipped(&mut self, name: Name, candidates: &[ItemRef]) {
        let reach = if candidates.is_empty() { self.project.reach(name) } else { self.reach_of(candidates) };
        // From further away, only what it was given is taken to be in its reach.
        if reach.within(Effect::Completes, 2) {
            self.untrack_exposed(HandleKind::Request);
        }
        if candidates.is_empty() || reach.communicates() {
            self.lose_sight_of_windows(reach.communicates());
        }
        if candidates.is_empty() || reach.has(Effect::Collective) {
            self.note_collective(None);
        }
        if candidates.is_empty() || reach.has(Effect::Handles) {
            self.state.stage = match std::mem::take(&mut self.state.stage) {
                Stage::Running(init) | Stage::MaybeRunning(init) => Stage::MaybeRunning(init),
                Stage::Finalized(site) => Stage::Finalized(site),
                Stage::BeforeInit | Stage::Unknown => Stage::Unknown,
            };
            self.exposed()
                .iter()
                .filter(|it| it.kind != HandleKind::Request)
                .for_each(|it| self.let_escape(Value::Handle(it.id)));
        }
        if candidates.is_empty() && !name.is_empty() || reach.has(Effect::Completes) {
            // It can complete what the program has handed out, and may get at what is in globals.
            for operation in self.handed_out() {
                if operation.has_escaped {
                    self.untrack(operation.id)
                } else {
                    self.let_escape(Value::Handle(operation.id))
                }
            }
        }
        if candidates.is_empty() {
            return;
        }
        self.state.emptied.retain(|(cell, _)| matches!(cell.value, Value::Constant(_)));
        self.names.skipped.insert(name);
        for (region, variable) in self.names.globals_in_use.clone() {
            if !self.names.constants.contains(&region)
                && self.holds_changeable(region)
                && self.may_mention(name, variable)
            {
                self.forget_changeable(region);
            }
        }
    }

    /// Gives values to code that may read and write through them, and keep them.
    pub(in crate::exec) fn hand_over(&mut self, operands: &[Operand<'p>]) {
        let objects = self.objects_behind(None, operands);
        for resource in self.held_in(&objects) {
            self.let_escape(Value::Handle(resource.id));
        }
        operands.iter().for_each(|&operand| self.pass(operand, false));
    }

    /// The objects that code can reach from these arguments.
    pub(super) fn objects_behind(
        &mut self,
        this: Option<Place>,
        operands: &[Operand<'p>],
    ) -> FxHashSet<Region> {
        if self.state.resources.is_empty() {
            return FxHashSet::default();
        }
        let mut roots: Vec<_> = this.iter().map(|this| this.address.region).collect();
        for &operand in operands {
            let value = match operand {
                Operand::Place(place)
                    if self.types.is_aggregate(place.ty) || self.frame().function.passes_references =>
                {
                    roots.push(place.address.region);
                    self.read(place.address)
                }
                Operand::Place(place) => self.read(place.address),
                Operand::Value(value) => value,
            };
            if matches!(value, Value::Pointer(_))
                || matches!(value, Value::Number(term) if term.known().is_none())
            {
                roots.push(self.dereference(value).address.region);
            }
        }
        self.reachable_from(roots.into_iter().map(|region| self.regions.object(region)).collect())
    }

    fn pass(&mut self, operand: Operand<'p>, may_write_variable: bool) {
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Place(place) => {
                let place = self.target_of(place);
                if self.names.constants.contains(&place.address.region) {
                    return;
                }
                if self.types.is_aggregate(place.ty)
                    || self.types.class_name(place.ty).is_some() && may_write_variable
                {
                    let is_decayed = self.types.is_array(place.ty) && !self.has_array_values();
                    return if may_write_variable || is_decayed {
                        self.pass_memory(place)
                    } else {
                        self.let_contents_escape(place.address.region)
                    };
                }
                let value = self.read(place.address);
                let value = self.convert(value, place.ty);
                if may_write_variable && !self.is_lasting(value) {
                    // A Fortran element may stand for the rest of its array.
                    let is_element =
                        self.has_array_values() && self.declared_type(place.address.region) != Some(place.ty);
                    if is_element { self.forget(place.address.region) } else { self.forget_place(place) }
                }
                value
            }
        };
        match value {
            Value::Pointer(place) => self.pass_memory(place),
            _ => self.let_escape(value),
        }
    }

    fn pass_memory(&mut self, place: Place) {
        let region = place.address.region;
        if self.names.constants.contains(&region) {
            return;
        }
        self.let_escape(Value::Pointer(place));
        if self.object(region).cells.iter().any(|cell| self.live_handle(cell.value).is_some()) {
            self.handed.insert(self.regions.object(region));
        }
        self.let_contents_escape(region);
        let is_number = matches!(self.object(region).cell(place.address), Some(Value::Number(_)));
        match self.types.get(place.ty) {
            TypeData::Container { .. } => self.scramble(place),
            TypeData::Record(_) | TypeData::Opaque(_) if !is_number => self.forget_changeable(region),
            _ => self.forget(region),
        }
    }

    /// Ranks, sizes, handles and pointers are set once, in practice, and the analysis depends on them.
    fn is_lasting(&self, value: Value) -> bool {
        match value {
            Value::Number(term) => {
                matches!(self.terms.sole_origin(term), Some(Origin::Rank(_) | Origin::Size(_)))
            }
            Value::Constant(constant) => !matches!(constant.meaning, crate::mpi::Meaning::Null(_)),
            Value::Handle(_) | Value::Pointer(_) | Value::Function(_) => true,
            Value::Uninitialized => false,
        }
    }

    fn holds_changeable(&self, region: Region) -> bool {
        let object = self.object(region);
        object.fills.iter().any(|(_, fill)| matches!(fill, Fill::Each(_)))
            || object.cells.iter().any(|it| !self.is_lasting(it.value))
    }

    /// Forgets what has been written to a record. What was unknown all along keeps its name.
    fn forget_changeable(&mut self, region: Region) {
        let object = self.object(region);
        let is_inside = |machine: &Self, address| machine.regions.offset_in(address, region).is_some();
        for (position, cell) in object.cells.iter().enumerate() {
            if is_inside(self, cell.address) && !self.is_lasting(cell.value) {
                let unknown = self.unknown();
                self.edit(region, |object, _| object.cells[position].value = unknown);
            }
        }
        let filled = object.fills.iter().any(|(inner, fill)| {
            matches!(fill, Fill::Each(_)) && is_inside(self, Address { region: *inner, offset: Term::ZERO })
        });
        if filled || matches!(object.fill(&self.regions, region), Some(Fill::Each(_))) {
            let fill = self.unknown_fill();
            self.set_fill(region, fill);
        }
    }

    /// After text that could not be read, nothing is known any more.
    pub(in crate::exec) fn forget_everything(&mut self) {
        self.limits.push((Limit::SyntaxError, self.site()));
        self.state.stage = Stage::Unknown;
        self.lose_sight_of_windows(true);
        self.note_collective(None);
        for resource in self.state.resources.clone() {
            self.untrack(resource.id);
        }
        for region in self.state.memory.keys().copied().collect::<Vec<_>>() {
            if !self.names.constants.contains(&region) {
                self.forget_changeable(region);
            }
        }
    }
}

/// Whether a call goes to the standard library, which knows nothing of MPI.
fn is_library(call: &Call, candidates: &[ItemRef]) -> bool {
    candidates.is_empty() && matches!(call.callee, Callee::Named { scope: Some(scope), .. } if scope == "std")
}

/// Whether a function may change the variable that is passed at this position.
fn writes_parameter(function: &Function, position: usize) -> bool {
    let Some(parameter) = function.parameters.get(position) else { return function.has_array_values };
    let ty = &function.locals[parameter.local.0].ty;
    let is_basic = matches!(ty, Type::Reference(target) if matches!(**target, Type::Basic { .. }));
    is_writable_reference(ty)
        && (!is_basic || function.code.iter().any(|it| may_write(&it.op, function, parameter.local)))
}

fn may_write(op: &Op, function: &Function, local: LocalId) -> bool {
    let is_it = |expr: &Expr| matches!(expr.kind, ExprKind::Local(other) if other == local);
    let is_its_address = |kind: &ExprKind| matches!(kind, ExprKind::AddressOf(inner) if is_it(inner));
    let is_shared = matches!(op, Op::Opaque)
        || !function.lambdas.is_empty()
        || op.operands().iter().any(|it| it.any(is_its_address));
    let is_error_code =
        matches!(op, Op::Call(call) if call.arguments.last().is_some_and(|last| is_it(&last.value)));
    is_shared || is_error_code || op.targets(function).into_iter().any(is_it)
}
