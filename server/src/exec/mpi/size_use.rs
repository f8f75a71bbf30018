//! Tells a program that adapts to the number of ranks from one that only prints it.

use crate::exec::Machine;
use crate::exec::model::MpiCall;
use crate::ir::{ExprKind, Function, Idiom, Instruction, Op};

impl Machine<'_> {
    /// Whether what `MPI_Comm_size` returns to the main program leads to output and to nothing else.
    pub(super) fn is_only_printed(&mut self, call: &MpiCall) -> bool {
        call.site.function().is_main && *self.printed_sizes.entry(call.site.pc).or_insert_with(|| scan(call))
    }
}

fn scan(call: &MpiCall) -> bool {
    let function = call.site.function();
    let Some(argument) = call.named("size").and_then(|it| it.expr) else { return false };
    let variable = if let ExprKind::AddressOf(inner) = &argument.kind { &inner.kind } else { &argument.kind };
    let &ExprKind::Local(size) = variable else { return false };
    // A lambda or an internal procedure sees the variable without being given it.
    let may_be_captured = !function.lambdas.is_empty()
        || function.has_array_values && function.calls().any(|it| it.procedure().is_none());
    let mut uses =
        function.code.iter().enumerate().filter(|&(pc, it)| pc != call.site.pc && it.op.mentions(size));
    !may_be_captured && uses.all(|(_, it)| only_prints(function, it))
}

fn only_prints(function: &Function, instruction: &Instruction) -> bool {
    let Some(code) = instruction.statement.map(|at| function.statements[at].code.clone()) else {
        return false;
    };
    function.code[code.clone()].iter().all(|it| match &it.op {
        Op::Read(_) | Op::Branch { .. } | Op::Leave { .. } => true,
        Op::Jump(target) => (code.start..=code.end).contains(target),
        Op::Call(call) => call.idiom == Some(Idiom::Read),
        _ => false,
    })
}
