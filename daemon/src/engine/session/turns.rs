//! The life of a turn. A session has at most one, and the turn belongs to the session, not to whoever asked for it.
//!
//! A turn begins when its first records are written. It then runs on a thread of its own, which also records its end
//! and begins the next queued turn. If that thread panics, or hangs on the disk after the turn was stopped, a second
//! thread records the end instead.

use std::sync::Arc;
use std::time::Duration;

use base::config::Config;
use futures_util::future::BoxFuture;
use harness_api::{ErrorCode, Failure};
use provider_core::Choice;
use session_store::record::{Body, TurnStatus};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Conclusion, Destination, Session, State, TurnHandle, TurnRequest, Update, Writer};
use crate::engine::services::Notice;
use crate::io::failure;
use crate::io::idle::Awake;
use crate::io::threads::on_own_thread;
use crate::model::context::Conversation;

/// How long a stopped turn has to end by itself. It is more than a stopped tool has, and less than a stopping daemon waits.
const STOP_LIMIT: Duration = Duration::from_secs(7);

/// Takes an open turn to its end. Sessions are given this, as the loop depends on them.
pub type TurnLoop =
    Box<dyn for<'a> Fn(&'a TurnHandle, &'a mut Conversation) -> BoxFuture<'a, Result<Outcome, Failure>> + Send + Sync>;

pub enum Outcome {
    Completed(Conclusion),
    /// It reached `max_steps`, or with a reason its limit on cost.
    Limit(Option<Failure>),
    Stopped,
    Failed(Failure),
}

/// What the session knows of its running turn. The turn ends when this is dropped.
pub(super) struct Running {
    pub request: TurnRequest,
    cancel: CancellationToken,
    /// The turn ends in this way if `cancel` has fired.
    pub stopped_as: TurnStatus,
    /// This is why it was stopped, if no client stopped it.
    failure: Option<Failure>,
    /// It is false once the turn has begun to stop its workers.
    pub takes_workers: bool,
    ended: DropGuard,
    _daemon_awake: Awake,
    _session_in_use: Awake,
}

impl TurnHandle {
    /// Stops the turn with an error, unless it has ended.
    pub(super) fn fail(&self, failure: &Failure) {
        if let Some(running) = self.session.state.lock().turn.as_mut().filter(|_| !self.ended.is_cancelled()) {
            running.failure = Some(failure.clone());
            running.cancel.cancel();
        }
    }

    /// Runs the turn in the background.
    pub(super) fn spawn(&self) {
        let turn = self.clone();
        tokio::spawn(async move {
            let hung = async {
                turn.cancel.cancelled().await;
                tokio::time::sleep(STOP_LIMIT).await;
            };
            let outcome = tokio::select! {
                ran = on_own_thread(turn.clone().run()) => match ran {
                    Ok(()) => return,
                    Err(panic) => Outcome::Failed(panic),
                },
                () = hung => Outcome::Stopped,
            };
            on_own_thread(turn.abandon(outcome)).await.ok();
        });
    }

    async fn run(self) {
        let session = &self.session;
        let conversation = session.state.lock().loaded.as_mut().and_then(|loaded| loaded.conversation.take());
        let Some(mut conversation) = conversation else { return self.abandon(Outcome::Stopped).await };
        let outcome = (session.sessions.turn_loop)(&self, &mut conversation).await.unwrap_or_else(Outcome::Failed);
        self.stop_workers().await;
        session.settle_jobs();
        // Only a turn that has a successor waits for a look at the project.
        let goes_on =
            matches!(outcome, Outcome::Completed(_)) && session.inspect(|log| !log.waiting.is_empty()) == Ok(true);
        let config = if goes_on { session.check_ready() } else { session.services.config.get() };
        let Ok(mut writer) = self.writer() else { return };
        if let Some(loaded) = &mut writer.state().loaded {
            loaded.conversation = Some(conversation);
        }
        if writer.end_turn(outcome) && !self.cancel.is_cancelled() {
            session.advance_queue(&mut writer, config, &self.request);
        }
        drop(writer);
        self.clean_up();
    }

