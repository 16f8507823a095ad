//! Finds what a run would lose of a person's work.

use std::collections::{BTreeSet, HashSet};

use accomp_grammar::Span;
use accomp_mappings::{Code, Severity};

use super::lines::Kind;
use super::refresh::Refresh;
use super::sheet::{Row, Sheet, Side};
use super::slots::{Purpose, Slot};
use super::wording::Wording;
use crate::Diagnostic;

/// Whether a generated row is known to be as it was written.
pub fn is_intact(sheet: &Sheet, row: &Row) -> bool {
    row.seal().is_some_and(|seal| seal.checksum == sheet.wording(row).checksum())
}

/// The errors for generated conditionals that lack a mark, and that so cannot be taken out whole.
pub fn of_conditionals(sheet: &Sheet) -> Vec<Diagnostic> {
    let error = |&line: &Span| {
        Diagnostic::new(Code::EditedLine, sheet.focus(line), "this line of a generated conditional has lost its mark")
            .with_help("put the mark back or delete the line; to change a conditional, fence off all of its construct")
    };
    sheet.unmarked_conditionals.iter().map(error).collect()
}

/// What is lost if the generated lines go. `is_last` if no new ones take their place, as at the end of a migration.
pub fn of_generated_lines(sheet: &Sheet, refresh: &Refresh, is_last: bool) -> Vec<Diagnostic> {
    let current: HashSet<&Wording> = refresh.new.iter().map(|slot| &slot.wording).collect();
    let (mut findings, mut doubtful) = (Vec::new(), Vec::new());
    for (old, partner) in refresh.old.iter().zip(&refresh.partners).filter(|(old, _)| old.is_generated) {
        let (row, new) = (&sheet.rows[old.row], partner.map(|index| &refresh.new[index]));
        // A line that has lost its place may only have moved.
        let is_current = new.map_or_else(|| current.contains(&old.wording), |new| new.wording == old.wording);
        if is_current || is_intact(sheet, row) {
            continue;
        }
        let span = sheet.focus(row.line.span);
        if row.seal().is_some() {
            findings.push(edited(old, span, "this generated line has been edited"));
        } else if looks_edited(old, new, is_last) {
            findings.push(edited(old, span, "this generated line differs from the translation of its source"));
        } else if old.purpose != Purpose::Conditional {
            doubtful.push(old);
        }
    }
    findings.extend(doubtful.chunk_by(|a, b| a.place == b.place).map(|slots| replaced(sheet, slots)));
    findings
}

/// Without a checksum, an edit of a line looks like one of its source. But a line that only says more than the new
/// one has most likely been added to. And where no refresh is asked for, none should be due.
fn looks_edited(old: &Slot, new: Option<&Slot>, is_last: bool) -> bool {
    let says_more = |new: &Slot| match old.purpose {
        Purpose::Conditional => false,
        _ if is_last => true,
        Purpose::Code => old.wording.code.ends_with(&new.wording.code),
        _ => old.names == new.names && old.options.len() > new.options.len(),
    };
    !old.wording.remarks.is_empty() || new.is_some_and(says_more)
}

fn edited(old: &Slot, span: Span, message: &str) -> Diagnostic {
    let error = Diagnostic::new(Code::EditedLine, span, message);
    match old.purpose {
        Purpose::Conditional => {
            error.with_help("delete the line to have it generated anew, or fence off all of its construct to keep it")
        }
        _ => error,
    }
}

fn replaced(sheet: &Sheet, slots: &[&Slot]) -> Diagnostic {
    let spans: Vec<Span> = slots.iter().map(|slot| sheet.rows[slot.row].line.span).collect();
    let quotes: Vec<String> = spans.iter().map(|&span| format!("`{}`", sheet.reader.quote(span))).collect();
    let message = format!("a mark without a checksum cannot show an edit, and this goes: {}", quotes.join(", "));
    Diagnostic::new(Code::UncheckedLine, sheet.focus(spans[0]), message)
}

/// The errors for those of the `candidates` that are not tuned, but cannot do without the generated lines around them.
pub fn of_other_lines(sheet: &Sheet, refresh: &Refresh, candidates: &BTreeSet<usize>) -> Vec<Diagnostic> {
    let tuned: HashSet<usize> = refresh.tuned().map(|(old, _)| old.row).collect();
    let generated: Vec<_> = refresh.old.iter().zip(&refresh.partners).filter(|(old, _)| old.is_generated).collect();
    let refused = refresh.translation.diagnostics.iter().any(|it| it.severity() == Severity::Error);
    let error = |&index: &usize| {
        let row = &sheet.rows[index];
        let span = sheet.focus(row.line.span);
        if row.side == Side::Target {
            let message = "this line stands in a generated conditional, and takes the place of no generated line";
            return Some(Diagnostic::new(Code::EditedLine, span, message).with_help(
                "move the line out of the conditional or delete it, or fence off all of the construct to keep it here",
            ));
        }
        // With its neighbours gone, a tuned directive would pass for a whole construct once the error is mended.
        let next = generated.partition_point(|(old, _)| old.row < index);
        let loses_neighbour = generated[next.saturating_sub(1)..].iter().take(2).any(|(_, new)| new.is_none());
        (refused && loses_neighbour && follows_a_source_directive(sheet, index)).then(|| {
            Diagnostic::new(Code::EditedLine, span, "this directive would lose the generated lines that go with it")
                .with_help("mend the other errors in this file, or delete the marked lines of the refused region")
        })
    };
    candidates.iter().filter(|index| !tuned.contains(index)).filter_map(error).collect()
}

/// Whether a row is a directive right after one of the other model, which is where a translation is written.
pub fn follows_a_source_directive(sheet: &Sheet, index: usize) -> bool {
    let before = sheet.rows[..index].iter().rfind(|row| row.line.kind != Kind::Remark);
    let kinds = (before.map(|row| &row.line.kind), &sheet.rows[index].line.kind);
    matches!(kinds, (Some(Kind::Directive(source)), Kind::Directive(own)) if source != own)
}

/// The errors for the tuned lines of a translation that is to be taken back.
pub fn of_tuned_lines(sheet: &Sheet, refresh: &Refresh) -> Vec<Diagnostic> {
    let error = |(old, _): (&Slot, &Slot)| {
        let span = sheet.focus(sheet.rows[old.row].line.span);
        Diagnostic::new(Code::EditedLine, span, "this line is tuned, and would go with the rest of the translation")
            .with_help("delete the line, or make it a comment")
    };
    refresh.tuned().map(error).collect()
}
