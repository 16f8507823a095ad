//! What newer versions of OpenMP do with mapped data: check that it is present, and attach it to its pointer.

use accomp_grammar::syntax::{ClauseKind, Selector};
use accomp_host::analysis::effects;
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::{Storage, Type};
use accomp_mappings::Motion;
use accomp_mappings::profile::Feature;

use super::Lowerer;
use crate::base::options::Memory;
use crate::ir::{self, Compute, Gap, Mapping, Transfer};
use crate::syntax::lines::{NewClause, NewDirective, clause};

impl<'a> Lowerer<'_, 'a> {
    /// Unified memory is never mapped, and an optional argument may be absent.
    fn checks(&self, feature: Feature, variable: &Variable) -> bool {
        let is_optional = variable.symbol.as_ref().is_none_or(|symbol| symbol.attributes.optional);
        self.has(feature) && self.options.memory == Memory::Separate && !is_optional
    }

    pub(super) fn add_checked_map(&self, clauses: &mut Vec<NewClause>, mapping: &Mapping) {
        let item = &mapping.item;
        if mapping.motion == Motion::Present && item.clause.is_some() && self.checks(Feature::Present, &item.variable) {
            self.add_data(clauses, ClauseKind::Map, &["present", mapping.motion.omp_map_type()], item);
        } else {
            self.add_map(clauses, mapping);
        }
    }

    /// Makes an update of absent data the error that it is in OpenACC.
    pub(super) fn check_presence(&self, update: &Transfer<'a>, directives: &mut [NewDirective]) {
        if !update.skips_absent && update.mappings.iter().all(|it| self.checks(Feature::Present, &it.item.variable)) {
            let clauses = directives.iter_mut().flat_map(|directive| &mut directive.clauses);
            for motion in clauses.filter(|clause| matches!(clause.kind, ClauseKind::To | ClauseKind::From)) {
                motion.modifiers.push("present".to_owned());
            }
        }
    }

    /// `defaultmap(present)` for each category of which every variable that the region leaves to it must be present.
    pub(super) fn default_presence(&self, compute: &Compute) -> Vec<NewClause> {
        if !compute.expects_present || !self.has(Feature::DefaultmapPresent) {
            return Vec::new();
        }
        let mut variables: Vec<Variable> =
            effects(self.facts, compute.site.statements).accesses.into_iter().map(|it| it.variable).collect();
        variables.retain(|variable| {
            !variable.is_declared_in(compute.site.extent)
                && !matches!(self.facts.shape(variable), Shape::Scalar | Shape::Pointer)
                && !compute.listed().any(|item| item.variable == *variable)
        });
        let loops = ir::all_loops(&compute.body);
        let must_be_present = |variable: &Variable| {
            let mut copies = loops.iter().map(|inner| &inner.sharing).chain([&compute.sharing]);
            let is_plain = variable.symbol.as_ref().is_some_and(|it| {
                !it.attributes.constant && it.storage != Storage::Member && matches!(it.ty, Type::Array { .. })
            });
            is_plain
                && self.checks(Feature::DefaultmapPresent, variable)
                && copies.all(|it| ir::attribute(it, variable).is_none())
        };
        let category = |variable: &Variable| match variable.symbol.as_ref().map(|symbol| &symbol.attributes) {
            Some(attributes) if attributes.allocatable => "allocatable",
            Some(attributes) if attributes.pointer => "pointer",
            _ => "aggregate",
        };
        let is_checked = |name: &&str| {
            let mut own = variables.iter().filter(|variable| category(variable) == *name).peekable();
            own.peek().is_some() && own.all(must_be_present)
        };
        let present = |name: &str| clause(ClauseKind::Defaultmap, &["present"], [self.case.apply(name)]);
        ["aggregate", "allocatable", "pointer"].into_iter().filter(is_checked).map(present).collect()
    }

    pub(super) fn check_attachments(&mut self, mappings: &[Mapping]) {
        let is_behind_a_member = |mapping: &Mapping| {
            let designator = &mapping.item.designator;
            let symbol = self.facts.last_symbol(designator, designator.text.span.start);
            designator.selectors.iter().any(|it| matches!(it, Selector::Member { .. }))
                && symbol.is_some_and(|it| it.is_dynamic() || matches!(it.ty, Type::Pointer(_)))
        };
        let needs_it =
            |it: &&Mapping| it.splits.iter().any(|split| split.gap == Gap::Pointer) || is_behind_a_member(it);
        if !self.has(Feature::Attachment)
            && let Some(mapping) = mappings.iter().find(needs_it)
        {
            let what = format!("attaching `{}` to its pointer", mapping.item.text());
            self.require(Feature::Attachment, mapping.item.designator.text.span, &what);
        }
    }
}
