//! Random statements that keep to a scope.

use super::model::{Directive, Expr, INDICES, N, Operator, Stmt};
use super::scope::{Access, Accumulation, MODULUS, Place, Scope, View};

impl Scope<'_> {
    /// A few statements, the last of which leaves a trace.
    pub fn block(&mut self) -> Vec<Stmt> {
        let (dice, mut block) = (self.dice, vec![]);
        for percent in [50, 15] {
            block.extend(dice.maybe(percent, || self.statement()).into_iter().flatten());
        }
        block.extend(dice.maybe(60, || self.guarded()).flatten());
        block.extend(dice.maybe(if block.is_empty() { 100 } else { 75 }, || self.result()).flatten());
        block
    }

    /// Uses the array that may not exist.
    fn guarded(&self) -> Option<Stmt> {
        let mut inside = self.clone();
        let view = inside.views.iter_mut().find(|view| !view.is_usable)?;
        view.is_usable = true;
        Some(Stmt::If(Expr::Exists(view.array), inside.block(), vec![]))
    }

    pub fn statement(&mut self) -> Vec<Stmt> {
        match self.dice.roll(0..=11) {
            0..=3 => self.assign_scalar(),
            4..=6 if self.depth < INDICES.len() && self.dice.chance(80 - 25 * self.depth as i32) => vec![self.nest()],
            7 => vec![self.branch()],
            8 if self.has_array_syntax && self.dice.chance(40) => self.array_statement().into_iter().collect(),
            _ => self.result().into_iter().collect(),
        }
    }

    pub fn assign_scalar(&mut self) -> Vec<Stmt> {
        let Some(&scalar) = self.dice.any(&self.writable) else { return vec![] };
        let assignment = Stmt::Assign(Expr::Scalar(scalar), self.value());
        self.define(scalar);
        [assignment].into_iter().chain(self.pause()).collect()
    }

    /// Deep in a nest, pauses would take too long. The device that runs OpenACC has one thread, and needs none.
    pub fn pause(&self) -> Option<Stmt> {
        (!self.dialect.is_omp() && self.place != Place::Host && (1..=2).contains(&self.depth)).then_some(Stmt::Pause)
    }

    pub fn branch(&mut self) -> Stmt {
        let condition = self.condition();
        let (mut first, mut second) = (self.clone(), self.clone());
        let (mut then, mut otherwise) =
            (self.dice.part(|| first.block()), self.dice.maybe(40, || second.block()).unwrap_or_default());
        if let Some(&scalar) = self.dice.any(&self.writable).filter(|_| self.dice.chance(30)) {
            then.push(Stmt::Assign(Expr::Scalar(scalar), first.value()));
            otherwise.push(Stmt::Assign(Expr::Scalar(scalar), second.value()));
            self.define(scalar);
        }
        Stmt::If(condition, then, otherwise)
    }

    /// A statement whose effect outlasts the iteration.
    fn result(&self) -> Option<Stmt> {
        if self.dice.roll(0..=9) < 5 {
            self.contribution().or_else(|| self.store())
        } else {
            self.store().or_else(|| self.contribution())
        }
    }

    fn store(&self) -> Option<Stmt> {
        let view = self.view(|access| access != Access::Read)?;
        let target = self.element(view);
        Some(match view.access {
            Access::Atomic => self.atomic(target),
            _ if self.dice.chance(15) => Stmt::Update(target, Operator::Add, self.summand()),
            // A store that builds on the old value shows an iteration that runs twice.
            _ if self.dice.chance(60) => Stmt::Assign(target.clone(), self.value_from(target)),
            _ => Stmt::Assign(target, self.value()),
        })
    }

    fn contribution(&self) -> Option<Stmt> {
        let &(scalar, how) = self.dice.any(&self.accumulators)?;
        let target = Expr::Scalar(scalar);
        Some(match how {
            Accumulation::Atomic => self.atomic(target),
            Accumulation::Total => Stmt::Contribute(self.summand()),
            Accumulation::Flag => Stmt::If(self.condition(), vec![Stmt::Assign(target, Expr::Number(1))], vec![]),
            Accumulation::Reduction(operator) => {
                let value = if operator == Operator::Add { self.summand() } else { self.value() };
                match self.dice.roll(0..=3) {
                    0 if operator == Operator::Max => {
                        let is_greater = value.clone().with(Operator::Greater, target.clone());
                        Stmt::If(is_greater, vec![Stmt::Assign(target, value)], vec![])
                    }
                    1 => Stmt::Assign(target.clone(), value.with(operator, target)),
                    _ => Stmt::Update(target, operator, value),
                }
            }
        })
    }

    fn atomic(&self, target: Expr) -> Stmt {
        let update = Stmt::Update(target, Operator::Add, self.summand());
        Directive::new(self.dice.pick(["atomic", "atomic update"]), vec![]).on(update)
    }

    fn summand(&self) -> Expr {
        self.operand().modulo(97)
    }

    /// A Fortran assignment, `where` or reduction on sections, which may overlap.
    pub fn array_statement(&mut self) -> Option<Stmt> {
        let view = self.view(|access| access == Access::Write)?;
        let free = view.free_dimensions().count();
        let rank = self.dice.any(1..=free)?;
        let extent = self.dice.pick([Extent::Whole, Extent::Inner, Extent::Inner, Extent::Half]);
        let extent = if view.array.is_sectioned && extent == Extent::Whole { Extent::Inner } else { extent };
        let target = self.section(view, rank, extent);
        let operand = || {
            let conforms = |other: &&View| {
                other.is_usable
                    && other.access != Access::Atomic
                    && other.free_dimensions().count() >= rank
                    && !(other.array.is_sectioned && extent == Extent::Whole)
            };
            self.section(self.dice.any(self.views.iter().filter(conforms)).unwrap(), rank, extent)
        };
        let assignment = || {
            let second = if self.dice.chance(60) { operand() } else { self.operand() };
            let sum = Expr::Number(3).with(Operator::Multiply, operand()).with(Operator::Add, second).modulo(MODULUS);
            Stmt::Assign(target.clone(), self.dice.pick([sum.clone(), sum, operand(), self.operand()]))
        };
        match (self.dice.roll(0..=9), self.dice.any(&self.writable)) {
            (0 | 1, Some(&scalar)) => {
                let intrinsic = self.dice.pick(["sum", "maxval", "minval"]);
                let value = Expr::Intrinsic(intrinsic, Box::new(operand().modulo(MODULUS)));
                self.define(scalar);
                Some(Stmt::Assign(Expr::Scalar(scalar), value))
            }
            (2 | 3, _) => {
                let mask = operand().modulo(3).with(Operator::Greater, Expr::Number(0));
                let assignments = |count| (0..self.dice.roll(count)).map(|_| assignment()).collect();
                Some(Stmt::Where(mask, assignments(1..=2), assignments(0..=1)))
            }
            _ => Some(assignment()),
        }
    }

    fn section(&self, view: &View, rank: usize, extent: Extent) -> Expr {
        if extent == Extent::Whole && rank == view.array.rank && self.dice.chance(60) {
            return view.array.whole();
        }
        let mut ranged: Vec<usize> = view.free_dimensions().collect();
        while ranged.len() > rank {
            ranged.remove(self.dice.any(0..ranged.len()).unwrap());
        }
        let range = || {
            let shift = if view.array.is_sectioned { 0 } else { self.dice.pick([-1, 0, 0, 1]) };
            match extent {
                Extent::Whole => Expr::All,
                Extent::Inner if self.dice.chance(12) => N.by(Expr::Number(1), -1).plus(shift),
                Extent::Inner => Expr::Number(1).to(N).plus(shift),
                Extent::Half => Expr::Number(1).by(N, 2).plus(shift),
            }
        };
        let subscript = |dimension| if ranged.contains(&dimension) { range() } else { self.subscript(view, dimension) };
        Expr::Part(view.array, (0..view.array.rank).map(subscript).collect())
    }
}

/// How many elements a section has in each dimension.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Whole,
    Inner,
    Half,
}
