//! The harness API's server side: it reads JSON-RPC from a connection and calls the daemon with typed values.
//! A connection only asks and listens; nothing that the daemon does depends on it staying.

mod agents;
mod auth;
mod cloud;
mod config;
mod connection;
mod daemon;
mod egress;
mod export;
mod frame;
mod history;
mod jobs;
mod local;
mod mcp;
mod project;
mod prompts;
mod providers;
mod restore;
mod routes;
mod rules;
mod sessions;
mod subscription;
mod telemetry;

use std::sync::Arc;

use harness_api::Failure;

pub use self::connection::{Closing, serve};
use crate::engine::session::Session;
use crate::host::daemon::Daemon;
use crate::io::environment::Environment;
use crate::io::failure::{blocking, storage};

/// The most entries in any page.
const PAGE_MOST: u32 = 1000;

/// What a method's handler knows of whoever called it.
#[derive(Clone)]
pub struct Caller {
    pub daemon: Arc<Daemon>,
    pub env: Environment,
}

impl Caller {
    /// Resolves an id, or a prefix of one.
    pub fn session_id(&self, id: &harness_api::SessionId) -> Result<session_store::SessionId, Failure> {
        self.daemon.store.resolve(&id.0).map_err(storage)
    }

    async fn session(&self, id: &harness_api::SessionId) -> Result<Arc<Session>, Failure> {
        let (caller, id) = (self.clone(), id.clone());
        blocking(move || caller.daemon.sessions.open(&caller.session_id(&id)?)).await
    }

    /// A session to steer or change, which a worker is not.
    async fn root_session(&self, id: &harness_api::SessionId) -> Result<Arc<Session>, Failure> {
        let session = self.session(id).await?;
        session.require_root().map(|()| session)
    }

    /// A session to read from, with any turn that a crash left open closed first.
    async fn recovered(&self, id: &harness_api::SessionId) -> Result<Arc<Session>, Failure> {
        let session = self.session(id).await?;
        // A home that cannot be written can still be read.
        if let Err(failure) = session.recover().await {
            tracing::warn!(session = %session.id, %failure, "an interrupted turn stays open");
        }
        Ok(session)
    }
}

fn page_size(asked: Option<u32>, usual: u32) -> usize {
    asked.unwrap_or(usual).clamp(1, PAGE_MOST) as usize
}
