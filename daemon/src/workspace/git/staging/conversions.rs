//! Finds the files that git does not store as they are.

use std::collections::HashMap;

use harness_api::Failure;

use super::entries::{After, Entry};
use crate::workspace::git::Repository;
use crate::workspace::git::command::joined;

/// How git turns a file into what it stores, line endings aside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conversion {
    /// Another encoding, or `$Id$`.
    BuiltIn,
    Filter,
}

pub type Conversions = HashMap<Vec<u8>, Conversion>;

impl Repository {
    /// Also drops the entries that only seem changed because their filter did not run.
    pub(super) async fn conversions(&self, entries: &mut Vec<Entry>) -> Result<Conversions, Failure> {
        let mut conversions = Conversions::new();
        if entries.is_empty() {
            return Ok(conversions);
        }
        let arguments = ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"];
        let answer = self.git.bytes(&arguments, &joined(entries.iter().map(|entry| &entry.path[..]))).await?;
        let answer: Vec<&[u8]> = answer.split(|byte| *byte == 0).collect();
        for [path, attribute, value] in answer.as_chunks().0 {
            let conversion = match (*attribute, *value) {
                (b"filter", name) if self.git.skips_filter(name) => Conversion::Filter,
                (b"filter", _) | (_, b"unspecified" | b"unset") => continue,
                _ => Conversion::BuiltIn,
            };
            let known = conversions.entry(path.to_vec()).or_insert(conversion);
            *known = conversion.max(*known);
        }
        let is_doubtful = |entry: &Entry| {
            conversions.get(&entry.path) == Some(&Conversion::Filter)
                && matches!((&entry.before, &entry.after), (Some(before), After::Working(mode)) if before.mode == *mode)
        };
        let doubtful = entries.iter().filter(|entry| is_doubtful(entry)).map(|entry| entry.path.clone());
        let untouched = self.untouched(doubtful.collect()).await?;
        entries.retain(|entry| {
            let sides = untouched.get(&entry.path).zip(entry.before.as_ref());
            !(is_doubtful(entry) && sides.is_some_and(|(staged, before)| *staged == before.id.as_str()))
        });
        Ok(conversions)
    }
}
