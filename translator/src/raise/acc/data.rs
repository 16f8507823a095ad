//! `data`, `enter data`, `exit data`, `update` and `host_data`.

use std::sync::Arc;

use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::jumps_out;
use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_host::tree::{ExprKind, StmtKind, each_expression};
use accomp_mappings::{Code, Motion};

use super::clauses::Clauses;
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Memory;
use crate::infer::Held;
use crate::input::regions::{Construct, Place};
use crate::ir::{self, DataRegion, DeviceView, Extra, Item, Mapping, Node, Site, Transfer};
use crate::raise::items::{items, without_section};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn data_region(&mut self, construct: &Construct<'a>) -> Raised<DataRegion<'a>> {
        let clauses = self.clauses(construct);
        let mut mappings = self.mappings(construct, &clauses)?;
        self.check_one_section_each(&mappings)?;
        let mapped = mappings
            .iter()
            .filter(|mapping| mapping.extra != Some(Extra::Attachment))
            .map(|mapping| Held { item: mapping.item.clone(), is_device_address: false });
        let addresses =
            self.listed(&clauses, ClauseKind::Deviceptr).into_iter().map(|item| Held { item, is_device_address: true });
        let held = mapped.chain(addresses).collect();

        let outside = self.expects_present;
        self.expects_present |= clauses.expects_present();
        let mut body = self.body_holding(construct, held);
        self.expects_present = outside;
        let is_optional = |it: &&Mapping| it.motion == Motion::IfPresent && self.options.memory == Memory::Separate;
        mappings.iter().filter(is_optional).for_each(|it| spare_absent(self.facts, &it.item, &mut body));

        // Allocating what is absent would keep the constructs inside from copying it.
        mappings.retain(|mapping| mapping.motion != Motion::IfPresent);
        Ok(DataRegion { site: Site::of(construct), dispatch: self.dispatch(&clauses), mappings, body })
    }

    pub(super) fn host_data(&mut self, construct: &Construct<'a>) -> Raised<DeviceView<'a>> {
        check_no_way_out(construct)?;
        let clauses = self.clauses(construct);
        let items = self.listed(&clauses, ClauseKind::UseDevice);
        let items: Vec<Item> = items.into_iter().map(|item| without_section(self.facts.language, item)).collect();
        let held = items
            .iter()
            .filter(|item| item.is_whole())
            .map(|item| Held { item: item.clone(), is_device_address: true })
            .collect();
        let body = self.body_holding(construct, held);
        Ok(DeviceView { site: Site::of(construct), dispatch: self.dispatch(&clauses), items, body })
    }

    fn body_holding(&mut self, construct: &Construct<'a>, held: Vec<Held>) -> Vec<Node<'a>> {
        let outside = self.held.height();
        self.held.extend(held);
        let outer_end = self.region_end.replace(construct.extent.end);
        let body = self.host_nodes(&construct.children);
        self.region_end = outer_end;
        self.held.truncate(outside);
        body
    }

    /// The distinct items of all clauses of one kind.
    pub(super) fn listed(&self, clauses: &Clauses, kind: ClauseKind) -> Vec<Item> {
        let mut seen = std::collections::HashSet::new();
        let items = clauses.all(kind).flat_map(|clause| items(self.facts, clause, clauses.offset));
        items.filter(|item| seen.insert(self.facts.language.key(item.text()).into_owned())).collect()
    }

    pub(super) fn enter_data(&mut self, construct: &Construct<'a>) -> Raised<Transfer<'a>> {
        let clauses = self.clauses(construct);
        let mut mappings = self.mappings(construct, &clauses)?;
        self.count_entries(&mut mappings, construct);
        Ok(self.transfer(construct, &clauses, mappings))
    }

    pub(super) fn exit_data(&mut self, construct: &Construct<'a>) -> Raised<Transfer<'a>> {
        let clauses = self.clauses(construct);
        let is_final = clauses.has(ClauseKind::Finalize);
        let stated = self.mappings(construct, &clauses)?.into_iter().map(|mapping| Mapping { is_final, ..mapping });
        let mut mappings = stated.collect();
        self.count_entries(&mut mappings, construct);
        Ok(self.transfer(construct, &clauses, mappings))
    }

    pub(super) fn update(&mut self, construct: &Construct<'a>) -> Raised<Transfer<'a>> {
        let clauses = self.clauses(construct);
        let mut mappings = Vec::new();
        for clause in clauses.iter() {
            if let Some(motion) = Motion::of_acc_update(clause.kind.spelling()) {
                mappings.extend(
                    items(self.facts, clause, clauses.offset).into_iter().map(|item| Mapping::new(item, motion)),
                );
            }
        }
        for mapping in &mut mappings {
            self.refine(mapping, construct);
            if self.is_tested_contiguous(&mapping.item, construct) {
                mapping.splits.clear();
            }
        }
        Ok(self.transfer(construct, &clauses, mappings))
    }

    /// Whether the directive stands directly under `if (is_contiguous(item)) then`.
    fn is_tested_contiguous(&self, item: &Item, construct: &Construct<'a>) -> bool {
        let squeezed = |text: &str| self.facts.language.squeezed(text);
        let around = Place::statements_around(self.facts, construct.extent);
        let Some(StmtKind::If(branches)) = around.last().map(|statement| &statement.kind) else { return false };
        let test =
            branches.iter().find(|it| it.body.span.contains(construct.extent)).and_then(|it| it.condition.as_ref());
        test.is_some_and(|test| {
            squeezed(test.span.of(self.facts.source)).trim_matches(['(', ')'])
                == squeezed(&format!("is_contiguous({}", item.text())).trim_end_matches(')')
        })
    }

    fn transfer(&self, construct: &Construct<'a>, clauses: &Clauses, mappings: Vec<Mapping>) -> Transfer<'a> {
        let skips_absent = clauses.has(ClauseKind::IfPresent);
        Transfer { site: Site::of(construct), dispatch: self.dispatch(clauses), mappings, skips_absent }
    }
}

/// Neither model lets code jump out of a construct, but only OpenMP compilers all check it.
pub fn check_no_way_out(construct: &Construct) -> Raised<()> {
    match jumps_out(construct.statements).first() {
        Some(jump) => {
            let message = format!("this statement leaves the `{}` construct around it", construct.directive.name());
            Err(Diagnostic::new(Code::LeavesRegion, jump.span, message))
        }
        None => Ok(()),
    }
}

/// An array in `no_create` may be a placeholder with no storage. A kernel that uses it only under a test must not copy it.
fn spare_absent(facts: &Facts, item: &Item, nodes: &mut [Node]) {
    let variable = &item.variable;
    let is_plain = |it: &Arc<Symbol>| !it.attributes.optional && !matches!(it.ty.element(), Type::Named(_));
    if !item.is_whole() || facts.shape(variable) != Shape::Array || !variable.symbol.as_ref().is_some_and(is_plain) {
        return;
    }
    for node in nodes {
        match node {
            Node::Data(inner) => spare_absent(facts, item, &mut inner.body),
            Node::Compute(compute)
                if !compute.maps(variable) && ir::attribute(&compute.sharing, variable).is_none() =>
            {
                let mut uses = Vec::new();
                each_expression(compute.site.statements, &mut |it, is_conditional| {
                    let is_it =
                        matches!(&it.kind, ExprKind::Name(name) if facts.variable(name, it.span.start) == *variable);
                    uses.extend(is_it.then_some(is_conditional));
                });
                if !uses.is_empty() && uses.iter().all(|&it| it) {
                    compute.mappings.push(Mapping::new(Item::implied(variable), Motion::IfPresent));
                }
            }
            _ => {}
        }
    }
}
