//! Finds the files that git does not store as they are.

use std::collections::HashMap;

use harness_api::Failure;

use super::entries::{After, Entry};
use crate::workspace::git::Repository;
use crate::workspace::git::command::{Attribute, joined};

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
        let names = ["filter", "ident", "working-tree-encoding"];
        let paths = joined(entries.iter().map(|entry| &entry.path[..]));
        for Attribute { path, name, value } in self.git.attributes(&names, &paths).await? {
            let conversion = match (&name[..], &value[..]) {
                (b"filter", name) if self.git.skips_filter(name) => Conversion::Filter,
                (b"filter", _) | (_, b"unspecified" | b"unset") => continue,
                _ => Conversion::BuiltIn,
            };
            let known = conversions.entry(path).or_insert(conversion);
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
