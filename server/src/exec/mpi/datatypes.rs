//! Follows the constructors of datatypes, and works out the signature of what a call transfers.

use std::ops::Range;
use std::rc::Rc;

use super::Item;
use crate::exec::Machine;
use crate::exec::model::*;
use crate::ir::{Name, Record, Variable};
use crate::mpi::{Class, HandleKind, Role};

/// A member of a struct, and the type that a datatype gives it.
pub struct Member {
    pub name: Name,
    pub item: Item,
    pub element: Element,
}

/// A member of a struct, and where in the struct it lies.
#[derive(Clone)]
pub struct Field {
    pub name: Name,
    pub item: Item,
    pub bytes: Range<i64>,
}

impl<'p> Machine<'p> {
    pub(super) fn layout(&self, datatype: Value<'p>) -> Option<Rc<Layout>> {
        match datatype {
            Value::Constant(constant) => Layout::predefined(constant).map(Rc::new),
            Value::Handle(id) => self.state.resource(id)?.delivery.as_ref()?.layout.clone(),
            _ => None,
        }
    }

    /// What `sizeof` gives. For a struct that is a stand-in, which must not be held against true sizes.
    pub(in crate::exec) fn size_of(&mut self, ty: Ty) -> Term {
        self.has_nominal_size |= self.types.exact_bytes(ty).is_none();
        self.types.bytes(&mut self.terms, ty)
    }

    /// A number of bytes, unless it may have been worked out from such a stand-in.
    pub(super) fn true_bytes(&mut self, value: Option<Value<'p>>) -> Option<i64> {
        self.certain(value)
            .filter(|&bytes| !self.has_nominal_size || bytes == 0 || bytes % NOMINAL_BYTES != 0)
    }

    /// The layout of the datatype that a call makes.
    pub(super) fn construct_layout(&mut self, call: &MpiCall<'p>) -> Option<Layout> {
        let name = call.procedure.name.strip_prefix("MPI_Type_")?.trim_start_matches("create_");
        if name.contains("indexed") || name == "struct" {
            return self.layout_of_blocks(call, !name.starts_with("indexed"));
        }
        let old = self.layout(call.value("oldtype")?)?;
        let [count, length, lower] = ["count", "blocklength", "lb"].map(|it| self.certain(call.value(it)));
        let (stride, extent) = (call.value("stride"), self.true_bytes(call.value("extent")));
        match name {
            "dup" => Some(Layout::clone(&old)),
            "resized" => Some(Layout { extent: extent.filter(|_| lower == Some(0)), ..Layout::clone(&old) }),
            "contiguous" => old.strided(count?, old.extent),
            "vector" | "hvector" => {
                let stride = self.distance(stride, &old, name == "hvector");
                old.strided(length?, old.extent)?.strided(count?, stride)
            }
            _ => None,
        }
    }

    /// In bytes, from a number of bytes or of items.
    fn distance(&mut self, value: Option<Value<'p>>, item: &Layout, counts_bytes: bool) -> Option<i64> {
        if counts_bytes { self.true_bytes(value) } else { self.certain(value)?.checked_mul(item.extent?) }
    }

    /// Its extent stays unknown, because it depends on padding and on the lowest block.
    fn layout_of_blocks(&mut self, call: &MpiCall<'p>, counts_bytes: bool) -> Option<Layout> {
        let count = self.certain(call.value("count"))?;
        let mut column = |array: &str, single: &str| match call.value(single) {
            Some(value) => Some(vec![value]),
            None => self.array_values(call.named(array)?, count),
        };
        let lengths = column("array_of_blocklengths", "blocklength")?;
        let (types, offsets) = (column("array_of_types", "oldtype")?, column("array_of_displacements", "")?);
        let mut whole = Layout { end: Some(0), blocks: Some(Vec::new()), ..Layout::default() };
        for ((offset, length), &old) in offsets.iter().zip(lengths.iter().cycle()).zip(types.iter().cycle()) {
            let (old, length) = (self.layout(old)?, length.known()?);
            whole.signature.append(&old.signature, length)?;
            let start = self.distance(Some(*offset), &old, counts_bytes);
            let blocks = start.and_then(|start| old.blocks_of(length, old.extent, start));
            whole.blocks = whole.blocks.zip(blocks).map(|(so_far, more)| [so_far, more].concat());
            let end = || start?.checked_add(old.end_of(length)?);
            whole.end =
                whole.end.zip(end()).map(|(so_far, end)| if length > 0 { so_far.max(end) } else { so_far });
        }
        Some(whole)
    }

    /// Keeps the sums of addresses from which a program works out the offsets of a struct's members.
    pub(super) fn compute_address(&mut self, call: &MpiCall<'p>, result: Option<Place>) -> Option<()> {
        match call.procedure.name {
            "MPI_Get_address" => {
                // The distance between two items of an array is their size.
                if let Some(place) = call.at(0)?.place.filter(|it| it.address.offset != Term::ZERO) {
                    self.size_of(place.ty);
                }
                let address = self.term_of(call.at(0)?.value);
                self.set_output(call, "address", Value::Number(address));
            }
            "MPI_Aint_diff" => {
                let (a, b) = (self.term_of(call.at(0)?.value), self.term_of(call.at(1)?.value));
                let difference = self.terms.subtract(a, b);
                self.write(result?.address, Value::Number(difference));
            }
            _ => {}
        }
        Some(())
    }

