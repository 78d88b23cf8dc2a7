//! Reads Codex's set-up: its home, and the rules of the projects that it has opened.

mod rules;
mod starlark;

use std::path::{Path, PathBuf};

use base::policy::real_path;
use harness_api::ImportKind;
use serde_json::{Map, Value, json};

use super::agent::{Agent, Computer};
use super::files::{self, has_extension, pairs, texts};
use super::found::{Hook, Label, PLUGINS, SIGN_IN, Setup};
use super::rules::{Precedence, Source, Written, settle};
use super::{documents, hooks, servers};

const TAKEN: &[&str] =
    &["mcp_servers", "mcp_oauth_callback_port", "hooks", "notify", "developer_instructions", "skills", "notice"];
const ENTRIES: &[(&str, &str)] = &[
    ("auth.json", SIGN_IN),
    (".credentials.json", SIGN_IN),
    ("plugins", PLUGINS),
    ("memories", "The notes that it wrote for itself are not copied. Put what matters in AGENTS.md."),
];
/// What Codex gives its `notify` program, with no text of the conversation: that reaches a hook on its input alone.
const NOTICE: &str = r#"{"type":"agent-turn-complete","input-messages":[],"last-assistant-message":""}"#;

pub fn read(computer: &Computer<'_>) -> Setup {
    let home = computer.folder(Agent::Codex);
    let file = home.join("config.toml");
    let mut setup = Setup::default();
    let mut written = Vec::new();
    let source = Source::personal(&file);
    let config = read_config(&source, &mut setup, &mut written);

    let overriding = home.join("AGENTS.override.md");
    let is_overridden = base::text::read_leniently(&overriding).is_some_and(|text| !text.trim().is_empty());
    documents::instructions(
        &mut setup,
        &if is_overridden { overriding } else { home.join("AGENTS.md") },
        computer.user,
    );
    let label = Label::new(ImportKind::Instructions, "developer_instructions", &file);
    documents::add_instructions(&mut setup, label, config["developer_instructions"].as_str().unwrap_or_default());

    for (name, entry) in pairs(&config["mcp_servers"]) {
        let mut label = Label::new(ImportKind::McpServer, name, &file);
        let table = server(entry, &config["mcp_oauth_callback_port"], &mut label);
        if table.is_ok() {
            written.extend(rules::of_server(name, entry, &source));
        }
        servers::add(&mut setup, label, table, None);
    }
    written.extend(rules::of_profile(&config, &source));
    written.extend(rules::in_folder(&home.join("rules"), &|file| Source::personal(&file)));
    let projects = pairs(&config["projects"]).map(|(path, _)| Path::new(path));
    for folder in projects.filter(|path| path.is_absolute()).map(real_path) {
        if real_path(&folder.join(".codex")) != real_path(&home) {
            written.extend(project(&mut setup, &folder));
        }
    }
    own_hooks(&mut setup, &home, &config);
    notify_hook(&mut setup, &home, &config);
    settle(&mut setup, &written, Precedence::Strictest, computer.user);

    documents::commands(&mut setup, &home.join("prompts"));
    documents::skills(&mut setup, &home.join("skills"), &skills_turned_off(&config), computer);
    for file in files::entries(&home.join("agents")).iter().filter(|file| has_extension(file, "toml")) {
        agent_type(&mut setup, file);
    }
    setup.leave_out_settings(&file, &config, TAKEN);
    setup.leave_out_entries(&home, ENTRIES);
    setup
}

/// A config that cannot be read is empty, and counts among the rules as one that may have denied anything.
fn read_config(source: &Source, setup: &mut Setup, written: &mut Vec<Written>) -> Value {
    let config = files::toml(&source.file).unwrap_or_else(|reason| {
        written.push(Written::unreadable_file(source, reason));
        Value::Null
    });
    setup.secrets.gather(&config);
    config
}

/// A project's own files can only add deny rules.
fn project(setup: &mut Setup, folder: &Path) -> Vec<Written> {
    let own = folder.join(".codex");
    let file = own.join("config.toml");
    let mut written = rules::in_folder(&own.join("rules"), &|file| Source::of_project(file, folder));
    let source = Source::of_project(file.clone(), folder);
    let config = read_config(&source, setup, &mut written);
    setup.secrets.folders.insert(folder.into());
    for (name, entry) in pairs(&config["mcp_servers"]) {
        written.extend(rules::of_server(name, entry, &source));
        setup.leave_out(&Label::new(ImportKind::McpServer, name, &file), servers::OF_A_PROJECT);
    }
    written.extend(rules::of_profile(&config, &source));
    setup.leave_out_settings(&file, &config, &["mcp_servers", "hooks"]);
    for hook in listed_hooks(setup, &own, &config) {
        hooks::add(setup, hook, Some(hooks::OF_A_PROJECT), Some(folder));
    }
    written
}

