//! Puts `${...}$` back into the lines of a translation.

use std::collections::BTreeSet;

use accomp_grammar::scan::fortran_comment_start;
use accomp_grammar::{Language, Model, is_in_word, words};
use accomp_host::template::{Row, statements};

use super::fold::Run;
use crate::print::indentation;

/// So many needs each suggest a text, and rows so near lend their spellings.
const MAX_SUGGESTIONS: usize = 12;
const NEARBY: usize = 400;
const LINE_LENGTH: usize = 132;

/// The lines that one row has to give.
pub struct Need<'r> {
    pub rows: &'r [Row],
    pub row: usize,
    pub text: String,
}

pub fn has_directive(text: &str, model: Model) -> bool {
    text.lines().any(|line| sentinel(line).is_some_and(|it| it[2..].eq_ignore_ascii_case(model.sentinel())))
}

fn sentinel(line: &str) -> Option<&str> {
    let start = if line.starts_with(['c', 'C', '*']) {
        line
    } else {
        Some(line.trim_start()).filter(|it| it.starts_with('!'))?
    };
    start.get(..5).filter(|it| ["$acc", "$omp"].iter().any(|word| it[1..].eq_ignore_ascii_case(word)))
}

/// Whether a line is blank, or a comment that no compiler reads.
pub fn is_idle(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with('!') && !line.contains(['$', '@']) && !line.contains("accomp")
}

/// Whether some lines name what the insets of some rows give.
pub fn depends_on(text: &str, rows: &[Row]) -> bool {
    let names = BTreeSet::from_iter(rows.iter().flat_map(Row::spellings).map(|(value, _)| value.to_ascii_lowercase()));
    let text = text.to_ascii_lowercase();
    names.iter().flat_map(|it| words(it)).any(|name| name.parse::<i64>().is_err() && words(&text).any(|it| it == name))
}

/// Whether lines of a template give the wanted ones at a row, however those are broken.
pub fn gives(row: &Row, text: &str, wanted: &str) -> bool {
    let essence = |text: &str| {
        String::from_iter(joined(text).lines().map(|it| tidy(it) + "\n"))
            .replace([' ', '\t', '\r'], "")
            .to_ascii_lowercase()
    };
    row.would_give(text).is_some_and(|given| essence(&given) == essence(wanted))
}

/// A macro's line must not lose a parameter that stands for words of a directive, or for all of the line.
pub fn keeps_parameters(source: &str, text: &str) -> bool {
    let is_outside = |at: usize| source[..at].matches('(').count() <= source[..at].matches(')').count();
    let is_kept = |at: usize| source[at..].split_once('}').is_some_and(|(inset, _)| text.contains(inset));
    match source.trim_start().get(..2) {
        Some("$:" | "@:" | "#:") => false,
        _ => source.match_indices('{').all(|(at, _)| !is_outside(at) || is_kept(at)),
    }
}

/// The text that serves most needs, and the places of those.
pub fn best(needs: &[Need], run: Run, is_allowed: impl Fn(&str) -> bool) -> Option<(String, Vec<usize>)> {
    let mut open = Vec::from_iter(needs.iter());
    open.sort_by_key(|it| it.text.len());
    let mut best: Option<(String, Vec<usize>)> = None;
    for _ in 0..MAX_SUGGESTIONS {
        let Some(need) = (!open.is_empty()).then(|| open.remove(0)) else { break };
        for text in suggestions(need).into_iter().filter(|it| is_allowed(it)) {
            let serves = |need: &Need| gives(&need.rows[need.row], &text, &need.text);
            let served = Vec::from_iter((0..needs.len()).filter(|&it| serves(&needs[it])));
            open.retain(|it| !serves(it));
            if served.len() > best.as_ref().map_or(0, |(_, most)| most.len()) {
                best = Some((text, served));
            }
        }
    }
    let (text, served) = best?;
    let text = String::from_iter(text.lines().flat_map(|line| [tidy(line), "\n".to_owned()]));
    let limit = run.options.line_length.unwrap_or(LINE_LENGTH);
    // A line that was too long before may stay so.
    let fits = |text: &str| text.lines().all(|it| it.chars().count() <= limit);
    let rows = Vec::from_iter(served.iter().map(|&it| &needs[it].rows[needs[it].row]).filter(|it| fits(&it.text)));
    let has_room = |line: &str| rows.iter().all(|row| row.would_give(line).is_some_and(|it| fits(&it)));
    let is_free = run.language == Language::FreeFortran;
    Some((if is_free { text.lines().map(|line| wrapped(line, &has_room)).collect() } else { text }, served))
}

