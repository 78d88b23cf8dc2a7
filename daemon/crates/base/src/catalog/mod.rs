//! Finds the agent types and skills that people keep as Markdown files.

mod agents;
mod front_matter;
mod lists;
mod skills;
mod tool_names;
mod walk;

use std::path::Path;

pub use agents::{AgentType, BUILT_IN, agent_type, agent_types};
pub use lists::{Lists, lists};
pub use skills::{SKILL_FILE, Skill, skill_places, skills};
pub use tool_names::{WITHOUT, lists_tool, names_tool};

/// A description may be in every request.
const DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug)]
pub struct Found<T> {
    pub items: Vec<T>,
    /// For each file that was left out, why.
    pub warnings: Vec<String>,
}

impl<T> Found<T> {
    fn new() -> Self {
        Self { items: Vec::new(), warnings: Vec::new() }
    }

    fn leave_out(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.warnings.push(format!("{} is left out: {cause}.", path.display()));
    }
}

fn shorten(description: &str) -> String {
    description.chars().take(DESCRIPTION_CHARS).collect()
}
