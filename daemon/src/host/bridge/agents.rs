//! Variants of the agent: the catalog, a new session's agent, and the tools that a client offers.

use std::collections::HashSet;
use std::path::Path;

use base::catalog::{self, Instructions, Severity};
use futures_util::FutureExt;
use harness_api::{
    AgentType, AnswerTool, Catalog, Empty, ErrorCode, Failure, GetCatalog, LeftOut, OfferTools, PromptCommand, Skill,
    ToolSpec, rpc,
};
use session_store::record::{Agent, OfferedTool, Settings};

use super::connection::Outbox;
use super::subscription::{Feed, notify};
use super::{Caller, Scope, sessions};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::model::provider::Usual;
use crate::workspace::find;

/// The most that endpoints take in one request.
const MOST_TOOLS: usize = 128;
/// The most that a prompt, or all offered tools together, may add to every request.
const DEFINITION_BYTES: usize = base::text::LARGEST as usize;

pub async fn catalog(caller: &Caller, params: GetCatalog) -> Result<Catalog, Failure> {
    let cwd = sessions::folder(&params.cwd)?;
    // No session starts while the config is broken, and `config.get` says why.
    let config = caller.config().unwrap_or_default();
    let boundary = caller.services.permissions.preview(&cwd, &config, &caller.env)?;
    let places = boundary.places(&caller.services.locations.home, &config, None);
    let packages = find::packages(places.root(), &cwd, &caller.env);

    let mut instructions = Instructions::new(&places, u64::MAX, &|_| false);
    instructions.add_standing();
    let mut agents = catalog::agent_types(&places);
    let mut skills = catalog::skills(&places);
    let commands = catalog::commands(&places, &skills.items);
    for package in &packages {
        instructions.add_package(package, &[]);
        let more = catalog::package_skills(&places, package);
        skills.items.extend(more.items);
        skills.left_out.extend(more.left_out);
    }
    let unread = catalog::unread_files(&places, &packages);
    let mut left_out = [instructions.left_out, agents.left_out, skills.left_out, commands.left_out, unread].concat();
    if caller.scope < Scope::Administer {
        // A device needs to know what it can name, and not what else the person keeps.
        let is_shared = |path: &Path| path.starts_with(places.root());
        left_out.retain(|it| is_shared(&it.path));
        let own = agents.items.iter_mut().filter(|agent| agent.file.as_deref().is_some_and(|file| !is_shared(file)));
        own.for_each(|agent| agent.prompt = Some(String::new()));
    }

    let tools = caller.services.toolbox.iter().map(|tool| ToolSpec {
        name: tool.name.into(),
        description: tool.description.into(),
        parameters: tool.schema.clone(),
    });
    Ok(Catalog {
        prompt: base::prompt::DEFAULT.into(),
        tools: tools.collect(),
        agents: agents.items.into_iter().map(agent_type).collect(),
        skills: skills.items.into_iter().map(skill).collect(),
        commands: commands.items.into_iter().map(command).collect(),
        instructions: wire::paths(&[instructions.files, instructions.waiting].concat()),
        warnings: left_out.iter().filter(|it| it.severity == Severity::Fault).map(ToString::to_string).collect(),
        left_out: left_out.iter().map(|it| LeftOut { path: wire::path(&it.path), reason: it.reason() }).collect(),
    })
}

fn agent_type(
    catalog::AgentType { name, description, prompt, model, tools, file, .. }: catalog::AgentType,
) -> AgentType {
    let prompt = prompt.unwrap_or_else(|| base::prompt::DEFAULT.into());
    AgentType { name, description, prompt, model, tools, path: file.as_deref().map(wire::path) }
}

fn skill(skill: catalog::Skill) -> Skill {
    let catalog::Skill { name, description, path, argument_hint, user_only, model_only, .. } = skill;
    Skill { name, description, path: wire::path(&path), argument_hint, user_only, model_only }
}

fn command(catalog::Command { name, description, argument_hint, path, .. }: catalog::Command) -> PromptCommand {
    PromptCommand { name, description, argument_hint, path: wire::path(&path) }
}

/// What to store of a new session's agent. The type's model goes into `settings`, unless those choose one.
pub async fn resolve(
    caller: &Caller,
    cwd: &Path,
    wanted: harness_api::Agent,
    settings: &mut Settings,
) -> Result<Agent, Failure> {
    let harness_api::Agent { name, prompt, tools } = wanted;
    if prompt.iter().chain(tools.iter().flatten()).map(String::len).sum::<usize>() > DEFINITION_BYTES {
        return Err(Failure::new(ErrorCode::TooLarge, "An agent's prompt and tool list may have 1 MiB."));
    }
    let kind = name.as_deref().map(|name| find_type(caller, cwd, name, settings)).transpose()?;
    let kind = kind.unwrap_or_default();
    if let Some(wanted) = kind.model.filter(|_| settings.model.is_none() && settings.base_url.is_none()) {
        settings.model = fitting_model(caller, wanted, settings.profile.as_deref()).await?;
    }
    let file = kind.file.filter(|_| prompt.is_none() && kind.prompt.is_some());
    Ok(Agent { name, prompt: prompt.or(kind.prompt), file, tools: tools.or(kind.tools) })
}

fn find_type(caller: &Caller, cwd: &Path, name: &str, settings: &Settings) -> Result<catalog::AgentType, Failure> {
    let config = caller.config()?;
    let boundary = caller.services.permissions.preview(cwd, &config, &caller.env)?;
    let places = boundary.places(&caller.services.locations.home, &config, settings.profile.as_deref());
    catalog::agent_type(&places, name).map_err(invalid)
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
