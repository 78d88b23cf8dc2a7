//! Gathers what a set-up gives away of the person's secrets. The same values recur without their names: in a rule that
//! was saved from a command line, and in the sessions.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use super::files::texts;

/// Their members are variables, headers or a client's credentials.
const TABLES: [&str; 6] = ["env", "environment", "headers", "http_headers", "oauth", "options"];
const KEYS: [&str; 3] = ["url", "bearer_token", "experimental_bearer_token"];

#[derive(Debug, Default)]
pub struct Secrets {
    /// Names and values. Most are no secrets, which is for the masker to tell.
    pub named: BTreeSet<(String, String)>,
    /// The projects, whose `.env` files have more.
    pub folders: BTreeSet<PathBuf>,
}

impl Secrets {
    /// Takes them from a config, or from a part of one.
    pub(super) fn gather(&mut self, config: &Value) {
        self.walk("", "", config);
    }

    fn walk(&mut self, table: &str, key: &str, value: &Value) {
        match value {
            Value::Object(members) => members.iter().for_each(|(name, member)| self.walk(key, name, member)),
            Value::Array(items) => {
                if matches!(key, "args" | "command") {
                    self.add(key, &texts(value).collect::<Vec<_>>().join(" "));
                }
                items.iter().for_each(|item| self.walk(table, key, item));
            }
            Value::String(text) => {
                if TABLES.contains(&table) || KEYS.contains(&key) {
                    self.add(key, text.strip_prefix("Bearer ").unwrap_or(text));
                }
                assignments(text).for_each(|(name, value)| self.add(name, value));
            }
            _ => {}
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        if !value.starts_with(['$', '{']) {
            self.named.insert((name.into(), value.into()));
        }
    }
}

/// Each `NAME=value` of a command line, which may stand in a rule's brackets and before its `:*`.
fn assignments(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.match_indices('=').filter_map(|(at, _)| {
        let start = line[..at].trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        let rest = &line[at + 1..];
        let value = match rest.chars().next()? {
            quote @ ('"' | '\'') => rest[1..].split(quote).next()?,
            _ => rest.split([' ', '\n', ';', ')']).next()?.trim_end_matches(":*"),
        };
        (start.len() < at).then(|| (&line[start.len()..at], value))
    })
}
