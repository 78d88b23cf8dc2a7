//! Worktrees and the sessions in them: making one for a session, merging its work and removing it.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use session_store::Summary;
use session_store::record::{Body, Created};

use super::session::{Session, Sessions};
use crate::io::environment::Environment;
use crate::io::failure::storage;
use crate::workspace::Workspace;
use crate::workspace::git::worktree::{Start, branch_by_name, branch_of};
use crate::workspace::git::{Worktree, change_lock, set_up};

/// The losses that the person has accepted for the removal of a worktree.
pub enum Accepted {
    None,
    /// Those that were shown to them, by their digest.
    Shown(String),
    Any,
}

/// A session in a worktree that was made for it, and is not set up yet.
pub struct Opened {
    pub session: Arc<Session>,
    worktree: Worktree,
    /// Where it was made from. The set-up command is this project's.
    project: Project,
}

/// Makes a session in a new worktree of `created.cwd`. The caller holds the repository's [`change_lock`].
pub async fn open(
    sessions: &Arc<Sessions>,
    start: &Start,
    created: Created,
    mut opening: Vec<Body>,
) -> Result<Opened, Failure> {
    let project = Project::find(&created.cwd);
    let made = Worktree::make(start).await?;
    let created = Created { cwd: made.cwd, worktree: Some(made.worktree.branch.clone()), ..created };
    opening.extend(made.warnings.into_iter().map(|text| Body::Warning { text }));
    match sessions.create(created, opening) {
        Ok(session) => Ok(Opened { session, worktree: made.worktree, project }),
        Err(failure) => Err(made.worktree.abandon(failure).await),
    }
}

impl Opened {
    /// A set-up that fails is a warning in the session, as that can be mended.
    pub async fn set_up(&self, env: &Environment, is_allowed: bool) -> Result<(), Failure> {
        let Self { session, worktree, project } = self;
        let services = &session.services;
        let Some(root) = &worktree.root else { return Ok(()) };
        let Some(command) = services.permissions.setup_command(project, root) else { return Ok(()) };
        if !is_allowed {
            let text = "The worktree's set-up was not run: it runs outside the sandbox, which a paired device may not ask for.";
            return session.record(Body::Warning { text: text.into() });
        }
        let keyless = env.without(&services.key_variables(&*services.config.get()?));
        // The command may write the very files that the secrets are learned from.
        let mask = |output: &str| session.masker(env).map(|masker| masker.mask(output).text).unwrap_or_default();
        set_up(&command, root, &keyless, mask).await.map_or(Ok(()), |text| session.record(Body::Warning { text }))
    }

    /// Takes back the session and its worktree, and gives back why.
    pub async fn abandon(self, sessions: &Arc<Sessions>, cause: Failure) -> Failure {
        if let Err(failure) = sessions.delete(&self.session.id).await {
            tracing::warn!(%failure, session = %self.session.id, "an unused session is left");
        }
        let _changing = change_lock(&self.project.main).lock_owned().await;
        self.worktree.abandon(cause).await
    }
}

/// The sessions that work in worktrees, or did, by the worktree's branch and the latest updated first.
pub fn users(sessions: &Sessions, wanted: impl Fn(&str) -> bool) -> Result<BTreeMap<String, Vec<Summary>>, Failure> {
    let found =
        sessions.services.store.working_in(|cwd| cwd.ancestors().filter_map(branch_by_name).any(|it| wanted(&it)));
    let mut users = BTreeMap::<String, Vec<Summary>>::new();
    for summary in found.map_err(storage)? {
        if let Some(branch) = branch_of(&summary.created) {
            users.entry(branch).or_default().push(summary);
        }
    }
    Ok(users)
}

/// The caller holds the repository's [`change_lock`].
pub async fn remove(sessions: &Sessions, worktree: &Worktree, accepted: &Accepted) -> Result<(), Failure> {
    let _closed = worktree.root.as_ref().map(|root| sessions.close_folder(root));
    require_idle(sessions, worktree)?;
    require_accepted(worktree, accepted).await?;
    if stop_processes(sessions, worktree).await {
        // A job may have written its results as it ended.
        require_accepted(worktree, accepted).await?;
    }
    worktree.remove().await
}

/// The commands of the jobs that run in the worktree, and its open terminals.
pub fn processes(sessions: &Sessions, worktree: &Worktree) -> Vec<String> {
    let jobs = workspaces(sessions, worktree).into_iter().flat_map(|workspace| workspace.jobs.list());
    let shells =
        worktree.root.iter().flat_map(|root| sessions.services.shells.running(|it| it.folder.starts_with(root)));
    jobs.filter(|job| job.running)
        .map(|job| job.command)
        .chain(shells.map(|name| format!("Terminal: {name}")))
        .collect()
}

/// Says whether there were any.
pub(super) async fn stop_processes(sessions: &Sessions, worktree: &Worktree) -> bool {
    let were_running = !processes(sessions, worktree).is_empty();
    for workspace in workspaces(sessions, worktree) {
        workspace.jobs.stop_all().await;
    }
    if let Some(root) = &worktree.root {
        sessions.services.shells.close_all(|shell| shell.folder.starts_with(root)).await;
    }
    were_running
}

/// Those of all the sessions that work in the worktree, forks included.
fn workspaces(sessions: &Sessions, worktree: &Worktree) -> Vec<Arc<Workspace>> {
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
pub fn require_idle(sessions: &Sessions, worktree: &Worktree) -> Result<(), Failure> {
    if worktree.root.as_ref().is_some_and(|root| sessions.is_running_in(root)) {
        return Err(Failure::new(ErrorCode::Busy, "A turn is running in this worktree. Stop it or let it end."));
    }
    Ok(())
}
