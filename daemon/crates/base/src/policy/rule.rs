//! One allow or deny rule as people write it: `kind(pattern)`, or the kind alone for all of it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{command, pattern};

// The `bash` tool's schema comes from this, and a doc comment here would be sent with every request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Sandbox,
    Network,
    Full,
}

/// In a `host` rule, this stands for the usual package registries and the person's mirrors.
pub const REGISTRIES: &str = "@registries";

/// An empty pattern matches everything of its kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Rule {
    /// The words that a simple command begins with.
    Command(Access, Vec<String>),
    /// A command's text, in which a star stands for anything. Only deny rules have this form.
    Wildcard(String),
    /// A file, a folder and all below it, or a glob.
    Read(String),
    Write(String),
    /// A host, perhaps with a port; with `*.` before it, its subdomains.
    Fetch(String),
    /// The same, for a command's connections through the proxy. It can also be [`REGISTRIES`].
    Host(String),
    /// A tool's name, in which a star stands for anything.
    Tool(String),
    /// It stands in a file, and would have been refused anywhere else.
    Unusable(Unusable),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the rule {rule} {cause}")]
pub struct Unusable {
    /// The rule as it is written, which matches nothing.
    pub rule: Box<Rule>,
    pub cause: String,
}

impl Rule {
    /// Reads a rule from a file. One whose pattern can match nothing is kept, so that the rest of the file still opens.
    pub fn stored(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (kind, pattern) = text.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((text, ""));
        let pattern = pattern.trim();
        let command = |access| {
            // Other agents end a prefix with a star.
            let prefix = pattern.strip_suffix('*').map_or(pattern, |start| start.trim_end_matches(':'));
            let words = command::plain_words(prefix);
            let wrong =
                || format!("the rule {text:?} must name the first words of one command, such as {kind}(git status)");
            match words {
                Some(words) => Ok(Self::Command(access, words)),
                None if access == Access::Sandbox && pattern.contains('*') => wildcard(text, pattern),
                None => Err(wrong()),
            }
        };
        let folder = pattern.trim_end_matches("/**");
        let path = if folder.contains(['*', ',']) { pattern } else { folder };
        let (rule, flaw) = match kind.trim().to_lowercase().as_str() {
            "bash" => return command(Access::Sandbox),
            "network" => return command(Access::Network),
            "full" => return command(Access::Full),
            "read" => (Self::Read(path.into()), pattern::paths(path).err()),
            "write" | "edit" => (Self::Write(path.into()), pattern::paths(path).err()),
            "fetch" => (Self::Fetch(pattern.to_lowercase()), pattern::hosts(&pattern.to_lowercase()).err()),
            "host" if pattern.eq_ignore_ascii_case(REGISTRIES) => (Self::Host(REGISTRIES.into()), None),
            "host" => {
                let flaw = pattern::hosts(&pattern.to_lowercase()).err();
                (Self::Host(pattern.to_lowercase()), flaw.map(|flaw| flaw.replace("fetch(", "host(")))
            }
            "tool" => (Self::Tool(pattern.into()), pattern::tools(pattern).err()),
            _ => {
                return Err(format!(
                    "{text:?} is not a rule. The kinds are bash, network, full, read, write, host, fetch and tool, as in bash({})",
                    if text.is_empty() || text.contains(['(', ')']) { "git status" } else { text }
                ));
            }
        };
        Ok(match flaw {
            Some(cause) => Self::Unusable(Unusable { rule: Box::new(rule), cause }),
            None => rule,
        })
    }

    /// Refuses what only a deny rule may be.
    pub fn for_allowing(self) -> Result<Self, String> {
        match self {
            Self::Wildcard(_) => Err(format!(
                "the rule {self} can only deny. To allow, name the first words of one command, such as bash(git status)"
            )),
            rule => Ok(rule),
        }
    }

    pub fn unusable(&self) -> Option<&Unusable> {
        if let Self::Unusable(unusable) = self { Some(unusable) } else { None }
    }
}

