//! Standard input as a file of a project.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::ir::FileId;
use crate::project::{Project, disk};
use crate::syntax::{Item, Language, Source};

/// The path that stands for standard input.
pub const NAME: &str = "-";

pub struct Input {
    /// As the project knows it. The file need not exist.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(name: &Path, current: &Path) -> io::Result<Input> {
        let mut bytes = Vec::new();
        io::stdin().take(disk::MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        disk::check_size(bytes.len() as u64)?;
        let written = current.join(name);
        let resolve = |start: &Path| {
            Some(start.canonicalize().ok()?.iter().chain(written.strip_prefix(start).ok()?).collect())
        };
        Ok(Input { path: written.ancestors().find_map(resolve).unwrap_or_else(|| written.clone()), bytes })
    }

    /// Puts the text in the place of the file of its name.
    pub fn add_to(&self, project: &mut Project) -> io::Result<FileId> {
        let text = disk::decode(&self.bytes)?;
        let language = match project.file_id(&self.path) {
            Some(known) => project.file(known).source.language,
            None if self.path.ends_with(NAME) => language_of_text(&text),
            None => super::check::language_of(project, &self.path)?,
        };
        Ok(project.set_text(&self.path, language, text))
    }
}

/// C++ takes in C, and the reader of fixed form notices free form.
fn language_of_text(text: &str) -> Language {
    let as_cpp = Source::new(FileId::default(), Language::Cpp, text.to_owned());
    if as_cpp.outline.items.iter().any(Item::is_function) { Language::Cpp } else { Language::FixedFortran }
}
