//! Which occasions a hook runs at: its group's `matcher`, and its own `if`.

use std::path::Path;

use fancy_regex::Regex;
use serde_json::{Value, json};

use super::Event;
use crate::policy::claude::Settings;
use crate::policy::{Access, Denied, Rules, Ruling, Site};

#[derive(Clone, Debug)]
pub enum Matcher {
    All,
    /// Whole names, with `|` or `,` between them.
    Names(String),
    /// It may match any part of a name.
    Pattern(Regex),
}

impl Matcher {
    pub(super) fn read(event: Event, written: &Value) -> Result<Self, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-, |".contains(c);
        let text = match written {
            // These have nothing to match.
            _ if matches!(event, Event::UserPromptSubmit | Event::Stop) => "",
            Value::Null => "",
            Value::String(text) => text.trim(),
            _ => return Err("its `matcher` must be a text, such as \"Edit|Write\"".into()),
        };
        match text {
            "" | "*" => Ok(Self::All),
            _ if text.chars().all(is_plain) => Ok(Self::Names(text.into())),
            // As a pattern this would match no tool, and look as if it did.
            _ if ["Bash(", "Edit(", "Write(", "Read("].iter().any(|rule| text.starts_with(rule))
                && !text.contains(")?") =>
            {
                Err(format!("its `matcher` sees only the tool's name. Put {text:?} in the hook's `if`"))
            }
            _ => Regex::new(text).map(Self::Pattern).map_err(|error| format!("its `matcher` is no regex ({error})")),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::All => None,
            Self::Names(text) => Some(text),
            Self::Pattern(pattern) => Some(pattern.as_str()),
        }
    }

    /// A pattern sees only the first of the names that one thing has, or `^(?!Read)` would match `read`.
    pub fn matches(&self, names: &[&str]) -> bool {
        match self {
            Self::All => true,
            Self::Names(text) => text.split(['|', ',']).any(|listed| is_among(listed.trim(), names)),
            Self::Pattern(pattern) => names.first().is_some_and(|name| pattern.is_match(name).unwrap_or(true)),
        }
    }
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(name))
}

/// A permission rule of Claude Code's, such as `Bash(git push *)`.
#[derive(Clone, Debug)]
pub struct Condition(String);

/// What a call acts on.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Command(&'a str),
    Path(&'a Path),
    Url(&'a url::Url),
    Other,
}

impl Condition {
    pub(super) fn read(written: &str) -> Result<Self, String> {
        let condition = Self(written.trim().into());
        let wrong = |_| format!("its `if` must be one rule, such as \"Bash(git push *)\", not {written:?}");
        condition.as_denial(Path::new("/"), Path::new("/")).map_err(wrong)?;
        Ok(condition)
    }

    /// It holds where the same deny rule would, and also where there is no telling.
    pub fn holds(&self, names: &[&str], subject: Subject<'_>, site: &Site<'_>) -> bool {
        let (tool, pattern) = self.0.split_once('(').unwrap_or((&self.0, ""));
        let is_its_tool = match tool.trim() {
            "Edit" => is_among("Edit", names) || is_among("Write", names),
            tool if tool.starts_with("mcp__") => {
                let server = format!("{}__", tool.trim_end_matches(['*', '_']));
                is_among(tool, names) || names.iter().any(|name| name.starts_with(&server))
            }
            tool => is_among(tool, names),
        };
        if !is_its_tool || pattern.is_empty() {
            return is_its_tool;
        }
        let Ok(Settings { deny, denials, .. }) = self.as_denial(site.project, site.cwd) else { return true };
        let rules = Rules { allow: Vec::new(), deny };
        let is_hit = |ruling| matches!(ruling, Ruling::Denied(_) | Ruling::Unclear);
        match subject {
            Subject::Command(line) => is_hit(rules.command(line, Access::Sandbox, site)),
            Subject::Path(path) => Denied::new(&denials, site.user).map_or(true, |all| all.covers(path).is_some()),
            Subject::Url(url) => is_hit(rules.host(url.host_str().unwrap_or_default(), url.port_or_known_default())),
            Subject::Other => true,
        }
    }

    fn as_denial(&self, project: &Path, cwd: &Path) -> Result<Settings, String> {
        Settings::parse(&json!({ "permissions": { "deny": [self.0] } }).to_string(), project, cwd)
    }
}
