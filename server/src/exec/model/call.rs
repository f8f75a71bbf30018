//! An MPI call with its arguments evaluated.

use super::{Place, Resource, Site, Value};
use crate::ir::{Expr, Span};
use crate::mpi::{Binding, Direction, Family, HandleKind, Parameter, Procedure, Role};

/// One execution of an MPI call, with its arguments in the order of the procedure's parameters.
pub struct MpiCall<'p> {
    pub procedure: &'static Procedure,
    pub binding: Binding,
    pub site: Site<'p>,
    pub arguments: Vec<Option<Argument<'p>>>,
}

#[derive(Clone, Copy)]
pub struct Argument<'p> {
    /// `None` for what the `MPI::` bindings return.
    pub expr: Option<&'p Expr>,
    /// For a parameter that is passed by address, a pointer or a constant such as `MPI_IN_PLACE`.
    pub value: Value<'p>,
    pub place: Option<Place>,
}

impl<'p> MpiCall<'p> {
    pub fn at(&self, position: usize) -> Option<&Argument<'p>> {
        self.arguments.get(position)?.as_ref()
    }

    pub fn named(&self, name: &str) -> Option<&Argument<'p>> {
        self.at(self.procedure.position(name)?)
    }

    pub fn with_role(&self, role: Role) -> Option<&Argument<'p>> {
        self.at(self.procedure.position_of(role)?)
    }

    pub fn value(&self, name: &str) -> Option<Value<'p>> {
        self.named(name).map(|argument| argument.value)
    }

    pub fn communicator(&self) -> Option<Value<'p>> {
        self.with_role(Role::Handle(HandleKind::Comm)).map(|argument| argument.value)
    }

    pub fn span_of(&self, position: usize) -> Option<Span> {
        Some(self.at(position)?.expr?.span)
    }

    /// The parameters that have an argument.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static Parameter, &Argument<'p>)> {
        self.procedure
            .parameters
            .iter()
            .zip(&self.arguments)
            .filter_map(|(parameter, it)| Some((parameter, it.as_ref()?)))
    }

    /// The positions of the buffers.
    pub fn buffers(&self) -> impl Iterator<Item = usize> + use<> {
        let parameters = &self.procedure.parameters;
        (0..parameters.len()).filter(|&position| parameters[position].role == Role::Buffer)
    }

    /// The parameter that describes a buffer: the next one with this role, unless it is an array.
    pub fn describing(&self, buffer: usize, role: Role) -> Option<&Argument<'p>> {
        let (position, parameter) =
            self.procedure.parameters.iter().enumerate().skip(buffer).find(|(_, it)| it.role == role)?;
        self.at(position).filter(|_| !parameter.is_array)
    }

    pub fn count_of(&self, buffer: usize) -> Option<Value<'p>> {
        self.describing(buffer, Role::Count).map(|count| count.value)
    }

    pub fn datatype_of(&self, buffer: usize) -> Option<Value<'p>> {
        self.describing(buffer, Role::Handle(HandleKind::Datatype)).map(|datatype| datatype.value)
    }

    /// Whether a collective on an intercommunicator ignores a parameter on this rank, which is in the root's group.
    pub fn leaves_out(&self, parameter: &Parameter) -> bool {
        if self.procedure.family != Family::Collective {
            return false;
        }
        match self.value("root") {
            Some(root) if root.is("MPI_PROC_NULL") => {
                !matches!(parameter.role, Role::Rank | Role::Handle(HandleKind::Comm | HandleKind::Request))
            }
            Some(root) if root.is("MPI_ROOT") => {
                !parameter.is_root_only && ["send", "recv"].iter().any(|it| parameter.name.starts_with(it))
            }
            _ => false,
        }
    }

    /// The position of the parameter that gives the length of its arrays.
    pub fn array_length(&self) -> Option<usize> {
        let position =
            ["count", "incount", "ndims", "n"].into_iter().find_map(|it| self.procedure.position(it));
        position.filter(|_| self.buffers().next().is_none())
    }

    /// Whether the parameter returns a new object, which the program must free.
    pub fn makes(&self, parameter: &Parameter) -> bool {
        let is_borrowed = ["_get_parent", "_match_size", "_f90_", "_value_index"]
            .iter()
            .any(|it| self.procedure.name.contains(it));
        let is_owned = matches!(parameter.role, Role::Handle(kind) if !matches!(kind, HandleKind::Message | HandleKind::Errhandler));
        is_owned && parameter.direction == Direction::Out && !parameter.is_array && !is_borrowed
    }

    /// Whether this call needs an operation to be over.
    pub fn waits_for(&self, operation: &Resource) -> bool {
        match self.procedure.family {
            Family::DetachBuffer => operation.is_buffered_send(),
            Family::Finalize | Family::Disconnect => {
                !operation.is_buffered_send() || operation.is_in_flight()
            }
            _ => false,
        }
    }

    /// Whether it has as many arguments as its binding wants, give or take Fortran's last.
    pub fn is_well_formed(&self) -> bool {
        let given = self.site.call().map_or(0, |call| call.arguments.len());
        let wanted = self.procedure.parameters_in(self.binding).count();
        self.binding == Binding::Cxx
            || self.procedure.name == "MPI_Pcontrol"
            || given == wanted
            || self.binding.is_fortran() && given + 1 == wanted
    }
}
