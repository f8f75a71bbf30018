//! Lowers expressions. Calls of functions that may have effects become instructions.

use tree_sitter::Node;

use super::types::string_type;
use super::{Lowering, children, unknown};
use crate::ir::*;
use crate::mpi::{self, Class};
use crate::syntax::fortran::pieces::Piece;
use crate::syntax::fortran::specification::Attributes;
use crate::syntax::fortran::text;

/// Each operator of a chain is a level, and a statement may have 255 continuation lines.
const MAX_DEPTH: usize = 1000;

/// Intrinsic functions whose result depends on the values of their arguments alone.
const OF_VALUES: &str = "abs achar acos adjustl adjustr aimag aint all alog alog10 amax1 amin1 amod anint any asin \
    atan atan2 btest c_associated ceiling char cmplx conjg cos cosh count cshift dabs dacos dasin datan datan2 dble \
    dcmplx dconjg dcos dexp dfloat dim dimag dlog dlog10 dmax1 dmin1 dmod dot_product dsign dsin dsqrt dtan eoshift \
    erf erfc exp findloc float floor iabs iachar iand ibclr ibits ibset ichar idint ieor ifix index int int8 ior \
    ishft isign isnan len_trim lge lgt lle llt log log10 logical matmul max max0 maxloc maxval merge min min0 \
    minloc minval mod modulo nint norm2 not pack popcnt product real repeat reshape scan selected_int_kind \
    selected_real_kind shiftl shiftr sign sin sinh sngl spread sqrt sum tan tanh transfer transpose trim unpack \
    verify";
/// Those that ask about their argument and do not read it.
const OF_PROPERTIES: &str = "allocated associated bit_size c_funloc c_loc c_sizeof digits epsilon huge \
    is_contiguous kind lbound len loc precision present range shape size sizeof storage_size tiny ubound";

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|other| other == name)
}

pub fn is_intrinsic(name: &str) -> bool {
    is_among(name, OF_VALUES) || is_among(name, OF_PROPERTIES)
}

impl<'a> Lowering<'a> {
    /// Lowers the expression that a slice of the unit's text holds.
    pub(super) fn value(&mut self, text: &'a str) -> Expr {
        match self.node(Piece::Expression(text)) {
            Some(node) => self.expression(node),
            None => self.unreadable(self.span(text)),
        }
    }

    fn unreadable(&mut self, span: Span) -> Expr {
        if self.is_executing {
            self.builder.emit(Op::Opaque, span);
        }
        unknown(span)
    }

