//! What a tool is: a typed input, an effect that is declared before anything happens, and a run.

use std::path::PathBuf;
use std::sync::Arc;

use base::config::Config;
use futures_util::future::BoxFuture;
use harness_api::Failure;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use session_store::Blobs;
use session_store::record::{Image, Seen, Sources, ToolStatus, View};
use tokio_util::sync::CancellationToken;

use super::Toolbox;
use crate::boundary::Effect;
use crate::boundary::permissions::Boundary;
use crate::engine::session::{Brief, Session};
use crate::io::environment::Environment;
use crate::io::secrets::Masker;
use crate::model::provider::Model;
use crate::workspace::Workspace;
use crate::workspace::git::Withheld;
use crate::workspace::journal::{Change, WriteError};
use crate::workspace::restore::Origin;

pub trait Tool {
    /// Gives the model its schema too. The doc comments of its fields are sent with every request: keep them short.
    type Input: DeserializeOwned + JsonSchema;
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// Whether its calls may run side by side.
    const CHANGES_NOTHING: bool;

    /// Works out what the call would do. It may block and read, but changes nothing, and its errors tell nothing of
    /// a file that the model may not read.
    fn prepare(input: Self::Input, context: Arc<Context>) -> Result<Prepared, ToolError>;
}

pub struct Prepared {
    pub effect: Effect,
    /// Polled only once the effect is permitted. Ends soon after the context's `cancel`.
    pub run: BoxFuture<'static, Result<Output, ToolError>>,
}

impl Prepared {
    /// A call whose work may be dropped at any point.
    pub fn cancellable(
        effect: Effect,
        cancel: CancellationToken,
        work: impl Future<Output = Result<Output, ToolError>> + Send + 'static,
    ) -> Self {
        let run = async move { cancel.run_until_cancelled(work).await.unwrap_or_else(|| Ok(Output::interrupted())) };
        Self { effect, run: Box::pin(run) }
    }

    /// For another's tool, which can read any file. Its result loses the lines that only denied files have.
    pub fn without_denied_lines(self, context: Arc<Context>) -> Self {
        let Self { effect, run } = self;
        let run = async move {
            let filter = Withheld::filter_for_tool(&context).await.map_err(|failure| ToolError(failure.message))?;
            match run.await {
                Ok(output) => Ok(Output { text: filter.apply(output.text), ..output }),
                Err(ToolError(text)) => Err(ToolError(filter.apply(text))),
            }
        };
        Self { effect, run: Box::pin(run) }
    }

    /// A call whose work blocks, and so gets a thread.
    pub fn blocking(effect: Effect, work: impl FnOnce() -> Result<Output, ToolError> + Send + 'static) -> Self {
        let run = async { tokio::task::spawn_blocking(work).await.map_err(|error| ToolError::new(error.to_string()))? };
        Self { effect, run: Box::pin(run) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub status: ToolStatus,
    /// For the model. The pipeline masks and caps it; a tool that cuts text must mask it first.
    pub text: String,
    /// For the screen, already masked.
    pub view: Option<View>,
    pub images: Vec<Image>,
    pub seen: Vec<Seen>,
    pub sources: Sources,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn interrupted() -> Self {
        Self { status: ToolStatus::Interrupted, ..Self::text("Interrupted.") }
    }
}

/// Why a call failed, in words for the model: the cause and the next step. It never ends the turn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub String);

impl ToolError {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// Takes the offset and the text of what a running call has printed, already masked.
pub type Live = Box<dyn Fn(u64, &str) + Send + Sync>;

/// All that one call may use.
pub struct Context {
    pub session: Arc<Session>,
    /// Its environment has the keys.
    pub brief: Brief,
    pub config: Arc<Config>,
    pub model: Model,
    pub call: String,
    /// Those that this session may call.
    pub tools: Toolbox,
    /// The seq of the first record of the root session's turn.
    pub turn: u64,
    pub cwd: PathBuf,
    /// Without provider keys.
    pub env: Environment,
    pub workspace: Arc<Workspace>,
    pub boundary: Arc<Boundary>,
    pub masker: Arc<Masker>,
    pub blobs: Blobs,
    /// The bytes that this call's result may take.
    pub cap: usize,
    pub cancel: CancellationToken,
    pub live: Live,
}

impl Context {
    /// Places a change of this call in the root session's timeline.
    pub fn origin(&self, label: String) -> Result<Origin, Failure> {
        let seq = self.session.root().recall(|memory| memory.last_seq)?;
        Ok(Origin { turn: self.turn, seq, call: Some(self.call.clone()), label })
    }

    /// Writes a file so that it can be undone. `conflict` words the error for a file that is not as expected. May block.
    pub fn write(&self, tool: &str, change: Change, conflict: impl FnOnce() -> ToolError) -> Result<(), ToolError> {
        let origin = self.origin(tool.into()).map_err(|failure| ToolError::new(failure.message))?;
        let warning = self.workspace.points.edit(origin, change).map_err(|error| match error {
            WriteError::Conflict => conflict(),
            other => ToolError::new(other.to_string()),
        })?;
        if let Some(Err(failure)) = warning.map(|text| self.session.warn_once(text)) {
            tracing::warn!(%failure, "a warning is not recorded");
        }
        Ok(())
    }
}
