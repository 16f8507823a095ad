//! Fortran's `!@acc` lines, which only an OpenACC build compiles. They become `!$` lines, with a note that tells them
//! from a person's own on the way back.

use accomp_grammar::scan::{
    CodeLine, Form, Joint, LineReader, Scan, SentinelKind, SentinelLine, physical_lines_to, scan,
};
use accomp_grammar::{Language, Model, Span};
use accomp_host::text::stretches::Stretches;
use foldhash::HashSet;

use crate::base::edit::{self, Edit};
use crate::input::file::File;

/// People store this in their sources, so every later release has to read it.
const NOTE: &str = "! accomp: for acc";

/// How much longer `!@acc` is than `!$`.
const PADDING: &str = "   ";

/// Changes the sentinels alone, since other edits may start right after them. [`completed`] does the rest.
pub fn edits(file: &File) -> Vec<Edit> {
    let edit = |line: &SentinelLine| {
        let text =
            if file.from == Model::Acc { format!("${PADDING}") } else { sentinel_for(line.line.of(file.source)) };
        Edit { span: Span::new(line.sentinel.start + 1, line.sentinel.end), text }
    };
    for_openacc(file).into_iter().map(edit).collect()
}

/// The lines that are meant for an OpenACC build, in the form that the source model gives them.
pub fn for_openacc<'a>(file: &File<'a>) -> Vec<&'a SentinelLine> {
    let lines = lines_of(file.source, file.language, file.scan, file.from);
    let mut is_meant = false;
    let mut found = Vec::new();
    for (line, code) in lines.into_iter().rev() {
        // A line that ends inside a string has no room for the note, and goes with the next.
        let ends_in_string = code.is_some_and(|it| it.ends_in_string);
        is_meant = file.from == Model::Acc || note_in(file.source, line).is_some() || (ends_in_string && is_meant);
        found.extend(is_meant.then_some(line));
    }
    found.reverse();
    found
}

/// `output`, which `edits` made of a file, with its notes added or taken away. What the translation writes for such
/// lines, such as a `use`, goes with them.
pub fn completed(file: &File, edits: &[Edit], output: String) -> String {
    let meant = for_openacc(file);
    let Some(first) = meant.first().map(|line| line.line.of(file.source)) else { return output };
    let is_own = |line: &&SentinelLine| meant.binary_search_by_key(&line.line, |it| it.line).is_err();
    let written = written_by(edits, &Stretches::new(file.scan.sentinel_lines.iter().filter(is_own).map(|it| it.line)));
    let scan = scan(&output, file.language);
    let mut lines = lines_of(&output, file.language, &scan, Model::Omp);
    lines.retain(|(line, _)| written.overlap(line.sentinel));
    if file.from == Model::Acc {
        let is_upper = first.get(2..).is_some_and(|rest| rest.starts_with("ACC"));
        let text = format!(" {}", if is_upper { NOTE.to_uppercase() } else { NOTE.to_owned() });
        let notes = lines.iter().filter(|(_, code)| code.is_none_or(|it| !it.ends_in_string));
        let end = |line: Span| Span::at(line.start + line.of(&output).trim_end().len());
        let notes = notes.map(|(line, _)| Edit { span: end(line.line), text: text.clone() });
        return edit::apply(&output, notes.collect()).unwrap_or(output);
    }
    let revive = |(line, _): &(&SentinelLine, _)| Edit {
        span: Span::new(line.sentinel.start + 1, line.sentinel.end),
        text: sentinel_for(first),
    };
    let revived = edit::apply(&output, lines.iter().map(revive).collect()).unwrap_or(output);
    without_notes(file.source, file.language, revived)
}

/// The lines of each `!$` statement that is a person's own, and not fenced off.
pub fn statements_for_openmp(file: &File) -> Vec<Vec<SentinelLine>> {
    let lines = lines_of(file.source, file.language, file.scan, Model::Omp);
    let is_free = |line: &SentinelLine| note_in(file.source, line).is_none() && !file.fences.touch(line.line);
    // A line may also continue a statement that all builds have.
    let is_next = |last: &SentinelLine, line: &SentinelLine| {
        let mut reader = LineReader::new(file.source, Form::of(file.language, file.scan));
        physical_lines_to(file.source, last.line.to(line.line)).all(|between| reader.read(between).is_none())
    };
    let statements = lines.chunk_by(|(last, _), (line, read)| {
        read.is_some_and(|it| it.joint != Joint::NewStatement) && is_next(last, line)
    });
    let statements = statements.map(|lines| Vec::from_iter(lines.iter().map(|(line, _)| **line)));
    statements.filter(|lines| lines.iter().all(is_free)).collect()
}

