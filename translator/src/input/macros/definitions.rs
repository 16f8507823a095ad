//! The definitions of the macros that a file can see, in every arm of each `#if`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_grammar::preprocess::Define;
use accomp_grammar::scan::{ArmId, Conditional, PreprocessorKind, Scan, scan};
use accomp_grammar::{Language, Model, Span, words};
use accomp_host::index::Index;
use accomp_host::text::language::is_header_path;
use foldhash::{HashMap, HashSet};

use crate::input::arms::is_include_guard;
use crate::input::file::File;
use crate::input::guards::{HOST_MACRO, condition, tests};

/// The language that a file is read in, and the model that is translated away.
pub type Reading = (Language, Model);

#[derive(Clone)]
pub struct Definition {
    pub define: Define,
    /// The whole `#define`.
    pub line: String,
    /// The arms around it, outermost first.
    arms: Vec<Arm>,
    /// The line is an `#undef`.
    pub undefines: bool,
    /// It stands under an `#ifndef` of its own name, so any other definition wins.
    is_default: bool,
}

impl Definition {
    /// What two definitions that mean the same have in common.
    pub fn spelling(&self) -> (&Option<Vec<String>>, &str) {
        (&self.define.parameters, self.define.body.as_str())
    }

    pub fn is_conditional(&self) -> bool {
        !self.arms.is_empty()
    }
}

/// An arm of an `#if` that is no include guard.
#[derive(Clone)]
pub struct Arm {
    /// The lines from the `#if` to that of the arm.
    pub lines: Vec<String>,
    /// The tests in those lines.
    pub tests: Vec<Option<String>>,
    file: Arc<Path>,
    body: Span,
    /// That of the `#if`.
    start: usize,
    /// That of the `#endif`.
    pub end: usize,
    /// If the conditional tests for a model: those whose device code its other arms may hold.
    rivals: Vec<Model>,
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
    path: PathBuf,
    own: Header,
    pub headers: Vec<Inclusion>,
    /// For each name, the places of the header and of the definition in it. A later one overrides an earlier one.
    by_name: HashMap<String, Vec<(Option<usize>, usize)>>,
    /// The macros that reach each feature, which an expansion asks for at each word.
    reached: RefCell<HashMap<Feature, HashSet<String>>>,
}

/// What the body of a macro may have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Directive,
    DirectiveOrString,
    Sentinel,
    Comment,
}

impl Feature {
    fn is_in(self, define: &Define) -> bool {
        let body = define.body.as_str();
        match self {
            Self::Directive => spells_directive(define),
            Self::DirectiveOrString => {
                spells_directive(define) || body.starts_with('"') || body.replace("##", "").contains('#')
            }
            Self::Sentinel => words(body).any(is_sentinel),
            Self::Comment => body.starts_with('!'),
        }
    }
}

impl Header {
    fn read(index: &Index, path: &Path, source: &str, scan: &Scan) -> Self {
        let arms = |offset: usize, is_wanted: fn(&Conditional) -> bool| {
            let around = scan.arms_around(offset).filter(|arm| is_wanted(&scan.conditionals[arm.conditional]));
            let mut arms = Vec::from_iter(around.filter_map(|arm| Arm::of(path, source, scan, arm)));
            arms.reverse();
            arms
        };
        let mut header = Self::default();
        for line in &scan.preprocessor {
            let definition = |define: Define, undefines| {
                let (start, unless) = (line.span.start, format!("!defined{}", define.name.text));
                let test =
                    scan.arm_at(start).and_then(|it| condition(&scan.conditionals[it.conditional].arms[it.arm].test));
                let is_default = test.is_some_and(|it| it.replace([' ', '(', ')'], "") == unless);
                let (line, arms) = (line.span.of(source).to_owned(), arms(start, |_| true));
                Definition { define, line, arms, undefines, is_default }
            };
            match &line.kind {
                PreprocessorKind::Define(define) => {
                    header.may_define_directive |= spells_directive(define);
                    header.definitions.push(definition(define.clone(), false));
                }
                PreprocessorKind::Undefine(name) => {
                    header.definitions.push(definition(Define { name: name.clone(), ..Define::given("", "") }, true));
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
            let original = index.as_written(path, language, model);
            original.map(|it| Self::read(index, path, &it.source, &it.scan)).unwrap_or_default()
        })
    }
}

impl Arm {
    pub fn holds_all<'d>(&self, mut definitions: impl Iterator<Item = Known<'d>>) -> bool {
        definitions.all(|it| self.body.contains(it.definition.define.name.span))
    }

