//! Small random programs of four ranks, correct and faulty, and their text in each language.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

pub const RANKS: usize = 4;
const MAX_BLOCKS: usize = 3;
const MAX_STEPS_IN_A_BLOCK: usize = 3;
/// Each step has a request for its send, another for its receive, and a part of the receive buffer.
const SLOTS: usize = MAX_BLOCKS * MAX_STEPS_IN_A_BLOCK;
/// The count of a buffered send. No library sends so many integers before their receive is posted.
const LONG: usize = 20_000;
const WORLD: &str = "MPI_COMM_WORLD";

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    C,
    /// With containers for buffers, and other names.
    Cxx,
    Fortran,
}

pub struct Plan(Vec<Block>);

struct Block {
    /// More than one makes it a loop.
    passes: usize,
    /// A rank that makes one pass too few.
    hasty: Option<usize>,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    ranks: Vec<usize>,
    /// As C writes it, with `#` for the tag or the root.
    call: String,
    number: usize,
}

struct Dice(TestRunner);

/// The same plans on every run. A larger count only adds to them.
pub fn plans(count: usize) -> Vec<Plan> {
    let mut dice = Dice(TestRunner::deterministic());
    (0..count).map(|_| dice.plan()).collect()
}

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        (0..limit).new_tree(&mut self.0).unwrap().current()
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Steps that all ranks take in one order cannot hang. Then, in most plans, one rank departs from it.
    fn plan(&mut self) -> Plan {
        let mut blocks: Vec<_> = (0..=self.below(MAX_BLOCKS)).map(|number| self.block(number)).collect();
        let at = self.below(blocks.len());
        self.disturb(&mut blocks[at]);
        Plan(blocks)
    }

    fn block(&mut self, number: usize) -> Block {
        let (passes, mut lines) = (self.pick(&[1, 1, 2, 3]), Vec::new());
        for step in 0..=self.below(MAX_STEPS_IN_A_BLOCK) {
            let slot = number * MAX_STEPS_IN_A_BLOCK + step;
            lines.extend(match self.below(6) {
                0 | 1 => vec![self.collective(slot)],
                2 => self.ring(slot),
                _ => self.message(slot),
            });
        }
        // Outside a loop, a request may be left for the `MPI_Waitall` at the end.
        for line in lines.clone() {
            if let Some(at) = line.call.find("&requests").filter(|_| passes > 1 || self.below(2) == 0) {
                let request = line.call[at..].trim_end_matches(')');
                lines.push(Line { call: format!("MPI_Wait({request}, MPI_STATUS_IGNORE)"), ..line });
            }
        }
        Block { passes, hasty: None, lines }
    }

    fn collective(&mut self, slot: usize) -> Line {
        let (communicator, size) =
            self.pick(&[(WORLD, RANKS), (WORLD, RANKS), ("half", RANKS / 2), ("bridge", 1)]);
        let got = format!("&got[{}]", slot * LONG + 1);
        let (parts, sum) = (
            format!("&sent[1], 1, MPI_INT, {got}, 1, MPI_INT"),
            format!("&sent[1], {got}, 1, MPI_INT, MPI_SUM"),
        );
        let call = self.pick(&[
            format!("MPI_Barrier({communicator})"),
            format!("MPI_Allreduce({sum}, {communicator})"),
            format!("MPI_Allgather({parts}, {communicator})"),
            format!("MPI_Bcast({got}, 1, MPI_INT, #, {communicator})"),
            format!("MPI_Reduce({sum}, #, {communicator})"),
            format!("MPI_Gather({parts}, #, {communicator})"),
            format!("MPI_Scatter({parts}, #, {communicator})"),
            // Libraries let it overtake a blocking collective, so it has a communicator without any.
            format!("MPI_Ibarrier(copy, &requests[{}])", 2 * slot + 1),
        ]);
        // The two groups name the root in different ways.
        let call = if communicator == "bridge" { call.replace('#', "root") } else { call };
        Line { ranks: (0..RANKS).collect(), call, number: self.below(size) }
    }

    fn ring(&mut self, slot: usize) -> Vec<Line> {
        let (communicator, number) = (self.pick(&[WORLD, "copy"]), self.below(2));
        let send = "&sent[1], 1, MPI_INT, right, #";
        let receive = format!("&got[{}], 1, MPI_INT, left, #, {communicator}", slot * LONG + 1);
        let request = format!("&requests[{}]", 2 * slot + 1);
        let calls = self.pick(&[
            vec![format!("MPI_Sendrecv({send}, {receive}, MPI_STATUS_IGNORE)")],
            vec![format!("MPI_Irecv({receive}, {request})"), format!("MPI_Send({send}, {communicator})")],
            vec![
                format!("MPI_Isend({send}, {communicator}, {request})"),
                format!("MPI_Recv({receive}, MPI_STATUS_IGNORE)"),
            ],
        ]);
        calls.into_iter().map(|call| Line { ranks: (0..RANKS).collect(), call, number }).collect()
    }

    fn message(&mut self, slot: usize) -> Vec<Line> {
        let (communicator, from, number) =
            (self.pick(&[WORLD, WORLD, "copy", "half"]), self.below(RANKS), self.below(2));
        let to = (from + if communicator == "half" { 2 } else { 1 + self.below(RANKS - 1) }) % RANKS;
        // A half holds the even or the odd ranks, in reverse.
        let local = |rank: usize| if communicator == "half" { 1 - rank / 2 } else { rank };
        let mode = self.pick(&["Send", "Send", "Ssend", "Bsend", "Isend", "Issend"]);
        let count = if mode == "Bsend" { LONG } else { 1 };
        let request =
            if mode.starts_with('I') { format!(", &requests[{}]", 2 * slot + 1) } else { String::new() };
        let send =
            format!("MPI_{mode}(&sent[1], {count}, MPI_INT, {}, #, {communicator}{request})", local(to));
        let envelope = format!("{}, {}, {communicator}", local(from), self.pick(&["#", "#", "MPI_ANY_TAG"]));
        let receive = format!("&got[{}], {count}, MPI_INT, {envelope}", slot * LONG + 1);
        let blocking = format!("MPI_Recv({receive}, MPI_STATUS_IGNORE)");
        let receives = self.pick(&[
            vec![blocking.clone()],
            vec![format!("MPI_Probe({envelope}, MPI_STATUS_IGNORE)"), blocking],
            vec![format!("MPI_Irecv({receive}, &requests[{}])", 2 * slot + 2)],
        ]);
        let calls = [(from, send)].into_iter().chain(receives.into_iter().map(|call| (to, call)));
        calls.map(|(rank, call)| Line { ranks: vec![rank], call, number }).collect()
    }

    /// One rank puts off a call, leaves it out, gives it another tag or root, or leaves a loop early.
    /// That may do no harm.
    fn disturb(&mut self, block: &mut Block) {
        let at = self.below(block.lines.len());
        let rank = self.pick(&block.lines[at].ranks);
        let mut own = Line { ranks: vec![rank], ..block.lines[at].clone() };
        let next = (at + 1..block.lines.len()).find(|&it| block.lines[it].ranks.contains(&rank));
        match (self.below(8), next) {
            (0..=3, Some(next)) => block.lines.insert(next + 1, own),
            (4, _) => {}
            (5, _) => {
                own.number ^= 1;
                block.lines.insert(at + 1, own);
            }
            (6, _) if block.passes > 1 => return block.hasty = Some(rank),
            _ => return,
        }
        block.lines[at].ranks.retain(|&other| other != rank);
    }
}

