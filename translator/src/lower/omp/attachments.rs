//! Attaches and detaches Fortran's pointers and components, for which OpenMP has no directive.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use super::data::Direction;
use crate::ir::{self, Mapping, Site, Value};
use crate::syntax::case::Case;
use crate::syntax::lines::{Line, clause, code, fixed, omp};

impl<'a> Lowerer<'_, 'a> {
    /// The lines for `attach` or `detach`. A runtime that keeps a pointer attached restores it at each copy back.
    pub(super) fn attachment(
        &self,
        site: &Site<'a>,
        mapping: &Mapping,
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<Line> {
        let call = Vec::from_iter(self.attachment_count(mapping, direction));
        let is_declared = direction == Direction::Enter && self.facts.resident(&mapping.item.variable).is_some();
        if let Some(kernel) = is_declared.then(|| self.attaching_kernel(site, &mapping.item)).flatten() {
            return guard.into_iter().fold([kernel, call].concat(), |lines, guard| self.only_if(&guard.text, lines));
        }
        let call = match guard {
            Some(guard) if !call.is_empty() => self.only_if(&guard.text, call),
            _ => call,
        };
        if direction == Direction::Enter { attach(mapping.item.text(), guard, call) } else { call }
    }

    /// The call that keeps a component attached after its map has ended, or that lets it go.
    pub(super) fn attachment_count(&self, mapping: &Mapping, direction: Direction) -> Option<Line> {
        let (language, designator) = (self.facts.language, &mapping.item.designator);
        let depth = designator.member_depth();
        let parent = ir::spell(language, designator, depth.checked_sub(1)?);
        let mut arguments = vec![parent, ir::spell(language, designator, depth)];
        arguments.extend((designator.selectors.len() > depth).then(|| mapping.item.text().to_owned()));
        (self.has_quirk(Quirk::AttachmentEnds) && direction != Direction::Update && mapping.splits.is_empty())
            .then(|| count_call(self.case, direction == Direction::Enter, arguments, mapping.is_final))
    }
}

/// Mapping a pointer attaches it. A region around `inside` does that, and keeps no reference to its target or its parent.
pub fn attach(pointer: &str, guard: Option<&Value>, inside: Vec<Line>) -> Vec<Line> {
    let map = clause(ClauseKind::Map, &["alloc"], [pointer.to_owned()]);
    let region =
        omp(&[Leaf::TargetData], [map].into_iter().chain(guard.map(|it| fixed(ClauseKind::If, &it.text))).collect());
    [vec![region.clone().line()], inside, vec![region.end().line()]].concat()
}

/// The call of the support file that takes or drops an attachment.
pub fn count_call(case: Case, is_attach: bool, mut arguments: Vec<String>, is_final: bool) -> Line {
    let routine = case.apply(if is_attach { "call accomp_attach" } else { "call accomp_detach" });
    arguments.extend(is_final.then(|| case.apply("finalize=.true.")));
    code(0, format!("{routine}({})", arguments.join(", ")))
}
