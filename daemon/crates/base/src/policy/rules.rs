//! What a set of rules says of a command, a path, a host or a tool. A deny rule reads generously, to catch what it
//! plainly means; an allow rule reads strictly, so that nothing rides along with it.

mod connections;
mod denied_command;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::denied_command::{may_fit, may_run, readings};
use super::command::{self, NESTING, Simple, program};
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
    "python",
    "python3",
    "bundle",
    "conda",
    "mise",
    "direnv",
    "dotenv",
    "cross-env",
];
/// Programs whose name alone says too little of what a call does.
const OPEN_ENDED: &[&str] = &[
    "python", "python3", "node", "deno", "ruby", "perl", "php", "awk", "sed", "rm", "mv", "cp", "dd", "curl", "wget",
    "ssh",
];
/// Options that make a program run another.
const SMUGGLERS: &[(&str, &[&str])] = &[
    ("find", &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fprint", "-fprint0", "-fprintf", "-fls"]),
    (
        "git",
        &["-c", "--config", "--config-env", "--exec", "--exec-path", "--upload-pack", "--receive-pack", "--output"],
    ),
    ("rg", &["--pre", "--hostname-bin"]),
    ("tar", &["--to-command", "--checkpoint-action", "--use-compress-program", "-I"]),
    ("cargo", &["--config"]),
    ("npm", &["--script-shell", "--node-options"]),
    ("go", &["-exec", "-toolexec"]),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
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

    pub fn command(&self, text: &str, access: Access) -> Ruling {
        let line = command::parse(text);
        let mut unclear = false;
        for rule in &self.deny {
            let answers = match rule {
                Rule::Command(least, words) if access >= *least => {
                    readings(words).iter().map(|words| may_run(line.as_ref(), words, NESTING)).collect()
                }
                Rule::Wildcard(pattern) => vec![may_fit(text, line.as_ref(), pattern)],
                _ => Vec::new(),
            };
            if answers.contains(&Some(true)) {
                return Ruling::Denied(rule.clone());
            }
            unclear |= answers.contains(&None);
        }
        let prefixes = || {
            self.allow.iter().filter_map(|rule| match rule {
                Rule::Command(most, words) if access <= *most => Some(words),
                _ => None,
            })
        };
        if unclear {
            return Ruling::Unclear;
        }
        if prefixes().any(Vec::is_empty) {
            return Ruling::Allowed;
        }
        let Some(line) = line.filter(|line| line.plain) else { return Ruling::Open(Vec::new()) };
        let is_allowed = |simple: &&Simple| prefixes().any(|prefix| allows(prefix, simple));
        let mut missing: Vec<&Simple> = line.commands.iter().filter(|simple| !is_allowed(simple)).collect();
        if line.commands.iter().any(|simple| is_allowed(&simple) || !is_companion(simple)) {
            missing.retain(|simple| !is_companion(simple));
        }
        if missing.is_empty() && !line.commands.is_empty() {
            return Ruling::Allowed;
        }
        let wanted = missing.into_iter().map(|simple| suggest(simple).map(|words| Rule::Command(access, words)));
        let mut wanted = wanted.collect::<Option<Vec<_>>>().unwrap_or_default();
        wanted.dedup();
        Ruling::Open(wanted)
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

    /// The deny rule that names a tool. One for all tools spares Horon's own.
    pub fn ban(&self, name: &str) -> Option<&Rule> {
        self.deny.iter().find(|rule| tools(rule).iter().any(|it| *it != "*" && denies_tool(it, name)))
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

fn hosts(rule: &Rule) -> Vec<pattern::HostPattern> {
    if let Rule::Fetch(written) = rule { pattern::hosts(written).unwrap_or_default() } else { Vec::new() }
}

fn tools(rule: &Rule) -> Vec<&str> {
    if let Rule::Tool(written) = rule { pattern::tools(written).unwrap_or_default() } else { Vec::new() }
}

/// Case does not count, and an MCP server's name stands for all its tools.
fn denies_tool(denied: &str, name: &str) -> bool {
    let (denied, name) = (denied.to_lowercase(), name.to_lowercase());
    pattern::fits(&denied, &name) || denied.starts_with("mcp__") && pattern::fits(&format!("{denied}__*"), &name)
}

fn allows(prefix: &[String], simple: &Simple) -> bool {
    let Some((start, rest)) = simple.split_at_checked(prefix.len()) else { return false };
    let options = SMUGGLERS.iter().find(|(name, _)| prefix.first().is_some_and(|first| program(first) == *name));
    let smuggles = |word: &Option<String>| match (options, word) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some((_, options)), Some(word)) => options.contains(&word.split('=').next().unwrap_or(word)),
    };
    start.iter().zip(prefix).all(|(word, wanted)| word.as_ref() == Some(wanted)) && !rest.iter().any(smuggles)
}

/// Whether it only goes down into a folder, prints its arguments, or trims what is piped into it.
fn is_companion(simple: &Simple) -> bool {
    let Some(words) = simple.iter().map(Option::as_deref).collect::<Option<Vec<&str>>>() else { return false };
    let is_flag = |word: &str, letters: &str| {
        word.strip_prefix('-').is_some_and(|flags| flags.chars().all(|c| c.is_ascii_digit() || letters.contains(c)))
    };
    match words[..] {
        ["true" | "false" | "pwd"] | ["echo" | "sleep", ..] => true,
        ["cd", folder] => !folder.starts_with(['/', '~', '-']) && !folder.contains(".."),
        ["head" | "tail", "-n" | "-c", count] => count.parse::<i64>().is_ok(),
        ["head" | "tail" | "wc" | "sort" | "uniq" | "cat", ref flags @ ..] => {
            flags.iter().all(|flag| is_flag(flag, "clnruw"))
        }
        ["grep", ref flags @ .., pattern] => {
            !pattern.starts_with('-') && flags.iter().all(|flag| is_flag(flag, "EFcinovw"))
        }
        _ => false,
    }
}

/// The shortest start of a command that says what it does.
fn suggest(simple: &Simple) -> Option<Vec<String>> {
    let known: Vec<String> = simple.iter().map_while(Clone::clone).collect();
    let name = program(known.first()?);
    let is_verb = |at: usize| {
        known.get(at).is_some_and(|word| {
            word.starts_with(char::is_alphabetic)
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        })
    };
    let length = match known.get(1).map(String::as_str) {
        _ if RUNNERS.contains(&name) || OPEN_ENDED.contains(&name) => simple.len(),
        Some("run" | "exec" | "compose" | "pip") if is_verb(2) => 3,
        Some(_) if is_verb(1) => 2,
        _ if SMUGGLERS.iter().any(|(smuggler, _)| *smuggler == name) => simple.len(),
        _ => 1,
    };
    known.get(..length).map(<[String]>::to_vec).filter(|prefix| allows(prefix, simple))
}

#[cfg(test)]
mod tests;
