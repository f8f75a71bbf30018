//! Edits a file as bytes, so that what the analysis does not see survives: a byte order mark, and bytes that are
//! not UTF-8.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

#[derive(Clone)]
pub struct Draft {
    pub path: PathBuf,
    pub original: Vec<u8>,
    pub edited: Vec<u8>,
}

impl Draft {
    /// `text` is the file as [`super::disk::read`] gave it.
    pub fn open(path: &Path, text: &str) -> io::Result<Draft> {
        Draft::new(path, std::fs::read(path)?, text)
    }

    pub fn new(path: &Path, original: Vec<u8>, text: &str) -> io::Result<Draft> {
        match UTF_8.decode(&original) {
            (_, encoding, _) if encoding != UTF_8 => Err(io::Error::other("it is in UTF-16")),
            (decoded, ..) if decoded != text => Err(changed_meanwhile()),
            _ => Ok(Draft { path: path.to_owned(), edited: original.clone(), original }),
        }
    }

    /// `range` counts the bytes of the decoded text.
    pub fn replace(&mut self, range: &Range<usize>, text: &str) -> io::Result<()> {
        if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(&self.edited).is_err() {
            return Err(io::Error::other("the fix would move text that is not UTF-8"));
        }
        let range = self.offset_of(range.start)..self.offset_of(range.end);
        self.edited.splice(range, text.bytes());
        Ok(())
    }

    fn offset_of(&self, decoded: usize) -> usize {
        let (mut offset, mut left) =
            (Encoding::for_bom(&self.edited).map_or(0, |(_, length)| length), decoded);
        for chunk in self.edited[offset..].utf8_chunks() {
            if left <= chunk.valid().len() {
                break;
            }
            offset += chunk.valid().len() + chunk.invalid().len();
            left -= chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
        }
        offset + left
    }

    /// Replaces the file in one step, so that a crash leaves either version whole.
    pub fn save(&self) -> io::Result<()> {
        let target = self.path.canonicalize()?;
        let metadata = target.metadata()?;
        match std::fs::read(&target)? {
            // It was reached through a link too.
            now if now == self.edited => return Ok(()),
            now if now != self.original => return Err(changed_meanwhile()),
            _ if metadata.permissions().readonly() => return Err(io::Error::other("it is read-only")),
            _ => {}
        }
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(&self.edited)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Not every user may give a file away.
            _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    }
}

fn changed_meanwhile() -> io::Error {
    io::Error::other("it changed while it was being checked")
}
