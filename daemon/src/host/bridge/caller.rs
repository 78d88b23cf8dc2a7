//! Who is calling, and what they may do. The way in decides both, so nothing that a client says can widen them.

mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::Config;
use harness_api::{ErrorCode, Failure, SessionId, Settings};

pub use self::wording::Wording;
use crate::engine::session::Session;
use crate::host::daemon::Daemon;
use crate::host::remote::Visitor;
use crate::io::environment::Environment;
use crate::io::failure::storage;

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Look at sessions, and prompt, steer, stop, answer, undo and commit, within the rules that hold.
    Work,
    /// Change those rules, the config, keys and servers, grant full access, and name an environment or a binary.
    Administer,
}

#[derive(Clone, derive_more::Deref)]
pub struct Caller {
    #[deref]
    pub daemon: Arc<Daemon>,
    /// It is None for a caller on the local socket.
    pub device: Option<Arc<Visitor>>,
    pub scope: Scope,
    pub env: Environment,
    pub wording: Wording,
}

impl Caller {
    /// Only the home's owner can open the local socket. They have every right, and bring their environment in `hello`.
    pub fn local(daemon: Arc<Daemon>) -> Self {
        Self {
            daemon,
            device: None,
            scope: Scope::Administer,
            env: Environment::default(),
            wording: Wording::default(),
        }
    }

    /// A paired device brings no environment, and is given the daemon's.
    pub fn device(daemon: Arc<Daemon>, device: Arc<Visitor>, env: Environment) -> Self {
        let scope = if device.administer { Scope::Administer } else { Scope::Work };
        Self { daemon, device: Some(device), scope, env, wording: Wording::default() }
    }

    /// `action` completes the sentence "A paired device may not".
    pub fn require(&self, scope: Scope, action: &str) -> Result<(), Failure> {
        if self.scope >= scope { Ok(()) } else { Err(self.refusal(action)) }
    }

    pub fn refusal(&self, action: &str) -> Failure {
        Failure::new(ErrorCode::Forbidden, format!("A paired device may not {action}. Do it at the computer itself."))
    }

    /// The folders that the caller is kept to, or None if it may see all.
    pub fn shared_projects(&self) -> Option<&[PathBuf]> {
        self.device.as_ref().filter(|device| !device.administer).map(|device| &device.projects[..])
    }

    pub fn may_see(&self, project: &Path) -> bool {
        self.device.as_ref().is_none_or(|device| device.may_see(project))
    }

    pub fn config(&self) -> Result<Arc<Config>, Failure> {
        self.services.config.get()
    }

    /// The settings, with a model that is named together with the router kept from meaning another profile.
    pub fn unambiguous(&self, mut settings: Settings) -> Settings {
        let Ok(config) = self.config() else { return settings };
        let kept = config.profiles.kept_at_router(settings.profile.as_deref(), settings.model.as_deref());
        settings.model = kept.or(settings.model);
        settings
    }

    /// Resolves an id, or a prefix of one.
    pub fn session_id(&self, id: &SessionId) -> Result<session_store::SessionId, Failure> {
        self.services.store.resolve(&id.0).map_err(storage)
    }

    pub fn session(&self, id: &SessionId) -> Result<Arc<Session>, Failure> {
        self.sessions.find(&id.0)
    }

    /// A session to steer or change, which a worker is not.
    pub fn root_session(&self, id: &SessionId) -> Result<Arc<Session>, Failure> {
        let session = self.session(id)?;
        session.require_root().map(|()| session)
    }

    /// A session to read from, with any turn that a crash left open closed first.
    pub async fn recovered(&self, id: &SessionId) -> Result<Arc<Session>, Failure> {
        let session = self.session(id)?;
        // A home that cannot be written can still be read.
        if let Err(failure) = session.recover().await {
            tracing::warn!(session = %session.id, %failure, "an interrupted turn stays open");
        }
        Ok(session)
    }
}