/// Drops the edits of sentinels in the middle of a statement that another edit replaces as a whole.
pub fn drop_covered(file: &File, edits: &mut Vec<Edit>) {
    if !file.scan.sentinel_lines.is_empty() {
        let is_of_sentinel = |edit: &Edit| {
            let line = file.scan.sentinel_line_at(edit.span.start);
            line.is_some_and(|it| edit.span == Span::new(it.sentinel.start + 1, it.sentinel.end))
        };
        let others = Stretches::new(edits.iter().filter(|edit| !is_of_sentinel(edit)).map(|edit| edit.span));
        edits.retain(|edit| !is_of_sentinel(edit) || !others.overlap(edit.span));
    }
}

pub fn has_notes(source: &str) -> bool {
    source.contains(NOTE) || source.contains(&NOTE.to_uppercase())
}

/// Takes the notes and the padding out of the `!@acc` lines that are new in `text`, a translation of `source`.
pub fn without_notes(source: &str, language: Language, text: String) -> String {
    if !has_notes(source) {
        return text;
    }
    let old: HashSet<&str> = source.lines().map(str::trim_start).collect();
    let scan = scan(&text, language);
    let lines =
        lines_of(&text, language, &scan, Model::Acc).into_iter().filter(|(line, _)| !old.contains(line.line.of(&text)));
    let removals = lines.flat_map(|(line, _)| {
        let rest = Span::new(line.sentinel.end, line.line.end).of(&text);
        let blanks = rest.len() - rest.trim_start_matches(' ').len();
        // In free form, a blank has to end the sentinel.
        let needs_blank = language == Language::FreeFortran && !rest[blanks..].starts_with('&');
        let spare = blanks.saturating_sub(needs_blank.into());
        let padding = Span::new(line.sentinel.end, line.sentinel.end + spare.min(PADDING.len()));
        let note = note_in(&text, line).map(|note| Span::new(note.start.max(padding.end), note.end));
        [padding].into_iter().chain(note)
    });
    edit::apply(&text, removals.map(|span| Edit { span, text: String::new() }).collect()).unwrap_or(text)
}

/// `@acc`, in the letter case of a line's note.
fn sentinel_for(line: &str) -> String {
    if line.trim_end().ends_with("ACC") { "@ACC" } else { "@acc" }.to_owned()
}

/// With the blank before it.
fn note_in(source: &str, line: &SentinelLine) -> Option<Span> {
    let text = line.line.of(source).trim_end();
    let (before, note) = text.split_at_checked(text.len().checked_sub(NOTE.len())?)?;
    let start = line.line.start + before.strip_suffix(' ').unwrap_or(before).len();
    note.eq_ignore_ascii_case(NOTE).then_some(Span::new(start, line.line.start + text.len()))
}

/// The conditional lines of a model, each with its code if it has any.
fn lines_of<'s>(
    source: &str,
    language: Language,
    scan: &'s Scan,
    model: Model,
) -> Vec<(&'s SentinelLine, Option<CodeLine>)> {
    let mut reader = LineReader::new(source, Form::of(language, scan));
    let lines = scan.sentinel_lines.iter().filter(|line| line.kind == SentinelKind::Code(model));
    lines.map(|line| (line, reader.read_conditional(line))).collect()
}

/// Where the texts of the edits that start outside of `others` stand in the output.
fn written_by(edits: &[Edit], others: &Stretches) -> Stretches {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let (mut added, mut removed) = (0, 0);
    Stretches::new(edits.into_iter().filter_map(|edit| {
        let start = edit.span.start + added - removed;
        (added, removed) = (added + edit.text.len(), removed + edit.span.range().len());
        let is_inside = others.around(edit.span.start).is_some_and(|line| line.start < edit.span.start);
        (!is_inside).then_some(Span::new(start, start + edit.text.len()))
    }))
}
