//! Works out how many bytes a kind parameter stands for, as all common compilers have it.

use super::names::original_name;
use super::{Lowering, specify};
use crate::ir::Name;
use crate::syntax::fortran::reader::Form;
use crate::syntax::fortran::specification::{Attributes, Specification};
use crate::syntax::fortran::text::{self, keyword_and_value, list, parenthesized};
use crate::syntax::fortran::unit::{Excerpt, Unit};
use crate::syntax::{Context, ItemKind};

/// How many named constants deep to look for the value of a kind.
const MAX_DEPTH: usize = 8;

impl<'a> Lowering<'a> {
    pub(super) fn kind_bytes(&self, kind: &'a str) -> Option<u8> {
        let find = || bytes(kind, &self.outlined.scopes, self.context, MAX_DEPTH);
        *self.outlined.kinds.borrow_mut().entry(kind).or_insert_with(find)
    }
}

fn bytes(kind: &str, scopes: &[Specification], context: &dyn Context, depth: usize) -> Option<u8> {
    let kind = keyword_and_value(kind).1;
    let Some((written, rest)) = text::name(kind) else { return kind.parse().ok() };
    let name = original_name(scopes, written);
    if let Some((arguments, rest)) = parenthesized(rest) {
        return selected(name, list(arguments).next()?).filter(|_| rest.is_empty());
    }
    let depth = depth.checked_sub(1).filter(|_| rest.is_empty())?;
    match scopes.iter().find_map(|scope| scope.symbols.get(written)) {
        Some(constant) if constant.has(Attributes::VARYING_VALUE) => None,
        Some(constant) => bytes(constant.initial?, scopes, context, depth),
        None => standard(name).or_else(|| imported(name, scopes, context, depth)),
    }
}

/// A constant of the one module that declares it, if one of the scopes uses that module.
fn imported(name: &str, scopes: &[Specification], context: &dyn Context, depth: usize) -> Option<u8> {
    let [(source, module)] = context.items(Name::from_existing(name)?)[..] else { return None };
    let mut uses = scopes.iter().flat_map(|scope| &scope.uses);
    if module.kind != ItemKind::Declarations || !uses.any(|it| module.names[0] == it.module) {
        return None;
    }
    let form = Form::of(&source.text, source.language);
    let excerpt = Excerpt::read(source, module, source.outline.before_procedures(module), form, context);
    let mut unit = Unit::default();
    unit.add(&excerpt, context);
    bytes(name, &[specify(unit.statements(0)).0], context, depth)
}

fn standard(name: &str) -> Option<u8> {
    Some(match name {
        "int8" | "c_int8_t" | "c_bool" | "c_signed_char" => 1,
        "int16" | "c_int16_t" | "c_short" => 2,
        "int32" | "real32" | "c_int" | "c_int32_t" | "c_float" | "c_float_complex" | "mpi_integer_kind" => 4,
        "int64" | "real64" | "c_int64_t" | "c_long" | "c_long_long" | "c_size_t" | "c_intptr_t" => 8,
        "c_double" | "c_double_complex" | "mpi_address_kind" | "mpi_offset_kind" | "mpi_count_kind" => 8,
        "real128" => 16,
        _ => return None,
    })
}

/// The result of an intrinsic function that picks a kind.
fn selected(function: &str, argument: &str) -> Option<u8> {
    let digits = argument.trim_start_matches("p=").parse::<u8>().ok();
    Some(match (function, digits) {
        ("selected_int_kind", Some(..=2)) => 1,
        ("selected_int_kind", Some(..=4)) => 2,
        ("selected_int_kind", Some(..=9)) | ("selected_real_kind", Some(..=6)) => 4,
        ("selected_int_kind", Some(..=18)) | ("selected_real_kind", Some(..=15)) => 8,
        ("kind", _) if argument.ends_with("d0") && !text::is_name(argument) => 8,
        _ => return None,
    })
}
