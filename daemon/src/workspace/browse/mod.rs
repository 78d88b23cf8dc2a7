//! Lists and reads a session's files for a person to look at. No path leads out of the session's folders, whether by
//! `..` or by a link.

mod content;
mod ignored;
mod listing;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::policy::{Project, expand_home, resolve};
use harness_api::{ErrorCode, Failure};

use super::find;
use crate::boundary::permissions::Boundary;
use crate::io::environment::Environment;
use crate::io::failure::invalid;

const PATH_BYTES: usize = 4096;

pub struct Browser {
    pub cwd: PathBuf,
    pub project: Project,
    pub added: Vec<PathBuf>,
    /// The caller's, which says what `~` stands for and what git ignores.
    pub env: Environment,
    /// It is given for a paired device, which gets only what the model could read unasked, with its secrets masked.
    pub boundary: Option<Arc<Boundary>>,
}

impl Browser {
    /// For each of these, the real path of the file that a reply may mean by it, if there is one that can be opened.
    /// With `search`, that may be the project's only file whose path ends so.
    pub fn locate(&self, named: &[String], search: bool) -> Vec<Option<PathBuf>> {
        let root = &self.project.root;
        let file = |start: &Path, name: &str| self.admit(start, name).ok().filter(|real| real.is_file());
        let direct: Vec<_> = named.iter().map(|name| file(&self.cwd, name).or_else(|| file(root, name))).collect();
        let is_ending = |name: &&str| name.split('/').all(|part| !matches!(part, "" | "." | ".." | "~"));
        let missing = named.iter().zip(&direct).filter(|(_, found)| search && found.is_none());
        let endings: Vec<&str> = missing.map(|(name, _)| name.as_str()).filter(is_ending).collect();
        if endings.is_empty() {
            return direct;
        }
        let only = find::by_ending(root, &self.env, &endings);
        let searched = |name: &str| file(root, only.get(name)?);
        named.iter().zip(direct).map(|(name, found)| found.or_else(|| searched(name))).collect()
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.project.root].into_iter().chain(&self.added)
    }

    /// The real path, if it may be looked at. A refusal does not tell whether anything is there.
    fn admit(&self, start: &Path, named: &str) -> Result<PathBuf, Failure> {
        if named.is_empty() || named.contains('\0') || named.len() > PATH_BYTES {
            return Err(invalid(format!("A path needs 1 to {PATH_BYTES} bytes, none of them zero.")));
        }
        self.admit_path(&start.join(expand_home(named, self.env.user_home())))
    }

    fn admit_path(&self, path: &Path) -> Result<PathBuf, Failure> {
        let real = resolve(&self.cwd, path);
        if !self.folders().any(|folder| real.starts_with(folder)) {
            let message = "It leads outside this session's folders. To see it here, add its folder to the session.";
            return Err(Failure::new(ErrorCode::Forbidden, message));
        }
        let Some(boundary) = &self.boundary else { return Ok(real) };
        match kept_from_devices(boundary, path, &real) {
            None => Ok(real),
            Some(reason) => Err(Failure::new(
                ErrorCode::Forbidden,
                format!("{reason} A paired device is not shown it. Open it at the computer itself."),
            )),
        }
    }
}

/// Why a paired device is not shown what is at `path`, which leads to `real`.
pub fn kept_from_devices(boundary: &Boundary, path: &Path, real: &Path) -> Option<String> {
    let is_private = || (!boundary.allows(real, false)).then(|| "It holds keys or Horon's own files.".to_owned());
    boundary.withholds(path).or_else(is_private)
}

/// The caller shows which path this is about.
fn unreadable(error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => {
            Failure::new(ErrorCode::NotFound, "It does not exist. It may have been moved or deleted.")
        }
        io::ErrorKind::PermissionDenied => {
            Failure::new(ErrorCode::Storage, "Your user may not read it. Change its permissions, and try again.")
        }
        io::ErrorKind::IsADirectory => invalid("It is a folder. Choose one of its files."),
        io::ErrorKind::NotADirectory => {
            Failure::new(ErrorCode::NotFound, "A file stands where its folder was expected.")
        }
        io::ErrorKind::InvalidInput => {
            invalid("It is a pipe, a socket or a device, which has no content to show. A terminal can read from it.")
        }
        _ => Failure::new(ErrorCode::Storage, format!("The disk refused it: {error}.")),
    }
}
