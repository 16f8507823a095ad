//! Where a pointer or an allocatable gets storage, loses it, or is given that of another.

use std::collections::HashSet;
use std::rc::Rc;

use accomp_grammar::{Span, words};
use accomp_host::analysis::allocation::moved;
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Class, Intent, Storage};
use accomp_host::tree::{Expr, ExprKind, Procedure, Stmt, StmtKind, Unary};
use foldhash::HashMap;

use crate::input::regions::Place;
use crate::ir::{self, Item};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// It gets new storage.
    Given,
    /// It gets storage that another name may have had.
    Moved,
    /// It may be null or not allocated afterwards.
    Freed,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub change: Change,
    pub span: Span,
    /// The condition and the body of the innermost `if` around it that has no `else`, and is not about this storage.
    pub only_if: Option<(Span, Span)>,
    /// The outermost `if` around it, or else its own span.
    pub choice: Span,
}

/// The events of one procedure, by the names of what they change.
#[derive(Default)]
struct Events(HashMap<String, Vec<Event>>);

/// What happens to an item in the procedure around `offset`, in the one around that, and in those inside them.
pub fn events(facts: &Facts, item: &Item, offset: usize) -> Vec<Event> {
    let Some(outermost) = facts.procedures_around(offset).last() else { return Vec::new() };
    let path = ir::path(facts.language, &item.designator);
    let family = std::iter::once(outermost).chain(facts.procedures_inside(outermost));
    let sees_it = |it: &&Procedure| {
        it.span.holds(offset) || facts.variable(&item.variable.name, it.inside.end.saturating_sub(1)) == item.variable
    };
    family.filter(sees_it).flat_map(|procedure| events_in(facts, procedure, &path)).collect()
}

/// `path` is as [`ir::path`] spells it.
pub fn events_in(facts: &Facts, procedure: &Procedure, path: &str) -> Vec<Event> {
    let statements = &procedure.body.statements;
    let all = facts.summary(statements, || {
        let mut all = Events::default();
        all.add(facts, statements, &mut Vec::new());
        all
    });
    all.0.get(path).cloned().unwrap_or_default()
}

impl Events {
    /// `around` has each enclosing `if`, with its condition and body if it has no `else`.
    fn add(&mut self, facts: &Facts, statements: &[Stmt], around: &mut Vec<(Span, Option<(Span, Span)>)>) {
        for statement in statements {
            for (target, change) in changes(facts, statement) {
                let Some(path) = path_of(facts, target) else { continue };
                let name = path.rsplit('.').next().unwrap_or_default();
                let is_about_it = |test: Span| words(test.of(facts.source)).any(|it| facts.language.key(it) == name);
                let only_if = around.iter().rev().filter_map(|it| it.1).find(|it| !is_about_it(it.0));
                let choice = around.first().map_or(statement.span, |it| it.0);
                self.0.entry(path).or_default().push(Event { change, span: statement.span, only_if, choice });
            }
            let StmtKind::If(branches) = &statement.kind else {
                statement.bodies().into_iter().for_each(|body| self.add(facts, &body.statements, around));
                continue;
            };
            let has_else = branches.last().is_some_and(|it| it.condition.is_none());
            for branch in branches {
                let test = branch.condition.as_ref().filter(|_| !has_else).map(|it| (it.span, branch.body.span));
                around.push((statement.span, test));
                self.add(facts, &branch.body.statements, around);
                around.pop();
            }
        }
    }
}

