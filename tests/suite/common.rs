//! Scratch folders, and running programs in them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const ACCOMP: &str = env!("CARGO_BIN_EXE_accomp");

/// Files by their relative paths.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// What a folder holds, sorted.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every file under a folder, but for git's own.
pub fn files_under(root: &Path) -> Files {
    let (mut files, mut pending) = (Files::new(), entries(root));
    while let Some(path) = pending.pop() {
        if path.ends_with(".git") {
            continue;
        } else if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            let name = path.strip_prefix(root).unwrap().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            files.insert(name, fs::read(&path).unwrap());
        }
    }
    files
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Fails with all the failures, not just the first.
#[track_caller]
pub fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n\n{}\n", failures.len(), failures.join("\n"));
}

/// Says that a test could not run. It writes past the test harness, which hides what passing tests print.
pub fn skip(what: &str, why: &str) {
    assert!(!is_set("ACCOMP_REQUIRE_COMPILERS"), "{what} may not be skipped: {why}");
    std::io::stderr().write_all(format!("SKIPPED {what}: {why}\n").as_bytes()).unwrap();
}

/// A temporary folder.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("accomp-test-").tempdir().unwrap())
    }

    pub fn with(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Self {
        let scratch = Self::new();
        files.into_iter().for_each(|(name, bytes)| scratch.write(name, bytes));
        scratch
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn files(&self) -> Files {
        files_under(self.root())
    }

    pub fn names(&self) -> Vec<String> {
        self.files().into_keys().collect()
    }

    /// A command that runs here, whatever colours and ignore rules the user has set.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env("HOME", self.root());
        let places = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "ACCOMP_CACHE_DIR", "GIT_DIR", "GIT_WORK_TREE"];
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"].into_iter().chain(places) {
            command.env_remove(variable);
        }
        command
    }

    /// `accomp` with arguments that blanks separate.
    pub fn accomp(&self, args: &str) -> Outcome {
        run(self.command(ACCOMP).args(args.split_whitespace()))
    }

    #[track_caller]
    pub fn git(&self, args: &str) {
        run(self.command("git").env_remove("GIT_INDEX_FILE").args(args.split_whitespace())).exits(0);
    }

    pub fn translation(&self, args: &str) -> Command {
        let mut command = self.command(ACCOMP);
        command.args(["translate", "--to", "omp"]).args(args.split_whitespace());
        command
    }

    pub fn translate(&self, args: &str) -> Outcome {
        run(&mut self.translation(args))
    }

    pub fn filter(&self, args: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        run_with(&mut self.translation(args), stdin.as_ref(), TIME_LIMIT)
    }
}

pub struct Outcome {
    /// None if a signal ended the program.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "`{text}` is in:\n{}", self.stderr);
        self
    }

    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.stderr))
    }

    /// The status, and the first error.
    pub fn failure(&self) -> String {
        let output = self.text() + &self.stderr;
        let status = self.status.map_or("ended by a signal".to_owned(), |status| format!("exit {status}"));
        format!("{status}: {}", first_error(&output))
    }
}

/// The first line that tells of an error, or else the last line.
pub fn first_error(output: &str) -> &str {
    let line = output.lines().find(|line| line.to_lowercase().contains("error")).or(output.lines().last());
    line.unwrap_or_default().trim()
}

const TIME_LIMIT: Duration = Duration::from_secs(120);

pub fn run(command: &mut Command) -> Outcome {
    run_with(command, b"", TIME_LIMIT)
}

/// The streams are files, so that no pipe can fill up while the program is waited for.
pub fn run_with(command: &mut Command, input: &[u8], limit: Duration) -> Outcome {
    let [mut stdin, stdout, mut stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(2));
    }
    if child.try_wait().unwrap().is_none() {
        child.kill().unwrap();
        writeln!(stderr, "\nerror: no answer in {limit:?}").unwrap();
    }
    let status = child.wait().unwrap().code();
    Outcome { status, stdout: contents(stdout), stderr: String::from_utf8_lossy(&contents(stderr)).into_owned() }
}

fn contents(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes
}

pub fn find_on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// The first of `wanted` that is not found in `text`, after those before it.
pub fn first_lost_line<'a>(wanted: impl IntoIterator<Item = &'a str>, text: &str) -> Option<&'a str> {
    let mut lines = text.lines();
    wanted.into_iter().find(|&line| !lines.any(|found| found == line))
}
