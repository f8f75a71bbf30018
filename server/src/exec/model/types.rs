//! Types with their names resolved and their bounds evaluated.

use smallvec::SmallVec;

use super::{ByAddress, Interner, Term, Terms};
use crate::ir::{Container, Name, Record};
use crate::mpi::{Class, HandleKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData<'p> {
    Unknown,
    Basic {
        class: Class,
        bytes: Option<u8>,
    },
    Handle(HandleKind),
    Status,
    Record(ByAddress<'p, Record>),
    /// A named type whose definition is missing or ambiguous.
    Opaque(Name),
    Pointer(Ty),
    Indirect {
        target: Ty,
        owns: bool,
    },
    Array {
        element: Ty,
        shape: SmallVec<[Extent; 1]>,
    },
    Container {
        kind: Container,
        element: Ty,
    },
}

/// One dimension of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub lower: Term,
    pub count: Option<Term>,
    /// In bytes.
    pub stride: Term,
}

/// Stands in for the size of a type whose layout is not known, so that its elements still have distinct offsets.
pub const NOMINAL_BYTES: i64 = 8;

impl Ty {
    pub const UNKNOWN: Ty = Ty(0);
}

pub struct Types<'p>(Interner<TypeData<'p>>);

impl Default for Types<'_> {
    fn default() -> Self {
        let mut all = Interner::default();
        all.intern(TypeData::Unknown);
        Types(all)
    }
}

impl<'p> Types<'p> {
    pub fn intern(&mut self, data: TypeData<'p>) -> Ty {
        Ty(self.0.intern(data))
    }

    pub fn get(&self, ty: Ty) -> &TypeData<'p> {
        self.0.get(ty.0)
    }

    /// A contiguous array with these lower bounds and counts.
    pub fn array(&mut self, terms: &mut Terms, element: Ty, bounds: &[(Term, Option<Term>)]) -> Ty {
        let mut stride = self.bytes(terms, element);
        let extent = |&(lower, count): &(Term, Option<Term>)| {
            let extent = Extent { lower, count, stride };
            stride = count.map_or(stride, |count| terms.multiply(stride, count));
            extent
        };
        let shape = bounds.iter().map(extent).collect();
        self.intern(TypeData::Array { element, shape })
    }

    pub fn is_array(&self, ty: Ty) -> bool {
        matches!(self.get(ty), TypeData::Array { .. })
    }

    /// The type of the items of an array of any depth.
    pub fn scalar(&self, ty: Ty) -> Ty {
        if let TypeData::Array { element, .. } = self.get(ty) { self.scalar(*element) } else { ty }
    }

    /// The name under which its methods are defined.
    pub fn class_name(&self, ty: Ty) -> Option<Name> {
        match self.get(ty) {
            TypeData::Record(record) => Some(record.0.name),
            TypeData::Opaque(name) => Some(*name),
            _ => None,
        }
    }

    /// Whether its parts are cells of their own, so that it is copied part by part.
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        use TypeData::*;
        matches!(self.get(ty), Record(_) | Status | Array { .. } | Container { .. })
    }

    /// The size of one item, where it is the same on every 64-bit system.
    pub fn exact_bytes(&self, ty: Ty) -> Option<i64> {
        match self.get(self.scalar(ty)) {
            TypeData::Basic { bytes, .. } => bytes.map(i64::from),
            TypeData::Pointer(_) => Some(8),
            _ => None,
        }
    }

    pub fn bytes(&self, terms: &mut Terms, ty: Ty) -> Term {
        match self.get(ty) {
            TypeData::Array { element, .. } => {
                let (count, each) = (self.length(terms, ty), self.bytes(terms, *element));
                let count = count.unwrap_or_else(|| terms.fresh());
                terms.multiply(count, each)
            }
            _ => self.exact_bytes(ty).unwrap_or(NOMINAL_BYTES).into(),
        }
    }

    /// The number of elements of an array.
    pub fn length(&self, terms: &mut Terms, ty: Ty) -> Option<Term> {
        let TypeData::Array { shape, .. } = self.get(ty) else { return None };
        shape.iter().try_fold(1.into(), |product, extent| Some(terms.multiply(product, extent.count?)))
    }
}
