//! A live session. It is the one writer of its log, it owns its turn, and it publishes both to its subscribers.
//!
//! A session has three locks, which are always taken in this order:
//!
//! 1. `commands` lets one client's command at a time load the log and act on what it found. The turn never takes it,
//!    so a command that holds it can wait for the turn to end.
//! 2. `log` is held through a [`Writer`], while records are checked, written and published. That gives everybody the same
//!    order of records. Its holder may wait for Horon's home, but never touches the project, which may be on a slow mount.
//! 3. `state` guards memory alone, and is never held while the disk is used. Stopping a running turn needs only this lock.
//!
//! A worker's `log` may be held while its parent's is taken, but never the other way round. Most methods use the disk,
//! so their callers need a thread of their own.

mod folder;
mod hook_state;
mod in_flight;
mod input;
mod log_state;
mod questions;
mod queue;
mod registry;
mod repeats;
mod restoring;
mod route;
mod spending;
#[cfg(test)]
mod tests;
mod tracking;
mod turn_handle;
mod turn_stats;
mod turns;
mod unchecked;
mod update;
mod workers;
mod writer;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use base::config::{Config, Sync};
use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use parking_lot::Mutex;
use session_store::record::{Answer, Body, Created, Mode, Record, TurnEnd};
use session_store::{Log, SessionId, Summary};
use tokio::sync::{broadcast, oneshot};

use self::in_flight::InFlight;
pub use self::in_flight::Live;
pub use self::input::{Message, QueueEdit};
pub use self::log_state::{FOLDERS_CHANGED, LogState, MODE_CHANGED, OpenCall};
pub use self::registry::{Handover, Sessions};
pub use self::repeats::{Repeat, Sameness};
pub use self::restoring::Rewind;
pub use self::route::Destination;
pub use self::tracking::{MOST_PATHS, TrackedCall};
pub use self::turn_handle::{TurnHandle, TurnRequest, Working};
pub use self::turn_stats::{CHECK_EDITS, Conclusion, MISFIT, REPEATING, TurnStats, WANTS_JSON};
use self::turns::Running;
pub use self::turns::{Outcome, TurnLoop};
pub use self::unchecked::Edits;
pub use self::update::Changes;
use self::writer::Writer;
use super::services::Services;
use crate::boundary::permissions::{Boundary, Scope};
use crate::io::environment::Environment;
use crate::io::failure::storage;
use crate::io::idle::{Awake, Users};
use crate::io::secrets::Masker;
use crate::model::context::Conversation;
use crate::tools::client::ToolClient;
use crate::workspace::Workspace;

/// How far a subscriber may fall behind before it has to catch up from the log.
const BACKLOG: usize = 256;

pub struct Session {
    pub id: SessionId,
    pub created: Created,
    pub workspace: Arc<Workspace>,
    pub services: Arc<Services>,
    pub tool_client: Arc<ToolClient>,
    sessions: Arc<Sessions>,
    /// For a worker, this is the session that started it.
    parent: Option<Arc<Session>>,
    /// It is held while a turn's workers are counted and one is added, so that two calls cannot both take the last place.
    adding_worker: Mutex<()>,
    /// It is held while the model is asked for a title, so that quick turns do not each pay for one.
    pub naming: tokio::sync::Mutex<()>,
    commands: tokio::sync::Mutex<()>,
    /// The log stays open while the session is loaded. Otherwise it is opened for each write.
    log: Mutex<Option<Log>>,
    state: Mutex<State>,
    /// Each is owned by the task that waits for its end.
    tracked_jobs: Mutex<Vec<Weak<TrackedCall>>>,
}

#[derive(Default)]
struct State {
    /// A session is loaded throughout a turn, and for a while after its last use.
    loaded: Option<Loaded>,
    turn: Option<Running>,
    /// What the queued prompts' clients brought along, by prompt id.
    queued_requests: HashMap<String, TurnRequest>,
    holds: queue::Holds,
    /// Those who wait for the answers to open questions, by question id.
    askers: HashMap<String, oneshot::Sender<Option<Answer>>>,
    in_flight: InFlight,
    subscribers: Option<broadcast::Sender<Update>>,
    /// Its running turn and its subscribers.
    users: Users,
    /// Once the session is deleted or handed to a successor, every write fails with this.
    sealed: Option<Failure>,
}

/// What a turn needs of the log.
struct Loaded {
    log_state: LogState,
    /// A running turn takes the conversation out, and puts it back when it ends.
    conversation: Option<Conversation>,
    /// These records were appended after the conversation last caught up.
    unseen: Vec<Arc<Record>>,
}

#[derive(Clone)]
pub enum Update {
    Stored(Arc<Record>),
    Live(Arc<Live>),
    /// The turn is over, but the disk refused the record of that.
    UnsavedEnd(Arc<TurnEnd>),
}

