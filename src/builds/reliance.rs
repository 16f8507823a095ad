//! The flags that change what a source means: managed memory, and loops that are offloaded with no directive.

use std::path::Path;

use super::Script;
use crate::files::paths;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reliance {
    /// The flag that lets the device use the host's memory, and where it stands, as a phrase.
    pub unified_memory: Option<String>,
    /// None if the build does not tell.
    pub offloads_standard_loops: Option<bool>,
}

impl Reliance {
    /// That of flags which are used together, and stand in `file`.
    pub fn of<'w>(flags: impl Iterator<Item = &'w str> + Clone, file: &Path) -> Self {
        let has_option = |flag: &str, options: &[&str]| {
            let list = flag.strip_prefix("-gpu=").or_else(|| flag.strip_prefix("-ta="));
            list.is_some_and(|list| list.split([',', ':']).any(|it| options.contains(&it)))
        };
        let standard_loops = flags.clone().find(|it| matches!(*it, "-stdpar" | "-stdpar=gpu"));
        let is_separate = flags.clone().any(|it| has_option(it, &["nomanaged", "separate"]));
        let stated = flags.clone().find(|it| has_option(it, &["managed", "unified"]) || *it == "-fopenmp-force-usm");
        let flag = stated.or(standard_loops.filter(|_| !is_separate));
        Self {
            unified_memory: flag.map(|flag| format!("`{flag}` in `{}`", paths::shown(&paths::real(file)).display())),
            offloads_standard_loops: standard_loops.map(|_| true),
        }
    }

    /// That of the Makefiles and CMake files in a folder, if they build for NVIDIA's compilers. A flag that only some of
    /// their configurations have is a choice, and so nothing that the source can rely on.
    pub fn of_folder(folder: &Path) -> Option<Self> {
        let scripts = Script::all_in(folder);
        let configurations = scripts.iter().flat_map(|script| {
            let flags = script.flags_by_block();
            let switches = flags.iter().filter(|(_, flag)| turns_offloading_on(flag));
            let beside = |block: &[usize]| {
                let together = flags.iter().filter(|(other, _)| block.starts_with(other));
                Self::of(together.map(|(_, flag)| *flag), &script.path)
            };
            Vec::from_iter(switches.map(|(block, _)| beside(block)))
        });
        configurations.reduce(|one, other| Self {
            unified_memory: other.unified_memory.and(one.unified_memory),
            offloads_standard_loops: other.offloads_standard_loops.and(one.offloads_standard_loops),
        })
    }
}

fn turns_offloading_on(flag: &str) -> bool {
    let is_switch = matches!(flag, "-acc" | "-mp=gpu" | "-stdpar" | "-stdpar=gpu" | "OpenACC")
        || ["-acc=", "-ta="].iter().any(|it| flag.starts_with(it));
    is_switch && !flag.contains("multicore") && !flag.ends_with("=host")
}
