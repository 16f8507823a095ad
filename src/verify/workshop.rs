//! The scratch folder, and the processes that run in it. Neither outlives the command.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use tempfile::TempDir;

use crate::files::paths;

/// A program that prints more is stopped, before it fills the disk.
pub const MOST_OUTPUT: u64 = 256 << 20;
/// The time in which a launcher such as `mpirun` can end its own processes.
const GRACE: Duration = Duration::from_secs(2);
/// A shorter run shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Workshop {
    folder: TempDir,
    time_limit: Duration,
    /// The number of the signal that has come, or zero.
    signal: Arc<AtomicUsize>,
    folders: AtomicUsize,
    start: Instant,
    progress: ProgressBar,
    steps: Mutex<Vec<Step>>,
}

/// One build or run.
#[derive(Clone, Serialize)]
pub struct Step {
    what: String,
    seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exit(i32),
    Signal(i32),
    OutOfTime(Duration),
    TooMuchOutput,
}

pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exit(status) => write!(formatter, "exits with {status}"),
            Self::Signal(number) => match signal_hook::low_level::signal_name(number) {
                Some(name) => write!(formatter, "is ended by {name}"),
                None => write!(formatter, "is ended by signal {number}"),
            },
            Self::OutOfTime(limit) => {
                write!(formatter, "does not end within the `--time-limit` of {} s", limit.as_secs())
            }
            Self::TooMuchOutput => write!(formatter, "prints more than {} MB", MOST_OUTPUT >> 20),
        }
    }
}

impl Finished {
    /// The first line that tells of an error, or else the last line.
    pub fn complaint(&self) -> String {
        let text = [&self.stderr, &self.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        let lines = || text.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| !line.is_empty());
        let is_error = |line: &&str| {
            let line = line.to_lowercase();
            let words = ["error", "undefined reference", "multiple definition", "not found", "libgomp:"];
            let lacks_command = line.starts_with("make") && line.ends_with("no such file or directory");
            (lacks_command || words.iter().any(|word| line.contains(word)))
                && !line.contains("-werror")
                && !line.contains("errors in")
        };
        let last =
            text.iter().find_map(|text| text.lines().map(str::trim).rfind(|line| line.contains(char::is_alphanumeric)));
        // CMake gives the reason on the line after its heading.
        let mut errors = lines().skip_while(|line| !is_error(line));
        errors.find(|line| !line.starts_with("CMake Error")).or(last).unwrap_or_default().to_owned()
    }
}

