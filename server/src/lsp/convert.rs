//! Between the analysis's data and the protocol's.

use std::path::PathBuf;

use tower_lsp_server::ls_types::{self as lsp, Uri};

use super::document::Text;
use super::session::Session;
use crate::analysis::{Diagnostic, Location, Notice, NoticeKind, Repair};
use crate::ir::FileId;
use crate::project::Project;
use crate::rules::Severity;
use crate::syntax::Language;

/// Editors spell one URI in different ways, so documents go by path. One that is no file goes by its URI.
pub fn path(uri: &Uri) -> PathBuf {
    let file = uri.to_file_path().filter(|_| uri.scheme().as_str() == "file");
    file.map_or_else(|| uri.as_str().into(), |path| path.into_owned())
}

pub fn language(id: &str) -> Option<Language> {
    match id {
        "c" => Some(Language::C),
        "cpp" | "cuda" | "cuda-cpp" => Some(Language::Cpp),
        "fortran" | "FortranFreeForm" => Some(Language::Fortran),
        "FortranFixedForm" => Some(Language::FixedFortran),
        _ => None,
    }
}

/// A diagnostic that no rule gives: about the configuration, or a limit. `line` counts from 0.
pub fn notice(line: u32, severity: lsp::DiagnosticSeverity, message: String) -> lsp::Diagnostic {
    lsp::Diagnostic {
        range: lsp::Range::new(lsp::Position::new(line, 0), lsp::Position::new(line + 1, 0)),
        severity: Some(severity),
        source: Some(env!("CARGO_PKG_NAME").to_owned()),
        message,
        ..lsp::Diagnostic::default()
    }
}

/// Converts places in the files of one project.
pub struct Converter<'a> {
    pub session: &'a Session,
    pub project: &'a Project,
}

impl Converter<'_> {
    fn file(&self, file: FileId) -> Option<(Uri, Option<i32>, Text)> {
        let file = self.project.file(file);
        match self.session.documents.get(&file.path) {
            Some(document) => Some((document.uri.clone(), Some(document.version), document.text.clone())),
            None => Some((
                Uri::from_file_path(&file.path)?,
                None,
                Text::new(&file.source.text, self.session.client.encoding),
            )),
        }
    }

    pub fn location(&self, location: &Location) -> Option<lsp::Location> {
        self.file(location.file).map(|(uri, _, text)| lsp::Location::new(uri, text.range(&location.range)))
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Option<lsp::Diagnostic> {
        let related = diagnostic.related.iter().filter_map(|(location, message)| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.location(location)?,
                message: message.clone(),
            })
        });
        Some(lsp::Diagnostic {
            range: self.location(&diagnostic.location)?.range,
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Information => lsp::DiagnosticSeverity::INFORMATION,
                Severity::Hint => lsp::DiagnosticSeverity::HINT,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.rule.name.to_owned())),
            source: Some(env!("CARGO_PKG_NAME").to_owned()),
            message: diagnostic.message.clone(),
            related_information: Some(related.collect()),
            ..lsp::Diagnostic::default()
        })
    }

    pub fn notice(&self, it: &Notice) -> Option<lsp::Diagnostic> {
        let is_unused = matches!(it.kind, NoticeKind::UnusedSuppression(_));
        Some(lsp::Diagnostic {
            range: self.location(&it.location)?.range,
            code: Some(lsp::NumberOrString::String(<&str>::from(it.kind).to_owned())),
            tags: is_unused.then(|| vec![lsp::DiagnosticTag::UNNECESSARY]),
            ..notice(0, lsp::DiagnosticSeverity::INFORMATION, it.message.clone())
        })
    }

    /// Where the client allows, an edit names the version that it is for, so that it is never applied to another.
    pub fn edit(&self, repair: &Repair) -> Option<lsp::WorkspaceEdit> {
        let mut files = Vec::new();
        for edits in repair.edits.chunk_by(|a, b| a.0.file == b.0.file) {
            let (uri, version, text) = self.file(edits[0].0.file)?;
            let edits: Vec<_> = edits
                .iter()
                .map(|(at, new)| lsp::TextEdit::new(text.range(&at.range), new.clone()))
                .collect();
            files.push((lsp::OptionalVersionedTextDocumentIdentifier { uri, version }, edits));
        }
        if !self.session.client.has_versioned_edits {
            return Some(lsp::WorkspaceEdit::new(
                files.into_iter().map(|(document, edits)| (document.uri, edits)).collect(),
            ));
        }
        let versioned = |(text_document, edits): (_, Vec<_>)| lsp::TextDocumentEdit {
            text_document,
            edits: edits.into_iter().map(lsp::OneOf::Left).collect(),
        };
        let document_changes = Some(lsp::DocumentChanges::Edits(files.into_iter().map(versioned).collect()));
        Some(lsp::WorkspaceEdit { document_changes, ..lsp::WorkspaceEdit::default() })
    }
}
