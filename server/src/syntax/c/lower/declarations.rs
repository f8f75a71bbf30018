//! Local variables.

use super::records::merge_types;
use super::*;

impl Lowerer<'_> {
    /// Gives the last local that it declares.
    pub(super) fn declaration(&mut self, node: Node) -> Option<LocalId> {
        if self.has_specifier(node, "extern") {
            return None;
        }
        let base = self.base_type(node);
        let mut last = None;
        for declarator in fields(node, "declarator") {
            let declared = self.declarator(base.clone(), Some(declarator));
            let (Some(name), None) = (declared.name, declared.parameters) else { continue };
            let value = declared.value.or(field(node, "value"));
            if name.kind() == "structured_binding_declarator" {
                self.initializer(value);
                self.declare_unknown(name, Type::Unknown);
                continue;
            }
            let local = self.add_local(name, declared.ty);
            if self.has_specifier(node, "static") {
                let Function { name: function, locals, .. } = &mut self.code.function;
                locals[local.0].static_name = Some(format!("{function}::{}", locals[local.0].name).into());
            }
            let mut init = self.initializer(value);
            if let Some(list) = value.filter(|it| it.kind().ends_with("_list"))
                && let Some(idiom) = self.idiom(node)
            {
                init = self.construct_by_call(node, list, init, idiom);
            }
            self.emit(Op::Declare(local, init), declarator);
            last = Some(local);
        }
        last
    }

    /// `std::thread t(f, a)` does what the call `std::thread(f, a)` does.
    fn construct_by_call(&mut self, declaration: Node, list: Node, init: Init, idiom: Idiom) -> Init {
        let name = field(declaration, "type").map_or("", |ty| self.qualified(ty).1).into();
        let arguments = into_arguments(init).into_iter().map(|value| Argument { value, keyword: None });
        let callee = Callee::Named { scope: Some("std".into()), name };
        Init::Value(self.code.call(callee, arguments.collect(), Some(idiom), self.span(list)))
    }

    /// A name that a block declares twice, in two arms of an `#if`, is one local.
    pub(super) fn add_local(&mut self, name: Node, ty: Type) -> LocalId {
        let text = Name::from(self.text(name));
        match self.code.lookup(text).filter(|local| local.0 >= self.body.block_start) {
            Some(local) => {
                merge_types(&mut self.code.function.locals[local.0].ty, &ty);
                local
            }
            None => self.code.add_local(text, ty, self.span(name)),
        }
    }

    /// Declares a name, or each name of a structured binding, with an unknown value.
    pub(super) fn declare_unknown(&mut self, names: Node, ty: Type) {
        for name in if names.child_count() == 0 { vec![names] } else { children(names) } {
            let local = self.add_local(name, ty.clone());
            self.emit(Op::Declare(local, Init::Value(Expr::new(ExprKind::Unknown, self.span(name)))), name);
        }
    }

    pub(super) fn initializer(&mut self, value: Option<Node>) -> Init {
        match value {
            None => Init::Default,
            Some(list) if list.kind() == "argument_list" => Init::Arguments(self.values(list)),
            Some(value) => Init::Value(self.value(value)),
        }
    }

    /// Brings a temporary to life, and gives it.
    pub(super) fn temporary(&mut self, ty: Type, init: Init, node: Node) -> ExprKind {
        let local = self.code.temporary(ty, self.span(node));
        self.emit(Op::Declare(local, init), node);
        ExprKind::Local(local)
    }
}

/// The arguments of a constructor, whether they stand in parentheses or in braces.
pub fn into_arguments(init: Init) -> Vec<Expr> {
    match init {
        Init::Value(Expr { kind: ExprKind::List(items), .. }) => {
            items.into_iter().map(|(_, item)| item).collect()
        }
        other => other.operands().to_vec(),
    }
}