/// Without the blanks that empty insets leave, and without what only the stages need around a test.
fn tidy(line: &str) -> String {
    let line = line.trim_end();
    let Some((head, test)) = line.split_once("if ").filter(|(head, _)| head.trim_start().starts_with("#:")) else {
        return line.to_owned();
    };
    let whole = test.strip_prefix("bool(").and_then(|it| it.strip_suffix(')'));
    let whole = whole.filter(|it| !["bool(", ") and", ") or"].iter().any(|sign| it.contains(sign)));
    format!("{head}if {}", whole.unwrap_or(test).replace(" bool(", " (").replace("(bool(", "(("))
}

/// From the text with most insets to the one with none.
fn suggestions(Need { rows, row, text }: &Need) -> Vec<String> {
    let (own, is_name) = (rows[*row].spellings(), |(value, _): &(String, String)| value.parse::<i64>().is_err());
    let mut near = Vec::from_iter((row.saturating_sub(NEARBY)..rows.len().min(row + NEARBY)).filter(|&it| {
        rows[it].frame == rows[*row].frame
            && rows[it].guards.iter().zip(&rows[*row].guards).all(|(one, other)| one == other)
    }));
    near.sort_by_key(|it| it.abs_diff(*row));
    let source = rows[*row].source();
    let mut lent = Vec::from_iter(near.into_iter().flat_map(|it| rows[it].spellings()));
    let mut seen = BTreeSet::new();
    lent.retain(|(value, spelling)| {
        seen.insert(spelling.clone())
            && !["integer", "real", "logical", "complex"].contains(&value.as_str())
            && !words(source).any(|it| it.eq_ignore_ascii_case(value))
            && rows[*row].would_give(spelling).as_ref() == Some(value)
    });
    let names = Vec::from_iter(lent.iter().filter(|it| is_name(it)).cloned());
    let own_names = Vec::from_iter(own.iter().filter(|it| is_name(it)).cloned());
    let tables =
        [[&own[..], &names].concat(), [&own_names[..], &names].concat(), [&own[..], &lent].concat(), own, Vec::new()];
    let mut all = Vec::from_iter(tables.iter().flat_map(|it| [with_insets(text, it), with_insets(&joined(text), it)]));
    // A list in one inset may have been broken across lines.
    if all[1].matches('{').count() > all[0].matches('{').count() {
        all.swap(0, 1);
    }
    let mut seen = BTreeSet::new();
    all.retain(|it| seen.insert(it.clone()));
    all
}

/// With the spelling in the place of each value.
fn with_insets(text: &str, table: &[(String, String)]) -> String {
    let (mut result, mut at) = (String::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let matches = table.iter().filter_map(|(value, spelling)| Some((length_of(value, rest)?, spelling.as_str())));
        let word = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()).max(first.len_utf8());
        let own = rest.strip_prefix("${").and_then(|it| it.find("}$")).map_or(word, |end| end + 4);
        let (length, new) = matches.rev().max_by_key(|(length, _)| *length).unwrap_or((own, &rest[..own]));
        result += new;
        at += length;
    }
    result
}

/// That of the start of a text which spells a value, in whole words and whatever the blanks.
fn length_of(value: &str, text: &str) -> Option<usize> {
    let mut rest = text;
    for (place, wanted) in value.chars().filter(|it| !it.is_whitespace()).enumerate() {
        let solid = if place == 0 { rest } else { rest.trim_start() };
        rest = solid.strip_prefix(|it: char| it.eq_ignore_ascii_case(&wanted))?;
    }
    let is_whole = !value.trim_end().ends_with(is_in_word) || !rest.starts_with(is_in_word);
    Some(text.len() - rest.len()).filter(|&length| length > 0 && is_whole)
}

/// With each statement and directive on one line, unless it has a comment.
fn joined(text: &str) -> String {
    let join = |all: String, next: &str| {
        let words = sentinel(next).map_or(next, |it| &next.trim_start()[it.len()..]).trim_start();
        match (all.trim_end().strip_suffix('&'), words.strip_prefix('&')) {
            (Some(head), Some(tail)) => format!("{head}{tail}"),
            (Some(head), None) if !words.starts_with('!') => format!("{} {words}", head.trim_end()),
            _ => format!("{all}\n{next}"),
        }
    };
    let one = |statement: &str| {
        let mut lines = statement.lines();
        let first = lines.next().unwrap_or_default().to_owned();
        lines.fold(first, join) + "\n"
    };
    statements(text).into_iter().map(|it| one(it.of(text))).collect()
}

