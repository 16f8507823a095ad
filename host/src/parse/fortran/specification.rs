//! Reads the statements of a specification part.

use std::sync::Arc;

use accomp_grammar::{Span, words};

use super::action::Assignment;
use super::bindings::{self, generic_name};
use super::declaration::{Declarer, type_spec};
use super::expression::Reader;
use super::piece::Piece;
use super::scope::{Entities, OpenScope, Scopes, TypeSpec};
use crate::tree::symbols::{
    Exports, Import, Intent, Rare, ScopeKind, Signature, Storage, Symbol, Type, TypeDefinition,
};
use crate::tree::{Expr, ExprKind};

/// Statements that say nothing of a name's type, shape or storage, and may name what a module declares.
const IGNORED: &[&str] = &[
    "public",
    "private",
    "protected",
    "volatile",
    "asynchronous",
    "contiguous",
    "automatic",
    "bind",
    "sequence",
    "end enum",
];

/// Implied loops in `data` nest once for each dimension.
const MAX_RANK: usize = 15;

/// Where a statement may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Preamble,
    Declarations,
    Anywhere,
}

/// Follows the constructs of one specification part that take several statements.
#[derive(Default)]
pub struct Specification {
    record: Option<Record>,
    /// The value of the next enumerator that is given none, if it is known.
    enumerator: Option<i64>,
}

struct Record {
    key: String,
    bases: Vec<String>,
    members: Entities,
    /// Its components are private unless they say otherwise.
    is_private: bool,
    /// Its `contains` has been read.
    has_bindings: bool,
}

impl Specification {
    pub fn is_in_type(&self) -> bool {
        self.record.is_some()
    }

    /// Takes a specification statement, and no other.
    pub fn read(&mut self, reader: &Reader, scope: &mut OpenScope, statement: Span, piece: Piece) -> Option<Part> {
        let mut rest = piece;
        if self.record.is_none() && matches!(scope.scope.kind, ScopeKind::Module(_)) {
            accessibility(&mut scope.scope.exports, piece);
        }
        if self.record.is_some() {
            self.component(reader, scope, statement, piece);
        } else if rest.keyword("use") {
            scope.import(use_statement(rest, statement)?);
            return Some(Part::Preamble);
        } else if rest.keyword("implicit") {
            implicit(scope, rest);
            return Some(Part::Preamble);
        } else if rest.keyword("import") {
            return Some(Part::Preamble);
        } else if rest.clause("format").is_some() {
            return Some(Part::Anywhere);
        } else if rest.keyword("data") {
            data(&mut scope.entities, statement, rest);
            return Some(Part::Anywhere);
        } else if rest.keyword("namelist") {
            scope.namelists.extend(rest.plain().split('/').skip(1).step_by(2).map(|name| name.trim().to_owned()));
            let lists = rest.plain().split('/').step_by(2);
            scope.scope.in_namelists.extend(lists.flat_map(words).map(str::to_owned));
        } else if rest.is("save") {
            scope.saves_all = true;
        } else if let Some(record) = record(piece) {
            self.record = Some(record);
        } else if !self.declaration(Declarer { reader, entities: &mut scope.entities, statement }, piece) {
            IGNORED.iter().find(|keyword| rest.keyword(keyword))?;
        }
        Some(Part::Declarations)
    }

    fn declaration(&mut self, mut declarer: Declarer, piece: Piece) -> bool {
        let mut rest = piece;
        if rest.keyword("common") {
            common(&mut declarer, rest);
        } else if let Some(constants) = rest.clause("parameter") {
            for (name, value) in constants.items().filter_map(|mut item| Some((item.assigned_name()?, item))) {
                let entity = declarer.entities.entity(name, declarer.statement);
                entity.is_constant = true;
                entity.attributes.value = declarer.reader.expression(value).map(Box::new);
            }
        } else if rest.keyword("equivalence") {
            for set in rest.items().filter_map(|mut set| set.group()) {
                let objects = Vec::from_iter(set.items().filter_map(|it| declarer.reader.expression(it)));
                for name in set.items().filter_map(|mut object| object.name()) {
                    let attributes = &mut declarer.entities.entity(name, declarer.statement).attributes;
                    attributes.target = true;
                    attributes.equivalents.extend(objects.iter().cloned());
                    attributes.rare.push(Rare::Equivalenced);
                }
            }
        } else if rest.keyword("enumerator") {
            rest.sign("::");
            rest.items().for_each(|item| self.enumerate(&mut declarer, item));
        } else if rest.keyword("enum") || rest.keyword("enumeration type") {
            self.enumerator = rest.sign(",").then_some(0);
        } else if rest.clause("pointer").is_some() {
            // A Cray pointer gives its address to a variable that then has no storage of its own.
            rest = piece;
            rest.keyword("pointer");
            for pair in rest.items().filter_map(|mut pair| pair.group()) {
                declarer.unreadable(piece, pair);
                for (mut item, rare) in pair.items().zip([None, Some(Rare::Pointee)]) {
                    let entity = item.name().map(|name| declarer.entities.entity(name, declarer.statement));
                    entity.into_iter().for_each(|it| it.attributes.rare = Vec::from_iter(rare.clone()));
                }
            }
        } else {
            return declarer.declaration(piece);
        }
        true
    }

