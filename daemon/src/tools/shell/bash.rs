//! Runs a command line. The call ends when the shell exits, is stopped, or runs out of time.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Access, ToolStatus, View};
use tokio::sync::watch;
use tokio::time::Instant;

use super::start::{Start, start};
use crate::boundary::Effect;
use crate::tools::{Context, Output, Prepared, Tool, ToolError};
use crate::workspace::git::{Withheld, check_stash};
use crate::workspace::jobs::{Running, Stage};

const USUAL_SECONDS: u64 = 120;
const MOST_SECONDS: u64 = 3600;
/// How long a connection waits for the person's answer, unless the call's own `timeout` is shorter.
const ANSWER_SECONDS: u64 = 300;
/// Linux takes no longer argument.
const LONGEST_COMMAND: usize = 128_000;
/// How long a background command is watched, so that one that fails at once is seen to.
const FIRST_LOOK: Duration = Duration::from_secs(1);
/// How long after the shell's exit its output may stay open before what holds it counts as left running.
const LINGER: Duration = Duration::from_millis(500);

pub struct Bash;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    /// Seconds, default 120
    timeout: Option<u64>,
    /// Keep it running as a job
    background: Option<bool>,
    /// Only if a result says that the sandbox is not enough
    access: Option<Access>,
}

impl Tool for Bash {
    type Input = Input;
    const NAME: &'static str = "bash";
    const DESCRIPTION: &'static str = "Run a command in a new shell in the session's folder, without input.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if input.command.trim().is_empty() || input.command.contains('\0') {
            return Err(ToolError::new("`command` must be a command line."));
        }
        if input.command.len() > LONGEST_COMMAND {
            return Err(ToolError::new(format!("A command may have {LONGEST_COMMAND} bytes. Write it to a script.")));
        }
        let access = context.boundary.real_access(input.access.unwrap_or_default());
        let effect = Effect::Command { command: input.command.clone(), access };
        Ok(Prepared::new(effect, run(input, access, context)))
    }
}

async fn run(input: Input, access: Access, context: Arc<Context>) -> Result<Output, ToolError> {
    let jobs = &context.workspace.jobs;
    let background = input.background == Some(true);
    if background {
        jobs.check_room().map_err(ToolError)?;
    }
    if access != Access::Full {
        check_stash(&input.command, &context.boundary.limits, &context.env).await.map_err(ToolError)?;
    }
    let timeout = input.timeout.filter(|seconds| *seconds > 0);
    let seconds = timeout.unwrap_or(USUAL_SECONDS).min(MOST_SECONDS);
    let patience = Duration::from_secs(timeout.filter(|_| !background).unwrap_or(ANSWER_SECONDS).min(ANSWER_SECONDS));
    let withheld = Withheld::prepare(&input.command, access, &context.boundary, &context.env, &context.workspace).await;
    let withheld = withheld.map_err(|failure| ToolError::new(format!("The command did not start. {failure}")))?;
    let waiting = watch::Sender::new(0);
    let wanted = Start { line: &input.command, access, withheld: &withheld, patience, waiting: waiting.clone() };
    let running = start(wanted, &context).await;
    let running = running.map_err(|error| ToolError::new(format!("The command did not start: {error}.")))?;
    let stopping = running.stop.clone().drop_guard();
    let limit = async {
        if background { tokio::time::sleep(FIRST_LOOK).await } else { run_out(seconds, waiting.subscribe()).await }
    };
    let ending = tokio::select! {
        biased;
        () = running.reached(Stage::Exited) => Ending::Exited,
        () = context.cancel.cancelled() => Ending::Interrupted,
        () = limit => if background { Ending::InBackground } else { Ending::TimedOut },
    };
    let (status, mut notes) = match (ending, running.exit_code()) {
        (Ending::Interrupted, _) => (ToolStatus::Interrupted, vec!["Stopped before it ended.".to_owned()]),
        (Ending::InBackground, _) | (Ending::Exited, Some(0)) => (ToolStatus::Ok, Vec::new()),
        (Ending::TimedOut, _) => {
            (ToolStatus::Error, vec![format!("Stopped after {seconds} s. Raise timeout, or use background.")])
        }
        (Ending::Exited, Some(code)) => (ToolStatus::Error, vec![format!("Exit code {code}.")]),
        (Ending::Exited, None) => (ToolStatus::Error, vec!["Ended by a signal.".into()]),
    };
    let job = hand_on(&running, ending, &context, &mut notes).await;
    if job.is_some() {
        stopping.disarm();
    }
    withheld.release().await;
    let sandboxed = access != Access::Full;
    if !sandboxed {
        context.workspace.enclosure.look_again();
    }
    let mut output = super::output(&running, context.cap);
    notes.extend(super::sandbox_notes(&running, &input.command, &output.text, &context));
    output.text = super::with_notes(&output.text, &notes);
    Ok(Output { status, view: Some(View::Command { exit_code: running.exit_code(), sandboxed, job }), ..output })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Exited,
    Interrupted,
    TimedOut,
    InBackground,
}

/// Makes a job of what goes on. Otherwise it returns once all of the command has gone.
async fn hand_on(running: &Arc<Running>, ending: Ending, context: &Context, notes: &mut Vec<String>) -> Option<u32> {
    let jobs = &context.workspace.jobs;
    let lingers =
        ending == Ending::Exited && tokio::time::timeout(LINGER, running.reached(Stage::Ended)).await.is_err();
    match jobs.check_room() {
        Err(full) if lingers => notes.push(format!("What it left running was stopped: {full}")),
        _ if lingers || ending == Ending::InBackground => {
            running.outlives_shell.store(lingers, Ordering::Relaxed);
            let id = jobs.add(running.clone());
            notes.push(format!("It goes on as job {id}."));
            return Some(id);
        }
        _ => {}
    }
    if running.stage() < Stage::Ended {
        running.stop.cancel();
    }
    running.reached(Stage::Gone).await;
    None
}

/// Returns after so many seconds. The time for which a connection waits for the person does not count.
async fn run_out(seconds: u64, mut waiting: watch::Receiver<usize>) {
    let mut left = Duration::from_secs(seconds);
    loop {
        // The call holds the sender, so neither wait can fail.
        waiting.wait_for(|count| *count == 0).await.ok();
        let began = Instant::now();
        if tokio::time::timeout(left, waiting.wait_for(|count| *count > 0)).await.is_err() {
            return;
        }
        left = left.saturating_sub(began.elapsed());
    }
}
