//! The places where kernels run, and what a build and a run need for each.

use std::ffi::OsString;
use std::path::Path;

use crate::compilers::{Family, Frontend, Toolchain};
use crate::parts::{Parts, search};

/// The functions that `host_guard.c` replaces.
const ALLOCATORS: [&str; 11] = [
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "posix_memalign",
    "free",
    "_Znam",
    "_ZdaPv",
    "_ZdlPv",
    "_ZdaPvm",
    "_ZdlPvm",
];

/// Three teams of four threads, and device memory that is neither reused nor zeroed.
const ON_THE_CPU: [(&str, &str); 9] = [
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Gpu,
    /// A device on the CPU that exposes what the host's fallback would hide.
    Cpu,
    /// The compiler's own fallback.
    Host,
    /// The directives are ignored.
    Plain,
}

/// A device, whichever compiler provides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub Family, pub Mode);

#[derive(Clone, Debug, Hash)]
pub struct Device {
    pub kind: Kind,
    pub toolchain: Toolchain,
    /// For compiling and for linking.
    pub flags: Vec<String>,
    /// What precedes the program's own files in a link, and what follows them.
    pub link_first: Vec<OsString>,
    pub link_last: Vec<OsString>,
    pub environment: Vec<(&'static str, OsString)>,
}

impl Kind {
    /// Those that a user can name.
    pub const DEVICES: [Self; 6] = [
        Self(Family::Llvm, Mode::Gpu),
        Self(Family::Gnu, Mode::Gpu),
        Self(Family::GnuAcc, Mode::Gpu),
        Self(Family::Llvm, Mode::Cpu),
        Self(Family::Gnu, Mode::Cpu),
        Self(Family::GnuAcc, Mode::Cpu),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self(_, Mode::Host | Mode::Plain) => "host",
            Self(Family::Llvm, Mode::Cpu) => "llvm",
            Self(Family::Gnu, Mode::Cpu) => "gnu",
            Self(Family::GnuAcc, Mode::Cpu) => "gnu-acc",
            Self(Family::Llvm, Mode::Gpu) => "llvm-gpu",
            Self(Family::Gnu, Mode::Gpu) => "gnu-gpu",
            Self(Family::GnuAcc, Mode::Gpu) => "gnu-acc-gpu",
        }
    }

    pub fn has_own_memory(self) -> bool {
        self.1 == Mode::Gpu || self.1 == Mode::Cpu && self.0 != Family::Gnu
    }

    /// Whether several threads run a kernel, so that a race may show in one run and not in the next.
    pub fn has_threads(self, is_fortran: bool) -> bool {
        match self {
            Self(_, Mode::Gpu) | Self(Family::Gnu, Mode::Cpu) => true,
            Self(Family::Llvm, Mode::Cpu) => !is_fortran,
            _ => false,
        }
    }

    /// The faults that a program can have and still pass here.
    pub fn blind_spots(self, is_fortran: bool, is_guarded: bool) -> &'static str {
        match self {
            Self(_, Mode::Gpu) => "a race that these runs do not lose",
            Self(Family::Llvm, _) if !is_guarded => "some races, a missing `taskwait`, or an unmapped pointer",
            Self(Family::Llvm, _) if is_fortran => {
                "races, a missing `distribute`, a missing `taskwait`, or an unmapped pointer to the stack or a global"
            }
            Self(Family::Llvm, _) => {
                "some races, a missing `taskwait`, or an unmapped pointer to the stack, a global or a `std::vector`"
            }
            Self(Family::Gnu, _) => {
                "wrong maps, since it shares the host's memory, or a race that these runs do not lose"
            }
            Self(Family::GnuAcc, _) => "races, an unmapped pointer, or a missing `atomic`, `routine` or `declare`",
        }
    }

    /// The CPU devices use the inner workings of their compilers' runtimes.
    pub fn suits(self, toolchain: &Toolchain) -> bool {
        match self {
            Self(Family::GnuAcc, Mode::Cpu) => toolchain.c.version == 12,
            Self(Family::Llvm, Mode::Cpu) => toolchain.c.version >= 22,
            Self(_, Mode::Cpu | Mode::Gpu) => toolchain.c.version >= 12,
            Self(_, Mode::Host | Mode::Plain) => true,
        }
    }

    /// The compilers that it takes, and a command that installs them.
    pub fn requirement(self) -> &'static str {
        match self {
            Self(Family::Llvm, _) => {
                "LLVM 22 or newer: apt install clang-22 clang-tools-22 flang-22 libomp-22-dev liboffload-22-dev"
            }
            Self(Family::GnuAcc, Mode::Cpu) => "GCC 12: apt install gcc-12 g++-12 gfortran-12",
            Self(_, Mode::Gpu) => "GCC 12 or newer: apt install gcc g++ gfortran gcc-offload-nvptx",
            _ => "GCC 12 or newer, best 16: conda install -c conda-forge gcc=16 gxx=16 gfortran=16",
        }
    }

    /// Whether the driver of a GPU is loaded. Only a probe shows that a compiler can use it.
    pub fn may_be_here(self) -> bool {
        self.1 != Mode::Gpu || ["/dev/nvidiactl", "/dev/kfd"].iter().any(|driver| Path::new(driver).exists())
    }

    fn flags(self, is_fortran: bool) -> Vec<String> {
        let model = if self.0 == Family::GnuAcc { "-fopenacc" } else { "-fopenmp" };
        let target = format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH);
        let libraries = format!("-foffload-options={}-lm -latomic", if is_fortran { "-lgfortran " } else { "" });
        let flags: &[&str] = match self {
            Self(_, Mode::Plain) => &[],
            Self(Family::Llvm, Mode::Gpu) => &[model, "-fopenmp-version=52", "--offload-arch=native"],
            Self(Family::Llvm, Mode::Cpu) => &[model, "-fopenmp-version=52", &target],
            Self(Family::Llvm, Mode::Host) => &[model, "-fopenmp-version=52"],
            Self(_, Mode::Gpu) => &[model, &libraries, "-foffload-options=-fcf-protection=none -fno-stack-protector"],
            Self(_, Mode::Cpu | Mode::Host) => &[model, "-foffload=disable"],
        };
        flags.iter().map(ToString::to_string).collect()
    }
}

