//! What is declared outside functions: records, enumerations, type names and globals.

use super::super::words::{anonymous_record, text_at};
use super::*;

/// The typedefs of a function are substituted, so a chain of them takes memory in the square of its length.
const MAX_ALIASES: usize = 100;

impl Lowerer<'_> {
    pub(super) fn global(&mut self, node: Node) {
        match node.kind() {
            "declaration" => {
                let is_extern = self.has_specifier(node, "extern");
                let variables = self.variables(node, !is_extern);
                self.definitions.extend(variables.into_iter().map(Definition::Variable));
            }
            _ => drop(self.type_declaration(node)),
        }
    }

    /// Lowers `node` if it declares only types.
    pub(super) fn type_declaration(&mut self, node: Node) -> Option<()> {
        let aliases = match node.kind() {
            "type_definition" => {
                self.declared(node).into_iter().filter_map(|it| Some((it.name?, it.ty))).collect()
            }
            "alias_declaration" => vec![(field(node, "name")?, self.ty(field(node, "type")?))],
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                self.define_type(node, node);
                Vec::new()
            }
            _ => return None,
        };
        for (name, ty) in aliases {
            self.add_alias(self.text(name).into(), ty, node);
        }
        Some(())
    }

    fn is_in_function(&self) -> bool {
        !self.code.function.name.is_empty()
    }

    fn add_alias(&mut self, name: Name, ty: Type, node: Node) {
        if self.is_in_function() {
            let parts =
                self.tokens(node).iter().filter_map(|it| self.aliases.get(&Name::from_existing(it.text)?));
            match 1 + parts.map(|it| it.1).sum::<usize>() {
                count if count <= MAX_ALIASES => _ = self.aliases.insert(name, (ty, count)),
                _ => self.context.exceed(self.span(node), MAX_ALIASES, "typedefs in one type"),
            }
        } else if !matches!(ty, Type::Named(target) if target == name) {
            self.definitions.push(Definition::Alias(name, ty));
        }
    }

    fn variables(&mut self, declaration: Node, is_definition: bool) -> Vec<Variable> {
        let defaults = fields(declaration, "default_value");
        let mut variables = Vec::new();
        for declared in self.declared(declaration) {
            let (Some(name), None) = (declared.name, declared.parameters) else { continue };
            // A field's default follows its declarator, with at most a `=` between them.
            let follows = |value: &&Node| {
                let between = self.prepared.text.get(name.end_byte()..value.start_byte());
                between.is_some_and(|text| !text.contains(','))
            };
            let value = declared.value.or_else(|| defaults.iter().find(follows).copied());
            variables.push(Variable {
                name: self.qualified(name).1.into(),
                ty: declared.ty,
                initial: value.map(|value| self.constant(value)),
                is_definition: is_definition || value.is_some(),
                span: self.span(name),
            });
        }
        variables
    }

    /// Adds the record or enumeration that `specifier` defines within `declaration`, and gives its type.
    pub(super) fn define_type(&mut self, specifier: Node, declaration: Node) -> Type {
        let Some(body) = field(specifier, "body") else { return Type::Unknown };
        let name = field(specifier, "name").map(|name| Name::from(self.qualified(name).1));
        if specifier.kind() == "enum_specifier" {
            let ty = field(specifier, "base").map_or(Type::INT, |base| self.ty(base));
            self.enumerators(body, &ty);
            name.into_iter().for_each(|name| self.add_alias(name, ty.clone(), specifier));
            return ty;
        }
        let bases = child_of_kind(specifier, "base_class_clause").map(children).unwrap_or_default();
        let bases = bases.into_iter().filter(|base| base.kind() != "access_specifier");
        let mut record = Record {
            name: name.unwrap_or_else(|| self.name_for_anonymous(declaration)),
            bases: bases.map(|base| self.qualified(base).1.into()).collect(),
            fields: Vec::new(),
            bindings: Vec::new(),
            virtual_methods: Vec::new(),
            is_union: specifier.kind() == "union_specifier",
        };
        self.members(body, &mut record);
        let ty = Type::Named(record.name);
        self.definitions.push(Definition::Record(record));
        ty
    }

    /// The name that the outline has given the record.
    fn name_for_anonymous(&self, declaration: Node) -> Name {
        let tokens = field(declaration, "declarator").map_or(&[][..], |first| self.tokens(first));
        let word = tokens.iter().find(|token| token.is_word()).map_or("", |token| token.text);
        if declaration.kind() == "type_definition" && tokens.len() == 1 {
            word.into()
        } else {
            anonymous_record(word)
        }
    }

    fn members(&mut self, body: Node, record: &mut Record) {
        self.guarded(body, |this| {
            children(body).into_iter().for_each(|member| this.member(member, record));
            Some(())
        });
    }

    fn member(&mut self, node: Node, record: &mut Record) {
        let tokens = self.tokens(node);
        let nested = field(node, "type").and_then(|ty| Some((ty, field(ty, "body")?)));
        if nested.is_none() && tokens.iter().any(|token| matches!(token.text, "virtual" | "override")) {
            let name = (1..tokens.len()).find(|&at| text_at(tokens, at + 1) == "(");
            let prefix = |at: usize| if tokens[at - 1].text == "~" { "~" } else { "" };
            record.virtual_methods.extend(name.map(|at| Name::from(&[prefix(at), tokens[at].text].concat())));
        }
        if node.kind() != "field_declaration" {
            self.type_declaration(node);
        } else if let Some((ty, body)) = nested
            && ty.kind() != "enum_specifier"
            && field(ty, "name").or(field(node, "declarator")).is_none()
        {
            self.members(body, record);
        } else {
            for variable in self.variables(node, !self.has_specifier(node, "static")) {
                // The arms of an `#if` may each declare it.
                match record.fields.iter_mut().find(|other| other.name == variable.name) {
                    Some(other) => merge_types(&mut other.ty, &variable.ty),
                    None => record.fields.push(variable),
                }
            }
        }
    }

    fn enumerators(&mut self, body: Node, ty: &Type) {
        let ty = Type::Const(Box::new(ty.clone()));
        let (mut base, mut offset) = (None, 0);
        for node in children(body) {
            let Some(name_node) = field(node, "name") else { continue };
            let (name, span) = (Name::from(self.text(name_node)), self.span(name_node));
            if let Some(value) = field(node, "value") {
                (base, offset) = (Some(self.constant(value)), 0);
            }
            let value = match base.clone() {
                Some(base) if offset == 0 => base,
                Some(base) => Expr::binary(BinaryOp::Add, base, Expr::integer(offset, span)),
                None => Expr::integer(offset, span),
            };
            offset += 1;
            if self.is_in_function() {
                let local = self.code.add_local(name, ty.clone(), span);
                self.code.emit(Op::Declare(local, Init::Value(value)), span);
            } else {
                let variable =
                    Variable { name, ty: ty.clone(), initial: Some(value), is_definition: true, span };
                self.definitions.push(Definition::Variable(variable));
            }
        }
    }
}

/// Forgets a type about which two builds disagree.
pub fn merge_types(ty: &mut Type, other: &Type) {
    if ty.to_string() != other.to_string() {
        *ty = Type::Unknown;
    }
}
