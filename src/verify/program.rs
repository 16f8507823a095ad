//! One build of one version of the project, and what its runs leave.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use accomp_devices::{Device, Family, Frontend, Mode};
use accomp_translator::Model;

use super::scripts::{self, PROGRAM, Wrapper};
use super::subject::Subject;
use super::toolbox::{Role, Toolbox};
use super::tree::Tree;
use super::workshop::{self, End, Finished, MOST_OUTPUT, Workshop};
use crate::files::{self, paths};
use crate::settings::ShellCommand;

/// How the lines start that a compiler's library adds to standard error.
const CHATTER: [&str; 3] =
    ["Note: The following floating-point exceptions", "IEEE arithmetic exceptions signaled", "OMP: "];
/// What it puts before the message of a `stop`, longest first. The message may be all that tells of a wrong result.
const STOPS: [&str; 8] = [
    "Fortran ERROR STOP: code",
    "Fortran ERROR STOP:",
    "Fortran ERROR STOP",
    "Fortran STOP: code",
    "Fortran STOP:",
    "Fortran STOP",
    "ERROR STOP",
    "STOP",
];
/// A program without its kernels may never converge. It gets this long, beyond twice the time of its usual run.
const IDLE_MARGIN: Duration = Duration::from_secs(2);

/// In seconds since 1970.
static START: LazyLock<u64> = LazyLock::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());

/// All that a build needs.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub subject: &'a Subject<'a>,
    pub workshop: &'a Workshop,
    pub toolbox: &'a Toolbox<'a>,
}

/// The source or the port.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub tree: &'a Tree,
    pub model: Model,
}

pub struct Program<'a> {
    bench: Bench<'a>,
    version: Version<'a>,
    pub device: Device,
    /// Such as "the candidate on llvm".
    name: String,
    /// Holds the copy, and all else of this build.
    folder: PathBuf,
    is_guarded: bool,
    /// The size and the age of each file after the build. None for a folder.
    built: BTreeMap<PathBuf, Option<(u64, SystemTime)>>,
}

/// What one run did.
pub struct Observation {
    pub end: End,
    /// Standard output, standard error, and each file to compare. None if the run left no such file.
    pub outputs: Vec<(String, Option<Vec<u8>>)>,
    pub launches: u64,
    pub complaint: String,
    pub time: Duration,
    /// The files that it wrote, and that are not among the outputs.
    pub other_files: Vec<String>,
    /// How many lines of the outputs `--ignore-line` has emptied.
    pub lines_left_out: usize,
}

/// Why there is no program.
pub struct NotBuilt {
    pub end: End,
    pub complaint: String,
    /// All that the build wrote to standard error.
    pub log: String,
}

/// Such as "on llvm (LLVM 22)".
pub fn place(device: &Device) -> String {
    match device.kind.1 {
        Mode::Plain => format!("without directives ({})", device.toolchain.name()),
        _ => format!("on {} ({})", device.kind.name(), device.toolchain.name()),
    }
}

impl<'a> Bench<'a> {
    pub fn source(&self) -> Version<'a> {
        Version { tree: &self.subject.source, model: self.subject.to.other() }
    }

    pub fn port(&self) -> Version<'a> {
        Version { tree: &self.subject.port, model: self.subject.to }
    }

    pub fn build(self, version: Version<'a>, device: &Device, role: Role) -> io::Result<Result<Program<'a>, NotBuilt>> {
        let side = if version.model == self.subject.to { "candidate" } else { "reference" };
        let traced = if role == Role::Traced { " with checksums" } else { "" };
        let mut program = Program {
            bench: self,
            version,
            device: device.clone(),
            name: format!("the {side}{traced} {}", place(device)),
            folder: self.workshop.new_folder()?,
            is_guarded: self.subject.can_be_guarded(version.tree),
            built: BTreeMap::new(),
        };
        version.tree.write(&program.copy(), || self.workshop.may_go_on())?;
        program.write_compilers(role)?;
        for mut command in program.build_commands()? {
            let finished = program.without_own_paths(self.workshop.step(
                &format!("build {}", program.name),
                &mut command,
                None,
            )?);
            if finished.end != End::Exit(0) {
                let said =
                    Some(finished.complaint()).filter(|it| matches!(finished.end, End::Exit(_)) && !it.is_empty());
                let complaint = said.unwrap_or(format!("the build {}", finished.end));
                return Ok(Err(NotBuilt {
                    end: finished.end,
                    complaint,
                    log: String::from_utf8_lossy(&finished.stderr).into_owned(),
                }));
            }
        }
        program.built = listing(&program.copy());
        Ok(Ok(program))
    }
}

