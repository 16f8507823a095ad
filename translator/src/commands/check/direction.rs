//! Data clauses that copy the wrong way.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::Span;
use accomp_grammar::syntax::Leaf;
use accomp_host::analysis::{Access, Collector, Constants, Footprint, Mode, Part, Reference, Step, is_live_after};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::{ExprKind, StmtKind};
use accomp_mappings::{Code, Motion};

use super::aliases::OtherNames;
use super::course::HostCode;
use super::library::is_library_call;
use super::touches::{Touch, is_probe};
use super::{Checker, Holder, finding};
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Place;
use crate::ir::uses::by_variable;
use crate::ir::{self, Mapping, has_member};

/// What the code of a construct does, worked out once for all of its items.
struct Inside<'a> {
    references: BTreeMap<Variable, Vec<Reference<'a>>>,
    is_all_read: bool,
    has_calls: bool,
    /// Its host code calls a procedure of the program.
    has_host_calls: bool,
    other_names: OtherNames,
    /// The variables of which a kernel or a loop has copies, other than for a reduction.
    copied: BTreeSet<Variable>,
}

impl Holder<'_, '_> {
    fn in_kernel(&self, span: Span) -> bool {
        let later = self.kernels.partition_point(|kernel| kernel.site.extent.start <= span.start);
        self.kernels[..later].last().is_some_and(|kernel| kernel.site.extent.contains(span))
    }
}

