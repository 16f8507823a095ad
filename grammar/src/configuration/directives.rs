//! The directives that configurations see.

use std::collections::BTreeSet;

use super::{Configuration, Defines};
use crate::Model;
use crate::scan::{RawDirective, Scan};

impl Scan {
    /// The directives of both models that a compiler sees in one configuration, ordered by `position`.
    pub fn directives(&self, source: &str, configuration: &Configuration) -> Vec<RawDirective> {
        self.directives_where(source, &|offset| configuration.is_active(offset))
    }

    /// The directives of one model in all arms, by position. One with an `#if` inside it comes once for each form.
    pub fn directives_in_all_arms(&self, source: &str, macros: &[(String, String)], model: Model) -> Vec<RawDirective> {
        let spans = self.directive_spans().filter(|it| it.0 == model);
        let arms: BTreeSet<_> = spans.map(|(_, span)| self.arm_at(span.start)).collect();
        let goals: Vec<Vec<_>> = arms.into_iter().map(Vec::from_iter).collect();
        let defines = Defines::new(macros, model);
        let configurations =
            if goals.is_empty() { Vec::new() } else { Configuration::covering(self, &defines, &goals) };
        let mut all: Vec<_> = configurations.iter().flat_map(|it| self.directives(source, it)).collect();
        all.retain(|raw| raw.model == model);
        all.sort_by_key(|raw| (raw.position(), raw.span));
        all.dedup_by(|a, b| a.position() == b.position() && a.lines == b.lines);
        all
    }
}
