//! Target syntax: what lowering asks the printer to write.

use accomp_grammar::syntax::{self, Clause, ClauseKind, Leaf};
use accomp_grammar::{Model, Span};

use super::case::Case;
use crate::input::regions::Located;

/// One line of output, before it is indented and wrapped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Directive(NewDirective),
    /// A host statement, or a brace, indented `depth` levels further than its place.
    Code {
        depth: usize,
        kind: CodeKind,
        text: String,
    },
    /// `#if ...` and the like, with the `#`. It starts in the first column.
    Preprocessor(String),
}

/// What later stages need to know of a line of code, so that none searches its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// The first line of Fortran's `block`.
    BlockStart,
    /// The store of an array statement that is written out as loops.
    Assignment,
    /// Fortran behind `!$`, which only a build with OpenMP sees.
    OnlyOpenmp,
    Other,
}

impl Line {
    pub fn is(&self, wanted: CodeKind) -> bool {
        matches!(self, Self::Code { kind, .. } if *kind == wanted)
    }

    pub fn directive_mut(&mut self) -> Option<&mut NewDirective> {
        if let Self::Directive(directive) = self { Some(directive) } else { None }
    }

    /// The code in it.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Directive(it) => it.clauses.iter().flat_map(|it| &it.items).map(|it| it.text.as_str()).collect(),
            Self::Code { text, .. } | Self::Preprocessor(text) => vec![text],
        }
    }

    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Directive(it) => it.clauses.iter_mut().flat_map(|it| &mut it.items).map(|it| &mut it.text).collect(),
            Self::Code { text, .. } | Self::Preprocessor(text) => vec![text],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewDirective {
    pub model: Model,
    pub is_end: bool,
    pub leaves: Vec<Leaf>,
    /// The directive's own parentheses come first, as a clause of kind [`ClauseKind::Argument`].
    pub clauses: Vec<NewClause>,
    /// How many levels further than its place it is indented, as the generated code around it is.
    pub depth: usize,
    /// This one takes over the lines, spacing and comments of the directive that it replaces.
    pub inherits_layout: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewClause {
    pub kind: ClauseKind,
    /// Written before a colon, joined by commas.
    pub modifiers: Vec<String>,
    pub items: Vec<NewItem>,
    /// The span of the source clause whose place this one takes. Without one, it goes last.
    pub origin: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewItem {
    pub text: String,
    /// The span of the source item. While the text is the same, its bytes stay as they are.
    pub origin: Option<Span>,
}

impl NewDirective {
    pub fn new(model: Model, leaves: &[Leaf], clauses: Vec<NewClause>) -> Self {
        Self { model, is_end: false, leaves: leaves.to_vec(), clauses, depth: 0, inherits_layout: false }
    }

    /// The end directive that goes with it.
    pub fn end(&self) -> Self {
        Self { is_end: true, ..Self::new(self.model, &self.leaves, Vec::new()) }
    }

    pub fn line(self) -> Line {
        Line::Directive(self)
    }

    /// The line that takes over the layout of the directive that it replaces.
    pub fn in_place(self) -> Line {
        Line::Directive(Self { inherits_layout: true, ..self })
    }
}

pub fn omp(leaves: &[Leaf], clauses: Vec<NewClause>) -> NewDirective {
    NewDirective::new(Model::Omp, leaves, clauses)
}

pub fn acc(leaves: &[Leaf], clauses: Vec<NewClause>) -> NewDirective {
    NewDirective::new(Model::Acc, leaves, clauses)
}

/// A clause that takes the place of nothing in the source.
pub fn clause(kind: ClauseKind, modifiers: &[&str], items: impl IntoIterator<Item = String>) -> NewClause {
    let items = items.into_iter().map(|text| NewItem { text, origin: None }).collect();
    NewClause { kind, modifiers: modifiers.iter().map(|&it| it.to_owned()).collect(), items, origin: None }
}

pub fn bare(kind: ClauseKind) -> NewClause {
    clause(kind, &[], [])
}

pub fn fixed(kind: ClauseKind, text: &str) -> NewClause {
    clause(kind, &[], [text.to_owned()])
}

/// Adds the items of `new` to the last clause like it, or else adds all of it. One without an origin joins any.
pub fn add_clause(clauses: &mut Vec<NewClause>, new: NewClause) {
    let takes_it = |it: &&mut NewClause| {
        it.kind == new.kind && it.modifiers == new.modifiers && (new.origin.is_none() || it.origin == new.origin)
    };
    match clauses.iter_mut().rfind(takes_it) {
        Some(clause) => clause.items.extend(new.items),
        None => clauses.push(new),
    }
}

pub fn code(depth: usize, text: impl Into<String>) -> Line {
    Line::Code { depth, kind: CodeKind::Other, text: text.into() }
}

pub fn indented(levels: usize, mut lines: Vec<Line>) -> Vec<Line> {
    for line in &mut lines {
        if let Line::Directive(NewDirective { depth, .. }) | Line::Code { depth, .. } = line {
            *depth += levels;
        }
    }
    lines
}

pub fn braced(lines: Vec<Line>) -> Vec<Line> {
    [vec![code(0, "{")], indented(1, lines), vec![code(0, "}")]].concat()
}

/// Opens a brace before the lines that precede a construct, and closes it after those that follow it.
pub fn brace(before: &mut Vec<Line>, after: &mut Vec<Line>) {
    before.insert(0, code(0, "{"));
    after.push(code(0, "}"));
}

/// The first and the last line of Fortran's `block`.
pub fn block(case: Case) -> (Line, Line) {
    (Line::Code { depth: 0, kind: CodeKind::BlockStart, text: case.apply("block") }, code(0, case.apply("end block")))
}

/// Lines for a place other than that of their source directive.
pub fn elsewhere(mut lines: Vec<Line>) -> Vec<Line> {
    for directive in lines.iter_mut().filter_map(Line::directive_mut) {
        directive.inherits_layout = false;
        for clause in &mut directive.clauses {
            clause.origin = None;
            clause.items.iter_mut().for_each(|item| item.origin = None);
        }
    }
    lines
}

/// Gives the source directive's layout to the first of the directives in its place.
pub fn first_in_place(mut lines: Vec<Line>) -> Vec<Line> {
    for (position, directive) in lines.iter_mut().filter_map(Line::directive_mut).enumerate() {
        directive.inherits_layout = position == 0 && directive.depth == 0;
    }
    lines
}

/// A directive as the printer would leave it unchanged.
pub fn restated(directive: &Located) -> NewDirective {
    let item = |item: &syntax::Item| {
        let text = match item {
            syntax::Item::Variable(designator) => designator.text.text.clone(),
            syntax::Item::Expression { label: None, value } => value.text.clone(),
            syntax::Item::Expression { label: Some(label), value } => format!("{}: {}", label.text, value.text),
        };
        NewItem { text, origin: Some(item.span()) }
    };
    let modifier = |it: &syntax::Modifier| {
        it.value.as_ref().map_or(it.name.text.clone(), |value| format!("{}({})", it.name.text, value.text))
    };
    let clause = |clause: &Clause| NewClause {
        kind: clause.kind,
        modifiers: clause.modifiers.iter().map(modifier).collect(),
        items: clause.items.iter().map(item).collect(),
        origin: Some(clause.span),
    };
    let syntax = &directive.syntax;
    let clauses = syntax.argument.iter().chain(&syntax.clauses).map(clause).collect();
    NewDirective { is_end: syntax.is_end, ..NewDirective::new(directive.raw.model, &syntax.leaves, clauses) }
}
