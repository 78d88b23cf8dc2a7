//! Finds what people keep as Markdown files for Horon or for another agent: instructions, skills, prompt commands and
//! agent types. All of it is only text, so it is read where it lies and needs no trust.

mod agents;
mod commands;
mod expansion;
mod front_matter;
mod imports;
mod instructions;
mod left_out;
mod lists;
mod markdown;
mod places;
mod readable;
mod rules;
mod skills;
mod template;
mod tool_names;
mod unused;
mod walk;

pub use agents::{AgentType, BUILT_IN, agent_type, agent_types};
pub use commands::{Command, commands};
pub use expansion::{Expansion, expand, invocation};
pub use front_matter::Document;
pub use imports::{Inlined, with_imports};
pub use instructions::Instructions;
pub use left_out::{Found, LeftOut, Severity};
pub use lists::{Lists, lists, room_for_lists};
pub use places::{Places, claude_folder};
pub use readable::skill_places;
pub use skills::{SKILL_FILE, Skill, package_skills, skills};
pub use tool_names::{WITHOUT, lists_tool, names_tool};
pub use unused::unread_files;

/// A description may be in every request.
const DESCRIPTION_CHARS: usize = 1024;

fn shorten(description: &str) -> String {
    description.chars().take(DESCRIPTION_CHARS).collect()
}

/// A name as it is typed after `/`.
fn one_word(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("-")
}
