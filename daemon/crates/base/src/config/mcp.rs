//! An MCP server as `[mcp.NAME]` or a project's `.mcp.json` defines it, before any `${VARIABLE}` is filled in.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub bearer_token_env: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub idle_seconds: Option<u32>,
}

impl McpServer {
    /// These stand for the folder that is worked in.
    pub const PROJECT_VARIABLES: [&str; 3] = ["${PWD}", "${workspaceFolder}", "${CLAUDE_PROJECT_DIR}"];

    pub fn checked(self) -> Result<Self, String> {
        let is_name = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let problem = match (&self.command, &self.url) {
            (None, None) => "needs a command or a url",
            (Some(_), Some(_)) => "has both a command and a url: keep one",
            (Some(command), _) if command.trim().is_empty() => "has an empty command",
            (Some(_), _) if !self.headers.is_empty() || self.bearer_token_env.is_some() => {
                "has a command, and headers and bearer_token_env go with a url: use env"
            }
            (_, Some(url)) if !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) => {
                "needs a url that starts with http:// or https://"
            }
            (_, Some(_)) if !self.args.is_empty() || !self.env.is_empty() => {
                "has a url, and args and env go with a command: use headers"
            }
            (_, Some(_)) if self.cwd.is_some() => "has a url, and cwd goes with a command",
            _ if !self.bearer_token_env.iter().all(is_name) => {
                "needs the name of a variable in bearer_token_env, not the token itself"
            }
            _ if self.timeout_seconds == Some(0) || self.idle_seconds == Some(0) => {
                "needs at least 1 in timeout_seconds and idle_seconds"
            }
            _ => return Ok(self),
        };
        Err(problem.into())
    }

    /// A project's server's folder from the project's root, unless `cwd` depends on who starts it.
    pub fn folder_from_root(&self) -> Option<&str> {
        let cwd = self.cwd.as_deref().unwrap_or_default();
        let below =
            Self::PROJECT_VARIABLES.iter().find_map(|name| cwd.strip_prefix(name)).map(|it| it.trim_start_matches('/'));
        Some(below.unwrap_or(cwd)).filter(|path| !path.contains("${") && !path.starts_with('~'))
    }

    /// The servers of a `.mcp.json`: under `mcpServers`, under VS Code's `servers`, or at the top. One that is wrong
    /// does not cost the others.
    pub fn all_in_json(text: &str) -> Result<BTreeMap<String, Result<Self, String>>, String> {
        let file: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let is_server = |entry: &Value| entry["command"].is_string() || entry["url"].is_string();
        let outer = ["mcpServers", "servers"].into_iter().filter_map(|key| file.get(key)).find(|it| !is_server(it));
        let servers = outer.unwrap_or(&file).as_object().ok_or("it needs an object of servers under \"mcpServers\"")?;
        let read = |entry: &Value| match Self::deserialize(entry) {
            _ if entry["type"] == "sse" => Err("it uses the older SSE transport: give its streamable HTTP url".into()),
            Ok(server) => server.checked().map_err(|problem| format!("it {problem}")),
            Err(error) => Err(format!("its entry in .mcp.json is wrong: {error}")),
        };
        // At the top there may also be `$schema` or VS Code's `inputs`.
        let entries = servers.iter().filter(|(_, entry)| outer.is_some() || entry.is_object());
        let enabled = entries.filter(|(_, entry)| entry["disabled"] != true);
        Ok(enabled.map(|(name, entry)| (name.clone(), read(entry))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_wrong_table_names_line_and_cause() {
        for (keys, cause) in [
            ("comand = 'x'", "Did you mean command?"),
            ("command = 'x'\nurl = 'http://h'", "keep one"),
            ("url = 'h:80'", "http://"),
            ("command = 'x'\nheaders = { a = 'b' }", "use env"),
            ("url = 'http://h'\nbearer_token_env = 'sk-123'", "not the token itself"),
            ("command = 'x'\nidle_seconds = 0", "at least 1"),
        ] {
            let error = Config::parse(&format!("\n[mcp.a]\n{keys}")).unwrap_err();
            assert!(error.line == 2 && error.cause.contains(cause), "{keys}: {error}");
        }
    }

    #[test]
    fn a_wrong_entry_of_a_json_file_leaves_the_others() {
        let text = r#"{"mcpServers": {"good": {"type": "stdio", "command": "x"}, "odd": {"command": "x", "args": 1},
            "old": {"type": "sse", "url": "http://h"}, "off": {"command": "x", "disabled": true}}}"#;
        let all = McpServer::all_in_json(text).unwrap();
        let usable: Vec<_> = all.iter().map(|(name, server)| (name.as_str(), server.is_ok())).collect();
        assert_eq!(usable, [("good", true), ("odd", false), ("old", false)]);
    }
}
