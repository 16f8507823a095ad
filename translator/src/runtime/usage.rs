//! Where a file names a runtime library, in its own code and in the lines that replace its directives.

use accomp_grammar::scan::PreprocessorKind;
use accomp_grammar::{Model, Span, word_spans};
use accomp_host::facts::Facts;
use accomp_host::text::source::may_mention;
use accomp_mappings::runtime::Side;

use super::audience::Audience;
use super::imports::{self, Import};
use super::names::{Names, Word, is_openmp_name};
use super::source::Source;
use super::tokens::{CodeToken, Tokens};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Options;
use crate::input::builds::{self, Build};
use crate::input::file::File;
use crate::input::guards::{ACC_VERSION, offloading_guard};
use crate::syntax::changes::Change;
use crate::syntax::lines::{CodeKind, Line};

/// Every name, header and module of a library starts with one of these, or with `acc` and one.
const STEMS: [&str; 5] = ["acc_", "omp_", "openacc", "accel", "omp.h"];

/// Whether a file that never spells the source model's sentinel may still have something to translate or report.
pub fn may_concern(bytes: &[u8], from: Model) -> bool {
    from == Model::Acc && ["accomp", "accel"].iter().any(|word| may_mention(bytes, word))
}

/// Whether a file or its changes may name a library. Most do not, and are not read as tokens.
pub fn may_be_in<'c>(file: &File, changes: impl Iterator<Item = &'c Change<'c>>) -> bool {
    let text = file.source.to_ascii_lowercase();
    // The tests of `_OPENACC` are translated with the other guards.
    let is_test = |at: usize| {
        file.scan.preprocessor_line_at(at).is_some_and(|it| matches!(it.kind, PreprocessorKind::Conditional))
    };
    // Names such as `decomp_size` are common.
    let starts_name = |at: usize| !text[..at].ends_with(char::is_alphabetic) || text[..at].ends_with("acc");
    let is_spelt =
        |stem: &&str| memchr::memmem::find_iter(text.as_bytes(), stem).any(|at| starts_name(at) && !is_test(at));
    let mut written = changes.flat_map(|change| &change.lines).flat_map(Line::texts).map(str::to_ascii_lowercase);
    STEMS.iter().any(is_spelt) || written.any(|text| STEMS.iter().any(|stem| text.contains(stem)))
}

pub struct Usage<'a> {
    pub source: Source<'a>,
    pub names: Names,
    pub imports: Vec<Import>,
    /// The libraries' names in the code, by the index of their tokens.
    pub words: Vec<(usize, Word)>,
    /// Without this, the file's own calls stay.
    pub is_whole: bool,
}

/// A library's name in the lines of a change.
pub struct WrittenName {
    /// None for a name that OpenMP's library has to go on providing for the host.
    pub word: Option<Word>,
    pub place: Span,
    /// The builds that compile its line, whatever `#if` is around the change.
    pub audience: Audience,
}

impl<'a> Usage<'a> {
    /// `builds` are those that see the directives. `more_builds` receives those for the names that they do not see.
    pub fn read(
        file: &'a File<'a>,
        options: Options,
        is_whole: bool,
        mut builds: Vec<(&'a Build, Facts<'a>)>,
        more_builds: &'a mut Vec<Build>,
    ) -> Result<Self, Diagnostic> {
        let tokens = Tokens::of_file(file);
        let mut imports = imports::find(file, &tokens);
        let is_old = |import: &Import| (import.library.model == Side::Acc) == (file.from == Model::Acc);
        imports.retain(|import| !is_old(import) || (is_whole && !file.fences.touch(import.span)));
        // A name that is fenced off still needs its library, if the line that gave it that is replaced.
        let counts = |token: &CodeToken| is_whole && (!file.fences.touch(token.span) || imports.iter().any(is_old));
        let find = |token: &CodeToken| Word::find(token.text, file.language).filter(|_| counts(token));
        let words: Vec<(usize, Word)> =
            tokens.list.iter().enumerate().filter_map(|(index, token)| Some((index, find(token)?))).collect();

        let written = words.iter().map(|&(index, _)| tokens.list[index].span).chain(imports.iter().map(|it| it.span));
        let known: Vec<&Build> = builds.iter().map(|(build, _)| *build).collect();
        *more_builds = builds::seeing(file, written.map(|span| span.start), &known)?;
        builds.extend(more_builds.iter().map(|build| (build, build.facts(file))));
        builds.sort_by_key(|(build, _)| build.is_host_only);
        let source = Source { file, tokens, options, builds };
        Ok(Self { names: Names::new(&source, &words), source, imports, words, is_whole })
    }

    /// Gives the libraries' names in a change the target model's spelling, and lists them.
    pub fn respell(&self, change: &mut Change) -> Vec<WrittenName> {
        let (source, anchor) = (&self.source, change.anchor);
        let (mut names, mut is_guarded) = (Vec::new(), false);
        for line in &mut change.lines {
            if let Line::Preprocessor(text) = line {
                is_guarded = *text == offloading_guard() || (is_guarded && text != "#endif");
            }
            // A host directive that is copied into an arm of an `#if` stays as it is, like any other of the host's.
            let is_copy = matches!(line, Line::Preprocessor(_)) && source.to() == Side::Acc;
            let audience = match (&line, source.to()) {
                _ if is_copy => Audience::Flagged,
                _ if source.options.keeps_source => Audience::All,
                (line, _) if line.is(CodeKind::OnlyOpenmp) => Audience::Flagged,
                (Line::Code { .. }, _) if !is_guarded => Audience::All,
                (Line::Code { .. }, _) | (_, Side::Acc) => Audience::Offloading,
                (_, Side::Omp) => Audience::Flagged,
            };
            for text in line.texts_mut() {
                let found = self.respell_text(text, anchor.offset(), is_copy);
                names.extend(found.into_iter().map(|word| WrittenName { word, place: anchor.span(), audience }));
            }
        }
        names
    }

    fn respell_text(&self, text: &mut String, offset: usize, is_copy: bool) -> Vec<Option<Word>> {
        let (source, language) = (&self.source, self.source.file.language);
        let is_declared =
            |name: &str| source.facts_at(offset).is_some_and(|it| it.variable(name, offset).declared_at.is_some());
        let (mut found, mut new, mut copied) = (Vec::new(), String::new(), 0);
        for span in word_spans(text) {
            let spelling = span.of(text);
            let word = Word::find(spelling, language);
            if source.to() == Side::Acc && is_openmp_name(spelling, language) && (word.is_none() || is_copy) {
                found.extend((!is_declared(spelling)).then_some(None));
                continue;
            }
            let word = word.filter(|&it| !self.names.is_own(source, it, offset));
            found.extend(word.map(Some));
            let respelt = match word {
                Some(word) if word.is_refused(source) => continue,
                Some(word) => word.respelt(spelling, source.to()),
                None if spelling == Model::Acc.guard() && source.to() == Side::Omp => ACC_VERSION.to_owned(),
                None => continue,
            };
            new.extend([&text[copied..span.start], &respelt]);
            copied = span.end;
        }
        text.replace_range(..copied, &new);
        found
    }
}

#[test]
fn every_name_header_and_module_has_a_stem() {
    use accomp_mappings::runtime::{Library, Name};

    let files = Library::all().iter().flat_map(|it| it.headers.iter().chain(&it.modules)).map(String::as_str);
    for name in Name::all().map(|it| it.text).chain(files) {
        assert!(STEMS.iter().any(|stem| name.starts_with(stem) || name.starts_with(&format!("acc{stem}"))), "{name}");
    }
}
