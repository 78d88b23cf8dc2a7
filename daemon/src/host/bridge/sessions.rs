//! Making, listing and changing sessions.

use std::path::{Path, PathBuf};

use base::policy::Project;
use harness_api::{
    CreateSession, DeleteSession, Empty, ErrorCode, Failure, GetSession, GetSessionLosses, ListSessions, SessionInfo,
    SessionLosses, SessionPage, SessionState, UpdateSession,
};
use provider_core::ModelSpec;
use session_store::record::{Body, Created, Folder, Settings};
use session_store::{Query, Summary};

use super::{Caller, Scope, agents, confinement, page_size};
use crate::engine::session::{Changes, Status};
use crate::engine::worktrees;
use crate::host::daemon::Daemon;
use crate::host::wire;
use crate::io::failure::{invalid, storage};
use crate::workspace::git::change_lock;
use crate::workspace::git::worktree::{Start, branch_at, branch_of};
use crate::workspace::losses::Kind;

/// Every tag is in every listing, so they stay small.
const TAG_BYTES: usize = 4096;

pub async fn create(caller: &Caller, params: CreateSession) -> Result<SessionInfo, Failure> {
    let CreateSession { worktree, with_changes, .. } = params;
    if with_changes && !worktree {
        return Err(invalid("with_changes is about a new worktree, so it needs `worktree` too."));
    }
    let (created, opening) = prepare(caller, params).await?;
    if !worktree {
        return Ok(wire::info(caller.sessions.create(created, opening)?.status()?));
    }
    let changing = change_lock(&created.project).lock_owned().await;
    let start = Start::of(&created.cwd, with_changes, &caller.env, &caller.services.locations.home).await?;
    let opened = worktrees::open(&caller.sessions, &start, created, opening).await?;
    drop(changing);
    opened.set_up(&caller.env, caller.scope == Scope::Administer).await?;
    Ok(wire::info(opened.session.status()?))
}

/// Checks what is asked for, and gives the first records of such a session in the folder itself.
pub(super) async fn prepare(caller: &Caller, params: CreateSession) -> Result<(Created, Vec<Body>), Failure> {
    let title = params.title.filter(|title| !title.trim().is_empty());
    check_tag("title", title.as_deref())?;
    check_settings(caller, &params.settings)?;
    let cwd = folder(&params.cwd)?;
    let project = Project::find(&cwd);
    confinement::require_guards_hold(caller, &project)?;
    let mut settings = wire::stored_settings(&Settings::default(), caller.unambiguous(params.settings))?;
    settings.folders = added_folders(caller, project.clone(), &[], settings.folders)?;
    let agent = agents::resolve(caller, &cwd, params.agent, &mut settings).await?;
    let mut opening = vec![Body::Configured(settings)];
    opening.extend(title.map(|title| Body::Tagged { name: "title".into(), value: Some(title) }));
    let worktree = branch_at(&project.root).filter(|_| project.root != project.main);
    Ok((Created { project: project.main, cwd, worktree, agent, ..Created::default() }, opening))
}

pub async fn list(caller: &Caller, params: ListSessions) -> Result<SessionPage, Failure> {
    // The sessions of a folder that has since gone are still listed.
    let cwd = params.cwd.map(|cwd| folder(&cwd).unwrap_or_else(|_| cwd.into()));
    let within = caller.shared_projects().map(<[_]>::to_vec);
    let query =
        Query { cwd, within, archived: params.archived, cursor: params.cursor, limit: page_size(params.limit, 100) };
    let (summaries, next) = caller.services.store.list(&query).map_err(storage)?;
    let sessions = summaries.into_iter().map(|summary| describe(caller, summary)).collect::<Result<_, _>>()?;
    Ok(SessionPage { sessions, next })
}

pub async fn get(caller: &Caller, params: GetSession) -> Result<SessionState, Failure> {
    Ok(wire::state(caller.recovered(&params.session).await?.status()?))
}

pub async fn update(caller: &Caller, mut params: UpdateSession) -> Result<SessionInfo, Failure> {
    params.settings = caller.unambiguous(params.settings);
    params.tags.iter().try_for_each(|(name, value)| check_tag(name, value.as_deref()))?;
    check_settings(caller, &params.settings)?;
    let session = caller.session(&params.session)?;
    if params.settings != Default::default() {
        session.require_root()?;
    }
    let spec = ModelSpec { model: params.settings.model.as_deref(), ..ModelSpec::default() };
    let has_prefix = caller.config().is_ok_and(|it| it.profiles.without_prefix(spec).profile.is_some());
    let names_provider = params.settings.profile.is_some() || has_prefix;
    // The folders are looked at here, as the session's writer must not wait for their disks.
    let before = session.status()?.summary.settings;
    let wanted = wire::stored_settings(&before, params.settings.clone())?.folders;
    let folders =
        params.settings.folders.as_ref().map(|_| added_folders(caller, session.project(), &before.folders, wanted));
    let folders = folders.transpose()?;
    let settings = |now: &Settings| {
        Ok(Settings {
            folders: folders.unwrap_or_else(|| now.folders.clone()),
            ..wire::stored_settings(now, params.settings)?
        })
    };
    session.update(Changes { settings, names_provider, tags: params.tags, archived: params.archived }).await?;
    Ok(wire::info(session.status()?))
}

