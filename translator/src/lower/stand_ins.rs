//! Locals that take the place of variables around a region, under the same names, so that its code stays as it is.

use accomp_grammar::Language;
use accomp_host::analysis::{Effects, Mode};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Symbol, Type};

use crate::infer::layout::constant_bounds;
use crate::infer::reduced_types::innermost;
use crate::infer::scalarize::Names;
use crate::ir::{Compute, Site, StandIn};
use crate::syntax::case::Case;
use crate::syntax::lines::{Line, block, code};

/// The lines before and after a region.
pub fn around(facts: &Facts, case: Case, compute: &Compute) -> (Vec<Line>, Vec<Line>) {
    if compute.stand_ins.is_empty() {
        return Default::default();
    }
    let mut names = Names::new(facts, compute.site.extent.start);
    let declared = compute.stand_ins.iter().filter_map(|it| Some((it, &**it.variable.symbol.as_ref()?)));
    let locals = Vec::from_iter(declared.map(|(stand_in, symbol)| Local {
        stand_in,
        symbol,
        outer: case.spell(&names.fresh(&format!("outer_{}", stand_in.variable.key.replace("::", "_")))),
    }));
    if !facts.language.is_fortran() {
        return in_c(facts.language, &locals);
    }
    let (before, after) = in_fortran(facts, case, &locals);
    ([first_mentions(facts, case, &compute.site), before].concat(), after)
}

struct Local<'l> {
    stand_in: &'l StandIn,
    symbol: &'l Symbol,
    /// Leads to the variable where the local hides it.
    outer: String,
}

fn in_c(language: Language, locals: &[Local]) -> (Vec<Line>, Vec<Line>) {
    let declare = |local: &Local, name: &str, value: &str| {
        let Symbol { ty, type_text, attributes, .. } = local.symbol;
        let constant = if attributes.constant_target { "const " } else { "" };
        let spelt = match ty {
            _ if language == Language::Cpp => "auto ".to_owned(),
            Type::Pointer(_) => format!("{constant}{type_text} *"),
            _ => format!("{type_text} "),
        };
        code(0, format!("{spelt}{name} = {value};"))
    };
    let name = |local: &Local| local.stand_in.variable.name.clone();
    let returned = || locals.iter().filter(|it| it.stand_in.is_returned);
    let (arrays, others): (Vec<&Local>, Vec<&Local>) =
        locals.iter().partition(|it| matches!(it.symbol.ty, Type::Array { .. }));
    let mut before = vec![code(0, "{")];
    before.extend(others.iter().map(|it| declare(it, &it.outer, &name(it))));
    before.push(code(0, "{"));
    before.extend(others.iter().map(|it| declare(it, &name(it), &it.outer)));
    before.extend(arrays.into_iter().flat_map(copy_of_array).map(|it| code(0, it)));
    let mut after = Vec::from_iter(returned().map(|it| code(0, format!("{} = {};", it.outer, name(it)))));
    after.push(code(0, "}"));
    after.extend(returned().map(|it| code(0, format!("{} = {};", name(it), it.outer))));
    after.push(code(0, "}"));
    (before, after)
}

/// Until the end of its declarator, the name still means the outer array.
fn copy_of_array(Local { stand_in, symbol, outer }: &Local) -> [String; 3] {
    let (name, mut ty) = (&stand_in.variable.name, &symbol.ty);
    let (mut row, mut lengths) = (name.clone(), String::new());
    while let Type::Array { element, .. } = ty {
        lengths += &format!("[sizeof {row} / sizeof {row}[0]]");
        (row, ty) = (row + "[0]", element);
    }
    [
        format!("const unsigned char *{outer} = (const unsigned char *){name};"),
        format!("{} {name}{lengths};", symbol.type_text),
        format!(
            "for (unsigned long accomp_at = 0; accomp_at < sizeof {name}; accomp_at++) ((unsigned char *){name})[accomp_at] = {outer}[accomp_at];"
        ),
    ]
}

