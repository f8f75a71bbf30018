use super::repairs::requests::wait_instead_of_test;
use super::{Category, Finding, Rule, Run, Severity, wording};
use crate::exec::model::Phase;
use crate::exec::{Event, EventKind, Loss};
use crate::mpi::HandleKind;

pub static RULE: Rule =
    Rule { name: "uncompleted-request", category: Category::Request, severity: Severity::Warning, check };

fn check(run: &Run) -> Vec<Finding> {
    run.all_events().filter_map(|event| report(run, event)).collect()
}

fn report<'p>(run: &Run<'p>, event: &Event<'p>) -> Option<Finding> {
    let (operation, end) = match &event.kind {
        EventKind::Lost { resource, loss } => (
            resource,
            match loss {
                Loss::Died(variable) => format!("{} goes out of scope", wording::variable(run, variable)),
                Loss::Freed => "the memory that holds it is released".to_owned(),
                Loss::Unreachable => format!("{} returns", run.quote(event.site.function().name_span)),
                Loss::Overwritten => return None,
            },
        ),
        EventKind::Outstanding { operation } => (operation, wording::callee(&event.site)),
        _ => return None,
    };
    let is_running = operation.kind == HandleKind::Request && operation.phase == Phase::Active;
    let start = is_running.then(|| run.home(operation, &event.site))?;
    let sometimes = if run.completions(operation).next().is_some() { "not always" } else { "not" };
    let message =
        format!("{} is {sometimes} completed before {end}", wording::request(run, operation, start));
    let finding = Finding::new(&RULE, start.span(), message)
        .related(operation.changed_at.span(), format!("the {} starts here", wording::noun(operation)))
        .related(event.site.span(), "it is still running here")
        .caused_by(operation.call.site.span());
    Some(finding.fix(wait_instead_of_test(run, operation)).fix(run.insert_wait(
        operation,
        &event.site,
        "Insert the wait",
    )))
}
