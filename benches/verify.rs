//! What a passing `accomp verify` costs beyond its builds and runs: `cargo bench --bench verify`. See `docs/verify.md`.
#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

const TARGET: f64 = 1.2;
const ROUNDS: usize = 3;

/// Small programs, since their builds and runs hide the least.
const CASES: [(&str, &str); 4] = [
    ("omp", "examples/jacobi/jacobi.c"),
    ("omp", "examples/jacobi/jacobi.f90"),
    ("omp", "tests/programs/trees/acc/data_enters_in_a_helper"),
    ("acc", "tests/programs/omp/jacobi_in_target_data.c"),
];

fn main() -> ExitCode {
    println!("{:52} {:>22} {:>8} {:>16} {:>6}", "", "ratio with no cache", "seconds", "builds and runs", "ratio");
    let mut missed = 0;
    for (to, case) in CASES {
        let folder = tempfile::tempdir().unwrap();
        let (source, project) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(case), folder.path().join("project"));
        let files = fs::read_dir(&source).map_or(vec![source], |all| all.map(|it| it.unwrap().path()).collect());
        fs::create_dir(&project).unwrap();
        for file in files {
            fs::copy(&file, project.join(file.file_name().unwrap())).unwrap();
        }

        let first = measure(to, &project);
        let mut rounds = Vec::from_iter((0..ROUNDS).map(|_| measure(to, &project)));
        rounds.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        let (whole, steps) = rounds[ROUNDS / 2];
        missed += usize::from(whole / steps > TARGET);
        println!("{case:52} {:22.2} {whole:8.2} {steps:16.2} {:6.2}", first.0 / first.1, whole / steps);
    }
    println!("\ntargets missed: {missed}");
    ExitCode::from(u8::from(missed > 0))
}

/// The seconds of the whole command, and those of the builds and runs that it lists.
fn measure(to: &str, project: &Path) -> (f64, f64) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_accomp"));
    command.args(["verify", "--to", to, "--output-format", "json", "."]).current_dir(project);
    let start = Instant::now();
    let output = command.env("ACCOMP_CACHE_DIR", project.with_file_name("cache")).output().unwrap();
    let whole = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    (whole, report["verify"]["steps"].as_array().unwrap().iter().map(|step| step["seconds"].as_f64().unwrap()).sum())
}
