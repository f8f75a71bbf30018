use super::repairs::arguments::swap;
use super::visits::{Given, Visit};
use super::{Category, Finding, Rule, Run, Severity};
use crate::exec::Item;
use crate::exec::model::Value;
use crate::ir::ExprKind;
use crate::mpi::{Direction, HandleKind, Role};

pub static RULE: Rule =
    Rule { name: "wrong-handle-kind", category: Category::Argument, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    run.judge_calls(judge)
}

fn judge(visit: Visit) -> Option<Finding> {
    visit.significant().find_map(|given| {
        let wanted = match given.parameter.role {
            Role::Handle(kind) => Some(kind),
            Role::Count | Role::Rank | Role::Tag | Role::ErrorCode => None,
            _ => return None,
        };
        let is_number = given.parameter.direction == Direction::In
            && given
                .argument
                .expr
                .is_some_and(|it| matches!(it.kind, ExprKind::Integer(number) if number != 0));
        let found = kind_of(given);
        if found == wanted || found.is_none() && (!is_number || given.parameter.is_array) {
            return None;
        }
        let message = format!(
            "{} is {}, but the `{}` of `{}` is {}",
            visit.quote(given),
            noun(found),
            given.parameter.name,
            visit.name(),
            noun(wanted)
        );
        let has_its_place = |other: &Given| {
            kind_of(*other) == wanted && found.is_some_and(|kind| other.parameter.role == Role::Handle(kind))
        };
        let fix = || swap(visit, given, visit.significant().find(has_its_place)?);
        Some(visit.finding(&RULE, given, message).fix(fix()))
    })
}

fn kind_of(given: Given) -> Option<HandleKind> {
    match (given.appraisal.handle.unwrap_or(given.argument.value), given.appraisal.item) {
        (Value::Constant(constant), _) => constant.handle_kind(),
        (_, Item::Handle(kind)) => Some(kind),
        _ => given.appraisal.resource.as_ref().map(|resource| resource.kind),
    }
}

fn noun(kind: Option<HandleKind>) -> String {
    kind.map_or_else(|| "a number".to_owned(), super::wording::a_handle)
}
