//! Host statements that do something to the device's data under OpenACC, with no directive to say so.

use accomp_grammar::Language;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::facts::{Facts, Shape};
use accomp_host::index::Index;
use accomp_host::text::source::may_mention;
use accomp_host::tree::{ExprKind, Procedure, Stmt, StmtKind};
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;

use super::allocations::{self, Mirror};
use super::attachments::{attach, count_call};
use super::{bindings, comparisons, strides};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::QueuedWork;
use crate::infer::{addresses, calls};
use crate::input::landmarks::Landmarks;
use crate::lower::Context;
use crate::syntax::beside::{one_line, own_text, surround};
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::{add_clause, clause, code, omp};

pub type Outcome<'a> = (Changes<'a>, Vec<Diagnostic>);

/// Whether a file may have such a statement.
pub fn may_be_in(bytes: &[u8], language: Language, index: &Index) -> bool {
    let attaches = || ["acc_attach", "acc_detach"].iter().any(|it| may_mention(bytes, it));
    may_mention(bytes, "device_resident")
        || (language.is_fortran()
            && (attaches()
                || bindings::may_be_in(bytes)
                || comparisons::may_be_in(bytes)
                || strides::may_be_in(bytes, index)
                || index.may_allocate_declared(bytes, language)))
}

/// The changes for each such statement, with their diagnostics.
pub fn lower<'a>(context: Context<'_, 'a>) -> Vec<Outcome<'a>> {
    let Context { facts, case, .. } = context;
    let has_residents = may_mention(facts.source.as_bytes(), "device_resident");
    let mut outcomes = allocations::in_conditional_lines(facts, case);
    outcomes.extend(bindings::seals(context).into_iter().map(|it| (it, Vec::new())));
    for procedure in &facts.program.procedures {
        let mut add = |statement: &'a Stmt| {
            let mirror = Some(Mirror::of(facts, case, procedure, statement));
            outcomes.extend(mirror.filter(|(changes, errors)| !changes.list.is_empty() || !errors.is_empty()));
            outcomes.extend(attachment(context, statement));
            outcomes.extend(strides::hold_whole(facts, statement));
            let compared = Some(comparisons::standard(facts, case, statement)).filter(|it| !it.list.is_empty());
            outcomes.extend(compared.map(|it| (it, Vec::new())));
            outcomes.extend(has_residents.then(|| device_view(facts, procedure, statement)).flatten());
        };
        procedure.body.statements.iter().for_each(|statement| statement.walk(&mut add));
    }
    outcomes.iter_mut().for_each(|(changes, _)| allocations::move_by_calls(context, changes));
    outcomes
}

/// No Fortran routine takes a pointer of any type, so a directive takes the place of `acc_attach`.
fn attachment<'a>(Context { facts, options, case }: Context<'_, 'a>, statement: &Stmt) -> Option<Outcome<'a>> {
    let StmtKind::Expression(call) = &statement.kind else { return None };
    let ExprKind::Call { callee, arguments } = &call.kind else { return None };
    let ExprKind::Name(name) = &callee.kind else { return None };
    let name = Some(name).filter(|_| facts.language.is_fortran())?.to_ascii_lowercase();
    let is_attach = match name.trim_end_matches("_async") {
        "acc_attach" => true,
        "acc_detach" | "acc_detach_finalize" => false,
        _ => return None,
    };
    let span = own_text(facts, statement, "call").ok()?;
    if facts.callee(&name, span.start).is_defined || facts.scan().sentinel_line_at(span.start).is_some() {
        return None;
    }
    let pointer = arguments.first().filter(|it| !matches!(it.kind, ExprKind::Keyword { .. }))?;
    let is_queued = is_attach && name.ends_with("_async") && options.queued_work == QueuedWork::Kept;
    let mut lines = Vec::from_iter(is_queued.then(|| omp(&[Leaf::Taskwait], Vec::new()).line()));
    let (text, mut count) = (one_line(facts, pointer.span), Vec::new());
    if let ExprKind::Member { base, .. } = &pointer.kind
        && options.capabilities.has_quirk(Quirk::AttachmentEnds)
    {
        let arguments = vec![one_line(facts, base.span), text.clone()];
        count.push(count_call(case, is_attach, arguments, name.contains("finalize")));
    }
    let is_declared = pointer.base_name().is_some_and(|it| facts.resident(&facts.variable(it, span.start)).is_some());
    match &pointer.kind {
        _ if !is_attach => lines.extend(count),
        // flang's data directives attach nothing that they reach through a declared variable.
        ExprKind::Member { base, .. } if is_declared && options.capabilities.has_quirk(Quirk::MemberHoldsParent) => {
            let (parent, name) = (one_line(facts, base.span), case.apply("accomp_parent"));
            let kernel =
                omp(&[Leaf::Target], vec![clause(ClauseKind::Map, &["alloc"], [text.replacen(&parent, &name, 1)])]);
            lines.push(code(0, format!("{} ({name} => {parent})", case.apply("associate"))));
            lines.extend([kernel.clone().line(), kernel.end().line(), code(0, case.apply("end associate"))]);
            lines.extend(count);
        }
        _ => lines.extend(attach(&text, None, count)),
    }
    let mut changes = Changes::default();
    changes.push(Anchor::Statement(span), lines);
    Some((changes, Vec::new()))
}

/// A `device_resident` variable has no host storage, so a callee that says `deviceptr` gets the device's.
fn device_view<'a>(facts: &Facts<'a>, procedure: &Procedure, statement: &Stmt) -> Option<Outcome<'a>> {
    let start = statement.span.start;
    let mut clauses = Vec::new();
    for call in calls::of_statement(facts, statement) {
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(variable) = argument.object.as_ref().map(|it| facts.variable(&it.base.text, start)) else {
                continue;
            };
            let is_resident = facts.declared(&variable).is_some_and(|it| it.clause == ClauseKind::DeviceResident);
            if is_resident && addresses::takes_address(facts, &call, position) {
                let is_pointer = facts.shape(&variable) == Shape::Pointer;
                let kind = if is_pointer { ClauseKind::UseDevicePtr } else { ClauseKind::UseDeviceAddr };
                add_clause(&mut clauses, clause(kind, &[], [variable.name.clone()]));
            }
        }
    }
    let is_on_device =
        || Landmarks::of(facts).is_device_code(start) || facts.callee(&procedure.name.text, start).routine.is_some();
    if clauses.is_empty() || is_on_device() {
        return None;
    }
    let mut changes = Changes::default();
    if !matches!(statement.kind, StmtKind::Expression(_)) {
        let message = "this passes a `device_resident` variable to a procedure that takes its address on the device";
        let error = Diagnostic::new(Code::ResidentData, statement.span, message);
        return Some((changes, vec![error.with_help("make the call a statement of its own")]));
    }
    clauses.iter_mut().for_each(|it| it.items.dedup());
    let region = omp(&[Leaf::TargetData], clauses);
    let end = Vec::from_iter(facts.language.is_fortran().then(|| region.end().line()));
    let outcome = surround(facts, &mut changes, (statement, ""), vec![region.line()], end);
    Some((changes, Vec::from_iter(outcome.err())))
}
