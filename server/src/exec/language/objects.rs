//! Constructs, copies, moves and destroys objects.

use crate::exec::model::*;
use crate::exec::{Access, Loss, Machine};
use crate::ir::{Container, Expr, ExprKind, Init, Name, Span, Type};

/// The hidden field through which a container or an allocatable owns its elements.
const OWNED: &str = "#owned";
/// Bounds the walk through the fields of fields, and through what owners own.
const MAX_NESTING: usize = 6;

impl<'p> Machine<'p> {
    /// The cell that holds the pointer of a pointer, an allocatable or a container.
    pub(super) fn pointer_cell(&mut self, place: Place) -> Address {
        match self.types.get(place.ty) {
            TypeData::Container { kind: Container::Shared, .. } => place.address,
            TypeData::Container { .. } | TypeData::Indirect { owns: true, .. } => {
                self.hidden_field(place, OWNED)
            }
            _ => place.address,
        }
    }

    fn owned_by(&self, cell: &Cell) -> Option<Place> {
        let Value::Pointer(place) = cell.value else { return None };
        self.regions.parent(cell.address.region).is_some_and(|(_, name)| name == OWNED).then_some(place)
    }

    pub(in crate::exec) fn allocate(&mut self, ty: Ty, fill: Fill<'p>) -> Place {
        let instance = self.instance();
        let is_free = |&serial: &u32| {
            !self.state.memory.contains_key(&self.regions.of_root(Root::Heap(instance, serial)))
        };
        let serial = (0..).find(is_free).unwrap_or_default();
        self.create(Root::Heap(instance, serial), ty, fill)
    }

    pub(super) fn allocate_into(&mut self, target: &'p Expr, written: &'p Type, init: &'p Init) {
        let Operand::Place(pointer) = self.operand_itself(target) else { return };
        let ty = match *self.types.get(pointer.ty) {
            TypeData::Indirect { target, .. } => {
                let element = if let TypeData::Array { element, .. } = self.types.get(target) {
                    *element
                } else {
                    target
                };
                self.array_of(element, written)
            }
            // The declaration of a Fortran variable is out of sight, so it stands for its own target.
            _ if self.has_array_values() => return self.forget(pointer.address.region),
            _ => self.resolve_type(written),
        };
        let place = self.allocate(ty, Fill::Each(Value::Uninitialized));
        let first = match *self.types.get(ty) {
            TypeData::Array { element, .. } if !self.has_array_values() => place.with_type(element),
            _ => place,
        };
        let cell = self.pointer_cell(pointer);
        self.write(cell, Value::Pointer(first));
        self.initialize(place, init);
    }

    pub(super) fn release(&mut self, target: &'p Expr) {
        if !self.has_array_values() {
            let pointer = self.eval(target);
            let place = self.dereference(pointer);
            // The object is left in place while its destructor runs.
            if self.types.class_name(place.ty).is_none() || !self.destruct(place) {
                self.free(pointer);
            }
        } else if let Operand::Place(variable) = self.operand_itself(target) {
            let target = self.target_of(variable);
            self.free(Value::Pointer(target));
            let cell = self.pointer_cell(variable);
            if target != variable {
                self.write(cell, Value::ZERO);
            }
        }
    }

    pub(in crate::exec) fn free(&mut self, pointer: Value<'p>) {
        let region = self.dereference(pointer).address.region;
        let is_dynamic = matches!(self.regions.root(region), Root::Heap(..) | Root::Pointee(_));
        if is_dynamic && self.regions.parent(region).is_none() {
            self.destroy(region, Access::Free, Loss::Freed);
        }
    }

    pub(super) fn destroy(&mut self, object: Region, access: Access<'p>, loss: Loss<'p>) {
        let contents = self.object(object);
        self.remove_object(object, access, loss);
        self.destroy_owned(&contents.cells, access, loss);
    }

