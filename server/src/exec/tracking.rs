//! Follows handles and in-flight buffers through memory: who holds them, who touches them, when they are lost.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::model::*;
use super::{Access, EventKind, Loss, Machine};
use crate::ir::BinaryOp;
use crate::mpi::HandleKind;

/// The bytes that one access covers.
#[derive(Clone, Copy)]
pub(super) enum Coverage {
    Bytes(Term),
    /// All of the region.
    Whole,
}

impl<'p> Machine<'p> {
    /// Tells of each operation in flight whose memory the access meets.
    pub(super) fn touch(&mut self, address: Address, extent: Coverage, access: Access<'p>) {
        if self.is_skimming {
            return;
        }
        let object = self.regions.object(address.region);
        self.touch_windows(address, extent, access);
        for operation in self.operations_on(object) {
            let conflicts =
                |footprint: &&Footprint| footprint.is_written || !matches!(access, Access::Read(_));
            let mut candidates = operation.footprints.iter().filter(conflicts);
            if let Some(&Footprint { parameter, .. }) =
                candidates.find(|it| self.overlaps(it, address, extent))
            {
                self.emit_for(
                    &operation,
                    EventKind::Touched { operation: operation.clone(), parameter, access },
                );
            }
        }
    }

    /// The active operations that have a buffer in an object.
    fn operations_on(&self, object: Region) -> Vec<Rc<Resource<'p>>> {
        let is_near = |footprint: &Footprint| self.regions.object(footprint.address.region) == object;
        let transfers = self.state.windows.transfers.iter().map(|transfer| &transfer.operation);
        let operations = self.state.resources.iter().chain(transfers);
        operations
            .filter(|it| it.phase == Phase::Active && it.footprints.iter().any(is_near))
            .cloned()
            .collect()
    }

    /// True only where the two surely share a byte. Guesses do not count: two may be equal by accident.
    pub(super) fn overlaps(&mut self, footprint: &Footprint, address: Address, extent: Coverage) -> bool {
        let start = footprint.address;
        let bytes = match extent {
            Coverage::Whole => return self.regions.offset_in(start, address.region).is_some(),
            Coverage::Bytes(bytes) => bytes,
        };
        let (Some(length), Some(offset)) = (footprint.bytes, self.regions.offset_in(address, start.region))
        else {
            return false;
        };
        let bytes = if address.region == start.region { bytes } else { 1.into() };
        if [length, bytes].into_iter().any(|size| self.interval(size).high <= 0) {
            return false;
        }
        let ahead = self.terms.subtract(offset, start.offset);
        let room = [self.terms.subtract(length, ahead), self.terms.add(ahead, bytes)];
        ahead == Term::ZERO
            || room.into_iter().map(|it| self.interval(it)).all(|it| it.low > 0 && !it.is_guessed)
    }

    pub(super) fn live_handle(&self, value: Value) -> Option<&Rc<Resource<'p>>> {
        let Value::Handle(id) = value else { return None };
        self.state.resource(id).filter(|resource| resource.is_live())
    }

    /// Notes where a value is stored, so that finding it again needs no search of all memory.
    pub(super) fn note_referrer(&mut self, value: Value, region: Region) {
        let known = match value {
            Value::Handle(id) => self.holders.entry(id).or_default(),
            Value::Pointer(to) => self.pointers.entry(self.regions.object(to.address.region)).or_default(),
            _ => return,
        };
        let object = self.regions.object(region);
        if let Err(at) = known.binary_search(&object) {
            known.insert(at, object);
        }
    }

    fn having(
        &self,
        known: Option<&Vec<Region>>,
        is_it: impl Fn(Value) -> bool,
    ) -> impl Iterator<Item = Region> {
        known.into_iter().flatten().copied().filter(move |region| {
            self.state
                .memory
                .get(region)
                .is_some_and(|object| object.cells.iter().any(|cell| is_it(cell.value)))
        })
    }

    /// The objects that hold a handle.
    fn holders(&self, id: ResourceId) -> impl Iterator<Item = Region> {
        self.having(self.holders.get(&id), move |value| value == Value::Handle(id))
    }

    /// The objects that hold a pointer into an object.
    fn pointing_to(&self, object: Region) -> impl Iterator<Item = Region> {
        let points = move |value: Value| matches!(value, Value::Pointer(to) if self.regions.object(to.address.region) == object);
        self.having(self.pointers.get(&object), points)
    }

    /// Whether pointers lead to a resource's handle from an object that `is_open` accepts.
    fn is_reached_from(&self, resource: &Resource, is_open: impl Fn(Region) -> bool) -> bool {
        let mut pending: Vec<_> = self.holders(resource.id).flat_map(|holder| self.owners(holder)).collect();
        let mut seen = FxHashSet::default();
        while let Some(object) = pending.pop() {
            if is_open(object) && self.state.memory.contains_key(&object) {
                return true;
            }
            pending.extend(self.pointing_to(object).filter(|&it| seen.insert(it)));
        }
        false
    }

    /// Called when a copy of a value is gone from memory.
    pub(super) fn drop_value(&mut self, value: Value<'p>, loss: Loss<'p>) {
        if let Some(resource) = self.live_handle(value)
            && !resource.has_escaped
            && self.holders(resource.id).next().is_none()
        {
            self.lose(resource.clone(), loss);
        }
    }

    fn lose(&mut self, resource: Rc<Resource<'p>>, loss: Loss<'p>) {
        let (handle, null) =
            (self.term_of(Value::Handle(resource.id)), self.term_of(Value::Constant(resource.kind.null())));
        let is_null = self.terms.binary(BinaryOp::Equal, handle, null);
        if self.is_skimming || resource.may_be_null && self.decide(is_null) == Some(true) {
            return self.untrack(resource.id);
        }
        self.emit_for(&resource, EventKind::Lost { resource: resource.clone(), loss });
        self.state.resources.retain(|other| other.id != resource.id);
    }

    /// Stops following a resource that something unseen may have completed or freed.
    pub(super) fn untrack(&mut self, id: ResourceId) {
        tracing::trace!("no longer following {id:?}");
        self.settled.insert(id);
        self.state.resources.retain(|resource| resource.id != id);
    }

    /// Notes that unseen code has a copy of a value, and may keep it.
    pub(super) fn let_escape(&mut self, value: Value<'p>) {
        match value {
            Value::Pointer(place) => {
                self.escaped.insert(self.regions.object(place.address.region));
            }
            Value::Handle(id) => {
                self.settled.insert(id);
                self.state.resource_mut(id).into_iter().for_each(|resource| resource.has_escaped = true);
            }
            _ => {}
        }
    }

    /// The objects that can be reached from `roots` through pointers.
    pub(super) fn reachable_from(&self, mut roots: Vec<Region>) -> FxHashSet<Region> {
        let mut seen: FxHashSet<_> = roots.iter().copied().collect();
        while let Some(region) = roots.pop() {
            for cell in self.state.memory.get(&region).iter().flat_map(|object| &object.cells) {
                if let Value::Pointer(place) = cell.value
                    && seen.insert(self.regions.object(place.address.region))
                {
                    roots.push(self.regions.object(place.address.region));
                }
            }
        }
        seen
    }

    /// An object, the one whose unknown pointer leads to it, and so on.
    fn owners(&self, object: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(object), |&object| {
            let Root::Pointee(pointer) = self.regions.root(object) else { return None };
            let Origin::Stored { address, .. } = self.terms.sole_origin(pointer)? else { return None };
            Some(self.regions.object(address.region))
        })
    }

    /// The operations that code can get at without being given them.
    pub(super) fn handed_out(&self) -> Vec<Rc<Resource<'p>>> {
        let is_open = |region: Region| {
            self.owners(region).any(|it| matches!(self.regions.root(it), Root::Global(..)))
                || self.handed.contains(&region) && self.regions.is_private(region)
                || self.names.results.contains(&region)
        };
        self.state
            .in_flight()
            .filter(|it| it.has_escaped || self.is_reached_from(it, is_open))
            .cloned()
            .collect()
    }

    /// The live resources whose handles are in these objects.
    pub(super) fn held_in(&self, objects: &FxHashSet<Region>) -> Vec<Rc<Resource<'p>>> {
        let is_held = |resource: &&Rc<Resource>| {
            self.holders(resource.id).any(|holder| self.owners(holder).any(|it| objects.contains(&it)))
        };
        self.state.resources.iter().filter(|it| it.is_live()).filter(is_held).cloned().collect()
    }

    /// The live resources that unseen code, or an unknown pointer, can get at.
    pub(super) fn exposed(&self) -> Vec<Rc<Resource<'p>>> {
        let is_open = |region: Region| !self.regions.is_private(region) || self.escaped.contains(&region);
        let live = self.state.resources.iter().filter(|it| it.is_live());
        live.filter(|it| it.has_escaped || self.is_reached_from(it, is_open)).cloned().collect()
    }

    /// An unknown handle of this kind was completed or freed. It may have been any that is exposed.
    pub(super) fn untrack_exposed(&mut self, kind: HandleKind) {
        for resource in self.exposed().iter().filter(|resource| resource.kind == kind) {
            self.untrack(resource.id);
        }
    }

    /// At the end of the run: loses what the caller cannot reach.
    pub(super) fn lose_unreachable(&mut self) {
        let exposed = self.exposed();
        self.leaves_requests |= exposed.iter().any(|resource| resource.is_in_flight());
        self.settled.extend(exposed.iter().map(|resource| resource.id));
        for resource in self.state.resources.clone() {
            if resource.is_live() && !exposed.iter().any(|other| other.id == resource.id) {
                self.lose(resource, Loss::Unreachable);
            }
        }
    }

    /// Ends an object's life: what used it or was held in it is told.
    pub(super) fn remove_object(&mut self, object: Region, access: Access<'p>, loss: Loss<'p>) {
        let Some(contents) = self.state.memory.remove(&object).filter(|_| !self.state.resources.is_empty())
        else {
            return self.touch(Address { region: object, offset: Term::ZERO }, Coverage::Whole, access);
        };
        self.touch(Address { region: object, offset: Term::ZERO }, Coverage::Whole, access);
        let kept_at = self.state.kept.iter().find(|(kept, _)| *kept == object).map(|(_, site)| site.clone());
        for cell in &contents.cells {
            if let (Some(operation), Loss::Died(variable), Some(kept_at)) =
                (self.live_handle(cell.value), loss, &kept_at)
                && operation.is_in_flight()
                && self.is_pointed_to(object)
            {
                let (operation, kept_at) = (operation.clone(), kept_at.clone());
                self.emit_for(
                    &operation,
                    EventKind::Dangling { operation: operation.clone(), variable, kept_at },
                );
                // The queue's owner is followed on, so that the fix can find where it completes the request.
                self.let_escape(cell.value);
                self.state.memory.insert(object, contents.clone());
                self.state.resource_mut(operation.id).into_iter().for_each(|it| it.footprints.clear());
            }
            self.drop_value(cell.value, loss);
        }
    }

    fn is_pointed_to(&self, object: Region) -> bool {
        let dying: Vec<_> =
            self.frame().slots.iter().filter(|slot| slot.ownership != Ownership::Borrowed).collect();
        let is_returning = self.frame().is_returning;
        let survives =
            |region: &Region| !is_returning || !dying.iter().any(|slot| slot.place.address.region == *region);
        self.pointing_to(object).any(|region| survives(&region))
    }

    /// Remembers where a pointer to a local was last stored.
    pub(super) fn note_kept_address(&mut self, value: Value) {
        let Value::Pointer(place) = value else { return };
        let object = self.regions.object(place.address.region);
        if matches!(self.regions.root(object), Root::Local(..)) {
            self.state.kept.retain(|(kept, _)| *kept != object && self.state.memory.contains_key(kept));
            self.state.kept.push((object, self.site()));
        }
    }
}
