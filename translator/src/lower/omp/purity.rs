//! OpenMP allows almost no directive in a pure procedure, so one that needs them stops being pure.

use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Span, word_spans};
use accomp_host::analysis::reach::{Dependent, is_pure, pure_with};
use accomp_host::tree::Procedure;
use accomp_mappings::Code;

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::syntax::changes::{Anchor, Change};
use crate::syntax::lines::Line;

impl Lowerer<'_, '_> {
    pub(super) fn give_up_purity(&mut self) {
        let facts = self.facts;
        let is_impure = |line: &Line| match line {
            Line::Directive(directive) => !matches!(directive.leaves[..], [Leaf::DeclareTarget] | [Leaf::Simd]),
            Line::Code { text, .. } => text.to_ascii_lowercase().contains("accomp_"),
            _ => false,
        };
        let in_pure = |change: &Change| {
            let procedure = facts.procedure_at(change.anchor.offset()).filter(|it| is_pure(facts, it))?;
            let span = if let Anchor::Directive(it) = change.anchor { it.focus() } else { change.anchor.span() };
            change.lines.iter().any(is_impure).then_some((procedure, span))
        };
        let Some((procedure, span)) = self.changes.list.iter().find_map(in_pure) else { return };
        let (kept, reason) = match pure_with(facts, procedure) {
            Ok(all) => match all.into_iter().find(|it| self.make_impure(it).is_none()) {
                Some(kept) => (kept, "its heading does not spell that".to_owned()),
                None => return,
            },
            Err((kept, Dependent::Here)) => (kept, "this file uses it where only a pure one may stand".to_owned()),
            Err((kept, Dependent::Elsewhere(file))) => (kept, format!("`{file}` needs it to be")),
        };
        let message = format!(
            "OpenMP allows no such directive in a pure procedure, and `{}` stays pure: {reason}",
            kept.name.text
        );
        let help = "move the directive to a caller that is not pure, or remove `pure` here and from what depends on it";
        self.diagnostics.push(Diagnostic::new(Code::NoCounterpart, span, message).with_help(help));
    }

    fn make_impure(&mut self, procedure: &Procedure) -> Option<()> {
        let start = procedure.span.start;
        let prefix = Span::new(start, procedure.name.span.start.max(start)).of(self.facts.source);
        let find = |word: &str| word_spans(prefix).find(|it| it.of(prefix).eq_ignore_ascii_case(word));
        let impure = self.case.apply("impure");
        let (word, text) = match (find("pure").or_else(|| find("simple")), find("elemental")) {
            // Its interface says the same.
            _ if find("module").is_some() => return None,
            (Some(pure), Some(_)) => (pure, impure.to_string()),
            (None, Some(elemental)) => (elemental, format!("{impure} {}", elemental.of(prefix))),
            (Some(pure), None) => {
                let rest = prefix[pure.end..].trim_start_matches(' ');
                (Span::new(pure.start, prefix.len() - rest.len()), String::new())
            }
            (None, None) => return None,
        };
        self.changes.needs.words.insert(Span::new(start + word.start, start + word.end), text);
        Some(())
    }
}
