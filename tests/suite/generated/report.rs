//! Prints the counts of a run, and prints and keeps its failures.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::bench::{Bench, Fault, Finding, Trial};
use super::source::{C_CHECKS, C_PROTOTYPES, FORTRAN_CHECKS};

/// It writes past the test harness, which hides what passing tests print.
pub fn counts(title: &str, total: usize, kinds: [&[&(u64, Finding)]; 3]) {
    let [wrong, refused, void] = kinds.map(<[_]>::len);
    let right = total - wrong - refused - void;
    let mut text = format!("{title}: {total} programs, {right} right, {wrong} wrong, {refused} refused, {void} void\n");
    text.extend(kinds.concat().iter().map(|(seed, finding)| format!("  seed {seed}: {}\n", describe(finding))));
    std::io::stderr().write_all(text.as_bytes()).unwrap();
}

fn describe(Finding { fault, trial: Trial { setting, place }, message, .. }: &Finding) -> String {
    match fault {
        Fault::Invalid => format!("the source fails without directives: {message}"),
        Fault::Compiler => format!("void, since the compiler of {place:?} gets it wrong without directives"),
        Fault::Refused(code) => format!("refused [{code}]: {message}"),
        Fault::ToolError => format!("accomp fails: {message}"),
        Fault::NotBuilt => format!("does not build on {place:?}, --async {setting}: {message}"),
        Fault::WrongResult => format!("WRONG on {place:?}, --async {setting}: {message}"),
    }
}

pub fn keep(bench: &Bench, name: &str, finding: &Finding, is_printed: bool) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated").join(name);
    fs::remove_dir_all(&folder).ok();
    let translation = bench.translate(&finding.sources, finding.trial.setting).unwrap_or_default();
    for (side, files) in [("source", &finding.sources), ("translation", &translation)] {
        fs::create_dir_all(folder.join(side)).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.join(side).join(name), text).unwrap());
    }
    if is_printed {
        println!("==== {}: {}", folder.display(), describe(finding));
        for (name, text) in &finding.sources {
            let text =
                [C_PROTOTYPES, C_CHECKS, FORTRAN_CHECKS].iter().fold(text.clone(), |text, it| text.replace(it, ""));
            print!("---- {name}\n{text}");
        }
    }
}
