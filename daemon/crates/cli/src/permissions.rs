//! `rules` and `trust`: what a project may do without asking.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use harness_api::{AddRule, GetTrust, ListRules, RemoveRule, SetTrust};

use super::output::{self, Error};
use super::questions::approve::confirm;
use super::questions::reveal;
use super::{Result, connect, folder};

const KINDS: &str = "Rules:
  bash(WORDS)     commands that begin with these words
  network(WORDS)  the same, with the whole network
  full(WORDS)     the same, outside the sandbox
  host(NAME)      connections of sandboxed commands; also *.NAME, NAME:PORT and @registries
  read(PATH)      a file, a folder or a glob
  write(PATH)     the same, for writing
  fetch(NAME)     the web tool's requests to a host
  tool(NAME)      an MCP, plugin or client tool";

#[derive(Args)]
#[command(after_help = KINDS)]
pub struct Rules {
    #[command(subcommand)]
    action: Option<Action>,
    /// A folder of the project [default: the current one]
    #[arg(long, value_name = "FOLDER", global = true)]
    cwd: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Action {
    /// Save an allow rule, such as 'host(pypi.org)', 'host(*.example.com)' or 'full(docker ps)'
    Allow { rule: String },
    /// Save a deny rule, such as 'bash(git push)' or 'host(example.com)'
    Deny { rule: String },
    /// Remove a saved rule
    Remove { rule: String },
}

#[derive(Args)]
pub struct Trust {
    /// A folder of the project [default: the current one]
    folder: Option<PathBuf>,
    /// Trust the files without asking
    #[arg(long, short)]
    yes: bool,
    /// Withdraw the trust
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

impl Rules {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let cwd = folder(self.cwd.as_deref())?;
        let rules = match self.action {
            None => client.call(ListRules { cwd }).await?,
            Some(Action::Allow { rule }) => client.call(AddRule { cwd, rule, deny: false }).await?,
            Some(Action::Deny { rule }) => client.call(AddRule { cwd, rule, deny: true }).await?,
            Some(Action::Remove { rule }) => {
                match client.call(RemoveRule { cwd: cwd.clone(), rule: rule.clone(), deny: false }).await {
                    Ok(rules) => rules,
                    Err(_) => client.call(RemoveRule { cwd, rule, deny: true }).await?,
                }
            }
        };
        let rows = rules
            .rules
            .iter()
            .map(|it| [if it.deny { "deny" } else { "allow" }.into(), output::name(&it.source), it.rule.clone()]);
        if json { output::json(&rules.rules) } else { output::table(["kind", "from", "rule"], rows) }
    }
}

impl Trust {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let cwd = folder(self.folder.as_deref())?;
        let mut trust = client.call(GetTrust { cwd: cwd.clone() }).await?;
        if self.revoke {
            trust = client.call(SetTrust { cwd, digest: None }).await?;
        } else if !trust.trusted && !trust.files.is_empty() && (self.yes || !json) {
            for file in &trust.files {
                let text = file.text.trim_end().replace("\r\n", "\n");
                note!("── {}\n{}\n", reveal::hidden(&file.path), reveal::all(&text));
            }
            if !self.yes && !confirm("These files can allow and run commands. Trust exactly this content?")? {
                return Err(Error::failed("The files are not trusted. To trust them without a question, pass --yes."));
            }
            trust = client.call(SetTrust { cwd, digest: Some(trust.digest) }).await?;
        }
        match (trust.files.is_empty(), trust.trusted) {
            _ if json => output::json(&trust),
            (true, _) => say!("{} has no .horon/ or .mcp.json to trust.", trust.project),
            (_, true) => say!("The files of {} are trusted until they change.", trust.project),
            (_, false) => say!("The files of {} are not trusted.", trust.project),
        }
    }
}
