//! Each compiler's flags for one model, turned into its flags for the other.

use accomp_translator::{Edit, Model, Span};

use super::Needs;
use crate::builds::Script;

/// These take `-fopenmp` as GCC does, and have no `-fopenacc`.
const OTHER_COMPILERS: [&str; 9] = ["clang", "flang", "llvm", "icx", "icpx", "ifx", "cray", "ftn", "offload-arch"];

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
    for line in script.lines().filter(|it| !runs_program(it)) {
        let flags = Vec::from_iter(script.flags(line));
        let mut present = Vec::from_iter(flags.iter().map(|&it| script.text(it).to_owned()));
        for flag in flags {
            let old = script.text(flag);
            let new = match needs.to {
                Model::Omp => for_openmp(old, &present, needs.guard),
                Model::Acc => for_openacc(old, needs.has_threads, || is_for_gcc(script, line)),
            };
            let Some(mut new) = new.filter(|_| !old.contains('$')) else { continue };
            new.retain(|it| it == old || !present.contains(it));
            present.extend(new.iter().cloned());
            let blank = usize::from(new.is_empty() && script.code[..flag.start].ends_with(' '));
            edits.extend(
                (new != [old]).then(|| Edit { span: Span::new(flag.start - blank, flag.end), text: new.join(" ") }),
            );
        }
    }
    edits
}

/// None for a flag that stays.
fn for_openmp(flag: &str, line: &[String], guard: Option<&str>) -> Option<Vec<String>> {
    let switch = |new: &str| Vec::from_iter([new.to_owned()].into_iter().chain(guard.map(|it| format!("-D{it}"))));
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    let options = Vec::from_iter(options.split([',', ':']).filter(|it| !it.is_empty()));
    let is_for_gpu = !options.iter().any(|it| ["multicore", "host", "radeon"].contains(it));
    Some(match name {
        "-fopenacc" => switch("-fopenmp"),
        "-hacc" => switch("-homp"),
        "-h acc" => switch("-h omp"),
        "-hnoomp" | "-h noomp" if line.iter().any(|it| it == "-hacc" || it == "-h acc") => Vec::new(),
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

/// The line has to show it, or else the file, with no other compiler beside it.
fn is_for_gcc(script: &Script, line: Span) -> bool {
    let verdict = |text: &str| {
        let text = text.to_ascii_lowercase();
        let is_other = OTHER_COMPILERS.iter().chain(&["-fopenmp-targets"]).any(|it| text.contains(it));
        (is_other || ["gcc", "g++", "gfortran", "_gnu", "-foffload"].iter().any(|it| text.contains(it)))
            .then_some(!is_other)
    };
    verdict(script.text(line)).or_else(|| verdict(&script.code)).unwrap_or(false)
}