/// A session at one moment.
#[derive(Clone)]
pub struct Status {
    pub summary: Summary,
    pub running: bool,
}

/// A subscriber takes these in order, and so misses nothing and sees nothing twice.
pub struct Subscription {
    pub status: Status,
    pub in_flight: Vec<Live>,
    pub updates: broadcast::Receiver<Update>,
    _using: Awake,
}

impl Session {
    /// The project that the session began in. A repository that is made or removed later does not move it.
    pub fn project(&self) -> Project {
        match self.created.known_project(&self.id) {
            Some(main) => Project::pinned(&self.created.cwd, main),
            None => Project::find(&self.created.cwd),
        }
    }

    /// Hides the secrets of this session's project and of a client's environment.
    pub fn masker(&self, env: &Environment) -> Result<Masker, Failure> {
        self.services.masker(&self.workspace.secrets, &self.project().root, &self.created.cwd, env)
    }

    /// Gathers the rules that hold now. `allow` adds rules for one turn.
    pub fn boundary(
        &self,
        mode: Mode,
        config: &Config,
        allow: &[String],
        env: &Environment,
    ) -> Result<Arc<Boundary>, Failure> {
        let Workspace { spool, settings, repositories, .. } = &*self.workspace;
        let turn = self.root().inspect(|log| Some(log.turn.as_ref()?.seq)).ok().flatten();
        let cwd = &self.created.cwd;
        let folders = &self.root_settings()?.folders;
        let project = self.project();
        let scope = Scope { project, cwd, spool, settings, repositories, turn, mode, folders, config, allow, env };
        self.services.permissions.boundary(scope)
    }

    /// The boundary for what a client has sent to the provider outside a turn. Only its deny rules count.
    pub fn client_boundary(&self, env: &Environment) -> Result<Arc<Boundary>, Failure> {
        self.boundary(Mode::ReadOnly, &*self.services.config.get()?, &[], env)
    }

    pub fn record(&self, body: Body) -> Result<(), Failure> {
        self.writer().append(vec![body])
    }

    /// Makes all that is recorded safe against power loss, unless the config settles for less. It holds no lock while
    /// it waits for the disk.
    pub fn sync(&self) -> Result<(), Failure> {
        if self.services.config.get().is_ok_and(|config| config.sync == Sync::Fast) {
            return Ok(());
        }
        let syncer = self.writer().with_log(|log| Ok(log.syncer()))?;
        syncer.sync().map_err(storage)
    }

    pub fn status(&self) -> Result<Status, Failure> {
        self.writer().status()
    }

    pub fn subscribe(&self) -> Result<Subscription, Failure> {
        let writer = self.writer();
        let status = writer.status()?;
        let mut state = writer.state();
        let updates = state.subscribers.get_or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe();
        Ok(Subscription { status, in_flight: state.in_flight.replay(), updates, _using: state.users.add() })
    }

    /// Counts its running turn and the clients that follow it.
    pub fn users(&self) -> Users {
        self.state.lock().users.clone()
    }

    /// Looks at what the log has come to. It fails unless the session is loaded.
    pub fn inspect<T>(&self, look: impl FnOnce(&LogState) -> T) -> Result<T, Failure> {
        self.state.lock().log_state().map(look)
    }

    /// Brings the log into memory, unless it is there and current. The caller holds `commands`.
    fn load(self: &Arc<Self>) -> Result<(), Failure> {
        let mut writer = self.writer();
        let Status { summary, running } = writer.status()?;
        if !running && !self.inspect(|log| log.last_seq == summary.last_seq).unwrap_or(false) {
            writer.read_log()?;
        }
        drop(writer);
        self.sessions.keep_warm(self);
        Ok(())
    }

    /// Frees what can be read again from the log, unless a turn is using it.
    async fn unload(self: Arc<Self>) {
        let command = self.commands.lock().await;
        let mut writer = self.writer();
        if writer.state().turn.is_some() {
            return;
        }
        writer.state().loaded = None;
        writer.close();
        self.workspace.read_set.clear();
        self.services.store.release(&self.id);
        drop(writer);
        drop(command);
        let root = self.project().root;
        if self.parent.is_none() && !self.sessions.is_warm_in(&root) {
            self.workspace.points.unload(&root);
        }
    }
}

impl State {
    fn log_state(&self) -> Result<&LogState, Failure> {
        let unloaded = || Failure::new(ErrorCode::Internal, "The session's log is not loaded.");
        self.loaded.as_ref().map(|loaded| &loaded.log_state).ok_or_else(unloaded)
    }

    fn publish(&mut self, update: Update) {
        if self.subscribers.as_ref().is_some_and(|subscribers| subscribers.send(update).is_err()) {
            self.subscribers = None;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.sessions.forget(&self.id);
    }
}
