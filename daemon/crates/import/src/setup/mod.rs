//! Reads another agent's instructions, rules, MCP servers, hooks, commands, agent types and skills. What cannot be put
//! into Horon's terms is named with the reason. No file of sign-ins is opened.

mod agent;
mod claude;
mod codex;
mod documents;
mod files;
mod found;
mod hooks;
mod opencode;
mod reach;
mod rules;
mod secrets;
mod servers;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::PathBuf;

pub use self::agent::{Agent, Computer};
pub use self::found::{Content, Document, Found, Hook, Label, ScopedRule, Server, Setup};
pub use self::rules::tool_name;
pub use self::secrets::Secrets;

/// `projects` are the folders that opencode has opened. The other two name theirs in their own config.
pub fn read(agent: Agent, computer: &Computer<'_>, projects: &[PathBuf]) -> Setup {
    match agent {
        Agent::Claude => claude::read(computer),
        Agent::Codex => codex::read(computer),
        Agent::Opencode => opencode::read(computer, projects),
    }
}
