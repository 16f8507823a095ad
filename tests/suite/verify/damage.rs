//! Right translations are damaged at random. `verify` must report each damage that changes the answer, and name a kernel.
//!
//! The programs check themselves, so a plain run on the devices tells whether the answer has changed. `ACCOMP_DAMAGES`
//! gives the number of damages to try, and `ACCOMP_DAMAGE_SEED` the seed.

use std::ops::Range;
use std::process::Command;
use std::time::Duration;

use accomp_translator::Model;
use rayon::prelude::*;
use regex::Regex;

use super::{account, has_compilers, has_no_reference};
use crate::common::{Scratch, assert_none, run_with};
use crate::programs::Program;
use crate::programs::compilers::Family;
use crate::programs::devices::Device;

/// A pattern in a directive, whose first group holds the variables, and what takes its place.
const DAMAGES: [(&str, &str, &str); 11] = [
    ("drop a map", r"\bmap\((?:always, *)?\w+:(ITEMS)\)", ""),
    ("drop a map", r"\b(?:copy|copyin|copyout|create)\((ITEMS)\)", ""),
    ("drop a private", r"\bprivate\((ITEMS)\)", ""),
    ("drop a reduction", r"\breduction\([^:()]*:(ITEMS)\)", ""),
    ("drop an update", r"^.* update +\w+\((ITEMS)\) *$", ""),
    ("swap to and from", r"\bmap\(to:(ITEMS)\)", "map(from:$1)"),
    ("swap to and from", r"\bmap\(from:(ITEMS)\)", "map(to:$1)"),
    ("swap to and from", r"\bcopyin\((ITEMS)\)", "copyout($1)"),
    ("swap to and from", r"\bcopyout\((ITEMS)\)", "copyin($1)"),
    ("keep one way of two", r"\bmap\(tofrom:(ITEMS)\)", "map(to:$1)"),
    ("keep one way of two", r"\bcopy\((ITEMS)\)", "copyin($1)"),
];

struct Damage<'p> {
    program: &'p Program,
    description: String,
    /// The source in `src`, and the damaged translation in `port`.
    folder: Scratch,
    /// The lines of the source's kernels that it is right to name. If the text tells of none, any answer is a miss.
    right_lines: Vec<usize>,
}

/// Counted from one.
pub fn kernel_lines(text: &str, model: Model) -> Vec<usize> {
    let launch = match model {
        Model::Acc => r"(?i)acc +(parallel|serial|kernels)\b",
        Model::Omp => r"(?i)omp +target\b *(?:(data|enter|exit|update)\b)?",
    };
    let launch = Regex::new(launch).unwrap();
    let launches = |line: &str| launch.captures(line).is_some_and(|it| model == Model::Acc || it.get(1).is_none());
    text.lines().zip(1..).filter(|(line, _)| launches(line)).map(|(_, number)| number).collect()
}

/// The lines of the construct that starts at a line: up to the first that is indented no more than its first statement.
fn extent(lines: &[&str], start: usize) -> Range<usize> {
    let is_code = |at: &usize| !lines[*at].trim().is_empty() && !lines[*at].trim_start().starts_with(['#', '!']);
    let indent = |at: usize| lines[at].len() - lines[at].trim_start().len();
    let is_fortran_block =
        lines[start - 1].contains("!$") && !Regex::new(r"(?i)\b(loop|do)\b").unwrap().is_match(lines[start - 1]);
    let end = match (start..lines.len()).find(is_code) {
        _ if is_fortran_block => {
            let end = Regex::new(r"(?i)\$\w+ +end +(parallel|serial|kernels|target) *(teams)? *$").unwrap();
            (start..lines.len()).find(|&at| end.is_match(lines[at]))
        }
        Some(first) => (first + 1..lines.len()).filter(is_code).find(|&at| indent(at) <= indent(first)),
        None => None,
    };
    start..end.unwrap_or(lines.len()) + 1
}

