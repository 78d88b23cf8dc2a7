//! An MCP server as `[mcp.NAME]` or a project's `.mcp.json` defines it, before any `${VARIABLE}` is filled in.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer};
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
    pub oauth: McpOAuth,
    /// If there are any, the server is only for sessions in these projects. Only the config's servers can have it.
    pub projects: Vec<String>,
}

/// What a sign-in cannot find out by itself. Most servers need none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct McpOAuth {
    #[serde(alias = "clientId")]
    pub client_id: Option<String>,
    pub client_secret_env: Option<String>,
    #[serde(alias = "clientMetadataUrl")]
    pub client_metadata_url: Option<String>,
    #[serde(alias = "authServerMetadataUrl")]
    pub auth_server_metadata_url: Option<String>,
    #[serde(alias = "scope", deserialize_with = "scopes")]
    pub scopes: Vec<String>,
    #[serde(alias = "callbackPort")]
    pub callback_port: Option<u16>,
}

impl McpServer {
    /// These stand for the folder that is worked in.
    pub const PROJECT_VARIABLES: [&str; 3] = ["${PWD}", "${workspaceFolder}", "${CLAUDE_PROJECT_DIR}"];

    pub fn checked(self) -> Result<Self, String> {
        let is_name = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_url = |url: &String| ["http://", "https://", "${"].iter().any(|start| url.starts_with(start));
        let problem = match (&self.command, &self.url) {
            (None, None) => "needs a command or a url",
            (Some(_), Some(_)) => "has both a command and a url: keep one",
            (Some(command), _) if command.trim().is_empty() => "has an empty command",
            (Some(_), _) if !self.headers.is_empty() || self.bearer_token_env.is_some() => {
                "has a command, and headers and bearer_token_env go with a url: use env"
            }
            (_, Some(url)) if !is_url(url) => "needs a url that starts with http:// or https://",
            (_, Some(_)) if !self.args.is_empty() || !self.env.is_empty() => {
                "has a url, and args and env go with a command: use headers"
            }
            (_, Some(_)) if self.cwd.is_some() => "has a url, and cwd goes with a command",
            _ if !self.bearer_token_env.iter().all(is_name) => {
                "needs the name of a variable in bearer_token_env, not the token itself"
            }
            (Some(_), _) if self.oauth != McpOAuth::default() => "has a command, and oauth goes with a url",
            _ if !self.oauth.client_secret_env.iter().all(is_name) => {
                "needs the name of a variable in oauth.client_secret_env, not the secret itself"
            }
            _ if self.oauth.client_secret_env.is_some() && self.oauth.client_id.is_none() => {
                "needs an oauth.client_id to go with its client's secret"
            }
            _ if !self.oauth.client_metadata_url.iter().all(|url| url.starts_with("https://")) => {
                "needs an oauth.client_metadata_url that starts with https://"
            }
            _ if !self.oauth.auth_server_metadata_url.iter().all(is_url) => {
                "needs an oauth.auth_server_metadata_url that starts with https://"
            }
            _ if self.oauth.callback_port == Some(0) => "needs a port from 1 to 65535 in oauth.callback_port",
            _ if !self.projects.iter().all(|path| Path::new(path).is_absolute()) => "needs full paths in projects",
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
        let file: Value = crate::json::parse(text)?;
        let is_server = |entry: &Value| entry["command"].is_string() || entry["url"].is_string();
        let outer = ["mcpServers", "servers"].into_iter().filter_map(|key| file.get(key)).find(|it| !is_server(it));
        let servers = outer.unwrap_or(&file).as_object().ok_or("it needs an object of servers under \"mcpServers\"")?;
        // At the top there may also be `$schema` or VS Code's `inputs`.
        let entries = servers.iter().filter(|(_, entry)| outer.is_some() || entry.is_object());
        let enabled = entries.filter(|(_, entry)| entry["disabled"] != true);
        Ok(enabled.map(|(name, entry)| (name.clone(), Self::from_json(entry.clone()))).collect())
    }

    fn from_json(mut entry: Value) -> Result<Self, String> {
        if entry["type"] == "sse" {
            return Err("it uses the older SSE transport: give its streamable HTTP url".into());
        }
        if let Some(keys) = entry.as_object_mut() {
            // Some agents take `true` or `false` for the whole of `oauth`.
            keys.retain(|key, value| key != "projects" && (key != "oauth" || value.is_object()));
        }
        if let Some(secret) = entry["oauth"]["clientSecret"].as_str().filter(|secret| !secret.is_empty()) {
            let variable = secret.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let variable = variable.ok_or("its oauth.clientSecret must name a variable, as ${NAME}")?;
            entry["oauth"]["client_secret_env"] = variable.trim_start_matches("env:").to_owned().into();
        }
        let server = Self::deserialize(entry).map_err(|error| format!("its entry in .mcp.json is wrong: {error}"))?;
        server.checked().map_err(|problem| format!("it {problem}"))
    }
}

/// A list, or one text with spaces between them, as OAuth itself writes scopes.
fn scopes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "the scopes must be a list of texts")]
    enum Written {
        List(Vec<String>),
        Text(String),
    }
    let text = match Option::deserialize(deserializer)? {
        Some(Written::List(scopes)) => scopes.join(" "),
        Some(Written::Text(text)) => text,
        None => String::new(),
    };
    Ok(text.split_whitespace().map(Into::into).collect())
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
            ("command = 'x'\noauth.client_id = 'a'", "oauth goes with a url"),
            ("url = 'http://h'\noauth = { client_id = 'a', client_secret_env = 's-1' }", "not the secret itself"),
            ("url = 'http://h'\noauth.client_secret_env = 'SECRET'", "needs an oauth.client_id"),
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

    #[test]
    fn a_sign_in_is_read_as_other_agents_spell_it() {
        let text = r#"{"mcpServers": { // Ours.
            "app": {"url": "https://h", "oauth": {"clientId": "a", "clientSecret": "${S}", "callbackPort": 8, "scopes": "r w"}},
            "flag": {"url": "https://h", "oauth": true},
            "plain": {"url": "https://h", "oauth": {"clientId": "a", "clientSecret": "hunter2"}},
        }}"#;
        let all = McpServer::all_in_json(text).unwrap();
        let table = "[mcp.app]\nurl = 'https://h'\n[mcp.app.oauth]\nclient_id = 'a'\nclient_secret_env = 'S'\n\
                     callback_port = 8\nscopes = ['r', 'w']";
        assert_eq!(all["app"].as_ref(), Ok(&Config::parse(table).unwrap().mcp["app"]));
        assert_eq!(all["flag"].as_ref().unwrap().oauth, McpOAuth::default());
        assert!(all["plain"].as_ref().is_err_and(|cause| cause.contains("${NAME}") && !cause.contains("hunter2")));
    }
}
