//! What a directive's clauses say that bears on the result, in terms of both models. All other clauses only tune.

use accomp_grammar::syntax::{ClauseKind, Designator, Leaf};
use accomp_grammar::{LogicalText, Model};
use accomp_host::facts::{Facts, Variable};

use super::pieces::Entry;
use crate::infer::layout::is_whole_array;
use crate::ir::{Item, path};
use crate::syntax::lines::{NewClause, NewDirective, add_clause};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// It holds the item on the device, or updates it there.
    Move {
        is_in: bool,
        is_out: bool,
        always: bool,
        is_final: bool,
    },
    /// It counts on finding the item there.
    Present,
    Address,
    Private,
    Firstprivate,
    /// The clause's kind and its modifiers.
    Other(ClauseKind, String),
}

#[derive(Clone)]
pub struct Claim {
    pub act: Act,
    /// Its item or expression, spelt alike for all that mean the same.
    pub text: String,
    /// The names in a designator. Empty for anything else.
    pub path: String,
    pub item: Option<Item>,
    /// The clause with this item alone.
    pub clause: NewClause,
    /// The source only says that the item is on the device already.
    pub is_present: bool,
}

impl Claim {
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.act == other.act && self.text == other.text
    }

    pub fn variable(&self) -> Option<&Variable> {
        self.item.as_ref().map(|it| &it.variable)
    }

    pub fn is_of_data(&self) -> bool {
        use ClauseKind::*;
        matches!(
            self.act,
            Act::Move { .. } | Act::Present | Act::Address | Act::Other(UseDeviceAddr | HasDeviceAddr | Map, _)
        )
    }

    /// One more of these does no harm.
    pub fn is_wait(&self) -> bool {
        matches!(self.act, Act::Other(ClauseKind::Depend | ClauseKind::Wait, _))
    }

    pub fn is_sharing(&self) -> bool {
        use ClauseKind::*;
        matches!(self.clause.kind, Private | Firstprivate | Lastprivate | Reduction | Linear)
    }

    /// Whether it names all of its variable or member.
    pub fn is_whole(&self) -> bool {
        self.text == self.path
    }

    /// Whether a rule of the source model calls for it, and no clause.
    pub fn is_implied(&self) -> bool {
        self.clause.items.first().is_some_and(|it| it.origin.is_none())
    }

    /// For a message.
    pub fn spelling(&self) -> String {
        let NewClause { kind, modifiers, items, .. } = &self.clause;
        let modifiers = if modifiers.is_empty() { String::new() } else { modifiers.join(", ") + ": " };
        items
            .first()
            .map_or(format!("`{}`", kind.spelling()), |it| format!("`{}({modifiers}{})`", kind.spelling(), it.text))
    }
}

/// `offset` is a place where the directive's names mean what they do for it.
pub fn of(facts: &Facts, entry: &Entry, offset: usize) -> Vec<Claim> {
    let mut claims = Vec::new();
    for clause in &entry.directive.clauses {
        let Some(act) = act_of(&entry.directive, clause, facts.language.is_fortran()) else { continue };
        let stated =
            entry.located.into_iter().flat_map(|it| &it.syntax.clauses).find(|it| Some(it.span) == clause.origin);
        let is_present = stated.is_some_and(|it| matches!(it.kind, ClauseKind::Present | ClauseKind::NoCreate));
        let claim =
            Claim { act, text: String::new(), path: String::new(), item: None, clause: clause.clone(), is_present };
        let lists_variables =
            claim.is_of_data() || claim.is_sharing() || matches!(clause.kind, ClauseKind::Attach | ClauseKind::Detach);
        claims.extend(clause.items.is_empty().then(|| claim.clone()));
        for own in &clause.items {
            let item = lists_variables.then(|| designator(facts, &own.text)).flatten().map(|designator| Item {
                variable: facts.variable(designator.base.text.trim_matches(['(', '*', ')']), offset),
                designator,
                clause: None,
            });
            let path = item.as_ref().map(|it| path(facts.language, &it.designator)).unwrap_or_default();
            let text = item.as_ref().map_or_else(|| tight(facts, &own.text), |it| text_of(facts, it, offset));
            let clause = NewClause { items: vec![own.clone()], modifiers: clause.modifiers.clone(), ..*clause };
            claims.push(Claim { text, path, item, clause, act: claim.act.clone(), is_present });
        }
    }
    claims
}

