//! What `mpi-lsp.toml` says. `docs/configuration.md` describes its keys.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::{Spanned, Value};
use ustr::UstrMap;

use super::build::Build;
use super::{disk, schema};
use crate::ir::Idiom;
use crate::mpi::{self, Procedure};
use crate::syntax::Language;

pub(super) const WORLD_SIZES: RangeInclusive<usize> = 2..=64;
/// A name, with or without parameters.
pub(super) const MACRO_HEAD: &str = r"^[A-Za-z_][A-Za-z0-9_]*(\([A-Za-z0-9_ ,.]*\))?$";
pub(super) const IDIOMS: [(&str, Idiom); 5] = [
    ("allocate", Idiom::Allocator),
    ("release", Idiom::Deallocator),
    ("exit", Idiom::Exit),
    ("read", Idiom::Read),
    ("write", Idiom::Write),
];

#[derive(Default)]
pub struct Config {
    /// Each name is here as written, and in lower case, which is how Fortran's IR spells it.
    pub functions: UstrMap<Behavior>,
    /// Empty if the analysis is to choose.
    pub world_sizes: Vec<usize>,
    pub build: Build,
    /// As `#define` lines.
    pub(super) defines: String,
    /// Those that exist, as absolute paths.
    pub(super) include_paths: Vec<PathBuf>,
    /// By rule. `None` turns it off.
    pub severities: FxHashMap<&'static str, Option<Severity>>,
    exclude: Globs,
    fixed_form: Globs,
    free_form: Globs,
}

/// What the user says that a function does. It wins over the function's definition.
#[derive(Clone, Copy, Debug)]
pub enum Behavior {
    /// It takes the same arguments as this procedure, and does the same.
    Mpi(&'static Procedure),
    /// One of `Allocator`, `Deallocator`, `Exit`, `Read` and `Write`.
    Idiom(Idiom),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The standard forbids it, or it must hang.
    Error,
    /// It works only by luck, or it leaks.
    Warning,
    Information,
    Hint,
}

pub struct Mistake {
    /// From 1.
    pub line: usize,
    pub message: String,
}

/// Steers mpi-lsp for the project in this folder. Globs are as in .gitignore.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "mpi-lsp.toml")]
pub(super) struct Written {
    /// The severity of each rule, or "off".
    #[schemars(schema_with = "schema::rules")]
    rules: BTreeMap<Spanned<String>, Spanned<String>>,
    /// Globs of files that get no findings. They are still read as context.
    #[schemars(with = "Vec<String>")]
    exclude: Vec<Spanned<String>>,
    /// Macros that every file sees. They win over definitions in the source.
    #[schemars(schema_with = "schema::defines")]
    defines: BTreeMap<Spanned<String>, Spanned<Value>>,
    /// Folders searched for includes, in order.
    include_paths: Vec<PathBuf>,
    /// Where to look for a compilation database. The first that exists gives defines and include paths.
    #[schemars(with = "Vec<PathBuf>", extend("default" = Build::USUAL_PLACES))]
    compile_commands: Option<Vec<PathBuf>>,
    /// Globs of files that are Fortran in fixed form, whatever their extension.
    #[schemars(with = "Vec<String>")]
    fixed_form: Vec<Spanned<String>>,
    /// Globs of files that are Fortran in free form, whatever their extension.
    #[schemars(with = "Vec<String>")]
    free_form: Vec<Spanned<String>>,
    /// The numbers of ranks with which programs are run.
    #[schemars(schema_with = "schema::world_sizes")]
    world_sizes: Vec<Spanned<usize>>,
    /// What the functions of a library do.
    #[schemars(schema_with = "schema::functions")]
    functions: BTreeMap<String, Spanned<String>>,
}

/// A mistake, at some bytes of the file.
type Parsed<T> = Result<T, (Range<usize>, String)>;

impl Config {
    pub const FILE_NAME: &str = "mpi-lsp.toml";

