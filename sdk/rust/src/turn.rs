//! One prompt, followed from its acknowledgement to the end of the turn that answers it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use harness_api::{
    AnswerApproval, Approval, Cancel, ErrorCode, Event, EventBody, Failure, Prompt, Resume, SessionId, Subject,
    TurnOptions, TurnStatus, Usage, WithdrawQueued,
};
use serde::Serialize;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::message::Approver;
use crate::{Answer, Client, Error, Session, Subscription};

/// The turn runs in the daemon, whether or not this is polled or dropped.
pub struct Turn {
    client: Client,
    events: Subscription,
    prompt: String,
    options: TurnOptions,
    stage: Stage,
    /// The events that have arrived and are not yet given out.
    pending: VecDeque<Event>,
    outcome: Outcome,
    /// The output limit cut the latest reply short, so the next one continues it.
    cut: bool,
    approver: Option<Approver>,
    asking: JoinSet<Result<bool, Error>>,
    /// By the approval's id.
    questions: HashMap<String, AbortHandle>,
    /// The questions that are open while the turn waits to run. A job's outlasts the turn that it came in.
    earlier: Vec<Approval>,
    timer: Option<Timer>,
    /// Keeps its tools on offer.
    _session: Option<Session>,
}

/// Stops the turn at its time-out, whether or not the turn is being polled.
struct Timer {
    deadline: Instant,
    _stopping: AbortOnDropHandle<()>,
}

#[derive(PartialEq)]
enum Stage {
    Queued,
    /// The turn before it did not complete, which pauses the queue.
    Stalled,
    Running,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    pub session: SessionId,
    pub status: TurnStatus,
    /// The model's answer, as a rule its last reply. With `output` it is the text of that.
    pub text: String,
    /// The answer, if the turn had an output schema and completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<serde_json::Value>,
    pub error: Option<Failure>,
    pub usage: Usage,
    pub changed_files: Vec<String>,
    pub refusals: Vec<String>,
}

impl Turn {
    pub(crate) async fn start(client: Client, mut prompt: Prompt) -> Result<Self, Error> {
        // JSON would carry these as null, which sets no limit.
        if prompt.options.max_cost.is_some_and(|usd| !usd.is_finite()) {
            return Err(Failure::new(ErrorCode::InvalidParams, "max_cost must be a finite number of dollars.").into());
        }
        if prompt.id.is_empty() {
            prompt.id = format!("{:032x}", fastrand::u128(..));
        }
        let session = prompt.session.clone();
        let id = prompt.id.clone();
        let options = prompt.options.clone();
        let accepted = client.call(prompt).await?;
        let events = client.subscribe(session, Some(accepted.after)).await?;
        let outcome = Outcome {
            session: events.state().info.id.clone(),
            status: TurnStatus::Cancelled,
            text: String::new(),
            output: None,
            error: None,
            usage: Usage { cost_usd: Some(0.0), ..Usage::default() },
            changed_files: Vec::new(),
            refusals: Vec::new(),
        };
        Ok(Self {
            client,
            earlier: events.state().approvals.clone(),
            events,
            prompt: id,
            options,
            stage: Stage::Queued,
            pending: VecDeque::new(),
            outcome,
            cut: false,
            approver: None,
            asking: JoinSet::new(),
            questions: HashMap::new(),
            timer: None,
            _session: None,
        })
    }

    pub(crate) fn belonging_to(self, session: Session, approver: Option<Approver>) -> Self {
        Self { approver, _session: Some(session), ..self }
    }

    pub(crate) fn stopping_after(self, timeout: Option<Duration>) -> Self {
        let Some(deadline) = timeout.and_then(|span| Instant::now().checked_add(span)) else { return self };
        let client = self.client.clone();
        let session = self.session().clone();
        let prompt = self.prompt.clone();
        let stopping = tokio::spawn(async move {
            tokio::time::sleep_until(deadline).await;
            // A daemon that cannot be reached fails the wait for the turn's events too, which reports it.
            stop(&client, session, prompt, true).await.ok();
        });
        Self { timer: Some(Timer { deadline, _stopping: AbortOnDropHandle::new(stopping) }), ..self }
    }

    pub fn session(&self) -> &SessionId {
        &self.outcome.session
    }

