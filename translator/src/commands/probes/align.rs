//! Finds the place in a port that stands for a place in its source, by the host code that the two have in common.

use std::time::{Duration, Instant};

use accomp_grammar::{Span, word_spans};
use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

use super::sites::{Kernel, Sites};

/// After this long, the rest of two very different files is matched roughly.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Alignment<'s> {
    source: &'s Sites,
    port: &'s Sites,
    /// Each line of the source's host code, and the same line in the port if it has it.
    lines: Vec<(Span, Option<Span>)>,
    /// In order, the port's lines that surely stand for host code outside the source's kernels.
    anchors: Vec<Span>,
    /// For each kernel of the port, that of the source with which it shares most words.
    origins: Vec<Option<usize>>,
}

impl<'s> Alignment<'s> {
    pub fn of(source: &'s Sites, port: &'s Sites) -> Self {
        let mut votes: Vec<HashMap<usize, usize>> = vec![HashMap::default(); port.kernels.len()];
        for (word, twin) in matched([source, port], |text| word_spans(text).collect()) {
            if let Some((origin, kernel)) =
                source.kernel_at(word.start).zip(twin.and_then(|it| port.kernel_at(it.start)))
            {
                *votes[kernel].entry(origin).or_default() += 1;
            }
        }
        let winner =
            |votes: HashMap<_, _>| votes.into_iter().max_by_key(|&(origin, count)| (count, origin)).map(|it| it.0);
        let lines = matched([source, port], lines);
        let is_host_code = |line: Span| source.kernels.iter().all(|it| !it.place.overlaps(line));
        let anchors = lines.iter().filter(|(line, _)| is_host_code(*line) && is_telling(line.of(&source.text)));
        let anchors = anchors.filter_map(|(_, twin)| *twin).collect();
        let mut alignment = Self { source, port, lines, anchors, origins: votes.into_iter().map(winner).collect() };
        // A part of a region that was split may have none of its words.
        let neighbours = (1..port.kernels.len()).map(|later| (later - 1, later));
        for (known, open) in neighbours.clone().chain(neighbours.rev().map(|(earlier, later)| (later, earlier))) {
            if alignment.origins[open].is_none()
                && !alignment.has_anchor(port.kernels[known].place.to(port.kernels[open].place))
            {
                alignment.origins[open] = alignment.origins[known];
            }
        }
        alignment
    }

    fn has_anchor(&self, span: Span) -> bool {
        let next = self.anchors.partition_point(|it| it.end <= span.start);
        self.anchors.get(next).is_some_and(|it| it.start < span.end)
    }

    /// Where the probes of one of the source's kernels go in the port, and the kernels that lie between them.
    pub fn kernel(&self, position: usize) -> Option<(Span, Vec<&'s Kernel>)> {
        let own = self.port.kernels.iter().zip(&self.origins).filter(|(_, origin)| **origin == Some(position));
        let kernels = Vec::from_iter(own.map(|(kernel, _)| kernel));
        let holds_no_other =
            |span: &Span| self.port.kernels.iter().filter(|it| it.place.overlaps(*span)).count() == kernels.len();
        let mut place =
            Some(self.port.balanced(kernels.iter().map(|it| it.place).reduce(Span::to)?)).filter(holds_no_other)?;
        // A region that was split may have left loops, tests and other statements of its own to the host.
        let body = self.source.kernels[position].body;
        let own_lines =
            self.lines.iter().filter(|(line, _)| line.overlaps(body) && is_telling(line.of(&self.source.text)));
        let around = self.port.statements.iter().rev().filter(|it| !it.is_braces && it.span.contains(place));
        for part in Vec::from_iter(own_lines.filter_map(|(_, twin)| *twin).chain(around.map(|it| it.span))) {
            if !place.contains(part) && self.port.kernel_at(part.start).is_none() {
                let wider = self.port.balanced(place.to(part));
                place = Some(wider).filter(|it| holds_no_other(it) && !self.has_anchor(*it)).unwrap_or(place);
            }
        }
        Some((place, kernels))
    }

    /// In each text, the gap before the first line of host code that follows `offset` in the source.
    pub fn gap_after(&self, offset: usize) -> Option<[usize; 2]> {
        let &(line, twin) = self.lines.get(self.lines.partition_point(|(line, _)| line.start < offset))?;
        Some([self.source.gap_before(line)?, self.port.gap_before(twin?)?])
    }
}

