//! Evaluates expressions.

use smallvec::SmallVec;

use crate::exec::model::*;
use crate::exec::{EventKind, Machine};
use crate::ir::{BinaryOp, Expr, ExprKind, Name, Span, Type, UnaryOp};
use crate::mpi::Meaning;

impl<'p> Machine<'p> {
    pub(in crate::exec) fn eval(&mut self, expr: &'p Expr) -> Value<'p> {
        let operand = self.operand(expr);
        self.value_of(operand, expr.span)
    }

    pub(in crate::exec) fn value_of(&mut self, operand: Operand<'p>, span: Span) -> Value<'p> {
        match operand {
            Operand::Place(place) => self.load(place, span),
            Operand::Value(value) => value,
        }
    }

    pub(super) fn term(&mut self, expr: &'p Expr) -> Term {
        let value = self.eval(expr);
        self.term_of(value)
    }

    /// The place that an expression names. A mere value gets a place about which nothing is known.
    pub(super) fn place(&mut self, expr: &'p Expr) -> Place {
        match self.operand(expr) {
            Operand::Place(place) => place,
            Operand::Value(value) => {
                let term = self.term_of(value);
                let holder = self.terms.named("holder", &[term]);
                self.dereference(Value::Number(holder))
            }
        }
    }

    /// A Fortran pointer or allocatable stands for its target.
    pub(in crate::exec) fn operand(&mut self, expr: &'p Expr) -> Operand<'p> {
        match self.operand_itself(expr) {
            Operand::Place(place) => Operand::Place(self.target_of(place)),
            value => value,
        }
    }

    pub(super) fn operand_itself(&mut self, expr: &'p Expr) -> Operand<'p> {
        Operand::Place(match &expr.kind {
            ExprKind::Local(local) if self.names.outer_file.is_none() => {
                let (place, variable) = (self.local(*local), &self.frame().function.locals[local.0]);
                if variable.static_name.is_some() {
                    self.recall_rank(place, variable.name, None);
                }
                place
            }
            ExprKind::Name(name) => return self.resolve_name(*name),
            ExprKind::Field(base, name) => {
                let base = self.place(base);
                self.field(base, *name)
            }
            ExprKind::Index(base, index) => {
                let (first, index) = (self.first_element(base), self.term(index));
                self.advance(first, index)
            }
            ExprKind::Element(base, subscripts) => {
                let array = self.place(base);
                self.subscript(array, subscripts)
            }
            ExprKind::Deref(pointer) => self.first_element(pointer),
            ExprKind::Literal(text, ty @ (Type::Array { .. } | Type::Pointer(_)))
                if !self.has_array_values() =>
            {
                let ty = self.resolve_type(ty);
                let region = self.regions.of_root(Root::Global(*text, None));
                let first = if let TypeData::Pointer(target) = self.types.get(ty) {
                    *target
                } else {
                    self.types.scalar(ty)
                };
                self.names.constants.insert(region);
                return Operand::Value(Value::Pointer(Place::start_of(region, first)));
            }
            ExprKind::Move(inner) => return self.operand(inner),
            ExprKind::Select(parts) => return self.select(parts),
            _ => return Operand::Value(self.compute(expr)),
        })
    }

    /// What a pointer, an array or a container points to or starts with.
    pub(super) fn first_element(&mut self, expr: &'p Expr) -> Place {
        let operand = self.operand(expr);
        match operand.place().map(|place| (place, self.types.get(place.ty))) {
            Some((place, &TypeData::Array { element, .. })) => place.with_type(element),
            Some((place, TypeData::Container { .. })) => self.elements(place),
            Some((place, TypeData::Record(_))) => {
                // Its own methods reach the elements by another route, so what is written here is not relied on.
                let cell = self.hidden_field(place, "#elements");
                let base = self.terms.symbol(Origin::Address(cell.region));
                let pointer = self.terms.named("elements", &[base]);
                let first = self.dereference(Value::Number(pointer));
                self.names.blurred.insert(first.address.region);
                first
            }
            _ => {
                let pointer = self.value_of(operand, expr.span);
                self.dereference(pointer)
            }
        }
    }

    pub(in crate::exec) fn advance(&mut self, place: Place, count: Term) -> Place {
        let stride = self.types.bytes(&mut self.terms, place.ty);
        let distance = self.terms.multiply(count, stride);
        let offset = self.terms.add(place.address.offset, distance);
        Place { address: Address { offset, ..place.address }, ..place }
    }

    fn select(&mut self, [condition, then, otherwise]: &'p [Expr; 3]) -> Operand<'p> {
        let truth = self.truth(condition);
        if let Some(outcome) = self.decide(truth) {
            return self.operand(if outcome { then } else { otherwise });
        }
        // Only one of the two is read.
        let was_skimming = std::mem::replace(&mut self.is_skimming, true);
        let [a, b] = [then, otherwise].map(|arm| self.eval(arm));
        self.is_skimming = was_skimming;
        Operand::Value(match (a, b) {
            _ if a == b => a,
            (Value::Pointer(place), Value::ZERO) | (Value::ZERO, Value::Pointer(place)) => {
                self.nullable.insert(place.address.region);
                Value::Pointer(place)
            }
            _ => {
                [a, b].into_iter().for_each(|value| self.let_escape(value));
                let (a, b) = (self.term_of(a), self.term_of(b));
                Value::Number(self.terms.select(truth, a, b))
            }
        })
    }

    /// A term that is 1 where the condition holds, and 0 elsewhere.
    pub(super) fn truth(&mut self, condition: &'p Expr) -> Term {
        let term = self.term(condition);
        self.terms.is_true(term)
    }

    fn compute(&mut self, expr: &'p Expr) -> Value<'p> {
        let term = match &expr.kind {
            ExprKind::Integer(value) => (*value).into(),
            ExprKind::Constant(constant) => return constant_value(constant),
            ExprKind::Literal(text, _) => self.terms.apply(Operator::Named(*text), &[]),
            ExprKind::Setting(name) => self.terms.symbol(Origin::Setting(*name)),
            ExprKind::Computed(name, operands) => self.combine(*name, operands.iter()),
            ExprKind::List(items) => self.combine("list".into(), items.iter().map(|(_, item)| item)),
            ExprKind::This if let Some(this) = self.this() => return Value::Pointer(this),
            ExprKind::Lambda(index) if self.names.outer_file.is_none() => {
                return Value::Function(ByAddress(&self.frame().function.lambdas[*index]));
            }
            ExprKind::AddressOf(inner) => return self.address_of(inner),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => {
                let (a, b) = self.sides(*op, left, right, expr.span);
                return self.binary(*op, a, b);
            }
            ExprKind::Cast(ty, operand) => {
                let (value, ty) = (self.eval(operand), self.resolve_type(ty));
                return self.convert(value, ty);
            }
            ExprKind::SizeOfType(ty) => {
                let ty = self.resolve_type(ty);
                self.size_of(ty)
            }
            ExprKind::Inquiry(inquiry, operand, dimension) => {
                self.inquire(*inquiry, operand, dimension.as_deref(), expr.span)
            }
            _ => self.terms.fresh(),
        };
        Value::Number(term)
    }

    fn address_of(&mut self, expr: &'p Expr) -> Value<'p> {
        match self.operand(expr) {
            Operand::Place(place) => Value::Pointer(place),
            Operand::Value(function @ Value::Function(_)) => function,
            Operand::Value(_) => self.unknown(),
        }
    }

    fn combine(&mut self, name: Name, operands: impl Iterator<Item = &'p Expr>) -> Term {
        let mut terms = SmallVec::<[Term; 4]>::new();
        for operand in operands {
            let value = self.eval(operand);
            self.let_escape(value);
            terms.push(self.term_of(value));
        }
        self.terms.apply(Operator::Named(name), &terms)
    }

    fn unary(&mut self, op: UnaryOp, operand: &'p Expr) -> Term {
        let term = self.term(operand);
        let negated = self.terms.subtract(Term::ZERO, term);
        match op {
            UnaryOp::Negate => negated,
            UnaryOp::Not => self.terms.is_zero(term),
            UnaryOp::Complement => negated.plus(-1),
            UnaryOp::Abs => self.terms.binary(BinaryOp::Max, term, negated),
        }
    }

    pub(super) fn sides(
        &mut self,
        op: BinaryOp,
        left: &'p Expr,
        right: &'p Expr,
        whole: Span,
    ) -> (Value<'p>, Value<'p>) {
        let a = self.eval(left);
        let is_settled = matches!((op, a.known()), (BinaryOp::And, Some(0)) | (BinaryOp::Or, Some(1)));
        let b = if is_settled { a } else { self.eval(right) };
        if matches!(op, BinaryOp::Add | BinaryOp::Multiply | BinaryOp::Divide) {
            self.expect_number(a, left, whole);
            self.expect_number(b, right, whole);
        }
        (a, b)
    }

    pub(in crate::exec) fn expect_number(&mut self, value: Value, operand: &'p Expr, within: Span) {
        if let Value::Constant(datatype) = value
            && let Meaning::Datatype(_) = datatype.meaning
        {
            self.emit(EventKind::DatatypeAsNumber { datatype, operand, within });
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value<'p>, b: Value<'p>) -> Value<'p> {
        use BinaryOp::*;
        match (op, a, b) {
            (Add, Value::Pointer(place), Value::Number(count))
            | (Add, Value::Number(count), Value::Pointer(place)) => {
                Value::Pointer(self.advance(place, count))
            }
            (Subtract, Value::Pointer(place), Value::Number(count)) => {
                let back = self.terms.subtract(Term::ZERO, count);
                Value::Pointer(self.advance(place, back))
            }
            (Subtract, Value::Pointer(place), Value::Pointer(_)) => {
                let (a, b) = (self.term_of(a), self.term_of(b));
                let (bytes, stride) =
                    (self.terms.subtract(a, b), self.types.bytes(&mut self.terms, place.ty));
                Value::Number(self.terms.binary(Divide, bytes, stride))
            }
            (Equal | NotEqual, ..) if let Some(are_equal) = self.compare_handles(a, b) => {
                Value::integer((are_equal == (op == Equal)).into())
            }
            _ => {
                let (a, b) = (self.term_of(a), self.term_of(b));
                Value::Number(self.terms.binary(op, a, b))
            }
        }
    }

    fn compare_handles(&self, a: Value<'p>, b: Value<'p>) -> Option<bool> {
        // A constructor such as a split gives some ranks a null handle.
        let is_exact = |value| match value {
            Value::Constant(_) => true,
            _ => self.live_handle(value).is_some_and(|resource| !resource.may_be_null),
        };
        (is_exact(a) && is_exact(b)).then(|| a == b)
    }

    pub(super) fn has_array_values(&self) -> bool {
        self.frame().function.has_array_values
    }
}

pub(super) fn constant_value<'p>(constant: &'static crate::mpi::Constant) -> Value<'p> {
    if let Meaning::Integer(value) = constant.meaning {
        Value::integer(value)
    } else {
        Value::Constant(constant)
    }
}
