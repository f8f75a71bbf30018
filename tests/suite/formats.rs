//! The output formats that programs read.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::cli::{folder_with, outcome, run};
use crate::fixing::{FAULTY, fixed};
use crate::program::cases;
use crate::steering::in_c;
use crate::tooling::validate;

#[test]
fn concise_lines_are_those_of_gcc() {
    let lost = in_c("LOSE");
    for (severity, word) in [("error", "error"), ("warning", "warning"), ("hint", "note")] {
        let config = format!("rules.uncompleted-request = '{severity}'");
        let folder = folder_with(&[("a.c", &lost), ("mpi-lsp.toml", &config)]);
        let (_, output, _) = run(folder.path(), &["check", "--format=concise"]);
        assert!(output.starts_with(&format!("a.c:2:1: {word}: ")), "{output}");
        assert!(output.ends_with(" [uncompleted-request]\n") && output.lines().count() == 1, "{output}");
    }
}

#[test]
fn github_commands_escape_what_the_user_wrote() {
    let text =
        "void f(int n) { MPI_Request r[2];\nMPI_Ibarrier(MPI_COMM_WORLD, &r[3 % 2]); }\n// mpi-lsp: ignore";
    let folder = folder_with(&[("a,b:c%\n::error::.c", text)]);
    let (_, output, _) = run(folder.path(), &["check", "--format=github"]);
    let [finding, notice] = output.lines().collect::<Vec<_>>()[..] else { panic!("{output}") };
    let file = "file=a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3A.c";
    let start = format!(
        "::warning title=mpi-lsp (uncompleted-request),{file},line=2,endLine=2,col=1,endColumn=40::\
         a,b:c%25%0A::error::.c:2:1: "
    );
    assert!(finding.starts_with(&start) && finding.contains("3 %25 2"), "{finding}");
    assert!(
        notice.starts_with(&format!("::notice title=mpi-lsp (unused-suppression),{file},line=3,")),
        "{notice}"
    );
}

/// The schema of the standard, as the `serde-sarif` package has it.
fn sarif_schema() -> PathBuf {
    let (_, output, errors) =
        outcome(Command::new(env!("CARGO")).args(["metadata", "--format-version=1", "--locked"]));
    let metadata: Value = serde_json::from_str(&output).expect(&errors);
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

fn sarif(folder: &Path, paths: &[&str]) -> Value {
    serde_json::from_str(&run(folder, &[&["check", "--format=sarif"], paths].concat()).1).unwrap()
}

#[test]
fn sarif_is_valid_and_has_flows_and_notifications() {
    let programs = cases("", "bad");
    let names: Vec<_> =
        programs.iter().zip(0..).map(|(it, n)| format!("d\u{e9} {n}/{}", it.files[0].0)).collect();
    let mut files: Vec<_> =
        names.iter().zip(&programs).map(|(name, it)| (&name[..], &it.files[0].1[..])).collect();
    files.extend([("unused.c", "// mpi-lsp: ignore"), ("binary.c", "\0")]);
    let (folder, elsewhere, schema) = (folder_with(&files), folder_with(&[("a.c", FAULTY)]), sarif_schema());
    let mut log = sarif(folder.path(), &[".", elsewhere.path().to_str().unwrap()]);
    validate(&schema, &log).unwrap();
    validate(&schema, &sarif(folder_with(&[]).path(), &[])).unwrap();

    let (results, invocation) =
        (log["runs"][0]["results"].as_array().unwrap(), &log["runs"][0]["invocations"][0]);
    let uri = |it: &Value| it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].to_string();
    assert!(
        ["\"d%C3%A9%200/program.", "\"file:///"]
            .iter()
            .all(|start| results.iter().any(|it| uri(it).starts_with(start)))
    );
    assert!(results.iter().any(|it| it["codeFlows"][0]["threadFlows"][0]["locations"][2].is_object()));
    let levels: Value = invocation["toolExecutionNotifications"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["level"].clone())
        .collect();
    assert_eq!((levels, &invocation["executionSuccessful"]), (json!(["note", "error"]), &json!(false)));

    log["runs"][0]["results"][0]["level"] = json!("hint");
    assert!(validate(&schema, &log).is_err());
}

#[test]
fn the_fixes_in_sarif_repair_the_file() {
    let widen = |text: &str| text.replace("MPI_Wait", "/* \u{1d4d0} */ MPI_Wait");
    let mut text: Vec<_> = widen(FAULTY).chars().collect();
    let log = sarif(folder_with(&[("a.c", &widen(FAULTY))]).path(), &[]);
    for result in log["runs"][0]["results"].as_array().unwrap().iter().rev() {
        let replacement = &result["fixes"][0]["artifactChanges"][0]["replacements"][0];
        let [start, end] = ["start", "end"].map(|side| {
            let [line, column] = ["Line", "Column"].map(|part| {
                replacement["deletedRegion"][format!("{side}{part}")].as_u64().unwrap() as usize - 1
            });
            text.split_inclusive(|&it| it == '\n').take(line).map(<[_]>::len).sum::<usize>() + column
        });
        text.splice(start..end, replacement["insertedContent"]["text"].as_str().unwrap().chars());
    }
    assert_eq!(String::from_iter(text), widen(&fixed()));
}