/// Taken as one pattern, a list of them would match nothing.
fn wildcard(rule: &str, pattern: &str) -> Result<Rule, String> {
    let has_second_rule =
        pattern.split_once(')').is_some_and(|(first, rest)| !first.contains('(') && rest.contains('('));
    let unquoted = pattern.split(['"', '\'']).step_by(2);
    if has_second_rule || unquoted.into_iter().any(|part| part.contains(", ")) {
        return Err(format!("the rule {rule:?} lists several patterns. Write one rule for each"));
    }
    // Other agents end a prefix with `:*`.
    Ok(Rule::Wildcard(pattern.strip_suffix(":*").map_or(pattern.into(), |start| format!("{start}*"))))
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::stored(text)? {
            Self::Unusable(unusable) => Err(unusable.to_string()),
            rule => Ok(rule),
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
            Self::Command(Access::Sandbox, words) => ("bash", line(words)),
            Self::Command(Access::Network, words) => ("network", line(words)),
            Self::Command(Access::Full, words) => ("full", line(words)),
            Self::Wildcard(text) => ("bash", text.clone()),
            Self::Unusable(unusable) => return unusable.rule.fmt(formatter),
            Self::Read(path) => ("read", path.clone()),
            Self::Write(path) => ("write", path.clone()),
            Self::Fetch(host) => ("fetch", host.clone()),
            Self::Host(host) => ("host", host.clone()),
            Self::Tool(name) => ("tool", name.clone()),
        };
        if pattern.is_empty() { formatter.write_str(kind) } else { write!(formatter, "{kind}({pattern})") }
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::stored(&text)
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
            ("bash(git * main)", "bash(git * main)"),
            ("bash(cat .env**)", "bash(cat .env**)"),
            ("bash(git * push:*)", "bash(git * push*)"),
            ("bash(psql * 'a, b'*)", "bash(psql * 'a, b'*)"),
            ("edit(src/**)", "write(src)"),
            ("Host(@Registries)", "host(@registries)"),
            ("fetch(Docs.rs)", "fetch(docs.rs)"),
        ] {
            let rule: Rule = written.parse().unwrap();
            assert_eq!((rule.to_string().as_str(), shown.parse()), (shown, Ok(rule)));
        }
        for wrong in ["", "bash(a && b)", "bash(a", "bash($X)", "full(git * main)", "run(a)"] {
            assert!(Rule::stored(wrong).is_err(), "{wrong}");
        }
        for several in ["bash(rm *, sudo *)", "bash(rm *) bash(sudo *)"] {
            assert!(Rule::stored(several).unwrap_err().contains("one rule for each"), "{several}");
        }
    }

    #[test]
    fn a_rule_that_can_match_nothing_is_refused_with_its_cause_and_kept_in_a_file() {
        for (written, cause) in [
            ("read($SECRETS/a)", "variable"),
            ("read(/home/${USER}/a)", "variable"),
            ("write(%APPDATA%/a)", "variable"),
            ("read(~ann/a)", "your home"),
            ("read(a) read(b)", "one rule for each"),
            ("read(\"a)", "stray quotes"),
            ("read(~/\"my notes\")", "stray quotes"),
            ("read(!a)", "no exceptions"),
            ("read(file:///a)", "not an address"),
            ("fetch(https://a/b)", "a host"),
            ("host(https://a.test)", "such as host("),
            ("fetch(.a.test)", "a host"),
            ("fetch(a.*)", "a host"),
            ("fetch(me@a.test)", "a host"),
            ("fetch(a.test:http)", "a host"),
            ("tool(github.create issue)", "as the model sees it"),
        ] {
            let refusal = written.parse::<Rule>().unwrap_err();
            assert!(refusal.contains(cause) && refusal.contains(written), "{refusal}");
            assert_eq!(Rule::stored(written).unwrap().to_string(), written);
        }
    }
}
