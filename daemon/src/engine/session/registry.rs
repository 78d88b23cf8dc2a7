//! The sessions that are in memory. One stays only while a turn, a subscriber or a call holds it, or for a short while
//! after use. Its workspace stays for as long as it holds changes in memory or has jobs that run.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use session_store::SessionId;
use session_store::record::{Body, Created, TurnStatus};
use tokio_util::task::AbortOnDropHandle;

use super::folder::Closing;
use super::{Brief, Session};
use crate::host::daemon::{Daemon, News};
use crate::io::failure::{blocking, storage};
use crate::workspace::Workspace;

/// How many idle sessions keep their history in memory.
const WARM_SESSIONS: usize = 4;
/// Session folders can be edited by hand, into a circle too.
const MOST_ANCESTORS: usize = 8;

pub struct Sessions {
    pub closing: Closing,
    daemon: Weak<Daemon>,
    keep_warm: Duration,
    entries: Mutex<HashMap<SessionId, Entry>>,
    warm: Mutex<VecDeque<Warm>>,
}

struct Entry {
    session: Weak<Session>,
    workspace: Arc<Workspace>,
    cwd: std::path::PathBuf,
    /// Its restore points are its parent's, which keeps them.
    is_worker: bool,
}

struct Warm {
    session: Arc<Session>,
    _timer: AbortOnDropHandle<()>,
}

/// What a successor needs to carry on a session's turn, beyond the log.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    session: String,
    turn: Brief,
    queued: HashMap<String, Brief>,
}

impl Sessions {
    pub fn new(daemon: Weak<Daemon>, keep_warm: Duration) -> Self {
        Self { closing: Closing::default(), daemon, keep_warm, entries: Mutex::default(), warm: Mutex::default() }
    }

    /// Makes a session whose log begins with `opening`. Blocks.
    pub fn create(&self, created: Created, opening: Vec<Body>) -> Result<Arc<Session>, Failure> {
        let daemon = self.daemon()?;
        let listed = created.parent.is_none();
        let mut log = daemon.store.create(created).map_err(storage)?;
        log.append_all(opening).map_err(storage)?;
        let id = log.id().clone();
        drop(log);
        if listed {
            daemon.announce(News::Session(id.clone()));
        }
        self.open(&id)
    }

    /// Blocks if the session is not in memory.
    pub fn open(&self, id: &SessionId) -> Result<Arc<Session>, Failure> {
        self.open_with_ancestors(id, MOST_ANCESTORS)
    }

    fn open_with_ancestors(&self, id: &SessionId, ancestors: usize) -> Result<Arc<Session>, Failure> {
        if let Some(session) = self.get(id) {
            return Ok(session);
        }
        let daemon = self.daemon()?;
        let created = daemon.store.summary(id).map_err(storage)?.created;
        // A worker whose parent has gone can still be read.
        let parent = created.parent.as_ref().and_then(|parent| {
            self.open_with_ancestors(&daemon.store.resolve(parent).ok()?, ancestors.checked_sub(1)?).ok()
        });
        let mut entries = self.entries.lock();
        let entry = entries.entry(id.clone()).or_insert_with(|| Entry {
            session: Weak::new(),
            workspace: Arc::new(match &parent {
                Some(parent) => parent.workspace.for_worker(spool(&daemon, id)),
                None => {
                    let points = daemon.restore.points(&created.project, id.as_str());
                    Workspace::new(&daemon.locations.home, spool(&daemon, id), points)
                }
            }),
            cwd: created.cwd.clone(),
            is_worker: parent.is_some(),
        });
        Ok(entry.session.upgrade().unwrap_or_else(|| {
            let session = Arc::new(Session {
                id: id.clone(),
                created,
                workspace: entry.workspace.clone(),
                daemon,
                runner: Default::default(),
                parent: parent.clone(),
                hiring: Default::default(),
                commands: Default::default(),
                state: Default::default(),
                answered: Default::default(),
                followed: Default::default(),
            });
            entry.session = Arc::downgrade(&session);
            session
        }))
    }

    /// The session, if it is in memory.
    pub fn get(&self, id: &SessionId) -> Option<Arc<Session>> {
        self.entries.lock().get(id)?.session.upgrade()
    }

