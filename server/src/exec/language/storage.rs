//! Reads and writes cells.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::exec::model::*;
use crate::exec::tracking::Coverage;
use crate::exec::{Access, Loss, Machine};
use crate::ir::{BinaryOp, Span};
use crate::mpi::Class;

/// Past this, an object forgets its numbers, which bounds the cost of a look-up.
const MAX_CELLS: usize = 256;

impl<'p> Machine<'p> {
    /// An object as it is before this path changes it.
    pub(in crate::exec) fn untouched(&self, object: Region) -> Rc<Object<'p>> {
        self.names.initial_objects.get(&object).unwrap_or(&self.names.empty_object).clone()
    }

    pub(in crate::exec) fn object(&self, region: Region) -> Rc<Object<'p>> {
        let object = self.regions.object(region);
        self.state.memory.get(&object).cloned().unwrap_or_else(|| self.untouched(object))
    }

    /// Changes the object that holds `region`.
    pub(super) fn edit<T>(
        &mut self,
        region: Region,
        change: impl FnOnce(&mut Object<'p>, &Regions) -> T,
    ) -> T {
        let (object, names) = (self.regions.object(region), &mut self.names);
        let untouched = || {
            names.note_use(object, self.regions.root(object));
            names.initial_objects.get(&object).unwrap_or(&names.empty_object).clone()
        };
        change(Rc::make_mut(self.state.memory.entry(object).or_insert_with(untouched)), &self.regions)
    }

    pub(super) fn create(&mut self, root: Root, ty: Ty, fill: Fill<'p>) -> Place {
        let region = self.regions.of_root(root);
        self.names.note_use(region, root);
        let object = Object { fills: [(region, fill)].into(), ty: Some(ty), ..Object::default() };
        self.state.memory.insert(region, Rc::new(object));
        Place::start_of(region, ty)
    }

    pub(super) fn unknown_fill(&mut self) -> Fill<'p> {
        Fill::Unknown(self.terms.fresh())
    }

    /// What a cell of `object` holds, whatever has been written to cells that may be the same one.
    pub(in crate::exec) fn value_in(
        &mut self,
        task: Option<&Task>,
        object: &Object<'p>,
        address: Address,
    ) -> Value<'p> {
        if let Some(value) = object.cell(address) {
            return value;
        }
        let epoch = match (object.fill(&self.regions, address.region), self.regions.root(address.region)) {
            (Some(Fill::Each(value)), _) => return value,
            (Some(Fill::Unknown(epoch)), _) | (None, Root::Pointee(epoch)) => epoch,
            (None, _) => task.map_or(Term::ZERO, |task| task.epoch),
        };
        Value::Number(self.terms.symbol(Origin::Stored { address, epoch }))
    }

    pub(in crate::exec) fn read(&mut self, address: Address) -> Value<'p> {
        let object = self.object(address.region);
        if let Some(value) = object.cell(address) {
            return value;
        }
        let mut alias = None;
        for cell in &object.cells {
            if !self.regions.may_alias(cell.address, address) {
                continue;
            }
            if self.live_handle(cell.value).is_some() {
                let is_same = self.terms.binary(BinaryOp::Equal, cell.address.offset, address.offset);
                match self.decide(is_same).filter(|_| cell.address.region == address.region) {
                    Some(true) => return cell.value,
                    Some(false) => continue,
                    None => self.let_escape(cell.value),
                }
            }
            if let Value::Pointer(_) = cell.value {
                self.let_escape(cell.value);
            }
            alias = Some(cell.value);
        }
        let task = self.state.task.take();
        let own = self.value_in(task.as_ref(), &object, address);
        self.state.task = task;
        match alias {
            Some(other) if other != own => {
                let operands = [self.term_of(own), self.term_of(other), address.offset];
                Value::Number(self.terms.named("aliased", &operands))
            }
            _ => own,
        }
    }

    pub(in crate::exec) fn write(&mut self, address: Address, mut value: Value<'p>) {
        let is_blurred = self.names.blurred.contains(&self.regions.object(address.region));
        if is_blurred && !matches!(value, Value::Handle(_)) {
            self.let_escape(value);
            value = self.unknown();
        }
        self.note_referrer(value, address.region);
        let (old, aliases, count) = self.edit(address.region, |object, regions| {
            let (mut old, mut aliases) = (None, SmallVec::<[Region; 1]>::new());
            object.cells.retain(|cell| {
                let is_alias =
                    cell.value != value && is_plain(cell.value) && regions.may_alias(cell.address, address);
                if cell.address == address {
                    old = Some(std::mem::replace(&mut cell.value, value));
                    return true;
                } else if is_alias && !aliases.contains(&cell.address.region) {
                    aliases.push(cell.address.region);
                }
                !is_alias
            });
            if old.is_none() {
                object.cells.push(Cell { address, value });
            }
            (old, aliases, object.cells.len())
        });
        for region in aliases {
            let fill = self.unknown_fill();
            self.set_fill(region, fill);
        }
        if count > MAX_CELLS {
            self.forget(self.regions.object(address.region));
        }
        if let Some(old) = old {
            self.drop_value(old, Loss::Overwritten);
        }
    }

    /// Takes out the cells of a region that `pick` accepts, given their offset in it.
    pub(super) fn take_cells(&mut self, region: Region, pick: impl Fn(Term, Value) -> bool) -> Vec<Cell<'p>> {
        self.edit(region, |object, regions| {
            let is_picked =
                |cell: &Cell| regions.offset_in(cell.address, region).is_some_and(|at| pick(at, cell.value));
            let taken = object.cells.iter().copied().filter(is_picked).collect();
            object.cells.retain(|cell| !is_picked(cell));
            taken
        })
    }

    pub(in crate::exec) fn set_fill(&mut self, region: Region, fill: Fill<'p>) {
        self.edit(region, |object, regions| object.set_fill(regions, region, fill));
    }

    /// Makes a region unknown. Handles stay, since no one fills them with data.
    pub(in crate::exec) fn forget(&mut self, region: Region) {
        let fill = self.unknown_fill();
        self.forget_as(region, fill);
    }

    pub(in crate::exec) fn forget_as(&mut self, region: Region, fill: Fill<'p>) {
        for cell in self.take_cells(region, |_, value| !matches!(value, Value::Handle(_))) {
            self.let_escape(cell.value);
        }
        self.set_fill(region, fill);
    }

    /// Makes a place unknown: one cell, or for an aggregate its region.
    pub(in crate::exec) fn forget_place(&mut self, place: Place) {
        if self.types.is_aggregate(place.ty) {
            return self.forget(place.address.region);
        }
        let old = self.object(place.address.region).cell(place.address);
        old.into_iter().for_each(|old| self.let_escape(old));
        let unknown = self.unknown();
        self.write(place.address, unknown);
    }

    /// Reads a place as the program does.
    pub(in crate::exec) fn load(&mut self, place: Place, span: Span) -> Value<'p> {
        if let TypeData::Array { element, .. } = *self.types.get(place.ty) {
            if !self.has_array_values() {
                return Value::Pointer(place.with_type(element));
            }
            self.touch_place(place, Access::Read(span));
            self.let_contents_escape(place.address.region);
            return self.unknown();
        }
        self.touch_place(place, Access::Read(span));
        let value = self.read(place.address);
        self.convert(value, place.ty)
    }

    /// Writes a scalar as the program does.
    pub(in crate::exec) fn store(&mut self, place: Place, value: Value<'p>, span: Span) {
        self.touch_place(place, Access::Write(span));
        self.note_kept_address(value);
        let value = self.convert(value, place.ty);
        self.write(place.address, value);
    }

    pub(super) fn touch_place(&mut self, place: Place, access: Access<'p>) {
        if self.state.resources.is_empty() && self.state.is_idle() && !self.is_in_team() {
            return;
        }
        let coverage = match self.types.is_array(place.ty) {
            true if self.is_whole_array(place) => Coverage::Whole,
            _ if self.is_contiguous(place.ty) != Some(true) => Coverage::Bytes(1.into()),
            _ => Coverage::Bytes(self.types.bytes(&mut self.terms, place.ty)),
        };
        if self.is_in_team() {
            self.share_access(place.address, coverage, access);
        }
        self.touch(place.address, coverage, access);
    }

    fn is_whole_array(&self, place: Place) -> bool {
        place.address.offset == Term::ZERO && self.declared_type(place.address.region) == Some(place.ty)
    }

    /// The type that a region was declared or allocated with.
    pub fn declared_type(&self, region: Region) -> Option<Ty> {
        let own = self.state.memory.get(&region).and_then(|object| object.ty);
        own.or_else(|| self.names.declared.get(&region).copied())
    }

    pub(super) fn let_contents_escape(&mut self, region: Region) {
        for cell in &self.object(region).cells {
            if self.regions.offset_in(cell.address, region).is_some() {
                self.let_escape(cell.value);
            }
        }
    }

    /// The value as a variable of this type holds it.
    pub(super) fn convert(&mut self, value: Value<'p>, ty: Ty) -> Value<'p> {
        let Value::Number(term) = value else {
            return match (value, self.types.get(ty)) {
                (Value::Pointer(place), &TypeData::Pointer(target)) if target != Ty::UNKNOWN => {
                    // An object that is known to be of a derived class stays so.
                    let is_class = |ty| self.types.class_name(ty).is_some();
                    let is_derived = is_class(target)
                        && is_class(place.ty)
                        && self.regions.is_private(place.address.region);
                    Value::Pointer(if is_derived { place } else { place.with_type(target) })
                }
                _ => value,
            };
        };
        let real_of = |terms: &Terms| match terms.sole_origin(term) {
            Some(Origin::Apply(Operator::Real, operand)) => Some(operand[0]),
            _ => None,
        };
        match *self.types.get(ty) {
            TypeData::Pointer(target) if term.known().is_none() => {
                Value::Pointer(self.dereference(value).with_type(target))
            }
            TypeData::Basic { class: Class::Real | Class::Complex, .. }
                if self.terms.sole_origin(term).is_none() =>
            {
                Value::Number(self.terms.apply(Operator::Real, &[term]))
            }
            TypeData::Basic { class: Class::Integer, .. } => {
                Value::Number(real_of(&self.terms).unwrap_or(term))
            }
            TypeData::Basic { class: Class::Logical, .. } if term.known().is_some() => {
                Value::Number(self.terms.is_true(term))
            }
            _ => value,
        }
    }

    pub(in crate::exec) fn dereference(&mut self, pointer: Value<'p>) -> Place {
        let term = match pointer {
            Value::Pointer(place) => return place,
            Value::Number(term) if term.known().is_none() => term,
            _ => self.terms.fresh(),
        };
        let region = match self.terms.sole_origin(term) {
            Some(&Origin::Address(region)) => region,
            _ => self.regions.of_root(Root::Pointee(term)),
        };
        Place::start_of(region, Ty::UNKNOWN)
    }

    /// Any value as a number, so that it can be compared and computed with.
    pub fn term_of(&mut self, value: Value) -> Term {
        match value {
            Value::Number(term) => term,
            Value::Pointer(Place { address: Address { region, offset }, .. }) => {
                let base = match self.regions.root(region) {
                    Root::Pointee(pointer) if self.regions.parent(region).is_none() => pointer,
                    _ => {
                        let base = self.terms.symbol(Origin::Address(region));
                        if self.nullable.contains(&region) {
                            self.terms.named("nullable", &[base])
                        } else {
                            base
                        }
                    }
                };
                self.terms.add(base, offset)
            }
            Value::Constant(constant) => self.terms.symbol(Origin::Constant(constant)),
            Value::Handle(id) => self.terms.symbol(Origin::Handle(id)),
            Value::Function(_) => 1.into(),
            Value::Uninitialized => self.terms.fresh(),
        }
    }
}

fn is_plain(value: Value) -> bool {
    matches!(value, Value::Number(_) | Value::Constant(_) | Value::Uninitialized)
}
