//! A project's files, its git state, and the worktrees of sessions.

use std::sync::Arc;

use harness_api::{
    Commit, Committed, DraftCommitMessage, Empty, ErrorCode, Failure, FindFiles, GetGitDiff, GetGitStatus, GitDiff,
    GitStatus, MergeWorktree, Paths, RemoveWorktree, Text,
};
use session_store::record::{Body, Created};
use tokio::sync::Mutex;

use super::sessions::folder;
use super::{Caller, page_size};
use crate::failure::{blocking, invalid};
use crate::project::{self, Repository, Worktree};
use crate::session::Session;
use crate::wire;

const QUERY_BYTES: usize = 1000;

/// A change takes several git commands, and two at once would trip over each other's locks.
static CHANGING: Mutex<()> = Mutex::const_new(());

pub async fn find(_: &Caller, params: FindFiles) -> Result<Paths, Failure> {
    if params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for at most {QUERY_BYTES} bytes.")));
    }
    blocking(move || {
        Ok(Paths { paths: project::find(&folder(&params.cwd)?, &params.query, page_size(params.limit, 20)) })
    })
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
    let changes = Repository::open(&folder(&params.cwd)?, &caller.env).await?.changes(params.against).await?;
    blocking(move || Ok(GitDiff { files: changes.compare(None).into_iter().map(wire::diff).collect() })).await
}

pub async fn draft_message(caller: &Caller, params: DraftCommitMessage) -> Result<Text, Failure> {
    let (session, env) = (caller.session(&params.session).await?, caller.env.clone());
    let repository = Repository::open(&session.created.cwd, &env).await?;
    let (model, masker) = blocking(move || {
        let daemon = &session.daemon;
        let choice = crate::config::choose(&*daemon.config.get()?, &session.glance()?.summary.settings)?;
        let masker = session.masker(&env)?;
        Ok((daemon.providers.model(choice, None, env, session.id.clone()), masker))
    })
    .await?;
    Ok(Text { text: project::draft(&repository, &model, masker).await? })
}

pub async fn commit(caller: &Caller, params: Commit) -> Result<Committed, Failure> {
    let repository = Repository::open(&folder(&params.cwd)?, &caller.env).await?;
    let _changing = CHANGING.lock().await;
    Ok(Committed { commit: repository.commit(&params.message).await? })
}

pub async fn merge(caller: &Caller, params: MergeWorktree) -> Result<Committed, Failure> {
    let session = caller.session(&params.session).await?;
    let _changing = CHANGING.lock().await;
    let worktree = Worktree::of(&session.created, &caller.env).await?;
    require_idle(caller, &worktree)?;
    Ok(Committed { commit: worktree.merge().await? })
}

pub async fn remove(caller: &Caller, params: RemoveWorktree) -> Result<Empty, Failure> {
    let session = caller.session(&params.session).await?;
    let _changing = CHANGING.lock().await;
    let worktree = Worktree::of(&session.created, &caller.env).await?;
    require_idle(caller, &worktree)?;
    if !params.force {
        worktree.require_nothing_to_lose().await?;
    }
    session.workspace.jobs.stop_all().await;
    worktree.remove().await.map(|()| Empty {})
}

/// Makes a session in a new worktree of `created.cwd`. A set-up that fails is a warning in it, as that can be mended.
pub async fn create_in_worktree(
    caller: &Caller,
    created: Created,
    mut opening: Vec<Body>,
) -> Result<Arc<Session>, Failure> {
    let (daemon, project) = (caller.daemon.clone(), base::policy::Project::find(&created.cwd));
    let changing = CHANGING.lock().await;
    let made = Worktree::make(&created.cwd, &caller.env, &daemon.locations.home).await?;
    let created = Created { cwd: made.cwd, worktree: Some(made.worktree.branch.clone()), ..created };
    opening.extend(made.warnings.into_iter().map(|text| Body::Warning { text }));
    let session = match blocking(move || daemon.sessions.create(created, opening)).await {
        Ok(session) => session,
        Err(failure) => return Err(made.worktree.abandon(failure).await),
    };
    drop(changing);
    if let (Some(command), Some(root)) = (caller.daemon.permissions.setup_command(&project), &made.worktree.root) {
        project::set_up(&session, &command, root, &caller.env).await?;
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
