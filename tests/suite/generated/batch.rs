//! Builds many programs as one, since starting a compiler costs more than a program does, and runs each on its own.
//!
//! The files of one program still go to different compilations.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::source::{C_CHECKS, C_PROTOTYPES, FORTRAN_CHECKS, Sources};
use crate::common::{Scratch, run_with};
use crate::programs::compilers::Frontend;

/// Its number, which is in the names of its files and globals, and the files.
pub type Program = (usize, Sources);

/// The files of each program that go together, in the order of their modules.
const PARTS: [&str; 3] = ["data", "parts", "main"];

/// What a program printed, or the compiler's complaint.
pub enum Run {
    Passed(String),
    Failed(String),
    NotBuilt(String),
}

pub struct Batch<'b> {
    pub frontend: Frontend,
    /// The object of `driver.c`.
    pub driver: &'b PathBuf,
}

impl Batch<'_> {
    /// `build` gives the command that runs a folder's program, if there is any to run, or all that the compiler said.
    pub fn run(
        &self,
        programs: &[&Program],
        build: &impl Fn(&Scratch, &[PathBuf]) -> Result<Option<Command>, String>,
    ) -> BTreeMap<usize, Run> {
        if programs.is_empty() {
            return BTreeMap::new();
        }
        let (folder, numbers) = (self.folder(programs), programs.iter().map(|(number, _)| *number));
        let complaint = match build(&folder, std::slice::from_ref(self.driver)) {
            Ok(None) => return numbers.map(|number| (number, Run::Passed(String::new()))).collect(),
            Ok(Some(mut command)) => {
                let output = run_with(&mut command, b"", Duration::from_secs(3600)).exits(0).text();
                let runs: Vec<Run> = output.split_terminator("\nend of case\n").map(Run::from_output).collect();
                assert_eq!(runs.len(), programs.len(), "{output}");
                return numbers.zip(runs).collect();
            }
            Err(complaint) if programs.len() == 1 => {
                return BTreeMap::from([(programs[0].0, Run::NotBuilt(complaint))]);
            }
            Err(complaint) => complaint,
        };
        // Those that the compiler names are tried alone. If it names none, each half is tried.
        let (named, others): (Vec<&Program>, Vec<&Program>) =
            programs.iter().partition(|(number, _)| complaint.contains(&format!("case_{number}_")));
        let size = if named.is_empty() { others.len().div_ceil(2) } else { programs.len() };
        named.chunks(1).chain(others.chunks(size)).flat_map(|group| self.run(group, build)).collect()
    }

    fn folder(&self, programs: &[&Program]) -> Scratch {
        let (folder, suffix) = (Scratch::new(), self.frontend.suffix());
        let mut units = PARTS.map(|_| String::new());
        for (number, sources) in programs {
            for (name, text) in sources {
                match PARTS.iter().position(|part| *name == format!("case_{number}_{part}.{suffix}")) {
                    Some(unit) => {
                        let hash = if self.frontend == Frontend::Fortran { "" } else { "#" };
                        units[unit] += &format!("{hash}include \"{name}.inc\"\n");
                        folder.write(format!("{name}.inc"), self.as_procedure(text, *number));
                    }
                    None => folder.write(name, text),
                }
            }
        }
        let numbers: Vec<usize> = programs.iter().map(|(number, _)| *number).collect();
        units[PARTS.len() - 1] += &self.dispatcher(&numbers);
        if self.frontend == Frontend::Fortran {
            units[0].insert_str(0, FORTRAN_CHECKS);
        }
        // Each compilation has its cost, and the first two parts need not be apart for the third to be.
        folder.write(format!("unit_1.{suffix}"), format!("{}{}", units[0], units[1]));
        folder.write(format!("unit_2.{suffix}"), &units[2]);
        folder
    }

    fn linkage(&self) -> &'static str {
        if self.frontend == Frontend::Cpp { "extern \"C\" " } else { "" }
    }

    fn as_procedure(&self, text: &str, number: usize) -> String {
        text.replace(C_CHECKS, "")
            .replace(FORTRAN_CHECKS, "")
            .replace("int main(void)", &format!("int main_{number}(void)"))
            .replace("program main", &format!("subroutine main_{number}"))
            .replace("end program", "end subroutine")
    }

    fn dispatcher(&self, numbers: &[usize]) -> String {
        let (count, linkage, places) = (numbers.len(), self.linkage(), numbers.iter().enumerate());
        if self.frontend == Frontend::Fortran {
            let calls: String = places.map(|(at, number)| format!("if (at == {at}) call main_{number}\n")).collect();
            return format!(
                "integer function case_count() bind(c)\ncase_count = {count}\nend\n\
                 subroutine run_case(at) bind(c)\ninteger, value :: at\n{calls}end\n"
            );
        }
        let calls: String = places.map(|(at, number)| format!("if (at == {at}) main_{number}();\n")).collect();
        format!(
            "{C_PROTOTYPES}{C_CHECKS}{linkage}int case_count(void) {{ return {count}; }}\n\
             {linkage}void run_case(int at) {{\n{calls}}}\n"
        )
    }
}

impl Run {
    fn from_output(output: &str) -> Self {
        if output.ends_with("\nexit 0") { Self::Passed(output.to_owned()) } else { Self::Failed(output.to_owned()) }
    }
}
