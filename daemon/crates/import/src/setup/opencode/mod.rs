//! Reads opencode's set-up, in the shapes of its versions 1 and 2: its config folders, and the rules of the
//! projects that it has opened.

mod agents;
mod config;
mod rules;

use std::path::{Path, PathBuf};

use base::policy::{expand_home, fits, real_path};
use harness_api::ImportKind;
use serde_json::{Value, json};

use self::config::Config;
use super::agent::{Agent, Computer};
use super::files::{self, pairs, texts};
use super::found::{Label, NO_SUCH_SETTING, PLUGINS, SIGN_IN, Setup};
use super::rules::{Effect, Precedence, Source, Written, settle};
use super::{documents, servers};

const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const TAKEN: &[&str] =
    &["mcp", "permission", "permissions", "tools", "instructions", "command", "commands", "agent", "agents"];
const ENTRIES: &[(&str, &str)] = &[
    ("plugin", PLUGINS),
    ("plugins", PLUGINS),
    ("tool", PLUGINS),
    ("tools", PLUGINS),
    ("mode", NO_SUCH_SETTING),
    ("modes", NO_SUCH_SETTING),
    ("themes", NO_SUCH_SETTING),
    ("tui.json", NO_SUCH_SETTING),
];

/// `projects` are the folders that opencode has opened.
pub fn read(computer: &Computer<'_>, projects: &[PathBuf]) -> Setup {
    let mut setup = Setup::default();
    let mut written = Vec::new();
    let main = computer.folder(Agent::Opencode);
    let mut folders = vec![main.clone(), computer.user.join(".opencode")];
    folders.extend(computer.path_in("OPENCODE_CONFIG_DIR").filter(|folder| !folders.contains(folder)));
    let config = own_config(computer, &folders, &mut written);
    setup.secrets.gather(&config.value);

    for folder in &folders {
        documents::instructions(&mut setup, &folder.join("AGENTS.md"), computer.user);
    }
    for entry in texts(&config.value["instructions"]) {
        listed_instructions(&mut setup, entry, config.file_of(&["instructions"]), computer.user);
    }
    let mut names = Vec::new();
    for (name, entry) in servers_of(&config.value) {
        let mut label = Label::new(ImportKind::McpServer, name, config.file_of(&["mcp", name]));
        let table = server(entry, &mut label);
        servers::add(&mut setup, label, table, None);
        names.push(name.as_str());
    }
    written.extend(rules::all(&config, &names, &Source::personal));
    for folder in projects.iter().filter(|path| path.is_absolute() && path.parent().is_some()) {
        written.extend(project(&mut setup, &real_path(folder), &folders, &names));
    }
    settle(&mut setup, &written, Precedence::Last, computer.user);

    listed_documents(&mut setup, &config, computer.user);
    for folder in &folders {
        for ending in ["", "s"] {
            documents::commands(&mut setup, &folder.join(format!("command{ending}")));
            agents::in_folder(&mut setup, &folder.join(format!("agent{ending}")), &names);
            documents::skills(&mut setup, &folder.join(format!("skill{ending}")), &[], computer);
        }
        setup.leave_out_entries(folder, ENTRIES);
    }
    config.layers().for_each(|(file, layer)| setup.leave_out_settings(file, layer, TAKEN));
    setup.leave_out_entries(&computer.opencode_data(), &[("auth.json", SIGN_IN), ("mcp-auth.json", SIGN_IN)]);
    setup
}

/// The person's config files and variables, in the order in which opencode lays them over each other.
fn own_config(computer: &Computer<'_>, folders: &[PathBuf], written: &mut Vec<Written>) -> Config {
    let mut paths = vec![folders[0].join("config.json")];
    paths.extend(FILES.map(|name| folders[0].join(name)));
    paths.extend(computer.path_in("OPENCODE_CONFIG"));
    paths.extend(folders[1..].iter().flat_map(|folder| FILES.map(|name| folder.join(name))));
    let mut layers: Vec<(PathBuf, Result<Value, String>)> =
        paths.into_iter().map(|path| (path.clone(), files::settings(&path))).collect();
    for (variable, key) in [("OPENCODE_CONFIG_CONTENT", None), ("OPENCODE_PERMISSION", Some("permission"))] {
        let Some(text) = (computer.variable)(variable) else { continue };
        let layer = base::json::parse::<Value>(&text).map_err(files::unreadable);
        layers.push((variable.into(), layer.map(|value| key.map_or(value.clone(), |key| json!({ key: value })))));
    }
    let mut config = Config::default();
    for (file, layer) in layers {
        match layer {
            Ok(layer) => config.lay_over(file, layer),
            Err(reason) => written.push(Written::unreadable_file(&Source::personal(&file), reason)),
        }
    }
    config
}

