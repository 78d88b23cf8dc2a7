//! Reads an agent's list of tools, in Horon's names or in those that agent files commonly use.

/// Each name that is not Horon's own, with a tool that does its work.
const USUAL_NAMES: [(&str, &str); 23] = [
    ("Agent", "spawn_worker"),
    ("AskUserQuestion", "ask_user"),
    ("BashOutput", "job"),
    ("EnterPlanMode", "propose_plan"),
    ("ExitPlanMode", "propose_plan"),
    ("KillBash", "job"),
    ("KillShell", "job"),
    ("LS", "glob"),
    ("MultiEdit", "edit"),
    ("NotebookEdit", "edit"),
    ("NotebookRead", "read"),
    ("Skill", "read"),
    ("Task", "spawn_worker"),
    ("TaskCreate", "plan"),
    ("TaskGet", "plan"),
    ("TaskList", "plan"),
    ("TaskOutput", "job"),
    ("TaskStop", "job"),
    ("TaskUpdate", "plan"),
    ("TodoRead", "plan"),
    ("TodoWrite", "plan"),
    ("WebFetch", "fetch_url"),
    ("WebSearch", "brave_search"),
];

/// Those of them that stand for all that the tool does. To forbid any other, such as `NotebookEdit`, takes nothing away.
const EQUIVALENTS: [&str; 7] =
    ["Agent", "AskUserQuestion", "ExitPlanMode", "Task", "TodoWrite", "WebFetch", "WebSearch"];

/// An entry that begins with this takes a tool away.
pub const WITHOUT: char = '!';

/// Whether an entry of a tool list covers a tool. Case is ignored, as other agents write `Read` and `Bash`.
pub fn names_tool(entry: &str, tool: &str) -> bool {
    if tool == "apply_patch" && names_tool(entry, "edit") {
        return true;
    }
    let begins_with = |start: &str| tool.get(..start.len()).is_some_and(|tool| tool.eq_ignore_ascii_case(start));
    if let Some(start) = entry.strip_suffix('*') {
        return begins_with(start);
    }
    let is_its_server = entry.starts_with("mcp__") && begins_with(&format!("{entry}__"));
    let is_usual_name = USUAL_NAMES.iter().any(|(usual, ours)| *ours == tool && usual.eq_ignore_ascii_case(entry));
    entry.eq_ignore_ascii_case(tool) || is_usual_name || is_its_server
}

/// Whether an entry of a tool list covers a tool, and none takes it away.
pub fn lists_tool(list: &[String], tool: &str) -> bool {
    let taken = || list.iter().filter_map(|entry| entry.strip_prefix(WITHOUT));
    let mut given = list.iter().filter(|entry| !taken().any(|taken| taken.eq_ignore_ascii_case(entry)));
    given.any(|entry| names_tool(entry, tool)) && !taken().any(|entry| !is_a_part(entry) && names_tool(entry, tool))
}

fn is_a_part(entry: &str) -> bool {
    USUAL_NAMES.iter().any(|(usual, _)| usual.eq_ignore_ascii_case(entry) && !EQUIVALENTS.contains(usual))
}
