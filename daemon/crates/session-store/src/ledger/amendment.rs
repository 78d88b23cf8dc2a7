//! An entry is written before its request is sent. What becomes known later is appended as a line of its own, an
//! amendment, which readers apply to the entry and to its host's total.

use std::collections::HashMap;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stored::Stored;
use super::{Entry, HostTotal};
use crate::lines::Lines;

pub(super) trait Amendment: Serialize + DeserializeOwned {
    /// How its line begins.
    const OPENING: &'static [u8];

    fn entry_id(&self) -> u64;
    fn host(&self) -> &str;
    fn amend_total(&self, total: &mut HostTotal);
    fn amend_entry(self, entry: &mut Entry);

    /// None for a line of another kind.
    fn parse(line: &[u8]) -> Option<Self> {
        line.starts_with(Self::OPENING).then(|| serde_json::from_slice(line).ok())?
    }
}

/// Applies the amendments of one kind to the entries. It reads on from the first entry until each has had its own, so
/// pass only those that may have one.
pub(super) fn apply<'a, A: Amendment>(
    lines: &mut Lines,
    entries: impl Iterator<Item = &'a mut Entry>,
) -> io::Result<()> {
    let mut waiting: HashMap<u64, &mut Entry> = entries.map(|entry| (entry.id, entry)).collect();
    let Some(first) = waiting.keys().min().copied() else { return Ok(()) };
    lines.seek_before::<Stored>(first)?;
    while let Some(line) = lines.next_line()?.filter(|_| !waiting.is_empty()) {
        if let Some(amendment) = A::parse(line)
            && let Some(entry) = waiting.remove(&amendment.entry_id())
        {
            amendment.amend_entry(entry);
        }
    }
    Ok(())
}
