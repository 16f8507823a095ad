//! The defects of one region, for a translation to warn of, since it keeps them.

use accomp_grammar::Model;
use accomp_host::facts::Facts;
use accomp_mappings::{Code, Severity};

use super::{Checker, Mentions};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Memory;
use crate::input::fences::Fences;
use crate::input::regions::Construct;
use crate::ir::Node;

/// Those that change a result. The rest cost only time, or are what a translation mends or refuses.
const KEPT: [Code; 7] = [
    Code::MissingReduction,
    Code::MissingPrivate,
    Code::Recurrence,
    Code::RepeatedUpdate,
    Code::UnorderedGangs,
    Code::RangeTooShort,
    Code::UninitialisedData,
];

/// Checks the regions of one build.
pub struct Prover<'a> {
    model: Model,
    is_unified: bool,
    mentions: Mentions<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(facts: &Facts, model: Model, memory: Memory, constructs: &[Construct<'a>]) -> Self {
        let mentions = Mentions::of(facts, constructs);
        Self { model, is_unified: memory == Memory::Unified || mentions.requires_unified_memory, mentions }
    }

    /// `nodes` are what raising made of the outermost construct.
    pub fn defects(&self, facts: &Facts<'a>, outermost: &Construct<'a>, nodes: &[Node<'a>]) -> Vec<Diagnostic> {
        let Self { model, is_unified, ref mentions } = *self;
        let checker = Checker { facts, printer: None, model, is_unified, mentions, constructs: outermost.all() };
        let mut findings = Vec::new();
        checker.nodes(nodes, &mut Vec::new(), &mut findings);
        findings.retain(|it| KEPT.contains(&it.code));
        findings
    }
}

/// Adds a warning for each defect that no comment allows, and that is at no place that `diagnostics` tell of already.
pub fn warn_of(defects: Vec<Diagnostic>, fences: &Fences, diagnostics: &mut Vec<Diagnostic>) {
    for Diagnostic { code, span, message, help, .. } in defects {
        let is_told =
            |it: &Diagnostic| it.span == span && it.severity() != Severity::Note && it.code != Code::SourceDefect;
        if !fences.allows(code, span) && !diagnostics.iter().any(is_told) {
            let help = format!("{help}; `accomp check` reports this as `{code}`");
            diagnostics.push(Diagnostic::new(Code::SourceDefect, span, message).with_help(help));
        }
    }
}
