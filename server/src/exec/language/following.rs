//! Decides which calls to follow.

use crate::exec::Machine;
use crate::exec::model::*;
use crate::ir::Function;
use crate::project::{Effect, ItemRef, Reach};

const MAX_CALL_DEPTH: usize = 12;
/// Names lead to MPI from almost anywhere in a large library, so a world looks only this far ahead.
pub(super) const WORLD_HORIZON: u8 = 2;
/// Accessors and small helpers are always followed: they supply ranks, counts and pointers.
const SMALL_FUNCTION_BYTES: usize = 500;
/// So is a function that calls MPI itself, up to this size.
const WRAPPER_BYTES: usize = 1500;
/// A function that gets tracked memory is followed up to this size.
const HELPER_BYTES: usize = 4000;

impl<'p> Machine<'p> {
    pub(super) fn reach_of(&mut self, candidates: &[ItemRef]) -> Reach {
        self.used.extend(candidates);
        let mut reach = Reach::default();
        candidates.iter().for_each(|&item| _ = reach.add(self.project.reach_of_item(item), 0));
        reach
    }

    pub(super) fn has_room_for(&self, function: &Function) -> bool {
        let frames = &self.state.frames;
        let is_running = frames.iter().any(|frame| std::ptr::eq(frame.function, function));
        !self.is_skimming && !is_running && frames.len() < MAX_CALL_DEPTH && self.names.outer_file.is_none()
    }

    /// Decides from the outline alone, since lowering a function costs more than most calls.
    pub(super) fn is_worth_following(
        &mut self,
        candidates: &[ItemRef],
        this: Option<Place>,
        operands: &[Operand<'p>],
    ) -> bool {
        let Some(bytes) = candidates.iter().map(|&item| self.project.item(item).range.len()).min() else {
            return false;
        };
        let (reach, depth) = (self.reach_of(candidates), self.state.frames.len());
        let is_own =
            self.is_from_start && candidates[0].file == self.state.frames[0].function.name_span.item.file;
        if self.state.task.is_some()
            && (reach.communicates_within(WORLD_HORIZON) || is_own && reach.has(Effect::Any))
        {
            return true;
        }
        let horizon = 3_u8.saturating_sub(depth as u8);
        let is_in_sight = |machine: &mut Self| {
            machine.touches_tracked(this, operands) || machine.exposed().iter().any(|it| it.is_in_flight())
        };
        if reach.within(Effect::Completes, horizon.max(1)) && is_in_sight(self) {
            return true;
        }
        if self.steps_left < self.budget / 3 || depth > 4 && !self.is_from_start {
            return false;
        }
        // A program's own functions tell its whole story.
        let is_helper = bytes <= SMALL_FUNCTION_BYTES || bytes <= HELPER_BYTES && is_own;
        let pc = self.frame().pc;
        let is_split = self.state.choices.iter().any(|choice| matches!(choice.kind, ChoiceKind::Rank(_)));
        reach.opens_within(horizon)
            || is_split
                && reach.within(Effect::Collective, 4_u8.saturating_sub(depth as u8).min(2))
                && bytes <= HELPER_BYTES
            || reach.within(Effect::Any, 1) && is_own
            || reach.within(Effect::Any, 0) && bytes <= WRAPPER_BYTES && depth < 4
            || self.is_in_team() && (is_helper || reach.within(Effect::Any, 1) && bytes <= HELPER_BYTES)
            || is_helper && (depth < 4 || is_own) && self.is_relevant(pc..pc + 1)
            || bytes <= HELPER_BYTES && operands.iter().any(|&operand| self.is_tracked(operand))
    }

    /// Whether a function whose address is taken is worth lowering. Libraries fill whole tables with such addresses.
    pub(super) fn may_matter(&mut self, item: ItemRef) -> bool {
        self.is_from_start
            || self.project.item(item).range.len() <= SMALL_FUNCTION_BYTES
            || self.reach_of(&[item]).within(Effect::Any, 1)
    }

    /// Whether an argument is, or points straight at, a request or a buffer in flight.
    fn is_tracked(&mut self, operand: Operand<'p>) -> bool {
        if self.state.is_idle() {
            return false;
        }
        let (own, value) = match operand {
            Operand::Place(place)
                if let TypeData::Container { .. } | TypeData::Indirect { .. } = self.types.get(place.ty) =>
            {
                let cell = self.pointer_cell(place);
                (None, self.read(cell))
            }
            Operand::Place(place) => (Some(place), self.read(place.address)),
            Operand::Value(value) => (None, value),
        };
        let pointee = (value.known().is_none() && !matches!(value, Value::Constant(_)))
            .then(|| self.dereference(value));
        own.into_iter().chain(pointee).any(|place| {
            let region = place.address.region;
            let holds = |cell: &Cell| {
                cell.address.region == region
                    && self.live_handle(cell.value).is_some_and(|it| it.is_in_flight())
            };
            let is_buffer = |footprint: &Footprint| footprint.address.region == region;
            self.object(region).cells.iter().any(holds)
                || self.state.in_flight().any(|it| it.footprints.iter().any(is_buffer))
                || self.state.windows.watches(region)
        })
    }

    pub(super) fn touches_tracked(&mut self, this: Option<Place>, operands: &[Operand<'p>]) -> bool {
        if self.state.in_flight().next().is_none() {
            return false;
        }
        let objects = self.objects_behind(this, operands);
        let is_near =
            |footprint: &Footprint| objects.contains(&self.regions.object(footprint.address.region));
        operands.iter().any(|operand| matches!(operand, Operand::Value(Value::Handle(_))))
            || self.held_in(&objects).iter().any(|resource| resource.is_in_flight())
            || self.state.in_flight().any(|operation| operation.footprints.iter().any(is_near))
    }
}