impl Workshop {
    pub fn open(time_limit: Duration) -> io::Result<Self> {
        let signal = Arc::new(AtomicUsize::new(0));
        for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&number| !is_ignored(number)) {
            signal_hook::flag::register_usize(number, signal.clone(), number.unsigned_abs() as usize)?;
        }
        // A process that leaves its group and its parent then becomes a child of this one, and can be found.
        let _ = process::set_child_subreaper(Some(process::getpid()));
        let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let folder = tempfile::Builder::new().prefix("accomp-verify-").tempdir_in(paths::real(&std::env::temp_dir()));
        let folder = folder.map_err(|error| {
            io::Error::other(format!("cannot make a scratch folder: {error}; set `TMPDIR` to a folder with room"))
        })?;
        fs::create_dir(folder.path().join("tmp"))?;
        let progress =
            ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden()).with_finish(ProgressFinish::AndClear);
        ProgressStyle::with_template("[{elapsed}] {wide_msg}").into_iter().for_each(|style| progress.set_style(style));
        let (folders, steps) = Default::default();
        Ok(Self { folder, time_limit, signal, folders, start: Instant::now(), progress, steps })
    }

    pub fn new_folder(&self) -> io::Result<PathBuf> {
        let folder = self.folder.path().join(format!("{:02}", self.folders.fetch_add(1, Ordering::Relaxed)));
        fs::create_dir(&folder).map(|()| folder)
    }

    pub fn steps(&self) -> Vec<Step> {
        self.steps.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Fails once the user has asked to stop.
    pub fn may_go_on(&self) -> io::Result<()> {
        if self.signal.load(Ordering::SeqCst) == 0 { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    }

    /// Runs a build or a program. `what` is such as "build the reference", and `limit` may shorten the user's.
    pub fn step(&self, what: &str, command: &mut Command, limit: Option<Duration>) -> io::Result<Finished> {
        let start = Instant::now();
        let finished = self.run(what, command, limit)?;
        let step = Step { what: what.to_owned(), seconds: start.elapsed().as_secs_f64() };
        self.steps.lock().unwrap_or_else(PoisonError::into_inner).push(step);
        Ok(finished)
    }

    /// The streams are files, so that no pipe can fill up, or be held open by a process that is left behind.
    pub fn run(&self, what: &str, command: &mut Command, limit: Option<Duration>) -> io::Result<Finished> {
        self.may_go_on()?;
        self.progress.set_message(what.to_owned());
        let streams = [tempfile::tempfile_in(&self.folder)?, tempfile::tempfile_in(&self.folder)?];
        command.stdin(Stdio::null()).stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
        let mut child = command.env("TMPDIR", self.folder.path().join("tmp")).process_group(0).spawn()?;
        let end = self.wait(&mut child, &streams, limit.map_or(self.time_limit, |it| it.min(self.time_limit)));
        end_group(&mut child);
        end_orphans();
        let [stdout, stderr] = streams;
        Ok(Finished { end: end?, stdout: contents(stdout)?, stderr: contents(stderr)? })
    }

    fn wait(&self, child: &mut Child, streams: &[File; 2], limit: Duration) -> io::Result<End> {
        let start = Instant::now();
        loop {
            self.may_go_on()?;
            let status = child.try_wait()?;
            if streams.iter().any(|it| it.metadata().is_ok_and(|it| it.len() > MOST_OUTPUT)) {
                return Ok(End::TooMuchOutput);
            }
            match status.map(|status| (status.code(), status.signal())) {
                // That is how a shell tells of a signal.
                Some((Some(code @ 129..=159), _)) => return Ok(End::Signal(code - 128)),
                Some((Some(code), _)) => return Ok(End::Exit(code)),
                Some((None, signal)) => return Ok(End::Signal(signal.unwrap_or_default())),
                None if start.elapsed() > limit => return Ok(End::OutOfTime(limit)),
                None => {}
            }
            if self.progress.is_hidden() && self.start.elapsed() > PATIENCE {
                self.progress.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.progress.tick();
            thread::sleep((start.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(50)));
        }
    }

    /// Removes the folder. If a signal has come, it then takes its usual effect.
    pub fn close(self) {
        let Self { folder, signal, progress, .. } = self;
        drop(progress);
        remove(folder.path());
        if let Ok(number @ 1..) = i32::try_from(signal.load(Ordering::SeqCst)) {
            let _ = signal_hook::low_level::emulate_default_handler(number);
        }
    }
}

/// Removes a folder, even if a build has made some of it read-only.
pub fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() && folder.exists() {
        let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(folder).output();
        let _ = fs::remove_dir_all(folder);
    }
}

/// As under `nohup`, which a handler would undo.
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

fn end_group(child: &mut Child) {
    let (group, start) = (Pid::from_child(child), Instant::now());
    let _ = process::kill_process_group(group, Signal::TERM);
    while child.try_wait().is_ok_and(|status| status.is_none()) && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    let _ = process::kill_process_group(group, Signal::KILL);
    let _ = child.kill();
    let _ = child.wait();
}

/// One command runs at a time, so any child that is left is one of its descendants.
fn end_orphans() {
    while let Ok(ended) = process::wait(WaitOptions::NOHANG) {
        if ended.is_some() {
            continue;
        }
        let children = children();
        if children.iter().filter(|&&child| process::kill_process(child, Signal::KILL).is_ok()).count() == 0 {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn children() -> Vec<Pid> {
    let own = std::process::id().to_string();
    let child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // After the name, which may hold anything, come the state and the parent.
        let stat = String::from_utf8_lossy(&fs::read(entry.path().join("stat")).ok()?).into_owned();
        (stat.rsplit_once(')')?.1.split_whitespace().nth(1)? == own).then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes).map(|_| bytes)
}
