//! Reads Claude Code's set-up: its folder, its state file, and the settings of the projects that it has opened.

mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::policy::real_path;
use harness_api::ImportKind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::agent::{Agent, Computer};
use super::files::{self, pairs, texts};
use super::found::{Label, NO_SUCH_SETTING, PLUGINS, SIGN_IN, Setup};
use super::rules::{Precedence, Source, Written, settle};
use super::{documents, hooks, servers};

/// All else in the file, such as the account and the history, is passed over.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
struct State {
    mcp_servers: Value,
    projects: Option<BTreeMap<PathBuf, ProjectState>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
struct ProjectState {
    mcp_servers: Value,
    disabled_mcp_servers: Value,
    allowed_tools: Value,
    has_trust_dialog_accepted: Value,
}

const ENTRIES: &[(&str, &str)] = &[
    (".credentials.json", SIGN_IN),
    ("plugins", PLUGINS),
    ("output-styles", NO_SUCH_SETTING),
    ("keybindings.json", NO_SUCH_SETTING),
];

struct Reader<'a> {
    setup: Setup,
    written: Vec<Written>,
    folder: &'a Path,
}

pub fn read(computer: &Computer<'_>) -> Setup {
    let folder = computer.folder(Agent::Claude);
    let mut reader = Reader { setup: Setup::default(), written: Vec::new(), folder: &folder };
    documents::instructions(&mut reader.setup, &folder.join("CLAUDE.md"), computer.user);
    let distrust = Some("It is your organisation's rule for Claude Code.");
    reader.settings(&Source { distrust, ..Source::personal(computer.managed_settings) });
    reader.settings(&Source::personal(&folder.join("settings.json")));
    reader.state(&computer.claude_state());
    let Reader { mut setup, written, .. } = reader;
    settle(&mut setup, &written, Precedence::Strictest, computer.user);
    let kinds = [
        ("rules", ImportKind::Instructions),
        ("commands", ImportKind::Command),
        ("agents", ImportKind::AgentType),
        ("skills", ImportKind::Skill),
    ];
    for (name, kind) in kinds.into_iter().filter(|(name, _)| !files::entries(&folder.join(name)).is_empty()) {
        setup.read_in_place(&Label::of_file(kind, &folder.join(name)));
    }
    setup.leave_out_entries(&folder, ENTRIES);
    if files::entries(&folder.join("projects")).iter().any(|it| !files::entries(&it.join("memory")).is_empty()) {
        let label = Label::new(ImportKind::Instructions, "memory", &folder.join("projects"));
        setup.leave_out(&label, "The notes that it wrote for itself are not copied. Put what matters in AGENTS.md.");
    }
    setup
}

