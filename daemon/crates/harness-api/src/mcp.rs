//! MCP servers: those that a client brings for a turn, and how the configured ones are doing.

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
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
