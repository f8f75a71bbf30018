//! Answers the requests that help to read and write MPI calls: convert, call, and convert back.

use tower_lsp_server::ls_types::*;

use super::convert::{self, Converter};
use super::document::Text;
use super::session::Session;
use crate::analysis::{self, Analysis, Notes};
use crate::ide::{self, CompletionKind};
use crate::ir::FileId;
use crate::project::Project;

type Search = fn(&Project, &Notes, FileId, usize) -> Vec<analysis::Location>;

impl Session {
    pub fn hover(&mut self, at: &TextDocumentPositionParams) -> Option<Hover> {
        if !self.settings.shows_hover() {
            return None;
        }
        let (.., report) = self.report(&convert::path(&at.text_document.uri))?;
        let (analysis, file, text) = self.analysed(&at.text_document)?;
        let offset = text.offset(at.position);
        let (notes, coverage) = (analysis.notes_around(file, offset), analysis.coverage_at(file, offset));
        let hover = ide::hover(&analysis.project, &notes, coverage, file, offset);
        let hover = ide::with_explanations(hover, &report.diagnostics, offset)?;
        Some(Hover {
            contents: HoverContents::Markup(markdown(hover.markdown)),
            range: Some(text.range(&hover.range)),
        })
    }

    pub fn search(&mut self, at: &TextDocumentPositionParams, search: Search) -> Option<Vec<Location>> {
        let (analysis, file, text) = self.analysed(&at.text_document)?;
        let offset = text.offset(at.position);
        let notes = analysis.notes_around(file, offset);
        let found = search(&analysis.project, &notes, file, offset);
        let root = &self.documents[&convert::path(&at.text_document.uri)].root;
        let converter = Converter { session: self, project: &self.workspaces[root].analysis.project };
        unless_empty(found.iter().filter_map(|location| converter.location(location)))
    }

    pub fn highlights(&mut self, at: &TextDocumentPositionParams) -> Option<Vec<DocumentHighlight>> {
        let (analysis, file, text) = self.analysed(&at.text_document)?;
        let notes = analysis.notes(file);
        let ranges = ide::request_life(&analysis.project, &notes, file, text.offset(at.position));
        unless_empty(ranges.iter().map(|range| DocumentHighlight { range: text.range(range), kind: None }))
    }

    pub fn inlay_hints(&mut self, params: &InlayHintParams) -> Option<Vec<InlayHint>> {
        let (analysis, file, text) = self.analysed(&params.text_document)?;
        let notes = analysis.notes(file);
        let mut hints = ide::hints(&analysis.project, &notes, file);
        let visible = text.offset(params.range.start)..=text.offset(params.range.end);
        hints.retain(|hint| visible.contains(&hint.offset) && self.settings.shows_hints(hint.kind));
        hints.sort_by_key(|hint| hint.offset);
        let convert = |hint: ide::Hint| InlayHint {
            position: text.position(hint.offset),
            label: hint.label.into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        };
        Some(hints.into_iter().map(convert).collect())
    }

    pub fn completions(&mut self, at: &TextDocumentPositionParams) -> Option<CompletionList> {
        let (analysis, file, text) = self.analysed(&at.text_document)?;
        let source = &analysis.project.file(file).source;
        // The next letter may make it an MPI name, so the client must ask again.
        let Some((typed, completions)) = ide::completions(source, text.offset(at.position)) else {
            return Some(CompletionList { is_incomplete: true, ..CompletionList::default() });
        };
        let range = text.range(&typed);
        let item = |completion: ide::Completion| CompletionItem {
            text_edit: Some(TextEdit::new(range, completion.name.clone()).into()),
            label: completion.name,
            kind: Some(match completion.kind {
                CompletionKind::Procedure => CompletionItemKind::FUNCTION,
                CompletionKind::Type => CompletionItemKind::STRUCT,
                CompletionKind::Constant => CompletionItemKind::CONSTANT,
            }),
            detail: completion.signature,
            documentation: Some(Documentation::MarkupContent(markdown(completion.markdown))),
            tags: completion.is_obsolete.then(|| vec![CompletionItemTag::DEPRECATED]),
            ..CompletionItem::default()
        };
        Some(CompletionList {
            items: completions.into_iter().map(item).collect(),
            ..CompletionList::default()
        })
    }

    pub fn signature_help(&mut self, at: &TextDocumentPositionParams) -> Option<SignatureHelp> {
        let (analysis, file, text) = self.analysed(&at.text_document)?;
        let help = ide::signature_help(&analysis.project.file(file).source, text.offset(at.position))?;
        let parameters = help.signature.parameters.iter().map(|range| ParameterInformation {
            label: ParameterLabel::LabelOffsets([range.start as u32, range.end as u32]),
            documentation: None,
        });
        let signature = SignatureInformation {
            parameters: Some(parameters.collect()),
            label: help.signature.text,
            documentation: Some(Documentation::MarkupContent(markdown(help.markdown))),
            active_parameter: None,
        };
        let active_parameter = Some(help.active as u32);
        Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
    }

    /// The project of an open document, with the latest edits in it.
    fn analysed(&mut self, document: &TextDocumentIdentifier) -> Option<(&mut Analysis, FileId, Text)> {
        let path = convert::path(&document.uri);
        let (root, file) = self.locate(&path)?;
        Some((&mut self.workspaces.get_mut(&root)?.analysis, file, self.documents[&path].text.clone()))
    }
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// Given no answer, an editor goes on to ask its other servers.
fn unless_empty<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}
