//! What is known at an MPI call, worked out for the rules that judge its arguments.

use std::rc::Rc;

use super::datatypes::{Field, Member};
use crate::exec::Machine;
use crate::exec::model::*;
use crate::exec::tracking::Coverage;
use crate::ir::BinaryOp;
use crate::mpi::{Class, Direction, Family, HandleKind, Parameter, Role};

pub struct Circumstances<'p> {
    /// By the position of the parameter.
    pub arguments: Vec<Appraisal<'p>>,
    pub is_root: Option<bool>,
    /// The number of ranks of its communicator.
    pub size: Option<i64>,
    pub stage: Stage<'p>,
    /// The conditions that set this path apart from others.
    pub choices: Vec<Choice>,
    /// They test nothing but ranks and sizes, so some rank of some world takes this path.
    pub is_feasible: bool,
    /// How many choices had been made on any path.
    pub choice_count: u32,
    /// It runs in a loop whose count was made up.
    pub is_guessed: bool,
    /// What it sends and what it receives share memory.
    pub has_aliased_buffers: bool,
    /// For the constructor of a struct datatype.
    pub members: Vec<Member>,
}

#[derive(Clone, Default)]
pub struct Appraisal<'p> {
    /// The integer that it is, without any guess.
    pub integer: Option<i64>,
    /// A rank that is at least the size of the communicator.
    pub is_past_last_rank: bool,
    /// Not all ranks of the communicator pass the same number.
    pub differs_by_rank: bool,
    /// The type of the variable, or of the items that it points to.
    pub item: Item,
    /// How many items there are from its address to the end of its object.
    pub room: Option<i64>,
    /// For a handle, its value, even if it is passed by address.
    pub handle: Option<Value<'p>>,
    pub resource: Option<Rc<Resource<'p>>>,
    /// The call that left a null in its variable.
    pub emptied_by: Option<Site<'p>>,
    /// For a datatype, what it describes.
    pub layout: Option<Rc<Layout>>,
    /// For a buffer of structs whose datatype has several blocks at known offsets, their members.
    pub fields: Vec<Field>,
    /// For an array of integers whose length the call gives, the smallest that is known.
    pub least: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Item {
    #[default]
    Unknown,
    Basic {
        class: Class,
        bytes: Option<u8>,
    },
    Pointer,
    Handle(HandleKind),
    Status,
}

impl<'p> Machine<'p> {
    pub(super) fn circumstances(&mut self, call: &MpiCall<'p>) -> Circumstances<'p> {
        // On an intercommunicator, ranks and counts refer to the other group.
        let communicator = call
            .communicator()
            .filter(|&it| !matches!(it, Value::Pointer(_)) && !self.is_intercommunicator(it));
        let size = communicator.and_then(|it| self.rank_and_size(it)).map(|(_, size)| size);
        let group = communicator.map(|it| self.group_of(it));
        let appraise = |(position, parameter): (usize, &Parameter)| {
            let Some(argument) = call.at(position) else { return Appraisal::default() };
            let is_read = parameter.is_array && parameter.direction == Direction::In;
            let length = call.array_length().filter(|_| is_read).and_then(|it| call.at(it)?.value.known());
            let elements = length.and_then(|length| self.array_values(argument, length));
            let least = elements.into_iter().flatten().filter_map(Value::known).min();
            let fields = (parameter.role == Role::Buffer).then(|| self.fields_described(call, position));
            let fields = fields.flatten().unwrap_or_default();
            Appraisal { least, fields, ..self.appraise(parameter, *argument, size, group) }
        };
        Circumstances {
            arguments: call.procedure.parameters.iter().enumerate().map(appraise).collect(),
            is_root: self.is_root(call),
            size: size.and_then(Term::known),
            stage: self.state.stage.clone(),
            choices: self
                .state
                .choices
                .iter()
                .filter(|choice| choice.kind != ChoiceKind::Timing)
                .copied()
                .collect(),
            is_feasible: self.state.choices.iter().all(|choice| self.is_about_ranks(choice)),
            choice_count: self.paths.choice_count,
            is_guessed: !self.active_guesses().is_empty(),
            has_aliased_buffers: self.has_aliased_buffers(call),
            members: self.members_described(call).unwrap_or_default(),
        }
    }

    fn appraise(
        &mut self,
        parameter: &Parameter,
        argument: Argument<'p>,
        size: Option<Term>,
        group: Option<Term>,
    ) -> Appraisal<'p> {
        let mut appraisal = Appraisal { integer: self.certain(Some(argument.value)), ..Appraisal::default() };
        if let Value::Number(term) = argument.value {
            appraisal.differs_by_rank = group.is_some_and(|group| self.surely_differs(term, group));
            if let Some(size) = size.filter(|_| parameter.role == Role::Rank) {
                let excess = self.terms.subtract(term, size);
                let excess = self.interval(excess);
                appraisal.is_past_last_rank = excess.low >= 0 && !excess.is_guessed;
            }
        }
        if let Some(place) = argument.place {
            appraisal.item = self.item_at(place);
            appraisal.room = self.room_at(place);
        }
        if let (Role::Handle(_), false) =
            (parameter.role, parameter.is_array || parameter.direction == Direction::Out)
        {
            let handle = if let Value::Pointer(place) = argument.value {
                self.read(place.address)
            } else {
                argument.value
            };
            let cell = argument.place.map(|place| Cell { address: place.address, value: handle });
            appraisal.emptied_by =
                self.state.emptied.iter().find(|(it, _)| Some(*it) == cell).map(|(_, site)| site.clone());
            appraisal.resource =
                if let Value::Handle(id) = handle { self.state.resource(id).cloned() } else { None };
            appraisal.handle = Some(handle);
            appraisal.layout = self.layout(handle);
        }
        appraisal
    }

