//! Uses of a variable's data, and whether two of them surely meet.

use accomp_grammar::Span;
use accomp_grammar::syntax::{Designator, Subscript};
use accomp_host::analysis::{Collector, Constants, Footprint, Mode, Part, Polynomial, Reference, Step};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::{Expr, ExprKind, Stmt, StmtKind};

use crate::input::regions::Place;

/// No border of an array is taken to be wider.
const HALO: i64 = 8;

const TYPE_INQUIRIES: &str =
    "bit_size c_sizeof digits maxexponent minexponent precision radix range rank sizeof storage_size";

pub struct Touch {
    pub variable: Variable,
    pub span: Span,
    /// [`Mode::MayWrite`] for whatever is not understood.
    pub mode: Mode,
    pub portion: Portion,
}

pub enum Portion {
    Whole,
    Element,
    Section(Designator),
}

/// What some statements do to scalars, to arrays and to the data behind C pointers, in source order.
pub fn touches(facts: &Facts, statements: &[Stmt]) -> Vec<Touch> {
    // An `allocate` or a pointer assignment writes no data.
    let mut bindings = Vec::new();
    let binds = |it: &Stmt| {
        matches!(
            it.kind,
            StmtKind::Allocate(_) | StmtKind::Expression(Expr { kind: ExprKind::PointerAssign { .. }, .. })
        )
    };
    statements.iter().for_each(|outer| outer.walk(&mut |it| bindings.extend(binds(it).then_some(it.span))));
    let is_bound = |span: Span| {
        bindings.get(bindings.partition_point(|it| it.end <= span.start)).is_some_and(|it| it.contains(span))
    };
    let mut inquiries = Vec::new();
    statements.iter().for_each(|outer| outer.walk(&mut |it| inquiries.extend(inquiry_in(facts, it))));
    let is_inquired = |span: Span| {
        inquiries.get(inquiries.partition_point(|it| it.end <= span.start)).is_some_and(|it| it.contains(span))
    };
    let touch = |Reference { access, steps, .. }: Reference| {
        let attributes = &access.variable.symbol.as_ref().filter(|_| access.variable.is_data())?.attributes;
        let is_pointer_itself = match facts.shape(&access.variable) {
            Shape::Scalar | Shape::Array => false,
            Shape::Pointer => access.part != Part::Target,
            _ => return None,
        };
        if attributes.cuda
            || attributes.reference
            || (is_pointer_itself && access.mode == Mode::Read)
            || steps.iter().any(|it| matches!(it, Step::Bounds))
            || (access.mode == Mode::Read && (is_inquired(access.span) || is_asked_its_type(facts, access.span)))
        {
            return None;
        }
        let is_set_up = access.mode == Mode::Write && is_bound(access.span);
        let is_plain = !is_pointer_itself
            && !is_set_up
            && !access.is_loop_index
            && !steps.iter().any(|it| matches!(it, Step::Member(_)));
        let selectors = access.span.of(facts.source).get(access.variable.name.len()..);
        let is_whole =
            access.part == Part::Whole || selectors.is_some_and(|it| it.chars().all(|it| "(:, )".contains(it)));
        let portion = if is_whole { Portion::Whole } else { Portion::Element };
        let mode = if is_plain { access.mode } else { Mode::MayWrite };
        Some(Touch { variable: access.variable, span: access.span, mode, portion })
    };
    let mut all: Vec<Touch> = Collector::over(facts, statements).references.into_iter().filter_map(touch).collect();
    all.sort_by_key(|it| it.span.start);
    all
}

/// Whether it is the argument of an intrinsic function that tells of a type.
fn is_asked_its_type(facts: &Facts, span: Span) -> bool {
    let before = Span::new(0, span.start).of(facts.source).trim_end().strip_suffix('(').unwrap_or_default();
    let name = before.trim_end().rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
    facts.language.is_fortran()
        && TYPE_INQUIRIES.split(' ').any(|it| it.eq_ignore_ascii_case(name))
        && facts.shape(&facts.variable(name, span.start)) != Shape::Array
        && !facts.callee(name, span.start).is_defined
}

/// The part of a Fortran statement that asks for the type and the shape of what it names, and for no value.
fn inquiry_in(facts: &Facts, statement: &Stmt) -> Option<Span> {
    match &statement.kind {
        StmtKind::Allocate(objects) => objects.iter().find_map(|it| match &it.kind {
            ExprKind::Keyword { name, value } if name.eq_ignore_ascii_case("mold") => Some(value.span),
            _ => None,
        }),
        StmtKind::Other { .. } => {
            let mut words = accomp_grammar::words(statement.span.of(facts.source));
            let mut is_next = |wanted| words.next().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
            (is_next("inquire") && is_next("iolength")).then_some(statement.span)
        }
        _ => None,
    }
}

