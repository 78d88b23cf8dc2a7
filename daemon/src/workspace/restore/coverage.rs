//! Decides what restore points cover, by git's ignore files and by size. The rules are read only when something new
//! has to be judged.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{self, Index};
use super::node::Reason;
use crate::io::files;
use crate::io::global_ignore::GlobalIgnore;

pub const LARGEST_FILE: u64 = 50_000_000;
const LARGEST_IGNORED_FILE: u64 = 10_000_000;
/// What the ignored files of one folder may take together, so that a data set does not crowd out the rest.
const IGNORED_PER_FOLDER: u64 = 30_000_000;
const DEEPEST: usize = 100;

/// Folders that programs fill, whether or not anybody has told git.
const ALWAYS_BUILT: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".dart_tool",
    ".zig-cache",
    ".stack-work",
];
/// What `python -m venv` makes beside `pyvenv.cfg`. People keep their own files there too.
const VENV_PARTS: &str = "bin lib lib64 include share etc Lib Include Scripts";
/// Folders that count as built if git ignores them.
const BUILT_IF_IGNORED: &str = "target build _build .build dist dist-newstyle out .output bin obj Debug Release \
    DerivedData Pods vendor deps bower_components venv .venv coverage htmlcov .nyc_output test-results \
    playwright-report storybook-static _site zig-out cache .cache .vite .angular .astro .expo .hypothesis log logs";
/// The endings of files that count as built if git ignores them.
const BUILT_ENDINGS: &str = "o obj a so dylib dll exe class pyc pyo tsbuildinfo log pid swp swo DS_Store eslintcache \
    coverage egg-info";

/// A folder on the way down a project.
pub struct Level<'a> {
    pub path: PathBuf,
    pub in_git: bool,
    global: &'a GlobalIgnore,
    parent: Option<&'a Level<'a>>,
    depth: usize,
    is_repository: OnceLock<bool>,
    is_ignored: OnceLock<bool>,
    rules: OnceLock<Gitignore>,
    index: OnceLock<Option<Index>>,
    ignored_bytes: AtomicU64,
}

impl<'a> Level<'a> {
    pub fn top(path: PathBuf, in_git: bool, global: &'a GlobalIgnore) -> Self {
        Self {
            path,
            in_git,
            global,
            parent: None,
            depth: 0,
            is_repository: OnceLock::new(),
            is_ignored: OnceLock::new(),
            rules: OnceLock::new(),
            index: OnceLock::new(),
            ignored_bytes: AtomicU64::new(0),
        }
    }

    pub fn below(&'a self, path: PathBuf) -> Self {
        let in_git = self.in_git || path.ends_with(".git");
        Self { parent: Some(self), depth: self.depth + 1, ..Self::top(path, in_git, self.global) }
    }

    /// Why this folder is not covered, if it is not.
    pub fn skips_itself(&self) -> Option<Reason> {
        if self.depth > DEEPEST {
            return Some(Reason::TooDeep);
        }
        let parent = self.parent.filter(|_| !self.in_git)?;
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let has = |file: &str| self.path.join(file).exists();
        let is_built = ALWAYS_BUILT.contains(&&*name)
            || has("CACHEDIR.TAG")
            || is_listed(VENV_PARTS, &name) && parent.path.join("pyvenv.cfg").exists();
        let looks_built = || {
            is_listed(BUILT_IF_IGNORED, &name) || has_built_ending(&name) || has("CMakeCache.txt") || has("pyvenv.cfg")
        };
        let holds_a_repository =
            || has(".git") || files::list(&self.path).iter().any(|below| below.join(".git").exists());
        let reason = match is_built {
            true => Reason::BuildOutput,
            false if !self.is_ignored() => return None,
            false if looks_built() && !holds_a_repository() => Reason::BuildOutput,
            false => Reason::IgnoredFolder,
        };
        (!parent.tracks(&self.path)).then_some(reason)
    }

    /// Why a file in this folder is not covered, if it is not. One that is covered stays so up to [`LARGEST_FILE`].
    pub fn skips_file(&self, path: &Path, size: u64) -> Option<Reason> {
        if self.in_git || !self.ignores(path, false) {
            return None;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let fills_the_folder = || {
            let taken = self.ignored_bytes.fetch_add(size.max(IGNORED_PER_FOLDER / 1000), Ordering::Relaxed);
            // Settings such as `.env` are what must not be crowded out.
            taken + size > IGNORED_PER_FOLDER && !name.starts_with('.')
        };
        let reason = match has_built_ending(&name) {
            true => Reason::BuildOutput,
            false if size > LARGEST_IGNORED_FILE || fills_the_folder() => Reason::IgnoredFile,
            false => return None,
        };
        (!self.tracks(path)).then_some(reason)
    }

    fn is_ignored(&self) -> bool {
        *self.is_ignored.get_or_init(|| self.parent.is_some_and(|parent| parent.ignores(&self.path, true)))
    }

    fn is_repository(&self) -> bool {
        *self.is_repository.get_or_init(|| self.parent.is_none() || self.path.join(".git").exists())
    }

    /// This folder and those above it, up to the root of its repository.
    fn upwards(&self) -> impl Iterator<Item = &Level<'a>> {
        std::iter::successors(Some(self), |level| level.parent.filter(|_| !level.is_repository()))
    }

    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let ruling = || self.upwards().map(|level| level.rules().matched(path, is_folder)).find(|it| !it.is_none());
        !self.is_repository() && self.is_ignored() || ruling().is_some_and(|ruling| ruling.is_ignore())
    }

    fn rules(&self) -> &Gitignore {
        self.rules.get_or_init(|| {
            let mut files = Vec::new();
            if self.is_repository() {
                files.extend(self.global.file(&self.path).into_iter().chain([git::exclude_file(&self.path)]));
            }
            files.push(self.path.join(".gitignore"));
            files.retain(|file| file.is_file());
            if files.is_empty() {
                return Gitignore::empty();
            }
            let mut rules = GitignoreBuilder::new(&self.path);
            // A line that cannot be read ignores nothing, so more is covered and nothing is lost.
            files.into_iter().for_each(|file| drop(rules.add(file)));
            rules.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }

    fn tracks(&self, path: &Path) -> bool {
        let Some(top) = self.upwards().last() else { return false };
        let index = top.index.get_or_init(|| Index::of(&top.path));
        index.as_ref().zip(path.strip_prefix(&top.path).ok()).is_some_and(|(index, below)| index.tracks(below))
    }
}

/// Whether a change to this file can change what is covered.
pub fn is_a_rule(name: &[u8], in_git: bool) -> bool {
    if in_git { name == b"exclude" || name == b"index" } else { name == b".gitignore" }
}

/// Whether the name alone says that a program made this, or the folder that it is in.
pub fn is_always_built(path: &Path) -> bool {
    let is_compiled = path.extension().is_some_and(|ending| ["pyc", "o", "class"].iter().any(|it| ending == *it));
    is_compiled || path.ends_with(".DS_Store") || path.iter().any(|part| ALWAYS_BUILT.iter().any(|name| part == *name))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn has_built_ending(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| is_listed(BUILT_ENDINGS, ending))
}
