//! Types and declarators.

use super::super::prepare::TYPE_WRAPPER;
use super::super::words::is_project_type;
use super::*;
use crate::mpi::{self, Class, HandleKind};
use crate::syntax::preprocess::is_mpi_name;

/// What one declarator declares.
#[derive(Default)]
pub struct Declared<'t> {
    pub name: Option<Node<'t>>,
    pub ty: Type,
    pub value: Option<Node<'t>>,
    /// Set if it declares a function, and not a pointer to one.
    pub parameters: Option<Node<'t>>,
    pub result: Type,
}

pub const fn basic(class: Class, bytes: u8) -> Type {
    Type::Basic { class, bytes: Some(bytes) }
}

impl Lowerer<'_> {
    /// Everything that a declaration declares.
    pub(super) fn declared<'t>(&mut self, declaration: Node<'t>) -> Vec<Declared<'t>> {
        let base = self.base_type(declaration);
        let declarators = fields(declaration, "declarator").into_iter();
        declarators.map(|declarator| self.declarator(base.clone(), Some(declarator))).collect()
    }

    /// The type that a declaration starts with.
    pub(super) fn base_type(&mut self, declaration: Node) -> Type {
        let ty = match field(declaration, "type") {
            Some(specifier) if field(specifier, "body").is_some() => self.define_type(specifier, declaration),
            Some(specifier) => self.ty(specifier),
            None => Type::Unknown,
        };
        self.with_const(ty, declaration)
    }

    fn with_const(&self, ty: Type, node: Node) -> Type {
        if self.has_specifier(node, "const") { Type::Const(Box::new(ty)) } else { ty }
    }

    pub(super) fn has_specifier(&self, node: Node, word: &str) -> bool {
        node.children(&mut node.walk()).any(|child| self.text(child) == word)
    }

    pub(super) fn ty(&mut self, node: Node) -> Type {
        self.guarded(node, |this| Some(this.type_by_kind(node))).unwrap_or_default()
    }

    fn type_by_kind(&mut self, node: Node) -> Type {
        match node.kind() {
            "type_descriptor" => {
                let base = self.base_type(node);
                self.declarator(base, field(node, "declarator")).ty
            }
            "sized_type_specifier" => {
                let words: Vec<_> = self.tokens(node).iter().map(|token| token.text).collect();
                let sizes = [("double", 16), ("char", 1), ("short", 2), ("long", 8)];
                let bytes = sizes.iter().find(|(word, _)| words.contains(word)).map_or(4, |it| it.1);
                basic(if bytes == 16 { Class::Real } else { Class::Integer }, bytes)
            }
            "enum_specifier" => Type::INT,
            "decltype" | "placeholder_type_specifier" | "macro_type_specifier" => Type::Unknown,
            _ => self.library_type(node).unwrap_or_else(|| self.named_type(self.qualified(node).1.into())),
        }
    }

    pub(super) fn named_type(&self, name: Name) -> Type {
        self.aliases
            .get(&name)
            .map(|it| it.0.clone())
            .or_else(|| known_type(&name))
            .unwrap_or(Type::Named(name))
    }

    /// The type that `node` names, if it is one of `MPI::` or `std::`.
    pub(super) fn library_type(&mut self, node: Node) -> Option<Type> {
        let (scope, name) = self.qualified(node);
        if self.is_in_mpi_namespace(node) {
            let class = mpi::cxx::class(name).map(Type::Handle);
            return class.or_else(|| known_type(&format!("MPI_{name}")));
        }
        let kind = match name {
            "vector" | "valarray" | "string" => Some(Container::Vector),
            "list" | "deque" | "queue" | "stack" | "forward_list" => Some(Container::List),
            "map" | "multimap" | "unordered_map" | "set" | "multiset" | "unordered_set" => {
                Some(Container::Map)
            }
            "unique_ptr" | "make_unique" => Some(Container::Unique),
            "shared_ptr" | "make_shared" => Some(Container::Shared),
            "array" | "complex" | TYPE_WRAPPER => None,
            _ => return None,
        };
        let arguments = template_arguments(node);
        // Without `std::`, the name may be the project's own.
        let is_plausible =
            || (name == "string" || !arguments.is_empty()) && !is_project_type(name, self.context);
        if !scope.map_or_else(is_plausible, |scope| scope == "std") {
            return None;
        }
        let element = match arguments.get(usize::from(name.ends_with("map"))) {
            Some(&argument) => self.ty(argument),
            None if name == "string" => basic(Class::Character, 1),
            None => Type::Unknown,
        };
        Some(match (kind, name, element) {
            (Some(kind), _, element) => Type::Container { kind, element: Box::new(element) },
            (_, "array", element) => self.array_of(element, arguments.get(1).copied()),
            (_, "complex", Type::Basic { bytes: Some(bytes), .. }) => {
                basic(Class::Complex, 2 * bytes.min(16))
            }
            (_, "complex", _) => Type::Basic { class: Class::Complex, bytes: None },
            (_, _, element) => element,
        })
    }

    pub(super) fn array_of(&mut self, element: Type, length: Option<Node>) -> Type {
        let upper = length.map_or(Bound::Unstated, |length| {
            let length = self.value(length);
            let span = length.span;
            Bound::Last(Expr::binary(BinaryOp::Subtract, length, Expr::integer(1, span)))
        });
        array(element, upper)
    }

    /// Applies a declarator to the type before it.
    pub(super) fn declarator<'t>(&mut self, ty: Type, mut next: Option<Node<'t>>) -> Declared<'t> {
        let mut declared = Declared { ty, ..Declared::default() };
        for _ in 0..MAX_DEPTH {
            let Some(node) = next else { break };
            next = field(node, "declarator").or_else(|| {
                let is_wrapper =
                    ["reference", "parenthesized", "attributed"].iter().any(|it| node.kind().contains(it));
                first_child(node).filter(|_| is_wrapper)
            });
            let ty = std::mem::take(&mut declared.ty);
            declared.ty = match node.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => {
                    declared.parameters = None;
                    self.with_const(Type::Pointer(Box::new(ty)), node)
                }
                "reference_declarator" => Type::Reference(Box::new(ty)),
                "array_declarator" => self.array_of(ty, field(node, "size")),
                "function_declarator" => {
                    (declared.parameters, declared.result) = (field(node, "parameters"), ty);
                    Type::Unknown
                }
                "init_declarator" => {
                    declared.value = field(node, "value");
                    ty
                }
                _ => {
                    declared.name = Some(node).filter(|_| next.is_none());
                    ty
                }
            };
        }
        next.inspect(|&rest| self.note_too_deep(rest));
        declared
    }

    /// Whether `name` is known to be a type here.
    pub(super) fn is_type(&self, name: Name) -> bool {
        self.code.lookup(name).is_none()
            && (!matches!(self.named_type(name), Type::Named(_)) || is_project_type(&name, self.context))
    }
}

