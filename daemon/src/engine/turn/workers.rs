//! Starts a call's worker, waits for it, and makes a result of its log. The wait holds up no reload and needs nothing
//! but the two logs, so a successor takes it up where it was.

use std::sync::Arc;
use std::time::Duration;

use base::catalog::{AgentType, agent_type, lists_tool, names_tool};
use harness_api::Failure;
use session_store::record::{Agent, Body, Record, Reply, Route, Settings, ToolStatus, TurnEnd, TurnStatus};

use super::pipeline::ActiveCall;
use super::step::Step;
use crate::boundary::Effect;
use crate::engine::session::{Destination, Message};
use crate::io::failure::storage;
use crate::model::provider::Usual;
use crate::tools::{Output, Prepared, ToolError, WorkerTask};

const TITLE_CHARS: usize = 60;
/// Enough for an answer that came in several pieces, and the turn's end.
const LAST_RECORDS: usize = 24;
const MOST_FILES_NAMED: usize = 50;

/// The run only starts the worker.
pub fn prepare(active: Arc<ActiveCall>, WorkerTask { task, tools, agent }: WorkerTask) -> Result<Prepared, ToolError> {
    let parent = active.step.turn.session.clone();
    let kind = agent.filter(|name| !name.is_empty()).map(|name| agent_type(&active.step.places(), &name));
    let kind = kind.transpose().map_err(ToolError)?;
    let model = kind.as_ref().and_then(|kind| kind.model.clone());
    let tools = tool_list(tools, kind.as_ref(), &active.step)?;
    let agent = match kind {
        Some(AgentType { name, prompt, file, .. }) => Agent { name: Some(name), prompt, file, tools },
        None => Agent { tools, ..parent.created.agent.clone() },
    };
    Ok(Prepared::new(Effect::None, async move {
        let turn = &active.step.turn;
        let (settings, route) = settings(model, &active.step).await?;
        let title = title(&turn.masker.mask(&task).text);
        let worker = parent.add_worker(&active.call.id, title, agent, settings, route).map_err(failed)?;
        let message = Message { id: active.call.id.clone(), text: task, ..Message::default() };
        worker.prompt(message, turn.request.clone()).await.map_err(failed)?;
        Ok(Output::default())
    }))
}

impl ActiveCall {
    /// The worker that this call has started, if it has.
    pub fn worker(&self) -> Result<Option<String>, Failure> {
        self.step.turn.session.inspect(|log| log.worker_of(&self.call.id))
    }

    /// Also gives how long the worker took.
    pub async fn worker_result(&self) -> (Output, Duration) {
        let waited = async {
            let worker = self.step.turn.session.worker(&self.worker()?.unwrap_or_default())?;
            worker.turn_ended().await;
            let summary = worker.status()?.summary;
            let last = worker.services.store.page(&worker.id, None, LAST_RECORDS).map_err(storage)?.records;
            Ok((report(&last), Duration::from_millis(summary.updated_at.saturating_sub(summary.created_at))))
        };
        let lost =
            |failure: Failure| (Output::error(format!("The worker's answer is lost. {failure}")), Duration::ZERO);
        waited.await.unwrap_or_else(lost)
    }
}

/// The parent's, with the type's model if the endpoint has one that fits, else `roles.worker`, else the parent's own. The
/// worker stays with the parent's provider unless that model names another.
async fn settings(model: Option<String>, step: &Step) -> Result<(Settings, Option<Route>), ToolError> {
    let parent = step.turn.session.settings().map_err(failed)?;
    let Destination { choice, route } = step.turn.session.destination(&step.config).map_err(failed)?;
    let session = &step.turn.session;
    let model = match model {
        Some(wanted) => {
            let usual = Usual { profiles: &step.config.profiles, profile: &choice.profile, model: Some(&choice.model) };
            let providers = &session.services.providers;
            let found = providers.fitting_model(wanted, usual, &step.turn.request.env, Some(session.id.clone()));
            found.await
        }
        None => None,
    };
    let Some(model) = model.or_else(|| choice.profile.roles.worker.clone()) else { return Ok((parent, Some(route))) };
    let settings = Settings {
        base_url: parent
            .base_url
            .filter(|_| step.config.profiles.are_same(parent.profile.as_deref(), route.profile.as_deref())),
        profile: route.profile,
        model: Some(model),
        effort: parent.effort,
        mode: parent.mode,
        folders: parent.folders,
    };
    Ok((settings, None))
}

