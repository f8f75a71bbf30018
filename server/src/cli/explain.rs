//! `mpi-lsp explain`.

use std::process::ExitCode;

use super::console;
use crate::mpi::{Binding, reference};
use crate::rules::{RULES, Rule};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as relies-on-buffering or MPI_Bsend
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let Some(text) = arguments.name.as_deref().map_or_else(|| Some(list_of_rules()), explain) else {
        let name = arguments.name.as_deref().unwrap_or_default();
        return console::fail(format!(
            "`{name}` is neither a rule nor a name of MPI. `mpi-lsp explain` lists the rules."
        ));
    };
    console::finish(format!("{}\n", text.trim_end()).as_bytes(), 0)
}

fn list_of_rules() -> String {
    let mut rules = RULES.to_vec();
    rules.sort_by_key(|rule| (<&str>::from(rule.category), rule.name));
    let row = |rule: &Rule| {
        format!("{:<28}{:<10}{}\n", rule.name, <&str>::from(rule.category), <&str>::from(rule.severity))
    };
    rules.into_iter().map(row).collect()
}

fn explain(name: &str) -> Option<String> {
    if let Some(rule) = Rule::named(name) {
        return Some(rule.page().to_owned());
    }
    let entry = [Binding::C, Binding::Fortran08].into_iter().find_map(|it| reference::describe(name, it))?;
    let signature = entry.signature.map_or(String::new(), |it| format!("```c\n{it}\n```\n\n"));
    Some(format!("**{}** — {}\n\n{}\n\n{signature}{}", entry.name, entry.lead, entry.body, entry.footer))
}
