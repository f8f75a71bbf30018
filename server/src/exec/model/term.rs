//! Integers as linear terms over symbols. Equal computations give equal terms.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Address, Interner, Region, ResourceId};
use crate::ir::{BinaryOp, Name};
use crate::mpi::Constant;

/// A sum of symbols with coefficients. The default is the empty sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub linear: Linear,
    pub constant: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

/// Where an unknown comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// What memory has held since the event that `epoch` names.
    Stored {
        address: Address,
        epoch: Term,
    },
    Apply(Operator, SmallVec<[Term; 3]>),
    /// This process's rank in a communicator.
    Rank(Term),
    Size(Term),
    Setting(Name),
    Constant(&'static Constant),
    Address(Region),
    Handle(ResourceId),
    Fresh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Binary(BinaryOp),
    /// 1 if the operand is 0, else 0.
    IsZero,
    /// 1 if the operand is at most 0, else 0.
    IsNotPositive,
    /// The first operand or the second, as the conditions after them decide.
    Either,
    /// The operand as a floating-point number, on which integer arithmetic would be wrong.
    Real,
    Named(Name),
}

#[derive(Clone, Copy, Default)]
struct Traits {
    /// Every rank of a world that meets this symbol means the same number.
    is_shared: bool,
    /// The communicator across which it is known to differ.
    differs_across: Option<Term>,
}

type Parts = SmallVec<[(Symbol, i64); 2]>;

struct SymbolData {
    origin: Origin,
    traits: Traits,
    /// The sum that is just this symbol. Most sums are, so they are not interned.
    alone: [(Symbol, i64); 1],
}

pub struct Terms {
    symbols: Vec<SymbolData>,
    /// With the hash of its origin, which is too large to keep twice.
    by_origin: HashTable<(u64, Symbol)>,
    sums: Interner<Parts>,
}

/// Marks a [`Linear`] that is the number of a symbol.
const ALONE: u32 = 1 << 31;
/// Longer sums become one symbol, which bounds the cost of arithmetic.
const MAX_PARTS: usize = 8;

impl From<i64> for Term {
    fn from(constant: i64) -> Term {
        Term { linear: Linear(0), constant }
    }
}

impl Term {
    pub const ZERO: Term = Term { linear: Linear(0), constant: 0 };

    pub fn known(self) -> Option<i64> {
        (self.linear == Linear(0)).then_some(self.constant)
    }

    pub fn plus(self, amount: i64) -> Term {
        Term { linear: self.linear, constant: self.constant.wrapping_add(amount) }
    }
}

impl Default for Terms {
    fn default() -> Terms {
        let mut sums = Interner::default();
        sums.intern(Parts::new());
        Terms { symbols: Vec::new(), by_origin: HashTable::new(), sums }
    }
}

impl Terms {
    pub fn symbol(&mut self, origin: Origin) -> Term {
        let next = Symbol(self.symbols.len() as u32);
        let symbol = if origin == Origin::Fresh {
            next
        } else {
            let hash = FxBuildHasher.hash_one(&origin);
            let is_it = |it: &(u64, Symbol)| it.0 == hash && self.symbols[it.1.0 as usize].origin == origin;
            self.by_origin.entry(hash, is_it, |it| it.0).or_insert((hash, next)).get().1
        };
        if symbol == next {
            self.symbols.push(SymbolData {
                traits: self.inherited_traits(&origin),
                origin,
                alone: [(symbol, 1)],
            });
        }
        Term { linear: self.alone(symbol), constant: 0 }
    }

    fn sum(&mut self, parts: Parts) -> Linear {
        if let [(symbol, 1)] = parts[..] { self.alone(symbol) } else { Linear(self.sums.intern(parts)) }
    }

    fn inherited_traits(&self, origin: &Origin) -> Traits {
        match origin {
            Origin::Apply(_, operands) => Traits {
                is_shared: operands.iter().all(|&operand| self.is_shared(operand)),
                differs_across: operands.iter().find_map(|&operand| self.differs_across(operand)),
            },
            Origin::Stored { address, epoch } => Traits {
                is_shared: self.is_shared(*epoch) && self.is_shared(address.offset),
                differs_across: self.differs_across(*epoch),
            },
            Origin::Rank(communicator) => Traits { is_shared: false, differs_across: Some(*communicator) },
            Origin::Size(_) | Origin::Setting(_) | Origin::Constant(_) => {
                Traits { is_shared: true, differs_across: None }
            }
            Origin::Address(_) | Origin::Handle(_) | Origin::Fresh => Traits::default(),
        }
    }

    pub fn fresh(&mut self) -> Term {
        self.symbol(Origin::Fresh)
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.symbol(Origin::Apply(operator, operands.into()))
    }

    pub fn named(&mut self, name: &str, operands: &[Term]) -> Term {
        self.apply(Operator::Named(name.into()), operands)
    }

    pub fn parts(&self, linear: Linear) -> &[(Symbol, i64)] {
        if linear.0 & ALONE == 0 {
            self.sums.get(linear.0)
        } else {
            &self.symbols[(linear.0 ^ ALONE) as usize].alone
        }
    }

