//! Optional arguments that a kernel uses only if they are present.
//!
//! flang crashes where a kernel asks `present`, and where it maps an absent argument that has no descriptor.

use accomp_host::analysis::Effects;
use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::symbols::{Dimension, Intent, Storage, Type};
use accomp_host::tree::{Expr, ExprKind, each_expression};
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};

use crate::adapt::Adapter;
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::infer::scalarize::Names;
use crate::infer::storage::is_under;
use crate::ir::{Compute, Item, Mapping, Optional, Outlives};

/// How a kernel's statements use an optional argument.
#[derive(Default)]
struct Uses {
    /// The calls of `present`.
    questions: Vec<accomp_grammar::Span>,
    is_certain: bool,
    /// A callee may ask in its turn.
    is_passed_on: bool,
}

impl<'a> Adapter<'_, 'a> {
    pub(super) fn pass_optionals(&mut self, compute: &mut Compute<'a>) {
        let (facts, site) = (self.facts, compute.site);
        let effects = Effects::of(facts, site.statements);
        let named =
            effects.accesses.iter().map(|it| &it.variable).chain(compute.mappings.iter().map(|it| &it.item.variable));
        let is_optional = |it: &&Variable| it.symbol.as_ref().is_some_and(|it| it.attributes.optional);
        let mut names = Names::new(facts, site.extent.start);
        for variable in std::collections::BTreeSet::from_iter(named.filter(is_optional).cloned()) {
            let (uses, question) = (self.uses_of(&variable, compute), format!("present({})", variable.key));
            let is_there = uses.is_certain || is_under(facts, site.extent, &question);
            if is_there && uses.questions.is_empty() {
                continue;
            }
            let mut fresh = |stem: &str| names.fresh(&format!("{stem}_{}", variable.key)).spell(str::to_owned);
            let (flag, is_scalar) = (fresh("has"), facts.shape(&variable) == Shape::Scalar);
            let outer = (is_scalar && !is_there).then(|| fresh("given"));
            if let Some(condition) =
                compute.dispatch.condition.as_mut().filter(|it| facts.language.squeezed(&it.text).contains(&question))
            {
                *condition = condition.rewritten(facts.language.squeezed(&condition.text).replace(&question, &flag));
            }
            let fitted = match () {
                () if is_there => Ok(()),
                () if is_scalar => self.fit_scalar(&variable, &uses, compute),
                () => self.fit_array(&variable, &flag, compute),
            };
            if let Err(reason) = fitted {
                let message = format!("this region would crash where `{}` is absent, since {reason}", variable.name);
                let error = Diagnostic::new(Code::NoCounterpart, site.focus(), message);
                let help = format!("give the region a branch of its own under `if (present({}))`", variable.name);
                self.diagnostics.push(error.with_help(help).caused_by(Quirk::AbsentOptional));
            }
            let mut own = compute.mappings.iter().filter(|it| it.item.variable == variable);
            let is_returned = outer.is_some() && own.any(|it| it.motion.copies_out()) && !is_read_only(&variable);
            if outer.is_some() {
                compute.dispatch.outlives = Some(Outlives::Data);
            }
            if outer.is_some()
                || !uses.questions.is_empty()
                || compute.mappings.iter().any(|it| it.item.text().contains(&flag))
            {
                compute.optionals.push(Optional { variable, questions: uses.questions, flag, outer, is_returned });
            }
        }
    }

    fn uses_of(&self, variable: &Variable, compute: &Compute<'a>) -> Uses {
        let (facts, mut uses) = (self.facts, Uses::default());
        let is_it = |it: &Expr| matches!(&it.kind, ExprKind::Name(name) if facts.language.key(name) == variable.key);
        let is_argument =
            |it: &Expr| if let ExprKind::Keyword { value, .. } = &it.kind { is_it(value) } else { is_it(it) };
        let mut harmless = Vec::new();
        each_expression(compute.site.statements, &mut |expression, is_conditional| match &expression.kind {
            ExprKind::Call { callee, arguments } if arguments.iter().any(is_argument) => {
                let name = callee.base_name().unwrap_or_default();
                let parameters = facts
                    .overloads(name, callee.span.start)
                    .into_iter()
                    .filter_map(|it| it.signature()?.parameters.clone());
                if name.eq_ignore_ascii_case("present") {
                    uses.questions.push(expression.span);
                    harmless.push(expression.span);
                } else if parameters.flatten().any(|it| it.attributes.optional) {
                    uses.is_passed_on = true;
                    harmless.push(expression.span);
                }
            }
            _ if is_it(expression) => {
                uses.is_certain |= !is_conditional && !harmless.iter().any(|it| it.contains(expression.span))
            }
            _ => {}
        });
        uses.is_certain &= uses.questions.is_empty();
        uses
    }

    /// A local with the host's value takes its place.
    fn fit_scalar(&self, variable: &Variable, uses: &Uses, compute: &mut Compute<'a>) -> Result<(), &'static str> {
        if uses.is_passed_on {
            return Err("it passes that on to another optional argument");
        }
        let held = || presence(self.facts, &Item::implied(variable).designator, compute.site.extent.start);
        let may_differ = |here: Option<usize>| here.is_none() || !is_read_only(variable);
        if compute.maps(variable) && held().holds.iter().any(|it| may_differ(it.here)) {
            return Err("it needs the device's copy");
        }
        for mapping in compute.mappings.iter_mut().filter(|it| it.item.variable == *variable) {
            mapping.motion =
                if matches!(mapping.motion, Motion::Present | Motion::IfPresent) { Motion::In } else { mapping.motion };
        }
        Ok(())
    }

    /// A section of no elements maps nothing.
    fn fit_array(&self, variable: &Variable, flag: &str, compute: &mut Compute<'a>) -> Result<(), &'static str> {
        let symbol = variable.symbol.as_ref().filter(|it| !it.is_dynamic()).ok_or("it is allocatable or a pointer")?;
        let Type::Array { dimensions, .. } = &symbol.ty else { return Err("it is a structure or a string") };
        let Some(Dimension::Explicit { first, last }) = dimensions.last() else { return Ok(()) };
        let first = first.as_ref().map_or("1", |it| &it.text);
        let none = if first == "1" { "0".to_owned() } else { format!("{first} - 1") };
        let last = format!("merge(int({}), int({none}), {flag})", last.text).replace("int(0)", "0");
        let mut item = Item::implied(variable);
        item.select(
            self.facts.language,
            &[vec![("", ""); dimensions.len() - 1], vec![(first, last.as_str())]].concat(),
        );
        let has_part = compute.mappings.iter().any(|it| it.item.variable == *variable && !it.item.is_whole());
        match compute.mappings.iter_mut().find(|it| it.item.variable == *variable && it.item.is_whole()) {
            Some(stated) => {
                (stated.item, stated.is_empty_if_absent) = (Item { clause: stated.item.clause, ..item }, true)
            }
            None if has_part => return Err("only a part of it is mapped"),
            None => compute.mappings.push(Mapping::copy(item, !is_read_only(variable))),
        }
        Ok(())
    }
}

fn is_read_only(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Parameter(Intent::In))
}
