//! Runs a command line. The call ends when the shell exits, is stopped, or runs out of time.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Access, ToolStatus, View};

use super::start::start;
use crate::boundary::Effect;
use crate::boundary::sandbox;
use crate::tools::{Context, Output, Prepared, Tool, ToolError};
use crate::workspace::git::Withheld;
use crate::workspace::jobs::Stage;

const USUAL_SECONDS: u64 = 120;
const MOST_SECONDS: u64 = 3600;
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
    /// Only if the sandbox is not enough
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
    let background = input.background == Some(true);
    if background {
        context.workspace.jobs.check_room().map_err(ToolError)?;
    }
    let seconds = input.timeout.filter(|seconds| *seconds > 0).unwrap_or(USUAL_SECONDS).min(MOST_SECONDS);
    let withheld = Withheld::prepare(&input.command, access, &context.boundary, &context.env, &context.workspace).await;
    let withheld = withheld.map_err(|failure| ToolError::new(format!("The command did not start. {failure}")))?;
    let running = start(&input.command, access, &withheld, &context).await;
    let running = running.map_err(|error| ToolError::new(format!("The command did not start: {error}.")))?;
    let stopping = running.stop.clone().drop_guard();
    let limit = if background { FIRST_LOOK } else { Duration::from_secs(seconds) };
    let waited = context.cancel.run_until_cancelled(tokio::time::timeout(limit, running.reached(Stage::Exited))).await;
    let (status, ending) = match waited {
        None => (ToolStatus::Interrupted, "Stopped before it ended.".to_owned()),
        Some(Err(_)) if background => (ToolStatus::Ok, String::new()),
        Some(Err(_)) => (ToolStatus::Error, format!("Stopped after {seconds} s. Raise timeout, or use background.")),
        Some(Ok(())) => match running.exit_code() {
            Some(0) => (ToolStatus::Ok, String::new()),
            Some(code) => (ToolStatus::Error, format!("Exit code {code}.")),
            None => (ToolStatus::Error, "Ended by a signal.".into()),
        },
    };
    let sandboxed = access != Access::Full;
    let goes_on = match waited {
        Some(Ok(())) if sandboxed && sandbox::HAS_NAMESPACES => false,
        Some(Ok(())) => tokio::time::timeout(LINGER, running.reached(Stage::Gone)).await.is_err(),
        Some(Err(_)) => background,
        None => false,
    };
    let job = goes_on.then(|| context.workspace.jobs.add(running.clone()));
    if goes_on {
        stopping.disarm();
    } else {
        if running.stage() == Stage::Running {
            running.stop.cancel();
        }
        running.reached(Stage::Gone).await;
    }
    withheld.release().await;
    let mut output = super::output(&running, context.cap);
    let advice =
        sandbox::advice(&output.text, running.exit_code().is_some_and(|code| code > 1), access == Access::Network);
    let job_note = job.map(|id| format!("It goes on as job {id}."));
    let notes = [Some(ending.as_str()), job_note.as_deref(), advice.filter(|_| sandboxed)];
    let notes: Vec<&str> = notes.into_iter().flatten().filter(|note| !note.is_empty()).collect();
    output.text = super::with_notes(&output.text, &notes);
    Ok(Output { status, view: Some(View::Command { exit_code: running.exit_code(), sandboxed, job }), ..output })
}
