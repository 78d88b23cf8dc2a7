//! Puts Codex's prefix rules, its servers' switches for tools and its profile's denials into Horon's terms.

use std::path::{Path, PathBuf};

use base::policy::{Access, Rule};
use serde_json::Value;

use super::starlark::{self, Call};
use crate::setup::files::{self, has_extension, pairs, texts};
use crate::setup::reach::Reach;
use crate::setup::rules::{Effect, Source, Written, command, rule, storable};

/// How many commands one pattern's alternatives may come to.
const MOST_PREFIXES: usize = 200;

pub fn in_folder(folder: &Path, source: &dyn Fn(PathBuf) -> Source) -> Vec<Written> {
    let mut all = Vec::new();
    for source in files::entries(folder).into_iter().filter(|file| has_extension(file, "rules")).map(source) {
        let unread = |text: String, reason: String| Written::unreadable(text, &source, reason);
        let text = files::text(&source.file, base::text::LARGEST);
        let text = text.inspect_err(|reason| all.push(Written::unreadable_file(&source, reason.clone())));
        for statement in starlark::calls(&text.unwrap_or_default().unwrap_or_default()) {
            match statement {
                Ok(call) => all.extend(of_call(&call, &source).unwrap_or_else(|| {
                    vec![unread(format!("{}(…)", call.function), "Horon does not understand this call.".into())]
                })),
                Err(line) => {
                    let reason = "Horon reads only calls with texts and lists in them, and runs no Starlark.";
                    all.push(unread(format!("line {line}"), reason.into()));
                }
            }
        }
    }
    all
}

fn of_call(call: &Call, source: &Source) -> Option<Vec<Written>> {
    let argument = |name: &str, position: usize| call.named.get(name).or(call.positional.get(position));
    let effect = |position: usize| match argument("decision", position).map_or(Some("allow"), Value::as_str)? {
        "allow" => Some(Effect::Allow),
        "prompt" => Some(Effect::Ask),
        "forbidden" | "deny" => Some(Effect::Deny),
        _ => None,
    };
    match call.function.as_str() {
        "prefix_rule" => {
            let effect = effect(1)?;
            let one = |words: Vec<String>| {
                let text = words.join(" ");
                let pattern = format!("{text} *");
                let rule = match effect {
                    // There, to allow a command is to let it leave the sandbox.
                    Effect::Allow => storable(Rule::Command(Access::Full, words)),
                    _ if text.contains('*') => storable(Rule::Command(Access::Sandbox, words)),
                    _ => command(&pattern, effect),
                };
                let rules = rule.map(|rule| vec![rule]);
                Written { text, source: source.clone(), effect, reach: Reach::Command(pattern), rules }
            };
            Some(prefixes(argument("pattern", 0)?)?.into_iter().map(one).collect())
        }
        "network_rule" => Some(vec![host(argument("host", 0)?.as_str()?, effect(2)?, source)]),
        // It only says which full paths a name's rules also cover.
        "host_executable" => Some(Vec::new()),
        _ => None,
    }
}

/// Each word of a pattern may be a list of alternatives.
fn prefixes(pattern: &Value) -> Option<Vec<Vec<String>>> {
    let mut prefixes = vec![Vec::new()];
    for word in pattern.as_array().filter(|words| !words.is_empty())? {
        let choices: Vec<&str> = word.as_str().map_or_else(|| texts(word).collect(), |word| vec![word]);
        if !(1..=MOST_PREFIXES).contains(&(prefixes.len() * choices.len())) {
            return None;
        }
        let longer = |start: &Vec<String>| {
            choices.iter().map(|word| [&start[..], &[word.to_string()]].concat()).collect::<Vec<_>>()
        };
        prefixes = prefixes.iter().flat_map(longer).collect();
    }
    Some(prefixes)
}

fn host(name: &str, effect: Effect, source: &Source) -> Written {
    // There, two stars cover the domain itself too.
    let names =
        name.strip_prefix("**.").map_or(vec![name.to_owned()], |domain| vec![domain.into(), format!("*.{domain}")]);
    let rules = names.iter().map(|name| rule(&format!("host({name})"))).collect();
    let reach = Reach::Host(name.replace("**.", "*"));
    Written { text: format!("network {name}"), source: source.clone(), effect, reach, rules }
}

/// In a project's config the entry may only narrow a server that is defined for all.
pub fn of_server(server: &str, entry: &Value, source: &Source) -> Vec<Written> {
    let tool = |tool: &str, effect| Written::of_tool(server, tool, effect, source);
    let mut all: Vec<Written> = texts(&entry["disabled_tools"]).map(|name| tool(name, Effect::Deny)).collect();
    if entry["enabled"] == false {
        all.push(tool("*", Effect::Deny));
    }
    if entry.get("enabled_tools").is_some() {
        let rules = Err("It is kept to its enabled_tools, and a deny rule in Horon has no exceptions.".into());
        all.push(Written { rules, ..tool("*", Effect::Deny) });
    }
    let is_narrowing = source.folder.is_some();
    let default = entry["default_tools_approval_mode"].as_str();
    let approves_all = default == Some("approve");
    all.extend(approves_all.then(|| tool("*", Effect::Allow)));
    all.extend((is_narrowing && default.is_some() && !approves_all).then(|| tool("*", Effect::Ask)));
    for (name, settings) in pairs(&entry["tools"]) {
        match settings["approval_mode"].as_str() {
            Some("approve") => all.push(tool(name, Effect::Allow)),
            Some(_) if approves_all || is_narrowing => all.push(tool(name, Effect::Ask)),
            _ => {}
        }
    }
    all
}

/// The files and hosts that the permission profile in use closes to commands.
pub fn of_profile(config: &Value, source: &Source) -> Vec<Written> {
    let profile = &config["permissions"][config["default_permissions"].as_str().unwrap_or_default()];
    let is_closed = |access: &Value| *access == "deny" || *access == "none";
    let mut paths = Vec::new();
    for (path, access) in pairs(&profile["filesystem"]) {
        let is_project = matches!(path.as_str(), ":project_roots" | ":workspace_roots");
        let start = if is_project { "." } else { path };
        paths.extend((is_closed(access) && !path.starts_with(':')).then(|| path.clone()));
        let below = pairs(access).filter(|(_, access)| is_closed(access) && !start.starts_with(':'));
        paths.extend(below.map(|(below, _)| format!("{start}/{below}")));
    }
    let closed = |path: String| Written {
        rules: rule(&format!("read({path})")).map(|rule| vec![rule]),
        reach: Reach::Read(path.clone()),
        text: path,
        source: source.clone(),
        effect: Effect::Deny,
    };
    let hosts = pairs(&profile["network"]["domains"]).filter(|(_, access)| is_closed(access));
    paths.into_iter().map(closed).chain(hosts.map(|(name, _)| host(name, Effect::Deny, source))).collect()
}