impl Reader<'_> {
    fn settings(&mut self, source: &Source) {
        let settings = match files::settings(&source.file) {
            Ok(settings) => settings,
            Err(reason) => return self.written.push(Written::unreadable_file(source, reason)),
        };
        self.setup.secrets.gather(&settings);
        let permissions = &settings["permissions"];
        self.written.extend(rules::all(permissions, source, self.folder));
        let refusal = match source {
            _ if settings["disableAllHooks"] == true => Some(servers::TURNED_OFF),
            Source { folder: Some(_), .. } => Some(hooks::OF_A_PROJECT),
            Source { distrust: Some(_), .. } => Some("It is your organisation's hook for Claude Code."),
            _ => None,
        };
        for hook in hooks::listed(&mut self.setup, &settings["hooks"], &source.file) {
            hooks::add(&mut self.setup, hook, refusal, source.folder.as_deref());
        }
        self.setup.leave_out_settings(&source.file, &settings, &["permissions", "hooks", "disableAllHooks"]);
        self.setup.leave_out_settings(&source.file, permissions, &["allow", "ask", "deny", "additionalDirectories"]);
        for added in texts(&permissions["additionalDirectories"]) {
            let label = Label::new(ImportKind::Setting, format!("additionalDirectories {added}"), &source.file);
            self.setup.leave_out(&label, "In Horon, add the folder to a session, or allow it with a rule.");
        }
    }

    fn state(&mut self, file: &Path) {
        let state: State = match files::json(file) {
            Ok(state) => state,
            // It lists the projects, whose settings may narrow a rule.
            Err(reason) => return self.written.push(Written::unreadable_file(&Source::personal(file), reason)),
        };
        for (name, entry) in pairs(&state.mcp_servers) {
            self.server(name, entry, file, None);
        }
        self.setup.secrets.gather(&state.mcp_servers);
        let projects = state.projects.unwrap_or_default();
        for (path, project) in projects.iter().filter(|(path, _)| path.is_absolute()) {
            self.setup.secrets.gather(&project.mcp_servers);
            self.setup.secrets.gather(&project.allowed_tools);
            if !path.is_dir() {
                for (name, _) in pairs(&project.mcp_servers) {
                    let reason = format!("Its project, {}, is gone.", path.display());
                    self.setup.leave_out(&Label::new(ImportKind::McpServer, name, file), reason);
                }
                continue;
            }
            let is_trusted = |above: &Path| projects.get(above).is_some_and(|it| it.has_trust_dialog_accepted == true);
            self.project(&real_path(path), project, path.ancestors().any(is_trusted), file);
        }
    }

    fn project(&mut self, folder: &Path, project: &ProjectState, is_trusted: bool, state: &Path) {
        self.setup.secrets.folders.insert(folder.into());
        for (name, entry) in pairs(&project.mcp_servers) {
            if texts(&project.disabled_mcp_servers).any(|off| off == name) {
                self.setup.leave_out(&Label::new(ImportKind::McpServer, name, state), servers::TURNED_OFF);
            } else {
                self.server(name, entry, state, Some(folder));
            }
        }
        let own = Source { folder: Some(folder.into()), ..Source::personal(state) };
        // A server for all projects that is turned off in this one must not run here by the copy.
        let is_for_all =
            |name: &&str| self.setup.servers.iter().any(|it| it.label.name == *name && it.value.project.is_none());
        let off: Vec<String> =
            texts(&project.disabled_mcp_servers).filter(is_for_all).map(|name| format!("mcp__{name}")).collect();
        self.written.extend(rules::all(&json!({ "allow": project.allowed_tools, "deny": off }), &own, self.folder));
        let [shared, local] = base::policy::claude::FILES.map(|name| folder.join(name));
        if real_path(&shared) != real_path(&self.folder.join("settings.json")) {
            self.settings(&Source { denies_in_place: true, ..Source::of_project(shared, folder) });
        }
        let is_own = is_trusted && real_path(&local) == local;
        let source = Source { is_local_file: true, denies_in_place: true, ..Source::of_project(local, folder) };
        self.settings(&Source { distrust: source.distrust.filter(|_| !is_own), ..source });
    }

    fn server(&mut self, name: &str, entry: &Value, file: &Path, folder: Option<&Path>) {
        let mut label = Label::new(ImportKind::McpServer, name, file);
        let transport = entry["type"].as_str().map(|name| name.trim().to_lowercase());
        let table = match transport.as_deref() {
            _ if entry["disabled"] == true => Err(servers::TURNED_OFF.into()),
            _ if entry.get("headersHelper").is_some() => {
                Err("A program makes its headers. In Horon, give them in variables.".into())
            }
            None | Some("stdio" | "http" | "streamable-http") => Ok(json!({
                "command": entry["command"],
                "args": entry["args"],
                "env": entry["env"],
                "cwd": entry["cwd"],
                "url": entry["url"],
                "headers": entry["headers"],
                "oauth": servers::oauth(&entry["oauth"], &mut label),
            })),
            Some(other) => Err(format!("It uses the transport {other:.20}. Horon speaks stdio and streamable HTTP.")),
        };
        servers::add(&mut self.setup, label, table, folder);
    }
}
