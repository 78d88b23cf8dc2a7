//! What a tool is: a typed input, an effect that is declared before anything happens, and a run.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_api::Failure;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use session_store::record::{Access, Answer, Image, Seen, Sources, ToolStatus, Topic, View};
use tokio_util::sync::CancellationToken;

use super::Context;
use crate::boundary::Effect;
use crate::workspace::git::Withheld;

/// A tool holds whatever it alone needs, such as a key, so that the context can stay the same for all.
pub trait Tool: Send + Sync {
    /// Gives the model its schema too. The doc comments of its fields are sent with every request: keep them short.
    type Input: DeserializeOwned + JsonSchema;
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// Whether its calls may run side by side.
    const CHANGES_NOTHING: bool;

    /// Works out what the call would do. It may block and read, but changes nothing, and its errors tell nothing of
    /// a file that the model may not read.
    fn prepare(&self, input: Self::Input, context: Arc<Context>) -> Result<Prepared, ToolError>;
}

pub struct Prepared {
    pub effect: Effect,
    /// It is polled only once the effect is permitted, on a thread of its own, so it may block. It should end soon after
    /// the context's `cancel`.
    pub run: BoxFuture<'static, Result<Output, ToolError>>,
    /// If the person answers this, the answer gives the result and `run` is dropped.
    pub asking: Option<Asking>,
}

/// A question that a call puts to the person.
pub struct Asking {
    pub topic: Topic,
    pub result: Box<dyn FnOnce(Answer) -> Output + Send>,
}

impl Prepared {
    pub fn new(effect: Effect, run: impl Future<Output = Result<Output, ToolError>> + Send + 'static) -> Self {
        Self { effect, run: Box::pin(run), asking: None }
    }

    /// `unasked` is the result where nobody can answer.
    pub fn asking(topic: Topic, unasked: Output, result: impl FnOnce(Answer) -> Output + Send + 'static) -> Self {
        let asking = Some(Asking { topic, result: Box::new(result) });
        Self { asking, ..Self::new(Effect::None, async { Ok(unasked) }) }
    }

    /// A call whose work may be dropped at any point.
    pub fn cancellable(
        effect: Effect,
        cancel: CancellationToken,
        work: impl Future<Output = Result<Output, ToolError>> + Send + 'static,
    ) -> Self {
        Self::new(effect, async move { cancel.run_until_cancelled(work).await.unwrap_or(Ok(Output::interrupted())) })
    }

    /// For another's tool, which sees as much as a command outside the sandbox. Its result loses the lines that only
    /// denied files have.
    pub fn without_denied_lines(self, context: Arc<Context>) -> Self {
        let Self { effect, run, .. } = self;
        Self::new(effect, async move {
            let filter =
                Withheld::prepare("", Access::Full, &context.boundary, &context.env, &context.workspace).await?.filter;
            match run.await {
                Ok(output) => Ok(Output { text: filter.apply(output.text), ..output }),
                Err(ToolError(text)) => Err(ToolError(filter.apply(text))),
            }
        })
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

    pub fn error(message: impl ToString) -> Self {
        Self { status: ToolStatus::Error, ..Self::text(message.to_string()) }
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

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        Self(failure.message)
    }
}
