//! MCP servers: those that a client brings for a turn, how the configured ones are doing, signing in to them, and their
//! prompts and resources.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to reach an MCP server. Values are taken as they are, without `${VARIABLE}`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum McpServer {
    /// A program, started in the session's folder.
    Stdio {
        command: String,
        #[serde(default)]
        args: Vec<String>,
        #[serde(default)]
        env: BTreeMap<String, String>,
    },
    /// Streamable HTTP.
    Http {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
}

/// Any of its values may be a key.
impl fmt::Debug for McpServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("McpServer")
    }
}

/// The servers that a session in this folder has, or without a folder those of the config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListMcpServers {
    pub cwd: Option<String>,
    /// Start those that are not running, and answer once each has listed its tools or failed, or after 30 seconds.
    #[serde(default)]
    pub check: bool,
    /// With `check`, start only the server of this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpServers {
    pub servers: Vec<McpServerInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpServerInfo {
    pub name: String,
    pub source: McpSource,
    /// The command line or the URL, with variables unexpanded and secrets masked.
    pub target: String,
    pub status: McpStatus,
    /// Why it failed.
    pub error: Option<String>,
    /// Its tools as the model and the rules name them, once they are known.
    pub tools: Vec<String>,
    /// Whether Horon holds a sign-in for it.
    #[serde(default)]
    pub signed_in: bool,
    /// The loopback port on which its sign-in should end: its definition's, else the last one used. If that is taken, try
    /// another: `mcp.login` says whether it will do.
    #[serde(default)]
    pub callback_port: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum McpSource {
    /// `config.toml`.
    Config,
    /// The project's `.mcp.json`.
    Project,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum McpStatus {
    /// It starts when it is needed.
    Stopped,
    Starting,
    Running,
    Failed,
    /// It does nothing until the project's files are trusted.
    Untrusted,
    /// It wants a sign-in: call `mcp.login`.
    NeedsLogin,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

/// Gives what a form shows of a server of the config. A value that is named like a secret is replaced by `••••••`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetMcpServer {
    pub name: String,
}

/// The keys of `[mcp.NAME]` that say how the server is reached, with `${VARIABLE}` as it is written.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpDefinition {
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub bearer_token_env: Option<String>,
}

/// Any of its values may be a key.
impl fmt::Debug for McpDefinition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("McpDefinition")
    }
}

/// Writes a server to the config, without starting it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SaveMcpServer {
    pub name: String,
    /// A value that is still as `mcp.get` gave it keeps its secret.
    pub definition: McpDefinition,
    /// Change the server that has this name. Its other keys stay, and its sign-in if the address does.
    #[serde(default)]
    pub replace: bool,
}

/// Starts a server as `mcp.save` would leave it, stops it again, and saves nothing. It fails with `unreachable` unless
/// the server lists its tools or asks for a sign-in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestMcpServer {
    pub server: SaveMcpServer,
    /// The folder for which it is started.
    pub cwd: Option<String>,
}

/// Begins a sign-in. The caller opens the page, receives the redirect, and passes that to `mcp.authorize`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpLogin {
    pub name: String,
    /// The folder, for a server of a project.
    pub cwd: Option<String>,
    /// A loopback address at which the caller listens.
    pub redirect_uri: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpLoginPage {
    pub url: String,
}

/// Ends a sign-in, and keeps its tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpAuthorize {
    /// The whole address that the browser was sent back to.
    pub callback: String,
}

/// Forgets a server's tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpLogout {
    pub name: String,
    /// The folder, for a server of a project.
    pub cwd: Option<String>,
}

/// The prompts and resources of the servers that a session in this folder has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListMcpOffers {
    pub cwd: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpOffers {
    pub prompts: Vec<McpPrompt>,
    pub resources: Vec<McpResource>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpPrompt {
    pub server: String,
    /// What follows the `/` in a message that uses it.
    pub command: String,
    pub description: String,
    /// How its arguments are written, such as `<city> [state]`.
    pub argument_hint: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct McpResource {
    pub server: String,
    pub uri: String,
    pub name: String,
    pub description: String,
    /// Whether `uri` has parts in braces for the person to fill in.
    pub template: bool,
}

/// A resource that a message names as `@server:uri`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResourceMention {
    pub server: String,
    pub uri: String,
}
