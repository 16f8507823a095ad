//! Two OpenMP devices and one OpenACC device that need no GPU.
//!
//! | Device | Memory | Shows |
//! |---|---|---|
//! | LLVM, C and C++ | separate | wrong maps, a heap pointer that nothing mapped, a missing `distribute` |
//! | LLVM, Fortran | separate | wrong maps, a heap pointer that nothing mapped, dependences in a parallel loop |
//! | GNU | shared | races, a missing `distribute` |
//! | GNU, OpenACC | separate | wrong data clauses, a missing `wait` |

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fmt, fs};

use super::compilers::{Compiler, Family, Frontend};
use super::program::Mark;
use super::sources;
use crate::common::{Scratch, find_on_path, first_error, project_path, run, run_with};

/// The functions that `host_guard.c` replaces.
const ALLOCATORS: [&str; 9] =
    ["malloc", "calloc", "realloc", "free", "_Znam", "_ZdaPv", "_ZdlPv", "_ZdaPvm", "_ZdlPvm"];
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Three teams of four threads, and device memory that is neither reused nor zeroed.
const ENVIRONMENT: [(&str, &str); 9] = [
    ("OMP_NUM_TEAMS", "3"),
    ("OMP_NUM_THREADS", "4"),
    ("OMP_TEAMS_THREAD_LIMIT", "4"),
    ("KMP_TEAMS_THREAD_LIMIT", "12"),
    ("OMP_WAIT_POLICY", "passive"),
    ("KMP_WARNINGS", "0"),
    ("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0"),
    ("MALLOC_PERTURB_", "1"),
    // LLVM 22's CPU device sometimes hangs or aborts when its helper threads run deferred regions.
    ("LIBOMP_USE_HIDDEN_HELPER_TASK", "0"),
];

/// Programs that pass wherever the device works. The host sees the write to their input only in shared memory.
const C_PROBE: &str = "int main(void) {
  int in = 1, out = 0;
#pragma omp target teams num_teams(1) map(to: in) map(from: out)
  out = ++in;
  return !(out == 2 && in == EXPECTED);
}
";
const FORTRAN_PROBE: &str = "integer :: a(1) = 1, b(1) = 0
!$omp target map(to: a) map(from: b)
a(1) = 2
b(1) = a(1)
!$omp end target
if (b(1) /= 2 .or. a(1) /= EXPECTED) error stop 1
end
";

const C_ACC_PROBE: &str = "int main(void) {
  int in = 1, out = 0;
#pragma acc serial copyin(in) copyout(out)
  out = ++in;
  return !(out == 2 && in == 1);
}
";
const FORTRAN_ACC_PROBE: &str = "integer :: a(1) = 1, b(1) = 0
!$acc serial copyin(a) copyout(b)
a(1) = 2
b(1) = a(1)
!$acc end serial
if (b(1) /= 2 .or. a(1) /= 1) error stop 1
end
";

