//! Lowers the statements that hold no others and that jump nowhere, but for the `err=` of an I/O statement.

use tree_sitter::Node;

use super::{Lowering, children, unknown};
use crate::ir::*;
use crate::syntax::fortran::pieces::Piece;
use crate::syntax::fortran::statement::{Construct, Statement};
use crate::syntax::fortran::text;
use crate::syntax::{Language, idioms::idiom_of};

impl<'a> Lowering<'a> {
    pub(super) fn action(&mut self, statement: &Statement<'a>) {
        let span = self.span(statement.text);
        let lowered =
            self.node(Piece::Action(statement.text)).and_then(|node| self.parsed_action(node, span));
        if lowered.is_none() {
            self.builder.emit(Op::Opaque, span);
        }
    }

    /// The header that defines a check macro is often made by the build. `CHECK(f(x))` is read as `call f(x)`,
    /// and `CHECK(ierr)` as doing nothing, since only a failed call makes it leave.
    pub(super) fn unknown_macro(&mut self, statement: &'a str) {
        let understood = text::application(statement).and_then(|(name, argument)| {
            if text::is_name(argument) {
                return (argument.contains("err") && ["chk", "check"].iter().any(|it| name.contains(it)))
                    .then_some(());
            }
            text::application(argument)
                .filter(|(callee, _)| self.symbol(callee).is_none_or(|it| it.shape.is_none()))?;
            let call = self.node(Piece::Expression(argument))?;
            self.subroutine_call(call, None, self.span(argument))
        });
        if understood.is_none() {
            self.builder.emit(Op::Opaque, self.span(statement));
        }
    }

    fn parsed_action(&mut self, node: Node<'a>, span: Span) -> Option<()> {
        let idiom = idiom_of(Language::Fortran, node, &self.parsed?.pieces.text);
        match (idiom, node.kind()) {
            (_, "subroutine_call") => self.subroutine_call(node, idiom, span)?,
            (_, "assignment_statement") => self.assignment(node, span)?,
            (Some(Idiom::Point), "nullify_statement") => {
                for target in self.items(node) {
                    self.builder.emit(Op::Point { target, value: Expr::integer(0, span) }, span);
                }
            }
            (Some(Idiom::Point), _) => self.pointer_assignment(node, span)?,
            (Some(Idiom::Exit), _) => self.stop(node, span),
            (Some(Idiom::Allocate | Idiom::Release), _) => {
                self.allocation(node, idiom == Some(Idiom::Release), span)?
            }
            (Some(Idiom::Read | Idiom::Input | Idiom::Write), _) => self.input_output(node, idiom, span),
            _ => return None,
        }
        Some(())
    }

    fn subroutine_call(&mut self, node: Node<'a>, idiom: Option<Idiom>, span: Span) -> Option<()> {
        let head = node.named_child(0)?;
        let list = children(node).into_iter().rfind(|it| it.kind() == "argument_list");
        let callee = self.callee(head);
        let arguments = list.map(|list| self.arguments(list)).unwrap_or_default();
        // A project's own `abort` is not the intrinsic.
        let op = match idiom.filter(|_| !self.is_procedure(self.text(head))) {
            Some(Idiom::Exit) if self.text(head) == "abort" => Op::Exit(Some(Expr::integer(1, span))),
            Some(Idiom::Exit) => Op::Exit(arguments.into_iter().next().map(|it| it.value)),
            // `c_f_pointer` gives the pointer bounds of its own, as `p(1:n) => a` does.
            Some(Idiom::Point)
                if let [address, pointer @ Argument { keyword: None, .. }, ..] = &arguments[..] =>
            {
                let target = Expr::new(ExprKind::Element(Box::new(pointer.value.clone()), Vec::new()), span);
                Op::Point { target, value: Expr::new(ExprKind::Deref(Box::new(address.value.clone())), span) }
            }
            idiom => Op::Call(Box::new(Call { callee, arguments, result: None, idiom })),
        };
        self.builder.emit(op, span);
        Some(())
    }

    fn assignment(&mut self, node: Node<'a>, span: Span) -> Option<()> {
        let right = node.child_by_field_name("right")?;
        // `status = post(request)` may call a library, which then takes over its arguments.
        let is_foreign =
            |(name, arguments)| self.is_foreign(name) && text::split_once(arguments, ":").is_none();
        let mut value = match children(right)[..] {
            [head, list]
                if right.kind() == "call_expression"
                    && text::application(self.text(right)).is_some_and(is_foreign) =>
            {
                self.function_call(head, list, self.node_span(right))
            }
            _ => self.expression(right),
        };
        let target = self.place(node.child_by_field_name("left")?);
        if self.constructs.iter().any(|it| it.construct == Construct::Where) {
            value = Expr::new(ExprKind::Computed("where".into(), vec![value]), span);
        }
        self.builder.emit(Op::Assign { target, value }, span);
        Some(())
    }

