//! Programs that pass wherever a device works. The host sees the write to their input only in shared memory.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::compilers::{Family, Frontend};
use crate::device::{Device, Mode};
use crate::parts::Parts;

const C: &str = "int main(void) {
  int in[1] = {1}, out[1] = {0};
#pragma BEGIN
  out[0] = ++in[0];
  return !(out[0] == 2 && in[0] == EXPECTED);
}
";
const FORTRAN: &str = "integer :: in(1) = 1, out(1) = 0
!$BEGIN
in(1) = 2
out(1) = in(1)
!$END
if (out(1) /= 2 .or. in(1) /= EXPECTED) error stop 1
end
";

pub fn run(device: &Device, frontend: Frontend, parts: &Parts) -> Result<(), String> {
    let compiler = device.toolchain.compiler(frontend).ok_or("the compiler is gone")?;
    let (begin, end) = match device.kind.0 {
        Family::GnuAcc => ("acc serial copyin(in) copyout(out)", "acc end serial"),
        Family::Gnu | Family::Llvm => ("omp target map(to: in) map(from: out)", "omp end target"),
    };
    let text = if frontend == Frontend::Fortran { FORTRAN } else { C };
    let expected = if device.kind.has_own_memory() { "1" } else { "2" };
    let text = text.replace("BEGIN", begin).replace("END", end).replace("EXPECTED", expected);
    let probe = |folder: &Path| {
        let (source, program) = (folder.join("probe").with_extension(frontend.suffix()), folder.join("probe"));
        fs::write(&source, &text).map_err(|error| parts.cannot_write(&error))?;
        let mut build = Command::new(&compiler.path);
        build.current_dir(folder).args(&device.flags).args(&device.link_first).arg(source).args(&device.link_last);
        (parts.run)(build.arg("-o").arg(&program))?;
        (parts.run)(Command::new(&program).current_dir(folder).envs(device.environment.iter().cloned()))?;
        fs::remove_file(program).map_err(|error| parts.cannot_write(&error))
    };
    let outcome = match device.kind.1 {
        // The nodes of a cluster share their files, and only some have a GPU.
        Mode::Gpu => probe(parts.draft()?.path()),
        _ => parts.once(&compiler, (device, &text), probe).map(drop),
    };
    outcome.map_err(|said| format!("{} cannot offload here: {said}", compiler.path.display()))
}
