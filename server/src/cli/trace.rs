//! `mpi-lsp trace`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::check::{add_file, add_tree};
use super::console;
use crate::analysis::{Analysis, Ending, Subject};
use crate::ide::timeline::{self, MAX_RANKS, Timeline};
use crate::project::{Config, Mistake, Roots};
use crate::rules::Rule;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to draw. The other files of its project are read as context
    file: PathBuf,
    /// The number of ranks [default: the smallest that deadlocks, or else the smallest that works]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_RANKS as i64))]
    ranks: Option<u8>,
    /// The function that every rank runs [default: one that deadlocks, or else the main program]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Svg,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    draw(arguments).unwrap_or_else(|error| console::fail(format!("{}: {error}", arguments.file.display())))
}

fn draw(arguments: &Arguments) -> Result<ExitCode, Box<dyn std::error::Error>> {
    let path = arguments.file.canonicalize()?;
    let root = Roots::default().find(&path, Some(&std::env::current_dir()?.canonicalize()?));
    let config = Config::load(&root.folder, &Rule::names())
        .map_err(|Mistake { line, message }| format!("{}:{line}: {message}", Config::FILE_NAME))?;
    let mut analysis = Analysis::new(config.into());
    add_tree(&mut analysis.project, root);
    if analysis.project.file_id(&path).is_none() {
        add_file(&mut analysis.project, &path)?;
    }
    let file = analysis.project.file_id(&path).ok_or("it cannot be read")?;
    let subject = arguments.function.as_deref().map_or(Subject::Any, Subject::Named);
    let trace =
        analysis.trace(file, subject, arguments.ranks.map(usize::from)).ok_or(match arguments.function {
            Some(_) => "no function of that name calls MPI",
            None => timeline::NOTHING_TO_DRAW,
        })?;
    let timeline = Timeline::new(&analysis.project, &trace, file);
    let picture = match arguments.format {
        Format::Text => timeline::text(&timeline).0,
        Format::Svg => timeline::svg(&timeline),
    };
    Ok(console::finish(picture.as_bytes(), matches!(trace.ending, Ending::Deadlock { .. }).into()))
}
