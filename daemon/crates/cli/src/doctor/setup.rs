//! The part of `doctor` that says what a session in the current folder loads, and what was found and is left out.

use agent_sdk::Client;
use base::text::some_of;
use harness_api::{Catalog, FindSetups, GetCatalog, Hooks, LeftOut, ListHooks};

use super::{Check, Checks, Grade};
use crate::{Result, folder};

/// A longer list is left to the command that gives all of it.
const MOST_NAMED: usize = 20;

impl Checks {
    pub(super) async fn setup(&mut self, client: &Client) {
        let cwd = match folder(None) {
            Ok(cwd) => cwd,
            Err(error) => return self.add("set-up", Grade::Warning, Err(error.message)),
        };
        match client.call(GetCatalog { cwd: cwd.clone() }).await {
            Ok(catalog) => self.catalog(catalog),
            Err(error) => self.add("set-up", Grade::Failed, Err(error.to_string())),
        }
        match client.call(ListHooks { cwd: Some(cwd) }).await {
            Ok(hooks) => self.hooks(hooks),
            Err(error) => self.add("hooks", Grade::Warning, Err(error.to_string())),
        }
        match client.call(FindSetups {}).await {
            Ok(found) => found.setups.into_iter().for_each(|setup| {
                let how = format!("`horon-agent import {}` shows what can be copied", setup.agent);
                self.add("import", Grade::Note, Err(format!("{} has a set-up in {}. {how}.", setup.title, setup.path)));
            }),
            Err(error) => self.add("import", Grade::Warning, Err(error.to_string())),
        }
    }

    fn catalog(&mut self, catalog: Catalog) {
        let Catalog { agents, skills, commands, instructions, left_out, warnings, .. } = catalog;
        if instructions.is_empty() {
            self.add("instructions", Grade::Note, Ok("none".into()));
        }
        instructions.into_iter().for_each(|path| self.add("instructions", Grade::Note, Ok(path)));
        self.loaded("skills", skills.into_iter().map(|skill| skill.name).collect());
        self.loaded("commands", commands.into_iter().map(|command| format!("/{}", command.name)).collect());
        self.loaded("agents", agents.into_iter().map(|agent| agent.name).collect());
        for file in left_out {
            let is_fault = warnings.iter().any(|warning| warning.starts_with(&format!("{} ", file.path)));
            self.left_out(file, if is_fault { Grade::Warning } else { Grade::Note });
        }
    }

    /// `kind` is also the command that lists them.
    fn loaded(&mut self, kind: &'static str, names: Vec<String>) {
        let detail = match names.len() {
            0 => "none".into(),
            1..=MOST_NAMED => names.join(", "),
            _ => format!("{}. `horon-agent {kind}` lists them", some_of(names, MOST_NAMED)),
        };
        self.add(kind, Grade::Note, Ok(detail));
    }

    fn hooks(&mut self, Hooks { hooks, left_out }: Hooks) {
        if hooks.is_empty() {
            self.add("hooks", Grade::Note, Ok("none".into()));
        }
        for hook in hooks {
            let matcher = hook.matcher.map(|matcher| format!(" {matcher}")).unwrap_or_default();
            let detail = format!("{}{matcher}: {}", hook.event, hook.command.lines().next().unwrap_or_default());
            let waiting = format!("{detail} (does nothing until `horon-agent trust`)");
            self.add("hooks", Grade::Warning, if hook.untrusted { Err(waiting) } else { Ok(detail) });
        }
        left_out.into_iter().for_each(|file| self.left_out(file, Grade::Warning));
    }

    fn left_out(&mut self, LeftOut { path, reason }: LeftOut, status: Grade) {
        self.0.push(Check { name: "left out", status, detail: reason, path: Some(path), steps: Vec::new() });
    }

    /// Each reason is given once, below its files. The warnings come first.
    pub(super) fn print_left_out(&self) -> Result {
        let mut files: Vec<&Check> = self.0.iter().filter(|check| check.path.is_some()).collect();
        files.sort_by_key(|check| (check.status != Grade::Warning, &check.detail));
        if !files.is_empty() {
            say!("\nLeft out, in whole or in part:")?;
        }
        for alike in files.chunk_by(|one, other| one.detail == other.detail) {
            alike.iter().flat_map(|check| &check.path).try_for_each(|path| say!("{path}"))?;
            say!("  {}: {}", crate::output::name(&alike[0].status), alike[0].detail)?;
        }
        Ok(())
    }
}
