//! Making, listing and changing sessions.

use std::path::{Path, PathBuf};

use harness_api::{
    CreateSession, DeleteSession, Empty, ErrorCode, Failure, GetSession, GetSessionLosses, ListSessions, SessionInfo,
    SessionLosses, SessionPage, SessionState, UpdateSession,
};
use provider_core::Wish;
use session_store::record::{Body, Created, Settings};
use session_store::{Query, Summary};

use super::{Caller, agents, page_size};
use crate::engine::session::{Glance, Revision};
use crate::host::daemon::Daemon;
use crate::host::wire;
use crate::io::failure::{blocking, invalid, storage};
use crate::workspace::losses::Kind;

/// Every tag is in every listing, so they stay small.
const TAG_BYTES: usize = 4096;

pub async fn create(caller: &Caller, params: CreateSession) -> Result<SessionInfo, Failure> {
    let daemon = caller.daemon.clone();
    let title = params.title.filter(|title| !title.trim().is_empty());
    check_tag("title", title.as_deref())?;
    check_settings(&params.settings)?;
    let (home, mut settings) =
        (daemon.locations.home.clone(), wire::stored_settings(&Settings::default(), params.settings));
    let (agent, settings) =
        blocking(move || Ok((agents::resolve(&home, params.agent, &mut settings)?, settings))).await?;
    let mut opening = vec![Body::Configured(settings)];
    opening.extend(title.map(|title| Body::Tagged { name: "title".into(), value: Some(title) }));
    let cwd = blocking(move || folder(&params.cwd)).await?;
    let created = Created { project: base::policy::Project::find(&cwd).main, cwd, agent, ..Created::default() };
    let session = if params.worktree {
        super::project::create_in_worktree(caller, created, opening).await?
    } else {
        blocking(move || daemon.sessions.create(created, opening)).await?
    };
    blocking(move || Ok(wire::info(session.glance()?))).await
}

pub async fn list(caller: &Caller, params: ListSessions) -> Result<SessionPage, Failure> {
    let daemon = caller.daemon.clone();
    blocking(move || {
        // The sessions of a folder that has since gone are still listed.
        let cwd = params.cwd.map(|cwd| folder(&cwd).unwrap_or_else(|_| cwd.into()));
        let query =
            Query { cwd, archived: params.archived, cursor: params.cursor, limit: page_size(params.limit, 100) };
        let (summaries, next) = daemon.store.list(&query).map_err(storage)?;
        let sessions = summaries.into_iter().map(|summary| describe(&daemon, summary)).collect::<Result<_, _>>()?;
        Ok(SessionPage { sessions, next })
    })
    .await
}

pub async fn get(caller: &Caller, params: GetSession) -> Result<SessionState, Failure> {
    Ok(wire::state(caller.recovered(&params.session).await?.glance()?))
}

pub async fn update(caller: &Caller, params: UpdateSession) -> Result<SessionInfo, Failure> {
    params.tags.iter().try_for_each(|(name, value)| check_tag(name, value.as_deref()))?;
    check_settings(&params.settings)?;
    let session = caller.session(&params.session).await?;
    if params.settings != Default::default() {
        session.require_root()?;
    }
    let wish = Wish { model: params.settings.model.as_deref(), ..Wish::default() };
    let has_prefix = caller.daemon.config.get().is_ok_and(|it| it.profiles.without_prefix(wish).profile.is_some());
    let names_provider = params.settings.profile.is_some() || has_prefix;
    let settings = |now: &Settings| wire::stored_settings(now, params.settings);
    session.revise(Revision { settings, names_provider, tags: params.tags, archived: params.archived }).await?;
    Ok(wire::info(session.glance()?))
}

pub async fn losses(caller: &Caller, params: GetSessionLosses) -> Result<SessionLosses, Failure> {
    let session = caller.session(&params.session).await?;
    blocking(move || {
        let Glance { summary, running } = session.glance()?;
        let store = &session.daemon.store;
        let name = |id: &session_store::SessionId| {
            let title = store.summary(id).ok().and_then(|mut worker| worker.tags.remove("title"));
            title.unwrap_or_else(|| id.to_string())
        };
        let workers = store.children(&session.id).map_err(storage)?.iter().map(name).collect();
        let start = |text: &str| text.trim().lines().next().unwrap_or_default().chars().take(80).collect();
        let queued = summary.queue.iter().map(|(prompt, _)| start(&prompt.text)).collect();
        let jobs = session.workspace.jobs.list().into_iter().filter(|job| job.running).map(|job| job.command).collect();
        let kinds = [
            Some(Kind::single("the conversation, with its images and its record of what was sent")),
            summary.routing.answered.then(|| Kind::single("the means to undo what it changed in the project")),
            Kind::of(workers, "a worker's conversation", "workers' conversations"),
            Kind::of(queued, "a queued message", "queued messages"),
            running.then(|| Kind::single("the turn that is running")),
            Kind::of(jobs, "a running job", "running jobs"),
        ];
        let Created { cwd, worktree, .. } = &session.created;
        Ok(SessionLosses {
            losses: kinds.into_iter().flatten().map(Into::into).collect(),
            worktree_left: (worktree.is_some() && cwd.is_dir()).then(|| wire::path(cwd)),
        })
    })
    .await
}

pub async fn delete(caller: &Caller, params: DeleteSession) -> Result<Empty, Failure> {
    caller.daemon.sessions.delete(&caller.session_id(&params.session)?).await.map(|()| Empty {})
}

/// Adds to what the store knows of a session what it is doing now.
pub fn describe(daemon: &Daemon, summary: Summary) -> Result<SessionInfo, Failure> {
    let live = summary.open_turn.and_then(|_| daemon.sessions.get(&summary.id));
    Ok(wire::info(live.map_or(Ok(Glance { summary, running: false }), |session| session.glance())?))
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

fn check_settings(settings: &harness_api::Settings) -> Result<(), Failure> {
    match settings.base_url.as_deref().map(provider_core::parse_base_url) {
        Some(Ok(url)) if crate::io::egress::holds_credential(&url) => Err(crate::io::failure::invalid(
            "The base URL holds a credential, which would be stored with the session. Put the key in \
             HORON_AGENT_API_KEY, or the URL in a profile.",
        )),
        _ => Ok(()),
    }
}

fn check_tag(name: &str, value: Option<&str>) -> Result<(), Failure> {
    if name.len() + value.map_or(0, str::len) > TAG_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, format!("A title or tag may have {TAG_BYTES} bytes.")));
    }
    Ok(())
}