    /// The blocks of a struct datatype that lie at the address or the `offsetof` of a member, and have a predefined type.
    pub(super) fn members_described(&mut self, call: &MpiCall<'p>) -> Option<Vec<Member>> {
        let (types, count) = (call.named("array_of_types")?, call.value("count")?.known()?);
        let offsets = self.array_values(call.named("array_of_displacements")?, count)?;
        let blocks = self.array_values(types, count)?.into_iter().zip(offsets);
        let member = |(datatype, offset)| {
            let Value::Number(offset @ Term { constant: 0, .. }) = offset else { return None };
            let mut added = self.terms.parts(offset.linear).iter().filter(|(_, factor)| *factor == 1);
            let (name, item) = match *self.terms.origin(added.next()?.0) {
                Origin::Address(region) => {
                    let (_, name) = self.regions.parent(region)?;
                    (name, self.item_at(Place::start_of(region, self.declared_type(region)?)))
                }
                Origin::Apply(Operator::Named(text), _) if self.terms.parts(offset.linear).len() == 1 => {
                    self.member_at_offset(&text)?
                }
                _ => return None,
            };
            Some(Member { name, item, element: self.layout(datatype)?.signature.sole_element()? })
        };
        Some(blocks.filter_map(member).collect())
    }

    /// The member that the text `offsetof(type, member)` names.
    fn member_at_offset(&mut self, text: &str) -> Option<(Name, Item)> {
        let (record, member) =
            text.strip_prefix("offsetof")?.trim_matches(['(', ')', ' ']).split_once(',')?;
        let (record, name) =
            (self.named_type(record.split_whitespace().last()?.into()), member.trim().into());
        let (_, ty) = self.find_field(record, name)?;
        Some((name, self.item_of(ty)))
    }

    /// Where the members of a struct lie, if it holds only numbers and nothing changes their usual alignment.
    pub(super) fn fields_of(&mut self, ty: Ty) -> Option<Vec<Field>> {
        let &TypeData::Record(ByAddress(record)) = self.types.get(self.types.scalar(ty)) else { return None };
        if record.is_union || !record.bases.is_empty() || !record.virtual_methods.is_empty() {
            return None;
        }
        let (mut fields, mut end) = (Vec::new(), 0_u64);
        for field in record.fields.iter().filter(|field| field.is_definition) {
            let (_, ty) = self.find_field(self.types.scalar(ty), field.name)?;
            let item @ Item::Basic { class, bytes: Some(each @ 1..) } = self.item_of(ty) else { return None };
            let start =
                end.next_multiple_of(u64::from(if class == Class::Complex { each / 2 } else { each }).max(1));
            end = start + u64::from(u32::try_from(self.types.bytes(&mut self.terms, ty).known()?).ok()?);
            fields.push(Field { name: field.name, item, bytes: start as i64..end as i64 });
        }
        self.has_usual_layout(record)?.then_some(fields)
    }

    /// The IR keeps no attributes, pragmas or widths of bit-fields, so this asks the text.
    fn has_usual_layout(&self, record: &Record) -> Option<bool> {
        let item = self.project.item_at(record.fields.first()?.span.item)?;
        let (source, own) =
            (&self.project.file(item.file).source, self.project.item_text(item).to_lowercase());
        let is_bit_field = |field: &Variable| {
            let rest = source.range(field.span).and_then(|name| source.text.get(name.end..));
            rest.is_none_or(|rest| rest.trim_start().starts_with(':'))
        };
        let is_marked = ["pack", "align", "attribute", "sequence", "#"].iter().any(|word| own.contains(word));
        Some(!is_marked && !source.text.contains("pragma pack") && !record.fields.iter().any(is_bit_field))
    }

    /// What a buffer holds: one signature, or one for each partner where an array gives the counts.
    pub(super) fn signatures(
        &mut self,
        call: &MpiCall<'p>,
        buffer: usize,
        partners: usize,
    ) -> Option<Vec<Signature>> {
        call.at(buffer)?.place?;
        let mut column = |role| {
            let mut later = call.procedure.parameters.iter().enumerate().skip(buffer);
            let (position, parameter) = later.find(|(_, it)| it.role == role)?;
            let argument = call.at(position)?;
            if parameter.is_array {
                self.array_values(argument, partners as i64)
            } else {
                Some(vec![argument.value])
            }
        };
        let (counts, types) = (column(Role::Count)?, column(Role::Handle(HandleKind::Datatype))?);
        let partitions = call.value("partitions").map_or(Some(1), Value::known)?;
        let describe = |(count, &datatype): (&Value<'p>, &Value<'p>)| {
            let signature = &self.layout(datatype)?.signature;
            let count = if datatype.is("MPI_BYTE") { self.true_bytes(Some(*count)) } else { count.known() };
            signature.repeated(count?.checked_mul(partitions)?)
        };
        counts.iter().zip(types.iter().cycle()).map(describe).collect()
    }
}
