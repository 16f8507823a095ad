//! Puts a Fortran support file into a Makefile or a shell script.

use std::path::Path;

use accomp_translator::{Edit, Span};

use super::{Module, put_before, spelt_like};
use crate::builds::{Kind, Script};
use crate::files::paths;

/// A rule that makes an object of any Fortran source with one suffix.
struct Pattern<'s> {
    /// What stands before the `%` in the target, and in the source.
    folders: [&'s str; 2],
    suffix: &'s str,
    recipe: String,
}

/// Nothing, unless it is certain that the module is then compiled first, and linked.
pub fn add_module(script: &Script, module: &Module) -> Vec<Edit> {
    let suffix = module.path.extension().unwrap_or_default().to_string_lossy();
    let patterns = patterns(script);
    let pattern = patterns.iter().find(|it| it.suffix == suffix).or(patterns.first());
    let mut edits = Vec::new();
    for statement in script.statements() {
        let text = script.text(statement);
        let mention = module.users.iter().find_map(|&user| Some((script.mention(statement, user)?, user)));
        let Some((word, user)) = mention else { continue };
        let (word_text, is_command) = (script.text(word), text.starts_with('\t') || script.kind == Kind::Shell);
        let (new, is_object) = (spelt_like(word_text, user, module.path), word_text.ends_with(".o"));
        let target = text
            .split_once(':')
            .filter(|(target, rest)| !is_command && !target.contains('=') && !rest.starts_with('='));
        // A step for one object, or what that depends on, is no list of the program's files.
        if script.words(statement).any(|it| script.text(it) == "-c")
            || target.is_some_and(|(it, _)| it.contains(".o") || it.contains(".mod"))
        {
            continue;
        }
        // A list of sources becomes one of objects by its suffix.
        let loses_suffix = !is_command && pattern.is_some() && !word_text.ends_with(&*suffix);
        if if is_object { pattern.is_none() } else { loses_suffix } {
            return Vec::new();
        }
        let is_item =
            |it: &Span| if is_object { script.text(*it).ends_with(".o") } else { is_fortran(script.text(*it)) };
        let first = script.words(statement).find(|it| is_item(it) && !script.text(*it).contains(['%', '*']));
        let new = if is_object { paths::with_slashes(&Path::new(&new).with_extension("o")) } else { new };
        edits.push(put_before(script, first.unwrap_or(word), &new));
    }
    let is_beside = paths::real(paths::folder_of(&script.path)) == paths::folder_of(module.path);
    let is_found = script.code.contains("wildcard") && script.code.contains(&format!("*.{suffix}"));
    match pattern {
        Some(pattern) if !edits.is_empty() || is_found && is_beside => match order(script, module, pattern, &suffix) {
            Some(rules) => edits.into_iter().chain([rules]).collect(),
            None => Vec::new(),
        },
        // Rules for single objects would need one for the module too.
        None if script.code.contains(" -c ") && edits.iter().any(|it| !is_in_command(script, it.span)) => Vec::new(),
        _ => edits,
    }
}

fn is_in_command(script: &Script, place: Span) -> bool {
    script.statements().into_iter().any(|it| it.holds(place.start) && script.text(it).starts_with('\t'))
}

fn is_fortran(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, suffix)| ["f", "f90", "f95", "f03", "f08", "for"].contains(&&*suffix.to_ascii_lowercase()))
}

fn patterns(script: &Script) -> Vec<Pattern<'_>> {
    let statements = script.statements();
    let rules = statements.iter().enumerate().filter_map(|(position, &statement)| {
        let (target, sources) = script.text(statement).split_once(':')?;
        let (folders, suffix) = match target.trim_end().strip_suffix("%.o") {
            Some(objects) => {
                let (sources, suffix) = sources.split_whitespace().next()?.split_once("%.")?;
                ([objects, sources], suffix)
            }
            None => (["", ""], target.trim_end().strip_prefix('.')?.strip_suffix(".o")?),
        };
        let lines = statements[position + 1..].iter().map(|&it| script.text(it)).take_while(|it| it.starts_with('\t'));
        let recipe: String = lines.map(|line| format!("{}{}", line.trim_end(), script.line_end())).collect();
        (is_fortran(&format!(".{suffix}")) && !recipe.is_empty()).then_some(Pattern { folders, suffix, recipe })
    });
    rules.collect()
}

/// The rules that compile the module before its users. They come last, where they cannot become the default goal.
fn order(script: &Script, module: &Module, pattern: &Pattern, suffix: &str) -> Option<Edit> {
    let ([objects, sources], end) = (pattern.folders, script.line_end());
    let folder = paths::real(paths::folder_of(&script.path));
    let stem = |file: &Path| {
        let file = file.with_extension("");
        let stem = if sources.is_empty() { paths::from(&folder, &file) } else { file.file_name()?.into() };
        Some(paths::with_slashes(&stem))
    };
    let users: Vec<String> =
        module.users.iter().map(|user| Some(format!("{objects}{}.o", stem(user)?))).collect::<Option<_>>()?;
    let (own, opening) = (stem(module.path)?, if script.code.ends_with('\n') { "" } else { end });
    let mut text = format!("{opening}{end}{}: {objects}{own}.o{end}", users.join(" "));
    if pattern.suffix != suffix {
        let recipe = Some(&pattern.recipe).filter(|it| it.contains("$<"))?;
        text += &format!("{objects}{own}.o: {sources}{own}.{suffix}{end}{recipe}");
    }
    Some(Edit { span: Span::at(script.code.len()), text })
}