    pub(super) fn expression(&mut self, node: Node<'a>) -> Expr {
        let span = self.node_span(node);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.context.exceed(span, MAX_DEPTH, "levels of nesting");
        }
        let kind = if self.depth <= MAX_DEPTH { self.expression_kind(node, span) } else { None };
        self.depth -= 1;
        kind.map_or_else(|| self.unreadable(span), |kind| Expr::new(kind, span))
    }

    pub(super) fn field(&mut self, node: Node<'a>, name: &str) -> Option<Expr> {
        Some(self.expression(node.child_by_field_name(name)?))
    }

    fn expression_kind(&mut self, node: Node<'a>, span: Span) -> Option<ExprKind> {
        let text = self.text(node);
        Some(match node.kind() {
            "identifier" => self.variable(text, span).kind,
            "number_literal" => number(text),
            "boolean_literal" => ExprKind::Integer(text.starts_with(".t").into()),
            "null_literal" => ExprKind::Integer(0),
            "string_literal" => {
                ExprKind::Literal(text.into(), string_type(text.len().saturating_sub(2), span))
            }
            "complex_literal" => {
                ExprKind::Literal(text.into(), Type::Basic { class: Class::Complex, bytes: None })
            }
            "parenthesized_expression" => self.expression(node.named_child(0)?).kind,
            "derived_type_member_expression" => {
                let base = self.expression(node.named_child(0)?);
                ExprKind::Field(Box::new(base), self.text(node.named_child(1)?).into())
            }
            "call_expression" => self.application(node, span)?,
            "array_literal" if text.contains('=') => ExprKind::Computed("array".into(), self.items(node)),
            "array_literal" => {
                ExprKind::List(self.items(node).into_iter().map(|item| (None, item)).collect())
            }
            "coarray_expression" | "conditional_expression" | "assumed_size" => ExprKind::Unknown,
            _ => self.operation(node)?,
        })
    }

    fn operation(&mut self, node: Node<'a>) -> Option<ExprKind> {
        let operator = self.text(node.child_by_field_name("operator")?);
        if let Some(operand) = self.field(node, "argument") {
            return Some(match (operator, &operand.kind) {
                ("+", _) => operand.kind,
                ("-", ExprKind::Integer(value)) => ExprKind::Integer(value.wrapping_neg()),
                ("-", _) => ExprKind::Unary(UnaryOp::Negate, Box::new(operand)),
                (".not.", _) => ExprKind::Unary(UnaryOp::Not, Box::new(operand)),
                _ => ExprKind::Computed(operator.into(), vec![operand]),
            });
        }
        let (left, right) = (self.field(node, "left")?, self.field(node, "right")?);
        Some(match binary_operator(operator) {
            Some(op) => Expr::binary(op, left, right).kind,
            None => ExprKind::Computed(operator.into(), vec![left, right]),
        })
    }

    /// The items of an array constructor or an I/O list. An implied loop gives its items at unknown subscripts.
    pub(super) fn items(&mut self, list: Node<'a>) -> Vec<Expr> {
        let (mut items, outer) = (Vec::new(), self.implied_variables.len());
        let mut pending = vec![(list, outer)];
        while let Some((node, variables)) = pending.pop() {
            self.implied_variables.truncate(variables);
            if node == list || node.kind() == "implied_do_loop_expression" {
                let mut parts = children(node);
                let control = parts.pop_if(|it| it.kind() == "loop_control_expression");
                self.implied_variables
                    .extend(control.and_then(|it| it.named_child(0)).map(|it| self.text(it)));
                pending.extend(parts.into_iter().rev().map(|part| (part, self.implied_variables.len())));
            } else if !node.kind().ends_with("_type") {
                items.push(self.expression(node));
            }
        }
        self.implied_variables.truncate(outer);
        items
    }

    /// `a(i)`, `f(x)` and `a(i)(j:k)`.
    fn application(&mut self, node: Node<'a>, span: Span) -> Option<ExprKind> {
        let parts = children(node);
        let (&head, lists) = parts.split_first()?;
        let arguments = children(*lists.first()?);
        let has = |kind| arguments.iter().any(|it| it.kind() == kind);
        let is_call = arguments.is_empty()
            || has("keyword_argument")
            || head.kind() == "identifier" && !has("extent_specifier") && !self.is_array(self.text(head));
        let mut result =
            if is_call { self.function_call(head, lists[0], span) } else { self.expression(head) };
        for &list in lists.get(usize::from(is_call)..).filter(|lists| lists.len() <= 2)? {
            result = self.element(result, list, span);
        }
        Some(result.kind)
    }

    pub(super) fn element(&mut self, base: Expr, list: Node<'a>, span: Span) -> Expr {
        let subscripts = children(list).into_iter().map(|it| self.subscript(it)).collect();
        Expr::new(ExprKind::Element(Box::new(base), subscripts), span)
    }

    pub(super) fn subscript(&mut self, node: Node<'a>) -> Subscript {
        if node.kind() != "extent_specifier" {
            return Subscript::At(self.expression(node));
        }
        let (mut parts, mut colons) = ([None, None, None], 0);
        for child in node.children(&mut node.walk()) {
            match child.is_named() {
                true => parts[colons.min(2)] = Some(self.expression(child)),
                false => colons += 1,
            }
        }
        let [first, last, step] = parts;
        Subscript::Range { first, last, step }
    }

    pub(super) fn function_call(&mut self, head: Node<'a>, list: Node<'a>, span: Span) -> Expr {
        let name = self.text(head);
        let arguments = self.arguments(list);
        let is_external = self.symbol(name).is_some_and(|it| it.has(Attributes::EXTERNAL));
        let kind = if self.statement_functions.contains(&name) {
            ExprKind::Computed(name.into(), arguments.into_iter().map(|it| it.value).collect())
        } else if is_intrinsic(name) && !is_external {
            intrinsic(name, arguments, self.text(list), span)
        } else if self.is_executing {
            let callee = self.callee(head);
            return self.builder.call(callee, arguments, None, span);
        } else {
            ExprKind::Unknown
        };
        Expr::new(kind, span)
    }

    pub(super) fn callee(&mut self, head: Node<'a>) -> Callee {
        if head.kind() != "identifier" {
            let value = self.expression(head);
            let ExprKind::Field(object, name) = value.kind else { return Callee::Value(value) };
            return Callee::Method { object: *object, name };
        }
        let written = self.text(head);
        let name = self.original_name(written);
        let local = self.builder.lookup(written.into());
        let is_dummy = self.builder.function.parameters.iter().any(|it| Some(it.local) == local);
        if is_dummy
            || self
                .symbol(written)
                .is_some_and(|it| it.attributes.contains(Attributes::POINTER | Attributes::EXTERNAL))
        {
            return Callee::Value(self.expression(head));
        }
        match mpi::procedure_in_any_case(name) {
            Some(procedure) => Callee::Mpi(procedure, self.binding()),
            None => Callee::Named { scope: None, name: name.into() },
        }
    }

    pub(super) fn arguments(&mut self, list: Node<'a>) -> Vec<Argument> {
        let argument = |node: Node<'a>| {
            let keyword = node.child_by_field_name("name").map(|name| self.text(name).into());
            Argument { keyword, value: self.expression(node.child_by_field_name("value").unwrap_or(node)) }
        };
        children(list).into_iter().map(argument).collect()
    }
}

