//! Parallel loops whose iterations get in each other's way.

use std::collections::BTreeMap;

use accomp_grammar::Model;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::analysis::{Collector, Constants, Element, Footprint, Mode, Part, always_writes, reads_earlier_value};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::Stmt;
use accomp_mappings::Code;
use foldhash::HashMap;

use super::launches::is_shorter;
use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::infer::scratch::is_scratch;
use crate::ir::uses::{InnerCopies, Use, uses};
use crate::ir::{self, Compute, Gangs, Loop, Site};

/// How many iterations a loop is taken to have at least, where its bounds do not tell.
const REACH: i64 = 4;

/// How many reads of a variable are tried as the other end of a longer recurrence.
const FAR_READS: usize = 16;

/// After how many iterations a write would come to the place of a read, by the first subscript that tells.
fn distance(footprint: &Footprint, index: &Variable, write: &Element, read: &Element) -> Option<i64> {
    let next = footprint.shifted(write, index, 1)?;
    next.iter().zip(&write.subscripts).zip(&read.subscripts).find_map(|((next, own), other)| {
        let own = own.as_ref()?;
        // With a longer step, the extent is not known, and the loop may end before it gets there.
        footprint.extent(own)?;
        other.as_ref()?.minus(own)?.constant()?.checked_div(next.as_ref()?.minus(own)?.constant()?)
    })
}

/// For each variable that some statements use whole, whether the first thing that they do is surely to read it.
struct ReadFirst(HashMap<Variable, bool>);

impl ReadFirst {
    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
        let mut first = HashMap::default();
        for statement in statements {
            let mut found = Collector::new(facts);
            found.own(statement);
            let own = found.references.len();
            statement.bodies().into_iter().for_each(|body| found.statements(&body.statements));
            for (position, it) in found.references.into_iter().enumerate().filter(|it| it.1.access.part == Part::Whole)
            {
                first
                    .entry(it.access.variable)
                    .or_insert(position < own && it.access.mode == Mode::Read && it.is_certain);
            }
        }
        Self(first)
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn races(&self, kernel: &Compute<'a>) -> Vec<Diagnostic> {
        let has_one_gang = matches!(&kernel.gangs, Gangs::Many(Some(count)) if count.text == "1");
        let is_asserted =
            |it: &&Loop| it.is_parallel() && it.site.directive.is_some() && (it.levels.within_gang() || !has_one_gang);
        let mut findings = Vec::new();
        for node in ir::all_loops(&kernel.body).into_iter().filter(is_asserted) {
            let mut shared = uses(self.facts, node.iteration(), &[]);
            shared.retain(|found| found.may_be_written() || found.is_dereferenced);
            self.retain_shared(&mut shared, node, kernel);
            if shared.is_empty() {
                continue;
            }
            let inner = InnerCopies::of(self.facts, &node.body);
            let in_kernels = self.constructs_around(node.site.extent).iter().any(|it| it.syntax().has(Leaf::Kernels));
            let first = findings.len();
            let (recurrent, recurrences): (Vec<_>, Vec<_>) = self.recurrences(node, &shared).into_iter().unzip();
            findings.extend(recurrences);
            shared.retain(|found| {
                self.shared_variable(found, node, &inner, in_kernels).map(|it| findings.push(it)).is_none()
            });
            findings.extend(self.updates_of_one_element(node, &shared, &recurrent));
            if node.levels.gang && self.has_teams(kernel) && self.has_turns(&node.site) {
                findings[first..]
                    .iter_mut()
                    .for_each(|it| it.help += "; `critical` and locks order only the threads of one team");
            }
        }
        findings
    }

