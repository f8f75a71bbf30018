//! What can be told about a function without running it: what its loops contain, and where it fails.

use std::rc::Rc;

use super::slice::Slice;
use crate::exec::Machine;
use crate::exec::model::{ByAddress, Frame};
use crate::ir::{Call, Callee, Expr, ExprKind, Function, Idiom, Instruction, Op, Pc, StatementKind, UnaryOp};
use crate::mpi::{self, Family, HandleKind, Role};
use crate::project::{ItemRef, Project, Reach, words};

/// How many instructions of an arm to look through for a way out.
const MAX_LOOKAHEAD: usize = 24;

pub struct Shape {
    pub loops: Vec<LoopShape>,
    /// The waits and tests, each with the position of its request argument.
    pub completions: Vec<(Pc, usize)>,
    /// Only for a long function. All of a short one is run.
    pub slice: Option<Slice>,
    /// The last statement that could not be read. The text before it may be unfinished too.
    pub last_unreadable: Option<Pc>,
    /// The `return` with a value that ends the text. What it returns is the normal result.
    final_return: Option<Pc>,
}

#[derive(Clone, Copy)]
pub struct LoopShape {
    pub reach: Reach,
    /// A `return`, a `goto` or a `throw` leads out of it.
    pub has_far_exit: bool,
    pub has_inner_loop: bool,
}

impl Shape {
    fn of(function: &Function, project: &Project, shortest_sliced: usize) -> Shape {
        let loops = function.loops.iter().map(|it| {
            let mut shape = LoopShape { reach: Reach::default(), has_far_exit: false, has_inner_loop: false };
            for instruction in &function.code[it.code.clone()][1..] {
                match &instruction.op {
                    Op::Call(call) => _ = shape.reach.add(reach_of_call(call, function, project), 0),
                    Op::Return(_) | Op::Throw => shape.has_far_exit = true,
                    Op::Jump(target) => shape.has_far_exit |= *target > it.code.end,
                    Op::LoopHead(_) => shape.has_inner_loop = true,
                    _ => {}
                }
            }
            shape
        });
        let final_return = function.code.iter().rposition(|it| matches!(it.op, Op::Return(Some(_))));
        let slice = (function.code.len() > shortest_sliced).then(|| Slice::of(function, project));
        let last_unreadable = function.written_code().iter().rposition(|it| matches!(it.op, Op::Opaque));
        let completion = |(pc, instruction): (Pc, &Instruction)| {
            let Op::Call(call) = &instruction.op else { return None };
            let procedure = call
                .procedure()
                .filter(|it| matches!(it.family, Family::Complete(_) | Family::FreeRequest))?;
            Some((
                pc,
                procedure
                    .position_of(Role::Handle(HandleKind::Request))
                    .filter(|&at| at < call.arguments.len())?,
            ))
        };
        let completions = function.code.iter().enumerate().filter_map(completion).collect();
        Shape { loops: loops.collect(), completions, slice, last_unreadable, final_return }
    }
}

/// What a call may lead to, judged by the name that it calls.
pub fn reach_of_call(call: &Call, caller: &Function, project: &Project) -> Reach {
    let mut reach = Reach::default();
    match &call.callee {
        Callee::Mpi(procedure, _) => reach = Reach::of_procedure(procedure),
        Callee::Named { name, .. } if call.idiom.is_none() => reach = project.reach(*name),
        Callee::Named { .. } => {}
        Callee::Method { name, .. } => {
            let is_capitalised = name.starts_with(char::is_uppercase);
            let kinds = [HandleKind::Comm, HandleKind::Request].into_iter().filter(|_| is_capitalised);
            kinds
                .filter_map(|kind| mpi::cxx::method(kind, name))
                .for_each(|it| _ = reach.add(Reach::of_procedure(it), 0));
            if call.idiom.is_none() {
                reach.add(project.reach(*name), 0);
            }
        }
        Callee::Value(_) => {
            for lambda in &caller.lambdas {
                lambda.calls().for_each(|inner| _ = reach.add(reach_of_call(inner, lambda, project), 1));
            }
        }
    }
    reach
}

impl<'p> Machine<'p> {
    pub(super) fn shape(&mut self) -> Rc<Shape> {
        let (function, project) = (self.frame().function, self.project);
        // A world needs more of the values.
        let shortest_sliced = if self.state.task.is_some() { 600 } else { 60 };
        self.shapes
            .entry(ByAddress(function))
            .or_insert_with(|| Rc::new(Shape::of(function, project, shortest_sliced)))
            .clone()
    }

    pub(super) fn is_relevant(&mut self, code: std::ops::Range<Pc>) -> bool {
        self.shape().slice.as_ref().is_none_or(|slice| slice.has_any(code))
    }

    /// Whether the straight code from `pc` on aborts, throws out of the function, or returns an error.
    pub(super) fn leads_to_failure(&mut self, mut pc: Pc, condition: &Expr) -> bool {
        let function = self.frame().function;
        for _ in 0..MAX_LOOKAHEAD {
            match &function.code[pc].op {
                Op::Exit(_) => return true,
                Op::Throw => return function.handlers.is_empty(),
                // An abort that the user wrote is run, so that its arguments are looked at.
                Op::Call(call) if is_fatal(call) => {
                    let is_written = || {
                        self.project.text(function.code[pc].span).to_ascii_lowercase().contains("mpi_abort")
                    };
                    return self.state.task.is_some() || !is_written();
                }
                Op::Call(call) if matches!(call.callee, Callee::Mpi(it, _) if it.family != Family::Other) => {
                    return false;
                }
                Op::Return(value)
                    if pc < function.written_code().len() && Some(pc) != self.shape().final_return =>
                {
                    return self.speaks_of_errors(condition)
                        || value.as_ref().is_some_and(|it| self.is_error_code(it));
                }
                Op::Return(_) | Op::Branch { .. } | Op::LoopHead(_) | Op::Opaque => return false,
                Op::Jump(target) => pc = *target,
                _ => pc += 1,
            }
        }
        false
    }

