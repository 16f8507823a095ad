//! Reads type declarations and attribute statements.

use accomp_grammar::Span;

use super::expression::Reader;
use super::piece::Piece;
use super::scope::{Entities, Entity, TypeSpec};
use crate::tree::symbols::{Bound, Dimension, Intent, Rare, Type};

const INTRINSIC_TYPES: &[(&str, Type)] = &[
    ("integer", Type::Integer),
    ("real", Type::Real),
    ("complex", Type::Complex),
    ("logical", Type::Logical),
    ("character", Type::Character),
    ("byte", Type::Integer),
];

/// Takes a type with its kind or length.
pub fn type_spec(piece: &mut Piece) -> Option<TypeSpec> {
    let mut rest = *piece;
    if let Some(spec) = intrinsic_type(piece) {
        return Some(spec);
    }
    let ty = if let Some(inside) = rest.clause("type").or_else(|| rest.clause("class")) {
        let (mut intrinsic, mut derived) = (inside, inside);
        match intrinsic_type(&mut intrinsic) {
            Some(spec) if intrinsic.is_empty() => spec.ty,
            _ => derived.name().map_or(Type::Unknown, |name| Type::Named(name.key())),
        }
    } else {
        rest.clause("typeof").or_else(|| rest.clause("classof")).map(|_| Type::Unknown)?
    };
    Some(TypeSpec { ty, text: std::mem::replace(piece, rest).until(rest).spelt().into() })
}

fn intrinsic_type(rest: &mut Piece) -> Option<TypeSpec> {
    let start = *rest;
    if let Some(is_real) = rest.one_of(&[("double precision", true), ("double complex", false)]) {
        // Fixed form has lost the blank between the words.
        let (double, second) = start.until(*rest).spelt().split_at_checked("double".len())?;
        let ty = if is_real { Type::Real } else { Type::Complex };
        return Some(TypeSpec { ty, text: format!("{double} {}", second.trim_start()).into() });
    }
    let (_, ty) = INTRINSIC_TYPES.iter().find(|(keyword, _)| rest.keyword(keyword))?;
    length(rest).or_else(|| rest.group());
    Some(TypeSpec { ty: ty.clone(), text: start.until(*rest).spelt().into() })
}

/// Takes `*8` or `*(n)`.
pub fn length<'a>(rest: &mut Piece<'a>) -> Option<Piece<'a>> {
    let start = *rest;
    rest.sign("*").then(|| rest.digits().or_else(|| rest.group()))??;
    Some(start.until(*rest))
}

#[derive(Clone, Copy)]
enum Attribute {
    Allocatable,
    Codimension,
    Cuda,
    Dimension,
    External,
    Intent,
    Optional,
    Parameter,
    Pointer,
    Save,
    Target,
    Value,
}

/// The attributes that declare the names they are given to.
const ATTRIBUTES: &[(&str, Attribute)] = &[
    ("allocatable", Attribute::Allocatable),
    ("attributes", Attribute::Cuda),
    ("codimension", Attribute::Codimension),
    ("constant", Attribute::Cuda),
    ("device", Attribute::Cuda),
    ("dimension", Attribute::Dimension),
    ("external", Attribute::External),
    ("intent", Attribute::Intent),
    ("intrinsic", Attribute::External),
    ("managed", Attribute::Cuda),
    ("optional", Attribute::Optional),
    ("parameter", Attribute::Parameter),
    ("pointer", Attribute::Pointer),
    ("save", Attribute::Save),
    ("static", Attribute::Save),
    ("target", Attribute::Target),
    ("value", Attribute::Value),
];

/// What one statement says of all the names in it.
#[derive(Default)]
struct Shared<'a> {
    spec: Option<TypeSpec>,
    /// The inside of `procedure(...)`.
    interface: Option<Piece<'a>>,
    is_procedure: bool,
    dimensions: Option<Vec<Dimension>>,
    /// Each with the inside of its parentheses.
    attributes: Vec<(Attribute, Option<Piece<'a>>)>,
}

pub struct Declarer<'a> {
    pub reader: &'a Reader,
    pub entities: &'a mut Entities,
    pub statement: Span,
}