/// Each piece of the source's host code, with the piece of the port that it matches.
fn matched(texts: [&Sites; 2], split: fn(&str) -> Vec<Span>) -> Vec<(Span, Option<Span>)> {
    let [(source, old), (port, new)] = texts.map(|sites| {
        let mut spans = split(&sites.text);
        spans.retain(|span| !sites.has_directive(*span));
        let keys = Vec::from_iter(spans.iter().map(|span| sites.language.squeezed(span.of(&sites.text))));
        (spans, keys)
    });
    let mut pairs = Vec::from_iter(source.into_iter().map(|span| (span, None)));
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE)) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            (0..len).for_each(|at| pairs[old_index + at].1 = Some(port[new_index + at]));
        }
    }
    pairs
}

/// A line that only closes something, or holds a comment, may be matched with the wrong one of its kind.
fn is_telling(line: &str) -> bool {
    let line = line.trim_start().to_ascii_lowercase();
    let is_bare = |word: &str| ["end", "enddo", "endif", "else", "continue", "block"].contains(&word);
    accomp_grammar::words(&line).next().is_some_and(|first| !is_bare(first)) && !line.starts_with(['!', '#', '/'])
}

/// Those that are not blank, without their line breaks.
fn lines(text: &str) -> Vec<Span> {
    let mut start = 0;
    let spans = text.split('\n').map(|line| {
        start += line.len() + 1;
        Span::new(start - line.len() - 1, start - 1)
    });
    spans.filter(|span| !span.of(text).trim().is_empty()).collect()
}

impl Sites {
    fn has_directive(&self, span: Span) -> bool {
        let earlier = &self.directives[..self.directives.partition_point(|it| it.start < span.end)];
        earlier.last().is_some_and(|it| it.overlaps(span))
    }

    fn kernel_at(&self, offset: usize) -> Option<usize> {
        let last = self.kernels.partition_point(|it| it.place.start <= offset).checked_sub(1)?;
        self.kernels[last].place.holds(offset).then_some(last)
    }

    /// The least run of whole statements that holds a span, with the directives that govern only the first of them.
    fn balanced(&self, span: Span) -> Span {
        if self.kernels.iter().any(|it| it.place == span) {
            return span;
        }
        let cut = self.statements.iter().map(|it| it.span).filter(|it| it.overlaps(span) && !it.contains(span));
        let whole = cut.fold(span, Span::to);
        let line_start = self.text.get(..whole.start).and_then(|it| it.rfind('\n')).map_or(0, |at| at + 1);
        let line_end =
            self.text.get(whole.end..).and_then(|it| it.find('\n')).map_or(self.text.len(), |at| whole.end + at);
        let is_one_statement = self.statements.iter().any(|it| it.span == whole);
        match self.language.is_fortran() {
            true => Span::new(line_start, line_end),
            false if is_one_statement => whole,
            false => Span::new(self.start_of_openers(whole.start), whole.end),
        }
    }

    fn start_of_openers(&self, mut start: usize) -> usize {
        let touches = |opener: &Span, start: usize| {
            opener.start < start && self.text.get(opener.end..start).is_none_or(|between| between.trim().is_empty())
        };
        while let Some(opener) = self.openers.iter().rfind(|it| touches(it, start)) {
            start = self.text.get(..opener.start).and_then(|it| it.rfind('\n')).map_or(0, |at| at + 1);
        }
        start
    }

    /// Where a statement fits before a line, and before the directives that govern that line.
    fn gap_before(&self, line: Span) -> Option<usize> {
        let gap = self.start_of_openers(line.start);
        let before = lines(&self.text[..gap]).into_iter().rfind(|it| !self.has_directive(*it));
        let before = before.map_or("", |it| it.of(&self.text).trim_end());
        let has_room = self.language.is_fortran()
            || !([")", "else", "do"].iter().any(|end| before.ends_with(end))
                || line.of(&self.text).trim_start().starts_with("else"));
        let is_in_kernel = self.kernel_at(gap).is_some_and(|kernel| self.kernels[kernel].place.start < gap);
        (has_room && !is_in_kernel).then_some(gap)
    }
}
