//! Loops: a few passes where the count is unknown, and one step for the passes that MPI does not need.

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{Blocked, Limit, Machine, Stop};
use crate::ir::{Op, Pc, Span};
use crate::mpi::HandleKind;
use crate::project::Effect;

use super::following::WORLD_HORIZON;
use super::shape::LoopShape;

/// The passes of a loop whose count is unknown. Two show what one pass does to the next.
const GUESSED_PASSES: u32 = 2;
/// A loop with more passes left than this is cut short.
const MAX_PASSES: i64 = 32;
/// For a loop that shows no end: with and without open choices in it.
const MAX_FORKING_PASSES: u32 = 3;
const MAX_UNCOUNTED_PASSES: u32 = 100;

impl<'p> Machine<'p> {
    fn active_loop(&mut self) -> &mut ActiveLoop {
        self.frame_mut().loops.last_mut().expect("a loop is running")
    }

    fn loop_shape(&mut self) -> LoopShape {
        let index = self.active_loop().index;
        self.shape().loops[index]
    }

    pub(super) fn begin_pass(&mut self, index: usize) -> Step {
        let (choices_at_entry, frame) = (self.paths.choice_count, self.frame_mut());
        let fresh = ActiveLoop { index, choices_at_entry, ..ActiveLoop::default() };
        let is_running = frame.loops.last().is_some_and(|active| active.index == index);
        let mut active = is_running.then(|| frame.loops.pop()).flatten().unwrap_or(fresh);
        let (outer, pc) = (frame.current_instance(), frame.pc);
        if active.is_last_pass {
            return Err(Stop::Failed);
        }
        active.pass += 1;
        active.instance = self.instance_within(outer, pc, active.pass);
        self.frame_mut().loops.push(active);
        self.frame_mut().pc += 1;

        let is_forking = self.paths.choice_count > active.choices_at_entry && self.state.task.is_none();
        let limit = if is_forking { MAX_FORKING_PASSES } else { MAX_UNCOUNTED_PASSES };
        if active.is_counted || active.pass <= limit {
            Ok(())
        } else if self.left_loops.contains(&(outer, index)) && is_forking {
            Err(Stop::Dropped)
        } else if self.state.task.is_some() && self.loop_shape().reach.communicates() {
            Err(Stop::GaveUp(Limit::Steps))
        } else {
            self.cut_loop();
            Ok(())
        }
    }

    /// If this branch tests for another pass, the outcome on which the loop goes on.
    pub(super) fn is_loop_test(&self, then: Pc, otherwise: Pc) -> Option<bool> {
        let Frame { function, pc, loops, .. } = self.frame();
        let current = &function.loops[loops.last()?.index];
        let leaves = |mut target: Pc| loop {
            match function.code[target].op {
                _ if !current.code.contains(&target) => return true,
                Op::Leave { .. } if target < current.test_end => target += 1,
                Op::Jump(next) if target < current.test_end && next > target => target = next,
                _ => return false,
            }
        };
        (*pc < current.test_end && leaves(then) != leaves(otherwise)).then(|| leaves(otherwise))
    }

    pub(super) fn test_loop(
        &mut self,
        stays: Term,
        difference: Term,
        stay: Pc,
        exit: Pc,
        span: Span,
    ) -> Step {
        let (verdict, shape, pass) = (self.interval(stays), self.loop_shape(), self.active_loop().pass);
        let matters =
            shape.reach.communicates_within(WORLD_HORIZON + 1) || shape.reach.within(Effect::Handles, 1);
        let sum = self.terms.primitive(difference.linear).0;
        let code = {
            let index = self.active_loop().index;
            self.frame().function.loops[index].code.clone()
        };
        let is_idle = self.state.is_idle() && !self.is_in_team();
        let goes_on = match verdict.single() {
            Some(1) if is_idle && !matters && !self.is_relevant(code) => {
                return self.skip_passes(0, matters, span);
            }
            Some(outcome) => {
                if verdict.is_guessed {
                    self.active_loop().guess = Some(sum);
                }
                if outcome != 0
                    && let Some(remaining) = self.passes_to_skip(difference, matters)
                {
                    return self.skip_passes(remaining, matters, span);
                }
                outcome != 0
            }
            // One pass shows what a computation does to the buffers in flight.
            None if !matters && pass == 1 && !is_idle => true,
            None if !matters => return self.skip_passes(0, matters, span),
            None if self.state.task.is_some() && !self.terms.is_shared(stays) => {
                return Err(Stop::GaveUp(Limit::UnknownCommunication));
            }
            None => {
                // A loop over the ranks often leaves out its own.
                let is_over_ranks =
                    self.terms.mentions(difference, &|origin| matches!(origin, Origin::Size(_)));
                let goes_on = pass <= GUESSED_PASSES + u32::from(is_over_ranks);
                self.assume(stays, goes_on, true);
                self.has_guessed = true;
                self.active_loop().guess = Some(sum);
                goes_on
            }
        };
        if !goes_on && shape.reach.within(Effect::Completes, 2) {
            self.doubt_last_pass();
        }
        self.go_to(if goes_on { stay } else { exit });
        Ok(())
    }

