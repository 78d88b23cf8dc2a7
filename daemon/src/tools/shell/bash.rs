//! Runs a command line. The call ends when the shell exits, is stopped, or runs out of time.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base::policy::{expand_home, resolve};
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Access, ToolStatus, View};
use tokio::sync::watch;
use tokio::time::Instant;

use super::exchange::{self, SILENCE, USUAL_WAIT};
use super::start::{Start, start};
use crate::boundary::Effect;
use crate::tools::{Context, Output, Prepared, Tool, ToolError};
use crate::workspace::git::check_stash;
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
    workdir: Option<String>,
    /// Seconds, default 120
    timeout: Option<u64>,
    /// Keep it running as a job
    background: Option<bool>,
    /// Run as a job that you can type into
    terminal: Option<bool>,
    /// Only if a result calls for it
    access: Option<Access>,
}

/// A call, once its arguments are known to go together.
struct Request {
    line: String,
    cwd: PathBuf,
    access: Access,
    timeout: Option<u64>,
    background: bool,
    has_terminal: bool,
}

impl Tool for Bash {
    type Input = Input;
    const NAME: &'static str = "bash";
    const DESCRIPTION: &'static str = "Run a command in a new shell.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let line = input.command;
        if line.trim().is_empty() || line.contains('\0') {
            return Err(ToolError::new("`command` must be a command line."));
        }
        if line.len() > LONGEST_COMMAND {
            return Err(ToolError::new(format!("A command may have {LONGEST_COMMAND} bytes. Write it to a script.")));
        }
        let has_terminal = input.terminal == Some(true);
        if has_terminal && input.background == Some(false) {
            return Err(ToolError::new("Not run: a command with a terminal is always a job. Leave `background` out."));
        }
        let background = has_terminal || input.background == Some(true);
        let timeout = super::seconds("timeout", input.timeout, MOST_SECONDS)?;
        let access = context.boundary.real_access(input.access.unwrap_or_default());
        let cwd = match input.workdir.as_deref() {
            None | Some("") => context.cwd.clone(),
            Some(workdir) => folder(workdir, access, &context)?,
        };
        let effect = Effect::Command { command: line.clone(), access, cwd: cwd.clone(), typing: None };
        Ok(Prepared::new(effect, run(Request { line, cwd, access, timeout, background, has_terminal }, context)))
    }
}

/// The real path of `workdir`, as the command sees it.
fn folder(workdir: &str, access: Access, context: &Context) -> Result<PathBuf, ToolError> {
    let Context { cwd, boundary, .. } = context;
    let named = cwd.join(expand_home(workdir, boundary.paths().user.as_deref()));
    if let Some(refusal) = boundary.denies_folder(&named) {
        return Err(ToolError::new(format!("Not run in {workdir}. {refusal}")));
    }
    let real = resolve(cwd, &named);
    // The sandbox has a /tmp of its own.
    let on_disk = if access == Access::Full { real.clone() } else { boundary.locate(cwd, &real) };
    if !on_disk.is_dir() {
        let cause = if on_disk.exists() { "is no folder" } else { "does not exist" };
        return Err(ToolError::new(format!("Not run: the workdir {} {cause}.", named.display())));
    }
    Ok(real)
}

async fn run(request: Request, context: Arc<Context>) -> Result<Output, ToolError> {
    let Request { line, cwd, access, timeout, background, has_terminal } = request;
    let jobs = &context.workspace.jobs;
    if background {
        jobs.check_room().map_err(ToolError)?;
    }
    if access != Access::Full {
        check_stash(&line, &context.boundary.limits, &context.env).await.map_err(ToolError)?;
    }
    let seconds = timeout.unwrap_or(USUAL_SECONDS);
    let patience = Duration::from_secs(timeout.filter(|_| !background).unwrap_or(ANSWER_SECONDS).min(ANSWER_SECONDS));
    let withheld = super::withheld(&line, access, has_terminal, &context).await;
    let withheld = withheld.map_err(|failure| ToolError::new(format!("The command did not start. {failure}")))?;
    let waiting = watch::Sender::new(0);
    let time_limit = timeout.filter(|_| background).map(Duration::from_secs);
    let wanted = Start {
        line: &line,
        cwd: &cwd,
        access,
        has_terminal,
        time_limit,
        withheld: &withheld,
        patience,
        waiting: waiting.clone(),
    };
    let running = start(wanted, &context).await;
    let running = running.map_err(|error| ToolError::new(format!("The command did not start: {error}.")))?;
    let stopping = running.stop.clone().drop_guard();
    let limit = async {
        match (has_terminal, background) {
            (true, _) => drop(tokio::time::timeout(USUAL_WAIT, exchange::quiet(&running, 0, SILENCE)).await),
            (_, true) => tokio::time::sleep(FIRST_LOOK).await,
            _ => run_out(seconds, waiting.subscribe()).await,
        }
    };
    let ending = tokio::select! {
        biased;
        () = running.reached(Stage::Exited) => if running.has_timed_out() { Ending::TimedOut } else { Ending::Exited },
        () = context.cancel.cancelled() => Ending::Interrupted,
        () = limit => if background { Ending::InBackground } else { Ending::TimedOut },
    };
    let status = ending.status(running.exit_code());
    let mut notes = Vec::from_iter(ending.note(running.exit_code(), seconds, background));
    let job = hand_on(&running, ending, &context, &mut notes).await;
    if job.is_some() {
        stopping.disarm();
        notes.extend(time_limit.map(|_| format!("Its timeout stops it after {seconds} s.")));
    }
    withheld.release().await;
    let sandboxed = access != Access::Full;
    if !sandboxed {
        context.workspace.enclosure.look_again();
    }
    let mut output =
        super::output(&running, &line, &cwd, ending == Ending::Exited && status == ToolStatus::Ok, &context);
    notes.extend(super::sandbox_notes(&running, &line, &output.text, &context));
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

impl Ending {
    fn status(self, exit_code: Option<i32>) -> ToolStatus {
        match (self, exit_code) {
            (Self::Interrupted, _) => ToolStatus::Interrupted,
            (Self::InBackground, _) | (Self::Exited, Some(0)) => ToolStatus::Ok,
            (Self::TimedOut | Self::Exited, _) => ToolStatus::Error,
        }
    }

    /// What the model is told of it. `seconds` is the command's time limit.
    fn note(self, exit_code: Option<i32>, seconds: u64, background: bool) -> Option<String> {
        Some(match (self, exit_code) {
            (Self::InBackground, _) | (Self::Exited, Some(0)) => return None,
            (Self::Interrupted, _) => "Stopped before it ended.".into(),
            (Self::TimedOut, _) if background => format!("Stopped at its timeout of {seconds} s."),
            (Self::TimedOut, _) => format!("Stopped after {seconds} s. Raise timeout, or use background."),
            (Self::Exited, Some(code)) => format!("Exit code {code}."),
            (Self::Exited, None) => "Ended by a signal.".into(),
        })
    }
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
