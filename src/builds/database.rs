//! A `compile_commands.json`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use accomp_mappings::Code;
use accomp_translator::{Span, is_source_path, text_of};
use foldhash::HashMap;
use serde::Deserialize;

use super::{Compilation, Reliance};
use crate::files::{self, paths};
use crate::output::Message;

pub struct Database {
    /// By the real path of a source.
    commands: HashMap<PathBuf, Vec<Command>>,
    /// It holds for all files, since one program has one kind of memory.
    pub reliance: Reliance,
    common: OnceLock<Compilation>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

struct Command {
    compilation: Compilation,
    offloads: bool,
}

impl Database {
    /// The one in the root of a project, or in its `build/`.
    pub fn find(root: &Path) -> Option<PathBuf> {
        ["compile_commands.json", "build/compile_commands.json"]
            .into_iter()
            .map(|it| root.join(it))
            .find(|it| it.is_file())
    }

    pub fn read(path: &Path) -> Result<Self, Box<Message>> {
        let text =
            files::read(path).map(|bytes| text_of(&bytes)).map_err(|error| Message::cannot("read", path, &error))?;
        let invalid = |reason: String| {
            Message::new(Code::InvalidSettings, path, reason)
                .help("have the build write it again, or name another with `--compile-commands`")
        };
        let json = text.trim_start_matches('\u{feff}');
        let entries: Vec<Entry> = serde_json::from_str(json).map_err(|error| {
            let line: usize = json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let place = Span::at(line + error.column().saturating_sub(1));
            invalid(format!("these are no compile commands: {error}")).at(json, place)
        })?;

        let mut database =
            Self { commands: HashMap::default(), reliance: Reliance::default(), common: OnceLock::new() };
        let mut offloads_standard_loops = false;
        for Entry { directory, file, command, arguments } in entries {
            let Some(arguments) = arguments.or_else(|| shlex::split(&command?)) else {
                return Err(
                    invalid(format!("the entry for `{}` has no command that can be read", file.display())).into()
                );
            };
            let folder = paths::folder_of(path).join(directory);
            let words = || arguments.iter().map(String::as_str);
            let own = Reliance::of(words(), path);
            offloads_standard_loops |= own.offloads_standard_loops == Some(true);
            database.reliance.unified_memory = database.reliance.unified_memory.or(own.unified_memory);
            let offloads =
                super::flags::words(&arguments).any(offloads) || arguments.windows(2).any(|it| it == ["-h", "acc"]);
            let command = Command { compilation: Compilation::of(&folder, &file, &arguments), offloads };
            database.commands.entry(paths::real(&folder.join(file))).or_default().push(command);
        }
        if !database.commands.is_empty() && !database.commands.keys().any(|file| file.is_file()) {
            return Err(invalid("none of the files that these commands compile exists".to_owned()).into());
        }
        // A configuration for the host says nothing of what the offload build does with such loops.
        let is_offload_build = database.commands.values().flatten().any(|it| it.offloads);
        database.reliance.offloads_standard_loops = is_offload_build.then_some(offloads_standard_loops);
        Ok(database)
    }

    /// What all commands for a file agree on. A header has none, and gets what those of all files agree on.
    pub fn compilation(&self, file: &Path) -> Compilation {
        if self.compiles(file) {
            return common(self.commands_of(file));
        }
        let shared = self.common.get_or_init(|| {
            let mut files = Vec::from_iter(self.commands.keys());
            files.sort();
            Compilation { language: None, ..common(files.into_iter().flat_map(|it| self.commands_of(it))) }
        });
        let is_included =
            !is_source_path(file) || file.extension().is_some_and(|it| it.to_string_lossy().starts_with(['h', 'i']));
        match is_included {
            true => shared.clone(),
            false => Compilation { include_folders: shared.include_folders.clone(), ..Compilation::default() },
        }
    }

    pub fn compiles(&self, file: &Path) -> bool {
        self.commands.contains_key(file)
    }

    /// Whether a file has commands, and none of them gives it this macro.
    pub fn lacks(&self, file: &Path, name: &str) -> bool {
        let lacks = |it: &Compilation| {
            !it.has_hidden_macros && it.defines.iter().all(|(given, _)| given.split('(').next() != Some(name))
        };
        // The commands of a configuration for the host lack just those macros that turn the device's code on.
        let is_about_device = || {
            ["ACC", "GPU", "DEVICE", "OFFLOAD", "TARGET", "OMP", "OPENMP"]
                .iter()
                .any(|it| name.split('_').any(|part| part.starts_with(it) || part.ends_with(it)))
        };
        let is_for_host = self.reliance.offloads_standard_loops.is_none();
        self.compiles(file) && self.commands_of(file).all(lacks) && !(is_for_host && is_about_device())
    }

    /// A file that is compiled both for the host and for a device counts as the device's.
    fn commands_of(&self, file: &Path) -> impl Iterator<Item = &Compilation> {
        let all = self.commands.get(file).map_or(&[][..], Vec::as_slice);
        let has_device_build = all.iter().any(|it| it.offloads);
        all.iter().filter(move |it| it.offloads == has_device_build).map(|it| &it.compilation)
    }
}

/// Each is read once, so two are the same only if they are one.
impl PartialEq for Database {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

fn common<'c>(mut all: impl Iterator<Item = &'c Compilation>) -> Compilation {
    let first = all.next().cloned().unwrap_or_default();
    all.fold(first, Compilation::common)
}

fn offloads(flag: &str) -> bool {
    let starts = [
        "-acc",
        "-fopenacc",
        "-hacc",
        "-ta=",
        "-gpu=",
        "-mp=gpu",
        "-stdpar",
        "-foffload",
        "-fopenmp-targets",
        "--offload-arch",
    ];
    starts.iter().any(|it| flag.starts_with(it))
}
