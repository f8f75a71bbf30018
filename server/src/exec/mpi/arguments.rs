//! Evaluates the arguments of an MPI call into one form for all bindings.

use crate::exec::Machine;
use crate::exec::model::*;
use crate::ir::{Call, Expr};
use crate::mpi::{Binding, Direction, Family, HandleKind, Parameter, Procedure, Role};

/// Longer arrays of counts, ranks or datatypes are not read.
const MAX_ELEMENTS: i64 = 64;

impl<'p> Machine<'p> {
    pub(super) fn bind_arguments(
        &mut self,
        procedure: &'static Procedure,
        binding: Binding,
        receiver: Option<&'p Expr>,
        written: &'p Call,
        result: Option<Place>,
    ) -> MpiCall<'p> {
        let mut arguments = vec![None; procedure.parameters.len()];
        let mut open: Vec<_> = procedure.parameters_in(binding).collect();
        if let Some(object) = receiver {
            let operand = self.operand(object);
            let role = self.handle_kind(operand).map(Role::Handle);
            if let Some(at) = open
                .iter()
                .position(|(_, it)| Some(it.role) == role && it.direction != Direction::Out && !it.is_array)
            {
                let (position, parameter) = open.remove(at);
                arguments[position] = Some(self.bind_argument(procedure, parameter, binding, object));
            }
        }
        let is_returned = |it: &Parameter| {
            it.direction == Direction::Out && !it.is_array && !matches!(it.role, Role::Status | Role::Buffer)
        };
        if binding == Binding::Cxx
            && written.arguments.len() < open.len()
            && let Some(at) = open.iter().rposition(|(_, parameter)| is_returned(parameter))
        {
            let place =
                result.unwrap_or_else(|| self.allocate(Ty::UNKNOWN, Fill::Each(Value::Uninitialized)));
            arguments[open.remove(at).0] =
                Some(Argument { expr: None, value: Value::Pointer(place), place: Some(place) });
        }
        for (at, argument) in written.arguments.iter().enumerate() {
            let slot = match argument.keyword {
                Some(keyword) => open.iter().find(|(_, parameter)| keyword == parameter.name),
                None => open.get(at),
            };
            if let Some(&(position, parameter)) = slot {
                arguments[position] =
                    Some(self.bind_argument(procedure, parameter, binding, &argument.value));
            }
        }
        MpiCall { procedure, binding, site: self.site(), arguments }
    }

    fn bind_argument(
        &mut self,
        procedure: &Procedure,
        parameter: &Parameter,
        binding: Binding,
        expr: &'p Expr,
    ) -> Argument<'p> {
        let is_data = parameter.is_array || matches!(parameter.role, Role::Buffer | Role::Text);
        let is_by_address = is_data
            || parameter.role == Role::Status
            || parameter.direction != Direction::In
            || procedure.family == Family::Cancel;
        let operand = self.operand(expr);
        if !is_by_address {
            let value = self.value_of(operand, expr.span);
            if matches!(parameter.role, Role::Bytes) {
                self.expect_number(value, expr, expr.span);
            }
            return Argument { expr: Some(expr), value, place: operand.place() };
        }
        let is_variable = binding.is_fortran() || binding == Binding::Cxx && !is_data;
        let value = match operand {
            Operand::Place(place) if is_variable => Value::Pointer(place),
            _ => self.value_of(operand, expr.span),
        };
        let place = match value {
            Value::Pointer(place) => Some(place),
            Value::Number(term) if term.known().is_none() && !is_variable => Some(self.dereference(value)),
            _ => None,
        };
        Argument { expr: Some(expr), value, place }
    }

    /// The handle of this kind that a call takes, by value or by address.
    pub(in crate::exec) fn handle_argument(&mut self, call: &MpiCall<'p>, kind: HandleKind) -> Value<'p> {
        match call.with_role(Role::Handle(kind)).map(|argument| argument.value) {
            Some(Value::Pointer(place)) => self.read(place.address),
            value => value.unwrap_or(Value::Uninitialized),
        }
    }

    /// The integer that an argument is on this path, guessed or not.
    pub(super) fn integer(&mut self, value: Option<Value<'p>>) -> Option<i64> {
        let Value::Number(term) = value? else { return None };
        self.interval(term).single()
    }

    /// The same without any guess.
    pub(super) fn certain(&mut self, value: Option<Value<'p>>) -> Option<i64> {
        let Value::Number(term) = value? else { return None };
        self.interval(term).certain()
    }

    /// The first values of an array argument.
    pub(super) fn array_values(&mut self, array: &Argument<'p>, count: i64) -> Option<Vec<Value<'p>>> {
        let place =
            array.place.filter(|it| count <= MAX_ELEMENTS && self.is_contiguous(it.ty) == Some(true))?;
        Some(self.read_elements(place.with_type(self.types.scalar(place.ty)), count))
    }

    pub(super) fn read_elements(&mut self, first: Place, count: i64) -> Vec<Value<'p>> {
        let read = |index: i64| {
            let element = self.advance(first, index.into());
            self.read(element.address)
        };
        (0..count).map(read).collect()
    }

    pub(super) fn integers(&mut self, call: &MpiCall<'p>, name: &str, count: i64) -> Option<Vec<i64>> {
        self.array_values(call.named(name)?, count)?.into_iter().map(Value::known).collect()
    }
}
