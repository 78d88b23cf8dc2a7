//! Beginning and ending turns. A session has at most one, and it belongs to the session, not to whoever asked for it.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure, TurnOptions};
use provider_core::Choice;
use serde::{Deserialize, Serialize};
use session_store::record::{Body, TurnError, TurnStatus};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Destination, Session, State, Update};
use crate::engine::turn::{self, Outcome};
use crate::host::daemon::News;
use crate::host::wire;
use crate::io::environment::Environment;
use crate::io::failure::blocking;
use crate::io::idle::Awake;

/// What a turn takes from the client that asked for it. It lives in memory only.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief {
    pub env: Environment,
    pub options: TurnOptions,
    /// The turn is only to compact the history.
    pub compact: bool,
}

pub(super) struct Running {
    pub brief: Brief,
    cancel: CancellationToken,
    /// How the turn ends if `cancel` has fired.
    pub stopped_as: TurnStatus,
    ended: CancellationToken,
    _awake: Awake,
}

impl Session {
    /// Stops the running turn, if any, and waits for its end.
    pub async fn stop_turn(&self, status: TurnStatus) {
        self.stop_turn_with(None, status).await;
    }

    /// The same, but a turn that has not taken `prompt` is left alone.
    pub async fn stop_turn_with(&self, prompt: Option<&String>, status: TurnStatus) {
        let ended = {
            let mut state = self.state.lock();
            let tally = state.memory().ok().and_then(|memory| memory.turn.as_ref());
            let is_meant = prompt.is_none_or(|id| tally.is_some_and(|tally| tally.prompts.contains(id)));
            state.turn.as_mut().filter(|_| is_meant).map(|turn| {
                turn.stopped_as = status;
                turn.cancel.cancel();
                turn.ended.clone()
            })
        };
        if let Some(ended) = ended {
            ended.cancelled().await;
        }
    }

    /// Waits for the end of the running turn, if any.
    pub async fn turn_ended(&self) {
        let ended = self.state.lock().turn.as_ref().map(|turn| turn.ended.clone());
        if let Some(ended) = ended {
            ended.cancelled().await;
        }
    }

    /// Closes a turn that an earlier daemon left open, so that readers see how it ended.
    pub async fn recover(self: &Arc<Self>) -> Result<(), Failure> {
        let session = self.clone();
        let glance = blocking(move || session.glance()).await?;
        if glance.running || glance.summary.open_turn.is_none() {
            return Ok(());
        }
        let _command = self.commands.lock().await;
        self.load().await?;
        self.close_abandoned(&mut self.state.lock(), TurnStatus::Interrupted)
    }

    /// Takes up the turn that this daemon's predecessor handed over. The caller must then [`Self::drive`] it.
    pub(super) async fn adopt(self: &Arc<Self>, brief: Brief) -> Result<(), Failure> {
        let _command = self.commands.lock().await;
        self.load().await?;
        let mut state = self.state.lock();
        if state.memory()?.turn.is_some() {
            state.turn = Some(self.running(brief));
        }
        Ok(())
    }

    pub(super) fn close_abandoned(&self, state: &mut State, status: TurnStatus) -> Result<(), Failure> {
        let closing = state.memory()?.closing(status, None);
        if state.turn.is_some() || closing.is_empty() { Ok(()) } else { self.append(state, closing) }
    }

    /// Opens a turn with the records in `opening`. The caller must then [`Self::drive`] it.
    pub(super) fn begin(&self, state: &mut State, brief: Brief, opening: Option<Body>) -> Result<(), Failure> {
        self.require_idle(state)?;
        self.require_not_closing()?;
        self.require_folder()?;
        let memory = state.memory()?;
        let routing = self.glance_at(state)?.summary.routing;
        let destination = Destination::find(&self.daemon.config.get()?.profiles, &memory.settings, &routing)?;
        let mode = match &opening {
            Some(Body::User(prompt)) => memory.waiting.mode_of(&prompt.id, memory.settings.mode),
            _ => memory.settings.mode,
        };
        let mut bodies = memory.closing(TurnStatus::Interrupted, None);
        let route = destination.record(&routing);
        let Choice { profile, model } = destination.choice;
        bodies.push(Body::TurnStarted { profile: profile.name.clone(), model, mode });
        bodies.extend(opening);
        bodies.extend(route);
        if mode != memory.settings.mode {
            let name = serde_json::json!(mode);
            bodies
                .push(Body::Warning { text: format!("This message runs in the mode {name}, in which it was queued.") });
        }
        let stale = self.daemon.config.problem().map(|problem| format!("The last good config is in use. {problem}"));
        bodies.extend(stale.map(|text| Body::Warning { text }));
        state.turn = Some(self.running(brief));
        self.append(state, bodies).inspect_err(|_| state.turn = None)
    }

