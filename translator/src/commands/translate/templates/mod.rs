//! Translates a fypp template: what it gives is translated, and the changes are taken back to its lines.
//!
//! ```text
//! template → sheet → translation → attempt → fold → edits
//! ```

mod account;
mod attempt;
mod fold;
mod sheet;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

use accomp_grammar::Span;
use accomp_host::index::Index;
use accomp_host::template::{Template, is_template};
use accomp_mappings::Code;

use crate::base::diagnostic::{self, Diagnostic};
use crate::base::edit;
use crate::base::options::Options;
use crate::base::translation::{Input, Translation};
use crate::input::document;
use account::Account;
use attempt::Attempt;
use fold::{Folder, Run};
use sheet::Sheet;

/// Each round refuses the regions whose changes the last one could not take back.
const MAX_ROUNDS: usize = 4;

pub fn concerns(input: Input, index: &Index) -> bool {
    input.language.is_fortran()
        && (is_template(input.bytes)
            || document::may_have_directives(input.bytes) && !index.template_users(input.path).is_empty())
}

/// `translate` is for a file that is no template.
pub fn translate(
    input: Input,
    options: Options,
    index: &Index,
    translate: &dyn Fn(Input) -> Translation,
) -> Translation {
    let (text, encoding) = match document::decode(input) {
        Ok(decoded) => decoded,
        Err(refusal) => return *refusal,
    };
    let template = Arc::new(Template::new(input.path.to_owned(), text));
    let run = Run { language: input.language, options, index, translate };
    let mut account = Account::new(&template, options.from);
    let output = translated(&template, run, &mut account);
    let output = output.map_err(|error| account.refuse_all(error)).ok().filter(|it| *it != template.text);
    Translation { output: output.map(|it| encoding.encode(&it)), ..account.close() }
}

fn translated(template: &Arc<Template>, run: Run, account: &mut Account) -> Result<String, Diagnostic> {
    if let Some(line) = template.flaw.filter(|_| document::may_have_directives(template.text.as_bytes())) {
        return Err(
            Diagnostic::new(Code::TemplateText, line, "this line pairs with no other").with_help("mend the template")
        );
    }
    let folder = Folder::new(run, template);
    let mut edits = Vec::new();
    if let Some(first) = folder.own_attempt() {
        edits = settle(&folder, first, &|_| true, account)?;
    }
    let (shared, reached) = folder.shared_lines(account);
    edits.extend(shared);

    let is_left = |line: &Span| account.is_directive(*line) && !reached.contains(line);
    let left = Vec::from_iter(template.lines().into_iter().filter(is_left));
    if !left.is_empty() {
        let spare = Arc::new(Attempt::new(Sheet::of(template, run.index, &left), run));
        account.go_on_with_unreached(&reached);
        edits.extend(settle(&folder, spare, &|line| !reached.contains(&line), account)?);
    }
    edit::apply(&template.text, edits).map_err(|span| Diagnostic::new(Code::NoRoom, span, "two changes overlap here"))
}

/// The edits to those lines outside all macros that `is_wanted`.
fn settle(
    folder: &Folder,
    mut attempt: Arc<Attempt>,
    is_wanted: &dyn Fn(Span) -> bool,
    account: &mut Account,
) -> Result<Vec<edit::Edit>, Diagnostic> {
    let mut failed = BTreeSet::new();
    for _ in 0..MAX_ROUNDS {
        attempt.flaw.clone().map_or(Ok(()), Err)?;
        match folder.own_lines(&attempt, is_wanted) {
            Ok(edits) => {
                account.add(&attempt.sheet, &attempt.translation);
                return Ok(edits);
            }
            Err(rows) => failed = rows,
        }
        attempt = Arc::new(attempt.again_without(&failed, folder.run));
    }
    let place = failed.first().map(|&row| attempt.sheet.own_line(row)).unwrap_or_default();
    Err(Diagnostic::new(Code::TemplateText, place, attempt::NO_ONE_TEXT))
}

/// What a command that changes nothing finds in all that a template gives.
pub fn examine(input: Input, index: &Index, examine: &dyn Fn(Input) -> Translation) -> Translation {
    let template = match document::decode(input) {
        Ok((text, _)) => Arc::new(Template::new(input.path.to_owned(), text)),
        Err(refusal) => return *refusal,
    };
    if !index.template_users(input.path).is_empty() {
        return Translation::default();
    }
    let sheet = Sheet::of(&template, index, &[]);
    let found = examine(Input { bytes: sheet.text.as_bytes(), ..input });
    let mut diagnostics = Vec::from_iter(found.diagnostics.iter().map(|it| sheet.traced(it)));
    diagnostic::tidy(&mut diagnostics);
    Translation {
        text: if diagnostics.is_empty() { String::new() } else { template.text.clone() },
        diagnostics,
        ..found
    }
}
