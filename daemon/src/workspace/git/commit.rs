//! Commits a whole working tree, as `git add --all` and `git commit` would, with commands that run no helpers.
//! Only the hooks that check a commit run, in the sandbox.

use harness_api::{Failure, TreeState};

use super::command::{conflict, failed, joined, line, some_of};
use super::{Hooks, Repository};
use crate::io::failure::invalid;

/// The refs and the files by which git knows that it is in the middle of something. A ref is a file only in some
/// repositories, so git is asked for it.
const UNFINISHED_REFS: &[(&str, &str)] = &[("CHERRY_PICK_HEAD", "a cherry-pick"), ("REVERT_HEAD", "a revert")];
const UNFINISHED_FILES: &[(&str, &str)] =
    &[("rebase-merge", "a rebase"), ("rebase-apply", "a rebase or `git am`"), ("MERGE_HEAD", "a merge")];

impl Repository {
    /// Gives the new commit's id. With `shown`, it takes that state of the files or nothing.
    pub async fn commit(
        &self,
        message: &str,
        shown: Option<&TreeState>,
        hooks: Option<Hooks>,
    ) -> Result<String, Failure> {
        let message = message.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        if message.is_empty() || message.contains('\0') {
            return Err(invalid("A commit needs a message in plain text."));
        }
        let entries = self.uncommitted().await?;
        let unmerged = entries.iter().any(|entry| matches!(&entry.state, [b'U', _] | [_, b'U'] | b"AA" | b"DD"));
        if let Some(work) = self.unfinished().await?.or(unmerged.then_some("resolving a conflict")) {
            return Err(conflict(format!("Git is in the middle of {work}. Finish or abort it with git.")));
        }
        let mut taken: Vec<Vec<u8>> = entries.iter().map(|entry| entry.path.clone()).collect();
        if let Some(shown) = shown {
            self.require_as_shown(shown, &taken).await?;
        }
        let paths = |wanted: fn(u8) -> bool| -> Vec<&[u8]> {
            entries.iter().filter(|entry| wanted(entry.state[1])).map(|entry| &entry.path[..]).collect()
        };
        let (gone, present) = (paths(|state| state == b'D'), paths(|state| !b"D ".contains(&state)));
        let nested = some_of(present.iter().copied().filter(|path| path.ends_with(b"/")));
        if !nested.is_empty() {
            return Err(failed(format!(
                "There is another repository in {nested}. Ignore it, or add it as a submodule."
            )));
        }
        self.require_unfiltered(present.clone(), "Commit with git.").await?;
        self.require_identity().await?;

        let staged_before = self.git.text(&["write-tree"]).await?;
        self.git.bytes(&["update-index", "--force-remove", "-z", "--stdin"], &joined(gone)).await?;
        self.git.bytes(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &joined(present)).await?;
        let message = match hooks {
            Some(hooks) => self.check(hooks, &message, &staged_before).await?,
            None => message,
        };
        let (tree, head) = (self.git.text(&["write-tree"]).await?, self.head().await?);
        if let Some(shown) = shown {
            // A file may have been written, or another staged, while git was reading them.
            let staged = self.uncommitted().await?.into_iter().filter(|entry| !b" ?".contains(&entry.state[0]));
            taken.extend(staged.map(|entry| entry.path));
            taken.sort();
            taken.dedup();
            self.require_as_shown(shown, &taken).await?;
        }
        let unchanged = match &head {
            Some(head) => self.git.text(&["rev-parse", &format!("{head}^{{tree}}")]).await? == tree,
            None => entries.is_empty(),
        };
        if unchanged {
            return Err(failed("There is nothing to commit."));
        }
        let commit = self.commit_tree(&tree, head.as_slice(), &message).await?;
        let reason = format!("commit: {:.200}", message.lines().next().unwrap_or_default());
        self.git.text(&["update-ref", "-m", &reason, "HEAD", &commit, head.as_deref().unwrap_or_default()]).await?;
        Ok(commit)
    }

    /// What a hook refuses does not stay staged: the index goes back to the tree `staged_before`.
    async fn check(&self, hooks: Hooks, message: &str, staged_before: &str) -> Result<String, Failure> {
        let checked = hooks.run(message).await;
        if checked.is_err() {
            self.git.text(&["read-tree", "--reset", staged_before]).await?;
        }
        checked
    }

    /// What git is in the middle of in this working tree, if anything.
    pub(super) async fn unfinished(&self) -> Result<Option<&'static str>, Failure> {
        let folder = self.git_folder().await?;
        if let Some((_, work)) = UNFINISHED_FILES.iter().find(|(name, _)| folder.join(name).exists()) {
            return Ok(Some(work));
        }
        for (name, work) in UNFINISHED_REFS {
            // The name could also be that of a branch or a tag.
            let found = self.git.query(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", name]).await?;
            if found.is_some_and(|full| !full.starts_with("refs/")) {
                return Ok(Some(work));
            }
        }
        // Between two commits of a series there is no such ref.
        Ok(folder.join("sequencer").exists().then_some("a series of cherry-picks or reverts"))
    }

    pub(super) async fn commit_tree(&self, tree: &str, parents: &[String], message: &str) -> Result<String, Failure> {
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", tree];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        Ok(line(&self.git.bytes(&arguments, format!("{message}\n").as_bytes()).await?))
    }

    pub(super) async fn require_identity(&self) -> Result<(), Failure> {
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if self.git.run(&["var", role], b"").await?.code != Some(0) {
                return Err(failed(
                    "Git does not know who you are. Set user.name and user.email with `git config --global`.",
                ));
            }
        }
        Ok(())
    }

    /// The latest commits' first lines.
    pub async fn subjects(&self) -> Result<String, Failure> {
        let Some(head) = self.head().await? else { return Ok(String::new()) };
        self.git
            .text(&["rev-list", "--max-count=8", "--no-merges", "--no-commit-header", "--format=%s", &head, "--"])
            .await
    }
}
