//! The shell scripts of a build: the compilers that it is given, and the build itself if the user names none.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use accomp_devices::{Device, Family, Frontend, Kind, Mode, in_order};
use accomp_translator::{Language, Model, detect_language};

use super::subject::Subject;
use super::tree::{self, Tree};

/// The name of the program that the default build makes.
pub const PROGRAM: &str = "a.out";

/// The flags of the user's build that choose a model or a device, which is done here.
const DROPPED: &str =
    "-fopenacc*|-acc|-acc=*|-ta=*|-gpu=*|-Minfo*|-mp=gpu*|-foffload*|-fopenmp-targets=*|--offload-arch=*";

/// What MPI's wrappers and Makefiles give to gfortran, and flang neither knows nor needs.
const FOR_GFORTRAN: &str = "|-fallow-*|-ffree-line-length-*|-ffile-prefix-map=*|-fstack-protector*";

/// For CMake, whose `find_package` must still find OpenACC when it builds the port. It is read again after `project`.
pub const TOOLCHAIN: &str = "if(NOT CMAKE_PROJECT_INCLUDE)
  set(CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_FILE})
endif()
foreach(accomp_language C CXX Fortran)
  if(CMAKE_${accomp_language}_COMPILER_LOADED)
    set(OpenACC_${accomp_language}_FLAGS -fopenacc)
  endif()
endforeach()
";

/// The variables through which a build, and the wrappers of MPI, take a compiler. The first is the usual one.
pub fn variables(frontend: Frontend) -> &'static [&'static str] {
    match frontend {
        Frontend::C => &["CC", "OMPI_CC", "MPICH_CC", "I_MPI_CC"],
        Frontend::Cpp => &["CXX", "OMPI_CXX", "MPICH_CXX", "I_MPI_CXX"],
        Frontend::Fortran => &["FC", "F77", "F90", "OMPI_FC", "MPICH_FC", "MPICH_F77", "I_MPI_FC", "I_MPI_F90"],
    }
}

/// Words for the shell, each of which stays one word whatever it holds.
fn quoted(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> OsString {
    let mut line = Vec::new();
    for word in words {
        let pieces = Vec::from_iter(word.as_ref().as_bytes().split(|&byte| byte == b'\''));
        line.extend([b" '", &pieces.join(&b"'\\''"[..])[..], b"'"].concat());
    }
    OsString::from_vec(line)
}

/// What one language's compiler adds to the commands of a build.
pub struct Wrapper<'a> {
    pub device: &'a Device,
    pub frontend: Frontend,
    pub compiler: &'a Path,
    /// The model of the source that it compiles.
    pub model: Model,
    pub flags: Vec<OsString>,
    pub objects: Vec<OsString>,
}

impl Wrapper<'_> {
    /// The flags are in a script, since many a Makefile sets `CFLAGS` itself.
    pub fn script(&self) -> OsString {
        let Kind(family, mode) = self.device.kind;
        let is_fortran = self.frontend == Frontend::Fortran;
        let mut flags = Vec::from_iter(self.device.flags.iter().map(String::as_str));
        // A warning that the change of model brings must not stop a build with `-Werror`.
        flags.extend(["-w", "-ffp-contract=off"]);
        flags.extend((is_fortran && family != Family::Llvm).then_some("-ffree-line-length-none"));
        // A shared temporary that is kept in a register hides its race.
        flags.extend((family == Family::Gnu && mode == Mode::Cpu).then_some("-O0"));
        let openmp = if mode == Mode::Plain && self.model == Model::Omp { "|-fopenmp*" } else { "" };
        let foreign = if is_fortran && family == Family::Llvm { FOR_GFORTRAN } else { "" };
        // Newer compilers default to C23, in which older programs are not valid. The build's own choice comes later.
        let standard = if self.frontend == Frontend::C { " -std=gnu17" } else { "" };
        let mut script = OsString::from(format!(
            r#"#!/bin/sh
links=yes
case "$*" in -v|-V|--help|'') links=;; esac
for argument do
  shift
  case $argument in
    -c|-E|-S|-M|-MM|-fsyntax-only|--version|-dump*version|-dumpmachine|-print-*) links=;;
    {DROPPED}{openmp}{foreign}) continue;;
  esac
  set -- "$@" "$argument"
done
[ -z "$links" ] || set --"#
        ));
        let language: &[&str] = if is_fortran { &[] } else { &["-x", "none"] };
        script.extend([quoted(&self.device.link_first), r#" "$@""#.into(), quoted(language), quoted(&self.objects)]);
        script.extend([quoted(&self.device.link_last), "\nexec".into(), quoted([self.compiler]), standard.into()]);
        script.extend([r#" "$@""#.into(), quoted(flags), quoted(&self.flags), "\n".into()]);
        script
    }
}

/// Compiles the members of a tree into one program. It runs in the root of a copy.
pub fn default_build(subject: &Subject, tree: &Tree, objects: &Path, program: &Path) -> OsString {
    let (settings, members) = (subject.settings, tree.members_with_texts());
    let from_root = |path: &Path| Path::new(".").join(path);
    let stated = settings
        .include_folders
        .iter()
        .map(|it| subject.relative(it).map_or(crate::files::paths::real(it), |it| from_root(&it)));
    let of_headers = tree.members.iter().filter(|it| tree::is_header(it)).map(|it| from_root(&it.with_file_name("")));
    let mut folders = Vec::from_iter(stated.chain(of_headers));
    folders.dedup();
    let mut shared = quoted(folders.iter().flat_map(|folder| ["-I".as_ref(), folder.as_os_str()]));
    shared.push(quoted(settings.defines.iter().map(|(name, value)| format!("-D{name}={value}"))));
    shared.push(quoted(settings.undefined.iter().map(|name| format!("-U{name}"))));

    let compiler = |frontend| match frontend {
        Frontend::C => r#""$CC" $CFLAGS"#,
        Frontend::Cpp => r#""$CXX" $CXXFLAGS"#,
        Frontend::Fortran => r#""$FC" $FFLAGS $FCFLAGS"#,
    };
    let mut script = OsString::from("set -e\n");
    let (mut made, mut frontends): (Vec<PathBuf>, Vec<Frontend>) = Default::default();
    for path in in_order(&members) {
        let text = members.iter().find(|(member, _)| *member == path).map_or("", |(_, text)| text);
        let Some(frontend) = Frontend::of_file(&path) else { continue };
        let mut form = Vec::new();
        if frontend == Frontend::Fortran {
            let stated = settings.language.filter(|it| it.is_fortran() && !accomp_translator::is_support_file(&path));
            let is_fixed = stated.or(detect_language(&path, text.as_bytes())) == Some(Language::FixedFortran);
            form.push(if is_fixed { "-ffixed-form" } else { "-ffree-form" });
            form.extend(text.lines().any(|line| line.starts_with('#')).then_some("-cpp"));
        }
        let object = made.push_mut(objects.join(format!("{}.o", frontends.len())));
        script.extend([compiler(frontend).into(), " $CPPFLAGS".into(), shared.clone(), quoted(form), " -c".into()]);
        script.extend([quoted([from_root(&path)]), " -o".into(), quoted([object]), "\n".into()]);
        frontends.push(frontend);
    }
    let linker = frontends.iter().copied().max().unwrap_or(Frontend::C);
    let library = if linker == Frontend::Fortran && frontends.contains(&Frontend::Cpp) { " -lstdc++" } else { "" };
    script.extend([compiler(linker).into(), " $LDFLAGS".into(), quoted(made), " $LDLIBS".into(), library.into()]);
    script.extend([" -o".into(), quoted([program]), "\n".into()]);
    script
}
