//! What a tool is given for one call. Nothing here leads to a session, to the config or to a provider's key.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::registries::Configured;
use futures_util::future::BoxFuture;
use harness_api::Failure;
use session_store::SessionId;
use session_store::record::{Answer, Topic};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Output, Prepared, ToolError, WorkerTask};
use crate::boundary::Effect;
use crate::boundary::permissions::{Boundary, Verdict};
use crate::boundary::proxy::Gate;
use crate::io::egress::{self, Egress, Exit, Request, Response};
use crate::io::environment::Environment;
use crate::io::secrets::Masker;
use crate::workspace::Workspace;
use crate::workspace::journal::{FileWrite, WriteError};
use crate::workspace::restore::Origin;

pub struct Context {
    /// The call's id.
    pub call: String,
    pub cwd: PathBuf,
    /// The client's environment, without the keys of providers.
    pub env: Environment,
    pub workspace: Arc<Workspace>,
    pub boundary: Arc<Boundary>,
    pub masker: Arc<Masker>,
    pub network: Network,
    pub engine: Arc<dyn Engine>,
    /// The bytes that this call's result may take.
    pub cap: usize,
    pub cancel: CancellationToken,
}

/// How a call that is running puts a question to the person.
pub trait Asker {
    /// Whether anybody could answer.
    fn is_attended(&self) -> bool;
    /// Gives None if `over` comes first, and the question is then withdrawn. A reload does not wait meanwhile.
    fn ask_person<'a>(
        &'a self,
        topic: Topic,
        over: BoxFuture<'a, ()>,
    ) -> BoxFuture<'a, Result<Option<Answer>, Failure>>;
}

/// All that a call can ask of the engine that runs it.
pub trait Engine: Asker + Send + Sync {
    /// Gets permission for what nobody could know before the run, such as where a redirect leads. Gives the refusal,
    /// if there is one.
    fn permit(&self, judged: Vec<(Effect, Verdict)>) -> BoxFuture<'_, Result<Option<Output>, Failure>>;
    /// Places a change of this call in the root session's timeline.
    fn origin(&self, label: String) -> Result<Origin, Failure>;
    /// Tells the person, once in a session.
    fn warn(&self, text: String);
    /// Shows what a running call has printed from `offset` on. The text must be masked already.
    fn show_output(&self, offset: u64, text: &str);
    /// What decides on the connections of a command of this call, for as long as that runs.
    fn gate(&self, command: Connecting) -> Arc<dyn Gate>;
    fn prepare_worker(self: Arc<Self>, task: WorkerTask) -> Result<Prepared, ToolError>;
}

/// A command that may make connections.
pub struct Connecting {
    pub line: String,
    /// The same, masked.
    pub shown: String,
    pub configured: Configured,
    /// How long a connection waits for the person's answer.
    pub patience: Duration,
    /// It counts the connections that are waiting for one.
    pub waiting: watch::Sender<usize>,
}

/// The door to the network, for requests that belong in one session's ledger.
pub struct Network {
    egress: Egress,
    pub ledger: SessionId,
}

impl Network {
    pub fn new(egress: Egress, ledger: SessionId) -> Self {
        Self { egress, ledger }
    }

    pub async fn send(&self, request: Request) -> Result<Response, egress::Error> {
        self.egress.send(Request { session: Some(self.ledger.clone()), ..request }).await
    }

    /// See [`Egress::exit`].
    pub fn exit(&self, command: String, env: Environment, proxy: Option<url::Url>) -> Exit {
        self.egress.exit(&self.ledger, command, env, proxy)
    }

    /// See [`Egress::hop`].
    pub async fn hop(&self, request: &mut Request) -> Result<Option<Response>, egress::Error> {
        request.session = Some(self.ledger.clone());
        self.egress.hop(request).await
    }
}

impl Context {
    /// Writes all of the files or none, as one thing to undo. `conflict` words the error for the file at a position,
    /// which is not as expected.
    pub fn write(
        &self,
        tool: &str,
        files: Vec<FileWrite>,
        conflict: impl FnOnce(usize) -> ToolError,
    ) -> Result<(), ToolError> {
        let warning =
            self.workspace.points.edit(self.engine.origin(tool.into())?, files).map_err(|error| match error {
                WriteError::Conflict(position) => conflict(position),
                other => ToolError::new(other.to_string()),
            })?;
        warning.into_iter().for_each(|text| self.engine.warn(text));
        Ok(())
    }
}
