//! The file that is being translated.

use std::path::Path;

use accomp_grammar::scan::Scan;
use accomp_grammar::{Configuration, Defines, Language, Model, Span};
use accomp_host::index::Index;
use accomp_host::parse::View;

use crate::input::fences::Fences;
use crate::input::regions::Located;

#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a Path,
    pub source: &'a str,
    pub language: Language,
    pub scan: &'a Scan,
    pub fences: &'a Fences,
    /// The model that is translated away.
    pub from: Model,
    pub index: &'a Index<'a>,
    /// Where its own text ends, and the definitions that it borrows from headers begin.
    pub own_end: usize,
}

impl<'a> File<'a> {
    pub fn view<'v>(&self, configuration: &'v Configuration) -> View<'v>
    where
        'a: 'v,
    {
        View {
            source: self.source,
            language: self.language,
            scan: self.scan,
            configuration,
            model: self.from,
            fenced: self.fences.spans(),
        }
    }

    pub fn reading(&self) -> (Language, Model) {
        (self.language, self.from)
    }

    pub fn defines(&self) -> Defines {
        self.index.defines_for(self.path, self.scan, self.language, self.from)
    }

    pub fn is_borrowed(&self, span: Span) -> bool {
        span.start >= self.own_end && span.end > self.own_end
    }

    /// The pieces of the source model's directives, in all arms and in source order.
    pub fn own_spans(&self) -> impl Iterator<Item = Span> {
        let mut spans: Vec<(Model, Span)> = self.scan.directive_spans().chain(self.scan.calls_with_code()).collect();
        spans.sort_by_key(|&(_, span)| span);
        spans.into_iter().filter(|&(model, _)| model == self.from).map(|(_, span)| span)
    }

    /// The directives of one model in all arms, by position. One with an `#if` inside it comes once for each form.
    pub fn directives(&self, model: Model) -> Vec<Located> {
        let all = self.scan.directives_in_all_arms(self.source, self.index.defines(), model);
        all.into_iter().map(|raw| Located::parse(raw, self.language)).collect()
    }

    /// Whether the preprocessor runs on the file, so that it may be given `#if` lines.
    pub fn is_preprocessed(&self) -> bool {
        is_preprocessed((self.index, self.path), self.source, self.language, self.scan)
    }

    /// Whether other files include it.
    pub fn is_header(&self) -> bool {
        let suffix = suffix(self.path);
        suffix.starts_with(['h', 'H', 'i']) || matches!(suffix, "cuh" | "tpp" | "tcc" | "txx")
    }
}

pub fn is_preprocessed((index, path): (&Index, &Path), source: &str, language: Language, scan: &Scan) -> bool {
    let suffix = suffix(path);
    !language.is_fortran()
        || index.preprocesses()
        || suffix.starts_with('F')
        || suffix == "fpp" && !source.contains("#:") && !source.contains("#!")
        || scan.conditionals.iter().any(|it| !it.is_fypp(source))
}

fn suffix(path: &Path) -> &str {
    path.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default()
}