    fn of(path: &Path, source: &str, scan: &Scan, id: ArmId) -> Option<Self> {
        let conditional = &scan.conditionals[id.conditional];
        let lines = conditional.arms[..=id.arm].iter().map(|arm| arm.line.of(source).to_owned());
        let tests_model = |arm| [Model::Acc, Model::Omp].iter().any(|model| tests(arm, model.guard()));
        let others = conditional.arms.iter().enumerate().filter(|it| it.0 != id.arm).map(|it| it.1.body.of(source));
        let is_rival = |&model: &Model| {
            let shows_it = |word: &str| match model {
                Model::Acc => word.eq_ignore_ascii_case("acc") || word.starts_with("acc_"),
                Model::Omp => word.eq_ignore_ascii_case("target") || word.starts_with("omp_"),
            };
            conditional.arms.iter().any(tests_model) && others.clone().flat_map(words).any(shows_it)
        };
        (!is_include_guard(scan, conditional)).then(|| Self {
            rivals: [Model::Acc, Model::Omp].into_iter().filter(is_rival).collect(),
            lines: lines.collect(),
            tests: conditional.arms[..=id.arm].iter().map(|arm| condition(&arm.test)).collect(),
            file: path.into(),
            body: conditional.arms[id.arm].body,
            start: conditional.span.start,
            end: conditional.span.end,
        })
    }
}

/// Whether a conditional asks only which model is turned on.
pub fn is_about_models(conditional: &Conditional) -> bool {
    let names = ["defined", HOST_MACRO, Model::Acc.guard(), Model::Omp.guard()];
    conditional
        .arms
        .iter()
        .filter_map(|arm| condition(&arm.test))
        .all(|test| words(&test).all(|word| names.contains(&word)))
}

pub fn is_sentinel(word: &str) -> bool {
    [Model::Acc, Model::Omp].iter().any(|model| word.eq_ignore_ascii_case(model.sentinel()))
}

/// Whether a macro's body has a `_Pragma`, a call of what may be one, or a sentinel.
pub fn spells_directive(define: &Define) -> bool {
    let body = define.body.as_str().to_ascii_lowercase();
    ["pragma", "$acc", "$omp"].iter().any(|word| body.contains(word))
        || body.split([' ', '\t']).next().is_some_and(is_sentinel)
}

/// The headers that the included files of a text lead to. A fragment also sees what its includers see, and so does a
/// header that uses their macros for directives.
pub fn headers_of(
    index: &Index,
    (path, source): (&Path, &str),
    included: Vec<(PathBuf, Vec<Arm>)>,
    reading: Reading,
) -> Vec<Inclusion> {
    let with_includers = || {
        let includers = index.includers(path).into_iter().map(|(includer, _)| (includer, Vec::new()));
        followed(index, path, includers.chain(included.clone()).collect(), reading)
    };
    if index.is_fragment(path) {
        return with_includers();
    }
    let own = followed(index, path, included.clone(), reading);
    let all = if is_header_path(path) { with_includers() } else { Vec::new() };
    if all.iter().all(|it| !it.header.may_define_directive) {
        return own;
    }
    let others = all.iter().filter(|it| own.iter().all(|own| own.path != it.path));
    let defines = others.flat_map(|it| &it.header.definitions).map(|it| &it.define);
    let for_directives = defines.filter(|it| words(it.body.as_str()).any(is_sentinel));
    let names = HashSet::from_iter(for_directives.map(|it| it.name.text.as_str()));
    if !names.is_empty() && words(source).any(|word| names.contains(word)) { all } else { own }
}

