//! Which names can lead to which MPI calls, judged from the outlines alone.
//!
//! Functions that share a name share an answer, so it errs towards "may".

use std::collections::VecDeque;

use ustr::{UstrMap, UstrSet};

use super::{Behavior, Effect, File, ItemRef, Project, Reach, ranks};
use crate::ir::Name;
use crate::mpi::{self, Family, Procedure};

#[derive(Default)]
pub(super) struct CallGraph {
    reach: UstrMap<Reach>,
    /// By file and position.
    items: Vec<Vec<Reach>>,
    callers: UstrMap<Vec<ItemRef>>,
    rank_stores: UstrMap<Vec<ItemRef>>,
    /// The macros and generic names that stand for a name.
    aliases: UstrMap<Vec<Name>>,
}

impl Project {
    /// What calling `name` may lead to. A function that calls MPI itself is 1 call away; a macro adds none.
    pub fn reach(&self, name: Name) -> Reach {
        self.call_graph().reach.get(&name).copied().unwrap_or_default()
    }

    /// What the text of an item may lead to. Its own MPI calls are 0 calls away.
    pub fn reach_of_item(&self, item: ItemRef) -> Reach {
        self.call_graph().items[item.file.0 as usize][item.position]
    }

    /// The functions that may call `name`, directly or by another name for it.
    pub fn callers(&self, name: Name) -> Vec<ItemRef> {
        let graph = self.call_graph();
        let names = graph.aliases.get(&name).into_iter().flatten().chain([&name]);
        names.filter_map(|name| graph.callers.get(name)).flatten().copied().collect()
    }

    /// Builds the graph now, and not on first need.
    pub fn link(&self) {
        self.call_graph();
    }

    fn call_graph(&self) -> &CallGraph {
        self.call_graph.get_or_init(|| {
            let mut graph = self.collect_edges();
            self.spread(&mut graph);
            self.find_rank_stores(&mut graph);
            graph
        })
    }

    /// Follows an edit inside a function that used to call `before`. Gives the items that may now act differently,
    /// or `None` if any may.
    pub(super) fn relink(
        &self,
        graph: &mut CallGraph,
        item: ItemRef,
        before: &[Name],
    ) -> Option<Vec<ItemRef>> {
        let [old, new] =
            [before, &self.item(item).calls].map(|calls| UstrSet::from_iter(calls.iter().copied()));
        if !self.item(item).is_function() || !self.fragments_of(self.file(item.file)).is_empty() {
            return (old == new).then(Vec::new);
        }
        for &name in old.symmetric_difference(&new) {
            let callers = graph.callers.entry(name).or_default();
            if new.contains(&name) {
                callers.push(item)
            } else {
                callers.retain(|&other| other != item)
            }
            if callers.is_empty() {
                graph.callers.remove(&name);
            }
            let Some(procedure) = self.procedure_behind(name) else { continue };
            // Rules ask whether any function starts or ends MPI.
            if matches!(procedure.family, Family::Init | Family::Finalize) {
                return None;
            }
            graph.reach.insert(name, Reach::of_procedure(procedure));
        }
        let mut own = Reach::default();
        new.iter().filter_map(|name| graph.reach.get(name)).for_each(|&callee| _ = own.add(callee, 0));
        if own == graph.items[item.file.0 as usize][item.position] {
            return Some(Vec::new());
        }
        let before = std::mem::take(&mut graph.reach);
        self.spread(graph);
        let has_changed = |name: &&Name| before.get(name) != graph.reach.get(name);
        let mut changed: Vec<_> =
            before.keys().chain(graph.reach.keys()).filter(has_changed).copied().collect();
        let (mut seen, mut affected) = (UstrSet::default(), Vec::new());
        while let Some(name) = changed.pop() {
            if seen.insert(name) {
                changed.extend(graph.aliases.get(&name).into_iter().flatten());
                affected.extend(graph.callers.get(&name).into_iter().flatten());
            }
        }
        Some(affected)
    }

