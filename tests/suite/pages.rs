//! The pages of `docs/rules`, and `mpi-lsp explain`.

use std::path::{Path, PathBuf};

use mpi_lsp::rules::{RULES, Rule};

use crate::cli::run;
use crate::program::{check_all, programs_in};
use crate::real_mpi::compile_and_run;
use crate::rules::gives_what_it_marks;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules")
}

#[test]
fn every_page_has_the_fixed_parts() {
    for rule in RULES {
        let headings: Vec<_> =
            rule.page().lines().filter(|line| line.starts_with("# ") || line.starts_with("## ")).collect();
        let title = format!("# {}", rule.name);
        assert_eq!(
            headings,
            [&title, "## Why it may seem to work", "## Faulty", "## Corrected", "## In the standard"]
        );
        let (faulty, corrected) = rule.page().split_once("## Corrected").unwrap();
        assert!(faulty.contains(&format!("expect: {}", rule.name)), "{title} marks no finding");
        assert!(corrected.contains("```") && !corrected.contains("expect:"), "{title} lacks a correction");
    }
    assert_eq!(folder().read_dir().unwrap().count(), RULES.len() + 1, "a page has no rule");
}

#[test]
fn examples_give_the_findings_that_they_mark() {
    check_all(&programs_in(&folder()), gives_what_it_marks);
}

#[test]
fn corrected_examples_run() {
    let mut programs = programs_in(&folder());
    programs.retain(|program| program.marks("expect:").is_empty());
    check_all(&programs, compile_and_run);
}

/// With `UPDATE_DOCS=1`, rewrites the table instead.
#[test]
fn the_table_lists_every_rule() {
    let row = |rule: &&Rule| {
        let sentence = rule.summary();
        let [category, severity]: [&str; 2] = [rule.category.into(), rule.severity.into()];
        format!("| {category} | [{0}]({0}.md) | {severity} | {sentence} |\n", rule.name)
    };
    let mut rows: Vec<_> = RULES.iter().map(row).collect();
    rows.sort();
    let path = folder().join("README.md");
    let text = std::fs::read_to_string(&path).unwrap();
    let wanted = text.split_inclusive("--- |\n").next().unwrap().to_owned() + &rows.concat();
    match std::env::var_os("UPDATE_DOCS") {
        Some(_) => std::fs::write(path, wanted).unwrap(),
        None => assert!(text == wanted, "docs/rules/README.md is stale: run this test with UPDATE_DOCS=1"),
    }
}

#[test]
fn explain_prints_a_page_a_hover_or_the_list() {
    let explain = |name: &[&str]| run(&folder(), &[&["explain"], name].concat());
    assert_eq!(explain(&["leaked-handle"]).1, Rule::named("leaked-handle").unwrap().page());
    assert!(explain(&["mpi_bsend"]).1.contains("int MPI_Bsend("));
    assert_eq!(explain(&[]).1.lines().count(), RULES.len());
    let (status, output, complaint) = explain(&["leaky-handle"]);
    assert!(status == 2 && output.is_empty() && complaint.contains("`leaky-handle`"));
}
