//! `private`, `firstprivate` and `reduction`.

use accomp_grammar::syntax::{Clause, ClauseKind, Selector};
use accomp_host::facts::Shape;
use accomp_host::tree::Stmt;
use accomp_mappings::{Code, Operator};

use super::clauses::Clauses;
use super::{Raised, Raiser, not_supported};
use crate::base::diagnostic::Diagnostic;
use crate::infer::large_copies::{has_room_for_block, large_section};
use crate::infer::reduced_types::covers_its_array;
use crate::ir::{Attribute, Item, Sharing};
use crate::raise::items::{items, whole};

impl<'a> Raiser<'_, 'a> {
    /// The attributes that clauses of these kinds state, one for each variable or reduced part. One that is refused is among them,
    /// since it bears on whether its loop runs on the device. `nest` is the loop that has them, if any.
    pub(super) fn stated_sharing(&mut self, clauses: &Clauses, kinds: &[ClauseKind], nest: &[Stmt]) -> Vec<Attribute> {
        let mut attributes: Vec<Attribute> = Vec::new();
        for clause in clauses.iter().filter(|clause| kinds.contains(&clause.kind)) {
            let sharing =
                self.sharing_of(clause).map_err(|error| self.diagnostics.push(error)).unwrap_or(Sharing::Private);
            for item in items(self.facts, clause, clauses.offset) {
                let attribute = Attribute { item: self.copyable(item, sharing, nest), sharing };
                match attributes.iter_mut().find(|earlier| earlier.item.variable == attribute.item.variable) {
                    Some(earlier) if earlier.sharing == Sharing::Private && sharing != Sharing::Private => {
                        *earlier = attribute
                    }
                    Some(earlier) if earlier.item.text() != attribute.item.text() && !earlier.item.is_whole() => {
                        if earlier.is_reduction() && attribute.is_reduction() {
                            attributes.push(attribute);
                            continue;
                        }
                        let span = attribute.item.designator.text.span;
                        self.diagnostics.push(not_supported(span, "a second part of one variable"));
                    }
                    Some(_) => {}
                    None => attributes.push(attribute),
                }
            }
        }
        attributes
    }

    fn sharing_of(&self, clause: &Clause) -> Raised<Sharing> {
        match clause.kind {
            ClauseKind::Firstprivate => Ok(Sharing::Firstprivate),
            ClauseKind::Reduction => {
                let spelling = clause.modifiers.last().map_or("", |modifier| &modifier.name.text);
                let operator = Operator::from_spelling(spelling, self.facts.language.is_fortran());
                let unknown = || {
                    Diagnostic::new(Code::NoCounterpart, clause.span, format!("`{spelling}` is no reduction operator"))
                };
                operator.map(Sharing::Reduction).ok_or_else(unknown)
            }
            _ => Ok(Sharing::Private),
        }
    }

    /// The item as it is copied: a whole variable, a reduced part, or a section that needs storage of its own.
    fn copyable(&mut self, item: Item, sharing: Sharing, nest: &[Stmt]) -> Item {
        let is_fortran = self.facts.language.is_fortran();
        if matches!(sharing, Sharing::Reduction(_)) {
            return if is_fortran && covers_its_array(self.facts, &item) { whole(item) } else { item };
        }
        let span = item.designator.text.span;
        if item.designator.selectors.iter().any(|selector| matches!(selector, Selector::Member { .. })) {
            let message = format!("OpenMP cannot make a private copy of the member `{}`", item.text());
            let error = Diagnostic::new(Code::NoCounterpart, span, message);
            self.diagnostics.push(error.with_help("use a local variable in its place"));
        }
        let has_room = || !is_fortran || (!nest.is_empty() && has_room_for_block(nest));
        match self.facts.shape(&item.variable) {
            _ if let Some(section) = large_section(self.facts, &item).filter(|_| has_room()) => section,
            _ if item.is_whole() => item,
            shape if shape == Shape::Array || is_fortran => whole(item),
            _ => item,
        }
    }
}
