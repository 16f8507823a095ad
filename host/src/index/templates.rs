//! Shows the index what a fypp template gives, in place of its text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_grammar::{Language, Span};

use super::{Index, Summary};
use crate::template::{Expansion, Request, Template, expand, is_template};
use crate::text::includes::included_names;
use crate::text::source::text_of;

impl Index<'_> {
    pub fn template(&self, path: &Path) -> Option<Arc<Template>> {
        let read = || Some(Arc::new(Template::new(path.to_owned(), text_of(&self.sources.read(path)?))));
        self.shared.templates.get(path.to_owned(), read)
    }

    /// What all builds give. It also shows the `forced` lines, which none reaches.
    pub fn expand(&self, template: &Arc<Template>, forced: &[Span]) -> Expansion {
        self.expansion(template, forced, false)
    }

    fn expansion(&self, template: &Arc<Template>, forced: &[Span], trusts_settings: bool) -> Expansion {
        let include = |from: &Path, name: &str| self.template(&self.find_include(from, name)?);
        expand(template, Request { include: &include, defines: &self.defines, trusts_settings, forced })
    }

    /// The files that fypp is run on, and that have this one in them through `#:include`.
    pub fn template_users(&self, path: &Path) -> Vec<PathBuf> {
        if !self.has_templates() {
            return Vec::new();
        }
        let (mut pending, mut seen, mut users) = (vec![path.to_owned()], vec![path.to_owned()], Vec::new());
        while let Some(file) = pending.pop() {
            let includes_it = |includer: &PathBuf| {
                self.sources.summary(includer).is_some_and(|it| it.is_template)
                    && self.template(includer).is_some_and(|template| {
                        let lines = template.text.lines().filter(|it| it.trim_start().starts_with("#:"));
                        lines
                            .flat_map(included_names)
                            .any(|name| self.find_include(includer, name).as_ref() == Some(&file))
                    })
            };
            let includers =
                Vec::from_iter(self.sources.includers(&file).into_iter().map(|it| it.0).filter(includes_it));
            users.extend((includers.is_empty() && file != path).then_some(file));
            for includer in includers {
                if !seen.contains(&includer) {
                    pending.push(seen.push_mut(includer).clone());
                }
            }
        }
        users.sort();
        users
    }

    fn has_templates(&self) -> bool {
        let may_be_fortran = |path: &Path| {
            path.extension().and_then(|it| Language::from_suffix(it.to_str()?)).is_none_or(Language::is_fortran)
        };
        let is_template =
            |path: &Path| may_be_fortran(path) && self.sources.summary(path).is_some_and(|it| it.is_template);
        *self.shared.has_templates.get(self.sources, is_template, |all| all.contains(&&true))
    }

    /// The bytes that a compiler is given. A file that fypp includes gives them as a part of others.
    pub(super) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let bytes = self.sources.read(path)?;
        if !is_template(&bytes) || !self.sources.summary(path).is_some_and(|it| it.is_template) {
            return Some(bytes);
        }
        let text = || Some(self.expansion(&self.template(path).filter(|it| it.flaw.is_none())?, &[], true).text());
        let given = self.shared.expansions.get(path.to_owned(), || text().map(Arc::<str>::from));
        Some(given.map_or(bytes, |it| it.as_bytes().to_vec()))
    }

    pub(super) fn summary(&self, path: &Path) -> Option<Arc<Summary>> {
        let written = self.sources.summary(path)?;
        if !written.is_template {
            return Some(written);
        }
        self.shared.summaries.get(path.to_owned(), || {
            let bytes = if self.template_users(path).is_empty() { self.read(path)? } else { Vec::new() };
            Some(Arc::new(Summary::in_language(written.language, &bytes)))
        })
    }
}
