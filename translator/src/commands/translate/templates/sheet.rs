//! What a template gives, as a text for the stages. Marks in it show where the template's own lines stood.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use accomp_grammar::Span;
use accomp_host::index::Index;
use accomp_host::template::{Expansion, Kind, Row, Template};

use crate::base::diagnostic::Diagnostic;
use crate::commands::translate::stage::STOP;

const MARK: &str = "#!mark";

pub struct Sheet {
    pub expansion: Arc<Expansion>,
    pub text: String,
    /// Where each row's text starts.
    starts: Vec<usize>,
    /// The rows between each two marks. A row without text comes before the mark that stands for it.
    pub parts: Vec<Range<usize>>,
    /// For each row, the start of the innermost loop, call or include around it.
    pub parents: Vec<Option<usize>>,
    /// For each such start its end, and the other way round.
    pub partners: BTreeMap<usize, usize>,
    pub stops: BTreeMap<usize, &'static str>,
}

impl Sheet {
    pub fn of(template: &Arc<Template>, index: &Index, forced: &[Span]) -> Self {
        Self::new(Arc::new(index.expand(template, forced)), BTreeMap::new())
    }

    pub fn new(expansion: Arc<Expansion>, stops: BTreeMap<usize, &'static str>) -> Self {
        let (mut text, mut starts, mut parts) = (String::new(), Vec::new(), Vec::from([Range::default()]));
        let (mut parents, mut partners, mut open) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (place, row) in expansion.rows.iter().enumerate() {
            if let Some(start) = open.pop_if(|_| row.kind == Kind::Close) {
                partners.extend([(start, place), (place, start)]);
            }
            parents.push(open.last().copied());
            open.extend(matches!(row.kind, Kind::Open(_)).then_some(place));

            // A comment on a call speaks for each directive that it gives.
            let before = open
                .iter()
                .filter_map(|start| expansion.rows.get(start.checked_sub(1)?).zip(expansion.rows.get(*start)));
            let comments =
                before.filter(|(it, call)| it.text.contains("accomp: allow") && call.kind != Kind::Open(call.frame));
            for (comment, _) in comments
                .filter(|(it, _)| it.text.trim_start().starts_with('!') && row.text.trim_start().starts_with("!$"))
            {
                text.extend([MARK, "\n", &comment.text, "\n", MARK, "\n"]);
                parts.extend([place..place, place..place]);
            }
            let stop = stops.get(&place).map(|reason| format!("{STOP}{reason}"));
            if stop.is_some() || row.kind == Kind::Test {
                text.extend([stop.as_deref().unwrap_or(MARK), "\n"]);
                parts.push(place..place);
            }
            starts.push(text.len());
            if matches!(row.kind, Kind::Text | Kind::Test) {
                text.extend([&row.text, "\n"]);
                parts.last_mut().into_iter().for_each(|part| part.end = place + 1);
            }
            if row.kind != Kind::Text || row.text.trim_end().ends_with('&') {
                text.extend([MARK, "\n"]);
                parts.push(place + 1..place + 1);
            }
        }
        Self { expansion, text, starts, parts, parents, partners, stops }
    }

    pub fn rows(&self) -> &[Row] {
        &self.expansion.rows
    }

    /// The parts of a text between its marks.
    pub fn split(text: &str) -> Vec<&str> {
        let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
        for line in text.split_inclusive('\n') {
            if line.starts_with(MARK) {
                parts.push(&text[std::mem::replace(&mut start, end + line.len())..end]);
            }
            end += line.len();
        }
        parts.push(&text[start..]);
        parts
    }

    pub fn row_at(&self, offset: usize) -> Option<usize> {
        self.starts.partition_point(|&start| start <= offset).checked_sub(1)
    }

    /// A row, and the starts of the loops, calls and includes around it.
    pub fn outwards(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(row), |&row| *self.parents.get(row)?)
    }

    pub fn is_own(&self, row: usize) -> bool {
        Arc::ptr_eq(&self.rows()[row].template, &self.expansion.templates[0])
    }

    /// The line of the file itself that leads to a row, without its indentation.
    pub fn own_line(&self, row: usize) -> Span {
        let mut own = self
            .outwards(row)
            .take_while(|&it| it < self.rows().len())
            .filter(|&it| self.is_own(it))
            .map(|it| &self.rows()[it]);
        let solid = |row: &Row| row.line.map(|line| Span::new(line.end - row.source().trim_start().len(), line.end));
        own.find_map(solid).unwrap_or_default()
    }

    /// The place in the file of a part of the text.
    pub fn origin(&self, span: Span) -> Span {
        let Some(place) = self.row_at(span.start) else { return Span::default() };
        let row = &self.rows()[place];
        let is_literal =
            self.is_own(place) && row.kind == Kind::Text && (row.text == row.source() || !row.insets.is_empty());
        let Some(line) = row.line.filter(|_| is_literal) else { return self.own_line(place) };
        let origin = |offset: usize, is_end: bool| {
            let offset = (offset - self.starts[place]).min(row.text.len());
            let earlier = row.insets.iter().rfind(|(_, new)| new.start + usize::from(is_end) <= offset);
            line.start
                + earlier.map_or(offset, |(old, new)| match offset.checked_sub(new.end) {
                    Some(beyond) => old.end + beyond,
                    None if is_end => old.end,
                    None => old.start,
                })
        };
        let start = origin(span.start, false);
        Span::new(start, origin(span.end, !span.is_empty()).max(start))
    }

    /// A diagnostic that points into the file. Its fix goes unless the lines give just themselves, once.
    pub fn traced(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut traced = Diagnostic { span: self.origin(diagnostic.span), ..diagnostic.clone() };
        let is_plain = |span: Span| {
            self.row_at(span.start).is_some_and(|place| {
                let row = &self.rows()[place];
                self.parents[place].is_none()
                    && row.text == row.source()
                    && span.end <= self.starts[place] + row.text.len()
            })
        };
        traced.fix.take_if(|fix| !fix.edits.iter().all(|it| is_plain(it.span)));
        traced.fix.iter_mut().flat_map(|fix| &mut fix.edits).for_each(|edit| edit.span = self.origin(edit.span));
        traced
    }
}
