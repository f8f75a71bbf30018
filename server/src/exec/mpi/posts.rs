//! Tells the world what a rank has started.

use std::rc::Rc;

use crate::exec::explore::Step;
use crate::exec::model::*;
use crate::exec::{Limit, Machine, Stop};
use crate::mpi::{Direction, Family, HandleKind, SendMode};

const UNKNOWN: Stop = Stop::GaveUp(Limit::UnknownCommunication);

impl<'p> Machine<'p> {
    pub(super) fn post(&mut self, operation: &mut Resource<'p>) -> Step {
        let call = operation.call.clone();
        let is_buffered =
            operation.is_buffered_send() && !call.value("dest").is_some_and(|it| it.is("MPI_PROC_NULL"));
        if is_buffered {
            let is_in_world = self.state.task.is_some();
            self.state.buffered.retain(|send| is_in_world || send.call.site != call.site);
            self.state.buffered.push(Rc::new(operation.clone()));
        }
        if self.state.task.is_none() {
            return Ok(());
        }
        let takes_message = call.named("message").is_some();
        let kinds: &[PostKind] = match call.procedure.family {
            Family::Send(mode) => &[PostKind::Send(mode)],
            Family::Receive if takes_message => &[],
            Family::Receive => &[PostKind::Receive],
            Family::Probe if takes_message => &[PostKind::Receive],
            Family::Probe => &[PostKind::Probe],
            Family::SendReceive => &[PostKind::Send(SendMode::Standard), PostKind::Receive],
            Family::Collective | Family::CollectiveConstructor | Family::Disconnect | Family::Finalize => {
                &[PostKind::Collective]
            }
            _ if call.procedure.is_collective_on_window() => &[PostKind::Collective],
            _ => &[],
        };
        for &kind in kinds {
            if let Some(post) = self.describe(operation.id, &call, kind)? {
                self.state.task.iter_mut().for_each(|task| task.posts.push(post.clone()));
                self.leave_trail(|| Deed::Posted(post));
                operation.unmatched += u8::from(!is_buffered);
            }
        }
        Ok(())
    }

