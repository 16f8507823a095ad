//! The entries of the attributes and the other names that change the rules for a variable.

use accomp_grammar::{Language, Model, Span};
use accomp_host::analysis::Effects;
use accomp_host::analysis::aliases::{name_behind, second_name};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Class, Rare, Type};
use accomp_mappings::{Code, Motion};

use super::{Closing, Entry, Ledger, Subject};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::infer::reduced_types::is_number;
use crate::ir::uses::{Use, uses};
use crate::ir::{self, Attribute, Compute, Gangs, Item, Loop, Mapping, Outlives, Sharing, Site, StandIn};

impl<'a> Ledger<'_, 'a> {
    pub(super) fn attributes(&self, found: &Use, compute: &mut Compute<'a>) -> Closing {
        let variable = &found.variable;
        let mut closing = self.other_names(variable, compute);
        for rare in self.facts.rare_attributes(variable) {
            closing = closing.and(|| self.rare(&rare, found, compute));
        }
        closing.and(|| match self.to {
            Model::Omp => self.copies_in_omp(found, compute),
            Model::Acc => self.alias_in_acc(found, compute),
        })
    }

    fn rare(&self, rare: &Rare, found: &Use, compute: &mut Compute<'a>) -> Closing {
        let (variable, focus) = (&found.variable, compute.site.focus());
        match (rare, self.to) {
            (Rare::ThreadLocal, Model::Omp) => self.stand_in(found, compute, "each host thread has its own"),
            (Rare::Binding, Model::Omp) => self.stand_in(found, compute, "it is a structured binding"),
            (Rare::Register, Model::Omp) if compute.maps(variable) => {
                self.stand_in(found, compute, "it has no address")
            }
            (Rare::Coarray, Model::Omp) => lacking(variable, focus, "it is a coarray"),
            (Rare::Pointee, Model::Omp) if !copies_of(variable, compute).is_empty() => {
                lacking(variable, focus, "it is the pointee of a Cray pointer")
            }
            (Rare::Pointee | Rare::Register | Rare::Equivalenced | Rare::Unread, _) => Closing::Translated,
            // OpenACC forbids nothing that OpenMP allows.
            (Rare::ThreadLocal | Rare::Binding | Rare::Coarray, Model::Acc) => Closing::Translated,
        }
    }

    /// A copy under one name of a variable does not serve another.
    fn other_names(&self, variable: &Variable, compute: &Compute<'a>) -> Closing {
        let (statements, extent) = (compute.site.statements, compute.site.extent);
        let names = if !self.is_fortran() {
            None
        } else if variable.is_reference() {
            second_name(self.facts, statements, variable).map(|other| (variable.clone(), other))
        } else if copies_of(variable, compute).is_empty() {
            None
        } else {
            let effects = Effects::of(self.facts, statements);
            let alias = effects.accesses_of(variable).find_map(|access| name_behind(self.facts, access, extent));
            alias.map(|alias| (alias, variable.clone()))
        };
        let Some((alias, other)) = names else { return Closing::Translated };
        let message =
            format!("this region changes data that it reaches both as `{}` and as `{}`", alias.name, other.name);
        let help = format!("write out what `{}` stands for inside the region", alias.name);
        Closing::Refused(Diagnostic::new(Code::NotSupported, compute.site.focus(), message).with_help(help))
    }

    fn copies_in_omp(&self, found: &Use, compute: &mut Compute<'a>) -> Closing {
        let variable = &found.variable;
        let copies = copies_of(variable, compute);
        if let Some(reason) = self.obstacle_to_copies(variable, compute.site.extent).filter(|_| !copies.is_empty()) {
            return self.stand_in(found, compute, reason);
        }
        if variable.symbol.as_ref().is_some_and(|it| it.attributes.allocatable && is_number(&it.ty))
            && is_atomic(self.facts, variable, compute)
        {
            if !compute.maps(variable) {
                compute.mappings.push(Mapping::new(Item::implied(variable), Motion::InOut));
            }
            return self.stand_in(found, compute, "it is allocatable and `atomic` updates it");
        }
        // OpenMP maps a scalar that is a target, where OpenACC copies it. flang takes an equivalenced one for a target.
        let is_mapped_unasked = self.is_fortran()
            && variable.symbol.as_ref().is_some_and(|it| it.attributes.target)
            && self.facts.shape(variable) == Shape::Scalar
            && !compute.maps(variable)
            && self.facts.resident(variable).is_none();
        let loses_clause = matches!(compute.gangs, Gangs::One)
            && ir::attribute(&compute.sharing, variable).is_some_and(|it| !it.is_reduction());
        let is_stale =
            || copies.iter().all(|it| it.sharing == Sharing::Firstprivate) && self.may_be_on_device(variable, compute);
        if is_mapped_unasked && (loses_clause || is_stale()) {
            return self.stand_in(found, compute, "it is a target");
        }
        Closing::Translated
    }

    /// A clause may name a variable that the region declares, or does not use.
    pub(super) fn other_copies(&mut self, compute: &mut Compute<'a>) {
        let effects = Effects::of(self.facts, compute.site.statements);
        let is_forbidden = |variable: &Variable| {
            self.obstacle_to_copies(variable, compute.site.extent).is_some()
                || self.facts.rare_attributes(variable).contains(&Rare::ThreadLocal)
        };
        let all = compute.sharing.iter().chain(ir::all_loops(&compute.body).into_iter().flat_map(|it| &it.sharing));
        let is_local = |it: &Variable| it.is_declared_in(Site::implied(compute.site.statements).extent);
        let others = all
            .map(|it| it.item.variable.clone())
            .filter(|it| is_local(it) || effects.accesses_of(it).next().is_none());
        for (is_local, variable) in Vec::from_iter(others.filter(is_forbidden).map(|it| (is_local(&it), it))) {
            // The uses of an array's `associate` name count as those of the array.
            let closing = if is_local || (self.facts.selected(&variable).is_some() && !variable.is_reference()) {
                lacking(&variable, compute.site.focus(), "it is an `associate` name")
            } else {
                compute.remove_copies(&|it| it.item.variable == variable);
                Closing::Conservative("it is not used, so its copy is left out")
            };
            self.entries.push(Entry { subject: Subject::Variable(variable), closing });
        }
    }

    /// clang lets no construct capture a structured binding, not even one that runs on the host.
    pub(super) fn bindings_in(&mut self, site: &Site<'a>) {
        if self.to == Model::Acc || self.facts.language != Language::Cpp {
            return;
        }
        let is_binding =
            |it: &Variable| it.symbol.as_ref().is_some_and(|it| it.attributes.rare.contains(&Rare::Binding));
        for variable in uses(self.facts, site.statements, &[]).into_iter().map(|it| it.variable).filter(is_binding) {
            let closing = lacking(&variable, site.focus(), "it is a structured binding");
            self.entries.push(Entry { subject: Subject::Variable(variable), closing });
        }
    }

    /// Nothing can be declared around a loop that the threads of its caller share.
    pub(super) fn copies_of_orphan(&mut self, node: &Loop<'a>) {
        for Attribute { item, .. } in &node.sharing {
            let obstacle = self.obstacle_to_copies(&item.variable, node.site.extent);
            let closing =
                obstacle.map_or(Closing::Translated, |reason| lacking(&item.variable, node.site.focus(), reason));
            self.entries.push(Entry { subject: Subject::Variable(item.variable.clone()), closing });
        }
    }

    /// Why no clause of OpenMP may ask for a copy of the variable.
    fn obstacle_to_copies(&self, variable: &Variable, extent: Span) -> Option<&'static str> {
        let symbol = variable.symbol.as_ref().filter(|_| self.to == Model::Omp && self.is_fortran())?;
        match symbol.class {
            Class::Alias(_) => Some("it is an `associate` name"),
            _ => self.facts.is_in_namelist(variable, extent.start).then_some("it is in a namelist"),
        }
    }

    /// In OpenMP an `associate` name keeps its association, so it is no copy.
    fn alias_in_acc(&self, found: &Use, compute: &mut Compute<'a>) -> Closing {
        let variable = &found.variable;
        if self.is_fortran() && variable.is_reference() && !compute.maps(variable) {
            compute.sharing.retain(|it| it.item.variable != *variable);
            compute.mappings.push(Mapping::copy(Item::implied(variable), found.may_be_written()));
        }
        Closing::Translated
    }

    /// Lets a plain local of the same name take the variable's place in the region.
    fn stand_in(&self, found: &Use, compute: &mut Compute<'a>, reason: &str) -> Closing {
        let variable = &found.variable;
        let is_own = ir::attribute(&compute.sharing, variable)
            .map(|it| it.sharing)
            .filter(|it| !matches!(it, Sharing::Reduction(_)));
        let outer =
            uses(self.facts, compute.site.statements, &compute.body).into_iter().find(|it| it.variable == *variable);
        let is_scalar = matches!(self.facts.shape(variable), Shape::Scalar | Shape::Pointer);
        let maps_whole = compute.mappings.iter().any(|it| it.item.variable == *variable && it.item.is_whole());
        let is_mapped = is_own.is_none() && outer.is_some() && (maps_whole || !is_scalar);
        if (is_mapped && self.may_be_on_device(variable, compute)) || !self.can_declare_like(variable) {
            return lacking(variable, compute.site.focus(), reason);
        }
        if compute.stand_ins.iter().all(|it| it.variable != *variable) {
            let starts_set = outer.is_some() && is_own != Some(Sharing::Private);
            let is_returned = is_mapped && outer.is_some_and(|it| it.may_be_written());
            compute.stand_ins.push(StandIn { variable: variable.clone(), starts_set, is_returned, may_be_held: false });
            compute.dispatch.outlives = Some(Outlives::Data);
        }
        Closing::Conservative("a plain local stands in for it")
    }

    fn may_be_on_device(&self, variable: &Variable, compute: &Compute) -> bool {
        let base = self.facts.selected(variable).map(|(base, _)| base);
        let is_held =
            |it: &Variable| presence(self.facts, &Item::implied(it).designator, compute.site.extent.start).is_found();
        std::iter::once(variable).chain(&base).any(is_held)
    }

    fn can_declare_like(&self, variable: &Variable) -> bool {
        let Some(symbol) = &variable.symbol else { return false };
        let is_spelt = !symbol.type_text.is_empty();
        match (&symbol.ty, self.facts.language) {
            (Type::Array { .. }, Language::C | Language::Cpp) => false,
            (_, Language::Cpp) => true,
            (Type::Pointer(target), _) => is_spelt && !matches!(**target, Type::Pointer(_) | Type::Array { .. }),
            (_, Language::C) => is_spelt,
            _ if symbol.attributes.pointer || symbol.attributes.optional => false,
            (Type::Array { .. }, _) if symbol.attributes.allocatable => false,
            (ty, _) => {
                let element = if let Type::Array { element, .. } = ty { element } else { ty };
                matches!(element, Type::Integer | Type::Real | Type::Complex | Type::Logical)
            }
        }
    }
}

/// The copies of a variable on all levels of a region.
fn copies_of<'c>(variable: &Variable, compute: &'c Compute) -> Vec<&'c Attribute> {
    let levels =
        std::iter::once(&compute.sharing).chain(ir::all_loops(&compute.body).into_iter().map(|it| &it.sharing));
    levels.filter_map(|sharing| ir::attribute(sharing, variable)).collect()
}

pub fn lacking(variable: &Variable, span: Span, reason: &str) -> Closing {
    let message = format!("OpenMP cannot take `{}` here, since {reason}", variable.name);
    Closing::Refused(
        Diagnostic::new(Code::NoCounterpart, span, message).with_help("use an ordinary variable in its place"),
    )
}

fn is_atomic(facts: &Facts, variable: &Variable, compute: &Compute) -> bool {
    uses(facts, compute.site.statements, &compute.body).iter().any(|it| it.variable == *variable && it.is_atomic)
}
