//! Finds the lines of a template that give what each of its rows needs.
//!
//! A line of a macro gets the text that serves most of its calls, in all files, and the other calls are written out.
//! Any other line gets one text for each kind of turn of the loops around it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::{Language, Span};
use accomp_host::index::Index;
use accomp_host::template::{Kind, Row, Template};

use super::account::Account;
use super::attempt::{Attempt, Slot, slots};
use super::sheet::Sheet;
use super::wording::{self, Need};
use crate::base::edit::Edit;
use crate::base::options::Options;
use crate::base::translation::{Input, Translation};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub language: Language,
    pub options: Options,
    pub index: &'a Index<'a>,
    pub translate: &'a dyn Fn(Input) -> Translation,
}

/// A place for lines in a file.
type Site = (PathBuf, Span, Slot);
/// Each time that a site is read in a macro or an included file.
type Readings = BTreeMap<(Span, Slot), Vec<(Arc<Attempt>, usize)>>;

pub struct Folder<'a> {
    pub run: Run<'a>,
    template: &'a Arc<Template>,
    /// None if other files include this one.
    own: Option<Arc<Attempt>>,
    readings: RefCell<BTreeMap<PathBuf, Rc<Readings>>>,
    proposals: RefCell<BTreeMap<Site, Option<String>>>,
    decisions: RefCell<BTreeMap<Site, Option<String>>>,
}

/// The first attempt at a file as it is saved, which is made once in a run.
fn saved_attempt(path: &Path, run: Run) -> Option<Arc<Attempt>> {
    let make = || run.index.template(path).map(|it| Arc::new(Attempt::new(Sheet::of(&it, run.index, &[]), run)));
    Option::clone(&run.index.digest((path.to_owned(), run.language, run.options.from), make))
}

/// Those of the rows in `range` that stand for a site, with it. The two ends of a call on one line are one.
fn sites(attempt: &Attempt, range: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Slot)> {
    let rows = attempt.sheet.rows();
    let is_repeated =
        |row: usize| attempt.sheet.partners.get(&row).is_some_and(|&it| it < row && rows[it].line == rows[row].line);
    let all = range.flat_map(|row| slots(&rows[row]).iter().map(move |&slot| (row, slot)));
    all.filter(move |&(row, slot)| slot != Slot::Instead || !is_repeated(row))
}

impl<'a> Folder<'a> {
    pub fn new(run: Run<'a>, template: &'a Arc<Template>) -> Self {
        let is_saved = run.index.template(&template.path).is_some_and(|it| it.text == template.text);
        let own = run.index.template_users(&template.path).is_empty().then(|| {
            let saved = is_saved.then(|| saved_attempt(&template.path, run)).flatten();
            saved.unwrap_or_else(|| Arc::new(Attempt::new(Sheet::of(template, run.index, &[]), run)))
        });
        let (readings, proposals, decisions) = Default::default();
        Self { run, template, own, readings, proposals, decisions }
    }

    pub fn own_attempt(&self) -> Option<Arc<Attempt>> {
        self.own.clone()
    }

    fn users(&self, path: &Path) -> Vec<Arc<Attempt>> {
        let mut users = self.run.index.template_users(path);
        users.extend(users.is_empty().then(|| path.to_owned()));
        let attempt =
            |user: &PathBuf| if *user == self.template.path { self.own.clone() } else { saved_attempt(user, self.run) };
        users.iter().filter_map(attempt).collect()
    }

