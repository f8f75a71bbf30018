//! Times the real binary beside its peers. `docs/performance.md` has the method and the last figures.

mod checking;
#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/suite/client.rs"]
mod client;
mod corpus;
mod editing;
mod growth;
mod measure;
mod server;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use corpus::Corpus;

#[derive(Parser)]
struct Arguments {
    /// Projects to measure. Without any, MPI code is downloaded from Debian's packages
    folders: Vec<PathBuf>,
    /// Measure only these
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Work>,
    /// A compiler flag that clang needs for this code, such as -DUSE_MPI=1
    #[arg(long, allow_hyphen_values = true)]
    flag: Vec<String>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Work {
    Edit,
    LargeFile,
    File,
    Tree,
    Requests,
    Start,
    Memory,
    Growth,
}

fn main() {
    let Arguments { folders, only, flag, .. } = Arguments::parse();
    let folders = if folders.is_empty() { corpus::download() } else { folders };
    let corpora: Vec<_> = folders.iter().map(|folder| Corpus::read(folder, flag.clone())).collect();
    for work in if only.is_empty() { Work::value_variants() } else { &only } {
        println!("\n## {work:?}\n");
        let each = |measure| corpora.iter().for_each(measure);
        match work {
            Work::Edit => each(editing::edit as fn(&Corpus)),
            Work::LargeFile => each(editing::large_file),
            Work::File => each(checking::file),
            Work::Tree => each(checking::tree),
            Work::Requests => each(editing::requests),
            Work::Start => each(editing::start),
            Work::Memory => each(editing::memory),
            Work::Growth => growth::all(),
        }
    }
}
