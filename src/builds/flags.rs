//! Reads the flags of one compiler command, as the compilers of the large machines spell them.

use std::path::{Path, PathBuf};

use accomp_translator::Language;

use crate::files::paths;

/// How a build compiles one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Compilation {
    pub include_folders: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub undefined: Vec<String>,
    pub language: Option<Language>,
    pub is_preprocessed: bool,
    /// Macros come from elsewhere too, as with `-include`.
    pub has_hidden_macros: bool,
}

impl Compilation {
    /// `folder` is where the command runs, and `arguments` start with the compiler.
    pub fn of(folder: &Path, file: &Path, arguments: &[String]) -> Self {
        let is_cpp_compiler =
            |it: &str| it.ends_with("CC") || ["++", "cxx", "icpx", "icpc"].iter().any(|name| it.contains(name));
        let is_cpp = file.extension().is_some_and(|it| it == "c")
            && arguments
                .iter()
                .find(|it| !it.ends_with("ccache"))
                .and_then(|it| it.rsplit('/').next())
                .is_some_and(is_cpp_compiler);
        let mut found = Self { language: is_cpp.then_some(Language::Cpp), ..Self::default() };
        let mut words = words(arguments).skip(1);
        while let Some(word) = words.next() {
            let short = ["-isystem", "-iquote", "-idirafter", "-I", "-D", "-U", "-x"].map(|it| (it, it));
            let long = [("--define-macro", "-D"), ("--undefine-macro", "-U"), ("--include-directory", "-I")];
            match short.into_iter().chain(long).find_map(|(name, flag)| Some((flag, word.strip_prefix(name)?))) {
                Some((flag, rest)) => {
                    let value = Some(rest.trim_start_matches('=')).filter(|it| !it.is_empty()).or_else(|| words.next());
                    found.take_value(folder, flag, value.unwrap_or_default());
                }
                None if word == "-f" => found.take_switch(&format!("-f{}", words.next().unwrap_or_default())),
                None => found.take_switch(word),
            }
        }
        found
    }

    fn take_value(&mut self, folder: &Path, flag: &str, value: &str) {
        match flag {
            "-D" | "-U" => {
                let (name, value) = value.split_once('=').unwrap_or((value, "1"));
                self.defines.retain(|(it, _)| it != name);
                self.undefined.retain(|it| it != name);
                // A string, such as the file's own name, bears on no directive, and would give each file its own index.
                let value = if value.starts_with('"') { "\"\"" } else { value };
                match flag {
                    "-D" => self.defines.push((name.to_owned(), value.to_owned())),
                    _ => self.undefined.push(name.to_owned()),
                }
            }
            "-x" if value == "c" => self.language = Some(Language::C),
            "-x" if value == "c++" => self.language = Some(Language::Cpp),
            "-x" => self.is_preprocessed |= value.ends_with("-cpp-input"),
            _ => self.include_folders.push(paths::real(&folder.join(value))),
        }
    }

    fn take_switch(&mut self, word: &str) {
        match word {
            "-ffree-form" | "-ffree" | "-free" | "-FR" | "-Mfree" | "-Mfreeform" | "-qfree" | "-qfree=f90"
            | "-nofixed" => {
                self.language = Some(Language::FreeFortran);
            }
            "-ffixed-form" | "-ffixed" | "-fixed" | "-FI" | "-Mfixed" | "-Mnofree" | "-qfixed" | "-nofree" => {
                self.language = Some(Language::FixedFortran);
            }
            "-cpp" | "-fpp" | "-Mpreprocess" | "-eZ" | "-eT" | "-qpreprocess" => self.is_preprocessed = true,
            _ => {
                let names =
                    ["include", "imacros", "preinclude", "pre-include", "options-file", "optf", "config", "specs"];
                self.has_hidden_macros |= word.starts_with(['@', '$', '`'])
                    || word.starts_with('-') && names.iter().any(|it| word.trim_start_matches('-').starts_with(it));
            }
        }
    }

    /// What holds under both commands.
    pub fn common(mut self, other: &Self) -> Self {
        let new = Vec::from_iter(other.include_folders.iter().filter(|it| !self.include_folders.contains(it)).cloned());
        self.include_folders.extend(new);
        self.defines.retain(|it| other.defines.contains(it));
        self.undefined.retain(|it| other.undefined.contains(it));
        self.language = self.language.filter(|_| self.language == other.language);
        self.is_preprocessed &= other.is_preprocessed;
        self.has_hidden_macros |= other.has_hidden_macros;
        self
    }
}

/// With the flags that a compiler hands to another program, as in `-Wp,-DA,-DB` and `-Xcompiler -acc,-DA`.
pub fn words(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().enumerate().flat_map(|(position, argument)| {
        let follows = arguments[..position].last().is_some_and(|it| it == "-Xcompiler" || it == "--compiler-options");
        let list =
            ["-Wp,", "-WF,", "-Xcompiler=", "--compiler-options="].iter().find_map(|it| argument.strip_prefix(it));
        match list.or(follows.then_some(argument)) {
            Some(list) => list.split([',', ' ']).collect(),
            None => vec![argument.as_str()],
        }
    })
}
