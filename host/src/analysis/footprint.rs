//! The elements that loops touch, as polynomials of their indices. Unlike the dependence test, which must prove that
//! nothing can happen, this states only what surely does.

use std::collections::BTreeSet;
use std::rc::Rc;

use accomp_grammar::{Text, is_in_word};

use super::effects::{Access, Collector, Mode, Part, Reference, Step};
use super::polynomial::{Atom, Polynomial};
use super::values::Values;
use crate::facts::{Facts, Variable};
use crate::tree::symbols::{Dimension, Type};
use crate::tree::{Binary, Counter, Expr, ExprKind, Stmt, StmtKind, Unary};

const MAX_SAMPLED_LOOPS: usize = 4;

/// What becomes of a named constant or a macro.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constants {
    /// Its value, for comparing.
    Folded,
    /// Its name, for text that stays right when the value changes.
    Named,
}

pub struct Footprint<'f> {
    facts: &'f Facts<'f>,
    constants: Constants,
    changing: Rc<Changing>,
    /// By the number of the atom.
    names: Vec<String>,
    /// By the number of the index.
    loops: Vec<Run>,
    /// The numbers of the loops around the statement at hand.
    open: Vec<usize>,
    values: Values,
    pub elements: Vec<Element>,
}

/// The variables that are assigned, and those of which any part is.
struct Changing(BTreeSet<Variable>, BTreeSet<Variable>);

type Pick = fn(&[Option<Polynomial>]) -> Option<&Option<Polynomial>>;

struct Run {
    index: Variable,
    step: Option<i64>,
    /// The least and the greatest value, if the index takes both.
    extent: Option<(Polynomial, Polynomial)>,
    /// The first value and the last of a loop that counts up by one. They may depend on outer indices.
    ends: Option<(Polynomial, Polynomial)>,
}

/// An access to a part of a variable, or of what it points to.
pub struct Element {
    pub access: Access,
    /// Those before the first member. Empty where the part is not known.
    pub subscripts: Vec<Option<Polynomial>>,
    /// The subscripts alone say which part it is, and lead through no further pointer.
    pub is_flat: bool,
    pub has_member: bool,
    /// Every iteration of the loops around it makes it.
    pub is_certain: bool,
    /// The numbers of those loops, outermost first.
    loops: Vec<usize>,
}

impl<'f> Footprint<'f> {
    /// A variable counts as invariant if `scope`, which holds `statements`, does not change it.
    pub fn of(facts: &'f Facts<'f>, statements: &[Stmt], scope: &[Stmt], constants: Constants) -> Self {
        let changing = facts.summary(scope, || {
            let all = Collector::over(facts, scope).references.into_iter().map(|it| it.access);
            let writes = Vec::from_iter(all.filter(|it| it.mode != Mode::Read));
            let whole = writes.iter().filter(|it| it.part == Part::Whole).map(|it| it.variable.clone());
            Changing(whole.collect(), writes.into_iter().map(|it| it.variable).collect())
        });
        let (names, loops, open, values, elements) = Default::default();
        let mut footprint = Self { facts, constants, changing, names, loops, open, values, elements };
        let mut has_jump = false;
        statements.iter().for_each(|it| it.walk(&mut |inner| has_jump |= matches!(inner.kind, StmtKind::Jump(_))));
        footprint.walk(statements, !has_jump);
        footprint
    }

    fn walk(&mut self, statements: &[Stmt], is_certain: bool) {
        let outer = self.values.height();
        for statement in statements {
            let mut own = Collector::new(self.facts);
            own.own(statement);
            // Only the first condition of an `if` is always evaluated.
            let first_body = statement.bodies().first().map_or(usize::MAX, |body| body.span.start);
            for reference in own.references.iter().filter(|it| it.access.part != Part::Whole || it.takes_address) {
                self.add(reference, is_certain && reference.is_certain && reference.access.span.start < first_body);
            }
            let bound = self.assigned(statement);
            self.forget_written(statement);
            bound.into_iter().for_each(|(variable, value)| self.values.bind(variable, value));
            let inside = self.values.height();
            let counter = statement.as_loop().and_then(|found| found.counter());
            counter.into_iter().for_each(|counter| self.enter(counter));
            let always_runs = counter.is_some() || matches!(statement.kind, StmtKind::Block(_));
            statement.bodies().into_iter().for_each(|body| self.walk(&body.statements, is_certain && always_runs));
            self.values.truncate(inside);
            self.open.truncate(self.open.len() - usize::from(counter.is_some()));
        }
        self.values.truncate(outer);
    }

