//! A Makefile, a CMake file, or a shell script that runs one of them, as lines and words.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use accomp_translator::{Span, is_source_path, text_of};

use crate::files::{self, paths};
use crate::output::Message;

/// Build files that people write are far smaller.
const LARGEST: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Make,
    CMake,
    Shell,
}

pub struct Script {
    pub path: PathBuf,
    pub kind: Kind,
    pub bytes: Vec<u8>,
    /// One character for each byte, with blanks for the comments.
    pub code: String,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        // `make.inc` is a build file, and `make.c` is not.
        if is_source_path(path) && !name.ends_with(".inc") {
            None
        } else if name.starts_with("cmakelists.txt") || name.ends_with(".cmake") {
            Some(Self::CMake)
        } else if name.ends_with(".sh") {
            Some(Self::Shell)
        } else {
            let starts = ["makefile", "gnumakefile", "make."].iter().any(|it| name.starts_with(it));
            (starts || [".mk", ".mak", ".make", ".makefile"].iter().any(|it| name.ends_with(it))).then_some(Self::Make)
        }
    }
}

impl Script {
    /// None if it is no build file, or if CMake wrote it.
    pub fn read(path: &Path) -> Option<Self> {
        Self::read_as(path, Kind::of(path)?)
    }

    fn read_as(path: &Path, kind: Kind) -> Option<Self> {
        let bytes = files::read_at_most(path, LARGEST).ok()??;
        (!bytes.starts_with(b"# CMAKE generated file")).then(|| Self::new(path, kind, bytes))
    }

    /// With the files that the Makefiles among them include, whatever their names. Each comes once.
    pub fn read_all(paths: impl IntoIterator<Item = PathBuf>, is_wanted: impl Fn(&Path) -> bool) -> Vec<Self> {
        let mut seen = BTreeSet::new();
        let mut is_new = |it: &Self| is_wanted(&paths::real(&it.path)) && seen.insert(paths::real(&it.path));
        let mut all = Vec::from_iter(paths.into_iter().filter_map(|it| Self::read(&it)).filter(&mut is_new));
        let mut next = 0;
        while let Some(included) = all.get(next).map(Self::included) {
            all.extend(included.iter().filter_map(|it| Self::read_as(it, Kind::Make)).filter(&mut is_new));
            next += 1;
        }
        all
    }

