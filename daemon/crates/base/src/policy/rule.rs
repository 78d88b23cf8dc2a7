//! One allow or deny rule as people write it: `kind(pattern)`, or the kind alone for all of it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::command;

/// What a command could get at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What the mode gives it anyway.
    Usual,
    Network,
    Full,
}

/// An empty pattern matches everything of its kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Rule {
    /// The words that a simple command begins with.
    Command(Reach, Vec<String>),
    /// A file, or a folder and all below it.
    Read(String),
    Write(String),
    /// A host; with `*.` before it, its subdomains.
    Fetch(String),
    /// A tool's name; with `*` after it, all that begin so.
    Tool(String),
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (kind, pattern) = text.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((text, ""));
        let pattern = pattern.trim();
        let command = |reach| {
            // Other agents end a prefix with a star.
            let prefix = pattern.strip_suffix('*').map_or(pattern, |start| start.trim_end_matches(':'));
            let words = command::plain_words(prefix);
            let wrong =
                || format!("the rule {text:?} must name the first words of one command, such as {kind}(git status)");
            words.map(|words| Self::Command(reach, words)).ok_or_else(wrong)
        };
        let path = || match pattern.trim_end_matches("/**") {
            path if path.contains('*') => Err(format!("the rule {text:?} must name a file or folder, without `*`")),
            path => Ok(path.to_owned()),
        };
        match kind.trim().to_lowercase().as_str() {
            "bash" => command(Reach::Usual),
            "network" => command(Reach::Network),
            "full" => command(Reach::Full),
            "read" => path().map(Self::Read),
            "write" | "edit" => path().map(Self::Write),
            "fetch" if pattern.contains('/') => {
                Err(format!("the rule {text:?} must name a host, such as fetch(docs.rs)"))
            }
            "fetch" => Ok(Self::Fetch(pattern.to_lowercase())),
            "tool" => Ok(Self::Tool(pattern.into())),
            _ => Err(format!(
                "{text:?} is not a rule. The kinds are bash, network, full, read, write, fetch and tool, as in bash({})",
                if text.is_empty() || text.contains(['(', ')']) { "git status" } else { text }
            )),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "-_./:@=+,%".contains(c)) {
            true if !word.is_empty() => word.clone(),
            _ => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
        };
        let line = |words: &[String]| words.iter().map(quoted).collect::<Vec<_>>().join(" ");
        let (kind, pattern) = match self {
            Self::Command(Reach::Usual, words) => ("bash", line(words)),
            Self::Command(Reach::Network, words) => ("network", line(words)),
            Self::Command(Reach::Full, words) => ("full", line(words)),
            Self::Read(path) => ("read", path.clone()),
            Self::Write(path) => ("write", path.clone()),
            Self::Fetch(host) => ("fetch", host.clone()),
            Self::Tool(name) => ("tool", name.clone()),
        };
        if pattern.is_empty() { formatter.write_str(kind) } else { write!(formatter, "{kind}({pattern})") }
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_reads_back_as_it_is_shown() {
        for (written, shown) in [
            (" Bash( git  status:* )", "bash(git status)"),
            (r#"full(sh -c "it's (x)")"#, r#"full(sh -c 'it'"'"'s (x)')"#),
            ("network", "network"),
            ("edit(src/**)", "write(src)"),
            ("fetch(Docs.rs)", "fetch(docs.rs)"),
        ] {
            let rule: Rule = written.parse().unwrap();
            assert_eq!((rule.to_string().as_str(), shown.parse()), (shown, Ok(rule)));
        }
        for wrong in ["", "bash(a && b)", "bash(a", "bash($X)", "read(*.pem)", "fetch(https://a/b)", "run(a)"] {
            assert!(wrong.parse::<Rule>().is_err(), "{wrong}");
        }
    }
}