    fn readings(&self, path: &Path) -> Rc<Readings> {
        let read = || {
            let mut all = Readings::new();
            for user in self.users(path) {
                let rows = user.sheet.rows();
                let shared = (0..rows.len()).filter(|&it| rows[it].frame != 0 && rows[it].template.path == path);
                for (row, slot) in sites(&user, shared) {
                    rows[row]
                        .line
                        .into_iter()
                        .for_each(|line| all.entry((line, slot)).or_default().push((user.clone(), row)));
                }
            }
            Rc::new(all)
        };
        self.readings.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// What a row needs, once the macros are what they will be.
    fn want(&self, attempt: &Attempt, row: usize, slot: Slot) -> Option<String> {
        match attempt.sheet.partners.get(&row).filter(|_| slot == Slot::Instead) {
            Some(&partner) if self.is_served(attempt, row.min(partner), Self::decision) => None,
            Some(_) => self.written_out(attempt, row),
            None => attempt.wants.get(&(row, slot)).cloned(),
        }
    }

    fn written_out(&self, attempt: &Attempt, row: usize) -> Option<String> {
        let (rows, partner) = (attempt.sheet.rows(), *attempt.sheet.partners.get(&row)?);
        let [first, last] = attempt.written_out(row.min(partner))?;
        let mut text = String::new();
        for place in if row < partner { first } else { last } {
            let wanted = |slot| attempt.wants.get(&(place, slot)).cloned();
            let own = wanted(Slot::Instead).unwrap_or_else(|| format!("{}\n", rows[place].text));
            text.extend([wanted(Slot::Before), Some(own), wanted(Slot::After)].into_iter().flatten());
        }
        Some(wording::in_place_of(&text, rows[row].source(), self.run.language))
    }

    /// Whether a call gets all that it needs from the texts that `choose` gives its macro's lines.
    fn is_served(&self, attempt: &Attempt, start: usize, choose: fn(&Self, &Site) -> Option<String>) -> bool {
        let rows = attempt.sheet.rows();
        sites(attempt, attempt.body(start)).all(|(row, slot)| {
            let is_stuck = || {
                let is_call = slot == Slot::Instead && matches!(rows[row].kind, Kind::Open(_));
                is_call && !self.is_served(attempt, row, Self::decision)
            };
            let text = || rows[row].line.and_then(|line| choose(self, &(rows[row].template.path.clone(), line, slot)));
            match self.want(attempt, row, slot) {
                // No text is chosen against a row that needs its line as it is.
                None => !is_stuck() && (attempt.is_first || text().is_none()),
                Some(want) => text().is_some_and(|text| wording::gives(&rows[row], &text, &want)),
            }
        })
    }

    /// A macro that calls itself finds the answer "none" while the question is open.
    fn remembered(
        memory: &RefCell<BTreeMap<Site, Option<String>>>,
        site: &Site,
        find: impl FnOnce() -> Option<String>,
    ) -> Option<String> {
        if let Some(known) = memory.borrow().get(site) {
            return known.clone();
        }
        memory.borrow_mut().insert(site.clone(), None);
        let found = find();
        memory.borrow_mut().insert(site.clone(), found.clone());
        found
    }

    /// The best text for a line of a macro, taken by itself. Only a directive changes for a mere majority.
    fn proposal(&self, site: &Site) -> Option<String> {
        Self::remembered(&self.proposals, site, || {
            let (readings, line, slot) = (self.readings(&site.0), site.1, site.2);
            let need = |(attempt, row): &'_ (Arc<Attempt>, usize)| self.want(attempt, *row, slot);
            let all = readings.get(&(line, slot))?;
            let wants = all.iter().map(need).collect::<Option<Vec<_>>>()?;
            let needs = Vec::from_iter(all.iter().zip(wants).map(|((it, row), text)| Need {
                rows: it.sheet.rows(),
                row: *row,
                text,
            }));
            let (first, from) = (&needs[0].rows[needs[0].row], self.run.options.from);
            let (source, is_derived) =
                (first.source(), slot == Slot::Instead || wording::has_directive(&first.text, from));
            let (text, served) =
                wording::best(&needs, self.run, |text| !is_derived || wording::keeps_parameters(source, text))?;
            let is_directive =
                (slot == Slot::Instead || self.run.options.keeps_source) && wording::has_directive(source, from);
            (is_directive || served.len() == needs.len()).then_some(text)
        })
    }

    /// A macro changes only if it then serves some call, and each that cannot be written out.
    fn decision(&self, site: &Site) -> Option<String> {
        Self::remembered(&self.decisions, site, || {
            let (text, readings) = (self.proposal(site)?, self.readings(&site.0));
            let calls = Vec::from_iter(
                readings.get(&(site.1, site.2))?.iter().filter_map(|(it, row)| Some((it, it.caller(*row)?))),
            );
            let is_served = |(attempt, start): &(&Arc<Attempt>, usize)| self.is_served(attempt, *start, Self::proposal);
            let mut bound = calls.iter().filter(|(attempt, start)| attempt.written_out(*start).is_none());
            (calls.iter().any(is_served) && bound.all(is_served)).then_some(text)
        })
    }

    /// The edits to the lines outside all macros, or the rows whose needs cannot be met.
    pub fn own_lines(&self, attempt: &Attempt, is_wanted: &dyn Fn(Span) -> bool) -> Result<Vec<Edit>, BTreeSet<usize>> {
        let rows = attempt.sheet.rows();
        let mut all: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (row, slot) in sites(attempt, (0..rows.len()).filter(|&it| rows[it].frame == 0)) {
            all.entry((rows[row].line, slot)).or_default().push(row);
        }
        let (mut edits, mut failed) = (Vec::new(), BTreeSet::new());
        for ((line, slot), places) in all.into_iter().filter(|((line, _), _)| line.is_none_or(is_wanted)) {
            let text = self.for_all_turns(attempt, &places, slot).filter(|text| text.is_none() || line.is_some());
            match text {
                Some(text) => edits.extend(text.zip(line).map(|(text, line)| self.edit(line, slot, &text))),
                None => {
                    let inside = |&row: &usize| row..=attempt.sheet.partners.get(&row).map_or(row, |&end| end.max(row));
                    let is_changed =
                        |&row: &usize| attempt.wants.range((row, Slot::Before)..=(row, Slot::After)).next().is_some();
                    failed.extend(places.iter().flat_map(inside).filter(is_changed).chain(places.first().copied()));
                }
            }
        }
        if failed.is_empty() { Ok(edits) } else { Err(failed) }
    }

    /// None if there is no text, and none inside if the line may stay.
    fn for_all_turns(&self, attempt: &Attempt, places: &[usize], slot: Slot) -> Option<Option<String>> {
        let rows = attempt.sheet.rows();
        let partner = |row: usize| attempt.sheet.partners.get(&row).copied().filter(|_| slot == Slot::Instead);
        let is_unserved =
            |&row: &usize| partner(row).is_some_and(|it| !self.is_served(attempt, row.min(it), Self::decision));
        // A block cannot start in one arm of a `#:if`, so it is written out in all turns or in none.
        let is_block = places
            .iter()
            .any(|row| is_unserved(row) && partner(*row).is_some_and(|it| rows[it].line != rows[*row].line));
        let (mut needs, mut content) = (Vec::new(), Vec::new());
        for &row in places {
            let text = if is_block || is_unserved(&row) {
                Some(self.written_out(attempt, row)?)
            } else {
                self.want(attempt, row, slot)
            };
            match text {
                Some(text) => needs.push(Need { rows, row, text }),
                None => content.push(&rows[row]),
            }
        }
        if needs.is_empty() {
            return Some(None);
        }
        let mut groups: Vec<(String, Vec<&Row>)> = Vec::new();
        while !needs.is_empty() {
            let (text, served) = wording::best(&needs, self.run, |_| true)?;
            let group = served.iter().rev().map(|&it| &rows[needs.remove(it).row]);
            groups.insert(0, (text, group.collect()));
        }
        let source = rows[places[0]].source();
        let unchanged = if slot == Slot::Instead { format!("{source}\n") } else { String::new() };
        groups.extend((!content.is_empty()).then_some((unchanged, content)));
        wording::under_tests(&groups, source, self.run.language).map(Some)
    }

    fn edit(&self, line: Span, slot: Slot, text: &str) -> Edit {
        let rest = &self.template.text[line.end..];
        let end = self.template.text.len() - rest.trim_start_matches('\r').strip_prefix('\n').unwrap_or(rest).len();
        let first_break = self.template.text.split_inclusive('\n').next().filter(|it| it.ends_with("\r\n"));
        let is_crlf = rest.starts_with('\r') || rest.is_empty() && first_break.is_some();
        let lines = text.strip_suffix('\n').unwrap_or(text);
        let (span, text) = match slot {
            Slot::Before => (Span::at(line.start), text.to_owned()),
            Slot::Instead if text.is_empty() => (Span::new(line.start, end), String::new()),
            Slot::Instead => (line, lines.to_owned()),
            Slot::After if rest.is_empty() => (Span::at(end), format!("\n{lines}")),
            Slot::After => (Span::at(end), text.to_owned()),
        };
        let text = text.replace("\r\n", "\n");
        Edit { span, text: if is_crlf { text.replace('\n', "\r\n") } else { text } }
    }

    /// The edits to the file's macros, or to all its lines if others include it, and the lines that will still be read.
    pub fn shared_lines(&self, account: &mut Account) -> (Vec<Edit>, BTreeSet<Span>) {
        let own_rows = self.own.iter().flat_map(|it| it.sheet.rows()).filter(|it| it.frame == 0);
        let mut reached = BTreeSet::from_iter(own_rows.filter_map(|it| it.line));
        let (mut edits, path) = (Vec::new(), &self.template.path);
        if self.template.lines().iter().all(|line| wording::is_idle(line.of(&self.template.text))) {
            return (edits, reached);
        }
        let is_written_out = |attempt: &Attempt, row: usize| {
            std::iter::successors(attempt.caller(row), |&it| attempt.caller(it))
                .any(|it| self.want(attempt, it, Slot::Instead).is_some())
        };
        // Once the macros have changed, no run can tell what a file that was left out needs.
        let left_out = self.users(path).into_iter().filter(|_| self.own.is_none()).find(|user| {
            let needs_change = || self.own_lines(user, &|_| true).map_or(true, |edits| !edits.is_empty());
            !self.run.index.is_translated(&user.sheet.expansion.templates[0].path) && needs_change()
        });
        for (&(line, slot), readings) in self.readings(path).iter() {
            let text = self.decision(&(path.clone(), line, slot));
            if text.is_some() || readings.iter().any(|(attempt, row)| !is_written_out(attempt, *row)) {
                reached.insert(line);
            }
            if self.own.is_none() && (text.is_some() || slot == Slot::Instead && reached.contains(&line)) {
                let is_content = |(attempt, row): &&(Arc<Attempt>, usize)| self.want(attempt, *row, slot).is_none();
                let obstacle = left_out.as_ref().filter(|_| text.is_some()).map(|it| (&**it, true));
                let obstacle = obstacle.or(readings
                    .iter()
                    .find(is_content)
                    .or(readings.first())
                    .filter(|_| text.is_none() && !self.run.options.keeps_source)
                    .map(|it| (&*it.0, false)));
                account.add_shared(line, readings, obstacle, self.run.index);
            }
            edits.extend(text.filter(|_| left_out.is_none()).map(|text| self.edit(line, slot, &text)));
        }
        (edits, reached)
    }
}
