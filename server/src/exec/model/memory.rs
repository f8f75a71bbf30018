//! Memory as objects that hold cells. A field is a region of its own, so no record's layout is needed.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Address, Instance, Interner, Term, Ty, Value};
use crate::ir::{LocalId, Name};

/// A whole object, or a field in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Local(Instance, LocalId),
    /// One instruction may allocate several objects, which the number tells apart.
    Heap(Instance, u32),
    /// A name, and the module that it is in.
    Global(Name, Option<Name>),
    /// Whatever an unknown pointer points to.
    Pointee(Term),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    Root(Root),
    Field { root: Region, parent: Address, name: Name },
}

#[derive(Default)]
pub struct Regions(Interner<Path>);

impl Regions {
    pub fn of_root(&mut self, root: Root) -> Region {
        Region(self.0.intern(Path::Root(root)))
    }

    pub fn field(&mut self, parent: Address, name: Name) -> Region {
        Region(self.0.intern(Path::Field { root: self.object(parent.region), parent, name }))
    }

    /// The whole object that a region is part of.
    pub fn object(&self, region: Region) -> Region {
        if let Path::Field { root, .. } = self.0.get(region.0) { *root } else { region }
    }

    pub fn root(&self, region: Region) -> Root {
        match *self.0.get(region.0) {
            Path::Root(root) => root,
            Path::Field { root, .. } => self.root(root),
        }
    }

    /// For a field, where its record is and what it is called.
    pub fn parent(&self, region: Region) -> Option<(Address, Name)> {
        if let Path::Field { parent, name, .. } = self.0.get(region.0) {
            Some((*parent, *name))
        } else {
            None
        }
    }

    /// Whether the code that made it is known, and so are all pointers to it.
    pub fn is_private(&self, region: Region) -> bool {
        matches!(self.root(region), Root::Local(..) | Root::Heap(..))
    }

    /// The offset in `outer` of the element that is or contains `address`.
    pub fn offset_in(&self, address: Address, outer: Region) -> Option<Term> {
        if address.region == outer {
            return Some(address.offset);
        }
        self.offset_in(self.parent(address.region)?.0, outer)
    }

    /// Where `address` lands when the element of `from` that holds it is copied to `to`.
    pub fn relocate(&mut self, address: Address, from: Region, to: Address) -> Address {
        match self.parent(address.region).filter(|_| address.region != from) {
            Some((parent, name)) => {
                let parent = self.relocate(parent, from, to);
                Address { region: self.field(parent, name), ..address }
            }
            None => to,
        }
    }

    /// False where the two are surely different cells of one object.
    pub fn may_alias(&self, a: Address, b: Address) -> bool {
        if a.offset.linear == b.offset.linear && a.offset != b.offset {
            return false;
        }
        a.region == b.region
            || matches!((self.parent(a.region), self.parent(b.region)),
                (Some((a, first)), Some((b, second))) if first == second && self.may_alias(a, b))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Cell<'p> {
    pub address: Address,
    pub value: Value<'p>,
}

/// What the cells of a region hold until they are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill<'p> {
    Each(Value<'p>),
    /// Unknowns that are named after their address and this epoch.
    Unknown(Term),
}

#[derive(Clone, Default)]
pub struct Object<'p> {
    pub cells: SmallVec<[Cell<'p>; 1]>,
    pub fills: SmallVec<[(Region, Fill<'p>); 1]>,
    /// The type that it was declared or allocated with.
    pub ty: Option<Ty>,
    pub bytes: Option<Term>,
}

impl<'p> Object<'p> {
    pub fn cell(&self, address: Address) -> Option<Value<'p>> {
        self.cells.iter().find(|cell| cell.address == address).map(|cell| cell.value)
    }

    pub fn fill(&self, regions: &Regions, region: Region) -> Option<Fill<'p>> {
        let own = self.fills.iter().find(|(filled, _)| *filled == region).map(|&(_, fill)| fill);
        own.or_else(|| self.fill(regions, regions.parent(region)?.0.region))
    }

    pub fn set_fill(&mut self, regions: &Regions, region: Region, fill: Fill<'p>) {
        let is_inside =
            |inner| regions.offset_in(Address { region: inner, offset: Term::ZERO }, region).is_some();
        self.fills.retain(|(filled, _)| !is_inside(*filled));
        self.fills.push((region, fill));
    }
}

/// The objects that a path has made or written. Paths share an object until one of them changes it.
pub type Memory<'p> = FxHashMap<Region, Rc<Object<'p>>>;
