//! Whether the program shows that a C pointer may be null, or a length zero: where it is used, or anywhere that its
//! value comes from.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use accomp_grammar::syntax::Selector;
use accomp_grammar::{Span, Text, word_spans};
use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::{Storage, Type, unqualified};
use accomp_host::tree::{Binary, Expr, ExprKind, Jump, Procedure, Stmt, StmtKind, Unary, each_expression};

use super::storage::{Change, events_in, is_null, may_lack_storage, path_of};
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::ir::{self, Item};

pub fn may_be_null(facts: &Facts, pointer: &Item, place: Span) -> bool {
    let Some(procedure) = facts.procedure_at(place.start) else { return false };
    let is_followed =
        || NullTests::of(facts, procedure).followed.contains(&ir::path(facts.language, &pointer.designator));
    is_seen_null(facts, procedure, pointer, place)
        || !is_followed() && may_receive_zero(facts, Holder::of(facts, procedure, pointer))
}

/// Whether any variable or member in a length may be zero.
pub fn may_be_zero(facts: &Facts, length: &Text, offset: usize) -> bool {
    let Some(procedure) = facts.procedure_at(offset) else { return false };
    word_spans(&length.text).any(|word| {
        let (name, before) = (word.of(&length.text), length.text[..word.start].trim_end());
        let variable = facts.variable(name, offset);
        match before.ends_with('.') || before.ends_with("->") {
            true => may_receive_zero(facts, Holder::new(name, Role::Shared)),
            false => {
                facts.shape(&variable) == Shape::Scalar
                    && may_receive_zero(facts, Holder::of(facts, procedure, &Item::implied(&variable)))
            }
        }
    })
}

/// Whether the procedure itself tests the pointer, or may leave it unset.
fn is_seen_null(facts: &Facts, procedure: &Procedure, pointer: &Item, place: Span) -> bool {
    let path = ir::path(facts.language, &pointer.designator);
    NullTests::of(facts, procedure).choices.iter().any(|(tested, guarded)| *tested == path && !guarded.contains(place))
        || may_lack_storage(facts, pointer, place, None)
}

fn may_receive_zero(facts: &Facts, start: Holder) -> bool {
    let own = facts.summary(&[], || {
        let mut own = Flows::default();
        own.add(facts);
        own
    });
    let ((index, home), mut seen, mut pending) = (facts.index(), HashSet::new(), vec![start]);
    let mut others = HashMap::new();
    while let Some(holder) = pending.pop() {
        let files = match holder.role {
            Role::Shared | Role::Parameter(_) => index.files_that_mention(false, &holder.name, home),
            Role::Result => index.files_that_define(false, &holder.name, home),
            Role::Local(_) => Vec::new(),
        };
        others.extend(files.into_iter().map(|(path, language)| (path, facts.digest_of(path, language, Flows::add))));
        for flows in others.values().map(|it| &**it).chain([&*own]) {
            if flows.zero.contains(&holder) {
                return true;
            }
            let sources = flows.sources.get(&holder).into_iter().flatten();
            pending.extend(sources.filter(|&it| seen.insert(it.clone())).cloned());
        }
    }
    false
}

/// What holds a value, under a name that means the same in every file.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    /// That of a global or a member, or else of the procedure.
    name: String,
    role: Role,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Role {
    Shared,
    Parameter(usize),
    Local(String),
    Result,
}

impl Holder {
    fn new(name: &str, role: Role) -> Self {
        Self { name: unqualified(name).to_owned(), role }
    }

    fn of(facts: &Facts, procedure: &Procedure, Item { designator, variable, .. }: &Item) -> Self {
        let parameters = facts.symbol_of(procedure).and_then(|it| it.parameters()).unwrap_or_default();
        match (ir::members(designator).last(), variable.symbol.as_ref().map(|it| it.storage)) {
            (Some(member), _) => Self::new(member, Role::Shared),
            (None, Some(Storage::Static | Storage::Member)) => Self::new(&variable.key, Role::Shared),
            _ => match parameters.iter().position(|it| it.name.text == variable.key) {
                Some(position) => Self::new(&procedure.name.text, Role::Parameter(position)),
                None => Self::new(&procedure.name.text, Role::Local(variable.key.clone())),
            },
        }
    }
}

