//! A project's files, its git state, and the worktrees of sessions.

use base::policy::Project;
use harness_api::{
    Commit, Committed, DraftCommitMessage, Empty, Failure, FindFiles, GetGitDiff, GetGitStatus, GetWorktreeLosses,
    GitDiff, GitStatus, MergeWorktree, Paths, RemoveWorktree, Text, WorktreeLosses,
};

use super::sessions::folder;
use super::{Caller, page_size};
use crate::engine::commit_message;
use crate::engine::worktrees::{self, Accepted};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::workspace::find;
use crate::workspace::git::{self, Hooks, Repository, Worktree};

const QUERY_BYTES: usize = 1000;

pub async fn find(_: &Caller, params: FindFiles) -> Result<Paths, Failure> {
    if params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for at most {QUERY_BYTES} bytes.")));
    }
    Ok(Paths { paths: find::find(&folder(&params.cwd)?, &params.query, page_size(params.limit, 20)) })
}

pub async fn status(caller: &Caller, params: GetGitStatus) -> Result<GitStatus, Failure> {
    let Some(repository) = Repository::find(&folder(&params.cwd)?, &caller.env).await? else {
        return Ok(GitStatus::default());
    };
    let branch = repository.branch().await?;
    Ok(GitStatus { root: Some(wire::path(&repository.root)), base: repository.base(branch.as_deref()).await?, branch })
}

pub async fn diff(caller: &Caller, params: GetGitDiff) -> Result<GitDiff, Failure> {
    let repository = Repository::open(&folder(&params.cwd)?, &caller.env).await?;
    // The state is noted first, so that it is never newer than what is shown.
    let state = if params.with_state { Some(repository.state().await?) } else { None };
    let changes = repository.changes(params.against).await?;
    Ok(GitDiff { files: changes.compare(None).into_iter().map(wire::diff).collect(), state })
}

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    Ok(Text { text: commit_message::draft(&caller.session(&params.session)?, &caller.env).await? })
}

pub async fn commit(caller: &Caller, params: Commit) -> Result<Committed, Failure> {
    let repository = Repository::open(&folder(&params.cwd)?, &caller.env).await?;
    let is_checked = !params.skip_hooks && repository.has_commit_hooks().await?;
    let hooks = is_checked.then(|| hooks(caller, &repository)).transpose()?;
    let _changing = git::change_lock(&repository.root).lock_owned().await;
    Ok(Committed { commit: repository.commit(&params.message, params.shown.as_ref(), hooks).await? })
}

fn hooks(caller: &Caller, repository: &Repository) -> Result<Hooks, Failure> {
    let config = caller.config()?;
    let env = caller.env.without(&caller.services.key_variables(&config));
    let (sandbox, limits) = caller.services.permissions.for_hooks(Project::find(&repository.root), &config, &env);
    Ok(Hooks { sandbox, limits, env })
}

pub async fn merge(caller: &Caller, params: MergeWorktree) -> Result<Committed, Failure> {
    Ok(Committed {
        commit: worktrees::merge(&caller.sessions, &caller.session(&params.session)?.created, &caller.env).await?,
    })
}

pub async fn losses(caller: &Caller, params: GetWorktreeLosses) -> Result<WorktreeLosses, Failure> {
    let worktree = Worktree::of(&caller.session(&params.session)?.created, &caller.env).await?;
    let losses = worktree.losses().await?;
    let jobs =
        worktrees::workspaces(&caller.sessions, &worktree).into_iter().flat_map(|workspace| workspace.jobs.list());
    Ok(WorktreeLosses {
        digest: losses.digest(),
        losses: losses.0.into_iter().map(Into::into).collect(),
        jobs: jobs.filter(|job| job.running).map(|job| job.command).collect(),
    })
}

pub async fn remove(caller: &Caller, params: RemoveWorktree) -> Result<Empty, Failure> {
    let accepted = if params.force { params.shown.map_or(Accepted::Any, Accepted::Shown) } else { Accepted::None };
    let session = caller.session(&params.session)?;
    worktrees::remove(&caller.sessions, &session.created, &accepted, &caller.env).await.map(|()| Empty {})
}
