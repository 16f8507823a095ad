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
        Self { source, port, lines: matched([source, port], lines), origins: votes.into_iter().map(winner).collect() }
    }

    /// Where the probes of one of the source's kernels go in the port, and the kernels that lie between them.
    pub fn kernel(&self, position: usize) -> Option<(Span, Vec<&'s Kernel>)> {
        let own = self.port.kernels.iter().zip(&self.origins).filter(|(_, origin)| **origin == Some(position));
        let kernels = Vec::from_iter(own.map(|(kernel, _)| kernel));
        let place = kernels.iter().map(|it| it.place).reduce(Span::to)?;
        // A region that was split may have left the loops or the tests around its parts to the host.
        let body = self.source.kernels[position].body;
        let mut twins = self.lines.iter().filter(|(line, _)| line.overlaps(body)).map(|(_, twin)| *twin);
        let (first, last) = (twins.next().flatten(), twins.next_back().flatten());
        let wider = first.zip(last).map(|(first, last)| first.to(last)).filter(|it| it.start < place.start);
        let holds_no_other =
            |span: Span| self.port.kernels.iter().filter(|it| it.place.overlaps(span)).count() == kernels.len();
        let fits = |span: &Span| holds_no_other(*span) && self.port.is_balanced(*span);
        Some((wider.map(|it| it.to(place)).filter(fits).or(Some(place).filter(fits))?, kernels))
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

    /// Whether braces can go around some C code.
    fn is_balanced(&self, span: Span) -> bool {
        let step = |depth: usize, byte| match byte {
            b'{' => Some(depth + 1),
            b'}' => depth.checked_sub(1),
            _ => Some(depth),
        };
        let is_one_kernel = self.kernels.iter().any(|it| it.place == span);
        is_one_kernel || self.language.is_fortran() || span.of(&self.text).bytes().try_fold(0, step) == Some(0)
    }

    /// Where a statement fits before a line, and before the directives that govern that line.
    fn gap_before(&self, line: Span) -> Option<usize> {
        let mut gap = line.start;
        let touches = |opener: &Span, gap: usize| {
            opener.start < gap && self.text.get(opener.end..gap).is_none_or(|between| between.trim().is_empty())
        };
        while let Some(opener) = self.openers.iter().rfind(|it| touches(it, gap)) {
            gap = self.text.get(..opener.start)?.rfind('\n').map_or(0, |at| at + 1);
        }
        let before = lines(&self.text[..gap]).into_iter().rfind(|it| !self.has_directive(*it));
        let before = before.map_or("", |it| it.of(&self.text).trim_end());
        let has_room = self.language.is_fortran()
            || !([")", "else", "do"].iter().any(|end| before.ends_with(end))
                || line.of(&self.text).trim_start().starts_with("else"));
        let is_in_kernel = self.kernel_at(gap).is_some_and(|kernel| self.kernels[kernel].place.start < gap);
        (has_room && !is_in_kernel).then_some(gap)
    }
}
