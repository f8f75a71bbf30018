//! The command line.

mod check;
mod console;
mod explain;
mod fixing;
mod output;
mod progress;
mod selection;
mod stats;
mod stdin;
mod threads;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use threads::STACK_BYTES;

/// Finds, explains and repairs MPI bugs in C, C++ and Fortran. Without a command, serves LSP on stdio.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Some editors pass this. It is the default.
    #[arg(long, hide = true)]
    stdio: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Reports the MPI bugs in files and folders
    ///
    /// Exits with 0 if there is no error or warning, with 1 if there is, and with 2 if a path could not be checked or
    /// mpi-lsp.toml has a mistake.
    Check(check::Arguments),
    /// Draws what the ranks of a program do: ranks as columns, and messages as arrows
    ///
    /// Exits with 1 if the picture shows a deadlock, with 2 if there is nothing to draw, and with 0 otherwise.
    Trace(trace::Arguments),
    /// Explains a rule, or an MPI procedure, constant or type. Without a name, lists the rules
    Explain(explain::Arguments),
    /// Prints the script with which a shell completes commands, options and rule names
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let level = std::env::var("MPI_LSP_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(tracing::Level::WARN);
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .log_internal_errors(false)
        .init();
    if let Err(error) = threads::start(arguments.command.is_none().then(crate::lsp::thread_count)) {
        return console::fail(format!("cannot start threads: {error}. RAYON_NUM_THREADS sets their number."));
    }
    match arguments.command {
        Some(Command::Check(arguments)) => rayon::scope(|_| check::run(&arguments)),
        Some(Command::Trace(arguments)) => rayon::scope(|_| trace::run(&arguments)),
        Some(Command::Explain(arguments)) => explain::run(&arguments),
        Some(Command::Completions { shell }) => print_completions(shell),
        None => crate::lsp::serve(STACK_BYTES),
    }
}

fn print_completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
    // For bash, clap_complete spells a name with a hyphen in two ways, and then completes nothing after a command.
    let script = String::from_utf8_lossy(&script).replace("mpi__subcmd__lsp", "mpi__lsp");
    console::finish(script.as_bytes(), 0)
}
