//! `requires unified_shared_memory` for a device that may have memory of its own.
//!
//! The host's data is then the only copy. A region that copies in all that it uses, and out all that it writes, keeps
//! it so, as long as nothing else leaves data on the device.

use accomp_grammar::Span;
use accomp_grammar::syntax::ClauseKind;
use accomp_host::analysis::{Collector, Mode, Step};
use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::ScopeKind;
use accomp_mappings::{Code, Motion};

use crate::base::diagnostic::{Diagnostic, quoted};
use crate::infer::extents::{length, touched};
use crate::infer::unmapped::{is_assumed_size, map};
use crate::input::regions::Located;
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Item, Node};

pub fn copy_at_each_region(facts: &Facts, nodes: &mut [Node], diagnostics: &mut Vec<Diagnostic>) {
    for node in nodes {
        let site = match node {
            Node::Compute(compute) => {
                copy_all(facts, compute, diagnostics);
                continue;
            }
            Node::Data(region) => region.site,
            Node::DeviceView(view) => view.site,
            Node::Enter(transfer) => transfer.site,
            Node::Update(transfer) => {
                // Only what is declared for the device has a copy there.
                transfer.skips_absent = true;
                continue;
            }
            Node::Nothing(site) => {
                diagnostics.extend(site.directive.and_then(|it| requirement(facts, it)));
                continue;
            }
            _ => continue,
        };
        refuse(site.focus(), "this makes a second copy of data that the program expects to share", diagnostics);
    }
}

/// What is to be said of the directive that asks for it.
fn requirement(facts: &Facts, directive: &Located) -> Option<Diagnostic> {
    let span = directive.syntax.clause(ClauseKind::UnifiedSharedMemory)?.span;
    let (index, path) = facts.index();
    let is_for_other_files = match facts.scope_around(span.start).map(|scope| &scope.kind) {
        Some(ScopeKind::Module(key)) => !index.files_that_mention(true, key, path).is_empty(),
        _ => path.extension().is_some_and(|suffix| suffix.as_encoded_bytes().starts_with(b"h")),
    };
    Some(match is_for_other_files {
        true => Diagnostic::new(Code::UnifiedMemory, span, "other files count on this to use the host's memory"),
        false => {
            Diagnostic::new(Code::RepeatedTransfer, span, "OpenACC cannot ask for this, so each region copies its data")
                .with_help("pass `--memory unified`, and build with your compiler's flag for managed memory")
        }
    })
}

fn refuse(span: Span, message: &str, diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.push(Diagnostic::new(Code::UnifiedMemory, span, message));
}

fn copy_all(facts: &Facts, compute: &mut Compute, diagnostics: &mut Vec<Diagnostic>) {
    let (statements, offset) = (compute.site.statements, compute.site.extent.start);
    let references = Collector::over(facts, statements).references;
    let mut unreachable = Vec::new();
    for used in uses(facts, statements, &compute.body) {
        let variable = &used.variable;
        let is_pointer = facts.shape(variable) == Shape::Pointer;
        let own = || references.iter().filter(|it| it.access.variable == *variable);
        let is_deep = own().any(|it| it.steps.iter().skip(1).any(|step| matches!(step, Step::Follow(_))));
        if is_deep || variable.is_this() || compute.device_addresses.iter().any(|it| it.variable == *variable) {
            unreachable.push(variable.name.clone());
            continue;
        }
        if ir::attribute(&compute.sharing, variable).is_some_and(|it| !it.is_reduction() && !is_pointer) {
            continue;
        }
        let is_written = used.may_be_written() || own().any(|it| it.access.mode != Mode::Read);
        let mut stated =
            compute.mappings.iter_mut().filter(|it| it.item.variable == *variable && it.item.clause.is_some());
        if let Some(mapping) = stated.find(|it| it.allocates() && !(is_pointer && it.item.is_whole())) {
            mapping.motion = if is_written { Motion::InOut } else { Motion::In };
        } else if is_pointer && used.is_dereferenced || is_assumed_size(variable) {
            let whole = || Some(Item::behind(variable, "0", &length(facts, variable, offset)?));
            match touched(facts, statements, variable).or_else(whole) {
                Some(item) => {
                    compute.mappings.retain(|it| it.item.variable != *variable);
                    map(facts, compute, item);
                }
                None => unreachable.push(variable.name.clone()),
            }
        }
    }
    if !unreachable.is_empty() {
        let names = quoted(unreachable.iter().map(String::as_str));
        refuse(compute.site.focus(), &format!("there is no telling how much data {names} leads to"), diagnostics);
    }
}