    /// Stops a session's work and removes all that it keeps, its workers first.
    pub async fn delete(&self, id: &SessionId) -> Result<(), Failure> {
        let (daemon, owned) = (self.daemon()?, id.clone());
        let session = blocking(move || daemon.sessions.open(&owned)).await?;
        let _command = session.commands.lock().await;
        session.stop_turn(TurnStatus::Cancelled).await;
        session.workspace.jobs.stop_all().await;
        let doomed = session.clone();
        for child in blocking(move || doomed.daemon.store.children(&doomed.id).map_err(storage)).await? {
            Box::pin(self.delete(&child)).await?;
        }
        let doomed = session.clone();
        blocking(move || {
            let mut state = doomed.state.lock();
            state.log = None;
            doomed.daemon.store.delete(&doomed.id).map_err(storage)?;
            state.sealed = Some(Failure::new(ErrorCode::NotFound, "The session was deleted."));
            state.subscribers = None;
            drop(state);
            if doomed.parent.is_none() {
                doomed.workspace.points.delete();
            }
            match std::fs::remove_dir_all(spool(&doomed.daemon, &doomed.id)) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => tracing::warn!(%error, "a spool is left"),
                _ => {}
            }
            Ok(())
        })
        .await?;
        session.runner.close();
        self.cool(id);
        self.entries.lock().remove(id);
        session.daemon.announce(News::Removed(id.clone()));
        Ok(())
    }

    pub fn running(&self) -> Vec<Arc<Session>> {
        self.all().into_iter().filter(|session| session.state.lock().turn.is_some()).collect()
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.entries.lock().values().filter_map(|entry| entry.session.upgrade()).collect()
    }

    pub fn any_job_running(&self) -> bool {
        self.entries.lock().values().any(|entry| entry.workspace.jobs.any_running())
    }

    pub async fn stop_jobs(&self) {
        let workspaces: Vec<_> = self.entries.lock().values().map(|entry| entry.workspace.clone()).collect();
        join_all(workspaces.iter().map(|workspace| workspace.jobs.stop_all())).await;
    }

    /// The workspaces of the sessions that work in or below a folder.
    pub fn workspaces_in(&self, folder: &std::path::Path) -> Vec<Arc<Workspace>> {
        let entries = self.entries.lock();
        entries.values().filter(|entry| entry.cwd.starts_with(folder)).map(|entry| entry.workspace.clone()).collect()
    }

    pub async fn interrupt_all(&self) {
        join_all(self.running().iter().map(|session| session.stop_turn(TurnStatus::Interrupted))).await;
    }

    /// Ends this daemon's writing, and gives what its successor needs. The daemon must be paused.
    pub fn hand_over(&self) -> Vec<Handover> {
        // All at one moment, so that no worker records what its parent no longer can. Workers lock first.
        let mut sessions = self.all();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.depth()));
        let mut states: Vec<_> = sessions.iter().map(|session| (&session.id, session.state.lock())).collect();
        let sealed = states.iter_mut().filter_map(|(id, state)| {
            state.sealed = Some(Failure::new(ErrorCode::Reloading, "The daemon is reloading."));
            state.log = None;
            let turn = state.turn.as_ref()?.brief.clone();
            Some(Handover { session: id.to_string(), turn, queued: std::mem::take(&mut state.briefs) })
        });
        sealed.collect()
    }

    /// No turn goes on before all are taken up, since parents and workers count on each other.
    pub async fn take_over(&self, handovers: Vec<Handover>) {
        let mut adopted = Vec::new();
        for handover in handovers {
            match self.adopt(handover).await {
                Ok(session) => adopted.push(session),
                Err(failure) => tracing::error!(%failure, "a turn could not be carried on"),
            }
        }
        adopted.iter().for_each(|session| drop(session.drive()));
    }

    async fn adopt(&self, handover: Handover) -> Result<Arc<Session>, Failure> {
        let session = self.open(&self.daemon()?.store.resolve(&handover.session).map_err(storage)?)?;
        session.state.lock().briefs = handover.queued;
        session.adopt(handover.turn).await.map(|()| session)
    }

    /// Keeps a session's history in memory for a while, at the cost of the one that was used longest ago.
    pub(super) fn keep_warm(&self, session: &Arc<Session>) {
        if session.created.parent.is_some() {
            // A worker has one turn only.
            return drop(tokio::spawn(session.clone().unload()));
        }
        let (daemon, id, span) = (session.daemon.clone(), session.id.clone(), self.keep_warm);
        let timer = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(span).await;
            daemon.sessions.cool(&id);
        }));
        let mut warm = self.warm.lock();
        warm.retain(|other| other.session.id != session.id);
        warm.push_back(Warm { session: session.clone(), _timer: timer });
        let coldest = (warm.len() > WARM_SESSIONS).then(|| warm.pop_front()).flatten();
        drop(warm);
        if let Some(coldest) = coldest {
            tokio::spawn(coldest.session.unload());
        }
    }

    fn cool(&self, id: &SessionId) {
        let mut warm = self.warm.lock();
        let cooled = warm.iter().position(|other| other.session.id == *id).and_then(|at| warm.remove(at));
        drop(warm);
        if let Some(cooled) = cooled {
            tokio::spawn(cooled.session.unload());
        }
    }

    pub(super) fn forget(&self, id: &SessionId) {
        let mut entries = self.entries.lock();
        let unused = |entry: &Entry| {
            entry.session.strong_count() == 0
                && (entry.is_worker || !entry.workspace.points.is_needed())
                && !entry.workspace.jobs.any_running()
        };
        if entries.get(id).is_some_and(unused) {
            entries.remove(id);
        }
    }

    fn daemon(&self) -> Result<Arc<Daemon>, Failure> {
        self.daemon.upgrade().ok_or_else(|| Failure::new(ErrorCode::Internal, "The daemon is shutting down."))
    }
}

fn spool(daemon: &Daemon, id: &SessionId) -> std::path::PathBuf {
    daemon.locations.home.join("cache").join("spool").join(id.as_str())
}
