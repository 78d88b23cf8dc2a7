//! Agent types: `<name>.md` in the home's `agents/` or below it, whose text is a system prompt.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::front_matter::Document;
use super::tool_names::WITHOUT;
use super::walk::Walk;
use super::{Found, lists, shorten};

pub const BUILT_IN: &str = "horton";
/// Up to this many types are simply all named to somebody who asks for one that is not there.
const MOST_SUGGESTED: usize = 12;
const SUGGESTION_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentType {
    pub name: String,
    /// The name in its header, by which other agents' files refer to it.
    pub alias: Option<String>,
    pub description: String,
    /// None for Horon's own.
    pub prompt: Option<String>,
    pub model: Option<String>,
    /// None for all.
    pub tools: Option<Vec<String>>,
    pub file: Option<PathBuf>,
}

/// The built-in type, then the home's by name.
pub fn agent_types(home: &Path) -> Found<AgentType> {
    let mut found = Found::new();
    let root = home.join("agents");
    gather(&root, &root, &mut Walk::new(&root), &mut found);
    found.items.sort_by(|one, other| one.name.cmp(&other.name));
    let description = "The general coding agent.".into();
    found.items.insert(0, AgentType { name: BUILT_IN.into(), description, ..AgentType::default() });
    found
}

/// The type of this name, or why there is none. Among many types, that is also a search for the name's words.
pub fn agent_type(home: &Path, name: &str) -> Result<AgentType, String> {
    let Found { items, warnings } = agent_types(home);
    let by_alias = || items.iter().find(|agent| agent.alias.as_deref() == Some(name));
    if let Some(agent) = items.iter().find(|agent| agent.name == name).or_else(by_alias) {
        return Ok(agent.clone());
    }
    let own = format!("{}{name}.md is left out", std::path::MAIN_SEPARATOR);
    Err(warnings.into_iter().find(|warning| warning.contains(&own)).unwrap_or_else(|| {
        format!("There is no agent type \"{name:.80}\" in {}. {}", home.join("agents").display(), suggest(&items, name))
    }))
}

fn suggest(agents: &[AgentType], asked: &str) -> String {
    let asked = asked.to_lowercase();
    let words: Vec<&str> = asked.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).take(16).collect();
    let hits = |text: &str| {
        let text = text.to_lowercase();
        words.iter().filter(|word| text.contains(**word)).count()
    };
    let score = |agent: &AgentType| 2 * hits(&agent.name) + hits(&agent.description);
    let mut nearest: Vec<&AgentType> = agents.iter().filter(|agent| score(agent) > 0).collect();
    if agents.len() <= MOST_SUGGESTED || nearest.is_empty() {
        return format!("The types are: {}.", crate::text::some_of(agents.iter().map(|agent| &agent.name), 500));
    }
    nearest.sort_by_cached_key(|agent| Reverse(score(agent)));
    let described = nearest.iter().take(MOST_SUGGESTED).map(|agent| (agent.name.clone(), agent.description.clone()));
    format!("These are the nearest:{}", lists::lines(described, SUGGESTION_BYTES))
}

fn gather(folder: &Path, root: &Path, walk: &mut Walk<'_>, found: &mut Found<AgentType>) {
    for path in walk.enter(folder, found).unwrap_or_default() {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            if path.is_dir() {
                gather(&path, root, walk, found);
            }
            continue;
        }
        match read(&path) {
            // A collection keeps its own documentation among its types.
            Ok(agent) if agent.description.is_empty() && (folder != root || agent.name == "README") => {}
            Ok(agent) if found.items.iter().any(|other| other.name == agent.name) => {
                found.items.push(AgentType { name: walk.long_name(&path.with_extension("")), ..agent });
            }
            Ok(agent) => found.items.push(agent),
            Err(cause) => found.leave_out(&path, cause),
        }
    }
}

fn read(path: &Path) -> Result<AgentType, String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    if name == BUILT_IN {
        return Err(format!("{BUILT_IN} is the built-in type. Give the file another name"));
    }
    let document = Document::read(path)?.ok_or("it is a link to nothing")?;
    Ok(AgentType {
        name,
        alias: document.text("name"),
        description: shorten(&document.text("description").unwrap_or_default()),
        model: document.text("model").filter(|model| !model.eq_ignore_ascii_case("inherit")),
        tools: tools(&document),
        file: Some(path.into()),
        prompt: Some(document.body).filter(|body| !body.is_empty()),
    })
}

fn tools(document: &Document) -> Option<Vec<String>> {
    let says_all = document.text("tools").is_some_and(|text| matches!(&*text.to_lowercase(), "all" | "all tools"));
    let allowed = document.list("tools").filter(|_| !says_all);
    let Some(disallowed) = document.list("disallowedtools") else { return allowed };
    // Horon cannot take away only some uses of a tool, as `Bash(rm:*)` would, so it takes away the tool.
    let taken = disallowed.iter().map(|entry| format!("{WITHOUT}{}", entry.split('(').next().unwrap_or_default()));
    Some(allowed.unwrap_or_else(|| vec!["*".into()]).into_iter().chain(taken).collect())
}