impl Declarer<'_> {
    /// Takes a type declaration, a procedure declaration or an attribute statement, and no other.
    pub fn declaration(&mut self, piece: Piece) -> bool {
        let mut rest = piece;
        let mut shared = Shared { spec: type_spec(&mut rest), ..Shared::default() };
        if shared.spec.is_none() {
            if rest.keyword("procedure") {
                shared.is_procedure = true;
                shared.interface = rest.group();
                shared.spec =
                    shared.interface.and_then(|mut inside| type_spec(&mut inside).filter(|_| inside.is_empty()));
            } else if let Some(attribute) = rest.one_of(ATTRIBUTES) {
                shared.attributes.push((attribute, rest.group()));
            } else {
                return false;
            }
        }
        rest.sign(",");
        let (attributes, names) = rest.split_once("::").unwrap_or((rest.until(rest), rest));
        let is_read = attributes.items().all(|attribute| self.attribute(attribute, &mut shared));
        if !(is_read && self.names(names, &shared)) {
            self.unreadable(piece, names);
        }
        true
    }

    /// Fails for a word that is no attribute: it may be a macro that stands for any.
    fn attribute<'p>(&self, mut item: Piece<'p>, shared: &mut Shared<'p>) -> bool {
        const HARMLESS: &str = "asynchronous automatic bind contiguous deferred kind len non_overridable \
                                nopass pass pinned private protected public shared texture volatile";
        let Some(word) = item.name() else { return false };
        match ATTRIBUTES.iter().find(|(keyword, _)| *keyword == word.plain()) {
            Some((_, Attribute::Dimension)) => shared.dimensions = item.group().map(|it| self.dimensions(it)),
            Some((_, attribute)) => shared.attributes.push((*attribute, item.group())),
            None => return HARMLESS.split_ascii_whitespace().any(|keyword| keyword == word.plain()),
        }
        true
    }

    /// Keeps the names of a declaration that cannot be read from implicit typing.
    pub fn unreadable(&mut self, declaration: Piece, names: Piece) {
        let mut rest = declaration;
        rest.name();
        rest.group();
        let spec = TypeSpec::unknown(declaration.until(rest).spelt());
        for name in names.items().filter_map(|mut item| item.name()) {
            let entity = self.entities.entity(name, self.statement);
            entity.declaration = self.statement;
            entity.spec = Some(spec.clone());
            entity.attributes.rare.push(Rare::Unread);
        }
    }

    fn names(&mut self, mut rest: Piece, shared: &Shared) -> bool {
        while !rest.is_empty() {
            // A common block in `save` is static anyway.
            if rest.enclosed("/", "/").is_some() {
                rest.sign(",");
            } else if self.name(&mut rest, shared).is_none() {
                return false;
            }
        }
        true
    }

    /// Takes one name with its shape, length and initialiser, and the comma after it.
    fn name(&mut self, rest: &mut Piece, shared: &Shared) -> Option<()> {
        let (reader, statement) = (self.reader, self.statement);
        let entity = self.shaped(rest)?;
        entity.attributes.rare.extend(rest.enclosed("[", "]").map(|_| Rare::Coarray));
        // The arms of a template may each declare a name. What is right for a variable serves a constant too.
        let is_repeated = shared.spec.is_some() && entity.spec.is_some();
        let was_variable = is_repeated && !entity.is_constant;
        if is_repeated {
            (entity.is_constant, entity.attributes.value) = (false, None);
        }
        if let Some(spec) = &shared.spec {
            entity.spec = Some(length(rest).map_or_else(|| spec.clone(), |length| spec.with_length(length)));
            entity.declaration = statement;
        }
        if entity.dimensions.is_none() {
            entity.dimensions.clone_from(&shared.dimensions);
        }
        if shared.is_procedure {
            entity.signature.get_or_insert_default();
            entity.interface = shared.interface.map(Piece::key);
        }
        shared.attributes.iter().for_each(|&(attribute, argument)| apply(entity, attribute, argument));
        entity.is_constant &= !was_variable;
        if rest.sign("=>") || rest.sign("=") {
            let value = rest.item();
            entity.is_saved = true;
            if entity.is_constant {
                entity.attributes.value = reader.expression(value).map(Box::new);
            }
            return Some(());
        }
        entity.is_saved |= rest.enclosed("/", "/").is_some();
        (rest.is_empty() || rest.sign(",")).then_some(())
    }

    /// Takes a name and its bounds, if it has any.
    pub fn shaped(&mut self, rest: &mut Piece) -> Option<&mut Entity> {
        let name = rest.name()?;
        let dimensions = rest.group().map(|inside| self.dimensions(inside));
        let entity = self.entities.entity(name, self.statement);
        entity.dimensions = dimensions.or(entity.dimensions.take());
        Some(entity)
    }

    fn dimensions(&self, inside: Piece) -> Vec<Dimension> {
        let bound = |piece: Piece| Bound { text: piece.spelt().to_owned(), value: self.reader.operand(piece) };
        let dimension = |item: Piece| {
            let (first, last) = item.split_once(":").map_or((None, item), |(first, last)| (Some(first), last));
            let first = first.filter(|first| !first.is_empty()).map(bound);
            match last.plain() {
                "" => Dimension::Deferred { first },
                "*" => Dimension::AssumedSize { first },
                _ => Dimension::Explicit { first, last: bound(last) },
            }
        };
        inside.items().filter(|item| item.plain() != "..").map(dimension).collect()
    }
}

fn apply(entity: &mut Entity, attribute: Attribute, argument: Option<Piece>) {
    match attribute {
        Attribute::Allocatable => entity.attributes.allocatable = true,
        Attribute::Codimension => entity.attributes.rare.push(Rare::Coarray),
        Attribute::Cuda => entity.attributes.cuda |= !argument.is_some_and(|it| it.is("pinned") || it.is("shared")),
        Attribute::Dimension => {}
        Attribute::External => _ = entity.signature.get_or_insert_default(),
        Attribute::Intent if entity.intent == Some(Intent::Value) => {}
        Attribute::Intent => {
            let intents = [("in out", Intent::InOut), ("in", Intent::In), ("out", Intent::Out)];
            entity.intent = argument.and_then(|mut it| it.one_of(&intents)).or(Some(Intent::Unspecified));
        }
        Attribute::Optional => entity.attributes.optional = true,
        Attribute::Parameter => entity.is_constant = true,
        Attribute::Pointer => entity.attributes.pointer = true,
        Attribute::Save => entity.is_saved = true,
        Attribute::Target => entity.attributes.target = true,
        Attribute::Value => entity.intent = Some(Intent::Value),
    }
}
