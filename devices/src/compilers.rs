//! Finds the compilers that are installed.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use accomp_grammar::{Language, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Gnu,
    Llvm,
    /// GCC for OpenACC.
    GnuAcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frontend {
    C,
    Cpp,
    Fortran,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compiler {
    pub path: PathBuf,
    pub version: u32,
}

/// A C compiler, and the drivers for the other languages that came with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    pub family: Family,
    pub c: Compiler,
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

    /// The language of a file that is given to the compiler, which a header is not.
    pub fn of_file(path: &Path) -> Option<Self> {
        let suffix = path.extension()?.to_str()?;
        match suffix.to_ascii_lowercase().as_str() {
            "c" if suffix == "c" => Some(Self::C),
            "c" | "cc" | "cpp" | "cxx" | "c++" => Some(Self::Cpp),
            "f" | "for" | "ftn" | "f90" | "f95" | "f03" | "f08" => Some(Self::Fortran),
            _ => None,
        }
    }
}

impl Family {
    /// The model that its programs are compiled as.
    pub fn model(self) -> Model {
        if self == Self::GnuAcc { Model::Acc } else { Model::Omp }
    }

    /// The version that every translation must build with.
    pub fn reference_version(self) -> u32 {
        match self {
            Self::Gnu => 16,
            Self::Llvm => 22,
            Self::GnuAcc => 12,
        }
    }

    pub fn driver(self, frontend: Frontend) -> &'static str {
        match (self, frontend) {
            (Self::Gnu | Self::GnuAcc, Frontend::C) => "gcc",
            (Self::Gnu | Self::GnuAcc, Frontend::Cpp) => "g++",
            (Self::Gnu | Self::GnuAcc, Frontend::Fortran) => "gfortran",
            (Self::Llvm, Frontend::C) => "clang",
            (Self::Llvm, Frontend::Cpp) => "clang++",
            (Self::Llvm, Frontend::Fortran) => "flang",
        }
    }

    /// Those under the prefixes and on `PATH`, newest first.
    pub fn installed(self, prefixes: &[PathBuf]) -> Vec<Toolchain> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = prefixes.iter().map(|prefix| prefix.join("bin")).chain(env::split_paths(&path));
        // A relative folder would lead elsewhere from the folder of a build.
        self.in_folders(folders.filter_map(|folder| std::path::absolute(folder).ok()))
    }

    fn in_folders(self, folders: impl Iterator<Item = PathBuf>) -> Vec<Toolchain> {
        let driver = self.driver(Frontend::C);
        let mut seen = Vec::new();
        let mut found = Vec::new();
        for folder in folders {
            let Some(real) = folder.canonicalize().ok().filter(|real| !seen.contains(real)) else { continue };
            seen.push(real);
            let mut names =
                Vec::from_iter(fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.file_name()));
            names.retain(|name| name.as_encoded_bytes().starts_with(driver.as_bytes()));
            names.sort();
            found.extend(names.iter().filter_map(|name| {
                let path = folder.join(name);
                let version = match name.to_str()?.strip_prefix(driver)? {
                    "" => version_of(&path)?,
                    suffix => suffix.strip_prefix('-')?.parse().ok()?,
                };
                Some(Toolchain { family: self, c: Compiler { path, version } })
            }));
        }
        found.sort_by_key(|toolchain| Reverse(toolchain.c.version));
        found
    }
}

fn version_of(compiler: &Path) -> Option<u32> {
    let output = Command::new(compiler).arg("-dumpversion").stdin(Stdio::null()).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().split('.').next()?.parse().ok()
}

impl Toolchain {
    pub fn compiler(&self, frontend: Frontend) -> Option<Compiler> {
        let suffix = self.c.path.file_name()?.to_str()?.strip_prefix(self.family.driver(Frontend::C))?;
        let path = self.c.path.with_file_name(format!("{}{suffix}", self.family.driver(frontend)));
        path.is_file().then_some(Compiler { path, version: self.c.version })
    }

    pub fn has(&self, frontends: &[Frontend]) -> bool {
        frontends.iter().all(|&frontend| self.compiler(frontend).is_some())
    }

    /// It may lack some of the OpenMP that translations use.
    pub fn is_dated(&self) -> bool {
        self.c.version < self.family.reference_version()
    }

    /// Such as "GCC 12".
    pub fn name(&self) -> String {
        format!("{} {}", if self.family == Family::Llvm { "LLVM" } else { "GCC" }, self.c.version)
    }
}

impl Compiler {
    /// The folder of the runtime libraries that came with it.
    pub fn libraries(&self) -> PathBuf {
        let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        real.ancestors().nth(2).unwrap_or(&real).join("lib")
    }
}

#[cfg(feature = "testing")]
impl Family {
    /// The compiler for the tests, or why there is none.
    pub fn find(self, frontend: Frontend) -> Result<Compiler, String> {
        self.toolchain(frontend)?.compiler(frontend).ok_or_else(|| "the compiler is gone".to_owned())
    }

    /// It is under `ACCOMP_TEST_GCC`, `ACCOMP_TEST_GCC12` or `ACCOMP_TEST_LLVM` if that is set.
    pub fn toolchain(self, frontend: Frontend) -> Result<Toolchain, String> {
        let variable = match self {
            Self::Gnu => "ACCOMP_TEST_GCC",
            Self::Llvm => "ACCOMP_TEST_LLVM",
            Self::GnuAcc => "ACCOMP_TEST_GCC12",
        };
        let found = match env::var_os(variable).filter(|prefix| !prefix.is_empty()) {
            Some(prefix) => self.in_folders([Path::new(&prefix).join("bin")].into_iter()),
            // `.ci/run` installs GCC in the user's cache.
            None => self.installed(env::home_dir().map(|home| home.join(".cache/accomp/gcc")).as_slice()),
        };
        let oldest = if self == Self::Gnu && frontend != Frontend::Fortran { 12 } else { self.reference_version() };
        let (newest, newer) = if self == Self::GnuAcc { (oldest, "") } else { (u32::MAX, " or newer") };
        let driver = self.driver(frontend);
        let missing =
            || format!("{driver} {oldest}{newer} was not found; put it on PATH or set {variable} to its prefix");
        found
            .into_iter()
            .find(|it| (oldest..=newest).contains(&it.c.version) && it.has(&[frontend]))
            .ok_or_else(missing)
    }
}
