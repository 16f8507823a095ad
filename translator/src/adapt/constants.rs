//! Named constants and constant objects, which lie in read-only memory or nowhere at all.

use accomp_grammar::{Language, words};
use accomp_host::analysis::reach::Callables;
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Class, Storage, Type};
use accomp_host::tree::{Expr, ExprKind, each_expression};
use accomp_mappings::Motion;

use super::Adapter;
use super::originals::stand_in;
use crate::ir::uses::uses;
use crate::ir::{self, Compute, Item, Mapping};

impl<'a> Adapter<'_, 'a> {
    /// Gives a region a variable in place of each Fortran constant of which it picks a part at run time.
    pub(super) fn copy_constants(&self, compute: &mut Compute<'a>) {
        let (facts, mut constants) = (self.facts, Vec::new());
        each_expression(compute.site.statements, &mut |expression, _| {
            let ExprKind::Call { callee, arguments } = &expression.kind else { return };
            let Some(name) = callee.base_name() else { return };
            let variable = facts.variable(name, expression.span.start);
            let is_constant = variable.symbol.as_ref().is_some_and(|it| matches!(it.class, Class::Constant));
            if is_constant
                && !variable.is_declared_in(compute.site.extent)
                && !arguments.iter().all(|it| is_fixed(facts, it))
            {
                constants.push(variable);
            }
        });
        constants.sort();
        constants.dedup();
        for item in constants.iter().map(Item::implied) {
            stand_in(compute, &item);
            compute.mappings.push(Mapping::new(item, Motion::In));
        }
    }

    /// Keeps OpenMP from copying back the object of a `const` member function, or a function object behind a `const`
    /// reference. One with pointers in it is left to the compiler, which translates those.
    pub(super) fn copy_objects_in(&self, compute: &mut Compute<'a>) {
        let (facts, at) = (self.facts, compute.site.extent.start);
        if facts.language != Language::Cpp {
            return;
        }
        let used = uses(facts, compute.site.statements, &compute.body);
        let members = Vec::from_iter(used.iter().filter(|it| Item::implied(&it.variable).is_of_object()));
        let has_const_heading = facts.procedures_around(at).last().is_some_and(|it| {
            let heading = facts.source.get(it.span.start..it.inside.start).unwrap_or_default();
            heading.rsplit(')').next().is_some_and(|it| words(it).any(|word| word == "const"))
        });
        let is_plain = |it: &&ir::uses::Use| {
            !it.may_be_written() && !it.is_dereferenced && facts.shape(&it.variable) != Shape::Pointer
        };
        if has_const_heading
            && !members.is_empty()
            && members.iter().all(is_plain)
            && !compute.listed().any(Item::is_of_object)
        {
            compute.mappings.push(Mapping::new(Item::behind(&facts.variable("this", at), "", "1"), Motion::In));
        }
        for variable in used.iter().map(|it| &it.variable).filter(|it| is_constant_functor(facts, it)) {
            if !compute.maps(variable) && ir::attribute(&compute.sharing, variable).is_none() {
                compute.mappings.push(Mapping::new(Item::implied(variable), Motion::In));
            }
        }
    }
}

fn is_fixed(facts: &Facts, subscript: &Expr) -> bool {
    match &subscript.kind {
        ExprKind::Range { .. } => subscript.operands().into_iter().all(|it| is_fixed(facts, it)),
        _ => facts.constant(subscript).is_some(),
    }
}

fn is_constant_functor(facts: &Facts, variable: &Variable) -> bool {
    let is_open = variable.symbol.as_ref().is_some_and(|it| {
        it.attributes.reference
            && it.attributes.constant
            && matches!(it.storage, Storage::Parameter(_))
            && !matches!(it.ty, Type::Pointer(_))
    });
    is_open && facts.shape(variable) == Shape::Unknown && {
        let callables = Callables::of(facts, variable);
        callables.lambdas.is_empty() && !callables.functions.is_empty()
    }
}
