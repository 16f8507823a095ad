//! `--build-files`: the edits that a translation needs in Makefiles, CMake files and the scripts that run them.
//!
//! A flag is replaced by the same compiler's flag for the other model, so that the build's usual commands go on working.

mod cmake;
mod flags;
mod make;
mod sources;

use std::collections::BTreeSet;
use std::path::Path;

use accomp_mappings::Code;
use accomp_translator::{Edit, Model, Span};

use crate::builds::{Kind, Script};
use crate::files::paths;
use crate::output::{Message, Report};
pub use sources::Source;

/// What the sources of one build file need of it.
pub struct Needs<'s> {
    pub to: Model,
    /// Some source still uses OpenMP on the host.
    pub has_threads: bool,
    /// From `--guard`.
    pub guard: Option<&'s str>,
    /// Those with directives, as CMake names them.
    pub languages: BTreeSet<&'static str>,
}

/// A Fortran support file, and the sources that use it. The paths are real.
pub struct Module<'s> {
    pub path: &'s Path,
    pub users: Vec<&'s Path>,
}

/// Gives the build files as they should be. What is left for the user goes into the report.
pub fn edit(
    scripts: &[Script],
    sources: &[Source],
    to: Model,
    guard: Option<&str>,
    report: &mut Report,
) -> Vec<Script> {
    let (mut edited, replaces_package) = (Vec::new(), cmake::can_replace_package(scripts, to.other()));
    for script in scripts {
        let (served, mut edits) = (sources::served_by(&script.path, sources), Vec::new());
        match served.iter().find(|it| it.is_unfinished) {
            Some(source) if flags::has_any(script, to.other()) => report.notes.push(format!(
                "`{}` is left as it is, since `{}` still has directives of {}",
                script.path.display(),
                paths::shown(&source.path).display(),
                to.other().name()
            )),
            None if !served.is_empty() => {
                let languages = served.iter().filter(|it| it.has_directives).map(|it| it.language).collect();
                let needs = Needs { to, guard, languages, has_threads: served.iter().any(|it| it.has_threads) };
                edits.extend(flags::edits(script, &needs));
                if script.kind == Kind::CMake {
                    if replaces_package {
                        edits.extend(cmake::package_edits(script, &needs));
                    }
                    edits.extend(if to == Model::Omp { cmake::outside_flags(script, scripts) } else { Vec::new() });
                }
            }
            _ => {}
        }
        edited.push(applied(script, edits));
    }
    for module in sources::modules(sources) {
        if !add_module(&mut edited, &module) {
            let user = paths::shown(module.users.first().copied().unwrap_or(module.path));
            let text =
                format!("add this file to the build, and compile it before its users, such as `{}`", user.display());
            report.messages.push(Message::new(Code::OldFlag, &paths::shown(module.path), text).help(""));
        }
    }
    edited
}

/// Whether some build file names the module now.
fn add_module(scripts: &mut [Script], module: &Module) -> bool {
    let stem = module.path.file_stem().unwrap_or_default().to_string_lossy();
    let serves = |script: &&mut Script| {
        module.users.iter().any(|user| script.names(user))
            || paths::real(paths::folder_of(&script.path)) == paths::folder_of(module.path)
    };
    let (lists, others): (Vec<_>, Vec<_>) = scripts.iter_mut().filter(serves).partition(|it| it.kind == Kind::CMake);
    let mut is_named = lists.iter().any(|it| it.code.contains(&*stem));
    let owner = cmake::owner(&Vec::from_iter(lists.iter().map(|it| &**it)), module).filter(|_| !is_named);
    let owner = owner.and_then(|position| lists.into_iter().nth(position));
    for script in owner.into_iter().chain(others) {
        if !script.code.contains(&*stem) {
            let add = if script.kind == Kind::CMake { cmake::add_module } else { make::add_module };
            *script = applied(script, add(script, module));
        }
        is_named |= script.code.contains(&*stem);
    }
    is_named
}

/// How the word for one of a module's users would name the module.
fn spelt_like(word: &str, user: &Path, module: &Path) -> String {
    let folder = &word[..word.rfind('/').map_or(0, |at| at + 1)];
    format!("{folder}{}", paths::with_slashes(&paths::from(paths::folder_of(user), module)))
}

/// Puts a word before another: on a line of its own, if that one is.
fn put_before(script: &Script, word: Span, new: &str) -> Edit {
    let start = word.start - usize::from(script.code[..word.start].ends_with('"'));
    let line = script.code[..start].rfind('\n').map_or(0, |at| at + 1);
    let (indent, is_continued) = (&script.code[line..start], script.code[..line].trim_end().ends_with('\\'));
    let gap = match script.kind {
        Kind::CMake if indent.trim().is_empty() => format!("{}{indent}", script.line_end()),
        _ if indent.trim().is_empty() && is_continued => format!(" \\{}{indent}", script.line_end()),
        _ => " ".to_owned(),
    };
    let start = if script.kind == Kind::CMake { start } else { word.start };
    Edit { span: Span::at(start), text: format!("{new}{gap}") }
}

fn applied(script: &Script, mut edits: Vec<Edit>) -> Script {
    edits.sort_by_key(|edit| edit.span);
    let (mut new, mut done) = (Vec::new(), 0);
    for Edit { span, text } in &edits {
        new.extend(script.bytes[done..span.start.max(done)].iter().chain(text.as_bytes()));
        done = span.end.max(done);
    }
    new.extend(&script.bytes[done..]);
    Script::new(&script.path, script.kind, new)
}
