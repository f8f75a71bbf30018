//! Expressions. None has a side effect: calls and assignments are instructions.

use super::{LocalId, Name, Span, Type};
use crate::mpi;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Also characters, truth values (0 and 1) and null pointers.
    Integer(i64),
    /// A floating-point or string literal, as written, with its type.
    Literal(Name, Type),
    /// An MPI constant.
    Constant(&'static mpi::Constant),
    /// A build setting such as `defined(USE_MPI)`: unknown, but the same everywhere.
    Setting(Name),
    /// Some function of the operands, told apart from others by the name: `sqrt(x)`, `a .and. b` on arrays.
    Computed(Name, Vec<Expr>),
    /// A value about which nothing is known.
    Unknown,
    Local(LocalId),
    /// A variable of the host function, a member of `this`, a global, an enumerator or a function.
    Name(Name),
    /// The pointer `this`.
    This,
    /// The function at this position of [`super::Function::lambdas`].
    Lambda(usize),
    /// `a.b` and `a%b`. `a->b` is a field of a dereference.
    Field(Box<Expr>, Name),
    /// `a[i]`, on a pointer, an array or a container.
    Index(Box<Expr>, Box<Expr>),
    /// Fortran's `a(i, j)`, `a(1:n, :)` and substrings.
    Element(Box<Expr>, Vec<Subscript>),
    Deref(Box<Expr>),
    AddressOf(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `condition ? a : b` and `merge`.
    Select(Box<[Expr; 3]>),
    Cast(Type, Box<Expr>),
    SizeOfType(Type),
    /// Asks about the operand without reading its data, perhaps along one dimension, counted from 1.
    Inquiry(Inquiry, Box<Expr>, Option<Box<Expr>>),
    /// `std::move(a)`.
    Move(Box<Expr>),
    /// `{a, b}` and `[a, b]`. A designated initialiser names its field.
    List(Vec<(Option<Name>, Expr)>),
}

#[derive(Clone, Debug)]
pub enum Subscript {
    At(Expr),
    Range { first: Option<Expr>, last: Option<Expr>, step: Option<Expr> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inquiry {
    Bytes,
    /// The number of elements of an array or a container.
    Length,
    LowerBound,
    UpperBound,
    /// `allocated` and `associated`.
    IsBound,
    /// `present`.
    IsPresent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Has the sign of the dividend: `%` and `mod`.
    Remainder,
    /// Has the sign of the divisor: `modulo`.
    Modulo,
    Power,
    Min,
    Max,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span }
    }

    pub fn integer(value: i64, span: Span) -> Expr {
        Expr::new(ExprKind::Integer(value), span)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        Expr::new(ExprKind::Binary(op, Box::new(left), Box::new(right)), span)
    }

    /// Whether this expression, or one within it, is of a kind that `accept` takes.
    pub fn any(&self, accept: impl Fn(&ExprKind) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |part| is_found |= accept(&part.kind));
        is_found
    }

    /// Calls `visit` on this expression and on all within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        use ExprKind::*;
        visit(self);
        match &self.kind {
            Field(a, _) | Deref(a) | AddressOf(a) | Unary(_, a) | Cast(_, a) | Move(a) => a.walk(visit),
            Index(a, b) | Binary(_, a, b) => [a, b].into_iter().for_each(|e| e.walk(visit)),
            Inquiry(_, a, b) => [a].into_iter().chain(b).for_each(|e| e.walk(visit)),
            Select(all) => all.iter().for_each(|e| e.walk(visit)),
            Computed(_, all) => all.iter().for_each(|e| e.walk(visit)),
            List(all) => all.iter().for_each(|(_, e)| e.walk(visit)),
            Element(base, subscripts) => {
                base.walk(visit);
                for subscript in subscripts {
                    match subscript {
                        Subscript::At(index) => index.walk(visit),
                        Subscript::Range { first, last, step } => {
                            [first, last, step].into_iter().flatten().for_each(|e| e.walk(visit));
                        }
                    }
                }
            }
            Integer(_) | Literal(..) | Constant(_) | Setting(_) | Unknown | Local(_) | Name(_) | This
            | Lambda(_) | SizeOfType(_) => {}
        }
    }
}