    /// Makes posts that carry no data, each with its peer, and waits for all but the notices.
    pub(super) fn post_and_wait(
        &mut self,
        call: &Rc<MpiCall<'p>>,
        ranks: Communicator,
        posts: impl IntoIterator<Item = (PostKind, Option<usize>)>,
    ) -> Step {
        let start = |machine: &mut Self, operation: &mut Resource<'p>| {
            for (kind, peer) in posts {
                let post = Post { peer, ..Post::new(operation.id, call.clone(), ranks.clone(), kind) };
                machine.state.task.iter_mut().for_each(|task| task.posts.push(post.clone()));
                operation.unmatched += u8::from(!matches!(kind, PostKind::Notice(_)));
            }
            Ok(())
        };
        self.block_on(call, start).map(drop)
    }

    /// `None` if it needs no partner, as when the peer is `MPI_PROC_NULL`.
    fn describe(
        &mut self,
        id: ResourceId,
        call: &Rc<MpiCall<'p>>,
        kind: PostKind,
    ) -> Result<Option<Post<'p>>, Stop> {
        let communicator = match call.procedure.family {
            Family::Finalize => crate::mpi::constant("MPI_COMM_WORLD").map(Value::Constant),
            _ if call.procedure.is_collective_on_window() => {
                Some(self.handle_argument(call, HandleKind::Win)).filter(|it| matches!(it, Value::Handle(_)))
            }
            _ => Some(self.handle_argument(call, HandleKind::Comm)),
        };
        let mut communicator = communicator.and_then(|value| self.communicator(value)).ok_or(UNKNOWN)?;
        if call.procedure.name == "MPI_Comm_create_group" {
            let members = call.value("group").and_then(|group| self.members(group)).ok_or(UNKNOWN)?;
            if self.state.task.as_ref().is_some_and(|task| !members.contains(&task.rank)) {
                return Ok(None);
            }
            communicator.members = members.into();
        }
        let remote = self.remote_group(call);
        let peers = remote.clone().unwrap_or_else(|| communicator.members.clone());
        if let Some(remote) = remote.clone().filter(|_| kind == PostKind::Collective) {
            communicator.members = both_groups(call, &communicator, remote)?;
        }
        let (peer, tag) = match kind {
            PostKind::Send(_) => (call.value("dest"), call.value("tag").or(call.value("sendtag"))),
            PostKind::Receive | PostKind::Probe => {
                (call.value("source"), call.value("tag").or(call.value("recvtag")))
            }
            _ => (None, None),
        };
        let peer = match peer {
            Some(peer) if peer.is("MPI_PROC_NULL") => return Ok(None),
            Some(peer) if !peer.is("MPI_ANY_SOURCE") => {
                let rank =
                    self.integer(Some(peer)).and_then(|rank| usize::try_from(rank).ok()).ok_or(UNKNOWN)?;
                Some(*peers.get(rank).ok_or(Stop::GaveUp(Limit::MissingRank(rank)))?)
            }
            _ if call.procedure.name == "MPI_Intercomm_create" => self.remote_leader(call).ok_or(UNKNOWN)?,
            _ => None,
        };
        let tag = tag
            .filter(|tag| !tag.is("MPI_ANY_TAG"))
            .map(|tag| self.integer(Some(tag)).map_or(tag, Value::integer));
        let count = call
            .buffers()
            .next()
            .and_then(|position| call.count_of(position))
            .map(|count| self.term_of(count));
        let sends_data = matches!(kind, PostKind::Send(_) | PostKind::Collective);
        let values = if sends_data { self.outgoing_values(call) } else { Vec::new() };
        let root = match call.value("root") {
            Some(root) if root.is("MPI_ROOT") => self.state.task.as_ref().map(|task| task.rank),
            root => root.and_then(|root| peers.get(usize::try_from(root.known()?).ok()?).copied()),
        };
        let partners = match kind {
            _ if call.procedure.is_among_neighbours() => self.neighbours(call),
            _ if call.procedure.family == Family::Collective => {
                Some(Partners::mutual(peers.iter().copied().map(Some)))
            }
            PostKind::Collective => self.declared_neighbours(call),
            _ => None,
        };
        let parts = partners.as_ref().map_or([1; 2], |it| [it.destinations.len(), it.sources.len()]);
        let sent = self.transfer(call, Direction::Out, parts[0]);
        let received = self.transfer(call, Direction::In, parts[1]);
        let bare = Post::new(id, call.clone(), communicator, kind);
        Ok(Some(Post { peer, root, partners, tag, count, values, sent, received, ..bare }))
    }

    /// The world rank that this rank names, if it is the leader of its group.
    fn remote_leader(&mut self, call: &MpiCall<'p>) -> Option<Option<usize>> {
        if self.rank_and_size(call.communicator()?)?.0.known()? != call.value("local_leader")?.known()? {
            return Some(None);
        }
        let leader = usize::try_from(call.value("remote_leader")?.known()?).ok()?;
        self.members(call.value("peer_comm")?)?.get(leader).copied().map(Some)
    }

    /// What is in the buffer that does not have this direction.
    fn transfer(&mut self, call: &MpiCall<'p>, other: Direction, partners: usize) -> Option<Rc<Transfer>> {
        let parameters = &call.procedure.parameters;
        let buffer = call.buffers().find(|&position| parameters[position].direction != other)?;
        if parameters[buffer].is_root_only && self.is_root(call) != Some(true)
            || call.leaves_out(&parameters[buffer])
        {
            return None;
        }
        Some(Rc::new(Transfer { buffer, parts: self.signatures(call, buffer, partners)? }))
    }

    /// Takes back an operation that has not met its partner.
    pub(super) fn withdraw(&mut self, id: ResourceId) {
        self.state.resource_mut(id).into_iter().for_each(|operation| operation.unmatched = 0);
        if let Some(task) = &mut self.state.task {
            task.posts.retain(|post| post.id != id);
            task.withdrawn.push(id);
        }
    }
}

/// The ranks of a collective on an intercommunicator, in an order on which both groups agree.
/// Those that make another intercommunicator are not followed.
fn both_groups(call: &MpiCall, own: &Communicator, remote: Rc<[usize]>) -> Result<Rc<[usize]>, Stop> {
    let mut groups = [own.members.clone(), remote];
    groups.sort();
    let is_followed =
        call.procedure.family == Family::Collective || call.procedure.name == "MPI_Intercomm_merge";
    if is_followed { Ok(groups.concat().into()) } else { Err(UNKNOWN) }
}
