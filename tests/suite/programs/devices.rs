//! Builds and runs the program of a folder on one of the CPU devices.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fmt, fs};

use accomp_devices::{Kind, Mode, Parts};

use super::compilers::{Compiler, Family, Frontend};
use super::program::Mark;
use super::sources;
use crate::common::{Scratch, first_error, run, run_with};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Device {
    device: accomp_devices::Device,
    frontend: Frontend,
    compiler: Compiler,
    /// Holds the compiled support modules.
    folder: PathBuf,
    /// By the text of a support module, the folder in which it is compiled.
    modules: Mutex<HashMap<String, Arc<OnceLock<Option<PathBuf>>>>>,
}

pub enum Failure {
    /// With all that the compiler said.
    NoCompile(String),
    /// A call of the other model's runtime remains.
    LeftOver(String),
    Wrong(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoCompile(error) => write!(formatter, "does not compile: {}", first_error(error)),
            Self::LeftOver(name) => write!(formatter, "left over: {name}"),
            Self::Wrong(error) => write!(formatter, "WRONG: {error}"),
        }
    }
}

impl Device {
    /// The device, or why this machine cannot provide it.
    pub fn set_up(family: Family, frontend: Frontend) -> Result<&'static Self, String> {
        static DEVICES: [[OnceLock<Result<Device, String>>; 3]; 3] = [const { [const { OnceLock::new() }; 3] }; 3];
        let device = DEVICES[family as usize][frontend as usize].get_or_init(|| Self::new(family, frontend));
        device.as_ref().map_err(String::clone)
    }

    fn new(family: Family, frontend: Frontend) -> Result<Self, String> {
        let succeeds = |command: &mut Command| {
            let outcome = run(command);
            if outcome.succeeded() { Ok(()) } else { Err(outcome.failure()) }
        };
        let temporary = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let parts = Parts { folder: temporary.join("devices"), run: &succeeds };
        let toolchain = family.toolchain(frontend)?;
        let device = accomp_devices::Device::set_up(Kind(family, Mode::Cpu), &toolchain, &[frontend], &parts)?;
        let folder = temporary.join(format!("modules-{family:?}"));
        Ok(Self { device, frontend, compiler: family.find(frontend)?, folder, modules: Mutex::default() })
    }

    /// The compiler may lack some of the OpenMP that translations use.
    pub fn is_dated(&self) -> bool {
        self.device.toolchain.is_dated()
    }

    /// Compiles and runs the program of a folder.
    pub fn run(&self, folder: &Scratch) -> Result<(), Failure> {
        let mut program = self.build(folder, &[])?;
        let mut outcomes = (0..self.runs()).map(|_| run_with(&mut program, b"", TIME_LIMIT));
        outcomes.find(|outcome| !outcome.succeeded()).map_or(Ok(()), |outcome| Err(Failure::Wrong(outcome.failure())))
    }

    /// A race may miss one run. A device of one thread does the same in each.
    fn runs(&self) -> usize {
        if self.device.kind.has_threads(self.frontend == Frontend::Fortran) { 3 } else { 1 }
    }

    /// Compiles the program of a folder with some more objects, and gives the command that runs it.
    pub fn build(&self, folder: &Scratch, objects: &[PathBuf]) -> Result<Command, Failure> {
        let texts: Vec<String> = folder.names().iter().map(|name| folder.read(name).to_lowercase()).collect();
        let mut command = folder.command(&self.compiler.path);
        command.args(["-w", "-I."]).args(&self.device.flags).args(&self.device.link_first);
        for name in sources::in_order(folder) {
            match self.compiled_module(folder, &name) {
                Some(home) => command.arg("-I").arg(&home).arg(home.join("module.o")),
                None => command.arg(name),
            };
        }
        command.args(objects);
        let outcome = run(command.args(&self.device.link_last).args(["-o", "program"]));
        if !outcome.succeeded() {
            return Err(Failure::NoCompile(outcome.stderr));
        }
        let symbols = run(folder.command("nm").args(["-u", "program"])).exits(0).text();
        let foreign = if self.device.kind.0 == Family::GnuAcc { "omp_target_" } else { "acc_" };
        if let Some(call) = symbols.split_whitespace().find(|symbol| symbol.starts_with(foreign)) {
            return Err(Failure::LeftOver(call.to_owned()));
        }

        let mut program = folder.command(folder.path("program"));
        program.envs(self.device.environment.iter().cloned());
        // The guard is a tool, and would stop host code that runs beside a kernel.
        let has_overlap = texts.iter().any(|text| text.contains("nowait") || Mark::Unguarded.is_in(text));
        program.env("OMP_TOOL", if has_overlap { "disabled" } else { "enabled" });
        Ok(program)
    }

    /// Compiles a Fortran support module once, since it takes longer than most programs.
    fn compiled_module(&self, folder: &Scratch, name: &str) -> Option<PathBuf> {
        let text = (name.starts_with("accomp_") && name.ends_with("90")).then(|| folder.read(name))?;
        let compiled = self.modules.lock().unwrap().entry(text.clone()).or_default().clone();
        let home =
            self.folder.join(format!("module-{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&text)));
        let compile = || {
            fs::create_dir_all(&home).unwrap();
            fs::write(home.join(name), &text).unwrap();
            let mut command = Command::new(&self.compiler.path);
            command.current_dir(&home).args(&self.device.flags);
            run(command.args(["-w", "-c", name, "-o", "module.o"])).succeeded().then(|| home.clone())
        };
        compiled.get_or_init(compile).clone()
    }
}

#[test]
fn a_kernel_on_llvm_cannot_read_the_heap_of_the_host() {
    let c = "#include <stdlib.h>\nint main(void) {\n  int *p = calloc(1, sizeof *p), x;\n\
             #pragma omp target map(from: x) MAP\n  x = *p;\n  return x;\n}\n";
    let fortran = "type t\n  integer, pointer :: p(:)\nend type\ntype(t) :: o\nallocate (o%p(1), source=0)\n\
                   !$omp target map(to: o) map(from: i) MAP\ni = o%p(1)\n!$omp end target\nend\n";
    for (frontend, text, map) in [(Frontend::C, c, "map(p[0:1])"), (Frontend::Fortran, fortran, "map(to: o%p)")] {
        let device = match Device::set_up(Family::Llvm, frontend) {
            Ok(device) => device,
            Err(reason) => return crate::common::skip("the guard of the heap", &reason),
        };
        let with = |map| device.run(&Scratch::with([(format!("a.{}", frontend.suffix()), text.replace("MAP", map))]));
        assert!(with(map).is_ok() && matches!(with(""), Err(Failure::Wrong(_))), "{frontend:?}");
    }
}