    fn shared_variable(
        &self,
        found: &Use,
        node: &Loop<'a>,
        inner: &InnerCopies,
        in_kernels: bool,
    ) -> Option<Diagnostic> {
        let (variable, directive) = (&found.variable, node.site.directive?);
        let (name, is_acc) = (&variable.name, self.model == Model::Acc);
        let is_scalar = matches!(self.facts.shape(variable), Shape::Scalar | Shape::Pointer) && found.is_written();
        if is_scalar && self.is_set_by_one_iteration(variable, node) {
            return None;
        }
        // `kernels` leaves reductions and temporaries to the compiler.
        if in_kernels && (!is_scalar || found.reduction().is_some()) {
            return None;
        }
        if let Some(operator) = found.reduction().filter(|_| is_scalar) {
            let spelling = operator.spelling(self.facts.language.is_fortran());
            // `distribute` takes no reduction, which is for the `teams` around it.
            let teams = self.constructs_around(node.site.extent).into_iter().find(|it| it.syntax().has(Leaf::Teams));
            let is_for_teams = !directive.syntax.leaves.iter().any(|it| matches!(it, Leaf::For | Leaf::Loop))
                && directive.syntax.has(Leaf::Distribute);
            let site = if is_for_teams { teams.map(Site::of) } else { Some(node.site) };
            let fix = site.and_then(|it| self.sharing(&it, ClauseKind::Reduction, Some(spelling), variable));
            let code = if is_acc { Code::UnstatedReduction } else { Code::MissingReduction };
            return Some(finding(
                code,
                directive.focus(),
                format!("every iteration updates `{name}`, and no `reduction` names it"),
                fix,
            ));
        }
        if is_scalar && self.carries_its_value(variable, node) {
            let message = format!("`{name}` carries its value from one iteration to the next");
            return Some(finding(Code::Recurrence, directive.focus(), message, None));
        }
        // Fortran's loop indices are private.
        let is_private_anyway = (self.facts.language.is_fortran() && found.is_only_an_index())
            || directive.syntax.leaves == [Leaf::Simd]
            || self.has_copies_anyway(variable, node.site.extent);
        let is_temporary = match is_scalar {
            true => {
                !is_private_anyway
                    && found.is_read()
                    && !reads_earlier_value(self.facts, node.iteration(), variable, inner.hiding(variable))
            }
            false => is_scratch(self.facts, found, node),
        };
        let message = format!("every iteration sets `{name}` and then reads it, and they all share it");
        let code = if is_acc { Code::UnstatedPrivate } else { Code::MissingPrivate };
        is_temporary.then(|| {
            let found = finding(code, directive.focus(), message, self.privatising(variable, node));
            match self.needs_earlier_values(variable, node) {
                true => found.with_help("give each iteration a copy that starts with the values from before the loop"),
                false => found,
            }
        })
    }

    /// Whether every iteration reads a scalar first, and then assigns it.
    fn carries_its_value(&self, variable: &Variable, node: &Loop<'a>) -> bool {
        let statements = node.nest.last().and_then(|it| it.as_loop()).map_or(&[][..], |it| it.body.unwrapped());
        let first = self.facts.summary(statements, || ReadFirst::of(self.facts, statements));
        first.0.get(variable) == Some(&true) && always_writes(self.facts, statements, variable)
    }

    fn recurrences(&self, node: &Loop<'a>, shared: &[Use]) -> Vec<(Variable, Diagnostic)> {
        let footprint = Footprint::of(self.facts, node.site.statements, node.site.statements, Constants::Folded);
        let indices = ir::indices(self.facts, &node.nest);
        let mut plain = HashMap::<_, Vec<&Element>>::default();
        for element in
            footprint.elements.iter().filter(|it| it.is_certain && !it.has_member && !it.subscripts.is_empty())
        {
            plain.entry(&element.access.variable).or_default().push(element);
        }
        let recurrence = |found: &Use| {
            let (writes, reads): (Vec<&Element>, Vec<&Element>) =
                plain.get(&found.variable)?.iter().partition(|it| it.access.mode == Mode::Write);
            let mut first_reads = BTreeMap::new();
            for (position, read) in reads.iter().enumerate() {
                first_reads.entry(&read.subscripts).or_insert(position);
            }
            let is_read_elsewhere = |write: &&&Element| first_reads.keys().any(|it| **it != write.subscripts);
            let (write, read) = writes.iter().filter(is_read_elsewhere).find_map(|write| {
                let shifts = indices.iter().zip(&node.nest).flat_map(|(index, statement)| {
                    let is_counted = is_shorter(self.facts, statement, u64::MAX);
                    let far = reads
                        .iter()
                        .filter(|_| is_counted)
                        .take(FAR_READS)
                        .filter_map(|read| distance(&footprint, index, write, read));
                    Vec::from_iter((-REACH..=REACH).chain(far).map(|distance| (index, distance)))
                });
                let shifted = shifts.filter_map(|(index, distance)| footprint.shifted(write, index, distance));
                Some((write, reads[*shifted.filter_map(|it| first_reads.get(&it)).min()?]))
            })?;
            let message = format!(
                "`{}` reads what another iteration writes as `{}`",
                self.text(read.access.span),
                self.text(write.access.span)
            );
            Some((found.variable.clone(), finding(Code::Recurrence, read.access.span, message, None)))
        };
        shared.iter().filter_map(recurrence).collect()
    }
}