/// A project's own files can only add deny rules.
fn project(setup: &mut Setup, folder: &Path, own_folders: &[PathBuf], servers: &[&str]) -> Vec<Written> {
    let source = |file: &Path| Source::of_project(file.into(), folder);
    let mut written = Vec::new();
    let mut config = Config::default();
    let places = [folder.to_owned(), folder.join(".opencode")];
    let places = places.iter().filter(|place| own_folders.iter().all(|own| real_path(own) != **place));
    for file in places.flat_map(|place| FILES.map(|name| place.join(name))) {
        match files::settings(&file) {
            Ok(layer) => config.lay_over(file, layer),
            Err(reason) => written.push(Written::unreadable_file(&source(&file), reason)),
        }
    }
    setup.secrets.gather(&config.value);
    setup.secrets.folders.insert(folder.into());
    let mut known = servers.to_vec();
    let mut turned_off = Vec::new();
    for (name, entry) in servers_of(&config.value) {
        let file = config.file_of(&["mcp", name]);
        if is_turned_off(entry) && servers.contains(&name.as_str()) {
            turned_off.push(Written::of_tool(name, "*", Effect::Deny, &source(file)));
        } else {
            setup.leave_out(&Label::new(ImportKind::McpServer, name, file), servers::OF_A_PROJECT);
            known.push(name);
        }
    }
    written.extend(rules::all(&config, &known, &source));
    // These come last, as no rule turns a server on again.
    written.extend(turned_off);
    let taken = ["mcp", "permission", "permissions", "tools"];
    config.layers().for_each(|(file, layer)| setup.leave_out_settings(file, layer, &taken));
    let kinds = [("command", ImportKind::Command), ("agent", ImportKind::AgentType), ("skill", ImportKind::Skill)];
    for (name, kind) in kinds.into_iter().filter(|_| !own_folders.contains(&folder.join(".opencode"))) {
        let places = ["", "s"].map(|ending| folder.join(".opencode").join(format!("{name}{ending}")));
        for place in places.iter().filter(|place| !files::entries(place).is_empty()) {
            setup.leave_out(
                &Label::of_file(kind, place),
                format!("It is the project's. Copy it to .horon/{name}s there."),
            );
        }
    }
    written
}

fn servers_of(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let is_server = |(_, entry): &(&String, &Value)| {
        ["type", "command", "url", "enabled"].iter().any(|key| entry.get(key).is_some_and(|it| !it.is_object()))
    };
    pairs(&config["mcp"]).chain(pairs(&config["mcp"]["servers"])).filter(is_server)
}

fn is_turned_off(server: &Value) -> bool {
    server["enabled"] == false || server["disabled"] == true
}

fn server(entry: &Value, label: &mut Label) -> Result<Value, String> {
    if is_turned_off(entry) {
        return Err(servers::TURNED_OFF.into());
    }
    let text = entry.to_string();
    if text.contains("{file:") {
        return Err("It takes a value from a file, which Horon does not open. Add it by hand, with a variable.".into());
    }
    servers::refuse_literal_variables(entry)?;
    let entry: Value = serde_json::from_str(&text.replace("{env:", "${")).map_err(files::unreadable)?;
    let words = entry["command"].as_array().and_then(|words| words.split_first());
    Ok(json!({
        "command": words.map_or(&entry["command"], |(program, _)| program),
        "args": words.map(|(_, arguments)| arguments),
        "env": entry["environment"],
        "cwd": entry["cwd"],
        "url": entry["url"],
        "headers": entry["headers"],
        "oauth": servers::oauth(&entry["oauth"], label),
    }))
}

/// An entry of `instructions`: a file, or files with stars in their name.
fn listed_instructions(setup: &mut Setup, entry: &str, config: &Path, user: &Path) {
    let path = expand_home(entry, Some(user));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut found = path.parent().filter(|_| path.is_absolute()).map(files::entries).unwrap_or_default();
    found.retain(|file| file.is_file() && fits(&name, &file.file_name().unwrap_or_default().to_string_lossy()));
    if found.is_empty() {
        let reason = "It is no file of yours, but an address, a path in each project, or a pattern that finds nothing.";
        setup.leave_out(&Label::new(ImportKind::Instructions, entry, config), reason);
    }
    found.iter().for_each(|file| documents::instructions(setup, file, user));
}

/// The commands and agents that the config itself defines.
fn listed_documents(setup: &mut Setup, config: &Config, user: &Path) {
    let servers: Vec<&str> = servers_of(&config.value).map(|(name, _)| name.as_str()).collect();
    let sections = [
        ("command", ImportKind::Command),
        ("commands", ImportKind::Command),
        ("agent", ImportKind::AgentType),
        ("agents", ImportKind::AgentType),
    ];
    for (key, kind) in sections {
        for (name, entry) in pairs(&config.value[key]) {
            let label = Label::new(kind, name, config.file_of(&[key, name]));
            let text = ["template", "prompt", "system"].iter().find_map(|key| entry[key].as_str()).unwrap_or_default();
            match with_files(text, &label.from, user) {
                Ok(text) if kind == ImportKind::Command => documents::command(setup, label, entry, &text),
                Ok(text) => agents::add(setup, label, entry, &text, &servers),
                Err(reason) => setup.leave_out(&label, reason),
            }
        }
    }
}

/// Writes out each `{file:PATH}`. People keep keys in such files too, so only Markdown and `.txt` are opened.
fn with_files(text: &str, config: &Path, user: &Path) -> Result<String, String> {
    let mut parts = text.split("{file:");
    let mut whole = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').ok_or("It has a {file: that is not closed.")?;
        let file = real_path(&config.with_file_name("").join(expand_home(name, Some(user))));
        if !["md", "txt"].iter().any(|ending| files::has_extension(&file, ending)) {
            return Err(format!("It takes its text from {name}, which is neither Markdown nor a .txt file."));
        }
        whole += files::text(&file, base::text::LARGEST)?.ok_or_else(|| format!("Its file {name} is gone."))?.trim();
        whole += rest;
    }
    Ok(whole)
}
