//! Finds the files that git does not store as they are, and makes up for the filters that Horon's git does not run.

use std::collections::HashMap;

use bstr::ByteSlice;
use gix_index::entry::Stat;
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
        if entries.iter().any(is_doubtful) {
            let file = self.git_folder().await?.join("index");
            let read = |hash| gix_index::File::at(&file, hash, true, Default::default()).ok();
            if let Some(index) = [gix_hash::Kind::Sha1, gix_hash::Kind::Sha256].into_iter().find_map(read) {
                entries.retain(|entry| !(is_doubtful(entry) && self.is_untouched(entry, &index)));
            }
        }
        Ok(conversions)
    }

    /// Git distrusts a file that was written in the same second as the index, and compares its content. Without the
    /// filter that always differs, so the times decide here, to the nanosecond.
    fn is_untouched(&self, entry: &Entry, index: &gix_index::File) -> bool {
        let found = gix_index::fs::Metadata::from_path_no_follow(&self.path(&entry.path)).ok();
        let found = found.and_then(|found| Stat::from_fs(&found).ok());
        index.entry_by_path(entry.path.as_bstr()).zip(found).is_some_and(|(staged, found)| {
            // Once git has found such a difference, it writes the size as zero.
            let has_its_size = [0, found.size].contains(&staged.stat.size);
            let is_before = entry.before.as_ref().is_some_and(|before| staged.id == before.id.as_str());
            is_before && has_its_size && (staged.stat.mtime, staged.stat.ctime) == (found.mtime, found.ctime)
        })
    }
}
