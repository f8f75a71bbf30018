//! Runs one function, as any rank and in small worlds, and applies the rules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Coverage, Notes};
use crate::exec::model::Site;
use crate::exec::{CommandLine, EventKind, Limit, Machine, reach_of_call};
use crate::ir::{Call, Definition, Function, ItemId, Span};
use crate::mpi::Family;
use crate::project::{Effect, ItemRef, Project, Reach};
use crate::rules::{self, Causes, Finding, Run};
use crate::world;

const STEPS_AS_ANY_RANK: usize = 30_000;

/// Lets a test see the binary survive a fault in the analysis of one function.
static FAILING: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("MPI_LSP_FAIL_IN").ok());

/// Holds nothing of the IR, so it can outlive an edit elsewhere.
#[derive(Default)]
pub struct EntryResult {
    pub findings: Vec<Finding>,
    pub notes: Notes,
    /// How well each call was followed, by its span and its procedure's name. A macro's calls share one span.
    pub reached: FxHashMap<(Span, &'static str), Coverage>,
    /// What kept the run from getting to the end.
    pub cut_short: Option<Coverage>,
    /// Where the items that it used pass a limit, and which.
    pub excesses: Vec<(Span, String)>,
    pub leaves_requests: bool,
    /// Its own item comes first.
    pub used: Vec<ItemId>,
}

pub fn run(project: &Project, item: ItemRef, keeps_notes: bool) -> EntryResult {
    let mut result = EntryResult { used: vec![project.item_id(item)], ..EntryResult::default() };
    let (name, path) = (project.item(item).names[0], project.file(item.file).path.display());
    let analyse = AssertUnwindSafe(|| {
        assert!(FAILING.as_deref() != Some(&name), "MPI_LSP_FAIL_IN names this function");
        for definition in project.definitions(item) {
            if let Definition::Function(function) = definition {
                run_launches(project, function, keeps_notes, &mut result);
            }
        }
        result.excesses = result.used.iter().filter_map(|&id| project.excess(project.item_at(id)?)).collect();
    });
    let started = std::time::Instant::now();
    if catch_unwind(analyse).is_err() {
        result.cut_short = Some(Coverage::Crashed);
        tracing::error!("the analysis of `{name}` in {path} failed");
    }
    tracing::debug!("{:?} for `{name}` in {path}", started.elapsed());
    result
}

/// Runs a function with each command line that is worth it, side by side.
fn run_launches(project: &Project, function: &Function, keeps_notes: bool, result: &mut EntryResult) {
    let mut usual = || run_function(project, function, CommandLine::Any, keeps_notes, result);
    if !CommandLine::all_for(function).contains(&CommandLine::Empty) {
        return usual();
    }
    let (mut bare, mut causes) = (EntryResult::default(), Causes::default());
    rayon::join(usual, || run_function(project, function, CommandLine::Empty, false, &mut bare));
    result.findings.iter().for_each(|known| _ = causes.add(known));
    for mut finding in bare.findings.into_iter().filter(|new| causes.add(new)) {
        finding.message.push_str(" (when started without arguments)");
        result.findings.push(finding);
    }
    result.used.extend(bare.used);
    result.leaves_requests |= bare.leaves_requests;
}

fn run_function<'p>(
    project: &'p Project,
    function: &'p Function,
    command_line: CommandLine,
    keeps_notes: bool,
    result: &mut EntryResult,
) {
    let mut machine = Machine::new(project, command_line, STEPS_AS_ANY_RANK);
    machine.run_any_rank(function);
    machine.limits.iter().take(1).for_each(|(limit, site)| {
        tracing::debug!("{}: {limit:?} in {}", function.name, site.function().name)
    });
    let mut run = Run { project, function, events: machine.take_events(), worlds: Vec::new() };
    if can_form_world(&run) {
        run.worlds = worlds(project, function, command_line);
    }
    result.leaves_requests |= machine.leaves_requests;
    let used = machine.used.iter().chain(run.worlds.iter().flat_map(|world| &world.used));
    result.used.extend(used.map(|&item| project.item_id(item)));
    result.findings.extend(rules::check(&run));
    if command_line == CommandLine::Empty {
        return;
    }
    if machine.limits.iter().any(|(limit, _)| *limit == Limit::Steps) {
        result.cut_short = Some(Coverage::StepBudget);
    }
    for event in run.all_events() {
        let EventKind::Called { call, .. } = &event.kind else { continue };
        let coverage = Coverage::of_reached(call);
        let is_renaming = |site: &&Site| site.call().and_then(Call::procedure) == Some(call.procedure);
        for site in [&call.site].into_iter().chain(call.site.chain().skip(1).filter(is_renaming)) {
            let best = result.reached.entry((site.span(), call.procedure.name)).or_insert(coverage);
            *best = coverage.min(*best);
        }
    }
    if keeps_notes {
        result.notes.add_run(&run);
    }
    // A lambda that is handed to other code is a function of its own.
    for lambda in function.lambdas.iter().filter(|lambda| may_call_mpi(project, lambda)) {
        run_function(project, lambda, CommandLine::Any, keeps_notes, result);
    }
}

pub fn worlds<'p>(
    project: &'p Project,
    function: &'p Function,
    command_line: CommandLine,
) -> Vec<world::Outcome<'p>> {
    match &project.config.world_sizes[..] {
        [] => world::run_worlds(project, function, command_line),
        sizes => sizes.iter().map(|&size| world::run_world(project, function, command_line, size)).collect(),
    }
}

fn may_call_mpi(project: &Project, function: &Function) -> bool {
    function.calls().any(|call| calls_mpi(reach_of_call(call, function, project)))
        || function.lambdas.iter().any(|lambda| may_call_mpi(project, lambda))
}

fn calls_mpi(reach: Reach) -> bool {
    reach.within(Effect::Any, 0) || reach.within(Effect::Aborts, 0)
}

/// A program can, and so can a function that both sends and receives.
fn can_form_world(run: &Run) -> bool {
    let has = |is_wanted: fn(Family) -> bool| run.calls().any(|call| is_wanted(call.procedure.family));
    match run.function.is_main {
        true => has(|family| !matches!(family, Family::Init | Family::Finalize | Family::Other)),
        false => has(|family| matches!(family, Family::Send(_))) && has(|family| family == Family::Receive),
    }
}
