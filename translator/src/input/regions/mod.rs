//! Pairs directives with their end directives and their statements, and nests them.

mod located;
mod metadirectives;
mod place;
mod stand_in;

use accomp_grammar::syntax::{Association, ClauseKind, Directive, Leaf};
use accomp_grammar::{Span, words};
use accomp_host::facts::Facts;
use accomp_host::tree::{Stmt, StmtKind};
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{self, MAX_NESTING};
pub use located::Located;
pub use metadirectives::resolve_metadirectives;
pub use place::Place;
pub use stand_in::StandIn;

/// A directive and all that it encloses.
#[derive(Debug)]
pub struct Construct<'a> {
    pub directive: &'a Located,
    pub end: Option<&'a Located>,
    pub place: Option<Place<'a>>,
    /// It is all that a C data construct governs, with no braces around it, or it follows a label.
    pub is_unbraced_body: bool,
    /// What the directive governs.
    pub statements: &'a [Stmt],
    /// From the directive to its last statement or its end directive.
    pub extent: Span,
    pub children: Vec<Construct<'a>>,
    /// Why the directive does not fit the code around it.
    pub fault: Option<Diagnostic>,
}

impl<'a> Construct<'a> {
    fn new(directive: &'a Located, place: Option<Place<'a>>) -> Self {
        let extent = directive.position();
        Self {
            directive,
            end: None,
            place,
            is_unbraced_body: false,
            statements: &[],
            extent,
            children: Vec::new(),
            fault: None,
        }
    }

    /// A directive in a macro definition, as if it stood before `statements`.
    pub fn detached(directive: &'a Located, statements: &'a [Stmt]) -> Self {
        Self { statements, ..Self::new(directive, None) }
    }

    pub fn syntax(&self) -> &'a Directive {
        &self.directive.syntax
    }

    /// This construct and all inside it, in source order.
    pub fn all(&self) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(construct) = pending.pop() {
            found.push(construct);
            pending.extend(construct.children.iter().rev());
        }
        found
    }

    /// Every directive of this construct and of those inside it, end directives included.
    pub fn directives(&self) -> impl Iterator<Item = &'a Located> {
        self.all().into_iter().flat_map(|construct| [Some(construct.directive), construct.end]).flatten()
    }

    /// What is wrong with the directives of some constructs, and with their places.
    pub fn faults(constructs: &[&Self]) -> Vec<Diagnostic> {
        let directives = constructs.iter().flat_map(|it| [Some(it.directive), it.end]).flatten();
        let misfits = constructs.iter().filter_map(|it| it.fault.as_ref().filter(|_| it.directive.error.is_none()));
        directives.filter_map(|it| it.error.as_ref()).chain(misfits).cloned().collect()
    }

    fn fail(&mut self, code: Code, message: String) {
        self.fault.get_or_insert_with(|| Diagnostic::new(code, self.directive.focus(), message));
    }
}

/// The outermost constructs that the directives of one model form.
pub fn nest<'a>(facts: &Facts<'a>, directives: impl IntoIterator<Item = &'a Located>) -> Vec<Construct<'a>> {
    let mut nester = Nester { facts, open: Vec::new(), outermost: Vec::new() };
    let directives = Vec::from_iter(directives);
    for (position, directive) in directives.iter().enumerate() {
        nester.read(directive, &directives[position + 1..]);
    }
    while !nester.open.is_empty() {
        nester.close();
    }
    nester.outermost
}

struct Nester<'f, 'a> {
    facts: &'f Facts<'a>,
    open: Vec<Open<'a>>,
    outermost: Vec<Construct<'a>>,
}

struct Open<'a> {
    construct: Construct<'a>,
    /// The construct is over at this offset at the latest.
    limit: usize,
    needs_end: bool,
}