/// How one file passes pointers and integers on. A plain `p = NULL` shows nothing, since most are followed by an allocation.
#[derive(Default)]
struct Flows {
    zero: HashSet<Holder>,
    sources: HashMap<Holder, Vec<Holder>>,
}

impl Flows {
    fn add(&mut self, facts: &Facts) {
        for procedure in &facts.program.procedures {
            each_expression(&procedure.body.statements, &mut |it, _| self.add_expression(facts, procedure, it));
            for statement in &procedure.body.statements {
                statement.walk(&mut |inner| {
                    if let StmtKind::Jump(Jump::Return(Some(value))) = &inner.kind
                        && !(is_null(facts, value) && reports_failure(facts, inner))
                    {
                        self.pass(facts, procedure, value, Holder::new(&procedure.name.text, Role::Result));
                    }
                });
            }
            for (path, guarded) in &NullTests::of(facts, procedure).choices {
                let is_global = facts.is_global(&facts.variable(path, guarded.start.max(procedure.inside.start)));
                self.zero.extend(is_global.then(|| Holder::new(path, Role::Shared)));
            }
        }
    }

    fn add_expression(&mut self, facts: &Facts, procedure: &Procedure, expression: &Expr) {
        match &expression.kind {
            ExprKind::Call { callee, arguments } if let Some(name) = last_name(callee) => {
                for (position, argument) in arguments.iter().enumerate() {
                    self.pass(facts, procedure, argument, Holder::new(name, Role::Parameter(position)));
                }
            }
            ExprKind::Assign { target, operator: None, value }
                if let Some((item, is_pointer)) = named_in(facts, target) =>
            {
                let holder = Holder::of(facts, procedure, &item);
                if is_pointer && is_null(facts, value) && !matches!(value.kind, ExprKind::Conditional { .. }) {
                    return;
                }
                let is_skipped =
                    is_pointer && holder.role == Role::Shared && is_set_only_under_conditions(facts, &item);
                self.zero.extend(is_skipped.then(|| holder.clone()));
                self.pass(facts, procedure, value, holder);
            }
            _ => {}
        }
    }

    fn pass(&mut self, facts: &Facts, procedure: &Procedure, value: &Expr, to: Holder) {
        let source = match &value.kind {
            _ if is_null(facts, value) => return self.zero.extend([to]),
            ExprKind::Parentheses(inner) => return self.pass(facts, procedure, inner, to),
            ExprKind::Binary { operator: Binary::Multiply, left, right } => {
                self.pass(facts, procedure, left, to.clone());
                return self.pass(facts, procedure, right, to);
            }
            ExprKind::Other(cast) if let [inner] = &cast[..] => return self.pass(facts, procedure, inner, to),
            ExprKind::Call { callee, .. } if let Some(name) = last_name(callee) => Holder::new(name, Role::Result),
            _ => match named_in(facts, value) {
                Some((item, true)) if is_seen_null(facts, procedure, &item, value.span) => {
                    return self.zero.extend([to]);
                }
                Some((item, _)) => Holder::of(facts, procedure, &item),
                None => return,
            },
        };
        self.sources.entry(to).or_default().push(source);
    }
}

fn last_name(expression: &Expr) -> Option<&str> {
    if let ExprKind::Name(name) | ExprKind::Member { name, .. } = &expression.kind { Some(name) } else { None }
}

/// The pointer or the integer that an expression names, without the subscripts on the way, and whether it is a pointer.
fn named_in(facts: &Facts, expression: &Expr) -> Option<(Item, bool)> {
    let (path, offset) = (path_of(facts, expression)?, expression.span.start);
    let mut names = path.split('.');
    let mut item = Item::implied(&facts.variable(names.next()?, offset));
    let member =
        |name: &str| Selector::Member { name: Text { text: name.to_owned(), ..Text::default() }, arrow: false };
    item.designator.selectors.extend(names.map(member));
    let symbol = facts.last_symbol(&item.designator, offset)?;
    let is_pointer = facts.shape_of(&symbol) == Shape::Pointer;
    (is_pointer || matches!(symbol.ty, Type::Integer)).then_some((item, is_pointer))
}

