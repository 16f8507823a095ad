//! Measures the program against its targets: `cargo bench --bench speed [-- TREE]`. See `docs/speed.md`.
#![cfg(test)]

mod measure;
mod shapes;
mod tree;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use fastrand::Rng;

use measure::{Cost, measure};

const TIMES_GREP: f64 = 8.0;
const MEGABYTES: f64 = 200.0;
/// For ten times the input.
const GROWTH: f64 = 12.0;
/// For a save, against the program in `ACCOMP_BASELINE`.
const TIMES_BASELINE: f64 = 0.5;
/// For a save inside a tree, against the same alone.
const TIMES_ALONE: f64 = 3.0;

const FILES: usize = 2500;
const TRANSLATE: &str = "translate --to omp --check";

fn main() -> ExitCode {
    // In the checkout, the files would be a part of its project.
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let mut bench = Bench { folder: scratch.path().join("speed"), missed: 0 };
    let trees = [FILES / 10, FILES].map(|files| {
        let root = bench.folder.join(format!("tree-{files}"));
        tree::write(&root, files, 100);
        fs::write(root.join("accomp.toml"), "").unwrap();
        root
    });
    bench.tree(&trees[1], f64::INFINITY);
    // Cargo passes `--bench`.
    let real = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let real = real.map(|root| fs::canonicalize(root).unwrap());
    if let Some(real) = &real {
        bench.tree(real, TIMES_GREP);
        bench.tree(&bench.sources_of(real), TIMES_GREP);
    }
    bench.saves(real.as_ref().unwrap_or(&trees[1]));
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
        format!("{figure:6.2}{}", if figure > target { "!" } else { " " })
    }

    fn write(&self, name: &str, text: String) -> PathBuf {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// A copy of a tree without its data and documents, which only `grep` would read.
    fn sources_of(&self, root: &Path) -> PathBuf {
        let copy = self.folder.join("sources alone");
        let files = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path);
        for file in files.filter(|file| file.is_file() && accomp_translator::is_source_path(file)) {
            let path = copy.join(file.strip_prefix(root).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::copy(file, path).unwrap();
        }
        copy
    }

    fn tree(&mut self, root: &Path, times_grep: f64) {
        println!("\n{}\n{:28} seconds  processor  times grep      MB", root.display(), "");
        let mut grep = Command::new("grep");
        grep.args(["-rciE", "[$]acc|pragma +acc"]).arg(root);
        let all = [TRANSLATE, "check", "fmt --check"];
        let [translate, check, format] = all.map(|arguments| accomp(arguments, root));
        let [grep, costs @ ..] = measure([grep, translate, check, format], None, 7);
        println!("{:28} {:7.3} {:10.2}", "grep", grep.seconds, grep.processor_seconds);
        for (arguments, Cost { seconds, processor_seconds, megabytes }) in all.into_iter().zip(costs) {
            let target = if arguments == TRANSLATE { times_grep } else { f64::INFINITY };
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

    /// Nothing is written in `tree`: the file only has its name there.
    fn saves(&mut self, tree: &Path) {
        println!("\na save of 1,000 lines, alone and inside {}", tree.display());
        println!("{:33} ms alone  times baseline  ms inside  times alone", "");
        let (random, alone) = (&mut Rng::with_seed(2), self.folder.join("alone/part0"));
        tree::write(alone.parent().unwrap(), 2, usize::MAX);
        let texts = [("f90", tree::fortran(random, 0, 0, 1000, true)), ("c", tree::c(random, 0, 0, 1000, true))];
        let (program, baseline) = (OsStr::new(env!("CARGO_BIN_EXE_accomp")), std::env::var_os("ACCOMP_BASELINE"));
        for (suffix, text) in texts {
            let file = self.write(&format!("alone/part0/saved.{suffix}"), text);
            for arguments in ["translate --to omp", "translate --to omp --keep", "fmt"] {
                let save = |program: &OsStr, folder: &Path| {
                    let mut command = Command::new(program);
                    command.args(arguments.split(' ')).args(["-", "--stdin-filename"]).arg(file.file_name().unwrap());
                    command.current_dir(folder).env("ACCOMP_CACHE_DIR", self.folder.join("cache"));
                    command
                };
                let saves =
                    [save(baseline.as_deref().unwrap_or(program), &alone), save(program, &alone), save(program, tree)];
                let [before, own, inside] = measure(saves, Some(&file), 61).map(|cost| cost.seconds * 1000.0);
                let baseline = if baseline.is_some() { before } else { f64::NAN };
                let target = if arguments == "fmt" { f64::INFINITY } else { TIMES_BASELINE };
                let (gain, loss) = (self.judge(own / baseline, target), self.judge(inside / own, TIMES_ALONE));
                println!("{suffix:4} {arguments:28} {own:8.1} {gain:>16} {inside:9.1} {loss:>13}");
            }
        }
    }

    fn growth(&mut self, trees: &[PathBuf; 2]) {
        println!("\nten times the input: how many times the processor time, and the memory");
        println!("{:36}{:>15} {:>15} {:>15} {:>15}", "", "translate", "--keep", "check", "fmt");
        self.row("files", "omp", trees);
        for (number, shape) in shapes::all().iter().enumerate() {
            let inputs = [shape.size, 10 * shape.size].map(|size| {
                let folder = self.folder.join(format!("shape-{number}-{size}"));
                shape.write(&folder, size);
                folder
            });
            self.row(&shape.name, shape.target(), &inputs);
        }
    }

    fn row(&mut self, name: &str, to: &str, inputs: &[PathBuf; 2]) {
        let translate = format!("translate --to {to} --check");
        let figures = [&translate, &format!("{translate} --keep"), "check", "fmt --check"].map(|arguments| {
            let [small, large] = measure(inputs.each_ref().map(|input| accomp(arguments, input)), None, 3);
            let time = self.judge(large.processor_seconds / small.processor_seconds, GROWTH);
            format!("{time} {}", self.judge(large.megabytes / small.megabytes, GROWTH))
        });
        println!("{name:36} {}", figures.join(" "));
    }
}
