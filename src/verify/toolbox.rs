//! Chooses the devices, and compiles the parts that their programs are linked with.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use accomp_devices::{Device, Family, Frontend, Kind, Mode, Parts, Toolchain};
use accomp_translator::Model;

use super::workshop::{End, Workshop};
use crate::project::cache_folder;

/// What `c/disturb.c` replaces.
const CLOCKS: [&str; 13] = [
    "clock_gettime",
    "gettimeofday",
    "getrusage",
    "omp_get_wtime",
    "omp_get_wtime_",
    "MPI_Wtime",
    "mpi_wtime_",
    "_ZNSt6chrono3_V212steady_clock3nowEv",
    "_ZNSt6chrono3_V212system_clock3nowEv",
    "_gfortran_cpu_time_4",
    "_gfortran_cpu_time_8",
    "_gfortran_system_clock_4",
    "_gfortran_system_clock_8",
];

/// What a program is built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reference,
    Candidate,
    Traced,
}

pub struct Toolbox<'w> {
    workshop: &'w Workshop,
    frontends: Vec<Frontend>,
    /// Holds the compiled parts.
    folder: PathBuf,
    gnu: OnceCell<Vec<Toolchain>>,
    llvm: OnceCell<Vec<Toolchain>>,
}

impl<'w> Toolbox<'w> {
    pub fn new(workshop: &'w Workshop, frontends: Vec<Frontend>) -> io::Result<Self> {
        let cache = cache_folder("devices").and_then(|it| std::path::absolute(it).ok());
        let can_write =
            |folder: &PathBuf| std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
        let folder = cache.filter(can_write).map_or_else(|| workshop.new_folder(), Ok)?;
        Ok(Self { workshop, frontends, folder, gnu: OnceCell::new(), llvm: OnceCell::new() })
    }

    /// A GPU if one works, and else every CPU device of the model, since each sees what another cannot.
    /// With the reason for each device that is missing.
    pub fn candidates(&self, model: Model, wanted: Option<Kind>) -> (Vec<Device>, Vec<String>) {
        let (mut devices, mut missing) = (Vec::new(), Vec::new());
        let is_due = |kind: &Kind| wanted.map_or(kind.0.model() == model && kind.may_be_here(), |it| it == *kind);
        for kind in Kind::DEVICES.into_iter().filter(is_due) {
            match self.device(kind) {
                Ok(device) if kind.1 == Mode::Gpu => return (vec![device], Vec::new()),
                Ok(device) => devices.push(device),
                Err(reason) => missing.push(format!("there is no `{}` device: {reason}", kind.name())),
            }
        }
        (devices, missing)
    }

    /// The ways to build a source, from the most faithful on.
    pub fn references(model: Model, ignores_directives: bool) -> Vec<Kind> {
        let own = Kind::DEVICES.into_iter().filter(|kind| kind.0.model() == model && kind.may_be_here());
        let on_host = (model == Model::Acc).then_some(Kind(Family::GnuAcc, Mode::Host));
        let plain = [Kind(Family::Gnu, Mode::Plain), Kind(Family::Llvm, Mode::Plain)];
        own.chain(on_host).filter(|_| !ignores_directives).chain(plain).collect()
    }

    /// With the newest compilers that provide it.
    pub fn device(&self, kind: Kind) -> Result<Device, String> {
        let (installed, variable) =
            if kind.0 == Family::Llvm { (&self.llvm, "ACCOMP_LLVM") } else { (&self.gnu, "ACCOMP_GCC") };
        let prefixes =
            || Vec::from_iter(env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|it| it.is_dir()));
        let all = installed.get_or_init(|| kind.0.installed(&prefixes())).iter();
        let all = all.map(|it| Toolchain { family: kind.0, ..it.clone() });
        let mut fault = None;
        for toolchain in all.filter(|it| kind.suits(it) && it.has(&self.frontends)) {
            match self.device_of(kind, &toolchain) {
                Ok(device) => return Ok(device),
                Err(reason) => fault = fault.or(Some(reason + "; ")),
            }
        }
        Err(format!("{}it needs {}", fault.unwrap_or_default(), kind.requirement()))
    }

    pub fn device_of(&self, kind: Kind, toolchain: &Toolchain) -> Result<Device, String> {
        self.with_parts(|parts| Device::set_up(kind, toolchain, &self.frontends, parts))
    }

    /// What a link for this role takes, besides the device's own parts.
    pub fn extras(&self, device: &Device, role: Role) -> io::Result<Vec<OsString>> {
        let Kind(family, mode) = device.kind;
        let mut flags = vec!["-c"];
        let (text, wrapped): (_, &[&str]) = match (role, family) {
            (Role::Reference, _) => (include_str!("c/disturb.c"), &CLOCKS),
            (Role::Candidate, Family::Llvm) => {
                (concat!("#define LLVM\n", include_str!("c/launches.c")), &["__tgt_target_kernel"])
            }
            (Role::Candidate, Family::Gnu) => {
                (concat!("#define GNU\n", include_str!("c/launches.c")), &["GOMP_target_ext"])
            }
            (Role::Candidate, Family::GnuAcc) => (include_str!("c/launches.c"), &["GOACC_parallel_keyed"]),
            (Role::Traced, _) => {
                let model = if family == Family::GnuAcc { "-fopenacc" } else { "-fopenmp" };
                flags.extend((mode != Mode::Plain).then_some(model));
                flags.extend(device.kind.has_own_memory().then_some("-DOWN_MEMORY"));
                (include_str!("c/trace.c"), &[])
            }
        };
        let object = self.with_parts(|parts| parts.compile(&device.toolchain.c, text, &flags, "verify.o"));
        let wraps = wrapped.iter().map(|name| format!("-Wl,--wrap={name}").into());
        Ok([object.map_err(io::Error::other)?.into()].into_iter().chain(wraps).collect())
    }

    fn with_parts<T>(&self, work: impl FnOnce(&Parts) -> T) -> T {
        let workshop = self.workshop;
        let run = |command: &mut Command| match workshop.run("set up a device", command, None) {
            Ok(finished) if finished.end == End::Exit(0) => Ok(()),
            Ok(finished) => Err(Some(finished.complaint())
                .filter(|it| !it.is_empty())
                .unwrap_or(format!("a test {}", finished.end))),
            Err(error) => Err(error.to_string()),
        };
        work(&Parts { folder: self.folder.clone(), run: &run })
    }
}
