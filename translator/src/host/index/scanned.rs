//! Reads a file that is not being translated, as the source model's compiler saw it.

use std::path::Path;
use std::sync::Arc;

use accomp_grammar::scan::{ArmId, PreprocessorKind, RawDirective, Scan, scan};
use accomp_grammar::{Configuration, Defines, Language, Model};

use super::{Index, MacroLine};
use crate::document::Document;
use crate::host::View;
use crate::source::decode;
use crate::{Input, edit, guards, keep};

/// A file in its plain configuration.
pub(super) struct Scanned {
    source: String,
    language: Language,
    scan: Scan,
    pub defines: Defines,
    configuration: Configuration,
    model: Model,
}

impl Scanned {
    pub fn read(index: &Index, path: &Path, language: Language, model: Model) -> Option<Self> {
        let source = before_translation(index, path, language, model)?;
        let scan = scan(&source, language);
        let defines = Defines { preferred: index.defines.clone(), guard: Some(model.guard()) };
        let configuration = Configuration::plain(&scan, &defines);
        Some(Self { source, language, scan, defines, configuration, model })
    }

    pub fn view(&self) -> View<'_> {
        let Self { source, scan, configuration, .. } = self;
        View { source, language: self.language, scan, configuration, model: self.model }
    }

    /// Whether some build with the source model takes all these arms.
    pub fn can_be_built(&self, arms: &[ArmId]) -> bool {
        Configuration::can_coexist(&self.scan, &self.defines, arms)
    }

    /// The directives of both models, in all arms.
    pub fn directives(&self) -> impl Iterator<Item = RawDirective> {
        let of = |model| self.scan.directives_in_all_arms(&self.source, &self.defines.preferred, model);
        [Model::Acc, Model::Omp].into_iter().flat_map(of)
    }

    pub fn macro_lines(&self, index: &Index, path: &Path) -> Arc<[MacroLine]> {
        let active = self.scan.preprocessor.iter().filter(|line| self.configuration.is_active(line.span.start));
        active
            .filter_map(|line| match &line.kind {
                PreprocessorKind::Include { name, .. } => index.find_include(path, &name.text).map(MacroLine::Include),
                PreprocessorKind::Define(define) => Some(MacroLine::Define(Arc::new(define.clone()))),
                PreprocessorKind::Undefine(name) => Some(MacroLine::Undefine(name.text.clone())),
                _ => None,
            })
            .collect()
    }
}

/// The text without the lines that `--keep` generated, and with the source model's guard where a translation has
/// replaced it. So a file tells the same before and after its own translation.
fn before_translation(index: &Index, path: &Path, language: Language, from: Model) -> Option<String> {
    let bytes = keep::without_generated_lines(path, index.sources.read(path)?);
    let (text, _) = decode(&bytes);
    let is_translated = match from {
        Model::Acc => text.contains(guards::HOST_MACRO) || guards::sentinels::has_notes(&text),
        Model::Omp => text.contains(Model::Acc.guard()),
    };
    if !is_translated || text.contains(from.guard()) {
        return Some(text);
    }
    let document = Document::new(Input { path, language, bytes: &bytes }, text);
    let restored = edit::apply(&document.text, guards::edits(&document.file(from.other(), index)));
    Some(restored.unwrap_or(document.text))
}
