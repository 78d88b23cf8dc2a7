//! `mcp`: add, list and remove the MCP servers of the config, and sign in to them.

mod sign_in;

use std::path::{Path, PathBuf};

use agent_sdk::Client;
use clap::{Args, Subcommand};
use harness_api::{ConfigEdit, EditConfig, ListMcpServers, McpLogout, McpServerInfo, McpStatus};
use serde_json::{Map, Value, json};

use super::output::{self, Error, Exit};
use super::{Result, computer, connect, folder};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a server to the config: `add NAME -- PROGRAM ARGUMENTS` or `add NAME --url URL`
    Add(Add),
    /// List the servers of the config and of this project
    List {
        /// Start each server and wait for its tools. Exits with 1 if one fails or needs a sign-in
        #[arg(long)]
        check: bool,
        /// The folder that a session would have [default: the current one]
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
    },
    /// Remove a server from the config, with its variables, headers and sign-in
    Remove { name: String },
    /// Sign in to a server in the browser
    Login {
        name: String,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
        /// The folder, for a server of a project [default: the current one]
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
    },
    /// Forget a server's sign-in
    Logout {
        name: String,
        /// The folder, for a server of a project [default: the current one]
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// The address of a streamable HTTP server
    #[arg(long, required_unless_present = "program", conflicts_with = "program")]
    url: Option<String>,
    /// A header to send. In the value, '${VARIABLE}' is filled in at each use
    #[arg(long, value_name = "NAME: VALUE", conflicts_with = "program", value_parser = pair::<':'>)]
    header: Vec<(String, String)>,
    /// The variable that holds the server's bearer token
    #[arg(long, value_name = "VARIABLE", conflicts_with = "program")]
    bearer_token_env: Option<String>,
    /// The OAuth client to sign in as, for a server that does not let Horon register itself
    #[arg(long, value_name = "ID", conflicts_with = "program")]
    client_id: Option<String>,
    /// The variable that holds that client's secret
    #[arg(long, value_name = "VARIABLE", requires = "client_id")]
    client_secret_env: Option<String>,
    /// The port of that client's redirect address, http://localhost:PORT/callback
    #[arg(long, value_name = "PORT", conflicts_with = "program")]
    callback_port: Option<u16>,
    /// A scope to sign in with, in place of those that the server asks for
    #[arg(long, conflicts_with = "program")]
    scope: Vec<String>,
    /// A variable for the program. In the value, '${VARIABLE}' is filled in at each use
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "url", value_parser = pair::<'='>)]
    env: Vec<(String, String)>,
    /// The program of a stdio server, and its arguments
    #[arg(last = true)]
    program: Vec<String>,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        match self {
            Self::Add(add) => {
                let name = add.name.clone();
                if configured(&client).await?.iter().any(|server| server.name == name) {
                    return Err(Error::failed(format!("There is already a server named {name}. Remove it first.")));
                }
                client.call(EditConfig { edits: add.edits()? }).await?;
                done(&client, json, &format!("Added {name}. To try it: {} mcp list --check", computer::program())).await
            }
            Self::Remove { name } => {
                let Some(server) = configured(&client).await?.into_iter().find(|server| server.name == name) else {
                    let hint = "A project's own servers are in its .mcp.json";
                    return Err(Error::failed(format!("The config has no server named {name}. {hint}.")));
                };
                if server.signed_in
                    && let Err(error) = client.call(McpLogout { name: name.clone(), cwd: None }).await
                {
                    note!("Its sign-in stays until you run `{} mcp logout {name}`. {error}", computer::program());
                }
                let edit = ConfigEdit { key: vec!["mcp".into(), name.clone()], value: Value::Null };
                client.call(EditConfig { edits: vec![edit] }).await?;
                done(&client, json, &format!("Removed {name}.")).await
            }
            Self::List { check, cwd } => {
                let cwd = Some(folder(cwd.as_deref())?);
                let servers = client.call(ListMcpServers { cwd, check, only: None }).await?.servers;
                if json { output::json(&servers) } else { show(&servers) }?;
                let is_down = |it: &McpServerInfo| matches!(it.status, McpStatus::Failed | McpStatus::NeedsLogin);
                if check && servers.iter().any(is_down) { Err(Error::failed("")) } else { Ok(()) }
            }
            Self::Login { name, no_browser, cwd } => {
                sign_in::login(&client, &name, folder(cwd.as_deref())?, !no_browser, json).await
            }
            Self::Logout { name, cwd } => sign_in::logout(&client, &name, folder(cwd.as_deref())?, json).await,
        }
    }
}

impl Add {
    /// One edit for each key, which makes a table of its own rather than an inline one.
    fn edits(self) -> Result<Vec<ConfigEdit>> {
        if self.name.trim().is_empty() {
            return Err(Error::new(Exit::Usage, "The server needs a name."));
        }
        let table = |pairs: Vec<(String, String)>| Map::from_iter(pairs.into_iter().map(|(k, v)| (k, v.into())));
        let mut words = self.program.into_iter();
        let command = match words.next() {
            Some(path) if Path::new(&path).components().count() > 1 && !path.starts_with(['~', '$']) => {
                Some(folder(Some(Path::new(&path)))?)
            }
            command => command,
        };
        let keys = [
            ("command", json!(command)),
            ("args", words.collect()),
            ("env", table(self.env).into()),
            ("url", json!(self.url)),
            ("headers", table(self.header).into()),
            ("bearer_token_env", json!(self.bearer_token_env)),
            ("oauth.client_id", json!(self.client_id)),
            ("oauth.client_secret_env", json!(self.client_secret_env)),
            ("oauth.callback_port", json!(self.callback_port)),
            ("oauth.scopes", json!(self.scope)),
        ];
        let set = keys.into_iter().filter(|(_, value)| ![Value::Null, json!([]), json!({})].contains(value));
        let path = |key: &str| ["mcp", &self.name].into_iter().chain(key.split('.')).map(Into::into).collect();
        Ok(set.map(|(key, value)| ConfigEdit { key: path(key), value }).collect())
    }
}

async fn configured(client: &Client) -> Result<Vec<McpServerInfo>> {
    Ok(client.call(ListMcpServers::default()).await?.servers)
}

async fn done(client: &Client, json: bool, words: &str) -> Result {
    let servers = configured(client).await?;
    if json { output::json(&servers) } else { say!("{words}") }
}

fn show(servers: &[McpServerInfo]) -> Result {
    if servers.is_empty() {
        return say!("There are no MCP servers. To add one: {} mcp add NAME -- PROGRAM ARGUMENTS", computer::program());
    }
    let row = |it: &McpServerInfo| {
        let tools = if it.tools.is_empty() { "-".into() } else { it.tools.len().to_string() };
        let signed_in = if it.signed_in && it.status != McpStatus::NeedsLogin { ", signed in" } else { "" };
        [it.name.clone(), output::name(&it.source), output::name(&it.status) + signed_in, tools, it.target.clone()]
    };
    output::table(["name", "from", "status", "tools", "server"], servers.iter().map(row))?;
    for server in servers {
        server.error.iter().for_each(|error| note!("{}: {}", server.name, computer::aimed(error)));
    }
    if servers.iter().any(|server| server.status == McpStatus::Untrusted) {
        note!("To use this project's servers: {} trust", computer::program());
    }
    Ok(())
}

fn pair<const SEPARATOR: char>(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) = text.split_once(SEPARATOR).ok_or(format!("it needs a {SEPARATOR} after the name"))?;
    Ok((name.trim().into(), value.trim().into()))
}
