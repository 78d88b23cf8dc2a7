//! Tells clients which servers there are and how they are doing.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base::config::McpServer;
use base::policy::Project;
use futures_util::future::join_all;
use harness_api::{ErrorCode, Failure, McpServerInfo, McpSource, McpStatus};

use super::definitions::{self, Definition, Origin};
use super::launch::{self, Launch};
use super::server::Server;
use super::tool::Names;
use super::{Inputs, Pool};
use crate::boundary::permissions::OwnFiles;

/// After this a server is reported as still starting: a reload waits for the calls in flight.
const CHECKING: Duration = Duration::from_secs(30);

/// Without a folder, a server of the config counts as running if it runs in any, and is checked in the user's home.
pub async fn list(
    pool: &Pool,
    Inputs { config, permissions, env }: Inputs<'_>,
    folder: Option<&Path>,
    starts: impl Fn(&str) -> bool,
) -> Result<Vec<McpServerInfo>, Failure> {
    pool.retire_removed(config);
    let project = folder.map(Project::find);
    let mut wanted = definitions::of_config(config, project.as_ref());
    let mut untrusted = definitions::Definitions::new();
    if let Some(project) = project
        && let Ok(own) = OwnFiles::read(&project.root)
    {
        let into = if permissions.trusts(&project, &own)? { &mut wanted } else { &mut untrusted };
        into.extend(definitions::of_project(project.root, &own));
    }
    let context = pool.launch_context(config, env, folder);
    let reach = |(name, definition): (&String, &Definition)| {
        let server = pool.server(name, definition, &context)?;
        Ok(if folder.is_some() { server } else { pool.liveliest(server) })
    };
    let servers: Vec<Result<Arc<Server>, String>> = wanted.iter().map(reach).collect();
    let started = wanted.keys().zip(&servers).filter(|(name, _)| starts(name)).flat_map(|(_, server)| server);
    let checks = join_all(started.map(Server::check));
    tokio::time::timeout(CHECKING, checks).await.ok();
    let mut names = Names::default();
    let usable = wanted.iter().zip(servers).map(|((name, definition), server)| {
        let offers = server.as_ref().ok().and_then(|server| server.offers()).unwrap_or_default();
        let tools = offers.tools.iter().map(|offer| names.next(name, &offer.name)).collect();
        let sign_in = server.as_ref().ok().and_then(|server| server.launch.sign_in.clone());
        let (status, error) = match sign_in.as_ref().and_then(|sign_in| sign_in.advice()) {
            Some(advice) => (McpStatus::NeedsLogin, Some(advice)),
            None => server
                .map_or_else(|cause| (McpStatus::Failed, Some(cause)), |server| (server.status(), server.failure())),
        };
        let signed_in = sign_in.as_ref().is_some_and(|sign_in| sign_in.is_signed_in());
        let callback_port = sign_in.and_then(|sign_in| pool.accounts.callback_port(&sign_in));
        McpServerInfo { status, error, tools, signed_in, callback_port, ..inert(name, definition) }
    });
    Ok(usable.chain(untrusted.iter().map(|(name, definition)| inert(name, definition))).collect())
}

/// Starts a server that the config does not have yet, apart from those that sessions share, and stops it again.
pub async fn test(
    pool: &Pool,
    Inputs { config, env, .. }: Inputs<'_>,
    name: &str,
    table: &McpServer,
    folder: Option<&Path>,
) -> Result<(), Failure> {
    let failed = |cause: String| {
        Failure::new(ErrorCode::Unreachable, format!("The MCP server {name} failed: {}.", cause.trim_end_matches('.')))
    };
    let context = pool.launch_context(config, env, folder);
    let launch = Launch::new(table, &Origin::Config, &context).map_err(failed)?;
    let launch = pool.accounts.attach(name, &table.oauth, &context, &pool.shared, launch).map_err(failed)?;
    let server = Server::new(launch, pool.shared.clone(), None);
    server.check().await;
    let cause = server.failure();
    server.retire();
    let wants_sign_in = server.launch.sign_in.as_ref().is_some_and(|sign_in| sign_in.advice().is_some());
    cause.filter(|_| !wants_sign_in).map_or(Ok(()), |cause| Err(failed(cause)))
}

fn inert(name: &str, definition: &Definition) -> McpServerInfo {
    McpServerInfo {
        name: name.into(),
        source: if definition.origin == Origin::Config { McpSource::Config } else { McpSource::Project },
        target: definition.server.as_ref().map(launch::shown).unwrap_or_default(),
        status: McpStatus::Untrusted,
        error: None,
        tools: Vec::new(),
        signed_in: false,
        callback_port: None,
    }
}

impl Pool {
    /// Of this server and its like in other folders, the one with the most to tell.
    fn liveliest(&self, own: Arc<Server>) -> Arc<Server> {
        let rank = |server: &&Arc<Server>| {
            let order = [McpStatus::Stopped, McpStatus::Failed, McpStatus::Starting, McpStatus::Running];
            let status = server.status();
            (order.iter().position(|known| *known == status), Arc::ptr_eq(server, &own))
        };
        let servers = self.servers.lock();
        let alike = servers.values().map(|member| &member.server).filter(|it| it.launch.kind == own.launch.kind);
        alike.max_by_key(rank).unwrap_or(&own).clone()
    }
}