/// What both the call and the type allow. The parent's own list holds besides.
fn tool_list(
    asked: Option<Vec<String>>,
    kind: Option<&AgentType>,
    step: &Step,
) -> Result<Option<Vec<String>>, ToolError> {
    let of_type = kind.and_then(|kind| kind.tools.as_ref());
    // Models fill an optional list with [] and mean nothing by it.
    let Some(asked) = asked.filter(|asked| !asked.is_empty()) else { return Ok(of_type.cloned()) };
    let open: Vec<&str> =
        step.toolbox.names().filter(|tool| of_type.is_none_or(|list| lists_tool(list, tool))).collect();
    if let Some(entry) = asked.iter().find(|entry| !open.iter().any(|tool| names_tool(entry, tool))) {
        return Err(ToolError::new(format!("This worker cannot have {entry:?}. It can have: {}.", open.join(", "))));
    }
    Ok(Some(open.into_iter().filter(|tool| lists_tool(&asked, tool)).map(String::from).collect()))
}

fn title(task: &str) -> String {
    let line = task.trim().lines().next().unwrap_or_default();
    let start: String = line.chars().take(TITLE_CHARS).collect();
    if start.len() < line.len() { format!("{}…", start.trim_end()) } else { start }
}

fn failed(failure: Failure) -> ToolError {
    ToolError::new(format!("No worker was started. {failure}"))
}

fn report(records: &[Record]) -> Output {
    let unended = TurnEnd { status: TurnStatus::Interrupted, ..TurnEnd::default() };
    let mut end = &unended;
    let mut answer = String::new();
    let mut continued = false;
    for record in records {
        match &record.body {
            Body::TurnEnded(ended) => end = ended,
            Body::Assistant(Reply { text, cut, .. }) => {
                if !std::mem::replace(&mut continued, *cut) {
                    answer.clear();
                }
                answer.push_str(text);
            }
            _ => {}
        }
    }
    let answer = end.answer.clone().unwrap_or(answer);
    let shortfall = match end.status {
        TurnStatus::Completed => None,
        TurnStatus::Cancelled => Some("The user stopped the worker. Do not start it again unasked.".into()),
        TurnStatus::Limit if end.error.is_some() => {
            Some("The limit on cost stopped the worker before it had finished.".into())
        }
        TurnStatus::Limit => Some("The worker reached the limit on steps before it had finished.".into()),
        TurnStatus::Interrupted => Some("The worker was interrupted before it had finished.".into()),
        TurnStatus::Failed => Some(format!("The worker failed. {}", end.error.clone().unwrap_or_default().message)),
    };
    let answer = match (answer.trim(), &shortfall) {
        ("", None) => Some("The worker ended without an answer.".into()),
        ("", Some(_)) => None,
        (answer, None) => Some(answer.into()),
        (answer, Some(_)) => Some(format!("Its last words: {answer}")),
    };
    let list =
        |heading: &str, items: &[String]| (!items.is_empty()).then(|| format!("{heading}\n- {}", items.join("\n- ")));
    let (named, rest) = end.changed_files.split_at(end.changed_files.len().min(MOST_FILES_NAMED));
    let mut changed: Vec<_> = named.iter().map(|path| path.display().to_string()).collect();
    changed.extend((!rest.is_empty()).then(|| format!("{} more", rest.len())));
    let changed = list("Files that the worker changed:", &changed);
    let refused = list("What the worker was refused:", &end.refusals);
    let status = if shortfall.is_some() { ToolStatus::Error } else { ToolStatus::Ok };
    let parts: Vec<String> = [shortfall, answer, changed, refused].into_iter().flatten().collect();
    Output { status, ..Output::text(parts.join("\n\n")) }
}
