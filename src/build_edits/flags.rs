//! Each compiler's flags for one model, turned into its flags for the other.

use accomp_translator::{Edit, Model, Span};

use super::Needs;
use crate::builds::{Kind, Script};

/// These take `-fopenmp` as GCC does, and have no `-fopenacc`.
const OTHER_COMPILERS: [&str; 9] = ["clang", "flang", "llvm", "icx", "icpx", "ifx", "cray", "ftn", "offload-arch"];

/// After the new flag, one of these may take it back.
const WITHOUT_OFFLOAD: [&str; 4] = ["-fno-openmp", "-nomp", "-mp", "-mp=multicore"];

pub fn has_any(script: &Script, model: Model) -> bool {
    let needs = Needs { to: model.other(), has_threads: false, guard: None, languages: Default::default() };
    !edits(script, &needs).is_empty() || script.code.contains(&format!("{}::", model.name()))
}

pub fn edits(script: &Script, needs: &Needs) -> Vec<Edit> {
    let mut edits = Vec::new();
    // The flags of a program that is run are its own.
    let runs_program = |line: &Span| {
        let mut words = script.text(*line).split_whitespace().take_while(|it| !it.contains('=') && *it != "-o");
        words.any(|it| {
            it.trim_start_matches('@').strip_prefix("./").is_some_and(|it| it != "configure" && !it.contains('.'))
        })
    };
    for line in script.statements().into_iter().filter(|it| !runs_program(it)) {
        let flags = Vec::from_iter(script.flags(line));
        let all = Vec::from_iter(flags.iter().map(|&it| script.text(it)));
        for list in flags.chunk_by(|&one, &next| are_in_one_list(script, one, next)) {
            let mut present = Vec::from_iter(list.iter().map(|&it| script.text(it).to_owned()));
            let switches = present.iter().any(|it| switches_to_openmp(it, &all));
            for &flag in list {
                let old = script.text(flag);
                let new = match needs.to {
                    Model::Omp if switches && WITHOUT_OFFLOAD.contains(&old) => Some(Vec::new()),
                    Model::Omp => for_openmp(old, &all, needs.guard),
                    Model::Acc => for_openacc(old, needs.has_threads, || is_for_gcc(script, line)),
                };
                let Some(mut new) = new.filter(|_| !old.contains('$')) else { continue };
                new.retain(|it| it == old || !present.contains(it));
                present.extend(new.iter().cloned());
                let blank = usize::from(new.is_empty() && script.code[..flag.start].ends_with(' '));
                let span = Span::new(flag.start - blank, flag.end);
                edits.extend((new != [old]).then(|| Edit { span, text: in_place_of(script, flag, &new) }));
            }
        }
    }
    edits
}

/// Whether whatever gets one flag also gets the next. A line may hold several commands, values or choices.
fn are_in_one_list(script: &Script, one: Span, next: Span) -> bool {
    let Some(gap) = script.code.get(one.end..next.start) else { return false };
    let is_variable = |word: &str| word.starts_with('$') && word.ends_with([')', '}']);
    gap.split(|it: char| it.is_whitespace() || it == '\\' || it == ';' && script.kind == Kind::CMake)
        .all(|it| it.is_empty() || is_variable(it))
}

/// Several flags where one stood, so that they reach the compiler as that did.
fn in_place_of(script: &Script, flag: Span, new: &[String]) -> String {
    let statement = script.statements().into_iter().find(|it| it.holds(flag.start)).unwrap_or(flag);
    let before = &script.code[statement.start..flag.start];
    let is_quoted = ['"', '\''].iter().any(|&it| before.matches(it).count() % 2 == 1);
    let (is_list, is_one_word) = match script.kind {
        _ if new.len() < 2 => (false, false),
        Kind::CMake => {
            let string = before.rsplit('"').next().unwrap_or_default().to_owned()
                + script.code[flag.end..statement.end].split('"').next().unwrap_or_default();
            let takes_list = super::cmake::takes_list(script, flag);
            (is_quoted && (takes_list || string.contains(';')) && !string.contains("SHELL:"), !is_quoted && !takes_list)
        }
        Kind::Make | Kind::Shell => {
            let is_command = script.kind == Kind::Shell || before.starts_with('\t') && !is_assignment(before);
            (
                false,
                !is_quoted
                    && (is_command && before.ends_with('=')
                        || before.trim_end_matches([' ', '=']).ends_with("-Xcompiler")),
            )
        }
    };
    let text = new.join(if is_list { ";" } else { " " });
    if is_one_word { format!("\"{text}\"") } else { text }
}

/// A Makefile may indent one with a tab, as it does a command.
fn is_assignment(start: &str) -> bool {
    start.split_once('=').is_some_and(|(name, _)| !name.trim_end_matches([':', '+', '?']).trim().contains(' '))
}

