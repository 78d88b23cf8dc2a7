//! Reads each format of settings into one flat form. A text that is not valid has no settings.

use yaml_rust2::parser::{Event, Parser};

/// No setting of interest lies deeper.
const DEEPEST: usize = 8;

/// A value, and the names that lead to it. The items of a list share their names.
pub struct Setting {
    pub names: Vec<String>,
    pub value: String,
}

impl Setting {
    fn new(name: &str, value: &str) -> Self {
        Self { names: vec![name.to_owned()], value: value.to_owned() }
    }
}

/// The `name=value` lines of an `.npmrc`, of Go's `env` and of a Java properties file.
pub fn assignments(text: &str) -> Vec<Setting> {
    text.lines().filter_map(assignment).map(|(name, value)| Setting::new(unquoted(name), unquoted(value))).collect()
}

/// The name and the value of such a line, with their quotes and without a comment.
pub fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim().split_once('=').filter(|(name, _)| !name.contains(['#', ';']))?;
    let value = value.trim();
    let end = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].find(quote).map(|at| at + 2),
        _ => value.match_indices(['#', ';']).map(|(at, _)| at).find(|at| value[..*at].ends_with([' ', '\t'])),
    };
    Some((name.trim(), value[..end.unwrap_or(value.len())].trim_end()))
}

pub fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

/// A `pip.conf`, in which an indented line goes on with the value above it. Every section counts.
pub fn python_ini(text: &str) -> Vec<Setting> {
    let mut settings: Vec<Setting> = Vec::new();
    let mut open_indent = None;
    for line in text.lines() {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        let content = without_comment(content);
        if let Some(above) = settings.last_mut().filter(|_| open_indent.is_some_and(|open| indent > open)) {
            above.value.extend([" ", unquoted(content)]);
        } else if let Some((name, value)) = content.split_once(['=', ':']).filter(|_| !content.starts_with('[')) {
            let name = name.trim().trim_start_matches("--").to_lowercase().replace('_', "-");
            settings.push(Setting::new(&name, unquoted(value.trim())));
            open_indent = Some(indent);
        } else {
            open_indent = None;
        }
    }
    settings
}

/// Lines of a name and a value with space between them: Yarn 1's `.yarnrc`, and the options in a `requirements.txt`.
pub fn options(text: &str) -> Vec<Setting> {
    let option = |line: &str| {
        let (name, value) = without_comment(line.trim()).split_once([' ', '\t', '='])?;
        Some(Setting::new(unquoted(name).trim_start_matches('-'), unquoted(value.trim())))
    };
    text.replace("\\\n", " ").lines().filter(|line| !line.trim().starts_with('#')).filter_map(option).collect()
}

fn without_comment(line: &str) -> &str {
    let start = line.match_indices(['#', ';']).find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    start.map_or(line, |(at, _)| line[..at].trim_end())
}

pub fn toml(text: &str) -> Vec<Setting> {
    fn collect(value: toml::Value, names: &mut Vec<String>, settings: &mut Vec<Setting>) {
        match value {
            toml::Value::String(value) => settings.push(Setting { names: names.clone(), value }),
            toml::Value::Array(items) => items.into_iter().for_each(|item| collect(item, names, settings)),
            toml::Value::Table(table) if names.len() < DEEPEST => {
                for (name, value) in table {
                    names.push(short(name));
                    collect(value, names, settings);
                    names.pop();
                }
            }
            _ => {}
        }
    }
    let mut settings = Vec::new();
    if let Ok(table) = text.parse() {
        collect(toml::Value::Table(table), &mut Vec::new(), &mut settings);
    }
    settings
}

/// Reads events rather than a tree, so that aliases are never expanded.
pub fn yaml(text: &str) -> Vec<Setting> {
    enum Open {
        List,
        AwaitsName,
        Named(String),
    }
    let mut parser = Parser::new_from_str(text);
    let mut open = Vec::new();
    let mut settings = Vec::new();
    loop {
        let Ok((event, _)) = parser.next_token() else { return Vec::new() };
        let ends_value = match (event, open.last_mut()) {
            (Event::StreamEnd, _) => return settings,
            (Event::MappingStart(..), _) => {
                open.push(Open::AwaitsName);
                false
            }
            (Event::SequenceStart(..), _) => {
                open.push(Open::List);
                false
            }
            (Event::MappingEnd | Event::SequenceEnd, _) => open.pop().is_some(),
            (Event::Scalar(name, ..), Some(map @ Open::AwaitsName)) => {
                *map = Open::Named(short(name));
                false
            }
            (Event::Scalar(value, ..), _) => {
                if open.len() <= DEEPEST {
                    let names = open.iter().filter_map(|it| if let Open::Named(name) = it { Some(name) } else { None });
                    settings.push(Setting { names: names.cloned().collect(), value });
                }
                true
            }
            (event, _) => matches!(event, Event::Alias(_)),
        };
        if ends_value && let Some(map @ Open::Named(_)) = open.last_mut() {
            *map = Open::AwaitsName;
        }
    }
}

/// A name is copied for each value below it.
fn short(mut name: String) -> String {
    name.truncate(name.floor_char_boundary(100));
    name
}
