//! The entries of variables whose kind is not known.
//!
//! Both models copy a scalar that no clause names, and map anything else. So the kind matters only where a copy was
//! added for one that is assigned, and its value is used after the region.

use accomp_grammar::Span;
use accomp_host::analysis::{always_writes, is_live_after};
use accomp_host::facts::{Gap, Variable};
use accomp_mappings::Code;

use super::{Closing, Ledger};
use crate::base::diagnostic::Diagnostic;
use crate::ir::uses::Use;
use crate::ir::{self, Attribute, Compute, Loop, Sharing, Site};

impl<'a> Ledger<'_, 'a> {
    pub(super) fn without_kind(&self, found: &Use, gap: &Gap, compute: &mut Compute<'a>) -> Closing {
        let variable = &found.variable;
        let is_added = |it: &Attribute| {
            it.item.variable == *variable
                && it.item.clause.is_none()
                && matches!(it.sharing, Sharing::Private | Sharing::Firstprivate)
        };
        // Iterations that all assign one array or structure would race.
        let may_hide_result = |inner: &&Loop| {
            inner.sharing.iter().any(is_added) && !always_writes(self.facts, inner.iteration(), variable)
        };
        let is_hidden_by_loop = ir::all_loops(&compute.body).iter().any(may_hide_result);
        let extent = Site::implied(compute.site.statements).extent;
        if !(found.is_written() && (is_hidden_by_loop || compute.sharing.iter().any(is_added)))
            || found.is_only_an_index()
            || !is_live_after(self.facts, extent, None, variable)
        {
            return Closing::Translated;
        }
        if found.is_read() && !compute.is_serial() {
            let consequence = "if it is a scalar each thread needs a copy, and if not the host needs its value";
            let error = unknown(variable, gap, compute.site.focus(), consequence);
            return Closing::Refused(Diagnostic {
                help: format!("{}; or name it in `private` or in a data clause", error.help),
                ..error
            });
        }
        compute.sharing.retain(|it| !is_added(it));
        if !found.is_read() {
            compute.remove_copies(&is_added);
        }
        Closing::Conservative("it has no clause, so the compiler applies the rule for its kind")
    }
}

/// The error for a translation that depends on a gap.
pub fn unknown(variable: &Variable, gap: &Gap, span: Span, consequence: &str) -> Diagnostic {
    let name = &variable.name;
    let cause = match gap {
        Gap::Undeclared => format!("no declaration of `{name}` was found"),
        Gap::UnreadDeclaration => format!("the declaration of `{name}` could not be read"),
        Gap::Type(spelt) if spelt.is_empty() || spelt == "auto" => format!("the type of `{name}` is not known"),
        Gap::Type(spelt) => format!("`{name}` has the type `{spelt}`, whose definition was not found"),
    };
    Diagnostic::new(Code::UnknownDeclaration, span, format!("{cause}: {consequence}"))
}
