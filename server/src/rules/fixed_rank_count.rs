use super::{Category, Finding, Rule, Run, Severity};

pub static RULE: Rule =
    Rule { name: "fixed-rank-count", category: Category::Deadlock, severity: Severity::Information, check };

fn check(run: &Run) -> Vec<Finding> {
    report(run).into_iter().collect()
}

fn report(run: &Run) -> Option<Finding> {
    let (size, deadlock) =
        run.smallest_hang().filter(|_| run.function.is_main && run.deadlock().is_none())?;
    let mut working = run.worlds.iter().filter(|world| world.completes());
    let only = working.next().filter(|_| working.next().is_none())?.size;
    let message = format!("this program works with exactly {only} ranks, and hangs with {size}");
    Some(super::wording::with_positions(
        Finding::new(&RULE, run.function.name_span, message),
        &deadlock.stuck,
    ))
}
