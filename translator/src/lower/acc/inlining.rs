//! OpenACC makes a routine of a C++ function that no directive can mark. A compiler that does not is made to inline it.

use accomp_grammar::preprocess::Lexer;
use accomp_grammar::{Language, Span, is_in_word, words};
use accomp_host::tree::ProcedureKind;
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use crate::syntax::lines::code;

impl Lowerer<'_, '_> {
    pub(super) fn inline(&mut self, definition: Span) {
        let facts = self.facts;
        let is_needed =
            self.options.capabilities.has_quirk(Quirk::NoImplicitRoutine) && facts.language == Language::Cpp;
        let Some(procedure) = facts.procedure_at(definition.start).filter(|_| is_needed) else { return };
        if procedure.kind == ProcedureKind::Lambda {
            for end in ends_of_headings(definition.of(facts.source)) {
                let end = Span::new(definition.start + end.start, definition.start + end.end);
                let last = end.of(facts.source);
                let parameters = if last == "]" { "()" } else { "" };
                self.changes.needs.words.insert(end, format!("{last}{parameters} __attribute__((always_inline))"));
            }
            return;
        }
        let heading = Span::new(definition.start, procedure.inside.start.max(definition.start)).of(facts.source);
        if !words(heading).any(|it| matches!(it, "inline" | "constexpr" | "template")) {
            // Other files still need its symbol.
            self.mark(definition, vec![code(0, "inline __attribute__((always_inline, used))")]);
        }
    }
}

/// For each lambda without an attribute, the last token of its captures, its parameters and its `mutable`. The text may
/// be a macro's call with several of them.
fn ends_of_headings(text: &str) -> Vec<Span> {
    let tokens = Vec::from_iter(Lexer::new(text, Language::Cpp).filter(|it| !it.is_blank()));
    let is_operand = |text: &str| text != "return" && text.ends_with(|it| is_in_word(it) || ")][\"".contains(it));
    let starts =
        (0..tokens.len()).filter(|&at| tokens[at].text == "[" && (at == 0 || !is_operand(tokens[at - 1].text)));
    let end_of = |start: usize| {
        let mut depth = 0_usize;
        let is_after_heading = |text: &str| {
            let is_after = depth == 0 && !matches!(text, "[" | "(" | "mutable");
            depth = (depth + usize::from(matches!(text, "[" | "("))).saturating_sub(matches!(text, "]" | ")").into());
            is_after
        };
        let next = start + tokens[start..].iter().map(|it| it.text).position(is_after_heading)?;
        matches!(tokens[next].text, "{" | "->" | "noexcept").then(|| tokens[next - 1].span())
    };
    starts.filter_map(end_of).collect()
}
