//! The clauses of the OpenMP directives that the grammar carries through unread, and their context selectors.

use std::ops::Range;

use accomp_grammar::{is_in_word, words};

/// The characters of a text that no bracket encloses, with the outermost brackets themselves.
fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |&(_, character)| {
        depth = depth.saturating_sub(usize::from(")]}".contains(character)));
        let is_outside = depth == 0;
        depth += usize::from("([{".contains(character));
        is_outside
    })
}

/// Each name in a text that has parentheses after it, in lower case, with the range of what they hold.
pub fn groups(text: &str) -> Vec<(String, Range<usize>)> {
    let mut marks = outside_brackets(text).filter(|(_, it)| "()".contains(*it)).map(|(at, _)| at);
    let pairs = std::iter::from_fn(|| marks.next().zip(marks.next()));
    let name = |open: usize| text[..open].trim_end().rsplit(|it| !is_in_word(it)).next().unwrap_or_default();
    pairs.map(|(open, close)| (name(open).to_ascii_lowercase(), open + 1..close)).collect()
}

/// What the parentheses after the first `name` hold.
pub fn argument<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    groups(text).into_iter().find(|(own, _)| own == name).map(|(_, inside)| text[inside].trim())
}

/// What stands before and after the first colon that is neither in brackets nor a part of `::`.
pub fn split_at_colon(text: &str) -> Option<(&str, &str)> {
    let is_single = |at: usize| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
    let (at, _) = outside_brackets(text).find(|&(at, it)| it == ':' && is_single(at))?;
    Some((&text[..at], &text[at + 1..]))
}

pub fn list(text: &str) -> Vec<&str> {
    let ends = outside_brackets(text).filter(|&(_, it)| it == ',').map(|(at, _)| at).chain([text.len()]);
    let mut start = 0;
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim()).collect()
}

/// Where a selector is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Host,
    Dispatch,
    Device,
}

/// Whether a context selector matches.
#[derive(Clone, PartialEq, Eq)]
pub enum Match {
    Always,
    Never,
    /// With some GPUs, or some compilers.
    Somewhere,
    If(String),
}

/// `None` if that is not known.
pub fn matches(selector: &str, context: Context) -> Option<Match> {
    let mut all = Vec::new();
    for set in list(selector) {
        let (name, traits) = set.split_once('=')?;
        let traits = traits.trim().strip_prefix('{')?.strip_suffix('}')?;
        let name = name.trim().to_ascii_lowercase();
        all.extend(list(traits).into_iter().map(|it| trait_matches(&name, it, context)));
    }
    if all.contains(&Some(Match::Never)) {
        return Some(Match::Never);
    }
    all.retain(|it| *it != Some(Match::Always));
    match all.pop() {
        None => Some(Match::Always),
        Some(last) => last.filter(|last| all.iter().all(|it| it.as_ref() == Some(last))),
    }
}

fn trait_matches(set: &str, text: &str, context: Context) -> Option<Match> {
    let certain = |holds: bool| Some(if holds { Match::Always } else { Match::Never });
    let name = words(text).next()?.to_ascii_lowercase();
    let value = argument(text, &name).unwrap_or_default();
    let lower = value.to_ascii_lowercase();
    let is_on_device = set == "target_device" || context == Context::Device;
    let is_gpu = |it: &str| matches!(it, "nvptx" | "nvptx64" | "amdgcn" | "gcn" | "spir64");
    match (set, name.as_str()) {
        _ if argument(value, "score").is_some() => None,
        ("user", "condition") => match lower.as_str() {
            "1" | "true" | ".true." => certain(true),
            "0" | "false" | ".false." => certain(false),
            _ => Some(Match::If(value.to_owned())),
        },
        ("construct", "target") => certain(context == Context::Device),
        ("construct", "dispatch") => certain(context == Context::Dispatch),
        ("device" | "target_device", "kind") => certain(words(&lower).all(|kind| match kind {
            "any" => true,
            "nohost" | "gpu" => is_on_device,
            _ => !is_on_device && matches!(kind, "host" | "cpu"),
        })),
        ("device" | "target_device", "arch") if words(&lower).all(is_gpu) => {
            Some(if is_on_device { Match::Somewhere } else { Match::Never })
        }
        ("implementation", "vendor") => Some(Match::Somewhere),
        _ => None,
    }
}
