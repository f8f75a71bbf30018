//! The code that is measured, and the files that stand for it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use mpi_lsp::project::Root;
use mpi_lsp::project::disk::Scanner;
use mpi_lsp::syntax::Source;

/// Each line is one project.
const PACKAGES: [&str; 4] = [
    "mpich-doc",
    "libsundials-dev",
    "libcombblas-dev",
    "libpetsc3.18-dev-examples libpetsc3.18-dev-common libpetsc-real3.18-dev",
];

pub struct Corpus {
    pub folder: PathBuf,
    pub name: String,
    pub files: Vec<File>,
    given_flags: Vec<String>,
}

pub struct File {
    pub path: PathBuf,
    pub source: Source,
}

pub fn download() -> Vec<PathBuf> {
    let unpack = |packages: &str| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(packages.split(' ').next().unwrap());
        if !folder.join("mpi-lsp.toml").exists() {
            std::fs::create_dir_all(&folder).unwrap();
            let script = format!(
                "apt-get download -qq {packages}; for deb in *.deb; do dpkg -x $deb .; done
                find . -type f -name '*.gz' -exec gunzip -f {{}} +; find . -type l -delete; touch mpi-lsp.toml"
            );
            assert!(
                Command::new("sh").args(["-ec", &script]).current_dir(&folder).status().unwrap().success()
            );
        }
        folder
    };
    PACKAGES.map(unpack).into()
}

impl Corpus {
    pub fn read(folder: &Path, given_flags: Vec<String>) -> Corpus {
        let folder = folder.canonicalize().expect("the folder exists");
        let sources =
            Scanner::new(Root { folder: folder.clone(), is_shallow: false }, Default::default()).scan();
        let files = sources.sources.into_iter().map(|(path, source)| File { path, source }).collect();
        Corpus { name: folder.file_name().unwrap().display().to_string(), folder, files, given_flags }
    }

    /// Up to `count` files that clang can read, evenly spread by length.
    pub fn sample(&self, lines: RangeInclusive<usize>, count: usize) -> Vec<&File> {
        let is_unit = |path: &Path| {
            ["c", "cc", "cpp", "cxx"].iter().any(|it| path.extension().unwrap_or_default() == *it)
        };
        let mut files: Vec<_> =
            self.files.iter().filter(|it| is_unit(&it.path) && lines.contains(&it.lines())).collect();
        files.retain(|file| file.source.outline.mpi_calls.len() >= 4 && file.place_to_type().is_some());
        files.sort_by_key(|file| std::cmp::Reverse(file.lines()));
        let step = files.len().div_ceil(count).max(1);
        files.into_iter().step_by(step).collect()
    }

    /// What clang needs to find the headers.
    pub fn flags(&self, file: &File) -> Vec<String> {
        let wrapper = Command::new("mpicc.openmpi").arg("-show").output().expect("Open MPI is installed");
        let wrapper = String::from_utf8(wrapper.stdout).unwrap();
        let has_header_of = |other: &File, written: &String| {
            let folder = other.path.to_str()?.strip_suffix(written)?;
            (folder.ends_with('/') && written != "mpi.h").then(|| format!("-I{folder}"))
        };
        let mut flags: Vec<_> =
            wrapper.split(' ').filter(|it| it.starts_with("-I")).map(str::to_owned).collect();
        let mut pending = vec![file];
        let mut seen = std::collections::HashSet::new();
        while let Some(next) = pending.pop() {
            for written in next.source.outline.includes.iter().filter(|&it| seen.insert(it)) {
                if let Some((header, flag)) =
                    self.files.iter().find_map(|it| Some((it, has_header_of(it, written)?)))
                {
                    pending.push(header);
                    flags.extend((!flags.contains(&flag)).then_some(flag));
                }
            }
        }
        [flags, self.given_flags.clone()].concat()
    }

    pub fn label(&self, file: &File) -> String {
        format!("{} {}, {} lines", self.name, file.path.file_name().unwrap().display(), file.lines())
    }
}

impl File {
    pub fn lines(&self) -> usize {
        self.source.text.lines().count()
    }

    /// The start of a line that starts a statement with an MPI call: the middle one of the file.
    pub fn place_to_type(&self) -> Option<usize> {
        let Source { text, outline, language, .. } = &self.source;
        let line_starts =
            outline.mpi_calls.iter().filter_map(|call| Some(text[..call.start].rfind('\n')? + 1));
        let starts_statement = |&at: &usize| match language.is_fortran() {
            true => text[at..].trim_start().get(..4).is_some_and(|it| it.eq_ignore_ascii_case("call")),
            false => text[..at].trim_end().ends_with([';', '{']),
        };
        let is_in_function =
            |at: &usize| outline.items.iter().any(|it| it.is_function() && it.range.contains(at));
        let places: Vec<_> = line_starts.filter(starts_statement).filter(is_in_function).collect();
        places.get(places.len() / 2).copied()
    }
}