impl Spelling {
    pub const ALL: [Spelling; 3] = [Spelling::C, Spelling::Cxx, Spelling::Fortran];

    pub fn file_name(self) -> String {
        format!("program.{}", ["c", "cpp", "f90"][self as usize])
    }

    fn choose(self, c: String, fortran: String) -> String {
        if self == Spelling::Fortran { fortran } else { c }
    }

    /// Translates a call that is written in C.
    pub fn call(self, call: &str) -> String {
        let arguments =
            call.strip_suffix(')').unwrap().replace("&requests[1], MPI_STATUSES", "requests, MPI_STATUSES");
        let arguments = arguments.replace('&', "").replace('[', "(").replace(']', ")");
        self.choose(format!("{call};\n"), format!("call {}, ierr)\n", arguments.replace("_INT", "_INTEGER")))
    }

    /// A call of `MPI_Pcontrol`, which has no error code.
    pub fn control(self, level: usize) -> String {
        self.choose(format!("MPI_Pcontrol({level});\n"), format!("call MPI_Pcontrol({level})\n"))
    }

    fn assign(self, variable: &str, value: &str) -> String {
        self.choose(format!("{variable} = {value};\n"), format!("{variable} = {value}\n"))
    }

    fn only_if(self, left: &str, is_equal: bool, right: usize, body: &str) -> String {
        let [c, fortran] = if is_equal { ["==", "=="] } else { ["!=", "/="] };
        self.choose(
            format!("if ({left} {c} {right}) {{\n{body}}}\n"),
            format!("if ({left} {fortran} {right}) then\n{body}end if\n"),
        )
    }

