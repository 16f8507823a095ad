//! Reads the first and last statements of program units and procedures.

use accomp_grammar::Span;

use super::declaration::{length, type_spec};
use super::piece::Piece;
use super::scope::{Entity, Scopes, TypeSpec};
use crate::tree::symbols::{Attributes, Class, Intent, Scope, Signature, Type};

/// A `subroutine`, `function` or `entry` statement.
#[derive(Clone)]
pub struct Heading<'a> {
    pub name: Piece<'a>,
    /// `None` if an interface in another file lists them.
    dummies: Option<Vec<Piece<'a>>>,
    /// The result variable of a function.
    result: Option<Piece<'a>>,
    pub prefix: Prefix,
}

#[derive(Clone, Default)]
pub struct Prefix {
    spec: Option<TypeSpec>,
    is_pure: bool,
    is_impure: bool,
    is_elemental: bool,
    is_cuda: bool,
    /// `module subroutine`, whose interface and body stand apart.
    pub is_separate: bool,
}

impl Prefix {
    fn take(&mut self, rest: &mut Piece) -> Option<()> {
        if let Some(spec) = type_spec(rest) {
            self.spec = Some(spec);
        } else if rest.keyword("pure") || rest.keyword("simple") {
            self.is_pure = true;
        } else if rest.keyword("impure") {
            self.is_impure = true;
        } else if rest.keyword("elemental") {
            self.is_elemental = true;
        } else if rest.keyword("module") {
            self.is_separate = true;
        } else if let Some(places) = rest.clause("attributes") {
            self.is_cuda = !places.is("host");
        } else if !(rest.keyword("recursive") || rest.keyword("non_recursive")) {
            // A macro that is not known, which may stand for a type.
            let word = rest.name().filter(|word| word.is_free_form() && !word.is("end"))?;
            rest.group();
            self.spec.get_or_insert_with(|| TypeSpec::unknown(word.spelt()));
        }
        Some(())
    }
}

impl<'a> Heading<'a> {
    pub fn read(mut rest: Piece<'a>) -> Option<Self> {
        if !rest.plain().contains("subroutine") && !rest.plain().contains("function") {
            return None;
        }
        let mut prefix = Prefix::default();
        loop {
            match rest.one_of(&[("subroutine", false), ("function", true)]) {
                Some(is_function) => return Self::signature(rest, prefix, is_function),
                None => prefix.take(&mut rest)?,
            }
        }
    }

    /// `module procedure name`, with the heading of its interface if that is known.
    pub fn separate(name: Piece<'a>, interface: Option<Self>) -> Self {
        let unknown = Self { name, dummies: None, result: None, prefix: Prefix::default() };
        Self { name, ..interface.unwrap_or(unknown) }
    }

    /// An `entry` statement in the procedure with this heading.
    pub fn entry(&self, mut rest: Piece<'a>) -> Option<Self> {
        let prefix = Prefix { spec: None, ..self.prefix.clone() };
        rest.keyword("entry").then(|| Self::signature(rest, prefix, self.result.is_some()))?
    }

    fn signature(mut rest: Piece<'a>, mut prefix: Prefix, is_function: bool) -> Option<Self> {
        let name = rest.name()?;
        if let Some(length) = length(&mut rest) {
            prefix.spec = prefix.spec.map(|spec| spec.with_length(length));
        }
        let dummies = Some(rest.group().into_iter().flat_map(Piece::items).collect());
        let mut result = name;
        while let Some((keyword, inside)) = rest.name().zip(rest.group()) {
            if keyword.is("result") {
                result = inside;
            }
        }
        Some(Self { name, dummies, result: is_function.then_some(result), prefix })
    }

    /// Declares the dummy arguments and the result in the procedure's scope.
    pub fn declare_inside(&self, scopes: &mut Scopes, statement: Span) {
        for &dummy in self.dummies.iter().flatten().filter(|dummy| dummy.is_name()) {
            scopes.entity(dummy, statement).intent.get_or_insert(Intent::Unspecified);
        }
        if let Some(result) = self.result {
            let entity = scopes.entity(result, statement);
            entity.intent = Some(Intent::Out);
            entity.spec = self.prefix.spec.clone().or(entity.spec.take());
        }
    }

    /// The procedure as its callers see it, once its scope is closed.
    pub fn outside(&self, scope: &Scope, definition: Span, has_body: bool) -> Entity {
        let symbol = |name: &Piece| scope.symbols.get(&name.key())?.first().cloned();
        let Prefix { is_pure, is_impure, is_elemental, is_cuda, .. } = self.prefix;
        let parameters = self.dummies.as_ref().and_then(|dummies| dummies.iter().map(symbol).collect());
        let result = self.result.as_ref().and_then(symbol).filter(|result| matches!(result.class, Class::Variable));
        let (ty, text) = result.map_or((Type::Unknown, String::new()), |it| (it.ty.clone(), it.type_text.clone()));
        Entity {
            name: self.name.text(),
            declaration: definition,
            spec: Some(TypeSpec { ty, text: text.into() }),
            signature: Some(Signature {
                parameters,
                is_pure: is_pure || is_elemental && !is_impure,
                is_elemental,
                has_body,
                ..Signature::default()
            }),
            attributes: Attributes { cuda: is_cuda, ..Attributes::default() },
            ..Entity::default()
        }
    }
}

pub fn is_end(mut rest: Piece) -> bool {
    const ENDS: &[&str] = &[
        "end subroutine",
        "end function",
        "end procedure",
        "end program",
        "end module",
        "end submodule",
        "end block data",
    ];
    rest.plain().starts_with("end") && (rest.is("end") || ENDS.iter().any(|keyword| rest.keyword(keyword)))
}
