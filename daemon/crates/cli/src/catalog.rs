//! `skills`, `commands` and `agents`: what a session in a folder can draw on.

use std::path::PathBuf;

use clap::Args;
use harness_api::{AgentType, Catalog, GetCatalog, PromptCommand, Skill};

use super::{Result, connect, folder, output};

#[derive(Args)]
pub struct Listing {
    /// The folder that a session would have [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
}

impl Listing {
    pub async fn skills(self, json: bool) -> Result {
        let skills = self.catalog().await?.skills;
        if json {
            return output::json(&skills);
        }
        if skills.is_empty() {
            return say!("There are no skills. One is a folder with a SKILL.md in the project's .agents/skills.");
        }
        output::table(
            ["name", "description"],
            skills.into_iter().map(|Skill { name, description, .. }| [name, description]),
        )
    }

    /// Lists all that a message can begin with, so skills too.
    pub async fn commands(self, json: bool) -> Result {
        let Catalog { mut commands, skills, .. } = self.catalog().await?;
        let command = |Skill { name, description, argument_hint, path, .. }| PromptCommand {
            name,
            description,
            argument_hint,
            path,
        };
        commands.extend(skills.into_iter().filter(|skill| !skill.model_only).map(command));
        commands.sort_by(|one, other| one.name.cmp(&other.name));
        if json {
            return output::json(&commands);
        }
        if commands.is_empty() {
            return say!(
                "There are no commands. One is a Markdown file in the project's .horon/commands or .claude/commands."
            );
        }
        let row = |PromptCommand { name, description, argument_hint, .. }| {
            [format!("/{name} {}", argument_hint.unwrap_or_default()).trim_end().into(), description]
        };
        output::table(["command", "description"], commands.into_iter().map(row))
    }

    pub async fn agents(self, json: bool) -> Result {
        let agents = self.catalog().await?.agents;
        if json {
            return output::json(&agents);
        }
        let row = |AgentType { name, description, model, tools, .. }| {
            [name, model.unwrap_or("-".into()), tools.map_or("all".into(), |tools| tools.join(",")), description]
        };
        output::table(["name", "model", "tools", "description"], agents.into_iter().map(row))
    }

    async fn catalog(self) -> Result<Catalog> {
        let catalog = connect().await?.call(GetCatalog { cwd: folder(self.cwd.as_deref())? }).await?;
        catalog.warnings.iter().for_each(|warning| note!("{warning}"));
        Ok(catalog)
    }
}