fn changes<'s>(facts: &Facts, statement: &'s Stmt) -> Vec<(&'s Expr, Change)> {
    let object = |it: &'s Expr| if let ExprKind::Call { callee, .. } = &it.kind { &**callee } else { it };
    match &statement.kind {
        StmtKind::Allocate(objects) => objects.iter().map(|it| (object(it), Change::Given)).collect(),
        StmtKind::Deallocate(objects) => objects.iter().map(|it| (it, Change::Freed)).collect(),
        _ if let Some(both) = moved(statement) => both.map(|it| (it, Change::Moved)).to_vec(),
        _ => {
            let (mut found, mut pending) = (Vec::new(), statement.own_expressions().to_vec());
            while let Some(expression) = pending.pop() {
                match &expression.kind {
                    ExprKind::PointerAssign { pointer, target } => {
                        found.push((
                            object(pointer),
                            if is_null(facts, target) { Change::Freed } else { Change::Moved },
                        ));
                    }
                    ExprKind::Assign { target, value, .. } => {
                        let is_freed = !facts.language.is_fortran() && is_null(facts, value);
                        found.push((target, if is_freed { Change::Freed } else { Change::Given }));
                    }
                    ExprKind::Unary { operator: Unary::AddressOf, operand } => found.push((operand, Change::Given)),
                    ExprKind::Call { callee, arguments } if facts.language.is_fortran() => {
                        found.extend(changed_arguments(facts, callee, arguments));
                    }
                    _ => {}
                }
                pending.extend(expression.operands());
            }
            found
        }
    }
}

/// The arguments whose dummies are pointers or allocatable.
fn changed_arguments<'s>(facts: &Facts, callee: &Expr, arguments: &'s [Expr]) -> Vec<(&'s Expr, Change)> {
    let ExprKind::Name(name) = &callee.kind else { return Vec::new() };
    let mut found = Vec::new();
    for procedure in facts.overloads(name, callee.span.start) {
        let Class::Procedure(signature) = &procedure.class else { continue };
        let dummies = signature.parameters.as_deref().unwrap_or_default();
        for (position, argument) in arguments.iter().enumerate() {
            let (dummy, actual) = match &argument.kind {
                ExprKind::Keyword { name, value } => {
                    (dummies.iter().find(|it| it.name.text.eq_ignore_ascii_case(name)), &**value)
                }
                _ => (dummies.get(position), argument),
            };
            if let Some(dummy) = dummy.filter(|it| it.is_dynamic() && it.storage != Storage::Parameter(Intent::In)) {
                let may_move = dummy.attributes.pointer || is_in_move_alloc(facts, &dummy.name.text);
                found.push((actual, if may_move { Change::Moved } else { Change::Given }));
            }
        }
    }
    found
}

/// The names in a designator that ends in a name, as [`ir::path`] spells them.
pub fn path_of(facts: &Facts, designator: &Expr) -> Option<String> {
    match &designator.kind {
        ExprKind::Name(name) => Some(facts.language.key(name).into_owned()),
        ExprKind::Parentheses(inner) => path_of(facts, inner),
        ExprKind::Member { base, name, .. } => {
            let mut parent = &**base;
            while let ExprKind::Index { base: array, .. } | ExprKind::Call { callee: array, .. } = &parent.kind {
                parent = array;
            }
            Some(format!("{}.{}", path_of(facts, parent)?, facts.language.key(name)))
        }
        _ => None,
    }
}

/// Whether a pointer's value is null, or is so in one arm of a condition.
pub fn is_null(facts: &Facts, value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Integer(number) => *number == 0,
        ExprKind::Literal => facts.language.is_fortran() || matches!(value.span.of(facts.source), "NULL" | "nullptr"),
        ExprKind::Name(name) => name == "NULL",
        ExprKind::Parentheses(inner) => is_null(facts, inner),
        ExprKind::Conditional { then, otherwise, .. } => is_null(facts, then) || is_null(facts, otherwise),
        ExprKind::Call { callee, .. } => callee.base_name().is_some_and(|it| it.eq_ignore_ascii_case("null")),
        _ => false,
    }
}

/// The last names of the arguments of `move_alloc`.
#[derive(Default)]
struct MovedNames(HashSet<String>);

