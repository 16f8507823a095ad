//! Copies that cost time and serve nothing.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use accomp_grammar::syntax::{ClauseKind, Leaf, Selector, Subscript};
use accomp_grammar::{Span, Text, words};
use accomp_host::analysis::{Collector, Effects, Mode, Reference, Step, effects};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::{Dimension, Type};
use accomp_host::tree::{Binary, Counter, ExprKind, ProcedureKind};
use accomp_mappings::Code;
use foldhash::HashSet;

use super::launches::{FEW_ITERATIONS, is_shorter};
use super::library::is_library_call;
use super::mentions::is_local;
use super::{Checker, Holder, finding};
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::ir::{self, Item, Mapping, has_member};

/// A loop of fewer iterations is no loop over time steps.
const FEW_STEPS: u64 = 5;

fn copies(mapping: &&Mapping) -> bool {
    mapping.motion.copies_in() || mapping.motion.copies_out()
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn unused_transfers(&self, holder: &Holder<'_, 'a>) -> Vec<Diagnostic> {
        let (site, language) = (&holder.site, self.facts.language);
        let Some(directive) =
            site.directive.filter(|_| !site.statements.is_empty() && holder.stated().any(|it| copies(&it)))
        else {
            return Vec::new();
        };
        let found = Effects::of(self.facts, site.statements);
        // The text has the other arms of each `#if`, and the tree has what macros and aliases stand for.
        let text = language.key(Span::new(directive.position().end, site.extent.end).of(self.facts.source));
        let mut named: HashSet<&str> = words(&text).collect();
        named.extend(found.accesses.iter().map(|access| access.variable.key.as_str()));
        let other_names = self.other_names(holder);
        let is_unused = |Mapping { item, .. }: &&Mapping| {
            let variable = &item.variable;
            !named.contains(variable.key.as_str())
                && variable.is_data()
                && !variable.is_this()
                && found.opaque.is_empty()
                && (found.calls.is_empty() || self.is_hidden_from_calls(variable))
                && !self.has_alias(&other_names, variable)
                && !self.may_be_present(variable, site.extent)
        };
        let report = |Mapping { item, .. }: &Mapping| {
            let message = format!("`{}` is copied, and this construct never uses it", item.text());
            finding(Code::UnusedTransfer, item.designator.text.span, message, self.removing(site, item))
        };
        holder.stated().filter(copies).filter(is_unused).map(report).collect()
    }

    /// Vectors of which every loop uses at most the first half.
    pub(super) fn oversized_transfers(&self, holder: &Holder<'_, 'a>) -> Vec<Diagnostic> {
        let found = LazyCell::new(|| Collector::over(self.facts, holder.site.statements));
        let report = |Mapping { item, .. }: &Mapping| {
            let (variable, length) = (&item.variable, self.length_of(item)?);
            let own = found.references.iter().filter(|it| it.access.variable == *variable && !it.is_followed);
            let mut own = own.filter(|it| !matches!(it.steps.last(), Some(Step::Bounds))).peekable();
            let is_oversized = own.peek().is_some()
                && own.all(|it| self.stays_in_first_half(it, &length))
                && found.calls.is_empty()
                && found.opaque.is_empty()
                && !self.has_alias(&self.other_names(holder), variable)
                && !self.mentions_of(variable).any(|it| it.clause == ClauseKind::Reduction)
                && !self.may_be_present(variable, holder.site.extent);
            let message = format!("`{}` is copied, and this construct uses at most half of it", item.text());
            is_oversized.then(|| {
                finding(Code::UnusedTransfer, item.designator.text.span, message, None)
                    .with_help("name only the section that is used")
            })
        };
        holder.stated().filter(copies).filter_map(report).collect()
    }

    /// Of a vector, or of a section from its start.
    fn length_of(&self, item: &Item) -> Option<Text> {
        let start = i64::from(self.facts.language.is_fortran());
        let text = |text: String| Some(Text { text, span: item.designator.text.span });
        match (&item.designator.selectors[..], &item.variable.symbol.as_ref()?.ty) {
            ([Selector::Subscripts(list)], _) if let [Subscript::Range { first, second, stride: None }] = &list[..] => {
                second.clone().filter(|_| first.as_ref().is_none_or(|it| self.facts.integer(it) == Some(start)))
            }
            ([], Type::Array { dimensions, .. }) => match &dimensions[..] {
                [Dimension::Explicit { first: None, last }] => text(last.text.clone()),
                [Dimension::Deferred { first: None }] => text(format!("size({})", item.text())),
                _ => None,
            },
            _ => None,
        }
    }

    fn stays_in_first_half(&self, reference: &Reference, length: &Text) -> bool {
        let facts = self.facts;
        let (Some(Step::Subscripts([subscript])), 1..=2) = (reference.steps.last(), reference.steps.len()) else {
            return false;
        };
        let is_index =
            |it: &&Counter| facts.language.key(&it.index.text) == facts.language.key(subscript.span.of(facts.source));
        let around = Place::statements_around(facts, reference.access.span);
        let counter = around.iter().rev().filter_map(|it| it.as_loop()?.counter()).find(is_index);
        let Some(Counter { limit, .. }) = counter.filter(|it| {
            it.step.is_none()
                && !reference.takes_address
                && !matches!(reference.steps[..], [Step::Subscripts(_) | Step::Member(_), _])
        }) else {
            return false;
        };
        let plain = |text: &str| facts.language.squeezed(text).replace(",1)", ")");
        match (facts.constant(limit).zip(facts.integer(length)), &limit.kind) {
            (Some((limit, length)), _) => length.unsigned_abs() >= FEW_ITERATIONS && limit <= length / 2,
            (None, ExprKind::Binary { operator: Binary::Divide, left, right }) => {
                plain(left.span.of(facts.source)) == plain(&length.text)
                    && facts.constant(right).is_some_and(|it| it > 1)
            }
            _ => false,
        }
    }

    /// Whether a procedure can reach a variable only as an argument.
    pub(super) fn is_hidden_from_calls(&self, variable: &Variable) -> bool {
        let home = variable.declared_at.and_then(|at| self.facts.procedure_at(at));
        let is_target = variable.symbol.as_ref().is_none_or(|it| it.attributes.target || it.attributes.pointer);
        is_local(variable)
            && !is_target
            && self.facts.language.is_fortran()
            && home.is_some_and(|it| self.facts.procedures_inside(it).next().is_none())
    }

    pub(super) fn repeated_transfers(&self, holder: &Holder<'_, 'a>) -> Option<Diagnostic> {
        let is_certain = holder.site.directive.is_some_and(|it| it.syntax.clause(ClauseKind::If).is_none());
        let around = Place::statements_around(self.facts, holder.site.extent);
        let statement = around
            .into_iter()
            .rfind(|it| it.as_loop().is_some())
            .filter(|it| is_certain && !is_shorter(self.facts, it, FEW_STEPS))?;
        let landmarks = Landmarks::of(self.facts);
        let Effects { mut accesses, mut calls, opaque, .. } = effects(self.facts, std::slice::from_ref(statement));
        accesses.retain(|access| !landmarks.is_device_code(access.span.start));
        calls.retain(|call| !landmarks.is_device_code(call.span.start) && !is_library_call(call));
        let could_stay = |item: &Item| {
            let variable = &item.variable;
            let is_touched = accesses.iter().any(|it| {
                it.variable == *variable
                    || (it.mode != Mode::Read && ir::mentions(self.facts.language, item.text(), &it.variable))
            });
            let is_updated = self
                .mentions_of(variable)
                .any(|it| matches!(it.leaf, Leaf::Update | Leaf::TargetUpdate | Leaf::HostData));
            matches!(self.facts.shape(variable), Shape::Array | Shape::Pointer)
                && !has_member(&item.designator)
                && !variable.is_declared_in(statement.span)
                && !is_touched
                && !is_updated
                && (calls.is_empty() || self.is_hidden_from_calls(variable))
                && !self.may_be_present(variable, holder.site.extent)
        };
        let stated = holder.stated().filter(copies).map(|mapping| mapping.item.clone());
        let items: Vec<Item> =
            stated.chain(self.implied_copies(holder)).filter(|item| opaque.is_empty() && could_stay(item)).collect();
        let names = quoted(items.iter().map(|item| item.variable.name.as_str()));
        let header = self.text(statement.as_loop()?.header);
        let message = format!("every iteration of `{header}` moves {names}, which the host leaves alone there");
        (!items.is_empty()).then(|| finding(Code::RepeatedTransfer, holder.site.focus(), message, None))
    }

    /// The procedure's own arrays that a kernel copies both ways for want of a clause.
    fn implied_copies(&self, holder: &Holder<'_, 'a>) -> Vec<Item> {
        let Some(kernel) =
            holder.kernels.first().filter(|it| it.site.extent == holder.site.extent && !it.expects_present)
        else {
            return Vec::new();
        };
        let used: BTreeSet<Variable> =
            effects(self.facts, kernel.site.statements).accesses.into_iter().map(|it| it.variable).collect();
        let in_main = self
            .facts
            .procedure_at(kernel.site.extent.start)
            .is_some_and(|it| it.kind == ProcedureKind::Program || it.name.text == "main");
        let is_implied = |variable: &&Variable| {
            (is_local(variable) || in_main)
                && self.facts.shape(variable) == Shape::Array
                && !self.mentions_of(variable).any(|it| holder.site.extent.contains(it.extent))
        };
        used.iter().filter(is_implied).map(Item::implied).collect()
    }
}
