//! The definitions of the macros that a file can see, in every arm of each `#if`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_grammar::preprocess::Define;
use accomp_grammar::scan::{ArmId, Conditional, PreprocessorKind, Scan, Test, scan};
use accomp_grammar::{Language, Model, Span, words};
use accomp_host::index::Index;
use foldhash::{HashMap, HashSet};

use crate::input::guards::{HOST_MACRO, condition};

/// The language that a file is read in, and the model that is translated away.
pub type Reading = (Language, Model);

#[derive(Clone)]
pub struct Definition {
    pub define: Define,
    /// The whole `#define`.
    pub line: String,
    /// The arms around it, outermost first.
    arms: Vec<Arm>,
}

/// An arm of an `#if` that is no include guard.
#[derive(Clone)]
pub struct Arm {
    /// The lines from the `#if` to that of the arm.
    pub lines: Vec<String>,
    /// The conditional asks only which model is turned on.
    pub is_about_models: bool,
    body: Span,
}

/// What one file defines and includes.
#[derive(Default)]
pub struct Header {
    definitions: Vec<Definition>,
    /// Each with the arms that choose it over another.
    includes: Vec<(PathBuf, Vec<Arm>)>,
    pub may_define_directive: bool,
}

/// A header, as one file comes to see it.
pub struct Inclusion {
    pub path: PathBuf,
    pub header: Arc<Header>,
    arms: Vec<Arm>,
}

/// A definition, and the header that it is from unless it is the file's own.
#[derive(Clone, Copy)]
pub struct Known<'d> {
    pub definition: &'d Definition,
    pub lender: Option<&'d Inclusion>,
}

pub struct Definitions {
    own: Header,
    pub headers: Vec<Inclusion>,
    /// For each name, the places of the header and of the definition in it. Those of the file itself come last.
    by_name: HashMap<String, Vec<(Option<usize>, usize)>>,
}

impl Header {
    fn read(index: &Index, path: &Path, source: &str, scan: &Scan) -> Self {
        let arms = |offset: usize, is_wanted: fn(&Conditional) -> bool| {
            let around = scan.arms_around(offset).filter(|arm| is_wanted(&scan.conditionals[arm.conditional]));
            let mut arms = Vec::from_iter(around.filter_map(|arm| Arm::of(source, scan, arm)));
            arms.reverse();
            arms
        };
        let mut header = Self::default();
        for line in &scan.preprocessor {
            match &line.kind {
                PreprocessorKind::Define(define) => {
                    header.may_define_directive |= spells_directive(define);
                    let (text, arms) = (line.span.of(source).to_owned(), arms(line.span.start, |_| true));
                    header.definitions.push(Definition { define: define.clone(), line: text, arms });
                }
                PreprocessorKind::Include { name, .. } => {
                    let found = index.find_include(path, &name.text);
                    header.includes.extend(found.map(|it| (it, arms(line.span.start, |it| it.arms.len() > 1))));
                }
                _ => {}
            }
        }
        header
    }

    pub fn of(index: &Index, path: &Path, (language, model): Reading) -> Arc<Self> {
        index.digest((path.to_owned(), language, model), || {
            let original = index.original(path, language, model);
            original.map(|it| Self::read(index, path, &it.source, &it.scan)).unwrap_or_default()
        })
    }
}

impl Arm {
    fn of(source: &str, scan: &Scan, id: ArmId) -> Option<Self> {
        let conditional = &scan.conditionals[id.conditional];
        let lines = conditional.arms[..=id.arm].iter().map(|arm| arm.line.of(source).to_owned());
        (!is_include_guard(scan, conditional)).then(|| Self {
            lines: lines.collect(),
            is_about_models: is_about_models(conditional),
            body: conditional.arms[id.arm].body,
        })
    }
}

/// Whether a conditional asks only which model is turned on.
pub fn is_about_models(conditional: &Conditional) -> bool {
    let names = ["defined", HOST_MACRO, Model::Acc.guard(), Model::Omp.guard()];
    let mut tests = conditional.arms.iter().filter_map(|arm| condition(&arm.test));
    tests.all(|test| words(&test).all(|word| names.contains(&word)))
}

