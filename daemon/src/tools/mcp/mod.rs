//! The pool of MCP servers. Sessions whose definitions resolve alike share one server, which runs only while it is of
//! use. With no server defined, nothing here starts, reads or waits.

mod auth;
mod call;
mod calls;
mod command;
mod connection;
mod content;
mod definitions;
pub mod editing;
pub mod form;
mod http;
mod instructions;
mod launch;
mod library;
mod listing;
mod offer;
mod person;
mod program;
mod search;
mod server;
mod sources;
mod standalone;
mod tool;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::config::{Config, McpServer};
use base::policy::Project;
use futures_util::future::join_all;
use harness_api::{Failure, McpStatus};
use model_wire::schema;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::Value;

use self::auth::Accounts;
pub use self::auth::{authorize, login, logout};
pub use self::content::Content;
use self::definitions::{Definition, Definitions, Origin};
pub use self::instructions::instructions;
use self::launch::{Launch, LaunchContext};
pub use self::listing::{list, test};
pub use self::search::FINDERS;
use self::server::{Server, Shared};
pub use self::sources::may_name_prompt;
use self::tool::Names;
pub use self::tool::Remote;
use crate::boundary::permissions::{NamedServer, Permissions};
use crate::io::egress::Egress;
use crate::io::environment::Environment;
use crate::io::router_keys::key_variables;
use crate::tools::AnyTool;

/// Every MCP tool's name begins so.
pub const PREFIX: &str = "mcp_";
/// What MCP tools may add to each request. Past it, they are searched for.
const BUDGET_BYTES: usize = 16_000;
/// Past this many servers, those that are not running are forgotten.
const MOST_REMEMBERED: usize = 256;

pub struct Pool {
    shared: Shared,
    home: PathBuf,
    servers: Mutex<HashMap<String, Member>>,
    pub accounts: Accounts,
}

struct Member {
    server: Arc<Server>,
    /// Its table, if the config is what asked for it.
    configured: Option<McpServer>,
}

/// What decides which servers there are, and how they start.
pub struct Inputs<'a> {
    pub config: &'a Config,
    pub permissions: &'a Permissions,
    pub env: &'a Environment,
}

#[derive(Default)]
pub struct Tools {
    pub tools: Vec<Arc<dyn AnyTool>>,
    /// For the person: which servers are left out, and why.
    pub warnings: Vec<String>,
}

impl Pool {
    pub fn new(home: &Path, egress: Egress) -> Self {
        let shared = Shared { egress, stopping: Default::default(), lives: Default::default() };
        Self { shared, home: home.to_owned(), servers: Mutex::default(), accounts: Accounts::new(home) }
    }

    /// The MCP tools of a turn in `folder`, with those of the servers that its client has brought. `is_last_chance` says that
    /// nobody will send another message, with which a slow server's tools could join.
    pub async fn tools(
        &self,
        Inputs { config, permissions, env }: &Inputs<'_>,
        project: &Project,
        folder: &Path,
        brought: &BTreeMap<String, harness_api::McpServer>,
        is_last_chance: bool,
        may_use: impl Fn(&str) -> bool,
    ) -> Result<Tools, Failure> {
        self.retire_removed(config);
        let mut wanted = defined(config, permissions, project)?;
        wanted.extend(definitions::of_client(brought));
        let context = self.launch_context(config, env, Some(folder));
        let reached = wanted.iter().map(|(name, it)| self.server(name, it, &context)).collect::<Vec<_>>();
        let offered = join_all(reached.into_iter().map(|server| async {
            let server = server?;
            Ok::<_, String>((server.offers_soon(is_last_chance).await?, server))
        }));
        let mut remotes = Vec::new();
        let mut names = Names::default();
        let offered = offered.await;
        let dropped = permissions.tie_to_servers(project, &named(&wanted))?;
        let explain = |rule| {
            format!(
                "The saved rule {rule} is dropped, as another server than the one that it was for has that name now."
            )
        };
        let mut warnings: Vec<String> = dropped.iter().map(explain).collect();
        for (offered, (server_name, definition)) in offered.into_iter().zip(&wanted) {
            let identity = definition.identity().unwrap_or_default();
            match offered {
                Ok((offers, server)) => {
                    let advice = server.launch.sign_in.as_ref().and_then(|sign_in| sign_in.advice());
                    warnings.extend(advice.map(|it| format!("The MCP server {server_name} refuses calls: {it}.")));
                    remotes.extend(offers.tools.iter().enumerate().map(|(position, offer)| Remote {
                        name: names.next(server_name, &offer.name),
                        server_name: server_name.clone(),
                        identity: identity.clone(),
                        server: server.clone(),
                        offers: offers.clone(),
                        position,
                        listed: schema::has_plain_names(&offer.schema),
                    }))
                }
                Err(cause) => warnings.push(format!("Going on without the MCP server {server_name}: {cause}.")),
            }
        }
        remotes.retain(|tool| may_use(&tool.name));
        Ok(Tools { tools: within_budget(remotes), warnings })
    }

