//! How much data there is behind a C pointer or in an array, where no clause says.

use std::rc::Rc;

use accomp_grammar::{Span, words};
use accomp_host::analysis::{Constants, Effects, Footprint, Mode, Part};
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::{Dimension, Intent, Storage, Type, unqualified};
use accomp_host::tree::{Binary, Expr, ExprKind, Stmt};
use foldhash::HashMap;

use crate::input::regions::Place;
use crate::ir::Item;

/// The section that some statements touch, as their loop bounds and subscripts give it.
pub fn touched(facts: &Facts, statements: &[Stmt], variable: &Variable) -> Option<Item> {
    let footprint = Footprint::of(facts, statements, statements, Constants::Named);
    let mut item = Item::implied(variable);
    if facts.language.is_fortran() {
        let Type::Array { dimensions, .. } = &variable.symbol.as_ref()?.ty else { return None };
        let is_used_whole = Effects::of(facts, statements).accesses_of(variable).any(|it| it.part == Part::Whole);
        let (first, last) = footprint.columns(variable).filter(|_| !is_used_whole)?;
        let mut ranges = vec![("", ""); dimensions.len().checked_sub(1)?];
        ranges.push((&first, &last));
        item.select(facts.language, &ranges);
    } else {
        let effects = Effects::of(facts, statements);
        let moves = effects.accesses_of(variable).any(|it| it.part == Part::Whole && it.mode != Mode::Read);
        let (first, length) = footprint.section(variable).filter(|_| !moves)?;
        item.select(facts.language, &[(&first, &length)]);
    }
    Some(item)
}

/// The number of elements behind a C pointer at a place: what it is declared with, or was given by its one assignment.
pub fn length(facts: &Facts, pointer: &Variable, offset: usize) -> Option<String> {
    let symbol = pointer.symbol.as_ref()?;
    let procedure = facts.procedures_around(offset).last()?;
    let sources = Sources::of(facts, &procedure.body.statements);
    let (length, since) = match (symbol.storage, sources.0.get(pointer).map_or(&[][..], Vec::as_slice)) {
        (Storage::Parameter(Intent::Value), []) => (facts.stated_length(symbol)?, symbol.name.span.start),
        (Storage::Local | Storage::Static, [value]) if value.span.end <= offset => {
            (length_of(facts, pointer, value)?, value.span.end)
        }
        _ => return None,
    };
    let effects = Effects::of(facts, &procedure.body.statements);
    let mut changes = effects.accesses_of(pointer).filter(|it| it.part == Part::Whole && it.mode != Mode::Read);
    let may_move = symbol.storage == Storage::Static
        && effects.calls.iter().any(|it| !is_allocator(&it.text) && (since..offset).contains(&it.span.start));
    (changes.all(|it| it.span.start <= since) && !may_move && means_the_same(facts, &length, Span::new(since, offset)))
        .then_some(length)
}

/// Whether an expression at the start of a stretch of one procedure has the same value at its end.
pub fn means_the_same(facts: &Facts, text: &str, stretch: Span) -> bool {
    let Some(procedure) = facts.procedures_around(stretch.end).last() else { return false };
    let effects = Effects::of(facts, &procedure.body.statements);
    // A loop around the end brings later changes round to it.
    let around = Place::statements_around(facts, Span::at(stretch.end));
    let repeated = around.iter().find(|it| it.as_loop().is_some() && it.span.start > stretch.start);
    let end = repeated.map_or(stretch.end, |it| it.span.end);
    words(text).filter(|word| !word.starts_with(|it: char| it.is_ascii_digit())).all(|word| {
        let variable = facts.variable(word, stretch.end);
        let is_declared_later = variable.declared_at.is_some_and(|at| at > stretch.start && procedure.inside.holds(at));
        let mut changes = effects.accesses_of(&variable).filter(|it| it.mode != Mode::Read);
        (variable == facts.variable(word, stretch.start)
            || !is_declared_later && variable.is_declared_in(procedure.span))
            && !changes.any(|it| (stretch.start..end).contains(&it.span.start))
    })
}

/// The values that a procedure assigns to each of its pointers.
struct Sources(HashMap<Variable, Vec<Expr>>);