/// A line, broken at blanks so that each part has room whatever its insets give.
fn wrapped(line: &str, has_room: &dyn Fn(&str) -> bool) -> String {
    let lead = format!("{}{} ", indentation(line), sentinel(line).unwrap_or(" "));
    let code = line.get(lead.len()..).unwrap_or_default();
    let is_plain = !line.trim_start().starts_with(['#', '!']) || sentinel(line).is_some();
    if has_room(line) || !is_plain || fortran_comment_start(code).is_some() {
        return format!("{line}\n");
    }
    let is_outside = |head: &str| {
        head.matches('{').count() == head.matches('}').count()
            && head.matches("#{").count() == 0
            && ['\'', '"'].iter().all(|&quote| head.matches(quote).count() % 2 == 0)
    };
    let gaps = line.rmatch_indices(' ').map(|(at, _)| line.split_at(at));
    let mut gaps =
        gaps.filter(|(head, tail)| head.trim_end().len() > lead.len() && is_outside(head) && tail.trim() != "&");
    match gaps.find(|(head, _)| has_room(&format!("{head} &"))) {
        Some((head, tail)) => {
            format!("{} &\n{}", head.trim_end(), wrapped(&format!("{lead}{}", tail.trim_start()), has_room))
        }
        None => format!("{line}\n"),
    }
}

/// The lines that take the place of a directive, with their code no further in than that.
pub fn aligned(text: &str, directive: &str) -> String {
    let is_code = |line: &str| !line.trim_start().starts_with(['#', '!']);
    let margin = text.lines().filter(|it| is_code(it)).map(|it| indentation(it).len()).min().unwrap_or(0);
    let excess = margin.saturating_sub(indentation(directive).len());
    text.lines().flat_map(|line| [if is_code(line) { &line[excess..] } else { line }, "\n"]).collect()
}

/// The lines of a macro without its comments, and indented as its call is.
pub fn in_place_of(text: &str, call: &str, language: Language) -> String {
    let lines = Vec::from_iter(text.lines().filter(|it| !is_idle(it)));
    let is_code = |line: &&&str| !line.trim_start().starts_with(['#', '!']);
    let old = lines.iter().find(is_code).or(lines.first()).map_or(0, |it| indentation(it).len());
    let moved = |line: &&str| match language == Language::FixedFortran || line.starts_with('#') {
        true => format!("{line}\n"),
        false => format!("{}{}\n", indentation(call), &line[old.min(indentation(line).len())..]),
    };
    lines.iter().map(moved).collect()
}

/// Each text under a test for the turns that it serves. None if no test tells those from the others.
pub fn under_tests(groups: &[(String, Vec<&Row>)], line: &str, language: Language) -> Option<String> {
    let ((otherwise, _), tested) = groups.split_last()?;
    let indent = if language == Language::FreeFortran { indentation(line) } else { "" };
    let mut text = String::new();
    for (place, (lines, rows)) in tested.iter().enumerate() {
        let later = || groups[place + 1..].iter().flat_map(|(_, rows)| rows);
        let test = |row: &&Row| {
            let is_own = |guard: &&String| !guard.is_empty() && later().all(|it| !it.guards.contains(guard));
            let all = || {
                Vec::from_iter(row.guards.iter().filter(|it| !it.is_empty()).map(|it| format!("({it})"))).join(" and ")
            };
            row.guards.iter().find(is_own).cloned().or_else(|| later().all(|it| it.guards != row.guards).then(all))
        };
        let tests = Vec::from_iter(rows.iter().map(test).collect::<Option<BTreeSet<_>>>()?);
        text += &format!("{indent}#:{}if {}\n{lines}", if place == 0 { "" } else { "el" }, tests.join(" or "));
    }
    if tested.is_empty() {
        return Some(otherwise.clone());
    }
    text.extend((!otherwise.is_empty()).then(|| format!("{indent}#:else\n{otherwise}")));
    Some(format!("{text}{indent}#:endif\n"))
}

/// A checksum is of one line's words, and a line of a template gives many. The mark of `--keep` is valid without it.
pub fn without_checksums(text: &str) -> String {
    let bare = |line: &str| {
        let (_, mark) = line.rsplit_once("! accomp: from ")?;
        let (_, checksum) = mark.split_once(' ')?;
        Some(line.len() - checksum.len() - 1)
            .filter(|_| checksum.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-'))
    };
    text.lines().flat_map(|line| [&line[..bare(line).unwrap_or(line.len())], "\n"]).collect()
}
