//! Reads the names of generics, and the procedures that are bound to a type.

use accomp_grammar::{Span, Text};

use super::piece::Piece;
use super::scope::Entities;
use crate::tree::symbols::{Binding, FINAL, fortran_operator};

/// A name, `operator(+)` or `assignment(=)`.
pub fn generic_name(piece: Piece) -> Option<Text> {
    let mut rest = piece;
    match rest.clause("operator").or_else(|| rest.clause("assignment")) {
        Some(sign) => rest.is_empty().then(|| Text { text: fortran_operator(sign.plain()), span: piece.span() }),
        None => piece.is_name().then(|| piece.text()),
    }
}

/// Takes a `procedure`, `generic` or `final` statement after the `contains` of a type, and no other.
pub fn read(members: &mut Entities, statement: Span, mut rest: Piece) -> bool {
    let Some(word) = ["procedure", "generic", "final"].into_iter().find(|word| rest.keyword(word)) else {
        return false;
    };
    let is_deferred = rest.group().is_some();
    let (attributes, list) = rest.split_once("::").unwrap_or((rest.until(rest), rest));
    let passes_object = !attributes.items().any(|it| it.is("nopass"));
    let keys = |list: Piece| Vec::from_iter(list.items().map(Piece::key));
    let mut bind = |name: Text, binding: Binding| {
        let signature = members.named(name, statement).signature.get_or_insert_default();
        match (&mut signature.binding, binding) {
            (Some(Binding::Generic(known)), Binding::Generic(keys))
            | (Some(Binding::Specific { keys: known, .. }), Binding::Specific { keys, .. }) => known.extend(keys),
            (known, binding) => *known = Some(binding),
        }
    };
    match (word, list.split_once("=>")) {
        ("final", _) => {
            bind(
                Text { text: FINAL.to_owned(), span: list.span() },
                Binding::Specific { keys: keys(list), passes_object },
            );
        }
        ("generic", Some((name, specifics))) => {
            generic_name(name).into_iter().for_each(|name| bind(name, Binding::Generic(keys(specifics))));
        }
        _ => {
            for (name, procedure) in list.items().map(|item| item.split_once("=>").unwrap_or((item, item))) {
                let keys = if is_deferred { Vec::new() } else { keys(procedure) };
                bind(name.text(), Binding::Specific { keys, passes_object });
            }
        }
    }
    true
}
