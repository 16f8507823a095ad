//! Statements before a construct that keep addresses known where OpenACC knows them by itself.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::analysis::Effects;
use accomp_host::text::source::may_mention;

use super::Lowerer;
use crate::infer::addresses::is_followed_in_routine;
use crate::ir::{DeviceView, Site};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, clause, code, omp};

impl<'a> Lowerer<'_, 'a> {
    /// Gives the routines that a kernel calls the values of the global pointers that `declare deviceptr` names.
    pub(super) fn with_declared_addresses(&mut self, site: &Site<'a>, lower: impl FnOnce(&mut Self)) {
        let facts = self.facts;
        let mut pointers = facts.declared_addresses(site.extent.start);
        pointers
            .retain(|it| !Effects::of(facts, site.statements).calls.is_empty() && is_followed_in_routine(facts, it));
        pointers.dedup();
        let update =
            omp(&[Leaf::TargetUpdate], vec![clause(ClauseKind::To, &[], pointers.iter().map(|it| it.name.clone()))]);
        self.after_lines(site, Vec::from_iter((!pointers.is_empty()).then(|| update.line())), lower);
    }

    /// The support file's `acc_hostptr` knows only the addresses that it has been asked for.
    pub(super) fn with_noted_addresses(&mut self, view: &DeviceView<'a>, lower: impl FnOnce(&mut Self)) {
        struct LooksBack(bool);
        let (facts, (index, home)) = (self.facts, self.facts.index());
        let looks_back = facts.summary(&[], || {
            let is_elsewhere =
                || !index.files_that_mention(facts.language.is_fortran(), "acc_hostptr", home).is_empty();
            LooksBack(may_mention(facts.source.as_bytes(), "acc_hostptr") || is_elsewhere())
        });
        let note = |text: &str| match self.is_fortran() {
            true => format!("{}({text})) {}", self.case.apply("if (acc_is_present"), self.case.apply("continue")),
            false => format!("acc_deviceptr({text});"),
        };
        let notes = view.items.iter().filter(|_| looks_back.0).map(|it| code(0, note(it.text())));
        self.after_lines(&view.site, self.only_with_flag(notes.collect()), lower);
    }

    fn after_lines(&mut self, site: &Site<'a>, mut before: Vec<Line>, lower: impl FnOnce(&mut Self)) {
        let mut after = Vec::new();
        self.enclose(site, &mut before, &mut after);
        self.changes.push(Anchor::Before(site.extent), before);
        lower(self);
        self.changes.push(Anchor::After(site.extent), after);
    }
}