    /// Ends the turn without its thread, and without touching the project.
    async fn abandon(self, outcome: Outcome) {
        self.cancel.cancel();
        self.stop_workers().await;
        let Ok(mut writer) = self.writer() else { return };
        writer.end_turn(outcome);
        // The thread still has the conversation.
        if writer.read_log().is_err() {
            writer.state().loaded = None;
        }
        drop(writer);
        self.clean_up();
    }

    fn clean_up(&self) {
        if let Err(failure) = self.session.sync() {
            tracing::warn!(session = %self.session.id, %failure, "a finished turn is not synced");
        }
        if self.session.parent.is_none() {
            self.session.workspace.host_answers.keep_only_allowed();
            self.session.workspace.enclosure.release();
        }
        self.session.sessions.keep_warm(&self.session);
    }

    /// Makes this the running turn of its session, whose state is given.
    fn mark_running(&self, state: &mut State) {
        state.turn = Some(Running {
            request: self.request.clone(),
            cancel: self.cancel.clone(),
            stopped_as: TurnStatus::Cancelled,
            failure: None,
            takes_workers: true,
            ended: self.ended.clone().drop_guard(),
            _daemon_awake: self.session.services.lifecycle.stay_awake(),
            _session_in_use: state.users.add(),
        });
    }
}

impl Session {
    /// Stops the running turn, if there is one, and waits for its end. With `prompt`, a turn that has not taken that
    /// prompt is left alone.
    pub async fn stop_turn(&self, status: TurnStatus, prompt: Option<&String>) {
        let stop = || {
            let mut state = self.state.lock();
            let stats = state.log_state().ok().and_then(|log| log.turn.as_ref());
            let is_meant = prompt.is_none_or(|id| stats.is_some_and(|stats| stats.prompts.contains(id)));
            let running = state.turn.as_mut().filter(|_| is_meant)?;
            running.stopped_as = status;
            running.cancel.cancel();
            Some(running.ended.token().clone())
        };
        // Whoever holds the writer may be about to begin a turn, such as the next one of the queue.
        let after_writer = || {
            let _writer = self.writer();
            stop()
        };
        if let Some(ended) = stop().or_else(after_writer) {
            ended.cancelled().await;
        }
    }

    /// Waits for the end of the running turn, if there is one.
    pub async fn turn_ended(&self) {
        let Some(ended) = self.state.lock().turn.as_ref().map(|running| running.ended.token().clone()) else { return };
        ended.cancelled().await;
    }

    /// Closes a turn and the questions that an earlier daemon left open, so that readers see how they ended.
    pub async fn recover(self: &Arc<Self>) -> Result<(), Failure> {
        self.writer().withdraw_abandoned()?;
        let status = self.status()?;
        if status.running || status.summary.open_turn.is_none() {
            return Ok(());
        }
        let _command = self.commands.lock().await;
        self.load()?;
        self.writer().close_abandoned(TurnStatus::Interrupted)
    }

    /// Takes up the turn that this daemon's predecessor handed over, before any client can call. The caller spawns it.
    pub(super) fn adopt(self: &Arc<Self>, request: TurnRequest) -> Result<Option<TurnHandle>, Failure> {
        let mut writer = self.writer();
        writer.read_log()?;
        writer.withdraw_abandoned()?;
        let turn = self.inspect(|log| log.turn.is_some())?.then(|| TurnHandle::new(self.clone(), request));
        if let Some(turn) = &turn {
            turn.mark_running(&mut writer.state());
        }
        Ok(turn)
    }

    /// Makes the checks that look at the project, which must not be made under the writer. [`Self::begin`] takes the result.
    pub fn check_ready(&self) -> Result<Arc<Config>, Failure> {
        self.require_folder()?;
        self.services.config.get()
    }