pub struct Device {
    family: Family,
    frontend: Frontend,
    compiler: Compiler,
    /// What follows the sources on the compile line.
    link: Vec<String>,
    /// Holds the device's compiled parts.
    parts: PathBuf,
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
        let parts = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("device-{family:?}-{frontend:?}"));
        fs::create_dir_all(&parts).unwrap();
        let (compiler, modules) = (family.find(frontend)?, Mutex::default());
        let mut device = Self { family, frontend, compiler, link: vec![], parts, modules };
        device.link = device.link_flags()?;
        let unfit = |failure| format!("{} cannot offload here: {failure}", device.compiler.path.display());
        device.probe().map_err(unfit)?;
        Ok(device)
    }

    /// The compiler may lack some of the OpenMP that translations use.
    pub fn is_dated(&self) -> bool {
        self.compiler.version < self.family.reference_version()
    }

    /// Compiles and runs the program of a folder.
    pub fn run(&self, folder: &Scratch) -> Result<(), Failure> {
        let mut program = self.build(folder, &[])?;
        let mut outcomes = (0..self.runs()).map(|_| run_with(&mut program, b"", TIME_LIMIT));
        outcomes.find(|outcome| !outcome.succeeded()).map_or(Ok(()), |outcome| Err(Failure::Wrong(outcome.failure())))
    }

    /// A race may miss one run. A device of one thread does the same in each.
    fn runs(&self) -> usize {
        match (self.family, self.frontend) {
            (Family::GnuAcc, _) | (Family::Llvm, Frontend::Fortran) => 1,
            _ => 3,
        }
    }

    /// Compiles the program of a folder with some more objects, and gives the command that runs it.
    pub fn build(&self, folder: &Scratch, objects: &[PathBuf]) -> Result<Command, Failure> {
        let texts: Vec<String> = folder.names().iter().map(|name| folder.read(name).to_lowercase()).collect();
        let mut command = folder.command(&self.compiler.path);
        command.args(["-w", "-I."]).args(self.offload_flags());
        for name in sources::in_order(folder) {
            match self.compiled_module(folder, &name) {
                Some(home) => command.arg("-I").arg(&home).arg(home.join("module.o")),
                None => command.arg(name),
            };
        }
        command.args(objects);
        let outcome = run(command.args(&self.link).args(["-lm", "-latomic", "-o", "program"]));
        if !outcome.succeeded() {
            return Err(Failure::NoCompile(outcome.stderr));
        }
        let symbols = run(folder.command("nm").args(["-u", "program"])).exits(0).text();
        let foreign = if self.family == Family::GnuAcc { "omp_target_" } else { "acc_" };
        if let Some(call) = symbols.split_whitespace().find(|symbol| symbol.starts_with(foreign)) {
            return Err(Failure::LeftOver(call.to_owned()));
        }

        let mut program = folder.command(folder.path("program"));
        program.envs(ENVIRONMENT).env("OMP_TARGET_OFFLOAD", self.offload_policy());
        if self.family == Family::GnuAcc {
            program.env("LD_LIBRARY_PATH", &self.parts).env("ACC_DEVICE_TYPE", "nvidia");
        }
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
            self.parts.join(format!("module-{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&text)));
        let compile = || {
            fs::create_dir_all(&home).unwrap();
            fs::write(home.join(name), &text).unwrap();
            let mut command = Command::new(&self.compiler.path);
            command.current_dir(&home).args(self.offload_flags().iter().filter(|it| it.starts_with('-')));
            run(command.args(["-w", "-c", name, "-o", "module.o"])).succeeded().then(|| home.clone())
        };
        compiled.get_or_init(compile).clone()
    }

    fn offload_flags(&self) -> Vec<String> {
        match self.family {
            Family::Gnu => vec!["-fopenmp".into(), "-foffload=disable".into()],
            Family::GnuAcc => {
                vec!["-fopenacc".into(), "-foffload=disable".into(), self.part("globals_begin.o")]
            }
            Family::Llvm => {
                vec![
                    "-fopenmp".into(),
                    "-fopenmp-version=52".into(),
                    format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH),
                ]
            }
        }
    }

    /// GCC's device is its fallback to the host. For LLVM, that fallback would hide every wrong map.
    fn offload_policy(&self) -> &'static str {
        if self.family == Family::Llvm { "mandatory" } else { "default" }
    }

    fn link_flags(&self) -> Result<Vec<String>, String> {
        let search =
            |folder: &Path| vec![format!("-L{}", folder.display()), format!("-Wl,-rpath,{}", folder.display())];
        Ok(match (self.family, self.frontend) {
            (Family::Gnu, _) => {
                self.build_part("gomp_teams.c", "-c", "teams.o")?;
                vec![self.part("teams.o"), "-Wl,--wrap=GOMP_teams4".into()]
            }
            (Family::GnuAcc, _) => {
                self.build_part("gomp_device.c", "-shared", "libgomp-plugin-nvptx.so.1")?;
                self.build_part("gomp_globals.c", "-c", "globals_begin.o")?;
                self.build_part("gomp_globals.c", "-c -DEND", "globals_end.o")?;
                vec![self.part("globals_end.o")]
            }
            (Family::Llvm, frontend) => {
                self.build_part("host_guard.c", "-c", "host_guard.o")?;
                // The runtime finds the guard in the executable, as the device image does the Fortran runtime.
                let mut flags = vec![self.part("host_guard.o"), "-rdynamic".into()];
                flags.extend(ALLOCATORS.map(|name| format!("-Wl,--wrap={name}")));
                flags.extend(search(&self.compiler.libraries()));
                // It halves the time that a Fortran program takes to build.
                flags.extend(find_on_path("ld.gold").map(|_| "-fuse-ld=gold".into()));
                if frontend == Frontend::Fortran {
                    self.build_part("flang_device.c", "-shared", "libflang_device.so")?;
                    flags.extend(search(&self.parts).into_iter().chain(["-lflang_device".into()]));
                }
                flags
            }
        })
    }

    fn part(&self, name: &str) -> String {
        self.parts.join(name).display().to_string()
    }

    fn build_part(&self, source: &str, flags: &str, output: &str) -> Result<(), String> {
        let mut command = Command::new(self.family.find(Frontend::C)?.path);
        command.arg(project_path("tests/devices").join(source)).args(flags.split(' '));
        let outcome = run(command.args(["-O1", "-fPIC", "-o", &self.part(output)]));
        if outcome.succeeded() { Ok(()) } else { Err(format!("{source} does not compile: {}", outcome.failure())) }
    }

    fn probe(&self) -> Result<(), Failure> {
        let is_acc = self.family == Family::GnuAcc;
        let (c, fortran) = if is_acc { (C_ACC_PROBE, FORTRAN_ACC_PROBE) } else { (C_PROBE, FORTRAN_PROBE) };
        let text = if self.frontend == Frontend::Fortran { fortran } else { c };
        let on_host = if self.family == Family::Llvm { "1" } else { "2" };
        self.run(&Scratch::with([(format!("probe.{}", self.frontend.suffix()), text.replace("EXPECTED", on_host))]))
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
