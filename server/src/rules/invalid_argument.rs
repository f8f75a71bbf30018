use super::repairs::arguments::ignore_status;
use super::visits::{Given, Visit};
use super::{Category, Finding, Rule, Run, Severity};
use crate::exec::model::Value;
use crate::ir::ExprKind;
use crate::mpi::{Binding, Direction, Family, HandleKind, Meaning, Role};
use crate::world::{Outcome, Verdict, adapts_to_size};

pub static RULE: Rule =
    Rule { name: "invalid-argument", category: Category::Argument, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    run.judge_calls(judge)
}

fn judge(visit: Visit) -> Option<Finding> {
    visit.significant().filter(|&given| visit.is_sure(given)).find_map(|given| {
        let complaint = match given.parameter.role {
            Role::Handle(kind) if visit.name() == "MPI_Type_commit" => null_handle(visit, given, kind),
            _ if given.appraisal.least.is_some_and(|it| it < 0)
                && matches!(given.parameter.name, "dims" | "ranks" | "array_of_blocklengths") =>
            {
                Some(format!("holds {}, and must not be negative", given.appraisal.least?))
                    .filter(|_| !visit.name().contains("translate"))
            }
            Role::Other
                if given.parameter.name == "disp_unit" && given.parameter.direction == Direction::In =>
            {
                given
                    .appraisal
                    .integer
                    .filter(|&unit| unit < 0)
                    .map(|unit| format!("is {unit}, and must be positive"))
            }
            Role::Other if matches!(given.parameter.name, "color" | "ndims") => bad_number(visit, given),
            _ if given.parameter.direction != Direction::In || given.parameter.is_array => {
                null_pointer(visit, given)
            }
            Role::Buffer => null_pointer(visit, given),
            Role::Count | Role::Rank | Role::Tag | Role::Bytes => bad_number(visit, given),
            Role::Handle(kind) => null_handle(visit, given, kind).or_else(|| overlap(visit, given)),
            _ => None,
        }?;
        Some(
            visit
                .finding(
                    &RULE,
                    given,
                    format!("the `{}` of `{}` {complaint}", given.parameter.name, visit.name()),
                )
                .fix(ignore_status(visit, given)),
        )
    })
}

fn bad_number(visit: Visit, given: Given) -> Option<String> {
    let (name, is_receiving) =
        (given.parameter.name, !matches!(visit.call.procedure.family, Family::Send(_)));
    let is_misplaced = match (given.constant(), given.parameter.role) {
        (Some("MPI_ANY_SOURCE"), _) => name != "source",
        (Some("MPI_ANY_TAG"), role) => role != Role::Tag || !is_receiving || name == "sendtag",
        (Some("MPI_PROC_NULL" | "MPI_ROOT"), role) => role != Role::Rank,
        _ => false,
    };
    let ranks = visit.circumstances.size.map_or(String::new(), |size| format!(" with {size} ranks"));
    // A stride or an index may run backwards.
    let may_be_negative = name.contains("stride")
        || name == "key"
        || given.parameter.role == Role::Count && name.contains("disp");
    let is_own_rank = matches!(name, "dest" | "source" | "root");
    match given.appraisal.integer {
        _ if is_misplaced => Some(format!("cannot be `{}`", given.constant()?)),
        Some(number) if number < 0 && !may_be_negative => {
            Some(format!("is {number}{ranks}, and must not be negative"))
        }
        _ if given.appraisal.is_past_last_rank && is_own_rank && lacks_rank_at_every_size(visit) => {
            Some(format!("is past the last rank{ranks}"))
        }
        _ => None,
    }
}

fn overlap(visit: Visit, given: Given) -> Option<String> {
    let overlaps =
        given.appraisal.layout.as_ref()?.overlaps && visit.call.procedure.family == Family::Receive;
    overlaps.then(|| "describes some bytes twice, which only a send may do".to_owned())
}

/// A program may need a certain number of ranks without saying so.
fn lacks_rank_at_every_size(visit: Visit) -> bool {
    let worlds = &visit.run.worlds;
    let lacks = |world: &Outcome| world.lacks_ranks() || matches!(world.verdict, Verdict::Refused);
    visit.circumstances.size.is_none()
        || worlds.iter().all(lacks) && (adapts_to_size(worlds) || worlds.len() > 3)
}

fn null_handle(visit: Visit, given: Given, kind: HandleKind) -> Option<String> {
    let is_null =
        matches!(given.appraisal.handle, Some(Value::Constant(it)) if it.meaning == Meaning::Null(kind));
    let is_literal_zero =
        given.argument.value == Value::ZERO && !visit.call.binding.is_fortran() && is_own_value(visit, given);
    let is_needed = matches!(
        kind,
        HandleKind::Comm | HandleKind::Datatype | HandleKind::Op | HandleKind::Win | HandleKind::Group
    ) && !["c2f", "toint", "get_name", "Intercomm", "Abort"]
        .iter()
        .any(|part| visit.name().contains(part));
    // Libraries accept a null datatype for no data.
    let is_empty = kind == HandleKind::Datatype
        && visit.significant().any(|it| it.parameter.role == Role::Count && it.appraisal.integer == Some(0));
    (is_needed && !is_empty && (is_null || is_literal_zero) && given.appraisal.emptied_by.is_none())
        .then(|| "is a null handle".to_owned())
}

/// A global or a field is zero until code that may not have been followed sets it.
fn is_own_value(visit: Visit, given: Given) -> bool {
    let is_parameter = |local| visit.call.site.function().parameters.iter().any(|it| it.local == local);
    given.argument.place.is_none()
        || given
            .argument
            .expr
            .is_some_and(|it| matches!(it.kind, ExprKind::Local(local) if !is_parameter(local)))
}

fn null_pointer(visit: Visit, given: Given) -> Option<String> {
    let count = match given.parameter.role {
        Role::Buffer => visit.describing(given, Role::Count),
        _ if given.parameter.is_array => {
            visit.significant().find(|it| it.parameter.name.ends_with("count") && !it.parameter.is_array)
        }
        _ => None,
    };
    let is_needed = match given.parameter.role {
        _ if visit.call.procedure.family == Family::Init => false,
        // A derived datatype may hold absolute addresses.
        Role::Buffer => {
            count.is_some_and(|it| it.appraisal.integer > Some(0))
                && visit.describing(given, Role::Handle(HandleKind::Datatype))?.datatype().is_some()
        }
        Role::Status => {
            count.is_none_or(|it| it.appraisal.integer != Some(0))
                && given
                    .argument
                    .expr
                    .is_some_and(|it| matches!(it.kind, ExprKind::Integer(0) | ExprKind::Cast(..)))
        }
        _ if given.parameter.is_array => {
            given.parameter.role == Role::Count
                && visit.call.procedure.family == Family::Collective
                && !visit.call.procedure.is_among_neighbours()
        }
        _ => true,
    };
    let advice = if given.parameter.role == Role::Status {
        "; to ignore it, MPI has a constant of its own"
    } else {
        ""
    };
    (visit.call.binding == Binding::C && given.argument.value == Value::ZERO && is_needed)
        .then(|| format!("is a null pointer{advice}"))
}
