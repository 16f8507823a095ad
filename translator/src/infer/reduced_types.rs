//! What a reduction combines in a variable that is not a plain number.

use accomp_grammar::Text;
use accomp_grammar::syntax::Subscript;
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Bound, Dimension, Storage, Type};

use crate::ir::{Item, has_member, subscripts};

/// A combiner names each number of a structure, so one with more is not written.
const MOST_MEMBERS: usize = 64;

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Integer | Type::Real | Type::Complex | Type::Logical)
}

/// `std::complex`, or a library's type of that name.
pub fn is_complex_class(facts: &Facts, ty: &Type) -> bool {
    !facts.language.is_fortran() && matches!(ty, Type::Named(key) if key.rsplit("::").next() == Some("complex"))
}

/// The type under all dimensions and pointers.
pub fn innermost(ty: &Type) -> &Type {
    match ty {
        Type::Array { element: inner, .. } | Type::Pointer(inner) => innermost(inner),
        _ => ty,
    }
}

/// The structure or class that a reduction on `item` combines, if it is known to be one.
pub fn reduced_class(facts: &Facts, item: &Item, offset: usize) -> Option<Type> {
    let symbol = facts.last_symbol(&item.designator, offset)?;
    let ty = innermost(&symbol.ty);
    let is_class = matches!(ty, Type::Named(_))
        && (facts.language.is_fortran() || is_complex_class(facts, ty) || facts.members(ty, offset).is_some());
    is_class.then(|| ty.clone())
}

/// The way to each number in a C type, such as `.q.w[1]`. `None` if it holds anything else.
pub fn numbers_in(facts: &Facts, ty: &Type, place: &Text) -> Option<Vec<String>> {
    numbers_within(facts, ty, place, MOST_MEMBERS)
}

fn numbers_within(facts: &Facts, ty: &Type, place: &Text, depth: usize) -> Option<Vec<String>> {
    let parts: Vec<(String, Type)> = match ty {
        _ if is_number(ty) || is_complex_class(facts, ty) => return Some(vec![String::new()]),
        Type::Array { element, dimensions } if let [Dimension::Explicit { last, .. }] = &dimensions[..] => {
            let length = usize::try_from(facts.integer(&Text { text: last.text.clone(), span: place.span })?).ok()?;
            (0..length.min(MOST_MEMBERS + 1)).map(|at| (format!("[{at}]"), (**element).clone())).collect()
        }
        Type::Named(_) => {
            let members = facts.members(ty, place.span.start)?.into_iter();
            let own = members.filter(|it| it.storage != Storage::Static);
            own.map(|it| (format!(".{}", it.name.text), it.ty.clone())).collect()
        }
        _ => return None,
    };
    let mut numbers = Vec::new();
    for (step, ty) in parts {
        let inner = numbers_within(facts, &ty, place, depth.checked_sub(1)?)?;
        numbers.extend(inner.into_iter().map(|rest| format!("{step}{rest}")));
        (numbers.len() <= MOST_MEMBERS).then_some(())?;
    }
    (!numbers.is_empty()).then_some(numbers)
}

/// Whether a section of an array is all of it, by the bounds that it is declared with.
pub fn covers_its_array(facts: &Facts, item: &Item) -> bool {
    let Some(symbol) = &item.variable.symbol else { return false };
    let mut dimensions: Vec<&Dimension> = Vec::new();
    let mut ty = &symbol.ty;
    while let Type::Array { element, dimensions: own } = ty {
        dimensions.extend(own);
        ty = element;
    }
    let equals = |stated: &Option<Text>, declared: &str| {
        stated.as_ref().is_none_or(|stated| {
            let declared = Text { text: declared.to_owned(), span: stated.span };
            let key = |it: &Text| facts.language.squeezed(&it.text);
            key(stated) == key(&declared)
                || facts.integer(stated).is_some_and(|it| facts.integer(&declared) == Some(it))
        })
    };
    let usual_first = if facts.language.is_fortran() { "1" } else { "0" };
    let covers = |(subscript, dimension): (&Subscript, &&Dimension)| match (subscript, dimension) {
        (Subscript::Range { first, second, stride: None }, Dimension::Explicit { first: lower, last }) => {
            equals(first, lower.as_ref().map_or(usual_first, |it: &Bound| &it.text)) && equals(second, &last.text)
        }
        (Subscript::Range { first: None, second: None, stride: None }, Dimension::Deferred { .. }) => true,
        _ => false,
    };
    let given = Vec::from_iter(item.designator.selectors.iter().flat_map(subscripts));
    !has_member(&item.designator) && given.len() <= dimensions.len() && given.into_iter().zip(&dimensions).all(covers)
}
