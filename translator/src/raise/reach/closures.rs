//! Lambdas that the host makes and a region runs. OpenMP translates the pointers that they capture, and OpenACC does not.

use accomp_grammar::syntax::ClauseKind;
use accomp_grammar::{Language, Model, Span};
use accomp_host::analysis::reach::{Callables, calls};
use accomp_host::analysis::{Effects, effects};
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::Storage;
use accomp_host::tree::{Expr, ExprKind, Procedure, Stmt, StmtKind};
use accomp_mappings::Code;

use super::Reach;
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::ir::{DeviceView, Dispatch, Item, Node, Site};

impl<'a> Reach<'_, 'a> {
    pub(super) fn closures(&mut self, region: &Construct<'a>) {
        let facts = self.facts;
        if facts.language != Language::Cpp || self.to != Model::Acc || self.is_unified {
            return;
        }
        let used = Effects::of(facts, region.statements);
        let mut variables = Vec::from_iter(used.accesses.iter().map(|it| &it.variable));
        variables.retain(|it| it.is_data() && facts.shape(it) == Shape::Unknown && !it.is_declared_in(region.extent));
        variables.sort();
        variables.dedup();
        for variable in variables {
            let (callables, name) = (Callables::of(facts, variable), &variable.name);
            let is_called = calls(facts, region.statements).iter().any(|it| it.name.text == *name);
            if is_called && (callables.is_open || super::is_header(facts) && is_parameter(variable)) {
                let message =
                    format!("`{name}` may be a lambda that captures pointers, and OpenACC does not translate those");
                self.refuse_closure(region, message);
            }
            for lambda in callables.lambdas.into_iter().filter_map(|start| facts.procedure_at(start)) {
                self.closure(region, variable, lambda);
            }
        }
    }

    fn closure(&mut self, region: &Construct<'a>, holder: &Variable, lambda: &'a Procedure) {
        let facts = self.facts;
        let list = lambda.span.of(facts.source).split(']').next().unwrap_or_default().trim_start_matches('[');
        let captures = Vec::from_iter(list.split(',').map(|it| it.replace(' ', "")));
        let is_by_reference = |it: &Variable| {
            let has = |capture: &str| captures.iter().any(|it| it == capture);
            let is_member = it.is_this() || it.symbol.as_ref().is_some_and(|it| it.storage == Storage::Member);
            if is_member { !has("*this") } else { has(&format!("&{}", it.name)) || has("&") && !has(&it.name) }
        };
        let mut captured =
            Vec::from_iter(effects(facts, &lambda.body.statements).accesses.into_iter().map(|it| it.variable));
        captured.retain(|it| {
            !it.is_declared_in(lambda.span) && it.symbol.as_ref().is_some_and(|it| it.storage != Storage::Static)
        });
        captured.retain(|it| is_by_reference(it) || facts.shape(it) == Shape::Pointer);
        captured.sort();
        captured.dedup();
        let Some(first) = captured.first() else { return };
        let is_plain =
            |it: &Variable| !is_by_reference(it) && it.symbol.as_ref().is_some_and(|it| it.storage != Storage::Member);
        match launch(facts, holder, lambda, &captured).filter(|_| captured.iter().all(is_plain)) {
            // The first region that runs it speaks for all.
            Some((statement, first_use)) if region.extent.contains(first_use) => {
                let (site, items) =
                    (Site::implied(std::slice::from_ref(statement)), captured.iter().map(Item::implied).collect());
                self.nodes.push(Node::DeviceView(DeviceView {
                    site,
                    dispatch: Dispatch::default(),
                    items,
                    body: Vec::new(),
                }));
            }
            Some(_) => {}
            None => {
                let name = &captured.iter().find(|it| is_by_reference(it)).unwrap_or(first).name;
                let message = format!(
                    "the lambda in `{}` holds the host's address for `{name}`, which OpenACC does not translate",
                    holder.name
                );
                self.refuse_closure(region, message);
            }
        }
    }

    fn refuse_closure(&mut self, region: &Construct<'a>, message: String) {
        let help = "make the lambda inside the region, or let it capture only values and device addresses";
        self.diagnostics
            .push(Diagnostic::new(Code::DeviceProcedure, region.directive.focus(), message).with_help(help));
    }
}

fn is_parameter(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Parameter(_)))
}

/// The call that is given the lambda, if its pointers can stand for their device copies throughout that call; and the
/// first use of the parameter that takes it.
fn launch<'a>(
    facts: &Facts<'a>,
    holder: &Variable,
    lambda: &Procedure,
    pointers: &[Variable],
) -> Option<(&'a Stmt, Span)> {
    let callee = facts.procedure_at(holder.declared_at?).filter(|_| is_parameter(holder))?;
    let (in_callee, landmarks) = (Effects::of(facts, &callee.body.statements), Landmarks::of(facts));
    let first_use = in_callee.accesses_of(holder).next()?.span;
    let has_condition = landmarks.within(callee.span).iter().any(|it| it.syntax.clause(ClauseKind::If).is_some());
    let runs_only_on_device =
        !has_condition && in_callee.accesses_of(holder).all(|it| landmarks.is_device_code(it.span.start));

    let mut found = None;
    for statement in &facts.procedures_around(lambda.span.start).nth(1)?.body.statements {
        statement.walk(&mut |it| {
            if let StmtKind::Expression(Expr { kind: ExprKind::Call { callee: name, arguments }, .. }) = &it.kind
                && arguments.iter().any(|it| it.span == lambda.span)
                && name.base_name().is_some_and(|it| it.ends_with(&callee.name.text))
            {
                found = Some(it);
            }
        });
    }
    let statement = found.filter(|_| runs_only_on_device)?;
    let around = Effects::of(facts, std::slice::from_ref(statement));
    let is_only_captured = pointers.iter().all(|it| around.accesses_of(it).all(|it| lambda.span.contains(it.span)));
    let starts_line = facts.source[..statement.span.start].rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
    (is_only_captured && starts_line).then_some((statement, first_use))
}
