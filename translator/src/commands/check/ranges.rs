//! Data that device code touches and that no clause brings there.

use std::collections::BTreeSet;

use accomp_grammar::Model;
use accomp_grammar::syntax::{Association, Subscript};
use accomp_host::analysis::{Collector, Constants, Effects, Element, Footprint, Part, Step};
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::Type;
use accomp_mappings::{Code, Motion};

use super::mentions::Mention;
use super::shared::OWN_COPIES;
use super::{Checker, Holder, finding};
use crate::base::diagnostic::Diagnostic;
use crate::infer::extents::touched;
use crate::infer::holdings::presence;
use crate::infer::targets::inner_pointer;
use crate::infer::unmapped::is_assumed_size;
use crate::ir::{Compute, Item, Mapping, has_member, subscripts};

fn allocates(mapping: &Mapping) -> bool {
    matches!(mapping.motion, Motion::In | Motion::Out | Motion::InOut | Motion::Allocate)
}

/// The outermost clause that gives a variable its storage on the device.
fn allocation<'h, 'n, 'a>(
    holders: &'h [Holder<'n, 'a>],
    variable: &Variable,
) -> Option<(&'h Holder<'n, 'a>, &'h Mapping)> {
    holders
        .iter()
        .find_map(|holder| Some((holder, *holder.by_variable.get(variable)?)))
        .filter(|(_, it)| allocates(it) && !has_member(&it.item.designator))
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn bare_pointers(&self, holder: &Holder<'_, 'a>) -> Vec<Diagnostic> {
        let extent = holder.site.extent;
        let may_map_the_data = |it: &Mention| {
            let lasts = it.leaf.association() == Association::Standalone || holder.site.statements.is_empty();
            !it.designator.selectors.is_empty() && (lasts || it.extent.overlaps(extent))
        };
        let is_bare = |it: &&Mapping| {
            let variable = &it.item.variable;
            allocates(it)
                && it.extra.is_none()
                && it.item.is_whole()
                && self.facts.shape(variable) == Shape::Pointer
                && !self.mentions.has_other_ways
                && !self.mentions_of(variable).any(may_map_the_data)
        };
        let report = |Mapping { item, .. }: &Mapping| {
            let follows = |kernel: &&&Compute| {
                Effects::of(self.facts, kernel.site.statements)
                    .accesses_of(&item.variable)
                    .any(|it| it.part == Part::Target)
            };
            let users: Vec<_> = holder.kernels.iter().filter(follows).collect();
            let section = match users[..] {
                [] if !holder.site.statements.is_empty() => return None,
                [only] => Footprint::of(self.facts, only.site.statements, holder.site.statements, Constants::Named)
                    .section(&item.variable),
                _ => None,
            };
            let fix = section.and_then(|(first, length)| {
                self.respelling(&holder.site, item, &format!("{}[{first}:{length}]", item.text()))
            });
            let message = format!("`{}` is a pointer, so only the address in it is mapped", item.text());
            Some(finding(Code::PointerWithoutRange, item.designator.text.span, message, fix))
        };
        let assumed = holder.stated().filter_map(|it| self.lack_of_size(holder, it));
        holder.stated().filter(is_bare).filter_map(report).chain(assumed).collect()
    }

    fn lack_of_size(&self, holder: &Holder<'_, 'a>, mapping @ Mapping { item, .. }: &Mapping) -> Option<Diagnostic> {
        let (variable, span) = (&item.variable, item.designator.text.span);
        // Raising may have given the item a range.
        let is_whole = self.facts.language.key(span.of(self.facts.source)) == variable.key;
        if !(allocates(mapping) && is_whole && is_assumed_size(variable))
            || self.may_be_present(variable, holder.site.extent)
        {
            return None;
        }
        let section = touched(self.facts, holder.site.statements, variable);
        // Some compilers for OpenACC take the range from the loops.
        if self.model == Model::Acc && section.is_some() {
            return None;
        }
        let message = format!("`{}` has an assumed size, so there is no telling how much to move", variable.name);
        let fix = section.and_then(|it| self.respelling(&holder.site, item, it.text()));
        Some(finding(Code::PointerWithoutRange, span, message, fix).with_help("give the range, as in `a(1:n)`"))
    }

    pub(super) fn short_ranges(&self, kernel: &Compute<'a>, holders: &[Holder<'_, 'a>]) -> Vec<Diagnostic> {
        let Some(outermost) = holders.iter().find(|holder| holder.has_parts) else {
            return Vec::new();
        };
        let mut footprint =
            Footprint::of(self.facts, kernel.site.statements, outermost.site.statements, Constants::Folded);
        let (elements, mut reported) = (std::mem::take(&mut footprint.elements), BTreeSet::new());
        let report = |element: &Element| {
            let variable = &element.access.variable;
            let (holder, mapping) =
                allocation(holders, variable).filter(|_| element.is_certain && !reported.contains(variable))?;
            let side = self.overrun(&mut footprint, mapping, element).filter(|_| {
                !self.lists(&self.constructs_around(element.access.span), &OWN_COPIES[..4], variable)
                    && !self.may_be_present(variable, holder.site.extent)
            })?;
            reported.insert(variable.clone());
            let message =
                format!("`{}` reaches {side}, outside `{}`", self.text(element.access.span), mapping.item.text());
            Some(finding(Code::RangeTooShort, element.access.span, message, None))
        };
        elements.iter().filter_map(report).collect()
    }

    /// The subscript that an element has at its furthest outside a section.
    fn overrun(&self, footprint: &mut Footprint, mapping: &Mapping, element: &Element) -> Option<String> {
        let ranges = mapping.item.designator.selectors.iter().flat_map(subscripts);
        ranges.zip(&element.subscripts).find_map(|(range, subscript)| {
            let Subscript::Range { first, second, stride: None } = range else { return None };
            let (low, high) = footprint.extent(subscript.as_ref()?)?;
            let is_fortran = self.facts.language.is_fortran();
            let first = first.as_ref().map_or((!is_fortran).then(|| 0.into()), |first| footprint.bound(first));
            // The section that stands for an assumed-size array only finds it, and is not in the source.
            let second =
                second.as_ref().filter(|it| !(is_fortran && it.span.is_empty())).and_then(|it| footprint.bound(it));
            let last = match second {
                Some(length) if !is_fortran && length.constant() == Some(0) => return None,
                Some(length) if !is_fortran => first.as_ref().and_then(|first| first.plus(&length)?.minus(&1.into())),
                last => last,
            };
            let is_below = first.and_then(|first| first.minus(&low)?.constant()).is_some_and(|gap| gap > 0);
            // A size in the clause is positive, and so is any multiple of it.
            let is_above = last.and_then(|last| {
                let gap = high.minus(&last)?;
                let is_size = |atom| last.atoms().any(|it| it == atom);
                Some(
                    gap.terms().next().is_some()
                        && gap.atoms().all(is_size)
                        && gap.terms().all(|(_, factor)| factor > 0),
                )
            });
            let furthest = if is_below { Some(low) } else { is_above.filter(|&it| it).map(|_| high) };
            furthest.map(|subscript| format!("subscript {}", footprint.spell(&subscript)))
        })
    }

    pub(super) fn shallow_copies(&self, kernel: &Compute<'a>, holders: &[Holder<'_, 'a>]) -> Vec<Diagnostic> {
        let mut reported = BTreeSet::new();
        let mut findings = Vec::new();
        for reference in Collector::over(self.facts, kernel.site.statements).references {
            let variable = &reference.access.variable;
            let Some((holder, mapping)) = allocation(holders, variable) else { continue };
            let Some(missing) = self.unmapped_part(variable, &reference.steps) else { continue };
            // A procedure of any file may have entered the member.
            let is_entered = |it: Item| presence(self.facts, &it.designator, reference.access.span.start).is_found();
            if !self.may_be_present(variable, holder.site.extent)
                && !inner_pointer(self.facts, &reference).filter(Item::is_member).is_some_and(is_entered)
                && reported.insert((variable.clone(), missing.clone()))
            {
                let message = format!(
                    "`{}` is mapped without {missing}, which `{}` uses",
                    mapping.item.text(),
                    self.text(reference.access.span)
                );
                findings.push(finding(Code::MissingDeepCopy, reference.access.span, message, None));
            }
        }
        findings
    }

    /// What lies behind a pointer on the way from a variable to a part of it, if no clause of the file names that.
    fn unmapped_part(&self, variable: &Variable, steps: &[Step]) -> Option<String> {
        let ty = &variable.symbol.as_ref()?.ty;
        let steps = if let [Step::Follow(_), rest @ ..] = steps { rest } else { steps };
        match &steps[steps.iter().take_while(|step| matches!(step, Step::Subscripts(_))).count()..] {
            [Step::Member(key), Step::Follow(Some(_)) | Step::Subscripts(_), ..]
                if !self.mentions.members.contains(key) =>
            {
                let member = self.facts.members_named(ty, key, variable.declared_at?).into_iter().next()?;
                // OpenMP maps allocatable components with their parent.
                let lies_apart = matches!(member.ty, Type::Pointer(_))
                    || member.attributes.pointer
                    || (member.attributes.allocatable && self.model == Model::Acc);
                lies_apart.then(|| format!("the data of its member `{}`", member.name.text))
            }
            [Step::Follow(_), ..] if matches!(ty, Type::Pointer(row) | Type::Array { element: row, .. } if matches!(**row, Type::Pointer(_))) =>
            {
                // Only OpenACC follows the pointers in `A[0:m][0:n]`. OpenMP wants a map of each row.
                let maps_rows = |it: &Mention| match it.designator.own_subscripts().collect::<Vec<_>>()[..] {
                    [Subscript::Range { second, .. }, _, ..] if self.model == Model::Omp => {
                        second.as_ref().is_some_and(|it| self.facts.integer(it) == Some(1))
                    }
                    _ => it.designator.selectors.len() > 1,
                };
                (!self.mentions_of(variable).any(maps_rows)).then(|| "its rows".to_owned())
            }
            _ => None,
        }
    }
}
