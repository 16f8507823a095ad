//! What code may touch at some point without a race, and random expressions made of that.
//!
//! No value is negative, and each is a remainder or a sum of small ones, so nothing overflows.

use super::dice::Dice;
use super::model::{Dialect, Expr, INDICES, N, Name, Operator};
use super::variables::{TEMPORARIES, Variable, WORK_ARRAYS};

pub const MODULUS: i32 = 1009;

#[derive(Clone)]
pub struct Scope<'d> {
    pub dice: &'d Dice,
    pub place: Place,
    pub dialect: Dialect,
    pub has_array_syntax: bool,
    pub calls_helper: bool,
    pub views: Vec<View>,
    /// A temporary that is not among them is dead.
    pub readable: Vec<Name>,
    pub writable: Vec<Name>,
    /// The scalars that all iterations contribute to, and none reads.
    pub accumulators: Vec<(Name, Accumulation)>,
    pub spare_arrays: Vec<Variable>,
    /// How many loops are open.
    pub depth: usize,
    /// How many of the three levels of parallelism are no longer to be had.
    pub levels_taken: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Host,
    Kernels,
    /// `serial`, `parallel num_gangs(1)`, or the inside of a gang loop.
    OneGang,
    /// Every gang of a `parallel` construct runs this code.
    AllGangs,
    /// A `parallel` construct that asserts no independence, so that the compiler has to keep the order.
    Unasserted,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Accumulation {
    Reduction(Operator),
    Atomic,
    /// Some iterations store the same constant.
    Flag,
    /// The case's total.
    Total,
}

/// The part of an array that an iteration may touch.
#[derive(Clone)]
pub struct View {
    pub array: Variable,
    /// The subscripts that set this iteration's part apart from those of the others.
    pub pins: Vec<Option<Expr>>,
    pub access: Access,
    /// The array is known to exist here.
    pub is_usable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

impl View {
    pub fn new(array: Variable, access: Access) -> Self {
        Self { array, pins: vec![None; array.rank], access, is_usable: array.exists.is_none() }
    }

    pub fn free_dimensions(&self) -> impl Iterator<Item = usize> {
        (0..self.array.rank).filter(|&dimension| self.pins[dimension].is_none())
    }
}

impl<'d> Scope<'d> {
    pub fn new(dice: &'d Dice, place: Place, dialect: Dialect) -> Self {
        Self {
            dice,
            place,
            dialect,
            has_array_syntax: dialect.is_fortran() && place != Place::Host,
            calls_helper: dice.chance(20),
            views: vec![],
            readable: vec![],
            writable: TEMPORARIES.to_vec(),
            accumulators: vec![],
            spare_arrays: WORK_ARRAYS.to_vec(),
            depth: 0,
            levels_taken: 0,
        }
    }

    pub fn define(&mut self, scalar: Name) {
        if !self.readable.contains(&scalar) {
            self.readable.push(scalar);
        }
    }

    pub fn is_dead(&self, scalar: Name) -> bool {
        TEMPORARIES.contains(&scalar) && !self.readable.contains(&scalar)
    }

    pub fn accumulate(&mut self, scalar: Name, may_be_atomic: bool) {
        let operator = self.dice.pick([Operator::Max, Operator::Min, Operator::Or, Operator::Xor]);
        let how = match self.dice.roll(0..=9) {
            // OpenMP counts stores of one value as a race too.
            0 if !self.dialect.is_omp() => Accumulation::Flag,
            1 | 2 if may_be_atomic => Accumulation::Atomic,
            3..=5 => Accumulation::Reduction(operator),
            _ => Accumulation::Reduction(Operator::Add),
        };
        self.readable.retain(|&other| other != scalar);
        self.writable.retain(|&other| other != scalar);
        self.accumulators.push((scalar, how));
    }