    fn destroy_owned(&mut self, cells: &[Cell<'p>], access: Access<'p>, loss: Loss<'p>) {
        for cell in cells {
            if let Some(owned) = self.owned_by(cell) {
                self.destroy(self.regions.object(owned.address.region), access, loss);
            }
        }
    }

    /// Does what follows from these cells being gone.
    pub(super) fn discard(&mut self, cells: &[Cell<'p>], access: Access<'p>, loss: Loss<'p>) {
        self.destroy_owned(cells, access, loss);
        cells.iter().for_each(|cell| self.drop_value(cell.value, loss));
    }

    pub(super) fn initialize_member(&mut self, target: &'p Expr, init: &'p Init) {
        let place = match (&target.kind, self.this()) {
            (ExprKind::Name(name), Some(this)) => {
                if let Some((field, _)) = self.find_field(this.ty, *name)
                    && let Type::Reference(_) = field.ty
                {
                    // A reference member is not followed, so what it refers to may be used unseen.
                    for value in init.operands() {
                        let referent = Value::Pointer(self.place(value));
                        self.let_escape(referent);
                    }
                    let member = self.field(this, *name);
                    return self.forget(member.address.region);
                }
                self.field(this, *name)
            }
            _ => self.place(target),
        };
        if self.types.is_aggregate(place.ty) {
            self.refill(place.address.region, Fill::Each(Value::Uninitialized), Loss::Overwritten);
        }
        self.initialize(place, init);
    }

    pub(super) fn initialize_base(&mut self, base: Name, arguments: &'p [Expr]) {
        if let Some(this) = self.this() {
            let base = this.with_type(self.named_type(base));
            self.construct(base, arguments.iter().collect());
        }
    }

    pub(super) fn initialize(&mut self, place: Place, init: &'p Init) {
        match init {
            Init::Value(value) => self.initialize_from(place, value),
            Init::Arguments(none) if none.is_empty() && self.types.class_name(place.ty).is_none() => {
                self.set_fill(place.address.region, Fill::Each(Value::ZERO));
            }
            _ => self.construct(place, init.operands().iter().collect()),
        }
    }

    pub(super) fn initialize_from(&mut self, place: Place, value: &'p Expr) {
        let ExprKind::List(items) = &value.kind else { return self.construct(place, vec![value]) };
        let values = items.iter().map(|(_, item)| item);
        match self.types.get(place.ty).clone() {
            TypeData::Array { .. } if self.has_array_values() => self.assign_array(place, value, value.span),
            TypeData::Array { element, .. } => {
                self.set_fill(place.address.region, Fill::Each(Value::ZERO));
                self.initialize_elements(place.with_type(element), values);
            }
            TypeData::Container { .. } => values.for_each(|item| self.append(place, vec![item])),
            TypeData::Record(record) if self.constructors(place.ty).is_empty() => {
                self.set_fill(place.address.region, Fill::Each(Value::ZERO));
                self.apply_defaults(place, 0);
                for (position, (designator, item)) in items.iter().enumerate() {
                    let name = designator.or_else(|| Some(record.0.fields.get(position)?.name));
                    let field = self.field(place, name.unwrap_or_default());
                    self.initialize_from(field, item);
                }
            }
            _ if items.is_empty() && !self.types.is_aggregate(place.ty) => {
                self.write(place.address, Value::ZERO)
            }
            _ => self.construct(place, values.collect()),
        }
    }

    pub(super) fn initialize_elements(&mut self, first: Place, values: impl Iterator<Item = &'p Expr>) {
        for (index, value) in (0..).zip(values) {
            if index == super::arrays::MAX_SPELT_OUT {
                let fill = self.unknown_fill();
                return self.set_fill(first.address.region, fill);
            }
            let element = self.advance(first, index.into());
            self.initialize_from(element, value);
        }
    }

    /// Makes an object from the arguments of a constructor, or from one value.
    pub(super) fn construct(&mut self, place: Place, arguments: Vec<&'p Expr>) {
        let operands: Vec<_> = arguments.iter().map(|argument| self.operand(argument)).collect();
        let is_alike =
            |source: Operand| match (self.types.get(self.type_of(source)), self.types.get(place.ty)) {
                (TypeData::Container { .. }, TypeData::Container { .. }) => true,
                _ => self.type_of(source) == place.ty,
            };
        match (self.types.get(place.ty).clone(), &arguments[..]) {
            (TypeData::Array { .. }, [value]) => self.assign_array(place, value, value.span),
            (_, [value]) if is_alike(operands[0]) || !self.types.is_aggregate(place.ty) => {
                let source = self.decay(operands[0], value.span);
                self.initialize_with(place, source, self.is_temporary(value));
            }
            (TypeData::Container { .. }, _) => self.construct_container(place, &operands),
            (TypeData::Record(_) | TypeData::Opaque(_), _) => {
                self.run_constructor(place, &arguments, operands)
            }
            (_, []) => self.apply_defaults(place, 0),
            _ => {
                self.hand_over(&operands);
                self.forget(place.address.region);
            }
        }
    }

    /// Gives fields their default values. Those that have constructors of their own become unknown.
    pub(super) fn apply_defaults(&mut self, place: Place, depth: usize) {
        let scalar = self.types.scalar(place.ty);
        match self.types.get(scalar) {
            // The `MPI::` classes start as null handles, and C's handles do not.
            &TypeData::Handle(kind) if self.uses_cxx_bindings() => {
                return self.set_fill(place.address.region, Fill::Each(Value::Constant(kind.null())));
            }
            TypeData::Record(_) if scalar == place.ty && depth < MAX_NESTING => {}
            TypeData::Record(_) | TypeData::Opaque(_) | TypeData::Unknown => {
                return self.forget(place.address.region);
            }
            _ => return,
        }
        for ty in self.lineage(place.ty) {
            let Some(record) = self.record(ty) else { return self.forget(place.address.region) };
            for variable in record.fields.iter().filter(|field| field.is_definition) {
                let field = self.field(place, variable.name);
                let has_constructor = !self.constructors(field.ty).is_empty();
                match &variable.initial {
                    _ if has_constructor => self.forget(field.address.region),
                    Some(_) if matches!(self.types.get(field.ty), TypeData::Indirect { .. }) => {}
                    Some(initial) => {
                        self.outside_functions(variable.span.item.file, |it| {
                            it.initialize_from(field, initial)
                        });
                    }
                    None => self.apply_defaults(field, depth + 1),
                }
            }
        }
    }

    fn uses_cxx_bindings(&self) -> bool {
        self.project.file(self.file()).source.outline.uses_cxx_bindings
    }

    /// Whether an expression names an object that no one will look at again.
    pub(super) fn is_temporary(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Move(_) => true,
            ExprKind::Local(local) if self.names.outer_file.is_none() => {
                let frame = self.frame();
                frame.function.locals[local.0].name.is_empty()
                    && frame.slot(local).is_some_and(|it| it.ownership == Ownership::Owned)
            }
            _ => false,
        }
    }

    pub(super) fn initialize_with(&mut self, place: Place, source: Operand<'p>, is_move: bool) {
        match source {
            Operand::Value(value) if !self.types.is_aggregate(place.ty) => {
                let value = self.convert(value, place.ty);
                self.write(place.address, value);
            }
            Operand::Place(source) if is_move => self.move_object(source, place),
            Operand::Place(source) if !self.has_own_copy(source.ty) => self.copy_object(source, place, 0),
            _ => {
                self.hand_over(&[source]);
                self.forget(place.address.region);
            }
        }
    }

    pub(super) fn assign(&mut self, target: &'p Expr, value: &'p Expr) {
        let place = self.place(target);
        if self.types.is_array(place.ty) {
            return self.assign_array(place, value, target.span);
        }
        let source = self.operand(value);
        let source = self.decay(source, value.span);
        match source {
            Operand::Value(value) if !self.types.is_aggregate(place.ty) => {
                self.store(place, value, target.span)
            }
            Operand::Place(source) if source.address == place.address => {}
            _ => self.assign_aggregate(place, source, self.is_temporary(value), target.span),
        }
    }

    fn assign_aggregate(&mut self, place: Place, source: Operand<'p>, is_move: bool, span: Span) {
        self.touch_place(place, Access::Write(span));
        if self.has_own_copy(place.ty) {
            self.hand_over(&[Operand::Place(place), source]);
            return self.forget(place.address.region);
        }
        let old = self.take_cells(place.address.region, |offset, _| offset == place.address.offset);
        self.initialize_with(place, source, is_move);
        self.discard(&old, Access::Write(span), Loss::Overwritten);
    }

    /// The cells of the element at `place`.
    fn cells_of(&self, place: Place) -> Vec<Cell<'p>> {
        let Address { region, offset } = place.address;
        let is_part = |cell: &Cell| self.regions.offset_in(cell.address, region) == Some(offset);
        self.object(region).cells.iter().copied().filter(is_part).collect()
    }

