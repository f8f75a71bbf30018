//! Clocks, percentiles, and the bare parse that other times are held against.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mpi_lsp::syntax::{Language, Source};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mpi-lsp");

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn cost(who: UsageWho, work: impl FnOnce()) -> Cost {
    let cpu = || {
        let usage = getrusage(who).unwrap();
        Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
    };
    let before = cpu();
    Cost { wall: time(work), cpu: cpu() - before }
}

/// The quickest of as many runs as fit in a second.
fn best(mut run: impl FnMut() -> Cost) -> Cost {
    let (start, mut best) = (Instant::now(), run());
    while start.elapsed() < Duration::from_secs(1) {
        best = std::cmp::min_by_key(best, run(), |it| it.wall);
    }
    best
}

/// The cost of a whole process, and its exit status.
pub fn process(command: &mut Command) -> (Cost, Option<i32>) {
    let mut status = None;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    (
        best(|| {
            cost(UsageWho::RUSAGE_CHILDREN, || status = command.status().expect("it is installed").code())
        }),
        status,
    )
}

/// The CPU time that tree-sitter takes for texts that are in memory.
pub fn bare_parse<'a>(sources: impl Iterator<Item = &'a Source> + Clone) -> Duration {
    let mut parser = tree_sitter::Parser::new();
    let mut parse = |source: &Source| {
        let grammar = match source.language {
            Language::C => tree_sitter_c::LANGUAGE,
            Language::Cpp => tree_sitter_cpp::LANGUAGE,
            Language::Fortran | Language::FixedFortran => tree_sitter_fortran::LANGUAGE,
        };
        parser.set_language(&grammar.into()).unwrap();
        parser.parse(&source.text, None).unwrap();
    };
    best(|| cost(UsageWho::RUSAGE_SELF, || sources.clone().for_each(&mut parse))).cpu
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// Prints two times, and how many times as fast the first is.
pub fn compare(label: &str, ours: Duration, peer: &str, theirs: Duration) {
    println!("{label:70} {ours:>9.2?}  {peer} {theirs:>9.2?} {:7.2}x", theirs.div_duration_f64(ours));
}
