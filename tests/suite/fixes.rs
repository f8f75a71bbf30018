//! Applies every quick fix that the test programs are offered, and runs the result on real MPI.

use std::time::Duration;

use crate::program::{Program, cases, check_all, examples, programs_in, tests_folder};
use crate::real_mpi::{LIBRARIES, compile, compile_and_run};

/// Applies each fix of the first finding that has any. It must remove its finding and bring none; what is left is
/// fixed in turn.
fn fixed_versions(program: &Program) -> Result<Vec<Program>, String> {
    let (mut analysis, diagnostics) = program.analyse();
    let mut offers = diagnostics.iter().map(|it| program.repairs(&mut analysis, it)).enumerate();
    let Some((cured, repairs)) = offers.find(|(_, repairs)| !repairs.is_empty()) else {
        return Ok(vec![program.clone()]);
    };
    let mut versions = Vec::new();
    for (_, fixed) in repairs {
        let mut before: Vec<_> = diagnostics.iter().map(|it| it.rule.name).collect();
        before.remove(cured);
        for found in fixed.findings() {
            let known = before.iter().position(|rule| *rule == found.rule);
            before.remove(known.ok_or_else(|| format!("{} has {found:?}\n{}", fixed.origin, fixed.text()))?);
        }
        versions.extend(fixed_versions(&fixed)?);
    }
    Ok(versions)
}

fn gets_a_repair(program: &Program) -> bool {
    let (mut analysis, diagnostics) = program.analyse();
    diagnostics.iter().any(|diagnostic| !analysis.verified_repairs(diagnostic).is_empty())
}

/// A version that still has a finding is only compiled.
fn repairs_work(program: &Program) -> Result<(), String> {
    fixed_versions(program)?.iter().try_for_each(|fixed| {
        let outcome = if fixed.findings().is_empty() { compile_and_run(fixed) } else { compile(fixed) };
        outcome.map_err(|error| format!("{}\n{}\n{error}", fixed.origin, fixed.text()))
    })
}

#[test]
fn repaired_cases_run() {
    let (repaired, others): (Vec<_>, Vec<_>) = cases("", "bad").into_iter().partition(gets_a_repair);
    let others: Vec<_> = others.iter().map(|it| &it.origin).collect();
    assert!(repaired.len() >= 25 && others.iter().all(|it| !it.contains("/core-")), "no repair: {others:#?}");
    check_all(&repaired, repairs_work);
}

#[test]
fn repaired_examples_run() {
    let mut programs = examples();
    programs.retain(|program| !program.marks("fix:").is_empty());
    check_all(&programs, repairs_work);
}

/// In `tests/fixes`, each program is followed by what the first fix of its first finding makes of it.
#[test]
fn fixes_keep_to_the_layout() {
    let programs = programs_in(&tests_folder().join("fixes"));
    check_all(&programs.chunks(2).collect::<Vec<_>>(), |pair| {
        let (mut analysis, diagnostics) = pair[0].analyse();
        let finding = diagnostics.first().ok_or_else(|| format!("{} has no finding", pair[0].origin))?;
        match pair[0].repairs(&mut analysis, finding).first() {
            Some((_, fixed)) if fixed.text() == pair[1].text() => compile(fixed),
            Some((_, fixed)) => Err(format!("{}\n{}", fixed.origin, fixed.text())),
            None if pair[0].text() == pair[1].text() => Ok(()),
            None => Err(format!("{} gets no fix", pair[0].origin)),
        }
    });
}

#[test]
fn a_suppression_silences_its_finding_and_no_other_rule() {
    check_all(&[examples(), cases("", "bad")].concat(), |program| {
        let (analysis, diagnostics) = program.analyse();
        diagnostics.iter().try_for_each(|diagnostic| {
            let comment = diagnostic.suppression(&analysis.project);
            let (silenced, place) = (program.after(&comment), program.place(diagnostic));
            let others = diagnostics.iter().map(|it| program.place(it)).filter(|it| *it != place);
            if silenced.findings().len() == others.count() { Ok(()) } else { Err(silenced.origin) }
        })
    });
}

/// A comment `fix: title` marks the first fix of a finding. A finding without one must have none.
#[test]
fn examples_get_the_fixes_that_they_mark() {
    check_all(&examples(), |program| {
        let (mut analysis, diagnostics) = program.analyse();
        let first_fix = |diagnostic| {
            let place = program.place(diagnostic);
            Some((
                place.file,
                place.line,
                program.repairs(&mut analysis, diagnostic).first()?.0.replace('`', ""),
            ))
        };
        let (mut offered, mut marked): (Vec<_>, _) =
            (diagnostics.iter().filter_map(first_fix).collect(), program.marks("fix:"));
        offered.sort();
        marked.sort();
        if offered == marked {
            Ok(())
        } else {
            Err(format!("{}\n marked {marked:?}\noffered {offered:?}", program.origin))
        }
    });
}

#[test]
fn fixes_keep_windows_line_ends() {
    check_all(&cases("", "bad"), |program| {
        let windows = fixed_versions(&program.map_text(|_, text| text.replace('\n', "\r\n")))?;
        let expected = fixed_versions(program)?.into_iter().map(|fixed| fixed.text().replace('\n', "\r\n"));
        if windows.iter().map(Program::text).eq(expected) { Ok(()) } else { Err(program.origin.clone()) }
    });
}

/// Under a plain run these programs exit with 0, so the runs above would prove nothing.
#[test]
fn the_strict_run_fails_faulty_programs() {
    let faulty = [
        "core-isend-never-completed",
        "fixed-form-all-send-then-receive",
        "fixed-form-send-requests-dropped",
        "core-stack-request-in-vector",
    ];
    check_all(&faulty, |name| {
        compile_and_run(&cases(name, "good")[0])?;
        LIBRARIES.iter().try_for_each(|library| {
            match library.check(&cases(name, "bad")[0], Some(Duration::from_secs(4))) {
                Err(error) if error.contains("mpiexec") => Ok(()),
                other => Err(format!("{name}: {other:?}")),
            }
        })
    });
}
