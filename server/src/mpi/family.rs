//! What a procedure does, by family, so that its variants need no code of their own.

use super::{Direction, HandleKind, Parameter, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Send(SendMode),
    Receive,
    SendReceive,
    Probe,
    /// Moves data among all ranks of a communicator, or makes them meet.
    Collective,
    /// Makes a communicator, window or file, which all ranks of a communicator must do together.
    CollectiveConstructor,
    Complete(Completion),
    /// Looks at requests without completing them.
    InspectRequest,
    Start,
    Cancel,
    FreeRequest,
    AttachBuffer,
    DetachBuffer,
    /// Releases a handle other than a request.
    Free,
    Disconnect,
    Init,
    Finalize,
    Abort,
    OneSided,
    /// Opens or closes an epoch of a window, or completes transfers in one.
    Synchronize(Synchronization),
    FileAccess,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    Standard,
    Buffered,
    Synchronous,
    Ready,
}

/// The calls for one rank and for all ranks count as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Synchronization {
    Fence,
    Lock,
    Unlock,
    Flush,
    FlushLocal,
    Sync,
    Post,
    Start,
    Complete,
    Wait,
    Test,
}

impl Synchronization {
    /// Whether it completes transfers at their origin.
    pub fn completes_transfers(self) -> bool {
        matches!(self, Self::Fence | Self::Unlock | Self::Flush | Self::FlushLocal | Self::Complete)
    }
}

/// A member of the wait and test families.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completion {
    pub blocks: bool,
    pub quantity: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    One,
    All,
    Any,
    Some,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    /// Its work is over when it returns.
    Blocking,
    /// Starts an operation and gives a request for it.
    Nonblocking,
    /// Gives an inactive request, for `MPI_Start`.
    Persistent,
}

pub(super) fn classify(name: &str, parameters: &[Parameter]) -> (Family, Lifecycle) {
    let gives =
        |kind| parameters.iter().any(|p| p.role == Role::Handle(kind) && p.direction == Direction::Out);
    let lifecycle = match gives(HandleKind::Request) {
        true if name.ends_with("_init") => Lifecycle::Persistent,
        true => Lifecycle::Nonblocking,
        false => Lifecycle::Blocking,
    };
    let takes_buffer = parameters.iter().any(|p| p.role == Role::Buffer);
    (family_of(&blocking_stem(name, lifecycle), takes_buffer), lifecycle)
}

impl super::Procedure {
    /// Whether all ranks of a window must call it together.
    pub fn is_collective_on_window(&self) -> bool {
        matches!(self.name, "MPI_Win_fence" | "MPI_Win_free")
    }

    pub fn is_among_neighbours(&self) -> bool {
        self.family == Family::Collective && self.name.contains("eighbor_")
    }

    /// The operation without its variant: `MPI_Ibcast` and `MPI_Bcast_init` give `bcast`.
    pub fn stem(&self) -> String {
        blocking_stem(self.name, self.lifecycle)
    }
}

fn blocking_stem(name: &str, lifecycle: Lifecycle) -> String {
    let name = name["MPI_".len()..].to_ascii_lowercase();
    match lifecycle {
        Lifecycle::Blocking => name,
        Lifecycle::Nonblocking => name.strip_prefix('i').unwrap_or(&name).to_owned(),
        Lifecycle::Persistent => name.trim_end_matches("_init").to_owned(),
    }
}

fn family_of(stem: &str, takes_buffer: bool) -> Family {
    let complete = |quantity| Family::Complete(Completion { blocks: stem.starts_with("wait"), quantity });
    match stem {
        "send" | "psend" => Family::Send(SendMode::Standard),
        "bsend" => Family::Send(SendMode::Buffered),
        "ssend" => Family::Send(SendMode::Synchronous),
        "rsend" => Family::Send(SendMode::Ready),
        "recv" | "mrecv" | "precv" => Family::Receive,
        "sendrecv" | "sendrecv_replace" => Family::SendReceive,
        "probe" | "iprobe" | "mprobe" | "improbe" => Family::Probe,
        "wait" | "test" => complete(Quantity::One),
        "waitall" | "testall" => complete(Quantity::All),
        "waitany" | "testany" => complete(Quantity::Any),
        "waitsome" | "testsome" => complete(Quantity::Some),
        "start" | "startall" => Family::Start,
        "cancel" => Family::Cancel,
        "request_free" => Family::FreeRequest,
        "buffer_attach" => Family::AttachBuffer,
        "buffer_detach" => Family::DetachBuffer,
        "comm_disconnect" => Family::Disconnect,
        "init" | "init_thread" => Family::Init,
        "finalize" => Family::Finalize,
        "abort" => Family::Abort,
        "barrier"
        | "bcast"
        | "gather"
        | "gatherv"
        | "scatter"
        | "scatterv"
        | "allgather"
        | "allgatherv"
        | "alltoall"
        | "alltoallv"
        | "alltoallw"
        | "reduce"
        | "allreduce"
        | "reduce_scatter"
        | "reduce_scatter_block"
        | "scan"
        | "exscan" => Family::Collective,
        "comm_dup"
        | "comm_idup"
        | "comm_dup_with_info"
        | "comm_idup_with_info"
        | "comm_create"
        | "comm_split"
        | "comm_split_type"
        | "cart_create"
        | "cart_sub"
        | "graph_create"
        | "dist_graph_create"
        | "dist_graph_create_adjacent"
        | "intercomm_create"
        | "intercomm_merge"
        | "comm_spawn"
        | "comm_spawn_multiple"
        | "comm_accept"
        | "comm_connect"
        | "file_open"
        | "win_create"
        | "win_allocate"
        | "win_allocate_shared"
        | "win_create_dynamic"
        | "comm_create_group" => Family::CollectiveConstructor,
        "comm_free" | "type_free" | "group_free" | "op_free" | "win_free" | "info_free" | "file_close"
        | "errhandler_free" => Family::Free,
        "put" | "get" | "accumulate" | "get_accumulate" | "rput" | "rget" | "raccumulate"
        | "rget_accumulate" | "fetch_and_op" | "compare_and_swap" => Family::OneSided,
        _ if let Some(Ok(kind)) = stem.strip_prefix("win_").map(|it| it.trim_end_matches("_all").parse()) => {
            Family::Synchronize(kind)
        }
        _ if stem.starts_with("neighbor_") => Family::Collective,
        _ if stem.starts_with("request_get_status") || stem == "parrived" => Family::InspectRequest,
        _ if stem.starts_with("file_") && takes_buffer => Family::FileAccess,
        _ => Family::Other,
    }
}
