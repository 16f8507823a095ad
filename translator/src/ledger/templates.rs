//! The entries of variables in fypp's templates. All arms of a `#:if` are read as one text, which no build may have.

use accomp_grammar::scan::physical_lines;
use accomp_grammar::{Span, words};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::Facts;
use accomp_mappings::Code;

use super::{Closing, Ledger};
use crate::base::diagnostic::Diagnostic;
use crate::ir::uses::Use;
use crate::ir::{self, Compute, Sharing};

impl<'a> Ledger<'_, 'a> {
    /// A copy that no clause asks for rests on the order of the variable's uses, and on its declaration.
    pub(super) fn in_templates(&self, found: &Use, compute: &Compute<'a>) -> Closing {
        let (facts, variable) = (self.facts, &found.variable);
        let arms = facts.summary(&[], || Arms::of(facts));
        let on_loops = || ir::all_loops(&compute.body).into_iter().flat_map(|it| &it.sharing);
        let is_inferred = || {
            let mut own = compute.sharing.iter().chain(on_loops()).filter(|it| it.item.variable == *variable);
            own.any(|it| it.item.clause.is_none() && it.sharing == Sharing::Private)
        };
        if arms.choices.is_empty() || !is_inferred() {
            return Closing::Translated;
        }
        let effects = Effects::of(facts, compute.site.statements);
        let accesses =
            |is_write: bool| effects.accesses_of(variable).filter(move |it| (it.mode == Mode::Write) == is_write);
        let writes = Vec::from_iter(accesses(true).map(|it| it.span.start));
        let lacks_value = accesses(false).any(|read| !arms.surely_has(compute.site.extent, &writes, read.span.start));
        let declarations = variable.declared_at.and_then(|at| facts.scope_around(at)?.symbols.get(&variable.key));
        let has_other_kind = declarations.into_iter().flatten().any(|it| facts.shape_of(it) != facts.shape(variable));
        if !lacks_value && !has_other_kind {
            return Closing::Translated;
        }
        let message = format!("whether each thread needs its own `{}` depends on the arms of a `#:if`", variable.name);
        let error = Diagnostic::new(Code::UnreadCode, compute.site.focus(), message);
        Closing::Refused(error.with_help("name it in `private` or `firstprivate`"))
    }
}

#[derive(Default)]
struct Arms {
    /// The arms of each `#:if`. One without `#:else` has an empty arm at its end.
    choices: Vec<Vec<Span>>,
}

impl Arms {
    fn of(facts: &Facts) -> Self {
        let (mut found, mut open) = (Self::default(), Vec::<(Vec<usize>, bool)>::new());
        let is_template = facts.language.is_fortran() && facts.source.contains("#:");
        for line in physical_lines(facts.source).take_while(|_| is_template) {
            let keyword = line.of(facts.source).trim_start().strip_prefix("#:").and_then(|it| words(it).next());
            match (keyword, open.last_mut()) {
                (Some("if"), _) => open.push((vec![line.start], false)),
                (Some(word @ ("elif" | "else")), Some((starts, has_else))) => {
                    starts.push(line.start);
                    *has_else = word == "else";
                }
                (Some("endif"), Some((starts, has_else))) => {
                    starts.extend(std::iter::repeat_n(line.start, if *has_else { 1 } else { 2 }));
                    found.choices.push(starts.windows(2).map(|it| Span::new(it[0], it[1])).collect());
                    open.pop();
                }
                _ => {}
            }
        }
        found
    }

    /// Whether each build that has `place` has one of the `offsets` before it, within `span`.
    fn surely_has(&self, span: Span, offsets: &[usize], place: usize) -> bool {
        let is_optional = |arm: &Span| span.contains(*arm) && *arm != span && !arm.holds(place);
        let is_sure = |offset: usize| !self.choices.iter().flatten().any(|arm| is_optional(arm) && arm.holds(offset));
        let has_it_in_each_arm = |arms: &Vec<Span>| {
            arms.iter().all(is_optional)
                && arms.first().is_some_and(|it| is_sure(it.start.saturating_sub(1)))
                && arms.iter().all(|&arm| self.surely_has(arm, offsets, place))
        };
        offsets.iter().any(|&it| span.holds(it) && it < place && is_sure(it))
            || self.choices.iter().any(has_it_in_each_arm)
    }
}
