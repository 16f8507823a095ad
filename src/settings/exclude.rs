//! Which files the user wants left alone. Patterns are matched against real paths, so no spelling gets past them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Discovery;
use crate::files::paths;

/// Patterns as in `.gitignore`. The last one that matches decides.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Rule>);

/// One reading of a pattern.
#[derive(Clone, Debug)]
struct Rule {
    base: PathBuf,
    /// Without one, the rule is for `base` itself.
    glob: Option<Gitignore>,
    /// False after a `!`.
    excludes: bool,
}

/// The patterns of `--exclude`, and after them those of the nearest `accomp.toml`.
#[derive(Debug)]
pub struct Excludes {
    flags: Patterns,
    is_forced: bool,
    discovery: Arc<Discovery>,
}

impl Patterns {
    /// A pattern may start at any of the real folders `bases`. It is also read as a path from the first of them.
    pub fn new(patterns: &[impl AsRef<str>], bases: &[PathBuf]) -> Result<Self, String> {
        let mut rules = Vec::new();
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let (excludes, pattern) = pattern.strip_prefix('!').map_or((true, pattern), |rest| (false, rest));
            let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            let as_written = glob(anchored.as_deref().unwrap_or(pattern))?;
            rules.extend(bases.iter().map(|base| Rule {
                base: base.clone(),
                glob: Some(as_written.clone()),
                excludes,
            }));
            for path in bases.first().map(|base| as_paths(pattern, base)).unwrap_or_default() {
                let (base, rest) = resolved(&path, pattern);
                rules.push(Rule { base, glob: rest.as_deref().map(glob).transpose()?, excludes });
            }
        }
        Ok(Self(rules))
    }

    /// None if no pattern speaks of the path.
    fn verdict(&self, place: &Path, is_folder: bool) -> Option<bool> {
        let matches = |rule: &&Rule| match (&rule.glob, place.strip_prefix(&rule.base)) {
            (Some(glob), Ok(rest)) => !rest.as_os_str().is_empty() && glob.matched(rest, is_folder).is_ignore(),
            (None, _) => place == rule.base,
            (Some(_), Err(_)) => false,
        };
        self.0.iter().rfind(matches).map(|rule| rule.excludes)
    }
}

fn glob(pattern: &str) -> Result<Gitignore, String> {
    GitignoreBuilder::new("").add_line(None, pattern).and_then(|builder| builder.build()).map_err(|it| it.to_string())
}

/// `/build` is the folder in `base`, as in `.gitignore`, and also the absolute path, unless `base` lies in that.
fn as_paths(pattern: &str, base: &Path) -> Vec<PathBuf> {
    let inside = base.join(pattern.trim_start_matches('/'));
    let is_absolute =
        Path::new(pattern).is_absolute() && (!base.starts_with(pattern) || pattern.matches('/').count() > 2);
    let has_name = !pattern.trim_matches(['/', ' ']).is_empty();
    [inside].into_iter().chain(is_absolute.then(|| pattern.into())).filter(|_| has_name).collect()
}

/// The real path of the part that exists as it is written, and the rest as a pattern that starts there.
fn resolved(path: &Path, pattern: &str) -> (PathBuf, Option<String>) {
    let start = path.ancestors().find(|start| start.exists()).unwrap_or(path);
    let rest = path.strip_prefix(start).ok().filter(|rest| !rest.as_os_str().is_empty());
    let end = if pattern.ends_with('/') { "/" } else { "" };
    (paths::real(start), rest.map(|rest| format!("/{}{end}", paths::with_slashes(rest))))
}

impl Excludes {
    /// A flag's pattern starts at the working folder or at a named folder. A bare name also counts on the way from the
    /// working folder to a named path.
    pub fn new(patterns: &[String], named: &[PathBuf], is_forced: bool, discovery: Arc<Discovery>) -> io::Result<Self> {
        let here = paths::working_folder();
        let real = || named.iter().filter(|_| !patterns.is_empty()).map(|path| paths::real(path));
        let mut bases: Vec<PathBuf> = real().filter(|path| path.is_dir()).collect();
        bases.insert(0, here.clone());
        let mut above: Vec<PathBuf> = real().map(|path| paths::common_start(&here, &path)).collect();
        above.sort();
        above.dedup();

        let mut flags = Patterns::default();
        for pattern in patterns {
            let is_bare = !pattern.trim_end_matches('/').contains('/') || pattern.starts_with("**/");
            let bases = if is_bare { [bases.as_slice(), &above].concat() } else { bases.clone() };
            let rules = Patterns::new(&[pattern], &bases);
            flags.0.extend(rules.map_err(|it| io::Error::other(format!("invalid value for '--exclude': {it}")))?.0);
        }
        Ok(Self { flags, is_forced, discovery })
    }

    /// Those of `accomp.toml` alone, by force, as for an editor.
    pub fn of_settings(discovery: Arc<Discovery>) -> Self {
        Self { flags: Patterns::default(), is_forced: true, discovery }
    }

    /// What is named is skipped only by force, but then under the name that it was given and under its real one.
    pub fn skips_named(&self, path: &Path) -> bool {
        let is_forced_at = |path: &Path| {
            self.discovery.nearest(path).is_some_and(|found| found.file.as_ref().is_ok_and(|it| it.forces_excludes))
        };
        let (spelt, real) = (paths::tidy(path), paths::real(path));
        let links = || spelt.ancestors().filter(|part| part.is_symlink());
        let is_forced = self.is_forced || is_forced_at(&real) || links().any(is_forced_at);
        is_forced && (self.covers(&real) || links().any(|link| self.covers(&paths::place(link))))
    }

    /// Whether a real path, or a folder that holds it, is excluded.
    pub fn covers(&self, real: &Path) -> bool {
        self.covers_below(Path::new(""), real)
    }

    /// The same, but `named` and the folders above it do not count.
    pub fn covers_below(&self, named: &Path, real: &Path) -> bool {
        let mut parts = real.ancestors().take_while(|part| !named.starts_with(part) && part.file_name().is_some());
        parts.any(|part| self.matches(part, part != real || real.is_dir()))
    }

    /// Whether an entry of a real folder is excluded.
    pub fn matches(&self, place: &Path, is_folder: bool) -> bool {
        let in_file = || self.discovery.nearest(place)?.file.as_ref().ok()?.excludes.verdict(place, is_folder);
        self.flags.verdict(place, is_folder).or_else(in_file).unwrap_or(false)
    }
}
