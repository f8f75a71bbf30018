//! `mpi-lsp check`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::fixing::Fixer;
use super::output::{Format, Printer};
use super::stats::Stats;
use crate::analysis::Analysis;
use crate::ir::FileId;
use crate::project::disk::{self, Scanner};
use crate::project::{Config, Mistake, Project, Root, Roots};
use crate::rules::Severity;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders to check. The other files of their project are read as context
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also count the findings by rule, and the MPI calls that were analysed
    #[arg(long)]
    stats: bool,
    /// Apply the safe quick fixes, and report the findings that remain
    #[arg(long)]
    fix: bool,
    /// Print the safe quick fixes as a patch, and write nothing
    #[arg(long, conflicts_with_all = ["fix", "format", "stats"])]
    diff: bool,
}

/// A path as the user wrote it, and as the project knows it.
struct Target<'a> {
    written: &'a Path,
    absolute: PathBuf,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let mut failures: Vec<(PathBuf, String)> = Vec::new();
    let current = std::env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
    let mut by_root: BTreeMap<Root, Vec<Target>> = BTreeMap::new();
    let mut roots = Roots::default();
    for written in &arguments.paths {
        match written.canonicalize() {
            Ok(absolute) => by_root
                .entry(roots.find(&absolute, Some(&current)))
                .or_default()
                .push(Target { written, absolute }),
            Err(error) => failures.push((written.clone(), error.to_string())),
        }
    }
    let mut projects = Vec::new();
    for (root, targets) in by_root {
        match Config::load(&root.folder) {
            Ok(config) => projects.push((root, targets, config)),
            Err(Mistake { line, message }) => {
                let path = root.folder.join(Config::FILE_NAME);
                eprintln!(
                    "mpi-lsp: {}:{line}: {message}",
                    path.strip_prefix(&current).unwrap_or(&path).display()
                );
                return ExitCode::from(2);
            }
        }
    }
    let mut stats = arguments.stats.then(Stats::default);
    let mut printer = Printer::new(arguments.format, current.clone());
    let mut patch = Vec::new();
    let mut has_faults = false;
    for (root, targets, config) in projects {
        let mut analysis = Analysis::new(config.into());
        let files = load(&mut analysis.project, root, &targets, &mut failures);
        if arguments.fix {
            Fixer::run(&mut analysis, &files, &mut failures).write();
        }
        let report = analysis.report(&files);
        has_faults |= report.diagnostics.iter().any(|diagnostic| diagnostic.severity <= Severity::Warning);
        match arguments.diff {
            true => patch.extend(Fixer::run(&mut analysis, &files, &mut failures).patch(&current)),
            false => printer.add(&analysis.project, &report.diagnostics),
        }
        if let Some(stats) = &mut stats {
            let calls = analysis.coverage(&files);
            stats.add(&analysis.project, &report.diagnostics, &calls);
        }
        // Freeing a large project takes longer than leaving it to the system.
        std::mem::forget(analysis);
    }
    let printed = if arguments.diff { io::stdout().write_all(&patch) } else { printer.finish(stats) };
    if let Err(error) =
        printed.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    {
        failures.push(("standard output".into(), error.to_string()));
    }
    for (path, reason) in &failures {
        eprintln!("mpi-lsp: {}: {reason}", path.display());
    }
    ExitCode::from(if failures.is_empty() { has_faults.into() } else { 2 })
}

/// Reads a project, and gives the files that the targets name.
fn load(
    project: &mut Project,
    root: Root,
    targets: &[Target],
    failures: &mut Vec<(PathBuf, String)>,
) -> Vec<FileId> {
    let is_target = |path: &Path| targets.iter().any(|target| path.starts_with(&target.absolute));
    for language in targets.iter().filter_map(|target| project.config.language_of(&target.absolute)).take(1) {
        rayon::spawn(move || crate::syntax::warm_up(language));
    }
    let mut unread = add_tree(project, root);
    for target in targets {
        // What is named outright is checked even if it is hidden or ignored.
        let is_known = project.files().iter().any(|file| file.path.starts_with(&target.absolute));
        if is_known || unread.iter().any(|(path, _)| *path == target.absolute) {
            continue;
        }
        if target.absolute.is_dir() {
            unread.extend(add_tree(project, Root { folder: target.absolute.clone(), is_shallow: false }));
        } else if let Err(error) = add_file(project, &target.absolute) {
            failures.push((target.written.to_owned(), error.to_string()));
        }
    }
    unread.dedup();
    failures.extend(unread.into_iter().filter(|(path, _)| is_target(path) && !project.config.excludes(path)));
    project.files().iter().filter(|file| is_target(&file.path)).map(|file| file.source.id).collect()
}

/// Gives the files that could not be read.
pub(super) fn add_tree(project: &mut Project, root: Root) -> Vec<(PathBuf, String)> {
    let changes = Scanner::new(root, project.config.clone()).scan();
    for (path, source) in changes.sources {
        project.set_source(&path, source);
    }
    changes.failures
}

pub(super) fn add_file(project: &mut Project, path: &Path) -> io::Result<()> {
    let language = project
        .config
        .language_of(path)
        .ok_or_else(|| io::Error::other("its name is not that of a C, C++ or Fortran file"))?;
    project.set_text(path, language, disk::read(path)?);
    Ok(())
}