    fn enumerate(&mut self, declarer: &mut Declarer, mut item: Piece) {
        let Some(name) = item.name() else { return };
        let counted = self.enumerator.map(|value| Expr { span: name.span(), kind: ExprKind::Integer(value) });
        let value = if item.sign("=") { declarer.reader.expression(item) } else { counted };
        self.enumerator = match value {
            Some(Expr { kind: ExprKind::Integer(value), .. }) => value.checked_add(1),
            _ => None,
        };
        let entity = declarer.entities.entity(name, declarer.statement);
        entity.spec = Some(TypeSpec { ty: Type::Integer, text: "integer".into() });
        entity.is_constant = true;
        entity.attributes.value = value.map(Box::new);
    }

    fn component(&mut self, reader: &Reader, scope: &mut OpenScope, statement: Span, mut rest: Piece) {
        if let Some(Record { key, bases, members, .. }) = self.record.take_if(|_| rest.keyword("end type")) {
            scope.scope.types.insert(key, TypeDefinition::Record { members: members.into_members(), bases });
        } else if let Some(record) = &mut self.record {
            let mut declarer = Declarer { reader, entities: &mut record.members, statement };
            let names = rest.split_once("::").map(|(_, names)| names);
            if rest.is("contains") {
                record.has_bindings = true;
            } else if rest.is("private") {
                record.is_private = true;
            } else if !((record.has_bindings && bindings::read(declarer.entities, statement, rest))
                || declarer.declaration(rest))
                && let Some(names) = names
            {
                declarer.unreadable(rest, names);
            }
            let has = |word| rest.split_once("::").is_some_and(|(stated, _)| stated.items().any(|it| it.is(word)));
            if !record.has_bindings && (has("private") || (record.is_private && !has("public"))) {
                record.members.hide(statement);
            }
        }
    }
}

