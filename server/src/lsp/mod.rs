//! The language server. Only this module knows the protocol.
//!
//! Handlers do no work: each queues a job, before any `await`, for the one thread that owns the [`Session`].
//! Edits and requests so keep their order, and analysis never blocks the connection.

mod convert;
mod document;
mod features;
mod publishing;
mod queue;
mod reading;
mod session;
mod settings;
mod timeline;
mod workspace;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use queue::Queue;
use session::Session;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{LanguageServer, LspService, Server};

use crate::ide;

/// The server may share a login node of a hundred cores with a hundred others.
pub fn thread_count() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}

pub fn serve(stack_bytes: usize) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().build().expect("a runtime can be started");
    let was_shut_down = Arc::new(AtomicBool::new(false));
    let (service, socket) = LspService::build(|client| Handlers {
        jobs: Queue::spawn(stack_bytes, |jobs| Session::new(client, runtime.handle().clone(), jobs)),
        was_shut_down: was_shut_down.clone(),
    })
    .custom_method(timeline::METHOD, Handlers::timeline)
    .finish();
    runtime.block_on(Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).serve(service));
    runtime.shutdown_background();
    if was_shut_down.load(Ordering::Relaxed) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Handlers {
    jobs: Queue,
    was_shut_down: Arc<AtomicBool>,
}

impl Handlers {
    async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        self.jobs.push(move |session| {
            // The client may have cancelled the request while it waited.
            if !reply.is_closed() {
                _ = reply.send(question(session));
            }
        });
        answer.await.map_err(|_| Error::internal_error())
    }

    async fn timeline(&self, params: timeline::TimelineParams) -> Result<serde_json::Value> {
        self.ask(move |session| session.timeline(&params)).await?.map_err(Error::invalid_params)
    }
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let capabilities = self.ask(|session| session.initialize(params)).await?;
        let info = ServerInfo {
            name: env!("CARGO_PKG_NAME").into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        };
        Ok(InitializeResult { capabilities, server_info: Some(info), ..InitializeResult::default() })
    }

    async fn shutdown(&self) -> Result<()> {
        self.was_shut_down.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.jobs.push(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.jobs.push(|session| session.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.jobs.push(|session| session.close(params.text_document.uri));
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.jobs.push(Session::refresh);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.jobs.push(Session::refresh);
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.ask(move |session| session.hover(&params.text_document_position_params)).await
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.jobs.push(|session| session.configure(params.settings));
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.ask(move |session| session.search(&at, ide::counterparts).map(Into::into)).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.ask(move |session| session.search(&params.text_document_position, ide::references)).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.ask(move |session| session.highlights(&params.text_document_position_params)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.ask(move |session| session.inlay_hints(&params)).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.ask(move |session| session.completions(&params.text_document_position).map(Into::into)).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.ask(move |session| session.signature_help(&params.text_document_position_params)).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.ask(move |session| session.code_actions(&params)).await
    }
}