impl Program<'_> {
    fn copy(&self) -> PathBuf {
        self.folder.join("copy")
    }

    /// The copy of the folder that a command was given in, or else of the root.
    fn folder_for(&self, command: Option<&ShellCommand>) -> io::Result<PathBuf> {
        let own = command.map_or(Path::new("."), |it| &it.folder);
        let folder = self.copy().join(self.bench.subject.relative(own).unwrap_or_default());
        fs::create_dir_all(&folder).map(|()| folder)
    }

    fn modules(&self) -> impl Iterator<Item = (PathBuf, &String)> {
        let modules = self.bench.subject.modules.iter().filter(|_| self.version.model == self.bench.subject.to);
        modules.map(|(name, text)| (self.folder.join(name), text))
    }

    fn compiler(&self, frontend: Frontend) -> PathBuf {
        self.folder.join(self.device.toolchain.family.driver(frontend))
    }

    fn toolchain_file(&self) -> PathBuf {
        self.folder.join("toolchain.cmake")
    }

    fn write_compilers(&self, role: Role) -> io::Result<()> {
        let extras = self.bench.toolbox.extras(&self.device, role)?;
        fs::write(self.toolchain_file(), scripts::TOOLCHAIN)?;
        let header = self.folder.join("trace.h");
        fs::write(&header, include_str!("c/trace.h"))?;
        for frontend in Frontend::ALL {
            let Some(compiler) = self.device.toolchain.compiler(frontend) else { continue };
            let (mut flags, mut objects): (Vec<OsString>, _) = (Vec::new(), extras.clone());
            if frontend == Frontend::Fortran {
                flags.extend(["-I".into(), self.folder.clone().into()]);
                objects.extend(self.modules().map(|(path, _)| path.with_extension("o").into()));
                // The probes use `loc` and `sizeof`.
                flags.extend((role == Role::Traced && self.device.kind.0 != Family::Llvm).then(|| "-std=gnu".into()));
            } else if role == Role::Traced {
                flags.extend(["-include".into(), header.clone().into()]);
            }
            let wrapper = Wrapper {
                device: &self.device,
                frontend,
                compiler: &compiler.path,
                model: self.version.model,
                flags,
                objects,
            };
            fs::write(self.compiler(frontend), wrapper.script().as_encoded_bytes())?;
            fs::set_permissions(self.compiler(frontend), Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    fn build_commands(&self) -> io::Result<Vec<Command>> {
        let (subject, mut commands) = (self.bench.subject, Vec::new());
        for (path, text) in self.modules() {
            fs::write(&path, text)?;
            commands
                .push_mut(Command::new(self.compiler(Frontend::Fortran)))
                .current_dir(&self.folder)
                .arg("-c")
                .arg(path);
        }
        commands.push(match &subject.settings.verify.build {
            Some(build) => self.users_command(build)?,
            None => {
                let (script, program) =
                    (self.folder.join("build"), self.folder_for(subject.settings.verify.run.as_ref())?.join(PROGRAM));
                // It may be a link among the user's files.
                let _ = fs::remove_file(&program);
                fs::write(
                    &script,
                    scripts::default_build(subject, self.version.tree, &self.folder, &program).as_encoded_bytes(),
                )?;
                self.shell(&self.copy(), [script])
            }
        });
        Ok(commands)
    }

    fn users_command(&self, command: &ShellCommand) -> io::Result<Command> {
        let moved = self.version.tree.home.moved(command.text.as_bytes(), &self.copy());
        let text = moved.as_deref().unwrap_or(command.text.as_bytes());
        Ok(self.shell(&self.folder_for(Some(command))?, ["-c".as_ref(), OsStr::from_bytes(text)]))
    }

    /// A build may run what it has built, and a run may compile, so both get the same variables.
    fn shell(&self, folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(arguments).current_dir(folder).env("PWD", folder).envs(self.device.environment.iter().cloned());
        for frontend in Frontend::ALL.into_iter().filter(|&it| self.compiler(it).exists()) {
            command.envs(scripts::variables(frontend).iter().map(|name| (name, self.compiler(frontend))));
        }
        command.env(
            "CMAKE_TOOLCHAIN_FILE",
            std::env::var_os("CMAKE_TOOLCHAIN_FILE").unwrap_or(self.toolchain_file().into()),
        );
        // With it, `__DATE__` and `__TIME__` are the same in all builds.
        command.env("SOURCE_DATE_EPOCH", std::env::var_os("SOURCE_DATE_EPOCH").unwrap_or(START.to_string().into()));
        // A cache of compilations would not see the flags in the scripts.
        command.env("CCACHE_DISABLE", "1").envs((!self.is_guarded).then_some(("OMP_TOOL", "disabled")));
        command
    }

    /// Runs the program as the build left it, with some more variables.
    pub fn run(&self, variables: &[(&str, &OsStr)]) -> io::Result<Observation> {
        self.run_as(&format!("run {}", self.name), variables, None)
    }

    /// Runs a candidate with each of its kernels left out.
    pub fn run_idle(&self, usual: &Observation) -> io::Result<Observation> {
        let (what, limit) = (format!("run {} without its kernels", self.name), 2 * usual.time + IDLE_MARGIN);
        self.run_as(&what, &[("ACCOMP_IDLE", "1".as_ref())], Some(limit))
    }

    fn run_as(&self, what: &str, variables: &[(&str, &OsStr)], limit: Option<Duration>) -> io::Result<Observation> {
        let (subject, counter) = (self.bench.subject, self.folder.join("launches"));
        let verify = &subject.settings.verify;
        self.restore()?;
        let outside =
            |path: &Path| io::Error::other(format!("cannot compare `{}`: it lies outside the project", path.display()));
        let files = verify
            .compare
            .iter()
            .map(|path| Ok((path, self.copy().join(subject.relative(path).ok_or_else(|| outside(path))?))));
        let files = files.collect::<io::Result<Vec<_>>>()?;
        // What an earlier run left in the user's tree must not pass for a result.
        files.iter().for_each(|(_, copy)| drop(fs::remove_file(copy)));
        fs::write(&counter, 0_u64.to_ne_bytes())?;

        let mut command = match &verify.run {
            Some(run) => self.users_command(run)?,
            None => self.shell(&self.folder_for(None)?, ["-c", &format!("exec ./{PROGRAM}")]),
        };
        command.env("ACCOMP_LAUNCHES", &counter).envs(variables.iter().copied());
        let start = Instant::now();
        let finished = self.without_own_paths(self.bench.workshop.step(what, &mut command, limit)?);

        let (time, end, complaint) = (start.elapsed(), finished.end, finished.complaint());
        let stderr = Vec::from_iter(finished.stderr.split(|&byte| byte == b'\n').map(without_chatter)).join(&b'\n');
        let mut written = listing(&self.copy());
        written.retain(|path, state| {
            state.is_some_and(|(size, _)| size > 0)
                && self.built.get(path) != Some(state)
                && files.iter().all(|(_, it)| it != path)
        });
        let shown = |path: &PathBuf| Some(paths::shown(&subject.root.join(path.strip_prefix(self.copy()).ok()?)));
        let other_files = written.keys().filter_map(shown).map(|it| it.to_string_lossy().into_owned()).collect();
        let mut outputs =
            vec![("standard output".to_owned(), Some(finished.stdout)), ("standard error".to_owned(), Some(stderr))];
        for (name, copy) in files {
            let name = format!("`{}`", paths::tidy(name).display());
            let too_large =
                || io::Error::other(format!("cannot compare {name}: it is larger than {} MB", MOST_OUTPUT >> 20));
            let bytes =
                files::read_at_most(&copy, MOST_OUTPUT as usize).ok().map(|it| it.ok_or_else(too_large)).transpose()?;
            outputs.push((name, bytes));
        }
        let texts = outputs.iter_mut().filter_map(|(_, bytes)| bytes.as_mut()).filter(|it| !it.contains(&0));
        let lines_left_out = texts.map(|text| leave_out(text, &verify.ignored_lines)).sum();
        let launches = fs::read(&counter)?.first_chunk().map_or(0, |bytes| u64::from_ne_bytes(*bytes));
        Ok(Observation { end, outputs, launches, complaint, time, other_files, lines_left_out })
    }

    /// Takes back what the last run did to the copy, so that no run starts from the results of another.
    fn restore(&self) -> io::Result<()> {
        let (copy, now) = (self.copy(), listing(&self.copy()));
        for (path, state) in now.iter().filter(|(path, _)| !self.built.contains_key(*path)) {
            if state.is_some() { drop(fs::remove_file(path)) } else { workshop::remove(path) }
        }
        let changed = self.built.iter().filter(|(path, state)| state.is_some() && now.get(*path) != Some(state));
        for path in changed
            .filter_map(|(path, _)| path.strip_prefix(&copy).ok())
            .filter(|it| self.version.tree.files.contains_key(*it))
        {
            let _ = fs::remove_file(copy.join(path));
            fs::create_dir_all(paths::folder_of(&copy.join(path)))?;
            self.version.tree.write_file(&copy, path)?;
        }
        Ok(())
    }

    /// Each build has a folder of its own, which is neither a difference nor of use to the user.
    fn without_own_paths(&self, finished: Finished) -> Finished {
        let folder = self.folder.as_os_str().as_encoded_bytes();
        let hide = |bytes: Vec<u8>| {
            let (mut shown, mut rest) = (Vec::new(), &bytes[..]);
            while let Some(at) = memchr::memmem::find(rest, folder) {
                shown.extend([&rest[..at], b"."].concat());
                rest = &rest[at + folder.len()..];
                rest = rest.strip_prefix(b"/copy").unwrap_or(rest);
            }
            [&shown, rest].concat()
        };
        Finished { end: finished.end, stdout: hide(finished.stdout), stderr: hide(finished.stderr) }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        workshop::remove(&self.folder);
    }
}

fn without_chatter(line: &[u8]) -> &[u8] {
    let is_chatter = CHATTER.iter().any(|start| line.starts_with(start.as_bytes()));
    if is_chatter { &[] } else { STOPS.iter().find_map(|start| line.strip_prefix(start.as_bytes())).unwrap_or(line) }
}

/// Empties the lines that hold one of some texts, and counts them.
fn leave_out(output: &mut Vec<u8>, texts: &[String]) -> usize {
    let is_left_out = |line: &&[u8]| texts.iter().any(|it| memchr::memmem::find(line, it.as_bytes()).is_some());
    let lines = || output.split(|&byte| byte == b'\n');
    let count = lines().filter(is_left_out).count();
    if count > 0 {
        *output = Vec::from_iter(lines().map(|line| if is_left_out(&line) { &[] } else { line })).join(&b'\n');
    }
    count
}

fn listing(root: &Path) -> BTreeMap<PathBuf, Option<(u64, SystemTime)>> {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let state = |entry: &ignore::DirEntry| {
        entry.metadata().ok().filter(|it| !it.is_dir()).and_then(|it| Some((it.len(), it.modified().ok()?)))
    };
    entries.map(|entry| (entry.path().to_owned(), state(&entry))).collect()
}
