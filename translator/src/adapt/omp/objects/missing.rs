//! Data that may not exist: a null pointer, an absent argument, an array that is not allocated.
//!
//! OpenACC's clauses do nothing for it. OpenMP's need a test, which is written only where the code suggests the case.

use accomp_grammar::syntax::{Leaf, Selector, Subscript};
use accomp_grammar::{Span, Text};
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::kinds::Object;
use crate::adapt::Adapter;
use crate::infer::emptiness::may_be_null;
use crate::infer::layout::type_after;
use crate::infer::storage::{is_under, may_lack_storage};
use crate::ir::{self, Dispatch, Item, Mapping, Site};

impl<'a> Adapter<'_, 'a> {
    /// `enters` if the mappings may put data on the device. Looking for what is not there does no harm.
    pub(super) fn guard_missing(&self, site: &Site<'a>, dispatch: &Dispatch, mappings: &mut [Mapping], enters: bool) {
        let is_doubtful =
            |it: &&mut Mapping| !it.item.is_whole() || (enters && self.is_absent_without_descriptor(site, &it.item));
        for mapping in
            mappings.iter_mut().filter(|it| it.item.clause.is_some() && !it.is_empty_if_absent).filter(is_doubtful)
        {
            if self.facts.language.is_fortran() {
                mapping.form.tests = self.tests(site, dispatch, &mapping.item, enters && mapping.allocates());
            } else if enters {
                self.shorten_if_null(site, mapping);
            }
        }
    }

    /// flang sees that a whole argument is absent only by its descriptor. A kernel would map it even with no clause.
    fn is_absent_without_descriptor(&self, site: &Site<'a>, item: &Item) -> bool {
        let is_kernel = site.directive.is_some_and(|it| it.syntax.has(Leaf::Parallel) || it.syntax.has(Leaf::Serial));
        self.has_quirk(Quirk::AbsentOptional)
            && !is_kernel
            && item
                .variable
                .symbol
                .as_ref()
                .is_some_and(|it| it.attributes.optional && (it.is_dynamic() || !it.ty.has_deferred_shape()))
    }

    /// What has to hold before the subscripts and members of a Fortran item mean anything.
    fn tests(&self, site: &Site<'a>, dispatch: &Dispatch, item: &Item, enters: bool) -> Vec<String> {
        let (facts, mut tests) = (self.facts, Vec::new());
        if item.variable.symbol.as_ref().is_some_and(|it| it.attributes.optional) {
            tests.push(("present", item.designator.base.text.clone()));
        }
        let object = Object::of(facts, item, site.extent.start);
        if let Some((Selector::Subscripts(_), before)) = item.designator.selectors.split_last()
            && enters
            && object.last().is_some_and(Symbol::is_dynamic)
        {
            let inquiry = if object.is_pointer() { "associated" } else { "allocated" };
            let array = ir::spell(facts.language, &item.designator, before.len());
            let is_asked = facts
                .language
                .squeezed(site.extent.of(facts.source))
                .contains(&facts.language.squeezed(&format!("{inquiry}({array})")));
            let condition = dispatch.condition.as_ref().map(|it| it.text.as_str());
            if (is_asked && !site.statements.is_empty()) || may_lack_storage(facts, item, site.extent, condition) {
                tests.push((inquiry, array));
            }
        }
        let spell = |(inquiry, object): (&str, String)| format!("{inquiry}({object})");
        tests.into_iter().map(spell).filter(|test| !is_under(facts, site.extent, test)).collect()
    }

    /// A section of no elements maps nothing, and leaves a null pointer as it is. clang fails on a `?` in the length.
    fn shorten_if_null(&self, site: &Site<'a>, mapping: &mut Mapping) {
        let (facts, item) = (self.facts, &mut mapping.item);
        let names = item.designator.selectors.iter().take_while(|it| matches!(it, Selector::Member { .. })).count();
        let Some([Subscript::Range { second: Some(length), .. }]) =
            item.designator.selectors.get(names).map(ir::subscripts)
        else {
            return;
        };
        let mut pointer = item.clone();
        pointer.truncate(facts.language, names);
        if facts.integer(length) == Some(0)
            || item.variable.is_this() && names == 0
            || length.text.contains(&format!("({} != 0)", pointer.text()))
            || !matches!(type_after(facts, &item.designator, names, site.extent.start), Some(Type::Pointer(_)))
            || !may_be_null(facts, &pointer, site.extent)
        {
            return;
        }
        let text = format!("({} != 0) * {}", pointer.text(), ir::operand(&length.text));
        if let Some(Selector::Subscripts(subscripts)) = item.designator.selectors.get_mut(names)
            && let [Subscript::Range { second, .. }] = subscripts.as_mut_slice()
        {
            *second = Some(Text { text, span: Span::default() });
        }
        item.truncate(facts.language, usize::MAX);
        // A check of presence would fail for the null pointer.
        if mapping.motion == Motion::Present {
            mapping.motion = Motion::IfPresent;
        }
    }
}
