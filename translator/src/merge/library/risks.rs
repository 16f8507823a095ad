//! The calls of OpenACC's library that the support file cannot answer as that library would, and those that only
//! the support file accepts.

use accomp_grammar::syntax::Leaf;
use accomp_grammar::{Model, Span};
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::Storage;
use accomp_host::tree::{Binary, Expr, ExprKind, Jump, Procedure, Stmt, StmtKind};
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::infer::calls::Call;
use crate::infer::timeline;
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Construct, Place, nest};

const VENDORS: [&str; 2] = ["acc_device_nvidia", "acc_device_radeon"];

/// `is_named` tells whether the project spells a name of the library.
pub fn of(facts: &Facts, call: &Call, is_named: impl Fn(&str) -> bool) -> Option<Diagnostic> {
    let argument =
        |position: usize| Some(facts.language.key(&call.arguments.get(position)?.object.as_ref()?.base.text));
    let (message, help) = match call.key.as_str() {
        "acc_set_device_num" | "acc_set_device_type" | "acc_init_device" => {
            return timeline::check_choice(facts, call.span);
        }
        "acc_get_property"
            if argument(2).is_none_or(|it| it != "acc_property_shared_memory_support") && is_needed(facts, call) =>
        {
            (
                "OpenMP cannot ask how much memory a device has, so this would give zero",
                "ask the vendor's runtime, or take the size from the program's input",
            )
        }
        "acc_on_device"
            if argument(0).is_some_and(|it| VENDORS.contains(&&*it)) && VENDORS.iter().all(|it| is_named(it)) =>
        {
            (
                "the program tells vendors apart, and this would hold on a device of either",
                "ask for `acc_device_not_host`, or choose the vendor's code with `#if`",
            )
        }
        "acc_hostptr" if argument(0).is_some_and(|it| is_set_on_device(facts, &it, call.span.start)) => (
            "this address comes from device code, and OpenMP cannot find its host address",
            "take the address from `acc_deviceptr` or from `host_data`",
        ),
        _ => return None,
    };
    Some(Diagnostic::new(Code::RuntimeAssumption, call.span, message).with_help(help))
}

/// OpenACC's Fortran routines take data as `type(*)`, which an object with bound or final procedures cannot be.
pub fn of_object(facts: &Facts, call: &Call) -> Option<Diagnostic> {
    let object = call.arguments.first().filter(|_| call.key.starts_with("acc_"))?.object.as_ref()?;
    let is_own = facts.program.procedures.iter().any(|it| it.name.text.eq_ignore_ascii_case(&call.key));
    if is_own || !facts.has_procedures(&facts.last_symbol(object, call.span.start)?.ty, call.span.start) {
        return None;
    }
    let message =
        format!("OpenACC's `{}` cannot take `{}`, whose type has bound procedures", call.key, object.text.text);
    Some(Diagnostic::new(Code::RuntimeAssumption, call.span, message).with_help("move it with a directive"))
}

/// Whether a compute construct of the file writes the variable.
fn is_set_on_device(facts: &Facts, name: &str, offset: usize) -> bool {
    let (variable, landmarks) = (facts.variable(name, offset), Landmarks::of(facts));
    let directives = landmarks.within(Span::new(0, facts.source.len())).iter();
    let outermost = nest(facts, directives.filter(|it| it.raw.model == Model::Acc));
    let computes =
        |it: &&Construct| [Leaf::Parallel, Leaf::Serial, Leaf::Kernels].iter().any(|&leaf| it.syntax().has(leaf));
    outermost.iter().flat_map(Construct::all).filter(computes).any(|construct| {
        let effects = Effects::of(facts, construct.statements);
        effects.accesses.iter().any(|it| it.variable.key == variable.key && it.mode != Mode::Read)
    })
}

/// Whether the program works with a size, although zero stands for one that is not known.
fn is_needed(facts: &Facts, call: &Call) -> bool {
    let statement = Place::of(facts, Span::at(call.statement.start)).and_then(|it| it.body.statements.get(it.next));
    let (Some(procedure), Some(variable)) =
        (facts.procedure_at(call.span.start), statement.and_then(|it| size_in(facts, it)))
    else {
        return true;
    };
    let end = gives_up_at(facts, procedure).unwrap_or(usize::MAX);
    let effects = Effects::of(facts, &procedure.body.statements);
    effects.accesses_of(&variable).any(|it| it.mode != Mode::Write && it.span.start < end)
        || facts.procedures_inside(procedure).any(|inner| facts.usage_in(inner, &variable.key).is_data)
}

/// The local variable that a statement assigns a property to.
fn size_in(facts: &Facts, statement: &Stmt) -> Option<Variable> {
    let [Expr { kind: ExprKind::Assign { target, operator: None, value }, .. }] = statement.own_expressions()[..]
    else {
        return None;
    };
    let ExprKind::Name(name) = &target.kind else { return None };
    let variable = facts.variable(name, target.span.end);
    let is_property = value.base_name().is_some_and(|it| it.eq_ignore_ascii_case("acc_get_property"));
    (is_property && variable.symbol.as_ref()?.storage == Storage::Local).then_some(variable)
}

/// Where a procedure returns, with no verdict of its own, because a property is not known.
fn gives_up_at(facts: &Facts, procedure: &Procedure) -> Option<usize> {
    let statements = &procedure.body.statements;
    let sizes = Vec::from_iter(statements.iter().filter_map(|it| size_in(facts, it)));
    let gives_up = |statement: &&Stmt| {
        let StmtKind::If(branches) = &statement.kind else { return false };
        let Some(branch) = branches.first() else { return false };
        let Some(ExprKind::Binary { operator: Binary::Equal, left, right }) =
            branch.condition.as_ref().map(|it| &it.kind)
        else {
            return false;
        };
        let is_size = |name: &String| sizes.contains(&facts.variable(name, left.span.start));
        let is_plain = |value: &Option<Expr>| value.as_ref().is_none_or(|it| matches!(it.kind, ExprKind::Name(_)));
        matches!((&left.kind, &right.kind), (ExprKind::Name(name), ExprKind::Integer(0)) if is_size(name))
            && matches!(branch.body.unwrapped(), [Stmt { kind: StmtKind::Jump(Jump::Return(value)), .. }] if is_plain(value))
    };
    statements.iter().find(gives_up).map(|it| it.span.start)
}