fn followed(index: &Index, path: &Path, mut pending: Vec<(PathBuf, Vec<Arm>)>, reading: Reading) -> Vec<Inclusion> {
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
        Self::seen_in(index, path, source, &scan(source, reading.0), reading)
    }

    /// With those of the command line, and without those that the file has borrowed.
    pub fn of(file: &File) -> Self {
        match file.own_end == file.source.len() {
            true => Self::seen_in(file.index, file.path, file.source, file.scan, file.reading()),
            false => Self::seen_by(file.index, file.path, Span::new(0, file.own_end).of(file.source), file.reading()),
        }
    }

    fn seen_in(index: &Index, path: &Path, source: &str, scan: &Scan, reading: Reading) -> Self {
        let mut own = Header::read(index, path, source, scan);
        let (headers, written) =
            (headers_of(index, (path, source), own.includes.clone(), reading), own.definitions.len());
        own.definitions.extend(index.defines().iter().map(|(name, value)| Definition {
            define: Define::given(name, value),
            line: format!("#define {name} {value}"),
            arms: Vec::new(),
            undefines: false,
            is_default: false,
        }));
        let mut places = Vec::from_iter((written..own.definitions.len()).map(|number| (None, number)));
        for (place, it) in headers.iter().enumerate() {
            places.extend((0..it.header.definitions.len()).map(|number| (Some(place), number)));
        }
        places.extend((0..written).map(|number| (None, number)));
        let mut all =
            Self { path: path.to_owned(), own, headers, by_name: HashMap::default(), reached: RefCell::default() };
        for place in places {
            let Definition { define, is_default, .. } = all.at(place).definition;
            let (is_default, history) = (*is_default, all.by_name.entry(define.name.text.clone()).or_default());
            history.insert(if is_default { 0 } else { history.len() }, place);
        }
        all
    }

    fn at(&self, (place, number): (Option<usize>, usize)) -> Known<'_> {
        let lender = place.map(|place| &self.headers[place]);
        Known { definition: &lender.map_or(&self.own, |it| &it.header).definitions[number], lender }
    }

    /// The macros that the file itself defines.
    pub fn own_names(&self) -> Vec<&str> {
        let written = self.own.definitions.iter().filter(|it| !it.undefines && !it.define.name.span.is_empty());
        let mut seen = HashSet::default();
        written.map(|it| it.define.name.text.as_str()).filter(|&name| seen.insert(name)).collect()
    }

    pub fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = Known<'_>> {
        self.history(name, usize::MAX).filter(|it| !it.definition.undefines)
    }

    /// The `#define`s and `#undef`s that come before a place in the file.
    pub fn history(&self, name: &str, offset: usize) -> impl DoubleEndedIterator<Item = Known<'_>> {
        let all = self.by_name.get(name).into_iter().flatten().map(|&place| self.at(place));
        all.filter(move |it| it.lender.is_some() || it.definition.define.name.span.start <= offset)
    }

    /// Whether an `#undef` may come between a test that chooses a definition of `name` and a use at `offset`.
    pub fn has_stale_test(&self, name: &str, offset: usize) -> bool {
        self.history(name, offset).flat_map(|it| it.arms(offset)).any(|arm| {
            let tested = arm.tests.iter().flatten().flat_map(|it| words(it));
            let comes_first = |it: &Known| {
                let (lender, place) = it.place();
                lender.unwrap_or(&self.path) == &*arm.file && place < arm.start
            };
            tested.flat_map(|it| self.history(it, offset)).any(|it| it.definition.undefines && !comes_first(&it))
        })
    }

    /// The macros that a text names, and those that their bodies name. Each comes once.
    pub fn reached_from<'t>(&'t self, text: &'t str) -> Vec<&'t str> {
        let (mut pending, mut seen, mut names) = (vec![text], HashSet::default(), Vec::new());
        while let Some(text) = pending.pop() {
            for name in words(text).filter(|&word| self.by_name.contains_key(word) && seen.insert(word)) {
                for define in self.named(name).map(|it| &it.definition.define) {
                    pending.push(define.body.as_str());
                    pending.extend(self.pasted_by(define));
                }
                names.push(name);
            }
        }
        names
    }

    /// The macros whose names a body may put together, as in `LOOP_##kind`.
    fn pasted_by(&self, define: &Define) -> Vec<&str> {
        let is_parameter = |word: &str| define.parameters.iter().flatten().any(|it| it == word);
        let stems = define.body.as_str().rsplit("##").skip(1).filter_map(|it| words(it).next_back());
        let with_stem = |stem| self.by_name.keys().map(String::as_str).filter(move |name| name.starts_with(stem));
        let mut names = Vec::from_iter(stems.filter(|stem| !is_parameter(stem)).flat_map(with_stem));
        names.sort_unstable();
        names
    }

    fn reaches(&self, name: &str, feature: Feature) -> bool {
        self.by_name.contains_key(name)
            && self.reached.borrow_mut().entry(feature).or_insert_with(|| self.all_that_reach(feature)).contains(name)
    }

    /// From the macros that have a feature, back to those that name them.
    fn all_that_reach(&self, feature: Feature) -> HashSet<String> {
        let (mut users, mut pending) = (HashMap::<&str, Vec<&str>>::default(), Vec::new());
        for name in self.by_name.keys().map(String::as_str) {
            for define in self.named(name).map(|it| &it.definition.define) {
                pending.extend(feature.is_in(define).then_some(name));
                for used in words(define.body.as_str()).chain(self.pasted_by(define)) {
                    users.entry(used).or_default().push(name);
                }
            }
        }
        let mut found = HashSet::default();
        while let Some(name) = pending.pop() {
            found.insert(name.to_owned());
            pending.extend(users.remove(name).unwrap_or_default());
        }
        found
    }

    /// Whether some definition of a macro leads to a directive.
    pub fn leads_to_directive(&self, name: &str) -> bool {
        self.reaches(name, Feature::Directive)
    }

    /// Or makes a string, which a `_Pragma` may take.
    pub fn helps_to_make_directive(&self, name: &str) -> bool {
        self.reaches(name, Feature::DirectiveOrString)
    }

    /// The definition of a macro that has no parameters, if it is the file's own and no other one gives anything.
    pub fn only_one_with_directive(&self, name: &str) -> Option<&Define> {
        let is_void = |it: &Known| it.definition.define.body.as_str().trim_matches('!').is_empty();
        let [only] = Vec::from_iter(self.named(name).filter(|it| !is_void(it)))[..] else { return None };
        let define = &only.definition.define;
        let is_own = only.lender.is_none() && !define.name.span.is_empty();
        (is_own && define.parameters.is_none() && self.leads_to_directive(name)).then_some(define)
    }

    pub fn names_sentinel(&self, name: &str) -> bool {
        self.reaches(name, Feature::Sentinel)
    }

    pub fn spells_sentinel(&self, name: &str) -> bool {
        self.named(name).any(|it| words(it.definition.define.body.as_str()).next().is_some_and(is_sentinel))
    }

    /// Whether a macro's directive is defined in a conditional that may have an arm for the device code of `model`.
    pub fn has_rival(&self, name: &str, model: Model) -> bool {
        self.behind(name).flat_map(|it| &it.definition.arms).any(|arm| arm.rivals.contains(&model))
    }

    /// The definitions through which a macro leads to its directives.
    pub fn behind(&self, name: &str) -> impl Iterator<Item = Known<'_>> {
        let names = self.reached_from(name).into_iter().filter(|name| self.leads_to_directive(name));
        Vec::from_iter(names.flat_map(|name| self.named(name))).into_iter()
    }

    pub fn spells_comment(&self, name: &str) -> bool {
        self.reaches(name, Feature::Comment)
    }

    /// Whether a macro has parameters, or is another name for one that has.
    pub fn takes_arguments(&self, name: &str) -> bool {
        let has_parameters = |name: &str| self.named(name).any(|it| it.definition.define.parameters.is_some());
        has_parameters(name) || self.named(name).any(|it| has_parameters(it.definition.define.body.as_str()))
    }
}

impl<'d> Known<'d> {
    pub fn place(self) -> (Option<&'d Path>, usize) {
        (self.lender.map(|it| it.path.as_path()), self.definition.define.name.span.start)
    }

    /// The arms that a build must take to see it, outermost first, without those that also hold a use at `offset`.
    pub fn arms(self, offset: usize) -> impl Iterator<Item = &'d Arm> {
        let own = self.definition.arms.iter().filter(move |arm| self.lender.is_some() || !arm.body.holds(offset));
        self.lender.into_iter().flat_map(|it| &it.arms).chain(own)
    }
}