    /// A pass may start an operation only when it is not the last, for the next to complete. Where the end of the
    /// loop is a guess, this path may have taken both.
    fn doubt_last_pass(&mut self) {
        let ActiveLoop { guess, choices_at_entry, .. } = *self.active_loop();
        let last_choice = self
            .state
            .choices
            .iter()
            .rfind(|it| it.serial >= choices_at_entry && it.kind != ChoiceKind::Timing);
        let (Some(guess), Some(&Choice { serial, .. })) = (guess, last_choice) else { return };
        let doubted = self.state.in_flight().filter(|it| it.since > serial && it.guesses.contains(&guess));
        doubted.map(|it| it.id).collect::<Vec<_>>().into_iter().for_each(|id| self.untrack(id));
    }

    /// How many passes are left, if they are too many to run.
    fn passes_to_skip(&mut self, difference: Term, matters: bool) -> Option<i64> {
        let gap = self.interval(difference).single().map(i64::abs);
        let active = self.active_loop();
        let progress = std::mem::replace(&mut active.gap, gap).zip(gap).map(|(before, now)| before - now);
        let remaining =
            gap.zip(progress.filter(|&progress| progress > 0)).map(|(gap, progress)| gap / progress);
        active.is_counted = remaining.is_some();
        let pass = active.pass;
        let is_idle = self.state.task.is_none() && self.state.in_flight().next().is_none();
        let most = match matters {
            _ if self.steps_left < self.budget / 2 && (self.state.task.is_none() || !matters) => 0,
            true if is_idle => 4,
            false if self.loop_shape().has_inner_loop => 4,
            _ => MAX_PASSES,
        };
        remaining.filter(|&remaining| remaining > most && (pass > GUESSED_PASSES || !matters))
    }

    fn skip_passes(&mut self, remaining: i64, matters: bool, span: Span) -> Step {
        let communicates = matters && self.loop_shape().reach.communicates();
        if communicates && self.state.task.is_some() {
            self.leave_trail(|| Deed::SkippedPasses);
            return Err(Stop::Blocked(Blocked::LoopCut(span, remaining)));
        }
        self.cut_loop();
        Ok(())
    }

    /// Lets a rank that waits with [`Blocked::LoopCut`] skip the rest of its loop.
    pub fn grant_loop_cut(&mut self, state: &mut State<'p>) {
        std::mem::swap(&mut self.state, state);
        self.cut_loop();
        std::mem::swap(&mut self.state, state);
    }

    /// Applies what the remaining passes may write, and leaves the loop.
    fn cut_loop(&mut self) {
        let (shape, function, active) = (self.loop_shape(), self.frame().function, *self.active_loop());
        let code = function.loops[active.index].code.clone();
        self.skim(code.clone());
        self.leave_quietly(function.loops[active.index].depth);
        if shape.reach.within(Effect::Completes, 2) {
            let in_flight: Vec<_> = self
                .state
                .resources
                .iter()
                .filter(|it| it.kind == HandleKind::Request)
                .map(|it| it.id)
                .collect();
            in_flight.into_iter().for_each(|id| self.untrack(id));
        }
        let test_end = function.loops[active.index].test_end;
        if shape.has_far_exit && !shape.reach.communicates() {
            // One more pass, about which nothing is known, takes the other ways out.
            let (unknown, span) = (self.terms.fresh(), function.loops[active.index].span);
            let truth = self.terms.is_true(unknown);
            self.active_loop().is_last_pass = true;
            self.fork(truth, span, ChoiceKind::Condition, |it, exits| {
                it.go_to(if exits { code.end } else { test_end.max(code.start + 1) })
            });
        } else {
            self.go_to(code.end);
        }
    }
}
