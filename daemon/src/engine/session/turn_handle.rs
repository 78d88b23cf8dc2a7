//! A turn's way to change its session. Once the turn has ended nothing gets through this handle, so a thread that comes
//! back from a stalled disk cannot add to a later turn's conversation.

use std::sync::Arc;

use futures_util::FutureExt;
use harness_api::{ErrorCode, EventBody, Failure, TurnOptions};
use serde::{Deserialize, Serialize};
use session_store::record::{AnsweredBy, Body, ToolResult};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Live, Session, Update, Writer};
use crate::io::environment::Environment;
use crate::model::context::Conversation;

/// What a turn takes from the client that asked for it. It is never written to disk, but a daemon hands it to its
/// successor, which may be a later version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnRequest {
    pub env: Environment,
    pub options: TurnOptions,
    /// Whether the turn is only to compact the history.
    pub compact: bool,
}

#[derive(Clone)]
pub struct TurnHandle {
    pub session: Arc<Session>,
    pub request: TurnRequest,
    /// It fires when somebody stops the turn.
    pub cancel: CancellationToken,
    pub(super) ended: CancellationToken,
}

/// A reload waits for the turn while this lives, but not past the turn's end.
pub struct Working {
    /// It fires when a reload has waited long enough, and the work must give up.
    pub hurry: CancellationToken,
    _done: DropGuard,
}

impl TurnHandle {
    pub(super) fn new(session: Arc<Session>, request: TurnRequest) -> Self {
        Self { session, request, cancel: CancellationToken::new(), ended: CancellationToken::new() }
    }

    /// Waits out a pause, and then covers one request to the model or one tool call.
    pub async fn begin_work(&self) -> Working {
        let work = self.session.services.lifecycle.begin_work().await;
        let hurry = work.hurry.clone();
        let done = self.ended.child_token();
        // A task holds it, as the turn's own thread may hang.
        tokio::spawn(done.clone().cancelled_owned().map(move |()| drop(work)));
        Working { hurry, _done: done.drop_guard() }
    }

    pub fn record(&self, body: Body) -> Result<(), Failure> {
        self.writer()?.append(vec![body])
    }

    /// Records a call's result, and withdraws any question that the call still has open.
    pub fn finish_call(&self, result: ToolResult) -> Result<(), Failure> {
        let mut writer = self.writer()?;
        let mut bodies = self.session.inspect(|log| log.withdrawing(&result.call, |_| true))?;
        bodies.push(Body::ToolFinished(result));
        writer.append(bodies)
    }

    /// Publishes progress that is not stored.
    pub fn emit(&self, body: EventBody) {
        let event = Live::now(body);
        let mut state = self.session.state.lock();
        if !self.ended.is_cancelled() {
            state.in_flight.note(&event);
            state.publish(Update::Live(Arc::new(event)));
        }
    }

    /// Notes who gives the reply in flight, in case the turn is stopped before its end.
    pub fn note_answerer(&self, by: Option<AnsweredBy>) {
        let mut state = self.session.state.lock();
        if !self.ended.is_cancelled() {
            state.in_flight.answered_by = by;
        }
    }

    /// Brings the conversation up to date with the log.
    pub fn catch_up(&self, conversation: &mut Conversation) -> Result<(), Failure> {
        let unseen = self.writer()?.state().loaded.as_mut().map(|loaded| std::mem::take(&mut loaded.unseen));
        unseen.into_iter().flatten().for_each(|record| conversation.apply(&record));
        Ok(())
    }

    pub(super) fn writer(&self) -> Result<Writer<'_>, Failure> {
        let writer = self.session.writer();
        match self.ended.is_cancelled() {
            true => Err(Failure::new(ErrorCode::Internal, "The turn has already ended.")),
            false => Ok(writer),
        }
    }
}