impl Sources {
    fn of(facts: &Facts, statements: &[Stmt]) -> Rc<Self> {
        facts.summary(statements, || {
            let mut all = HashMap::<_, Vec<Expr>>::default();
            let mut add = |statement: &Stmt| {
                for expr in statement.own_expressions() {
                    if let ExprKind::Assign { target, operator: None, value } = &expr.kind
                        && let ExprKind::Name(name) = &target.kind
                        && let variable = facts.variable(name, target.span.start)
                        && variable.symbol.as_ref().is_some_and(|it| matches!(it.ty, Type::Pointer(_)))
                    {
                        all.entry(variable).or_default().push(Expr::clone(value));
                    }
                }
            };
            statements.iter().for_each(|statement| statement.walk(&mut add));
            Self(all)
        })
    }
}

fn is_allocator(function: &str) -> bool {
    matches!(unqualified(function), "malloc" | "calloc" | "aligned_alloc")
}

/// Without parentheses and casts.
fn bare(expr: &Expr) -> &Expr {
    if let ExprKind::Parentheses(inner) = &expr.kind { bare(inner) } else { expr }
}

/// The number of elements that an allocation, an array or a vector gives to a pointer.
fn length_of(facts: &Facts, pointer: &Variable, value: &Expr) -> Option<String> {
    let text = |expr: &Expr| expr.span.of(facts.source).split_whitespace().collect::<Vec<_>>().join(" ");
    let element = pointer.symbol.as_ref()?;
    let has_same_elements = matches!(value.kind, ExprKind::Name(_) | ExprKind::Call { .. } | ExprKind::Other(_));
    match &bare(value).kind {
        ExprKind::Call { callee, arguments } => match &callee.kind {
            ExprKind::Name(name) if is_allocator(name) => {
                let mut factors = Vec::new();
                let sizes = arguments.iter().skip(usize::from(name.ends_with("aligned_alloc")));
                sizes.for_each(|size| add_factors(size, &mut factors));
                let is_flat =
                    matches!(&element.ty, Type::Pointer(it) if !matches!(**it, Type::Pointer(_) | Type::Array { .. }));
                let is_element = |factor: &&Expr| {
                    let size = text(factor).replace([' ', '(', ')'], "");
                    let name = &pointer.name;
                    let of_type = is_flat.then(|| element.type_text.replace(' ', ""));
                    let mut operands = [format!("*{name}"), format!("{name}[0]")].into_iter().chain(of_type);
                    operands.any(|it| size.strip_prefix("sizeof") == Some(&it))
                };
                factors.remove(factors.iter().position(is_element)?);
                let is_sum = |it: &Expr| matches!(it.kind, ExprKind::Binary { .. } | ExprKind::Conditional { .. });
                let spelt =
                    |it: &&Expr| if is_sum(it) && factors.len() > 1 { format!("({})", text(it)) } else { text(it) };
                // All that comes from one macro has its span.
                let are_apart = factors.windows(2).all(|pair| pair[0].span != pair[1].span);
                let product = Vec::from_iter(factors.iter().map(spelt)).join("*");
                (are_apart && factors.iter().all(|it| is_arithmetic(it)))
                    .then(|| if product.is_empty() { "1".to_owned() } else { product })
            }
            ExprKind::Member { base, name, arrow: false } if name == "data" && has_same_elements => {
                matches!(base.kind, ExprKind::Name(_)).then(|| format!("{}.size()", text(base)))
            }
            _ => None,
        },
        ExprKind::Other(parts) if has_same_elements && text(value).starts_with("new ") => match &parts.first()?.kind {
            ExprKind::Other(sizes) if text(parts.first()?).starts_with('[') => {
                sizes.first().filter(|it| is_arithmetic(it)).map(text)
            }
            _ => None,
        },
        ExprKind::Name(name) if has_same_elements => {
            let array = facts.variable(name, value.span.start);
            let Type::Array { dimensions, .. } = &array.symbol.as_ref()?.ty else { return None };
            matches!(dimensions[..], [Dimension::Explicit { .. }]).then(|| format!("sizeof {name} / sizeof *{name}"))
        }
        _ => None,
    }
}

fn add_factors<'e>(expr: &'e Expr, factors: &mut Vec<&'e Expr>) {
    match &expr.kind {
        ExprKind::Binary { operator: Binary::Multiply, left, right } if left.span != right.span => {
            add_factors(left, factors);
            add_factors(right, factors);
        }
        _ => factors.push(expr),
    }
}

/// Whether it can be evaluated a second time.
fn is_arithmetic(expr: &Expr) -> bool {
    !matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Assign { .. } | ExprKind::Lambda(_))
        && expr.operands().into_iter().all(is_arithmetic)
}
