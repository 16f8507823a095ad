//! Names the files that hold directives and that a run passes over.

use std::path::{Path, PathBuf};

use accomp_mappings::{Code, Severity};
use accomp_translator::{Model, first_directive, is_source_path, may_have_directives, text_of};

use crate::files::{self, Name};
use crate::output::Message;

pub struct LeftOut {
    pub name: Name,
    pub real: PathBuf,
    pub cause: Cause,
    /// A file of the run includes it.
    pub is_included: bool,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Ignored,
    Hidden,
    BehindLink,
    UnknownSuffix,
    Outside,
    ExcludedHardLink,
    /// It is included from a folder that `--out-dir` does not mirror.
    NoPlace,
}

impl LeftOut {
    /// None unless the file holds directives of one of the models.
    pub fn message(&self, models: &[Model], max_file_size: usize) -> Option<Message> {
        let text = text_of(&files::read_text(&self.real, max_file_size).filter(|bytes| may_have_directives(bytes))?);
        let span = models.iter().find_map(|&model| first_directive(&text, model))?;

        let (cause, help) = match self.cause {
            Cause::Ignored => ("it is ignored, as by `.gitignore`", "name the file or its folder"),
            Cause::Hidden => ("it is hidden", "name the file or its folder"),
            Cause::BehindLink => ("it lies behind a link to a folder", "name the folder by its real path"),
            Cause::UnknownSuffix => ("its suffix tells no language", "name the file, with `--language`"),
            Cause::Outside => ("it lies outside the project", "name the file by its real path"),
            Cause::ExcludedHardLink => ("it is a hard link to an excluded file", "give it a copy of its own"),
            Cause::NoPlace => ("it has no place under `--out-dir`", "name a folder that holds it and its includer"),
        };
        let message = Message::new(Code::LeftOut, &self.name.path, format!("this file is left out: {cause}"));
        let is_needed = self.is_included || is_template(&self.real) && matches!(self.cause, Cause::UnknownSuffix);
        let message = if is_needed { Message { severity: Severity::Error, ..message } } else { message };
        Some(message.at(&text, span).help(format!("{help}; or `--exclude` it, to leave it as it is")))
    }
}

/// Whether a build makes a source of the file.
fn is_template(path: &Path) -> bool {
    let has_suffix = path.extension().is_some_and(|suffix| ["in", "m4", "j2", "tmpl"].iter().any(|it| suffix == *it));
    has_suffix && is_source_path(&path.with_extension(""))
}