    pub fn origin(&self, symbol: Symbol) -> &Origin {
        &self.symbols[symbol.0 as usize].origin
    }

    /// The sum that is just `symbol`.
    pub fn alone(&self, symbol: Symbol) -> Linear {
        Linear(symbol.0 | ALONE)
    }

    /// The origin of a term that is one symbol.
    pub fn sole_origin(&self, term: Term) -> Option<&Origin> {
        match *self.parts(term.linear) {
            [(symbol, 1)] if term.constant == 0 => Some(self.origin(symbol)),
            _ => None,
        }
    }

    /// Whether a symbol that `accept` takes occurs in the term, or in the operands of its symbols.
    pub fn mentions(&self, term: Term, accept: &impl Fn(&Origin) -> bool) -> bool {
        fn search(terms: &Terms, term: Term, accept: &impl Fn(&Origin) -> bool, depth: u8) -> bool {
            terms.parts(term.linear).iter().any(|&(symbol, _)| match terms.origin(symbol) {
                origin if accept(origin) => true,
                Origin::Apply(_, all) if depth > 0 => {
                    all.iter().any(|&it| search(terms, it, accept, depth - 1))
                }
                _ => false,
            })
        }
        search(self, term, accept, 4)
    }

    /// Whether it is made of one rank and its communicator's size, and nothing else.
    pub fn is_about_ranks(&self, term: Term) -> bool {
        let origins = self.parts(term.linear).iter().map(|&(symbol, _)| self.origin(symbol));
        origins.clone().all(|it| matches!(it, Origin::Rank(_) | Origin::Size(_)))
            && origins.filter(|it| matches!(it, Origin::Rank(_))).count() == 1
    }

    pub fn depends_on_input(&self, term: Term) -> bool {
        self.mentions(term, &|origin| {
            matches!(origin, Origin::Stored { .. } | Origin::Fresh | Origin::Setting(_) | Origin::Constant(_))
        })
    }

    pub fn is_shared(&self, term: Term) -> bool {
        self.parts(term.linear).iter().all(|(symbol, _)| self.symbols[symbol.0 as usize].traits.is_shared)
    }

    /// Notes that other ranks now hold this very term.
    pub fn share(&mut self, term: Term) {
        for (symbol, _) in Parts::from_slice(self.parts(term.linear)) {
            self.symbols[symbol.0 as usize].traits.is_shared = true;
        }
    }

    pub fn differs_across(&self, term: Term) -> Option<Term> {
        self.parts(term.linear)
            .iter()
            .find_map(|(symbol, _)| self.symbols[symbol.0 as usize].traits.differs_across)
    }

    /// `a + factor * b`.
    pub fn add_scaled(&mut self, a: Term, factor: i64, b: Term) -> Term {
        let constant = a.constant.wrapping_add(b.constant.wrapping_mul(factor));
        if b.known().is_some() {
            return Term { linear: a.linear, constant };
        }
        let mut parts = Parts::from_slice(self.parts(a.linear));
        for &(symbol, coefficient) in self.parts(b.linear) {
            let coefficient = coefficient.wrapping_mul(factor);
            match parts.binary_search_by_key(&symbol, |part| part.0) {
                Ok(at) => parts[at].1 = parts[at].1.wrapping_add(coefficient),
                Err(at) => parts.insert(at, (symbol, coefficient)),
            }
        }
        parts.retain(|part| part.1 != 0);
        if parts.len() > MAX_PARTS {
            return self.apply(Operator::Binary(BinaryOp::Add), &[a, factor.into(), b]);
        }
        Term { linear: self.sum(parts), constant }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.add_scaled(a, 1, b)
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.add_scaled(a, -1, b)
    }

