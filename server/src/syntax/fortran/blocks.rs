//! Matches the first statement of each construct with its last.

use rustc_hash::FxHashMap;

use super::statement::{Construct, Kind, Statement};

/// Constructs that nest deeper are not read, which bounds the recursion of all later passes.
pub const MAX_DEPTH: usize = 100;

/// The positions of the statements that open, divide and close the construct that `statements` start with.
pub fn dividers(statements: &[Statement]) -> Option<Vec<usize>> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, statement) in statements.iter().enumerate() {
        match statement.kind {
            Kind::Open(construct) if open.len() < MAX_DEPTH => open.push(construct),
            Kind::Arm(construct) | Kind::Close(construct) if open.last() == Some(&construct) => {}
            Kind::Open(_) | Kind::Arm(_) | Kind::Close(_) => return None,
            _ => continue,
        }
        if open.len() == 1 {
            found.push(at);
        }
        if matches!(statement.kind, Kind::Close(_)) && open.pop().is_some() && open.is_empty() {
            return Some(found);
        }
    }
    None
}

/// Whether the construct that `statements` start with nests deeper than the limit.
pub fn is_too_deep(statements: &[Statement]) -> bool {
    let mut depth = 0;
    let depths = statements.iter().map(|it| {
        depth += usize::from(matches!(it.kind, Kind::Open(_)));
        depth -= usize::from(matches!(it.kind, Kind::Close(_)));
        depth
    });
    depths.take_while(|&depth| depth > 0).any(|depth| depth > MAX_DEPTH)
}

/// How many statements the first statement or construct takes. Nothing if it is only part of a construct.
pub fn length_of_first(statements: &[Statement]) -> Option<usize> {
    match statements.first()?.kind {
        Kind::Open(_) | Kind::Arm(_) | Kind::Close(_) => Some(dividers(statements)?.last()? + 1),
        _ => Some(1),
    }
}

/// The positions at which whole statements and constructs start, and at which the last of them ends.
pub fn boundaries(statements: &[Statement]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |&at| Some(at + length_of_first(&statements[at..])?))
}

pub fn is_balanced(statements: &[Statement]) -> bool {
    boundaries(statements).last() == Some(statements.len())
}

/// Gives every labelled `do` an `end do`, and keeps one arm of each `#if` group that splits a construct.
pub fn regularize(statements: Vec<Statement>) -> Vec<Statement> {
    resolve_groups(close_labelled_loops(statements))
}

fn close_labelled_loops(statements: Vec<Statement>) -> Vec<Statement> {
    let mut result = Vec::with_capacity(statements.len());
    // The labels of the open loops, and how many were open at each `#if`.
    let (mut labels, mut groups) = (Vec::new(), Vec::new());
    for statement in statements {
        result.push(statement);
        match statement.kind {
            Kind::Open(Construct::Do) => labels.extend(statement.loop_label()),
            Kind::Open(Construct::Group) => groups.push(labels.len()),
            Kind::Arm(Construct::Group) => labels.truncate(groups.last().copied().unwrap_or(usize::MAX)),
            Kind::Close(Construct::Group) => _ = groups.pop(),
            _ => {}
        }
        let mut closes_one = statement.kind == Kind::Close(Construct::Do);
        while labels.pop_if(|label| statement.label == Some(*label)).is_some() {
            if !std::mem::take(&mut closes_one) {
                result.push(Statement { kind: Kind::Close(Construct::Do), label: None, ..statement });
            }
        }
    }
    result
}

fn resolve_groups(statements: Vec<Statement>) -> Vec<Statement> {
    let mut result: Vec<Statement> = Vec::with_capacity(statements.len());
    // The positions in `result` of the directives of each open group.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    // Groups with one condition often open and close one construct, so they must agree.
    let mut choices = FxHashMap::default();
    for statement in statements {
        let at = result.len();
        result.push(statement);
        match (statement.kind, groups.last_mut()) {
            (Kind::Open(Construct::Group), _) => groups.push(vec![at]),
            (Kind::Arm(Construct::Group), Some(group)) => group.push(at),
            // The unit's header stands in an earlier arm of this group, and this arm gives another.
            (Kind::Arm(Construct::Group), None) => groups.push(vec![at]),
            (Kind::Close(Construct::Group), None) => _ = result.pop(),
            (Kind::Close(Construct::Group), Some(_)) => {
                let group = [groups.pop().unwrap_or_default(), vec![at]].concat();
                let arms: Vec<_> = group.windows(2).map(|ends| &result[ends[0] + 1..ends[1]]).collect();
                if result[group[0]].kind != Kind::Open(Construct::Group) {
                    result.truncate(group[0]);
                } else if !arms.iter().all(|arm| is_balanced(arm)) {
                    let with_mpi = arms.iter().position(|arm| arm.iter().any(|it| it.text.contains("mpi_")));
                    let choice = *choices.entry(result[group[0]].text).or_insert(with_mpi.unwrap_or(0));
                    let kept = arms.get(choice).map(|arm| arm.to_vec()).unwrap_or_default();
                    result.splice(group[0].., kept);
                }
            }
            _ => {}
        }
    }
    // These groups end after the unit does.
    for group in groups.into_iter().rev() {
        result.truncate(group.get(1).copied().unwrap_or(usize::MAX));
        result.remove(group[0]);
    }
    result
}
