//! What a set of rules says of a command, a path, a host or a tool. A deny rule reads generously, to catch what it
//! plainly means; an allow rule reads strictly, so that nothing rides along with it.

mod allowed_command;
mod companions;
mod connections;
mod denied_command;
mod folders;
mod spellings;
mod typed_input;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::denied_command::{may_fit, may_run, readings};
pub use self::typed_input::Reader;
use super::command::{self, NESTING, program};
use super::{Access, Denial, Paths, Rule, Unusable, area, pattern};

/// Programs that run whatever their arguments say.
const RUNNERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "eval", "exec", "command", "builtin", "env", "sudo", "doas", "nohup", "nice", "time",
    "timeout", "xargs", "watch", "setsid", "stdbuf", "find",
];
/// Programs that can also run a project's tools by name.
const LAUNCHERS: &[&str] = &[
    "npx",
    "npm",
    "pnpm",
    "pnpx",
    "yarn",
    "bun",
    "bunx",
    "uv",
    "uvx",
    "poetry",
    "pipenv",
    "pipx",
    "bundle",
    "conda",
    "mise",
    "direnv",
    "dotenv",
    "cross-env",
];

/// Where a command line would run. All paths are real.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub cwd: &'a Path,
    pub project: &'a Path,
    /// Whether the project is a repository, whose config is then protected.
    pub is_repository: bool,
    pub user: Option<&'a Path>,
    /// Without a sandbox, a command has all the person's rights whatever access it asks for.
    pub has_sandbox: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    #[serde(deserialize_with = "allow_rules")]
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
}

fn allow_rules<'de, D: serde::Deserializer<'de>>(list: D) -> Result<Vec<Rule>, D::Error> {
    let rules = Vec::<Rule>::deserialize(list)?.into_iter();
    rules.map(|rule| rule.for_allowing().map_err(serde::de::Error::custom)).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Denied(Rule),
    /// There are deny rules, and there is no telling whether one applies.
    Unclear,
    Allowed,
    /// No rule decides. These would allow it, if any can.
    Open(Vec<Rule>),
}

impl Rules {
    pub fn extend(&mut self, more: Self) {
        self.allow.extend(more.allow);
        self.deny.extend(more.deny);
    }

    pub fn command(&self, text: &str, access: Access, site: &Site<'_>) -> Ruling {
        let line = command::parse(text);
        let mut unclear = false;
        for rule in &self.deny {
            let answers = match rule {
                Rule::Command(least, words) if access >= *least => {
                    // A pattern in quotes reads as one word.
                    let quoted = words.first().filter(|word| words.len() == 1 && word.contains('*'));
                    let as_pattern = quoted.map(|pattern| may_fit(text, line.as_ref(), pattern));
                    readings(words)
                        .iter()
                        .map(|words| may_run(line.as_ref(), words, NESTING))
                        .chain(as_pattern)
                        .collect()
                }
                Rule::Wildcard(pattern) => vec![may_fit(text, line.as_ref(), pattern)],
                _ => Vec::new(),
            };
            if answers.contains(&Some(true)) {
                return Ruling::Denied(rule.clone());
            }
            unclear |= answers.contains(&None);
        }
        if unclear {
            return Ruling::Unclear;
        }
        let prefixes = self.allow.iter().filter_map(|rule| match rule {
            Rule::Command(most, words) if access <= *most => Some(&words[..]),
            _ => None,
        });
        allowed_command::judge(&prefixes.collect::<Vec<_>>(), line, access, site)
    }

    /// What the allow rules say of a real path. The deny rules' paths are in [`Self::denials`].
    pub fn path(&self, path: &Path, writing: bool, paths: &Paths) -> Ruling {
        let covers = |it: &str| pattern::path(it).is_ok_and(|granted| area::grants(&granted, path, paths));
        let allows = |rule: &Rule| {
            matches!(rule, Rule::Write(it) if covers(it)) || matches!(rule, Rule::Read(it) if !writing && covers(it))
        };
        let shown = path.strip_prefix(&paths.project.root).unwrap_or(path).to_string_lossy();
        let is_plain = !shown.starts_with('~') && pattern::paths(&shown).is_ok_and(|read| read == [&*shown]);
        let shown = if is_plain { shown.into_owned() } else { format!("'{}'", Path::new(".").join(&*shown).display()) };
        self.decide(|_| false, allows, if writing { Rule::Write(shown) } else { Rule::Read(shown) })
    }

