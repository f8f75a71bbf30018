//! Decides what a name stands for, from the unit's scopes and the outlines of the project.

use super::{Lowering, Outlined};
use crate::ir::{Expr, ExprKind, Name, Span};
use crate::mpi::{self, Binding};
use crate::syntax::fortran::reader::Form;
use crate::syntax::fortran::specification::{Attributes, Specification, Symbol, Use};
use crate::syntax::{Item, ItemKind, Source};

/// Modules that declare nothing that a program would use without knowing it.
const STANDARD_MODULES: [&str; 5] = ["mpi", "mpi_f08", "iso_c_binding", "iso_fortran_env", "omp_lib"];

impl<'a> Lowering<'a> {
    pub(super) fn variable(&self, name: &'a str, span: Span) -> Expr {
        let kind = if self.implied_variables.contains(&name) {
            ExprKind::Unknown
        } else if let Some(local) = self.builder.lookup(name.into()) {
            ExprKind::Local(local)
        } else {
            let name = self.original_name(name);
            mpi::constant_in_any_case(name).map_or_else(|| ExprKind::Name(name.into()), ExprKind::Constant)
        };
        Expr::new(kind, span)
    }

    /// The declaration of `name` in the unit, its host or its module.
    pub(super) fn symbol(&self, name: &'a str) -> Option<&'a Symbol<'a>> {
        self.outlined.scopes.iter().find_map(|scope| scope.symbols.get(name))
    }

    pub(super) fn original_name(&self, name: &'a str) -> &'a str {
        original_name(&self.outlined.scopes, name)
    }

    fn uses(&self) -> impl Iterator<Item = &'a Use<'a>> + use<'a> {
        self.outlined.scopes.iter().flat_map(|scope| &scope.uses)
    }

    /// A module passes on what it uses, so `mpi_f08` also counts in the modules that the unit uses.
    pub(super) fn binding(&self) -> Binding {
        let passes_on = |(source, module): &(&Source, &Item)| {
            let declarations = source.text.get(source.outline.before_procedures(module)).unwrap_or_default();
            declarations.contains("_f08") || declarations.contains("_F08")
        };
        let supplies = |it: &Use| {
            it.module == "mpi_f08"
                || !it.is_only && self.context.items(it.module.into()).iter().any(passes_on)
        };
        let is_old =
            || self.uses().any(|it| it.module == "mpi") && self.uses().all(|it| it.module != "mpi_f08");
        let find =
            || if !is_old() && self.uses().any(supplies) { Binding::Fortran08 } else { Binding::Fortran };
        *self.outlined.binding.get_or_init(find)
    }

    fn definers(&self, name: &'a str) -> impl Iterator<Item = &'a Item> + use<'a> {
        let found = Name::from_existing(name).map(|name| self.context.items(name));
        found.into_iter().flatten().map(|(_, item)| item)
    }

    /// Whether the project has a procedure or a generic interface of this name.
    pub(super) fn is_procedure(&self, name: &'a str) -> bool {
        self.definers(self.original_name(name)).any(|item| item.kind != ItemKind::Declarations)
    }

    /// Whether a module that the unit uses directly declares a variable of this name.
    pub(super) fn is_imported_variable(&self, name: &'a str) -> bool {
        let supplies = |module: Name, it: &Use| {
            it.module == module.as_str() && (!it.is_only || it.names.iter().any(|(local, _)| *local == name))
        };
        let mut modules =
            self.definers(self.original_name(name)).filter(|item| item.kind == ItemKind::Declarations);
        modules.any(|module| self.uses().any(|it| supplies(module.names[0], it)))
    }

    /// Whether a module, a host or a missing include may supply a name that the unit does not declare.
    pub(super) fn may_be_supplied(&self, name: &'a str) -> bool {
        let is_in_a_module =
            || self.definers(name).any(|it| it.kind == ItemKind::Declarations || it.owner.is_some());
        let may_supply = |it: &Use<'a>| {
            let is_open = !it.is_only && !STANDARD_MODULES.contains(&it.module);
            it.names.iter().any(|(local, _)| *local == name)
                || is_open && (is_in_a_module() || self.definers(it.module).next().is_none())
        };
        self.symbol(name).is_some()
            || self.outlined.host.is_some()
            || self.outlined.scopes.iter().any(|scope| scope.is_incomplete)
            || self.uses().any(may_supply)
            || self.is_of_including_module(name)
    }

    /// A procedure outside any module may be included in one. In free form, that is a likelier reason for an
    /// undeclared name that some module has than implicit typing is.
    fn is_of_including_module(&self, name: &'a str) -> bool {
        let Outlined { item, form, .. } = self.outlined;
        (*form, item.kind, item.owner) == (Form::Free, ItemKind::Function, None)
            && self.definers(name).any(|it| it.kind == ItemKind::Declarations)
    }

    /// Whether nothing in the project declares `name`, as for a function of a library.
    pub(super) fn is_foreign(&self, name: &'a str) -> bool {
        self.builder.lookup(name.into()).is_none()
            && self.symbol(name).is_none()
            && self.definers(self.original_name(name)).next().is_none()
    }

    /// Whether the use of an undeclared name declares a local.
    pub(super) fn is_implicit_local(&self, name: &'a str) -> bool {
        let is_standard = || self.uses().any(|it| it.module.starts_with("iso_")) && name.starts_with("c_");
        let is_sibling =
            || self.definers(name).any(|it| it.owner.is_some() && it.owner == self.outlined.item.owner);
        !(self.outlined.scopes.iter().any(|scope| scope.is_implicit_none)
            || name.starts_with("mpi_")
            || name.starts_with('_')
            || is_standard()
            || self.may_be_supplied(name)
            || is_sibling())
    }

    /// Whether `name(...)`, without a range among its subscripts, is an element of an array.
    pub(super) fn is_array(&self, name: &'a str) -> bool {
        let is_of_construct = |local: crate::ir::LocalId| self.builder.function.locals[local.0].depth > 1;
        if self.builder.lookup(name.into()).is_some_and(is_of_construct) {
            return true;
        }
        match self.symbol(name) {
            Some(symbol) => symbol.shape.is_some() && !symbol.has(Attributes::EXTERNAL),
            None if mpi::procedure_in_any_case(name).is_some() => false,
            None if self.is_imported_variable(name) => true,
            None => {
                !super::expressions::is_intrinsic(name)
                    && !self.is_procedure(name)
                    && self.may_be_supplied(name)
            }
        }
    }
}

/// What the module that supplies `name` to these scopes calls it.
pub fn original_name<'a>(scopes: &[Specification<'a>], name: &'a str) -> &'a str {
    let mut listed = scopes.iter().flat_map(|scope| &scope.uses).flat_map(|it| &it.names);
    listed.find(|(local, _)| *local == name).map_or(name, |&(_, original)| original)
}
