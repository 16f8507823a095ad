//! The report for a person.

use accomp_mappings::Severity;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Snippet};

use super::causes::Finding;
use super::{Location, Message, with_arm};
use crate::terminal::{self, printable};

/// A message may quote an expression, which may be of any length.
const LONGEST_MESSAGE: usize = 600;

/// More of the other places would bury the next message. JSON and SARIF have them all.
const MOST_PLACES: usize = 20;

pub fn diagnostic(message: &Message) -> String {
    finding(&Finding { message, others: Vec::new() })
}

pub fn finding(Finding { message, others }: &Finding) -> String {
    let level = match message.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = Group::with_title(level.primary_title(sentence(&message.full_text())).id(message.code.to_string()));
    let path = printable(&message.path.to_string_lossy());
    let help = Some(message.help.clone()).filter(|help| !help.is_empty());
    let fix =
        message.fix.as_ref().filter(|fix| fix.title != message.help).map(|fix| format!("to fix it, {}", fix.title));
    let help = help.into_iter().chain(fix).map(|help| Level::HELP.message(sentence(&help)));
    let places = others
        .iter()
        .take(MOST_PLACES)
        .map(|it| with_arm(&format!("also at {}:{}", it.path.display(), it.start().line), it.arm.as_deref()));
    let rest =
        others.len().checked_sub(MOST_PLACES).filter(|&count| count > 0).map(|count| format!("and at {count} more"));
    let help = places.chain(rest).map(|place| Level::NOTE.message(sentence(&place))).chain(help);
    let Some(location) = &message.location else {
        return terminal::render(title.element(Origin::path(&path)).elements(help));
    };
    let text = terminal::render(title.element(snippet(location).path(&path)).elements(help));
    // The renderer counts the column in the excerpt, which may have lost the start of a long line.
    let place = |column: usize| format!("{path}:{}:{column}\n", message.start().line);
    text.replacen(&place(location.excerpt[0].chars().count() + 1), &place(message.start().column), 1)
}

/// An error that a run has shown, and that has no code.
pub fn error_at(title: &str, path: &str, location: &Location, [note, help]: &[String; 2]) -> String {
    let path = printable(path);
    let title = Group::with_title(Level::ERROR.primary_title(sentence(title))).element(snippet(location).path(&path));
    terminal::render(title.element(Level::NOTE.message(sentence(note))).element(Level::HELP.message(sentence(help))))
}

fn snippet<'a>(location: &Location) -> Snippet<'a, Annotation<'a>> {
    let [before, marked, after] = location.excerpt.each_ref().map(|part| printable(part));
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    Snippet::source(before + &marked + &after).line_start(location.range.start.line).annotation(mark)
}

/// A message made safe to show, and cut if it is very long.
pub fn sentence(text: &str) -> String {
    match text.split_at_checked(text.floor_char_boundary(LONGEST_MESSAGE)) {
        Some((kept, rest)) if !rest.is_empty() => printable(kept) + "...",
        _ => printable(text),
    }
}

/// Such as "1 file" and "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
