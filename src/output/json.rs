//! The report for a program.

use std::borrow::Cow;
use std::num::NonZero;

use accomp_translator::Counts;
use serde::Serialize;

use super::causes::{Finding, findings};
use super::locate::Position;
use super::message::Fix;
use super::{Message, Report};
use crate::terminal::is_command;

/// Rises when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    summary: Summary,
    #[serde(flatten)]
    tables: &'a serde_json::Map<String, serde_json::Value>,
    diagnostics: Vec<Diagnostic<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Summary {
    files: usize,
    changed: usize,
    directives: usize,
    exact: usize,
    assumed: usize,
    refused: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    inactive: Option<NonZero<usize>>,
}

#[derive(Serialize)]
struct Diagnostic<'a> {
    code: String,
    severity: String,
    #[serde(flatten)]
    place: Place<'a>,
    message: String,
    help: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'a Fix>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<Place<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: Cow<'a, str>,
    #[serde(flatten)]
    start: Position,
}

pub fn json(report: &Report) -> serde_json::Result<String> {
    let Counts { exact, assumed, refused, inactive } = report.counts;
    let inactive = NonZero::new(inactive);
    let directives = report.counts.total();
    let summary =
        Summary { files: report.files, changed: report.changed, directives, exact, assumed, refused, inactive };
    let diagnostics = findings(&report.messages).into_iter().map(diagnostic).collect();
    to_text(&Document { version: VERSION, summary, tables: &report.tables, diagnostics, notes: &report.notes })
}

pub fn to_text(document: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(document).map(|text| escape_commands(&text))
}

fn place(message: &Message) -> Place<'_> {
    Place { file: message.path.to_string_lossy(), start: message.start() }
}

fn diagnostic(Finding { message, others }: Finding) -> Diagnostic {
    Diagnostic {
        code: message.code.to_string(),
        severity: message.severity.to_string(),
        place: place(message),
        others: others.into_iter().map(place).collect(),
        message: message.full_text(),
        help: &message.help,
        fix: message.fix.as_deref(),
    }
}

/// JSON lets the control characters above ASCII stand in a string, and a terminal would obey them.
fn escape_commands(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_command(character) && character != '\n' {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
