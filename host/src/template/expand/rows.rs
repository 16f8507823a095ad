//! What an expansion is made of.

use std::sync::Arc;

use accomp_grammar::{Span, words};

use super::{Machine, Request};
use crate::template::syntax::{self, Node, Template, quotes_sentinel};
use crate::template::value::Scope;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// A `#:if`, `#:elif`, `#:else` or `#:endif` that builds differ in.
    Test,
    /// A line of fypp's that leaves no text.
    Control,
    /// The start of a loop, a call or an include. It has the frame of what follows, which is new unless it is a loop.
    Open(usize),
    Close,
}

/// What one line of a template gives, at one of the times that it is read.
#[derive(Clone)]
pub struct Row {
    pub kind: Kind,
    pub template: Arc<Template>,
    /// With its continuation lines. None for a row that stands for no line.
    pub line: Option<Span>,
    pub text: String,
    /// Each `${...}$` and its kin, with the part of `text` that it gives.
    pub insets: Vec<(Span, Span)>,
    /// The call or include that it is read in, or 0.
    pub frame: usize,
    /// Tests that tell this time from the others in its frame: one for each loop around it.
    pub guards: Vec<String>,
    /// Its text is not known.
    pub is_unknown: bool,
    pub(super) scope: Scope,
}

pub struct Expansion {
    pub rows: Vec<Row>,
    /// It was cut short.
    pub is_too_long: bool,
    /// The file, and all that it includes.
    pub templates: Vec<Arc<Template>>,
}

impl Expansion {
    /// With no trace of the rows.
    pub fn text(&self) -> String {
        let with_text = self.rows.iter().filter(|row| matches!(row.kind, Kind::Text | Kind::Test));
        with_text.flat_map(|row| [row.text.as_str(), "\n"]).collect()
    }

    /// The macros and variables that may give a directive with this sentinel, directly or through others.
    pub fn makers_of(&self, sentinel: &str) -> Vec<&str> {
        let mut others = Vec::from_iter(self.templates.iter().flat_map(|it| it.definitions()));
        let (mut makers, mut count) = (Vec::new(), None);
        while count.replace(makers.len()) != Some(makers.len()) {
            let makes = |text: &str| {
                text.to_ascii_lowercase().contains(&format!("!${sentinel}"))
                    || quotes_sentinel(text, sentinel)
                    || words(text).any(|word| makers.contains(&word))
            };
            let found = Vec::from_iter(others.extract_if(.., |(_, text)| makes(text)).map(|(name, _)| name));
            makers.extend(found);
        }
        makers
    }
}

impl Row {
    pub fn source(&self) -> &str {
        self.line.unwrap_or_default().of(&self.template.text)
    }

    /// What each inset in its line gives, with the name around it and alone, and how that is spelt.
    pub fn spellings(&self) -> Vec<(String, String)> {
        let source = self.source();
        let nodes = source.contains('{').then(|| syntax::insets(source)).flatten().unwrap_or_default();
        let insets = Vec::from_iter(nodes.iter().filter(|it| !matches!(it, Node::Text(_))).map(Node::span));
        let (mut names, is_letter) = (Vec::<Span>::new(), |it: char| it.is_ascii_alphanumeric() || it == '_');
        for inset in &insets {
            let start = source[..inset.start].trim_end_matches(is_letter).len();
            let end = source.len() - source[inset.end..].trim_start_matches(is_letter).len();
            match names.last_mut().filter(|last| last.end >= start) {
                Some(last) => last.end = end,
                None => names.push(Span::new(start, end)),
            }
        }
        let spellings = names.into_iter().chain(insets).map(|it| it.of(source));
        spellings.filter_map(|it| Some((self.would_give(it).filter(|value| value != it)?, it.to_owned()))).collect()
    }

    /// What other lines of Fortran would give in its place.
    pub fn would_give(&self, lines: &str) -> Option<String> {
        if !lines.contains('{') {
            return Some(lines.to_owned());
        }
        let request = Request { include: &|_, _| None, defines: &[], trusts_settings: false, forced: &[] };
        let mut machine = Machine { scope: self.scope.clone(), ..Machine::new(&self.template, request) };
        machine.inline(lines).ok().map(|(text, _)| text)
    }
}
