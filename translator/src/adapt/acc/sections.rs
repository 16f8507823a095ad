//! Works around the compiler's faults with sections that are empty, or that are part of a member.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Text, words};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Storage, Type};
use accomp_host::tree::{Expr, ExprKind};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;
use foldhash::HashSet;

use super::members::each_expression;
use crate::adapt::Adapter;
use crate::base::phrase::Phrase;
use crate::infer::holdings::{Relation, presence};
use crate::ir::{self, Extra, Item, Mapping, Site, Step, path, spell};

const NAME: &str = "accomp_data";

/// How many of an item's selectors lead to its last member, if it has one.
pub fn member_depth(item: &Item) -> Option<usize> {
    item.designator.selectors.iter().rposition(|it| matches!(it, Selector::Member { .. })).map(|last| last + 1)
}

/// Whether it is a member of a structure, also of a C++ object that it does not name.
pub fn is_member(item: &Item) -> bool {
    ir::has_member(&item.designator) || item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Member)
}

/// The subscripts after an item's last member.
fn own_subscripts(item: &Item) -> Vec<&Subscript> {
    let selectors = &item.designator.selectors;
    Vec::from_iter(selectors[member_depth(item).unwrap_or(0)..].iter().flat_map(ir::subscripts))
}

impl<'a> Adapter<'_, 'a> {
    /// The test that a C section has elements, if the code shows that it may have none.
    fn test_of_length(&self, item: &Item, at: usize) -> Option<Step> {
        let facts = self.facts;
        let is_open = self.has_quirk(Quirk::NullComponent) && !facts.language.is_fortran();
        let selectors = item.designator.selectors.iter().skip(member_depth(item).unwrap_or(0));
        let mut lengths = selectors.flat_map(ir::subscripts).filter(|_| is_open).filter_map(|it| match it {
            Subscript::Range { second, .. } => second.as_ref().filter(|it| facts.integer(it).is_none()),
            Subscript::Index(_) => None,
        });
        let length = lengths.find(|length| length.text.contains('?') || may_be_zero(facts, item, length, at))?;
        Some(Step::If(Phrase::source(format!("{} > 0", ir::operand(&length.text)))))
    }

    /// Such a section is moved only if it has. A construct needs that only for members.
    pub(super) fn guard_sections(&self, mappings: &mut [Mapping], at: usize, guards_all: bool) {
        for Mapping { item, steps, extra, .. } in mappings.iter_mut().filter(|it| it.steps.is_empty()) {
            let is_needed = match extra {
                None => guards_all || ir::has_member(&item.designator),
                Some(extra) => matches!(extra, Extra::AlwaysIn | Extra::AlwaysOut),
            };
            steps.extend(is_needed.then(|| self.test_of_length(item, at)).flatten());
        }
    }

    /// Whether `update device` of it would store a wrong address in the device's structure.
    fn is_spoilt_by_update(&self, item: &Item, at: usize) -> bool {
        let is_open = self.has_quirk(Quirk::UpdateSpoilsComponent) && is_member(item);
        let Some(symbol) = is_open.then(|| self.facts.last_symbol(&item.designator, at)).flatten() else {
            return false;
        };
        let subscripts = own_subscripts(item);
        if self.facts.language.is_fortran() {
            return symbol.attributes.allocatable || symbol.attributes.pointer || !subscripts.is_empty();
        }
        let starts_later = |it: &&Subscript| start(it).is_some_and(|it| self.facts.integer(it) != Some(0));
        matches!(symbol.ty, Type::Pointer(_)) && subscripts.iter().any(starts_later)
    }

    /// Such data is updated under a name that is no member.
    pub(super) fn name_component(&self, Mapping { item, steps, .. }: &mut Mapping, at: usize) {
        if !self.is_spoilt_by_update(item, at) {
            return;
        }
        if self.facts.language.is_fortran() {
            let object = std::mem::replace(&mut item.designator.text.text, NAME.to_owned());
            return steps.push(Step::Named { name: NAME.to_owned(), object });
        }
        let depth = member_depth(item).unwrap_or(0);
        let (mut first, mut factors) = (spell(self.facts.language, &item.designator, depth), String::new());
        for subscript in own_subscripts(item) {
            match subscript {
                Subscript::Range { second: None, .. } => break,
                Subscript::Range { second: Some(length), .. } => {
                    factors += &format!("{} * ", ir::operand(&length.text))
                }
                Subscript::Index(_) => {}
            }
            first += &format!("[{}]", start(subscript).map_or("0", |it| &it.text));
        }
        steps.push(Step::Declared(format!("const char *{NAME} = (const char *)&{first}")));
        item.designator.selectors.truncate(depth);
        item.designator.text.text = format!("{NAME}[0:{factors}sizeof {first}]");
    }

    /// The updates that `always` asks for become mappings of their own, where they need a name, a test or a section.
    pub(super) fn set_refreshes_apart(&self, mappings: &mut Vec<Mapping>, at: usize) {
        let mut refreshes = Vec::new();
        for mapping in mappings.iter_mut().filter(|it| it.always) {
            let (item, motion) = (&mapping.item, mapping.motion);
            if (motion.copies_in() && self.is_spoilt_by_update(item, at))
                || self.test_of_length(item, at).is_some()
                || self.is_taken_for_pointer(item, at)
            {
                mapping.always = false;
                let ways = [(Extra::AlwaysIn, motion.copies_in()), (Extra::AlwaysOut, motion.copies_out())];
                let refresh = |(way, _)| Mapping { motion: Motion::IfPresent, extra: Some(way), ..mapping.clone() };
                refreshes.extend(ways.into_iter().filter(|it| it.1).map(refresh));
            }
        }
        self.guard_sections(&mut refreshes, at, true);
        refreshes.iter_mut().filter(|it| it.extra == Some(Extra::AlwaysIn)).for_each(|it| self.name_component(it, at));
        mappings.extend(refreshes);
    }

    /// Whether it is a section of an array that lies in an element, or in a structure behind a pointer.
    fn is_taken_for_pointer(&self, item: &Item, at: usize) -> bool {
        let facts = self.facts;
        let is_open = self.has_quirk(Quirk::MemberSectionAttached) && facts.language.is_fortran();
        let Some(depth) = member_depth(item).filter(|_| is_open && !own_subscripts(item).is_empty()) else {
            return false;
        };
        let has_descriptor = |count: usize| {
            let mut designator = item.designator.clone();
            designator.selectors.truncate(count);
            facts.last_symbol(&designator, at).is_some_and(|it| it.attributes.allocatable || it.attributes.pointer)
        };
        let is_in_element = item.designator.selectors[..depth].iter().any(|it| matches!(it, Selector::Subscripts(_)));
        !has_descriptor(depth) && (is_in_element || (1..depth).any(has_descriptor))
    }

    /// The whole member takes its place, which is the same where the structure holds both.
    pub(super) fn widen_sections(&mut self, mappings: &mut [Mapping], site: &Site<'a>, is_compute: bool) {
        let (facts, at) = (self.facts, site.extent.start);
        let paths = Vec::from_iter(mappings.iter().map(|it| path(facts.language, &it.item.designator)));
        for (Mapping { item, motion, extra, .. }, own) in mappings.iter_mut().zip(&paths) {
            if extra.is_some() || !self.is_taken_for_pointer(item, at) {
                continue;
            }
            let is_open = |it: &&Subscript| matches!(it, Subscript::Range { first: None, second: None, stride: None });
            let is_same = own_subscripts(item).iter().all(is_open)
                || paths.iter().any(|it| own.strip_prefix(it.as_str()).is_some_and(|rest| rest.starts_with('.')))
                || presence(facts, &item.designator, at).holds.iter().any(|it| it.relation == Relation::Parent);
            if motion.copies_out() && !is_same {
                if !is_compute {
                    let message = format!("the compiler takes the member in `{}` for a pointer", item.text());
                    return self.refuse(Quirk::MemberSectionAttached, site, message, "map the whole member");
                }
                *motion = Motion::InOut;
            }
            item.truncate(facts.language, member_depth(item).unwrap_or(0));
        }
    }
}

