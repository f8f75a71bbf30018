//! A small LSP client that talks to the real binary over stdio.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

pub struct Client {
    pub server: Child,
    messages: Receiver<Value>,
    /// Notifications that came while a response was awaited.
    backlog: Vec<Value>,
    next_id: u64,
}

pub fn uri(path: &Path) -> String {
    tower_lsp_server::ls_types::Uri::from_file_path(path).unwrap().to_string()
}

impl Client {
    pub fn start(root: &Path, capabilities: Value) -> Client {
        let parameters = json!({"rootUri": uri(root), "capabilities": capabilities});
        Client::spawn(&mut Command::new(env!("CARGO_BIN_EXE_mpi-lsp")), parameters)
    }

    pub fn spawn(command: &mut Command, parameters: Value) -> Client {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, messages) = channel();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        std::thread::spawn(move || {
            while read_message(&mut output).is_some_and(|message| sender.send(message).is_ok()) {}
        });
        let mut client = Client { server, messages, backlog: Vec::new(), next_id: 0 };
        client.request("initialize", parameters);
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: &Value) {
        let text = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{text}", text.len());
        self.server.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        let response = self.response(id);
        assert_eq!(response["error"], Value::Null);
        response["result"].clone()
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}));
        self.next_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        self.try_receive(is_wanted).expect("the server answers")
    }

    pub fn try_receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        loop {
            if let Some(at) = self.backlog.iter().position(&is_wanted) {
                return Some(self.backlog.remove(at));
            }
            let message = self.messages.recv_timeout(Duration::from_secs(20)).ok()?;
            if message.get("id").is_some() && message.get("method").is_some() {
                self.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": null}));
            }
            self.backlog.push(message);
        }
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": uri, "languageId": "plaintext", "version": 1, "text": text}}),
        );
    }

    pub fn change(&mut self, uri: &str, version: i64, changes: Value) {
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": changes}),
        );
    }

    /// The next diagnostics for this version of a document.
    pub fn diagnostics(&mut self, uri: &str, version: i64) -> Vec<Value> {
        let message = self.receive(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Asks about the first place where `word` stands in `text`.
    pub fn ask_at(&mut self, method: &str, uri: &str, text: &str, word: &str) -> Value {
        let position = position(text, text.find(word).unwrap());
        let range = json!({"start": position, "end": position});
        self.request(method, json!({"textDocument": {"uri": uri}, "position": position, "range": range, "context": {"diagnostics": []}}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// In UTF-16 units.
pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut lines = output.by_ref().lines().map_while(Result::ok);
    let length = lines.next()?.strip_prefix("Content-Length: ")?.parse().ok()?;
    lines.find(String::is_empty)?;
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
