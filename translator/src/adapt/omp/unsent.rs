//! A global that `declare create` puts on the device, that only the host sets, and that nothing sends there. The source
//! works only where the two share their memory, so each kernel that reads it gets the host's values.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, words};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_mappings::{Code, Motion};

use crate::adapt::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Memory;
use crate::input::landmarks::Landmarks;
use crate::ir::{Compute, Item, Mapping};

impl<'a> Adapter<'_, 'a> {
    pub(super) fn send_unsent(&mut self, compute: &mut Compute<'a>) {
        let facts = self.facts;
        for access in &Effects::of(facts, compute.site.statements).accesses {
            let variable = &access.variable;
            let is_created =
                variable.declared_at.is_some() && facts.resident(variable) == Some((Model::Acc, ClauseKind::Create));
            if is_created
                && self.options.memory == Memory::Separate
                && !compute.maps(variable)
                && is_never_sent(facts, variable)
            {
                compute.mappings.push(Mapping { always: true, ..Mapping::new(Item::implied(variable), Motion::In) });
                let message = format!(
                    "only the host sets `{}`, and nothing sends it to the device, so this kernel now does",
                    variable.name
                );
                let warning = Diagnostic::new(Code::SourceDefect, access.span, message);
                self.diagnostics
                    .push(warning.with_help("update the device's copy where the host sets it, and take the map away"));
            }
        }
    }
}

fn is_never_sent(facts: &Facts, variable: &Variable) -> bool {
    let (landmarks, (index, home), language) = (Landmarks::of(facts), facts.index(), facts.language);
    let names_it = |text: &str| words(text).any(|it| language.key(it) == variable.key);
    let is_named = landmarks.within(Span::new(0, facts.source.len())).iter().any(|it| {
        !it.syntax.has(Leaf::Declare) && !it.syntax.has(Leaf::DeclareTarget) && names_it(it.raw.text.as_str())
    });
    let has_aliases = variable.symbol.as_ref().is_none_or(|it| it.attributes.target || it.attributes.pointer);
    let is_in_call = || facts.source.lines().any(|it| it.to_ascii_lowercase().contains("acc_") && names_it(it));
    if is_named
        || has_aliases
        || !matches!(facts.shape(variable), Shape::Array | Shape::Scalar)
        || is_in_call()
        || !index.files_that_mention(language.is_fortran(), &variable.key, home).is_empty()
    {
        return false;
    }
    let mut is_set = false;
    for procedure in &facts.program.procedures {
        let effects = Effects::of(facts, &procedure.body.statements);
        for access in effects.accesses_of(variable).filter(|it| it.mode != Mode::Read) {
            let is_routine = facts.callee(&procedure.name.text, access.span.start).routine.is_some();
            if access.mode == Mode::MayWrite || is_routine || landmarks.is_device_code(access.span.start) {
                return false;
            }
            is_set = true;
        }
    }
    is_set
}
