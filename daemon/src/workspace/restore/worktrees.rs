//! Sorts out the changes to a git folder that several working trees share. People and other sessions work in the other
//! trees at the same time, and undo here must not take back what they did.

use std::path::{Path, PathBuf};

use base::policy::{git_pointer, resolve};

use super::git;
use super::node::{Change, Uncovered};
use super::objects::Objects;
use crate::io::files;

#[derive(PartialEq, Eq)]
pub enum Owner {
    Command,
    /// It is a ref, the stash or the config, and nothing says that the command meant it.
    Anybody,
    OtherTree,
}

pub struct Sharing {
    own: PathBuf,
    common: PathBuf,
    /// The other trees' heads, indexes and branches.
    others: Vec<PathBuf>,
    /// The branches that this tree has checked out, or had before the changes.
    own_branches: Vec<PathBuf>,
}

impl Sharing {
    /// None if every working tree of the repository is covered by the scan of `root`.
    pub fn find(root: &Path, own: &Path, common: &Path, uncovered: &[Uncovered]) -> Option<Self> {
        let is_covered = |tree: &Path| tree.starts_with(root) && !uncovered.iter().any(|it| tree.starts_with(&it.path));
        let is_ours = |folder: &PathBuf| {
            folder == own
                || git_pointer(&folder.join("gitdir"), "").is_some_and(|to| is_covered(&resolve(folder, to.as_ref())))
        };
        let mut others = files::list(&common.join("worktrees"));
        others.retain(|folder| !is_ours(folder));
        let mut branches: Vec<PathBuf> = others.iter().flat_map(|folder| branch_files(common, head(folder))).collect();
        if own != common {
            branches.extend(branch_files(common, head(common)));
            let is_of_main_tree = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                name.starts_with(|first: char| first.is_ascii_uppercase()) || name.starts_with("rebase-")
            };
            others.extend(files::list(common).into_iter().filter(is_of_main_tree));
            others.extend(["index", "logs/HEAD", "sequencer"].map(|name| common.join(name)));
        }
        others.extend(branches);
        let own_branches = branch_files(common, head(own));
        (!others.is_empty()).then(|| Self { own: own.into(), common: common.into(), others, own_branches })
    }

    /// Counts the branch that a command has left as this tree's too.
    pub fn note_switch(&mut self, changes: &[Change], objects: &Objects) {
        let switch = changes.iter().find(|change| change.path == self.own.join("HEAD"));
        let earlier = switch.and_then(|change| String::from_utf8(objects.read(change.before?.content()?)?).ok());
        let branch = earlier.as_deref().and_then(|text| text.trim_end().strip_prefix("ref: "));
        self.own_branches.extend(branch_files(&self.common, branch.map(String::from)));
    }

    /// `commands` is the text of the commands that were running.
    pub fn owner(&self, change: &Change, commands: &str) -> Owner {
        let path = &change.path;
        // Bringing back what was deleted destroys nothing.
        let Some(below) = path.strip_prefix(&self.common).ok().filter(|_| change.after.is_some()) else {
            return Owner::Command;
        };
        if self.others.iter().any(|part| path.starts_with(part)) {
            return Owner::OtherTree;
        }
        let name = below.strip_prefix("logs").unwrap_or(below);
        let sign = match name.file_name().and_then(|last| last.to_str()) {
            _ if self.own_branches.iter().any(|branch| branch.starts_with(path)) => return Owner::Command,
            Some("config" | "packed-refs") if path.parent() == Some(&self.common) => "git ",
            Some(last) if name.starts_with("refs") => last,
            _ => return Owner::Command,
        };
        if commands.contains(sign) && commands.contains("git ") { Owner::Command } else { Owner::Anybody }
    }
}

/// Whether a linked working tree has the branch with this file checked out, and is not about to leave it.
pub fn is_checked_out(branch: &Path, is_changing: impl Fn(&Path) -> bool) -> bool {
    let Some((common, name)) = git::ref_name(branch) else { return false };
    let mut trees = files::list(&common.join("worktrees")).into_iter();
    trees.any(|folder| !is_changing(&folder.join("HEAD")) && head(&folder).is_some_and(|head| head == name))
}

fn head(folder: &Path) -> Option<String> {
    git_pointer(&folder.join("HEAD"), "ref: ")
}

fn branch_files(common: &Path, branch: Option<String>) -> Vec<PathBuf> {
    branch.iter().flat_map(|branch| [common.join(branch), common.join("logs").join(branch)]).collect()
}