    /// The turn's next event, or None after its last. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Option<Event>, Error> {
        while matches!(self.stage, Stage::Queued | Stage::Stalled)
            || self.stage == Stage::Running && self.pending.is_empty()
        {
            if self.stage == Stage::Stalled {
                let resume =
                    Resume { session: self.session().clone(), keep_queue: false, options: self.options.clone() };
                unless(ErrorCode::Busy, self.client.call(resume).await)?;
                self.stage = Stage::Queued;
            }
            tokio::select! {
                event = self.events.next() => self.note(event?),
                Some(asked) = self.asking.join_next() => match asked.map_err(|error| error.try_into_panic()) {
                    Ok(answered) => drop(answered?),
                    Err(Ok(panic)) => {
                        // Nobody would ever answer.
                        self.cancel().await?;
                        std::panic::resume_unwind(panic);
                    }
                    Err(Err(_closed)) => {}
                },
            }
        }
        Ok(self.pending.pop_front())
    }

    /// Stops the turn, or withdraws the prompt if it still waits behind another. The events go on to the end.
    pub async fn cancel(&mut self) -> Result<(), Error> {
        if self.stage == Stage::Ended {
            return Ok(());
        }
        stop(&self.client, self.session().clone(), self.prompt.clone(), self.stage != Stage::Running).await
    }

    /// Waits for the end, passing over the events on the way.
    pub async fn finish(mut self) -> Result<Outcome, Error> {
        while self.next().await?.is_some() {}
        Ok(self.outcome)
    }

    fn ask(&mut self, approval: &Approval) {
        let Some(approver) = self.approver.clone().filter(|_| !self.questions.contains_key(&approval.id)) else {
            return;
        };
        let client = self.client.clone();
        let session = self.session().clone();
        let question = approval.clone();
        let asking = self.asking.spawn(async move {
            let approval = question.id.clone();
            let answer = approver(question).await;
            send_answer(&client, session, approval, answer).await
        });
        self.questions.insert(approval.id.clone(), asking);
    }

    fn end(&mut self) {
        self.stage = Stage::Ended;
        self.asking.abort_all();
        let timed_out = self.timer.take().is_some_and(|timer| timer.deadline <= Instant::now());
        if timed_out && self.outcome.status == TurnStatus::Cancelled {
            self.outcome.status = TurnStatus::Limit;
        }
    }

    fn note(&mut self, event: Event) {
        if self.stage == Stage::Running {
            self.note_own(&event.body);
            self.pending.push_back(event);
        } else {
            self.note_while_queued(event);
        }
    }

    fn note_own(&mut self, event: &EventBody) {
        let outcome = &mut self.outcome;
        match event {
            EventBody::AssistantMessage { text, cut, .. } => {
                if !std::mem::replace(&mut self.cut, *cut) {
                    outcome.text.clear();
                }
                outcome.text.push_str(text);
            }
            EventBody::TurnEnded { status, error, usage, changed_files, refusals, answer, output } => {
                outcome.status = *status;
                outcome.error.clone_from(error);
                outcome.usage = *usage;
                outcome.changed_files.clone_from(changed_files);
                outcome.refusals.clone_from(refusals);
                if let Some(text) = output.as_ref().or(answer.as_ref()) {
                    outcome.text.clone_from(text);
                }
                outcome.output = output.as_ref().and_then(|json| serde_json::from_str(json).ok());
                self.end();
            }
            EventBody::ApprovalRequested { approval } => self.ask(approval),
            EventBody::ApprovalResolved { approval, .. } => {
                if let Some(question) = self.questions.remove(approval) {
                    question.abort();
                }
            }
            _ => {}
        }
    }

    /// Passes over the events of earlier turns. A turn's start is held until its message shows whose it is.
    fn note_while_queued(&mut self, event: Event) {
        match &event.body {
            EventBody::TurnStarted { .. } => self.pending = [event].into(),
            EventBody::UserMessage { id, .. } if *id == self.prompt => {
                self.stage = Stage::Running;
                for open in std::mem::take(&mut self.earlier) {
                    if matches!(open.subject, Subject::Host { .. }) {
                        self.ask(&open);
                    }
                }
                self.pending.push_back(event);
            }
            EventBody::ApprovalRequested { approval } => self.earlier.push(approval.clone()),
            EventBody::ApprovalResolved { approval, .. } => self.earlier.retain(|open| open.id != *approval),
            EventBody::PromptWithdrawn { id } if *id == self.prompt => {
                self.pending = [event].into();
                self.end();
            }
            EventBody::TurnEnded { status, .. } if *status != TurnStatus::Completed => {
                // What was replayed may be older than the state that the prompt was accepted in.
                let waiting = self.events.state().queue.iter().any(|queued| queued.id == self.prompt);
                self.stage = if waiting { Stage::Stalled } else { Stage::Queued };
            }
            _ => {}
        }
    }
}

/// Withdraws the prompt if it still waits, and else cancels the turn that answers it.
async fn stop(client: &Client, session: SessionId, prompt: String, may_wait: bool) -> Result<(), Error> {
    let withdraw = WithdrawQueued { session: session.clone(), id: prompt.clone() };
    if may_wait && unless(ErrorCode::NotFound, client.call(withdraw).await)? {
        return Ok(());
    }
    client.call(Cancel { session, prompt: Some(prompt) }).await.map(drop)
}

/// Says whether the question was still open.
pub(crate) async fn send_answer(
    client: &Client,
    session: SessionId,
    approval: String,
    Answer(answer): Answer,
) -> Result<bool, Error> {
    unless(ErrorCode::NotFound, client.call(AnswerApproval { session, approval, ..answer }).await)
}

/// Says whether the call succeeded, taking one refusal as a plain no.
fn unless<T>(code: ErrorCode, result: Result<T, Error>) -> Result<bool, Error> {
    match result {
        Err(error) if error.code() != Some(code) => Err(error),
        other => Ok(other.is_ok()),
    }
}
