//! One translation of all that a template gives, as a change to each row.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::{Language, Span, words};
use accomp_host::template::{Kind, Row, statements};
use accomp_host::text::source::text_of;
use accomp_mappings::Code;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::fold::Run;
use super::sheet::Sheet;
use super::wording;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::translation::{Input, Translation};
use crate::base::verdict::Outcome;
use crate::commands::glance::first_directive;

pub const NO_ONE_TEXT: &str = "no text of the template gives what this needs each time that it is read";
const UNKNOWN_LIST: &str = "this has to name what a `#:for` gives, and its list is not known; pass it with `-D`";
const REFUSED_ELSEWHERE: &str = "this is refused for other values of the template's variables";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Before,
    Instead,
    After,
}

pub struct Attempt {
    pub sheet: Sheet,
    pub translation: Translation,
    /// The whole lines that each row needs.
    pub wants: BTreeMap<(usize, Slot), String>,
    /// Why nothing is translated.
    pub flaw: Option<Diagnostic>,
    /// The other files count on it.
    pub is_first: bool,
}

/// The places at a row that can take lines.
pub fn slots(row: &Row) -> &'static [Slot] {
    match row.kind {
        Kind::Text => &[Slot::Before, Slot::Instead, Slot::After],
        Kind::Open(_) => &[Slot::Before, Slot::Instead],
        Kind::Close => &[Slot::Instead, Slot::After],
        Kind::Test | Kind::Control => &[Slot::After],
    }
}

impl Attempt {
    /// A line that is refused in one turn of a loop is refused in all.
    pub fn new(sheet: Sheet, run: Run) -> Self {
        let first = Self::once(sheet, run);
        let (sheet, mut refused, mut others) = (&first.sheet, BTreeSet::new(), Vec::new());
        for verdict in &first.translation.verdicts {
            let Some(place) = sheet.row_at(verdict.span.start).filter(|&it| sheet.rows()[it].frame == 0) else {
                continue;
            };
            match verdict.outcome {
                Outcome::Refused => drop(refused.insert(sheet.rows()[place].line)),
                _ => others.push(place),
            }
        }
        others.retain(|&place| refused.contains(&sheet.rows()[place].line));
        let more = others.into_iter().map(|place| (place, REFUSED_ELSEWHERE));
        let more = Vec::from_iter(more.chain(first.outside_their_loops().map(|place| (place, UNKNOWN_LIST))));
        if more.is_empty() {
            return first;
        }
        let stops = sheet.stops.clone().into_iter().chain(more);
        let mut second = Self::once(Sheet::new(sheet.expansion.clone(), stops.collect()), run);
        second.translation.diagnostics.retain(|it| it.message != REFUSED_ELSEWHERE);
        second
    }

    /// The rows that need a name from a loop over a list that is not known, and lie outside that loop.
    fn outside_their_loops(&self) -> impl Iterator<Item = usize> {
        let names_of = |&start: &usize| {
            let rows = self.sheet.rows();
            let is_open = rows
                .get(start + 1)
                .is_some_and(|it| it.line == rows[start].line && it.guards.last().is_some_and(String::is_empty));
            words(rows[start].source()).skip(1).take_while(move |it| is_open && *it != "in")
        };
        let all = BTreeSet::from_iter(self.sheet.partners.keys().flat_map(names_of));
        let is_outside = move |&(&(row, _), text): &(&(usize, Slot), &String)| {
            let own = Vec::from_iter(self.sheet.outwards(row).skip(1).flat_map(|it| names_of(&it)));
            let mut insets = text.split("${").skip(1).filter_map(|it| it.split("}$").next());
            insets.any(|inset| {
                !self.sheet.rows()[row].text.contains(&format!("${{{inset}}}$"))
                    && words(inset).any(|name| all.contains(name) && !own.contains(&name))
            })
        };
        self.wants.iter().filter(is_outside).map(|(&(row, _), _)| row)
    }

    /// With the constructs at some rows refused.
    pub fn again_without(&self, rows: &BTreeSet<usize>, run: Run) -> Self {
        let stops = self.sheet.stops.clone().into_iter().chain(rows.iter().map(|&row| (row, NO_ONE_TEXT)));
        Self { is_first: false, ..Self::new(Sheet::new(self.sheet.expansion.clone(), stops.collect()), run) }
    }

