//! What ships for other tools: the schema of `mpi-lsp.toml`, shell completions and the pre-commit hook.

use std::fs;
use std::path::Path;
use std::process::Command;

use mpi_lsp::project::Config;
use serde_json::Value;

use crate::cli::{BINARY, folder_with, outcome, run};
use crate::fixing::{FAULTY, fixed};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub fn validate(schema: &Path, instance: &Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.enable_format_assertions();
    let index = compiler.compile(schema.to_str().unwrap(), &mut schemas).unwrap();
    schemas.validate(instance, index).map_err(|error| format!("{error:#}"))
}

/// With `UPDATE_DOCS=1`, rewrites the schema first.
#[test]
fn the_schema_is_current_and_agrees_with_the_program() {
    let path = Path::new(REPOSITORY).join("mpi-lsp.schema.json");
    let wanted =
        serde_json::to_string_pretty(&Config::schema(&mpi_lsp::rules::Rule::names())).unwrap() + "\n";
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &wanted).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == wanted,
        "the schema is stale: run this test with UPDATE_DOCS=1"
    );

    let page = include_str!("../../docs/configuration.md");
    let example = page.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    let mistakes = [
        "excludes = []",
        "rules.lost = 'off'",
        "rules.redundant-wait = 'loud'",
        "world-sizes = [1]",
        "defines.A = []",
        "defines.'A B' = 1",
        "functions.f = 'post'",
        "compile-commands = 1",
    ];
    for config in mistakes.into_iter().chain([example, ""]) {
        let is_valid = !mistakes.contains(&config);
        assert_eq!(validate(&path, &toml::from_str(config).unwrap()).is_ok(), is_valid, "{config}");
        assert_eq!(
            run(folder_with(&[("mpi-lsp.toml", config)]).path(), &["check"]).0 == 0,
            is_valid,
            "{config}"
        );
    }
}

#[test]
fn bash_completes_commands_options_and_rules() {
    let script = r#"eval "$("$0" completions bash)"
        COMP_WORDS=(mpi-lsp "$@") COMP_CWORD=$#
        $(complete -p mpi-lsp | sed 's/.*-F \([^ ]*\).*/\1/') mpi-lsp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}""#;
    for (typed, completed) in
        [("ch", "check"), ("check --add", "--add-ignore"), ("check --select relies", "relies-on-buffering")]
    {
        let (_, output, errors) =
            outcome(Command::new("bash").args(["-c", script, BINARY]).args(typed.split(' ')));
        assert_eq!(output.trim(), completed, "{errors}");
    }
}

#[test]
fn pre_commit_refuses_a_faulty_file_and_passes_its_repair() {
    let hooks = fs::read_to_string(Path::new(REPOSITORY).join(".pre-commit-hooks.yaml")).unwrap();
    let folder = folder_with(&[
        ("hooks/.pre-commit-hooks.yaml", &hooks),
        ("project/a b.c", FAULTY),
        ("project/repaired", &fixed()),
    ]);
    let script = r#"PATH=$(dirname "$0"):$PATH
        export HOME=$PWD PRE_COMMIT_HOME=$PWD/cache
        git init -q hooks && git -C hooks add . && git -C hooks -c user.name=a -c user.email=a@a commit -qm Hooks
        cd project && git init -q
        try() { git add . && pre-commit try-repo ../hooks mpi-lsp-system --all-files; echo "status $?"; }
        try && cp repaired 'a b.c' && try"#;
    let (_, output, errors) =
        outcome(Command::new("bash").args(["-c", script, BINARY]).current_dir(folder.path()));
    let (first, second) = output.split_once("status 1").unwrap_or_else(|| panic!("{output}{errors}"));
    assert!(first.contains("uncommitted-datatype") && second.ends_with("Passed\nstatus 0\n"), "{output}");
}
