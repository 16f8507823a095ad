//! Calls from device code to procedures that exist only on the host.

use accomp_grammar::{Language, Model, Text};
use accomp_host::analysis::effects;
use accomp_host::facts::prototypes::Declarations;
use accomp_host::facts::{Elsewhere, Shape};
use accomp_host::tree::Stmt;
use accomp_mappings::Code;
use foldhash::HashSet;

use super::{Checker, finding};
use crate::base::diagnostic::Diagnostic;
use crate::ir::Residence;

impl<'a> Checker<'_, 'a> {
    pub(super) fn calls_in_routines(&self, residence: &Residence<'a>) -> Vec<Diagnostic> {
        let marked = residence.procedures.iter().filter_map(|it| it.declaration);
        let definitions = marked.filter_map(|span| self.facts.procedure_at(span.start).filter(|it| it.span == span));
        definitions.flat_map(|definition| self.host_only_calls(&definition.body.statements)).collect()
    }

    pub(super) fn host_only_calls(&self, statements: &[Stmt]) -> Vec<Diagnostic> {
        let (mut calls, mut seen) = (effects(self.facts, statements).calls, HashSet::default());
        // A call under an `#if` of its own may be there for builds without a device.
        let arm = statements.first().map(|first| self.facts.scan().arm_at(first.span.start));
        calls.retain(|call| Some(self.facts.scan().arm_at(call.span.start)) == arm);
        calls.retain(|call| seen.insert(self.facts.language.key(&call.text).into_owned()) && self.is_host_only(call));
        let mark = if self.model == Model::Acc { "routine" } else { "declare target" };
        let report = |call: Text| {
            let message = format!("device code calls `{}`, which has no `{mark}`", call.text);
            finding(Code::HostOnlyCall, call.span, message, None)
        };
        calls.into_iter().map(report).collect()
    }

    fn is_host_only(&self, call: &Text) -> bool {
        let (facts, offset) = (self.facts, call.span.start);
        let callee = facts.callee(&call.text, offset);
        // What a pointer or a C++ object calls is not known here.
        let variable = facts.variable(&call.text, offset);
        let is_indirect =
            facts.shape(&variable) == Shape::Pointer || (facts.language == Language::Cpp && variable.is_data());
        if callee.routine.is_some() || is_indirect || call.text.contains(['.', '>', '%', ':']) {
            return false;
        }
        let declarations = Declarations::of(facts);
        let key = facts.language.key(&call.text);
        let is_defined_here = declarations.named(&key).any(|it| it.is_definition)
            || (facts.language.is_fortran()
                && facts.overloads(&call.text, offset).iter().any(|it| facts.definition(it).is_some()));
        match (self.model, facts.language) {
            (Model::Omp, _) | (_, Language::Cpp) => {
                !is_defined_here && facts.elsewhere(&call.text, offset) == Elsewhere::Unmarked
            }
            // OpenACC wants the mark in sight of the call, unless the compiler is asked to inline the function.
            (Model::Acc, Language::C) if is_defined_here => !declarations
                .named(&key)
                .any(|it| it.heading.of(facts.source).split_whitespace().any(|word| word == "inline")),
            (Model::Acc, Language::C) => match facts.elsewhere(&call.text, offset) {
                Elsewhere::Unmarked => true,
                Elsewhere::Marked | Elsewhere::NotFound => declarations.named(&key).next().is_some(),
            },
            (Model::Acc, _) => callee.is_defined,
        }
    }
}
