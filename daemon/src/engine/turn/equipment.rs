//! Gathers the tools that a step may call. The model learns of them only at a snapshot, so one that has gone since
//! answers with an error.

use std::sync::Arc;

use base::config::Config;
use harness_api::Failure;
use session_store::record::Body;

use super::Turn;
use crate::engine::session::Session;
use crate::tools::{self, GenerateImage, SpawnWorker, Tool, Toolbox};

/// It runs before every request and every batch of calls, so it must not wait for anything slow.
pub async fn toolbox(turn: &Turn<'_>, config: &Config) -> Result<Toolbox, Failure> {
    let mut toolbox = turn.session.daemon.toolbox.clone();
    add_mcp(turn, config, &mut toolbox).await?;
    add_plugins(turn, config, &mut toolbox).await?;
    if config.tools.generate_image && has_image_model(turn, config)? {
        toolbox.add(tools::typed::<GenerateImage>());
    }
    fit_to_agent(turn.session, &mut toolbox)?;
    Ok(toolbox)
}

/// Keeps what the session's tool list allows, and each of its ancestors'. A client's tools pass its own session's list.
fn fit_to_agent(session: &Session, toolbox: &mut Toolbox) -> Result<(), Failure> {
    let root = session.root();
    narrow(toolbox, root);
    for tool in root.recall(|memory| memory.offered.clone())? {
        toolbox.retain(|name| name != tool.name);
        toolbox.add(Arc::new(tool));
    }
    session.lineage().filter(|session| session.id != root.id).for_each(|worker| narrow(toolbox, worker));
    toolbox.retain(|name| name != SpawnWorker::NAME || session.may_start_workers());
    Ok(())
}

fn narrow(toolbox: &mut Toolbox, session: &Session) {
    let Some(list) = &session.created.agent.tools else { return };
    let allows = |name: &str| list.iter().any(|entry| base::catalog::names_tool(entry, name));
    let must_search = toolbox.iter().any(|tool| !tool.is_listed() && allows(tool.name()));
    toolbox.retain(|name| allows(name) || must_search && crate::tools::mcp::FINDERS.contains(&name));
}

async fn add_plugins(turn: &Turn<'_>, config: &Config, toolbox: &mut Toolbox) -> Result<(), Failure> {
    let session = turn.session;
    let is_known = |warning: &str| {
        let text = turn.masker.mask(warning).text;
        session.recall(|memory| memory.warnings.contains(&text)).unwrap_or(true)
    };
    for (name, table) in &config.plugins {
        match turn.cancel.run_until_cancelled(session.daemon.plugins.tools(name, table, is_known)).await {
            Some(Ok(tools)) => tools.into_iter().for_each(|tool| toolbox.add(tool)),
            Some(Err(warning)) if !is_known(&warning) => {
                session.record(Body::Warning { text: turn.masker.mask(&warning).text })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn has_image_model(turn: &Turn<'_>, config: &Config) -> Result<bool, Failure> {
    Ok(turn.session.destination(config)?.choice.profile.roles.image.is_some())
}

/// Whether a turn begins with optional tools that the model has not been told of. The person added them, or was told
/// that they would join, so they are worth a new snapshot.
pub fn has_grown(turn: &Turn<'_>, toolbox: &Toolbox) -> Result<bool, Failure> {
    let optional = [crate::tools::mcp::PREFIX, crate::tools::plugins::PREFIX, GenerateImage::NAME];
    let mut added = toolbox.listed().filter(|name| optional.iter().any(|start| name.starts_with(start)));
    let begins = turn.tally(|tally| tally.replies == 0)?;
    turn.session.recall(|memory| begins && added.any(|name| !memory.told_tools.contains(name)))
}

async fn add_mcp(turn: &Turn<'_>, config: &Config, toolbox: &mut Toolbox) -> Result<(), Failure> {
    let session = turn.session;
    let equipped = turn.cancel.run_until_cancelled(session.daemon.mcp.equip(session, turn.brief, config)).await;
    let equipment = equipped.transpose()?.unwrap_or_default();
    equipment.tools.into_iter().for_each(|tool| toolbox.add(tool));
    for warning in equipment.warnings {
        let text = turn.masker.mask(&warning).text;
        if !session.recall(|memory| memory.warnings.contains(&text))? {
            session.record(Body::Warning { text })?;
        }
    }
    Ok(())
}