    /// The configuration of the project in `folder`, which need not have one.
    pub fn load(folder: &Path, rules: &[&'static str]) -> Result<Config, Mistake> {
        match disk::read(&folder.join(Self::FILE_NAME)) {
            Ok(text) => Config::parse(&text, folder, rules).map_err(|(at, message)| Mistake {
                line: text.bytes().take(at.start).filter(|&byte| byte == b'\n').count() + 1,
                message,
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Config { build: Build::load(folder, None), ..Config::default() })
            }
            Err(error) => Err(Mistake { line: 1, message: error.to_string() }),
        }
    }

    fn parse(text: &str, folder: &Path, rules: &[&'static str]) -> Parsed<Config> {
        let written: Written = toml::from_str(text)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))?;
        let mut functions = UstrMap::default();
        for (name, value) in &written.functions {
            let behavior = behavior(value)?;
            functions.insert(name.as_str().into(), behavior);
            functions.entry(name.to_lowercase().into()).or_insert(behavior);
        }
        let existing = |path: &PathBuf| folder.join(path).canonicalize().ok();
        Ok(Config {
            functions,
            world_sizes: written.world_sizes.iter().map(world_size).collect::<Parsed<_>>()?,
            defines: written.defines.iter().map(define).collect::<Parsed<_>>()?,
            include_paths: written.include_paths.iter().filter_map(existing).collect(),
            severities: written.rules.iter().map(|it| rule_severity(it, rules)).collect::<Parsed<_>>()?,
            exclude: Globs::new(&written.exclude, folder)?,
            fixed_form: Globs::new(&written.fixed_form, folder)?,
            free_form: Globs::new(&written.free_form, folder)?,
            build: Build::load(folder, written.compile_commands),
        })
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.matches(path)
    }

    /// The language that a file's name tells. A glob for a whole folder leaves its C and C++ files alone.
    pub fn language_of(&self, path: &Path) -> Option<Language> {
        match Language::of_path(path) {
            usual @ Some(Language::C | Language::Cpp) => usual,
            _ if self.free_form.matches(path) => Some(Language::Fortran),
            _ if self.fixed_form.matches(path) => Some(Language::FixedFortran),
            usual => usual,
        }
    }
}

fn wrong<T>(value: &Spanned<T>, message: impl ToString) -> (Range<usize>, String) {
    (value.span(), message.to_string())
}

fn behavior(value: &Spanned<String>) -> Parsed<Behavior> {
    let expected = "expected an MPI procedure, `allocate`, `release`, `exit`, `read` or `write`";
    let name = value.as_ref().as_str();
    let idiom = IDIOMS.iter().find(|it| it.0 == name).map(|it| Behavior::Idiom(it.1));
    idiom
        .or_else(|| mpi::procedure_in_any_case(name).map(Behavior::Mpi))
        .ok_or_else(|| wrong(value, format!("unknown behavior `{name}`, {expected}")))
}

fn world_size(size: &Spanned<usize>) -> Parsed<usize> {
    let message = || format!("a world has from {} to {} ranks", WORLD_SIZES.start(), WORLD_SIZES.end());
    Some(*size.as_ref()).filter(|it| WORLD_SIZES.contains(it)).ok_or_else(|| wrong(size, message()))
}

pub(super) fn is_macro_head(text: &str) -> bool {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| Regex::new(MACRO_HEAD).expect("the pattern is valid"));
    HEAD.is_match(text)
}

fn define((name, value): (&Spanned<String>, &Spanned<Value>)) -> Parsed<String> {
    match value.as_ref() {
        _ if !is_macro_head(name.as_ref()) => {
            Err(wrong(name, format!("`{name}` is not the name of a macro")))
        }
        Value::Integer(number) => Ok(format!("#define {name} {number}\n")),
        Value::String(body) => Ok(format!("#define {name} {}\n", body.replace('\n', " "))),
        _ => Err(wrong(value, "expected a string or an integer")),
    }
}

fn rule_severity(
    (name, level): (&Spanned<String>, &Spanned<String>),
    rules: &[&'static str],
) -> Parsed<(&'static str, Option<Severity>)> {
    let rule = rules
        .iter()
        .find(|&rule| rule == name.as_ref())
        .ok_or_else(|| wrong(name, format!("unknown rule `{name}`")))?;
    let expected = "expected `off`, `hint`, `information`, `warning` or `error`";
    match level.as_ref().parse() {
        Err(_) if level.as_ref() != "off" => {
            Err(wrong(level, format!("unknown severity `{level}`, {expected}")))
        }
        severity => Ok((rule, severity.ok())),
    }
}

/// Patterns as in a `.gitignore` file.
#[derive(Default)]
struct Globs(Option<Gitignore>);

impl Globs {
    fn new(patterns: &[Spanned<String>], folder: &Path) -> Parsed<Globs> {
        let Some(first) = patterns.first() else { return Ok(Globs(None)) };
        let mut builder = GitignoreBuilder::new(folder);
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            builder.add_line(None, pattern.as_ref()).map_err(|error| wrong(pattern, error))?;
        }
        Ok(Globs(Some(builder.build().map_err(|error| wrong(first, error))?)))
    }

    fn matches(&self, path: &Path) -> bool {
        let globs = self.0.as_ref().filter(|globs| path.starts_with(globs.path()));
        globs.is_some_and(|globs| globs.matched_path_or_any_parents(path, false).is_ignore())
    }
}
