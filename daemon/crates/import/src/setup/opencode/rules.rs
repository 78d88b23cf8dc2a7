//! Puts opencode's permissions into Horon's terms. There, the last rule that fits decides, and a star spans folders.

use std::path::Path;

use base::policy::{Rule, fits};
use serde_json::Value;

use super::config::Config;
use crate::setup::files::pairs;
use crate::setup::reach::Reach;
use crate::setup::rules::{Effect, NO_SUCH_TOOL, Source, Written, command, rule, tool_name};

/// The actions that Horon has a rule for.
const ACTIONS: [&str; 9] =
    ["bash", "read", "edit", "external_directory", "webfetch", "websearch", "task", "grep", "glob"];

/// One rule, from any of the three ways to write it.
pub struct Entry {
    /// The config's key that it stands under.
    pub key: &'static str,
    pub action: String,
    pub pattern: String,
    /// None if it is not understood.
    pub effect: Option<Effect>,
}

/// The rules of a config or of an agent, in their order.
pub fn entries(holder: &Value) -> Vec<Entry> {
    let entry = |key, action: &str, pattern: &str, effect: &Value| Entry {
        key,
        action: match action {
            "shell" => "bash",
            "subagent" => "task",
            "write" | "patch" | "multiedit" | "apply_patch" => "edit",
            other => other,
        }
        .into(),
        pattern: pattern.into(),
        effect: match effect.as_str() {
            Some("allow") => Some(Effect::Allow),
            Some("ask") => Some(Effect::Ask),
            Some("deny") => Some(Effect::Deny),
            _ => effect.as_bool().map(|is_on| if is_on { Effect::Allow } else { Effect::Deny }),
        },
    };
    let mut all: Vec<Entry> = pairs(&holder["tools"]).map(|(tool, is_on)| entry("tools", tool, "*", is_on)).collect();
    match &holder["permission"] {
        Value::Null => {}
        Value::Object(actions) => {
            for (action, rules) in actions {
                all.extend((!rules.is_object()).then(|| entry("permission", action, "*", rules)));
                all.extend(pairs(rules).map(|(pattern, effect)| entry("permission", action, pattern, effect)));
            }
        }
        effect => all.push(entry("permission", "*", "*", effect)),
    }
    for rule in holder["permissions"].as_array().into_iter().flatten() {
        let text = |key: &str| rule[key].as_str();
        let both = text("action").zip(text("resource"));
        let (action, resource) = both.unwrap_or(("*", "*"));
        all.push(entry("permissions", action, resource, both.map_or(&Value::Null, |_| &rule["effect"])));
    }
    all
}

/// Those of the config, and then those of its default agent.
pub fn all(config: &Config, servers: &[&str], source: &dyn Fn(&Path) -> Source) -> Vec<Written> {
    let default = config.value["default_agent"].as_str().unwrap_or("build");
    let mut all = Vec::new();
    for place in [&[][..], &["agent", default], &["agents", default]] {
        for entry in entries(place.iter().fold(&config.value, |value, key| &value[key])) {
            let source = source(config.file_of(&[place, &[entry.key, &entry.action, &entry.pattern]].concat()));
            let text = format!("{} {}", entry.action, entry.pattern);
            let Some(effect) = entry.effect else {
                all.push(Written::unreadable(text, &source, "It is not allow, ask or deny.".into()));
                continue;
            };
            let mut converted = convert_all(&entry, effect, servers);
            if converted.is_empty() {
                converted.push((text, Reach::Nothing, Err(NO_SUCH_TOOL.into())));
            }
            for (text, reach, rule) in converted {
                let is_only_on = entry.key == "tools" && effect == Effect::Allow;
                let rule = if is_only_on { Err("It only turns the tool on, as it is in Horon.".into()) } else { rule };
                all.push(Written { text, source: source.clone(), effect, reach, rules: rule.map(|rule| vec![rule]) });
            }
        }
    }
    all
}

/// A rule's action may have stars, and so stand for several.
fn convert_all(entry: &Entry, effect: Effect, servers: &[&str]) -> Vec<(String, Reach, Result<Rule, String>)> {
    let mut all = Vec::new();
    for action in ACTIONS.into_iter().filter(|action| fits(&entry.action, action)) {
        let (reach, rule) = convert(action, &entry.pattern, effect);
        all.push((format!("{action} {}", entry.pattern), reach, rule));
    }
    for name in mcp_tools(&entry.action, servers) {
        let is_whole = entry.pattern == "*" || effect != Effect::Allow;
        let rule = if is_whole { rule(&format!("tool({name})")) } else { Err(NO_SUCH_TOOL.into()) };
        all.push((
            if entry.action == "*" { "MCP tools".into() } else { entry.action.clone() },
            Reach::Tool(name),
            rule,
        ));
    }
    all
}