    /// Multiplies out, so that `(i + 1) * n` is `i * n + n`.
    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let mut product = self.add_scaled(Term::ZERO, a.constant, b);
        product = self.add_scaled(product, b.constant, Term { constant: 0, ..a });
        if a.known().is_some() || b.known().is_some() {
            return product;
        }
        let ((left, left_factor), (right, right_factor)) =
            (self.primitive(a.linear), self.primitive(b.linear));
        let factors = [left.min(right), left.max(right)].map(|linear| Term { linear, constant: 0 });
        let symbol = self.apply(Operator::Binary(BinaryOp::Multiply), &factors);
        self.add_scaled(product, left_factor.wrapping_mul(right_factor), symbol)
    }

    /// Splits a sum into a factor and a sum that starts positive and has no common divisor.
    pub fn primitive(&mut self, linear: Linear) -> (Linear, i64) {
        let parts = self.parts(linear);
        let divisor = parts.iter().fold(0, |divisor, part| gcd(divisor, part.1.unsigned_abs()));
        let factor = i64::try_from(divisor).unwrap_or(1) * parts.first().map_or(0, |part| part.1.signum());
        if matches!(factor, 0 | 1) {
            return (linear, 1);
        }
        let reduced = parts.iter().map(|&(symbol, coefficient)| (symbol, coefficient.wrapping_div(factor)));
        let reduced = reduced.collect();
        (self.sum(reduced), factor)
    }

    pub fn not(&mut self, truth: Term) -> Term {
        self.subtract(1.into(), truth)
    }

    /// Reads a term as `base + factor * test`, where `test` is 0 or 1.
    pub fn as_test(&self, term: Term) -> Option<(Operator, Term, i64)> {
        let [(symbol, factor)] = *self.parts(term.linear) else { return None };
        match self.origin(symbol) {
            Origin::Apply(test @ (Operator::IsZero | Operator::IsNotPositive), on) => {
                Some((*test, on[0], factor))
            }
            _ => None,
        }
    }

    pub fn is_zero(&mut self, term: Term) -> Term {
        self.test(Operator::IsZero, term, |value| value == 0)
    }

    pub fn is_not_positive(&mut self, term: Term) -> Term {
        self.test(Operator::IsNotPositive, term, |value| value <= 0)
    }

    /// Gives each test one spelling, so that `a < b` and `b <= a` are known as opposites.
    fn test(&mut self, test: Operator, term: Term, holds: fn(i64) -> bool) -> Term {
        if let Some(value) = term.known() {
            return i64::from(holds(value)).into();
        }
        let (linear, factor) = self.primitive(term.linear);
        if self.as_test(term).is_some() {
            let [off, on] =
                [term.constant, term.constant.wrapping_add(factor)].map(|it| i64::from(holds(it)));
            return self.add_scaled(off.into(), on - off, Term { linear, constant: 0 });
        }
        match test {
            Operator::IsZero if term.constant.wrapping_rem(factor) != 0 => Term::ZERO,
            Operator::IsZero => {
                self.apply(test, &[Term { linear, constant: term.constant.wrapping_div(factor) }])
            }
            _ if factor < 0 => {
                let opposite = self.not(term);
                let opposite = self.is_not_positive(opposite);
                self.not(opposite)
            }
            _ => {
                let constant = term.constant.wrapping_neg().div_euclid(factor).wrapping_neg();
                self.apply(test, &[Term { linear, constant }])
            }
        }
    }

    pub fn is_true(&mut self, term: Term) -> Term {
        let is_zero = self.is_zero(term);
        self.not(is_zero)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        use BinaryOp::*;
        match (op, a.known(), b.known()) {
            (Add, ..) => self.add(a, b),
            (Subtract, ..) => self.subtract(a, b),
            (Multiply, ..) => self.multiply(a, b),
            (Greater, ..) => self.binary(Less, b, a),
            (GreaterEqual, ..) => self.binary(LessEqual, b, a),
            (Less, ..) => self.binary(LessEqual, a.plus(1), b),
            (LessEqual | Equal | NotEqual, ..) => {
                let difference = self.subtract(a, b);
                match op {
                    LessEqual => self.is_not_positive(difference),
                    Equal => self.is_zero(difference),
                    _ => self.is_true(difference),
                }
            }
            (And | Or, ..) => {
                let (a, b) = (self.is_true(a), self.is_true(b));
                let sum = self.add(a, b);
                self.binary(GreaterEqual, sum, if op == And { 2 } else { 1 }.into())
            }
            (_, Some(a), Some(b)) if let Some(result) = fold(op, a, b) => result.into(),
            (Divide | Remainder | Modulo | BitAnd, Some(0), _) => Term::ZERO,
            (ShiftLeft, _, Some(bits @ 0..32)) => self.multiply(a, (1 << bits).into()),
            (Divide, _, Some(divisor)) if let Some(quotient) = self.divide_exactly(a, divisor) => quotient,
            _ => self.apply(Operator::Binary(op), &[a, b]),
        }
    }

    pub fn divide_exactly(&mut self, term: Term, divisor: i64) -> Option<Term> {
        let (linear, factor) = self.primitive(term.linear);
        let divides = |number: i64| number.checked_rem(divisor) == Some(0);
        (divides(term.constant) && (term.known().is_some() || divides(factor))).then(|| {
            self.add_scaled((term.constant / divisor).into(), factor / divisor, Term { linear, constant: 0 })
        })
    }

    /// `then` if `truth`, which is 0 or 1, and else `otherwise`.
    pub fn select(&mut self, truth: Term, then: Term, otherwise: Term) -> Term {
        match truth.known() {
            Some(0) => otherwise,
            Some(_) => then,
            None if then.linear == otherwise.linear => {
                self.add_scaled(otherwise, then.constant.wrapping_sub(otherwise.constant), truth)
            }
            None => self.apply(Operator::Either, &[then, otherwise, truth]),
        }
    }
}

/// The operators that linear terms cannot express, on numbers.
pub(super) fn fold(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    match op {
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::Divide => a.checked_div(b),
        BinaryOp::Remainder => a.checked_rem(b),
        BinaryOp::Modulo => a.checked_rem(b)?.checked_add(b)?.checked_rem(b),
        BinaryOp::Power => a.checked_pow(b.try_into().ok()?),
        BinaryOp::Min => Some(a.min(b)),
        BinaryOp::Max => Some(a.max(b)),
        BinaryOp::ShiftLeft => a.checked_shl(b.try_into().ok()?),
        BinaryOp::ShiftRight => a.checked_shr(b.try_into().ok()?),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        _ => None,
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
