//! `allocated` of a Fortran pointer. nvfortran takes it for `associated`, and no other compiler has seen it in a directive.

use accomp_grammar::word_spans;
use accomp_host::facts::Facts;

use crate::ir::Value;

pub fn with_standard_inquiries(facts: &Facts, condition: Value, offset: usize) -> Value {
    let mut text = condition.text.clone();
    for word in Vec::from_iter(word_spans(&condition.text)).into_iter().rev() {
        let (name, rest) = (word.of(&condition.text), &condition.text[word.end..]);
        if facts.language.is_fortran() && name.eq_ignore_ascii_case("allocated") && is_pointer(facts, rest, offset) {
            text.replace_range(word.range(), if name == "ALLOCATED" { "ASSOCIATED" } else { "associated" });
        }
    }
    if text == condition.text { condition } else { condition.rewritten(text) }
}

/// Whether `text` starts with a pointer in parentheses.
fn is_pointer(facts: &Facts, text: &str, offset: usize) -> bool {
    let Some(inside) = text.trim_start().strip_prefix('(') else { return false };
    let (mut path, mut depth) = (String::new(), 0);
    for character in inside.chars() {
        match character {
            '(' => depth += 1,
            ')' if depth == 0 => break,
            ')' => depth -= 1,
            _ if depth == 0 => path.push(character),
            _ => {}
        }
    }
    let mut names = path.split('%').map(str::trim);
    let root = names.next().and_then(|it| facts.variable(it, offset).symbol.clone());
    let last = names.fold(root, |parent, name| facts.members_named(&parent?.ty, name, offset).into_iter().next());
    last.is_some_and(|it| it.attributes.pointer)
}
