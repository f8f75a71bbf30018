//! The way from other threads to the one that owns the [`Session`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};

use super::session::Session;

type Job = Box<dyn FnOnce(&mut Session) + Send>;

#[derive(Clone)]
pub struct Queue {
    jobs: Sender<Job>,
    /// How many jobs have not begun. Diagnostics give way to them.
    pub waiting: Arc<AtomicUsize>,
}

impl Queue {
    pub fn spawn(stack_bytes: usize, session: impl FnOnce(Queue) -> Session) -> Queue {
        let (jobs, received) = channel::<Job>();
        let queue = Queue { jobs, waiting: Arc::default() };
        let (mut session, waiting) = (session(queue.clone()), queue.waiting.clone());
        let work = move || {
            for job in received {
                waiting.fetch_sub(1, Ordering::Relaxed);
                survive(|| job(&mut session));
                // A burst of edits is analysed once.
                if waiting.load(Ordering::Relaxed) == 0 {
                    survive(|| session.publish());
                }
            }
        };
        std::thread::Builder::new().stack_size(stack_bytes).spawn(work).expect("a thread can be started");
        queue
    }

    pub fn push(&self, job: impl FnOnce(&mut Session) + Send + 'static) {
        self.waiting.fetch_add(1, Ordering::Relaxed);
        // The session outlives the connection, so this fails only on the way out.
        _ = self.jobs.send(Box::new(job));
    }
}

fn survive(work: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        tracing::error!("a request failed; the server goes on");
    }
}
