//! Instructions, and the tables that give them structure.

use std::ops::Range;

use super::{Expr, ExprKind, Function, LocalId, Name, Span, Type};
use crate::mpi::{Binding, Direction, Procedure, Role};

/// A position in [`super::Function::code`]. Code is laid out in source order, so only loops jump back.
pub type Pc = usize;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub span: Span,
    /// The innermost statement, as a position in [`super::Function::statements`].
    pub statement: Option<usize>,
    /// Whether a jump leads here.
    pub is_join: bool,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// Brings a local to life, or binds it if it is a reference or static.
    Declare(LocalId, Init),
    /// Constructs an object that already has its place: a member initialiser.
    Initialize(Expr, Init),
    /// Constructs the base class of this name in `this`, or delegates to another constructor.
    InitializeBase(Name, Vec<Expr>),
    Assign {
        target: Expr,
        value: Expr,
    },
    /// Fortran's `target => value`. The integer 0 as value is `nullify`.
    Point {
        target: Expr,
        value: Expr,
    },
    /// `new` and `allocate`: points `target` at a new object. For Fortran, `ty` only gives the dimensions.
    Allocate {
        target: Expr,
        ty: Type,
        init: Init,
    },
    /// `delete` and `deallocate`.
    Release(Expr),
    /// Reads the values, as output statements do.
    Read(Vec<Expr>),
    /// Stores values from outside the program, as input statements do.
    Input(Vec<Expr>),
    Call(Box<Call>),
    Jump(Pc),
    Branch {
        condition: Expr,
        then: Pc,
        otherwise: Pc,
    },
    /// Starts each pass of the loop at this position of [`super::Function::loops`].
    LoopHead(usize),
    /// Ends the life of every local that is declared deeper than this, and runs their destructors.
    Leave {
        depth: usize,
    },
    /// Ends the life of all locals too.
    Return(Option<Expr>),
    Throw,
    /// `stop` and its kin, with the exit status.
    Exit(Option<Expr>),
    /// Starts an OpenMP construct. Holds the directive after `omp`, in lower case for Fortran.
    EnterConstruct(Name),
    ExitConstruct,
    /// Text that could not be read. It may have done anything.
    Opaque,
    Nothing,
}

#[derive(Clone, Debug)]
pub enum Init {
    Default,
    /// `= value`, `= {a, b}` or `{a, b}`.
    Value(Expr),
    /// `(a, b)`.
    Arguments(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Argument>,
    /// The temporary that the call brings to life with its result.
    pub result: Option<LocalId>,
    /// What the lifetime queries say it does.
    pub idiom: Option<Idiom>,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// Its arguments are as written: nothing is added, dropped or reordered.
    Mpi(&'static Procedure, Binding),
    /// A function, a generic name, a method of `this`, or a record to construct. `scope` is the `A` of `A::f`.
    Named { scope: Option<Name>, name: Name },
    /// `object.name(...)` and `object%name(...)`. With `->`, the object is a dereference.
    Method { object: Expr, name: Name },
    /// A function pointer, a lambda or a dummy procedure.
    Value(Expr),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Expr,
    pub keyword: Option<Name>,
}

/// What a library call does to lifetimes. Each is a capture name in `queries/`, in kebab case.
/// The subject is the object of a method, or else the first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Idiom {
    /// Returns new memory, of as many bytes as the product of its arguments.
    Allocate,
    AllocateZeroed,
    /// A project's own allocator, known by its name: returns new memory, or stores it through `&pointer`.
    Allocator,
    Reallocate,
    /// Frees the subject.
    Release,
    /// A project's own deallocator, known by its name: frees what its arguments point to.
    Deallocator,
    /// Writes through the subject, and reads through its other arguments.
    Write,
    /// Writes through every argument but the subject, as `scanf` and `getline` do.
    Input,
    /// Reads through its arguments, and keeps none.
    Read,
    /// Like `Read`, and equal arguments give equal results on every rank.
    Pure,
    /// Never returns.
    Exit,
    /// Runs the function among its arguments on a new thread, with the arguments after it.
    Spawn,
    /// Adds its argument to the subject, a container.
    Keep,
    /// Takes one element, or a range of them, out of the subject.
    Remove,
    Clear,
    Resize,
    Reserve,
    /// Moves the allocation of the subject to the other argument: `move_alloc`.
    Transfer,
    /// Exchanges the subject and the other argument.
    Swap,
    /// Points the subject, a Fortran `pointer`, at the value. A statement, not a call.
    Point,
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// From its [`Op::LoopHead`] to just past its last jump back. A normal exit goes on at the end.
    pub code: Range<Pc>,
    /// The end of the code that tests, at the head, whether to make another pass.
    pub test_end: Pc,
    /// The depth of the scope around it.
    pub depth: usize,
    pub span: Span,
}

/// A `try` block.
#[derive(Clone, Debug)]
pub struct Handler {
    pub covers: Range<Pc>,
    pub target: Pc,
    pub depth: usize,
}

/// A statement as it stands in the text, for quick fixes to move and to write beside.
#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// All of it, with its `;` or `end`, but without a label before it.
    pub span: Span,
    /// Blocks are not statements here: the parent is a conditional, a loop or the like.
    pub parent: Option<usize>,
    /// Tells apart the statement lists of one function: the arms of a conditional, nested blocks.
    pub list: usize,
    /// False where another statement cannot simply be written beside it: the body of an `if` without braces,
    /// the labelled end of a `do` loop, or a statement that a macro made.
    pub takes_neighbours: bool,
    pub code: Range<Pc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Simple,
    Declaration,
    /// `condition` is the text inside the parentheses. An `else if` is a conditional in the other's second list.
    Conditional {
        condition: Span,
    },
    Loop,
    /// `return`, `break`, `continue`, `goto`, `throw`, `stop` and their kin.
    Jump,
    /// A `switch`, a `try`, an `#if` group, or another statement that holds statements.
    Compound,
}

