//! What is wrong. A rule reads the events of a run, and holds its message and its fix.
//! Its explanation is its page in `docs/rules`.

mod finding;
mod repairs;
mod run;
mod teams;
mod visits;
mod wording;

pub use finding::{Category, Causes, Finding};
pub use run::Run;

use crate::project::Config;
pub use crate::project::Severity;

pub struct Rule {
    /// In kebab case. It names the mistake.
    pub name: &'static str,
    pub category: Category,
    pub severity: Severity,
    check: for<'p> fn(&Run<'p>) -> Vec<Finding>,
}

impl Rule {
    pub fn names() -> Vec<&'static str> {
        RULES.iter().map(|rule| rule.name).collect()
    }

    /// `None` if the rule is off.
    pub fn severity_in(&self, config: &Config) -> Option<Severity> {
        config.severities.get(self.name).copied().unwrap_or(Some(self.severity))
    }

    pub fn named(name: &str) -> Option<&'static Rule> {
        RULES.iter().copied().find(|rule| rule.name == name)
    }

    /// Markdown: what is wrong, why it may seem to work, examples, and the place in the standard.
    pub fn page(&self) -> &'static str {
        PAGES[RULES.iter().position(|rule| rule.name == self.name).expect("every rule is in the registry")]
    }

    /// The page without its title and its examples: what is wrong, and why it may seem to work.
    pub fn explanation(&self) -> &'static str {
        let body = self.page().split_once('\n').unwrap_or_default().1;
        body.split("## Faulty").next().unwrap_or_default().trim()
    }

    /// The first sentence of the page.
    pub fn summary(&self) -> String {
        let words: Vec<_> = self.explanation().split_whitespace().collect();
        words.split_inclusive(|word| word.ends_with('.')).next().unwrap_or_default().join(" ")
    }
}

macro_rules! rules {
    ($($module:ident: $page:literal,)*) => {
        $(mod $module;)*
        /// Where two rules find one cause, the earlier reports it.
        pub static RULES: &[&Rule] = &[$(&$module::RULE),*];
        static PAGES: &[&str] = &[$(include_str!(concat!("../../../docs/rules/", $page, ".md"))),*];
    };
}

rules! {
    wrong_argument_count: "wrong-argument-count",
    missing_ierror: "missing-ierror",
    finalize_among_threads: "finalize-among-threads",
    thread_level_too_low: "thread-level-too-low",
    unordered_collectives: "unordered-collectives",
    thread_race: "thread-race",
    racing_probe: "racing-probe",
    unset_private_copy: "unset-private-copy",
    call_outside_mpi: "call-outside-mpi",
    wrong_handle_kind: "wrong-handle-kind",
    freed_handle: "freed-handle",
    misused_request: "misused-request",
    misplaced_in_place: "misplaced-in-place",
    invalid_argument: "invalid-argument",
    invalid_reduction: "invalid-reduction",
    address_of_pointer: "address-of-pointer",
    wrong_datatype: "wrong-datatype",
    count_exceeds_buffer: "count-exceeds-buffer",
    aliased_buffers: "aliased-buffers",
    status_too_small: "status-too-small",
    uncommitted_datatype: "uncommitted-datatype",
    wrong_topology: "wrong-topology",
    message_mismatch: "message-mismatch",
    collective_mismatch: "collective-mismatch",
    epoch_misuse: "epoch-misuse",
    window_memory_released: "window-memory-released",
    truncated_transfer: "truncated-transfer",
    access_outside_window: "access-outside-window",
    unstarted_request: "unstarted-request",
    dangling_request: "dangling-request",
    counter_reset_in_loop: "counter-reset-in-loop",
    outstanding_operation: "outstanding-operation",
    overwritten_request: "overwritten-request",
    uncompleted_request: "uncompleted-request",
    buffer_released_early: "buffer-released-early",
    buffer_used_early: "buffer-used-early",
    window_race: "window-race",
    leaked_handle: "leaked-handle",
    missing_finalize: "missing-finalize",
    redundant_wait: "redundant-wait",
    datatype_as_size: "datatype-as-size",
    detach_before_receive: "detach-before-receive",
    relies_on_buffering: "relies-on-buffering",
    divergent_collective: "divergent-collective",
    wildcard_race: "wildcard-race",
    ranks_deadlock: "ranks-deadlock",
    fixed_rank_count: "fixed-rank-count",
}

/// Applies every rule. One cause gives one finding.
pub fn check(run: &Run) -> Vec<Finding> {
    let mut causes = Causes::default();
    RULES.iter().flat_map(|rule| (rule.check)(run)).filter(|finding| causes.add(finding)).collect()
}
