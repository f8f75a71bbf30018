use super::visits::Visit;
use super::{Category, Finding, Rule, Run, Severity};
use crate::exec::model::Value;
use crate::mpi::{Family, HandleKind, Role};
use crate::world::{Meeting, Party};

pub static RULE: Rule =
    Rule { name: "collective-mismatch", category: Category::Mismatch, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    let collectives = run
        .meetings()
        .filter_map(|meeting| if let Meeting::Collective(parties) = meeting { Some(parties) } else { None });
    collectives.filter_map(|parties| compare(parties)).chain(run.judge_calls(judge)).collect()
}

fn judge(visit: Visit) -> Option<Finding> {
    let is_common =
        |name: &str| matches!(name, "root" | "count") && visit.call.procedure.family == Family::Collective;
    let given = visit
        .significant()
        .find(|given| is_common(given.parameter.name) && given.appraisal.differs_by_rank)?;
    let message = format!(
        "the `{}` of `{}` must be the same on all ranks, and {} is not",
        given.parameter.name,
        visit.name(),
        visit.quote(given)
    );
    Some(visit.finding(&RULE, given, message))
}

fn compare(parties: &[Party]) -> Option<Finding> {
    let (first, stem) = (parties.first()?, parties[0].post.call.procedure.stem());
    let mut pairs = parties.iter().flat_map(|one| parties.iter().map(move |other| (one, other)));
    if first.post.call.procedure.family == Family::CollectiveConstructor {
        return other_value(parties, "root").or_else(|| pairs.find_map(|(from, to)| lone_edge(from, to)));
    }
    let joins_groups = first.post.joins_groups();
    let root = if joins_groups {
        pairs.clone().find_map(|(a, b)| other_root(a, b))
    } else {
        other_value(parties, "root")
    };
    // The counts of these say how the result is divided, and not what one rank sends to another.
    let has_parts = stem != "reduce_scatter" && !(joins_groups && stem == "reduce_scatter_block");
    root.or_else(|| other_value(parties, "op"))
        .or_else(|| pairs.filter(|_| has_parts).find_map(|(from, to)| other_data(from, to)))
}

/// For an argument that must be the same on all ranks.
fn other_value(parties: &[Party], name: &str) -> Option<Finding> {
    let value = |party: &Party| match party.post.call.value(name)? {
        _ if party.post.call.value("root").is_some_and(|root| root.is("MPI_PROC_NULL")) => None,
        Value::Constant(constant) if name == "op" => Some(format!("`{}`", constant.name)),
        value => Some(value.known()?.to_string()),
    };
    let mut known = parties.iter().filter_map(|party| Some((party, value(party)?)));
    let (first, a) = known.next()?;
    let (other, b) = known.find(|(_, b)| *b != a)?;
    let detail =
        format!("rank {} passes {a} as the `{name}`, and rank {} passes {b}", first.rank, other.rank);
    disagreement(first, other, name, detail)
}

/// On an intercommunicator, the rank that the other group names must pass `MPI_ROOT`, and no other may.
fn other_root(one: &Party, other: &Party) -> Option<Finding> {
    let (root, given) = (one.post.root?, other.post.call.value("root")?);
    let detail = match other.post.root {
        _ if other.rank == root && (given.is("MPI_PROC_NULL") || given.known().is_some()) => {
            "which does not pass `MPI_ROOT`".to_owned()
        }
        Some(rival) if rival != root => format!("and rank {} takes rank {rival}", other.rank),
        _ => return None,
    };
    disagreement(one, other, "root", format!("rank {} takes rank {root} for the root, {detail}", one.rank))
}

/// The positions of the parts that go from one rank to another, in the sender's buffer and in the receiver's.
fn edges(sender: &Party, receiver: &Party) -> Option<[Vec<usize>; 2]> {
    let (ours, theirs) = (sender.post.partners.as_ref()?, receiver.post.partners.as_ref()?);
    let positions = |all: &[_], rank| (0..all.len()).filter(|&at| all[at] == Some(rank)).collect();
    Some([positions(&ours.destinations, receiver.rank), positions(&theirs.sources, sender.rank)])
}

/// Both ends must list each edge of a distributed graph.
fn lone_edge(sender: &Party, receiver: &Party) -> Option<Finding> {
    let [out, back] = edges(sender, receiver)?.map(|it| it.len());
    let (from, to) = (sender.rank, receiver.rank);
    let detail = format!(
        "the edges from rank {from} to rank {to} number {out} on rank {from}, and {back} on rank {to}"
    );
    disagreement(sender, receiver, "sources", detail).filter(|_| out != back)
}

fn other_data(sender: &Party, receiver: &Party) -> Option<Finding> {
    let ([out, back], given, wanted) =
        (edges(sender, receiver)?, sender.post.sent.as_ref()?, receiver.post.received.as_ref()?);
    // Libraries pair several edges between two ranks in different ways.
    let is_clear = out.len() == 1 || given.parts.len() == 1 && wanted.parts.len() == 1;
    let (sent, room) = (given.part(*out.first()?).filter(|_| is_clear)?, wanted.part(*back.first()?)?);
    let (role, given, taken) = match sent.first_difference(room) {
        Some((a, b)) => {
            (Role::Handle(HandleKind::Datatype), format!("`{}`", a.name), format!("`{}`", b.name))
        }
        None if sent.bytes() != room.bytes() => (Role::Count, sent.to_string(), room.to_string()),
        None => return None,
    };
    let parameter =
        receiver.post.call.procedure.parameters[wanted.buffer..].iter().find(|it| it.role == role)?;
    let detail =
        format!("rank {} describes {given}, and rank {} expects {taken}", sender.rank, receiver.rank);
    disagreement(sender, receiver, parameter.name, detail)
}

fn disagreement(one: &Party, other: &Party, name: &str, detail: String) -> Option<Finding> {
    let call = &other.post.call;
    let span = call.span_of(call.procedure.position(name)?)?;
    let finding =
        Finding::new(&RULE, span, format!("the ranks of `{}` disagree: {detail}", call.procedure.name));
    let finding = finding.caused_by(call.site.span().start());
    Some(if one.post.call.site == call.site {
        finding
    } else {
        finding.related(one.post.call.site.span(), format!("the call of rank {}", one.rank))
    })
}
