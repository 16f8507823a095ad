//! The editor's process. A program that it started may keep our input open after it has gone.

#[cfg(unix)]
pub fn is_gone(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let process = i32::try_from(id).ok().and_then(Pid::from_raw);
    process.is_some_and(|process| test_kill_process(process) == Err(rustix::io::Errno::SRCH))
}

/// Here, only the end of the input tells.
#[cfg(not(unix))]
pub fn is_gone(_: u32) -> bool {
    false
}
