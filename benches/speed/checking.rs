//! `check` beside clang-tidy and a bare parse.

use std::path::Path;
use std::process::Command;

use crate::corpus::Corpus;
use crate::measure::{Cost, PROGRAM, bare_parse, compare, process};

pub fn check(folder: &Path, path: &Path) -> Cost {
    let (cost, status) = process(Command::new(PROGRAM).arg("check").arg(path).current_dir(folder));
    assert!(matches!(status, Some(0..=2)), "check crashed on {}", path.display());
    cost
}

pub fn file(corpus: &Corpus) {
    for file in corpus.sample(1500..=2500, 4) {
        let mut tidy = Command::new("clang-tidy-19");
        tidy.arg("--checks=-*,mpi-*,clang-analyzer-optin.mpi.*")
            .arg(&file.path)
            .arg("--")
            .args(corpus.flags(file));
        match process(&mut tidy) {
            (theirs, Some(0)) => compare(
                &corpus.label(file),
                check(&corpus.folder, &file.path).wall,
                "clang-tidy",
                theirs.wall,
            ),
            _ => {
                println!("{:70} clang-tidy cannot compile it without a configured build", corpus.label(file))
            }
        }
    }
}

pub fn tree(corpus: &Corpus) {
    let Cost { wall, cpu } = check(&corpus.folder, &corpus.folder);
    let bytes: usize = corpus.files.iter().map(|it| it.source.text.len()).sum();
    let label =
        format!("{}, {:.1} MB, on {:.1} cores", corpus.name, bytes as f64 / 1e6, cpu.div_duration_f64(wall));
    compare(&label, cpu, "parse", bare_parse(corpus.files.iter().map(|it| &it.source)));
}
