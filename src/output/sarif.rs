//! The report as SARIF 2.1.0, for code-scanning services and viewers.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf, Prefix};

use accomp_mappings::Code;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::causes::{Finding, findings};
use super::locate::{Position, Range};
use super::{Message, Report};
use crate::Status;
use crate::files::paths;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// All that a URI does not count as unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn log(report: &Report) -> Value {
    let codes = Vec::from_iter(report.messages.iter().map(|message| message.code).collect::<BTreeSet<_>>());
    let rules: Value = codes.iter().copied().map(rule).collect();
    let results = findings(&report.messages)
        .into_iter()
        .map(|it| result(&it, codes.partition_point(|&code| code < it.message.code)));
    let notes: Value = report.notes.iter().map(|note| json!({"level": "note", "message": text(note)})).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "accomp", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": report.status() != Status::Failed,
                "toolExecutionNotifications": notes,
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

/// SARIF has the same three names for severities.
fn rule(code: Code) -> Value {
    let entry = code.entry();
    json!({
        "id": code.to_string(),
        "shortDescription": text(&entry.summary),
        "fullDescription": text(entry.explanation.trim()),
        "help": text(&entry.help),
        "defaultConfiguration": {"level": entry.severity.to_string()},
    })
}

fn location(message: &Message) -> Value {
    // Some services drop a result that has no region.
    let whole_file = Range { start: Position::FIRST, end: Position::FIRST };
    let range = message.location.as_ref().map_or(whole_file, |location| location.range);
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(&message.path)}, "region": region(range)}})
}

fn result(Finding { message, others }: &Finding, rule_index: usize) -> Value {
    let file = json!({"uri": uri(&message.path)});
    let help = if message.help.is_empty() { String::new() } else { format!("\nhelp: {}", message.help) };
    let mut result = json!({
        "ruleId": message.code.to_string(),
        "ruleIndex": rule_index,
        "level": message.severity.to_string(),
        "message": text(&format!("{}{help}", message.full_text())),
        "locations": [location(message)],
    });
    if !others.is_empty() {
        result["relatedLocations"] = others.iter().map(|it| location(it)).collect();
    }
    if let Some(fix) = message.fix.as_ref().filter(|fix| !fix.edits.is_empty()) {
        let edits = fix.edits.iter();
        let edits =
            edits.map(|edit| json!({"deletedRegion": region(edit.range), "insertedContent": {"text": edit.text}}));
        result["fixes"] = json!([{
            "description": text(&fix.title),
            "artifactChanges": [{"artifactLocation": file, "replacements": edits.collect::<Value>()}],
        }]);
    }
    result
}

fn region(Range { start, end }: Range) -> Value {
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}

/// A single brace would start a placeholder.
fn text(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// A relative path stays relative, as services want it for a checkout.
fn uri(path: &Path) -> String {
    let path = without_steps_up(path);
    let escaped = |name: &OsStr| percent_encode(name.as_encoded_bytes(), ESCAPED).to_string();
    let (mut host, mut segments) = (String::new(), Vec::new());
    for part in path.components() {
        match part {
            Component::Prefix(prefix) => match prefix.kind() {
                Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
                    segments.push(format!("{}:", char::from(letter)))
                }
                Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                    host = escaped(server);
                    segments.push(escaped(share));
                }
                Prefix::Verbatim(name) | Prefix::DeviceNS(name) => segments.push(escaped(name)),
            },
            Component::Normal(name) => segments.push(escaped(name)),
            Component::RootDir | Component::CurDir | Component::ParentDir => {}
        }
    }
    match path.has_root() {
        true => format!("file://{host}/{}", segments.join("/")),
        false if segments.is_empty() => ".".to_owned(),
        false => segments.join("/"),
    }
}

/// SARIF forbids `..`, and only the file system knows where one leads after a link.
fn without_steps_up(path: &Path) -> PathBuf {
    if !path.components().any(|part| part == Component::ParentDir) {
        return path.to_owned();
    }
    let real = paths::real(path);
    let inside = real.strip_prefix(paths::working_folder()).ok().filter(|_| path.is_relative());
    inside.unwrap_or(&real).to_owned()
}
