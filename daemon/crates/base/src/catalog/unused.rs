//! Names what other agents act on and Horon does not, so that none of it is passed over without a word.

use std::path::{Path, PathBuf};

use super::{Document, LeftOut, Places};

pub(super) const OF_COMMANDS: [&str; 9] =
    ["allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "subtask", "hooks", "shell"];
pub(super) const OF_SKILLS: [&str; 9] =
    ["allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "paths", "hooks", "shell"];
pub(super) const OF_AGENT_TYPES: [&str; 12] = [
    "permissionMode",
    "permission",
    "hooks",
    "mcpServers",
    "skills",
    "memory",
    "maxTurns",
    "effort",
    "isolation",
    "background",
    "initialPrompt",
    "temperature",
];

const INSTRUCTIONS: &str = "it is not read. To use it, name it with @ in AGENTS.md";
const RULES: &str = "it is not read. Rules are read in .claude/rules, from files that end in .md";
const SKILLS: &str = "it is not read. Move its skills to .agents/skills";
const COMMANDS: &str = "it is not read. Move its commands to .horon/commands";
const AGENT_TYPES: &str = "it is not read. Move its agent types to .horon/agents";

/// Below a project's folder.
const OTHERS: [(&str, &str); 20] = [
    ("GEMINI.md", INSTRUCTIONS),
    (".cursorrules", INSTRUCTIONS),
    (".windsurfrules", INSTRUCTIONS),
    (".github/copilot-instructions.md", INSTRUCTIONS),
    (".clinerules", RULES),
    (".cursor/rules", RULES),
    (".windsurf/rules", RULES),
    (".github/instructions", RULES),
    (".codex/skills", SKILLS),
    (".cursor/skills", SKILLS),
    (".github/skills", SKILLS),
    (".opencode/skill", SKILLS),
    (".opencode/skills", SKILLS),
    (".codex/prompts", COMMANDS),
    (".cursor/commands", COMMANDS),
    (".opencode/command", COMMANDS),
    (".opencode/commands", COMMANDS),
    (".opencode/agent", AGENT_TYPES),
    (".opencode/agents", AGENT_TYPES),
    (".claude/output-styles", "Horon has no output styles. An agent type can replace the system prompt"),
];

/// The note on those of these keys that a file's header has.
pub(super) fn keys(path: &Path, document: &Document, keys: &[&str]) -> Option<LeftOut> {
    let present: Vec<&str> = keys.iter().copied().filter(|key| document.has(&key.to_lowercase())).collect();
    (!present.is_empty()).then(|| {
        LeftOut::note(path, format!("it is used, but Horon ignores this in its header: {}", present.join(", ")))
    })
}

/// Other agents' files in the session's folders, and the commands and agent types of the other `packages`.
pub fn unread_files(places: &Places<'_>, packages: &[PathBuf]) -> Vec<LeftOut> {
    let others =
        places.folders().flat_map(|folder| OTHERS.map(|(name, cause)| LeftOut::note(&folder.join(name), cause)));
    // A link leads to what is read under another name, as a rule.
    let others = others.filter(|other| other.path.symlink_metadata().is_ok_and(|found| !found.is_symlink()));
    let of_package =
        |package| ["commands", "agents"].map(|name| places.in_project(package, &[".horon", ".claude"], name));
    let elsewhere = packages.iter().flat_map(|package| of_package(package)).flatten();
    let elsewhere =
        elsewhere.map(|it| LeftOut::note(&it.folder, "it counts only for sessions that start in its package"));
    others.chain(elsewhere).collect()
}
