//! Calls, and what looks like one: casts, constructions, `new` and `delete`.

use super::declarations::into_arguments;
use super::types::{known_type, template_arguments};
use super::*;
use crate::mpi::{self, Binding};
use crate::syntax::c::prepare::UNNAMED;

impl Lowerer<'_> {
    pub(super) fn call(&mut self, node: Node, is_used: bool) -> Option<ExprKind> {
        let (function, list) = (without_parentheses(field(node, "function")?), field(node, "arguments")?);
        let callee = match function.kind() {
            "field_expression" if self.text(field(function, "field")?) == UNNAMED => {
                Callee::Value(self.value(function))
            }
            "field_expression" => {
                let name = self.qualified(field(function, "field")?).1.into();
                Callee::Method { object: self.object(function)?, name }
            }
            "identifier" if self.code.lookup(self.text(function).into()).is_some() => {
                Callee::Value(self.value(function))
            }
            "identifier" | "qualified_identifier" | "template_function" | "primitive_type" => {
                if let Some(value) = self.built_in(node, function, list) {
                    return Some(value);
                }
                self.named_callee(function)
            }
            _ => Callee::Value(self.value(function)),
        };
        let arguments =
            self.values(list).into_iter().map(|value| Argument { value, keyword: None }).collect();
        let idiom = if let Callee::Mpi(..) = callee { None } else { self.idiom(node) };
        let result = is_used.then(|| self.code.temporary(Type::Unknown, self.span(node)));
        self.emit(Op::Call(Box::new(Call { callee, arguments, result, idiom })), node);
        Some(result.map_or(ExprKind::Unknown, ExprKind::Local))
    }

    fn named_callee(&self, function: Node) -> Callee {
        let (scope, name) = self.qualified(function);
        let cxx = || match scope.filter(|_| self.is_in_mpi_namespace(function))? {
            "MPI" => mpi::cxx::function(name),
            class => mpi::cxx::method(mpi::cxx::class(class)?, name),
        };
        (mpi::procedure(name).map(|procedure| Callee::Mpi(procedure, Binding::C)))
            .or_else(|| cxx().map(|procedure| Callee::Mpi(procedure, Binding::Cxx)))
            .unwrap_or_else(|| Callee::Named { scope: scope.map(Name::from), name: name.into() })
    }

    /// Lowers the call if it is an operator, a cast or the construction of a library type.
    fn built_in(&mut self, node: Node, function: Node, list: Node) -> Option<ExprKind> {
        let (scope, name) = self.qualified(function);
        let is_standard = |this: &Self| match scope {
            Some(scope) => scope == "std",
            None => this.context.items(name.into()).is_empty(),
        };
        let boxed = |this: &mut Self, argument: Node| Box::new(this.value(argument));
        Some(match (name, &children(list)[..]) {
            ("static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast", &[operand]) => {
                ExprKind::Cast(self.ty(*template_arguments(function).first()?), boxed(self, operand))
            }
            ("__builtin_expect", &[value, _]) => self.value(value).kind,
            ("forward" | "ref" | "cref", &[value]) if scope == Some("std") => self.value(value).kind,
            ("move", &[value]) if is_standard(self) => ExprKind::Move(boxed(self, value)),
            ("abs" | "labs", &[value]) if is_standard(self) => {
                ExprKind::Unary(UnaryOp::Abs, boxed(self, value))
            }
            ("min" | "max", &[left, right]) if is_standard(self) => {
                let op = if name == "min" { BinaryOp::Min } else { BinaryOp::Max };
                ExprKind::Binary(op, boxed(self, left), boxed(self, right))
            }
            ("assert", &[condition]) => {
                self.either(condition, |this, holds| {
                    if !holds {
                        this.emit(Op::Exit(None), node);
                    }
                });
                ExprKind::Unknown
            }
            _ => {
                let ty = self.constructed_type(function)?;
                if self.idiom(node) == Some(Idiom::Allocate) {
                    return self.make_owner(node, ty, list);
                }
                let init = self.initializer(Some(list));
                self.construct(node, ty, init)
            }
        })
    }

    /// The type that `function` names, unless only the project can tell.
    fn constructed_type(&mut self, function: Node) -> Option<Type> {
        let name = self.qualified(function).1;
        let alias = self.aliases.get(&name.into()).map(|it| it.0.clone());
        alias.or_else(|| self.library_type(function)).or_else(|| known_type(name))
    }

    pub(super) fn compound_literal(&mut self, node: Node) -> Option<ExprKind> {
        let ty = self.ty(field(node, "type")?);
        let init = self.initializer(field(node, "value"));
        Some(self.construct(node, ty, init))
    }

    fn construct(&mut self, node: Node, ty: Type, init: Init) -> ExprKind {
        if matches!(ty, Type::Basic { .. } | Type::Pointer(_)) {
            let value = into_arguments(init).into_iter().next().unwrap_or(Expr::integer(0, self.span(node)));
            return ExprKind::Cast(ty, Box::new(value));
        }
        self.temporary(ty, init, node)
    }

    /// `std::make_unique<T>(a)` is `std::unique_ptr<T>(new T(a))`.
    fn make_owner(&mut self, node: Node, owner: Type, list: Node) -> Option<ExprKind> {
        let Type::Container { element, .. } = &owner else { return None };
        let (ty, init) = match &**element {
            Type::Array { element, .. } => {
                (self.array_of((**element).clone(), first_child(list)), Init::Default)
            }
            single => (single.clone(), self.initializer(Some(list))),
        };
        let pointer = self.allocate(node, ty, init);
        Some(self.temporary(owner, Init::Arguments(vec![pointer]), node))
    }

    pub(super) fn new_expression(&mut self, node: Node) -> Option<ExprKind> {
        let mut ty = self.ty(field(node, "type")?);
        let dimensions =
            std::iter::successors(field(node, "declarator"), |&it| child_of_kind(it, "new_declarator"));
        for dimension in dimensions.take(MAX_DEPTH).collect::<Vec<_>>().into_iter().rev() {
            ty = self.array_of(ty, field(dimension, "length"));
        }
        let init = self.initializer(field(node, "arguments"));
        let allocates = self.idiom(node) == Some(Idiom::Allocate);
        Some(if allocates { self.allocate(node, ty, init).kind } else { ExprKind::Unknown })
    }

    /// Gives a temporary that points to a new object.
    fn allocate(&mut self, node: Node, ty: Type, init: Init) -> Expr {
        let pointee = match &ty {
            Type::Array { element, .. } => element.clone(),
            single => Box::new(single.clone()),
        };
        let target = Expr::new(self.temporary(Type::Pointer(pointee), Init::Default, node), self.span(node));
        self.emit(Op::Allocate { target: target.clone(), ty, init }, node);
        target
    }

    pub(super) fn delete_expression(&mut self, node: Node) -> Option<ExprKind> {
        let pointer = self.value(first_child(node)?);
        if self.idiom(node) == Some(Idiom::Release) {
            self.emit(Op::Release(pointer), node);
        }
        Some(ExprKind::Unknown)
    }
}
