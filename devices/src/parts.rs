//! Compiles the small C sources of the devices, and keeps the results for later runs.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::compilers::Compiler;

/// Runs a command to its end. The error is what it said.
pub type Runner<'a> = &'a (dyn Fn(&mut Command) -> Result<(), String> + Sync);

pub struct Parts<'a> {
    /// An absolute path. Runs at the same time may share it.
    pub folder: PathBuf,
    pub run: Runner<'a>,
}

impl Parts<'_> {
    /// The path of the result, which has the name `output` and a folder to itself.
    pub fn compile(&self, compiler: &Compiler, text: &str, flags: &[&str], output: &str) -> Result<PathBuf, String> {
        let home = self.once(compiler, (text, flags, output), |draft| {
            fs::write(draft.join("part.c"), text).map_err(|error| self.cannot_write(&error))?;
            let mut command = Command::new(&compiler.path);
            command.current_dir(draft).args(["-O1", "-fPIC", "-w", "part.c", "-o", output]).args(flags);
            (self.run)(&mut command).map_err(|said| format!("`{output}` does not compile: {said}"))
        })?;
        Ok(home.join(output))
    }

    /// The folder that `make` has filled for this compiler and key, now or in an earlier run.
    pub(crate) fn once(
        &self,
        compiler: &Compiler,
        key: impl Hash,
        make: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<PathBuf, String> {
        let mut hasher = DefaultHasher::new();
        let changed = fs::metadata(&compiler.path).and_then(|it| it.modified()).ok();
        (compiler, changed, std::env::consts::ARCH, key).hash(&mut hasher);
        let home = self.folder.join(format!("{:016x}", hasher.finish()));
        // What cleans a cache by age takes the files and leaves the folders.
        if fs::read_dir(&home).is_ok_and(|mut entries| entries.next().is_some()) {
            return Ok(home);
        }
        let draft = self.draft()?;
        make(draft.path())?;
        match fs::rename(draft.path(), &home) {
            Err(error) if !home.is_dir() => Err(self.cannot_write(&error)),
            _ => Ok(home),
        }
    }

    pub(crate) fn draft(&self) -> Result<tempfile::TempDir, String> {
        let draft = fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempdir_in(&self.folder));
        draft.map_err(|error| self.cannot_write(&error))
    }

    pub(crate) fn cannot_write(&self, error: &io::Error) -> String {
        format!("cannot write in `{}`: {error}", self.folder.display())
    }
}

/// The flags with which the linker and the program find the libraries of a folder.
pub(crate) fn search(folder: &Path) -> Vec<OsString> {
    ["-L".into(), folder.into(), "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()].into()
}
