//! The values of settings, which are spelt the same after a flag and in `accomp.toml`.

use std::time::Duration;

use accomp_devices::Kind;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, VariantArray};

/// Below this, a continuation line has no room for a sentinel and a clause.
const SHORTEST_LINE: usize = 40;
/// Positions in a file have 32 bits.
const LARGEST_FILE: usize = 1 << 30;

/// An option's enum. The first spelling of a variant is the one to show, and any others are accepted too.
pub trait Choice: VariantArray + EnumMessage + Copy + Send + Sync {
    fn named(text: &str) -> Option<Self> {
        let is_named = |choice: &Self| choice.get_serializations().iter().any(|it| it.eq_ignore_ascii_case(text));
        Self::VARIANTS.iter().copied().find(is_named)
    }

    fn spellings() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        Self::VARIANTS.iter().filter_map(|it| it.get_serializations().split_first()).map(|(&name, rest)| (name, rest))
    }

    fn parser() -> impl TypedValueParser<Value = Self> {
        let values = Self::spellings().map(|(name, others)| PossibleValue::new(name).aliases(others));
        PossibleValuesParser::new(values).try_map(|text| Self::named(&text).ok_or("no such choice"))
    }
}

impl<T: VariantArray + EnumMessage + Copy + Send + Sync> Choice for T {}

pub fn line_length(text: &str) -> Result<usize, String> {
    let columns = text.parse().ok().filter(|&columns: &u32| columns as usize >= SHORTEST_LINE);
    columns.map(|columns| columns as usize).ok_or_else(|| format!("expected a number, {SHORTEST_LINE} or more"))
}

/// In bytes.
pub fn file_size(text: &str) -> Result<usize, String> {
    let (number, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let units = [("b", 1), ("k", 1 << 10), ("kb", 1 << 10), ("", 1 << 20), ("m", 1 << 20), ("mb", 1 << 20)];
    let factor = units.into_iter().find(|(name, _)| unit.trim().eq_ignore_ascii_case(name));
    let size = factor.zip(number.parse::<usize>().ok()).and_then(|((_, factor), number)| number.checked_mul(factor));
    size.filter(|size| (1..=LARGEST_FILE).contains(size))
        .ok_or_else(|| format!("expected a size such as `16` or `500KB`, up to {} MB", LARGEST_FILE >> 20))
}

pub fn macro_name(text: &str) -> Result<String, String> {
    let is_name = !text.starts_with(|it: char| it.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    (is_name && !text.is_empty())
        .then(|| text.to_owned())
        .ok_or_else(|| "expected the name of a macro, such as `USE_GPU`".to_owned())
}

pub fn define(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    if name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        Ok((name.to_owned(), value.to_owned()))
    } else {
        Err("expected a macro's name, alone or with `=VALUE`".to_owned())
    }
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    let part = text.parse().ok().filter(|part| (0.0..1.0).contains(part));
    part.ok_or_else(|| "expected a number such as `1e-9`, from 0 to below 1".to_owned())
}

pub fn absolute_tolerance(text: &str) -> Result<f64, String> {
    let distance = text.parse().ok().filter(|distance| (0.0..f64::INFINITY).contains(distance));
    distance.ok_or_else(|| "expected a number such as `1e-9`, 0 or more".to_owned())
}

pub fn part_of_line(text: &str) -> Result<String, String> {
    let is_valid = !text.trim().is_empty() && !text.contains('\n');
    is_valid.then(|| text.to_owned()).ok_or_else(|| "expected some text of one line".to_owned())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0);
    seconds.map(Duration::from_secs).ok_or_else(|| "expected a whole number of seconds, 1 or more".to_owned())
}

pub fn device(text: &str) -> Result<Kind, String> {
    let kind = Kind::DEVICES.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
    kind.ok_or_else(|| format!("expected one of {}", Kind::DEVICES.map(|kind| format!("`{}`", kind.name())).join(", ")))
}