    /// Opens a turn with the record in `opening`, and spawns it.
    pub(super) fn begin(
        self: &Arc<Self>,
        writer: &mut Writer<'_>,
        config: Result<Arc<Config>, Failure>,
        request: TurnRequest,
        opening: Option<Body>,
    ) -> Result<TurnHandle, Failure> {
        writer.require_idle()?;
        self.require_not_closing()?;
        self.require_waiting_parent()?;
        let summary = writer.status()?.summary;
        let destination = Destination::find(&config?.profiles, &summary.settings, &summary.routing)?;
        let mode = self.inspect(|log| match &opening {
            Some(Body::User(prompt)) => log.waiting.mode_of(&prompt.id, log.settings.mode),
            _ => log.settings.mode,
        })?;
        let mut bodies = self.inspect(|log| log.closing(TurnStatus::Interrupted, None, Conclusion::default()))?;
        let route = destination.record(&summary.routing);
        let Choice { profile, model } = destination.choice;
        bodies.push(Body::TurnStarted { profile: profile.name.clone(), model, mode });
        bodies.extend(opening);
        bodies.extend(route);
        if mode != summary.settings.mode {
            let text = format!("This message runs in the mode {}, in which it was queued.", serde_json::json!(mode));
            bodies.push(Body::Warning { text });
        }
        if let Some(problem) = self.services.config.problem() {
            bodies.push(Body::Warning { text: format!("The last good config is in use. {problem}") });
        }
        let turn = TurnHandle::new(self.clone(), request);
        writer.append_and(bodies, |state| {
            turn.mark_running(state);
            state.holds.paused_after = None;
            turn.spawn();
        })?;
        Ok(turn)
    }
}

impl Writer<'_> {
    pub fn require_idle(&self) -> Result<(), Failure> {
        match self.state().turn {
            Some(_) => Err(Failure::new(ErrorCode::Busy, "A turn is running in this session. Stop it or let it end.")),
            None => Ok(()),
        }
    }

    /// Closes a turn that is open in the log although it does not run.
    pub fn close_abandoned(&mut self, status: TurnStatus) -> Result<(), Failure> {
        if self.state().turn.is_some() {
            return Ok(());
        }
        self.append(self.session.inspect(|log| log.closing(status, None, Conclusion::default()))?)
    }

    /// Records the running turn's end, and says whether the turn is now on record as completed.
    fn end_turn(&mut self, outcome: Outcome) -> bool {
        let session = self.session;
        let running = self.state().turn.as_ref().map(|running| (running.stopped_as, running.failure.clone()));
        let Some((stopped_as, stopped_by)) = running else { return false };
        let outcome = stopped_by.map_or(outcome, Outcome::Failed);
        let conclusion = if let Outcome::Completed(it) = &outcome { it.clone() } else { Conclusion::default() };
        let (status, failure) = match outcome {
            Outcome::Completed(_) => (TurnStatus::Completed, None),
            Outcome::Limit(reason) => (TurnStatus::Limit, reason),
            Outcome::Stopped => (stopped_as, None),
            Outcome::Failed(failure) => (TurnStatus::Failed, Some(failure)),
        };
        tracing::info!(session = %session.id, ?status, code = ?failure.as_ref().map(|it| it.code), "turn ended");
        let partial = self.state().in_flight.partial_reply().filter(|_| failure.is_none()).map(Body::Assistant);
        let closing = session.inspect(|log| log.closing(status, failure.as_ref().map(failure::stored), conclusion));
        let closing = closing.map(|closing| partial.into_iter().chain(closing).collect());
        let saved = closing.and_then(|closing| self.append_and(closing, |state| state.turn = None));
        let Err(unsaved) = saved else { return status == TurnStatus::Completed };
        // The subscribers hear of the end now, and the log gets one as soon as it can be written.
        let mut state = self.state();
        if state.turn.take().is_some() && state.sealed.is_none() {
            let stats = state.log_state().ok().and_then(|log| log.turn.clone()).unwrap_or_default();
            let end = stats.end(TurnStatus::Failed, Some(failure::stored(&failure.unwrap_or(unsaved))));
            state.in_flight = Default::default();
            state.publish(Update::UnsavedEnd(Arc::new(end)));
            session.services.announce(Notice::Session(session.id.clone()));
        }
        false
    }
}