pub async fn losses(caller: &Caller, params: GetSessionLosses) -> Result<SessionLosses, Failure> {
    let session = caller.session(&params.session)?;
    let Status { summary, running } = session.status()?;
    let store = &session.services.store;
    let name = |id: &session_store::SessionId| {
        let title = store.summary(id).ok().and_then(|mut worker| worker.tags.remove("title"));
        title.unwrap_or_else(|| id.to_string())
    };
    let workers = store.children(&session.id).map_err(storage)?.iter().map(name).collect();
    let start = |text: &str| text.trim().lines().next().unwrap_or_default().chars().take(80).collect();
    let queued = summary.queue.iter().map(|(prompt, _)| start(&prompt.text)).collect();
    let jobs = session.workspace.jobs.list().into_iter().filter(|job| job.running).map(|job| job.command).collect();
    let terminals = caller.services.shells.running(|shell| shell.session == session.id);
    let kinds = [
        Some(Kind::single("the conversation, with its images and its record of what was sent")),
        summary.routing.answered.then(|| Kind::single("the means to undo what it changed in the project")),
        Kind::of(workers, "a worker's conversation", "workers' conversations"),
        Kind::of(queued, "a queued message", "queued messages"),
        running.then(|| Kind::single("the turn that is running")),
        Kind::of(jobs, "a running job", "running jobs"),
        Kind::of(terminals, "an open terminal", "open terminals"),
    ];
    let cwd = &session.created.cwd;
    Ok(SessionLosses {
        losses: kinds.into_iter().flatten().map(Into::into).collect(),
        worktree_left: (branch_of(&session.created).is_some() && cwd.is_dir()).then(|| wire::path(cwd)),
    })
}

pub async fn delete(caller: &Caller, params: DeleteSession) -> Result<Empty, Failure> {
    let id = caller.session_id(&params.session)?;
    caller.with_hooks.end(&id).await;
    caller.sessions.delete(&id).await.map(|()| Empty {})
}

/// Adds to what the store knows of a session what it is doing now.
pub fn describe(daemon: &Daemon, summary: Summary) -> Result<SessionInfo, Failure> {
    let is_busy = summary.open_turn.is_some() || !summary.questions.is_empty();
    let live = is_busy.then(|| daemon.sessions.get(&summary.id)).flatten();
    Ok(wire::info(live.map_or(Ok(Status::at_rest(summary)), |session| session.status())?))
}

/// The real path of a folder that a client names.
pub fn folder(named: &str) -> Result<PathBuf, Failure> {
    if !Path::new(named).is_absolute() {
        return Err(invalid(format!("{named:?} is not an absolute path.")));
    }
    match dunce::canonicalize(named) {
        Ok(real) if real.is_dir() && real.to_str().is_some() => Ok(real),
        Ok(real) if real.is_dir() => Err(invalid(format!("The name of {} is not valid Unicode.", real.display()))),
        Ok(_) => Err(invalid(format!("{named} is a file. Choose a folder."))),
        Err(error) => Err(Failure::new(ErrorCode::NotFound, format!("Cannot open the folder {named}: {error}."))),
    }
}

/// Gives each folder once, by its real path. One that the session has already may have gone meanwhile.
fn added_folders(
    caller: &Caller,
    project: Project,
    before: &[Folder],
    wanted: Vec<Folder>,
) -> Result<Vec<Folder>, Failure> {
    let mut folders: Vec<Folder> = Vec::new();
    for mut added in wanted {
        if !before.contains(&added) {
            caller.require(Scope::Administer, "add a folder")?;
            added.path = folder(&added.path.to_string_lossy())?;
        }
        folders.retain(|earlier| earlier.path != added.path);
        folders.push(added);
    }
    if folders.iter().any(|added| !before.contains(added)) {
        caller.services.permissions.check_folders(project, &folders, &caller.env)?;
    }
    Ok(folders)
}

fn check_settings(caller: &Caller, settings: &harness_api::Settings) -> Result<(), Failure> {
    if settings.mode == Some(harness_api::Mode::Full) {
        caller.require(Scope::Administer, "choose the full mode")?;
    }
    let Some(url) = settings.base_url.as_deref().filter(|url| !url.is_empty()) else { return Ok(()) };
    caller.require(Scope::Administer, "name an endpoint")?;
    if provider_core::parse_base_url(url).is_ok_and(|url| crate::io::egress::holds_credential(&url)) {
        return Err(invalid(
            "The base URL holds a credential, which would be stored with the session. Put the key in \
             HORON_AGENT_API_KEY, or the URL in a profile.",
        ));
    }
    Ok(())
}

fn check_tag(name: &str, value: Option<&str>) -> Result<(), Failure> {
    if name.len() + value.map_or(0, str::len) > TAG_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, format!("A title or tag may have {TAG_BYTES} bytes.")));
    }
    Ok(())
}