    /// The tokens and keys of the servers that have been asked for, so that they can be masked.
    pub fn secrets(&self) -> Vec<SecretString> {
        let of_variables = Vec::from_iter(self.servers.lock().values().flat_map(|it| it.server.launch.secrets.clone()));
        [of_variables, self.accounts.secrets()].concat()
    }

    /// Returns once every server's processes have gone.
    pub async fn stop(&self) {
        self.shared.stopping.cancel();
        self.shared.lives.close();
        self.shared.lives.wait().await;
    }

    /// Without a folder, a server is for the user's home.
    fn launch_context<'a>(
        &'a self,
        config: &Config,
        env: &'a Environment,
        folder: Option<&'a Path>,
    ) -> LaunchContext<'a> {
        let folder = folder.or(env.user_home()).unwrap_or(&self.home);
        LaunchContext { env, withheld: key_variables(config, &self.home), folder, home: &self.home }
    }

    /// The shared server for a definition. This does not start it.
    fn server(&self, name: &str, definition: &Definition, context: &LaunchContext<'_>) -> Result<Arc<Server>, String> {
        let origin = &definition.origin;
        let table = definition.server.as_ref()?;
        let launch = Launch::new(table, origin, context)?;
        let launch = self.accounts.attach(name, &table.oauth, context, &self.shared, launch)?;
        let mut servers = self.servers.lock();
        if servers.len() > MOST_REMEMBERED {
            let is_up = |server: &Server| matches!(server.status(), McpStatus::Starting | McpStatus::Running);
            servers.retain(|_, member| is_up(&member.server) || Arc::strong_count(&member.server) > 1);
        }
        let member = servers.entry(launch.key.clone()).or_insert_with(|| {
            let cache = (*origin != Origin::Client)
                .then(|| self.home.join("cache").join("mcp").join(format!("{}.json", launch.kind)));
            let configured = (*origin == Origin::Config).then(|| table.clone());
            Member { server: Server::new(launch, self.shared.clone(), cache), configured }
        });
        Ok(member.server.clone())
    }

    /// Stops the servers that the config no longer has, each once its calls are done.
    fn retire_removed(&self, config: &Config) {
        let is_gone = |table: &McpServer| !config.mcp.values().any(|present| present == table);
        let mut servers = self.servers.lock();
        let removed = servers.extract_if(|_, member| member.configured.as_ref().is_some_and(is_gone));
        removed.for_each(|(_, member)| member.server.retire());
    }
}

/// It changes with what a request's `tools` say of MCP tools.
pub fn digest(specs: &[Value]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let is_ours = |spec: &&Value| spec["function"]["name"].as_str().is_some_and(|name| name.starts_with(PREFIX));
    specs.iter().filter(is_ours).for_each(|spec| spec.to_string().hash(&mut hasher));
    hasher.finish()
}

/// Ties a rule that has just been saved to the server that it names now, before that can be replaced.
pub fn tie_rules(config: &Config, permissions: &Permissions, project: &Project) -> Result<(), Failure> {
    permissions.tie_to_servers(project, &named(&defined(config, permissions, project)?)).map(drop)
}

fn defined(config: &Config, permissions: &Permissions, project: &Project) -> Result<Definitions, Failure> {
    let mut defined = definitions::of_config(config, Some(project));
    if let Some(own) = permissions.trusted_files(project)? {
        defined.extend(definitions::of_project(project.root.clone(), &own));
    }
    Ok(defined)
}

fn named(definitions: &Definitions) -> Vec<NamedServer> {
    let name = |(name, definition): (&String, &Definition)| {
        Some(NamedServer { prefix: tool::prefix(name), identity: definition.identity()? })
    };
    definitions.iter().filter_map(name).collect()
}

fn within_budget(mut remotes: Vec<Remote>) -> Vec<Arc<dyn AnyTool>> {
    if remotes.is_empty() {
        return Vec::new();
    }
    // The wrapping that a request puts around each tool.
    const FRAME: usize = 80;
    let bytes = |tool: &Remote| {
        FRAME + tool.name.len() + tool.offer().description.len() + tool.offer().schema.to_string().len()
    };
    if remotes.iter().map(bytes).sum::<usize>() > BUDGET_BYTES {
        remotes.iter_mut().for_each(|tool| tool.listed = false);
    }
    let finders = search::tools(&remotes);
    remotes.into_iter().map(|tool| Arc::new(tool) as Arc<dyn AnyTool>).chain(finders).collect()
}