pub fn array(element: Type, upper: Bound) -> Type {
    let lower = Expr::integer(0, Span::default());
    Type::Array { element: Box::new(element), dimensions: vec![Dimension { lower, upper }] }
}

/// The template arguments of the last part of a name.
pub fn template_arguments(mut node: Node) -> Vec<Node> {
    while let Some(name) = field(node, "name").filter(|_| node.kind() == "qualified_identifier") {
        node = name;
    }
    field(node, "arguments").map(children).unwrap_or_default()
}

/// The types of the language and of its standard headers, as on 64-bit systems.
pub fn known_type(name: &str) -> Option<Type> {
    use Class::*;
    Some(match name {
        "void" | "auto" => Type::Unknown,
        "bool" | "_Bool" => basic(Logical, 1),
        "char" => basic(Character, 1),
        "wchar_t" => basic(Character, 4),
        "float" => basic(Real, 4),
        "double" => basic(Real, 8),
        "int8_t" | "uint8_t" => basic(Integer, 1),
        "short" | "int16_t" | "uint16_t" => basic(Integer, 2),
        "int" | "unsigned" | "int32_t" | "uint32_t" | "MPI_Fint" => Type::INT,
        "long" | "int64_t" | "uint64_t" | "size_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t"
        | "off_t" | "MPI_Aint" | "MPI_Offset" | "MPI_Count" => basic(Integer, 8),
        "MPI_Status" => Type::Status,
        _ => Type::Handle(HandleKind::of_type(name).filter(|_| is_mpi_name(name))?),
    })
}
