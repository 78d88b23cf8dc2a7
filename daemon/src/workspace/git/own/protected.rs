//! Keeps uncommitted work safe from a hook in the sandbox that sets changes aside, as lint-staged and pre-commit do. Its
//! git breaks off at a changed file that the sandbox protects, such as `.vscode/settings.json`, having reset the others.

use std::path::PathBuf;

use base::policy::{RUN_LATER, real_path};
use harness_api::Failure;
use tempfile::TempDir;

use super::OwnGit;
use crate::io::failure::cannot;
use crate::io::files::if_present;
use crate::workspace::git::command::{failed, joined, some_of};
use crate::workspace::git::withheld::Marks;

/// Git's words before the name of such a file.
const UNWRITABLE: &str = "unable to unlink";

/// What stands by while such a hook runs.
pub(super) struct Safeguard {
    /// They hide the protected files' unstaged changes from the hook. Git resets a staged change whatever its mark.
    marks: Marks,
    /// Its index has the changed files as they were.
    copies: OwnGit,
    _index_folder: TempDir,
    deleted: Vec<PathBuf>,
    protected: String,
}

impl OwnGit {
    /// Tells whether the sandbox keeps git from writing a path, which is from the root.
    pub fn protection(&self) -> impl Fn(&[u8]) -> bool {
        let (sandbox, limits) = (self.person.sandbox)(&self.repository.root);
        let hooks = sandbox.hooks(&limits, &self.person.env);
        move |path| {
            path.split(|byte| *byte == b'/').any(|part| RUN_LATER.iter().any(|name| name.as_bytes() == part))
                || hooks.iter().any(|place| self.repository.path(path).starts_with(place))
        }
    }

    /// None unless a protected file is changed.
    pub(super) async fn safeguard(&self) -> Result<Option<Safeguard>, Failure> {
        let repository = &self.repository;
        let mut changed = repository.uncommitted().await?;
        changed.retain(|entry| !entry.state.is_untracked());
        let is_protected = self.protection();
        let (protected, others): (Vec<_>, Vec<_>) = changed.iter().partition(|entry| is_protected(&entry.path));
        if protected.is_empty() {
            return Ok(None);
        }
        let paths = others.iter().map(|entry| &entry.path[..]);
        let (present, deleted): (Vec<_>, Vec<_>) = paths.partition(|it| repository.path(it).symlink_metadata().is_ok());
        let present = joined(present.into_iter().filter(|it| repository.path(it).is_file()));
        let folder = tempfile::tempdir().map_err(|error| cannot("write in", &std::env::temp_dir(), error))?;
        let index = folder.path().join("index");
        let copies = self.for_paths(&present).await?.with_variable("GIT_INDEX_FILE", &index.to_string_lossy());
        copies.bytes(&["update-index", "--no-split-index", "--add", "-z", "--stdin"], &present).await?;
        let unstaged = protected.iter().filter(|entry| entry.state.is_modified_on_disk()).map(|entry| &entry.path[..]);
        Ok(Some(Safeguard {
            marks: Marks::set_on(repository, &Vec::from_iter(unstaged), &self.person.home).await?,
            copies,
            _index_folder: folder,
            deleted: deleted.into_iter().map(|path| repository.path(path)).collect(),
            protected: some_of(protected.iter().map(|entry| &entry.path[..])),
        }))
    }
}

impl Safeguard {
    /// `complaint` is what the hook printed if it failed. Gives a sentence for the person if files had to be put back.
    pub async fn end(self, complaint: Option<&str>) -> Result<Option<String>, Failure> {
        self.marks.clear().await;
        let Some(complaint) = complaint.filter(|it| it.contains(UNWRITABLE)) else { return Ok(None) };
        let restored = self.copies.bytes(&["checkout-index", "--force", "--all"], b"").await;
        restored.map_err(|failure| failed(format!("A hook has reset files. {failure}\n{complaint}")))?;
        for file in self.deleted.iter().filter(|file| file.parent().is_some_and(|it| real_path(it) == it)) {
            if_present(std::fs::remove_file(file)).map_err(|error| cannot("delete", file, error))?;
        }
        Ok(Some(format!(" There it cannot change {}, so Horon has put your other files back.", self.protected)))
    }
}
