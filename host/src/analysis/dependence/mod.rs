//! Proves that the iterations of a loop do not depend on each other.

mod aliasing;
mod callees;
mod groups;
mod routes;
mod separation;
mod subscripts;
#[cfg(test)]
mod tests;
mod writes;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::{Span, Text};

use super::counting::miscount;
use super::effects::{Access, Call, Collector, Mode, Part, Reference, Step};
use super::flow::{always_writes, is_exposed_to_calls, is_live_after, jumps_out, reads_earlier_value};
use crate::facts::{Facts, Shape, Variable};
use crate::tree::symbols::Storage;
use crate::tree::{Counter, Jump, Loop, Stmt, StmtKind};
use aliasing::{Overlap, are_alike};
use callees::{Reads, first_stop, outside_reads};
use groups::Group;
use routes::Routes;
use separation::{Prover, Space};
use subscripts::{Touch, touches};
use writes::Writes;

/// Why a loop is not known to be parallel.
#[derive(Clone, Debug)]
pub struct Dependence {
    pub span: Span,
    /// Such as "`a` is written as `a(i)` and read as `a(i-1)`".
    pub reason: String,
}

impl Dependence {
    fn at(span: Span, reason: impl Into<String>) -> Self {
        Self { span, reason: reason.into() }
    }

    /// The reason is the variable's name and then `predicate`.
    fn on(access: &Access, predicate: &str) -> Self {
        let reason = format!("`{}` {predicate}", access.variable.name);
        Self { span: access.span, reason }
    }
}

/// Proves that the iterations of a counted loop can run in parallel.
///
/// That holds once its scalar temporaries are private, with their last value kept if it is used, and its scalar
/// reductions are declared.
pub fn independence(facts: &Facts, loop_statement: &Stmt, assumed_private: &[Variable]) -> Result<(), Dependence> {
    let Some((found, counter)) = loop_statement.as_loop().and_then(|it| Some((it, it.counter()?))) else {
        return Err(Dependence::at(loop_statement.span, "the number of iterations is not known when the loop starts"));
    };
    if let Some(flaw) = miscount(facts, counter) {
        return Err(Dependence::at(found.header, format!("the index `{}` {flaw}", counter.index.text)));
    }
    let body = &found.body.statements;
    let collected = Collector::over(facts, body);
    check_control(found, &collected)?;
    let callees = collected.calls.iter().map(|call| harmless(facts, call)).collect::<Result<Vec<_>, _>>()?;
    let writes = Writes::new(&collected, facts, body);
    let (mut touches, space) = touches(&writes, counter, body);
    let mut analysis = Analysis { facts, statement: loop_statement, body, writes, space, private: BTreeSet::new() };
    analysis.privatise(&collected.references, assumed_private)?;
    let index = facts.variable(&counter.index.text, counter.index.span.start);
    for (call, reads) in collected.calls.iter().zip(callees) {
        analysis.check_callee(&call.name, &reads, &index)?;
        let anywhere = |reference| Touch { reference, subscripts: Vec::new(), entered: Vec::new() };
        touches.extend(reads.references.into_iter().map(anywhere));
    }
    analysis.check_header(counter, &index)?;
    touches.retain(|it| !assumed_private.contains(&it.reference.access.variable));
    analysis.check_pairs(&touches)
}

fn check_control(found: &Loop, collected: &Collector) -> Result<(), Dependence> {
    let is_own = |name: &String| found.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let only_continues =
        |it: &&Stmt| matches!(&it.kind, StmtKind::Jump(Jump::Continue(name)) if name.as_ref().is_none_or(is_own));
    let body = &found.body.statements;
    if let Some(exit) = jumps_out(body).into_iter().find(|it| !only_continues(it)).or_else(|| first_stop(body)) {
        return Err(Dependence::at(exit.span, "the loop may end early"));
    }
    if let Some(&span) = collected.opaque.first() {
        return Err(Dependence::at(span, "this statement could not be read"));
    }
    collected
        .nameless
        .first()
        .map_or(Ok(()), |&span| Err(Dependence::at(span, "this has side effects, whose order may matter")))
}

fn harmless<'a>(facts: &'a Facts<'a>, call: &Call) -> Result<Reads<'a>, Dependence> {
    let reason = || format!("`{}` is called, and may have side effects", call.name.text);
    outside_reads(facts, call).ok_or_else(|| Dependence::at(call.name.span, reason()))
}

struct Analysis<'a> {
    facts: &'a Facts<'a>,
    statement: &'a Stmt,
    body: &'a [Stmt],
    writes: Writes<'a, 'a>,
    space: Space,
    /// The variables of which each iteration can have its own.
    private: BTreeSet<Variable>,
}

