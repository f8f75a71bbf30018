//! Shapes, subscripts and sections, and the pointers and allocatables that carry a shape with them.

use smallvec::SmallVec;

use crate::exec::model::*;
use crate::exec::{Access, Loss, Machine};
use crate::ir::{BinaryOp, Expr, ExprKind, Inquiry, Span, Subscript};

/// Longer arrays are written as a whole, and not element by element.
pub(super) const MAX_SPELT_OUT: i64 = 64;

type Shape = SmallVec<[Extent; 1]>;

impl<'p> Machine<'p> {
    /// The target of a Fortran pointer or allocatable. Any other place is its own target.
    pub(super) fn target_of(&mut self, place: Place) -> Place {
        let TypeData::Indirect { target, owns } = *self.types.get(place.ty) else { return place };
        let cell = self.pointer_cell(place);
        let found = match self.read(cell) {
            Value::Pointer(found) => found,
            // Assigning to an allocatable allocates it.
            Value::ZERO | Value::Uninitialized if owns => {
                let fill = self.unknown_fill();
                let fresh = self.allocate(Ty::UNKNOWN, fill);
                self.write(cell, Value::Pointer(fresh));
                fresh
            }
            unknown => self.dereference(unknown),
        };
        if found.ty == Ty::UNKNOWN { self.with_made_up_shape(found.with_type(target)) } else { found }
    }

    /// Gives symbols to the bounds that the type leaves open.
    pub(super) fn with_made_up_shape(&mut self, place: Place) -> Place {
        let TypeData::Array { element, shape } = self.types.get(place.ty).clone() else { return place };
        let base = self.term_of(Value::Pointer(place));
        let mut bounds = Vec::new();
        for (dimension, extent) in (0..).zip(&shape) {
            let count = extent.count.unwrap_or_else(|| self.terms.named("extent", &[base, dimension.into()]));
            bounds.push((extent.lower, Some(count)));
        }
        let ty = self.types.array(&mut self.terms, element, &bounds);
        self.names.declared.entry(place.address.region).or_insert(ty);
        place.with_type(ty)
    }

    fn shape_of(&mut self, array: Place, rank: usize) -> (Ty, Shape) {
        match self.types.get(array.ty) {
            TypeData::Array { element, shape } if shape.len() == rank => (*element, shape.clone()),
            _ => {
                let element = self.types.scalar(array.ty);
                let ty = self.types.array(&mut self.terms, element, &vec![(1.into(), None); rank]);
                let shaped = self.with_made_up_shape(array.with_type(ty));
                self.shape_of(shaped, rank)
            }
        }
    }

    pub(super) fn subscript(&mut self, array: Place, subscripts: &'p [Subscript]) -> Place {
        let (element, shape) = self.shape_of(array, subscripts.len());
        let (mut offset, mut kept) = (array.address.offset, Shape::new());
        for (subscript, extent) in subscripts.iter().zip(shape) {
            let index = match subscript {
                Subscript::At(index) => self.term(index),
                Subscript::Range { first, last, step } => {
                    let [first, last, step] =
                        [first, last, step].map(|part| part.as_ref().map(|it| self.term(it)));
                    let (first, step) = (first.unwrap_or(extent.lower), step.unwrap_or(1.into()));
                    let last = last
                        .or_else(|| extent.count.map(|count| self.terms.add(extent.lower, count).plus(-1)));
                    let count = last.map(|last| {
                        let distance = self.terms.subtract(last, first);
                        self.terms.binary(BinaryOp::Divide, distance, step).plus(1)
                    });
                    kept.push(Extent {
                        lower: 1.into(),
                        count,
                        stride: self.terms.multiply(extent.stride, step),
                    });
                    first
                }
            };
            let position = self.terms.subtract(index, extent.lower);
            let distance = self.terms.multiply(position, extent.stride);
            offset = self.terms.add(offset, distance);
        }
        let ty = if kept.is_empty() {
            element
        } else {
            self.types.intern(TypeData::Array { element, shape: kept })
        };
        Place { address: Address { offset, ..array.address }, ty }
    }

    /// Whether an array's elements follow one another. `None` where that depends on unknown bounds.
    pub(in crate::exec) fn is_contiguous(&mut self, ty: Ty) -> Option<bool> {
        let TypeData::Array { element, shape } = self.types.get(ty).clone() else { return Some(true) };
        let item = self.types.bytes(&mut self.terms, element);
        let mut expected = item;
        for extent in shape {
            if extent.count.is_some_and(|count| self.interval(count).high <= 1) {
                continue;
            }
            if extent.stride != expected {
                let gap = self.terms.subtract(extent.stride, expected);
                let gap = self.interval(gap);
                // No one declares a dimension that is always 1 long, and then strides over it.
                return (expected == item || gap.low > 0 && !gap.is_guessed).then_some(false);
            }
            expected = self.terms.multiply(expected, extent.count.unwrap_or(1.into()));
        }
        Some(true)
    }

