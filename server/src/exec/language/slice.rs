//! Which instructions of a function can matter to its MPI calls.
//!
//! It goes by names and ignores order, so it is only a guide: what it leaves out is skimmed, never ignored.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::shape::reach_of_call;
use crate::ir::{Call, Callee, Expr, ExprKind, Function, LocalId, Name, Op, Pc, StatementKind};
use crate::project::{Effect, Project};

/// Dependencies that run against the order of the text are followed this many times.
const ROUNDS: usize = 3;

pub struct Slice {
    /// How many relevant instructions come before each position.
    counts: Vec<u32>,
    /// Just past the last instruction that leads to MPI, and past any loop around it.
    pub end_of_mpi: Pc,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Local(LocalId),
    /// A global or a field.
    Named(Name),
}

impl Slice {
    pub fn of(function: &Function, project: &Project) -> Slice {
        let calls_mpi = |op: &Op| matches!(op, Op::Call(call) if leads_to_mpi(call, function, project));
        let seeds: Vec<_> = function.code.iter().map(|it| calls_mpi(&it.op)).collect();
        let last = seeds.iter().rposition(|&is_seed| is_seed).map_or(0, |pc| pc + 1);
        let end_of_mpi = function
            .loops
            .iter()
            .filter(|it| it.code.start < last)
            .fold(last, |end, it| end.max(it.code.end));

        let statement = |pc: Pc| function.code[pc].statement.map(|at| &function.statements[at]);
        let is_jump = |pc| statement(pc).is_some_and(|it| it.kind == StatementKind::Jump);
        let mut relevant: Vec<_> = (0..seeds.len()).map(|pc| seeds[pc] || is_jump(pc)).collect();
        let guarded = Slice::counting(&relevant, end_of_mpi);
        let mut variables = FxHashSet::default();
        let mut pending: Vec<_> = function.code.iter().enumerate().rev().collect();
        for _ in 0..ROUNDS {
            pending.retain(|&(pc, instruction)| {
                relevant[pc] |= match &instruction.op {
                    Op::Branch { .. } => statement(pc).is_some_and(|it| guarded.has_any(pc..it.code.end)),
                    Op::Leave { .. } | Op::Jump(_) => return false,
                    op => targets(op, function).any(|target| variables.contains(&target)),
                };
                for operand in relevant[pc].then(|| instruction.op.operands()).into_iter().flatten() {
                    operand.walk(&mut |part| variables.extend(variable(part)));
                }
                !relevant[pc]
            });
        }
        Slice::counting(&relevant, end_of_mpi)
    }

    fn counting(relevant: &[bool], end_of_mpi: Pc) -> Slice {
        let running = relevant.iter().scan(0, |count, &is_relevant| {
            *count += u32::from(is_relevant);
            Some(*count)
        });
        Slice { counts: [0].into_iter().chain(running).collect(), end_of_mpi }
    }

    pub fn has_any(&self, code: Range<Pc>) -> bool {
        self.counts[code.end] > self.counts[code.start]
    }
}

fn leads_to_mpi(call: &Call, function: &Function, project: &Project) -> bool {
    let reach = reach_of_call(call, function, project);
    call.procedure().is_some()
        || reach.within(Effect::Any, 1)
        || reach.opens_within(2)
        || reach.within(Effect::Completes, 2)
        || reach.within(Effect::Collective, 3)
}

fn variable(expr: &Expr) -> Option<Variable> {
    match expr.kind {
        ExprKind::Local(local) => Some(Variable::Local(local)),
        ExprKind::Name(name) | ExprKind::Field(_, name) => Some(Variable::Named(name)),
        _ => None,
    }
}

/// The variable that holds a place.
fn holder(place: &Expr) -> Option<Variable> {
    use ExprKind::*;
    match &place.kind {
        Index(base, _) | Element(base, _) | Deref(base) | AddressOf(base) | Cast(_, base) => holder(base),
        _ => variable(place),
    }
}

/// The variables that an instruction may set.
fn targets(op: &Op, function: &Function) -> impl Iterator<Item = Variable> {
    let (local, object) = match op {
        Op::Declare(declared, _) => (Some(*declared), None),
        Op::Call(call) => {
            (call.result, if let Callee::Method { object, .. } = &call.callee { Some(object) } else { None })
        }
        _ => (None, None),
    };
    let places =
        op.targets(function).into_iter().chain(object.filter(|it| !matches!(it.kind, ExprKind::Deref(_))));
    local.map(Variable::Local).into_iter().chain(places.filter_map(holder))
}
