//! Standard output and standard error. A reader that leaves early, as `head` does, is no failure.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// The exit status of a command that could not do its job.
pub const FAILED: u8 = 2;

/// Prints a command's output, and gives its exit status.
pub fn finish(output: &[u8], status: u8) -> ExitCode {
    match io::stdout().write_all(output).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => fail(format!("standard output: {error}")),
        _ => status.into(),
    }
}

pub fn fail(reason: impl Display) -> ExitCode {
    tell(format!("mpi-lsp: {reason}\n"));
    FAILED.into()
}

/// Writes to standard error. If that fails there is nowhere to say so.
pub fn tell(text: impl Display) {
    _ = write!(io::stderr(), "{text}");
}

/// Whether a stream takes colours. It is a terminal, unless `NO_COLOR` or `CLICOLOR_FORCE` says otherwise.
pub fn has_colors<S: anstream::stream::RawStream>(stream: S) -> bool {
    anstream::AutoStream::auto(stream).current_choice() == anstream::ColorChoice::AlwaysAnsi
}