fn server(entry: &Value, callback_port: &Value, label: &mut Label) -> Result<Value, String> {
    if entry["enabled"] == false {
        return Err(servers::TURNED_OFF.into());
    }
    if entry.get("enabled_tools").is_some() {
        return Err(
            "It is kept to its enabled_tools, and Horon would offer all. Add it by hand if that is fine.".into()
        );
    }
    if entry.get("bearer_token").is_some() {
        return Err("It has a token written out. Add it by hand, with a variable for the token.".into());
    }
    servers::refuse_literal_variables(entry)?;
    let forwarded = entry["env_vars"].as_array().into_iter().flatten();
    let forwarded = forwarded.filter_map(|it| it.as_str().or(it["name"].as_str()));
    let mut env: Map<String, Value> = forwarded.map(|name| (name.into(), format!("${{{name}:-}}").into())).collect();
    env.extend(pairs(&entry["env"]).map(|(name, value)| (name.clone(), value.clone())));
    let mut headers = entry["http_headers"].as_object().cloned().unwrap_or_default();
    for (header, variable) in pairs(&entry["env_http_headers"]) {
        headers.insert(header.clone(), format!("${{{}}}", variable.as_str().unwrap_or_default()).into());
    }
    let mut oauth = json!({ "scopes": entry["scopes"], "oauth_resource": entry["oauth_resource"] });
    pairs(&entry["oauth"]).for_each(|(key, value)| oauth[key] = value.clone());
    // A fixed port matters only to a client that was registered with it.
    if oauth.get("client_id").is_some() && oauth.get("callback_port").is_none() {
        oauth["callback_port"] = callback_port.clone();
    }
    Ok(json!({
        "command": entry["command"],
        "args": entry["args"],
        "env": env,
        "cwd": entry["cwd"],
        "url": entry["url"],
        "headers": headers,
        "bearer_token_env": entry["bearer_token_env_var"],
        "timeout_seconds": entry["tool_timeout_sec"].as_f64().map(|seconds| seconds.ceil() as u32),
        "oauth": servers::oauth(&oauth, label),
    }))
}

/// Those of a folder's `hooks.json`, and of the `[hooks]` of its config.
fn listed_hooks(setup: &mut Setup, folder: &Path, config: &Value) -> Vec<hooks::Listed> {
    let file = folder.join("hooks.json");
    let own =
        files::settings(&file).inspect_err(|reason| setup.leave_out(&Label::of_file(ImportKind::Hook, &file), reason));
    let mut all = hooks::listed(setup, &own.unwrap_or_default()["hooks"], &file);
    let events = pairs(&config["hooks"]).filter(|(_, groups)| groups.is_array());
    let events: Map<String, Value> = events.map(|(event, groups)| (event.clone(), groups.clone())).collect();
    all.extend(hooks::listed(setup, &events.into(), &folder.join("config.toml")));
    all
}

fn own_hooks(setup: &mut Setup, home: &Path, config: &Value) {
    let are_off = ["hooks", "codex_hooks"].iter().any(|key| config["features"][key] == false);
    for mut listed in listed_hooks(setup, home, config) {
        // Codex keeps a hook's switch under `FILE:event_name:GROUP:HANDLER`.
        let is_its_key = |key: &str| match key.rsplitn(4, ':').collect::<Vec<_>>()[..] {
            [handler, group, event, file] => {
                (group.parse(), handler.parse()) == (Ok(listed.group), Ok(listed.position))
                    && event.replace('_', "").eq_ignore_ascii_case(&listed.hook.value.event)
                    && real_path(Path::new(file)) == real_path(&listed.hook.label.from)
            }
            _ => false,
        };
        let is_off =
            are_off || pairs(&config["hooks"]["state"]).any(|(key, it)| it["enabled"] == false && is_its_key(key));
        let matcher = &mut listed.hook.value.matcher;
        if ["apply_patch", "Edit", "Write"].iter().any(|tool| matcher.contains(tool)) {
            let tools: Vec<&str> = matcher.split('|').collect();
            if tools.iter().any(|tool| tool.trim_matches(['^', '$', '(', ')']) == "apply_patch") {
                *matcher += "|Edit|Write";
            }
            listed
                .hook
                .label
                .notes
                .push("It is given an edit's file_path, where Codex gives a patch: check its script.".into());
        }
        hooks::add(setup, listed, is_off.then_some(servers::TURNED_OFF), None);
    }
}

/// The `notify` program becomes a Stop hook.
fn notify_hook(setup: &mut Setup, home: &Path, config: &Value) {
    let words: Vec<&str> = texts(&config["notify"]).collect();
    if words.is_empty() {
        return;
    }
    let quoted: Vec<String> = words.iter().chain([&NOTICE]).map(|word| base::text::shell_quoted(word)).collect();
    // What it prints, or an exit code of 2, must not keep the turn going.
    let handler = json!({ "type": "command", "command": format!("{} >/dev/null || exit 1", quoted.join(" ")) });
    let label = Label::new(ImportKind::Hook, format!("notify: {}", words.join(" ")), &home.join("config.toml"));
    let label = label.noting("It runs as a Stop hook, and its argument has none of the conversation's text.");
    setup.hooks.push(label.with(Hook { event: "Stop".into(), matcher: String::new(), handler }));
}

fn skills_turned_off(config: &Value) -> Vec<PathBuf> {
    let entries = config["skills"]["config"].as_array().into_iter().flatten();
    let paths = entries.filter(|entry| entry["enabled"] == false).filter_map(|entry| entry["path"].as_str());
    paths.map(|path| real_path(Path::new(path.trim_end_matches(base::catalog::SKILL_FILE)))).collect()
}

fn agent_type(setup: &mut Setup, file: &Path) {
    let mut label = Label::new(ImportKind::AgentType, file.file_stem().unwrap_or_default().to_string_lossy(), file);
    let agent = match files::toml(file) {
        Ok(agent) => agent,
        Err(reason) => return setup.leave_out(&label, reason),
    };
    if agent.get("model").is_some() {
        label = label.noting("It uses the session's model.");
    }
    let mut header = json!({ "name": agent["name"], "description": agent["description"] });
    if agent["sandbox_mode"] == "read-only" {
        header["tools"] = "read, grep, glob".into();
        label = label.noting("It was read-only, so it gets only the tools that read and search.");
    }
    documents::add_text(setup, label, "agents", &header, agent["developer_instructions"].as_str().unwrap_or_default());
}
