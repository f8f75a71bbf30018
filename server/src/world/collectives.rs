//! Completes a collective once every rank of its communicator has arrived, and works out what each one gets.

use super::matching::share;
use super::schedule::World;
use super::{Meeting, Party, bridges};
use crate::exec::model::{Communicator, Delivery, PostKind, Term, Terms, Value};
use crate::ir::BinaryOp;
use crate::mpi::Family;

impl<'p> World<'p> {
    /// False if no collective is complete.
    pub fn match_collective(&mut self, terms: &mut Terms) -> bool {
        let complete = |at: usize| match self.unmatched[at].post.call.procedure.name {
            "MPI_Intercomm_create" => self.with_remote_group(self.gather(at)?),
            _ => self.gather(at),
        };
        let Some(positions) = (0..self.unmatched.len()).find_map(complete) else { return false };
        let parties: Vec<_> = positions.iter().map(|&at| self.unmatched[at].clone()).collect();
        self.unmatched.retain(|party| !parties.iter().any(|it| std::rc::Rc::ptr_eq(&it.post, &party.post)));
        for (party, delivery) in parties.iter().zip(results(terms, &parties)) {
            self.notify(party, Some(delivery));
        }
        self.meetings.push(Meeting::Collective(parties));
        true
    }

    /// The oldest collective of each rank on the communicator of this post, if all are the same call.
    pub fn gather(&self, at: usize) -> Option<Vec<usize>> {
        let post = Some(&self.unmatched[at].post).filter(|post| post.kind == PostKind::Collective)?;
        let oldest = |&rank: &usize| {
            let is_next = |it: &Party| {
                it.rank == rank && it.post.kind == post.kind && it.post.communicator == post.communicator
            };
            self.unmatched
                .iter()
                .position(is_next)
                .filter(|&it| self.unmatched[it].post.call.procedure == post.call.procedure)
        };
        post.communicator.members.iter().map(oldest).collect()
    }
}

/// What each of the parties, which are in rank order, receives.
fn results<'p>(terms: &mut Terms, parties: &[Party<'p>]) -> Vec<Delivery<'p>> {
    let call = &parties[0].post.call;
    let stem = call.procedure.stem();
    let root = parties.iter().find(|party| Some(party.rank) == parties.iter().find_map(|it| it.post.root));
    if parties[0].post.joins_groups() && stem != "bcast" {
        return between_groups(terms, parties);
    }
    let values = match stem.as_str() {
        "bcast" => root.map(|root| root.post.values.clone()).unwrap_or_default(),
        "allreduce" => reduce(terms, parties).unwrap_or_default(),
        "comm_split" => return split(terms, parties),
        _ => Vec::new(),
    };
    share(terms, &values);
    let is_same_everywhere = stem == "bcast"
        || stem.starts_with("allreduce")
        || stem.starts_with("allgather")
        || call.procedure.family == Family::CollectiveConstructor;
    let mut shared = || {
        let unknown = terms.fresh();
        terms.share(unknown);
        unknown
    };
    let members = parties[0].post.communicator.members.clone();
    let communicator = match stem.as_str() {
        "intercomm_create" => return bridges::bridge(shared(), parties),
        "intercomm_merge" => bridges::merge(shared(), parties).map(Some),
        _ => (stem.starts_with("comm_dup") || stem.starts_with("win_"))
            .then(|| Some(Communicator { context: shared(), members })),
    };
    let delivery = Delivery {
        values,
        shared_epoch: is_same_everywhere.then(shared),
        communicator,
        ..Delivery::default()
    };
    vec![delivery; parties.len()]
}

/// Each group gets what the other gave, so nothing is the same on all ranks.
fn between_groups<'p>(terms: &mut Terms, parties: &[Party<'p>]) -> Vec<Delivery<'p>> {
    let deliver = |party: &Party| {
        let is_remote =
            |it: &&Party| party.post.partners.iter().any(|own| own.sources.contains(&Some(it.rank)));
        let remote: Vec<_> = parties.iter().filter(is_remote).cloned().collect();
        let values = (party.post.call.procedure.stem() == "allreduce").then(|| reduce(terms, &remote));
        Delivery { values: values.flatten().unwrap_or_default(), ..Delivery::default() }
    };
    parties.iter().map(deliver).collect()
}

fn reduce<'p>(terms: &mut Terms, parties: &[Party<'p>]) -> Option<Vec<Value<'p>>> {
    let Value::Constant(op) = parties.first()?.post.call.value("op")? else { return None };
    let op = match op.name.as_str() {
        "MPI_SUM" => BinaryOp::Add,
        "MPI_MAX" => BinaryOp::Max,
        "MPI_MIN" => BinaryOp::Min,
        "MPI_LAND" => BinaryOp::And,
        "MPI_LOR" => BinaryOp::Or,
        _ => return None,
    };
    let column = |index: usize| {
        let numbers: Option<Vec<Term>> =
            parties.iter().map(|it| Some(it.post.values.get(index)?.known()?.into())).collect();
        numbers?.into_iter().reduce(|a, b| terms.binary(op, a, b)).map(Value::Number)
    };
    Some((0..parties[0].post.values.len()).map_while(column).collect())
}

fn split<'p>(terms: &mut Terms, parties: &[Party<'p>]) -> Vec<Delivery<'p>> {
    let choice = |party: &Party| match party.post.call.value("color")? {
        color if color.is("MPI_UNDEFINED") => Some((None, 0)),
        color => Some((Some(color.known()?), party.post.call.value("key")?.known()?)),
    };
    let Some(choices) = parties.iter().map(choice).collect::<Option<Vec<_>>>() else {
        return vec![Delivery::default(); parties.len()];
    };
    let base = terms.fresh();
    let communicator = |color: i64| {
        let mut members: Vec<_> = (0..parties.len()).filter(|&at| choices[at].0 == Some(color)).collect();
        members.sort_by_key(|&at| choices[at].1);
        Communicator {
            context: base.plus(color),
            members: members.into_iter().map(|at| parties[at].rank).collect(),
        }
    };
    choices
        .iter()
        .map(|(color, _)| Delivery { communicator: Some(color.map(communicator)), ..Delivery::default() })
        .collect()
}
