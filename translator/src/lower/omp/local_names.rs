//! Variables that a compiler can map only under a local name. That name is their own, so the region's code stays.

use std::collections::BTreeSet;

use accomp_grammar::{Language, Span, is_in_word, words};
use accomp_host::analysis::Effects;
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::{Storage, Type};
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use crate::base::options::Memory;
use crate::ir::{self, Compute};
use crate::syntax::lines::{Line, code};

impl<'a> Lowerer<'_, 'a> {
    /// The lines before and after a compute region.
    pub(super) fn local_names(&self, compute: &Compute<'a>) -> (Vec<Line>, Vec<Line>) {
        match self.facts.language {
            Language::Cpp => {
                let declarations = [self.outside_closure(compute), self.bound_at_run_time(compute)].concat();
                match declarations.is_empty() {
                    true => Default::default(),
                    false => ([vec![code(0, "{")], declarations].concat(), vec![code(0, "}")]),
                }
            }
            _ if self.is_fortran() => self.without_descriptors(compute),
            _ => Default::default(),
        }
    }

    /// An `associate` name is neither allocatable, a pointer, nor declared for the device.
    fn without_descriptors(&self, compute: &Compute<'a>) -> (Vec<Line>, Vec<Line>) {
        let site = &compute.site;
        let effects = Effects::of(self.facts, site.statements);
        let needs_name = |variable: &&Variable| {
            variable.symbol.as_ref().is_some_and(|it| {
                let element = if let Type::Array { element, .. } = &it.ty { element } else { &it.ty };
                let is_dynamic = it.is_dynamic();
                let has_allocatables = || {
                    let members = self.facts.members(element, site.extent.start).unwrap_or_default();
                    members.iter().any(|it| it.attributes.allocatable || matches!(it.ty, Type::Named(_)))
                };
                let is_declared = || self.facts.resident(variable).is_some() && has_allocatables();
                matches!(element, Type::Named(_))
                    && !it.attributes.optional
                    && ((is_dynamic && self.has_quirk(Quirk::MappedTypeLeaks))
                        || (self.has_quirk(Quirk::MemberOnTarget) && is_declared()))
            })
        };
        let used =
            effects.accesses.iter().map(|it| &it.variable).chain(compute.mappings.iter().map(|it| &it.item.variable));
        let mut variables = BTreeSet::from_iter(used.filter(needs_name));
        let has_room = !site.single && site.statements.first().is_some_and(|it| it.label.is_none());
        if variables.is_empty() || !has_room || self.options.memory != Memory::Separate {
            return Default::default();
        }
        let text = site.extent.of(self.facts.source).to_ascii_lowercase();
        let squeezed = text.replace(char::is_whitespace, "");
        let loops = ir::all_loops(&compute.body);
        let copies = || loops.iter().flat_map(|it| &it.sharing).chain(&compute.sharing).map(|it| &it.item);
        variables.retain(|variable| {
            let key = &variable.key;
            let needs_attribute = [format!("ated({key})"), format!("ated({key},"), format!("{key}=>")];
            words(&text).any(|word| word == key)
                && !needs_attribute.iter().any(|it| squeezed.contains(it))
                && !variable.is_declared_in(site.extent)
                && copies().chain(&compute.device_addresses).all(|it| it.variable != **variable)
        });
        let associations = Vec::from_iter(variables.iter().map(|it| format!("{0} => {0}", it.name)));
        self.associate(&associations).into_iter().unzip()
    }

    /// Locals for what a lambda captures by reference, where a clause names a part of it.
    fn outside_closure(&self, compute: &Compute<'a>) -> Vec<Line> {
        let extent = compute.site.extent;
        let Some(lambda) = self
            .facts
            .procedure_at(extent.start)
            .filter(|it| it.kind == ProcedureKind::Lambda && self.has_quirk(Quirk::CapturedByReference))
        else {
            return Default::default();
        };
        let captures = lambda.span.of(self.facts.source).split(']').next().unwrap_or_default();
        let is_captured = |variable: &&Variable| {
            captures.contains('&')
                && !variable.is_declared_in(lambda.span)
                && !variable.is_this()
                && variable
                    .symbol
                    .as_ref()
                    .is_some_and(|it| matches!(it.storage, Storage::Local | Storage::Parameter(_)))
        };
        let parts = compute.mappings.iter().map(|it| &it.item).filter(|it| !it.is_whole());
        let mut before = Vec::new();
        for variable in BTreeSet::from_iter(parts.map(|it| &it.variable).filter(is_captured)) {
            let (name, outer) = (&variable.name, self.unused_name(&format!("captured_{}", variable.name), extent));
            let ty = if self.facts.shape(variable) == Shape::Pointer { "auto " } else { "auto &" };
            before.extend([format!("{ty}{outer} = {name};"), format!("{ty}{name} = {outer};")].map(|it| code(0, it)));
        }
        before
    }

    /// References to the same data as those that are bound to a static variable, which the compiler would name in their place.
    fn bound_at_run_time(&self, compute: &Compute<'a>) -> Vec<Line> {
        let (facts, extent) = (self.facts, compute.site.extent);
        let effects = Effects::of(facts, compute.site.statements);
        let used = effects.accesses.iter().map(|it| &it.variable).chain(compute.listed().map(|it| &it.variable));
        let is_folded = |it: &&Variable| {
            self.has_quirk(Quirk::ReferenceFolded) && !it.is_declared_in(extent) && is_bound_to_static(facts, it)
        };
        let rebind = |variable: &Variable| {
            let (name, address) = (&variable.name, self.unused_name(&format!("address_of_{}", variable.name), extent));
            [format!("auto *{address} = &{name};"), format!("auto &{name} = *{address};")].map(|it| code(0, it))
        };
        BTreeSet::from_iter(used.filter(is_folded)).into_iter().flat_map(rebind).collect()
    }
}

fn is_bound_to_static(facts: &Facts, reference: &Variable) -> bool {
    let Some(symbol) = reference
        .symbol
        .as_ref()
        .filter(|it| it.attributes.reference && it.storage == Storage::Local && facts.is_own(it))
    else {
        return false;
    };
    let value = Span::new(symbol.name.span.end, symbol.declaration.end.max(symbol.name.span.end)).of(facts.source);
    let start = value.split_once('=').map_or(value, |it| it.1).trim_start_matches([' ', '(', '{']);
    let name = start.split(|it| !is_in_word(it) && it != ':').next().unwrap_or_default();
    let bound = facts.variable(name, symbol.declaration.start);
    bound.is_data()
        && (bound.symbol.as_ref().is_some_and(|it| it.storage == Storage::Static)
            || bound.declared_at < reference.declared_at && is_bound_to_static(facts, &bound))
}
