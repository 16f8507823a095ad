//! Python's module `re`. A compiled pattern is its text.

use fancy_regex::{Regex, RegexBuilder};

use super::value::Doubt::Unknown;
use super::value::Value::Text;
use super::value::{MAX_LENGTH, Outcome, Value, is_open};

const MAX_BACKTRACKS: usize = 100_000;

pub fn function(name: &str, arguments: &[Value]) -> Outcome {
    let [Text(pattern), rest @ ..] = arguments else { return Err(Unknown) };
    if name == "compile" && rest.is_empty() {
        return Ok(Text(pattern.clone()));
    }
    let [new @ .., Text(text)] = rest else { return Err(Unknown) };
    let regex: Regex = RegexBuilder::new(pattern).backtrack_limit(MAX_BACKTRACKS).build().map_err(|_| Unknown)?;
    // Groups change what these functions give.
    if regex.captures_len() > 1 || is_open(text) {
        return Err(Unknown);
    }
    let found = regex.find_iter(text).map(|it| it.map(|it| it.range()).map_err(|_| Unknown));
    let found = found.collect::<Outcome<Vec<_>>>()?;
    let starts = [0].into_iter().chain(found.iter().map(|it| it.end));
    let ends = found.iter().map(|it| it.start).chain([text.len()]);
    let between = Vec::from_iter(starts.zip(ends).map(|(start, end)| &text[start..end]));
    Ok(match (name, new) {
        ("split", []) => Value::list(between.into_iter().map(|it| Text(it.to_owned()))),
        ("findall", []) => Value::list(found.into_iter().map(|it| Text(text[it].to_owned()))),
        ("sub", [Text(new)]) if !new.contains('\\') && new.len() * found.len() < MAX_LENGTH => Text(between.join(new)),
        _ => return Err(Unknown),
    })
}