    /// The MPI procedure that a name means, also where a missing header renames it.
    fn procedure_behind(&self, name: Name) -> Option<&'static Procedure> {
        if let Some(&Behavior::Mpi(procedure)) = self.config.functions.get(&name) {
            return Some(procedure);
        }
        let is_undefined = || self.index.items(name).is_empty() && self.index.macros(name).is_empty();
        mpi::procedure_in_any_case(&name).or_else(|| mpi::renamed_procedure(&name).filter(|_| is_undefined()))
    }

    /// The functions that seem to store a rank or a size in a variable of this name.
    pub fn rank_stores(&self, name: Name) -> &[ItemRef] {
        self.call_graph().rank_stores.get(&name).map_or(&[], |items| items)
    }

    fn collect_edges(&self) -> CallGraph {
        let mut graph = CallGraph::default();
        for file in &self.files {
            let (outline, fragments) = (&file.source.outline, self.fragments_of(file));
            for (position, item) in outline.items.iter().enumerate() {
                let at = ItemRef { file: file.source.id, position };
                let included = fragments.iter().filter(|(path, _)| self.item_text(at).contains(path));
                for &callee in item.calls.iter().chain(included.flat_map(|(_, calls)| calls)) {
                    match item.is_function() {
                        true => graph.callers.entry(callee).or_default().push(at),
                        false => graph.aliases.entry(callee).or_default().extend(&item.names),
                    }
                }
            }
            for definition in &outline.macros {
                for &mentioned in &definition.mentions {
                    graph.aliases.entry(mentioned).or_default().push(definition.name);
                }
            }
        }
        graph
    }

    /// The included files that hold statements with MPI calls, each with the procedures that it calls.
    fn fragments_of<'a>(&self, file: &'a File) -> Vec<(&'a str, Vec<Name>)> {
        let is_fragment = |path: &&String| {
            !path.ends_with(".hpp") && (file.source.language.is_fortran() || !path.ends_with(".h"))
        };
        let calls = |path: &'a String| {
            let source = &self.file(self.resolve_include(path, file)?).source;
            let names = source
                .outline
                .mpi_calls
                .iter()
                .filter_map(|at| mpi::procedure_in_any_case(&source.text[at.clone()]));
            let has_functions = source.outline.items.iter().any(|item| item.is_function());
            (!has_functions)
                .then(|| (path.as_str(), names.map(|procedure| procedure.name.into()).collect::<Vec<_>>()))
        };
        file.source
            .outline
            .includes
            .iter()
            .filter(is_fragment)
            .filter_map(calls)
            .filter(|it| !it.1.is_empty())
            .collect()
    }

    fn find_rank_stores(&self, graph: &mut CallGraph) {
        let queries = graph
            .callers
            .iter()
            .filter(|(name, _)| name.ends_with("MPI_Comm_rank") || name.ends_with("MPI_Comm_size"));
        let mut items: Vec<_> = queries.flat_map(|(_, items)| items).copied().collect();
        items.sort();
        items.dedup();
        for item in items {
            for name in
                ranks::stored_names(self.item_text(item), self.file(item.file).source.language.is_fortran())
            {
                graph.rank_stores.entry(name).or_default().push(item);
            }
        }
    }

    /// Works out all reaches from the edges.
    fn spread(&self, graph: &mut CallGraph) {
        let CallGraph { reach, items, callers, aliases, .. } = graph;
        let called = callers.keys().chain(aliases.keys());
        reach.extend(
            called.filter_map(|&name| Some((name, Reach::of_procedure(self.procedure_behind(name)?)))),
        );
        *items =
            self.files.iter().map(|file| vec![Reach::default(); file.source.outline.items.len()]).collect();
        let mut changed: VecDeque<_> = reach.keys().copied().collect();
        let mut queued: UstrSet = changed.iter().copied().collect();
        while let Some(name) = changed.pop_front() {
            queued.remove(&name);
            let from = reach[&name];
            let gains = |at: &&ItemRef| items[at.file.0 as usize][at.position].add(from, 0);
            let functions =
                callers.get(&name).into_iter().flatten().filter(gains).flat_map(|&it| &self.item(it).names);
            // Whoever names a class may run its destructor.
            let functions =
                functions.flat_map(|&it| [Some(it), it.strip_prefix('~').map(Name::from)]).flatten();
            // A library's macros call its error handler from every function, and only on the way to failing.
            let is_handler =
                !self.index.items(name).is_empty() && name.to_ascii_lowercase().contains("error");
            let through_macro = if is_handler { from.only(Effect::Aborts) } else { from };
            let same = aliases.get(&name).into_iter().flatten().map(|&alias| (alias, through_macro, 0));
            for (user, from, calls) in functions.map(|function| (function, from, 1)).chain(same) {
                let is_given =
                    mpi::procedure_in_any_case(&user).is_some() || self.config.functions.contains_key(&user);
                if !is_given && reach.entry(user).or_default().add(from, calls) && queued.insert(user) {
                    changed.push_back(user);
                }
            }
        }
    }
}
