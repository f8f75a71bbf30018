use super::repairs::datatypes;
use super::visits::Visit;
use super::{Category, Finding, Rule, Run, Severity};
use crate::exec::Item;
use crate::exec::model::Block;
use crate::mpi::{Class, Datatype, HandleKind, Role};

pub static RULE: Rule =
    Rule { name: "wrong-datatype", category: Category::Argument, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    run.judge_calls(|visit| {
        wrong_buffer(visit).or_else(|| wrong_member(visit)).or_else(|| wrong_offset(visit))
    })
}

fn wrong_member(visit: Visit) -> Option<Finding> {
    visit.circumstances.members.iter().find_map(|member| {
        let (Item::Basic { class, bytes }, element) = (member.item, member.element) else { return None };
        let message = format!(
            "the member `{}` holds {}, but is given `{}`",
            member.name,
            describe(class, bytes),
            element.name
        );
        let is_too_small = class == Class::Character && element.datatype.bytes > 1;
        let given = visit
            .named("array_of_types")
            .filter(|_| is_too_small || !fits(class, bytes, element.datatype))?;
        Some(visit.finding(&RULE, given, message))
    })
}

/// Lays the blocks of a datatype over the first struct of its buffer.
fn wrong_offset(visit: Visit) -> Option<Finding> {
    let buffer = visit.significant().find(|given| !given.appraisal.fields.is_empty())?;
    let (given, fields) =
        (visit.describing(buffer, Role::Handle(HandleKind::Datatype))?, &buffer.appraisal.fields);
    let misfit = |Block { bytes, element }: &Block| {
        let (each, name) = (i64::from(element.datatype.bytes), element.name);
        let is_raw = matches!(element.datatype.class, Class::Byte | Class::Character | Class::Pair);
        let mut covered =
            fields.iter().filter(|it| !is_raw && it.bytes.start < bytes.end && bytes.start < it.bytes.end);
        covered.find_map(|field| {
            let (Item::Basic { class, bytes: size }, member) = (field.item, field.name) else { return None };
            if (field.bytes.start - bytes.start) % each != 0 && class != Class::Character {
                return Some(format!(
                    "puts `{name}` at byte {}, but the member `{member}` starts at byte {}",
                    bytes.start, field.bytes.start
                ));
            }
            (!fits(class, size, element.datatype)).then(|| {
                format!("puts `{name}` on the member `{member}`, which holds {}", describe(class, size))
            })
        })
    };
    let complaint = given.appraisal.layout.as_ref()?.blocks.as_ref()?.iter().find_map(misfit)?;
    let maker = given.appraisal.resource.as_ref()?.call.site.span();
    let finding = visit.finding(&RULE, given, format!("{} {complaint}", visit.quote(given)));
    Some(finding.related(maker, "the datatype is made here").caused_by(maker.start()))
}

fn wrong_buffer(visit: Visit) -> Option<Finding> {
    visit.typed_buffers().find_map(|(buffer, given, datatype)| {
        let Item::Basic { class, bytes } = buffer.appraisal.item else { return None };
        let is_empty =
            visit.describing(buffer, Role::Count).is_some_and(|count| count.appraisal.integer == Some(0));
        if is_empty || fits(class, bytes, datatype) {
            return None;
        }
        let (name, held) = (visit.quote(given), describe(class, bytes));
        let message = format!(
            "{} holds {held}, but {name} describes {}",
            visit.quote(buffer),
            describe(datatype.class, Some(datatype.bytes))
        );
        Some(visit.finding(&RULE, given, message).fix(datatypes::correct(visit, buffer, given)))
    })
}

fn fits(class: Class, bytes: Option<u8>, datatype: Datatype) -> bool {
    use Class::*;
    let has_size = |wanted: u8| bytes.is_none_or(|bytes| bytes == wanted);
    match (class, datatype.class) {
        // Raw bytes stand for anything, on either side.
        (Character, _) | (_, Byte | Character) => true,
        (Integer, _) if bytes == Some(1) && datatype.class != Integer => true,
        (Integer | Logical, Integer | Logical) | (Real, Real) | (Complex, Complex) => {
            has_size(datatype.bytes)
        }
        (Complex, Real) => has_size(2 * datatype.bytes),
        (Real, Complex) | (Integer | Real, Pair) => has_size(datatype.bytes / 2),
        _ => false,
    }
}

fn describe(class: Class, bytes: Option<u8>) -> String {
    let kind = match class {
        Class::Integer => "integers",
        Class::Real => "reals",
        Class::Complex => "complex numbers",
        Class::Logical => "logicals",
        Class::Character | Class::Byte => "characters",
        Class::Pair => "pairs",
    };
    bytes.map_or_else(|| kind.to_owned(), |bytes| format!("{bytes}-byte {kind}"))
}