    pub(super) fn inquire(
        &mut self,
        inquiry: Inquiry,
        of: &'p Expr,
        dimension: Option<&'p Expr>,
        whole: Span,
    ) -> Term {
        let dimension = dimension.map(|dimension| self.term(dimension));
        let itself = match self.operand_itself(of) {
            Operand::Place(place) => place,
            Operand::Value(value) => {
                if inquiry == Inquiry::Bytes {
                    self.expect_number(value, of, whole);
                }
                let term = self.term_of(value);
                return self.terms.named("inquiry", &[term, (inquiry as i64).into()]);
            }
        };
        let answer = match inquiry {
            Inquiry::IsPresent => self.is_present(itself),
            Inquiry::IsBound => {
                let cell = self.pointer_cell(itself);
                let pointer = self.read(cell);
                let pointer =
                    if pointer == Value::Uninitialized { Term::ZERO } else { self.term_of(pointer) };
                Some(self.terms.is_true(pointer))
            }
            _ => {
                let place = self.target_of(itself);
                self.measure(inquiry, place, dimension)
            }
        };
        answer.unwrap_or_else(|| {
            let base = self.terms.symbol(Origin::Address(itself.address.region));
            self.terms.named(
                "inquiry",
                &[base, itself.address.offset, (inquiry as i64).into(), dimension.unwrap_or_default()],
            )
        })
    }

    fn is_present(&mut self, argument: Place) -> Option<Term> {
        let Root::Pointee(pointer) = self.regions.root(argument.address.region) else {
            return Some(1.into());
        };
        (pointer == Term::ZERO).then_some(Term::ZERO).or((self.state.frames.len() > 1).then_some(1.into()))
    }

    fn measure(&mut self, inquiry: Inquiry, place: Place, dimension: Option<Term>) -> Option<Term> {
        let shape = match (inquiry, self.types.get(place.ty)) {
            (Inquiry::Bytes, _) => return Some(self.size_of(place.ty)),
            (Inquiry::Length, TypeData::Container { .. }) => return Some(self.length(place)),
            (Inquiry::Length, _) if dimension.is_none() => {
                return self.types.length(&mut self.terms, place.ty);
            }
            (_, TypeData::Array { shape, .. }) => shape,
            _ => return None,
        };
        let extent =
            *shape.get(usize::try_from(dimension.map_or(Some(1), Term::known)?).ok()?.checked_sub(1)?)?;
        match inquiry {
            Inquiry::LowerBound => Some(extent.lower),
            Inquiry::UpperBound => Some(self.terms.add(extent.lower, extent.count?).plus(-1)),
            _ => extent.count,
        }
    }

    pub(super) fn point(&mut self, target: &'p Expr, value: &'p Expr) {
        let value = match self.operand(value) {
            Operand::Place(place) => Value::Pointer(place),
            Operand::Value(value) => value,
        };
        // `p(0:) => a` gives the pointer bounds of its own, which are not followed.
        let (target, value) = match (&target.kind, value) {
            (ExprKind::Element(pointer, _), Value::Pointer(place)) => {
                (&**pointer, Value::Pointer(place.with_type(Ty::UNKNOWN)))
            }
            _ => (target, value),
        };
        if let Operand::Place(pointer) = self.operand_itself(target) {
            self.note_kept_address(value);
            let cell = self.pointer_cell(pointer);
            self.write(cell, value);
        }
    }

    /// Assigns to every element of an array.
    pub(super) fn assign_array(&mut self, array: Place, value: &'p Expr, span: Span) {
        let length = self.types.length(&mut self.terms, array.ty).and_then(Term::known);
        let length =
            length.filter(|&length| length <= MAX_SPELT_OUT && self.is_contiguous(array.ty) == Some(true));
        let first = array.with_type(self.types.scalar(array.ty));
        if let ExprKind::List(items) = &value.kind
            && length == Some(items.len() as i64)
        {
            self.touch_place(array, Access::Write(span));
            return self.initialize_elements(first, items.iter().map(|(_, item)| item));
        }
        let source = self.operand(value);
        let is_scalar = source.place().is_none_or(|place| !self.types.is_aggregate(place.ty));
        let each = self.value_of(source, value.span);
        self.touch_place(array, Access::Write(span));
        let region = array.address.region;
        match (each, length) {
            _ if !is_scalar || each.known().is_none() && !matches!(each, Value::Constant(_)) => {
                self.forget(region)
            }
            _ if array.address.offset == Term::ZERO && self.declared_type(region) == Some(array.ty) => {
                let each = self.convert(each, first.ty);
                self.refill(region, Fill::Each(each), Loss::Overwritten);
            }
            (_, Some(length)) => {
                for index in 0..length {
                    let element = self.advance(first, index.into());
                    let each = self.convert(each, first.ty);
                    self.write(element.address, each);
                }
            }
            _ => self.forget(region),
        }
    }

    /// Replaces all that a region holds, handles too.
    pub(super) fn refill(&mut self, region: Region, fill: Fill<'p>, loss: Loss<'p>) {
        let cells = self.take_cells(region, |_, _| true);
        self.set_fill(region, fill);
        self.discard(&cells, Access::Free, loss);
    }
}
