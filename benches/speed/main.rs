//! Measures the program against its targets: `cargo bench --bench speed [-- TREE]`. See `docs/speed.md`.
#![cfg(test)]

mod measure;
mod shapes;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use fastrand::Rng;
use measure::{Cost, measure};

const TIMES_GREP: f64 = 5.0;
const MEGABYTES: f64 = 200.0;
/// For ten times the input.
const GROWTH: f64 = 12.0;
const SAVE_MILLISECONDS: f64 = 20.0;

const FILES: usize = 2500;
const SIZES: [usize; 2] = [200, 2000];
const FILES_BESIDE_A_SAVE: usize = 500;
const TRANSLATE: &str = "translate --to omp --check";

fn main() -> ExitCode {
    // In the checkout, the files would be a part of its project.
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let folder = scratch.path().join("speed");
    let mut bench = Bench { folder, missed: 0 };
    let trees = [FILES / 10, FILES].map(|files| {
        let root = bench.folder.join(format!("tree-{files}"));
        tree::write(&root, files, 100);
        root
    });
    bench.tree(&trees[1], false);
    // Cargo passes `--bench`.
    for real in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        bench.tree(Path::new(&real), true);
    }
    bench.saves();
    bench.growth(&trees);
    println!("\ntargets missed: {}", bench.missed);
    ExitCode::from(u8::from(bench.missed > 0))
}

fn accomp(arguments: &str, path: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accomp"));
    command.args(arguments.split(' ')).arg(path);
    command
}

struct Bench {
    folder: PathBuf,
    missed: usize,
}

impl Bench {
    /// A figure, marked if it is past its target.
    fn judge(&mut self, figure: f64, target: f64) -> String {
        self.missed += usize::from(figure > target);
        format!("{figure:6.1}{}", if figure > target { "!" } else { " " })
    }

    fn write(&self, name: &str, text: String) -> PathBuf {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// The target for time is set for real trees, in which `grep` also reads data and documents.
    fn tree(&mut self, root: &Path, is_real: bool) {
        println!("\n{}\n{:28} seconds  processor  times grep      MB", root.display(), "");
        let grep = measure(Command::new("grep").args(["-rciE", "[$]acc|pragma +acc"]).arg(root), None, 5);
        println!("{:28} {:7.2} {:10.2}", "grep", grep.seconds, grep.processor_seconds);
        for arguments in [TRANSLATE, "check", "fmt --check"] {
            let Cost { seconds, processor_seconds, megabytes } = measure(&mut accomp(arguments, root), None, 5);
            let target = if is_real && arguments == TRANSLATE { TIMES_GREP } else { f64::INFINITY };
            let (ratio, memory) = (self.judge(seconds / grep.seconds, target), self.judge(megabytes, MEGABYTES));
            println!("{arguments:28} {seconds:7.2} {processor_seconds:10.2} {ratio:>12} {memory}");
        }
        let outputs = [1, 2, 7].map(|jobs| {
            let output = accomp(&format!("translate --to omp --diff --jobs {jobs}"), root).output().unwrap();
            let mut hasher = std::hash::DefaultHasher::new();
            std::hash::Hash::hash(&(output.stdout, output.stderr), &mut hasher);
            std::hash::Hasher::finish(&hasher)
        });
        let is_same = outputs.iter().all(|output| *output == outputs[0]);
        self.missed += usize::from(!is_same);
        println!("the output with 1, 2 and 7 threads is {}", if is_same { "the same" } else { "NOT the same!" });
    }

    fn saves(&mut self) {
        println!("\nmilliseconds for a save of 1,000 lines, alone and beside {FILES_BESIDE_A_SAVE} files");
        println!("{:28} Fortran  beside       C  beside", "");
        let random = &mut Rng::with_seed(2);
        let (alone, crowded) = (self.folder.join("alone"), self.folder.join("crowded"));
        tree::write(&alone, 2, usize::MAX);
        tree::write(&crowded, FILES_BESIDE_A_SAVE, usize::MAX);
        let texts = [("f90", tree::fortran(random, 0, 0, 1000, true)), ("c", tree::c(random, 0, 0, 1000, true))];
        let mut files = Vec::new();
        for (suffix, text) in texts {
            files
                .extend(["alone", "crowded"].map(|it| self.write(&format!("{it}/part0/saved.{suffix}"), text.clone())));
        }
        for arguments in ["translate --to omp", "translate --to omp --keep", "fmt"] {
            let figures = files.iter().map(|file| {
                let cost = measure(&mut accomp(&format!("{arguments} - --stdin-filename"), file), Some(file), 21);
                self.judge(cost.seconds * 1000.0, SAVE_MILLISECONDS)
            });
            println!("{arguments:28}  {}", figures.collect::<Vec<_>>().join(" "));
        }
    }

    fn growth(&mut self, trees: &[PathBuf; 2]) {
        println!("\nten times the input: how many times the processor time, and the memory");
        println!("{:33}{:>15} {:>15} {:>15} {:>15}", "", "to OpenMP", "to OpenACC", "check", "fmt");
        self.row("files", trees);
        for shape in &shapes::SHAPES {
            for (language, suffix) in [("Fortran", "f90"), ("C", "c")] {
                let files = SIZES.map(|size| {
                    let name = format!("{}-{suffix}-{size}/a.{suffix}", shape.name.replace(' ', "-"));
                    self.write(&name, shape.file(suffix == "f90", size)).with_file_name("")
                });
                self.row(&format!("{}, {language}", shape.name), &files);
            }
        }
    }

    fn row(&mut self, name: &str, inputs: &[PathBuf; 2]) {
        let translated = inputs.each_ref().map(|input| {
            let folder = self.folder.join("openmp").join(input.file_name().unwrap());
            measure(accomp("translate --to omp --out-dir", &folder).arg(input), None, 1);
            folder
        });
        let runs = [
            (TRANSLATE, inputs),
            ("translate --to acc --check", &translated),
            ("check", inputs),
            ("fmt --check", inputs),
        ];
        let figures = runs.map(|(arguments, inputs)| {
            let [small, large] = inputs.each_ref().map(|input| measure(&mut accomp(arguments, input), None, 5));
            let time = self.judge(large.processor_seconds / small.processor_seconds, GROWTH);
            format!("{time} {}", self.judge(large.megabytes / small.megabytes, GROWTH))
        });
        println!("{name:33} {}", figures.join(" "));
    }
}