fn switches_to_openmp(flag: &str, line: &[&str]) -> bool {
    for_openmp(flag, line, None)
        .is_some_and(|new| new.iter().any(|it| ["-fopenmp", "-homp", "-h omp", "-mp=gpu"].contains(&&**it)))
}

/// None for a flag that stays.
fn for_openmp(flag: &str, line: &[&str], guard: Option<&str>) -> Option<Vec<String>> {
    let switch = |new: &str| Vec::from_iter([new.to_owned()].into_iter().chain(guard.map(|it| format!("-D{it}"))));
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    let options = Vec::from_iter(options.split([',', ':']).filter(|it| !it.is_empty()));
    let is_for_gpu = !options.iter().any(|it| ["multicore", "host", "radeon"].contains(it));
    Some(match name {
        "-fopenacc" => switch("-fopenmp"),
        "-hacc" => switch("-homp"),
        "-h acc" => switch("-h omp"),
        "-hnoomp" | "-h noomp" if line.contains(&"-hacc") || line.contains(&"-h acc") => Vec::new(),
        "-fopenacc-dim" | "-fopenacc-kernels" => Vec::new(),
        "-acc" if is_for_gpu && !line.iter().any(|it| it.starts_with("-ta=multicore")) => switch("-mp=gpu"),
        "-ta" if is_for_gpu && matches!(options.first(), Some(&("tesla" | "nvidia"))) => {
            let kept = Vec::from_iter(options[1..].iter().copied().filter(|it| *it != "time"));
            switch("-mp=gpu")
                .into_iter()
                .chain((!kept.is_empty()).then(|| format!("-gpu={}", kept.join(","))))
                .collect()
        }
        "-Minfo" => vec![with_report(&options, &["acc", "accel"], "mp")?],
        _ => return None,
    })
}

fn for_openacc(flag: &str, has_threads: bool, is_for_gcc: impl Fn() -> bool) -> Option<Vec<String>> {
    let (host, new) = match flag {
        "-mp=gpu" => ("-mp", "-acc"),
        "-homp" => (flag, "-hacc"),
        "-h omp" => (flag, "-h acc"),
        "-fopenmp" if is_for_gcc() => (flag, "-fopenacc"),
        _ => {
            let options = Vec::from_iter(flag.strip_prefix("-Minfo=").filter(|_| !has_threads)?.split(','));
            return Some(vec![with_report(&options, &["mp"], "accel")?]);
        }
    };
    Some(has_threads.then_some(host).into_iter().chain([new]).map(str::to_owned).collect())
}

/// NVIDIA's `-Minfo` with the new model's report in place of the old one's.
fn with_report(options: &[&str], old: &[&str], new: &'static str) -> Option<String> {
    let place = options.iter().position(|it| old.contains(it))?;
    let mut options = Vec::from_iter(options.iter().copied().filter(|it| !old.contains(it)));
    if !options.contains(&new) {
        options.insert(place, new);
    }
    Some(format!("-Minfo={}", options.join(",")))
}

/// The line has to show it, or else its conditional block or the file, with no other compiler beside it.
fn is_for_gcc(script: &Script, line: Span) -> bool {
    let verdict = |text: &str| {
        let text = text.to_ascii_lowercase();
        let is_other = OTHER_COMPILERS.iter().chain(&["-fopenmp-targets"]).any(|it| text.contains(it));
        (is_other || ["gcc", "g++", "gfortran", "_gnu", "-foffload"].iter().any(|it| text.contains(it)))
            .then_some(!is_other)
    };
    let lines = Vec::from_iter(script.lines());
    let bounds = |it: &Span| {
        let word = script.text(*it).trim_start().split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
        ["if", "ifeq", "ifneq", "ifdef", "ifndef", "else", "elseif", "elif", "endif", "fi"]
            .contains(&&*word.to_ascii_lowercase())
    };
    let block = lines.chunk_by(|_, next| !bounds(next)).find(|block| block.iter().any(|it| it.start == line.start));
    let block = block.and_then(|it| Some(it.first()?.to(*it.last()?))).filter(|it| is_chosen(script.text(*it)));
    let near = [Some(line), block].into_iter().flatten().map(|it| script.text(it));
    near.chain([script.code.as_str()]).find_map(verdict).unwrap_or(false)
}

/// Whether a block is the arm of a plain test, which a compiler that it names has passed.
fn is_chosen(block: &str) -> bool {
    let test = block.lines().next().unwrap_or_default().trim_start().to_ascii_lowercase();
    test.starts_with(['i', 'e']) && !["endif", "ifneq", "ifndef", "not", "!"].iter().any(|it| test.contains(it))
}
