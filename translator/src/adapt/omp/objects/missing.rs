//! Data that may not exist: a null pointer, an absent argument, an array that is not allocated.
//!
//! OpenACC's clauses do nothing for it. OpenMP's need a test, which is written only where the code suggests the case.

use std::collections::HashSet;

use accomp_grammar::syntax::{Leaf, Selector, Subscript};
use accomp_grammar::{Span, Text};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Class, Storage, Type, unqualified};
use accomp_host::tree::{Binary, Expr, ExprKind, Procedure, Stmt, StmtKind, Unary};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::kinds::{Object, has_deferred_shape, is_dynamic};
use super::paths::each_expression;
use super::storage::{self, Change, Event, is_null, path_of};
use crate::adapt::Adapter;
use crate::infer::layout::type_after;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Place;
use crate::ir::{self, Dispatch, Item, Mapping, Site};

/// A null pointer is followed through this many calls.
const MAX_CALLS: usize = 3;

impl<'a> Adapter<'_, 'a> {
    /// `enters` if the mappings may put data on the device. Looking for what is not there does no harm.
    pub(super) fn guard_missing(&self, site: &Site<'a>, dispatch: &Dispatch, mappings: &mut [Mapping], enters: bool) {
        let is_doubtful =
            |it: &&mut Mapping| !it.item.is_whole() || (enters && self.is_absent_without_descriptor(site, &it.item));
        for mapping in mappings
            .iter_mut()
            .filter(|it| it.item.clause.is_some() && !it.item.text().contains("merge("))
            .filter(is_doubtful)
        {
            if self.facts.language.is_fortran() {
                mapping.form.tests = self.tests(site, dispatch, &mapping.item, enters && mapping.allocates());
            } else if enters {
                self.shorten_if_null(site, mapping);
            }
        }
    }

    /// flang sees that a whole argument is absent only by its descriptor. A kernel would map it even with no clause.
    fn is_absent_without_descriptor(&self, site: &Site<'a>, item: &Item) -> bool {
        let is_kernel = site.directive.is_some_and(|it| it.syntax.has(Leaf::Parallel) || it.syntax.has(Leaf::Serial));
        self.has_quirk(Quirk::AbsentOptional)
            && !is_kernel
            && item
                .variable
                .symbol
                .as_ref()
                .is_some_and(|it| it.attributes.optional && (is_dynamic(it) || !has_deferred_shape(&it.ty)))
    }

    /// What has to hold before the subscripts and members of a Fortran item mean anything.
    fn tests(&self, site: &Site<'a>, dispatch: &Dispatch, item: &Item, enters: bool) -> Vec<String> {
        let (facts, mut tests) = (self.facts, Vec::new());
        if item.variable.symbol.as_ref().is_some_and(|it| it.attributes.optional) {
            tests.push(("present", item.designator.base.text.clone()));
        }
        let object = Object::of(facts, item, site.extent.start);
        if let Some((Selector::Subscripts(_), before)) = item.designator.selectors.split_last()
            && enters
            && object.last().is_some_and(super::kinds::is_dynamic)
        {
            let inquiry = if object.is_pointer() { "associated" } else { "allocated" };
            let array = ir::spell(facts.language, &item.designator, before.len());
            let is_asked = squeezed(site.extent.of(facts.source)).contains(&squeezed(&format!("{inquiry}({array})")));
            let condition = dispatch.condition.as_ref().map(|it| it.text.as_str());
            if (is_asked && !site.statements.is_empty()) || may_lack_storage(facts, item, site.extent, condition) {
                tests.push((inquiry, array));
            }
        }
        let spell = |(inquiry, object): (&str, String)| format!("{inquiry}({object})");
        tests.into_iter().map(spell).filter(|test| !is_under(facts, site.extent, test)).collect()
    }

    /// A section of no elements maps nothing, and leaves a null pointer as it is. clang fails on a `?` in the length.
    fn shorten_if_null(&self, site: &Site<'a>, mapping: &mut Mapping) {
        let (facts, item) = (self.facts, &mut mapping.item);
        let names = item.designator.selectors.iter().take_while(|it| matches!(it, Selector::Member { .. })).count();
        let Some([Subscript::Range { second: Some(length), .. }]) =
            item.designator.selectors.get(names).map(ir::subscripts)
        else {
            return;
        };
        let mut pointer = item.clone();
        pointer.truncate(facts.language, names);
        if facts.integer(length) == Some(0)
            || item.variable.key == "this" && names == 0
            || length.text.contains(&format!("({} != 0)", pointer.text()))
            || !matches!(type_after(facts, &item.designator, names, site.extent.start), Some(Type::Pointer(_)))
            || !may_be_null(facts, &pointer, site.extent, MAX_CALLS)
        {
            return;
        }
        let text = format!("({} != 0) * {}", pointer.text(), ir::operand(&length.text));
        if let Some(Selector::Subscripts(subscripts)) = item.designator.selectors.get_mut(names)
            && let [Subscript::Range { second, .. }] = subscripts.as_mut_slice()
        {
            *second = Some(Text { text, span: Span::default() });
        }
        item.truncate(facts.language, usize::MAX);
        // A check of presence would fail for the null pointer.
        if mapping.motion == Motion::Present {
            mapping.motion = Motion::IfPresent;
        }
    }
}

