//! Reads or stops a command that runs in the background.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::with_notes;
use crate::boundary::Effect;
use crate::tools::{Context, Output, Prepared, Tool, ToolError};
use crate::workspace::jobs::Stage;

const LONGEST_WAIT: u64 = 600;

pub struct Job;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    id: u32,
    /// Seconds to wait for its end
    wait: Option<u64>,
    stop: Option<bool>,
}

impl Tool for Job {
    type Input = Input;
    const NAME: &'static str = "job";
    const DESCRIPTION: &'static str = "Get a background job's new output, or stop it.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        Ok(Prepared::new(Effect::None, run(input, context)))
    }
}

async fn run(Input { id, wait, stop }: Input, context: Arc<Context>) -> Result<Output, ToolError> {
    let jobs = &context.workspace.jobs;
    let job =
        jobs.get(id).ok_or_else(|| ToolError::new(format!("There is no job {id}. Jobs end when Horon restarts.")))?;
    let waiting =
        tokio::time::timeout(Duration::from_secs(wait.unwrap_or(0).min(LONGEST_WAIT)), job.reached(Stage::Gone));
    if context.cancel.run_until_cancelled(waiting).await.is_none() {
        return Ok(Output::interrupted());
    }
    if stop == Some(true) {
        jobs.stop(id).await;
    }
    let state = match (job.stage(), job.final_code()) {
        (Stage::Gone, Some(code)) => format!("Job {id} has ended with exit code {code}."),
        (Stage::Gone, None) if job.was_stopped() => format!("Job {id} was stopped."),
        (Stage::Gone, None) => format!("Job {id} has ended."),
        _ => format!("Job {id} is running."),
    };
    let output = super::output(&job, context.cap);
    let notes = [vec![state], super::sandbox_notes(&job, &job.command, &output.text, &context)].concat();
    Ok(Output { text: with_notes(&output.text, &notes), ..output })
}
