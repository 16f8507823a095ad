//! Links a program for NVIDIA's GPUs with GCC 12, and runs nothing.
//!
//! A kernel on a CPU device can call the host's functions and read its globals. This link shows one that lacks its
//! `routine`, `declare` or `declare target`.

use std::path::PathBuf;

use accomp_translator::Model;

use super::compilers::{Compiler, Family, Frontend};
use super::sources;
use crate::common::{Scratch, run};

/// How GCC says that device code uses what is not on the device.
const COMPLAINTS: [&str; 3] = ["referenced in offloaded code", "unresolved symbol", "directive for use in"];

pub struct GpuLink {
    model: Model,
    frontend: Frontend,
    compiler: Compiler,
}

/// A failure holds all that the compiler said.
#[derive(Debug, PartialEq)]
pub enum Link {
    Whole,
    Incomplete(String),
    /// GCC 12 has stopped before it could tell, as it does at most of OpenMP 5 in Fortran.
    Unknown(String),
}

impl GpuLink {
    /// The link, or why this machine cannot provide it.
    pub fn set_up(model: Model, frontend: Frontend) -> Result<Self, String> {
        let gpu = Self { model, frontend, compiler: Family::GnuAcc.find(frontend)? };
        let construct = if model == Model::Acc { "acc serial" } else { "omp target" };
        let (prefix, name) = construct.split_once(' ').unwrap();
        let text = match frontend {
            Frontend::Fortran => format!("!${construct}\ni = 1\n!${prefix} end {name}\nend\n"),
            _ => format!("int main(void) {{\n  int i;\n#pragma {construct}\n  i = 1;\n}}\n"),
        };
        match gpu.link(&Scratch::with([(format!("probe.{}", frontend.suffix()), text)]), &[]) {
            Link::Whole => Ok(gpu),
            other => Err(format!("GCC 12 cannot link for nvptx-none; install gcc-12-offload-nvptx ({other:?})")),
        }
    }

    pub fn link(&self, folder: &Scratch, objects: &[PathBuf]) -> Link {
        let is_fortran = self.frontend == Frontend::Fortran;
        let mut command = folder.command(&self.compiler.path);
        command.arg(if self.model == Model::Acc { "-fopenacc" } else { "-fopenmp" });
        command.args(["-w", "-I.", "-no-pie", "-foffload=nvptx-none"]);
        command
            .args(is_fortran.then_some(["-ffree-line-length-none", "-foffload-options=-lgfortran"]).iter().flatten());
        command.arg("-foffload-options=-lm -latomic -fcf-protection=none -fno-stack-protector");
        let outcome =
            run(command.args(sources::in_order(folder)).args(objects).args(["-lm", "-latomic", "-o", "for_gpu"]));
        match Self::misses_something(&outcome.stderr) {
            _ if outcome.succeeded() => Link::Whole,
            true => Link::Incomplete(outcome.stderr),
            false => Link::Unknown(outcome.stderr),
        }
    }

    pub fn misses_something(output: &str) -> bool {
        COMPLAINTS.iter().any(|complaint| output.contains(complaint))
    }
}

#[test]
fn shows_a_missing_routine_and_a_missing_global() {
    let gpu = match GpuLink::set_up(Model::Acc, Frontend::C) {
        Ok(gpu) => gpu,
        Err(reason) => return crate::common::skip("the link for a GPU", &reason),
    };
    let link = |declare: &str, routine: &str| {
        let main = "int main(void) {\n  int i;\n#pragma acc serial copyout(i)\n  i = f();\n}\n";
        gpu.link(
            &Scratch::with([("a.c", format!("int g;\n{declare}\n{routine}\nint f(void) {{ return g; }}\n{main}"))]),
            &[],
        )
    };
    let (declare, routine) = ("#pragma acc declare create(g)", "#pragma acc routine seq");
    assert_eq!(link(declare, routine), Link::Whole);
    assert!(matches!(link(declare, ""), Link::Incomplete(_)));
    assert!(matches!(link("", routine), Link::Incomplete(_)));
}
