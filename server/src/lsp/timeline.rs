//! The timeline, which LSP has no request for. `docs/timeline.md` describes ours.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::*;

use super::convert::{self, Converter};
use super::session::Session;
use crate::analysis::{self, Subject};
use crate::ide::timeline::{self, MAX_RANKS, Mark, Timeline};
use crate::rules::Category;

pub const METHOD: &str = "mpi-lsp/timeline";
/// The client carries this out, and lists it under `experimental.commands` in its capabilities if it can.
pub const SHOW_COMMAND: &str = "mpi-lsp.showTimeline";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimelineParams {
    text_document: TextDocumentIdentifier,
    position: Option<Position>,
    function: Option<String>,
    ranks: Option<usize>,
}

impl Session {
    pub fn timeline(&mut self, params: &TimelineParams) -> Result<Value, String> {
        if params.ranks.is_some_and(|ranks| !(1..=MAX_RANKS).contains(&ranks)) {
            return Err(format!("the number of ranks must be from 1 to {MAX_RANKS}"));
        }
        let path = convert::path(&params.text_document.uri);
        let (root, file) = self.locate(&path).ok_or("the file is not open")?;
        let subject = match (&params.function, params.position) {
            (Some(name), _) => Subject::Named(name),
            (None, Some(position)) => Subject::Around(self.documents[&path].text.offset(position)),
            (None, None) => Subject::Any,
        };
        let analysis = &self.workspaces[&root].analysis;
        let trace = analysis.trace(file, subject, params.ranks).ok_or(timeline::NOTHING_TO_DRAW)?;
        let timeline = Timeline::new(&analysis.project, &trace, file);
        let converter = Converter { session: self, project: &analysis.project };
        let (text, marks) = timeline::text(&timeline);
        let mark = |Mark { line, column, call }| json!({"line": line, "column": column, "call": call});
        let mut known = rustc_hash::FxHashMap::default();
        let calls = timeline.calls.iter().map(|call| {
            let location = call.location.as_ref()?;
            known.entry(location).or_insert_with(|| converter.location(location)).clone()
        });
        Ok(json!({
            "function": timeline.function,
            "ranks": timeline.size,
            "calls": calls.collect::<Vec<_>>(),
            "svg": timeline::svg(&timeline),
            "text": text,
            "marks": marks.into_iter().map(mark).collect::<Vec<_>>(),
        }))
    }
}

/// The action that leads from a deadlock to its picture.
pub fn action(converter: &Converter, diagnostic: &analysis::Diagnostic) -> Option<CodeActionOrCommand> {
    if !converter.session.client.shows_timeline || diagnostic.rule.category != Category::Deadlock {
        return None;
    }
    let Location { uri, range } = converter.location(&diagnostic.location)?;
    let title = "Show the timeline".to_owned();
    let target = json!({"textDocument": {"uri": uri}, "position": range.start});
    Some(CodeActionOrCommand::CodeAction(CodeAction {
        command: Some(Command::new(title.clone(), SHOW_COMMAND.to_owned(), Some(vec![target]))),
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(converter.diagnostic(diagnostic).into_iter().collect()),
        ..CodeAction::default()
    }))
}
