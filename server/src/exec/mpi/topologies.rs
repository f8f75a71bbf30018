//! The members of the groups, communicators, grids and graphs that a rank of a world makes.

use std::rc::Rc;

use crate::exec::Machine;
use crate::exec::model::*;
use crate::mpi::Family;

/// What a question about a topology returns, by parameter.
type Answers<'p> = Vec<(&'static str, Vec<Value<'p>>)>;

impl<'p> Machine<'p> {
    /// Adds what the arguments of a constructor say to what the world has delivered.
    pub(super) fn describe_made(
        &mut self,
        call: &MpiCall<'p>,
        delivered: Option<Rc<Delivery<'p>>>,
    ) -> Option<Rc<Delivery<'p>>> {
        if let Some(layout) = self.construct_layout(call) {
            return Some(Rc::new(Delivery { layout: Some(Rc::new(layout)), ..Delivery::default() }));
        }
        let Some(own) = self.state.task.as_ref().map(|task| task.rank) else { return delivered };
        let Some((members, grid)) = self.construct_members(call, own) else { return delivered };
        let communicator = match delivered.as_ref().and_then(|it| it.shared_epoch) {
            Some(context) => {
                members.contains(&own).then(|| Communicator { context, members: members.into() })
            }
            None if call.procedure.family == Family::CollectiveConstructor => None,
            None => Some(Communicator { context: Term::ZERO, members: members.into() }),
        };
        let neighbours = self.declared_neighbours(call);
        Some(Rc::new(Delivery { communicator: Some(communicator), grid, neighbours, ..Delivery::default() }))
    }

    fn construct_members(&mut self, call: &MpiCall<'p>, own: usize) -> Option<(Vec<usize>, Option<Grid>)> {
        let mut members = |name| self.members(call.value(name)?);
        let all = match call.procedure.name {
            "MPI_Comm_group" => members("comm")?,
            "MPI_Comm_create" | "MPI_Comm_create_group" => members("group")?,
            "MPI_Dist_graph_create" | "MPI_Dist_graph_create_adjacent" => members("comm_old")?,
            // As with a grid, a graph of another size is meant for another world.
            "MPI_Graph_create" => members("comm_old")
                .filter(|old| call.value("nnodes") == Some(Value::integer(old.len() as i64)))?,
            name @ ("MPI_Group_union" | "MPI_Group_intersection" | "MPI_Group_difference") => {
                let (mut first, mut second) = (members("group1")?, members("group2")?);
                if name.ends_with("union") {
                    second.retain(|member| !first.contains(member));
                    first.extend(second);
                } else {
                    first.retain(|member| second.contains(member) == name.ends_with("intersection"));
                }
                first
            }
            name @ ("MPI_Group_incl" | "MPI_Group_excl") => {
                let old = members("group")?;
                let member = |&rank: &i64| old.get(usize::try_from(rank).ok()?).copied();
                let ranks = self.integers(call, "ranks", call.value("n")?.known()?)?;
                let listed: Vec<_> = ranks.iter().map(member).collect::<Option<_>>()?;
                if name.ends_with("incl") {
                    listed
                } else {
                    old.into_iter().filter(|it| !listed.contains(it)).collect()
                }
            }
            "MPI_Cart_create" => {
                let (old, count) = (members("comm_old")?, call.value("ndims")?.known()?);
                let lengths = self.integers(call, "dims", count)?;
                let grid = Grid::new(&lengths, &self.integers(call, "periods", count)?, old.len())?;
                return Some((old, Some(grid)));
            }
            "MPI_Cart_sub" => {
                let (old, grid) = (members("comm")?, self.grid(call)?);
                let kept = self.integers(call, "remain_dims", grid.dimensions())?;
                let (ranks, part) = grid.part(old.iter().position(|&member| member == own)?, &kept);
                return Some((ranks.into_iter().map(|rank| old[rank]).collect(), Some(part)));
            }
            _ => return None,
        };
        Some((all, None))
    }

    /// The neighbours that the constructor of a graph gives this rank. `MPI_Dist_graph_create` leaves their order open.
    pub(super) fn declared_neighbours(&mut self, call: &MpiCall<'p>) -> Option<Partners> {
        let (old, number) = (call.value("comm_old")?, |name| call.value(name)?.known());
        let members = self.members(old)?;
        let in_world = |ranks: &[i64]| -> Option<Rc<[_]>> {
            ranks.iter().map(|&rank| members.get(usize::try_from(rank).ok()?).copied().map(Some)).collect()
        };
        if call.procedure.name == "MPI_Graph_create" {
            let own = self.rank_and_size(old)?.0.known()?;
            let ends = self.integers(call, "index", number("nnodes")?)?;
            let start = if own == 0 { 0 } else { *ends.get(own as usize - 1)? };
            let edges = self.integers(call, "edges", *ends.get(own as usize)?)?;
            return Some(Partners::mutual(
                in_world(edges.get(usize::try_from(start).ok()?..)?)?.iter().copied(),
            ));
        }
        let mut listed = |array, degree| match number(degree)? {
            0 => in_world(&[]),
            degree => in_world(&self.integers(call, array, degree)?),
        };
        Some(Partners {
            sources: listed("sources", "indegree")?,
            destinations: listed("destinations", "outdegree")?,
        })
    }

    /// The neighbours of this rank in the topology of a call's communicator.
    pub(super) fn neighbours(&mut self, call: &MpiCall<'p>) -> Option<Partners> {
        let Some(grid) = self.grid(call) else { return self.topology(call)?.neighbours.clone() };
        let (members, (own, _)) =
            (self.members(call.communicator()?)?, self.rank_and_size(call.communicator()?)?);
        let (own, steps) = (own.known()?, (0..grid.dimensions()).flat_map(|axis| [(axis, -1), (axis, 1)]));
        Some(Partners::mutual(
            steps.map(|(axis, step)| Some(members[grid.shifted(own, axis, step)? as usize])),
        ))
    }

    /// The world ranks of a group or a communicator.
    pub(super) fn members(&mut self, handle: Value<'p>) -> Option<Vec<usize>> {
        if handle.is("MPI_GROUP_EMPTY") {
            Some(Vec::new())
        } else {
            Some(self.communicator(handle)?.members.to_vec())
        }
    }

    /// What the constructor of a call's communicator has said of it.
    fn topology(&self, call: &MpiCall<'p>) -> Option<&Delivery<'p>> {
        let Value::Handle(id) = call.communicator()? else { return None };
        self.state.resource(id)?.delivery.as_deref()
    }

    fn grid(&self, call: &MpiCall<'p>) -> Option<Grid> {
        self.topology(call)?.grid.clone()
    }

    pub(super) fn remote_group(&self, call: &MpiCall<'p>) -> Option<Rc<[usize]>> {
        self.topology(call)?.remote.clone()
    }

    pub(super) fn ask_topology(&mut self, call: &MpiCall<'p>) -> Option<Answers<'p>> {
        let numbers = |all: Vec<i64>| all.into_iter().map(Value::integer).collect();
        let number = |name| call.value(name)?.known();
        if call.procedure.name == "MPI_Dims_create" {
            let given = self.integers(call, "dims", number("ndims")?)?;
            return Some(vec![("dims", numbers(Grid::balanced(number("nnodes")?, given)?))]);
        }
        if call.procedure.name == "MPI_Comm_remote_size" {
            return Some(vec![("size", numbers(vec![self.remote_group(call)?.len() as i64]))]);
        }
        let Some(grid) = self.grid(call) else { return self.ask_graph(call) };
        let own = self.rank_and_size(call.communicator()?)?.0.known()?;
        let nobody = Value::Constant(crate::mpi::constant("MPI_PROC_NULL")?);
        let rank = |rank: Option<i64>| vec![rank.map_or(nobody, Value::integer)];
        Some(match call.procedure.name {
            "MPI_Cart_coords" => vec![("coords", numbers(grid.coordinates(number("rank")?)))],
            "MPI_Cart_get" => {
                vec![("coords", numbers(grid.coordinates(own))), ("dims", numbers(grid.lengths()))]
            }
            "MPI_Cart_rank" => {
                vec![("rank", rank(grid.rank_at(&self.integers(call, "coords", grid.dimensions())?)))]
            }
            "MPI_Cart_shift" => {
                let axis = number("direction").filter(|axis| (0..grid.dimensions()).contains(axis))?;
                let [source, dest] =
                    [-number("disp")?, number("disp")?].map(|it| rank(grid.shifted(own, axis, it)));
                vec![("rank_source", source), ("rank_dest", dest)]
            }
            _ => return None,
        })
    }

    fn ask_graph(&mut self, call: &MpiCall<'p>) -> Option<Answers<'p>> {
        let Partners { sources, destinations } = self.topology(call)?.neighbours.clone()?;
        let (members, (own, _)) =
            (self.members(call.communicator()?)?, self.rank_and_size(call.communicator()?)?);
        let count = |ranks: &[_]| vec![Value::integer(ranks.len() as i64)];
        let first = |ranks: &[Option<usize>], room| -> Option<Vec<_>> {
            let local = |&rank| Some(Value::integer(members.iter().position(|&it| Some(it) == rank)? as i64));
            ranks.iter().take(usize::try_from(call.value(room)?.known()?).ok()?).map(local).collect()
        };
        Some(match call.procedure.name {
            "MPI_Dist_graph_neighbors_count" => {
                vec![("indegree", count(&sources)), ("outdegree", count(&destinations))]
            }
            "MPI_Dist_graph_neighbors" => vec![
                ("sources", first(&sources, "maxindegree")?),
                ("destinations", first(&destinations, "maxoutdegree")?),
            ],
            _ if call.value("rank") != Some(Value::Number(own)) => return None,
            "MPI_Graph_neighbors_count" => vec![("nneighbors", count(&sources))],
            "MPI_Graph_neighbors" => vec![("neighbors", first(&sources, "maxneighbors")?)],
            _ => return None,
        })
    }
}
