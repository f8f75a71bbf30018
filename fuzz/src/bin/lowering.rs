//! The outline, the pre-passes and the lowering, on every item whether or not it reaches MPI.

#![no_main]

use mpi_lsp::project::ItemRef;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    mpi_lsp_fuzz::with_project(input, |analysis, file| {
        let source = &analysis.project.file(file).source;
        source.code_ranges();
        for position in 0..source.outline.items.len() {
            analysis.project.definitions(ItemRef { file, position });
        }
    });
});
