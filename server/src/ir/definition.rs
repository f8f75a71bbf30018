//! What an item of a file defines.

use super::{Call, Expr, Handler, Instruction, Loop, Name, Op, Span, Statement, Type};

#[derive(Clone, Debug)]
pub enum Definition {
    Function(Function),
    Record(Record),
    /// A `typedef`, a `using`, or an enumeration as an integer type.
    Alias(Name, Type),
    /// A global, a module variable, a named constant or an enumerator.
    Variable(Variable),
    /// A Fortran generic interface, with the names of its procedures.
    Generic(Name, Vec<Name>),
    /// The first place where the item passes a limit and is not read, and that limit in words.
    Excess(Span, String),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// A constructor has its class's name, and a destructor that name after `~`.
    pub name: Name,
    pub name_span: Span,
    /// The class of a method, or the module of a procedure.
    pub owner: Option<Name>,
    /// For a lambda or an internal procedure, the function whose locals it sees as [`super::ExprKind::Name`].
    pub host: Option<Name>,
    /// The Fortran modules that it uses.
    pub imports: Vec<Name>,
    /// `main`, or a Fortran `program`.
    pub is_main: bool,
    /// An array in an expression is all its elements, and not a pointer to the first.
    pub has_array_values: bool,
    /// A call that it makes may write to a variable that it names as an argument.
    pub passes_references: bool,
    /// The call binds these. Fortran's are declared again, in order among the locals, to take their shape.
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub locals: Vec<Local>,
    pub code: Vec<Instruction>,
    pub loops: Vec<Loop>,
    pub handlers: Vec<Handler>,
    pub statements: Vec<Statement>,
    pub lambdas: Vec<Function>,
    /// The statement after which a declaration can be added, where declarations must come first.
    pub last_declaration: Option<Span>,
}

/// A position in [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub usize);

#[derive(Clone, Debug)]
pub struct Local {
    /// Empty for a temporary.
    pub name: Name,
    pub ty: Type,
    /// Its name in its declaration, or the expression that a temporary holds.
    pub span: Span,
    /// How deep its scope is. Parameters are at 1.
    pub depth: usize,
    /// For a `static`, `save` or `common` variable, the name under which the whole program knows it.
    pub static_name: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub local: LocalId,
    pub default: Option<Expr>,
    pub is_optional: bool,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub name: Name,
    pub bases: Vec<Name>,
    pub fields: Vec<Variable>,
    /// Fortran's type-bound procedures: the name after `%`, and a procedure or binding that it stands for.
    pub bindings: Vec<(Name, Name)>,
    /// The methods that a derived class may override.
    pub virtual_methods: Vec<Name>,
    pub is_union: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Type,
    /// For a constant, the type is [`Type::Const`].
    pub initial: Option<Expr>,
    /// False for an `extern` declaration and a static member, whose storage is defined elsewhere.
    pub is_definition: bool,
    pub span: Span,
}

impl Function {
    /// The code without the instructions that [`super::Builder::finish`] adds.
    pub fn written_code(&self) -> &[Instruction] {
        &self.code[..self.code.len() - 3]
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.code.iter().filter_map(|it| if let Op::Call(call) = &it.op { Some(&**call) } else { None })
    }
}

impl Definition {
    pub fn name(&self) -> Name {
        match self {
            Definition::Function(Function { name, .. })
            | Definition::Record(Record { name, .. })
            | Definition::Variable(Variable { name, .. })
            | Definition::Alias(name, _)
            | Definition::Generic(name, _) => *name,
            Definition::Excess(..) => Name::default(),
        }
    }
}
