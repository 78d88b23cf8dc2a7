//! Runs one hook for one occasion, and records what came of it. If the log has that run already, it is given instead.

use std::sync::Arc;
use std::time::Instant;

use base::hooks::{Answer, Decision, Event};
use harness_api::{EventBody, Failure};
use parking_lot::Mutex;
use serde_json::Value;
use session_store::record::{Body, HookRun};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::placement::wants_sandbox;
use super::process::{self, Exited, Launch, Place};
use super::report::UPDATED;
use super::set::{Entry, HookSet};
use super::transcript::Transcripts;
use crate::boundary::proxy::Gate;
use crate::engine::session::{Session, TurnHandle, TurnRequest};
use crate::io::secrets::Masker;
use crate::io::threads::on_own_thread;
use crate::tools::Connecting;
use crate::workspace::git::Filter;

const MAY_NOT_ALLOW: &str = "Its \"allow\" does not count: the model can change what a hook in the sandbox runs.";
const WHY_CONFINED: &str = "\nIt ran in the sandbox, as it may run the project's code. With \"sandbox\": false it runs with the user's rights.";

type Task = JoinHandle<Result<(), Failure>>;

#[derive(Clone)]
pub struct Runner {
    pub session: Arc<Session>,
    pub set: Arc<HookSet>,
    pub(super) request: TurnRequest,
    pub(super) masker: Arc<Masker>,
    pub(super) transcripts: Arc<Transcripts>,
    /// The async hooks that have begun, until a restore point follows them.
    pub(super) unawaited: Arc<Mutex<Vec<Task>>>,
    /// It is None once the session's turns are over.
    pub(super) turn: Option<InTurn>,
}

#[derive(Clone)]
pub struct InTurn {
    pub handle: TurnHandle,
    /// Makes what decides on the connections of a hook in the sandbox.
    pub gate: fn(TurnHandle, Connecting) -> Arc<dyn Gate>,
}

#[derive(Default)]
pub struct Occasion {
    /// It tells this occasion from the event's others since the model's last reply.
    pub key: String,
    /// The event's own part of what the hook is told.
    pub fields: Value,
    pub call: Option<String>,
    /// The seq of the prompt that is to be judged.
    pub prompt: Option<u64>,
    /// Whether an objection has the model go on.
    pub may_send_back: bool,
}

pub struct Ran {
    pub run: HookRun,
    /// What the model gets in place of the call's result. It is not masked yet.
    pub result: Option<String>,
}

impl Runner {
    pub fn wants_sandbox(&self, entry: &Entry) -> bool {
        wants_sandbox(entry, &self.session.project().root, &self.session.created.cwd, &self.request.env)
    }

