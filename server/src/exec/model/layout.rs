//! What a datatype describes: its type signature, and how far it reaches in memory.

use std::fmt;
use std::ops::Range;

use crate::mpi::{Class, Constant, Datatype, Meaning};

/// A signature with more changes of type than this is not followed.
const MAX_RUNS: usize = 256;

/// Where the blocks of a datatype lie is not followed if it has more.
const MAX_BLOCKS: usize = 64;

/// A sequence of predefined datatypes, each with how often it repeats.
#[derive(Clone, Default)]
pub struct Signature(Vec<(Element, i64)>);

#[derive(Clone, Copy)]
pub struct Element {
    pub name: &'static str,
    pub datatype: Datatype,
}

#[derive(Clone, Default)]
pub struct Layout {
    pub signature: Signature,
    /// The offset just past its last byte.
    pub end: Option<i64>,
    /// The distance from one item of it to the next.
    pub extent: Option<i64>,
    /// It describes some bytes twice.
    pub overlaps: bool,
    /// Where its elements lie, if that is known.
    pub blocks: Option<Vec<Block>>,
}

/// Elements of one type that follow each other without a gap.
#[derive(Clone)]
pub struct Block {
    pub bytes: Range<i64>,
    pub element: Element,
}

impl Element {
    /// Names that differ only in spelling, as `MPI_INT` and `MPI_INT32_T` do, match in every library.
    fn matches(self, other: Element) -> bool {
        let is_unsigned = |it: Element| it.name.starts_with("MPI_U");
        let is_narrow = |it: Element| it.datatype.bytes == 1;
        is_narrow(self) && is_narrow(other)
            || self.datatype == other.datatype && is_unsigned(self) == is_unsigned(other)
    }
}

impl Signature {
    /// Appends `times` copies of another.
    pub fn append(&mut self, other: &Signature, times: i64) -> Option<()> {
        let (copies, factor) = if other.0.len() <= 1 { (times.min(1), times) } else { (times, 1) };
        for _ in 0..usize::try_from(copies).ok().filter(|&copies| copies <= MAX_RUNS)? {
            for &(element, count) in &other.0 {
                let count = count.checked_mul(factor).filter(|&count| count <= i64::from(u32::MAX))?;
                match self.0.last_mut() {
                    Some((last, total)) if last.matches(element) => *total += count,
                    _ => self.0.push((element, count)),
                }
            }
        }
        (self.0.len() <= MAX_RUNS).then_some(())
    }

    pub fn repeated(&self, times: i64) -> Option<Signature> {
        let mut all = Signature::default();
        all.append(self, times).map(|()| all)
    }

    pub fn bytes(&self) -> i64 {
        self.0.iter().map(|(element, count)| count * i64::from(element.datatype.bytes)).sum()
    }

    pub fn sole_element(&self) -> Option<Element> {
        if let [(element, _)] = self.0[..] { Some(element) } else { None }
    }

    /// The first two elements that differ, as far as both go. Raw bytes and pairs may stand for anything.
    pub fn first_difference(&self, other: &Signature) -> Option<(Element, Element)> {
        let is_raw = |(it, _): &(Element, i64)| matches!(it.datatype.class, Class::Byte | Class::Pair);
        if self.0.iter().chain(&other.0).any(is_raw) {
            return None;
        }
        for (at, (&(own, count), &(theirs, their_count))) in self.0.iter().zip(&other.0).enumerate() {
            match count.cmp(&their_count) {
                _ if !own.matches(theirs) => return Some((own, theirs)),
                std::cmp::Ordering::Less => return Some((self.0.get(at + 1)?.0, theirs)),
                std::cmp::Ordering::Greater => return Some((own, other.0.get(at + 1)?.0)),
                std::cmp::Ordering::Equal => {}
            }
        }
        None
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0[..] {
            [(element, count)] => write!(formatter, "{count} × `{}`", element.name),
            _ => write!(formatter, "{} bytes", self.bytes()),
        }
    }
}

impl Layout {
    pub fn predefined(constant: &'static Constant) -> Option<Layout> {
        let Meaning::Datatype(datatype) = constant.meaning else { return None };
        let (bytes, element) = (i64::from(datatype.bytes), Element { name: &constant.name, datatype });
        Some(Layout {
            signature: Signature(vec![(element, 1)]),
            end: Some(bytes),
            extent: Some(bytes),
            overlaps: false,
            blocks: Some(vec![Block { bytes: 0..bytes, element }]),
        })
    }

    /// The blocks of `count` items that are `stride` bytes apart, from `start` on.
    pub fn blocks_of(&self, count: i64, stride: Option<i64>, start: i64) -> Option<Vec<Block>> {
        let (own, stride) = (self.blocks.as_ref()?, if count > 1 { stride? } else { 0 });
        if let [Block { bytes, element }] = &own[..]
            && (count == 1 || count > 1 && bytes.end - bytes.start == stride)
        {
            let last = stride.checked_mul(count - 1)?.checked_add(start)?;
            let bytes = start.checked_add(bytes.start)?..last.checked_add(bytes.end)?;
            return Some(vec![Block { bytes, element: *element }]);
        }
        let place = |(item, block): (i64, &Block)| {
            let at = stride.checked_mul(item)?.checked_add(start)?;
            Some(Block {
                bytes: at.checked_add(block.bytes.start)?..at.checked_add(block.bytes.end)?,
                ..*block
            })
        };
        usize::try_from(count).ok().filter(|count| count.saturating_mul(own.len().max(1)) <= MAX_BLOCKS)?;
        (0..count).flat_map(|item| own.iter().map(move |block| (item, block))).map(place).collect()
    }

    /// The offset just past the last byte of so many items.
    pub fn end_of(&self, count: i64) -> Option<i64> {
        match count {
            ..=0 => Some(0),
            1 => self.end,
            _ => self.extent?.checked_mul(count - 1)?.checked_add(self.end?),
        }
    }

    /// `count` items, `stride` bytes apart.
    pub fn strided(&self, count: i64, stride: Option<i64>) -> Option<Layout> {
        let stride = stride.filter(|&stride| stride >= 0 && count > 0);
        let from_last = |bytes: Option<i64>| stride?.checked_mul(count - 1)?.checked_add(bytes?);
        let is_dense = self.end == Some(self.signature.bytes());
        Some(Layout {
            signature: self.signature.repeated(count)?,
            end: from_last(self.end),
            extent: from_last(self.extent),
            overlaps: self.overlaps || is_dense && count > 1 && stride.is_some() && stride < self.end,
            blocks: self.blocks_of(count, stride, 0),
        })
    }
}