    /// Gives each value of `index` its own part of every array that is written.
    pub fn separate(&mut self, index: Name, may_be_atomic: bool) {
        let dice = self.dice;
        for view in self.views.iter_mut().filter(|view| view.access == Access::Write) {
            let dimension =
                if !dice.chance(25) { view.free_dimensions().next() } else { view.free_dimensions().last() };
            match dimension.filter(|_| !dice.chance(8)) {
                Some(dimension) => view.pins[dimension] = Some(near(dice, index, view.array)),
                None if may_be_atomic && dice.chance(30) => view.access = Access::Atomic,
                None => view.access = Access::Read,
            }
        }
    }

    pub fn view(&self, is_wanted: impl Fn(Access) -> bool) -> Option<&View> {
        let wanted = || self.views.iter().filter(|view| view.is_usable && is_wanted(view.access));
        // The latest private array should get its share of use, and so should one that was asked for.
        let is_special = |view: &&View| WORK_ARRAYS.contains(&view.array) || view.array.exists.is_some();
        let special = wanted().rfind(is_special).filter(|_| self.dice.roll(0..=9) < 4);
        special.or_else(|| self.dice.any(wanted()))
    }

    pub fn element(&self, view: &View) -> Expr {
        let subscript = |dimension| self.subscript(view, dimension);
        Expr::Part(view.array, (0..view.array.rank).map(subscript).collect())
    }

    pub fn subscript(&self, view: &View, dimension: usize) -> Expr {
        if let Some(pin) = &view.pins[dimension] {
            return pin.clone();
        }
        let open = &INDICES[..self.depth];
        let natural = open.get((self.depth + dimension).saturating_sub(view.array.rank)).copied();
        match (self.dice.roll(0..=11), natural, self.dice.any(&self.readable)) {
            (0, _, Some(scalar)) => within_bounds(Expr::Scalar(scalar)),
            (1..=3, Some(_), _) => near(self.dice, self.dice.any(open).unwrap(), view.array),
            (5.., Some(index), _) => near(self.dice, index, view.array),
            _ => self.dice.pick([Expr::Number(1), Expr::Number(3), N]),
        }
    }

    pub fn operand(&self) -> Expr {
        let operand = self.dice.part(|| self.plain_operand());
        if self.calls_helper && self.dice.chance(35) { Expr::Helper(Box::new(operand)) } else { operand }
    }

    fn plain_operand(&self) -> Expr {
        let found = match self.dice.roll(0..=9) {
            0 => self.dice.any(&INDICES[..self.depth]).map(|index| Expr::Scalar(index)),
            1 | 2 => self.readable.last().map(|scalar| Expr::Scalar(scalar)),
            3 => self.dice.any(&self.readable).map(|scalar| Expr::Scalar(scalar)),
            _ => None,
        };
        let element = || self.view(|access| access != Access::Atomic).map(|view| self.element(view));
        found.or_else(element).unwrap_or_else(|| Expr::Number(self.dice.roll(1..=99)))
    }

    pub fn value(&self) -> Expr {
        self.value_from(self.operand())
    }

    pub fn value_from(&self, first: Expr) -> Expr {
        let scaled = Expr::Number(self.dice.roll(2..=5)).with(Operator::Multiply, first);
        let terms = [100, 35].into_iter().filter_map(|percent| self.dice.maybe(percent, || self.operand()));
        terms.fold(scaled, |sum, term| sum.with(Operator::Add, term)).modulo(MODULUS)
    }

    pub fn condition(&self) -> Expr {
        self.operand().modulo(self.dice.roll(3..=5)).with(Operator::Greater, Expr::Number(self.dice.roll(0..=1)))
    }
}

/// A subscript that differs for each value of `index`.
fn near(dice: &Dice, index: Name, array: Variable) -> Expr {
    match dice.roll(0..=11) {
        0 => N.plus(1).with(Operator::Subtract, Expr::Scalar(index)),
        1..=3 if !array.is_sectioned => Expr::Scalar(index).plus(dice.pick([-1, 1])),
        _ => Expr::Scalar(index),
    }
}

/// Folds a value into `1..=n`.
pub fn within_bounds(value: Expr) -> Expr {
    value.with(Operator::Remainder, N).plus(1)
}