fn act_of(directive: &NewDirective, clause: &NewClause, is_fortran: bool) -> Option<Act> {
    use ClauseKind::*;
    let is = |name: &str| clause.modifiers.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_update = directive.leaves.iter().any(|it| matches!(it, Leaf::Update | Leaf::TargetUpdate));
    let is_final = is("delete") || directive.clauses.iter().any(|it| it.kind == Finalize);
    let moves = |is_in, is_out| Act::Move { is_in, is_out, always: is("always") || is("zero"), is_final };
    let other = |modifiers: &[String]| Act::Other(clause.kind, modifiers.concat().to_ascii_lowercase());
    Some(match clause.kind {
        Copyin if directive.model == Model::Omp => return None,
        Map if clause.modifiers.iter().any(|it| it.contains('(')) => other(&clause.modifiers),
        Copyin | To => moves(true, false),
        Device if directive.model == Model::Acc => moves(true, false),
        Copyout | From | Host => moves(false, true),
        Self_ if is_update => moves(false, true),
        Create | Delete => moves(false, false),
        Map if is("to") => moves(true, false),
        Map if is("from") => moves(false, true),
        Map if is("alloc") || is("release") || is("delete") => moves(false, false),
        Map if directive.leaves.contains(&Leaf::TargetEnterData) => moves(true, false),
        Map if directive.leaves.contains(&Leaf::TargetExitData) => moves(false, true),
        Copy | Map => moves(true, true),
        Present | NoCreate => Act::Present,
        UseDevicePtr | IsDevicePtr | UseDevice | Deviceptr => Act::Address,
        UseDeviceAddr | HasDeviceAddr if is_fortran => Act::Address,
        Private => Act::Private,
        Firstprivate => Act::Firstprivate,
        If if is("parallel") || is("simd") => return None,
        If | Device | Self_ | Nowait | Async | Attach | Detach | Read | Write | Capture | Compare => other(&[]),
        Wait | Argument => Act::Other(Wait, String::new()),
        Reduction | Lastprivate | Linear | Depend | UseDeviceAddr | HasDeviceAddr => other(&clause.modifiers),
        _ => return None,
    })
}

fn designator(facts: &Facts, text: &str) -> Option<Designator> {
    let words = LogicalText::unspelt(&format!("target update to({text})"));
    let directive = accomp_grammar::parse(&words, Model::Omp, facts.language).ok()?;
    directive.clauses.first()?.variables().next().cloned()
}

fn text_of(facts: &Facts, item: &Item, offset: usize) -> String {
    let mut item = item.clone();
    if is_whole_array(facts, &item, offset) {
        item.truncate(facts.language, item.designator.member_depth());
    }
    tight(facts, item.text()).replace("[0:", "[:").replace("->", ".").replace('%', ".")
}

fn tight(facts: &Facts, text: &str) -> String {
    facts.language.key(&text.replace([' ', '\t'], "")).into_owned()
}

/// What one directive of a twin has to lose and to gain.
#[derive(Default, Clone)]
pub struct Mend {
    pub wrong: Vec<Claim>,
    pub lacking: Vec<Claim>,
}

impl Mend {
    pub fn is_empty(&self) -> bool {
        self.wrong.is_empty() && self.lacking.is_empty()
    }

    /// Whether it only names data that the twin may well have found on the device.
    pub fn is_only_for_compiler(&self) -> bool {
        self.wrong.is_empty()
            && self
                .lacking
                .iter()
                .all(|it| it.act == Act::Present || it.is_implied() && it.is_of_data() && !it.is_whole())
    }

    /// Whether it only takes the twin off its queue.
    pub fn is_only_of_queues(&self) -> bool {
        self.lacking.is_empty()
            && self.wrong.iter().all(|it| matches!(it.clause.kind, ClauseKind::Nowait | ClauseKind::Async))
    }

    pub fn applied_to(&self, directive: &NewDirective) -> NewDirective {
        let mut new = directive.clone();
        new.clauses.retain_mut(|clause| {
            let own = Vec::from_iter(self.wrong.iter().filter(|it| it.clause.origin == clause.origin));
            clause.items.retain(|item| own.iter().all(|it| !it.clause.items.contains(item)));
            own.is_empty() || !clause.items.is_empty()
        });
        for Claim { clause, .. } in &self.lacking {
            let mut clause = NewClause { origin: None, ..clause.clone() };
            clause.items.iter_mut().for_each(|it| it.origin = None);
            add_clause(&mut new.clauses, clause);
        }
        new
    }

    /// What follows "this twin" in a message.
    pub fn describe(&self) -> String {
        let list = |claims: &[Claim]| {
            let more = if claims.len() > 3 { format!(" and {} more", claims.len() - 3) } else { String::new() };
            Vec::from_iter(claims.iter().take(3).map(Claim::spelling)).join(", ") + &more
        };
        match (self.wrong.is_empty(), self.lacking.is_empty()) {
            (true, _) => format!("lacks {}", list(&self.lacking)),
            (_, true) => format!("has {}, which its source does not call for", list(&self.wrong)),
            _ => format!("has {} where its source calls for {}", list(&self.wrong), list(&self.lacking)),
        }
    }
}
