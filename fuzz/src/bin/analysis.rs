//! The executor, the worlds, the rules and their fixes.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    mpi_lsp_fuzz::with_project(input, |analysis, file| {
        analysis.coverage(&[file]);
        for diagnostic in analysis.report(&[file]).diagnostics.iter().take(2) {
            diagnostic.suppression(&analysis.project);
            analysis.verified_repairs(diagnostic);
        }
    });
});