    fn add(&mut self, reference: &Reference, is_certain: bool) {
        let steps = match reference.steps.as_slice() {
            [Step::Follow(_), rest @ ..] => rest,
            all => all,
        };
        let is_known = !reference.takes_address && !steps.iter().any(|it| matches!(it, Step::Anywhere | Step::Bounds));
        let leading = steps.iter().take_while(|step| is_known && !matches!(step, Step::Member(_)));
        let lists = leading.filter_map(|step| if let Step::Subscripts(list) = step { Some(*list) } else { None });
        let mut subscripts: Vec<_> = lists.flatten().map(|subscript| self.polynomial(subscript)).collect();
        // `p->x` and `*p` are in `p[0]`.
        let is_pointer = reference.access.variable.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Pointer(_)));
        if is_pointer
            && is_known
            && matches!(reference.steps[..], [Step::Follow(_)] | [Step::Follow(_), Step::Member(_), ..])
        {
            subscripts.push(Some(0.into()));
        }
        self.elements.push(Element {
            access: reference.access.clone(),
            subscripts,
            is_flat: !steps.iter().any(|step| matches!(step, Step::Follow(_))),
            has_member: steps.iter().any(|step| matches!(step, Step::Member(_))),
            is_certain,
            loops: self.open.clone(),
        });
    }

    /// The integer temporaries that a statement sets.
    fn assigned(&mut self, statement: &Stmt) -> Vec<(Variable, Option<Polynomial>)> {
        let assignments = match &statement.kind {
            StmtKind::Expression(expr) => std::slice::from_ref(expr),
            StmtKind::Declaration(all) => all,
            _ => &[],
        };
        let bind = |assignment: &Expr| {
            let ExprKind::Assign { target, operator: None, value } = &assignment.kind else { return None };
            let ExprKind::Name(name) = &target.kind else { return None };
            Some((self.integer(name, target.span.start)?, self.polynomial(value)))
        };
        assignments.iter().filter_map(bind).collect()
    }

    fn forget_written(&mut self, statement: &Stmt) {
        if self.values.height() > 0 {
            let found = Collector::over(self.facts, std::slice::from_ref(statement));
            for write in found.references.iter().filter(|it| it.access.mode != Mode::Read) {
                self.values.forget(&write.access.variable);
            }
        }
    }

    fn enter(&mut self, counter: &Counter) {
        let step = counter.step.as_ref().map_or(Some(1), |step| self.facts.constant(step));
        let mut ends = || {
            let step = step.filter(|step| matches!(step, 1 | -1))?;
            let (first, limit) = (self.polynomial(&counter.first)?, self.polynomial(&counter.limit)?);
            Some((first, limit.minus(&if counter.inclusive { 0 } else { step }.into())?))
        };
        let (ends, index) = (ends(), self.facts.variable(&counter.index.text, counter.index.span.start));
        let extent = ends.clone().filter(|(first, last)| first.is_invariant() && last.is_invariant());
        let extent = extent.map(|(first, last)| if step == Some(1) { (first, last) } else { (last, first) });
        self.open.push(self.loops.len());
        self.values.bind(index.clone(), Some(Atom::Index { number: self.loops.len(), is_second: false }.into()));
        self.loops.push(Run { index, step, extent, ends: ends.filter(|_| step == Some(1)) });
    }

    fn integer(&self, name: &str, offset: usize) -> Option<Variable> {
        Some(self.facts.variable(name, offset))
            .filter(|it| it.symbol.as_ref().is_some_and(|symbol| matches!(symbol.ty, Type::Integer)))
    }

    fn polynomial(&mut self, expr: &Expr) -> Option<Polynomial> {
        if let Some(value) = self.facts.constant(expr) {
            let text = Text { text: expr.span.of(self.facts.source).to_owned(), span: expr.span };
            let is_word = text.text.chars().all(|it| it.is_alphanumeric() || it == '_');
            match self.constants {
                Constants::Named if !is_word => {}
                Constants::Named if !text.text.starts_with(|it: char| it.is_ascii_digit()) => {
                    return (self.facts.integer(&text) == Some(value)).then(|| self.atom(&text.text));
                }
                _ => return Some(value.into()),
            }
        }
        match &expr.kind {
            ExprKind::Parentheses(inner) | ExprKind::Unary { operator: Unary::Plus, operand: inner } => {
                self.polynomial(inner)
            }
            ExprKind::Unary { operator: Unary::Negate, operand } => self.polynomial(operand)?.negated(),
            ExprKind::Binary { operator, left, right } => {
                let (left, right) = (self.polynomial(left)?, self.polynomial(right)?);
                match operator {
                    Binary::Add => left.plus(&right),
                    Binary::Subtract => left.minus(&right),
                    Binary::Multiply => left.times(&right),
                    _ => None,
                }
            }
            ExprKind::Name(name) => {
                let variable = self.integer(name, expr.span.start)?;
                match self.values.get(&variable) {
                    Some(value) => value,
                    None if self.changing.0.contains(&variable) => None,
                    None => Some(self.atom(name)),
                }
            }
            ExprKind::Member { .. } if self.constants == Constants::Named => {
                let name = expr.base_name()?;
                let text = expr.span.of(self.facts.source);
                let is_plain = text.starts_with(name) && text.chars().all(|it| is_in_word(it) || "%.->".contains(it));
                let is_invariant = !self.changing.1.contains(&self.facts.variable(name, expr.span.start));
                (is_plain && is_invariant).then(|| self.atom(text))
            }
            ExprKind::Call { callee, arguments } if self.constants == Constants::Folded => {
                self.declared_size(callee, arguments).map(Into::into)
            }
            _ => None,
        }
    }

    /// The value of Fortran's `size(a)` or `size(a, d)` for one dimension whose bounds are constants of this file.
    fn declared_size(&self, callee: &Expr, arguments: &[Expr]) -> Option<i64> {
        let (facts, offset) = (self.facts, callee.span.start);
        let (ExprKind::Name(function), [Expr { kind: ExprKind::Name(array), .. }, rest @ ..]) =
            (&callee.kind, arguments)
        else {
            return None;
        };
        if !facts.language.is_fortran()
            || !function.eq_ignore_ascii_case("size")
            || facts.hides_intrinsic("size", offset)
        {
            return None;
        }
        let array = facts.variable(array, offset);
        let Type::Array { dimensions, .. } = &array.declared_at.and(array.symbol.as_ref())?.ty else { return None };
        let dimension = match (rest, &dimensions[..]) {
            ([], [only]) => only,
            ([number], _) => dimensions.get(usize::try_from(facts.constant(number)?).ok()?.checked_sub(1)?)?,
            _ => return None,
        };
        let Dimension::Explicit { first, last } = dimension else { return None };
        let first = first.as_ref().map_or(Some(1), |it| facts.constant(&it.value))?;
        Some(facts.constant(&last.value)?.checked_sub(first)?.checked_add(1)?.max(0))
    }

    fn atom(&mut self, name: &str) -> Polynomial {
        let key = self.facts.language.key(name);
        let known = self.names.iter().position(|known| *known == key);
        self.names.extend(known.is_none().then(|| key.into_owned()));
        Atom::Invariant(known.unwrap_or(self.names.len() - 1)).into()
    }

    /// The value of a bound in a clause.
    pub fn bound(&mut self, text: &Text) -> Option<Polynomial> {
        self.polynomial(&self.facts.arithmetic(text)?)
    }

    /// The least and the greatest value of a subscript. Invariants, which are sizes, are taken not to be negative.
    pub fn extent(&self, subscript: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        let (mut low, mut high) = (subscript.clone(), subscript.clone());
        for atom in subscript.atoms().collect::<BTreeSet<_>>() {
            let Atom::Index { number, .. } = atom else { continue };
            let (least, greatest) = self.loops.get(number)?.extent.as_ref()?;
            let factor = Some(subscript.split(atom)?.0).filter(Polynomial::is_invariant)?;
            let (for_low, for_high) = match factor.terms().map(|(_, it)| it > 0).collect::<BTreeSet<_>>() {
                signs if signs.len() > 1 => return None,
                signs if signs.contains(&true) => (least, greatest),
                _ => (greatest, least),
            };
            (low, high) = (low.with(atom, for_low)?, high.with(atom, for_high)?);
        }
        Some((low, high))
    }

    /// The subscripts of an element `distance` iterations later in the loop over `index`, if they are others then.
    pub fn shifted(&self, element: &Element, index: &Variable, distance: i64) -> Option<Vec<Option<Polynomial>>> {
        let (number, run) = self.loops.iter().enumerate().find(|(_, run)| run.index == *index)?;
        let length = run.extent.as_ref().and_then(|(least, greatest)| greatest.minus(least)?.constant());
        let atom = Atom::Index { number, is_second: false };
        let later = Polynomial::from(atom).plus(&run.step?.checked_mul(distance)?.into())?;
        let shifted = element.subscripts.iter().map(|it| it.as_ref()?.with(atom, &later).map(Some));
        let is_far_enough = length.is_none_or(|length| length >= distance.abs());
        shifted.collect::<Option<Vec<_>>>().filter(|it| is_far_enough && *it != element.subscripts)
    }

    /// The indices and the subscripts of an access in the first `count` iterations of each loop around it. A loop whose
    /// limit grows with a size is taken to have that many. None unless the loops' starts and the subscripts are numbers then.
    pub fn first_places(&self, element: &Element, count: i64) -> Option<Vec<(Vec<i64>, Vec<i64>)>> {
        let at = |value: &Polynomial, indices: &[i64]| {
            let mut known = element.loops.iter().zip(indices);
            known.try_fold(value.clone(), |it, (&number, &index)| {
                it.with(Atom::Index { number, is_second: false }, &index.into())
            })
        };
        let mut points = vec![Vec::new()];
        for &number in &element.loops {
            let (first, last) =
                self.loops[number].ends.as_ref().filter(|_| element.loops.len() <= MAX_SAMPLED_LOOPS)?;
            let mut inner = Vec::new();
            for outer in &points {
                let (first, last) = (at(first, outer)?.constant()?, at(last, outer)?);
                last.varying_terms().all(|(_, factor)| factor > 0).then_some(())?;
                let last = last.constant().unwrap_or(i64::MAX).min(first.checked_add(count - 1)?);
                inner.extend((first..=last).map(|index| [&outer[..], &[index]].concat()));
            }
            points = inner;
        }
        let place = |indices: Vec<i64>| {
            let subscripts = element.subscripts.iter().map(|it| at(it.as_ref()?, &indices)?.constant());
            Some((indices.clone(), subscripts.collect::<Option<_>>()?))
        };
        points.into_iter().map(place).collect()
    }

    /// `[first:length]`, for all that is touched behind a C pointer.
    pub fn section(&self, pointer: &Variable) -> Option<(String, String)> {
        let (low, high) = self.hull(pointer, <[_]>::first)?;
        Some((self.spell(&low), self.spell(&high.minus(&low)?.plus(&1.into())?)))
    }

    /// `first:last`, for all that is touched of a Fortran array, in its last dimension.
    pub fn columns(&self, array: &Variable) -> Option<(String, String)> {
        self.hull(array, <[_]>::last).map(|(low, high)| (self.spell(&low), self.spell(&high)))
    }

    /// The least and the greatest of one subscript. An access that may not happen may also be out of bounds, so it has to
    /// lie between those that do.
    fn hull(&self, variable: &Variable, pick: Pick) -> Option<(Polynomial, Polynomial)> {
        let extent = |it: &Element| self.extent(pick(&it.subscripts).filter(|_| it.is_flat)?.as_ref()?);
        let own = |is_certain: bool| {
            self.elements
                .iter()
                .filter(move |it| it.access.variable == *variable && it.is_certain == is_certain)
                .map(extent)
        };
        let mut certain = own(true);
        let (mut low, mut high) = certain.next()??;
        for extent in certain {
            let (other_low, other_high) = extent?;
            low = if is_at_most(&low, &other_low)? { low } else { other_low };
            high = if is_at_most(&high, &other_high)? { other_high } else { high };
        }
        let is_inside = |(first, last): (Polynomial, Polynomial)| {
            is_at_most(&low, &first) == Some(true) && is_at_most(&last, &high) == Some(true)
        };
        own(false).all(|it| it.is_some_and(is_inside)).then_some((low, high))
    }

    pub fn spell(&self, value: &Polynomial) -> String {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|&(atoms, coefficient)| (coefficient < 0, std::cmp::Reverse(atoms.len())));
        let mut text = String::new();
        for (atoms, coefficient) in terms {
            let names = atoms.iter().filter_map(|atom| match atom {
                Atom::Invariant(number) => self.names.get(*number).cloned(),
                Atom::Index { .. } | Atom::Slack(_) => None,
            });
            let size = coefficient.unsigned_abs();
            let factors: Vec<String> =
                (size != 1 || atoms.is_empty()).then(|| size.to_string()).into_iter().chain(names).collect();
            text += if coefficient < 0 {
                "-"
            } else if text.is_empty() {
                ""
            } else {
                "+"
            };
            text += &factors.join("*");
        }
        if text.is_empty() { "0".to_owned() } else { text }
    }
}

/// Known only if no terms of the difference pull in opposite directions.
fn is_at_most(left: &Polynomial, right: &Polynomial) -> Option<bool> {
    let difference = right.minus(left)?;
    // A size is at least one, so each positive term outweighs its share of a negative constant.
    let is_not_negative = |value: &Polynomial| {
        value.terms().all(|(atoms, coefficient)| atoms.is_empty() || coefficient > 0)
            && value.terms().map(|(_, coefficient)| i128::from(coefficient)).sum::<i128>() >= 0
    };
    if is_not_negative(&difference) { Some(true) } else { is_not_negative(&difference.negated()?).then_some(false) }
}
