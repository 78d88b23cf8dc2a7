//! The ignored files that a project needs in order to run, such as `.env`, and that a new worktree would lack.

use std::fs;
use std::io;
use std::path::Path;

use base::policy::real_path;
use harness_api::Failure;

use super::Repository;
use crate::io::files::{Document, link_file, load};

const LARGEST: u64 = 1 << 20;

impl Repository {
    /// Copies small text files only, and no ignored folder: the rest is what a build makes, and would be stale.
    /// Gives a warning for each that could not be copied.
    pub(super) async fn copy_ignored(&self, to: &Repository) -> Result<Vec<String>, Failure> {
        let ignored = self.ignored().await?;
        let warning = |path: &Vec<u8>| {
            let error = copy(&self.root, &self.path(path), &to.path(path)).err()?;
            Some(format!("{} was not copied into the worktree: {error}.", self.path(path).display()))
        };
        Ok(ignored.iter().filter_map(warning).take(20).collect())
    }
}

fn copy(root: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let wanted = from.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST)
        && load(from, LARGEST)?.is_some_and(|bytes| Document::decode(&bytes).is_some());
    if !wanted || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    if real_path(to) != to {
        return Err(io::Error::other("a link stands in its path there"));
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A copy of what lies outside the project would put it within the agent's reach.
    let target = real_path(from);
    if target.starts_with(root) { fs::copy(from, to).map(drop) } else { link_file(target, to) }
}
