//! Phrases that several rules use.

use super::Run;
use crate::exec::model::{Post, PostKind, Resource, Site};
use crate::ir::{Callee, Local};
use crate::mpi::{Family, HandleKind, Role, Synchronization};
use crate::world::Stuck;

const MAX_QUOTED_CHARACTERS: usize = 40;

pub fn quote(text: &str) -> String {
    let flat =
        text.trim_start_matches('&').split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'");
    match flat.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("`{}…`", &flat[..end]),
        None => format!("`{flat}`"),
    }
}

/// "byte 3" or "bytes 0 to 7".
pub fn bytes(range: &std::ops::Range<i64>) -> String {
    match range.end - 1 {
        last if last == range.start => format!("byte {last}"),
        last => format!("bytes {} to {last}", range.start),
    }
}

/// "send", "receive", "transfer" or the like.
pub fn noun(operation: &Resource) -> &'static str {
    match operation.call.procedure.family {
        Family::Send(_) => "send",
        Family::Receive => "receive",
        Family::Collective => "collective",
        Family::OneSided => "transfer",
        _ => "operation",
    }
}

/// What the call at a site calls.
pub fn callee(site: &Site) -> String {
    match site.call().map(|call| &call.callee) {
        Some(Callee::Mpi(procedure, _)) => format!("`{}`", procedure.name),
        Some(Callee::Named { name, .. } | Callee::Method { name, .. }) if !name.is_empty() => {
            format!("`{name}`")
        }
        _ => "this call".to_owned(),
    }
}

pub fn variable(run: &Run, local: &Local) -> String {
    if local.name.is_empty() {
        format!("the temporary {}", run.quote(local.span))
    } else {
        run.quote(local.span)
    }
}

/// The request as the call at `start` names it.
pub fn request(run: &Run, operation: &Resource, start: &Site) -> String {
    let argument = operation.call.with_role(Role::Handle(HandleKind::Request)).and_then(|it| it.expr);
    match argument.filter(|_| *start == operation.call.site) {
        Some(argument) => format!("the request {}", run.quote(argument.span)),
        None => format!("the request of {}", callee(start)),
    }
}

/// "rank 0 waits in `MPI_Send` for rank 1 to receive".
pub fn position(stuck: &Stuck) -> String {
    let purpose = stuck.waits_for.first().map_or(String::new(), |post| purpose(stuck.rank, post));
    format!("rank {} waits in {}{purpose}", stuck.rank, callee(&stuck.site))
}

fn purpose(rank: usize, post: &Post) -> String {
    let peer = match post.peer {
        Some(peer) if peer == rank && post.kind == PostKind::Receive => {
            return " for a send of its own".to_owned();
        }
        Some(peer) if peer == rank && !matches!(post.kind, PostKind::Await(_)) => {
            return " for a receive of its own".to_owned();
        }
        Some(peer) => format!("rank {peer}"),
        None => "any rank".to_owned(),
    };
    match post.kind {
        PostKind::Send(_) => format!(" for {peer} to receive"),
        PostKind::Receive | PostKind::Probe => format!(" for {peer} to send"),
        PostKind::Collective => " for the other ranks".to_owned(),
        PostKind::Await(Synchronization::Post) => format!(" for {peer} to post"),
        PostKind::Await(_) => format!(" for {peer} to complete"),
        PostKind::Lock(Some(target), _) => format!(" for the lock on rank {target}"),
        PostKind::Lock(None, _) => " for the locks on all ranks".to_owned(),
        PostKind::Notice(_) => String::new(),
    }
}

/// Adds where each rank stands.
pub fn with_positions(finding: super::Finding, stuck: &[Stuck]) -> super::Finding {
    stuck.iter().fold(finding, |finding, first| {
        let together = stuck.iter().filter(|other| other.site.span() == first.site.span());
        finding.related(first.site.span(), together.map(position).collect::<Vec<_>>().join("; "))
    })
}

pub fn a_handle(kind: HandleKind) -> String {
    match kind {
        HandleKind::Comm => "a communicator".to_owned(),
        HandleKind::Win => "a window".to_owned(),
        HandleKind::Op => "an operation".to_owned(),
        HandleKind::Info => "an info object".to_owned(),
        HandleKind::Errhandler => "an error handler".to_owned(),
        _ => format!("a {}", <&str>::from(kind).to_lowercase()),
    }
}