    pub(super) fn require_idle(&self, state: &State) -> Result<(), Failure> {
        match state.turn {
            Some(_) => Err(Failure::new(ErrorCode::Busy, "A turn is running in this session. Stop it or let it end.")),
            None => Ok(()),
        }
    }

    /// Runs the open turn in the background, and after it those of the queue. It begins while its prompt
    /// is being synced, and fails with what is sent to the result. No call with effects can run before that is known.
    pub(super) fn drive(self: &Arc<Self>) -> mpsc::Sender<Failure> {
        let (session, (fail, mut unsynced)) = (self.clone(), mpsc::channel(1));
        tokio::spawn(async move {
            loop {
                let Some((brief, cancel, mut conversation)) = session.state.lock().lend() else { return };
                let outcome = tokio::select! {
                    outcome = turn::run(&session, &brief, &cancel, &mut conversation) => outcome,
                    Some(failure) = unsynced.recv() => Outcome::Failed(failure),
                };
                session.dismiss().await;
                let more = {
                    let mut state = session.state.lock();
                    if let Some(loaded) = &mut state.loaded {
                        loaded.conversation = Some(conversation);
                    }
                    session.end(&mut state, outcome)
                };
                if let Err(failure) = session.sync().await {
                    tracing::warn!(session = %session.id, %failure, "a finished turn is not synced");
                }
                if !more {
                    return session.daemon.sessions.keep_warm(&session);
                }
            }
        });
        fail
    }

    fn running(&self, brief: Brief) -> Running {
        Running {
            brief,
            cancel: CancellationToken::new(),
            stopped_as: TurnStatus::Cancelled,
            ended: CancellationToken::new(),
            _awake: self.daemon.lifecycle.stay_awake(),
        }
    }

    /// Records the turn's end, and says whether a queued prompt has opened another.
    fn end(&self, state: &mut State, outcome: Outcome) -> bool {
        let Some(turn) = state.turn.take() else { return false };
        let _ended = turn.ended.clone().drop_guard();
        let (status, failure) = match outcome {
            Outcome::Completed => (TurnStatus::Completed, None),
            Outcome::Limit => (TurnStatus::Limit, None),
            Outcome::Stopped => (turn.stopped_as, None),
            Outcome::Failed(failure) => (TurnStatus::Failed, Some(failure)),
        };
        tracing::info!(session = %self.id, ?status, code = ?failure.as_ref().map(|failure| failure.code), "turn ended");
        let error = failure.as_ref().map(wire::stored_failure);
        let partial = state.in_flight.partial_reply().filter(|_| failure.is_none()).map(Body::Assistant);
        let closing = state.memory().map(|memory| partial.into_iter().chain(memory.closing(status, error)).collect());
        if let Err(unsaved) = closing.and_then(|closing| self.append(state, closing)) {
            self.end_unsaved(state, wire::stored_failure(&failure.unwrap_or(unsaved)));
            return false;
        }
        if status != TurnStatus::Completed || turn.cancel.is_cancelled() {
            return false;
        }
        self.begin_queued(state, &turn.brief).unwrap_or_else(|failure| {
            let text = format!("The queued message is still waiting: {failure}");
            if let Err(unsaved) = self.append(state, vec![Body::Warning { text }]) {
                tracing::warn!(session = %self.id, %failure, %unsaved, "the queue cannot go on");
            }
            false
        })
    }

    /// Tells the subscribers of an end that the disk refused. The log gets its own as soon as it can be written.
    fn end_unsaved(&self, state: &mut State, error: TurnError) {
        if state.sealed.is_some() {
            return;
        }
        let tally = state.memory().ok().and_then(|memory| memory.turn.clone()).unwrap_or_default();
        state.in_flight = Default::default();
        state.publish(Update::Live(Arc::new(super::Live::now(wire::turn_ended(
            tally.end(TurnStatus::Failed, Some(error)),
        )))));
        self.daemon.announce(News::Session(self.id.clone()));
    }
}

impl State {
    fn lend(&mut self) -> Option<(Brief, CancellationToken, crate::model::context::Conversation)> {
        let turn = self.turn.as_ref()?;
        Some((turn.brief.clone(), turn.cancel.clone(), self.loaded.as_mut()?.conversation.take()?))
    }
}
