//! Where each variable of a kernel lives: what is mapped for it, and what each gang has a copy of.

use std::collections::BTreeSet;
use std::rc::Rc;

use accomp_grammar::Span;
use accomp_host::analysis::{Effects, Mode, Part, is_live_after, reads_earlier_value};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Storage, Symbol, Type};
use accomp_host::tree::{Expr, ExprKind, Stmt};
use accomp_mappings::{Code, Motion};

use super::Inference;
use super::holdings::{How, Relation, presence};
use super::layout::start_of_assumed_size;
use super::sharing::Surroundings;
use super::unmapped::give_ranges;
use crate::base::options::Memory;
use crate::ir::uses::{InnerCopies, Use, by_variable, uses};
use crate::ir::{self, Attribute, Compute, Gangs, Item, Mapping, Sharing, Site};

impl<'a> Inference<'_, 'a> {
    /// Gives each variable of the region a mapping or a sharing attribute, and each loop its private variables.
    pub fn resolve_variables(&mut self, compute: &mut Compute<'a>) {
        let statements = compute.site.statements;
        let effects = Effects::of(self.facts, statements);

        // The copies of a section start from one on the device, and if nothing writes them, that one serves.
        let starts_set = |it: &Attribute| it.is_private_section() && it.sharing == Sharing::Firstprivate;
        compute.mappings.extend(
            compute.sharing.iter().filter(|it| starts_set(it)).map(|it| Mapping::new(it.item.clone(), Motion::In)),
        );
        let is_written = |variable: &Variable| effects.accesses_of(variable).any(|it| it.mode != Mode::Read);
        compute.sharing.retain(|it| !starts_set(it) || is_written(&it.item.variable));

        let mut around = Surroundings::new(statements);
        around.stated.clone_from(&compute.sharing);
        let mut mapped: BTreeSet<_> = uses(self.facts, statements, &[]).into_iter().map(|it| it.variable).collect();
        let whole = compute.mappings.iter().filter(|mapping| mapping.item.is_whole());
        let stated: BTreeSet<&Variable> = whole.map(|mapping| &mapping.item.variable).collect();
        mapped.retain(|variable| {
            stated.contains(variable) || self.is_held(variable) || self.facts.resident(variable).is_some()
        });
        around.mapped = Rc::new(mapped);
        self.infer_loops(&mut compute.body, &around);
        self.adopt_privates(statements, &mut compute.sharing, &mut compute.body, &around);

        compute.expects_present = self.expects_present;
        // What is added below for one variable does not concern the others.
        let (stated, inner) = (compute.sharing.clone(), InnerCopies::of(self.facts, &compute.body));
        let stated = by_variable(&stated);
        let mut unmapped = Vec::new();
        for found in uses(self.facts, statements, &compute.body) {
            let variable = &found.variable;
            if !self.facts.language.is_fortran() && !variable.is_this() {
                self.map_parents(variable, compute);
            }
            // A pointer that the region sets before it follows it leads to other data.
            let is_set_first = || {
                self.facts.shape(variable) == Shape::Pointer
                    && effects.accesses_of(variable).any(|it| it.mode == Mode::Write && it.part == Part::Whole)
                    && !reads_earlier_value(self.facts, statements, variable, inner.hiding(variable))
            };
            if self.lacks_range(&found, compute) && !is_set_first() {
                unmapped.push(variable.clone());
            }
            match stated.get(variable) {
                Some(Attribute { item, sharing: Sharing::Reduction(_) }) => bring_back(compute, item),
                Some(_) => {}
                None => self.resolve(&found, compute, &inner, around.mapped.contains(variable)),
            }
        }
        if self.memory == Memory::Separate {
            give_ranges(self.facts, compute, &unmapped, self.diagnostics);
            self.refuse_unmapped_targets(compute, &unmapped);
        }
    }

    fn resolve(&mut self, found: &Use, compute: &mut Compute<'a>, inner: &InnerCopies<'a>, is_mapped: bool) {
        let variable = &found.variable;
        if compute.device_addresses.iter().any(|item| item.variable == *variable) {
            return;
        }
        let innermost = self.held.of(variable).next_back();
        if innermost.is_some_and(|held| held.is_device_address) && !compute.maps(variable) {
            return compute.device_addresses.push(Item::implied(variable));
        }
        if self.resolve_reduction(found, compute, inner, is_mapped) || compute.maps(variable) {
            return;
        }
        if self.facts.shape(variable) == Shape::Pointer
            && let Some(first) =
                self.placed.mapped_start(self.facts, &Item::implied(variable), compute.site.extent.start)
        {
            compute.mappings.push(Mapping::new(Item::behind(variable, &first, "0"), Motion::Present));
        }
        let symbol = variable.symbol.as_ref();
        if let Some(Type::Array { dimensions, .. }) = symbol.map(|symbol| &symbol.ty)
            && let Some(section) = start_of_assumed_size(dimensions)
        {
            let mut item = Item::implied(variable);
            item.select(self.facts.language, &section);
            return compute.mappings.push(Mapping::new(item, Motion::Present));
        }
        let is_scalar = match self.facts.shape(variable) {
            Shape::Scalar => symbol.is_none_or(|symbol| symbol.storage != Storage::Member),
            Shape::Unknown => found.is_always_whole() && !found.is_dereferenced,
            _ => false,
        };
        // A region that copies its scalars finds one that is on the device, and returns one that it assigns.
        let is_returned = || {
            self.is_assignable_scalar(found)
                && !found.is_only_an_index()
                && is_live_after(self.facts, Site::implied(compute.site.statements).extent, None, variable)
        };
        let is_copied = self.policy.copies_scalars
            && self.facts.resident(variable).is_none()
            && (is_returned() || (is_scalar && self.may_be_read_from_device(variable, &compute.site)));
        if let Some(motion) = self.implicit_copy(found) {
            compute.mappings.push(Mapping::new(Item::implied(variable), motion));
        } else if is_copied || (is_scalar && self.is_held(variable)) {
            compute.mappings.push(Mapping::copy(Item::implied(variable), found.may_be_written()));
        } else if !is_mapped && !found.is_atomic && self.is_assignable_scalar(found) {
            let starts_set = reads_earlier_value(self.facts, compute.site.statements, variable, inner.hiding(variable));
            compute
                .sharing
                .push(Attribute::implied(variable, if starts_set { Sharing::Firstprivate } else { Sharing::Private }));
        }
    }

    /// Which way a string or a constant aggregate has to be copied. `adapt` decides whether the target is told.
    fn implicit_copy(&self, found: &Use) -> Option<Motion> {
        let variable = &found.variable;
        let symbol = variable.symbol.as_ref().filter(|_| self.facts.resident(variable).is_none())?;
        if self.facts.language.is_fortran() {
            let motion = if found.may_be_written() { Motion::InOut } else { Motion::In };
            return matches!(symbol.ty, Type::Character).then_some(motion);
        }
        // A map of the whole would clash with a clause that holds only a part.
        let is_constant = is_constant_table(self.facts, variable)
            && self.placed.of_variable(variable).is_empty()
            && self.placed.of_members(variable).next().is_none();
        is_constant.then_some(Motion::In)
    }

    /// Carries the result of an outer loop's reduction back to the host. False if the variable is a gang's own.
    fn resolve_reduction(
        &mut self,
        found: &Use,
        compute: &mut Compute<'a>,
        inner: &InnerCopies<'a>,
        is_mapped: bool,
    ) -> bool {
        let Some((attribute, site)) = inner.reduction(&found.variable).cloned() else { return false };
        let across_gangs = matches!(compute.gangs, Gangs::Many(_))
            && ir::outer_parallel_loops(&compute.body).iter().any(|inner| {
                inner.levels.gang
                    && ir::attribute(&inner.sharing, &found.variable).is_some_and(|it| it.sharing == attribute.sharing)
            });
        if self.moves_in(&attribute.item.designator, compute.site.statements) {
            if across_gangs {
                let message =
                    format!("`{}` changes within the region, so teams cannot reduce it", attribute.item.text());
                self.report(Code::NoCounterpart, site.focus(), message);
            }
            return false;
        }
        let only_reduces = found.reduction().is_some() || !attribute.item.is_whole();
        let is_asked_for = attribute.item.clause.is_some() && (across_gangs || site.is_combined_with(&compute.site));
        if !(only_reduces || is_asked_for || is_mapped || self.policy.copies_scalars) {
            return false;
        }
        let item = Item { clause: None, ..attribute.item };
        bring_back(compute, &item);
        if across_gangs && only_reduces {
            compute.sharing.push(Attribute { item, sharing: attribute.sharing });
        } else if across_gangs {
            let message =
                format!("the region uses `{}` outside its reduction, so it runs on one team", found.variable.name);
            self.report(Code::LessParallel, compute.site.focus(), message);
            compute.gangs = Gangs::One;
        }
        true
    }

    /// Whether a scalar is seen to have a device copy, which may differ from the host's.
    pub(super) fn may_be_on_device(&self, variable: &Variable, offset: usize) -> bool {
        let is_found = || {
            let found = presence(self.facts, &Item::implied(variable).designator, offset);
            found.holds.iter().any(|it| it.relation != Relation::Member && it.how != How::DeviceAddress)
        };
        self.is_held(variable) || self.facts.resident(variable).is_some() || is_found()
    }

    /// Unseen code may hold it too. The host needs a loop's bounds to launch it, so those count only if they are seen there.
    fn may_be_read_from_device(&self, variable: &Variable, site: &Site) -> bool {
        let offset = site.extent.start;
        self.may_be_on_device(variable, offset)
            || presence(self.facts, &Item::implied(variable).designator, offset).doubt.is_some()
                && !is_a_bound(self.facts, site.statements, variable)
    }

    fn is_held(&self, variable: &Variable) -> bool {
        self.held.of(variable).any(|held| held.item.is_whole() && !held.is_device_address)
    }
}

