//! The library calls that the lifetime queries name.

use smallvec::SmallVec;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::tracking::Coverage;
use crate::exec::{Access, Loss, Machine, Stop};
use crate::ir::{Call, Expr, Idiom, Name};

impl<'p> Machine<'p> {
    pub(super) fn call_library(&mut self, idiom: Idiom, name: Name, call: &'p Call) -> Step {
        let arguments: Vec<_> = call.arguments.iter().map(|argument| &argument.value).collect();
        let mut result = None;
        match (idiom, &arguments[..]) {
            (Idiom::Exit, [status]) => return Err(self.exit(Some(status))),
            (Idiom::Exit, _) => return Err(Stop::Failed),
            (Idiom::Allocate | Idiom::AllocateZeroed, _) => {
                result = Some(self.allocate_bytes(idiom, &arguments))
            }
            (Idiom::Allocator, _) => result = self.call_allocator(&arguments),
            (Idiom::Reallocate, [old, ..]) => result = Some(self.reallocate(old)),
            (Idiom::Release, [pointer, ..]) => {
                let pointer = self.eval(pointer);
                self.free(pointer);
            }
            (Idiom::Deallocator, _) => arguments.iter().for_each(|argument| self.call_deallocator(argument)),
            (Idiom::Write, [target, rest @ ..]) => {
                rest.iter().for_each(|argument| self.read_through(argument));
                self.write_through(target);
                if let ("memcpy" | "memmove", [source, _]) = (name.as_str(), rest) {
                    self.copy_pointer(target, source);
                }
            }
            (Idiom::Input, [_, targets @ ..]) => {
                self.hand_over_expressions(&arguments[..1]);
                targets.iter().for_each(|target| self.write_through(target));
            }
            (Idiom::Read, _) => arguments.iter().for_each(|argument| self.read_through(argument)),
            (Idiom::Pure, _) => result = Some(self.call_pure(name, &arguments)),
            (Idiom::Spawn, _) => return self.spawn(name, call),
            (Idiom::Swap | Idiom::Transfer, [a, b, ..]) => {
                if let (Operand::Place(a), Operand::Place(b)) =
                    (self.operand_itself(a), self.operand_itself(b))
                {
                    self.swap(a, b);
                }
            }
            _ => self.hand_over_expressions(&arguments),
        }
        let result = result.unwrap_or_else(|| self.unknown());
        self.set_result(call.result, result);
        Ok(())
    }

