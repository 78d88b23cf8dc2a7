//! A live session: the one writer of its log, the owner of its turn, and the source of its subscribers' updates.
//!
//! Every change is a record. One lock covers appending a record, folding it and publishing it, so that all who look
//! see the same order.

mod approvals;
mod folder;
mod in_flight;
mod input;
mod memory;
mod offers;
mod queue;
mod registry;
mod restoring;
mod revise;
mod route;
mod turns;
mod watching;
mod workers;

use std::collections::HashMap;
use std::sync::Arc;

use base::config::Sync;
use harness_api::{ErrorCode, EventBody, Failure};
use parking_lot::Mutex;
use session_store::record::{Body, Created, Record};
use session_store::{Log, SessionId, Summary};
use tokio::sync::{Notify, broadcast};

pub use self::approvals::Answer;
use self::in_flight::InFlight;
pub use self::in_flight::Live;
pub use self::input::Message;
pub use self::memory::{MODE_CHANGED, Memory, OpenCall, Tally};
use self::offers::Runner;
pub use self::registry::{Handover, Sessions};
pub use self::restoring::Rewind;
pub use self::revise::Revision;
pub use self::route::Destination;
pub use self::turns::Brief;
use self::turns::Running;
use self::watching::FollowedJobs;
pub use self::watching::{MOST_PATHS, Watched};
use crate::host::daemon::{Daemon, News};
use crate::io::failure::{blocking, storage};
use crate::model::context::Conversation;
use crate::workspace::Workspace;

/// How far a subscriber may fall behind before it has to catch up from the log.
const BACKLOG: usize = 256;

pub struct Session {
    pub id: SessionId,
    pub created: Created,
    pub workspace: Arc<Workspace>,
    pub daemon: Arc<Daemon>,
    pub runner: Runner,
    /// For a worker, the session that started it.
    parent: Option<Arc<Session>>,
    /// Makes counting a turn's workers and adding one a single act.
    hiring: Mutex<()>,
    /// Lets one command at a time load the log and act on what it found. The turn never takes it.
    commands: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    answered: Notify,
    followed: FollowedJobs,
}

#[derive(Default)]
struct State {
    /// Kept for as long as `loaded` is.
    log: Option<Log>,
    /// Always loaded during a turn.
    loaded: Option<Loaded>,
    turn: Option<Running>,
    /// The clients' environments for queued prompts, by prompt id.
    briefs: HashMap<String, Brief>,
    /// What the person said along with a denial, by approval id.
    objections: HashMap<String, String>,
    in_flight: InFlight,
    subscribers: Option<broadcast::Sender<Update>>,
    /// Why nothing more may be written: the session was deleted or handed to a successor.
    sealed: Option<Failure>,
}

/// The folds of the log that a turn needs.
struct Loaded {
    memory: Memory,
    /// Away while a turn uses it.
    conversation: Option<Conversation>,
    /// The records that the conversation has yet to see.
    unseen: Vec<Arc<Record>>,
}

#[derive(Clone)]
pub enum Update {
    Stored(Arc<Record>),
    Live(Arc<Live>),
}

/// One consistent look at a session.
#[derive(Clone)]
pub struct Glance {
    pub summary: Summary,
    pub running: bool,
}

/// All that follows a glance: first what is in flight, then the updates.
pub struct Following {
    pub glance: Glance,
    pub in_flight: Vec<Live>,
    pub updates: broadcast::Receiver<Update>,
}

impl Session {
    /// The project that the session began in. A repository that is made or removed later does not move it.
    pub fn project(&self) -> base::policy::Project {
        // The older layout, whose sessions are named so, recorded only the folder.
        match self.id.as_str().starts_with("session_") && self.created.project == self.created.cwd {
            true => base::policy::Project::find(&self.created.cwd),
            false => base::policy::Project::pinned(&self.created.cwd, &self.created.project),
        }
    }

    pub fn record(&self, body: Body) -> Result<(), Failure> {
        self.append(&mut self.state.lock(), vec![body])
    }

    /// Publishes progress that is not stored.
    pub fn emit(&self, body: EventBody) {
        let (event, mut state) = (Live::now(body), self.state.lock());
        state.in_flight.note(&event);
        state.publish(Update::Live(Arc::new(event)));
    }

    /// Makes all that is recorded safe against power loss, unless the config settles for less.
    pub async fn sync(&self) -> Result<(), Failure> {
        if self.daemon.config.get().is_ok_and(|config| config.sync == Sync::Fast) {
            return Ok(());
        }
        let syncer = self.with_log(&mut self.state.lock(), |log| Ok(log.syncer()))?;
        blocking(move || syncer.sync().map_err(storage)).await
    }

    pub fn glance(&self) -> Result<Glance, Failure> {
        self.glance_at(&self.state.lock())
    }

