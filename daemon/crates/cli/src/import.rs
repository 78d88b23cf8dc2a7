//! `import`: shows what another agent's set-up comes to in Horon, copies it, and says what stayed behind.

use std::collections::HashMap;

use clap::Args;
use harness_api::{FindSetups, ImportItem, ImportKind, ImportStatus, PreviewImport, RunImport};

use super::approve::confirm;
use super::computer::program;
use super::output::{self, Error};
use super::{Result, connect};

#[derive(Args)]
pub struct Import {
    /// Left out, the set-ups that were found are listed
    #[arg(value_parser = ["claude", "codex", "opencode"])]
    agent: Option<String>,
    /// Copy without asking
    #[arg(long, short, requires = "agent")]
    yes: bool,
}

impl Import {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let found = client.call(FindSetups {}).await?;
        let Some(agent) = self.agent else {
            return match &found.setups[..] {
                _ if json => output::json(&found),
                [] => say!("No set-up of Claude Code, Codex or opencode was found."),
                all @ [first, ..] => {
                    let rows = all.iter().map(|it| [it.agent.clone(), it.title.clone(), it.path.clone()]);
                    output::table(["agent", "name", "found in"], rows)?;
                    note!("To see what would be copied: {} import {}", program(), first.agent);
                    Ok(())
                }
            };
        };
        if found.setups.iter().all(|setup| setup.agent != agent) {
            return Err(Error::failed(format!("No set-up of {agent} was found in your home.")));
        }
        if json {
            return output::json(&match self.yes {
                true => client.call(RunImport { agent }).await?,
                false => client.call(PreviewImport { agent }).await?,
            });
        }
        if !self.yes {
            let items = client.call(PreviewImport { agent: agent.clone() }).await?.items;
            section("To copy", &items, ImportStatus::New)?;
            let has_new = items.iter().any(|item| item.status == ImportStatus::New);
            let totals = totals(&items, ImportStatus::New, "to copy");
            if !has_new || !confirm(&format!("{totals} The other agent's files stay as they are. Copy?"))? {
                section("Left out", &items, ImportStatus::LeftOut)?;
                say!("{totals}")?;
                if has_new {
                    note!("Nothing was copied. To copy it without a question: {} import {agent} --yes", program());
                }
                return Ok(());
            }
        }
        let items = client.call(RunImport { agent }).await?.items;
        if self.yes {
            section("Copied", &items, ImportStatus::Copied)?;
        }
        section("Left out", &items, ImportStatus::LeftOut)?;
        say!("{}", totals(&items, ImportStatus::Copied, "copied"))
    }
}

/// The items of one status, under the file that each is in. Those with the same detail share it.
fn section(heading: &str, items: &[ImportItem], status: ImportStatus) -> Result {
    let mut items: Vec<&ImportItem> = items.iter().filter(|item| item.status == status).collect();
    if items.is_empty() {
        return Ok(());
    }
    // Each place, and each detail in it, keeps the position at which it first came.
    let mut firsts = HashMap::new();
    for (position, item) in items.iter().copied().enumerate() {
        firsts.entry((place(item), None)).or_insert(position);
        firsts.entry((place(item), Some(&item.detail))).or_insert(position);
    }
    items.sort_by_key(|item| (firsts[&(place(item), None)], firsts[&(place(item), Some(&item.detail))]));
    say!("{heading}:")?;
    for of_place in items.chunk_by(|one, other| place(one) == place(other)) {
        say!("  {}", place(of_place[0]))?;
        for alike in of_place.chunk_by(|one, other| one.detail == other.detail) {
            alike.iter().try_for_each(|item| say!("    {} {}", kind(item.kind), item.name))?;
            say!("      {}", alike[0].detail)?;
        }
    }
    say!("")
}

/// Each session has a file of its own, which would only make the list longer.
fn place(item: &ImportItem) -> &str {
    match item.kind {
        ImportKind::Session => "Sessions",
        _ => &item.from,
    }
}

fn kind(kind: ImportKind) -> String {
    if kind == ImportKind::McpServer { "MCP server".into() } else { output::name(&kind) }
}

fn totals(items: &[ImportItem], new: ImportStatus, wording: &str) -> String {
    let count = |status: ImportStatus| items.iter().filter(|item| item.status == status).count();
    let (present, left_out) = (count(ImportStatus::Present), count(ImportStatus::LeftOut));
    format!("{} {wording}, {present} already in Horon or read in place, {left_out} left out.", count(new))
}
