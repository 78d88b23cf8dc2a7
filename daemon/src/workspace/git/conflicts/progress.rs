//! What git is in the middle of, and what its two sides are called.

use bstr::ByteSlice;
use harness_api::{Failure, GitOperation};

use super::load_unlinked;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, failed};
use crate::workspace::git::own::OwnGit;

/// The files and the refs by which git knows that it is in the middle of something. A ref is a file only in some
/// repositories, so git is asked for it.
const FILES: &[(&str, GitOperation)] = &[
    ("rebase-merge", GitOperation::Rebase),
    ("rebase-apply/applying", GitOperation::Am),
    ("rebase-apply", GitOperation::Rebase),
    ("MERGE_HEAD", GitOperation::Merge),
];
const REFS: &[(&str, GitOperation)] =
    &[("CHERRY_PICK_HEAD", GitOperation::CherryPick), ("REVERT_HEAD", GitOperation::Revert)];
const LARGEST_NOTE: u64 = 1 << 20;

impl Repository {
    pub async fn operation(&self) -> Result<Option<GitOperation>, Failure> {
        let folder = self.git_folder().await?;
        if let Some((_, operation)) = FILES.iter().find(|(name, _)| folder.join(name).exists()) {
            return Ok(Some(*operation));
        }
        let has_ref_files = !folder.join("reftable").exists();
        for (name, operation) in REFS {
            if (!has_ref_files || folder.join(name).exists()) && self.has_special_ref(name).await? {
                return Ok(Some(*operation));
            }
        }
        if !folder.join("sequencer").exists() {
            return Ok(None);
        }
        // Between two commits of a series there is no such ref.
        let is_revert = self.note("sequencer/todo").await?.starts_with("revert");
        Ok(Some(if is_revert { GitOperation::Revert } else { GitOperation::CherryPick }))
    }

