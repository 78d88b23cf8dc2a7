//! Commits, and merges and rebases that have conflicts.

use harness_api::*;
use session_store::record;

use super::{Caller, Scope};
use crate::engine::drafts::commit_message;
use crate::host::wire;
use crate::workspace::git::{self, Repository};

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    Ok(Text { text: commit_message::draft(&caller.session(&params.session)?, &caller.env, params.scope).await? })
}

pub async fn preview(caller: &Caller, params: PreviewCommit) -> Result<CommitPreview, Failure> {
    let repository = caller.repository(&params.cwd).await?;
    let own = repository.own(&caller.person()?).await?;
    // While a change is under way, the index is its alone.
    if let Ok(_changing) = git::change_lock(&repository.root).try_lock() {
        own.refresh_filtered().await?;
    }
    let operation = repository.operation().await?;
    let content = |state, diffs: Vec<record::FileDiff>| CommitContent {
        state,
        files: diffs.into_iter().map(|diff| FileDiff { patch: None, ..wire::diff(diff) }).collect(),
    };
    // Each state is noted before its files, so that it is never newer than what is shown.
    let staged = content(repository.staged_state().await?, repository.staged_diffs(None).await?);
    let all = match operation {
        Some(_) => None,
        None => match (repository.state().await?, repository.changes(DiffBase::Head).await) {
            (_, Err(failure)) if failure.code == ErrorCode::TooLarge && !staged.files.is_empty() => None,
            (state, changes) => Some(content(state, changes?.compare(None))),
        },
    };
    let message = if operation == Some(GitOperation::Merge) { Some(repository.merge_message().await?) } else { None };
    let helpers = repository.commit_helpers(&own).await?;
    Ok(CommitPreview { all, staged, operation, message, hooks: helpers.hooks, signed: helpers.signs })
}

pub async fn commit(caller: &Caller, mut params: Commit) -> Result<Committed, Failure> {
    if params.scope == CommitScope::Merge {
        caller.require(Scope::Administer, "finish a merge")?;
    }
    let repository = caller.repository_to_change(&params.cwd).await?;
    // A hook that restages a file would also take in what a turn has written there meanwhile.
    params.accept_hook_edits &= require_idle(caller, &repository).is_ok();
    repository.commit(&caller.person()?, &params).await
}

pub async fn merge(caller: &Caller, params: StartMerge) -> Result<MergeOutcome, Failure> {
    let repository = caller.repository_to_change(&params.cwd).await?;
    require_idle(caller, &repository)?;
    repository.merge_in(&caller.person()?, &params.branch).await
}

pub async fn conflicts(caller: &Caller, params: GetConflicts) -> Result<Conflicts, Failure> {
    let Some(repository) = caller.find_repository(&params.cwd).await? else {
        return Ok(Conflicts::default());
    };
    let mut conflicts = repository.conflicts().await?;
    if let Some(operation) = conflicts.operation.filter(|operation| *operation != GitOperation::Merge) {
        conflicts.needs_terminal =
            repository.why_terminal(&repository.own(&caller.person()?).await?, operation).await?;
    }
    Ok(conflicts)
}

pub async fn resolve(caller: &Caller, params: ResolveConflict) -> Result<Empty, Failure> {
    let repository = caller.repository_to_change(&params.cwd).await?;
    repository.resolve(&caller.person()?, &params).await.map(|()| Empty {})
}

pub async fn abort(caller: &Caller, params: AbortMerge) -> Result<Empty, Failure> {
    let repository = caller.repository_to_change(&params.cwd).await?;
    require_idle(caller, &repository)?;
    repository.abort(&caller.person()?, params.shown.as_deref()).await.map(|()| Empty {})
}

pub async fn go_on(caller: &Caller, params: ContinueOperation) -> Result<Continued, Failure> {
    let repository = caller.repository_to_change(&params.cwd).await?;
    require_idle(caller, &repository)?;
    repository.go_on(&caller.person()?, params.shown.as_ref()).await
}

/// A merge changes many files at once, which must not happen under a turn that is working on them.
fn require_idle(caller: &Caller, repository: &Repository) -> Result<(), Failure> {
    if caller.sessions.is_running_in(&repository.root) {
        return Err(Failure::new(ErrorCode::Busy, "A turn is running in this folder. Stop it or let it end."));
    }
    Ok(())
}
