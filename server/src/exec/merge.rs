//! Makes one path of two that have the same MPI state, so that cost follows MPI states and not branches.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Machine;
use super::model::*;

const MAX_MERGED_CELLS: usize = 64;

/// What tells the two paths apart.
struct Difference {
    /// The test that is 1 on the first path and 0 on the second, if one is enough.
    truth: Option<Term>,
    /// Stands for all the tests in which they differ.
    tests: Term,
    /// The objects whose pointers the merge loses, or mixes with null.
    escaped: Vec<Region>,
    nullable: Vec<Region>,
}

impl<'p> Machine<'p> {
    /// Merges `other` into `state`, unless they differ in what MPI knows or in where the handles are.
    pub(super) fn merge(&mut self, state: &mut State<'p>, other: &State<'p>) -> bool {
        if !has_same_mpi_state(state, other) || !state.frames.iter().zip(&other.frames).all(has_same_names) {
            return false;
        }
        let common = state.choices.iter().zip(&other.choices).take_while(|(a, b)| a == b).count();
        let has_same_collectives = has_same_collectives(state, other);
        let is_rank_test =
            |choice: &Choice| matches!(choice.kind, ChoiceKind::Rank(_)) && choice.outcome.is_some();
        if !has_same_collectives
            && state.choices[common..].first().is_some_and(is_rank_test)
            && are_known_to_differ(state, other)
        {
            return false;
        }
        let mut difference = self.difference(&state.choices[common..], &other.choices[common..]);
        let Some(objects) = self.merge_memory(state, other, &mut difference) else { return false };
        state.memory.extend(objects);
        self.escaped.extend(difference.escaped);
        self.nullable.extend(difference.nullable);

        if !has_same_collectives {
            blur_collectives(state, other);
        }
        if state.stage != other.stage {
            state.stage = match (&state.stage, &other.stage) {
                (Stage::Finalized(_), _) => state.stage.clone(),
                (Stage::Running(a) | Stage::MaybeRunning(a), Stage::Running(b) | Stage::MaybeRunning(b))
                    if a == b =>
                {
                    Stage::MaybeRunning(a.clone())
                }
                _ => Stage::Unknown,
            };
        }
        if state.threads.phase != other.threads.phase {
            state.threads.phase =
                self.instance_within(state.threads.phase, usize::MAX, other.threads.phase.0);
        }
        state.threads.has_locked |= other.threads.has_locked;
        state.facts.join(&other.facts);
        let choices = merged_choices(&state.choices, &other.choices, difference.truth.is_some());
        // The paths that chose otherwise still differ from this one.
        let is_dropped = |choice: &&Choice| choices.iter().all(|kept| kept.serial != choice.serial);
        self.paths.keep_open(state.choices.iter().chain(&other.choices).filter(is_dropped));
        state.choices = choices;
        state.emptied.retain(|test| other.emptied.contains(test));
        state.resources.retain(|resource| other.resource(resource.id).is_some());
        for theirs in other.resources.iter().filter(|resource| resource.has_escaped) {
            state.resource_mut(theirs.id).into_iter().for_each(|ours| ours.has_escaped = true);
        }
        for (ours, theirs) in state.frames.iter_mut().zip(&other.frames) {
            for slot in later_slots(theirs, ours) {
                if ours.slot(slot.local).is_none() {
                    Rc::make_mut(&mut ours.slots).push(*slot);
                }
            }
        }
        true
    }

    fn difference(&mut self, ours: &[Choice], theirs: &[Choice]) -> Difference {
        let truth = match (ours, theirs) {
            ([a], [b]) if a.serial == b.serial && a.outcome.is_some() && b.outcome.is_some() => {
                Some(if a.outcome == Some(true) { a.truth } else { self.terms.not(a.truth) })
            }
            _ => None,
        };
        let tests: SmallVec<[Term; 4]> = ours.iter().chain(theirs).map(|choice| choice.truth).collect();
        let is_shared = !tests.is_empty() && tests.iter().all(|&test| self.terms.is_shared(test));
        let tests =
            if is_shared && truth.is_none() { self.terms.named("tests", &tests) } else { self.terms.fresh() };
        Difference { truth, tests, escaped: Vec::new(), nullable: Vec::new() }
    }

