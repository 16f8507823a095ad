//! Sections that OpenMP cannot map as they are: those with gaps, and those beside the whole of their array.

use accomp_grammar::syntax::{Leaf, Selector, Subscript};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::tree::symbols::{Dimension, Type};
use accomp_mappings::{Code, Motion};

use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::layout;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::ir::{self, Gap, Item, Mapping};
use crate::raise::items::without_section;

impl<'a> Raiser<'_, 'a> {
    /// Maps a section with gaps as the block of memory around it. Rows behind pointers stay apart.
    pub(super) fn close_gaps(&mut self, mapping: &mut Mapping, construct: &Construct<'a>) -> Raised<()> {
        if mapping.splits.iter().any(|split| split.gap == Gap::Pointer) {
            return Ok(());
        }
        let splits = std::mem::take(&mut mapping.splits);
        let Some(outermost) = splits.first() else { return Ok(()) };
        let (facts, offset) = (self.facts, construct.extent.start);
        let is_certain = splits.iter().any(|split| split.gap == Gap::Stride);
        // OpenACC asks for contiguous sections. Only bounds that differ from the declared ones cast doubt on that.
        let is_declared = matches!(layout::type_after(facts, &mapping.item.designator, outermost.selector, offset),
            Some(Type::Array { dimensions, .. }) if matches!(dimensions.first(), Some(Dimension::Explicit { .. })));
        let selector = mapping.item.designator.selectors.get(outermost.selector);
        let starts_inside = selector.map_or(&[][..], ir::subscripts).iter().take(outermost.subscript).any(|it| {
            matches!(it, Subscript::Range { first: Some(first), .. } if facts.integer(first).is_some_and(|it| it > 1))
        });
        let is_likely = is_declared || starts_inside || !facts.language.is_fortran();
        if !(is_certain || (is_likely && self.can_return_more(mapping, construct))) {
            return Ok(());
        }
        let mut block = mapping.item.clone();
        if let Some(Selector::Subscripts(subscripts)) = block.designator.selectors.get_mut(outermost.selector) {
            for (position, subscript) in subscripts.iter_mut().enumerate().take(outermost.subscript + 1) {
                let is_forward = |stride: &_| facts.integer(stride).is_some_and(|it| it > 0);
                match subscript {
                    Subscript::Range { stride, .. }
                        if position == outermost.subscript && stride.as_ref().is_none_or(is_forward) =>
                    {
                        *stride = None;
                    }
                    _ => *subscript = Subscript::Range { first: None, second: None, stride: None },
                }
            }
        }
        block.truncate(facts.language, outermost.selector + 1);
        if mapping.motion == Motion::Out || (is_certain && mapping.allocates() && mapping.motion != Motion::Release) {
            self.warn_of_widening(mapping, &block);
        }
        self.widen(mapping, block, construct)
    }

    /// One mapping for an array that a directive names both whole and in part.
    pub(super) fn join_sections(&mut self, mappings: &mut Vec<Mapping>, construct: &Construct<'a>) -> Raised<()> {
        let (facts, offset) = (self.facts, construct.extent.start);
        let key = |item: &Item| facts.language.squeezed(item.text()).replace("[0:", "[:");
        let array = |item: &Item| key(&without_section(facts.language, item.clone()));
        let is_full = |it: &Mapping| it.splits.is_empty() && layout::is_whole_array(facts, &it.item, offset);
        let mut joined: Vec<Mapping> = Vec::new();
        let mut firsts = foldhash::HashMap::<String, usize>::default();
        for mut mapping in std::mem::take(mappings) {
            let position = *firsts.entry(array(&mapping.item)).or_insert(joined.len());
            let overlaps = |it: &&mut Mapping| key(&it.item) == key(&mapping.item) || is_full(it) || is_full(&mapping);
            let Some(earlier) = joined.get_mut(position).filter(overlaps) else {
                joined.push(mapping);
                continue;
            };
            if key(&earlier.item) != key(&mapping.item) && !(is_full(earlier) && is_full(&mapping)) {
                let (whole, part) =
                    if is_full(earlier) { (&mut *earlier, &mut mapping) } else { (&mut mapping, &mut *earlier) };
                if part.motion.copies_out() && !whole.motion.copies_out() {
                    self.warn_of_widening(part, &whole.item);
                    self.widen(part, whole.item.clone(), construct)?;
                }
                part.item = whole.item.clone();
            }
            earlier.motion = earlier.motion.join(mapping.motion);
            earlier.always |= mapping.always;
        }
        *mappings = joined;
        Ok(())
    }

    /// What comes back with a section has to be copied in first, and the host must leave it alone meanwhile.
    fn widen(&self, mapping: &mut Mapping, block: Item, construct: &Construct<'a>) -> Raised<()> {
        if !self.can_return_more(mapping, construct) {
            let message = format!(
                "OpenMP can copy `{}` back only with the rest of `{}`, which the host may have changed by then",
                mapping.item.text(),
                block.text()
            );
            let help =
                format!("name `{}` in `copyin` or `delete`, and fetch the section with `update self`", block.text());
            return Err(
                Diagnostic::new(Code::NoCounterpart, mapping.item.designator.text.span, message).with_help(help)
            );
        }
        mapping.item = block;
        if mapping.motion == Motion::Out {
            mapping.motion = Motion::InOut;
        }
        Ok(())
    }

    fn can_return_more(&self, mapping: &Mapping, construct: &Construct<'a>) -> bool {
        let is_left_alone = || {
            let (effects, landmarks) = (Effects::of(self.facts, construct.statements), Landmarks::of(self.facts));
            let mut accesses = effects.accesses_of(&mapping.item.variable);
            accesses.all(|it| it.mode == Mode::Read || landmarks.is_device_code(it.span.start))
        };
        let is_region = !construct.syntax().has(Leaf::ExitData) && !construct.syntax().has(Leaf::Declare);
        !mapping.motion.copies_out() || (is_region && is_left_alone())
    }

    fn warn_of_widening(&mut self, part: &Mapping, block: &Item) {
        let message = format!("OpenMP cannot map `{}` alone, so all of `{}` is moved", part.item.text(), block.text());
        self.report(Code::WiderSection, part.item.designator.text.span, message);
    }
}
