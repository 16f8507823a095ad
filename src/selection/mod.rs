//! Which files the paths of the command line stand for, and which files with directives they pass over.

mod folder;
mod left_out;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use accomp_translator::is_source_path;

use crate::files::paths::{self, Identity};
use crate::files::{Input, Inputs, Name};
use crate::output::Message;
use crate::project::{ProjectFiles, Projects, Tree};
use crate::settings::Excludes;
pub use left_out::{Cause, LeftOut};

pub struct Selection<'a> {
    projects: &'a Projects,
    excludes: &'a Excludes,
    /// The real path of `--out-dir`, which is not walked.
    out_dir: Option<PathBuf>,
    /// The sources are written, or a diff or a check tells what that would do.
    rewrites: bool,
    /// The real paths of the named folders.
    folders: Vec<PathBuf>,
    /// The sources of each project that have hard links.
    hard_links: HashMap<Tree, HashMap<Identity, Vec<PathBuf>>>,
    pub inputs: Inputs,
    pub left_out: Vec<LeftOut>,
    pub messages: Vec<Message>,
}

impl<'a> Selection<'a> {
    /// The files come in the order of the arguments.
    pub fn of(
        named: &[PathBuf],
        projects: &'a Projects,
        excludes: &'a Excludes,
        out_dir: Option<&Path>,
        rewrites: bool,
    ) -> Self {
        let folders = named.iter().filter(|path| path.is_dir()).map(|path| paths::real(path)).collect();
        let (hard_links, inputs, left_out, messages) = Default::default();
        let out_dir = out_dir.map(paths::real);
        let mut selection =
            Self { projects, excludes, out_dir, rewrites, folders, hard_links, inputs, left_out, messages };
        for path in named.iter().filter(|path| !excludes.skips_named(path)) {
            match projects.link_out(path).filter(|_| rewrites) {
                Some(link) => selection.messages.push(leads_out(path, &link)),
                None if path.is_dir() => selection.add_folder(path),
                None => selection.add(Name::of_file(path), paths::place(path), true),
            }
        }
        selection
    }

    /// Takes in the files without a known suffix that some source of the project includes.
    pub fn add_included(&mut self, files_for: &mut impl FnMut(&Path) -> Option<Arc<ProjectFiles>>) {
        for file in std::mem::take(&mut self.left_out) {
            let is_included = !is_source_path(&file.real)
                && files_for(&file.real).is_some_and(|it| it.language_by_includer(&file.real).is_some());
            match file.cause {
                Cause::UnknownSuffix if is_included => {
                    self.add(file.name.clone(), paths::place(&file.name.path), false)
                }
                Cause::UnknownSuffix => self.left_out.push(file),
                _ if is_included || is_source_path(&file.name.path) => self.left_out.push(file),
                _ => {}
            }
        }
    }

    /// Takes in the parts of the inputs that lie in other files, such as an `.inl` file.
    pub fn add_fragments(&mut self, files_for: &mut impl FnMut(&Path) -> Option<Arc<ProjectFiles>>) {
        let mut next = 0;
        while let Some(includer) = self.inputs.files.get(next) {
            let (home, name) = (includer.home.clone(), includer.name.clone());
            next += 1;
            let Some(files) = files_for(&home) else { continue };
            for real in files.fragments_of(&home) {
                if self.inputs.named(&real).is_some() || self.is_excluded(&real) {
                    continue;
                }
                let below = real.strip_prefix(paths::folder_of(&home)).ok();
                let relative = name.relative.with_file_name(below.unwrap_or(Path::new("")));
                let name = Name { path: paths::shown(&real), relative };
                let fragment = real.clone();
                match () {
                    () if !self.projects.may_follow(&home, &real) => self.leave_out(name, real, Cause::Outside),
                    () if self.out_dir.is_some() && below.is_none() => self.leave_out(name, real, Cause::NoPlace),
                    () if files.is_ignored(&real) => self.leave_out(name, real, Cause::Ignored),
                    () => self.add(name, real, false),
                }
                self.left_out.iter_mut().filter(|it| it.real == fragment).for_each(|it| it.is_included = true);
            }
        }
    }

    /// `place` is the real path, but for the file itself, which may be a link.
    fn add(&mut self, name: Name, place: PathBuf, is_named: bool) {
        let real = if place.is_symlink() { paths::real(&place) } else { place.clone() };
        if real != place && !is_named && self.is_excluded(&real) {
            return;
        }
        let is_inside = real == place || self.projects.may_follow(&place, &real);
        if !is_inside && self.rewrites {
            return match is_named {
                true => self.messages.push(leads_out(&name.path, &name.path)),
                false => self.leave_out(name, real, Cause::Outside),
            };
        }
        let hard_links = self.hard_links_of(&real);
        let is_protected =
            |link: &PathBuf| if is_named { self.excludes.skips_named(link) } else { self.is_excluded(link) };
        if self.rewrites && hard_links.iter().any(is_protected) {
            return self.leave_out(name, real, Cause::ExcludedHardLink);
        }
        let home = if is_inside { hard_links.first().cloned().unwrap_or(real) } else { place };
        let path = name.path.clone();
        if let Err(error) = self.inputs.add(Input { hard_links, ..Input::new(name, home, is_named) }) {
            self.messages.push(Message::cannot("read", &path, &error));
        }
    }

    fn leave_out(&mut self, name: Name, real: PathBuf, cause: Cause) {
        self.left_out.push(LeftOut { name, real, cause, is_included: false });
    }

    /// A named folder is worked on even if it is excluded.
    fn is_excluded(&self, real: &Path) -> bool {
        let named = self.folders.iter().filter(|folder| real.starts_with(folder)).max();
        self.excludes.covers_below(named.map_or(Path::new(""), PathBuf::as_path), real)
    }

    /// All the names of a file in its project, sorted. None for a file with one name.
    fn hard_links_of(&mut self, real: &Path) -> Vec<PathBuf> {
        let Some(identity) = Identity::of(real).ok().filter(|_| paths::has_hard_links(real)) else { return Vec::new() };
        let links = self.hard_links.entry(self.projects.tree_of(real)).or_insert_with_key(|tree| {
            let mut links: HashMap<Identity, Vec<PathBuf>> = HashMap::new();
            let files = self.projects.files_in(tree).into_iter();
            for file in files.filter(|file| is_source_path(file) && !file.is_symlink() && paths::has_hard_links(file)) {
                Identity::of(&file)
                    .into_iter()
                    .for_each(|identity| links.entry(identity).or_default().push(file.clone()));
            }
            links
        });
        let mut links = links.get(&identity).cloned().unwrap_or_default();
        links.retain(|link| self.projects.are_together(real, link));
        links
    }
}

fn leads_out(path: &Path, link: &Path) -> Message {
    Message::file_error(path, format!("the link `{}` leads out of the project", link.display()))
        .help(format!("to work on what it leads to, name `{}`", paths::real(path).display()))
}
