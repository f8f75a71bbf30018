//! What a program is started with.

use super::Machine;
use super::model::Value;
use crate::ir::{Call, Callee, Function, Instruction, Op};

#[derive(Clone, Copy, PartialEq)]
pub enum CommandLine {
    /// Unknown, but the same on all ranks.
    Any,
    /// No arguments. It decides the tests of `argc`, whose outcomes would otherwise merge into unknown values.
    Empty,
}

impl CommandLine {
    /// Those that are worth a run of this function.
    pub fn all_for(function: &Function) -> &'static [CommandLine] {
        let count = function.parameters.first().filter(|_| function.is_main).map(|it| it.local);
        let asks = |it: &Instruction| match &it.op {
            Op::Call(call) => counts_arguments(call),
            op => count.is_some_and(|count| op.mentions(count)),
        };
        let is_tested = function.is_main && function.code.iter().any(asks);
        if is_tested { &[CommandLine::Any, CommandLine::Empty] } else { &[CommandLine::Any] }
    }
}

/// Whether it is Fortran's way to ask for the number of arguments.
pub(super) fn counts_arguments(call: &Call) -> bool {
    matches!(call.callee, Callee::Named { name, .. } if name == "command_argument_count" || name == "iargc")
}

impl<'p> Machine<'p> {
    /// Without the name of the program.
    pub(super) fn argument_count(&mut self) -> Value<'p> {
        match self.command_line {
            CommandLine::Any => Value::Number(self.terms.named("argument", &[0.into()]).plus(-1)),
            CommandLine::Empty => Value::ZERO,
        }
    }
}