    fn once(sheet: Sheet, run: Run) -> Self {
        let mut attempt =
            Self { sheet, translation: Translation::default(), wants: BTreeMap::new(), flaw: None, is_first: true };
        if attempt.sheet.expansion.is_too_long {
            let has_directives = |text: &str| first_directive(text, run.options.from).is_some();
            let expansion = &attempt.sheet.expansion;
            let matters = expansion.templates.iter().any(|it| has_directives(&it.text))
                || !expansion.makers_of(run.options.from.sentinel()).is_empty();
            attempt.flaw =
                matters.then(|| limits::exceeded(Span::at(0), "the template gives too much text".to_owned()));
            return attempt;
        }
        let (path, bytes) = (&attempt.sheet.expansion.templates[0].path, attempt.sheet.text.as_bytes());
        attempt.translation = (run.translate)(Input { path, language: run.language, bytes });
        if let Some(output) = attempt.translation.output.take()
            && let Err(row) = attempt.compare(&text_of(&output).replace("\r\n", "\n"), run.language)
        {
            attempt.flaw = Some(Diagnostic::new(Code::TemplateText, attempt.sheet.own_line(row), NO_ONE_TEXT));
            attempt.wants.clear();
        }
        for (&(row, _), text) in &mut attempt.wants {
            if attempt.sheet.parents[row].is_some() || !attempt.sheet.rows()[row].insets.is_empty() {
                *text = wording::without_checksums(text);
            }
        }
        attempt.move_out_of_groups(run);
        attempt
    }

    /// Fails with a row near which a line of fypp's own has changed.
    fn compare(&mut self, output: &str, language: Language) -> Result<(), usize> {
        let input = self.sheet.text.replace("\r\n", "\n");
        let (old, new) = (Sheet::split(&input), Sheet::split(output));
        let changed =
            self.sheet.parts.clone().into_iter().zip(old.iter().zip(&new)).filter(|(_, (old, new))| old != new);
        for (part, (old_text, text)) in changed {
            let (first, last) =
                (part.start.min(self.sheet.rows().len().saturating_sub(1)), part.start.saturating_sub(1));
            if old.len() != new.len() || self.sheet.rows().is_empty() {
                return Err(first);
            } else if part.is_empty() {
                let slot =
                    if matches!(self.sheet.rows()[last].kind, Kind::Open(_)) { Slot::Before } else { Slot::After };
                self.wants.entry((last, slot)).or_default().push_str(text);
            } else if self.sheet.rows()[first].kind == Kind::Test {
                self.wants.insert((first, Slot::After), text.strip_prefix(old_text).ok_or(first)?.to_owned());
            } else {
                self.compare_part(part, text, language);
            }
        }
        Ok(())
    }