fn start(subscript: &Subscript) -> Option<&Text> {
    match subscript {
        Subscript::Index(index) => Some(index),
        Subscript::Range { first, .. } => first.as_ref(),
    }
}

fn may_be_zero(facts: &Facts, item: &Item, length: &Text, at: usize) -> bool {
    let Some(procedure) = facts.procedure_at(at) else { return false };
    let own = facts.summary(&procedure.body.statements, || {
        let mut zeros = Zeros::default();
        procedure.body.statements.iter().for_each(|it| each_expression(it, &mut |expr| zeros.note(facts, expr)));
        zeros
    });
    let is_passed_zero = || {
        let all = facts.summary(&[], || {
            let (mut zeros, statements) = (Zeros::default(), facts.program.procedures.iter());
            let statements = statements.flat_map(|it| &it.body.statements);
            statements.for_each(|it| each_expression(it, &mut |expr| zeros.note(facts, expr)));
            zeros
        });
        all.callees.contains(&procedure.name.text)
    };
    let is_parameter = |name: &str| {
        facts.variable(name, at).symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Parameter(_)))
    };
    words(item.text()).any(|word| own.pointers.contains(word))
        || words(&length.text).any(|word| own.numbers.contains(word) || (is_parameter(word) && is_passed_zero()))
}

/// The names that some C code sets to null or to zero, and the functions that it passes a zero to.
#[derive(Default)]
struct Zeros {
    pointers: HashSet<String>,
    numbers: HashSet<String>,
    callees: HashSet<String>,
}

impl Zeros {
    fn note(&mut self, facts: &Facts, expr: &Expr) {
        let is_zero = |it: &Expr| matches!(it.kind, ExprKind::Integer(0));
        let last_name = |it: &Expr| words(it.span.of(facts.source)).next_back().map(str::to_owned);
        match &expr.kind {
            ExprKind::Assign { target, operator: None, value } if is_zero(value) => {
                self.numbers.extend(last_name(target).filter(|_| !matches!(target.kind, ExprKind::Index { .. })));
            }
            ExprKind::Assign { target, operator: None, value }
                if words(value.span.of(facts.source)).any(|word| matches!(word, "NULL" | "nullptr")) =>
            {
                self.pointers.extend(last_name(target));
            }
            ExprKind::Call { callee, arguments } if arguments.iter().any(is_zero) => {
                self.callees.extend(last_name(callee));
            }
            _ => {}
        }
    }
}
