//! A macro with code is written out at each use, so that each is judged in its place. If all the uses then want the same
//! directives, those go into the definition, and the uses get their old spelling back.

use std::collections::BTreeMap;

use accomp_grammar::scan::{Carrier, Placement, PreprocessorKind, RawDirective, scan};
use accomp_grammar::{Configuration, Span, words};
use accomp_host::text::stretches::Stretches;

use crate::base::edit::{self, Edit};
use crate::input::file::File;
use crate::input::regions::Located;
use crate::input::respelling::{Respelling, Role};

/// The edits with none in a use, or None if some use needs its own.
pub fn moved_to_definitions(file: &File, respelling: &Respelling, edits: &[Edit]) -> Option<Vec<Edit>> {
    let uses = Stretches::new(respelling.changes.iter().filter(|it| it.role == Role::Code).map(|it| it.new));
    let is_private = !file.is_header() && file.index.fragments_in(file.path).is_empty();
    if file.language.is_fortran() || !is_private || !edits.iter().any(|it| uses.overlap(it.span)) {
        return None;
    }
    let all = file.scan.directives_in_all_arms(file.source, file.index.defines(), file.from);
    let (mut edits, mut wanted) = (edits.to_vec(), BTreeMap::new());
    for raw in all.iter().filter(|it| it.placement == Placement::Code && uses.overlap(it.span)) {
        let text = result(file, raw, Vec::from_iter(edits.extract_if(.., |it| it.span.overlaps(raw.span))))?;
        let is_same = *wanted.entry(raw.text.as_str()).or_insert_with(|| text.clone()) == text;
        if !is_same || raw.carrier != Carrier::Operator || text.contains('\n') || text.starts_with('#') {
            return None;
        }
    }
    let is_served_as_it_is = |it: &RawDirective| {
        matches!(it.placement, Placement::Expansion { .. }) && wanted.contains_key(it.text.as_str())
    };
    let touches_use = |it: &Edit| {
        uses.overlap(it.span) || it.span.is_empty() && uses.around(it.span.start.saturating_sub(1)).is_some()
    };
    if edits.iter().any(touches_use) || all.iter().any(is_served_as_it_is) {
        return None;
    }

    let definitions = || all.iter().filter(|it| it.placement == Placement::Definition && !file.is_borrowed(it.span));
    for (old, new) in wanted {
        definitions().find(|it| it.text.as_str() == old)?;
        for raw in definitions().filter(|it| it.text.as_str() == old) {
            let own = Vec::from_iter(edits.extract_if(.., |it| it.span.overlaps(raw.span)));
            if result(file, raw, own.clone()).as_ref() == Some(&new) {
                edits.extend(own);
            } else if names_no_argument(file, raw, &new) {
                edits.push(Edit { span: raw.span, text: new.clone() });
            } else {
                return None;
            }
        }
    }
    Some(edits)
}

/// What edits make of an operator. None if they change code beside it.
fn result(file: &File, raw: &RawDirective, edits: Vec<Edit>) -> Option<String> {
    let whole = edits.iter().fold(raw.span, |whole, it| whole.to(it.span));
    let around = [Span::new(whole.start, raw.span.start), Span::new(raw.span.end, whole.end)];
    let is_blank = |text: &str| text.trim_matches(|it: char| it.is_whitespace() || it == '\\').is_empty();
    let text = edit::apply_within(file.source, whole, edits).ok()?;
    around
        .iter()
        .all(|it| is_blank(it.of(file.source)))
        .then(|| if is_blank(&text) { String::new() } else { text.trim().to_owned() })
}

/// Whether each variable that a translation names is spelt by the macro's own body, and so is the same in every use.
fn names_no_argument(file: &File, raw: &RawDirective, translation: &str) -> bool {
    let Some(PreprocessorKind::Define(define)) = file.scan.preprocessor_line_at(raw.span.start).map(|it| &it.kind)
    else {
        return false;
    };
    let is_own = |name: &str| define.parameter(name).is_none() && words(define.body.as_str()).any(|it| it == name);
    let directives = scan(translation, file.language).directives(translation, &Configuration::default());
    let parsed = Vec::from_iter(directives.into_iter().map(|it| Located::parse(it, file.language)));
    let mut variables = parsed.iter().flat_map(|it| &it.syntax.clauses).flat_map(|it| it.variables());
    variables.all(|it| words(&it.text.text).all(|word| word.starts_with(char::is_numeric) || is_own(word)))
}
