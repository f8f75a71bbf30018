//! The meaning of the IR's instructions.

mod arrays;
mod calls;
mod constructs;
mod containers;
mod control;
mod eval;
mod following;
mod frames;
mod library;
mod loops;
mod names;
mod objects;
mod overloads;
mod scopes;
mod shape;
mod skim;
mod skipped;
mod slice;
mod storage;
mod typing;

pub(super) use names::Names;
pub(super) use shape::Shape;
pub use shape::reach_of_call;

use super::explore::Step;
use super::{Limit, Machine, Stop};
use crate::ir::{Directive, Op, Pc};

impl<'p> Machine<'p> {
    /// Runs one instruction of the running path.
    pub(super) fn step(&mut self) -> Step {
        let outcome = self.run_instruction();
        self.state.frames.extend(self.entered.drain(..).rev());
        outcome
    }

    fn run_instruction(&mut self) -> Step {
        let (function, pc) = (self.frame().function, self.frame().pc);
        tracing::trace!("{}", self.describe_step());
        match &function.code[pc].op {
            Op::Jump(target) => self.go_to(*target),
            Op::Branch { condition, then, otherwise } => self.branch(condition, *then, *otherwise)?,
            Op::LoopHead(index) => self.begin_pass(*index)?,
            Op::Return(value) => self.finish_function(value.as_ref())?,
            Op::Throw => self.throw()?,
            Op::Exit(status) => return Err(self.exit(status.as_ref())),
            Op::Opaque if self.state.task.is_some() => return Err(Stop::GaveUp(Limit::SyntaxError)),
            Op::Leave { depth } => {
                if self.leave(*depth) {
                    self.go_to(pc + 1);
                }
            }
            op => {
                self.apply(op)?;
                self.frame_mut().pc = pc + 1;
            }
        }
        Ok(())
    }

    fn describe_step(&self) -> String {
        let (site, state) = (self.site(), &self.state);
        let text = site.function().print_instruction(site.pc);
        let choices: Vec<_> = state.choices.iter().map(|choice| (choice.serial, choice.outcome)).collect();
        let rank = state.task.as_ref().map_or(String::new(), |task| format!("rank {}: ", task.rank));
        format!(
            "{rank}{}@{}: {text} | {} in flight, choices {choices:?}",
            site.function().name,
            site.pc,
            state.in_flight().count()
        )
    }

    /// Runs an instruction that goes on with the next one.
    fn apply(&mut self, op: &'p Op) -> Step {
        match op {
            Op::Declare(local, init) => self.declare(*local, init),
            Op::Initialize(target, init) => self.initialize_member(target, init),
            Op::InitializeBase(base, arguments) => self.initialize_base(*base, arguments),
            Op::Assign { target, value } => self.assign(target, value),
            Op::Point { target, value } => self.point(target, value),
            Op::Allocate { target, ty, init } => self.allocate_into(target, ty, init),
            Op::Release(target) => self.release(target),
            Op::Read(values) => values.iter().for_each(|value| self.read_through(value)),
            Op::Input(targets) => targets.iter().for_each(|target| self.input(target)),
            Op::Call(call) if self.call_in_team(call) => {}
            Op::Call(call) => self.call(call)?,
            Op::EnterConstruct(directive) => self.enter_construct(Directive(directive)),
            Op::ExitConstruct => self.exit_construct(),
            Op::Opaque => self.forget_everything(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn go_to(&mut self, target: Pc) {
        let frame = self.state.frames.last_mut().expect("a running path has a frame");
        frame.pc = target;
        while let Some(active) = frame.loops.last()
            && !frame.function.loops[active.index].code.contains(&target)
        {
            let index = active.index;
            frame.loops.pop();
            self.left_loops.insert((frame.current_instance(), index));
        }
    }
}