/// Whether a variable bounds a loop or a section in some statements.
fn is_a_bound(facts: &Facts, statements: &[Stmt], variable: &Variable) -> bool {
    fn add_ranges(expr: &Expr, spans: &mut Vec<Span>) {
        spans.extend(matches!(expr.kind, ExprKind::Range { .. }).then_some(expr.span));
        expr.operands().into_iter().for_each(|operand| add_ranges(operand, spans));
    }
    let mut spans = Vec::new();
    let mut add = |statement: &Stmt| {
        spans.extend(statement.as_loop().map(|it| it.header));
        statement.own_expressions().into_iter().for_each(|expr| add_ranges(expr, &mut spans));
    };
    statements.iter().for_each(|statement| statement.walk(&mut add));
    Effects::of(facts, statements).accesses_of(variable).any(|access| spans.iter().any(|it| it.contains(access.span)))
}

/// A reduction implies `copy`.
pub fn bring_back(compute: &mut Compute, item: &Item) {
    if !compute.maps(&item.variable) {
        compute.mappings.push(Mapping::new(Item { clause: None, ..item.clone() }, Motion::InOut));
    }
}

/// Whether a C array or structure may lie in read-only memory.
pub fn is_constant_table(facts: &Facts, variable: &Variable) -> bool {
    let may_be_static = |it: &Symbol| it.storage == Storage::Static || it.attributes.reference;
    variable
        .symbol
        .as_ref()
        .is_some_and(|it| it.attributes.constant && it.storage != Storage::Member && may_be_static(it))
        && matches!(facts.shape(variable), Shape::Array | Shape::Aggregate)
}
