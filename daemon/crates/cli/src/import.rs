//! `import`: shows what another agent's set-up comes to in Horon, copies it, and says what stayed behind.

use std::collections::HashSet;

use clap::Args;
use harness_api::{FindSetups, ImportItem, ImportKind, ImportStatus, PreviewImport, RunImport};

use super::computer::program;
use super::output::{self, Error};
use super::questions::approve::confirm;
use super::{Result, connect};

#[derive(Args)]
pub struct Import {
    /// Left out, the set-ups that were found are listed
    #[arg(value_parser = ["claude", "codex", "opencode"])]
    agent: Option<String>,
    /// Copy without asking
    #[arg(long, short, requires = "agent")]
    yes: bool,
    /// List every item of a long report
    #[arg(long, requires = "agent")]
    all: bool,
}

/// A list of more items than this is shortened.
const LONGEST_LIST: usize = 40;
/// How many names stand for items that are alike.
const EXAMPLES: usize = 3;
const LONGEST_EXAMPLE: usize = 40;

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
            section("To copy", &items, ImportStatus::New, self.all)?;
            let has_new = items.iter().any(|item| item.status == ImportStatus::New);
            let totals = totals(&items, ImportStatus::New, "to copy");
            if !has_new || !confirm(&format!("{totals} The other agent's files stay as they are. Copy?"))? {
                section("Left out", &items, ImportStatus::LeftOut, self.all)?;
                say!("{totals}")?;
                if has_new {
                    note!("Nothing was copied. To copy it without a question: {} import {agent} --yes", program());
                }
                return Ok(());
            }
        }
        let items = client.call(RunImport { agent }).await?.items;
        if self.yes {
            section("Copied", &items, ImportStatus::Copied, self.all)?;
        }
        section("Left out", &items, ImportStatus::LeftOut, self.all)?;
        say!("{}", totals(&items, ImportStatus::Copied, "copied"))
    }
}

fn section(heading: &str, items: &[ImportItem], status: ImportStatus, all: bool) -> Result {
    listing(heading, items, status, all).iter().try_for_each(|line| say!("{line}"))
}

/// The items of one status. Those of a kind that have the same detail share it, and in a long list also their line.
pub fn listing(heading: &str, items: &[ImportItem], status: ImportStatus, all: bool) -> Vec<String> {
    let mut groups: Vec<Vec<&ImportItem>> = Vec::new();
    for item in items.iter().filter(|item| item.status == status) {
        match groups.iter_mut().find(|group| (group[0].kind, &group[0].detail) == (item.kind, &item.detail)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    if groups.is_empty() {
        return Vec::new();
    }
    let is_long = !all && groups.iter().flatten().count() > LONGEST_LIST;
    // What will run a program is always named.
    let is_shortened = |group: &[&ImportItem]| {
        let will_run =
            status != ImportStatus::LeftOut && matches!(group[0].kind, ImportKind::Hook | ImportKind::McpServer);
        is_long && group.len() > 1 && !will_run
    };
    let mut lines = vec![format!("{heading}:")];
    for group in &groups {
        if is_shortened(group) {
            lines.push(format!("  {}{}", summary(group), origin(group)));
        } else {
            lines.extend(group.iter().map(|item| format!("  {} {}{}", kind(item.kind), item.name, origin(&[item]))));
        }
        lines.push(format!("    {}", group[0].detail));
    }
    if groups.iter().any(|group| is_shortened(group)) {
        lines.push("  --all lists each of them.".into());
    }
    lines.push(String::new());
    lines
}

fn summary(group: &[&ImportItem]) -> String {
    let mut seen = HashSet::new();
    let names: Vec<&str> = group.iter().map(|item| &*item.name).filter(|name| seen.insert(*name)).collect();
    let short = |name: &&str| {
        let cut = if name.chars().count() > LONGEST_EXAMPLE { "…" } else { "" };
        format!("{name:.LONGEST_EXAMPLE$}{cut}")
    };
    let examples: Vec<String> = names.iter().take(EXAMPLES).map(short).collect();
    let more = if names.len() > EXAMPLES { ", …" } else { "" };
    let plural = if group[0].kind == ImportKind::Instructions { "" } else { "s" };
    format!("{} {}{plural}: {}{more}", group.len(), kind(group[0].kind), examples.join(", "))
}

/// Each session has a file of its own, which would only make the list longer.
fn origin(items: &[&ImportItem]) -> String {
    match items.iter().map(|item| &item.from).collect::<HashSet<_>>().len() {
        _ if items[0].kind == ImportKind::Session => String::new(),
        1 => format!("  (from {})", items[0].from),
        files => format!("  (from {files} files)"),
    }
}

fn kind(kind: ImportKind) -> String {
    if kind == ImportKind::McpServer { "MCP server".into() } else { output::name(&kind) }
}

pub fn totals(items: &[ImportItem], new: ImportStatus, wording: &str) -> String {
    let count = |status: ImportStatus| items.iter().filter(|item| item.status == status).count();
    let present = count(ImportStatus::Present);
    let left_out = count(ImportStatus::LeftOut);
    format!("{} {wording}, {present} already in Horon or read in place, {left_out} left out.", count(new))
}
