//! The sessions that are in memory. A session stays there while a turn, a subscriber or a call holds it, and for a short
//! while after its last use. Its workspace outlives it if that holds something which is stored nowhere else.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use session_store::SessionId;
use session_store::record::{Body, Created, TurnStatus};
use tokio_util::task::AbortOnDropHandle;

use super::{Session, TurnHandle, TurnLoop, TurnRequest};
use crate::engine::services::{Notice, Services};
use crate::io::failure::storage;
use crate::io::threads::on_own_thread;
use crate::model::context::Conversation;
use crate::workspace::Workspace;

/// How many idle sessions keep their history in memory.
const WARM_SESSIONS: usize = 4;
/// A log with fewer records is read again in a few milliseconds, so only the latest such session stays for long.
const SHORT_LOG: u64 = 100;
/// How many sessions that have edited files keep their workspaces, since the person is likely to come back to them.
const EDITING_SESSIONS: usize = 4;
/// Session folders can be edited by hand, into a circle too.
const MOST_ANCESTORS: usize = 8;

pub struct Sessions {
    /// The folders that are being removed.
    pub(super) closing: Mutex<Vec<PathBuf>>,
    pub(super) turn_loop: TurnLoop,
    pub services: Arc<Services>,
    keep_warm: Duration,
    entries: Mutex<HashMap<SessionId, Entry>>,
    warm: Mutex<VecDeque<Warm>>,
    /// The latest sessions with edits to have left memory. It is locked after `entries`.
    editing: Mutex<VecDeque<SessionId>>,
}

struct Entry {
    session: Weak<Session>,
    workspace: Arc<Workspace>,
    cwd: PathBuf,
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
    turn: TurnRequest,
    queued: HashMap<String, TurnRequest>,
}

impl Sessions {
    /// `keep_warm` is how long an idle session's history stays in memory.
    pub fn new(services: Arc<Services>, keep_warm: Duration, turn_loop: TurnLoop) -> Arc<Self> {
        Arc::new(Self {
            closing: Mutex::default(),
            turn_loop,
            services,
            keep_warm,
            entries: Mutex::default(),
            warm: Mutex::default(),
            editing: Mutex::default(),
        })
    }

    /// Makes a session whose log begins with `opening`.
    pub fn create(self: &Arc<Self>, created: Created, opening: Vec<Body>) -> Result<Arc<Session>, Failure> {
        let listed = created.parent.is_none();
        let mut log = self.services.store.create(created).map_err(storage)?;
        log.append_all(opening).map_err(storage)?;
        let id = log.id().clone();
        drop(log);
        if listed {
            self.services.announce(Notice::Session(id.clone()));
        }
        self.open(&id)
    }

    pub fn open(self: &Arc<Self>, id: &SessionId) -> Result<Arc<Session>, Failure> {
        self.open_with_ancestors(id, MOST_ANCESTORS)
    }

    /// Opens the session with this id, or the only one whose id begins so.
    pub fn find(self: &Arc<Self>, name: &str) -> Result<Arc<Session>, Failure> {
        self.open(&self.services.store.resolve(name).map_err(storage)?)
    }

