//! Whatever edits lead to a text, the server says of it what a fresh analysis says.
//! `EDITS=100000` makes a longer run.

use std::ops::Range;

use fastrand::Rng;
use mpi_lsp::ir::FileId;
use serde_json::{Value, json};

use crate::cli::{folder_with, run};
use crate::client::{Client, uri};
use crate::program::{Program, cases, check_all, examples};

const EDITS_OF_A_PROGRAM: u64 = 50;
const JUNK: [&str; 14] =
    ["", " ", "\n", "\r\n", "😀", "é", "{", "}", "(", "\"", "!", "// ", "x = 1;", "end\n"];

#[test]
fn after_random_edits_the_server_agrees_with_a_fresh_analysis() {
    let edits = std::env::var("EDITS").map_or(2000, |count| count.parse().unwrap());
    let mut programs = [examples(), cases("", "bad")].concat();
    // The language of such a header comes from a scan of the disk.
    programs.retain(|it| !it.files.iter().any(|(name, text)| name.ends_with(".h") && !text.contains(';')));
    let (projects, single): (Vec<_>, Vec<_>) = programs.into_iter().partition(|it| it.files.len() > 1);
    check_all(&Vec::from_iter(0..edits / EDITS_OF_A_PROGRAM), |&seed| {
        let mut random = Rng::with_seed(seed);
        let mut program = random.choice(if seed % 2 == 0 { &projects } else { &single }).unwrap().clone();
        if random.bool() {
            program = program.map_text(|_, text| text.replace('\n', "\r\n"));
        }
        program.files.sort();
        edit_at_random(program, random).map_err(|complaint| format!("seed {seed}: {complaint}"))
    });
}

fn edit_at_random(mut program: Program, mut random: Rng) -> Result<(), String> {
    let files: Vec<_> = program.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let (folder, encoding) = (folder_with(&files), random.choice(["utf-8", "utf-16"]).unwrap());
    let capabilities =
        json!({"general": {"positionEncodings": [encoding]}, "window": {"workDoneProgress": true}});
    let mut client = Client::start(folder.path(), capabilities);
    let documents: Vec<_> = files.iter().map(|(name, _)| uri(&folder.path().join(name))).collect();
    documents.iter().zip(&files).for_each(|(document, (_, text))| client.open(document, text));
    client.receive(|message| message["params"]["value"]["kind"] == "end");
    let position = |text: &str, at: usize| match encoding {
        "utf-8" => {
            json!({"line": text[..at].matches('\n').count(), "character": at - line_around(text, at).start})
        }
        _ => crate::client::position(text, at),
    };
    let (mut published, mut undo) = (vec![Value::Null; documents.len()], Vec::new());
    let mut versions = vec![1; documents.len()];
    for _ in 0..EDITS_OF_A_PROGRAM {
        // Undoing keeps the program near one that works.
        let undone = undo.pop_if(|_| random.u8(0..5) < 2);
        let is_new = undone.is_none();
        let (file, range, new) = undone.unwrap_or_else(|| random_edit(&program, &mut random));
        let text = &mut program.files[file].1;
        undo.extend(
            is_new.then(|| (file, range.start..range.start + new.len(), text[range.clone()].to_owned())),
        );
        let change = json!({"range": {"start": position(text, range.start), "end": position(text, range.end)}, "text": new});
        versions[file] += 1;
        client.change(&documents[file], versions[file], json!([change]));
        text.replace_range(range, &new);

        let mut fresh = program.analyse().0;
        for (file, document) in documents.iter().enumerate() {
            let report = fresh.report(&[FileId(file as u32)]);
            let start = |at| position(&program.files[file].1, at);
            let findings = report
                .diagnostics
                .iter()
                .map(|it| json!([start(it.location.range.start), it.message, it.related.len()]));
            let notices =
                report.notices.iter().map(|it| json!([start(it.location.range.start), it.message, null]));
            let expected: Vec<_> = findings.chain(notices).collect();
            while published[file] != json!([versions[file], expected]) {
                let Some(message) = client.try_receive(|it| it["params"]["uri"] == *document) else {
                    return Err(format!(
                        "{}\nexpected {}\nbut got {}\n{}",
                        program.origin,
                        json!(expected),
                        published[file],
                        program.text()
                    ));
                };
                let summary = |it: &Value| {
                    json!([
                        it["range"]["start"],
                        it["message"],
                        it["relatedInformation"].as_array().map(Vec::len)
                    ])
                };
                let found: Vec<_> =
                    message["params"]["diagnostics"].as_array().unwrap().iter().map(summary).collect();
                published[file] = json!([message["params"]["version"], found]);
            }
        }
    }
    program.files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let check = |name| {
        serde_json::from_str::<Vec<Value>>(&run(folder.path(), &["check", "--format", "json", name]).1)
    };
    let checked: Vec<_> = program.files.iter().flat_map(|(name, _)| check(name).unwrap()).collect();
    let in_editor = published.iter().flat_map(|it| it[1].as_array().unwrap());
    let in_editor = in_editor.filter(|it| !it[2].is_null()).map(|it| &it[1]);
    match checked.iter().map(|it| &it["message"]).eq(in_editor) {
        true => Ok(()),
        false => Err(format!("{}: check gives {checked:?}\n{}", program.origin, program.text())),
    }
}

/// A file, the bytes of it to replace, and their replacement.
fn random_edit(program: &Program, random: &mut Rng) -> (usize, Range<usize>, String) {
    let [file, other] = [(); 2].map(|()| random.usize(..program.files.len()));
    let (text, donor) = (&program.files[file].1, &program.files[other].1);
    let boundary = |text: &str, at: usize| {
        (0..=at.min(text.len()))
            .rfind(|&at| text.is_char_boundary(at) && !text[..at].ends_with('\r'))
            .unwrap()
    };
    let (at, from) =
        (boundary(text, random.usize(..=text.len())), boundary(donor, random.usize(..=donor.len())));
    let line = line_around(text, at);
    let (range, new) = match random.u8(0..5) {
        0 => (line, ""),
        1 => (line.start..line.start, &donor[line_around(donor, from)]),
        2 => (word_around(text, at), &donor[word_around(donor, from)]),
        3 => (at..at, "/*😀*/"),
        _ => (at..boundary(text, at + random.usize(..8)), random.choice(JUNK).unwrap()),
    };
    (file, range, new.to_owned())
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    text[..at].rfind('\n').map_or(0, |it| it + 1)..text[at..].find('\n').map_or(text.len(), |it| at + it + 1)
}

fn word_around(text: &str, at: usize) -> Range<usize> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    text[..at].trim_end_matches(is_word).len()..text.len() - text[at..].trim_start_matches(is_word).len()
}