    fn copy_object(&mut self, from: Place, to: Place, depth: usize) {
        let cells = self.cells_of(from);
        let fill = self.unknown_fill();
        self.set_fill(to.address.region, fill);
        if self.types.is_array(from.ty) {
            return self.let_contents_escape(from.address.region);
        }
        if !self.types.is_aggregate(from.ty) {
            let value = self.read(from.address);
            self.write(to.address, value);
        }
        for cell in cells {
            let value = match self.owned_by(&cell) {
                Some(_) if depth == MAX_NESTING => continue,
                Some(owned) => Value::Pointer(self.copy_storage(owned, depth + 1)),
                None => cell.value,
            };
            let address = self.regions.relocate(cell.address, from.address.region, to.address);
            self.write(address, value);
        }
    }

    fn copy_storage(&mut self, storage: Place, depth: usize) -> Place {
        let (source, fill) = (self.object(storage.address.region), self.unknown_fill());
        let copy = self.allocate(storage.ty, fill);
        let mut offsets: Vec<_> = source
            .cells
            .iter()
            .filter_map(|it| self.regions.offset_in(it.address, storage.address.region))
            .collect();
        offsets.sort();
        offsets.dedup();
        for offset in offsets {
            let element =
                |of: Place| Place { address: Address { offset, ..of.address }, ty: self.types.scalar(of.ty) };
            self.copy_object(element(storage), element(copy), depth);
        }
        copy
    }

    /// Moves the contents, so that what the source's destructor sees is unknown and harmless.
    pub(super) fn move_object(&mut self, from: Place, to: Place) {
        let cells = self.take_cells(from.address.region, |offset, _| offset == from.address.offset);
        for region in [from.address.region, to.address.region] {
            let fill = self.unknown_fill();
            self.set_fill(region, fill);
        }
        for cell in cells {
            let address = self.regions.relocate(cell.address, from.address.region, to.address);
            self.write(address, cell.value);
        }
        // The compiler may have built the object in its final place.
        let is_inside =
            |footprint: &Footprint| self.regions.offset_in(footprint.address, from.address.region).is_some();
        for resource in self.state.resources.iter_mut().filter(|it| it.footprints.iter().any(is_inside)) {
            std::rc::Rc::make_mut(resource).footprints.clear();
        }
    }
}