    fn hand_over_expressions(&mut self, arguments: &[&'p Expr]) {
        let operands: Vec<_> = arguments.iter().map(|argument| self.operand(argument)).collect();
        self.hand_over(&operands);
    }

    fn allocate_bytes(&mut self, idiom: Idiom, factors: &[&'p Expr]) -> Value<'p> {
        let mut bytes = 1.into();
        for &factor in factors {
            let value = self.eval(factor);
            self.expect_number(value, factor, factor.span);
            let term = self.term_of(value);
            bytes = self.terms.multiply(bytes, term);
        }
        let each = if idiom == Idiom::AllocateZeroed { Value::ZERO } else { Value::Uninitialized };
        let place = self.allocate(Ty::UNKNOWN, Fill::Each(each));
        self.edit(place.address.region, |object, _| object.bytes = Some(bytes));
        Value::Pointer(place)
    }

    fn allocate_unknown(&mut self) -> Value<'p> {
        let fill = self.unknown_fill();
        Value::Pointer(self.allocate(Ty::UNKNOWN, fill))
    }

    /// Gives the result, unless the memory went to the arguments.
    fn call_allocator(&mut self, arguments: &[&'p Expr]) -> Option<Value<'p>> {
        let mut has_outputs = false;
        for argument in arguments {
            let value = self.eval(argument);
            let Some(cell) = self.pointer_variable(argument, value) else {
                self.hand_over(&[Operand::Value(value)]);
                continue;
            };
            let memory = self.allocate_unknown();
            self.write(cell.address, memory);
            has_outputs = true;
        }
        // Its name may mislead, and the result be an error code.
        let result = (!has_outputs).then(|| self.allocate_unknown())?;
        let region = self.dereference(result).address.region;
        self.nullable.insert(region);
        Some(result)
    }

    /// The variable `p`, if the argument is `&p` for a pointer `p`.
    fn pointer_variable(&mut self, argument: &'p Expr, value: Value<'p>) -> Option<Place> {
        let Value::Pointer(place) = value else { return None };
        let is_address = argument.any(|part| matches!(part, crate::ir::ExprKind::AddressOf(_)));
        let may_point = matches!(
            self.types.get(place.ty),
            TypeData::Pointer(_) | TypeData::Unknown | TypeData::Opaque(_)
        );
        (is_address && may_point).then_some(place)
    }

    fn call_deallocator(&mut self, argument: &'p Expr) {
        let mut pointer = self.eval(argument);
        if let Some(variable) = self.pointer_variable(argument, pointer) {
            pointer = self.read(variable.address);
            self.forget_place(variable);
        }
        // A record's own deallocator may complete what the record holds.
        if let Value::Pointer(place) = pointer
            && self.types.class_name(place.ty).is_some()
            && self.record(place.ty).is_some()
        {
            return self.hand_over(&[Operand::Value(pointer)]);
        }
        if let Value::Pointer(_) = pointer {
            self.free(pointer);
        }
    }

    fn reallocate(&mut self, old: &'p Expr) -> Value<'p> {
        let old = self.eval(old);
        let Value::Pointer(place) = old else { return self.allocate_unknown() };
        self.touch(place.address, Coverage::Whole, Access::Move);
        let fill = self.unknown_fill();
        self.set_fill(place.address.region, fill);
        self.edit(place.address.region, |object, _| (object.bytes, object.ty) = (None, None));
        old
    }

    fn call_pure(&mut self, name: Name, arguments: &[&'p Expr]) -> Value<'p> {
        let mut operands = SmallVec::<[Term; 3]>::new();
        for argument in arguments {
            let value = match self.eval(argument) {
                Value::Pointer(place) if !self.names.constants.contains(&place.address.region) => {
                    self.load(place, argument.span)
                }
                Value::Pointer(_) => Value::Number(self.terms.named(self.project.text(argument.span), &[])),
                value => value,
            };
            operands.push(self.term_of(value));
        }
        Value::Number(self.terms.apply(Operator::Named(name), &operands))
    }

    /// The memory that an argument stands for, when a library reads or writes it.
    fn data_of(&mut self, argument: &'p Expr) -> Option<Place> {
        match self.operand(argument) {
            Operand::Place(place) if self.has_array_values() => Some(place),
            Operand::Place(place) if matches!(self.types.get(place.ty), TypeData::Container { .. }) => {
                Some(self.elements(place))
            }
            operand => match self.value_of(operand, argument.span) {
                Value::Pointer(place) => Some(place),
                _ => None,
            },
        }
    }

    pub(super) fn read_through(&mut self, argument: &'p Expr) {
        if self.state.resources.is_empty() && self.state.is_idle() && !self.is_in_team() {
            return;
        }
        if let Some(place) = self.data_of(argument) {
            self.touch_place(place, Access::Read(argument.span));
            self.let_contents_escape(place.address.region);
        }
    }

    /// A copy of the bytes of one pointer to another keeps what it points to.
    fn copy_pointer(&mut self, target: &'p Expr, source: &'p Expr) {
        if let (Some(to), Some(from)) = (self.data_of(target), self.data_of(source))
            && [to, from].iter().all(|it| matches!(self.types.get(it.ty), TypeData::Pointer(_)))
            && let pointer @ Value::Pointer(_) = self.read(from.address)
        {
            self.write(to.address, pointer);
        }
    }

    fn write_through(&mut self, argument: &'p Expr) {
        let Some(place) = self.data_of(argument) else { return self.input(argument) };
        self.touch_place(place, Access::Write(argument.span));
        self.let_contents_escape(place.address.region);
        let fill = self.unknown_fill();
        self.refill(place.address.region, fill, Loss::Overwritten);
    }

    pub(super) fn input(&mut self, target: &'p Expr) {
        if let Operand::Place(place) = self.operand(target) {
            self.touch_place(place, Access::Write(target.span));
            self.forget_place(place);
        }
    }

    /// Runs a thread's function in line, which is one of the orders that it may take.
    fn spawn(&mut self, name: Name, call: &'p Call) -> Step {
        let operands: Vec<_> = call.arguments.iter().map(|argument| self.operand(&argument.value)).collect();
        let body = operands.iter().enumerate().find_map(|(at, operand)| match operand {
            Operand::Value(Value::Function(function)) => Some((at, function.0)),
            _ => None,
        });
        let Some((at, function)) = body.filter(|it| self.has_room_for(it.1)) else {
            return self.skip_call(name, &[], None, call, &operands);
        };
        self.hand_over(&operands[..at]);
        self.set_result(call.result, Value::ZERO);
        self.state.task.iter_mut().for_each(|task| task.has_threads = true);
        let arguments: Vec<_> =
            call.arguments[at + 1..].iter().map(|argument| (None, &argument.value)).collect();
        self.enter(function, self.this(), &arguments, None);
        Ok(())
    }
}
