//! Reads the statements that open, divide and close constructs.

use accomp_grammar::Text;

use super::expression::{self, Reader, assign};
use super::piece::Piece;
use crate::tree::{Concurrent, Control, Counter, Expr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Do,
    Forall,
    If,
    Where,
    Select,
    Block,
    Associate,
}

pub enum Opening<'a> {
    /// `last_label` is that of `do 10 i = 1, n`.
    Loop { control: Box<Control>, name: Option<String>, last_label: Option<String> },
    /// The first condition, or the selector of `select`.
    Branches(Expr),
    /// The selectors of `associate`, each with its new name; none for `block`.
    Block(Vec<(Piece<'a>, Expr)>),
}

pub struct Header<'a> {
    pub kind: Kind,
    pub opening: Opening<'a>,
    /// The `name` of `select type (name => selector)`.
    pub alias: Option<Piece<'a>>,
}

pub fn header<'a>(reader: &Reader, mut rest: Piece<'a>) -> Option<Header<'a>> {
    let name = name(&mut rest);
    let mut alias = None;
    let (kind, opening) = if rest.keyword("do") {
        let last_label = rest.label();
        rest.sign(",");
        (Kind::Do, Opening::Loop { control: Box::new(control(reader, rest)?), name, last_label })
    } else if let Some(condition) = rest.clause("if") {
        rest.is("then").then(|| (Kind::If, Opening::Branches(reader.operand(condition))))?
    } else if let Some(mask) = rest.clause("where") {
        rest.is_empty().then(|| (Kind::Where, Opening::Branches(reader.operand(mask))))?
    } else if let Some(inside) = rest.clause("forall") {
        let control = rest.is_empty().then(|| concurrent(reader, inside, None))?;
        let control = control.map_or_else(|| general(Some(reader.operand(inside))), Control::Concurrent);
        (Kind::Forall, Opening::Loop { control: Box::new(control), name, last_label: None })
    } else if let Some(inside) = ["select case", "select type", "select rank"].iter().find_map(|it| rest.clause(it)) {
        let association = inside.split_once("=>");
        alias = association.map(|(name, _)| name);
        (Kind::Select, Opening::Branches(reader.operand(association.map_or(inside, |(_, selector)| selector))))
    } else if let Some(inside) = rest.clause("associate") {
        let associations = inside.items().filter_map(|item| item.split_once("=>"));
        (Kind::Associate, Opening::Block(associations.map(|(name, value)| (name, reader.operand(value))).collect()))
    } else {
        rest.is("block").then(|| (Kind::Block, Opening::Block(Vec::new())))?
    };
    Some(Header { kind, opening, alias })
}

pub fn name(piece: &mut Piece) -> Option<String> {
    let mut rest = *piece;
    let name = rest.name().filter(|_| !rest.sign("::") && rest.sign(":"))?;
    *piece = rest;
    Some(name.key())
}

fn control(reader: &Reader, mut rest: Piece) -> Option<Control> {
    if rest.is_empty() {
        return Some(general(None));
    }
    if let Some(index) = rest.assigned_name() {
        return Some(counter(reader, index, rest.items()).map_or_else(
            || {
                let start = assign(index.through(rest).span(), expression::name(index.text()), reader.operand(rest));
                let condition = Some(reader.operand(rest));
                Control::General { start: vec![start], condition, step: Vec::new(), tests_first: true }
            },
            Control::Counted,
        ));
    }
    if let Some(condition) = rest.clause("while") {
        return Some(general(Some(reader.operand(condition))));
    }
    if let Some(inside) = rest.clause("concurrent") {
        let control = concurrent(reader, inside, Some(rest));
        return Some(control.map_or_else(|| general(Some(reader.operand(inside))), Control::Concurrent));
    }
    // A macro that is not known may stand for the whole control. Without blanks, `do` also starts other words.
    rest.is_free_form().then(|| general(Some(reader.operand(rest))))
}

fn general(condition: Option<Expr>) -> Control {
    Control::General { start: Vec::new(), condition, step: Vec::new(), tests_first: true }
}

fn counter<'a>(reader: &Reader, index: Piece, bounds: impl Iterator<Item = Piece<'a>>) -> Option<Counter> {
    let mut bounds = bounds.map(|bound| reader.operand(bound));
    Some(Counter {
        index: index.text(),
        first: bounds.next()?,
        limit: bounds.next()?,
        inclusive: true,
        step: bounds.next(),
        test: None,
    })
}

/// The control of `do concurrent`, with what follows its parentheses, or of `forall`, without.
pub fn concurrent(reader: &Reader, inside: Piece, specifiers: Option<Piece>) -> Option<Concurrent> {
    let typed = inside.split_once("::");
    let (mut counters, mut mask) = (Vec::new(), None);
    for mut item in typed.map_or(inside, |(_, items)| items).items() {
        if let Some(index) = item.assigned_name() {
            let (first, rest) = item.split_once(":")?;
            let (limit, step) = rest.split_once(":").map_or((rest, None), |(limit, step)| (limit, Some(step)));
            counters.push(counter(reader, index, [first, limit].into_iter().chain(step))?);
        } else {
            mask = Some(reader.operand(item));
        }
    }
    let (is_forall, index_type) = (specifiers.is_none(), typed.map(|(ty, _)| ty.span()));
    let locality = specifiers.map_or(Some(Vec::new()), locality)?;
    (!counters.is_empty()).then_some(Concurrent { counters, mask, is_forall, index_type, locality })
}

fn locality(mut rest: Piece) -> Option<Vec<(String, Vec<Text>)>> {
    let mut locality = Vec::new();
    while !rest.is_empty() {
        let (keyword, inside) = (rest.name()?, rest.group()?);
        let (kind, names) = inside.split_once(":").unwrap_or((keyword, inside));
        let names = if keyword.is("default") { Vec::new() } else { names.names() };
        locality.push((kind.key(), names));
    }
    Some(locality)
}

/// A statement that starts another branch, with what it tests: `None` for `else` and `case default`.
pub fn divider(reader: &Reader, mut rest: Piece) -> Option<(Kind, Option<Vec<Expr>>)> {
    Some(if let Some(condition) = rest.clause("else if") {
        (Kind::If, Some(vec![reader.operand(condition)]))
    } else if rest.keyword("else where") {
        (Kind::Where, rest.group().map(|mask| vec![reader.operand(mask)]))
    } else if rest.keyword("else") {
        (Kind::If, None)
    } else if let Some(values) = rest.clause("case") {
        (Kind::Select, Some(values.items().map(|value| reader.operand(value)).collect()))
    } else if ["type is", "class is", "rank"].iter().any(|keyword| rest.clause(keyword).is_some()) {
        (Kind::Select, Some(Vec::new()))
    } else {
        ["case default", "class default", "rank default"]
            .iter()
            .find(|it| rest.keyword(it))
            .map(|_| (Kind::Select, None))?
    })
}

pub fn end(mut piece: Piece) -> Option<Kind> {
    piece.one_of(&[
        ("end do", Kind::Do),
        ("end if", Kind::If),
        ("end forall", Kind::Forall),
        ("end where", Kind::Where),
        ("end select", Kind::Select),
        ("end block", Kind::Block),
        ("end associate", Kind::Associate),
    ])
}
