//! The host asks whether an optional argument is present, and gives the kernel the answer.

use super::Lowerer;
use crate::ir::{Compute, Optional};
use crate::lower::stand_ins::{declaration_like, first_mentions};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, block, code};

impl<'a> Lowerer<'_, 'a> {
    /// The lines before and after a compute region, whose own questions are replaced.
    pub(super) fn optionals(&mut self, compute: &Compute<'a>) -> (Vec<Line>, Vec<Line>) {
        let (all, case) = (&compute.optionals, self.case);
        if all.is_empty() {
            return Default::default();
        }
        for Optional { questions, flag, .. } in all {
            questions.iter().for_each(|&it| self.changes.push(Anchor::Expression(it), vec![code(0, flag)]));
        }
        // Each scalar has its name, the flag, and the local through which its value passes.
        let scalars = || all.iter().filter_map(|it| Some((it, &it.variable.name, &it.flag, it.outer.as_ref()?)));
        let returned = || scalars().filter(|(it, ..)| it.is_returned);
        let like = |it: &Optional, name: &str, model: &str| {
            it.variable.symbol.as_ref().map(|it| declaration_like(case, &it.ty, name, model))
        };
        let [logical, present, condition] = ["logical", "present", "if"].map(|word| case.apply(word));
        let (start, end) = block(case);

        let mut outer = Vec::from_iter(all.iter().map(|it| format!("{logical} :: {}", it.flag)));
        outer.extend(scalars().filter_map(|(it, name, _, given)| like(it, given, name)));
        outer.extend(all.iter().map(|it| format!("{} = {present}({})", it.flag, it.variable.name)));
        outer.extend(scalars().map(|(_, name, flag, given)| format!("{condition} ({flag}) {given} = {name}")));
        let mut inner = Vec::from_iter(scalars().filter_map(|(it, name, _, given)| like(it, name, given)));
        inner.extend(scalars().map(|(_, name, flag, given)| format!("{condition} ({flag}) {name} = {given}")));

        let lines = |texts: Vec<String>| texts.into_iter().map(|text| code(0, text));
        let mut before = first_mentions(self.facts, case, &compute.site);
        before.extend([start.clone()].into_iter().chain(lines(outer)));
        let mut after = Vec::from_iter(returned().map(|(_, name, _, given)| code(0, format!("{given} = {name}"))));
        if !inner.is_empty() {
            before.extend([start].into_iter().chain(lines(inner)));
            after.push(end.clone());
        }
        after
            .extend(returned().map(|(_, name, flag, given)| code(0, format!("{condition} ({flag}) {name} = {given}"))));
        after.push(end);
        (before, after)
    }
}
