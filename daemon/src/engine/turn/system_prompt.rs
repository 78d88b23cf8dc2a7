//! Keeps current the snapshot that every request begins with: the session's agent, where it is, and its tools.

use base::catalog::{Places, WITHOUT, names_tool};
use base::prompt::{self, Reader, Setting};
use harness_api::Failure;
use session_store::record::{Body, Folder, Mode, Settings, Snapshot, Sources};

use super::step::Step;
use crate::engine::session::{FOLDERS_CHANGED, MODE_CHANGED};
use crate::io::process::Shell;
use crate::tools::{AskUser, GenerateImage, ProposePlan, SpawnWorker, Tool, mcp, plugins};

impl Step {
    /// The snapshot is replaced only where the endpoint's cache is lost anyway, or the person has added something.
    pub fn update_system_prompt(&self) -> Result<(), Failure> {
        let route = |settings: &Settings| (settings.profile.clone(), settings.model.clone(), settings.base_url.clone());
        let told = self.turn.session.inspect(|log| log.told.clone())?;
        let Some(told) = told.filter(|told| route(told) == route(&self.settings)) else { return self.snapshot() };
        let is_first = self.turn.stats(|stats| stats.replies == 0)?;
        if self.has_new_way_to_ask(is_first)? || is_first && self.has_additions()? {
            return self.snapshot();
        }
        if told.folders != self.settings.folders {
            let now = self.folders_note().unwrap_or_else(|| "There is only the project now.".into());
            self.turn.record(Body::Note { text: self.turn.masker.mask(&format!("{FOLDERS_CHANGED} {now}")).text })?;
        }
        if told.mode == self.settings.mode {
            return Ok(());
        }
        self.turn.record(Body::Note { text: format!("{MODE_CHANGED} {}", self.mode_note()) })
    }

    fn mode_note(&self) -> &'static str {
        match self.settings.mode {
            Mode::Plan if self.turn.may_propose_plan(Mode::Plan) => {
                "Mode: plan. You can only read until the user approves a plan: explore, then call propose_plan."
            }
            Mode::Plan if self.turn.session.created.parent.is_none() => {
                "Mode: plan. You can only read: explore, then answer with your plan."
            }
            _ => self.boundary.mode_note(),
        }
    }

    /// Whether the model has yet to be told of a tool that asks. Such a tool stays on offer once it is of no more use, as
    /// taking it away would lose the cache and the reasoning that is bound to it.
    fn has_new_way_to_ask(&self, is_first: bool) -> Result<bool, Failure> {
        let is_listed = |name| self.toolbox.listed().any(|listed| listed == name);
        self.turn.session.inspect(|log| {
            let is_new = |name| is_listed(name) && !log.told_tools.contains(name);
            is_first && is_new(AskUser::NAME) || is_new(ProposePlan::NAME)
        })
    }

    fn folders_note(&self) -> Option<String> {
        let name = |it: &Folder| format!("{}{}", it.path.display(), if it.read_only { " (read-only)" } else { "" });
        let names: Vec<String> = self.settings.folders.iter().map(name).collect();
        (!names.is_empty()).then(|| format!("Beside the project, tools and commands have: {}.", names.join(", ")))
    }

    /// Whether there is an optional tool, a skill or an agent type that the model has not been told of, or an MCP
    /// tool has gone or changed.
    fn has_additions(&self) -> Result<bool, Failure> {
        let optional = [mcp::PREFIX, plugins::PREFIX, GenerateImage::NAME];
        let mut tools = self.toolbox.listed().filter(|name| optional.iter().any(|start| name.starts_with(start)));
        let servers = mcp::digest(&self.toolbox.specs());
        let catalog = prompt::lists(&self.places(), self.reader());
        self.turn.session.inspect(|log| {
            tools.any(|name| !log.told_tools.contains(name))
                || log.told_mcp != servers
                || catalog.files.iter().any(|file| !log.told_files.contains(file))
        })
    }

    pub(super) fn snapshot(&self) -> Result<(), Failure> {
        let Self { turn, boundary, config, toolbox, .. } = self;
        let services = &turn.session.services;
        let created = &turn.session.created;
        let project = turn.session.project();
        let mut opening = created.agent.prompt.as_deref().unwrap_or(prompt::DEFAULT).to_owned();
        if created.parent.is_some() {
            opening = format!("{opening}\n\n{}", prompt::WORKER);
        }
        // To find the system's zone, jiff first lists all the zones that there are.
        let today = chrono::Local::now().date_naive().to_string();
        let setting = Setting { today: &today, shell: Shell::find(&turn.request.env).name };
        let mut prompt = prompt::system(&opening, setting, &self.places(), self.reader());
        prompt.files.extend(created.agent.file.clone());
        prompt.text += &mcp::instructions(toolbox);
        prompt.warnings.extend(boundary.warnings(&config.sandbox));
        let exists = |entry: &str| toolbox.names().chain(services.toolbox.names()).any(|it| names_tool(entry, it));
        for entry in created.agent.tools.iter().flatten().filter(|entry| !exists(entry.trim_start_matches(WITHOUT))) {
            prompt.warnings.push(format!("The agent's tool list names \"{entry:.80}\", and there is no such tool."));
        }
        let folders = self.folders_note().map(|note| format!(" {note}")).unwrap_or_default();
        let masked = turn.masker.mask(&format!("{}\n\n{}{folders}", prompt.text.trim_end(), self.mode_note()));
        for text in [prompt.warnings, config.warnings.clone(), services.permissions.warnings(&project)?].concat() {
            turn.warn(text)?;
        }
        let sources = Sources { files: prompt.files, secrets: masked.secrets };
        turn.record(Body::Snapshot(Snapshot { system: masked.text, tools: toolbox.specs(), sources }))
    }

    pub(super) fn places(&self) -> Places<'_> {
        let home = &self.turn.session.services.locations.home;
        self.boundary.places(home, &self.config, Some(&self.model.profile().name))
    }

    /// What this step's model and tools can make use of.
    pub(super) fn reader(&self) -> Reader {
        let has = |tool| self.toolbox.names().any(|name| name == tool);
        Reader { window: self.model.known_window(), can_read: has("read"), can_start_workers: has(SpawnWorker::NAME) }
    }
}
