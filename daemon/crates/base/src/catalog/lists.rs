//! Lists skills and agent types for the system prompt, within a share of the model's window. A list that is too long
//! has its descriptions shortened, then gives names alone, and at last only says where to look.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::places::Owner;
use super::{AgentType, SKILL_FILE, Skill};

/// The lists together take one part in so many of the window.
const WINDOW_PARTS: u64 = 20;
/// Every request pays for them, however large the window is.
const MOST_TOKENS: u64 = 5000;
/// Names and paths have fewer bytes in a token than prose has.
const BYTES_IN_A_TOKEN: u64 = 3;
/// The lengths in bytes that descriptions are cut to, until the list fits.
const DESCRIPTION_STEPS: [usize; 8] = [usize::MAX, 600, 400, 280, 200, 140, 90, 50];

const SKILLS: &str = "\n\n# Skills\n\nWhen a task fits one of these, first read its file and follow it.";
const SKIP: &str = " Never use one with disable-model-invocation.";
const AGENT_TYPES: &str = "\n\n# Agent types for spawn_worker\n";
const FIND_AGENT_TYPE: &str = "To search the types, give a few keywords as `agent`.";

#[derive(Default)]
pub struct Lists {
    pub text: String,
    /// The files that the text says something of.
    pub files: Vec<PathBuf>,
}

enum List<'a> {
    /// Those below one folder.
    Skills(&'a Path, Vec<&'a Skill>),
    AgentTypes(&'a [AgentType]),
}

/// The bytes that all lists together may take. `window` is in tokens.
pub fn room_for_lists(window: u64) -> usize {
    ((window / WINDOW_PARTS).min(MOST_TOKENS) * BYTES_IN_A_TOKEN) as usize
}

/// Leaves out the skills that only the person may use. `room` is in bytes.
pub fn lists(skills: &[Skill], agents: &[AgentType], room: usize) -> Lists {
    let mut by_place = BTreeMap::<&Path, Vec<&Skill>>::new();
    let listed = || skills.iter().filter(|skill| !skill.user_only);
    listed().for_each(|skill| by_place.entry(&skill.place).or_default().push(skill));
    // The person's own come first, as their instructions do.
    let mut by_place: Vec<_> = by_place.into_iter().collect();
    by_place.sort_by_key(|(_, skills)| skills.iter().any(|skill| skill.owner == Owner::Project));
    let mut lists: Vec<List<'_>> = by_place.into_iter().map(|(place, skills)| List::Skills(place, skills)).collect();
    lists.push(List::AgentTypes(agents));
    lists.retain(|list| !list.files().is_empty());

    let mut left = room.saturating_sub(SKILLS.len() + SKIP.len() + AGENT_TYPES.len());
    // The shortest list is served first, and leaves to the others what it does not need.
    let mut order: Vec<usize> = (0..lists.len()).collect();
    order.sort_by_cached_key(|at| lists[*at].whole().len());
    let mut texts = vec![None; lists.len()];
    for (served, at) in order.into_iter().enumerate() {
        texts[at] = lists[at].within(left / (lists.len() - served));
        left = left.saturating_sub(texts[at].as_ref().map_or_else(|| lists[at].where_to_look().len(), String::len));
    }

    let mut written = Lists { text: if listed().next().is_some() { SKILLS } else { "" }.into(), files: Vec::new() };
    let is_searched = |place: &Path| {
        lists
            .iter()
            .zip(&texts)
            .any(|(list, text)| text.is_none() && matches!(list, List::Skills(it, _) if *it == place))
    };
    if skills.iter().any(|skill| skill.user_only && is_searched(&skill.place)) {
        written.text += SKIP;
    }
    for (list, text) in lists.iter().zip(texts) {
        if matches!(list, List::AgentTypes(_)) {
            written.text += AGENT_TYPES;
        }
        if text.is_some() {
            written.files.extend(list.files());
        }
        written.text += &text.unwrap_or_else(|| list.where_to_look());
    }
    written
}

impl List<'_> {
    fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Skills(_, skills) => skills.iter().map(|skill| skill.path.clone()).collect(),
            Self::AgentTypes(agents) => agents.iter().filter_map(|agent| agent.file.clone()).collect(),
        }
    }

    /// The fullest form that names every item in so many bytes.
    fn within(&self, bytes: usize) -> Option<String> {
        let shorter = DESCRIPTION_STEPS.into_iter().chain([0]).map(|description| self.short(description));
        std::iter::once(self.whole()).chain(shorter).find(|text| text.len() <= bytes)
    }

    fn whole(&self) -> String {
        let with_path =
            |skill: &&Skill| (format!("{} ({})", skill.name, skill.path.display()), skill.description.clone());
        match self {
            Self::Skills(_, skills) => lines(skills.iter().map(with_path), usize::MAX),
            Self::AgentTypes(agents) => lines(agents.iter().map(described), usize::MAX),
        }
    }

    /// Skills go by their folders' names here, so that each path is written once.
    fn short(&self, description_bytes: usize) -> String {
        let skills = match self {
            Self::Skills(_, skills) => skills,
            Self::AgentTypes(agents) => {
                return format!("\n{FIND_AGENT_TYPE}{}", lines(agents.iter().map(described), description_bytes));
            }
        };
        let mut by_category = BTreeMap::<&Path, Vec<(String, String)>>::new();
        for skill in skills {
            let Some(folder) = skill.path.parent() else { continue };
            let own = folder.file_name().unwrap_or_default().to_string_lossy();
            let label = if skill.name.ends_with(&*own) { own.into() } else { format!("{own} (called {})", skill.name) };
            by_category.entry(folder.parent().unwrap_or(folder)).or_default().push((label, skill.description.clone()));
        }
        let groups = by_category.into_iter().map(|(category, items)| {
            let file = category.join("NAME").join(SKILL_FILE);
            format!("\nIn {}:{}", file.display(), lines(items.into_iter(), description_bytes))
        });
        groups.collect()
    }

    fn where_to_look(&self) -> String {
        match self {
            Self::Skills(place, skills) if skills.iter().any(|skill| !skill.path.starts_with(place)) => {
                let count = skills.len();
                let place = place.display();
                format!(
                    "\nThere are {count} in {place}, behind links: run grep -R on its {SKILL_FILE} files for a topic."
                )
            }
            Self::Skills(place, skills) => {
                format!("\nThere are {} in {}: grep its {SKILL_FILE} files for a topic.", skills.len(), place.display())
            }
            Self::AgentTypes(agents) => format!("\nThere are {}. {FIND_AGENT_TYPE}", agents.len()),
        }
    }
}

fn described(agent: &AgentType) -> (String, String) {
    (agent.name.clone(), agent.description.clone())
}

/// A line for each label and its description, or without room for descriptions one line of labels.
pub(super) fn lines(items: impl Iterator<Item = (String, String)>, description_bytes: usize) -> String {
    if description_bytes == 0 {
        return format!("\n{}", items.map(|(label, _)| label).collect::<Vec<_>>().join(", "));
    }
    let line = |(label, description): (String, String)| match &description
        [..description.floor_char_boundary(description_bytes)]
    {
        "" => format!("\n- {label}"),
        start if start == description => format!("\n- {label}: {start}"),
        start => format!("\n- {label}: {}…", start.rsplit_once(' ').map_or(start, |(words, _)| words)),
    };
    items.map(line).collect()
}
