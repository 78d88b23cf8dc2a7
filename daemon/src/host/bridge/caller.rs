//! Who is calling, and what they may do. The way in decides both, so nothing that a client says can widen them.

use std::sync::Arc;

use base::config::Config;
use harness_api::{ErrorCode, Failure, SessionId, Settings};

use crate::engine::session::Session;
use crate::host::daemon::Daemon;
use crate::io::environment::Environment;
use crate::io::failure::storage;

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Look at sessions, their changes and what was sent.
    Read,
    /// Prompt, steer, stop, answer, undo and commit, within the rules that hold.
    Work,
    /// Change those rules, the config, keys and servers, grant full access, and name an environment or a binary.
    Administer,
}

#[derive(Clone, derive_more::Deref)]
pub struct Caller {
    #[deref]
    pub daemon: Arc<Daemon>,
    /// It names the caller in the daemon's log and in a refusal.
    pub identity: Arc<str>,
    pub scope: Scope,
    pub env: Environment,
}

impl Caller {
    /// Only the home's owner can open the local socket. They have every right, and bring their environment in `hello`.
    pub fn local(daemon: Arc<Daemon>) -> Self {
        Self { daemon, identity: "local".into(), scope: Scope::Administer, env: Environment::default() }
    }

    /// `action` completes the sentence "The caller may not".
    pub fn require(&self, scope: Scope, action: &str) -> Result<(), Failure> {
        if self.scope >= scope {
            return Ok(());
        }
        let message = format!("The caller \"{}\" may not {action}. Do it at the computer itself.", self.identity);
        Err(Failure::new(ErrorCode::InvalidRequest, message))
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