    fn fields_described(&mut self, call: &MpiCall<'p>, buffer: usize) -> Option<Vec<Field>> {
        let datatype = call.datatype_of(buffer).filter(|it| matches!(it, Value::Handle(_)))?;
        self.layout(datatype)?.blocks.as_ref().filter(|blocks| blocks.len() > 1)?;
        self.fields_of(call.at(buffer)?.place?.ty)
    }

    fn is_about_ranks(&self, choice: &Choice) -> bool {
        let is_rank_or_size =
            |&(symbol, _): &(_, i64)| matches!(self.terms.origin(symbol), Origin::Rank(_) | Origin::Size(_));
        matches!(choice.kind, ChoiceKind::Rank(_) | ChoiceKind::Timing)
            || self
                .terms
                .as_test(choice.truth)
                .is_some_and(|(_, operand, _)| self.terms.parts(operand.linear).iter().all(is_rank_or_size))
    }

    /// Where an object is viewed as another type than it was made with, nothing is claimed of it.
    pub(super) fn item_at(&self, place: Place) -> Item {
        let viewed = self.types.scalar(place.ty);
        let made = self.declared_type(place.address.region).map(|ty| self.types.scalar(ty));
        if made.is_some_and(|made| made != viewed && made != Ty::UNKNOWN) {
            Item::Unknown
        } else {
            self.item_of(viewed)
        }
    }

    pub(super) fn item_of(&self, ty: Ty) -> Item {
        match *self.types.get(self.types.scalar(ty)) {
            TypeData::Basic { class, bytes } => Item::Basic { class, bytes },
            TypeData::Pointer(_) => Item::Pointer,
            TypeData::Handle(kind) => Item::Handle(kind),
            TypeData::Status => Item::Status,
            _ => Item::Unknown,
        }
    }

    fn room_at(&mut self, place: Place) -> Option<i64> {
        let region = place.address.region;
        let declared = self.declared_type(region).filter(|&ty| ty != Ty::UNKNOWN);
        // A message may run on from one field, or one variable of a common block, into the next.
        let is_whole = match (self.regions.parent(region), self.regions.root(region)) {
            (Some(_), _) => declared.is_some_and(|ty| self.types.is_array(ty)),
            (None, Root::Global(name, _)) => !name.starts_with('/'),
            (None, root) => !matches!(root, Root::Pointee(_)),
        };
        let is_storage = matches!(self.regions.root(region), Root::Heap(..))
            && declared.is_some_and(|ty| !self.types.is_array(ty));
        let bytes = match (self.object(region).bytes, declared) {
            _ if !is_whole => return None,
            (Some(bytes), _) if self.regions.parent(region).is_none() => bytes,
            (_, Some(ty)) if !is_storage && self.types.scalar(ty) == self.types.scalar(place.ty) => {
                self.types.bytes(&mut self.terms, ty)
            }
            _ => return None,
        };
        let left = self.terms.subtract(bytes, place.address.offset);
        let each = self.types.bytes(&mut self.terms, self.types.scalar(place.ty)).known()?;
        self.interval(left).certain()?.checked_div(each)
    }

