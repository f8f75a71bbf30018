//! Finds what a call, a construction or a destruction runs.

use std::rc::Rc;

use crate::exec::Machine;
use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::ir::{Call, Callee, Expr, Function, Idiom, Name, Type};
use crate::mpi::{self, Binding};
use crate::project::{Behavior, Effect, ItemRef};

impl<'p> Machine<'p> {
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
