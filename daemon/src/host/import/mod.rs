//! Copies another agent's set-up into Horon's home. A preview takes the same steps and writes nothing. What restricts
//! is written before what allows, so an import that fails halfway leaves no more allowed than it would have.

mod config;
mod documents;
mod hooks;
mod instructions;
mod progress;
mod rules;
mod servers;
mod sessions;

use std::path::Path;

use harness_api::{Failure, FoundSetup, ImportItem};
use import::sessions::{Source, opencode_projects};
use import::setup::{Agent, Computer, Setup};
use tokio::sync::Mutex;

use self::progress::Progress;
use super::daemon::Daemon;
use super::wire;
use crate::io::environment::Environment;
use crate::io::failure::invalid;

/// Two imports at once would each add what neither has found.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

pub fn find(env: &Environment) -> Vec<FoundSetup> {
    let found = |agent: Agent| {
        let path = with_computer(env, |computer| {
            let source = Source::new(computer, agent);
            computer.find(agent).or_else(|| (!source.list().sessions.is_empty()).then(|| source.folder().into()))
        });
        Some(FoundSetup { agent: agent.name().into(), title: agent.title().into(), path: wire::path(&path.ok()??) })
    };
    Agent::ALL.into_iter().filter_map(found).collect()
}

/// Without `writes` it only says what it would do.
pub async fn import(daemon: &Daemon, env: &Environment, name: &str, writes: bool) -> Result<Vec<ImportItem>, Failure> {
    let agent = Agent::ALL.into_iter().find(|agent| agent.name() == name);
    let agent =
        agent.ok_or_else(|| invalid(format!("Horon imports from claude, codex and opencode, not {name:.40}.")))?;
    // Edits are made to the file, so the last good config will not do.
    daemon.services.config.get()?;
    daemon.services.config.problem().map_or(Ok(()), Err)?;
    let _alone = ONE_AT_A_TIME.lock().await;
    let items = read_and_copy(daemon, env, agent, writes).await;
    // Reading takes much more memory than an idle daemon has.
    crate::io::memory::give_back();
    items
}

async fn read_and_copy(
    daemon: &Daemon,
    env: &Environment,
    agent: Agent,
    writes: bool,
) -> Result<Vec<ImportItem>, Failure> {
    let (mut setup, foreign, source) = with_computer(env, |computer| {
        let projects = if agent == Agent::Opencode { opencode_projects(computer) } else { Vec::new() };
        (import::setup::read(agent, computer, &projects), computer.foreign_places(), Source::new(computer, agent))
    })?;
    let mut progress = Progress::new(&daemon.services, env, foreign, std::mem::take(&mut setup.secrets), writes)?;
    let remarks = std::mem::take(&mut setup.remarks);
    copy(&mut progress, setup).await?;
    let sessions = sessions::import(&daemon.sessions, &mut progress, &source).await;
    Ok([progress.finish(remarks), sessions].concat())
}

async fn copy(progress: &mut Progress<'_>, setup: Setup) -> Result<(), Failure> {
    instructions::copy(progress, &setup.instructions)?;
    documents::copy(progress, &setup.documents)?;
    let guards = hooks::copy(progress, &setup.hooks)?;
    config::copy(progress, setup.servers, setup.rules, guards).await
}

fn with_computer<T>(env: &Environment, work: impl FnOnce(&Computer<'_>) -> T) -> Result<T, Failure> {
    let user = env.user_home().ok_or_else(|| invalid("HOME is not set, so no other agent's files can be found."))?;
    let variable = |name: &str| env.get(name).map(str::to_owned);
    Ok(work(&Computer { user, variable: &variable, managed_settings: Path::new(Computer::MANAGED_SETTINGS) }))
}