fn in_fortran(facts: &Facts, case: Case, locals: &[Local]) -> (Vec<Line>, Vec<Line>) {
    let name = |local: &Local| local.stand_in.variable.name.clone();
    let is_apart = |it: &&Local| {
        let is_spelt_here = it.stand_in.variable.declared_at.is_some() && !it.symbol.type_text.is_empty();
        is_spelt_here
            && !it.stand_in.starts_set
            && !it.stand_in.is_returned
            && !matches!(it.symbol.ty, Type::Array { .. })
    };
    let (apart, tied): (Vec<&Local>, Vec<&Local>) = locals.iter().partition(is_apart);
    let (start, end) = block(case);
    let associations = Vec::from_iter(tied.iter().map(|it| format!("{} => {}", it.outer, name(it)))).join(", ");
    let associate = (!tied.is_empty()).then(|| code(0, format!("{} ({associations})", case.apply("associate"))));
    let mut before = Vec::from_iter(associate.into_iter().chain([start]));
    before.extend(apart.iter().map(|it| code(0, format!("{} :: {}", it.symbol.type_text, name(it)))));
    let declare = |it: &&Local| {
        let shape =
            constant_bounds(facts, &it.symbol.ty).unwrap_or_else(|| bounds_like(case, &it.symbol.ty, &it.outer));
        let shape = if shape.is_empty() { shape } else { format!("({shape})") };
        let ty = match innermost(&it.symbol.ty) {
            Type::Named(_) => it.symbol.type_text.clone(),
            element => type_like(case, element, &it.outer),
        };
        format!("{ty} :: {}{shape}", name(it))
    };
    before.extend(tied.iter().map(|it| code(0, declare(it))));
    before.extend(
        tied.iter().filter(|it| it.stand_in.starts_set).map(|it| code(0, format!("{} = {}", name(it), it.outer))),
    );
    let returns =
        tied.iter().filter(|it| it.stand_in.is_returned).map(|it| code(0, format!("{} = {}", it.outer, name(it))));
    let end_associate = (!tied.is_empty()).then(|| code(0, case.apply("end associate")));
    (before, returns.chain([end]).chain(end_associate).collect())
}

/// The name of a kind may not be in sight, so the declaration asks `model` for it.
pub fn declaration_like(case: Case, ty: &Type, name: &str, model: &str) -> String {
    let bounds = bounds_like(case, ty, model);
    let shape = if bounds.is_empty() { bounds } else { format!("({bounds})") };
    format!("{} :: {name}{shape}", type_like(case, innermost(ty), model))
}

fn type_like(case: Case, element: &Type, model: &str) -> String {
    let (keyword, inquiry) = match element {
        Type::Integer => ("integer", "kind"),
        Type::Complex => ("complex", "kind"),
        Type::Logical => ("logical", "kind"),
        Type::Character => ("character", "len"),
        _ => ("real", "kind"),
    };
    format!("{}({}({model}))", case.apply(keyword), case.apply(inquiry))
}

/// Empty for a scalar.
fn bounds_like(case: Case, ty: &Type, model: &str) -> String {
    let rank = if let Type::Array { dimensions, .. } = ty { dimensions.len() } else { 0 };
    let [lower, upper] = ["lbound", "ubound"].map(|word| case.apply(word));
    Vec::from_iter((1..=rank).map(|at| format!("{lower}({model}, {at}):{upper}({model}, {at})"))).join(", ")
}

/// gfortran takes an undeclared variable that a `block` names first for a local of that block.
pub fn first_mentions(facts: &Facts, case: Case, site: &Site) -> Vec<Line> {
    let Some(procedure) = facts.procedure_at(site.extent.start) else { return Vec::new() };
    let is_undeclared = |variable: &Variable| variable.symbol.as_ref().is_some_and(|it| it.declaration.is_empty());
    let is_named_before = |variable: &Variable| {
        Effects::of(facts, &procedure.body.statements).accesses_of(variable).any(|it| it.span.start < site.extent.start)
    };
    let effects = Effects::of(facts, site.statements);
    let written =
        effects.accesses.iter().filter(|it| it.mode != Mode::Read && !it.is_loop_index).map(|it| &it.variable);
    let unnamed = std::collections::BTreeSet::from_iter(written.filter(|it| is_undeclared(it) && !is_named_before(it)));
    unnamed.iter().map(|it| code(0, format!("{} {1} = {1}", case.apply("if (.false.)"), it.name))).collect()
}
