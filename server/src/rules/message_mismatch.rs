use super::{Category, Finding, Rule, Run, Severity};
use crate::mpi::{HandleKind, Role};
use crate::world::{Meeting, Outcome, Party};

pub static RULE: Rule =
    Rule { name: "message-mismatch", category: Category::Mismatch, severity: Severity::Error, check };

fn check(run: &Run) -> Vec<Finding> {
    // Where a wildcard can also choose well, the fault is a race.
    let is_unavoidable = |world: &&Outcome| world.rivals.iter().all(|it| mismatches(it).next().is_some());
    let worlds = run.worlds.iter().filter(|world| run.suits(world)).filter(is_unavoidable);
    worlds.flat_map(|world| mismatches(&world.meetings)).collect()
}

pub(super) fn mismatches(meetings: &[Meeting]) -> impl Iterator<Item = Finding> {
    meetings.iter().filter_map(|meeting| match meeting {
        Meeting::Message { send, receive } => compare(send, receive),
        Meeting::Collective(_) => None,
    })
}

fn compare(send: &Party, receive: &Party) -> Option<Finding> {
    let (sent, wanted) = (send.post.sent.as_ref()?.part(0)?, receive.post.received.as_ref()?);
    let (from, to, room) = (send.rank, receive.rank, wanted.part(0)?);
    let (role, message) = match sent.first_difference(room) {
        Some((given, taken)) => (
            Role::Handle(HandleKind::Datatype),
            format!("rank {from} sends `{}`, but rank {to} receives it as `{}`", given.name, taken.name),
        ),
        None if sent.bytes() > room.bytes() => {
            (Role::Count, format!("rank {from} sends {sent}, but rank {to} receives at most {room}"))
        }
        None => return None,
    };
    let call = &receive.post.call;
    let finding = Finding::new(&RULE, call.describing(wanted.buffer, role)?.expr?.span, message);
    let send = send.post.call.site.span();
    Some(
        finding
            .related(send, "the send that it meets")
            .caused_by(call.site.span().start())
            .caused_by(send.start()),
    )
}
