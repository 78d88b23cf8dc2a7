//! Gathers the servers of a folder. Of two with one name, a client's wins over the project's, and that over the config's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::config::{Config, McpServer};
use base::policy::{Project, real_path};
use harness_api as api;

use crate::boundary::permissions::OwnFiles;
use crate::io::files;

const FILE: &str = ".mcp.json";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Config,
    /// With the project's root.
    Project(PathBuf),
    Client,
}

pub struct Definition {
    pub origin: Origin,
    pub server: Result<McpServer, String>,
}

impl Definition {
    /// It is equal for the same program or address. A new key or time limit makes no other server of it.
    pub fn identity(&self) -> Option<String> {
        let McpServer { command, args, cwd, url, .. } = self.server.as_ref().ok()?;
        Some(files::sha256(serde_json::json!([command, args, cwd, url]).to_string().as_bytes()))
    }
}

pub type Definitions = BTreeMap<String, Definition>;

/// With a project, only those that are for it.
pub fn of_config(config: &Config, project: Option<&Project>) -> Definitions {
    let is_listed =
        |path: &String| project.is_none_or(|it| [&it.root, &it.main].contains(&&real_path(Path::new(path))));
    let servers = config.mcp.iter().filter(|(_, it)| it.projects.is_empty() || it.projects.iter().any(is_listed));
    let define = |server: &McpServer| Definition { origin: Origin::Config, server: Ok(server.clone()) };
    servers.map(|(name, server)| (name.clone(), define(server))).collect()
}

/// A file that cannot be read stands as one broken server under the file's name.
pub fn of_project(root: PathBuf, own: &OwnFiles) -> Definitions {
    let servers = own.files.get(FILE).map(|text| {
        McpServer::all_in_json(text)
            .unwrap_or_else(|cause| [(FILE.into(), Err(format!("the file cannot be read: {cause}")))].into())
    });
    let define = |server| Definition { origin: Origin::Project(root.clone()), server };
    servers.into_iter().flatten().map(|(name, server)| (name, define(server))).collect()
}

pub fn of_client(servers: &BTreeMap<String, api::McpServer>) -> Definitions {
    let define = |server: api::McpServer| {
        let server = match server {
            api::McpServer::Stdio { command, args, env } => {
                McpServer { command: Some(command), args, env, ..McpServer::default() }
            }
            api::McpServer::Http { url, headers } => McpServer { url: Some(url), headers, ..McpServer::default() },
        };
        Definition { origin: Origin::Client, server: server.checked().map_err(|problem| format!("it {problem}")) }
    };
    servers.iter().map(|(name, server)| (name.clone(), define(server.clone()))).collect()
}
