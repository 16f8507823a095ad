//! Reads an `accomp.toml`. People keep these files for years: a key never goes, and never changes its meaning.

use std::ops::Range;
use std::path::{Path, PathBuf};

use accomp_mappings::Code;
use accomp_mappings::profile::{Flaw, Layer};
use accomp_mappings::suggest::did_you_mean;
use accomp_translator::Span;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::patterns::Patterns;
use super::values::{self, Choice};
use super::{Settings, ShellCommand, profile};
use crate::files::paths;
use crate::output::Message;

pub const NAME: &str = "accomp.toml";

/// Each key has the name of a long flag.
const KEYS: &[(&str, Setter)] = &[
    ("to", |file, value| value.choice().map(|to| file.settings.to = Some(to))),
    ("profile", |file, value| value.profile(&mut file.settings)),
    ("memory", |file, value| value.choice().map(|kind| file.settings.memory = Some(kind))),
    ("keep", |file, value| value.boolean().map(|keeps| file.settings.keeps_source = keeps)),
    ("max-file-size", |file, value| value.size().map(|size| file.settings.max_file_size = Some(size))),
    ("async", |file, value| value.choice().map(|mode| file.settings.queued_work = mode)),
    ("line-length", |file, value| value.number(values::line_length).map(|n| file.settings.line_length = Some(n))),
    ("case", |file, value| value.choice().map(|case| file.settings.case = Some(case))),
    ("indent", |file, value| value.choice().map(|how| file.settings.indent = Some(how))),
    ("language", |file, value| value.choice().map(|name| file.settings.language = Some(name))),
    ("include", |file, value| value.list(Value::path).map(|folders| file.settings.include_folders = folders)),
    ("define", |file, value| value.list(|item| item.parsed(values::define)).map(|all| file.settings.defines = all)),
    ("undefine", |file, value| {
        value.list(|item| item.text().map(str::to_owned)).map(|all| file.settings.undefined = all)
    }),
    ("compile-commands", |file, value| value.path().map(|path| file.settings.compile_commands = Some(path))),
    ("preprocessed", |file, value| value.boolean().map(|it| file.settings.is_preprocessed = it)),
    ("guard", |file, value| value.parsed(values::macro_name).map(|name| file.settings.guard = Some(name))),
    ("build-files", |file, value| value.boolean().map(|it| file.settings.edits_build_files = it)),
    ("exclude", |file, value| value.patterns().map(|patterns| file.excludes = patterns)),
    ("support-dir", |file, value| value.path().map(|folder| file.settings.support_folder = Some(folder))),
    ("force-exclude", |file, value| value.boolean().map(|forced| file.forces_excludes = forced)),
    ("build", |file, value| value.command().map(|command| file.settings.verify.build = Some(command))),
    ("run", |file, value| value.command().map(|command| file.settings.verify.run = Some(command))),
    ("against", |file, value| value.path().map(|folder| file.settings.verify.against = Some(folder))),
    ("compare", |file, value| value.list(Value::path).map(|files| file.settings.verify.compare = files)),
    ("tolerance", |file, value| value.real(values::tolerance).map(|it| file.settings.verify.tolerance = Some(it))),
    ("absolute-tolerance", |file, value| {
        value.real(values::absolute_tolerance).map(|it| file.settings.verify.absolute_tolerance = Some(it))
    }),
    ("ignore-line", |file, value| {
        value.list(|item| item.parsed(values::part_of_line)).map(|all| file.settings.verify.ignored_lines = all)
    }),
    ("device", |file, value| value.parsed(values::device).map(|kind| file.settings.verify.device = Some(kind))),
    ("time-limit", |file, value| value.number(values::seconds).map(|it| file.settings.verify.time_limit = Some(it))),
    ("ignore-directives", |file, value| value.boolean().map(|it| file.settings.verify.ignores_directives = it)),
];

type Setter = fn(&mut SettingsFile, &Value) -> Result<(), Problem>;

#[derive(Debug, Default)]
pub struct SettingsFile {
    pub settings: Settings,
    pub excludes: Patterns,
    pub forces_excludes: bool,
}

enum Problem {
    Here {
        span: Range<usize>,
        text: String,
        help: String,
    },
    /// In a file that a setting names.
    Elsewhere(Box<Message>),
}

/// The value of a key, or an item of its list.
struct Value<'a> {
    key: &'a str,
    toml: &'a Spanned<DeValue<'a>>,
    /// Where relative paths start.
    folder: &'a Path,
}

