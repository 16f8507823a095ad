//! Finds the compilers: under `ACCOMP_TEST_GCC`, `ACCOMP_TEST_GCC12` and `ACCOMP_TEST_LLVM` if they are set, and
//! otherwise on `PATH`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use accomp_translator::{Language, Model};

use crate::common::{find_on_path, run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gnu,
    Llvm,
    /// GCC for OpenACC. Its device is a plugin for the libgomp of exactly one version.
    GnuAcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frontend {
    C,
    Cpp,
    Fortran,
}

pub struct Compiler {
    pub path: PathBuf,
    pub version: u32,
}

impl Frontend {
    pub const ALL: [Self; 3] = [Self::C, Self::Cpp, Self::Fortran];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::Fortran => "f90",
        }
    }

    pub fn of(language: Language) -> Self {
        match language {
            Language::C => Self::C,
            Language::Cpp => Self::Cpp,
            Language::FreeFortran | Language::FixedFortran => Self::Fortran,
        }
    }
}

impl Family {
    /// The model that its programs are compiled as.
    pub fn model(self) -> Model {
        if self == Self::GnuAcc { Model::Acc } else { Model::Omp }
    }

    /// The version that every program must pass with.
    pub fn reference_version(self) -> u32 {
        match self {
            Self::Gnu => 16,
            Self::Llvm => 22,
            Self::GnuAcc => 12,
        }
    }

    fn oldest_version(self, frontend: Frontend) -> u32 {
        if self == Self::Gnu && frontend != Frontend::Fortran { 12 } else { self.reference_version() }
    }

    fn variable(self) -> &'static str {
        match self {
            Self::Gnu => "ACCOMP_TEST_GCC",
            Self::Llvm => "ACCOMP_TEST_LLVM",
            Self::GnuAcc => "ACCOMP_TEST_GCC12",
        }
    }

    fn driver(self, frontend: Frontend) -> &'static str {
        match (self, frontend) {
            (Self::Gnu | Self::GnuAcc, Frontend::C) => "gcc",
            (Self::Gnu | Self::GnuAcc, Frontend::Cpp) => "g++",
            (Self::Gnu | Self::GnuAcc, Frontend::Fortran) => "gfortran",
            (Self::Llvm, Frontend::C) => "clang",
            (Self::Llvm, Frontend::Cpp) => "clang++",
            (Self::Llvm, Frontend::Fortran) => "flang",
        }
    }

    /// The compiler, or why there is none.
    pub fn find(self, frontend: Frontend) -> Result<Compiler, String> {
        let (driver, variable, oldest) = (self.driver(frontend), self.variable(), self.oldest_version(frontend));
        let candidates = match env::var_os(variable).filter(|prefix| !prefix.is_empty()) {
            Some(prefix) => vec![PathBuf::from(prefix).join("bin").join(driver)],
            None => self.default_paths(driver),
        };
        let mut found = candidates.into_iter().filter_map(Compiler::at);
        let (newest, newer) = if self == Self::GnuAcc { (oldest, "") } else { (u32::MAX, " or newer") };
        let missing =
            || format!("{driver} {oldest}{newer} was not found; put it on PATH or set {variable} to its prefix");
        found.find(|compiler| (oldest..=newest).contains(&compiler.version)).ok_or_else(missing)
    }

    /// `.ci/run` installs GCC in the user's cache.
    fn default_paths(self, driver: &str) -> Vec<PathBuf> {
        let installed = env::home_dir().map(|home| home.join(".cache/accomp/gcc/bin").join(driver));
        let versioned = format!("{driver}-{}", self.reference_version());
        [installed, find_on_path(&versioned), find_on_path(driver)].into_iter().flatten().collect()
    }
}

impl Compiler {
    fn at(path: PathBuf) -> Option<Self> {
        let version = path.is_file().then(|| run(Command::new(&path).arg("-dumpversion")).text())?;
        Some(Self { version: version.trim().split('.').next()?.parse().ok()?, path })
    }

    /// The folder of the runtime libraries that came with it.
    pub fn libraries(&self) -> PathBuf {
        self.path.canonicalize().unwrap().ancestors().nth(2).unwrap().join("lib")
    }
}
