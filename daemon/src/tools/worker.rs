//! `spawn_worker`: hands a task to a child session. The run only starts it; `turn/delegation.rs` waits for its answer.

use std::sync::Arc;

use base::catalog::{AgentType, agent_type, names_tool};
use harness_api::Failure;
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Agent, Route, Settings};

use super::{Context, Output, Prepared, Tool, ToolError};
use crate::boundary::Effect;
use crate::engine::session::{Destination, Message};
use crate::io::failure::blocking;

const TITLE_CHARS: usize = 60;

pub struct SpawnWorker;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    task: String,
    /// Default: all of yours
    tools: Option<Vec<String>>,
    agent: Option<String>,
}

impl Tool for SpawnWorker {
    type Input = Input;
    const NAME: &'static str = "spawn_worker";
    const DESCRIPTION: &'static str = "Hand a big task to an agent that sees only `task`. Returns its answer.";
    /// The call itself writes nothing, and each of the worker's own calls is judged.
    const CHANGES_NOTHING: bool = true;

    fn prepare(Input { task, tools, agent }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if task.trim().is_empty() {
            return Err(ToolError::new("`task` is empty. Say all that the worker needs to know."));
        }
        let home = &context.session.daemon.locations.home;
        let kind = agent.filter(|name| !name.is_empty()).map(|name| agent_type(home, &name));
        let kind = kind.transpose().map_err(ToolError)?;
        let (settings, route) = settings(kind.as_ref().and_then(|kind| kind.model.clone()), &context)?;
        let tools = tool_list(tools, kind.as_ref(), &context)?;
        let agent = match kind {
            Some(AgentType { name, prompt, file, .. }) => Agent { name: Some(name), prompt, file, tools },
            None => Agent { tools, ..context.session.created.agent.clone() },
        };
        let run = async move {
            let (parent, call) = (context.session.clone(), context.call.clone());
            let title = title(&context.masker.mask(&task).text);
            let worker =
                blocking(move || parent.add_worker(&call, title, agent, settings, route)).await.map_err(failed)?;
            let message = Message { id: context.call.clone(), text: task, images: Vec::new(), steer: false };
            worker.prompt(message, context.brief.clone()).await.map_err(failed)?;
            Ok(Output::default())
        };
        Ok(Prepared { effect: Effect::None, run: Box::pin(run) })
    }
}

/// The parent's, with the type's model, else `roles.worker`, else the parent's own. The worker stays with the parent's
/// provider unless that model names another.
fn settings(model: Option<String>, context: &Context) -> Result<(Settings, Option<Route>), ToolError> {
    let parent = context.session.settings().map_err(failed)?;
    let Destination { choice, route } = context.session.destination(&context.config).map_err(failed)?;
    let Some(model) = model.or_else(|| choice.profile.roles.worker.clone()) else { return Ok((parent, Some(route))) };
    let settings = Settings {
        base_url: parent.base_url.filter(|_| parent.profile == route.profile),
        profile: route.profile,
        model: Some(model),
        // What suits one model, another may refuse.
        effort: None,
        mode: parent.mode,
    };
    Ok((settings, None))
}

/// What both the call and the type allow. The parent's own list holds besides.
fn tool_list(
    asked: Option<Vec<String>>,
    kind: Option<&AgentType>,
    context: &Context,
) -> Result<Option<Vec<String>>, ToolError> {
    let of_type = kind.and_then(|kind| kind.tools.as_ref());
    // Models fill an optional list with [] and mean nothing by it.
    let Some(asked) = asked.filter(|asked| !asked.is_empty()) else { return Ok(of_type.cloned()) };
    let covers = |list: &[String], tool: &str| list.iter().any(|entry| names_tool(entry, tool));
    let open: Vec<&str> = context.tools.names().filter(|tool| of_type.is_none_or(|list| covers(list, tool))).collect();
    if let Some(entry) = asked.iter().find(|entry| !open.iter().any(|tool| names_tool(entry, tool))) {
        return Err(ToolError::new(format!("This worker cannot have {entry:?}. It can have: {}.", open.join(", "))));
    }
    Ok(Some(open.into_iter().filter(|tool| covers(&asked, tool)).map(String::from).collect()))
}

fn title(task: &str) -> String {
    let line = task.trim().lines().next().unwrap_or_default();
    let start: String = line.chars().take(TITLE_CHARS).collect();
    if start.len() < line.len() { format!("{}…", start.trim_end()) } else { start }
}

fn failed(failure: Failure) -> ToolError {
    ToolError::new(format!("No worker was started. {failure}"))
}
