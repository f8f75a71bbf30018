//! Runs the IR for one rank, on unknown inputs, and emits events. Knows what MPI does, and not what is wrong.
//!
//! [`model`] is the data. `language` gives meaning to instructions, `mpi` to MPI calls, and `explore` runs
//! the paths of a function side by side. All of them are methods of the one [`Machine`].

mod command_line;
mod divergence;
mod events;
mod explore;
mod language;
mod merge;
pub mod model;
mod mpi;
mod threads;
mod tracking;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use command_line::CommandLine;
pub use events::{Access, Event, EventKind, Loss};
pub use explore::{Blocked, Limit, Stop};
pub use language::reach_of_call;
use model::*;
pub use mpi::{Appraisal, Circumstances, Item};

use crate::ir::{FileId, Function, Name, Pc};
use crate::project::{ItemRef, Project};

pub struct Machine<'p> {
    pub project: &'p Project,
    pub terms: Terms,
    pub types: Types<'p>,
    pub regions: Regions,
    /// The path that is running.
    pub state: State<'p>,
    /// The items whose IR the run has used.
    pub used: FxHashSet<ItemRef>,
    /// Whether a request was still active, and in the caller's reach, when the function returned.
    pub leaves_requests: bool,
    /// The limits that cut the run short.
    pub limits: Vec<(Limit, Site<'p>)>,
    /// Counts instructions, not time, so that results are the same on every machine.
    pub steps_left: usize,
    budget: usize,
    command_line: CommandLine,
    events: Vec<Event<'p>>,
    paths: explore::Paths<'p>,
    /// The calls that the current instruction has made, in the order in which they run.
    entered: Vec<Frame<'p>>,
    names: language::Names<'p>,
    shapes: FxHashMap<ByAddress<'p, Function>, Rc<language::Shape>>,
    instances: Interner<(Instance, Pc, u32)>,
    /// The resources that some path has completed, freed or handed on.
    settled: FxHashSet<ResourceId>,
    /// The objects in which some path has stored a handle, or a pointer into an object. They may hold it no more.
    holders: FxHashMap<ResourceId, Vec<Region>>,
    pointers: FxHashMap<Region, Vec<Region>>,
    /// Private objects to which a pointer exists that the run has lost sight of.
    escaped: FxHashSet<Region>,
    /// Those of them that were given to code that was not followed.
    handed: FxHashSet<Region>,
    /// Objects whose pointer has been merged with a null pointer.
    nullable: FxHashSet<Region>,
    /// The loops that some path has left.
    left_loops: FxHashSet<(Instance, usize)>,
    /// The variables that the run has summed over the ranks, and where.
    summed: Vec<(Address, Site<'p>)>,
    /// For each call of `MPI_Comm_size` in the main program, whether its answer is only printed.
    printed_sizes: FxHashMap<Pc, bool>,
    /// Some path has made up the count of a loop.
    has_guessed: bool,
    /// The program has been told the size of a type whose layout is not known.
    has_nominal_size: bool,
    /// The run started at `main`, so globals have their initial values.
    is_from_start: bool,
    /// Instructions are being applied for what they may write, and not in an order that a run takes.
    is_skimming: bool,
}

impl<'p> Machine<'p> {
    pub fn new(project: &'p Project, command_line: CommandLine, budget: usize) -> Self {
        Machine {
            project,
            terms: Terms::default(),
            types: Types::default(),
            regions: Regions::default(),
            state: State::default(),
            used: FxHashSet::default(),
            leaves_requests: false,
            limits: Vec::new(),
            steps_left: budget,
            budget,
            command_line,
            events: Vec::new(),
            paths: explore::Paths::default(),
            entered: Vec::new(),
            names: language::Names::default(),
            shapes: FxHashMap::default(),
            instances: Interner::default(),
            settled: FxHashSet::default(),
            holders: FxHashMap::default(),
            pointers: FxHashMap::default(),
            escaped: FxHashSet::default(),
            handed: FxHashSet::default(),
            nullable: FxHashSet::default(),
            left_loops: FxHashSet::default(),
            summed: Vec::new(),
            printed_sizes: FxHashMap::default(),
            has_guessed: false,
            has_nominal_size: false,
            is_from_start: false,
            is_skimming: false,
        }
    }

    /// Runs a function as any rank of any world might, with unknown arguments.
    pub fn run_any_rank(&mut self, function: &'p Function) {
        let start = self.start(function, None);
        let paths = self.explore(start);
        self.compare_ranks(&paths);
    }

    fn frame(&self) -> &Frame<'p> {
        self.state.frames.last().expect("a running path has a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame<'p> {
        self.state.frames.last_mut().expect("a running path has a frame")
    }

    fn site(&self) -> Site<'p> {
        let frame = self.frame();
        Site::new(frame.function, frame.pc, frame.caller.clone())
    }

    fn file(&self) -> FileId {
        self.names.outer_file.unwrap_or_else(|| self.frame().function.name_span.item.file)
    }

    fn instance_within(&mut self, outer: Instance, pc: Pc, pass: u32) -> Instance {
        Instance(self.instances.intern((outer, pc, pass)) + 1)
    }

    /// Names this execution of the current instruction.
    fn instance(&mut self) -> Instance {
        let frame = self.frame();
        self.instance_within(frame.current_instance(), frame.pc, 0)
    }

    fn unknown(&mut self) -> Value<'p> {
        Value::Number(self.terms.fresh())
    }

    pub fn interval(&mut self, term: Term) -> Interval {
        self.state.facts.interval(&mut self.terms, term)
    }

    /// Whether a term that is 0 or 1 is known to be 1 or 0 on this path.
    fn decide(&mut self, truth: Term) -> Option<bool> {
        self.interval(truth).single().map(|value| value != 0)
    }

    fn assume(&mut self, truth: Term, outcome: bool, is_guessed: bool) {
        self.state.facts.assume(&mut self.terms, truth, outcome, is_guessed);
    }

    /// The place of a part that the executor adds to an object, under a name that no program can use.
    fn hidden_field(&mut self, of: Place, name: &str) -> Address {
        Address { region: self.regions.field(of.address, Name::from(name)), offset: Term::ZERO }
    }
}
