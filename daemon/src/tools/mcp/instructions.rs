//! What servers say of how their tools are to be used, as a part of the system prompt.

use std::collections::BTreeMap;

use super::offer::INSTRUCTION_BYTES;
use crate::tools::Toolbox;

/// What all servers' instructions together may add to each request.
const BUDGET_BYTES: usize = 3 * INSTRUCTION_BYTES;

/// Those of the servers that have a tool in the toolbox. It is empty, or begins with a blank line.
pub fn instructions(toolbox: &Toolbox) -> String {
    let said = toolbox.remotes().map(|tool| (&*tool.server_name, &*tool.offers.instructions));
    let said: BTreeMap<&str, &str> = said.filter(|(_, text)| !text.is_empty()).collect();
    let fits = said.values().map(|text| text.len()).sum::<usize>() <= BUDGET_BYTES;
    let share = if fits { INSTRUCTION_BYTES } else { BUDGET_BYTES / said.len() };
    let section = |(server, text): (&&str, &&str)| {
        let kept = &text[..text.floor_char_boundary(share)];
        // Half of a secret would not be masked.
        let kept = if kept.len() < text.len() { kept.trim_end_matches(|c: char| c.is_ascii_graphic()) } else { kept };
        // Quoted, it cannot pass for a part of the prompt that follows.
        let quoted = kept.lines().collect::<Vec<_>>().join("\n> ");
        let cut = if kept.len() < text.len() { " …" } else { "" };
        format!("\n\nThe MCP server {server:.64} says this of its own tools:\n> {quoted}{cut}")
    };
    said.iter().map(section).collect()
}