    /// The caller holds up a reload meanwhile, and `hurry` fires when that can wait no longer. If the caller stops waiting,
    /// the hook is ended and recorded so. It gives None for a hook that has had its one run.
    pub async fn run(
        &self,
        entry: &Entry,
        occasion: &Occasion,
        hurry: &CancellationToken,
    ) -> Result<Option<Ran>, Failure> {
        let is_this = |run: &&HookRun| run.hook == entry.id && run.occasion.as_ref() == Some(&occasion.key);
        let earlier = self.session.inspect(|log| log.hooks.runs.iter().map(|(_, run)| run).find(is_this).cloned());
        if let Ok(Some(run)) = earlier {
            return Ok(Some(Ran { run, result: None }));
        }
        if entry.once && self.session.inspect(|log| log.hooks.have_run.contains(&entry.id)) == Ok(true) {
            return Ok(None);
        }
        let began = Instant::now();
        let is_confined = self.wants_sandbox(entry);
        let launch = self.launch(entry, occasion, is_confined);
        if entry.is_async && self.turn.is_some() {
            return self.start_unawaited(entry, occasion, launch).map(|()| None);
        }
        if let Some(turn) = &self.turn {
            let command = self.masker.mask(&entry.command).text;
            turn.handle.emit(EventBody::HookStarted {
                event: entry.event.to_string(),
                command,
                call: occasion.call.clone(),
            });
        }
        let unfinished = scopeguard::guard((), |()| {
            if let Err(failure) = self.record(Body::HookRan(self.cut_short(entry, occasion, began))) {
                tracing::warn!(%failure, "a hook's end is not recorded");
            }
        });
        let is_sandboxed = matches!(launch, Ok(Launch { place: Place::Sandbox(_), .. }));
        let exited = hurry.run_until_cancelled(run_apart(launch)).await.unwrap_or_else(|| Err(UPDATED.into()));
        scopeguard::ScopeGuard::into_inner(unfinished);
        let (mut answer, filter) = read(entry.event, exited);
        match &mut answer {
            Ok(answer) if is_confined && answer.decision == Some(Decision::Allow) => {
                answer.decision = None;
                answer.printed = Some(MAY_NOT_ALLOW.into());
            }
            Err(cause) if is_sandboxed && !entry.of_project && entry.sandbox.is_none() => cause.push_str(WHY_CONFINED),
            Err(cause) if is_sandboxed => cause.push_str("\nIt ran in the sandbox."),
            _ => {}
        }
        self.masker.refresh();
        let result = answer.as_mut().ok().and_then(|answer| answer.result.take()).map(|it| filter.clone().apply(it));
        let warning = answer.as_ref().ok().and_then(|answer| answer.warning.clone());
        let run = self.describe(entry, occasion, began, answer, &filter);
        self.record(Body::HookRan(run.clone()))?;
        if let Some(text) = warning {
            self.record(Body::Warning { text: self.tidy(&text, &filter, &mut Vec::new()) })?;
        }
        Ok(Some(Ran { run, result }))
    }

    /// Gives what came of it, and leaves no trace in the log.
    pub(super) async fn run_unrecorded(&self, entry: &Entry, occasion: &Occasion) -> HookRun {
        let began = Instant::now();
        let launch = self.launch(entry, occasion, self.wants_sandbox(entry));
        let (answer, filter) = read(entry.event, run_apart(launch).await);
        self.describe(entry, occasion, began, answer, &filter)
    }

    /// Its start is recorded, and its end only if it fails.
    fn start_unawaited(
        &self,
        entry: &Entry,
        occasion: &Occasion,
        launch: Result<Launch, String>,
    ) -> Result<(), Failure> {
        let began = Instant::now();
        let started = Answer { printed: Some("It goes on in the background.".into()), ..Answer::default() };
        self.record(Body::HookRan(self.describe(entry, occasion, began, Ok(started), &Filter::default())))?;
        let runner = Self { turn: None, ..self.clone() };
        let entry = entry.clone();
        let awake = self.session.services.lifecycle.stay_awake();
        let running = tokio::spawn(on_own_thread(async move {
            let _awake = awake;
            let (answer, filter) = read(entry.event, run_apart(launch).await);
            let answer = answer.and_then(|answer| match answer.decision {
                Some(Decision::Block) => Err(format!("objected too late.\n{}", answer.reason.unwrap_or_default())),
                _ => Ok(answer),
            });
            if answer.is_err() {
                let run =
                    HookRun { occasion: None, ..runner.describe(&entry, &Occasion::default(), began, answer, &filter) };
                if let Err(failure) = runner.record(Body::HookRan(run)) {
                    tracing::warn!(%failure, "a hook's failure is not recorded");
                }
            }
        }));
        self.unawaited.lock().push(running);
        Ok(())
    }

    fn record(&self, body: Body) -> Result<(), Failure> {
        match &self.turn {
            Some(turn) => turn.handle.record(body),
            None => self.session.record(body),
        }
    }
}

/// The process has a task of its own, so that it is ended in good order also when nobody waits for it any more.
async fn run_apart(launch: Result<Launch, String>) -> Result<Exited, String> {
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    let ran = tokio::spawn(on_own_thread(process::run(launch?, stop))).await;
    ran.map_err(|error| error.to_string())?.map_err(|failure| format!("could not be run. {failure}"))?
}

fn read(event: Event, exited: Result<Exited, String>) -> (Result<Answer, String>, Filter) {
    match exited {
        Ok(Exited { code, stdout, stderr, filter }) => (Answer::read(event, code, &stdout, &stderr), filter),
        Err(cause) => (Err(cause), Filter::default()),
    }
}
