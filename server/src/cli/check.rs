//! `mpi-lsp check`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::fixing::Fixer;
use super::output::{self, Format, Printer};
use super::selection::Selection;
use super::stats::Stats;
use super::stdin::{self, Input};
use super::{console, progress};
use crate::analysis::{Analysis, Progress};
use crate::ir::FileId;
use crate::project::disk::{self, Scanner};
use crate::project::{Config, Mistake, Project, Root, Roots};
use crate::rules::{Rule, Severity};
use crate::syntax::Language;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders to check, or - for standard input. The other files of their project are read as context
    /// [default: .]
    paths: Vec<PathBuf>,
    /// Check standard input as if it were this file
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    #[arg(long, alias = "output-format", value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    /// Also count the findings by rule, and the MPI calls that were analysed
    #[arg(long)]
    stats: bool,
    /// Apply the safe quick fixes, and report the findings that remain
    #[arg(long)]
    fix: bool,
    /// Put an `mpi-lsp: ignore` comment above each finding
    #[arg(long)]
    add_ignore: bool,
    /// Print the safe quick fixes, or the comments of --add-ignore, as a patch, and write nothing
    #[arg(long, conflicts_with_all = ["fix", "format", "stats"])]
    diff: bool,
}

/// A path as the user wrote it, and as the project knows it.
struct Target<'a> {
    written: &'a Path,
    absolute: PathBuf,
}

/// One run, over all the projects that its paths lie in.
struct Check<'a> {
    arguments: &'a Arguments,
    current: PathBuf,
    input: Option<Input>,
    printer: Printer,
    stats: Option<Stats>,
    /// A patch or the edited standard input, which takes the place of the findings on standard output.
    product: Option<Vec<u8>>,
    /// For standard error.
    log: String,
    failures: Vec<(PathBuf, String)>,
    has_faults: bool,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    let progress = Arc::<Progress>::default();
    let check = Check::new(arguments).and_then(|mut check| {
        progress::show(&progress, || check.check_all(&progress))?;
        Ok(check)
    });
    check.map_or_else(console::fail, Check::finish)
}

impl<'a> Check<'a> {
    fn new(arguments: &'a Arguments) -> Result<Self, String> {
        let current = std::env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
        let (dashes, others): (Vec<_>, Vec<_>) =
            arguments.paths.iter().partition(|it| it.as_os_str() == stdin::NAME);
        let name = arguments.stdin_filename.as_ref().or(dashes.first().copied());
        if name.is_some() && !others.is_empty() {
            return Err("standard input cannot be checked together with other paths".to_owned());
        }
        let input = name.map(|name| Input::read(name, &current)).transpose();
        let input = input.map_err(|error| format!("standard input: {error}"))?;
        let product = match &input {
            _ if arguments.diff => Some(Vec::new()),
            Some(input) if arguments.fix || arguments.add_ignore => Some(input.bytes.clone()),
            _ => None,
        };
        let has_colors = product.is_none() && console::has_colors(io::stdout());
        Ok(Check {
            arguments,
            printer: Printer::new(arguments.format, current.clone(), has_colors),
            current,
            input,
            stats: arguments.stats.then(Stats::default),
            product,
            log: String::new(),
            failures: Vec::new(),
            has_faults: false,
        })
    }

    /// Checks nothing if any configuration has a mistake.
    fn check_all(&mut self, progress: &Arc<Progress>) -> Result<(), String> {
        let projects: Result<Vec<_>, String> = self
            .targets()
            .into_iter()
            .map(|(root, targets)| Ok((self.config(&root)?, root, targets)))
            .collect();
        for (config, root, targets) in projects? {
            let mut analysis = Analysis::new(config.into());
            analysis.progress = progress.clone();
            let mut files = load(&mut analysis.project, root, &targets, &mut self.failures);
            if let Some(input) = &self.input {
                let added = input.add_to(&mut analysis.project);
                files.extend(
                    added.map_err(|error| self.failures.push((input.path.clone(), error.to_string()))),
                );
            }
            self.check(&mut analysis, &files);
            // Freeing a large project takes longer than leaving it to the system.
            std::mem::forget(analysis);
        }
        Ok(())
    }

