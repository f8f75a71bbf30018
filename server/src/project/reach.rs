//! The kinds of MPI call that a piece of code can lead to, and how directly.

use crate::mpi::{self, Direction, Family, Lifecycle, Procedure, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Starts an operation that outlasts the call.
    Starts,
    /// Completes, cancels or frees a request.
    Completes,
    /// Sends, receives or probes.
    Messages,
    Collective,
    /// Makes or frees a handle, or starts or ends MPI.
    Handles,
    Aborts,
    /// Any MPI call but an abort.
    Any,
}

const EFFECTS: [Effect; 7] = {
    use Effect::*;
    [Starts, Completes, Messages, Collective, Handles, Aborts, Any]
};

/// For each effect, the fewest function calls between a name and an MPI call that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reach([Option<u8>; EFFECTS.len()]);

impl Reach {
    pub fn distance(self, effect: Effect) -> Option<u8> {
        self.0[effect as usize]
    }

    pub fn has(self, effect: Effect) -> bool {
        self.distance(effect).is_some()
    }

    pub fn within(self, effect: Effect, calls: u8) -> bool {
        self.distance(effect).is_some_and(|distance| distance <= calls)
    }

    pub fn only(self, kept: Effect) -> Reach {
        Reach(EFFECTS.map(|effect| self.distance(effect).filter(|_| effect == kept)))
    }

    /// Whether it starts operations, this near, that it seems to leave to others.
    pub fn opens_within(self, calls: u8) -> bool {
        self.distance(Effect::Starts)
            .is_some_and(|distance| distance <= calls && !self.within(Effect::Completes, distance))
    }

    pub fn communicates(self) -> bool {
        self.communicates_within(u8::MAX)
    }

    pub fn communicates_within(self, calls: u8) -> bool {
        [Effect::Starts, Effect::Completes, Effect::Messages, Effect::Collective]
            .iter()
            .any(|&it| self.within(it, calls))
    }

    /// Takes over the effects of `other`, which is `calls` calls further on. False if that adds nothing.
    pub fn add(&mut self, other: Reach, calls: u8) -> bool {
        let before = *self;
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own = own.iter().copied().chain(other.map(|distance| distance.saturating_add(calls))).min();
        }
        *self != before
    }

    pub fn of_procedure(procedure: &Procedure) -> Reach {
        Reach(EFFECTS.map(|effect| has_effect(procedure, effect).then_some(0)))
    }
}

fn has_effect(procedure: &Procedure, effect: Effect) -> bool {
    use Family::*;
    let family = procedure.family;
    let gives_handle =
        |it: &mpi::Parameter| matches!(it.role, Role::Handle(_)) && it.direction == Direction::Out;
    match effect {
        Effect::Starts => procedure.lifecycle != Lifecycle::Blocking || family == Start,
        Effect::Completes => matches!(family, Complete(_) | Cancel | FreeRequest),
        Effect::Messages => {
            matches!(
                family,
                Send(_) | Receive | SendReceive | Probe | DetachBuffer | OneSided | Synchronize(_)
            )
        }
        Effect::Collective => {
            matches!(family, Collective | CollectiveConstructor | Disconnect | Finalize)
                || procedure.is_collective_on_window()
        }
        Effect::Handles => {
            matches!(family, Free | Disconnect | Init | Finalize)
                || procedure.lifecycle == Lifecycle::Blocking && procedure.parameters.iter().any(gives_handle)
        }
        Effect::Aborts => family == Abort,
        Effect::Any => family != Abort,
    }
}