    fn has_aliased_buffers(&mut self, call: &MpiCall<'p>) -> bool {
        let [sent, received] = ["sendbuf", "recvbuf"].map(|name| call.procedure.position(name));
        let Some((send, receive)) =
            sent.zip(received).and_then(|(a, b)| call.at(a)?.place.zip(call.at(b)?.place))
        else {
            return false;
        };
        if send.address.region != receive.address.region {
            return false;
        }
        let footprints = self.footprints(call);
        let find = |position| footprints.iter().find(|it| Some(it.parameter) == position).copied();
        let is_empty = |machine: &mut Self, position: Option<usize>| {
            machine.integer(position.and_then(|it| call.count_of(it))) == Some(0)
        };
        if call.procedure.family == Family::Collective && !is_empty(self, sent) {
            let gathers = call.procedure.stem().contains("gather");
            let is_derived =
                sent.and_then(|it| call.datatype_of(it)).is_some_and(|it| matches!(it, Value::Handle(_)));
            // A rank that sends from further on in the array that gathers all parts sends its own part.
            let sends_own_part = gathers
                && receive.address.offset == Term::ZERO
                && send.address.offset.known().is_none()
                && call.procedure.stem().ends_with('v');
            let is_rank_part = gathers && self.terms.differs_across(send.address.offset).is_some();
            let is_own_part = (sends_own_part || is_rank_part) && !self.has_compared(send.address);
            if send.address == receive.address && !is_derived || is_own_part {
                return true;
            }
        }
        let (Some(send), Some(mut receive)) = (find(sent), find(received)) else { return false };
        if call.procedure.stem().contains("gather")
            && let Some((_, size)) = call.communicator().and_then(|it| self.rank_and_size(it))
        {
            receive.bytes = receive.bytes.map(|bytes| self.terms.multiply(bytes, size));
        }
        send.bytes.is_some_and(|bytes| self.overlaps(&receive, send.address, Coverage::Bytes(bytes)))
    }

    /// Whether an open condition compares this address with another in the same object.
    fn has_compared(&self, address: Address) -> bool {
        let tests = self.state.choices.iter().filter_map(|choice| self.terms.as_test(choice.truth));
        let mut compared =
            tests.filter(|(test, ..)| *test == Operator::IsZero).map(|it| self.terms.parts(it.1.linear));
        // What is left of the two addresses is the difference of their offsets.
        let own = self.terms.parts(address.offset.linear);
        compared.any(|parts| {
            parts.len() > own.len() && own.iter().all(|it| parts.iter().any(|part| part.0 == it.0))
        })
    }

    /// Whether some ranks of a group give a term one value, and others another.
    pub(in crate::exec) fn surely_differs(&mut self, term: Term, group: Term) -> bool {
        if let Some(Origin::Apply(Operator::Either, operands)) = self.terms.sole_origin(term) {
            let [a, b, test] = operands[..] else { return false };
            return (self.may_replace(a, b, 3) || self.may_replace(b, a, 3))
                && self.splits_ranks(test) == Some(group);
        }
        let rank = self.terms.symbol(Origin::Rank(group));
        term.linear == rank.linear || self.splits_ranks(term) == Some(group)
    }

    /// Whether `new` is a number, at least on some path, where `old` has been kept on the others.
    fn may_replace(&self, new: Term, old: Term, depth: u8) -> bool {
        let Some(Origin::Apply(Operator::Either, arms)) = self.terms.sole_origin(new).filter(|_| depth > 0)
        else {
            return new.known().is_some();
        };
        [(arms[0], arms[1]), (arms[1], arms[0])]
            .into_iter()
            .any(|(one, other)| other == old && self.may_replace(one, old, depth - 1))
    }

    /// The group of which some ranks pass this test, and some do not.
    pub(in crate::exec) fn splits_ranks(&mut self, truth: Term) -> Option<Term> {
        let (test, operand, _) = self.terms.as_test(truth)?;
        let origins: Vec<_> = self
            .terms
            .parts(operand.linear)
            .iter()
            .map(|&(symbol, _)| self.terms.origin(symbol).clone())
            .collect();
        let rank_of = |origin: &Origin| if let Origin::Rank(group) = origin { Some(*group) } else { None };
        let group = match &origins[..] {
            [
                Origin::Apply(
                    Operator::Binary(BinaryOp::Remainder | BinaryOp::Modulo | BinaryOp::BitAnd),
                    it,
                ),
            ] if it[1].known().is_some() => self.terms.sole_origin(it[0]).and_then(rank_of)?,
            all => {
                let group = all.iter().find_map(rank_of)?;
                // `rank < n` may hold on all ranks, and `rank == owner(i)` may compare two ranks of one process.
                let is_plain = |origin: &Origin| match origin {
                    Origin::Rank(other) | Origin::Size(other) => *other == group,
                    Origin::Stored { .. } | Origin::Fresh => test == Operator::IsZero,
                    _ => false,
                };
                all.iter().all(is_plain).then_some(group)?
            }
        };
        let size = self.terms.symbol(Origin::Size(group));
        (self.interval(size).high > 1).then_some(group)
    }
}