    /// The objects of the merged path that `state` does not have already.
    fn merge_memory(
        &mut self,
        state: &State<'p>,
        other: &State<'p>,
        difference: &mut Difference,
    ) -> Option<Vec<(Region, Rc<Object<'p>>)>> {
        let (mut changed, mut shared) = (Vec::new(), 0);
        for (&region, ours) in &state.memory {
            let theirs = other.memory.get(&region);
            shared += usize::from(theirs.is_some());
            changed.extend((!theirs.is_some_and(|theirs| Rc::ptr_eq(ours, theirs))).then_some(region));
        }
        let only_theirs = other.memory.keys().filter(|region| !state.memory.contains_key(region));
        let mut merged = Vec::new();
        for region in changed.into_iter().chain(only_theirs.copied().take(other.memory.len() - shared)) {
            let object = match (state.memory.get(&region), other.memory.get(&region)) {
                (Some(only), None) | (None, Some(only)) if self.regions.is_private(region) => only.clone(),
                (ours, theirs) => {
                    let [ours, theirs] =
                        [ours, theirs].map(|it| it.cloned().unwrap_or_else(|| self.untouched(region)));
                    Rc::new(self.merge_objects(state, &ours, &theirs, difference)?)
                }
            };
            merged.push((region, object));
        }
        Some(merged)
    }

    fn merge_objects(
        &mut self,
        state: &State<'p>,
        ours: &Object<'p>,
        theirs: &Object<'p>,
        difference: &mut Difference,
    ) -> Option<Object<'p>> {
        let mut merged = Object { cells: SmallVec::new(), ..ours.clone() };
        let only_theirs = theirs.cells.iter().filter(|cell| ours.cell(cell.address).is_none());
        // Where one path has forgotten a large object, a term for each of its numbers would cost much and say little.
        let is_large = ours.cells.len().max(theirs.cells.len()) > MAX_MERGED_CELLS && state.task.is_none();
        for &Cell { address, value } in ours.cells.iter().chain(only_theirs) {
            let [a, b] = [ours, theirs].map(|object| object.fill(&self.regions, address.region));
            if is_large
                && a != b
                && matches!(value, Value::Number(_))
                && (ours.cell(address).is_none() || theirs.cell(address).is_none())
            {
                continue;
            }
            let [a, b] = [ours, theirs].map(|object| self.value_in(state.task.as_ref(), object, address));
            merged.cells.push(Cell { address, value: self.merge_values(state, a, b, difference)? });
        }
        for &(region, _) in ours.fills.iter().chain(&theirs.fills) {
            if ours.fill(&self.regions, region) != theirs.fill(&self.regions, region) {
                merged.set_fill(&self.regions, region, Fill::Unknown(self.terms.fresh()));
            }
        }
        merged.bytes = ours.bytes.filter(|_| ours.bytes == theirs.bytes);
        Some(merged)
    }

    fn merge_values(
        &mut self,
        state: &State,
        a: Value<'p>,
        b: Value<'p>,
        difference: &mut Difference,
    ) -> Option<Value<'p>> {
        let is_live =
            |value| matches!(value, Value::Handle(id) if state.resource(id).is_some_and(|it| it.is_live()));
        Some(match (a, b) {
            _ if a == b => a,
            _ if is_live(a) || is_live(b) => return None,
            (Value::Uninitialized, only) | (only, Value::Uninitialized) => only,
            (Value::Pointer(place), Value::ZERO) | (Value::ZERO, Value::Pointer(place)) => {
                difference.nullable.push(place.address.region);
                Value::Pointer(place)
            }
            (Value::Pointer(a), Value::Pointer(b)) if a.address.region == b.address.region => {
                let offset = self.merge_terms(a.address.offset, b.address.offset, difference);
                Value::Pointer(Place { address: Address { offset, ..a.address }, ..a })
            }
            _ => {
                for value in [a, b] {
                    if let Value::Pointer(place) = value {
                        difference.escaped.push(self.regions.object(place.address.region));
                    }
                }
                let (a, b) = (self.term_of(a), self.term_of(b));
                Value::Number(self.merge_terms(a, b, difference))
            }
        })
    }

    fn merge_terms(&mut self, a: Term, b: Term, difference: &Difference) -> Term {
        match difference.truth {
            Some(truth) => self.terms.select(truth, a, b),
            None => self.terms.apply(Operator::Either, &[a, b, difference.tests]),
        }
    }
}