    fn line(self, Line { ranks, call, number }: &Line) -> String {
        let call = self.call(&call.replace('#', &number.to_string()));
        match (&ranks[..], (0..RANKS).find(|rank| !ranks.contains(rank))) {
            ([], _) => String::new(),
            ([only], _) => self.only_if("rank", true, *only, &call),
            (_, Some(missing)) => self.only_if("rank", false, missing, &call),
            (_, None) => call,
        }
    }

    fn block(self, Block { passes, hasty, lines }: &Block) -> String {
        let body: String = lines.iter().map(|line| self.line(line)).collect();
        if *passes == 1 {
            return body;
        }
        let set = |count: usize| self.assign("passes", &count.to_string());
        let exception = hasty.map(|rank| self.only_if("rank", true, rank, &set(passes - 1)));
        let repeat = self.choose(
            format!("for (int i = 0; i < passes; i++) {{\n{body}}}\n"),
            format!("do i = 1, passes\n{body}end do\n"),
        );
        set(*passes) + &exception.unwrap_or_default() + &repeat
    }

    /// The declarations and statements of a plan, which use `rank` and `ierr`.
    fn work(self, plan: &Plan) -> String {
        let (requests, room, pool) = (2 * SLOTS, SLOTS * LONG + 1, 4 * SLOTS * LONG);
        let mut body: String = plan.0.iter().map(|block| self.block(block)).collect();
        body += &self.call(&format!("MPI_Waitall({requests}, &requests[1], MPI_STATUSES_IGNORE)"));
        if body.contains("root") {
            let roots = ["MPI_PROC_NULL", "0", "MPI_ROOT", "0"].into_iter().enumerate();
            let choose = |(rank, root)| self.only_if("rank", true, rank, &self.assign("root", root));
            body = roots.map(choose).collect::<String>() + &body;
        }
        let attach = format!("MPI_Buffer_attach(pool, {})", 4 * pool);
        for (word, before, after) in [
            ("Bsend", &attach[..], "MPI_Buffer_detach(&detached, &passes)"),
            (
                "bridge",
                "MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 3 - rank + rank / 2 * 2, 9, &bridge)",
                "MPI_Comm_free(&bridge)",
            ),
            ("copy", "MPI_Comm_dup(MPI_COMM_WORLD, &copy)", "MPI_Comm_free(&copy)"),
            (
                "half",
                "MPI_Comm_split(MPI_COMM_WORLD, rank - rank / 2 * 2, 9 - rank, &half)",
                "MPI_Comm_free(&half)",
            ),
        ] {
            if body.contains(word) {
                body = self.call(before) + &body + &self.call(after);
            }
        }
        let buffers = match self {
            Spelling::Cxx => format!("std::vector<int> sent({room}), got({room});"),
            _ => format!("int sent[{LONG} + 1] = {{0}}, got[{room}];"),
        };
        self.choose(
            format!(
                "{buffers}\nvoid *detached;\nMPI_Comm copy, half, bridge;\nMPI_Request requests[{requests} + 1];\n\
                 int passes, root, left = (rank + {RANKS} - 1) % {RANKS}, right = (rank + 1) % {RANKS};\n\
                 for (int i = 0; i <= {requests}; i++) requests[i] = MPI_REQUEST_NULL;\n{body}"
            ),
            format!(
                "integer :: sent({LONG}), got({room}), requests({requests}), copy, half, bridge, passes, root, left, right, i\n\
                 integer(MPI_ADDRESS_KIND) :: detached\nleft = modulo(rank - 1, {RANKS})\nright = mod(rank + 1, {RANKS})\n\
                 sent = 0\nrequests = MPI_REQUEST_NULL\n{body}"
            ),
        )
    }

