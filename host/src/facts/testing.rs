//! Facts about a few files that a test spells out.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

use accomp_grammar::scan::scan;
use accomp_grammar::{Configuration, Defines, Model};

use super::Facts;
use crate::index::{Index, Sources};
use crate::index::{Original, Traces};
use crate::parse::{self, View};
use crate::text::language::detect_language;
use crate::text::source::text_of;

struct Tree<'a> {
    paths: Vec<PathBuf>,
    files: &'a [(&'a str, &'a str)],
}

impl Sources for Tree<'_> {
    fn files(&self) -> &[PathBuf] {
        &self.paths
    }

    fn find_include(&self, _from: &Path, name: &str) -> Option<PathBuf> {
        self.paths.iter().find(|path| path.ends_with(name)).cloned()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.as_bytes().to_vec())
    }
}

impl Facts<'_> {
    /// Runs `check` on the first of `files`, each a name with its text.
    pub fn of<T>(files: &[(&str, &str)], check: impl FnOnce(&Facts) -> T) -> T {
        let tree = Tree { paths: files.iter().map(|(name, _)| name.into()).collect(), files };
        let traces = Traces {
            spell_out: |_, _, _, _, original| original,
            undo: |_, _, language, _, bytes| {
                let source = text_of(&bytes);
                Original { scan: scan(&source, language), source, fenced: Vec::new() }
            },
            is_support_file: |_| false,
        };
        let index = Index::new(&tree, traces, vec![("FROM_FLAG".to_owned(), "7".to_owned())]);
        let (path, source) = (Path::new(files[0].0), files[0].1);
        let language = detect_language(path, source.as_bytes()).unwrap();
        let scan = scan(source, language);
        let configuration = Configuration::plain(&scan, &Defines::default());
        let view =
            View { source, language, scan: &scan, configuration: &configuration, model: Model::Acc, fenced: &[] };
        let program = parse::parse(view, &index.macros(path, view), parse::Detail::Statements, usize::MAX).unwrap();
        check(&Facts::new(path, view, &program, &index))
    }
}
