//! The loops of a kernel, and the element of each operand that one iteration uses.

use accomp_grammar::Span;

use super::linear::Linear;
use super::value::{Filling, Hole};
use super::{Expanded, Expander};
use crate::base::phrase::Phrase;
use crate::ir::expansion::Kernel;

/// One dimension of an array or a section.
#[derive(Clone, Debug)]
pub struct Axis {
    pub first: Linear,
    pub last: Linear,
    pub stride: Linear,
    /// Bounds for a loop over it that the host knows, since compilers may evaluate them there.
    pub span: Option<(Linear, Linear)>,
    /// Whether `span` starts before `first`, and whether it ends after `last`.
    pub guards: [bool; 2],
    /// It may differ from one iteration of a `forall` to the next.
    pub varies: bool,
}

#[derive(Clone, Debug)]
pub struct Counter {
    pub index: Phrase,
    pub axis: Axis,
    span: (Linear, Linear),
}

/// The loops around an element, innermost first: its dimensions, then the indices of any `forall`.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub dimensions: Vec<Counter>,
    pub foralls: Vec<Counter>,
}

impl Counter {
    pub fn new(index: Phrase, axis: Axis) -> Expanded<Self> {
        let unknown = || {
            let range = format!("{}:{}", axis.first.phrase(), axis.last.phrase());
            format!("the range `{range}` depends on values that only the device may have")
        };
        Ok(Self { index, span: axis.span.clone().ok_or_else(unknown)?, axis })
    }

    /// The subscript along `axis` that goes with this loop's index.
    fn subscript(&self, axis: &Axis) -> Phrase {
        let distance = Linear::primary(self.index.clone()).minus(&self.axis.first);
        let is_in_step = axis.stride.equals(&self.axis.stride);
        let offset = if is_in_step { distance } else { distance.divided_by(&self.axis.stride).times(&axis.stride) };
        offset.plus(&axis.first).phrase()
    }

    fn control(&self) -> (Phrase, Phrase) {
        let stride = Some(&self.axis.stride).filter(|stride| stride.value() != Some(1));
        let bounds = [&self.span.0, &self.span.1].into_iter().chain(stride).map(Linear::phrase);
        (self.index.clone(), Phrase::join(bounds, ", "))
    }

    fn guards(&self) -> impl Iterator<Item = Phrase> {
        let tests = [("{} >= {}", &self.axis.first), ("{} <= {}", &self.axis.last)].into_iter().zip(self.axis.guards);
        tests
            .filter(|(_, is_needed)| *is_needed)
            .map(|((test, bound), _)| Phrase::fill(test, &[&self.index, &bound.phrase()]))
    }
}

impl Frame {
    fn counters(&self) -> impl DoubleEndedIterator<Item = &Counter> {
        self.dimensions.iter().chain(&self.foralls)
    }

    pub fn is_empty(&self) -> bool {
        self.counters().next().is_none()
    }

    /// The subscripts of a temporary with one element for each iteration.
    pub fn indices(&self) -> Phrase {
        Phrase::join(self.counters().map(|counter| counter.index.clone()), ",")
    }

    /// The loops around `body`.
    pub fn kernel(&self, mut body: Vec<(usize, Phrase)>) -> Kernel {
        // An inner bound may be defined only where the outer index is in range.
        for counter in self.counters().filter(|counter| counter.guards().next().is_some()) {
            body = under(&Phrase::join(counter.guards(), " .and. "), body);
        }
        Kernel { loops: self.counters().rev().map(Counter::control).collect(), reduction: None, body }
    }

    fn fill(&self, filling: &Filling) -> Expanded<Phrase> {
        let subscript = |dimension: usize, axis: &Axis| {
            let counter = self.dimensions.get(dimension).ok_or("its operands differ in rank")?;
            Ok::<_, String>(counter.subscript(axis))
        };
        match filling {
            Filling::Text(text) => Ok(text.clone()),
            Filling::Subscript { dimension, axis } => subscript(*dimension, axis),
            Filling::List { dimension, axes } => {
                let list = axes.iter().zip(*dimension..).map(|(axis, dimension)| subscript(dimension, axis));
                Ok(Phrase::fill("({})", &[&Phrase::join(list.collect::<Expanded<Vec<_>>>()?, ",")]))
            }
        }
    }
}

/// Statements under an `if`.
pub fn under(condition: &Phrase, body: Vec<(usize, Phrase)>) -> Vec<(usize, Phrase)> {
    match body.as_slice() {
        [(_, only)] if !only.starts_with_word("if (") => vec![(0, Phrase::fill("if ({}) {}", &[condition, only]))],
        _ => [vec![(0, Phrase::fill("if ({}) then", &[condition]))], indented(body), vec![(0, Phrase::word("end if"))]]
            .concat(),
    }
}

pub fn indented(body: Vec<(usize, Phrase)>) -> Vec<(usize, Phrase)> {
    body.into_iter().map(|(depth, line)| (depth + 1, line)).collect()
}

impl Expander<'_, '_> {
    /// Loops over `axes`, inside those of `foralls`.
    pub(super) fn frame(&mut self, axes: &[Axis], foralls: &[Counter]) -> Expanded<Frame> {
        while self.indices.len() < axes.len() {
            // The statements of a procedure share their indices, so each kind has names of its own.
            self.indices.push(self.names.fresh(if self.is_wide { "ii" } else { "i" }));
        }
        let dimensions = self.indices.iter().zip(axes).map(|(index, axis)| Counter::new(index.clone(), axis.clone()));
        Ok(Frame { dimensions: dimensions.collect::<Expanded<_>>()?, foralls: foralls.to_vec() })
    }

    /// The code in `span` for one iteration of `frame`.
    pub(super) fn element(&self, frame: &Frame, span: Span, holes: &[Hole]) -> Expanded<Phrase> {
        let mut holes: Vec<&Hole> = holes.iter().collect();
        holes.sort_by_key(|hole| hole.span);
        let (mut text, mut copied) = (Phrase::default(), span.start);
        for hole in holes {
            if hole.span.start < copied || hole.span.end > span.end {
                return Err(format!("a macro in `{}` hides an array", self.code.text(span)));
            }
            text.push(&self.code.phrase(Span::new(copied, hole.span.start)));
            text.push(&frame.fill(&hole.filling)?);
            copied = hole.span.end;
        }
        text.push(&self.code.phrase(Span::new(copied, span.end)));
        Ok(text)
    }

    /// The bounds of a temporary with one element for each iteration.
    pub(super) fn bounds_of(&self, frame: &Frame) -> Expanded<Vec<Phrase>> {
        let range = |counter: &Counter| {
            let (first, last) = (&counter.span.0.phrase(), &counter.span.1.phrase());
            match counter.axis.stride.value() {
                Some(0..) => Ok(Phrase::fill("{}:{}", &[first, last])),
                Some(_) => Ok(Phrase::fill("{}:{}", &[last, first])),
                None => (self.names.need(&["min", "max", "int"])).map(|()| {
                    let convert = |bound| Phrase::fill(if self.is_wide { "int({},8)" } else { "int({})" }, &[bound]);
                    let (first, last) = (&convert(first), &convert(last));
                    Phrase::fill("min({},{}):max({},{})", &[first, last, first, last])
                }),
            }
        };
        frame.counters().map(range).collect()
    }
}
