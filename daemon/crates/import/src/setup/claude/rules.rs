//! Puts the `permissions` of Claude Code's settings into Horon's terms.

use std::path::Path;

use base::policy::claude::{self, Settings};
use base::policy::{Rule, is_name_character};
use serde_json::Value;

use crate::setup::reach::Reach;
use crate::setup::rules::{Effect, NO_SUCH_TOOL, Source, Written, command, rule};

/// `own_folder` is Claude Code's, where a path with one leading slash starts in the user's settings.
pub fn all(permissions: &Value, source: &Source, own_folder: &Path) -> Vec<Written> {
    let not_a_list = |key: &str| Written::unreadable(key, source, "It is not a list of rules.".into());
    if !permissions.is_object() && !permissions.is_null() {
        return vec![not_a_list("permissions")];
    }
    let mut all = Vec::new();
    for (key, effect) in [("deny", Effect::Deny), ("ask", Effect::Ask), ("allow", Effect::Allow)] {
        let Ok(list) = serde_json::from_value::<Option<Vec<String>>>(permissions[key].clone()) else {
            all.push(not_a_list(&format!("permissions.{key}")));
            continue;
        };
        for text in list.iter().flatten().map(|text| text.trim()).filter(|text| !text.is_empty()) {
            let anchor = source.folder.is_none().then_some(own_folder);
            let (reach, rules) = match claude::split(text) {
                Ok((tool, inside)) => convert(tool, inside, effect, anchor),
                Err(cause) => (Reach::Unknown, Err(format!("It {cause}."))),
            };
            all.push(Written { text: text.into(), source: source.clone(), effect, reach, rules });
        }
    }
    all
}

fn convert(tool: &str, inside: &str, effect: Effect, anchor: Option<&Path>) -> (Reach, Result<Vec<Rule>, String>) {
    let allows = effect == Effect::Allow;
    let one = |rule: Result<Rule, String>| rule.map(|rule| vec![rule]);
    match tool.to_lowercase().as_str() {
        "bash" | "powershell" if !(tool.eq_ignore_ascii_case("powershell") && (allows || inside.is_empty())) => {
            // In a deny rule such as `npm run deploy:*`, the last word is meant to go on.
            let pattern = match inside.strip_suffix(":*") {
                Some(start) if effect == Effect::Deny && start.contains(' ') => format!("{start}*"),
                Some(start) => format!("{start} *"),
                None if inside.is_empty() => "*".into(),
                None => inside.replace(r"\(", "(").replace(r"\)", ")"),
            };
            (Reach::Command(pattern.clone()), one(command(&pattern, effect)))
        }
        _ if inside.starts_with('!') && !allows => (Reach::Nothing, Err("Horon's rules have no exceptions.".into())),
        "read" => (Reach::Read(reach(inside, anchor)), paths("read", inside, effect, anchor)),
        "edit" => (Reach::Write(reach(inside, anchor)), paths("write", inside, effect, anchor)),
        "write" if allows => (Reach::Write(reach(inside, anchor)), paths("write", inside, effect, anchor)),
        "grep" | "glob" | "notebookread" if !allows && !inside.is_empty() => {
            (Reach::Read(reach(inside, anchor)), paths("read", inside, effect, anchor))
        }
        "write" | "multiedit" | "notebookedit" if !allows && !inside.is_empty() => {
            (Reach::Write(reach(inside, anchor)), paths("write", inside, effect, anchor))
        }
        name if !allows => other_limit(tool, name, inside),
        "webfetch" => match inside.strip_prefix("domain:").or(inside.is_empty().then_some("")) {
            Some(host) => (Reach::Host(host.into()), one(rule(&format!("fetch({host})")))),
            None => (Reach::Nothing, Err("It does not name a domain.".into())),
        },
        "websearch" if inside.is_empty() => (Reach::Nothing, one(rule("tool(brave_search)"))),
        name if name.starts_with("mcp__") && matches!(inside, "" | "*") => {
            let name = all_of_server(tool);
            (Reach::Tool(name.clone()), one(rule(&format!("tool({name})"))))
        }
        name if name.starts_with("mcp__") => {
            (Reach::Nothing, Err("Horon's rules do not look at a tool's arguments.".into()))
        }
        _ => (Reach::Nothing, Err(NO_SUCH_TOOL.into())),
    }
}

/// A rule that asks or denies for a host or a whole tool reads as it does in a project's settings.
fn other_limit(tool: &str, name: &str, inside: &str) -> (Reach, Result<Vec<Rule>, String>) {
    let mut settings = Settings::default();
    let added = settings.add(&format!("{tool}({inside})"), Path::new(""), Path::new(""));
    let reach = match settings.deny.first() {
        _ if name == "write" => Reach::Write(String::new()),
        _ if name == "*" => Reach::Unknown,
        Some(Rule::Tool(name)) => Reach::Tool(all_of_server(name)),
        Some(Rule::Fetch(host)) => Reach::Host(host.clone()),
        Some(_) => Reach::Unknown,
        None => return (Reach::Nothing, Err(NO_SUCH_TOOL.into())),
    };
    let rules = settings.deny.iter().map(|it| rule(&it.to_string())).collect();
    (reach, added.map_err(|cause| format!("It {cause}.")).and(rules))
}

/// There, a server's name alone stands for all its tools.
fn all_of_server(name: &str) -> String {
    let name = name.replace(|c: char| !is_name_character(c) && c != '*', "_");
    let is_server = name.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__") && !rest.ends_with('*'));
    if is_server { format!("{name}__*") } else { name }
}

fn reach(written: &str, anchor: Option<&Path>) -> String {
    let is_from_anchor = anchor.is_some() && written.starts_with('/') && !written.starts_with("//");
    if is_from_anchor { String::new() } else { claude::path(written) }
}

fn paths(kind: &str, written: &str, effect: Effect, anchor: Option<&Path>) -> Result<Vec<Rule>, String> {
    let below = written.strip_prefix('/').filter(|rest| !rest.starts_with('/'));
    let paths = match (anchor.zip(below), effect) {
        (Some((anchor, below)), Effect::Allow) => vec![anchor.join(below).to_string_lossy().into()],
        // People write this for a path in the project, or for a full one.
        (Some((anchor, below)), _) => {
            vec![anchor.join(below).to_string_lossy().into(), claude::path(written), written.into()]
        }
        // A single name allows only what lies at the top.
        (None, Effect::Allow) if !written.starts_with('/') => vec![written.into()],
        (None, _) => vec![claude::path(written)],
    };
    paths.iter().map(|path| rule(&format!("{kind}({path})"))).collect()
}
