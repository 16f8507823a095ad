//! A file's text, scanned: the start of every command.

use accomp_grammar::scan::{Scan, scan};
use accomp_grammar::{Language, Model, Span};
use accomp_host::index::Index;
use accomp_host::text::source::{self, Encoding};
use accomp_host::text::wrappers::seems_to_have_wrappers;
use accomp_mappings::Code;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::translation::{Input, Translation};
use crate::input::fences::Fences;
use crate::input::file::File;

pub struct Document<'a> {
    input: Input<'a>,
    pub text: String,
    pub scan: Scan,
    pub fences: Fences,
    own_end: usize,
}

impl<'a> Document<'a> {
    pub fn new(input: Input<'a>, text: String) -> Self {
        let scan = scan(&text, input.language);
        Self::scanned(input, text, scan)
    }

    pub fn scanned(input: Input<'a>, text: String, scan: Scan) -> Self {
        Self { input, fences: Fences::read(&text, input.language, &scan), own_end: text.len(), text, scan }
    }

    /// Another text of the same file, with the definitions that it borrows after it.
    pub fn with_borrowed(&self, mut text: String, definitions: &str) -> Self {
        text.extend((!definitions.is_empty() && !text.ends_with('\n')).then_some('\n'));
        Self { own_end: text.len(), ..Self::new(self.input, text + definitions) }
    }

    pub fn language(&self) -> Language {
        self.input.language
    }

    /// The file as the directives of one model see it.
    pub fn file<'f>(&'f self, from: Model, index: &'f Index<'f>) -> File<'f> {
        let Input { path, language, .. } = self.input;
        let Self { text, scan, fences, own_end, .. } = self;
        File { path, source: text, language, scan, fences, from, index, own_end: *own_end }
    }
}

/// The error is the whole result for a file that is refused as it stands.
pub fn decode(input: Input) -> Result<(String, Encoding), Box<Translation>> {
    let refusal = |error, text| Box::new(Translation { diagnostics: vec![error], text, ..Translation::default() });
    check_encoding(input).map_err(|error| refusal(error, String::new()))?;
    let (text, encoding) = source::decode(input.bytes);
    match limits::check_text(&text, input.language) {
        Ok(()) => Ok((text, encoding)),
        Err(error) => Err(refusal(error, text)),
    }
}

fn check_encoding(input: Input) -> Result<(), Diagnostic> {
    let unreadable = |message: &str| Diagnostic::new(Code::UnreadableEncoding, Span::at(0), message);
    if let Some(encoding) = source::wide_encoding(input.bytes) {
        return Err(unreadable(&format!("the file is in {encoding}")));
    }
    if source::has_old_mac_lines(input.bytes) {
        let error = unreadable("the lines of the file end in a lone carriage return");
        return Err(error.with_help("save the file with the line ends of Unix or Windows"));
    }
    if source::is_binary(input.bytes) {
        let error = unreadable("the file is not text: more than 1 in 20 of its bytes are control characters");
        return Err(error.with_help("leave it out with `--exclude`"));
    }
    Ok(())
}

/// Whether any command could have work in a file. Most files need no closer look.
pub fn may_have_directives(bytes: &[u8]) -> bool {
    source::wide_encoding(bytes).is_some()
        || ["acc", "omp"].into_iter().any(|word| source::may_mention(bytes, word))
        || seems_to_have_wrappers(bytes, false)
}
