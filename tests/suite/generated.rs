//! Checks the model of MPI against real MPI, on the random programs of `plans.rs`.

use std::collections::BTreeSet;

use mpi_lsp::rules::Severity;

use crate::plans::{Plan, RANKS, Spelling, plans};
use crate::program::{Program, check_all};
use crate::real_mpi::LIBRARIES;

/// A plan counts as hung once a rank has spent this much processor time on it. Waiting ranks spin, so unlike
/// a time-out this does not depend on the load of the machine.
const BUDGET_MILLISECONDS: usize = 100;

fn program(spelling: Spelling, text: String) -> Program {
    Program { origin: text.clone(), files: vec![(spelling.file_name(), text)] }
}

/// The rules that give an error or a warning.
fn verdict(plan: &Plan, spelling: Spelling, is_in_function: bool) -> BTreeSet<&'static str> {
    let (_, diagnostics) = program(spelling, spelling.text(plan, is_in_function)).analyse();
    diagnostics.iter().filter(|it| it.severity <= Severity::Warning).map(|it| it.rule.name).collect()
}

fn count(usual: usize) -> usize {
    std::env::var("GENERATED_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn names_functions_and_languages_do_not_change_a_verdict() {
    check_all(&plans(count(200)), |plan| {
        let first = verdict(plan, Spelling::C, false);
        for (spelling, is_in_function) in Spelling::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let other = verdict(plan, spelling, is_in_function);
            if other != first {
                return Err(format!(
                    "{first:?} became {other:?} in\n{}",
                    spelling.text(plan, is_in_function)
                ));
            }
        }
        Ok(())
    });
}

#[test]
fn a_program_has_a_finding_exactly_if_real_mpi_cannot_finish_it() {
    let plans = plans(count(36));
    for (turn, spelling) in Spelling::ALL.into_iter().enumerate() {
        let share: Vec<_> = plans.iter().enumerate().skip(turn).step_by(Spelling::ALL.len()).collect();
        compare_with_real_mpi(spelling, &share);
    }
}

fn compare_with_real_mpi(spelling: Spelling, plans: &[(usize, &Plan)]) {
    let (correct, faulty): (Vec<_>, Vec<_>) =
        plans.iter().copied().partition(|(_, plan)| verdict(plan, spelling, true).is_empty());
    println!("{}: {} correct, {} faulty", spelling.file_name(), correct.len(), faulty.len());
    assert!(!correct.is_empty() && !faulty.is_empty());
    let budget = spelling.control(BUDGET_MILLISECONDS);
    let bundle =
        program(spelling, spelling.bundle(plans, &(spelling.call("MPI_Barrier(MPI_COMM_WORLD)") + &budget)));
    let executables = LIBRARIES.each_ref().map(|library| library.build(&bundle).unwrap());
    for executable in &executables {
        // One launch serves all the correct plans, unless it takes one for each to tell which failed.
        if let Err(error) = executable.run(RANKS, correct.iter().map(|(number, _)| *number)) {
            check_all(&correct, |(number, plan)| {
                let outcome = executable.run(RANKS, [*number]);
                outcome.map_err(|error| format!("no finding, but {error}\n{}", spelling.text(plan, true)))
            });
            panic!("{error}");
        }
    }
    check_all(&faulty, |(number, plan)| match executables[0].run(RANKS, [*number]) {
        Ok(()) => Err(format!(
            "{:?}, but this finishes:\n{}",
            verdict(plan, spelling, true),
            spelling.text(plan, true)
        )),
        Err(_) => Ok(()),
    });
}
