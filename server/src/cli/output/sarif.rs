//! SARIF 2.1.0.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::lines::level;
use super::{Finding, NOTICE, Place};
use crate::analysis::Repair;
use crate::project::Project;
use crate::rules::{RULES, Rule, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(results: Vec<Value>, notices: &[(Place, &str)], failures: &[String]) -> Value {
    let notices = notices.iter().map(|(place, kind)| {
        json!({
            "descriptor": {"id": kind},
            "level": level(NOTICE),
            "message": message(&place.message),
            "locations": [{"physicalLocation": physical(place)}],
        })
    });
    let errors = failures.iter().map(|it| json!({"level": "error", "message": message(it)}));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(RULES.iter().copied().map(descriptor)),
            }},
            "invocations": [{
                "executionSuccessful": failures.is_empty(),
                "toolExecutionNotifications": Value::from_iter(notices.chain(errors)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.explanation().split("\n\n").next().unwrap_or_default().replace('\n', " ")},
        "help": {"text": rule.explanation(), "markdown": rule.page()},
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": {"tags": [<&str>::from(rule.category)]},
    })
}

pub fn result(finding: &Finding, severity: Severity, fixes: Vec<Value>) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level(severity),
        "message": message(&finding.place.message),
        "locations": [{"physicalLocation": physical(&finding.place)}],
        "fixes": fixes,
    });
    if !finding.related.is_empty() {
        let location =
            |place: &Place| json!({"physicalLocation": physical(place), "message": message(&place.message)});
        let steps =
            finding.related.iter().chain([&finding.place]).map(|it| json!({"location": location(it)}));
        result["codeFlows"] = json!([{"threadFlows": [{"locations": Value::from_iter(steps)}]}]);
        result["relatedLocations"] = finding.related.iter().map(location).collect();
    }
    result
}

pub fn fix(project: &Project, repair: &Repair, base: &Path) -> Value {
    let changes = repair.edits.chunk_by(|a, b| a.0.file == b.0.file).map(|edits| {
        let places: Vec<_> = edits.iter().map(|(at, text)| Place::new(project, at, text, base)).collect();
        let replacements = places
            .iter()
            .map(|it| json!({"deletedRegion": region(it), "insertedContent": {"text": it.message}}));
        json!({"artifactLocation": artifact(&places[0]), "replacements": Value::from_iter(replacements)})
    });
    json!({
        "description": message(&repair.title),
        "artifactChanges": Value::from_iter(changes),
        "properties": {"safe": repair.is_safe},
    })
}

/// `[i](0)` would be a link, and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let text =
        if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() };
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn physical(place: &Place) -> Value {
    json!({"artifactLocation": artifact(place), "region": region(place)})
}

fn artifact(place: &Place) -> Value {
    let path = place.path.replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URI);
    let scheme = if Path::new(&place.path).is_absolute() { "file:///" } else { "" };
    json!({"uri": format!("{scheme}{encoded}")})
}

fn region(place: &Place) -> Value {
    json!({"startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column})
}