    fn targets(&mut self) -> BTreeMap<Root, Vec<Target<'a>>> {
        let mut roots = Roots::default();
        if let Some(input) = &self.input {
            return BTreeMap::from([(roots.find(&input.path, Some(&self.current)), Vec::new())]);
        }
        let mut by_root: BTreeMap<Root, Vec<Target>> = BTreeMap::new();
        let paths = &self.arguments.paths;
        for written in paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("."))) {
            match written.canonicalize() {
                Ok(absolute) => by_root
                    .entry(roots.find(&absolute, Some(&self.current)))
                    .or_default()
                    .push(Target { written, absolute }),
                Err(error) => self.failures.push((written.to_owned(), error.to_string())),
            }
        }
        by_root
    }

    fn config(&self, root: &Root) -> Result<Config, String> {
        let mut config =
            Config::load(&root.folder, &Rule::names()).map_err(|Mistake { line, message }| {
                format!(
                    "{}:{line}: {message}",
                    output::shown(&root.folder.join(Config::FILE_NAME), &self.current)
                )
            })?;
        self.arguments.selection.turn_on(&mut config);
        Ok(config)
    }

    fn check(&mut self, analysis: &mut Analysis, files: &[FileId]) {
        let Arguments { fix, add_ignore, diff, ref selection, .. } = *self.arguments;
        // A patch changes nothing, so its status is that of the text as it is.
        let before = diff.then(|| analysis.report(files));
        let (input, failures) = (self.input.as_ref(), &mut self.failures);
        let mut fixer = Fixer { analysis, files, selection, input, failures, changes: BTreeMap::new() };
        if fix || diff && !add_ignore {
            fixer.fix();
        }
        if add_ignore {
            fixer.suppress();
        }
        match &mut self.product {
            Some(patch) if diff => patch.extend(fixer.patch(&self.current)),
            Some(text) => *text = fixer.into_edited().unwrap_or_else(|| std::mem::take(text)),
            None => self.log += &fixer.write(),
        }
        let report = selection.filter(before.unwrap_or_else(|| analysis.report(files)));
        self.has_faults |= report.diagnostics.iter().any(|it| it.severity <= Severity::Warning);
        if let Some(stats) = &mut self.stats {
            let calls = analysis.coverage(files);
            stats.add(&analysis.project, &report.diagnostics, &calls);
        }
        if !diff {
            self.printer.add(analysis, &report);
        }
    }

    fn finish(mut self) -> ExitCode {
        self.failures.sort();
        self.failures.dedup();
        let (findings, remarks) = self.printer.finish(self.stats, &self.failures);
        console::tell(self.log);
        let status = if self.failures.is_empty() { self.has_faults.into() } else { console::FAILED };
        let status = console::finish(self.product.as_deref().unwrap_or(findings.as_bytes()), status);
        if self.product.is_some() && !self.arguments.diff {
            console::tell(findings);
        }
        console::tell(remarks);
        status
    }
}

/// Reads a project, and gives the files that the targets name.
fn load(
    project: &mut Project,
    root: Root,
    targets: &[Target],
    failures: &mut Vec<(PathBuf, String)>,
) -> Vec<FileId> {
    let named: FxHashSet<_> = targets.iter().map(|target| target.absolute.as_path()).collect();
    let is_target = |path: &Path| path.ancestors().any(|it| named.contains(it));
    for language in targets.iter().filter_map(|target| project.config.language_of(&target.absolute)).take(1) {
        rayon::spawn(move || crate::syntax::warm_up(language));
    }
    let mut unread = add_tree(project, root);
    for target in targets {
        // What is named outright is checked even if it is hidden or ignored.
        let is_known = project.file_id(&target.absolute).is_some()
            || project.files().iter().any(|file| file.path.starts_with(&target.absolute));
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
    let mut changes = Scanner::new(root, project.config.clone()).scan();
    let failures = std::mem::take(&mut changes.failures);
    project.apply(changes);
    failures
}

pub(super) fn add_file(project: &mut Project, path: &Path) -> io::Result<()> {
    let text = disk::read(path)?;
    project.set_text(path, language_of(project, path)?, text);
    Ok(())
}

pub(super) fn language_of(project: &Project, path: &Path) -> io::Result<Language> {
    let language = project.config.language_of(path);
    language.ok_or_else(|| io::Error::other("its name is not that of a C, C++ or Fortran file"))
}
