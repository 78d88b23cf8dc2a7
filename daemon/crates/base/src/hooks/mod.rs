//! The format of `hooks.json`, which is Claude Code's, and what a hook's answer means. Nothing here runs anything.

mod answer;
mod file;
mod filter;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

pub use self::answer::{Answer, Decision};
pub use self::file::{Hooks, action, entries, first_line, items};
pub use self::filter::{Condition, Matcher, Subject};

/// In Horon's home.
pub const FILE: &str = "hooks.json";
/// From a project's root.
pub const PROJECT_FILE: &str = ".horon/hooks.json";
/// The variable that names the project's root for a hook.
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

const USUAL_SECONDS: f64 = 60.0;
const MOST_SECONDS: f64 = 3600.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    UserPromptSubmit,
    Stop,
    SessionStart,
    SessionEnd,
    PreCompact,
    PostCompact,
    SubagentStart,
    SubagentStop,
}

impl Event {
    pub const ALL: [Self; 11] = [
        Self::PreToolUse,
        Self::PermissionRequest,
        Self::PostToolUse,
        Self::UserPromptSubmit,
        Self::Stop,
        Self::SessionStart,
        Self::SessionEnd,
        Self::PreCompact,
        Self::PostCompact,
        Self::SubagentStart,
        Self::SubagentStop,
    ];

    /// Case does not count. The error says that there is no such event, and what may be meant.
    pub fn named(name: &str) -> Result<Self, String> {
        let distance = |event: &Self| strsim::levenshtein(&event.to_string().to_lowercase(), &name.to_lowercase());
        match Self::ALL.into_iter().min_by_key(distance) {
            Some(event) if distance(&event) == 0 => Ok(event),
            Some(event) if distance(&event) <= 2 => Err(format!("there is no such event. Write {event}")),
            _ if name == "Notification" => Err("Horon has no such event. Use Stop or PermissionRequest".into()),
            _ => Err("Horon has no such event".into()),
        }
    }

    /// Whether its hooks decide if something happens.
    pub fn is_guard(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::UserPromptSubmit)
    }

    pub fn is_for_calls(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::PostToolUse)
    }

    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }

    /// Whether exit code 2 is an objection, and not a failure.
    pub fn takes_objections(self) -> bool {
        self.is_guard() || self.is_stop() || matches!(self, Self::PostToolUse | Self::PreCompact)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: Event,
    pub matcher: Matcher,
    pub condition: Option<Condition>,
    /// A line for the shell.
    pub command: String,
    pub timeout: Duration,
    /// Whether a failure counts as an objection.
    pub blocks_on_failure: bool,
    /// Nothing waits for it, so it decides nothing.
    pub is_async: bool,
    /// It runs once in a session.
    pub once: bool,
    /// Whether it is to run in the sandbox, if the entry says.
    pub sandbox: Option<bool>,
}

/// Why an entry never runs: the cause, and the next step where there is one. It has no full stop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// It is of a kind that Horon does not have.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Malformed(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with a `command`")]
struct Entry {
    command: String,
    args: Option<Vec<String>>,
    #[serde(rename = "if")]
    condition: Option<String>,
    shell: Option<String>,
    timeout: Option<Value>,
    on_failure: Option<OnFailure>,
    #[serde(rename = "async")]
    is_async: Option<bool>,
    async_rewake: Option<bool>,
    once: Option<bool>,
    sandbox: Option<bool>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum OnFailure {
    Continue,
    Block,
}

impl Hook {
    /// Reads one item of a group's `hooks`. `matcher` is the group's, or null.
    pub fn read(event: &str, matcher: &Value, entry: &Value) -> Result<Self, Unusable> {
        let unsupported = |cause: &str| Err(Unusable::Unsupported(cause.into()));
        let event = Event::named(event).map_err(Unusable::Unsupported)?;
        if let Some(kind) = entry["type"].as_str().filter(|kind| *kind != "command") {
            return unsupported(&format!("Horon runs only hooks of the type \"command\", not {kind:?}"));
        }
        let entry = Entry::deserialize(entry).map_err(|error| Unusable::Malformed(error.to_string()))?;
        let command = entry.args.as_ref().map_or(entry.command.clone(), |args| shell_line(&entry.command, args));
        if entry.command.trim().is_empty() || command.contains('\0') {
            return Err(Unusable::Malformed("its `command` must be a command line".into()));
        }
        if command.contains("CLAUDE_PLUGIN_") {
            return unsupported("it belongs to a plugin of Claude Code. Name its script by the full path");
        }
        if entry.shell.is_some_and(|shell| shell != "bash") {
            return unsupported("Horon runs hooks with bash. Remove `shell`, and name the other shell in `command`");
        }
        if entry.async_rewake == Some(true) {
            return unsupported("no hook can wake the model. Remove `asyncRewake`, and the turn waits for it instead");
        }
        let number = |given: Value| given.as_f64().or_else(|| given.as_str()?.trim().parse().ok());
        let Some(seconds) = entry.timeout.map_or(Some(USUAL_SECONDS), number).filter(|seconds| *seconds > 0.0) else {
            return Err(Unusable::Malformed("its `timeout` must be a number of seconds above 0".into()));
        };
        if entry.condition.is_some() && !event.is_for_calls() {
            return unsupported("`if` is only for the events of tool calls. Remove it");
        }
        let is_async = entry.is_async == Some(true);
        let blocks = entry.on_failure.map_or(event.is_guard(), |wanted| wanted == OnFailure::Block);
        Ok(Self {
            event,
            matcher: Matcher::read(event, matcher).map_err(Unusable::Malformed)?,
            condition: entry.condition.as_deref().map(Condition::read).transpose().map_err(Unusable::Malformed)?,
            command,
            timeout: Duration::from_secs_f64(seconds.min(MOST_SECONDS)),
            blocks_on_failure: blocks && event.takes_objections() && !event.is_stop() && !is_async,
            is_async,
            once: entry.once == Some(true),
            sandbox: entry.sandbox,
        })
    }

    /// Whether something is meant not to happen unless this hook has passed it.
    pub fn is_guard(&self) -> bool {
        self.event.is_guard() && !self.is_async
    }
}

/// The line that runs a program with exactly these arguments, but for the project's variable.
fn shell_line(program: &str, args: &[String]) -> String {
    let quoted = |text: &str| match text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        true => text.to_owned(),
        false => crate::text::shell_quoted(text),
    };
    let word = |word: &str| {
        let parts: Vec<String> = word.split(&format!("${{{PROJECT_VARIABLE}}}")).map(quoted).collect();
        if word.is_empty() { "''".into() } else { parts.join(&format!("\"${PROJECT_VARIABLE}\"")) }
    };
    std::iter::once(program).chain(args.iter().map(String::as_str)).map(word).collect::<Vec<_>>().join(" ")
}
