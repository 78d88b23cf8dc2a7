//! What a rule is about, and whether two rules can be about the same command, path, host or tool.

use std::path::Path;

use base::policy::{Rule, expand_home, fits};

/// What a rule is about, as a pattern in which a star stands for anything.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// It could not be read.
    Unknown,
    Command(String),
    Read(String),
    Write(String),
    Host(String),
    Tool(String),
    /// Horon has no such tool.
    Nothing,
}

impl Reach {
    pub fn of(rule: &Rule) -> Self {
        match rule {
            Rule::Command(_, words) if words.is_empty() => Self::Command("*".into()),
            Rule::Command(_, words) => Self::Command(format!("{} *", words.join(" "))),
            Rule::Wildcard(pattern) => Self::Command(pattern.clone()),
            Rule::Read(path) => Self::Read(path.clone()),
            Rule::Write(path) => Self::Write(path.clone()),
            Rule::Fetch(host) | Rule::Host(host) => Self::Host(host.clone()),
            Rule::Tool(name) => Self::Tool(name.clone()),
            Rule::Unusable(_) => Self::Unknown,
        }
    }

    pub fn is_whole_kind(&self) -> bool {
        let (Self::Command(it) | Self::Read(it) | Self::Write(it) | Self::Host(it) | Self::Tool(it)) = self else {
            return false;
        };
        matches!(it.as_str(), "" | "*" | "mcp__*")
    }

    /// Whether something may be within both. In doubt it is.
    pub fn meets(&self, other: &Self, user: &Path) -> bool {
        let or_all = |pattern: &str| if pattern.is_empty() { "*".into() } else { pattern.to_lowercase() };
        match (self, other) {
            (Self::Nothing, _) | (_, Self::Nothing) => false,
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (Self::Command(one), Self::Command(other)) => {
                let ended = |line: &str| if line.ends_with('*') { line.to_owned() } else { format!("{line} ") };
                patterns_meet(&ended(one), &ended(other))
            }
            // A rule to write lets the file be read too.
            (Self::Read(one) | Self::Write(one), Self::Read(other)) | (Self::Write(one), Self::Write(other)) => {
                let one = path_pattern(one, user);
                let other = path_pattern(other, user);
                match (Path::new(&one).has_root(), Path::new(&other).has_root()) {
                    (true, false) => may_hold(&one, &other),
                    (false, true) => may_hold(&other, &one),
                    _ => patterns_meet(&one, &other),
                }
            }
            (Self::Host(one), Self::Host(other)) => {
                let name = |host: &str| or_all(host.split(':').next().unwrap_or_default());
                patterns_meet(&name(one), &name(other))
            }
            (Self::Tool(one), Self::Tool(other)) => patterns_meet(&or_all(one), &or_all(other)),
            _ => false,
        }
    }
}

/// A path's start up to any glob, and all below that.
fn path_pattern(path: &str, user: &Path) -> String {
    let path = expand_home(path.trim_start_matches("./"), Some(user)).to_string_lossy().replace('\\', "/");
    match path.find(['*', '?', '[', '{']) {
        Some(at) => format!("{}*", &path[..at]),
        None if path.is_empty() || path.split('/').any(|name| matches!(name, "." | "..")) => "*".into(),
        None => format!("{}/*", path.trim_end_matches('/')),
    }
}

/// A relative path may start in any folder, and so also in the one that a full path names.
fn may_hold(full: &str, relative: &str) -> bool {
    let file = full.strip_suffix("/*").filter(|path| Path::new(path).is_file());
    file.is_none_or(|file| fits(&format!("*/{relative}"), &format!("{file}/")))
}

/// Whether some text fits both.
fn patterns_meet(one: &str, other: &str) -> bool {
    let ends = |pattern: &'_ str| Some((pattern.split_once('*')?.0.to_owned(), pattern.rsplit_once('*')?.1.to_owned()));
    match (ends(one), ends(other)) {
        (Some((start, end)), Some((other_start, other_end))) => {
            (start.starts_with(&other_start) || other_start.starts_with(&start))
                && (end.ends_with(&other_end) || other_end.ends_with(&end))
        }
        _ => fits(one, other) || fits(other, one),
    }
}
