//! Agent types: `<name>.md` in an `agents/` folder or below it, whose text is a system prompt.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::places::{Owner, Source};
use super::tool_names::WITHOUT;
use super::walk::Walk;
use super::{Document, Found, LeftOut, Places, lists, shorten, unused};
use crate::policy::real_path;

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

/// The built-in type, then the others by name.
pub fn agent_types(places: &Places<'_>) -> Found<AgentType> {
    let mut found = Found::new();
    for source in places.sources("agents") {
        let mut walk = Walk::new(places, &source);
        for path in walk.markdown_files(&mut found.left_out) {
            if let Err(cause) = add(&walk, &path, &mut found) {
                found.left_out.push(cause);
            }
        }
    }
    found.items.sort_by(|one, other| one.name.cmp(&other.name));
    let description = "The general coding agent.".into();
    found.items.insert(0, AgentType { name: BUILT_IN.into(), description, ..AgentType::default() });
    found
}

/// The type of this name, or why there is none. Among many types, that is also a search for the name's words.
pub fn agent_type(places: &Places<'_>, name: &str) -> Result<AgentType, String> {
    let Found { items, left_out } = agent_types(places);
    let by_alias = || items.iter().find(|agent| agent.alias.as_deref() == Some(name));
    if let Some(agent) = items.iter().find(|agent| agent.name == name).or_else(by_alias) {
        return Ok(agent.clone());
    }
    Err(match left_out.iter().find(|it| it.path.ends_with(format!("{name}.md"))) {
        Some(cause) => cause.to_string(),
        None => format!("There is no agent type \"{name:.80}\". {}", suggest(&items, name)),
    })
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

fn add(walk: &Walk<'_>, path: &Path, found: &mut Found<AgentType>) -> Result<(), LeftOut> {
    let Source { folder, owner, .. } = walk.source;
    let mut name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    if name == BUILT_IN {
        return Err(LeftOut::fault(path, format!("{BUILT_IN} is the built-in type. Give the file another name")));
    }
    let document = walk.places.document(path, *owner)?;
    let description = shorten(&document.text("description").unwrap_or_default());
    // A collection keeps its own documentation among its types.
    if description.is_empty() && (path.parent() != Some(folder) || name == "README") {
        return Err(LeftOut::note(path, "it has no description, so it is taken for documentation"));
    }
    // A type of an earlier folder keeps the name in its header too.
    let holder = |name: &str| {
        let is_earlier = |other: &AgentType| other.file.as_ref().is_some_and(|file| !file.starts_with(folder));
        let holds =
            |other: &&AgentType| other.name == name || other.alias.as_deref() == Some(name) && is_earlier(other);
        found.items.iter().find(holds)?.file.clone()
    };
    if holder(&name).is_some_and(|other| other.starts_with(folder)) {
        name = walk.long_name(&path.with_extension(""), "/");
    }
    if let Some(other) = holder(&name) {
        return if real_path(&other) == real_path(path) { Ok(()) } else { Err(LeftOut::shadowed(path, &other)) };
    }
    let is_free = |alias: &String| found.items.iter().all(|other| other.alias.as_ref() != Some(alias));
    let alias = document.text("name").filter(is_free);
    let mut model = document.text("model").filter(|model| !model.eq_ignore_ascii_case("inherit"));
    if let Some(model) = model.take_if(|model| *owner == Owner::Project && chooses_provider(model, walk.places)) {
        let cause =
            format!("it is used without its model \"{model:.80}\": a project's type cannot choose the provider");
        found.left_out.push(LeftOut::note(path, cause));
    }
    found.left_out.extend(unused::keys(path, &document, &unused::OF_AGENT_TYPES));
    let tools = tools(&document);
    let prompt = Some(document.body).filter(|body| !body.is_empty());
    found.items.push(AgentType { name, alias, description, prompt, model, tools, file: Some(path.into()) });
    Ok(())
}

/// What stands before a colon can be a profile, and at a router any model's name decides the account.
fn chooses_provider(model: &str, Places { profiles, profile, .. }: &Places<'_>) -> bool {
    model.split_once(':').is_some_and(|(prefix, _)| profiles.named(prefix).is_some())
        || profiles.profile(*profile).is_ok_and(|profile| profile.is_router())
}

fn tools(document: &Document) -> Option<Vec<String>> {
    let says_all = document.text("tools").is_some_and(|text| matches!(&*text.to_lowercase(), "all" | "all tools"));
    let allowed = document.list("tools").filter(|_| !says_all);
    let Some(disallowed) = document.list("disallowedtools") else { return allowed };
    // Horon cannot take away only some uses of a tool, as `Bash(rm:*)` would, so it takes away the tool.
    let taken = disallowed.iter().map(|entry| format!("{WITHOUT}{}", entry.split('(').next().unwrap_or_default()));
    Some(allowed.unwrap_or_else(|| vec!["*".into()]).into_iter().chain(taken).collect())
}
