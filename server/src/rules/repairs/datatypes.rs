//! Gives a buffer the datatype of its elements, on both sides of its messages.

use crate::exec::Item;
use crate::exec::model::MpiCall;
use crate::fix::{Editor, Fix};
use crate::ir::{ExprKind, Span};
use crate::mpi::{Class, Family, HandleKind, Meaning, Role, constant};
use crate::project::words;
use crate::rules::visits::{Given, Visit};
use crate::syntax::Language;
use crate::world::Meeting;

/// Editor only: the count may have been chosen to make up for the datatype, or the buffer's type may be the mistake.
pub fn correct(visit: Visit, buffer: Given, datatype: Given) -> Option<Fix> {
    let (editor, _) = Editor::at_call(visit.run.project, visit.call)?;
    let (old, new) = (datatype.constant()?, name_for(&editor, buffer)?);
    let partners = partners(visit);
    // A collective or an exchange is its own partner where no world has shown another.
    if partners.is_empty() && !matches!(visit.call.procedure.family, Family::Collective | Family::SendReceive)
    {
        return None;
    }
    let mut fix = change_all(visit, old, &new)?.finish(format!("Use `{new}`"), false);
    for partner in partners {
        fix.extend(change_all(visit.run.all_visits().find(|it| it.call.site == partner.site)?, old, &new)?);
    }
    Some(fix)
}

/// The calls that this one meets in some world.
fn partners<'a, 'p>(visit: Visit<'a, 'p>) -> Vec<&'a MpiCall<'p>> {
    let mut partners: Vec<&MpiCall> = Vec::new();
    for meeting in visit.run.worlds.iter().flat_map(|world| &world.meetings) {
        let calls: Vec<&MpiCall> = match meeting {
            Meeting::Message { send, receive } => vec![&send.post.call, &receive.post.call],
            Meeting::Collective(parties) => parties.iter().map(|party| &*party.post.call).collect(),
        };
        if calls.iter().any(|call| call.site.span() == visit.call.site.span()) {
            partners.extend(calls);
        }
    }
    partners.sort_by_key(|call| call.site.span());
    partners.dedup_by(|a, b| a.site == b.site);
    partners
}

/// `None` unless every buffer of the call ends up described by `new`, and rightly so.
fn change_all<'p>(visit: Visit<'_, 'p>, old: &str, new: &str) -> Option<Editor<'p>> {
    let (mut editor, arguments) = Editor::at_call(visit.run.project, visit.call)?;
    let mut spans: Vec<Span> = Vec::new();
    for buffer in visit.call.buffers().filter_map(|position| visit.at(position)) {
        if buffer.constant() == Some("MPI_IN_PLACE") {
            continue;
        }
        let datatype = visit.describing(buffer, Role::Handle(HandleKind::Datatype))?;
        let is_ignored =
            !visit.significant().any(|it| it.position == buffer.position) && buffer.argument.place.is_none();
        if !is_ignored && name_for(&editor, buffer)? != new {
            return None;
        }
        match &arguments[datatype.position] {
            written if written.eq_ignore_ascii_case(old) => spans.push(datatype.argument.expr?.span),
            _ if datatype.constant() == Some(new) || is_ignored => {}
            _ => return None,
        }
    }
    spans.dedup();
    for span in spans {
        let is_lower = !editor.text(span).contains(char::is_uppercase);
        editor.replace(span, &if is_lower { new.to_ascii_lowercase() } else { new.to_owned() })?;
    }
    // Such a count is in bytes.
    (!arguments.iter().any(|it| it.to_ascii_lowercase().contains("sizeof"))).then_some(editor)
}

/// The datatype for the type that a buffer is declared with. A `typedef` or a named kind has none, since a build
/// may change it, and neither has an implicit type, which is more likely the mistake.
fn name_for(editor: &Editor, buffer: Given) -> Option<String> {
    let Item::Basic { class, bytes } = buffer.appraisal.item else { return None };
    let declared = declaration(editor, buffer)?;
    let name = match class {
        _ if editor.dialect.is_fortran() => {
            fortran_name(&declared.to_ascii_lowercase(), class, bytes)?.to_owned()
        }
        Class::Logical if editor.dialect.language == Language::C => "C_BOOL".to_owned(),
        Class::Logical => "CXX_BOOL".to_owned(),
        _ => c_name(&declared),
    };
    let constant = constant(&format!("MPI_{name}"))?;
    let Meaning::Datatype(datatype) = constant.meaning else { return None };
    (datatype.class == class && bytes.is_none_or(|it| it == datatype.bytes)).then(|| constant.name.clone())
}

/// MPI names C's types as C does.
fn c_name(declared: &str) -> String {
    let is_type =
        |word: &&str| ["unsigned", "short", "long", "float", "double"].contains(word) || word.ends_with("_t");
    match words(declared).filter(is_type).collect::<Vec<_>>().join("_") {
        none if none.is_empty() && words(declared).any(|word| word == "int") => "INT".to_owned(),
        name => name.to_ascii_uppercase(),
    }
}

fn fortran_name(declared: &str, class: Class, bytes: Option<u8>) -> Option<&'static str> {
    let selector = ["integer", "real", "double", "complex", "logical"]
        .iter()
        .find_map(|it| declared.strip_prefix(it))?;
    let kind =
        selector.trim_start().strip_prefix('(').and_then(|it| it.split(')').next()).unwrap_or_default();
    Some(match (class, bytes) {
        _ if words(kind).any(|word| word != "kind" && word.parse::<u8>().is_err()) => return None,
        (Class::Integer, Some(4)) => "INTEGER",
        (Class::Integer, Some(8)) => "INTEGER8",
        (Class::Logical, Some(4)) => "LOGICAL",
        (Class::Real, None) => "REAL",
        (Class::Real, Some(4)) => "REAL4",
        (Class::Real, Some(8)) if declared.starts_with("real") => "REAL8",
        (Class::Real, Some(8)) => "DOUBLE_PRECISION",
        (Class::Complex, None) => "COMPLEX",
        (Class::Complex, Some(16)) => "DOUBLE_COMPLEX",
        _ => return None,
    })
}

/// The text that declares a buffer's variable, up to its name.
fn declaration(editor: &Editor, buffer: Given) -> Option<String> {
    let (function, expr) = (editor.body.function, buffer.argument.expr?);
    let is_viewed = expr.any(|it| matches!(it, ExprKind::Field(..)));
    let name = editor.body.base_name(expr).filter(|_| !is_viewed)?;
    let local = editor
        .body
        .locals_in(expr)
        .into_iter()
        .map(|it| &function.locals[it.0])
        .find(|it| it.name == name)?;
    match function.statements.iter().rfind(|it| it.span.contains(local.span)) {
        Some(statement) => Some(editor.flat_text(Span { end: local.span.start, ..statement.span })),
        None => Some(
            editor
                .text(Span { start: 0, end: local.span.start, ..local.span })
                .rsplit([',', '('])
                .next()?
                .to_owned(),
        ),
    }
}