    /// A function of this name that carries out a plan.
    pub fn function(self, plan: &Plan, name: &str) -> String {
        let work = self.work(plan);
        let text = self.choose(
            format!("void {name}(int rank) {{\n{work}}}\n"),
            format!("subroutine {name}(rank)\ninteger :: rank, ierr\n{work}end subroutine\n"),
        );
        if self == Spelling::Cxx { text.replace("rank", "me").replace("got", "inbox") } else { text }
    }

    /// A program with these functions, which does `work` if it has the right number of ranks.
    pub fn program(self, functions: &str, work: &str) -> String {
        let pool = 4 * SLOTS * LONG;
        let headers = if self == Spelling::Cxx { "#include <vector>\n" } else { "" };
        let start = self.call("MPI_Comm_rank(MPI_COMM_WORLD, &rank)")
            + &self.call("MPI_Comm_size(MPI_COMM_WORLD, &size)");
        let body = start + &self.only_if("size", true, RANKS, work);
        self.choose(
            format!(
                "#include <mpi.h>\n#include <stdlib.h>\n{headers}int pool[{pool}];\n{functions}\
                 int main(int argc, char **argv) {{\nint rank, size;\nMPI_Init(&argc, &argv);\n{body}\
                 MPI_Finalize();\nreturn 0;\n}}\n"
            ),
            format!(
                "module plans\nuse mpi\nimplicit none\ninteger :: pool({pool})\ncontains\n{functions}end module\n\
                 program main\nuse plans\nimplicit none\ninteger :: rank, size, ierr\ncall MPI_Init(ierr)\n{body}\
                 call MPI_Finalize(ierr)\nend program\n"
            ),
        )
    }

    /// A whole program for one plan, which stands in a function of its own or in the main program.
    pub fn text(self, plan: &Plan, is_in_function: bool) -> String {
        if is_in_function {
            let call = self.choose("talk(rank);\n".into(), "call talk(rank)\n".into());
            return self.program(&self.function(plan, "talk"), &call);
        }
        let work = self.work(plan);
        self.program("", &self.choose(work.clone(), format!("block\n{work}end block\n")))
    }

    /// One program for many plans. It carries out those whose numbers are its arguments, each after `prelude`.
    pub fn bundle(self, plans: &[(usize, &Plan)], prelude: &str) -> String {
        let functions: String =
            plans.iter().map(|(number, plan)| self.function(plan, &format!("plan{number}"))).collect();
        let call = |&(number, _): &(usize, _)| {
            let call = self.choose(format!("plan{number}(rank);\n"), format!("call plan{number}(rank)\n"));
            self.only_if("chosen", true, number, &call)
        };
        let calls = prelude.to_owned() + &plans.iter().map(call).collect::<String>();
        let work = self.choose(
            format!("for (int i = 1; i < argc; i++) {{\nint chosen = atoi(argv[i]);\n{calls}}}\n"),
            format!(
                "block\ninteger :: i, chosen\ncharacter(9) :: word\ndo i = 1, command_argument_count()\n\
                 call get_command_argument(i, word)\nread (word, *) chosen\n{calls}end do\nend block\n"
            ),
        );
        self.program(&functions, &work)
    }
}
