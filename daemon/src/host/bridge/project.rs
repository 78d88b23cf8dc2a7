//! A project's files, its git state, and the worktrees of sessions.

use std::sync::Arc;

use base::policy::Project;
use harness_api::{
    Commit, Committed, DraftCommitMessage, Empty, ErrorCode, Failure, FindFiles, GetGitDiff, GetGitStatus,
    GetWorktreeLosses, GitDiff, GitStatus, MergeWorktree, Paths, RemoveWorktree, Text, WorktreeLosses,
};
use session_store::record::{Body, Created};
use tokio::sync::Mutex;

use super::sessions::folder;
use super::{Caller, page_size};
use crate::engine::session::Session;
use crate::host::wire;
use crate::io::failure::{blocking, invalid};
use crate::workspace::Workspace;
use crate::workspace::find;
use crate::workspace::git::{self, Hooks, Losses, Repository, Worktree};

const QUERY_BYTES: usize = 1000;

/// A change takes several git commands, and two at once would trip over each other's locks.
static CHANGING: Mutex<()> = Mutex::const_new(());

pub async fn find(_: &Caller, params: FindFiles) -> Result<Paths, Failure> {
    if params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for at most {QUERY_BYTES} bytes.")));
    }
    blocking(move || Ok(Paths { paths: find::find(&folder(&params.cwd)?, &params.query, page_size(params.limit, 20)) }))
        .await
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
    blocking(move || Ok(GitDiff { files: changes.compare(None).into_iter().map(wire::diff).collect(), state })).await
}

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    let (session, env) = (caller.session(&params.session).await?, caller.env.clone());
    let repository = Repository::open(&session.created.cwd, &env).await?;
    let (model, masker, boundary) = blocking(move || {
        let daemon = &session.daemon;
        let choice = session.destination(&*daemon.config.get()?)?.choice;
        let masker = session.masker(&env)?;
        let boundary = daemon.permissions.boundary_for_client(&session, &env)?;
        Ok((daemon.providers.model(choice, None, env, session.id.clone()), masker, boundary))
    })
    .await?;
    Ok(Text { text: git::draft(&repository, &model, masker, boundary).await? })
}

pub async fn commit(caller: &Caller, params: Commit) -> Result<Committed, Failure> {
    let repository = Repository::open(&folder(&params.cwd)?, &caller.env).await?;
    let is_checked = !params.skip_hooks && repository.has_commit_hooks().await?;
    let hooks = if is_checked { Some(hooks(caller, &repository).await?) } else { None };
    let _changing = CHANGING.lock().await;
    Ok(Committed { commit: repository.commit(&params.message, params.shown.as_ref(), hooks).await? })
}

async fn hooks(caller: &Caller, repository: &Repository) -> Result<Hooks, Failure> {
    let daemon = caller.daemon.clone();
    let config = daemon.config.get()?;
    let env = caller.env.without(&config.key_variables());
    let root = repository.root.clone();
    blocking(move || {
        let (sandbox, limits) = daemon.permissions.for_hooks(Project::find(&root), &config, &env);
        Ok(Hooks { sandbox, limits, env })
    })
    .await
}

pub async fn merge(caller: &Caller, params: MergeWorktree) -> Result<Committed, Failure> {
    let session = caller.session(&params.session).await?;
    let _changing = CHANGING.lock().await;
    let worktree = Worktree::of(&session.created, &caller.env).await?;
    require_idle(caller, &worktree)?;
    Ok(Committed { commit: worktree.merge().await? })
}

pub async fn losses(caller: &Caller, params: GetWorktreeLosses) -> Result<WorktreeLosses, Failure> {
    let worktree = Worktree::of(&caller.session(&params.session).await?.created, &caller.env).await?;
    let losses = worktree.losses().await?;
    let jobs = workspaces(caller, &worktree).into_iter().flat_map(|workspace| workspace.jobs.list());
    Ok(WorktreeLosses {
        digest: losses.digest(),
        losses: losses.0.into_iter().map(Into::into).collect(),
        jobs: jobs.filter(|job| job.running).map(|job| job.command).collect(),
    })
}

pub async fn remove(caller: &Caller, params: RemoveWorktree) -> Result<Empty, Failure> {
    let session = caller.session(&params.session).await?;
    let _changing = CHANGING.lock().await;
    let worktree = Worktree::of(&session.created, &caller.env).await?;
    let _closed = worktree.root.as_ref().map(|root| caller.daemon.sessions.closing.close(root));
    require_idle(caller, &worktree)?;
    let is_unchecked = params.force && params.shown.is_none();
    if !is_unchecked {
        require_accepted(&worktree.losses().await?, &params)?;
    }
    let mut busy = workspaces(caller, &worktree);
    busy.retain(|workspace| workspace.jobs.any_running());
    for workspace in &busy {
        workspace.jobs.stop_all().await;
    }
    if !is_unchecked && !busy.is_empty() {
        // A job may have written its results as it ended.
        require_accepted(&worktree.losses().await?, &params)?;
    }
    worktree.remove().await.map(|()| Empty {})
}

fn require_accepted(losses: &Losses, params: &RemoveWorktree) -> Result<(), Failure> {
    if !params.force {
        return losses.require_none();
    }
    if params.shown == Some(losses.digest()) {
        return Ok(());
    }
    Err(Failure::new(ErrorCode::Conflict, "The worktree changed after its losses were shown. Look at them again."))
}

/// Those of all the sessions that work in the worktree, forks included.
fn workspaces(caller: &Caller, worktree: &Worktree) -> Vec<Arc<Workspace>> {
    worktree.root.iter().flat_map(|root| caller.daemon.sessions.workspaces_in(root)).collect()
}

/// Makes a session in a new worktree of `created.cwd`. A set-up that fails is a warning in it, as that can be mended.
pub async fn create_in_worktree(
    caller: &Caller,
    created: Created,
    mut opening: Vec<Body>,
) -> Result<Arc<Session>, Failure> {
    let (daemon, project) = (caller.daemon.clone(), Project::find(&created.cwd));
    let changing = CHANGING.lock().await;
    let made = Worktree::make(&created.cwd, &caller.env, &daemon.locations.home).await?;
    let created = Created { cwd: made.cwd, worktree: Some(made.worktree.branch.clone()), ..created };
    opening.extend(made.warnings.into_iter().map(|text| Body::Warning { text }));
    let session = match blocking(move || daemon.sessions.create(created, opening)).await {
        Ok(session) => session,
        Err(failure) => return Err(made.worktree.abandon(failure).await),
    };
    drop(changing);
    if let Some(root) = &made.worktree.root
        && let Some(command) = caller.daemon.permissions.setup_command(&project, root)
    {
        git::set_up(&session, &command, root, &caller.env).await?;
    }
    Ok(session)
}

/// A fork works in the same worktree as its original, so every session counts.
fn require_idle(caller: &Caller, worktree: &Worktree) -> Result<(), Failure> {
    let is_inside =
        |session: &Arc<Session>| worktree.root.as_ref().is_some_and(|root| session.created.cwd.starts_with(root));
    if caller.daemon.sessions.running().iter().any(is_inside) {
        return Err(Failure::new(ErrorCode::Busy, "A turn is running in this worktree. Stop it or let it end."));
    }
    Ok(())
}
