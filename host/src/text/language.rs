//! Decides the language of a file.

use std::path::Path;

use accomp_grammar::Language;
use accomp_grammar::scan::{STANDARD_FIXED_WIDTH, fortran_comment_start};

/// Suffixes that C, C++ and both Fortran source forms use.
const HEADER_SUFFIXES: [&str; 3] = ["h", "inc", "inl"];
/// Suffixes that are Fortran, in either form, unless the text says otherwise.
const FORTRAN_SUFFIXES: [&str; 3] = ["fh", "fi", "fpp"];
const FRAGMENT_SUFFIXES: [&str; 10] = ["inc", "inl", "ipp", "tpp", "tcc", "txx", "icc", "fh", "fi", "h90"];
/// Words that start Fortran statements, and seldom a line of C that has no `;` or brace.
const FORTRAN_KEYWORDS: [&str; 22] = [
    "allocate",
    "call",
    "character",
    "common",
    "complex",
    "contains",
    "dimension",
    "end",
    "enddo",
    "endif",
    "external",
    "function",
    "implicit",
    "integer",
    "interface",
    "logical",
    "module",
    "parameter",
    "program",
    "real",
    "subroutine",
    "use",
];

/// Whether a file in a folder is worth reading.
pub fn is_source_path(path: &Path) -> bool {
    suffix(path).is_some_and(|suffix| {
        Language::from_suffix(suffix).is_some() || is_in(&HEADER_SUFFIXES, suffix) || is_in(&FORTRAN_SUFFIXES, suffix)
    })
}

/// Whether a file with this name is a part of those that include it, and neither a header nor compiled by itself.
pub fn is_fragment_path(path: &Path) -> bool {
    !is_source_path(path) || suffix(path).is_some_and(|suffix| is_in(&FRAGMENT_SUFFIXES, suffix))
}

/// Whether a file with this name is a header of C or C++.
pub fn is_header_path(path: &Path) -> bool {
    !is_fragment_path(path) && suffix(path).is_some_and(|it| it.starts_with(['h', 'H']) || it == "cuh")
}

/// The language that the suffix names or, for a suffix such as `.h` or `.inc`, that the text shows.
pub fn detect_language(path: &Path, bytes: &[u8]) -> Option<Language> {
    let suffix = suffix(path)?;
    let evidence = || Evidence::of(&String::from_utf8_lossy(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)));
    match Language::from_suffix(suffix) {
        Some(Language::FixedFortran) => {
            let evidence = evidence();
            // In fixed form, such a file would have no directives at all.
            let has_only_indented = evidence.indented_directives > 0 && evidence.directives_in_margin == 0;
            let is_free = evidence.free > 2 * evidence.fixed || has_only_indented && evidence.allows_free_form();
            Some(if is_free { Language::FreeFortran } else { Language::FixedFortran })
        }
        Some(language) => Some(language),
        None if is_source_path(path) => {
            let evidence = evidence();
            let is_c = evidence.c + usize::from(is_in(&HEADER_SUFFIXES, suffix)) > evidence.fortran;
            Some(if is_c { Language::Cpp } else { evidence.source_form() })
        }
        None => None,
    }
}

/// Whether no line of some Fortran needs fixed form.
pub fn may_be_free_form(text: &str) -> bool {
    Evidence::of(text).allows_free_form()
}

fn suffix(path: &Path) -> Option<&str> {
    path.extension()?.to_str()
}

fn is_in(words: &[&str], word: &str) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// How many lines speak for each language, and for each source form of Fortran.
#[derive(Default)]
struct Evidence {
    c: usize,
    fortran: usize,
    free: usize,
    fixed: usize,
    /// Statements from column 7 on, which are legal in both forms.
    past_margin: usize,
    /// Directives that only free form would see.
    indented_directives: usize,
    directives_in_margin: usize,
    /// Lines that are comments in fixed form, and may be code in free form.
    doubtful_comments: usize,
}

impl Evidence {
    fn of(text: &str) -> Self {
        let mut evidence = Self::default();
        let (mut in_comment, mut in_preprocessor_line, mut after_ampersand) = (false, false, false);
        for line in text.lines().map(str::trim_end) {
            let words = line.trim_start();
            if in_comment || words.starts_with("/*") {
                in_comment = !words.contains("*/");
            } else if in_preprocessor_line || (words.starts_with('#') && !line.starts_with("     #")) {
                in_preprocessor_line = words.ends_with('\\');
                evidence.c += usize::from(words.contains("pragma") || words.contains("_Pragma"));
                evidence.fortran += usize::from(words.contains("!$"));
            } else if !words.is_empty() {
                evidence.weigh_language(line);
                after_ampersand = evidence.weigh_form(line, after_ampersand);
            }
        }
        evidence
    }