    fn compare_part(&mut self, part: std::ops::Range<usize>, text: &str, language: Language) {
        let split = |text: &str| Vec::from_iter(statements(text).into_iter().map(|it| format!("{}\n", it.of(text))));
        let whole = |row: usize| format!("{}\n", self.sheet.rows()[row].text.replace("\r\n", "\n"));
        let (owners, old): (Vec<usize>, Vec<String>) =
            part.clone().flat_map(|row| split(&whole(row)).into_iter().map(move |it| (row, it))).unzip();
        let (new, mut found) =
            (split(text), BTreeMap::from_iter(part.map(|row| ((row, Slot::Instead), String::new()))));
        for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, from, to) = step.as_tag_tuple();
            // Lines that become more or fewer stay together, so that one `#:if` can choose among their forms.
            let is_one = from.len() != to.len() && self.sheet.rows()[owners[0]].frame == 0;
            for (count, line) in new[to].iter().enumerate() {
                let place = match (tag, from.start.checked_sub(1)) {
                    (DiffTag::Insert, None) => (owners[0], Slot::Before),
                    (DiffTag::Insert, Some(last)) if owners.get(last + 1) != Some(&owners[last]) => {
                        (owners[last], Slot::After)
                    }
                    (DiffTag::Replace, _) if is_one => (owners[from.start], Slot::Instead),
                    _ => (owners[(from.start + count).min(from.end - 1)], Slot::Instead),
                };
                found.entry(place).or_default().push_str(line);
            }
        }
        found.retain(|&(row, slot), text| slot != Slot::Instead || *text != whole(row));
        for ((row, slot), text) in found {
            let Row { frame, text: old, .. } = &self.sheet.rows()[row];
            // New code is indented as the code near it, which may be the caller's.
            let is_in_macro = *frame != 0
                && slot == Slot::Instead
                && language == Language::FreeFortran
                && old.trim_start().starts_with("!$");
            self.wants.insert((row, slot), if is_in_macro { wording::aligned(&text, old) } else { text });
        }
    }

    /// Lines that only happen to stand at an end of a loop or a call, such as new declarations, go beside it.
    fn move_out_of_groups(&mut self, run: Run) {
        let rows = self.sheet.rows();
        for (&end, &start) in self.sheet.partners.iter().filter(|(end, start)| start < end) {
            let inside = Vec::from_iter(
                self.wants.range((start + 1, Slot::Before)..(end, Slot::Before)).map(|it| *it.0).take(3),
            );
            let is_loop = rows[start].kind == Kind::Open(rows[start].frame);
            if inside.is_empty()
                || inside.len() > 2
                || rows[start..end].iter().any(|it| wording::has_directive(&it.text, run.options.from))
            {
                continue;
            }
            let is_blank =
                |between: &[Row]| between.iter().all(|it| it.kind != Kind::Test && wording::is_idle(&it.text));
            let outside = |&(row, slot): &(usize, Slot)| match slot {
                _ if is_loop && wording::depends_on(&self.wants[&(row, slot)], &rows[start..end]) => None,
                Slot::After if is_blank(&rows[row + 1..end]) => Some((end, Slot::After)),
                Slot::Before if is_blank(&rows[start..row]) => Some((start, Slot::Before)),
                Slot::After if is_blank(&rows[start..=row]) => Some((start, Slot::Before)),
                _ => None,
            };
            let Some(places) = inside.iter().map(outside).collect::<Option<Vec<_>>>() else { continue };
            for (old, new) in inside.into_iter().zip(places) {
                let text = self.wants.remove(&old).unwrap_or_default();
                let known = self.wants.entry(new).or_default();
                known.insert_str(if new.1 == Slot::After { 0 } else { known.len() }, &text);
            }
        }
    }

    /// The start of the call or include whose own line a row is.
    pub fn caller(&self, row: usize) -> Option<usize> {
        let rows = self.sheet.rows();
        let opens_it = |&it: &usize| rows[it].kind == Kind::Open(rows[row].frame) && rows[it].frame != rows[row].frame;
        self.sheet.outwards(row).skip(1).find(opens_it)
    }

    /// The rows of a macro's or an included file's own lines, given the start of the call.
    pub fn body(&self, start: usize) -> impl Iterator<Item = usize> {
        let (rows, end) = (self.sheet.rows(), self.sheet.partners.get(&start).copied().unwrap_or(start));
        let is_call = rows[start].kind != Kind::Open(rows[start].frame);
        (start..end).filter(move |&it| is_call && rows[start].kind == Kind::Open(rows[it].frame))
    }

    /// The rows that take the place of a call's first line and of its last, if it can be written out.
    pub fn written_out(&self, start: usize) -> Option<[std::ops::Range<usize>; 2]> {
        let (rows, end) = (self.sheet.rows(), *self.sheet.partners.get(&start)?);
        let is_control = |row: &Row, word: &str| {
            row.source().trim_start().strip_prefix("#:").is_some_and(|it| it.trim_start().starts_with(word))
        };
        let is_bound = |row: &Row| row.frame != rows[start].frame && (row.is_unknown || is_control(row, "global"));
        if is_control(&rows[start], "include") || rows[start..end].iter().any(is_bound) {
            return None;
        }
        let Some(first) = (start + 1..end).find(|&it| rows[it].frame == rows[start].frame) else {
            let has_body = rows[start].line.zip(rows[end].line).is_some_and(|(first, last)| {
                first != last && !Span::new(first.end, last.start).of(&rows[start].template.text).trim().is_empty()
            });
            return (!has_body).then_some([start + 1..end, end..end]);
        };
        // A block's own lines stay where they are, so the macro has to give them once, as they are.
        let last = *self.sheet.partners.get(&(first - 1)).filter(|&&last| last > first)?;
        rows[last..end].iter().all(|it| it.frame != rows[start].frame).then_some([start + 1..first, last..end])
    }
}