    /// Lowers what is assigned to, which is a variable even if a function has its name.
    fn place(&mut self, node: Node<'a>) -> Expr {
        match children(node)[..] {
            [head, list] if node.kind() == "call_expression" => {
                let base = self.expression(head);
                self.element(base, list, self.node_span(node))
            }
            _ => self.expression(node),
        }
    }

    fn pointer_assignment(&mut self, node: Node<'a>, span: Span) -> Option<()> {
        let (left, mut value) = (node.named_child(0)?, self.expression(node.named_child(1)?));
        let remapped = left.named_child(0).filter(|_| left.kind() == "call_expression");
        if remapped.is_some() {
            // The IR has no way to give a pointer bounds of its own.
            value.kind = ExprKind::Unknown;
        }
        let target = self.expression(remapped.unwrap_or(left));
        self.builder.emit(Op::Point { target, value }, span);
        Some(())
    }

    fn stop(&mut self, node: Node<'a>, span: Span) {
        let code = node.named_child(0).map(|code| self.expression(code));
        let status = match code {
            _ if self.text(node).starts_with("error") => Some(Expr::integer(1, span)),
            Some(Expr { kind: ExprKind::Literal(..), .. }) => None,
            code => code,
        };
        self.builder.emit(Op::Exit(status), span);
    }

    fn allocation(&mut self, node: Node<'a>, is_release: bool, span: Span) -> Option<()> {
        let (options, mut objects): (Vec<_>, Vec<_>) =
            children(node).into_iter().partition(|it| it.kind() == "keyword_argument");
        objects.retain(|&it| Some(it) != node.child_by_field_name("type"));
        let option =
            |name| options.iter().find(|it| text::keyword_and_value(self.text(**it)).0 == Some(name));
        let (source, status) = (option("source").copied(), option("stat").copied());
        let source = source.and_then(|it| self.field(it, "value"));
        for object in objects {
            let op = if is_release {
                Op::Release(self.expression(object))
            } else {
                let (target, ty) = self.allocated(object)?;
                Op::Allocate { target, ty, init: source.clone().map_or(Init::Default, Init::Value) }
            };
            self.builder.emit(op, span);
        }
        if let Some(target) = status.and_then(|it| self.field(it, "value")) {
            self.builder.emit(Op::Assign { target, value: Expr::integer(0, span) }, span);
        }
        Some(())
    }

    fn allocated(&mut self, object: Node<'a>) -> Option<(Expr, Type)> {
        match object.kind() {
            "coarray_allocation" => return Some((self.allocated(object.named_child(0)?)?.0, Type::Unknown)),
            "sized_allocation" => {}
            _ => return Some((self.expression(object), Type::Unknown)),
        }
        let target = self.expression(object.named_child(0)?);
        let dimension = |node: Node<'a>| {
            let (lower, upper) = match self.subscript(node) {
                Subscript::At(last) => (None, Some(last)),
                Subscript::Range { first, last, .. } => (first, last),
            };
            let lower = lower.unwrap_or_else(|| Expr::integer(1, target.span));
            Dimension { lower, upper: upper.map_or(Bound::Unstated, Bound::Last) }
        };
        let dimensions = children(object.named_child(1)?).into_iter().map(dimension).collect();
        Some((target, Type::Array { element: Box::default(), dimensions }))
    }

    fn input_output(&mut self, node: Node<'a>, idiom: Option<Idiom>, span: Span) {
        let (mut written, mut labels) = (Vec::new(), Vec::new());
        for part in children(node) {
            match (part.kind(), text::keyword_and_value(self.text(part))) {
                ("input_item_list" | "output_item_list", _) => {
                    let items = self.items(part);
                    self.builder.emit(
                        if idiom == Some(Idiom::Input) { Op::Input(items) } else { Op::Read(items) },
                        span,
                    );
                }
                ("unit_identifier", (_, unit))
                    if node.kind() == "write_statement" && self.is_string(unit) =>
                {
                    written.extend(part.named_child(0));
                }
                ("keyword_argument", (Some("err" | "end" | "eor"), label)) => labels.push(label),
                ("keyword_argument", (Some(keyword), _)) if is_result(keyword, node) => {
                    written.extend(part.child_by_field_name("value"));
                }
                _ => {}
            }
        }
        for target in written {
            let target = self.expression(target);
            self.builder.emit(Op::Assign { target, value: unknown(span) }, span);
        }
        for label in labels {
            self.goto_if(unknown(self.span(label)), label, span);
        }
    }

    fn is_string(&self, variable: &'a str) -> bool {
        let symbol = text::name(variable).and_then(|(name, _)| self.symbol(name));
        symbol.and_then(|it| it.ty).is_some_and(|ty| ty.starts_with("character"))
    }
}

/// Whether an I/O statement stores a value in the specifier `keyword`.
fn is_result(keyword: &str, statement: Node) -> bool {
    matches!(keyword, "iostat" | "iomsg" | "newunit" | "size")
        || statement.kind() == "inquire_statement" && !matches!(keyword, "unit" | "file")
}