impl<'a> Nester<'_, 'a> {
    fn read(&mut self, directive: &'a Located, later: &[&Located]) {
        let place = Place::of(self.facts, directive.position());
        while let Some(open) = self.open.last_mut().filter(|open| open.limit <= directive.position().start) {
            let is_own_end = !open.needs_end && is_optional_end(&open.construct, directive, place);
            if is_own_end {
                return self.close_with(directive);
            }
            self.close();
        }
        if directive.syntax.is_end { self.read_end(directive, place) } else { self.begin(directive, place, later) }
    }

    fn begin(&mut self, directive: &'a Located, place: Option<Place<'a>>, later: &[&Located]) {
        let mut construct = Construct::new(directive, place);
        let association = directive.syntax.association();
        self.check_gap(&mut construct);
        construct.is_unbraced_body = self.open.last().is_some_and(|open| {
            let outer = &open.construct;
            [Leaf::Data, Leaf::HostData, Leaf::TargetData].iter().any(|&leaf| outer.syntax().has(leaf))
                && !self.facts.language.is_fortran()
                && outer.statements.first().is_some_and(|it| it.span.start >= directive.position().end)
        });
        let before = Span::new(0, directive.position().start).of(self.facts.source);
        construct.is_unbraced_body |= !self.facts.language.is_fortran() && before.trim_end().ends_with(':');
        if self.open.len() >= MAX_NESTING {
            construct.fault = Some(limits::too_deep("constructs", directive.focus()));
            return self.attach(construct);
        }
        if association == Association::Standalone {
            return self.attach(construct);
        }
        if association == Association::Block
            && self.facts.language.is_fortran()
            && !self.ends_with_block(&construct, later)
        {
            let procedure = self.facts.procedure_at(construct.extent.start);
            let limit = procedure.map_or(usize::MAX, |procedure| procedure.body.span.end);
            return self.open.push(Open { construct, limit, needs_end: true });
        }
        let is_pair = self.facts.language.is_fortran() && directive.syntax.clause(ClauseKind::Capture).is_some();
        let statements = place.and_then(|place| place.following(if is_pair { 2 } else { 1 })).unwrap_or_default();
        match statements.last() {
            Some(last) if association != Association::Loop || last.as_loop().is_some() => {
                construct.statements = statements;
                construct.extent.end = last.span.end;
            }
            _ => {
                let wanted = if association == Association::Loop { "loop" } else { "statement" };
                construct
                    .fail(Code::MisplacedDirective, format!("`{}` is not followed by a {wanted}", directive.name()));
                construct.extent.end = statements.last().map_or(construct.extent.end, |last| last.span.end);
            }
        }
        self.open.push(Open { limit: construct.extent.end, construct, needs_end: false });
    }

    /// Whether a Fortran construct stands on a `block` and has no end directive further on. It then needs none.
    fn ends_with_block(&self, construct: &Construct, later: &[&Located]) -> bool {
        let Some((place, [first])) = construct.place.and_then(|place| Some((place, place.following(1)?))) else {
            return false;
        };
        let text = first.span.of(self.facts.source).to_ascii_lowercase();
        let is_block = matches!(first.kind, StmtKind::Block(_))
            && words(text.lines().last().unwrap_or_default()).take(2).any(|it| it.ends_with("block"));
        let is_alike = |it: &Directive| it.association() == Association::Block && closes(it, construct.syntax());
        let awaiting = self.open.iter().filter(|open| {
            let shares_body = open.construct.place.is_some_and(|it| std::ptr::eq(it.body, place.body));
            open.needs_end && shares_body && is_alike(open.construct.syntax())
        });
        let rest = later.iter().take_while(|it| it.position().start < place.body.span.end);
        let mut depths =
            rest.filter(|it| it.position().start >= first.span.end && is_alike(&it.syntax)).scan(0, |depth, it| {
                *depth += if it.syntax.is_end { -1 } else { 1 };
                Some(*depth)
            });
        let awaited = awaiting.count();
        is_block && depths.all(|depth: isize| depth >= 0 || depth.unsigned_abs() <= awaited)
    }

    /// Between a directive and its statement, only what governs that statement too may stand.
    fn check_gap(&self, construct: &mut Construct) {
        let Some(Open { construct: outer, needs_end: false, .. }) = self.open.last() else { return };
        let in_gap = outer.statements.first().is_some_and(|first| construct.extent.end <= first.span.start);
        let syntax = construct.syntax();
        let fits =
            outer.syntax().association() == Association::Block && syntax.association() != Association::Standalone;
        let transforms = syntax.has(Leaf::Tile) || syntax.has(Leaf::OtherLoop);
        if in_gap && !fits && !transforms && !syntax.has(Leaf::Cache) {
            let (inner, outer) = (construct.directive.name(), outer.directive.name());
            construct.fail(Code::MisplacedDirective, format!("`{inner}` stands between `{outer}` and its statement"));
        }
    }

    fn read_end(&mut self, end: &'a Located, place: Option<Place<'a>>) {
        let opener = self.open.iter().rposition(|open| open.needs_end && closes(&end.syntax, open.construct.syntax()));
        let Some(opener) = opener else {
            let mut stray = Construct::new(end, place);
            // The two ends of a `declare target` range stand on their own.
            if end.syntax.association() != Association::Standalone {
                stray.fail(Code::UnmatchedEnd, format!("`{}` closes nothing", end.name()));
            }
            return self.attach(stray);
        };
        while self.open.len() > opener + 1 {
            self.close();
        }
        let construct = &mut self.open[opener].construct;
        match construct.place.zip(place).and_then(|(start, end)| start.until(end)) {
            Some(statements) => construct.statements = statements,
            None => {
                let message =
                    format!("`{}` and its end directive are not in one block of code", construct.directive.name());
                construct.fail(Code::MisplacedDirective, message);
            }
        }
        self.close_with(end);
    }

    fn close_with(&mut self, end: &'a Located) {
        if let Some(open) = self.open.last_mut() {
            open.construct.end = Some(end);
            open.construct.extent.end = end.position().end;
        }
        self.close();
    }

    fn close(&mut self) {
        let Some(Open { mut construct, needs_end, .. }) = self.open.pop() else { return };
        if needs_end && construct.end.is_none() {
            construct.fail(Code::UnmatchedEnd, format!("`{}` has no end directive", construct.directive.name()));
        }
        construct.extent = construct.children.iter().fold(construct.extent, |extent, child| extent.to(child.extent));
        self.attach(construct);
    }

    fn attach(&mut self, construct: Construct<'a>) {
        match self.open.last_mut() {
            Some(parent) => parent.construct.children.push(construct),
            None => self.outermost.push(construct),
        }
    }
}

/// Whether `end` directly follows the statements of a loop or an atomic construct, and names it.
fn is_optional_end(construct: &Construct, end: &Located, place: Option<Place>) -> bool {
    let between = construct.place.zip(place).and_then(|(start, end)| start.until(end));
    let is_adjacent = between.is_some_and(|between| between.len() == construct.statements.len());
    let names_it = closes(&end.syntax, construct.syntax())
        && (end.syntax.leaves == construct.syntax().leaves || end.raw.model == accomp_grammar::Model::Acc);
    end.syntax.is_end && names_it && (is_adjacent || construct.fault.is_some())
}

/// Compilers compare only the first leaves, so `end parallel` also closes `parallel loop`.
fn closes(end: &Directive, start: &Directive) -> bool {
    end.leaves.first() == start.leaves.first()
}
