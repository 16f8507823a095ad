//! The directives and calls of a file that take or drop a reference outside of any construct.

use std::rc::Rc;

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Designator, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::Type;
use accomp_mappings::Motion;

use crate::infer::{calls, layout};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Located;
use crate::ir::{Item, has_member};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Enter,
    /// It drops one reference.
    Exit,
    /// It drops all that were entered.
    Finalize,
    ShutDown,
}

pub struct Transfer {
    pub action: Action,
    /// That of the directive, or of the routine's name.
    pub position: Span,
    /// That of the statement that a call stands in, or else of the directive.
    pub start: usize,
    pub object: Option<Designator>,
    /// What its `if` clause says.
    pub condition: Option<String>,
    /// A routine of the support file can take its place.
    pub is_countable: bool,
}

/// The routines that have a counted form, as their queued forms do.
const COUNTABLE: [(&str, Action); 6] = [
    ("acc_copyout_finalize", Action::Finalize),
    ("acc_delete_finalize", Action::Finalize),
    ("acc_copyout", Action::Exit),
    ("acc_delete", Action::Exit),
    ("acc_copyin", Action::Enter),
    ("acc_create", Action::Enter),
];

/// Each starts the names of other routines that enter data.
const OTHER_ENTRIES: [&str; 4] = ["acc_pcopyin", "acc_pcreate", "acc_present_or_", "acc_map_data"];

pub fn has_counted_form(routine: &str) -> bool {
    COUNTABLE.iter().any(|(name, _)| *name == routine.trim_end_matches("_async"))
}

/// In source order.
pub fn all(facts: &Facts) -> Rc<Vec<Transfer>> {
    facts.summary(&[], || {
        let landmarks = Landmarks::of(facts);
        let directives = landmarks.within(Span::new(0, facts.source.len())).iter();
        let mut all: Vec<Transfer> = directives.flat_map(|it| of_directive(facts, it)).collect();
        if facts.source.to_ascii_lowercase().contains("acc_") {
            all.extend(calls::all(facts).iter().filter_map(|it| of_call(facts, it)));
        }
        all.sort_by_key(|it| it.position.start);
        all
    })
}

fn of_call(facts: &Facts, call: &calls::Call) -> Option<Transfer> {
    let action = match COUNTABLE.iter().find(|(name, _)| call.key.starts_with(name)) {
        Some(&(_, action)) => action,
        None if call.key.starts_with("acc_shutdown") => Action::ShutDown,
        None if OTHER_ENTRIES.iter().any(|stem| call.key.starts_with(stem)) => Action::Enter,
        None => return None,
    };
    let object = call.arguments.first().and_then(|it| it.object.clone()).filter(|_| action != Action::ShutDown);
    // A macro's call is not renamed where it is used.
    let is_countable = action == Action::ShutDown || has_counted_form(&facts.language.key(call.span.of(facts.source)));
    Some(Transfer { action, position: call.span, start: call.statement.start, object, condition: None, is_countable })
}

fn of_directive(facts: &Facts, directive: &Located) -> Vec<Transfer> {
    let (syntax, position) = (&directive.syntax, directive.position());
    let action = match syntax.leaves.first() {
        Some(Leaf::EnterData | Leaf::TargetEnterData) => Action::Enter,
        Some(Leaf::ExitData) if syntax.clause(ClauseKind::Finalize).is_some() => Action::Finalize,
        Some(Leaf::ExitData) => Action::Exit,
        Some(Leaf::Shutdown) => Action::ShutDown,
        _ => return Vec::new(),
    };
    let condition = syntax.clause(ClauseKind::If).and_then(Clause::value).map(|it| it.text.replace(' ', ""));
    let transfer = |object, is_countable| Transfer {
        action,
        position,
        start: position.start,
        object,
        condition: condition.clone(),
        is_countable,
    };
    if action == Action::ShutDown {
        return vec![transfer(None, true)];
    }
    let has_room = directive.raw.model == Model::Acc && directive.raw.placement == Placement::Code;
    let moves = |it: &&Clause| it.kind == ClauseKind::Map || Motion::of_acc_clause(it.kind.spelling()).is_some();
    let mut transfers = Vec::new();
    for clause in syntax.clauses.iter().filter(moves) {
        let is_plain =
            has_room && !["zero", "always", "alwaysin", "alwaysout"].iter().any(|it| clause.has_modifier(it));
        let is_countable = |it: &Designator| is_plain && is_run_of_bytes(facts, it, position.start);
        transfers.extend(clause.variables().map(|it| transfer(Some(it.clone()), is_countable(it))));
    }
    transfers
}

/// Whether it is one block of a known size, with no pointer on the device that has to be attached to it.
fn is_run_of_bytes(facts: &Facts, designator: &Designator, offset: usize) -> bool {
    let variable = facts.variable(&designator.base.text, offset);
    let has_size = variable.symbol.as_ref().is_some_and(|symbol| match &symbol.ty {
        Type::Array { dimensions, .. } if designator.selectors.is_empty() => {
            layout::start_of_assumed_size(dimensions).is_none()
        }
        _ => !variable.is_this(),
    });
    let is_whole_object = has_size && !has_member(designator) && facts.resident(&variable).is_none();
    let item = Item { designator: designator.clone(), variable, clause: None };
    is_whole_object && layout::splits(facts, &item, offset).is_some_and(|splits| splits.is_empty())
}