impl Analysis<'_> {
    fn privatise(&mut self, references: &[Reference], assumed: &[Variable]) -> Result<(), Dependence> {
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        references.iter().for_each(|it| uses.entry(&it.access.variable).or_default().push(&it.access));
        self.private.extend(assumed.iter().cloned());
        for write in self.writes.references.iter().filter(|it| !it.is_indirect()).map(|it| &it.access) {
            let variable = &write.variable;
            let Some(accesses) = uses.remove(variable).filter(|_| !assumed.contains(variable)) else { continue };
            let symbol = variable.symbol.as_ref();
            let is_plain_local = symbol.is_some_and(|it| it.storage == Storage::Local && !it.attributes.reference);
            let shape = self.facts.shape(variable);
            // Such as a variable whose type is a template parameter.
            let acts_as_scalar =
                shape == Shape::Unknown && variable.is_data() && accesses.iter().all(|it| it.part == Part::Whole);
            let is_scalar = (matches!(shape, Shape::Scalar | Shape::Pointer) || acts_as_scalar)
                && (self.facts.language.is_fortran()
                    || !symbol.is_some_and(|it| it.attributes.reference && it.storage == Storage::Local));
            if is_plain_local && variable.is_declared_in(self.statement.span) {
                self.private.insert(variable.clone());
            } else if is_scalar || write.is_loop_index {
                self.check_scalar(write, &accesses)?;
                self.private.insert(variable.clone());
            }
        }
        Ok(())
    }

    fn check_scalar(&self, write: &Access, accesses: &[&Access]) -> Result<(), Dependence> {
        let (facts, variable) = (self.facts, &write.variable);
        if write.reduction.is_some()
            && accesses.iter().all(|it| it.reduction == write.reduction && it.part == Part::Whole)
        {
            return Ok(());
        }
        if reads_earlier_value(facts, self.body, variable, &[]) {
            return Err(Dependence::on(write, "carries its value from one iteration to the next"));
        }
        // Both models make the index of a Fortran loop private.
        let is_fortran_index =
            facts.language.is_fortran() && accesses.iter().all(|it| it.mode == Mode::Read || it.is_loop_index);
        if !is_fortran_index
            && !always_writes(facts, self.body, variable)
            && is_live_after(facts, self.statement.span, None, variable)
        {
            return Err(Dependence::on(write, "is set in only some iterations, and may be used after the loop"));
        }
        Ok(())
    }

    fn check_header(&self, counter: &Counter, index: &Variable) -> Result<(), Dependence> {
        if let Some(write) = self.writes.references.iter().find(|it| it.access.variable == *index && !it.is_indirect())
        {
            return Err(Dependence::on(&write.access, "is the index of the loop, and is changed in its body"));
        }
        // C evaluates the limit and the step again for each iteration.
        for bound in counter.bounds().skip(1).filter(|_| !self.facts.language.is_fortran()) {
            let mut found = Collector::new(self.facts);
            found.value(bound);
            if !self.writes.leaves_alone(&found) || found.references.iter().any(|it| it.access.variable == *index) {
                return Err(Dependence::at(
                    bound.span,
                    format!("`{}` may change while the loop runs", self.text(bound.span)),
                ));
            }
        }
        Ok(())
    }

    /// A callee sees the original of a private variable, and not the copy.
    fn check_callee(&self, callee: &Text, reads: &Reads, index: &Variable) -> Result<(), Dependence> {
        let (name, span) = (&callee.text, callee.span);
        let is_seen = |variable: &Variable| reads.references.iter().any(|it| it.access.variable == *variable);
        let is_read = |write: &&Reference| {
            let variable = &write.access.variable;
            self.private.contains(variable) && is_seen(variable)
                || reads.is_open && (write.is_indirect() || is_exposed_to_calls(self.facts, variable, span.start))
        };
        if let Some(write) = self.writes.references.iter().find(is_read) {
            return Err(Dependence::on(&write.access, &format!("is written, and `{name}` may read it")));
        }
        if is_seen(index) {
            return Err(Dependence::at(span, format!("`{name}` reads the index of the loop without being passed it")));
        }
        Ok(())
    }

    fn check_pairs(&self, touches: &[Touch]) -> Result<(), Dependence> {
        let aliasing = &self.writes.aliasing;
        let routes = Routes::of(aliasing, touches.iter().map(|it| &it.reference));
        let groups: Vec<OnceCell<Group>> = routes.members.iter().map(|_| OnceCell::new()).collect();
        let is_write = |position: usize| touches[position].reference.access.mode != Mode::Read;
        for (position, write) in touches.iter().enumerate().filter(|&(position, _)| is_write(position)) {
            let Reference { access, .. } = &write.reference;
            let is_private = !write.reference.is_indirect() && self.private.contains(&access.variable);
            // Earlier writes have met this one already.
            let is_open = |other: usize| other >= position || !is_write(other);
            let mut clashes = Vec::new();
            for number in routes.near(aliasing, &write.reference) {
                let members = &routes.members[number];
                match aliasing.overlap(&write.reference, &touches[members[0]].reference) {
                    Overlap::None => {}
                    Overlap::Aligned if is_private => {}
                    Overlap::Aligned => {
                        let group = groups[number].get_or_init(|| Group::of(touches, members));
                        self.add_clashes(write, group, &is_open, &mut clashes);
                    }
                    Overlap::Unknown => clashes.extend(members.iter().copied().filter(|&it| is_open(it))),
                }
            }
            // A clash with a read makes the best explanation.
            if let Some(other) = clashes.into_iter().min_by_key(|&other| (is_write(other), other)) {
                return Err(self.explain(access, &touches[other].reference.access));
            }
        }
        Ok(())
    }

    /// Adds the positions of the open touches that may reach what `write` does in another iteration.
    fn add_clashes(&self, write: &Touch, group: &Group, is_open: &impl Fn(usize) -> bool, clashes: &mut Vec<usize>) {
        let (position, _) = group.sample;
        if group.halves.is_empty() {
            clashes.extend((is_open(position) && !self.subscripts_differ(write, group)).then_some(position));
        } else if !self.subscripts_differ(write, group) {
            group.halves.iter().for_each(|half| self.add_clashes(write, half, is_open, clashes));
        }
    }

    fn subscripts_differ(&self, a: &Touch, b: &Group) -> bool {
        let steps = &a.reference.steps;
        let shared = steps.iter().zip(&b.sample.1.reference.steps).take_while(|(a, b)| are_alike(a, b)).count();
        let after_pointer = steps.iter().rposition(|step| matches!(step, Step::Follow(_))).map_or(0, |last| last + 1);
        let pairs = |steps: std::ops::Range<usize>| {
            let steps = a.subscripts.iter().enumerate().take(steps.end).skip(steps.start);
            steps.flat_map(|(step, all)| {
                all.iter().enumerate().map(move |(place, it)| it.as_ref().zip(b.spread(step, place)))
            })
        };
        let is_one_pointer = pairs(0..after_pointer)
            .all(|pair| pair.is_some_and(|(a, b)| a == b.low && a == b.high && a.is_invariant()));
        let prover = Prover::new(&self.space, a.entered.iter().chain(b.entered).copied());
        is_one_pointer
            && !self.is_rebound(&a.reference)
            && pairs(after_pointer..shared).flatten().any(|(a, b)| prover.separates(a, b))
    }

    /// Whether the pointer or reference that it goes through may differ between iterations.
    fn is_rebound(&self, reference: &Reference) -> bool {
        let variable = &reference.access.variable;
        let follows = |it: &Reference| it.steps.iter().filter(|step| matches!(step, Step::Follow(_))).count();
        let is_on_the_way = |write: &Reference| {
            write.steps.iter().zip(&reference.steps).all(|(a, b)| are_alike(a, b) || matches!(a, Step::Anywhere))
        };
        let is_pointer_write = |write: &Reference| {
            write.access.variable == *variable && follows(write) < follows(reference) && is_on_the_way(write)
        };
        variable.is_declared_in(self.statement.span)
            && variable.symbol.as_ref().is_some_and(|it| it.storage != Storage::Static)
            || self.writes.near(reference).any(is_pointer_write)
    }

    fn explain(&self, write: &Access, other: &Access) -> Dependence {
        let (written, touched) = (self.text(write.span), self.text(other.span));
        let verb = if other.mode == Mode::Read { "read" } else { "written" };
        let is = if write.mode == Mode::Write { "is" } else { "may be" };
        let predicate = if write.variable != other.variable {
            format!("{is} written as `{written}`, and may share storage with `{}`", other.variable.name)
        } else if written == touched {
            format!("{is} written as `{written}`, which may be the same place in two iterations")
        } else {
            format!("{is} written as `{written}` and {verb} as `{touched}`")
        };
        Dependence::on(write, &predicate)
    }

    /// On one line.
    fn text(&self, span: Span) -> String {
        let is_continuation = |word: &&str| self.facts.language.is_fortran() && *word == "&";
        span.of(self.facts.source)
            .split_whitespace()
            .filter(|word| !is_continuation(word))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
