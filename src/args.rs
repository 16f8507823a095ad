//! The groups of options that commands share.

use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use accomp_translator::{Language, Memory, Model, QueuedWork};

use crate::Error;
use crate::settings::values::{self, Choice};
use crate::settings::{Settings, profile};

/// Which files are read, and how.
#[derive(Clone, Debug, clap::Args)]
pub struct InputArgs {
    /// Files and folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// The language, where a file's name does not tell it
    #[arg(long, ignore_case = true, value_parser = Language::parser(), help_heading = "Input")]
    pub language: Option<Language>,

    /// The name of the file that standard input holds
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub stdin_filename: Option<PathBuf>,

    /// In folders, skip what matches this .gitignore-style pattern
    #[arg(long, value_name = "GLOB", help_heading = "Input")]
    pub exclude: Vec<String>,

    /// Skip what is excluded even if it is named, as a hook or an editor would name it
    #[arg(long, help_heading = "Input")]
    pub force_exclude: bool,

    /// Also look in DIR for headers, includes and the sources of modules
    #[arg(short = 'I', long, value_name = "DIR", help_heading = "Input")]
    include: Vec<PathBuf>,

    /// Define a preprocessor macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", value_parser = values::define, help_heading = "Input")]
    define: Vec<(String, String)>,

    /// Say that a preprocessor macro is not defined
    #[arg(short = 'U', long, value_name = "NAME", help_heading = "Input")]
    undefine: Vec<String>,

    /// Take each file's flags from FILE [default: compile_commands.json in the project's root or its build/]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    compile_commands: Option<PathBuf>,

    /// Fortran files go through the preprocessor whatever their suffix
    #[arg(long, help_heading = "Input")]
    preprocessed: bool,

    /// Refuse a larger file, given in MB, or with `B`, `KB` or `MB` [default: 8]
    #[arg(long, value_name = "SIZE", value_parser = values::file_size, help_heading = "Input")]
    max_file_size: Option<usize>,

    /// Work on at most this many files at a time [default: one for each core]
    #[arg(short, long, value_name = "COUNT", help_heading = "Input")]
    pub jobs: Option<NonZero<usize>>,
}

/// What a translation is to be like.
#[derive(Debug, clap::Args)]
pub struct TranslationArgs {
    /// The model to translate to; required, unless accomp.toml gives it
    #[arg(long, value_name = "MODEL", value_parser = Model::parser(), help_heading = "Translation")]
    to: Option<Model>,

    /// The compilers to write for: portable (the default), nvhpc or perlmutter, intel or aurora, cray or frontier,
    /// amd, gcc, llvm, or a TOML file
    #[arg(long, value_name = "NAME", help_heading = "Translation")]
    profile: Option<String>,

    #[command(flatten)]
    memory: MemoryArgs,

    /// How to run the work that `async` queues [default: sync]
    #[arg(long = "async", value_name = "MODE", value_parser = QueuedWork::parser(), help_heading = "Translation")]
    queued_work: Option<QueuedWork>,

    /// The macro that only the offload build defines, to test in place of _OPENMP and ACCOMP_HOST
    #[arg(long, value_name = "MACRO", value_parser = values::macro_name, help_heading = "Translation")]
    guard: Option<String>,

    /// Write one copy of each support file, in DIR [default: one in each folder that needs it]
    #[arg(long, value_name = "DIR", help_heading = "Translation")]
    support_dir: Option<PathBuf>,

    #[command(flatten)]
    layout: LayoutArgs,
}

/// What the device can reach.
#[derive(Debug, clap::Args)]
pub struct MemoryArgs {
    /// `unified` is for codes that rely on managed memory [default: separate, unless the build's flags say otherwise]
    #[arg(long, value_name = "KIND", value_parser = Memory::parser(), help_heading = "Translation")]
    memory: Option<Memory>,
}

/// How directives are laid out.
#[derive(Debug, clap::Args)]
pub struct LayoutArgs {
    /// Wrap directives past this column [default: 72 in fixed form, otherwise 132]
    #[arg(long, value_name = "COLUMNS", value_parser = values::line_length, help_heading = "Layout")]
    line_length: Option<usize>,
}

/// Where changed files go.
#[derive(Debug, clap::Args)]
pub struct RewriteArgs {
    /// Print a unified diff; write nothing
    #[arg(long, help_heading = "Output")]
    pub diff: bool,

    /// Exit with 1 if a file would change; write nothing
    #[arg(long, help_heading = "Output")]
    pub check: bool,

    /// Write every source file under DIR, and leave the sources alone
    #[arg(long, value_name = "DIR", conflicts_with_all = ["diff", "check"], help_heading = "Output")]
    pub out_dir: Option<PathBuf>,
}

impl InputArgs {
    pub fn reads_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == Path::new("-"))
    }

    /// The same options for other files, all of which are wanted.
    pub fn for_paths(&self, paths: Vec<PathBuf>) -> Self {
        Self { paths, language: None, exclude: Vec::new(), force_exclude: false, ..self.clone() }
    }

    /// The rules that depend on the value of a path, which clap cannot state.
    pub fn conflict(&self, out_dir: Option<&Path>) -> Option<&'static str> {
        match self.reads_stdin() {
            true if self.paths.len() > 1 => Some("'-' (standard input) cannot be used with other paths"),
            true if out_dir.is_some() => Some("'-' (standard input) cannot be used with '--out-dir'"),
            false if self.stdin_filename.is_some() => Some("'--stdin-filename' needs '-' as the path"),
            _ => None,
        }
    }

    /// The first folder that has a header wins, and the last definition of a macro.
    pub fn apply(&self, settings: &mut Settings) {
        settings.language = self.language.or(settings.language);
        settings.max_file_size = self.max_file_size.or(settings.max_file_size);
        settings.compile_commands = self.compile_commands.clone().or(settings.compile_commands.take());
        settings.is_preprocessed |= self.preprocessed;
        settings.include_folders.splice(..0, self.include.iter().cloned());
        settings.defines.retain(|(name, _)| self.define.iter().all(|(stated, _)| stated != name));
        settings.defines.retain(|(name, _)| !self.undefine.contains(name));
        settings.undefined.extend(self.undefine.iter().cloned());
        settings.defines.extend(self.define.iter().cloned());
    }
}

impl TranslationArgs {
    /// Reads the profile, and gives what puts these flags over a file's settings.
    pub fn resolve(&self) -> Result<impl Fn(&mut Settings), Error> {
        let profile = self.profile.as_ref().map(|name| profile::load(name, Path::new(""))).transpose();
        let profile = profile.map_err(|failure| match failure {
            profile::Failure::NotFound(reason) => {
                io::Error::other(format!("invalid value for '--profile': {reason}")).into()
            }
            profile::Failure::Invalid(message) => Error::InFile(message),
        })?;
        Ok(move |settings: &mut Settings| {
            settings.to = self.to.or(settings.to);
            profile.iter().for_each(|profile| settings.choose_profile(profile));
            settings.queued_work = self.queued_work.unwrap_or(settings.queued_work);
            settings.support_folder = self.support_dir.clone().or(settings.support_folder.take());
            settings.guard = self.guard.clone().or(settings.guard.take());
            self.memory.apply(settings);
            self.layout.apply(settings);
        })
    }
}

impl MemoryArgs {
    pub fn apply(&self, settings: &mut Settings) {
        settings.memory = self.memory.or(settings.memory);
    }
}

impl LayoutArgs {
    pub fn apply(&self, settings: &mut Settings) {
        settings.line_length = self.line_length.or(settings.line_length);
    }
}