    pub fn follow(&self) -> Result<Following, Failure> {
        let mut state = self.state.lock();
        Ok(Following {
            glance: self.glance_at(&state)?,
            in_flight: state.in_flight.replay(),
            updates: state.subscribers.get_or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe(),
        })
    }

    /// Looks into the fold of the log, which is there throughout a turn and after [`Self::load`].
    pub fn recall<T>(&self, look: impl FnOnce(&Memory) -> T) -> Result<T, Failure> {
        self.state.lock().memory().map(look)
    }

    /// Brings the turn's conversation up to date with the log.
    pub fn catch_up(&self, conversation: &mut Conversation) {
        let unseen = self.state.lock().loaded.as_mut().map(|loaded| std::mem::take(&mut loaded.unseen));
        for record in unseen.into_iter().flatten() {
            conversation.apply(&record);
        }
    }

    fn glance_at(&self, state: &State) -> Result<Glance, Failure> {
        let summary = match &state.log {
            Some(log) => log.summary().clone(),
            None => self.daemon.store.summary(&self.id).map_err(storage)?,
        };
        Ok(Glance { summary, running: state.turn.is_some() })
    }

    fn with_log<T>(
        &self,
        state: &mut State,
        act: impl FnOnce(&mut Log) -> session_store::Result<T>,
    ) -> Result<T, Failure> {
        if let Some(reason) = &state.sealed {
            return Err(reason.clone());
        }
        let log = match &mut state.log {
            Some(log) => log,
            closed => closed.insert(self.daemon.store.open(&self.id).map_err(storage)?),
        };
        let result = act(log).map_err(storage);
        if state.loaded.is_none() {
            state.log = None;
        }
        result
    }

    fn append(&self, state: &mut State, bodies: Vec<Body>) -> Result<(), Failure> {
        let records = self.with_log(state, |log| log.append_all(bodies))?;
        let listed = records.iter().any(|record| shows_in_lists(&record.body));
        let mut reported = Ok(());
        for record in records.into_iter().map(Arc::new) {
            if let Some(loaded) = &mut state.loaded {
                self.fold(&mut loaded.memory, &record);
                loaded.unseen.push(record.clone());
            }
            state.in_flight.settle(&record.body);
            state.publish(Update::Stored(record.clone()));
            reported = reported.and(self.report(&record.body));
        }
        if listed && self.created.parent.is_none() {
            self.daemon.announce(News::Session(self.id.clone()));
        }
        reported
    }

    fn fold(&self, memory: &mut Memory, record: &Record) {
        memory.apply(record);
        if let Body::ToolFinished(result) = &record.body {
            result.seen.iter().for_each(|seen| self.workspace.read_set.note(seen));
        }
    }

    /// Reads the log into memory, unless it is there and current. The caller holds `commands`.
    async fn load(self: &Arc<Self>) -> Result<(), Failure> {
        let session = self.clone();
        blocking(move || {
            let Glance { summary, running } = session.glance()?;
            if running || session.recall(|memory| memory.last_seq == summary.last_seq).unwrap_or(false) {
                return Ok(());
            }
            let store = &session.daemon.store;
            let mut memory = Memory::default();
            let mut conversation = Conversation::new(store.blobs(&session.id));
            session.workspace.read_set.clear();
            for record in store.records(&session.id).map_err(storage)? {
                let record = record.map_err(storage)?;
                session.fold(&mut memory, &record);
                conversation.apply(&record);
            }
            memory.last_seq = summary.last_seq;
            session.state.lock().loaded = Some(Loaded { memory, conversation: Some(conversation), unseen: Vec::new() });
            Ok(())
        })
        .await?;
        self.daemon.sessions.keep_warm(self);
        Ok(())
    }

    /// Frees what can be read again from the log, unless a turn is using it.
    async fn unload(self: Arc<Self>) {
        let _command = self.commands.lock().await;
        let mut state = self.state.lock();
        if state.turn.is_some() {
            return;
        }
        (state.loaded, state.log) = (None, None);
        self.workspace.read_set.clear();
        self.daemon.store.release(&self.id);
        if self.parent.is_none() {
            let session = self.clone();
            tokio::task::spawn_blocking(move || session.workspace.points.rest(&session.project().root));
        }
    }
}

impl State {
    fn memory(&self) -> Result<&Memory, Failure> {
        let unloaded = || Failure::new(ErrorCode::Internal, "The session's log is not loaded.");
        self.loaded.as_ref().map(|loaded| &loaded.memory).ok_or_else(unloaded)
    }

    fn publish(&mut self, update: Update) {
        if self.subscribers.as_ref().is_some_and(|subscribers| subscribers.send(update).is_err()) {
            self.subscribers = None;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.daemon.sessions.forget(&self.id);
    }
}

fn shows_in_lists(body: &Body) -> bool {
    !matches!(
        body,
        Body::ToolStarted { .. }
            | Body::FilesChanged { .. }
            | Body::ToolFinished(_)
            | Body::Snapshot(_)
            | Body::Note { .. }
    )
}
