//! Answers requests: convert, call, and convert back.

use tower_lsp_server::ls_types::*;

use super::convert::{self, Converter};
use super::document::Encoding;
use super::session::{ClientTraits, Session};
use super::settings::Settings;
use super::timeline;

impl Session {
    pub fn initialize(&mut self, params: InitializeParams) -> ServerCapabilities {
        let ClientCapabilities { general, workspace, window, experimental, .. } = params.capabilities;
        self.settings = Settings::new(params.initialization_options.unwrap_or_default());
        let commands = experimental.as_ref().and_then(|it| it["commands"].as_array());
        let offers_utf8 = general
            .and_then(|it| it.position_encodings)
            .is_some_and(|it| it.contains(&PositionEncodingKind::UTF8));
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let folders =
            params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(params.root_uri);
        self.client = ClientTraits {
            encoding: if offers_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            shows_timeline: commands.is_some_and(|all| all.iter().any(|it| it == timeline::SHOW_COMMAND)),
            refreshes_hints: workspace
                .as_ref()
                .and_then(|it| it.inlay_hint.as_ref()?.refresh_support)
                .unwrap_or(false),
            has_versioned_edits: workspace
                .and_then(|it| it.workspace_edit?.document_changes)
                .unwrap_or(false),
            shows_progress: window.and_then(|it| it.work_done_progress).unwrap_or(false),
            folders: folders.map(|uri| convert::path(&uri)).collect(),
        };
        let fixes = CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
            ..CodeActionOptions::default()
        };
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        ServerCapabilities {
            position_encoding: Some(if offers_utf8 {
                PositionEncodingKind::UTF8
            } else {
                PositionEncodingKind::UTF16
            }),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            document_highlight_provider: Some(OneOf::Left(true)),
            inlay_hint_provider: Some(OneOf::Left(true)),
            completion_provider: Some(CompletionOptions::default()),
            signature_help_provider: Some(SignatureHelpOptions {
                trigger_characters: Some(vec!["(".to_owned(), ",".to_owned()]),
                ..SignatureHelpOptions::default()
            }),
            code_action_provider: Some(fixes.into()),
            ..ServerCapabilities::default()
        }
    }

    pub fn code_actions(&mut self, params: &CodeActionParams) -> Option<CodeActionResponse> {
        let path = convert::path(&params.text_document.uri);
        let (root, file, report) = self.report(&path)?;
        let mut actions = Vec::new();
        for (position, diagnostic) in report.diagnostics.iter().enumerate() {
            // The cursor may be anywhere on the lines of the fault.
            let lines = self.documents[&path].text.range(&diagnostic.location.range);
            if params.range.end.line < lines.start.line || lines.end.line < params.range.start.line {
                continue;
            }
            let workspace = self.workspaces.get_mut(&root)?;
            let repairs = workspace
                .repairs
                .entry((file, position))
                .or_insert_with(|| workspace.analysis.verified_repairs(diagnostic))
                .clone();
            let converter = Converter { session: self, project: &self.workspaces[&root].analysis.project };
            let suppression = diagnostic.suppression(converter.project);
            actions.extend(repairs.iter().chain([&suppression]).enumerate().map(|(order, repair)| {
                CodeActionOrCommand::CodeAction(CodeAction {
                    title: repair.title.replace('`', ""),
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(converter.diagnostic(diagnostic).into_iter().collect()),
                    edit: converter.edit(repair),
                    is_preferred: Some(order == 0 && repair.is_safe),
                    ..CodeAction::default()
                })
            }));
            actions.extend(timeline::action(&converter, diagnostic));
        }
        Some(actions)
    }
}