pub fn squeezed(text: &str) -> String {
    text.to_ascii_lowercase().replace(char::is_whitespace, "")
}

/// Whether the code at `span` runs only if `test` holds, by an `if` that spells it.
pub fn is_under(facts: &Facts, span: Span, test: &str) -> bool {
    let unwrapped = |text: &str| squeezed(text).trim_matches(['(', ')']).to_owned();
    let branches = Place::statements_around(facts, span).into_iter().flat_map(|statement| match &statement.kind {
        StmtKind::If(branches) => branches.as_slice(),
        _ => &[],
    });
    let mut conditions = branches.filter(|it| it.body.span.contains(span)).filter_map(|it| it.condition.as_ref());
    conditions.any(|condition| {
        let text = squeezed(condition.span.of(facts.source));
        !text.contains(".or.") && text.split(".and.").any(|part| unwrapped(part) == unwrapped(test))
    })
}

/// Whether the statements before `place` leave the item without storage on some path. The work at `place` is done only
/// under `condition`.
fn may_lack_storage(facts: &Facts, item: &Item, place: Span, condition: Option<&str>) -> bool {
    let is_fortran = facts.language.is_fortran();
    let is_certain = |event: &Event| {
        event.only_if.is_none_or(|(test, body)| {
            let test = test.of(facts.source);
            body.contains(place)
                || is_under(facts, place, test)
                || condition.is_some_and(|it| squeezed(it) == squeezed(test))
        })
    };
    let events = storage::events(facts, item, place.start);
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
    let mut given =
        procedures.flat_map(|it| storage::events_in(facts, it, &path)).filter(|it| it.change != Change::Freed);
    given.next().is_some_and(|first| !is_certain(&first)) && given.all(|it| !is_certain(&it))
}

fn may_be_null(facts: &Facts, pointer: &Item, place: Span, calls: usize) -> bool {
    let Some(procedure) = facts.procedure_at(place.start) else { return false };
    let path = ir::path(facts.language, &pointer.designator);
    let tests = facts.summary(&procedure.body.statements, || NullTests::of(facts, &procedure.body.statements));
    let is_global = pointer.variable.symbol.as_ref().is_some_and(|it| it.storage == Storage::Static);
    let is_followed = tests.followed.contains(&path);
    tests.choices.iter().any(|(tested, guarded)| *tested == path && !guarded.contains(place))
        || may_lack_storage(facts, pointer, place, None)
        || (is_global && facts.summary(&[], || TestedNames::of(facts)).0.contains(&path))
        || (!is_followed && pointer.is_whole() && is_passed_null(facts, procedure, pointer, calls))
}

/// The pointers whose tests choose what any procedure of the file does.
struct TestedNames(HashSet<String>);

impl TestedNames {
    fn of(facts: &Facts) -> Self {
        let tests = facts.program.procedures.iter().map(|it| NullTests::of(facts, &it.body.statements));
        Self(tests.flat_map(|it| it.choices).map(|(path, _)| path).collect())
    }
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
    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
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

/// The arguments of a file's calls that are null or a name, each with its callee and its position.
#[derive(Default)]
struct Arguments {
    null: HashSet<(String, usize)>,
    named: foldhash::HashMap<(String, usize), Vec<Text>>,
}

impl Arguments {
    fn add(&mut self, facts: &Facts) {
        for procedure in &facts.program.procedures {
            each_expression(&procedure.body.statements, &mut |expression, _| {
                let ExprKind::Call { callee, arguments } = &expression.kind else { return };
                let (ExprKind::Name(callee) | ExprKind::Member { name: callee, .. }) = &callee.kind else { return };
                for (position, argument) in arguments.iter().enumerate() {
                    let key = (unqualified(callee).to_owned(), position);
                    if is_null(facts, argument) {
                        self.null.insert(key);
                    } else if let ExprKind::Name(name) = &argument.kind {
                        self.named.entry(key).or_default().push(Text { text: name.clone(), span: argument.span });
                    }
                }
            });
        }
    }
}

fn is_passed_null(facts: &Facts, procedure: &Procedure, pointer: &Item, calls: usize) -> bool {
    let Some(Class::Procedure(signature)) = facts.symbol_of(procedure).map(|it| &it.class) else { return false };
    let mut parameters = signature.parameters.iter().flatten();
    let Some(position) = parameters.position(|it| it.name.text == pointer.variable.key) else { return false };
    let key = (procedure.name.text.clone(), position);
    let own = facts.summary(&[], || {
        let mut own = Arguments::default();
        own.add(facts);
        own
    });
    let passes_on = |name: &Text| {
        calls > 0
            && may_be_null(facts, &Item::implied(&facts.variable(&name.text, name.span.start)), name.span, calls - 1)
    };
    let elsewhere = || {
        let (index, home) = facts.index();
        let mut files = index.files_that_mention(false, &procedure.name.text, home).into_iter();
        files.any(|(path, language)| facts.digest_of::<Arguments>(path, language, Arguments::add).null.contains(&key))
    };
    own.null.contains(&key) || own.named.get(&key).is_some_and(|names| names.iter().any(passes_on)) || elsewhere()
}