    fn weigh_language(&mut self, line: &str) {
        let words = line.trim_start();
        let first = words.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or_default();
        let is_comment = words.starts_with('!') || line.starts_with(['c', 'C', '*']) && line.get(1..2) == Some("$");
        if words.starts_with("//") || words.ends_with([';', '{', '}']) && !words.starts_with("!$") {
            self.c += 1;
        } else if is_comment || is_in(&FORTRAN_KEYWORDS, first) || words.contains(" :: ") {
            self.fortran += 1;
        }
    }

    /// Returns whether the last statement so far ends in an `&`.
    fn weigh_form(&mut self, line: &str, after_ampersand: bool) -> bool {
        let words = line.trim_start();
        let is_directive = words.get(..5).is_some_and(|start| is_in(&["!$acc", "!$omp"], start));
        if words.starts_with('!') && !is_directive {
            return after_ampersand;
        }
        let code = if is_directive { words.get(1..).unwrap_or_default() } else { words };
        let code = code.get(..fortran_comment_start(code).unwrap_or(code.len())).unwrap_or_default().trim_end();
        let indent = line.len() - words.len();
        let ends_in_ampersand =
            code.ends_with('&') && indent + code.len() + usize::from(is_directive) <= STANDARD_FIXED_WIDTH;
        let (margin, rest) = line.as_bytes().split_at(line.len().min(5));
        let is_marked = rest.first().is_some_and(|mark| !b" \t0".contains(mark)) && !after_ampersand;
        match margin {
            _ if is_directive => {
                self.indented_directives += usize::from(indent > 0);
                self.directives_in_margin += usize::from(indent == 0);
                self.fixed += usize::from(indent == 0 && is_marked);
                self.free += usize::from(ends_in_ampersand);
            }
            [b'*', ..] if !after_ampersand => self.fixed += 1,
            // `call` and `c = 1` may be code, but `c note` and `c-----` are not.
            [b'c' | b'C', ..] => {
                let is_code = code.get(1..).is_some_and(|it| it.starts_with(char::is_alphanumeric) || it.contains('='));
                self.fixed += usize::from(!is_code && !after_ampersand);
                self.doubtful_comments += usize::from(is_code);
                return ends_in_ampersand && is_code;
            }
            [b'd' | b'D', b' ' | b'\t', ..] => self.doubtful_comments += 1,
            _ if ends_in_ampersand => self.free += 1,
            b"     " if is_marked && !words.starts_with(char::is_alphabetic) => self.fixed += 1,
            _ if margin.iter().take_while(|&&it| it != b'\t').any(u8::is_ascii_alphabetic) => self.free += 1,
            _ => self.past_margin += usize::from(indent >= 6 && !margin.contains(&b'\t')),
        }
        ends_in_ampersand
    }

    fn allows_free_form(&self) -> bool {
        self.fixed + self.doubtful_comments == 0
    }

    fn source_form(&self) -> Language {
        let free = self.free + self.indented_directives;
        let is_fixed = self.fixed > free || (free == 0 && self.past_margin > 0);
        if is_fixed { Language::FixedFortran } else { Language::FreeFortran }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Language::{C, Cpp, FixedFortran as Fixed, FreeFortran as Free};

    #[test]
    fn the_text_decides_where_the_suffix_cannot() {
        let cases = [
            ("a.c", "! x", Some(C)),
            ("a.txt", "int a;", None),
            ("a.h", "", Some(Cpp)),
            ("a.h", "/* use\nend\ncall */\n#define A \\\n  real\nreal\nf(int a);\n", Some(Cpp)),
            ("a.inc", "#pragma acc loop\nfor (;;)\n", Some(Cpp)),
            ("a.h", "  !$acc routine seq\n", Some(Free)),
            ("a.inc", "real :: a, &\n     & b\n", Some(Free)),
            ("a.h", "C sizes\n      INTEGER N,\n     $ M\n", Some(Fixed)),
            ("a.fh", "      common /a/ b\n", Some(Fixed)),
            ("a.fpp", "#:for x in y\nmodule m\n", Some(Free)),
            ("a.F", "module m\ncontains\nend\n", Some(Free)),
            ("a.F", "      !$acc wait\n      end\n", Some(Free)),
            ("a.f", "      x = 1 + &\n     &  2\n", Some(Free)),
            ("a.f", "Compute this &\nD     x = 1\n10    continue\n\tend\n      !$acc loop\n", Some(Fixed)),
            ("a.f", &format!("{:72}&\n     & 2\n", "      x = 1 +"), Some(Fixed)),
        ];
        for (name, text, expected) in cases {
            assert_eq!(detect_language(Path::new(name), text.as_bytes()), expected, "{name}: {text}");
        }
    }
}
