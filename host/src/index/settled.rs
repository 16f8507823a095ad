//! The macros whose state in the user's build is known.

use std::path::{Path, PathBuf};

use accomp_grammar::scan::{PreprocessorKind, Scan, Test};
use accomp_grammar::{Defines, Language, Model, words};
use foldhash::HashSet;

use super::Index;

/// The headers of C and POSIX that programs often include, and those of the libraries that every compiler here comes with.
const SYSTEM_HEADERS: &str = "assert complex ctype errno fcntl fenv float inttypes iso646 limits locale malloc math mpi mpif \
    omp omp_lib openacc openacc_lib pthread signal stdarg stdbool stddef stdint stdio stdlib string strings tgmath time unistd";

/// How the macros of those headers start or end.
const SYSTEM_PREFIXES: &str = "_ M_ MPI OMPI_ OPEN_MPI I_MPI CRAY_MPI MSMPI KMP_ CLOCK DBL_ FLT_ LDBL_ FE_ FP_ O_ SIG MAP_ \
    MADV_ S_I SEEK_ EXIT_ HUGE_VAL PRId PRIu PRIx PTHREAD_ RLIMIT_ RUSAGE_ CPU_SET CMPLX";
const SYSTEM_SUFFIXES: &str = "_MAX _MIN _BIT _ENDIAN BYTE_ORDER INFINITY NAN NULL EOF BUFSIZ";

/// The lines of a file that bear on macros, from all its arms.
#[derive(Default)]
struct MacroSources {
    defined: HashSet<String>,
    undefined: HashSet<String>,
    headers: Vec<PathBuf>,
    /// It includes a header that was not found, and that may define anything.
    is_open: bool,
}

impl MacroSources {
    fn of(index: &Index, path: &Path, scan: &Scan) -> Self {
        let mut found = Self::default();
        for line in &scan.preprocessor {
            match &line.kind {
                PreprocessorKind::Define(define) => found.defined.extend([define.name.text.clone()]),
                PreprocessorKind::Undefine(name) => found.undefined.extend([name.text.clone()]),
                PreprocessorKind::Include { name, .. } => match index.find_include(path, &name.text) {
                    Some(header) => {
                        // The compiler reads another file than one that is off its path, or than this one for `#include_next`.
                        found.is_open |= header == path || !index.sources.is_on_search_path(path, &name.text);
                        found.headers.push(header);
                    }
                    None => found.is_open |= !is_system_header(&name.text),
                },
                PreprocessorKind::ComputedInclude => found.is_open = true,
                _ => {}
            }
        }
        found
    }
}

impl Index<'_> {
    fn is_given(&self, name: &str) -> bool {
        self.defines.iter().any(|(it, _)| it == name)
    }

    /// Whether `-D` or `-U` names a macro.
    pub(super) fn is_stated(&self, name: &str) -> bool {
        self.is_given(name) || self.sources.is_undefined(name)
    }

    /// The macros of the command line, and which of those that a file tests are settled. That is one that the user has
    /// spoken of, or one that neither the file's command nor the system can define. No header may change it, nor
    /// a file that includes this one.
    pub fn defines_for(&self, path: &Path, scan: &Scan, language: Language, model: Model) -> Defines {
        let is_missing = |name: &str| self.sources.command_lacks(path, name) && !may_be_of_system(name);
        let switches_model =
            |name: &str| [Model::Acc.guard(), Model::Omp.guard()].contains(&name) || self.offload_macro() == Some(name);
        let mut settled =
            Vec::from_iter(tested(scan).filter(|it| (self.is_stated(it) || is_missing(it)) && !switches_model(it)));
        settled.sort_unstable();
        settled.dedup();
        if !settled.is_empty() {
            let MacroSources { mut headers, mut is_open, .. } = MacroSources::of(self, path, scan);
            let mut seen = HashSet::from_iter([path.to_owned()]);
            let in_c = if language.is_fortran() { Vec::new() } else { self.all_includers(path) };
            let of_fragment = if self.is_fragment(path) { self.sources.includers(path) } else { Vec::new() };
            headers.extend(in_c.into_iter().chain(of_fragment).map(|it| it.0));
            while let Some(header) = headers.pop() {
                if seen.insert(header.clone()) {
                    let read = || {
                        self.as_written(&header, language, model).map(|it| MacroSources::of(self, &header, &it.scan))
                    };
                    let lines = self.digest((header.clone(), language, model), || read().unwrap_or_default());
                    settled.retain(|&name| {
                        !if self.is_given(name) { &lines.undefined } else { &lines.defined }.contains(name)
                    });
                    headers.extend(lines.headers.iter().cloned());
                    is_open |= lines.is_open;
                }
            }
            settled.retain(|name| !is_open || self.is_stated(name));
        }
        Defines { settled: settled.into_iter().map(str::to_owned).collect(), ..Defines::new(&self.defines, model) }
    }
}

/// The names in the tests of a file's conditionals.
fn tested(scan: &Scan) -> impl Iterator<Item = &str> {
    scan.conditionals.iter().flat_map(|it| &it.arms).flat_map(|arm| names_in(&arm.test))
}

pub(super) fn names_in(test: &Test) -> impl Iterator<Item = &str> {
    let text = match test {
        Test::Expression(test) => test.as_str(),
        Test::Defined(name) | Test::Undefined(name) => &name.text,
        Test::Else => "",
    };
    words(text).filter(|word| *word != "defined" && !word.starts_with(|it: char| it.is_ascii_digit()))
}

/// The headers of C++ have no suffix.
fn is_system_header(name: &str) -> bool {
    let is_listed = |stem: &str| stem.starts_with("sys/") || SYSTEM_HEADERS.split(' ').any(|it| it == stem);
    !name.contains(['.', '/']) || name.strip_suffix(".h").is_some_and(is_listed)
}

fn may_be_of_system(name: &str) -> bool {
    !name.contains(char::is_uppercase)
        || SYSTEM_PREFIXES.split_whitespace().any(|it| name.starts_with(it))
        || SYSTEM_SUFFIXES.split_whitespace().any(|it| name.ends_with(it))
}