    fn open_with_ancestors(self: &Arc<Self>, id: &SessionId, ancestors: usize) -> Result<Arc<Session>, Failure> {
        if let Some(session) = self.get(id) {
            return Ok(session);
        }
        let Services { store, restore, locations, .. } = &*self.services;
        let created = store.summary(id).map_err(storage)?.created;
        // A worker whose parent has gone can still be read.
        let parent = (created.parent.as_ref())
            .and_then(|parent| self.open_with_ancestors(&store.resolve(parent).ok()?, ancestors.checked_sub(1)?).ok());
        let mut entries = self.entries.lock();
        let entry = entries.entry(id.clone()).or_insert_with(|| Entry {
            session: Weak::new(),
            workspace: Arc::new(match &parent {
                Some(parent) => parent.workspace.for_worker(id, store),
                None => Workspace::new(&locations.home, id, store, restore.points(&created.project, id.as_str())),
            }),
            cwd: created.cwd.clone(),
            is_worker: parent.is_some(),
        });
        Ok(entry.session.upgrade().unwrap_or_else(|| {
            let session = Arc::new(Session {
                id: id.clone(),
                created,
                workspace: entry.workspace.clone(),
                services: self.services.clone(),
                tool_client: Default::default(),
                sessions: self.clone(),
                parent: parent.clone(),
                adding_worker: Default::default(),
                naming: Default::default(),
                commands: Default::default(),
                log: Default::default(),
                state: Default::default(),
                tracked_jobs: Default::default(),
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
    pub async fn delete(self: &Arc<Self>, id: &SessionId) -> Result<(), Failure> {
        let session = self.open(id)?;
        let _command = session.commands.lock().await;
        self.remove(&session).await
    }

    /// The same, if nothing has been added to its log after the seq `last_seq`.
    pub async fn delete_unchanged(self: &Arc<Self>, id: &SessionId, last_seq: u64) -> Result<(), Failure> {
        let session = self.open(id)?;
        let _command = session.commands.lock().await;
        if session.status()?.summary.last_seq != last_seq {
            return Err(Failure::new(ErrorCode::Busy, "The session is in use."));
        }
        self.remove(&session).await
    }

    /// The caller holds the session's lock on commands.
    async fn remove(self: &Arc<Self>, session: &Arc<Session>) -> Result<(), Failure> {
        let id = &session.id;
        session.stop_turn(TurnStatus::Cancelled, None).await;
        session.workspace.jobs.stop_all().await;
        self.services.shells.close_all(|shell| shell.session == *id).await;
        for child in self.services.store.children(id).map_err(storage)? {
            Box::pin(self.delete(&child)).await?;
        }
        let mut writer = session.writer();
        writer.close();
        self.services.store.delete(id).map_err(storage)?;
        let mut state = writer.state();
        state.sealed = Some(Failure::new(ErrorCode::NotFound, "The session was deleted."));
        state.subscribers = None;
        state.askers.clear();
        drop(state);
        drop(writer);
        if session.parent.is_none() {
            session.workspace.points.delete();
        }
        match std::fs::remove_dir_all(&session.workspace.spool) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => tracing::warn!(%error, "a spool is left"),
            _ => {}
        }
        // This lets the client's connection drop its hold on the session.
        session.tool_client.connect(None);
        self.cool(id);
        self.entries.lock().remove(id);
        self.services.announce(Notice::Removed(id.clone()));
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
    pub fn workspaces_in(&self, folder: &Path) -> Vec<Arc<Workspace>> {
        let entries = self.entries.lock();
        entries.values().filter(|entry| entry.cwd.starts_with(folder)).map(|entry| entry.workspace.clone()).collect()
    }

    /// Whether a turn is running in or below a folder.
    pub fn is_running_in(&self, folder: &Path) -> bool {
        let sessions = self.all();
        let mut here = sessions.iter().filter(|session| session.created.cwd.starts_with(folder));
        here.any(|session| session.status().is_ok_and(|status| status.running))
    }

    pub async fn interrupt_all(&self) {
        join_all(self.all().iter().map(|session| session.stop_turn(TurnStatus::Interrupted, None))).await;
    }

    /// Ends this daemon's writing, and gives what its successor needs. The daemon must be paused.
    pub fn hand_over(&self) -> Vec<Handover> {
        // All are sealed at one moment, so that no worker records what its parent no longer can. Workers lock first.
        let mut sessions = self.all();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.depth()));
        let mut writers: Vec<_> = sessions.iter().map(|session| session.writer()).collect();
        let mut handovers = Vec::new();
        for writer in &mut writers {
            writer.close();
            let mut state = writer.state();
            state.sealed = Some(Failure::new(ErrorCode::Reloading, "The daemon is reloading."));
            if let Some(turn) = state.turn.as_ref().map(|running| running.request.clone()) {
                let queued = std::mem::take(&mut state.queued_requests);
                handovers.push(Handover { session: writer.session.id.to_string(), turn, queued });
            }
        }
        handovers
    }

    /// No turn goes on before all are taken up, since parents and workers count on each other.
    pub fn take_over(self: &Arc<Self>, handovers: Vec<Handover>) {
        let mut turns = Vec::new();
        for Handover { session, turn, queued } in handovers {
            let adopted = self.find(&session).and_then(|session| {
                session.state.lock().queued_requests = queued;
                session.adopt(turn)
            });
            match adopted {
                Ok(turn) => turns.extend(turn),
                Err(failure) => tracing::error!(%failure, "a turn could not be carried on"),
            }
        }
        turns.iter().for_each(TurnHandle::spawn);
    }

    /// Keeps a session's history in memory for a while, at the cost of the one that was used longest ago.
    pub(super) fn keep_warm(self: &Arc<Self>, session: &Arc<Session>) {
        self.services.lifecycle.note_use();
        if session.created.parent.is_some() {
            // A worker has one turn only.
            return drop(tokio::spawn(on_own_thread(session.clone().unload())));
        }
        let sessions = self.clone();
        let id = session.id.clone();
        let timer = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(sessions.keep_warm).await;
            sessions.cool(&id);
            sessions.services.lifecycle.note_use();
        }));
        let mut warm = self.warm.lock();
        warm.retain(|other| other.session.id != session.id);
        warm.push_back(Warm { session: session.clone(), _timer: timer });
        let coldest = (warm.len() > WARM_SESSIONS).then(|| warm.pop_front()).flatten();
        drop(warm);
        if let Some(coldest) = coldest {
            tokio::spawn(on_own_thread(coldest.session.unload()));
        }
    }

    fn cool(&self, id: &SessionId) {
        let mut warm = self.warm.lock();
        let cooled = warm.iter().position(|other| other.session.id == *id).and_then(|at| warm.remove(at));
        drop(warm);
        if let Some(cooled) = cooled {
            tokio::spawn(on_own_thread(cooled.session.unload()));
        }
    }

    /// Frees what idle sessions hold only to be quick, where that is large or quickly made again.
    pub async fn shrink(&self) {
        let earlier: Vec<_> = self.warm.lock().iter().rev().skip(1).map(|warm| warm.session.clone()).collect();
        for session in earlier {
            if session.status().is_ok_and(|status| !status.running && status.summary.last_seq < SHORT_LOG) {
                self.warm.lock().retain(|warm| warm.session.id != session.id);
                session.unload().await;
            }
        }
        for session in self.all() {
            // A running turn has taken the conversation out.
            let mut state = session.state.lock();
            let conversation = state.loaded.as_mut().and_then(|loaded| loaded.conversation.as_mut());
            let was_large = conversation.is_some_and(Conversation::shrink);
            drop(state);
            if was_large {
                self.services.store.release(&session.id);
            }
        }
        self.entries.lock().shrink_to_fit();
    }

    /// Whether a session in this working tree is kept in memory.
    pub fn is_warm_in(&self, root: &Path) -> bool {
        self.warm.lock().iter().any(|warm| warm.session.created.cwd.starts_with(root))
    }

    /// To be called when a session has left memory.
    pub(super) fn forget(&self, id: &SessionId) {
        let mut entries = self.entries.lock();
        let Some(entry) = entries.get_mut(id).filter(|entry| entry.session.strong_count() == 0) else { return };
        // A weak pointer would keep the session's own bytes allocated.
        entry.session = Weak::new();
        if !entry.is_worker {
            entry.workspace.secrets.forget_listings();
        }
        let mut editing = self.editing.lock();
        editing.retain(|other| other != id);
        let leaving = if entry.is_worker || entry.workspace.points.journal.is_empty() {
            Some(id.clone())
        } else {
            editing.push_back(id.clone());
            (editing.len() > EDITING_SESSIONS).then(|| editing.pop_front()).flatten()
        };
        if let Some(id) = leaving.filter(|id| entries.get(id).is_some_and(|entry| !entry.is_needed())) {
            entries.remove(&id);
        }
    }
}

impl Entry {
    fn is_needed(&self) -> bool {
        self.session.strong_count() > 0
            || self.workspace.jobs.any_running()
            || !self.is_worker && self.workspace.holds_unstored()
    }
}
