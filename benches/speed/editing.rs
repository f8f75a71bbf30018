//! The server beside clangd.

use std::time::Duration;

use mpi_lsp::syntax::{Language, Source};

use crate::corpus::{Corpus, File};
use crate::measure::{bare_parse, compare, percentile, time};
use crate::server::Server;

const LARGE_FILE_LINES: usize = 15_000;
const REQUESTS: [&str; 6] =
    ["hover", "codeAction", "inlayHint", "completion", "definition", "documentHighlight"];

pub fn edit(corpus: &Corpus) {
    for file in corpus.sample(100..=2000, 4) {
        let ours = Server::ours(corpus, file).indexed().type_statement();
        let theirs = Server::clangd(&corpus.flags(file), file).type_statement();
        compare(&corpus.label(file), percentile(ours, 50), "clangd", percentile(theirs, 50));
    }
}

/// Few real files are this long, so those with the most MPI calls are joined into one unsaved file.
pub fn large_file(corpus: &Corpus) {
    for language in [Language::C, Language::Cpp, Language::Fortran, Language::FixedFortran] {
        let mut parts: Vec<_> = corpus.files.iter().filter(|it| it.source.language == language).collect();
        parts.sort_by_key(|it| std::cmp::Reverse(it.source.outline.mpi_calls.len()));
        let mut lines = 0;
        parts.retain(|it| {
            lines < LARGE_FILE_LINES && {
                lines += it.lines();
                true
            }
        });
        let text = parts.iter().map(|it| format!("{}\n", it.source.text)).collect();
        let Some(first) = parts.first().filter(|_| lines >= LARGE_FILE_LINES) else { continue };
        let file = File { path: first.path.clone(), source: Source::new(Default::default(), language, text) };
        if file.place_to_type().is_some() {
            let ours = percentile(Server::ours(corpus, &file).indexed().type_statement(), 95);
            compare(&corpus.label(&file), ours, "parse", bare_parse([&file.source].into_iter()));
        }
    }
}

pub fn requests(corpus: &Corpus) {
    for file in corpus.sample(100..=2000, 1) {
        let theirs = percentile(Server::clangd(&corpus.flags(file), file).ask_at_calls("hover"), 95);
        let early = percentile(Server::ours(corpus, file).ask_at_calls("hover"), 95);
        compare(&format!("{}: hover while indexing", corpus.label(file)), early, "clangd's hover", theirs);
        let mut server = Server::ours(corpus, file).indexed();
        for method in REQUESTS {
            let ours = percentile(server.ask_at_calls(method), 95);
            compare(&format!("{}: {method}", corpus.label(file)), ours, "clangd's hover", theirs);
        }
    }
}

pub fn start(corpus: &Corpus) {
    for file in corpus.sample(100..=2000, 2) {
        let (flags, mut servers) = (corpus.flags(file), Vec::new());
        let theirs = time(|| servers.push(Server::clangd(&flags, file)));
        compare(&corpus.label(file), time(|| servers.push(Server::ours(corpus, file))), "clangd", theirs);
    }
}

pub fn memory(corpus: &Corpus) {
    for file in corpus.sample(100..=600, 1) {
        let mut server = Server::ours(corpus, file).indexed();
        let (indexed, mut edits) = (server.megabytes("VmRSS:"), 0);
        while edits < 10_000 {
            edits += server.type_statement().len();
        }
        let (edited, peak, ticks) =
            (server.megabytes("VmRSS:"), server.megabytes("VmHWM:"), server.cpu_ticks());
        std::thread::sleep(Duration::from_secs(2));
        let idle = server.cpu_ticks() - ticks;
        println!(
            "{:70} indexed {indexed} MB, after 10,000 edits {edited} MB, peak {peak} MB, {idle} ticks when idle",
            corpus.label(file)
        );
    }
}
