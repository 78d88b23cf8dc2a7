//! The worktrees of a project, and attempts at one prompt in several of them.

use harness_api::*;

use super::Caller;
use crate::engine::worktrees::{self, Accepted};
use crate::workspace::git::Worktree;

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

pub async fn list(_: &Caller, _: ListWorktrees) -> Result<Worktrees, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn start_attempts(_: &Caller, _: StartAttempts) -> Result<Attempts, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn attempts(_: &Caller, _: GetAttempts) -> Result<Attempts, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}

pub async fn keep_attempt(_: &Caller, _: KeepAttempt) -> Result<Kept, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
