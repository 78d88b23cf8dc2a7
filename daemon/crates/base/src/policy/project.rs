//! Finds the project that a folder belongs to, without running git.

use std::path::{Path, PathBuf};

use super::resolve;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The git root above the folder, else that folder.
    pub root: PathBuf,
    /// For a worktree, the root of the main one, whose rules and trust it shares. Else `root`.
    pub main: PathBuf,
    pub git: Option<Git>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Git {
    /// The git folder of this working tree.
    pub own: PathBuf,
    /// The one that all worktrees share.
    pub common: PathBuf,
}

impl Project {
    /// `cwd` must be a real path.
    pub fn find(cwd: &Path) -> Self {
        Self::at(cwd.ancestors().find(|folder| is_root(folder)), cwd)
    }

    /// The project of a session that began in `main`, whatever repositories have been made or removed since.
    pub fn pinned(cwd: &Path, main: &Path) -> Self {
        let mut around = cwd.ancestors().filter(|folder| is_root(folder)).map(|root| Self::at(Some(root), cwd));
        around.find(|project| project.main == main).unwrap_or_else(|| {
            let root = if cwd.starts_with(main) { main } else { cwd };
            Self { root: root.to_owned(), main: main.to_owned(), git: None }
        })
    }

    /// Its root, and those of the repositories around it. One that holds the user's whole home is no project.
    pub fn roots<'a>(&'a self, user: Option<&'a Path>) -> impl Iterator<Item = &'a Path> {
        let around = self.root.ancestors().skip(1);
        let around = around.filter(move |folder| !user.is_some_and(|user| user.starts_with(folder)) && is_root(folder));
        [self.root.as_path()].into_iter().chain(around)
    }

    fn at(root: Option<&Path>, cwd: &Path) -> Self {
        let git = root.and_then(Git::of);
        let root = root.unwrap_or(cwd).to_owned();
        let main = match &git {
            Some(Git { own, common }) if own != common && common.ends_with(".git") => common.parent(),
            Some(Git { own, common }) if own != common => Some(common.as_path()),
            _ => None,
        };
        Self { main: main.unwrap_or(&root).to_owned(), root, git }
    }
}

fn is_root(folder: &Path) -> bool {
    let dot = folder.join(".git");
    dot.metadata().is_ok_and(|found| found.is_file() || dot.join("HEAD").exists())
}

impl Git {
    /// A `.git` file counts only if the folder that it names belongs to this tree: an unpacked archive could otherwise
    /// claim another project's rules, and write to its history.
    fn of(root: &Path) -> Option<Self> {
        let dot = root.join(".git");
        if dot.symlink_metadata().ok()?.is_dir() {
            return Some(Self { own: dot.clone(), common: dot });
        }
        let own = pointer(&dot, "gitdir: ")?;
        if pointer(&own.join("gitdir"), "").is_some_and(|back| back == dot) {
            let common = own.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?.to_owned();
            return (!own.starts_with(root)).then_some(Self { own, common });
        }
        let is_submodule = root.ancestors().skip(1).any(|above| own.starts_with(above.join(".git/modules")));
        is_submodule.then(|| Self { common: own.clone(), own })
    }
}

/// The path that one of git's one-line files names.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    Some(resolve(file.parent()?, Path::new(&git_pointer(file, prefix)?)))
}

/// The rest of one of git's one-line files.
pub fn git_pointer(file: &Path, prefix: &str) -> Option<String> {
    let bytes = crate::files::load(file, 8192).ok()??;
    Some(str::from_utf8(&bytes).ok()?.strip_prefix(prefix)?.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_worktree_belongs_to_its_main_tree_only_if_that_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        for (file, text) in [
            ("main/.git/HEAD", ""),
            ("main/.git/worktrees/w/gitdir", "../../../../w/.git\n"),
            ("w/.git", "gitdir: ../main/.git/worktrees/w\n"),
            ("forged/.git", "gitdir: ../main/.git/worktrees/w\n"),
            ("main/src/.git/empty", ""),
        ] {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), text).unwrap();
        }
        let find = |cwd| Project::find(&top.join(cwd));
        assert_eq!(find("main/src").root, top.join("main"));
        assert_eq!((find("w").root, find("w").main), (top.join("w"), top.join("main")));
        assert_eq!((find("forged").main, find("forged").git), (top.join("forged"), None));
    }
}
