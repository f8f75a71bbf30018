//! Calls: which to follow, and how to enter them.

use std::rc::Rc;

use super::overloads::parameter_for;
use crate::exec::Machine;
use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::ir::{Call, Callee, Expr, ExprKind, Function, Idiom, LocalId, Name, Type};
use crate::mpi::{self, Binding};
use crate::project::{Behavior, Effect, ItemRef, Reach};

const MAX_CALL_DEPTH: usize = 12;
/// Names lead to MPI from almost anywhere in a large library, so a world looks only this far ahead.
pub(super) const WORLD_HORIZON: u8 = 2;
/// Accessors and small helpers are always followed: they supply ranks, counts and pointers.
const SMALL_FUNCTION_BYTES: usize = 500;
/// So is a function that calls MPI itself, up to this size.
const WRAPPER_BYTES: usize = 1500;
/// A function that gets tracked memory is followed up to this size.
const HELPER_BYTES: usize = 4000;

type Arguments<'p> = [(Option<Name>, &'p Expr)];

impl<'p> Machine<'p> {
    /// The state in which a function starts, with unknown arguments.
    pub fn start(&mut self, function: &'p Function, task: Option<Task<'p>>) -> State<'p> {
        self.is_from_start = function.is_main;
        let stage = if function.is_main { Stage::BeforeInit } else { Stage::Unknown };
        self.state = State { task, stage, ..State::default() };
        self.push_frame(function, None, None);
        if let Some(class) = function.owner.filter(|_| !function.has_array_values) {
            let (pointer, ty) = (self.unknown(), self.named_type(class));
            self.frame_mut().this = Some(self.dereference(pointer).with_type(ty));
        }
        for (position, parameter) in (0..).zip(&function.parameters) {
            // All ranks get the same command line.
            let input = if function.is_main {
                self.terms.named("argument", &[position.into()])
            } else {
                self.terms.fresh()
            };
            let written = &function.locals[parameter.local.0].ty;
            let ty = if function.has_array_values { Ty::UNKNOWN } else { self.resolve_type(written) };
            if let Type::Reference(_) = written {
                let place = self.dereference(Value::Number(input)).with_type(ty);
                self.bind(parameter.local, place, Ownership::Borrowed);
            } else {
                let is_one = position == 0 && self.command_line == crate::exec::CommandLine::Empty;
                let fill = if is_one { Fill::Each(Value::integer(1)) } else { Fill::Unknown(input) };
                let place = self.create_local(parameter.local, ty, fill);
                self.bind(parameter.local, place, Ownership::Destructed);
            }
        }
        std::mem::take(&mut self.state)
    }

    fn push_frame(&mut self, function: &'p Function, this: Option<Place>, result: Option<LocalId>) {
        let (caller, instance) = match self.state.frames.last() {
            Some(below) => {
                let (outer, pc) = (below.current_instance(), below.pc);
                (Some(Rc::new(self.site())), self.instance_within(outer, pc, self.entered.len() as u32))
            }
            None => (None, Instance::default()),
        };
        let (slots, loops) = Default::default();
        self.state.frames.push(Frame {
            function,
            pc: 0,
            caller,
            instance,
            this,
            slots,
            loops,
            result,
            is_returning: false,
        });
    }

    pub(super) fn call(&mut self, call: &'p Call) -> Step {
        let (name, candidates, this) = match &call.callee {
            Callee::Mpi(procedure, binding) => return self.call_mpi(procedure, *binding, None, call),
            Callee::Named { name, .. } | Callee::Method { name, .. }
                if let Some(&behavior) = self.project.config.functions.get(name) =>
            {
                return match behavior {
                    Behavior::Mpi(procedure) => self.call_mpi(procedure, self.binding(), None, call),
                    Behavior::Idiom(idiom) => self.call_library(idiom, *name, call),
                };
            }
            _ if crate::exec::command_line::counts_arguments(call) => {
                let count = self.argument_count();
                self.set_result(call.result, count);
                return Ok(());
            }
            Callee::Value(callee) => match self.callee_value(callee) {
                Value::Function(function) if self.has_room_for(function.0) => {
                    self.enter(function.0, self.this(), &arguments_of(call), call.result);
                    return Ok(());
                }
                Value::Function(function) => (function.0.name, Rc::default(), None),
                _ => (Name::default(), Rc::default(), None),
            },
            Callee::Named { name, .. } if let Some(lambda) = self.captured_lambda(*name) => {
                self.enter(lambda, self.this(), &arguments_of(call), call.result);
                return Ok(());
            }
            Callee::Named { scope, name } => match self.resolve_function(*scope, *name) {
                (none, _)
                    if none.is_empty()
                        && let Some(procedure) = mpi::renamed_procedure(name)
                        && self.takes(procedure, call) =>
                {
                    return self.call_mpi(procedure, self.binding(), None, call);
                }
                (none, _) if none.is_empty() && self.construct_result(*name, call) => return Ok(()),
                (candidates, this) => (*name, candidates, this),
            },
            Callee::Method { object, name } => {
                let receiver = self.operand(object);
                if let Some(procedure) =
                    self.handle_kind(receiver).and_then(|kind| mpi::cxx::method(kind, name))
                {
                    return self.call_mpi(procedure, Binding::Cxx, Some(object), call);
                }
                let this = self.place(object);
                if matches!(self.types.get(this.ty), TypeData::Container { .. } | TypeData::Array { .. })
                    && !self.has_array_values()
                {
                    self.call_container(this, *name, call);
                    return Ok(());
                }
                (*name, self.methods(this.ty, *name), Some(this))
            }
        };
        self.call_function(name, &candidates, this, call)
    }

    fn binding(&self) -> Binding {
        if self.has_array_values() { Binding::Fortran } else { Binding::C }
    }

    fn takes(&self, procedure: &mpi::Procedure, call: &Call) -> bool {
        procedure.parameters_in(self.binding()).count() == call.arguments.len()
    }

    /// `(*f)()` calls the same function as `f()`.
    fn callee_value(&mut self, callee: &'p Expr) -> Value<'p> {
        if let crate::ir::ExprKind::Deref(pointer) = &callee.kind
            && let function @ Value::Function(_) = self.eval(pointer)
        {
            return function;
        }
        self.eval(callee)
    }

    fn captured_lambda(&mut self, name: Name) -> Option<&'p Function> {
        let variable = self.host_variable(name)?;
        let Value::Function(lambda) = self.read(variable.address) else { return None };
        self.has_room_for(lambda.0).then_some(lambda.0)
    }

    pub(in crate::exec) fn handle_kind(&self, receiver: Operand) -> Option<mpi::HandleKind> {
        let value = match receiver {
            Operand::Place(place) if let TypeData::Handle(kind) = self.types.get(place.ty) => {
                return Some(*kind);
            }
            Operand::Place(place) => self.object(place.address.region).cell(place.address)?,
            Operand::Value(value) => value,
        };
        if let Value::Constant(constant) = value {
            constant.handle_kind()
        } else {
            Some(self.live_handle(value)?.kind)
        }
    }

    fn resolve_function(&mut self, scope: Option<Name>, name: Name) -> (Rc<[ItemRef]>, Option<Place>) {
        let class = scope.map(|scope| self.named_type(scope)).or(self.this().map(|this| this.ty));
        let methods = class.map(|class| self.methods(class, name)).unwrap_or_default();
        match scope {
            _ if !methods.is_empty() => (methods, self.this()),
            Some(scope) if scope == "std" => (methods, None),
            _ => (self.functions_named(None, name), None),
        }
    }

    /// Makes the result of `T(a, b)`, if `name` is a record or a container.
    fn construct_result(&mut self, name: Name, call: &'p Call) -> bool {
        let ty = if call.idiom.is_none() { self.named_type(name) } else { Ty::UNKNOWN };
        let Some(result) = call.result.filter(|_| self.types.is_aggregate(ty)) else { return false };
        let place = self.create_local(result, ty, Fill::Each(Value::Uninitialized));
        self.construct(place, call.arguments.iter().map(|argument| &argument.value).collect());
        true
    }

    fn call_function(
        &mut self,
        name: Name,
        candidates: &[ItemRef],
        this: Option<Place>,
        call: &'p Call,
    ) -> Step {
        let reach = self.reach_of(candidates);
        let is_method = matches!(call.callee, Callee::Method { .. });
        let idiom = call.idiom.filter(|idiom| match idiom {
            Idiom::Allocator | Idiom::Deallocator => {
                !is_method
                    && !reach.within(Effect::Completes, 1)
                    && !reach.within(Effect::Starts, 1)
                    && !reach.within(Effect::Handles, 0)
            }
            _ => !is_method && candidates.is_empty(),
        });
        if let Some(idiom) = idiom {
            return self.call_library(idiom, name, call);
        }
        let mut arguments = arguments_of(call);
        let this = match &call.callee {
            // A type-bound procedure takes its object as its first argument.
            Callee::Method { object, .. } if self.has_array_values() && !candidates.is_empty() => {
                arguments.insert(0, (None, object));
                None
            }
            _ => this,
        };
        let keyed: Vec<_> =
            arguments.iter().map(|&(keyword, value)| (keyword, self.operand_itself(value))).collect();
        let operands: Vec<_> = keyed.iter().map(|&(_, operand)| operand).collect();
        let is_wanted = |machine: &mut Self, items: &[ItemRef]| {
            call.procedure().is_some() || machine.is_worth_following(items, this, &operands)
        };
        if !this.is_some_and(|this| self.may_be_overridden(this, name))
            && is_wanted(self, candidates)
            && let Some(function) = self.choose(candidates, &keyed).filter(|it| self.has_room_for(it))
            // It may be a long function that shares its name with a short one.
            && (candidates.len() == 1 || is_wanted(self, self.project.item_at(function.name_span.item).as_slice()))
        {
            self.enter(function, this, &arguments, call.result);
            return Ok(());
        }
        self.skip_call(name, candidates, this, call, &operands)
    }

    fn may_be_overridden(&mut self, this: Place, method: Name) -> bool {
        let is_virtual = |it: &&crate::ir::Record| it.virtual_methods.contains(&method);
        !self.regions.is_private(this.address.region)
            && self.lineage(this.ty).into_iter().any(|ty| self.record(ty).filter(is_virtual).is_some())
    }

    pub(super) fn reach_of(&mut self, candidates: &[ItemRef]) -> Reach {
        self.used.extend(candidates);
        let mut reach = Reach::default();
        candidates.iter().for_each(|&item| _ = reach.add(self.project.reach_of_item(item), 0));
        reach
    }

    pub(super) fn has_room_for(&self, function: &Function) -> bool {
        let frames = &self.state.frames;
        let is_running = frames.iter().any(|frame| std::ptr::eq(frame.function, function));
        !self.is_skimming && !is_running && frames.len() < MAX_CALL_DEPTH && self.names.outer_file.is_none()
    }

    /// Decides from the outline alone, since lowering a function costs more than most calls.
    fn is_worth_following(
        &mut self,
        candidates: &[ItemRef],
        this: Option<Place>,
        operands: &[Operand<'p>],
    ) -> bool {
        let Some(bytes) = candidates.iter().map(|&item| self.project.item(item).range.len()).min() else {
            return false;
        };
        let (reach, depth) = (self.reach_of(candidates), self.state.frames.len());
        let is_own =
            self.is_from_start && candidates[0].file == self.state.frames[0].function.name_span.item.file;
        if self.state.task.is_some()
            && (reach.communicates_within(WORLD_HORIZON) || is_own && reach.has(Effect::Any))
        {
            return true;
        }
        let horizon = 3_u8.saturating_sub(depth as u8);
        let is_in_sight = |machine: &mut Self| {
            machine.touches_tracked(this, operands) || machine.exposed().iter().any(|it| it.is_in_flight())
        };
        if reach.within(Effect::Completes, horizon.max(1)) && is_in_sight(self) {
            return true;
        }
        if self.steps_left < self.budget / 3 || depth > 4 && !self.is_from_start {
            return false;
        }
        // A program's own functions tell its whole story.
        let is_helper = bytes <= SMALL_FUNCTION_BYTES || bytes <= HELPER_BYTES && is_own;
        let pc = self.frame().pc;
        let is_split = self.state.choices.iter().any(|choice| matches!(choice.kind, ChoiceKind::Rank(_)));
        reach.opens_within(horizon)
            || is_split
                && reach.within(Effect::Collective, 4_u8.saturating_sub(depth as u8).min(2))
                && bytes <= HELPER_BYTES
            || reach.within(Effect::Any, 1) && is_own
            || reach.within(Effect::Any, 0) && bytes <= WRAPPER_BYTES && depth < 4
            || self.is_in_team() && (is_helper || reach.within(Effect::Any, 1) && bytes <= HELPER_BYTES)
            || is_helper && (depth < 4 || is_own) && self.is_relevant(pc..pc + 1)
            || bytes <= HELPER_BYTES && operands.iter().any(|&operand| self.is_tracked(operand))
    }

    /// Whether an argument is, or points straight at, a request or a buffer in flight.
    fn is_tracked(&mut self, operand: Operand<'p>) -> bool {
        if self.state.is_idle() {
            return false;
        }
        let (own, value) = match operand {
            Operand::Place(place)
                if let TypeData::Container { .. } | TypeData::Indirect { .. } = self.types.get(place.ty) =>
            {
                let cell = self.pointer_cell(place);
                (None, self.read(cell))
            }
            Operand::Place(place) => (Some(place), self.read(place.address)),
            Operand::Value(value) => (None, value),
        };
        let pointee = (value.known().is_none() && !matches!(value, Value::Constant(_)))
            .then(|| self.dereference(value));
        own.into_iter().chain(pointee).any(|place| {
            let region = place.address.region;
            let holds = |cell: &Cell| {
                cell.address.region == region
                    && self.live_handle(cell.value).is_some_and(|it| it.is_in_flight())
            };
            let is_buffer = |footprint: &Footprint| footprint.address.region == region;
            self.object(region).cells.iter().any(holds)
                || self.state.in_flight().any(|it| it.footprints.iter().any(is_buffer))
                || self.state.windows.watches(region)
        })
    }

    fn touches_tracked(&mut self, this: Option<Place>, operands: &[Operand<'p>]) -> bool {
        if self.state.in_flight().next().is_none() {
            return false;
        }
        let objects = self.objects_behind(this, operands);
        let is_near =
            |footprint: &Footprint| objects.contains(&self.regions.object(footprint.address.region));
        operands.iter().any(|operand| matches!(operand, Operand::Value(Value::Handle(_))))
            || self.held_in(&objects).iter().any(|resource| resource.is_in_flight())
            || self.state.in_flight().any(|operation| operation.footprints.iter().any(is_near))
    }

    /// Makes the frame of a call, which runs once the current instruction is done.
    pub(super) fn enter(
        &mut self,
        function: &'p Function,
        this: Option<Place>,
        arguments: &Arguments<'p>,
        result: Option<LocalId>,
    ) {
        let mut given = vec![None; function.parameters.len()];
        for (position, &(keyword, value)) in arguments.iter().enumerate() {
            let Some(at) = parameter_for(function, position, keyword) else {
                let extra = self.operand(value);
                self.hand_over(&[extra]);
                continue;
            };
            let operand = match &function.locals[function.parameters[at].local.0].ty {
                Type::Reference(target) if is_indirect(target) => self.operand_itself(value),
                Type::Reference(_) => self.operand(value),
                _ => {
                    let operand = self.operand(value);
                    self.decay(operand, value.span)
                }
            };
            let is_literal =
                matches!(value.kind, ExprKind::Integer(_) | ExprKind::Literal(..) | ExprKind::Constant(_));
            given[at] = Some((operand, self.is_temporary(value), is_literal));
        }
        self.push_frame(function, this, result);
        for (parameter, given) in function.parameters.iter().zip(given) {
            let written = &function.locals[parameter.local.0].ty;
            let ty = if function.has_array_values { Ty::UNKNOWN } else { self.resolve_type(written) };
            let default = || parameter.default.as_ref().map(|default| (self.operand(default), false, true));
            match (given.or_else(default), written) {
                (Some((operand, _, is_literal)), Type::Reference(_)) => {
                    self.bind_reference(parameter.local, operand, ty);
                    if is_literal && function.has_array_values {
                        // A Fortran literal has static storage.
                        let place = self.local(parameter.local);
                        self.bind(parameter.local, place, Ownership::Borrowed);
                    }
                }
                (Some((operand, is_move, _)), _) => {
                    let is_open = matches!(self.types.get(ty), TypeData::Unknown | TypeData::Opaque(_));
                    let ty = if is_open && operand.place().is_some() { self.type_of(operand) } else { ty };
                    let place = self.create_local(parameter.local, ty, Fill::Each(Value::Uninitialized));
                    self.initialize_with(place, operand, is_move);
                }
                (None, _) => {
                    let absent = Place::start_of(self.regions.of_root(Root::Pointee(Term::ZERO)), ty);
                    self.bind(parameter.local, absent, Ownership::Borrowed);
                }
            }
        }
        self.entered.extend(self.state.frames.pop());
    }

    pub(super) fn run_constructor(
        &mut self,
        place: Place,
        arguments: &[&'p Expr],
        operands: Vec<Operand<'p>>,
    ) {
        let candidates = self.constructors(place.ty);
        if candidates.is_empty() && arguments.is_empty() {
            return self.apply_defaults(place, 0);
        }
        let keyed: Vec<_> = operands.iter().map(|&operand| (None, operand)).collect();
        if self.is_worth_following(&candidates, None, &operands)
            && let Some(constructor) = self.choose(&candidates, &keyed).filter(|it| self.has_room_for(it))
        {
            self.apply_defaults(place, 0);
            let arguments: Vec<_> = arguments.iter().map(|&argument| (None, argument)).collect();
            return self.enter(constructor, Some(place), &arguments, None);
        }
        self.forget(place.address.region);
        self.hand_over(&operands);
        self.note_skipped(self.types.class_name(place.ty).unwrap_or_default(), &candidates);
    }

    /// Enters the destructors of an object and its members. False if none is followed.
    pub(super) fn destruct(&mut self, place: Place) -> bool {
        let mut parts: Vec<_> = self.lineage(place.ty).into_iter().map(|ty| place.with_type(ty)).collect();
        for field in self.record(place.ty).iter().flat_map(|record| &record.fields).rev() {
            if field.is_definition && matches!(field.ty, Type::Named(_)) && !self.state.resources.is_empty() {
                parts.push(self.field(place, field.name));
            }
        }
        let mut destructors = Vec::new();
        for part in parts {
            let Some(class) = self.types.class_name(part.ty).filter(|_| !self.has_array_values()) else {
                continue;
            };
            let candidates = self.functions_named(Some(class), format!("~{class}").as_str().into());
            let is_needed =
                self.reach_of(&candidates).within(Effect::Any, 1) || self.touches_tracked(Some(part), &[]);
            match candidates.first().filter(|_| is_needed).and_then(|&item| self.function_of(item)) {
                Some(destructor) if self.has_room_for(destructor) => destructors.push((destructor, part)),
                _ if candidates.is_empty() && self.record(part.ty).is_some() => {}
                _ => self.hand_over(&[Operand::Place(part)]),
            }
        }
        for &(destructor, part) in &destructors {
            self.enter(destructor, Some(part), &[], None);
        }
        !destructors.is_empty()
    }
}

fn arguments_of(call: &Call) -> Vec<(Option<Name>, &Expr)> {
    call.arguments.iter().map(|argument| (argument.keyword, &argument.value)).collect()
}

fn is_indirect(ty: &Type) -> bool {
    matches!(ty, Type::Indirect { .. }) || matches!(ty, Type::Const(inner) if is_indirect(inner))
}