impl Device {
    /// The device for programs in these languages, or why the toolchain cannot provide it.
    pub fn set_up(kind: Kind, toolchain: &Toolchain, frontends: &[Frontend], parts: &Parts) -> Result<Self, String> {
        let is_fortran = frontends.contains(&Frontend::Fortran);
        let mut device = Self {
            kind,
            toolchain: toolchain.clone(),
            flags: kind.flags(is_fortran),
            link_first: Vec::new(),
            link_last: Vec::new(),
            environment: Vec::new(),
        };
        if kind.1 != Mode::Gpu {
            device.environment.extend(ON_THE_CPU.map(|(name, value)| (name, value.into())));
        }
        // The `gnu` device is GCC's fallback to the host. Elsewhere, that fallback would hide every wrong map.
        let is_mandatory = kind.has_own_memory() && kind.0 != Family::GnuAcc;
        device.environment.push(("OMP_TARGET_OFFLOAD", if is_mandatory { "mandatory" } else { "default" }.into()));
        if kind.0 == Family::Llvm {
            device.link_last = search(&toolchain.c.libraries());
        }
        match kind {
            Kind(_, Mode::Cpu) => device.add_parts(is_fortran, parts)?,
            Kind(_, Mode::Host) => device.environment.push(("ACC_DEVICE_TYPE", "host".into())),
            // The source may call its model's library without a guard.
            Kind(Family::Llvm, Mode::Plain) => device.link_last.push("-lomp".into()),
            Kind(_, Mode::Plain) => device.link_last.push("-lgomp".into()),
            Kind(_, Mode::Gpu) => {}
        }
        device.link_last.extend(["-lm".into(), "-latomic".into()]);
        if let (Mode::Cpu | Mode::Gpu, Some(&frontend)) = (kind.1, frontends.iter().max()) {
            crate::probe::run(&device, frontend, parts)?;
        }
        Ok(device)
    }

    fn add_parts(&mut self, is_fortran: bool, parts: &Parts) -> Result<(), String> {
        let compiler = self.toolchain.c.clone();
        let object = |text, name| parts.compile(&compiler, text, &["-c"], name).map(OsString::from);
        let folder_of_library =
            |text, name| parts.compile(&compiler, text, &["-shared"], name).map(|it| it.with_file_name(""));
        match self.kind.0 {
            Family::Gnu => {
                let teams = object(include_str!("../c/gomp_teams.c"), "teams.o")?;
                self.link_last.extend([teams, "-Wl,--wrap=GOMP_teams4".into()]);
            }
            Family::GnuAcc => {
                let globals = include_str!("../c/gomp_globals.c");
                self.link_first.push(object(globals, "globals_begin.o")?);
                self.link_last.push(parts.compile(&compiler, globals, &["-c", "-DEND"], "globals_end.o")?.into());
                let plugin = folder_of_library(include_str!("../c/gomp_device.c"), "libgomp-plugin-nvptx.so.1")?;
                let mut path = OsString::from(plugin);
                if let Some(own) = std::env::var_os("LD_LIBRARY_PATH").filter(|own| !own.is_empty()) {
                    path.extend([":".into(), own]);
                }
                self.environment.extend([("LD_LIBRARY_PATH", path), ("ACC_DEVICE_TYPE", "nvidia".into())]);
            }
            Family::Llvm => {
                // The runtime finds the guard in the executable, as the device image does the Fortran runtime.
                self.link_last.extend([object(include_str!("../c/host_guard.c"), "host_guard.o")?, "-rdynamic".into()]);
                self.link_last.extend(ALLOCATORS.map(|name| format!("-Wl,--wrap={name}").into()));
                // The device's link takes a library's objects once for each time that the command names it, as CMake's do.
                self.link_last.extend(["-Xoffload-linker".into(), "-zmuldefs".into()]);
                // It halves the time that a Fortran program takes to build.
                let path = std::env::var_os("PATH").unwrap_or_default();
                let has_gold = std::env::split_paths(&path).any(|folder| folder.join("ld.gold").is_file());
                self.link_last.extend(has_gold.then(|| "-fuse-ld=gold".into()));
                if is_fortran {
                    let folder = folder_of_library(include_str!("../c/flang_device.c"), "libflang_device.so")?;
                    self.link_last.extend(search(&folder).into_iter().chain(["-lflang_device".into()]));
                }
            }
        }
        Ok(())
    }
}
