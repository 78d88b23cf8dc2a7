//! Keeps the rules that were saved for an MCP server from passing to another program that takes its name.

use std::collections::BTreeMap;

use base::policy::{Project, Rule};
use harness_api::Failure;

use super::Permissions;
use super::saved::Entry;

/// A server as rules see it.
pub struct NamedServer {
    /// How its tools' names begin.
    pub prefix: String,
    /// It is equal for definitions of the same program or address.
    pub identity: String,
}

impl Permissions {
    /// Ties each saved allow rule to the server that it names, and drops those that were tied to another. Gives these.
    pub fn tie_to_servers(&self, project: &Project, servers: &[NamedServer]) -> Result<Vec<Rule>, Failure> {
        let mut dropped = Vec::new();
        if servers.is_empty() {
            return Ok(dropped);
        }
        let entry = self.saved.of(&project.main)?;
        if ties(&entry, servers) != entry.servers {
            self.saved.change(&project.main, |entry| {
                let mut now = ties(entry, servers);
                let has_moved = |rule: &mut Rule| {
                    let text = rule.to_string();
                    entry.servers.get(&text).is_some_and(|then| now.get(&text) != Some(then))
                };
                dropped.extend(entry.rules.allow.extract_if(.., has_moved));
                now.retain(|text, _| !dropped.iter().any(|rule| rule.to_string() == *text));
                entry.servers = now;
                Ok(())
            })?;
        }
        Ok(dropped)
    }
}

/// What each rule's name stands for now, or last stood for if no server has it.
fn ties(entry: &Entry, servers: &[NamedServer]) -> BTreeMap<String, String> {
    let tie = |rule: &Rule| {
        let Rule::Tool(written) = rule else { return None };
        let is_named = |it: &&NamedServer| {
            written.contains(&it.prefix) || written.contains(&format!("{}*", it.prefix.trim_end_matches('_')))
        };
        let named: Vec<&str> = servers.iter().filter(is_named).map(|server| &*server.identity).collect();
        let text = rule.to_string();
        let identity = if named.is_empty() { entry.servers.get(&text)?.clone() } else { named.join(" ") };
        Some((text, identity))
    };
    entry.rules.allow.iter().filter_map(tie).collect()
}
