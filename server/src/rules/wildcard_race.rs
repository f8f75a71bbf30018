use super::message_mismatch::mismatches;
use super::{Category, Finding, Rule, Run, Severity, wording};
use crate::world::{Outcome, Party, first_other_choice};

pub static RULE: Rule =
    Rule { name: "wildcard-race", category: Category::Race, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    let worlds = run.worlds.iter().filter(|world| run.suits(world));
    hang(run).into_iter().chain(worlds.filter_map(mismatch)).collect()
}

fn hang(run: &Run) -> Option<Finding> {
    let (size, deadlock) = run.deadlock().filter(|(_, deadlock)| deadlock.with_buffering.is_empty())?;
    let finding = report(size, deadlock.unlucky_match.as_ref()?, "the program hangs");
    Some(wording::with_positions(finding.caused_by(run.function.name_span), &deadlock.stuck))
}

/// With one choice of the wildcards all messages fit their receives, and with another one does not.
fn mismatch(world: &Outcome) -> Option<Finding> {
    let mut finished = world.rivals.iter().chain(world.completes().then_some(&world.meetings));
    let lucky = finished.find(|it| mismatches(it).next().is_none())?;
    let (unlucky, harm) = [&world.meetings]
        .into_iter()
        .chain(&world.rivals)
        .find_map(|it| Some((it, mismatches(it).next()?)))?;
    let finding = report(world.size, &first_other_choice(unlucky, lucky)?, &harm.message);
    Some(finding.related(harm.span, "the message does not fit this"))
}

fn report(size: usize, (send, receive): &(Party, Party), harm: &str) -> Finding {
    let message = format!(
        "with {size} ranks, this receive of rank {} may take the message of rank {}, and then {harm}",
        receive.rank, send.rank
    );
    Finding::new(&RULE, receive.post.call.site.span(), message)
        .related(send.post.call.site.span(), "the message that it takes")
}