impl MovedNames {
    fn add(&mut self, facts: &Facts) {
        let moves = |it: &&Procedure| it.span.of(facts.source).to_ascii_lowercase().contains("move_alloc");
        for statement in facts.program.procedures.iter().filter(moves).flat_map(|it| &it.body.statements) {
            statement.walk(&mut |inner| {
                let paths = moved(inner).into_iter().flatten().filter_map(|it| path_of(facts, it));
                self.0.extend(paths.filter_map(|path| path.rsplit('.').next().map(str::to_owned)));
            });
        }
    }
}

/// Whether any file of the project gives `move_alloc` a variable or a member of this name.
pub fn is_in_move_alloc(facts: &Facts, name: &str) -> bool {
    let names: Rc<MovedNames> = facts.summary(&[], || {
        let (mut names, (index, home)) = (MovedNames::default(), facts.index());
        names.add(facts);
        for (path, language) in index.files_that_mention(true, "move_alloc", home) {
            names.0.extend(facts.digest_of::<MovedNames>(path, language, MovedNames::add).0.iter().cloned());
        }
        names
    });
    names.0.contains(&name.to_ascii_lowercase())
}

/// Whether the code at `span` runs only if `test` holds, by an `if` that spells it.
pub fn is_under(facts: &Facts, span: Span, test: &str) -> bool {
    let unwrapped = |text: &str| facts.language.squeezed(text).trim_matches(['(', ')']).to_owned();
    let branches = Place::statements_around(facts, span).into_iter().flat_map(|statement| match &statement.kind {
        StmtKind::If(branches) => branches.as_slice(),
        _ => &[],
    });
    let mut conditions = branches.filter(|it| it.body.span.contains(span)).filter_map(|it| it.condition.as_ref());
    conditions.any(|condition| {
        let text = facts.language.squeezed(condition.span.of(facts.source));
        !text.contains(".or.") && text.split(".and.").any(|part| unwrapped(part) == unwrapped(test))
    })
}

/// Whether the statements before `place` leave the item without storage on some path. The work at `place` is done only
/// under `condition`.
pub fn may_lack_storage(facts: &Facts, item: &Item, place: Span, condition: Option<&str>) -> bool {
    let is_fortran = facts.language.is_fortran();
    let is_certain = |event: &Event| {
        event.only_if.is_none_or(|(test, body)| {
            let test = test.of(facts.source);
            body.contains(place)
                || is_under(facts, place, test)
                || condition.is_some_and(|it| facts.language.squeezed(it) == facts.language.squeezed(test))
        })
    };
    let events = events(facts, item, place.start);
    let own = facts.procedure_at(place.start).map(|it| it.inside).unwrap_or_default();
    let is_local = item.variable.is_declared_in(own)
        && item.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Local)
        && !ir::has_member(&item.designator);
    let (mut lacks, mut is_given) = (is_fortran && is_local && events.iter().all(|it| own.contains(it.span)), false);
    let mut freed_in = None;
    for event in events.iter().filter(|it| own.contains(it.span) && it.span.start < place.start) {
        match event.change {
            Change::Freed => (lacks, is_given, freed_in) = (true, false, Some(event.choice)),
            _ if is_certain(event) && (freed_in != Some(event.choice) || event.choice.contains(place)) => {
                (lacks, is_given) = (false, true);
            }
            _ => lacks |= is_fortran && !is_given,
        }
    }
    if lacks || is_given || is_fortran || is_local {
        return lacks;
    }
    // A C global or member that the file sets only under conditions.
    let is_shared = ir::has_member(&item.designator)
        || item.variable.symbol.as_ref().is_some_and(|it| matches!(it.storage, Storage::Static | Storage::Member));
    let path = ir::path(facts.language, &item.designator);
    let procedures = facts.program.procedures.iter().filter(|_| is_shared);
    let mut given = procedures.flat_map(|it| events_in(facts, it, &path)).filter(|it| it.change != Change::Freed);
    given.next().is_some_and(|first| !is_certain(&first)) && given.all(|it| !is_certain(&it))
}
