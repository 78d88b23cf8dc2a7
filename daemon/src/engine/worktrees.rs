//! Sessions that work in git worktrees of their own: making one, merging its work and removing it.

use std::sync::Arc;

use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use session_store::record::{Body, Created};

use super::session::{Session, Sessions};
use crate::io::environment::Environment;
use crate::workspace::Workspace;
use crate::workspace::git::{Worktree, change_lock, set_up};

/// The losses that the person has accepted for the removal of a worktree.
pub enum Accepted {
    None,
    /// Those that were shown to them, by their digest.
    Shown(String),
    Any,
}

/// Makes a session in a new worktree of `created.cwd`. A set-up that fails is a warning in it, as that can be mended.
pub async fn create_session(
    sessions: &Arc<Sessions>,
    created: Created,
    mut opening: Vec<Body>,
    env: &Environment,
    may_set_up: bool,
) -> Result<Arc<Session>, Failure> {
    let services = &sessions.services;
    let project = Project::find(&created.cwd);
    let changing = change_lock(&created.project).lock_owned().await;
    let made = Worktree::make(&created.cwd, env, &services.locations.home).await?;
    let created = Created { cwd: made.cwd, worktree: Some(made.worktree.branch.clone()), ..created };
    opening.extend(made.warnings.into_iter().map(|text| Body::Warning { text }));
    let session = match sessions.create(created, opening) {
        Ok(session) => session,
        Err(failure) => return Err(made.worktree.abandon(failure).await),
    };
    drop(changing);
    if let Some(root) = &made.worktree.root
        && let Some(command) = services.permissions.setup_command(&project, root)
    {
        if !may_set_up {
            let text = "The worktree's set-up was not run: it runs outside the sandbox, which a paired device may not ask for.";
            return session.record(Body::Warning { text: text.into() }).map(|()| session);
        }
        let keyless = env.without(&services.key_variables(&*services.config.get()?));
        // The command may write the very files that the secrets are learned from.
        let mask = |output: &str| session.masker(env).map(|masker| masker.mask(output).text).unwrap_or_default();
        if let Some(text) = set_up(&command, root, &keyless, mask).await {
            session.record(Body::Warning { text })?;
        }
    }
    Ok(session)
}

/// Gives the commit that the base branch is at afterwards.
pub async fn merge(sessions: &Sessions, session: &Created, env: &Environment) -> Result<String, Failure> {
    let _changing = change_lock(&session.project).lock_owned().await;
    let worktree = Worktree::of(session, env).await?;
    require_idle(sessions, &worktree)?;
    worktree.merge().await
}

pub async fn remove(
    sessions: &Sessions,
    session: &Created,
    accepted: &Accepted,
    env: &Environment,
) -> Result<(), Failure> {
    let _changing = change_lock(&session.project).lock_owned().await;
    let worktree = Worktree::of(session, env).await?;
    let _closed = worktree.root.as_ref().map(|root| sessions.close_folder(root));
    require_idle(sessions, &worktree)?;
    require_accepted(&worktree, accepted).await?;
    let mut busy = workspaces(sessions, &worktree);
    busy.retain(|workspace| workspace.jobs.any_running());
    for workspace in &busy {
        workspace.jobs.stop_all().await;
    }
    if !busy.is_empty() {
        // A job may have written its results as it ended.
        require_accepted(&worktree, accepted).await?;
    }
    worktree.remove().await
}

/// Those of all the sessions that work in the worktree, forks included.
pub fn workspaces(sessions: &Sessions, worktree: &Worktree) -> Vec<Arc<Workspace>> {
    worktree.root.iter().flat_map(|root| sessions.workspaces_in(root)).collect()
}

async fn require_accepted(worktree: &Worktree, accepted: &Accepted) -> Result<(), Failure> {
    let changed = "The worktree changed after its losses were shown. Look at them again.";
    match accepted {
        Accepted::None => worktree.losses().await?.require_none(),
        Accepted::Shown(digest) if *digest != worktree.losses().await?.digest() => {
            Err(Failure::new(ErrorCode::Conflict, changed))
        }
        Accepted::Shown(_) | Accepted::Any => Ok(()),
    }
}

/// A fork works in the same worktree as its original, so every session counts.
fn require_idle(sessions: &Sessions, worktree: &Worktree) -> Result<(), Failure> {
    let Some(root) = &worktree.root else { return Ok(()) };
    for session in sessions.all().iter().filter(|session| session.created.cwd.starts_with(root)) {
        if session.status().is_ok_and(|status| status.running) {
            return Err(Failure::new(ErrorCode::Busy, "A turn is running in this worktree. Stop it or let it end."));
        }
    }
    Ok(())
}
