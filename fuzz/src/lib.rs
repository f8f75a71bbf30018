//! What the fuzz targets share.
//!
//! `libfuzzer-sys` aborts in its panic hook, before any unwinding, so it also sees the panics that the analysis
//! catches.

use std::path::Path;
use std::sync::LazyLock;

use mpi_lsp::analysis::Analysis;
use mpi_lsp::cli::STACK_BYTES;
use mpi_lsp::ir::FileId;
use mpi_lsp::syntax::Language;
use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().expect("a thread can be started")
});

/// Calls `test` on a project of one file. The first line of the input is its extension, and the rest its text.
pub fn with_project(input: &[u8], test: fn(&mut Analysis, FileId)) {
    let input = String::from_utf8_lossy(input);
    let Some((extension, text)) = input.split_once('\n') else { return };
    let path = Path::new("/project").join(format!("input.{extension}"));
    let Some(language) = Language::of_path(&path) else { return };
    POOL.install(|| {
        let mut analysis = Analysis::for_editor(Default::default());
        let file = analysis.project.set_text(&path, language, text.to_owned());
        test(&mut analysis, file);
    });
}