/// The names of what looks like a declaration with an unknown type, such as a macro: `T :: x` or `T(8) x`.
pub fn unknown_declaration(piece: Piece<'_>) -> Option<Piece<'_>> {
    let mut rest = piece;
    rest.name()?;
    rest.group();
    let is_list = rest.plain().starts_with(|c: char| c.is_ascii_alphabetic());
    piece.split_once("::").map(|(_, names)| names).or(is_list.then_some(rest))
}

/// Declares `f` if `f(x, y) = ...` defines a statement function.
pub fn statement_function(reader: &Reader, scopes: &mut Scopes, statement: Span, assignment: Assignment) -> bool {
    let mut target = assignment.target;
    let (Some(name), Some(dummies)) = (target.name(), target.group()) else { return false };
    if !target.is_empty() || !dummies.items().all(Piece::is_name) || !scopes.is_not_array(name) {
        return false;
    }
    let mut parameters = Entities::default();
    for dummy in dummies.items() {
        parameters.entity(dummy, statement);
    }
    let storage = Storage::Parameter(Intent::In);
    let parameter = |symbol| Arc::new(Symbol { storage, ..Arc::unwrap_or_clone(symbol) });
    let parameters = Some(parameters.into_members().into_iter().map(parameter).collect());
    let entity = scopes.entity(name, statement);
    let value = Some(Box::new(reader.operand(assignment.value)));
    entity.signature = Some(Signature { parameters, value, ..Signature::default() });
    entity.declaration = statement;
    true
}

pub fn include(mut rest: Piece) -> Option<Import> {
    let is_include = rest.keyword("include") && rest.plain().starts_with(['\'', '"']) && rest.plain().len() > 2;
    is_include.then(|| Import::Include { name: rest.slice(1..rest.plain().len() - 1).text() })
}

fn use_statement(piece: Piece, statement: Span) -> Option<Import> {
    let mut rest = piece.split_once("::").map_or(piece, |(_, rest)| rest);
    let module = rest.name()?.text();
    rest.sign(",");
    let only = rest.split_once(":").filter(|(keyword, _)| keyword.is("only")).map(|(_, names)| names);
    let pairs = only.unwrap_or(rest).items().map(|item| item.split_once("=>").unwrap_or((item, item)));
    let key = |name: Piece| Some(generic_name(name)?.text.to_ascii_lowercase());
    let renames = pairs.filter_map(|(local, original)| key(local).zip(key(original)));
    Some(Import::Use { module, only: only.is_some(), renames: renames.collect(), statement })
}

fn implicit(scope: &mut OpenScope, mut rest: Piece) {
    if rest.keyword("none") {
        if rest.group().is_none_or(|inside| !inside.is("external")) {
            scope.imply(b'a', b'z', None);
        }
        return;
    }
    for item in rest.items() {
        let letters = item.plain().rfind('(').unwrap_or(0);
        let spec = type_spec(&mut item.slice(0..letters)).unwrap_or_else(|| TypeSpec::unknown(""));
        let Some(ranges) = item.slice(letters..item.plain().len()).group() else {
            return scope.imply(b'a', b'z', Some(&spec));
        };
        for range in ranges.items().map(|range| range.plain().as_bytes()) {
            if let (Some(&first), Some(&last)) = (range.first(), range.last()) {
                scope.imply(first, last, Some(&spec));
            }
        }
    }
}

fn record(mut rest: Piece) -> Option<Record> {
    rest.keyword("type").then_some(())?;
    let attributed = rest.split_once("::").filter(|_| rest.sign(",") || rest.sign("::"));
    let (attributes, mut rest) = attributed.unwrap_or((rest.until(rest), rest));
    let key = rest.name()?.key();
    rest.group();
    let bases = attributes.items().filter_map(|mut item| item.clause("extends")).map(Piece::key).collect();
    rest.is_empty().then(|| Record { key, bases, members: Entities::default(), has_bindings: false, is_private: false })
}

fn common(declarer: &mut Declarer, mut rest: Piece) {
    let mut block = String::new();
    loop {
        if let Some(name) = rest.enclosed("/", "/") {
            block = name.key();
        }
        let Some(entity) = declarer.shaped(&mut rest) else { return };
        entity.attributes.common = Some(block.clone());
        rest.sign(",");
    }
}

fn data(entities: &mut Entities, statement: Span, mut rest: Piece) {
    while let Some((objects, values)) = rest.split_once("/") {
        let mut pending: Vec<_> = objects.items().map(|object| (object, 0)).collect();
        while let Some((mut object, depth)) = pending.pop() {
            if let Some(inside) = object.group().filter(|_| depth < MAX_RANK) {
                let objects = inside.items().take_while(|item| item.split_once("=").is_none());
                pending.extend(objects.map(|object| (object, depth + 1)));
            } else if let Some(name) = object.name() {
                entities.entity(name, statement).is_saved = true;
            }
        }
        let Some((_, after)) = values.split_once("/") else { return };
        rest = after;
    }
}

/// Notes what a statement makes `public` or `private`, by itself or as an attribute.
fn accessibility(exports: &mut Exports, piece: Piece) {
    const WORDS: &[(&str, bool)] = &[("private", true), ("public", false)];
    let stated = match piece.split_once("::") {
        Some((attributes, names)) => {
            attributes.items().find_map(|mut it| it.one_of(WORDS)).map(|is_private| (is_private, names))
        }
        None => {
            let mut names = piece;
            names.one_of(WORDS).map(|is_private| (is_private, names))
        }
    };
    match stated {
        Some((is_private, names)) if names.is_empty() => exports.are_private = is_private,
        Some((is_private, names)) => {
            let key = |mut item: Piece| generic_name(item).or_else(|| Some(item.name()?.text()));
            exports.listed.extend(names.items().filter_map(key).map(|it| (it.text.to_ascii_lowercase(), is_private)))
        }
        None => {}
    }
}
