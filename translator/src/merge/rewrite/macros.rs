//! Directives in macros. A definition is rewritten once, and a use that needs something else is written out.

use std::collections::BTreeMap;

use accomp_grammar::Span;
use accomp_grammar::scan::Placement;

use super::Failure;
use super::agree::{condition, split_off_added};
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::macros::is_about_models;
use crate::input::regions::Located;
use crate::print::Printer;
use crate::syntax::changes::{Anchor, Change};
use crate::syntax::lines::{Line, elsewhere};

type Wanted<'c, 'a> = (&'a Located, &'c [Line]);

pub fn is_from_macro(change: &Change) -> bool {
    matches!(change.anchor, Anchor::Directive(directive) if directive.raw.placement != Placement::Code)
}

pub fn print(file: &File, printer: &Printer, changes: &[Change], edits: &mut Vec<Edit>, failures: &mut Vec<Failure>) {
    let in_definition = |(directive, lines): Wanted| printer.replace(&directive.raw, &directive.syntax, lines, false);
    let mut definitions: Vec<Wanted> = Vec::new();
    let mut calls: BTreeMap<Span, Vec<Wanted>> = BTreeMap::new();
    for change in changes {
        let Anchor::Directive(directive) = change.anchor else { continue };
        match directive.raw.placement {
            Placement::Expansion { call } => calls.entry(call).or_default().push((directive, &change.lines)),
            Placement::Code | Placement::Definition => definitions.push((directive, &change.lines)),
        }
    }

    // The first use knows its loop nest, so it shows best what the macro is for. But all the files that share a
    // macro have to agree on it.
    let mut first_uses: BTreeMap<Span, &Wanted> = BTreeMap::new();
    for used in calls.values().flatten() {
        first_uses.entry(used.0.raw.span).or_insert(used);
    }
    let mut defined: BTreeMap<Span, Vec<Edit>> = BTreeMap::new();
    for definition @ (directive, _) in definitions {
        let is_borrowed = file.is_borrowed(directive.raw.span);
        let is_shared = is_borrowed || file.is_header() || !file.index.fragments_in(file.path).is_empty();
        let first_use = first_uses.get(&directive.raw.span).copied().filter(|_| !is_shared);
        let learnt = first_use.filter(|used| fits_any_use(file, used)).and_then(|used| in_definition(*used).ok());
        match learnt.map_or_else(|| in_definition(definition), Ok) {
            Ok(printed) => drop(defined.insert(directive.raw.span, printed)),
            Err(_) if is_borrowed => {}
            Err(reason) => failures.push(Failure::cannot_write(directive, reason)),
        }
    }

    for wanted in calls.values() {
        let is_served = |used: &Wanted| {
            !may_differ_at_home(file, used.0)
                && in_definition(*used).is_ok_and(|printed| defined.get(&used.0.raw.span) == Some(&printed))
        };
        let Some(&(first, _)) = wanted.first().filter(|_| !wanted.iter().all(is_served)) else { continue };
        let lines = wanted.iter().map(|used| under_its_arms(file, used)).collect::<Result<Vec<_>, _>>();
        match lines.and_then(|lines| printer.replace(&first.raw, &first.syntax, &lines.concat(), true)) {
            Ok(printed) => edits.extend(printed),
            Err(reason) => failures.push(Failure::cannot_write(first, reason)),
        }
    }
    edits.extend(defined.into_values().flatten());
}

/// A header may know other things of the variables in its macro than the file that uses it does.
fn may_differ_at_home(file: &File, directive: &Located) -> bool {
    let mut clauses = directive.syntax.argument.iter().chain(&directive.syntax.clauses);
    let is_fixed = |name: &str| directive.position().of(file.source).contains(name);
    file.is_borrowed(directive.raw.span)
        && file.scan.call_is_one_directive(directive.position())
        && clauses.any(|clause| clause.variables().any(|it| !is_fixed(&it.base.text)))
}

/// The lines for a use, for just the builds in which the macro gives its directive.
fn under_its_arms(file: &File, (directive, lines): &Wanted) -> Result<Vec<Line>, String> {
    let (scan, call, lines) = (file.scan, directive.position().start, elsewhere(lines.to_vec()));
    let mut arms = scan.arms_around(directive.raw.span.start).map(|arm| (&scan.conditionals[arm.conditional], arm.arm));
    let is_always_given = arms.all(|(it, arm)| is_about_models(it) || it.arms[arm].body.holds(call));
    let Some(arm) = scan.arm_at(directive.raw.span.start).filter(|_| !is_always_given && !lines.is_empty()) else {
        return Ok(lines);
    };
    let test = condition(file, arm, call).ok_or("the `#if` around the macro's definition cannot be repeated here")?;
    Ok([vec![Line::Preprocessor(format!("#if {test}"))], lines, vec![Line::Preprocessor("#endif".to_owned())]].concat())
}

/// Whether what one use needs names nothing from its arguments or its surroundings.
fn fits_any_use(file: &File, (directive, lines): &Wanted) -> bool {
    let has_arguments = directive.position().of(file.source).contains('(');
    let keeps_items = lines.iter().all(|line| match line {
        Line::Directive(new) => {
            new.inherits_layout
                && new.clauses.iter().flat_map(|clause| &clause.items).all(|item| {
                    !has_arguments || (item.origin.is_some() && directive.raw.text.as_str().contains(&item.text))
                })
        }
        _ => false,
    });
    keeps_items && split_off_added(lines).1.is_empty()
}
