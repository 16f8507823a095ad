//! Which words of a file are a runtime library's names, and which are the program's own.

use accomp_grammar::scan::PreprocessorKind;
use accomp_grammar::{Language, Span};
use accomp_host::tree::symbols::{Class, Storage, Type};
use accomp_mappings::runtime::{Name, Side};
use foldhash::{HashMap, HashSet};

use super::source::Source;
use super::stubs;

/// What makes the name of an OpenMP routine that of its stand-in.
const STAND_IN_PREFIX: &str = "acc";

/// What takes the place of `acc_` in the routines that count their references in the support file.
const COUNTED_PREFIX: &str = "accomp_counted_";

/// A word that the table knows.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub name: Name,
    /// It is spelt with [`STAND_IN_PREFIX`] or [`COUNTED_PREFIX`].
    pub is_stand_in: bool,
}

impl Word {
    pub fn find(text: &str, language: Language) -> Option<Self> {
        let key = Some(text).filter(|text| text.starts_with(['a', 'A', 'o', 'O'])).map(|text| language.key(text))?;
        if let Some(name) = Name::find(&key) {
            return Some(Self { name, is_stand_in: false });
        }
        if let Some(action) = key.strip_prefix(COUNTED_PREFIX) {
            return Some(Self { name: Name::find(&format!("acc_{action}"))?, is_stand_in: true });
        }
        let name = Name::find(key.strip_prefix(STAND_IN_PREFIX)?)?;
        (name.group.model == Some(Side::Omp)).then_some(Self { name, is_stand_in: true })
    }

    /// How `text`, which is this word, is spelt in the model `to`.
    pub fn respelt(self, text: &str, to: Side) -> String {
        match (self.name.group.model, self.is_stand_in, to) {
            (Some(Side::Omp), true, Side::Omp) => text.get(STAND_IN_PREFIX.len()..).unwrap_or(text).to_owned(),
            (Some(Side::Omp), false, Side::Acc) if text.starts_with('O') => STAND_IN_PREFIX.to_uppercase() + text,
            (Some(Side::Omp), false, Side::Acc) => format!("{STAND_IN_PREFIX}{text}"),
            (Some(Side::Acc), true, Side::Acc) => in_case_of(text, self.name.text),
            _ => text.to_owned(),
        }
    }

    /// How `text`, which is this routine of OpenACC's, is spelt where the support file counts its references.
    pub fn counted(self, text: &str) -> String {
        in_case_of(text, &self.name.text.replacen("acc_", COUNTED_PREFIX, 1))
    }

    /// Whether it has no translation.
    pub fn is_refused(self, source: &Source) -> bool {
        self.name.group.model != Some(source.to())
            && (self.name.group.vendor.is_some() || self.name.missing(source.is_fortran()).is_some())
    }
}

fn in_case_of(model: &str, name: &str) -> String {
    if model.starts_with(char::is_uppercase) { name.to_uppercase() } else { name.to_owned() }
}

/// Whether a word looks like a name of OpenMP's library. The table has only those that are about devices.
pub fn is_openmp_name(text: &str, language: Language) -> bool {
    let key = language.key(text);
    key.starts_with("omp_") || key == "openmp_version"
}

/// What a token that spells a [`Word`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// The program itself declares the library's routine here.
    Declaration,
    Own,
}

pub struct Names {
    /// The names that the file's code has somewhere, and the routines that it calls.
    spelt: HashSet<&'static str>,
    called: HashSet<&'static str>,
    /// The places where the file defines a macro or a procedure of a library's name.
    definitions: HashMap<&'static str, Vec<usize>>,
    /// A header serves the file's calls in a build without the library. Under `--keep`, that build sees the source.
    pub has_stub_header: bool,
}

impl Names {
    /// `words` are by the index of their tokens.
    pub fn new(source: &Source, words: &[(usize, Word)]) -> Self {
        let called = words.iter().filter(|(index, _)| is_call(source, *index)).map(|(_, word)| word.name.text);
        let macros = source.file.scan.preprocessor.iter().filter_map(|line| match &line.kind {
            PreprocessorKind::Define(define) => Some((Word::find(&define.name.text, source.file.language)?, line.span)),
            _ => None,
        });
        let procedures = words.iter().map(|&(index, word)| (word, source.tokens.span(index..index + 1)));
        let procedures = procedures.filter(|(_, span)| {
            source.facts_at(span.start).is_some_and(|facts| {
                let symbol = facts.variable(span.of(facts.source), span.start).symbol.clone();
                symbol.is_some_and(|symbol| symbol.name.span == *span && facts.definition(&symbol).is_some())
            })
        });
        let mut definitions: HashMap<_, Vec<_>> = HashMap::default();
        for (word, span) in macros.chain(procedures) {
            definitions.entry(word.name.text).or_default().push(span.start);
        }
        let spelt = words.iter().map(|(_, word)| word.name.text).collect();
        let may_have_header = !(words.is_empty() || source.is_fortran() || source.options.keeps_source);
        let has_stub_header = may_have_header && stubs::are_included(source.file);
        Self { spelt, called: called.collect(), definitions, has_stub_header }
    }

