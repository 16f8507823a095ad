//! Locals that a region reduces into, in place of the members, elements and sections that OpenMP cannot.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Span, Text, words};
use accomp_host::analysis::Collector;
use accomp_host::facts::{Facts, Variable};
use accomp_host::tree::symbols::Type;
use accomp_host::tree::{Expr, ExprKind};
use accomp_mappings::Operator;

use super::mentions::{Mention, is_section, spelling};
use crate::infer::holdings::presence;
use crate::infer::reduced_types::{innermost, is_number};
use crate::infer::scalarize::Names;
use crate::ir::{self, Accumulator, Item, subscripts};

/// The accumulators for the reduced `parts` of one variable. `None` if some mention could not be told to use one.
pub fn accumulators(
    facts: &Facts,
    names: &mut Names,
    parts: &[(Item, Operator)],
    mentions: &[Mention],
    offset: usize,
) -> Option<Vec<Accumulator>> {
    let mut found: Vec<Accumulator> = Vec::new();
    for (item, operator) in parts {
        let known = found.len();
        for mention in mentions {
            let Some(named) = reduced_step(facts, item, *operator, mention, mentions)? else { continue };
            let text = named.span.of(facts.source);
            let is_it = |it: &Accumulator| spelling(facts, &it.name) == spelling(facts, text);
            match found.iter().position(is_it) {
                Some(position) => found.get_mut(position).filter(|_| position >= known)?.mentions.push(named.span),
                None => found.push(accumulator(facts, names, (item, *operator), named, offset)?),
            }
        }
        // The code may spell its element otherwise.
        (found.len() > known || ir::has_member(&item.designator)).then_some(())?;
    }
    Some(found)
}

/// The start of a mention that an accumulator replaces, if the mention means `item`.
fn reduced_step<'a>(
    facts: &Facts,
    item: &Item,
    operator: Operator,
    mention: &Mention<'a>,
    all: &[Mention],
) -> Option<Option<&'a Expr>> {
    let (language, selectors) = (facts.language, &item.designator.selectors);
    let count = selectors.len() - usize::from(is_section(item));
    let Some(mut position) = mention.step_at(facts, &ir::spell(language, &item.designator, count)) else {
        let own = spelling(facts, mention.span.of(facts.source));
        let holds_it = (0..count).any(|it| spelling(facts, &ir::spell(language, &item.designator, it)) == own);
        return (!holds_it).then_some(None);
    };
    if is_section(item) {
        let is_plain = |it: &Subscript| !matches!(it, Subscript::Range { stride: Some(_), .. });
        let is_usable = language.is_fortran()
            && position + 2 == mention.steps.len()
            && matches!(selectors.last(), Some(Selector::Subscripts(last)) if last.iter().all(is_plain));
        return is_usable
            .then(|| (!mention.lies_outside(facts, item, operator, all)).then_some(mention.steps[position]));
    }
    while mention.steps.get(position + 1).is_some_and(|next| matches!(next.kind, ExprKind::Member { .. }))
        && matches!(Collector::new(facts).type_of(mention.steps[position]), Some(Type::Named(_)))
    {
        position += 1;
    }
    Some(Some(mention.steps[position]))
}

fn accumulator(
    facts: &Facts,
    names: &mut Names,
    (item, operator): (&Item, Operator),
    named: &Expr,
    offset: usize,
) -> Option<Accumulator> {
    let ty = Collector::new(facts).type_of(named)?;
    let name = named.span.of(facts.source);
    (is_number(if facts.language.is_fortran() { innermost(&ty) } else { &ty }) && !name.contains('\n')).then_some(())?;
    let mut part = Item { clause: None, ..item.clone() };
    let section = item.designator.selectors.last().filter(|_| is_section(item)).map(subscripts);
    if section.is_none() {
        part.designator.selectors.clear();
        part.designator.text = Text { text: name.to_owned(), span: Span::default() };
    }
    let stem = Vec::from_iter(words(name).filter(|word| word.starts_with(char::is_alphabetic))).join("_");
    let stem: String = stem.to_ascii_lowercase().chars().take(40).collect();
    Some(Accumulator {
        local: Variable::generated(names.fresh(&format!("{stem}_part")).to_string()),
        operator,
        name: name.to_owned(),
        part,
        ty,
        mentions: vec![named.span],
        may_be_on_device: !presence(facts, &item.designator, offset).is_surely_absent(),
    })
}
