//! What a set of rules says of a command, a path, a host or a tool. A deny rule reads generously, to catch what it
//! plainly means; an allow rule reads strictly, so that nothing rides along with it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::command::{self, Line, Simple};
use super::{Paths, Reach, Rule, expand_home, resolve};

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
/// How deep `sh -c` inside `sh -c` is followed.
const NESTING: u32 = 4;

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

    pub fn command(&self, text: &str, reach: Reach) -> Ruling {
        let line = command::parse(text);
        let mut unclear = false;
        for rule in &self.deny {
            match rule {
                Rule::Command(least, words) if reach >= *least => match may_run(line.as_ref(), words, NESTING) {
                    Some(true) => return Ruling::Denied(rule.clone()),
                    found => unclear |= found.is_none(),
                },
                _ => {}
            }
        }
        let prefixes = || {
            self.allow.iter().filter_map(|rule| match rule {
                Rule::Command(most, words) if reach <= *most => Some(words),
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
        let wanted = missing.into_iter().map(|simple| suggest(simple).map(|words| Rule::Command(reach, words)));
        let mut wanted = wanted.collect::<Option<Vec<_>>>().unwrap_or_default();
        wanted.dedup();
        Ruling::Open(wanted)
    }

    /// `path` is real. A relative pattern starts at the project's root. What may not be read may not be written.
    pub fn path(&self, path: &Path, writing: bool, paths: &Paths) -> Ruling {
        let covers = |pattern: &str| {
            pattern.is_empty()
                || path.starts_with(resolve(&paths.project.root, &expand_home(pattern, paths.user.as_deref())))
        };
        let denies = |rule: &Rule| {
            matches!(rule, Rule::Read(it) if covers(it)) || matches!(rule, Rule::Write(it) if writing && covers(it))
        };
        let allows = |rule: &Rule| {
            matches!(rule, Rule::Write(it) if covers(it)) || matches!(rule, Rule::Read(it) if !writing && covers(it))
        };
        let shown = path.strip_prefix(&paths.project.root).unwrap_or(path).to_string_lossy().into_owned();
        self.decide(denies, allows, if writing { Rule::Write(shown) } else { Rule::Read(shown) })
    }

    pub fn host(&self, host: &str) -> Ruling {
        let host = host.trim_end_matches('.');
        let covers = |it: &str| {
            it.is_empty()
                || it == host
                || it.strip_prefix("*.").is_some_and(|domain| host.ends_with(&format!(".{domain}")))
        };
        let matches = |rule: &Rule| matches!(rule, Rule::Fetch(it) if covers(it));
        self.decide(matches, matches, Rule::Fetch(host.into()))
    }

    pub fn tool(&self, name: &str) -> Ruling {
        let covers =
            |it: &str| it.is_empty() || it == name || it.strip_suffix('*').is_some_and(|start| name.starts_with(start));
        let matches = |rule: &Rule| matches!(rule, Rule::Tool(it) if covers(it));
        self.decide(matches, matches, Rule::Tool(name.into()))
    }

    fn decide(&self, denies: impl Fn(&Rule) -> bool, allows: impl Fn(&Rule) -> bool, wanted: Rule) -> Ruling {
        match self.deny.iter().find(|rule| denies(rule)) {
            Some(rule) => Ruling::Denied(rule.clone()),
            None if self.allow.iter().any(allows) => Ruling::Allowed,
            // A name with a `*` in it would read back as another rule, or as none.
            None => Ruling::Open(Vec::from_iter((!wanted.to_string().contains('*')).then_some(wanted))),
        }
    }
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether the line runs a command with these words, in this order but with others between. None if it may.
fn may_run(line: Option<&Line>, words: &[String], nesting: u32) -> Option<bool> {
    let Some((name, arguments)) = words.split_first() else { return Some(true) };
    let mut answer = Some(false);
    for simple in &line?.commands {
        let first = simple.first().and_then(Option::as_deref).map(program);
        let runs_others = first.is_some_and(|first| RUNNERS.contains(&first) || LAUNCHERS.contains(&first));
        for (at, word) in simple.iter().enumerate().take(if runs_others { usize::MAX } else { 1 }) {
            let found = match word.as_deref() {
                None if awaits_program(&simple[..at]) => None,
                None => Some(false),
                Some(word) if program(word) == program(name) => {
                    let mut rest = simple[at + 1..].iter().flatten();
                    let found = arguments.iter().all(|wanted| rest.any(|word| word == wanted));
                    (found || !simple[at + 1..].contains(&None)).then_some(found)
                }
                Some(script) if at > 0 && script.contains([' ', '\n', ';']) && script.len() > 1 => {
                    nesting.checked_sub(1).and_then(|nesting| may_run(command::parse(script).as_ref(), words, nesting))
                }
                Some(_) => Some(false),
            };
            match found {
                Some(true) => return found,
                None => answer = None,
                Some(false) => {}
            }
        }
    }
    answer
}

/// Whether the word after these may name a program: since the last runner there were only options and their values.
fn awaits_program(words: &[Option<String>]) -> bool {
    let (mut awaits, mut after_option) = (true, false);
    for word in words.iter().flatten() {
        let is_runner = RUNNERS.contains(&program(word)) && program(word) != "find";
        let is_setting = word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=');
        awaits = is_runner || word.starts_with("-exec") || awaits && (is_setting || after_option);
        after_option = word.starts_with('-') && !word.starts_with("-exec");
    }
    awaits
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