    /// Whether some build has a definition of its own, as for when the model is turned off.
    pub fn has_stub(&self, word: Word) -> bool {
        self.definitions.contains_key(word.name.text)
    }

    pub fn role(&self, source: &Source, index: usize, word: Word) -> Role {
        let span = source.tokens.span(index..index + 1);
        if is_member(source, index) || self.is_own(source, word, span.start) {
            Role::Own
        } else if word.name.is_routine && is_declaration(source, index) {
            Role::Declaration
        } else {
            Role::Use
        }
    }

    /// Whether the program gives the word a meaning of its own at `offset`.
    pub fn is_own(&self, source: &Source, word: Word, offset: usize) -> bool {
        // Once the program is translated, a support library declares these.
        if word.is_stand_in || word.name.group.model.is_none_or(|model| model == source.to()) {
            return false;
        }
        let Some((build, facts)) = source.build_at(offset) else { return false };
        let name = word.name.text;
        let is_macro = |at: &usize| {
            *at < offset && build.configuration.is_active(*at) && source.file.scan.preprocessor_line_at(*at).is_some()
        };
        if self.definitions.get(name).is_some_and(|places| places.iter().any(is_macro)) {
            return true;
        }
        let variable = facts.variable(name, offset);
        let Some(symbol) = &variable.symbol else { return false };
        let sees_support =
            || facts.variable("accomp_slot", offset).symbol.as_ref().is_some_and(|it| !it.type_text.is_empty());
        match &symbol.class {
            _ if matches!(symbol.storage, Storage::Parameter(_)) && variable.declared_at.is_some() => true,
            // Where the support library is in sight, the definition is that library's.
            Class::Procedure(_) => facts.callee(name, offset).is_defined && (self.has_stub(word) || !sees_support()),
            // A header that declares the same constants is the library's.
            Class::Constant => variable.declared_at.is_some(),
            // Fortran's implicit typing makes a variable of any name that is asked about.
            Class::Variable if source.is_fortran() && !self.spelt.contains(name) => false,
            Class::Variable if source.is_fortran() && word.name.is_routine => {
                !self.called.contains(name) || matches!(symbol.ty, Type::Array { .. } | Type::Character)
            }
            Class::Variable | Class::Alias(_) => true,
        }
    }
}

fn is_declaration(source: &Source, index: usize) -> bool {
    let (tokens, offset) = (&source.tokens, source.tokens.span(index..index + 1).start);
    let Some(facts) = source.facts_at(offset) else { return false };
    if facts.variable(tokens.text(index), offset).declared_at.is_none() {
        return false;
    }
    if !source.is_fortran() {
        return prototype(source, index).is_some();
    }
    let is_specification = facts.procedure_at(offset).is_none_or(|it| offset < it.specification_end);
    is_specification && source.file.scan.preprocessor_line_at(offset).is_none()
}

fn is_call(source: &Source, index: usize) -> bool {
    source.tokens.text(index + 1) == "(" || source.tokens.is(index.wrapping_sub(1), "call")
}

fn is_member(source: &Source, index: usize) -> bool {
    let tokens = &source.tokens;
    match tokens.before(index) {
        "%" => source.is_fortran(),
        "." | "->" => !source.is_fortran(),
        "::" if !source.is_fortran() => {
            let scope = tokens.list.get(index.wrapping_sub(2));
            scope.is_some_and(|it| (it.is_name || it.text == ">") && it.span.end == tokens.span(index - 1..index).start)
        }
        _ => false,
    }
}

/// The C prototype whose name is at `index`, from its type to its semicolon.
pub fn prototype(source: &Source, index: usize) -> Option<Span> {
    const MOST_SPECIFIERS: usize = 8;
    let tokens = &source.tokens;
    let starts = |&at: &usize| tokens.list[at].is_first || matches!(tokens.before(at), ";" | "{" | "}");
    let start = (index.saturating_sub(MOST_SPECIFIERS)..=index).rev().find(starts)?;
    let specifiers = &tokens.list[start..index];
    let is_type = specifiers.iter().all(|it| it.is_name || matches!(it.text, "*" | "\"C\""));
    let has_type = specifiers.first().is_some_and(|it| !matches!(it.text, "return" | "else" | "do" | "*"));
    if !is_type || !has_type || tokens.text(index + 1) != "(" {
        return None;
    }
    let end = (index..tokens.list.len()).find(|&at| matches!(tokens.text(at), ";" | "{"))?;
    (tokens.text(end) == ";").then(|| tokens.span(start..end + 1))
}
