//! The data actions that no OpenMP directive has, as calls of the support file's routines.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_mappings::Code;

use super::Lowerer;
use super::data::Direction;
use crate::base::diagnostic::Diagnostic;
use crate::ir::{Extra, Item, Mapping, Site, Value, operand, spell};
use crate::syntax::lines::{Line, code};

impl<'a> Lowerer<'_, 'a> {
    /// `None` if directives can do it.
    pub(super) fn support_call(
        &mut self,
        site: &Site<'a>,
        mapping: &Mapping,
        direction: Direction,
        guard: Option<&Value>,
    ) -> Option<Vec<Line>> {
        let item = &mapping.item;
        let call = match (mapping.extra?, direction) {
            (Extra::Counted, _) => self.counted_call(mapping, direction),
            (Extra::Attachment, _) if self.is_fortran() => {
                return Some(self.attachment(site, mapping, direction, guard));
            }
            (Extra::Attachment, Direction::Enter) => format!("acc_attach((void **)&{});", item.text()),
            (Extra::Attachment, _) if mapping.is_final => format!("acc_detach_finalize((void **)&{});", item.text()),
            (Extra::Attachment, _) => format!("acc_detach((void **)&{});", item.text()),
            (Extra::Zero, Direction::Enter) if !mapping.splits.is_empty() => {
                let message = format!("`{}` cannot be set to zero row by row", item.text());
                self.diagnostics.push(Diagnostic::new(Code::NotSupported, item.designator.text.span, message));
                return None;
            }
            (Extra::Zero, Direction::Enter) if self.is_fortran() => {
                format!("{}({})", self.case.apply("call accomp_create_zero"), item.text())
            }
            (Extra::Zero, Direction::Enter) => format!("accomp_create_zero({});", self.address_and_size(item)),
            _ => return None,
        };

        let test = guard.map(|guard| format!("{} ({}) ", self.case.apply("if"), guard.text));
        // Fortran gets no `!$`: OpenACC would not see it after a translation back, and the module builds without a flag.
        Some(self.only_with_flag(vec![code(0, test.unwrap_or_default() + &call)]))
    }

    pub(super) fn counted_call(&self, mapping: &Mapping, direction: Direction) -> String {
        let action = match direction {
            Direction::Enter if mapping.motion.copies_in() => "copyin",
            Direction::Enter => "create",
            _ if mapping.motion.copies_out() => "copyout",
            _ => "delete",
        };
        let routine = format!("accomp_counted_{action}{}", if mapping.is_final { "_finalize" } else { "" });
        match self.is_fortran() {
            true => format!("{}({})", self.case.apply(&format!("call {routine}")), mapping.item.text()),
            false => format!("{routine}({});", self.address_and_size(&mapping.item)),
        }
    }

    /// The first byte of a contiguous C item, and its length.
    pub(super) fn address_and_size(&self, item: &Item) -> String {
        let range = item.designator.selectors.iter().enumerate().find_map(|(position, selector)| match selector {
            Selector::Subscripts(subscripts) => match subscripts.first()? {
                Subscript::Range { first, second, .. } => Some((position, first, second)),
                Subscript::Index(_) => None,
            },
            Selector::Member { .. } => None,
        });
        let Some((position, first, length)) = range else {
            return format!("&{0}, sizeof {0}", item.text());
        };
        let array = spell(self.facts.language, &item.designator, position);
        let first = first.as_ref().map_or("0", |first| &first.text);
        let size = match length {
            Some(length) => format!("{} * sizeof {array}[0]", operand(&length.text)),
            None => format!("sizeof {array} - {} * sizeof {array}[0]", operand(first)),
        };
        format!("&{array}[{first}], {size}")
    }
}