impl Op {
    /// The expressions that it evaluates, apart from those in types.
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Op::Declare(_, init) => init.operands().iter().collect(),
            Op::Initialize(target, init) | Op::Allocate { target, init, .. } => {
                [target].into_iter().chain(init.operands()).collect()
            }
            Op::Assign { target, value } | Op::Point { target, value } => vec![target, value],
            Op::InitializeBase(_, all) | Op::Read(all) | Op::Input(all) => all.iter().collect(),
            Op::Release(value) | Op::Branch { condition: value, .. } => vec![value],
            Op::Return(value) | Op::Exit(value) => value.iter().collect(),
            Op::Call(call) => {
                let callee = match &call.callee {
                    Callee::Method { object: value, .. } | Callee::Value(value) => Some(value),
                    Callee::Mpi(..) | Callee::Named { .. } => None,
                };
                callee.into_iter().chain(call.arguments.iter().map(|argument| &argument.value)).collect()
            }
            Op::Jump(_)
            | Op::LoopHead(_)
            | Op::Leave { .. }
            | Op::Throw
            | Op::EnterConstruct(_)
            | Op::ExitConstruct
            | Op::Opaque
            | Op::Nothing => Vec::new(),
        }
    }

    /// Whether one of its operands names a local.
    pub fn mentions(&self, local: LocalId) -> bool {
        let is_it = |kind: &ExprKind| matches!(kind, ExprKind::Local(it) if *it == local);
        self.operands().iter().any(|operand| operand.any(is_it))
    }

    /// The places that it may write or release, as far as its own text shows. An error code does not count.
    pub fn targets(&self, function: &Function) -> Vec<&Expr> {
        match self {
            Op::Assign { target, .. } | Op::Point { target, .. } | Op::Allocate { target, .. } => {
                vec![target]
            }
            Op::Initialize(target, _) | Op::Release(target) => vec![target],
            Op::Input(targets) => targets.iter().collect(),
            Op::Call(call) => call.targets(function),
            _ => Vec::new(),
        }
    }
}

impl Call {
    /// The MPI procedure that it calls, also under a project's prefix.
    pub fn procedure(&self) -> Option<&'static Procedure> {
        match self.callee {
            Callee::Mpi(procedure, _) => Some(procedure),
            Callee::Named { name, .. } => crate::mpi::renamed_procedure(&name),
            _ => None,
        }
    }

    fn targets(&self, function: &Function) -> Vec<&Expr> {
        let is_written = |&(position, argument): &(usize, &Argument)| match &self.callee {
            Callee::Mpi(procedure, binding) => {
                procedure.parameters_in(*binding).nth(position).is_none_or(|(_, it)| {
                    argument.keyword.is_some() || it.direction != Direction::In && it.role != Role::ErrorCode
                })
            }
            Callee::Method { name, .. } if name.ends_with("end") && name.starts_with(char::is_uppercase) => {
                false
            }
            _ if matches!(self.idiom, Some(Idiom::Read | Idiom::Pure)) => false,
            _ => function.passes_references || matches!(argument.value.kind, ExprKind::AddressOf(_)),
        };
        let receiver = match &self.callee {
            Callee::Method { object, .. } if self.idiom.is_some() => Some(object),
            _ => None,
        };
        self.arguments
            .iter()
            .enumerate()
            .filter(is_written)
            .map(|(_, argument)| &argument.value)
            .chain(receiver)
            .collect()
    }
}

impl Init {
    pub fn operands(&self) -> &[Expr] {
        match self {
            Init::Default => &[],
            Init::Value(value) => std::slice::from_ref(value),
            Init::Arguments(values) => values,
        }
    }
}
