//! `spawn_worker`: hands a task to a child session. Sessions are the engine's, so it does the rest.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Prepared, Tool, ToolError};

pub struct SpawnWorker;

#[derive(Deserialize, JsonSchema)]
pub struct WorkerTask {
    pub task: String,
    pub tools: Option<Vec<String>>,
    pub agent: Option<String>,
}

impl Tool for SpawnWorker {
    type Input = WorkerTask;
    const NAME: &'static str = "spawn_worker";
    const DESCRIPTION: &'static str = "Hand a big task to an agent that sees only `task`. Returns its answer.";
    /// The call itself writes nothing, and each of the worker's own calls is judged.
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, input: WorkerTask, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if input.task.trim().is_empty() {
            return Err(ToolError::new("`task` is empty. Say all that the worker needs to know."));
        }
        context.engine.clone().prepare_worker(input)
    }
}