    /// The real places that allow rules let the file tools write in.
    pub fn written_folders(&self, paths: &Paths) -> Vec<PathBuf> {
        let written = self.allow.iter().filter_map(|rule| if let Rule::Write(it) = rule { Some(it) } else { None });
        written.filter_map(|it| Some(area::granted_area(&pattern::path(it).ok()?, paths)?.base)).collect()
    }

    pub fn unusable(&self) -> impl Iterator<Item = &Unusable> {
        self.allow.iter().chain(&self.deny).filter_map(Rule::unusable)
    }

    /// The paths of the deny rules, where a relative one starts at `anchor`.
    pub fn denials(&self, anchor: &Path) -> Vec<Denial> {
        let mut denials = Vec::new();
        for rule in &self.deny {
            let (Rule::Read(written) | Rule::Write(written)) = rule else { continue };
            let denial = |path| Denial { rule: rule.clone(), path, anchor: anchor.into(), exceptions: Vec::new() };
            denials.extend(pattern::paths(written).into_iter().flatten().map(denial));
        }
        denials
    }

    pub fn host(&self, host: &str, port: Option<u16>) -> Ruling {
        let matches = |rule: &Rule| hosts(rule).iter().any(|it| it.covers(host, port));
        let denies = |rule: &Rule| matches(rule) || connections::names_for_both(rule, host, port);
        self.decide(denies, matches, Rule::Fetch(host.trim_end_matches('.').into()))
    }

    /// Whether an allow rule has this very host, and no star in its place.
    pub fn names_host(&self, host: &str, port: Option<u16>) -> bool {
        self.allow.iter().flat_map(hosts).any(|it| !it.subdomains && !it.name.is_empty() && it.covers(host, port))
    }

    pub fn tool(&self, name: &str) -> Ruling {
        let denies = |rule: &Rule| tools(rule).iter().any(|it| denies_tool(it, name));
        let allows = |rule: &Rule| tools(rule).iter().any(|it| pattern::fits(it, name));
        self.decide(denies, allows, Rule::Tool(name.into()))
    }

    /// The deny rule that names a tool. One for all tools spares Horon's own, and one for `edit` covers its stand-in.
    pub fn ban(&self, name: &str) -> Option<&Rule> {
        let covers = |it: &str| denies_tool(it, name) || name == "apply_patch" && denies_tool(it, "edit");
        self.deny.iter().find(|rule| tools(rule).iter().any(|it| *it != "*" && covers(it)))
    }

    fn decide(&self, denies: impl Fn(&Rule) -> bool, allows: impl Fn(&Rule) -> bool, wanted: Rule) -> Ruling {
        // A name with a `*` or a quote in it would read back as another rule, or as none.
        let text = wanted.to_string();
        let reads_back = !text.contains('*') && text.parse().as_ref() == Ok(&wanted);
        match self.deny.iter().find(|rule| denies(rule)) {
            Some(rule) => Ruling::Denied(rule.clone()),
            None if self.allow.iter().any(allows) => Ruling::Allowed,
            None => Ruling::Open(Vec::from_iter(reads_back.then_some(wanted))),
        }
    }
}

/// Whether a program, named without its folder, may run what its arguments say.
fn runs_others(name: &str) -> bool {
    RUNNERS.contains(&name) || LAUNCHERS.contains(&name) || spellings::is_python(name)
}

fn hosts(rule: &Rule) -> Vec<pattern::HostPattern> {
    if let Rule::Fetch(written) = rule { pattern::hosts(written).unwrap_or_default() } else { Vec::new() }
}

fn tools(rule: &Rule) -> Vec<&str> {
    if let Rule::Tool(written) = rule { pattern::tools(written).unwrap_or_default() } else { Vec::new() }
}

/// Case does not count, and an MCP server's name stands for all its tools.
fn denies_tool(denied: &str, name: &str) -> bool {
    let denied = denied.to_lowercase();
    let name = name.to_lowercase();
    pattern::fits(&denied, &name) || denied.starts_with("mcp__") && pattern::fits(&format!("{denied}__*"), &name)
}

#[cfg(test)]
pub(super) mod tests;
#[cfg(test)]
#[cfg(unix)]
mod typed_tests;
