//! The parts of a construct's data that take loops or tests. They enter before the construct, and leave after it.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::tree::symbols::{Storage, Symbol, Type};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use super::data::{entries, exits, generations, mapped};
use crate::base::phrase::Phrase;
use crate::ir::{Item, Mapping, Step, has_member};
use crate::syntax::lines::{Line, NewClause, acc, code, elsewhere, fixed};

/// Whether it is a variable, or a section of one, that others may hang on.
pub fn is_root(Mapping { item, steps, extra, .. }: &Mapping) -> bool {
    steps.is_empty() && extra.is_none() && item.designator.selectors.len() < 2 && !has_member(&item.designator)
}

/// What an entry or an exit does of a construct's mapping.
fn half(mapping: &Mapping, copied: Motion, otherwise: Motion) -> Mapping {
    let copies = mapping.motion == copied || mapping.motion == Motion::InOut;
    Mapping { motion: if copies { copied } else { otherwise }, ..mapping.clone() }
}

impl Lowerer<'_, '_> {
    /// The lines that do what a construct's own clauses would. `condition` has its `if`.
    pub(super) fn entry_and_exit(&self, mappings: &[Mapping], condition: &[NewClause], at: usize) -> [Vec<Line>; 2] {
        let language = self.facts.language;
        let moved = mappings.iter().filter(|it| it.allocates() || it.extra.is_some());
        let (roots, parts): (Vec<_>, Vec<_>) = moved.partition(|it| self.is_fortran() && is_root(it));
        let by_directives = |parts: &[&Mapping]| {
            let entering = Vec::from_iter(parts.iter().map(|it| half(it, Motion::In, Motion::Allocate)));
            let leaving = Vec::from_iter(parts.iter().map(|it| half(it, Motion::Out, Motion::Release)));
            [
                self.directives(Leaf::EnterData, entries(language, &entering), condition),
                self.directives(Leaf::ExitData, exits(language, &leaving), condition),
            ]
        };
        // C's attachments have to follow all of their rows.
        let groups = if self.is_fortran() { generations(language, parts) } else { vec![parts] };
        let (mut entry, mut exit) = (Vec::new(), Vec::new());
        for group in groups {
            let [enter, leave] = match group[..] {
                [part] if self.needs_calls(part, at) => self.by_calls(part, condition),
                _ => by_directives(&group),
            };
            entry.extend(enter);
            exit.splice(..0, leave);
        }
        // GCC would count the entry of a member for the variable that follows its structure in a clause.
        for root in roots {
            let region = acc(&[Leaf::Data], [&mapped([root]), condition].concat());
            exit.push(region.end().line());
            entry.insert(0, region.line());
        }
        [entry, exit].map(elsewhere)
    }

    fn needs_calls(&self, Mapping { item, steps, .. }: &Mapping, at: usize) -> bool {
        let is_indirect = |it: &Symbol| matches!(it.storage, Storage::Parameter(_)) || it.is_dynamic();
        self.is_fortran()
            && !steps.is_empty()
            && self.options.capabilities.has_quirk(Quirk::MemberOnCompute)
            && item.variable.symbol.as_deref().is_some_and(is_indirect)
            && self.facts.last_symbol(&item.designator, at).is_some_and(|it| matches!(it.ty, Type::Array { .. }))
    }

    /// An entry and an exit that leave the count of the component's structure alone.
    fn by_calls(&self, part: &Mapping, condition: &[NewClause]) -> [Vec<Line>; 2] {
        let tests = condition.iter().flat_map(|it| &it.items).map(|it| Step::If(Phrase::source(&it.text)));
        let (steps, text) = (Vec::from_iter(tests.chain(part.steps.iter().cloned())), part.item.text());
        let keyword = |words: &str| self.case.apply(words);
        let region = acc(&[Leaf::Data], mapped([&half(part, Motion::In, Motion::Allocate)]));
        let enter = vec![
            region.clone().line(),
            code(0, format!("{}({text})", keyword("call accomp_create_zero"))),
            acc(&[Leaf::EnterData], vec![fixed(ClauseKind::Attach, text)]).line(),
            region.end().line(),
        ];
        let mut named =
            Mapping { item: Item::implied(&part.item.variable), ..half(part, Motion::Out, Motion::Release) };
        "accomp_data".clone_into(&mut named.item.designator.text.text);
        let leave = vec![
            acc(&[Leaf::ExitData], vec![fixed(ClauseKind::Detach, text)]).line(),
            code(0, format!("{} ({} => {text})", keyword("associate"), named.item.text())),
            acc(&[Leaf::ExitData], mapped([&named])).line(),
            code(0, keyword("end associate")),
        ];
        [enter, leave].map(|lines| self.at_end_of(&steps, lines))
    }
}
