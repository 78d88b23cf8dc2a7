//! Checks an MCP server that a reader has put into the keys of `[mcp.NAME]`, against the way in which Horon starts one.

use std::path::Path;

use base::config::McpServer;
use base::policy::Project;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::files::{pairs, texts};
use super::found::{Label, Server, Setup};

pub const TURNED_OFF: &str = "It is turned off.";
pub const OF_A_PROJECT: &str =
    "The file may have come with the project. Put the server in the project's .mcp.json, and trust that.";
const NEEDS_THE_PROJECT: &str = "It names a file in the project, and a server of Horon's config takes none from \
    there. Put it in the project's .mcp.json, and trust that.";

/// `folder` is the one that the server is for, if it is not for all.
pub fn add(setup: &mut Setup, label: Label, table: Result<Value, String>, folder: Option<&Path>) {
    match table.and_then(|table| checked(table, folder)) {
        Ok(table) => {
            let label = match table.get("url") {
                Some(_) if !table.contains_key("headers") && !table.contains_key("bearer_token_env") => {
                    let note = base::advice::IMPORTED_SIGN_IN.with(&[&label.name]);
                    label.noting(note)
                }
                _ => label,
            };
            let project = folder.map(|folder| Project::find(folder).main);
            setup.servers.push(label.with(Server { table, project }));
        }
        Err(reason) => setup.leave_out(&label, reason),
    }
}

fn checked(table: Value, folder: Option<&Path>) -> Result<Map<String, Value>, String> {
    let mut table = without_blanks(&table);
    // People write a port or a switch without quotes.
    for (_, texts) in table.iter_mut().filter(|(key, _)| matches!(key.as_str(), "args" | "env" | "headers")) {
        match texts {
            Value::Array(items) => items.iter_mut().for_each(|item| *item = quoted(item.take())),
            Value::Object(members) => members.values_mut().for_each(|member| *member = quoted(member.take())),
            _ => {}
        }
    }
    // Serde would quote the value, which may be a key.
    let wrong =
        |(key, value): (&String, &Value)| McpServer::deserialize(json!({ key: value })).err().map(|_| key.clone());
    if let Some(key) = table.iter().find_map(wrong) {
        return Err(format!("What it has for {key} is not of the right form."));
    }
    let server = McpServer::deserialize(&table).map_err(|_| "It is not of the right form.")?;
    let server = server.checked().map_err(|problem| format!("It {problem}."))?;
    let is_project_folder = |cwd: &str| McpServer::PROJECT_VARIABLES.iter().any(|name| cwd.starts_with(name));
    let is_in_project = |path: &str| folder.is_some_and(|folder| Path::new(path).starts_with(folder));
    let is_relative = |path: &str| !Path::new(path).has_root() && !path.starts_with(['~', '$']);
    match &server.cwd {
        Some(cwd) if is_relative(cwd) || is_project_folder(cwd) || is_in_project(cwd) => Err(NEEDS_THE_PROJECT.into()),
        Some(_) => Ok(table),
        None => {
            let names_own_file = |word: &str| {
                let word = word.rsplit_once('=').map_or(word, |(_, value)| value);
                let exists =
                    folder.is_some_and(|it| it.join(word).is_file() || word.contains('/') && it.join(word).exists());
                is_relative(word) && word != "./" && (word.starts_with("./") || word.starts_with("../") || exists)
            };
            let command = server.command.as_deref().unwrap_or_default();
            let is_own_program = command.contains('/') && (is_relative(command) || is_in_project(command));
            let needs_project = is_own_program || server.args.iter().any(|word| names_own_file(word));
            if needs_project { Err(NEEDS_THE_PROJECT.into()) } else { Ok(table) }
        }
    }
}

fn quoted(value: Value) -> Value {
    if value.is_number() || value.is_boolean() { value.to_string().into() } else { value }
}

/// An object without its keys that say nothing.
fn without_blanks(object: &Value) -> Map<String, Value> {
    let is_blank = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    let inner = |(key, value): (&String, &Value)| {
        (key.clone(), if key == "oauth" && value.is_object() { without_blanks(value).into() } else { value.clone() })
    };
    pairs(object).map(inner).filter(|(_, value)| !is_blank(value)).collect()
}

/// The table `oauth`, from any of the agents' spellings. A client's secret comes only as the name of a variable.
pub fn oauth(given: &Value, label: &mut Label) -> Value {
    let either = |keys: &[&str]| keys.iter().find_map(|key| given.get(key)).cloned().unwrap_or_default();
    let scopes = either(&["scopes", "scope"]);
    let scopes: Vec<&str> =
        scopes.as_str().map_or_else(|| texts(&scopes).collect(), |it| it.split_whitespace().collect());
    let secret = either(&["clientSecret", "client_secret"]);
    let variable = secret.as_str().and_then(|secret| secret.strip_prefix("${")?.strip_suffix('}'));
    if variable.is_none() && !secret.is_null() {
        label.notes.push("Its client secret is not copied: name a variable for it in oauth.client_secret_env.".into());
    }
    let taken = [
        "clientId",
        "client_id",
        "clientSecret",
        "client_secret",
        "scopes",
        "scope",
        "callbackPort",
        "callback_port",
        "authServerMetadataUrl",
    ];
    let others: Vec<&str> = pairs(given)
        .filter(|(key, it)| !it.is_null() && !taken.contains(&key.as_str()))
        .map(|(key, _)| key.as_str())
        .collect();
    if !others.is_empty() {
        label.notes.push(format!("Its sign-in goes without {}.", others.join(" and ")));
    }
    let port = either(&["callbackPort", "callback_port"]);
    let port = port.as_str().and_then(|text| text.trim().parse::<u16>().ok()).map_or(port, Value::from);
    json!({
        "client_id": quoted(either(&["clientId", "client_id"])),
        "client_secret_env": variable,
        "scopes": scopes,
        "callback_port": port,
    "auth_server_metadata_url": given["authServerMetadataUrl"],
    })
}

/// For an agent that passes `${NAME}` on as it stands, where Horon would fill it in.
pub fn refuse_literal_variables(entry: &Value) -> Result<(), String> {
    if entry.to_string().contains("${") {
        return Err("It has a ${…} that Horon would fill in, and the other agent does not. Add it by hand.".into());
    }
    Ok(())
}
