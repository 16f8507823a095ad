//! Neither a time limit nor an interrupt leaves a process or a folder behind.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::{SUM, has_compilers, verification};
use crate::common::{Scratch, entries, run};

/// Its build never ends, and starts a process in a session of its own, whose number it leaves in `pid`.
fn endless(folder: &Scratch, options: &[&str]) -> Command {
    folder.write("src/a.c", SUM);
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let build = r#"setsid sh -c 'echo $$ > "$HOME/draft"; mv "$HOME/draft" "$HOME/pid"; exec sleep 100' & sleep 100"#;
    let mut command =
        verification(folder, &["--to", "omp", "--device", "gnu", "--build", build, "--run", "true", "src"]);
    command.args(options).env("TMPDIR", folder.path("tmp"));
    command
}

#[track_caller]
fn assert_nothing_is_left(folder: &Scratch) {
    assert!(!Path::new("/proc").join(folder.read("pid").trim()).exists());
    assert_eq!(entries(&folder.path("tmp")), [""; 0].map(Path::new));
}

#[test]
fn an_interrupt_ends_it_all() {
    if !has_compilers("verify") {
        return;
    }
    let (folder, start) = (Scratch::new(), Instant::now());
    let mut child = endless(&folder, &[]).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path("pid").exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_nothing_is_left(&folder);
}

#[test]
fn the_time_limit_ends_it_all() {
    if has_compilers("verify") {
        let folder = Scratch::new();
        run(&mut endless(&folder, &["--time-limit", "2"]))
            .exits(2)
            .says("does not end within the `--time-limit` of 2 s");
        assert_nothing_is_left(&folder);
    }
}