    /// The same in words.
    pub(in crate::workspace::git) async fn unfinished(&self) -> Result<Option<&'static str>, Failure> {
        Ok(self.operation().await?.map(name))
    }

    /// The commits that the merge in progress brings in.
    pub(in crate::workspace::git) async fn merge_heads(&self) -> Result<Vec<String>, Failure> {
        let heads: Vec<String> = self.note("MERGE_HEAD").await?.lines().map(String::from).collect();
        match heads.iter().all(|head| is_object(head)) {
            true => Ok(heads),
            false => Err(failed("Git's MERGE_HEAD names no commit. Run `git merge --quit` in a terminal.")),
        }
    }

    /// The message that git proposes for the merge in progress, without its comments.
    pub async fn merge_message(&self) -> Result<String, Failure> {
        let proposed = self.note("MERGE_MSG").await?;
        Ok(self.git.bytes(&["stripspace", "--strip-comments"], proposed.as_bytes()).await?.trim().to_str_lossy().into())
    }

    /// Has git forget the merge in progress, and brings back the changes that it stashed for it.
    pub(in crate::workspace::git) async fn end_merge(&self, own: &OwnGit) -> Result<(), Failure> {
        let has_stashed = self.has_special_ref("MERGE_AUTOSTASH").await?;
        self.git.text(&["merge", "--quit"]).await?;
        let is_back = async {
            own.require_safe_submodules().await.is_ok() && own.bytes(&["stash", "pop", "--quiet"], b"").await.is_ok()
        };
        if has_stashed && !is_back.await {
            return Err(conflict(
                "The merge has ended, but the changes that git stashed for it did not come back cleanly. They are still \
                 in `git stash list`."
                    .into(),
            ));
        }
        Ok(())
    }

    /// The names of our side and of theirs.
    pub(super) async fn sides(&self, operation: Option<GitOperation>) -> Result<[String; 2], Failure> {
        let here = self.branch().await?.unwrap_or_else(|| "HEAD".into());
        Ok(match operation {
            Some(GitOperation::Merge) => {
                let mut names = Vec::new();
                for head in self.merge_heads().await? {
                    names.push(self.branch_at(&head, &self.note("MERGE_MSG").await?).await?);
                }
                [here, names.join(", ")]
            }
            Some(GitOperation::Rebase) => {
                let onto = self.rebase_note("onto").await?;
                let moved = self.rebase_note("head-name").await?;
                let moved = moved.strip_prefix("refs/heads/").unwrap_or("the rebased commits");
                [if is_object(&onto) { self.branch_at(&onto, "").await? } else { here }, moved.into()]
            }
            Some(GitOperation::CherryPick) => [here, self.commit_named("CHERRY_PICK_HEAD").await?],
            Some(GitOperation::Revert) => [here, format!("the revert of {}", self.commit_named("REVERT_HEAD").await?)],
            Some(GitOperation::Am) => [here, "the patch".into()],
            None => [here, "the incoming changes".into()],
        })
    }

    /// A branch that is at a commit, or was when git wrote `message`, and otherwise the start of the commit's id.
    async fn branch_at(&self, commit: &str, message: &str) -> Result<String, Failure> {
        let arguments =
            ["for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", commit, "refs/heads", "refs/remotes"];
        let there = self.git.text(&arguments).await?;
        let there: Vec<&str> = there.lines().filter(|name| !name.ends_with("/HEAD")).collect();
        let subject = message.lines().next().unwrap_or_default();
        let quoted: Vec<&str> = subject.split('\'').skip(1).step_by(2).collect();
        // `git pull` writes "Merge branch 'main' of URL", which is not the local branch of that name.
        let remembered = quoted.first().filter(|_| quoted.len() == 1 && !subject.contains("' of "));
        let named = there.iter().find(|name| quoted.contains(name)).or(remembered).or(there.first());
        Ok(named.map_or_else(|| format!("{commit:.7}"), |name| (*name).to_owned()))
    }

    async fn commit_named(&self, special: &str) -> Result<String, Failure> {
        let short = self.git.query(&["rev-parse", "--verify", "--quiet", "--short", special]).await?;
        Ok(short.map_or_else(|| "the next commit".into(), |short| format!("commit {short}")))
    }

    pub(super) async fn has_special_ref(&self, name: &str) -> Result<bool, Failure> {
        // The name could also be that of a branch or a tag.
        let found = self.git.query(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", name]).await?;
        Ok(found.is_some_and(|full| !full.starts_with("refs/")))
    }

    pub(super) async fn rebase_note(&self, name: &str) -> Result<String, Failure> {
        let is_merging = self.git_folder().await?.join("rebase-merge").exists();
        self.note(&format!("{}/{name}", if is_merging { "rebase-merge" } else { "rebase-apply" })).await
    }

    /// The text of a file in git's folder. It is empty if there is none to read.
    pub(super) async fn note(&self, name: &str) -> Result<String, Failure> {
        let file = base::policy::real_path(&self.git_folder().await?).join(name);
        Ok(load_unlinked(&file, LARGEST_NOTE).ok().flatten().unwrap_or_default().trim().to_str_lossy().into_owned())
    }
}

/// The refusal of anything that must wait for this operation.
pub(in crate::workspace::git) fn in_the_middle(operation: GitOperation) -> Failure {
    conflict(format!("Git is in the middle of {}. Finish or abort it in Changes.", name(operation)))
}

pub(super) fn nothing_in_progress() -> Failure {
    conflict("No merge, rebase, cherry-pick or revert is in progress any more.".into())
}

fn name(operation: GitOperation) -> &'static str {
    match operation {
        GitOperation::Merge => "a merge",
        GitOperation::Rebase => "a rebase",
        GitOperation::CherryPick => "a cherry-pick",
        GitOperation::Revert => "a revert",
        GitOperation::Am => "`git am`",
    }
}

fn is_object(id: &str) -> bool {
    id.len() >= 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit())
}
