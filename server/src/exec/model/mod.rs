//! What the executor computes with: numbers, types, memory, MPI objects, and the state of one path.

mod call;
mod facts;
mod grid;
mod layout;
mod memory;
mod resource;
mod site;
mod state;
mod strand;
mod team;
mod term;
mod trail;
mod types;
mod value;
mod window;

use std::hash::Hash;

pub use call::{Argument, MpiCall};
pub use facts::{Facts, Interval};
pub use grid::Grid;
pub use layout::{Block, Element, Layout, Signature};
pub use memory::{Cell, Fill, Memory, Object, Region, Regions, Root};
pub use resource::*;
pub use site::Site;
pub use state::*;
pub use strand::{Act, Crew, SharedBytes, Strand};
pub use team::{Construct, Team, Threads};
pub use term::{Linear, Operator, Origin, Term, Terms};
pub use trail::{Deed, Trail};
pub use types::{Extent, NOMINAL_BYTES, Ty, TypeData, Types};
pub use value::{Address, ByAddress, Operand, Place, Value};
pub use window::*;

/// Gives equal items the same number, so that paths and ranks agree on names without talking.
pub struct Interner<T>(indexmap::IndexSet<T, rustc_hash::FxBuildHasher>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner(indexmap::IndexSet::default())
    }
}

impl<T: Hash + Eq> Interner<T> {
    pub fn intern(&mut self, item: T) -> u32 {
        self.0.insert_full(item).0 as u32
    }

    pub fn get(&self, id: u32) -> &T {
        &self.0[id as usize]
    }
}
