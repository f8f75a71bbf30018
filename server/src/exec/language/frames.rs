//! Enters functions: makes their frames and binds their parameters.

use std::rc::Rc;

use super::overloads::parameter_for;
use crate::exec::Machine;
use crate::exec::model::*;
use crate::ir::{Expr, ExprKind, Function, LocalId, Name, Type};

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
}

fn is_indirect(ty: &Type) -> bool {
    matches!(ty, Type::Indirect { .. }) || matches!(ty, Type::Const(inner) if is_indirect(inner))
}