/// Whether a kernel only sets one place to a constant, which is how a program asks if the device shares the host's memory.
pub fn is_probe(facts: &Facts, statements: &[Stmt]) -> bool {
    let (target, value) = match statements {
        [Stmt { kind: StmtKind::Block(body), .. }] => return is_probe(facts, &body.statements),
        [Stmt { kind: StmtKind::Expression(Expr { kind: ExprKind::Assign { target, value, .. }, .. }), .. }] => {
            (target, value)
        }
        _ => return false,
    };
    let is_one_place = match &target.kind {
        ExprKind::Name(name) => facts.shape(&facts.variable(name, target.span.start)) == Shape::Scalar,
        _ => target
            .operands()
            .get(1..)
            .is_some_and(|all| !all.is_empty() && all.iter().all(|it| facts.constant(it).is_some())),
    };
    let spelling = value.span.of(facts.source).trim_matches('.').to_ascii_lowercase();
    is_one_place && (facts.constant(value).is_some() || matches!(spelling.as_str(), "true" | "false"))
}

impl Touch {
    fn is_whole(&self) -> bool {
        let is_open = |it: &Subscript| matches!(it, Subscript::Range { first: None, second: None, stride: None });
        match &self.portion {
            Portion::Whole => true,
            Portion::Element => false,
            Portion::Section(designator) => designator.own_subscripts().all(is_open),
        }
    }

    /// Whether it has some element in common with a later one in its procedure, given that sizes are not tiny.
    pub fn meets(&self, facts: &Facts, later: &Self) -> bool {
        if self.is_whole() || later.is_whole() {
            return true;
        }
        let statements = statements_over(facts, self.span.to(later.span));
        let mut footprint = Footprint::of(facts, statements, statements, Constants::Folded);
        let Some((own, others)) = self.ranges(facts, &mut footprint).zip(later.ranges(facts, &mut footprint)) else {
            return false;
        };
        let may_interleave = [self, later]
            .iter()
            .any(|it| matches!(it.portion, Portion::Element) && it.span.of(facts.source).contains('*'));
        let overlap = |((low, high), (other_low, other_high)): (&Range, &Range)| {
            let gaps = [other_low.minus(high)?.constant(), low.minus(other_high)?.constant()];
            let shifts = [other_low.minus(low)?.constant(), other_high.minus(high)?.constant()];
            let is_aligned = shifts.iter().flatten().any(|&shift| shift == 0 || !may_interleave);
            Some(is_aligned && gaps.iter().flatten().all(|&gap| gap <= 0))
        };
        // A section with fewer subscripts has all of the other dimensions.
        !own.is_empty() && !others.is_empty() && own.iter().zip(&others).all(|pair| overlap(pair) == Some(true))
    }

    /// Whether it takes in so much of each dimension that it meets any other such touch: more than a halo.
    pub fn is_broad(&self, facts: &Facts) -> bool {
        let mut around = Place::statements_around(facts, self.span).into_iter();
        let is_wide = |(low, high): &Range| high.minus(low).is_some_and(|it| it.constant().is_none_or(|it| it >= HALO));
        self.is_whole()
            || around.find(|it| it.as_loop().is_some()).map(std::slice::from_ref).is_some_and(|nest| {
                let ranges = self.ranges(facts, &mut Footprint::of(facts, nest, nest, Constants::Folded));
                ranges.is_some_and(|all| !all.is_empty() && all.iter().all(is_wide))
            })
    }

    fn ranges(&self, facts: &Facts, footprint: &mut Footprint) -> Option<Vec<Range>> {
        let Portion::Section(designator) = &self.portion else {
            let element = footprint
                .elements
                .iter()
                .find(|it| it.access.span == self.span && it.access.variable == self.variable)?;
            // A test inside a loop may leave out the very elements that matter.
            let is_guarded = !element.is_certain && self.mode == Mode::Write && is_under_test(facts, self.span);
            let extents = element.subscripts.iter().map(|it| footprint.extent(it.as_ref()?));
            return extents.collect::<Option<_>>().filter(|_| element.is_flat && !is_guarded);
        };
        let is_fortran = facts.language.is_fortran();
        let range = |subscript: &Subscript| match subscript {
            Subscript::Index(index) => footprint.bound(index).map(|it| (it.clone(), it)),
            Subscript::Range { first, second: Some(second), stride: None } => {
                let first = first.as_ref().map_or((!is_fortran).then(|| 0.into()), |it| footprint.bound(it))?;
                let second = footprint.bound(second)?;
                let last = if is_fortran { second } else { first.plus(&second)?.minus(&1.into())? };
                Some((first, last))
            }
            Subscript::Range { .. } => None,
        };
        designator.own_subscripts().map(range).collect()
    }
}

/// The least and the greatest value of a subscript.
type Range = (Polynomial, Polynomial);

fn is_under_test(facts: &Facts, span: Span) -> bool {
    let around = Place::statements_around(facts, span);
    let mut in_loops = around.iter().skip_while(|it| it.as_loop().is_none());
    in_loops.any(|it| matches!(it.kind, StmtKind::If(_) | StmtKind::Switch { .. }))
}

/// The statements that have a part of a span, in the innermost list that holds all of it.
fn statements_over<'a>(facts: &Facts<'a>, span: Span) -> &'a [Stmt] {
    let mut statements = facts.procedure_at(span.start).map_or(&[][..], |it| &it.body.statements);
    loop {
        statements = &statements[statements.partition_point(|it| it.span.end <= span.start)..];
        statements = &statements[..statements.partition_point(|it| it.span.start < span.end)];
        match statements {
            [only] if let Some(body) = only.body_at(span.start).filter(|it| it.span.contains(span)) => {
                statements = &body.statements;
            }
            _ => return statements,
        }
    }
}