/// Whether a statement runs where a pointer has turned out to be null, as after an allocation that failed.
fn reports_failure(facts: &Facts, statement: &Stmt) -> bool {
    let branches = Place::statements_around(facts, statement.span).into_iter().flat_map(|it| match &it.kind {
        StmtKind::If(branches) => branches.as_slice(),
        _ => &[],
    });
    let mut tested = branches.flat_map(|it| &it.condition).flat_map(|it| tested(facts, it));
    tested.any(|it| it.contains('.') || facts.shape(&facts.variable(&it, statement.span.start)) == Shape::Pointer)
}

/// What one procedure shows of its pointers.
#[derive(Default)]
struct NullTests {
    /// Each test in device code, or that chooses whether a pointer is used, with the code that depends on it.
    choices: Vec<(String, Span)>,
    /// The pointers that it follows under no condition.
    followed: HashSet<String>,
}

impl NullTests {
    fn of(facts: &Facts, procedure: &Procedure) -> Rc<Self> {
        facts.summary(&procedure.body.statements, || Self::read(facts, &procedure.body.statements))
    }

    fn read(facts: &Facts, statements: &[Stmt]) -> Self {
        let (mut found, mut follows, mut guards) = (Self::default(), Vec::new(), Vec::new());
        for statement in statements {
            statement.walk(&mut |inner| {
                let StmtKind::If(branches) = &inner.kind else { return };
                let conditions = branches.iter().flat_map(|it| &it.condition);
                guards.extend(conditions.flat_map(|it| tested(facts, it)).map(|path| (path, inner.span)));
            });
        }
        each_expression(statements, &mut |expression, is_conditional| {
            match &expression.kind {
                ExprKind::Index { base, .. }
                | ExprKind::Member { base, arrow: true, .. }
                | ExprKind::Unary { operator: Unary::Dereference, operand: base } => {
                    let path = path_of(facts, base);
                    found.followed.extend(path.clone().filter(|_| !is_conditional));
                    follows.extend(path.map(|path| (path, expression.span)));
                }
                ExprKind::Conditional { condition, .. } => {
                    guards.extend(tested(facts, condition).into_iter().map(|path| (path, expression.span)));
                }
                // The outcome of a comparison is kept for later.
                ExprKind::Assign { value, .. }
                    if matches!(value.kind, ExprKind::Binary { .. } | ExprKind::Parentheses(_)) =>
                {
                    let compared =
                        tested(facts, value).into_iter().filter(|it| path_of(facts, value).as_ref() != Some(it));
                    found.choices.extend(compared.map(|path| (path, Span::default())));
                }
                _ => {}
            }
        });
        follows.sort_by_key(|it| it.1.start);
        let landmarks = Landmarks::of(facts);
        guards.retain(|(path, guarded)| {
            let later = &follows[follows.partition_point(|it| it.1.start < guarded.start)..];
            landmarks.is_device_code(guarded.start)
                || later.iter().take_while(|it| it.1.start < guarded.end).any(|it| it.0 == *path)
        });
        found.choices.extend(guards);
        found
    }
}

/// What a condition compares with null.
fn tested(facts: &Facts, condition: &Expr) -> Vec<String> {
    match &condition.kind {
        ExprKind::Parentheses(inner) | ExprKind::Unary { operator: Unary::Not, operand: inner } => tested(facts, inner),
        ExprKind::Binary { operator: Binary::And | Binary::Or, left, right } => {
            [tested(facts, left), tested(facts, right)].concat()
        }
        ExprKind::Binary { operator: Binary::Equal | Binary::NotEqual, left, right } => {
            let other = [(left, right), (right, left)].into_iter().find(|it| is_null(facts, it.0));
            Vec::from_iter(other.and_then(|it| path_of(facts, it.1)))
        }
        _ => Vec::from_iter(path_of(facts, condition)),
    }
}

/// Whether each statement of the file that sets a global or a member stands under an `if` with no `else`.
fn is_set_only_under_conditions(facts: &Facts, pointer: &Item) -> bool {
    let path = ir::path(facts.language, &pointer.designator);
    let events = facts.program.procedures.iter().flat_map(|it| events_in(facts, it, &path));
    events.filter(|it| it.change != Change::Freed).all(|it| it.only_if.is_some())
}
