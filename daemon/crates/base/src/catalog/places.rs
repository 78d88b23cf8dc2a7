//! The folders in which the person and the project keep their files, and which of those files may be read.

use std::path::{Path, PathBuf};

use provider_core::Profiles;

use super::imports::{has_ending, is_prose};
use super::{Document, LeftOut, Severity};
use crate::policy::{Paths, Project, Zone, expand_home, real_path};

pub(super) const SKILL_HOLDERS: [&str; 3] = [".horon", ".agents", ".claude"];

/// Why the model may not be given the file at this path, if it may not.
type Withheld<'a> = Box<dyn Fn(&Path) -> Option<String> + 'a>;

/// What a session can draw on.
pub struct Places<'a> {
    /// Horon's home.
    pub home: &'a Path,
    /// What `CLAUDE_CONFIG_DIR` says.
    pub claude_variable: Option<&'a str>,
    pub paths: &'a Paths,
    pub cwd: &'a Path,
    pub profiles: &'a Profiles,
    /// The session's, unless that is the default one.
    pub profile: Option<&'a str>,
    pub withheld: Withheld<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Person,
    /// Whoever wrote the repository may have written the file, and so may the model.
    Project,
}

/// One folder of skills, commands, agent types or rules.
pub(super) struct Source {
    pub folder: PathBuf,
    pub owner: Owner,
    /// Claude Code asks less of its files than Horon does of its own.
    pub is_claudes: bool,
}

/// A worktree has only what is in git, so what it lacks at this path below its root is looked for in the main tree.
pub(super) fn in_main_tree(Project { root, main, .. }: &Project, below: &Path) -> Option<PathBuf> {
    let is_lacking = root != main && root.join(below).symlink_metadata().is_err() && main.join(".git").is_dir();
    is_lacking.then(|| main.join(below))
}

/// Claude Code's folder, given what `CLAUDE_CONFIG_DIR` says. A relative path counts from the user's home.
pub fn claude_folder(user: Option<&Path>, variable: Option<&str>) -> Option<PathBuf> {
    let named = expand_home(variable.unwrap_or(".claude"), user);
    if named.is_absolute() { Some(named) } else { Some(user?.join(named)) }
}

