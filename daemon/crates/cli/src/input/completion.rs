//! What `@` and `/` offer: which word is being completed, and the rows for it, as the window has them.

use std::collections::HashSet;
use std::ops::Range;

use harness_api::{Catalog, McpOffers, McpResource};

use super::buffer::Buffer;
use super::draft::Part;
use super::fuzzy::QUERY_BYTES;
use super::list::{Item, item};
use crate::mentions;

/// Shorter queries are found in nearly every description.
const SHORTEST_IN_DESCRIPTION: usize = 3;

/// A command of the conversation itself, for the menu after `/`.
pub struct Builtin {
    pub name: &'static str,
    /// Such as `[MODEL]`.
    pub arguments: &'static str,
    pub about: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Command,
    File,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub kind: Kind,
    pub query: String,
    /// The part of the buffer that a choice replaces.
    pub range: Range<usize>,
}

/// Its item's value is the word that it writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub item: Item,
    /// Enter sends it at once.
    pub is_whole: bool,
    /// It has parts in braces to fill in.
    pub is_template: bool,
}

/// A command, a skill or an MCP prompt of the person's.
pub struct Command<'a> {
    pub name: &'a str,
    pub arguments: &'a str,
    about: &'a str,
}

impl Completion {
    /// Only a typed `@` or `/` begins one.
    pub fn at_cursor(buffer: &Buffer) -> Option<Self> {
        let text = buffer.text();
        let (before, after) = text.split_at(buffer.cursor());
        let is_edge = |it: char| it.is_whitespace() || buffer.part(it).is_some_and(Part::is_label);
        let word = before.rsplit(is_edge).next()?;
        let start = before.len() - word.len();
        let end = before.len() + after.find(is_edge).unwrap_or(after.len());
        let (kind, start) = match word.rsplit_once('@') {
            _ if word.starts_with('/') && (start..end) == (0..text.len()) => (Kind::Command, 0),
            Some((lead, _)) if lead.is_empty() || lead.ends_with('(') => (Kind::File, start + lead.len()),
            _ => return None,
        };
        let query = buffer.draft(start + 1..if kind == Kind::Command { end } else { before.len() }).text();
        (query.len() <= QUERY_BYTES).then_some(Self { kind, query, range: start..end })
    }
}

impl Offer {
    fn new(value: String, label: &str, detail: &str) -> Self {
        Self { item: item(value, label, detail), is_whole: false, is_template: false }
    }

    pub fn of_file(path: &str) -> Self {
        let folder = path.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1);
        Self::new(mentions::written(path), &path[folder..], &path[..folder])
    }

    fn of_command(Command { name, about, .. }: &Command) -> Self {
        Self::new(format!("/{name}"), &format!("/{name}"), about)
    }
}

/// Of two with one name, only the first is listed, as the daemon takes that one.
pub fn own_commands<'a>(catalog: Option<&'a Catalog>, offers: Option<&'a McpOffers>) -> Vec<Command<'a>> {
    let command = |name: &'a String, hint: &'a Option<String>, about: &'a String| Command {
        name,
        arguments: hint.as_deref().unwrap_or_default(),
        about,
    };
    let commands = catalog.iter().flat_map(|catalog| &catalog.commands);
    let skills = catalog.iter().flat_map(|catalog| &catalog.skills).filter(|skill| !skill.model_only);
    let prompts = offers.iter().flat_map(|offers| &offers.prompts);
    let mut all: Vec<Command> = commands.map(|it| command(&it.name, &it.argument_hint, &it.description)).collect();
    all.extend(skills.map(|it| command(&it.name, &it.argument_hint, &it.description)));
    all.extend(prompts.map(|it| command(&it.command, &it.argument_hint, &it.description)));
    let mut names = HashSet::new();
    all.retain(|command| names.insert(command.name));
    all
}

/// A builtin runs as soon as it is chosen, so only the start of its name finds it.
pub fn commands(builtins: &[Builtin], own: &[Command], query: &str) -> Vec<Offer> {
    let query = query.to_lowercase();
    let builtins = builtins.iter().filter(|builtin| builtin.name.starts_with(&query));
    let builtins = builtins.map(|Builtin { name, arguments, about }| {
        let is_whole = arguments.is_empty() || arguments.starts_with('[');
        (Rank::Start, Offer { is_whole, ..Offer::of_command(&Command { name, arguments, about }) })
    });
    let own = own.iter().filter_map(|it| Some((rank(it.name, it.about, &query)?, Offer::of_command(it))));
    // A command in a package has a slash in its name. Any other text with one is a path, which Enter must not replace.
    let own = own.filter(|(rank, _)| *rank == Rank::Start || !query.contains('/'));
    let mut ranked: Vec<(Rank, Offer)> = builtins.chain(own).collect();
    ranked.sort_by_key(|(rank, offer)| (offer.item.value[1..] != query, *rank));
    ranked.into_iter().map(|(_, offer)| offer).collect()
}

/// Files match loosely, so they give way once a server has been named.
pub fn mentions(files: Vec<Offer>, resources: &[McpResource], query: &str) -> Vec<Offer> {
    let server = query.split_once(':').map(|(server, _)| server);
    let names_server = resources.iter().any(|resource| Some(&*resource.server) == server);
    let query = query.to_lowercase();
    let offer = |McpResource { server, uri, name, description, template }: &McpResource| {
        let address = format!("{server}:{uri}");
        let rank = rank(&address, &format!("{server}:{name} {description}"), &query)?;
        Some((rank, Offer { is_template: *template, ..Offer::new(mentions::written(&address), name, &address) }))
    };
    let mut ranked: Vec<(Rank, Offer)> = resources.iter().filter_map(offer).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    files.into_iter().filter(|_| !names_server).chain(ranked.into_iter().map(|(_, offer)| offer)).collect()
}

/// Where a query is found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Start,
    Name,
    Description,
}

fn rank(name: &str, description: &str, query: &str) -> Option<Rank> {
    let is_described =
        || query.chars().count() >= SHORTEST_IN_DESCRIPTION && description.to_lowercase().contains(query);
    match name.to_lowercase().find(query) {
        Some(0) => Some(Rank::Start),
        Some(_) => Some(Rank::Name),
        None => is_described().then_some(Rank::Description),
    }
}