impl SettingsFile {
    /// Fails with all that is wrong in the file.
    pub fn read(path: &Path) -> Result<Self, Vec<Message>> {
        let text = &super::read_text(path).map_err(|error| vec![Message::cannot("read", path, &error)])?;
        let message = |problem| match problem {
            Problem::Here { span, text: said, help } => {
                Message::new(Code::InvalidSettings, path, said).help(help).at(text, Span::new(span.start, span.end))
            }
            Problem::Elsewhere(message) => *message,
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(text, folder).map_err(|problems| problems.into_iter().map(message).collect())
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, Vec<Problem>> {
        let table = DeTable::parse(text).map_err(|error| {
            let help = "write each setting as `key = value`, with text in quotes".to_owned();
            let text = format!("invalid TOML: {}", error.message());
            vec![Problem::Here { span: error.span().unwrap_or(0..0), text, help }]
        })?;
        let mut file = Self::default();
        let mut problems = Vec::new();
        for (key, toml) in table.get_ref() {
            let set = match KEYS.iter().find(|(name, _)| *name == key.get_ref().as_ref()) {
                Some((key, set)) => set(&mut file, &Value { key, toml, folder }),
                None => Err(unknown_key(key.get_ref(), key.span())),
            };
            problems.extend(set.err());
        }
        problems.sort_by_key(|problem| if let Problem::Here { span, .. } = problem { span.start } else { usize::MAX });
        if problems.is_empty() { Ok(file) } else { Err(problems) }
    }
}

fn unknown_key(key: &str, span: Range<usize>) -> Problem {
    let known = || KEYS.iter().map(|(name, _)| *name);
    let help = format!("{}the keys are {}", did_you_mean(key, known()), listed(known()));
    Problem::Here { span, text: format!("`{key}` is not a setting"), help }
}

fn listed(names: impl Iterator<Item = impl AsRef<str>>) -> String {
    names.map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

impl<'a> Value<'a> {
    fn invalid(&self, help: impl Into<String>) -> Problem {
        Problem::Here { span: self.toml.span(), text: format!("invalid value for `{}`", self.key), help: help.into() }
    }

    fn boolean(&self) -> Result<bool, Problem> {
        self.toml.get_ref().as_bool().ok_or_else(|| self.invalid("expected `true` or `false`, without quotes"))
    }

    fn text(&self) -> Result<&'a str, Problem> {
        self.toml.get_ref().as_str().ok_or_else(|| self.invalid("expected text in quotes"))
    }

    /// Text that the parser of its flag accepts.
    fn parsed<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        parse(self.text()?).map_err(|expected| self.invalid(expected))
    }

    /// An integer that the parser of its flag accepts.
    fn number<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        let integer = self.toml.get_ref().as_integer();
        let number = integer.and_then(|integer| i64::from_str_radix(integer.as_str(), integer.radix()).ok());
        let number = number.ok_or_else(|| self.invalid("expected a whole number, without quotes"))?;
        parse(&number.to_string()).map_err(|expected| self.invalid(expected))
    }

    /// Any number that the parser of its flag accepts.
    fn real<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        match self.toml.get_ref() {
            DeValue::Float(number) => parse(number.as_str()).map_err(|expected| self.invalid(expected)),
            DeValue::Integer(_) => self.number(parse),
            _ => Err(self.invalid("expected a number, without quotes")),
        }
    }

    fn command(&self) -> Result<ShellCommand, Problem> {
        self.text().map(|text| ShellCommand { text: text.to_owned(), folder: self.folder.join(".") })
    }

    fn choice<T: Choice>(&self) -> Result<T, Problem> {
        let text = self.toml.get_ref().as_str().unwrap_or_default();
        T::named(text).ok_or_else(|| {
            let names: Vec<String> = T::spellings().map(|(name, _)| name.to_owned()).collect();
            self.invalid(format!("{}expected one of {}, in quotes", did_you_mean(text, &names), listed(names.iter())))
        })
    }

    fn size(&self) -> Result<usize, Problem> {
        if self.toml.get_ref().is_str() { self.parsed(values::file_size) } else { self.number(values::file_size) }
    }

    /// A profile's name or path, or a table with a profile's keys.
    fn profile(&self, settings: &mut Settings) -> Result<(), Problem> {
        let (name, span) = match self.toml.get_ref() {
            DeValue::Table(table) => {
                let help = Code::InvalidSettings.entry().help.clone();
                let invalid = |Flaw { span, message }| Problem::Here { span, text: message, help };
                settings.profile_keys = Layer::of_table(self.toml.span(), table.clone()).map_err(invalid)?;
                let Some(name) = &settings.profile_keys.extends else { return Ok(()) };
                (name.get_ref().as_str(), name.span())
            }
            _ => (self.text()?, self.toml.span()),
        };
        settings.base_profile = profile::load(name, self.folder).map_err(|failure| match failure {
            profile::Failure::NotFound(help) => {
                Problem::Here { span, text: format!("`{name}` is not a profile"), help }
            }
            profile::Failure::Invalid(message) => Problem::Elsewhere(message),
        })?;
        Ok(())
    }

    fn path(&self) -> Result<PathBuf, Problem> {
        self.text().map(|path| self.folder.join(path))
    }

    fn list<T>(&self, item: impl Fn(&Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        let items =
            self.toml.get_ref().as_array().ok_or_else(|| self.invalid(r#"expected a list, as in ["a", "b"]"#))?;
        items.iter().map(|toml| item(&Self { toml, ..*self })).collect()
    }

    /// Each pattern is tried alone first, so that an error points at it.
    fn patterns(&self) -> Result<Patterns, Problem> {
        let patterns = self.list(|item| item.parsed(|text| Patterns::new(&[text], &[]).map(|_| text.to_owned())))?;
        Patterns::new(&patterns, &[paths::real(&self.folder.join("."))]).map_err(|reason| self.invalid(reason))
    }
}
