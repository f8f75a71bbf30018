//! Starts the threads that run the analysis.

/// Lowering and evaluation recurse as deep as the stated limit on nesting allows.
pub const STACK_BYTES: usize = 64 << 20;

/// By default there is one for each core, unless `RAYON_NUM_THREADS` says otherwise.
pub fn start(wanted: Option<usize>) -> Result<(), rayon::ThreadPoolBuildError> {
    let asked = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|&count| count > 0);
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let count = wanted.or_else(asked).unwrap_or_else(cores).min(affordable().unwrap_or(usize::MAX));
    rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build_global()
}

/// A login node may have a hundred cores and a `ulimit -v`. Stacks get an eighth of that.
fn affordable() -> Option<usize> {
    #[cfg(target_os = "linux")]
    if let Some(bytes) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        return Some((usize::try_from(bytes).ok()? / 8 / STACK_BYTES).max(1));
    }
    None
}