impl<'p> Damage<'p> {
    /// None if the program has no place for that kind of damage.
    fn of(program: &'p Program, kind: &str, random: &mut fastrand::Rng) -> Option<Self> {
        let (to, name) = (program.model.other(), &program.name);
        let folder = Scratch::with([(format!("src/{name}"), &program.text)]);
        folder.accomp(&format!("translate --to {} --line-length 999 --out-dir port src", to.sentinel())).exits(0);
        let translation = folder.read(&format!("port/{name}"));
        let mut lines = Vec::from_iter(translation.lines());
        let mut places = Vec::new();
        for (_, pattern, replacement) in DAMAGES.iter().filter(|it| it.0 == kind) {
            let pattern = Regex::new(&pattern.replace("ITEMS", r"(?:[^()]|\([^()]*\))*")).unwrap();
            for (at, line) in
                lines.iter().enumerate().filter(|(_, line)| line.contains("#pragma") || line.contains("!$"))
            {
                places.extend(pattern.captures_iter(line).map(|found| (at, found, replacement)));
            }
        }
        let (at, found, replacement) = random.choice(&places)?;
        let mut damaged = lines[*at].to_owned();
        damaged.replace_range(found.get(0).unwrap().range(), &replacement.replace("$1", &found[1]));

        // Damage to a kernel is that kernel's. Damage to a data directive is that of a kernel which uses its variables.
        let (sources, kernels) = (kernel_lines(&program.text, program.model), kernel_lines(&translation, to));
        let own = kernels.iter().position(|&line| extent(&lines, line).contains(&(at + 1)));
        let without_subscripts =
            Regex::new(r"\([^()]*\)|\[[^\]]*\]").unwrap().replace_all(&found[1], "").to_lowercase();
        let names = Vec::from_iter(
            without_subscripts.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty()),
        );
        // A translation may add a pointer such as `a_at_entry`.
        let names = Vec::from_iter(names.iter().map(|it| it.trim_end_matches("_at_entry")));
        let uses = Regex::new(&format!(r"(?i)\b({})\b", names.join("|"))).unwrap();
        let source_lines = Vec::from_iter(program.text.lines());
        let uses_it = |line: &usize| {
            extent(&source_lines, *line).any(|at| source_lines.get(at - 1).is_some_and(|it| uses.is_match(it)))
        };
        let steps = similar::capture_diff_slices(similar::Algorithm::Myers, &source_lines, &lines);
        let replaced = steps.iter().find(|it| it.new_range().contains(at)).unwrap().old_range();
        let is_replaced = |line: &&usize| replaced.clone().any(|at| extent(&source_lines, **line).contains(&(at + 1)));
        let replaced = Vec::from_iter(sources.iter().filter(is_replaced).copied());
        let right_lines = match own {
            _ if sources.len() == 1 => sources,
            Some(position) if sources.len() == kernels.len() => vec![sources[position]],
            Some(_) if !replaced.is_empty() => replaced,
            _ => sources.into_iter().filter(uses_it).collect(),
        };
        let (description, at) = (format!("{name}:{}: {kind}: {}", at + 1, found[0].trim()), *at);
        lines[at] = &damaged;
        folder.write(format!("port/{name}"), lines.join("\n") + "\n");
        Some(Self { program, description, folder, right_lines })
    }

    /// A race counts if it spoils each of three tries.
    fn changes_the_answer(&self) -> bool {
        let files = self
            .folder
            .files()
            .into_iter()
            .filter_map(|(name, bytes)| Some((name.strip_prefix("port/")?.to_owned(), bytes)));
        let port = Scratch::with(files);
        let families =
            if self.program.model == Model::Acc { &[Family::Llvm, Family::Gnu][..] } else { &[Family::GnuAcc] };
        families.iter().any(|&family| {
            let device = Device::set_up(family, self.program.frontend()).unwrap();
            let fails = |program: &mut Command| !run_with(program, b"", Duration::from_secs(10)).succeeded();
            device.build(&port, &[]).is_ok_and(|mut program| (0..3).all(|_| fails(&mut program)))
        })
    }
}

#[test]
fn each_damage_that_changes_the_answer_is_reported_and_most_are_placed() {
    if !has_compilers("verify") {
        return;
    }
    let number = |variable, default| std::env::var(variable).map_or(default, |text: String| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(number("ACCOMP_DAMAGE_SEED", 1));
    let mut programs = Program::all();
    programs.retain(|it| !kernel_lines(&it.text, it.model).is_empty());
    let mut kinds = Vec::from_iter(DAMAGES.map(|it| it.0));
    kinds.dedup();
    let damage = |kind: &&str| {
        std::iter::repeat_with(|| Damage::of(random.choice(&programs)?, kind, &mut random)).flatten().next()
    };
    let damages = Vec::from_iter(kinds.iter().cycle().take(number("ACCOMP_DAMAGES", 10) as usize).filter_map(damage));

    let judge = |damage: &'_ Damage| {
        damage.changes_the_answer().then(|| account(&damage.folder, damage.program.model.other(), "--against port src"))
    };
    let accounts: Vec<_> = damages.par_iter().with_max_len(1).map(judge).collect();
    let (mut harmful, mut unreported, mut misplaced) = (0, Vec::new(), Vec::new());
    for (damage, found) in damages.iter().zip(accounts).filter_map(|(damage, found)| Some((damage, found?))) {
        if has_no_reference(&found) {
            println!("{}: no compiler here runs the source", damage.description);
            continue;
        }
        let Damage { description, right_lines, program, .. } = damage;
        let (line, cause) = (&found["kernel"]["line"], &found["kernel"]["cause"]);
        let kernels = kernel_lines(&program.text, program.model).len();
        println!("{description}: line {line} of {right_lines:?} among {kernels}, {cause}");
        harmful += 1;
        if found["verdict"] != "different" {
            unreported.push(format!("{description}: {found}"));
        } else if right_lines.iter().all(|right| line != right) {
            misplaced.push(format!("{description}: line {line} is not in {right_lines:?}: {}", found["why_no_kernel"]));
        }
    }
    let (reported, tried) = (harmful - unreported.len(), damages.len());
    println!("{}", misplaced.join("\n"));
    println!(
        "{harmful} of {tried} damages change the answer: {reported} reported, {} placed",
        reported - misplaced.len()
    );
    assert_none(&unreported);
    assert!(harmful > 0, "no damage changes an answer");
    // A small sample may have two of the misses.
    assert!(misplaced.len() <= (harmful / 10).max(2) && misplaced.len() < harmful, "{}", misplaced.join("\n"));
}
