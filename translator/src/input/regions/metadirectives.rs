//! Reads a metadirective as the variant that it chooses in a build for a GPU.
//!
//! One that offers a `target` directive stands on the host. Any other is read as if it stood in device code, since
//! it is left alone if it does not.

use std::ops::Range;

use accomp_grammar::syntax::{Association, Directive};
use accomp_grammar::{Language, LogicalText, Model, parse, words};

use super::Located;
use crate::input::clause_text::{Context, Match, groups, matches, split_at_colon};

impl Located {
    pub fn is_metadirective(&self) -> bool {
        self.raw.model == Model::Omp
            && words(self.raw.text.as_str()).take(2).any(|word| word.eq_ignore_ascii_case("metadirective"))
    }
}

/// Gives each metadirective whose choice is known the syntax of that choice.
pub fn resolve_metadirectives(directives: &mut [Located], language: Language) {
    let mut open = Vec::new();
    for located in directives.iter_mut().filter(|it| it.is_metadirective()) {
        if located.syntax.is_end {
            if let Some(leaves) = open.pop().flatten() {
                located.syntax.leaves = leaves;
            }
            continue;
        }
        let has_end = located.syntax.association() == Association::Block;
        let fits = |it: &Directive| !has_end || (language.is_fortran() && it.association() != Association::Standalone);
        let chosen = Offer::of(&located.raw.text).and_then(|offer| offer.choice(language)).filter(fits);
        open.extend(has_end.then(|| chosen.as_ref().map(|it| it.leaves.clone())));
        if let Some(syntax) = chosen {
            located.syntax = syntax;
        }
    }
}

struct Offer<'t> {
    text: &'t LogicalText,
    /// Each selector, with the range of its variant.
    whens: Vec<(&'t str, Range<usize>)>,
    otherwise: Range<usize>,
}

impl<'t> Offer<'t> {
    fn of(text: &'t LogicalText) -> Option<Self> {
        let mut offer = Self { text, whens: Vec::new(), otherwise: 0..0 };
        for (name, inside) in groups(text.as_str()) {
            match name.as_str() {
                "when" => {
                    let (selector, variant) = split_at_colon(&text.as_str()[inside.clone()])?;
                    offer.whens.push((selector, inside.end - variant.len()..inside.end));
                }
                "otherwise" | "default" => offer.otherwise = inside,
                _ => return None,
            }
        }
        Some(offer)
    }

    fn is_target(&self, variant: &Range<usize>) -> bool {
        words(&self.text.as_str()[variant.clone()]).next().is_some_and(|it| it.eq_ignore_ascii_case("target"))
    }

    fn choice(&self, language: Language) -> Option<Directive> {
        let variants = || self.whens.iter().map(|(_, variant)| variant).chain([&self.otherwise]);
        let context = if variants().any(|it| self.is_target(it)) { Context::Host } else { Context::Device };
        let tried = self.whens.iter().map(|(selector, variant)| Some((matches(selector, context)?, variant)));
        let mut open: Vec<_> = tried.collect::<Option<_>>()?;
        open.retain(|(found, _)| *found != Match::Never);
        let read = |variant: &Range<usize>| self.read(variant, None, language);
        let is_loop = |variant: &Range<usize>| read(variant).is_some_and(|it| it.association() == Association::Loop);
        let is_plain =
            |it: &Range<usize>| is_loop(it) || matches!(self.text.as_str()[it.clone()].trim(), "" | "nothing");
        match &open[..] {
            [] => read(&self.otherwise),
            [(Match::Always, variant)] => read(variant),
            // Variants that only share a loop out in different ways have one result.
            [(Match::Always | Match::Somewhere, variant), ..] => {
                let is_alike = |it: &Range<usize>| is_plain(it) && self.is_target(it) == self.is_target(variant);
                let mut others = variants().filter(|it| !Range::is_empty(it));
                read(variant).filter(|_| is_loop(variant) && others.all(is_alike))
            }
            [(Match::If(condition), variant)] => {
                let not = if language.is_fortran() { ".not. " } else { "!" };
                let (device, host, condition) = match self.is_target(variant) {
                    true => (*variant, &self.otherwise, condition.clone()),
                    false => (&self.otherwise, *variant, format!("{not}({condition})")),
                };
                let is_fallback = self.is_target(device) && !self.is_target(host) && is_plain(host);
                self.read(device, Some(&condition), language).filter(|_| is_fallback)
            }
            _ => None,
        }
    }

    fn read(&self, variant: &Range<usize>, condition: Option<&str>, language: Language) -> Option<Directive> {
        let (mut text, whole) = (LogicalText::default(), self.text.origin(0..self.text.as_str().len()));
        text.copy_from(self.text, variant.clone());
        if text.as_str().trim().is_empty() {
            text.insert("nothing", whole);
        }
        if let Some(condition) = condition {
            text.insert(&format!(" if({condition})"), self.text.origin(variant.end..variant.end + 1));
        }
        parse(&text, Model::Omp, language).ok()
    }
}