impl Places<'_> {
    pub fn root(&self) -> &Path {
        &self.paths.project.root
    }

    pub(super) fn user(&self) -> Option<&Path> {
        self.paths.user.as_deref()
    }

    /// The session's folder, and each one above it up to the project's root.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.cwd.ancestors().take_while(|folder| folder.starts_with(self.root()))
    }

    /// The folders in which the person keeps files for all projects.
    pub(super) fn personal_folders(&self) -> Vec<PathBuf> {
        let others = [self.user().map(|user| user.join(".agents")), claude_folder(self.user(), self.claude_variable)];
        [self.home.to_owned()].into_iter().chain(others.into_iter().flatten()).collect()
    }

    /// The folders of this name that exist below the `holders`, such as `.claude`, of one of the project's folders.
    pub(super) fn in_project(&self, folder: &Path, holders: &[&str], name: &str) -> Vec<Source> {
        let source = |holder: &&str| Source {
            folder: self.untracked(folder, &Path::new(holder).join(name)),
            owner: Owner::Project,
            is_claudes: *holder == ".claude",
        };
        // A session in the user's home does not make the person's own folders a project's.
        let is_personal = |source: &Source| self.personal_folders().iter().any(|own| own.join(name) == source.folder);
        holders.iter().map(source).filter(|it| it.folder.symlink_metadata().is_ok() && !is_personal(it)).collect()
    }

    /// The path of something in one of the project's folders that people often keep out of git.
    pub(super) fn untracked(&self, folder: &Path, name: &Path) -> PathBuf {
        let of_main = (folder == self.root()).then(|| in_main_tree(&self.paths.project, name)).flatten();
        of_main.unwrap_or_else(|| folder.join(name))
    }

    /// The root of the tree that one of the project's files was found in.
    pub(super) fn tree_of(&self, path: &Path) -> &Path {
        if path.starts_with(self.root()) { self.root() } else { &self.paths.project.main }
    }

    pub(super) fn in_home(&self, name: &str) -> Option<Source> {
        let folder = self.home.join(name);
        folder.exists().then_some(Source { folder, owner: Owner::Person, is_claudes: false })
    }

    pub(super) fn in_claudes_home(&self, name: &str) -> Option<Source> {
        personal(&claude_folder(self.user(), self.claude_variable)?.join(name), true)
    }

    pub(super) fn in_shared_home(&self, name: &str) -> Option<Source> {
        personal(&self.user()?.join(".agents").join(name), false)
    }

    /// Where commands and agent types are looked for. Horon's home is first, so that no project can put a file of its
    /// own behind a name that the person relies on.
    pub(super) fn sources(&self, name: &str) -> Vec<Source> {
        let project = self.folders().flat_map(|folder| self.in_project(folder, &[".horon", ".claude"], name));
        self.in_home(name).into_iter().chain(project).chain(self.in_claudes_home(name)).collect()
    }

    /// Gives the real path of a file that may go to the model.
    pub(super) fn admit(&self, path: &Path, owner: Owner) -> Result<PathBuf, LeftOut> {
        // The rules for a worktree's paths hold for the same ones in the main tree.
        let as_in_worktree = |path: &Path| {
            let below = path.strip_prefix(&self.paths.project.main).ok().filter(|_| !path.starts_with(self.root()))?;
            (self.withheld)(&self.root().join(below)).or_else(|| {
                (self.withheld)(&self.root().join(real_path(path).strip_prefix(&self.paths.project.main).ok()?))
            })
        };
        match (self.withheld)(path).or_else(|| as_in_worktree(path)) {
            Some(cause) => Err(LeftOut { path: path.into(), cause, severity: Severity::Denied }),
            None => self.confine(path, owner),
        }
    }

    /// A project's file must lie in it, or a link could send any file away. The person's own may be a link to anywhere
    /// but to keys, as they may have been cloned too.
    pub(super) fn confine(&self, path: &Path, owner: Owner) -> Result<PathBuf, LeftOut> {
        let real = real_path(path);
        let tree = self.tree_of(path);
        let is_own_prose = || owner == Owner::Person && (is_prose(&real) || real.is_dir());
        let cause = match real.strip_prefix(tree) {
            Err(_) if owner == Owner::Project => "it is a link that leaves the project",
            _ if self.paths.zone(&real) == Zone::Hidden && !is_own_prose() => "it lies among keys or Horon's own files",
            Ok(below) if below.iter().any(|name| name.eq_ignore_ascii_case(".git")) && !is_prose(&real) => {
                "it is one of git's own files"
            }
            _ if is_dotenv(&real) && !real.is_dir() => "it is a .env file, which may hold secrets",
            _ => return Ok(real),
        };
        Err(LeftOut::fault(path, cause))
    }

    pub(super) fn document(&self, path: &Path, owner: Owner) -> Result<Document, LeftOut> {
        let read = Document::read(&self.admit(path, owner)?).map_err(|cause| LeftOut::fault(path, cause))?;
        read.ok_or_else(|| LeftOut::fault(path, "it is a link to nothing"))
    }
}

/// Masking would hide only those of its values that look secret. A sample is there to be read.
fn is_dotenv(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_sample = ["example", "sample", "template", "dist", "tmpl"].iter().any(|mark| name.contains(mark));
    (name.starts_with(".env") || name.ends_with(".env")) && !is_sample && !has_ending(path, &["md"])
}

/// It goes by its real path, which is the one that the sandbox shows.
fn personal(folder: &Path, is_claudes: bool) -> Option<Source> {
    folder.exists().then(|| Source { folder: real_path(folder), owner: Owner::Person, is_claudes })
}
