//! The host's loop over a range of a section.

use accomp_grammar::syntax::Subscript;
use accomp_grammar::{Language, Text};

use crate::ir::operand;
use crate::syntax::case::Case;

/// The first and the last line of a loop over a range of `array`.
pub fn loop_over(
    language: Language,
    case: Case,
    index: &str,
    range: &Subscript,
    array: &str,
    dimension: usize,
) -> (String, String) {
    let text = |bound: &Option<Text>| bound.as_ref().map(|bound| bound.text.clone());
    let (first, second, stride) = match range {
        Subscript::Range { first, second, stride } => (text(first), text(second), text(stride)),
        Subscript::Index(_) => (None, None, None),
    };
    if language.is_fortran() {
        let keyword = |words: &str| case.apply(words);
        let bound = |stated: Option<String>, inquiry: &str| {
            stated.unwrap_or_else(|| format!("{}({array}, {dimension})", keyword(inquiry)))
        };
        let step = stride.map(|stride| format!(", {stride}")).unwrap_or_default();
        let (first, last) = (bound(first, "lbound"), bound(second, "ubound"));
        return (format!("{} {index} = {first}, {last}{step}", keyword("do")), keyword("end do"));
    }
    let first = first.unwrap_or_else(|| "0".to_owned());
    let limit = match second {
        Some(length) if first == "0" => operand(&length),
        Some(length) => format!("{} + {}", operand(&first), operand(&length)),
        None => format!("(long)(sizeof {array} / sizeof {array}[0])"),
    };
    (format!("for (long {index} = {first}; {index} < {limit}; {index}++) {{"), "}".to_owned())
}
