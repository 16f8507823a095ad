//! The tally for a terminal.

use accomp_mappings::Severity;
use accomp_translator::Counts;
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::tally::{Group, Tally, Work};
use crate::terminal::printable;

/// The page and the JSON document have all the groups.
const MOST_GROUPS: usize = 20;

const PLAIN: Style = Style::new();
const HEADING: Style = Style::new().bold();
const ASSUMED: Style = AnsiColor::Yellow.on_default();
const REFUSED: Style = AnsiColor::Red.on_default();

struct Cell {
    text: String,
    style: Style,
}

pub fn table(tally: &Tally, is_colored: bool) -> String {
    let mut text = String::new();
    if !tally.folders.is_empty() {
        let rows = [groups("Folder", &tally.folders), groups("Construct", &tally.constructs)];
        text += &lay_out(&rows, 1..5, is_colored);
    }
    if !tally.work.is_empty() {
        text += &lay_out(&[work(&tally.work)], 2..5, is_colored);
    }
    text
}

fn groups(title: &str, groups: &[Group]) -> Vec<Vec<Cell>> {
    let (shown, rest) = groups.split_at(if groups.len() > MOST_GROUPS { MOST_GROUPS - 1 } else { groups.len() });
    let row = |Group { name, counts }: &Group| {
        let Counts { exact, assumed, refused, .. } = *counts;
        let number = |count: usize, style| cell(count, if count > 0 { style } else { PLAIN });
        let (assumed, refused) = (number(assumed, ASSUMED), number(refused, REFUSED));
        vec![cell(name, PLAIN), cell(counts.total(), PLAIN), cell(exact, PLAIN), assumed, refused]
    };
    let heading = headings(&[title, "Directives", "Exact", "Assumed", "Refused"]);
    [heading].into_iter().chain(shown.iter().chain(&Group::rest(rest)).map(row)).collect()
}

fn work(work: &[Work]) -> Vec<Vec<Cell>> {
    let row = |work: &Work| {
        let entry = work.code.entry();
        let task = if entry.severity == Severity::Error { cell("rewrite", REFUSED) } else { cell("review", ASSUMED) };
        let [places, directives, files] = [work.places, work.directives, work.files].map(|count| cell(count, PLAIN));
        vec![task, cell(work.code, PLAIN), places, directives, files, cell(&entry.summary, PLAIN)]
    };
    let heading = headings(&["Work", "Code", "Places", "Directives", "Files", "Cause"]);
    [heading].into_iter().chain(work.iter().map(row)).collect()
}

fn headings(titles: &[&str]) -> Vec<Cell> {
    titles.iter().map(|title| cell(title, HEADING)).collect()
}

fn cell(text: impl ToString, style: Style) -> Cell {
    Cell { text: printable(&text.to_string()).replace('\t', " "), style }
}

/// Tables that share their columns, each with an empty line after it. The columns of `numbers` are flush right.
fn lay_out(tables: &[Vec<Vec<Cell>>], numbers: std::ops::Range<usize>, is_colored: bool) -> String {
    let width = |column: usize| {
        tables.iter().flatten().filter_map(|row| row.get(column)).map(|cell| cell.text.width()).max().unwrap_or(0)
    };
    let line = |row: &Vec<Cell>| {
        let cells = row.iter().enumerate().map(|(column, Cell { text, style })| {
            let (gap, style) = (" ".repeat(width(column) - text.width()), if is_colored { *style } else { PLAIN });
            let text = format!("{style}{text}{style:#}");
            if numbers.contains(&column) { gap + &text } else { text + &gap }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    tables.iter().map(|rows| rows.iter().map(line).collect::<String>() + "\n").collect()
}
