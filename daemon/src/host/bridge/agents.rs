//! Variants of the agent: the catalog, a new session's agent, and the tools that a client offers.

use std::collections::HashSet;

use base::catalog;
use futures_util::FutureExt;
use harness_api::{
    AgentType, AnswerTool, Catalog, Empty, ErrorCode, Failure, GetCatalog, OfferTools, Skill, ToolSpec, rpc,
};
use session_store::record::{Agent, OfferedTool, Settings};

use super::connection::Outbox;
use super::subscription::{Feed, notify};
use super::{Caller, Scope, sessions};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::model::provider::Usual;

/// The most that endpoints take in one request.
const MOST_TOOLS: usize = 128;
/// The most that a prompt, or all offered tools together, may add to every request.
const DEFINITION_BYTES: usize = base::text::LARGEST as usize;

pub async fn catalog(caller: &Caller, params: GetCatalog) -> Result<Catalog, Failure> {
    let home = &caller.services.locations.home;
    let project = base::policy::Project::find(&sessions::folder(&params.cwd)?);
    let (agents, skills) = (catalog::agent_types(home), catalog::skills(home, &project.root));
    let agent = |catalog::AgentType { name, description, prompt, model, tools, .. }| AgentType {
        prompt: prompt.unwrap_or_else(|| base::prompt::DEFAULT.into()),
        name,
        description,
        model,
        tools,
        path: None,
    };
    let skill = |catalog::Skill { name, description, path }| Skill {
        name,
        description,
        path: wire::path(&path),
        ..Skill::default()
    };
    let tools = caller.services.toolbox.iter().map(|tool| ToolSpec {
        name: tool.name.into(),
        description: tool.description.into(),
        parameters: tool.schema.clone(),
    });
    Ok(Catalog {
        prompt: base::prompt::DEFAULT.into(),
        tools: tools.collect(),
        agents: agents.items.into_iter().map(agent).collect(),
        skills: skills.items.into_iter().map(skill).collect(),
        warnings: [agents.warnings, skills.warnings].concat(),
        ..Catalog::default()
    })
}

/// What to store of a new session's agent. The type's model goes into `settings`, unless those choose one.
pub async fn resolve(caller: &Caller, wanted: harness_api::Agent, settings: &mut Settings) -> Result<Agent, Failure> {
    let home = &caller.services.locations.home;
    let harness_api::Agent { name, prompt, tools } = wanted;
    if prompt.iter().chain(tools.iter().flatten()).map(String::len).sum::<usize>() > DEFINITION_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, "An agent's prompt and tool list may have 1 MiB."));
    }
    let kind = name.as_deref().map(|name| catalog::agent_type(home, name)).transpose().map_err(invalid)?;
    let kind = kind.unwrap_or_default();
    if let Some(wanted) = kind.model.filter(|_| settings.model.is_none() && settings.base_url.is_none()) {
        settings.model = fitting_model(caller, wanted, settings.profile.as_deref()).await?;
    }
    let file = kind.file.filter(|_| prompt.is_none() && kind.prompt.is_some());
    Ok(Agent { name, prompt: prompt.or(kind.prompt), file, tools: tools.or(kind.tools) })
}

async fn fitting_model(caller: &Caller, wanted: String, profile: Option<&str>) -> Result<Option<String>, Failure> {
    let config = caller.services.config.get()?;
    let profiles = &config.profiles;
    // The type's model may name a profile itself, and otherwise the first turn says what is missing.
    let Ok(profile) = profiles.profile(profile) else { return Ok(Some(wanted)) };
    let usual = Usual { profiles, profile: &profile, model: profiles.default_model_of(&profile) };
    Ok(caller.services.providers.fitting_model(wanted, usual, &caller.env, None).await)
}

/// Gives the feed that carries the tools' requests to the client. They count as gone when it is dropped.
pub async fn offer(caller: &Caller, params: OfferTools, outbox: Outbox) -> Result<Feed, Failure> {
    caller.require(Scope::Administer, "offer tools")?;
    check(caller, &params.tools)?;
    let session = caller.root_session(&params.session)?;
    let stored = |ToolSpec { name, description, parameters }| OfferedTool { name, description, parameters };
    let mut requests = session.offer(params.tools.into_iter().map(stored).collect()).await?;
    let feed = async move {
        // Only a session in memory knows who runs its tools.
        let _session = session;
        while let Some(request) = requests.recv().await {
            if notify(&outbox, rpc::TOOL_REQUEST, &request).await.is_err() {
                return;
            }
        }
    };
    Ok(feed.boxed())
}

pub async fn answer(caller: &Caller, params: AnswerTool) -> Result<Empty, Failure> {
    let answer = if params.error { Err(params.output) } else { Ok(params.output) };
    caller.session(&params.session)?.tool_client.answer(&params.call, answer).map(|()| Empty {})
}

/// A tool that the endpoint would refuse would fail every request of the session.
fn check(caller: &Caller, tools: &[ToolSpec]) -> Result<(), Failure> {
    let bytes: usize = tools.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len()).sum();
    let most = MOST_TOOLS - caller.services.toolbox.names().count();
    if tools.len() > most || bytes > DEFINITION_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, format!("Offer at most {most} tools, of 1 MiB together.")));
    }
    let mut taken: HashSet<&str> = caller.services.toolbox.names().collect();
    for ToolSpec { name, parameters, .. } in tools {
        if !(1..=64).contains(&name.len()) || !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it))
        {
            return Err(invalid(format!(
                "\"{name:.80}\" is no name for a tool. Use 1 to 64 letters, digits, _ and -."
            )));
        }
        if !taken.insert(name) {
            return Err(invalid(format!("There is a tool named {name} already. Choose another name.")));
        }
        if parameters["type"] != "object" {
            return Err(invalid(format!("The parameters of {name} must be a JSON Schema with \"type\": \"object\".")));
        }
    }
    Ok(())
}