fn has_same_mpi_state(a: &State, b: &State) -> bool {
    fn live(state: &State) -> impl Iterator<Item = (ResourceId, Phase)> {
        state.resources.iter().filter(|it| it.phase != Phase::Freed).map(|it| (it.id, it.phase))
    }
    fn posts(state: &State) -> impl Iterator<Item = (ResourceId, Option<usize>)> {
        state.task.iter().flat_map(|task| &task.posts).map(|post| (post.id, post.peer))
    }
    let is_over = |state: &State| matches!(state.stage, Stage::Finalized(_));
    a.windows.agrees_with(&b.windows)
        && live(a).eq(live(b))
        && posts(a).eq(posts(b))
        && is_over(a) == is_over(b)
}

fn has_same_collectives(a: &State, b: &State) -> bool {
    Rc::ptr_eq(&a.collectives, &b.collectives)
        || a.collectives.iter().map(|it| it.known).eq(b.collectives.iter().map(|it| it.known))
}

fn shared_collectives(a: &State, b: &State) -> usize {
    a.collectives.iter().zip(b.collectives.iter()).take_while(|(a, b)| a.known == b.known).count()
}

/// Paths on the two sides of a rank test stay apart while one has made a collective that the other has not.
fn are_known_to_differ<'p>(a: &State<'p>, b: &State<'p>) -> bool {
    let rests = [a, b].map(|state| &state.collectives[shared_collectives(a, b)..]);
    rests.iter().any(|rest| rest.iter().any(|it| it.known.is_some()))
        && !rests.iter().all(|rest| rest.iter().any(|it| it.known.is_none()))
}

fn blur_collectives<'p>(state: &mut State<'p>, other: &State<'p>) {
    let shared = shared_collectives(state, other);
    let last = state.collectives[shared..]
        .iter()
        .chain(&other.collectives[shared..])
        .max_by_key(|it| it.since)
        .cloned();
    let collectives = Rc::make_mut(&mut state.collectives);
    collectives.truncate(shared);
    collectives.extend(last.map(|last| Collective { known: None, ..last }));
}

fn has_same_names((a, b): (&Frame, &Frame)) -> bool {
    let agrees =
        |slot: &Slot| b.slot(slot.local).is_none_or(|other| other.place.address == slot.place.address);
    a.this == b.this && later_slots(a, b).iter().all(agrees)
}

/// The slots of `a` from the first that `b` does not have in the same position.
fn later_slots<'a>(a: &'a Frame, b: &Frame) -> &'a [Slot] {
    if Rc::ptr_eq(&a.slots, &b.slots) {
        return &[];
    }
    &a.slots[a.slots.iter().zip(b.slots.iter()).take_while(|(a, b)| a == b).count()..]
}

/// Opposite sides of one choice cancel. Otherwise the first choice that differs marks the path as a mixture.
fn merged_choices(ours: &[Choice], theirs: &[Choice], are_opposite: bool) -> Vec<Choice> {
    let mut merged: Vec<_> = ours.iter().filter(|choice| theirs.contains(choice)).copied().collect();
    let first = ours
        .iter()
        .chain(theirs)
        .filter(|choice| !merged.contains(choice))
        .min_by_key(|choice| choice.serial);
    if let Some(&first) = first.filter(|_| !are_opposite) {
        merged
            .insert(merged.partition_point(|it| it.serial < first.serial), Choice { outcome: None, ..first });
    }
    merged
}