    /// A variable may stand for the Makefile's folder, and for any part of a file's name.
    fn included(&self) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for statement in self.statements().into_iter().filter(|_| self.kind == Kind::Make) {
            let mut words = self.words(statement).map(|it| self.text(it));
            let includes = words.next().is_some_and(|it| ["include", "-include", "sinclude"].contains(&it));
            for word in words.filter(|_| includes) {
                let (folder, name) = word.rsplit_once('/').unwrap_or(("", word));
                let folder = folder.rsplit([')', '}']).next().unwrap_or_default().trim_start_matches('/');
                let start = name.split(['$', '*']).next().unwrap_or_default();
                let end = name.rsplit([')', '}', '*']).next().unwrap_or_default();
                let is_named = |path: &PathBuf| {
                    let own = path.file_name().unwrap_or_default().to_string_lossy();
                    let fits = own == name || start != name && own.starts_with(start) && own.ends_with(end);
                    fits && !own.ends_with(".d") && (!is_source_path(path) || own.ends_with(".inc"))
                };
                if [folder, start, end].iter().any(|it| !it.trim_matches(['.', '/']).is_empty()) {
                    let beside = files::level(&paths::folder_of(&self.path).join(folder));
                    found.extend(beside.map(|it| paths::shown(&paths::real(&it.0))).filter(is_named));
                }
            }
        }
        found.sort();
        found
    }

    /// Those in a folder and those that they include, by name.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let mut scripts = Self::read_all(files::level(folder).map(|it| it.0), |_| true);
        scripts.sort_by(|one, other| one.path.cmp(&other.path));
        scripts
    }

    pub fn new(path: &Path, kind: Kind, bytes: Vec<u8>) -> Self {
        let mut code = String::with_capacity(bytes.len());
        let mut is_comment = false;
        for &byte in &bytes {
            is_comment = byte != b'\n' && (is_comment || byte == b'#' && !code.ends_with(['\\', '$', '{']));
            code.push(match byte {
                b'\r' => '\r',
                _ if is_comment => ' ',
                _ if byte.is_ascii() => byte.into(),
                _ => '_',
            });
        }
        Self { path: path.to_owned(), kind, bytes, code }
    }

    /// Puts a message at a place in the code.
    pub fn locate(&self, message: Message, span: Span) -> Message {
        let offset = |at: usize| text_of(&self.bytes[..at]).len();
        message.at(&text_of(&self.bytes), Span::new(offset(span.start), offset(span.end)))
    }

    /// Without their line ends.
    pub fn lines(&self) -> impl Iterator<Item = Span> {
        let mut start = 0;
        self.code.split_inclusive('\n').map(move |line| {
            let span = Span::new(start, start + line.trim_end_matches(['\r', '\n']).len());
            start += line.len();
            span
        })
    }

    /// The lines, each with those that a backslash joins to it.
    pub fn statements(&self) -> Vec<Span> {
        let mut statements: Vec<Span> = Vec::new();
        for line in self.lines() {
            match statements.last_mut().filter(|it| self.text(**it).ends_with('\\')) {
                Some(open) => open.end = line.end,
                None => statements.push(line),
            }
        }
        statements
    }

    pub fn text(&self, span: Span) -> &str {
        span.of(&self.code)
    }

    pub fn line_end(&self) -> &'static str {
        if self.code.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The words of a stretch, as a list of files has them.
    pub fn words(&self, span: Span) -> impl Iterator<Item = Span> {
        let mut start = span.start;
        let own = if self.kind == Kind::CMake { "()" } else { "=:" };
        let ends = move |it: char| it.is_whitespace() || "\"';\\".contains(it) || own.contains(it);
        self.text(span).split(ends).filter_map(move |word| {
            let span = Span::new(start, start + word.len());
            start = span.end + 1;
            (!word.is_empty()).then_some(span)
        })
    }

    /// The first word in a stretch that names a source or its object file. A variable may stand for any folder below
    /// the script's own.
    pub fn mention(&self, span: Span, file: &Path) -> Option<Span> {
        let object = file.with_extension("o");
        let has_name =
            |word: &Span| [file, &object].iter().any(|it| it.file_name() == Path::new(self.text(*word)).file_name());
        self.words(span).filter(has_name).find(|&word| {
            let folder = paths::real(paths::folder_of(&self.path));
            match self.text(word) {
                text if text.contains([')', '}']) => file.starts_with(&folder),
                text => [file, &object].contains(&&*paths::real(&folder.join(text))),
            }
        })
    }

    pub fn names(&self, file: &Path) -> bool {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        self.code.contains(&*stem) && self.mention(Span::new(0, self.code.len()), file).is_some()
    }

    /// The flags in a stretch, each from its dash to its end.
    pub fn flags(&self, span: Span) -> impl Iterator<Item = Span> {
        let may_precede = move |it: char| " \t\"'=(;".contains(it) || it == ':' && self.kind == Kind::CMake;
        let starts = self.text(span).match_indices('-').map(move |(at, _)| span.start + at);
        starts.filter(move |&at| at == span.start || self.code[..at].ends_with(may_precede)).map(move |start| {
            let rest = &self.code[start..span.end];
            let name = if rest.starts_with("-h ") { 3 } else { 0 };
            let mut depth = 0;
            let length = rest[name..].find(|it: char| {
                depth += i32::from(it == '(') - i32::from(it == ')');
                depth < 0 || it.is_whitespace() || "\"';>\\".contains(it)
            });
            Span::new(start, length.map_or(span.end, |length| start + name + length))
        })
    }

    /// Whether a line puts that option into a variable which a flag takes its options from, as `-gpu=$(OPTIONS)` does.
    fn sets_managed_memory(&self, line: Span) -> bool {
        let mut words =
            self.text(line).split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|it| !it.is_empty());
        let Some(name) = words.find(|it| !["set", "export"].contains(&&*it.to_ascii_lowercase())) else { return false };
        let takes_it = |flag: &str| {
            (flag.starts_with("-gpu=") || flag.starts_with("-ta="))
                && [format!("$({name})"), format!("${{{name}}}")].iter().any(|it| flag.contains(it))
        };
        words.any(|it| it == "managed" || it == "unified")
            && self.lines().flat_map(|it| self.flags(it)).any(|it| takes_it(self.text(it)))
    }

    /// Each flag, and `OpenACC` for CMake's package, with the way to the conditional block that holds it.
    pub fn flags_by_block(&self) -> Vec<(Vec<usize>, &str)> {
        let (mut block, mut flags) = (Vec::new(), Vec::new());
        for line in self.lines() {
            let text = self.text(line).trim_start().to_ascii_lowercase();
            match text.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default() {
                "if" | "ifeq" | "ifneq" | "ifdef" | "ifndef" => block.push(line.start),
                "else" | "elseif" | "elif" => block.last_mut().into_iter().for_each(|it| *it = line.start),
                "endif" | "fi" => drop(block.pop()),
                _ => {}
            }
            flags.extend(self.flags(line).map(|flag| (block.clone(), self.text(flag))));
            flags.extend(self.sets_managed_memory(line).then(|| (block.clone(), "-gpu=managed")));
            flags.extend(self.text(line).contains("OpenACC::").then(|| (block.clone(), "OpenACC")));
        }
        flags
    }
}