fn number(text: &str) -> ExprKind {
    let (digits, kind) = text.split_once('_').unwrap_or((text, ""));
    let value = match digits.split(['\'', '"']).collect::<Vec<_>>()[..] {
        ["z", digits, _] => i64::from_str_radix(digits, 16),
        ["o", digits, _] => i64::from_str_radix(digits, 8),
        ["b", digits, _] => i64::from_str_radix(digits, 2),
        _ => digits.parse(),
    };
    let bytes =
        if digits.contains('d') { Some(8) } else { text::number(kind).and_then(|it| it.0.try_into().ok()) };
    value.map_or_else(
        |_| ExprKind::Literal(text.into(), Type::Basic { class: Class::Real, bytes }),
        ExprKind::Integer,
    )
}

/// The operator of the IR for an operator or an intrinsic function of Fortran.
fn binary_operator(spelling: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match spelling {
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "**" => Power,
        ".and." => And,
        ".or." => Or,
        "==" | ".eq." | ".eqv." => Equal,
        "/=" | ".ne." | ".neqv." | ".xor." => NotEqual,
        "<" | ".lt." => Less,
        "<=" | ".le." => LessEqual,
        ">" | ".gt." => Greater,
        ">=" | ".ge." => GreaterEqual,
        "mod" => Remainder,
        "modulo" => Modulo,
        "min" | "min0" => Min,
        "max" | "max0" => Max,
        "iand" => BitAnd,
        "ior" => BitOr,
        "ieor" => BitXor,
        "shiftl" => ShiftLeft,
        "shiftr" => ShiftRight,
        _ => return None,
    })
}

/// `written` is the text of the arguments.
fn intrinsic(name: &str, mut arguments: Vec<Argument>, written: &str, span: Span) -> ExprKind {
    arguments.retain(|it| it.keyword.is_none_or(|keyword| keyword != "kind"));
    let is_in_order = arguments.iter().all(|it| it.keyword.is_none_or(|it| it == "dim" || it == "mask"));
    let values: Vec<_> = arguments.into_iter().map(|it| it.value).collect();
    let at = |position: usize| Box::new(values[position].clone());
    let inquire = |inquiry| ExprKind::Inquiry(inquiry, at(0), values.get(1).cloned().map(Box::new));
    match (name, if is_in_order { values.len() } else { 0 }) {
        (_, 2..=8) if let Some(op) = binary_operator(name) => {
            let first = *at(0);
            values.into_iter().skip(1).fold(first, |left, right| Expr::binary(op, left, right)).kind
        }
        ("abs" | "iabs", 1) => ExprKind::Unary(UnaryOp::Abs, at(0)),
        ("not", 1) => ExprKind::Unary(UnaryOp::Complement, at(0)),
        ("int", 1) => ExprKind::Cast(Type::INT, at(0)),
        ("int", 2) => ExprKind::Cast(Type::Basic { class: Class::Integer, bytes: None }, at(0)),
        ("merge", 3) => ExprKind::Select(Box::new([*at(2), *at(0), *at(1)])),
        ("ishft", 2) => match values[1].kind {
            ExprKind::Integer(by @ -63..0) => {
                ExprKind::Binary(BinaryOp::ShiftRight, at(0), Box::new(Expr::integer(-by, span)))
            }
            ExprKind::Unary(UnaryOp::Negate, ref by) => {
                ExprKind::Binary(BinaryOp::ShiftRight, at(0), by.clone())
            }
            _ => ExprKind::Binary(BinaryOp::ShiftLeft, at(0), at(1)),
        },
        ("size", 1 | 2) | ("len", 1) => inquire(Inquiry::Length),
        ("lbound", 2) => inquire(Inquiry::LowerBound),
        ("ubound", 2) => inquire(Inquiry::UpperBound),
        ("allocated" | "associated", 1) => inquire(Inquiry::IsBound),
        ("present", 1) => inquire(Inquiry::IsPresent),
        ("sizeof" | "c_sizeof", 1) => inquire(Inquiry::Bytes),
        ("c_loc" | "loc", 1) => ExprKind::AddressOf(at(0)),
        ("lbound" | "ubound" | "shape" | "size" | "associated" | "is_contiguous", _) => ExprKind::Unknown,
        _ if is_among(name, OF_PROPERTIES) => {
            ExprKind::Computed(Name::from(&[name, written].concat()), Vec::new())
        }
        _ => ExprKind::Computed(name.into(), values),
    }
}