impl<'a> Checker<'_, 'a> {
    fn inside(&self, holder: &Holder<'_, 'a>) -> Inside<'a> {
        let found = Collector::over(self.facts, holder.site.statements);
        let mut references: BTreeMap<Variable, Vec<Reference>> = BTreeMap::new();
        for reference in found.references {
            references.entry(reference.access.variable.clone()).or_default().push(reference);
        }
        let loops = holder.kernels.iter().flat_map(|it| ir::all_loops(&it.body)).map(|it| &it.sharing);
        let attributes = holder.kernels.iter().map(|it| &it.sharing).chain(loops).flat_map(|it| by_variable(it));
        Inside {
            copied: attributes.filter(|(_, it)| !it.is_reduction()).map(|(variable, _)| variable.clone()).collect(),
            references,
            is_all_read: found.opaque.is_empty(),
            has_calls: !found.calls.is_empty(),
            has_host_calls: found.calls.iter().any(|it| !holder.in_kernel(it.name.span) && !is_library_call(&it.name)),
            other_names: self.other_names(holder),
        }
    }

    pub(super) fn directions(&self, holder: &Holder<'_, 'a>) -> Vec<Diagnostic> {
        let is_one_way =
            |it: &&Mapping| matches!(it.motion, Motion::In | Motion::Out | Motion::Allocate) && it.extra.is_none();
        let inside = LazyCell::new(|| self.inside(holder));
        let report = |mapping: &Mapping| {
            let (item, motion) = (&mapping.item, mapping.motion);
            let uses = self.device_uses(holder, &inside, mapping)?;
            let (code, message, wanted) = if !motion.copies_in() && self.starts_with_a_read(holder, &uses) {
                let message = format!("`{}` is read on the device before anything sets it there", item.variable.name);
                (
                    Code::UninitialisedData,
                    message,
                    if uses.iter().all(|it| it.mode == Mode::Read) { Motion::In } else { motion.join(Motion::In) },
                )
            } else if !motion.copies_out()
                && !is_probe(self.facts, holder.site.statements)
                && self.is_never_used_again(holder, &uses)
            {
                let message = format!(
                    "`{}` is written on the device, and neither used there nor copied back",
                    item.variable.name
                );
                // Without a copy in, the elements that no kernel writes would come back undefined.
                (Code::LostResult, message, Motion::InOut)
            } else {
                return None;
            };
            // This may search the project, so it comes last.
            if self.may_be_present(&item.variable, holder.site.extent) {
                return None;
            }
            let is_clear = code != Code::LostResult || self.is_wanted_after(holder.site.extent, &item.variable);
            let fix = self.moving(&holder.site, item, wanted).filter(|_| is_clear);
            Some(finding(code, item.designator.text.span, message, fix))
        };
        holder.stated().filter(is_one_way).filter_map(report).collect()
    }

    /// Whether the host may have a use for a result. If not, it is the write that is needless.
    fn is_wanted_after(&self, extent: Span, variable: &Variable) -> bool {
        let frees = |touch: &Touch| {
            let around = Place::statements_around(self.facts, touch.span);
            around.last().is_some_and(|it| {
                matches!(it.kind, StmtKind::Deallocate(_)) || it.span.of(self.facts.source).starts_with("free(")
            })
        };
        let is_freed = HostCode::at(self.facts, extent.start)
            .is_some_and(|host| host.touches_around(variable, extent.end).1.first().is_some_and(frees));
        !is_freed && is_live_after(self.facts, extent, None, variable)
    }

    /// The accesses to an item's device copy in the order of evaluation, if the construct's own kernels make them all.
    fn device_uses(
        &self,
        holder: &Holder<'_, 'a>,
        inside: &Inside,
        Mapping { item, .. }: &Mapping,
    ) -> Option<Vec<Access>> {
        let (variable, extent) = (&item.variable, holder.site.extent);
        let is_pointer = self.facts.shape(variable) == Shape::Pointer;
        let own = inside.references.get(variable).map_or(&[][..], Vec::as_slice);

        let is_moved_inside = self.mentions_of(variable).any(|it| {
            extent.contains(it.extent)
                && !matches!(it.leaf, Leaf::Data | Leaf::TargetData)
                && !holder.in_kernel(it.extent)
        });
        let may_escape = own.iter().any(|it| {
            it.access.mode == Mode::MayWrite
                || (is_pointer && it.access.part == Part::Whole && !it.is_followed)
                || (!holder.in_kernel(it.access.span) && inside.has_calls)
        });
        let calls_may_see_it = inside.has_host_calls && !self.is_hidden_from_calls(variable);
        // `present_or_copyin` says that its author counts on a caller.
        let is_hedged = holder
            .site
            .directive?
            .syntax
            .clauses
            .iter()
            .any(|it| Some(it.span) == item.clause && it.name.text.len() > it.kind.spelling().len());
        let is_known = inside.is_all_read && !has_member(&item.designator) && (!is_pointer || !item.is_whole());
        if !is_known
            || is_hedged
            || is_moved_inside
            || inside.copied.contains(variable)
            || may_escape
            || calls_may_see_it
            || self.has_alias(&inside.other_names, variable)
        {
            return None;
        }
        let mut uses = Vec::new();
        for reference in own.iter().filter(|it| !it.is_followed && holder.in_kernel(it.access.span)) {
            match reference.steps.iter().find(|step| matches!(step, Step::Bounds | Step::Member(_))) {
                None => uses.push(reference.access.clone()),
                Some(Step::Bounds) => {}
                // A member may lead to storage of its own.
                Some(_) => return None,
            }
        }
        Some(uses)
    }

    fn starts_with_a_read(&self, holder: &Holder<'_, 'a>, uses: &[Access]) -> bool {
        let Some(first) = uses.first().filter(|first| first.mode == Mode::Read) else { return false };
        let is_certain = || {
            let statements = holder.site.statements;
            let elements = Footprint::of(self.facts, statements, statements, Constants::Folded).elements;
            elements.iter().any(|it| it.access.span == first.span && it.is_certain)
        };
        uses.iter().all(|it| it.mode == Mode::Read)
            || (first.reduction.is_some() && first.part == Part::Whole)
            || is_certain()
    }

    /// Whether the values that the device writes flow only into the variable itself.
    fn is_never_used_again(&self, holder: &Holder<'_, 'a>, uses: &[Access]) -> bool {
        let Some(first_write) = uses.iter().position(|it| it.mode == Mode::Write) else { return false };
        let around = |access: &Access| Place::statements_around(self.facts, Span::at(access.span.start + 1));
        let feeds_itself = |read: &Access| {
            around(read).last().is_some_and(|statement| {
                matches!(&statement.kind, StmtKind::Expression(it) if matches!(&it.kind, ExprKind::Assign { target, .. } if uses.iter().any(|it| it.mode == Mode::Write && it.span == target.span)))
            })
        };
        // An earlier read comes round again unless the iterations of every loop around it are independent.
        let runs_once = |read: &Access| {
            let parallel: Vec<_> = holder
                .kernels
                .iter()
                .flat_map(|it| ir::all_loops(&it.body))
                .filter(|it| it.is_parallel())
                .flat_map(|it| &it.nest)
                .collect();
            let mut loops =
                around(read).into_iter().filter(|it| it.as_loop().is_some() && holder.site.extent.contains(it.span));
            loops.all(|statement| parallel.iter().any(|it| std::ptr::eq(**it, statement)))
        };
        let mut reads = uses.iter().enumerate().filter(|(_, it)| it.mode == Mode::Read);
        reads.all(|(position, read)| feeds_itself(read) || (position < first_write && runs_once(read)))
    }
}
