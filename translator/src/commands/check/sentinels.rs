//! Lines that would be directives, had their sentinel not been forgotten or mistyped.

use accomp_grammar::scan::physical_lines;
use accomp_grammar::{LogicalText, Span, parse};
use accomp_mappings::Code;

use crate::base::diagnostic::{Diagnostic, Fix};
use crate::base::edit::Edit;
use crate::input::file::File;

/// A comment such as `! $acc loop` or `!acc loop` is how many switch a directive off, so it does not count.
pub fn missing_sentinels(file: &File) -> Vec<Diagnostic> {
    let sentinel = file.from.sentinel();
    let comment = if file.language.is_fortran() { "!" } else { "//" };
    let find = |line: Span| {
        let text = line.of(file.source).trim_start();
        let rest = match file.language.is_fortran() {
            true => text.strip_prefix("!$ ")?,
            false => text.strip_prefix('#')?.trim_start().strip_prefix("pragma ")?,
        };
        let (start, rest) = (line.end - rest.trim_start().len(), rest.split(comment).next()?.trim());
        // `!$ acc loop` has the sentinel, and a blank too many.
        let apart =
            rest.get(..4).filter(|it| file.language.is_fortran() && it.eq_ignore_ascii_case(&format!("{sentinel} ")));
        let words = if file.language.is_fortran() { rest.get(apart?.len()..)? } else { rest };
        let directive = parse(&LogicalText::unspelt(words), file.from, file.language).ok()?;
        // Other compilers have a `#pragma simd`, a `#pragma parallel` and a `#pragma loop(...)` of their own.
        let is_known = directive.leaves.iter().all(|it| !it.is_opaque());
        let is_foreign = apart.is_none()
            && (words.starts_with("simd") || directive.leaves.len() == 1 && directive.clauses.is_empty());
        let edit = match apart {
            Some(_) => Edit { span: Span::new(line.end - text.len() + 2, start), text: String::new() },
            None => Edit { span: Span::at(start), text: format!("{sentinel} ") },
        };
        let message = format!("this line lacks the sentinel of {}, so compilers skip it", file.from.name());
        let fix = Some(Fix { title: "write the sentinel".to_owned(), edits: vec![edit] });
        (is_known && !is_foreign)
            .then(|| super::finding(Code::MissingSentinel, Span::new(start, start + rest.len()), message, fix))
    };
    physical_lines(file.source).filter_map(find).collect()
}
