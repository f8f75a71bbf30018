//! Shows on a terminal how far a long run has got.

use std::io::IsTerminal;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::analysis::Progress;

/// A shorter run shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);

/// Does `work`, which must print nothing, and then clears the display.
pub fn show<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            let goes_on = |pause| ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                draw(progress, || goes_on(TICK));
            }
        });
        work()
    })
}

fn draw(progress: &Progress, goes_on: impl Fn() -> bool) {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    loop {
        let [done, queued] = [&progress.done, &progress.queued].map(|it| it.load(Ordering::Relaxed) as u64);
        let template = if queued == 0 {
            "{spinner} Reading the project"
        } else {
            "{spinner} Checking {bar:30} {pos}/{len} functions"
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.update(|state| {
            state.set_len(queued);
            state.set_pos(done);
        });
        if !goes_on() {
            return;
        }
    }
}