/// Horon's names for the MCP tools that an action stands for. There, a tool is named `SERVER_TOOL`.
pub fn mcp_tools(action: &str, servers: &[&str]) -> Vec<String> {
    if action == "*" {
        return vec!["mcp__*".into()];
    }
    let of_server = |server: &&str| {
        let start = format!("{}_", server.replace(|c: char| !base::policy::is_name_character(c), "_"));
        let is_all = action.ends_with('*') && fits(action, &start);
        let tool =
            if is_all { Some("*") } else { action.strip_prefix(&start).or(action.starts_with('*').then_some(action)) };
        tool.map(|tool| tool_name(server, tool))
    };
    servers.iter().filter_map(of_server).collect()
}

fn convert(action: &str, pattern: &str, effect: Effect) -> (Reach, Result<Rule, String>) {
    let allows = effect == Effect::Allow;
    let is_all = pattern == "*";
    let not_needed = || Err("Horon does this in a project without a rule.".into());
    match action {
        "bash" => {
            let loose = pattern.replace('?', "*");
            (Reach::Command(loose.clone()), command(if allows { pattern } else { &loose }, effect))
        }
        "read" if allows => (Reach::Read(path(pattern)), not_needed()),
        "read" => (Reach::Read(path(pattern)), rule(&format!("read({})", path(pattern)))),
        // Outside the project it is `external_directory` that decides.
        "edit" if allows && is_all => (Reach::Write(String::new()), rule("write(.)")),
        "edit"
            if allows
                && (Path::new(pattern).has_root() || pattern.starts_with(['~', '$']) || pattern.contains("..")) =>
        {
            (Reach::Write(path(pattern)), Err("It is for a place outside the project. Allow that by hand.".into()))
        }
        "edit" => (Reach::Write(path(pattern)), rule(&format!("write({})", path(pattern)))),
        "external_directory" if is_all => {
            (Reach::Read("/".into()), Err("Horon asks before it uses a file outside the project.".into()))
        }
        "external_directory" => (Reach::Read(path(pattern)), rule(&format!("read({})", path(pattern)))),
        "webfetch" if is_all => (Reach::Host("*".into()), rule("fetch")),
        "webfetch" => {
            let address = pattern.split_once("://").map_or(pattern, |(_, rest)| rest);
            let (host, below) = address.split_once('/').unwrap_or((address, ""));
            let by_host = match below {
                _ if !allows => rule(&format!("fetch({})", host.trim_end_matches('*'))),
                "*" => rule(&format!("fetch({host})")),
                _ => Err("Horon's rule would allow all of the host.".into()),
            };
            (Reach::Host(host.into()), by_host)
        }
        "websearch" if is_all => (Reach::Tool("brave_search".into()), rule("tool(brave_search)")),
        "websearch" => (Reach::Tool("brave_search".into()), Err(NO_SUCH_TOOL.into())),
        _ if allows => (Reach::Nothing, not_needed()),
        "task" if is_all => (Reach::Tool("spawn_worker".into()), rule("tool(spawn_worker)")),
        "grep" | "glob" if is_all => (Reach::Tool(action.into()), rule(&format!("tool({action})"))),
        _ => (Reach::Nothing, Err(NO_SUCH_TOOL.into())),
    }
}

/// The glob for a pattern whose stars also span folders.
fn path(pattern: &str) -> String {
    if pattern == "*" {
        return String::new();
    }
    let whole_folder = pattern.strip_suffix("/**").or(pattern.strip_suffix("/*"));
    let spanning = |name: &str| match name {
        "*" | "**" => "**".into(),
        _ if name.starts_with('*') => format!("**/*{}", name.trim_start_matches('*')),
        _ => name.to_owned(),
    };
    let names: Vec<String> = whole_folder.unwrap_or(pattern).split('/').map(spanning).collect();
    let path = names.join("/").replace("**/**/", "**/").replace("$HOME", "~");
    // In Horon a glob without a slash matches at any depth.
    if path.contains('*') && !path.contains('/') { format!("./{path}") } else { path }
}