fn is_include_guard(scan: &Scan, conditional: &Conditional) -> bool {
    let [arm] = &conditional.arms[..] else { return false };
    let next = scan.preprocessor.get(scan.preprocessor.partition_point(|line| line.span.start < arm.body.start));
    let Some(PreprocessorKind::Define(define)) = next.map(|line| &line.kind) else { return false };
    match &arm.test {
        Test::Undefined(name) => name.text == define.name.text,
        Test::Expression(test) => {
            test.as_str().starts_with('!') && words(test.as_str()).eq(["defined", define.name.text.as_str()])
        }
        Test::Defined(_) | Test::Else => false,
    }
}

/// Whether a macro's body has a `_Pragma`, a call of what may be one, or a sentinel of Fortran.
pub fn spells_directive(define: &Define) -> bool {
    let body = define.body.as_str().to_ascii_lowercase();
    ["pragma", "$acc", "$omp"].iter().any(|word| body.contains(word))
}

/// The headers that some included files lead to. A fragment also sees what its includers see.
pub fn headers_of(
    index: &Index,
    path: &Path,
    mut pending: Vec<(PathBuf, Vec<Arm>)>,
    reading: Reading,
) -> Vec<Inclusion> {
    if index.is_fragment(path) {
        pending.splice(..0, index.includers(path).into_iter().map(|(includer, _)| (includer, Vec::new())));
    }
    pending.reverse();
    let (mut seen, mut headers) = (HashSet::from_iter([path.to_owned()]), Vec::new());
    while let Some((path, arms)) = pending.pop() {
        if seen.insert(path.clone()) {
            let header = Header::of(index, &path, reading);
            let inner = header.includes.iter().rev();
            pending.extend(inner.map(|(path, more)| (path.clone(), [&arms[..], more].concat())));
            headers.push(Inclusion { path, header, arms });
        }
    }
    headers
}

impl Definitions {
    pub fn seen_by(index: &Index, path: &Path, source: &str, reading: Reading) -> Self {
        let own = Header::read(index, path, source, &scan(source, reading.0));
        let headers = headers_of(index, path, own.includes.clone(), reading);
        let mut by_name: HashMap<String, Vec<_>> = HashMap::default();
        let others = headers.iter().enumerate().map(|(place, it)| (Some(place), &*it.header));
        for (place, header) in others.chain([(None, &own)]) {
            for (number, definition) in header.definitions.iter().enumerate() {
                by_name.entry(definition.define.name.text.clone()).or_default().push((place, number));
            }
        }
        Self { own, headers, by_name }
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = Known<'_>> {
        self.by_name.get(name).into_iter().flatten().map(|&(place, number)| {
            let lender = place.map(|place| &self.headers[place]);
            Known { definition: &lender.map_or(&self.own, |it| &it.header).definitions[number], lender }
        })
    }

    /// The macros that a text names, and those that their bodies name. Each comes once.
    pub fn reached_from<'t>(&'t self, text: &'t str) -> Vec<&'t str> {
        let (mut pending, mut seen, mut names) = (vec![text], HashSet::default(), Vec::new());
        while let Some(text) = pending.pop() {
            for name in words(text).filter(|&word| self.by_name.contains_key(word) && seen.insert(word)) {
                pending.extend(self.named(name).map(|it| it.definition.define.body.as_str()));
                names.push(name);
            }
        }
        names
    }

    /// Whether some definition of a macro leads to a directive.
    pub fn leads_to_directive(&self, name: &str) -> bool {
        let mut reached = self.reached_from(name).into_iter().flat_map(|name| self.named(name));
        reached.any(|it| spells_directive(&it.definition.define))
    }
}

impl<'d> Known<'d> {
    /// The arms that a build must take to see it, outermost first, without those that also hold a use at `offset`.
    pub fn arms(self, offset: usize) -> impl Iterator<Item = &'d Arm> {
        let own = self.definition.arms.iter().filter(move |arm| self.lender.is_some() || !arm.body.holds(offset));
        self.lender.into_iter().flat_map(|it| &it.arms).chain(own)
    }
}
