//! CMake's packages for the two models, and its lists of sources.

use accomp_translator::{Edit, Model, Span};

use super::{Module, Needs, put_before, spelt_like};
use crate::builds::{Kind, Script};

/// What both packages set, after their name.
const RESULTS: [&str; 5] = ["FOUND", "FLAGS", "OPTIONS", "VERSION", "SPEC_DATE"];

struct Command {
    /// In small letters.
    name: String,
    /// From the name to the closing parenthesis.
    span: Span,
    arguments: Span,
}

fn commands(script: &Script) -> Vec<Command> {
    let (mut commands, mut depth, mut opening, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (at, character) in script.code.char_indices() {
        match character {
            '"' if !script.code[..at].ends_with('\\') => is_quoted = !is_quoted,
            // A `#` in a string has hidden its closing quote.
            '\n' => is_quoted = false,
            '(' if !is_quoted => {
                opening = if depth == 0 { at } else { opening };
                depth += 1;
            }
            ')' if !is_quoted && depth > 0 => {
                depth -= 1;
                let before = script.code[..opening].trim_end();
                let start = before.trim_end_matches(is_in_name).len();
                let (span, arguments) = (Span::new(start, at + 1), Span::new(opening + 1, at));
                commands.extend((depth == 0).then(|| Command {
                    name: before[start..].to_ascii_lowercase(),
                    span,
                    arguments,
                }));
            }
            _ => {}
        }
    }
    commands
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether the command around a place takes each flag as an argument of its own, and not all as one string.
pub fn takes_list(script: &Script, place: Span) -> bool {
    commands(script).into_iter().find(|it| it.span.contains(place)).is_some_and(|command| {
        let mut words = script.words(command.arguments).map(|it| script.text(it));
        let is_string = words.next().is_some_and(|it| it.starts_with("CMAKE_")) || words.any(|it| it == "CACHE");
        let is_quoted = script.code[command.span.start..place.start].matches('"').count() % 2 == 1;
        ["options", "libraries"].iter().any(|it| command.name.ends_with(it))
            || !is_quoted && !is_string && ["set", "list", "add_definitions"].contains(&&*command.name)
    })
}

/// The word with which a command looks for a package.
fn package_in(script: &Script, command: &Command, package: &str) -> Option<Span> {
    let word = script.words(command.arguments).next()?;
    let prefix = match &*command.name {
        "include" => "Find",
        name if name.ends_with("find_package") || name == "find_dependency" => "",
        _ => return None,
    };
    (script.text(word).strip_prefix(prefix) == Some(package)).then(|| Span::new(word.start + prefix.len(), word.end))
}

/// Whether the other model's package can stand in for this one's. A project's own module sets what it likes, and an `if`
/// that chooses between the two would take another arm.
pub fn can_replace_package(all: &[Script], model: Model) -> bool {
    let chooses = |script: &Script| {
        let mut open: Vec<String> = Vec::new();
        commands(script).into_iter().any(|command| {
            let test = script.text(command.arguments).to_ascii_uppercase();
            match &*command.name {
                "if" => open.push(test),
                "elseif" => open.last_mut().into_iter().for_each(|it| *it += &format!(" NOT {test}")),
                "endif" => drop(open.pop()),
                _ => return false,
            }
            let words = Vec::from_iter(open.last().into_iter().flat_map(|it| it.split(|it| !is_in_name(it))));
            let asks_for = |name: &str| words.iter().any(|it| it.starts_with(name) && it.ends_with("_FOUND"));
            words.contains(&"NOT") && asks_for("OPENACC_") && asks_for("OPENMP_")
        })
    };
    let module = format!("Find{}.cmake", model.name());
    !all.iter().any(|it| it.kind == Kind::CMake && (it.path.ends_with(&module) || chooses(it)))
}

pub fn package_edits(script: &Script, needs: &Needs) -> Vec<Edit> {
    let (old, new) = (needs.to.other().name(), needs.to.name());
    let keeps_old = needs.to == Model::Acc && needs.has_threads;
    let mut edits = Vec::new();
    if keeps_old && script.code.contains(new) {
        return edits;
    }
    for command in commands(script) {
        if let Some(package) = package_in(script, &command, old) {
            let mut added = Vec::new();
            // A version would be one of the old model.
            let version =
                script.words(command.arguments).nth(1).filter(|&it| script.text(it).starts_with(char::is_numeric));
            let wanted = package.to(version.unwrap_or(package));
            if keeps_old {
                added.push(script.text(command.span).replacen(script.text(wanted), new, 1));
            } else {
                edits.push(Edit { span: wanted, text: new.to_owned() });
            }
            added
                .extend(needs.languages.iter().filter(|_| needs.to == Model::Omp).flat_map(|it| offloading(it, needs)));
            edits.extend(lines_after(script, command.span, &added));
            continue;
        }
        // Each package also sets this in capitals.
        let found = format!("{}_FOUND", old.to_ascii_uppercase());
        let words = script.text(command.arguments).match_indices(&found).map(|(at, _)| command.arguments.start + at);
        for start in words.filter(|&at| !keeps_old && !script.code[..at].ends_with(is_in_name)) {
            edits.push(Edit { span: Span::new(start, start + old.len()), text: new.to_owned() });
        }
        for name in uses(script, command.arguments, old) {
            let text = script.text(name).replace(old, new);
            let text = if needs.to == Model::Omp { text.replace("_OPTIONS", "_FLAGS") } else { text };
            let is_variable = script.code[..name.start].ends_with("${");
            let is_whole_item = !script.code[..name.start].ends_with(':');
            edits.extend(match keeps_old {
                false => Some(Edit { span: name, text }),
                true if is_variable && text.ends_with("_FLAGS") => {
                    Some(Edit { span: Span::at(name.end + 1), text: format!(" ${{{text}}}") })
                }
                true if text.contains("::") && command.name.contains("link") => Some(Edit {
                    span: Span::at(name.end),
                    text: format!("{}{text}", if is_whole_item { ' ' } else { ';' }),
                }),
                true => None,
            });
        }
    }
    edits
}

/// The targets and results of a package.
fn uses<'s>(script: &'s Script, span: Span, package: &'s str) -> impl Iterator<Item = Span> + 's {
    let starts = script.text(span).match_indices(package).map(move |(at, _)| span.start + at);
    let starts = starts.filter(|&at| !script.code[..at].ends_with(is_in_name) && !script.code[..at].ends_with("::"));
    starts.filter_map(move |start| {
        let after = &script.code[start + package.len()..];
        let after = after.strip_prefix("::").and_then(|it| it.strip_prefix(package)).unwrap_or(after);
        let rest = after.trim_start_matches(is_in_name);
        let suffix = after[..after.len() - rest.len()].strip_prefix('_')?;
        let name = Span::new(start, script.code.len() - rest.len());
        let result = ["C_", "CXX_", "Fortran_"].iter().find_map(|it| suffix.strip_prefix(it)).unwrap_or(suffix);
        (script.text(name).contains("::") || RESULTS.contains(&result)).then_some(name)
    })
}

/// CMake's OpenMP package finds the flag for host threads, and does not pass it to the linker, which builds the device's code.
fn offloading(language: &str, needs: &Needs) -> Vec<String> {
    let (target, flags) = (format!("OpenMP::OpenMP_{language}"), format!("OpenMP_{language}_FLAGS"));
    let guard = needs.guard.map(|name| format!("  string(APPEND {flags} \" -D{name}\")"));
    let opening = [
        format!("if(TARGET {target})  # The package alone gives host threads, and no device."),
        format!("  string(REGEX REPLACE \"^-mp$\" \"-mp=gpu\" {flags} \"${{{flags}}}\")"),
    ];
    let properties = [
        format!("  set_target_properties({target} PROPERTIES"),
        format!("    INTERFACE_COMPILE_OPTIONS \"$<$<COMPILE_LANGUAGE:{language}>:SHELL:${{{flags}}}>\""),
        format!("    INTERFACE_LINK_OPTIONS \"SHELL:${{{flags}}}\")"),
        "endif()".to_owned(),
    ];
    opening.into_iter().chain(guard).chain(properties).collect()
}

fn indent_at(script: &Script, offset: usize) -> &str {
    let line = &script.code[script.code[..offset].rfind('\n').map_or(0, |at| at + 1)..offset];
    &line[..line.len() - line.trim_start().len()]
}

fn lines_after(script: &Script, command: Span, lines: &[String]) -> Option<Edit> {
    let indent = indent_at(script, command.start);
    let end = script.lines().find(|line| line.end >= command.end)?.end;
    let text = lines.iter().map(|line| format!("{}{indent}{line}", script.line_end())).collect();
    Some(Edit { span: Span::at(end), text })
}

/// Where only the user's command sets a variable with OpenACC's flags, the file has to change them as it reads them.
pub fn outside_flags(script: &Script, all: &[Script]) -> Vec<Edit> {
    let is_set = |name: &str| {
        let cmake =
            all.iter().filter(|it| it.kind == Kind::CMake).map(|it| it.code.to_ascii_uppercase().replace(' ', ""));
        cmake
            .into_iter()
            .any(|code| code.contains(&format!("SET({name}")) || code.contains(&format!("{name}\"${{{name}}}\")")))
    };
    let (mut seen, mut edits) = (Vec::new(), Vec::new());
    for command in commands(script).into_iter().filter(|_| script.path.ends_with("CMakeLists.txt")) {
        for name in
            script.text(command.arguments).split("${").skip(1).filter_map(|it| it.split(|it| !is_in_name(it)).next())
        {
            let is_flags = name.ends_with("_FLAGS") && name.split('_').any(|it| ["ACC", "OPENACC"].contains(&it));
            if is_flags && !command.name.starts_with("else") && !seen.contains(&name) && !is_set(name) {
                seen.push(name);
                let replace = |old: &str, new: &str| {
                    format!("string(REGEX REPLACE \"(^| ){old}( |$)\" \"\\\\1{new} \" {name} \"${{{name}}}\")")
                };
                let lines = [
                    "# The sources use OpenMP, also where the command gives the flag for OpenACC.".to_owned(),
                    replace("-fopenacc", "-fopenmp"),
                    replace("-acc(=gpu)?", "-mp=gpu"),
                    format!("string(STRIP \"${{{name}}}\" {name})"),
                ];
                let gap = format!("{}{}", script.line_end(), indent_at(script, command.span.start));
                edits.push(Edit { span: Span::at(command.span.start), text: lines.join(&gap) + &gap });
            }
        }
    }
    edits
}

/// The position of the one file that is to compile a module: the only one with its users, or the one whose library all
/// the others link. With a copy in each, a program would define its names twice.
pub fn owner(scripts: &[&Script], module: &Module) -> Option<usize> {
    let has_users = |position: &usize| !add_module(scripts[*position], module).is_empty();
    let users = Vec::from_iter((0..scripts.len()).filter(has_users));
    let is_linked_by_all = |&position: &usize| {
        let script = scripts[position];
        let name = |it: Command| script.words(it.arguments).map(|it| script.text(it)).find(|it| *it != "TARGET");
        let libraries =
            Vec::from_iter(commands(script).into_iter().filter(|it| it.name.ends_with("library")).filter_map(name));
        let links =
            |other: &Script| other.words(Span::new(0, other.code.len())).any(|it| libraries.contains(&other.text(it)));
        users.iter().all(|&other| other == position || links(scripts[other]))
    };
    users.iter().copied().find(is_linked_by_all)
}

/// CMake finds the order of modules by itself. Each program needs the module, unless a library or a list has it.
pub fn add_module(script: &Script, module: &Module) -> Vec<Edit> {
    let lists_sources = |it: &Command| {
        ["executable", "library", "sources"].iter().any(|end| it.name.ends_with(end))
            || ["set", "list"].contains(&&*it.name)
    };
    let mentions = commands(script).into_iter().filter(lists_sources).filter_map(|command| {
        let named = module.users.iter().filter_map(|&user| Some((script.mention(command.arguments, user)?, user)));
        let (word, user) = named.min()?;
        let edit = put_before(script, word, &spelt_like(script.text(word), user, module.path));
        Some((command.name.ends_with("executable"), edit))
    });
    let (programs, others): (Vec<_>, Vec<_>) = mentions.partition(|(is_program, _)| *is_program);
    let chosen = if others.is_empty() { programs } else { others.into_iter().take(1).collect() };
    chosen.into_iter().map(|(_, edit)| edit).collect()
}