    /// For the branch that is running, the one outcome whose arm ends in a jump that the user wrote.
    pub(in crate::exec) fn leaving_outcome(&self) -> Option<bool> {
        let Frame { function, pc, .. } = *self.frame();
        let Op::Branch { then, otherwise, .. } = function.code[pc].op else { return None };
        let own = function.code[pc].statement;
        let leaves = |start: Pc| {
            let arm = function.code[start..]
                .iter()
                .take(MAX_LOOKAHEAD)
                .take_while(|it| !matches!(it.op, Op::Branch { .. } | Op::LoopHead(_)));
            let statements = arm.map_while(|it| Some(&function.statements[it.statement?]));
            statements.take_while(|it| it.parent == own).any(|it| it.kind == StatementKind::Jump)
        };
        (leaves(then) != leaves(otherwise)).then(|| leaves(then))
    }

    fn is_error_code(&mut self, value: &Expr) -> bool {
        let is_negative = match &value.kind {
            ExprKind::Integer(number) => *number < 0,
            ExprKind::Unary(UnaryOp::Negate, inner) => matches!(inner.kind, ExprKind::Integer(_)),
            _ => false,
        };
        is_negative || !self.is_usual_result(value) && self.speaks_of_errors(value)
    }

    fn final_result(&mut self) -> Option<&'p Expr> {
        let Op::Return(value) = &self.frame().function.code[self.shape().final_return?].op else {
            return None;
        };
        value.as_ref()
    }

    fn is_usual_result(&mut self, value: &Expr) -> bool {
        self.final_result().is_some_and(|usual| match (&usual.kind, &value.kind) {
            (ExprKind::Integer(a), ExprKind::Integer(b)) => a == b,
            (_, ExprKind::Integer(number)) => *number == 0,
            (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
            _ => self.project.text(usual.span) == self.project.text(value.span),
        })
    }

    /// Whether the `return` that is running reports a failure.
    pub(super) fn is_error_return(&mut self, value: Option<&'p Expr>) -> bool {
        let frame = self.frame();
        let is_early =
            frame.pc < frame.function.written_code().len() && Some(frame.pc) != self.shape().final_return;
        let Some(value) = value else {
            let last = self.state.choices.last().filter(|choice| choice.span.item == self.site().span().item);
            return is_early && last.is_some_and(|choice| is_about_errors(self.project.text(choice.span)));
        };
        if self.speaks_of_errors(value) {
            let code = self.term(value);
            let is_set = self.terms.is_true(code);
            return self.decide(is_set).unwrap_or(is_early && !self.is_usual_result(value));
        }
        is_early && !self.is_usual_result(value)
    }

    /// Programs say by their names what is an error code. Nothing else does.
    fn speaks_of_errors(&self, expr: &Expr) -> bool {
        let function = self.frame().function;
        expr.any(|kind| match kind {
            ExprKind::Local(local) if !function.locals[local.0].name.is_empty() => {
                is_about_errors(&function.locals[local.0].name)
            }
            ExprKind::Local(local) => function.calls().any(|call| {
                call.result == Some(*local)
                    && matches!(call.callee, Callee::Named { name, .. } if is_about_errors(&name))
            }),
            ExprKind::Name(name) | ExprKind::Field(_, name) => is_about_errors(name),
            _ => false,
        })
    }

    /// Whether every way through a function ends in an abort.
    pub(super) fn never_returns(&mut self, item: ItemRef) -> bool {
        if let Some(&known) = self.names.never_returns.get(&item) {
            return known;
        }
        self.names.never_returns.insert(item, false);
        let Some(function) = self.function_of(item) else { return false };
        let (mut pending, mut seen) = (vec![0], vec![false; function.code.len()]);
        while let Some(pc) = pending.pop() {
            match &function.code[pc].op {
                _ if std::mem::replace(&mut seen[pc], true) => {}
                Op::Return(_) => return false,
                Op::Exit(_) | Op::Throw => {}
                Op::Call(call) if is_fatal(call) || self.calls_fatal_function(call) => {}
                Op::Jump(target) => pending.push(*target),
                Op::Branch { then, otherwise, .. } => pending.extend([then, otherwise]),
                _ => pending.push(pc + 1),
            }
        }
        self.names.never_returns.insert(item, true);
        true
    }

    fn calls_fatal_function(&mut self, call: &Call) -> bool {
        let Callee::Named { name, .. } = call.callee else { return false };
        self.project.reach(name).within(crate::project::Effect::Aborts, 1)
            && matches!(self.functions_named(None, name)[..], [only] if self.never_returns(only))
    }
}

fn is_fatal(call: &Call) -> bool {
    call.idiom == Some(Idiom::Exit)
        || matches!(call.callee, Callee::Mpi(procedure, _) if procedure.family == Family::Abort)
}

fn is_about_errors(text: &str) -> bool {
    words(&text.to_ascii_lowercase()).any(|word| {
        ["err", "fail"].iter().any(|part| word.contains(part))
            || matches!(
                word,
                "ier"
                    | "rc"
                    | "ret"
                    | "retval"
                    | "rval"
                    | "stat"
                    | "istat"
                    | "ios"
                    | "iostat"
                    | "info"
                    | "ok"
            )
    })
}
