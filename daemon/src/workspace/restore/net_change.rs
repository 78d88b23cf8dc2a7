//! Folds the changes of several points into one net change for each path.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::node::{Change, Node, same, same_content};
use super::packed;

/// The net effect of several changes on one path, backwards.
#[derive(Debug, PartialEq, Eq)]
pub struct NetChange {
    /// From what should be there now to what was there first.
    pub change: Change,
    /// Somebody else changed the path between two of the changes.
    pub has_gap: bool,
    /// The changes packed refs themselves, so a ref's file means nothing but itself.
    pub repacks: bool,
}

/// `changes` are oldest first. The result is sorted by path.
pub fn backwards(changes: impl IntoIterator<Item = Change>) -> Vec<NetChange> {
    let mut chains: BTreeMap<PathBuf, Vec<Change>> = BTreeMap::new();
    for change in changes {
        let chain = chains.entry(change.path.clone()).or_default();
        match chain.last() {
            // A crash can have one change recorded twice.
            Some(last) if *last == change => {}
            Some(last) if same(last.before, change.after) && same(last.after, change.before) => drop(chain.pop()),
            _ => chain.push(change),
        }
    }
    let repacks = chains.keys().any(|path| packed::is_file(path));
    let net = |mut chain: Vec<Change>| {
        let has_gap = chain.windows(2).any(|pair| !same_content(pair[0].after, pair[1].before));
        let first = chain.first()?.before;
        let packed = chain.first()?.packed.clone();
        let change = Change { before: first, packed, ..chain.pop()? }.reversed();
        let is_void =
            same(change.before, change.after) && !matches!(first, Some(Node::Skipped(_) | Node::Object { .. }));
        (!is_void).then_some(NetChange { change, has_gap, repacks })
    };
    chains.into_values().filter_map(net).collect()
}

/// The same for making the changes again.
pub fn forwards(changes: Vec<Change>) -> Vec<NetChange> {
    backwards(changes.into_iter().rev().map(Change::reversed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::content_id::ContentId;

    fn change(before: &str, after: &str) -> Change {
        let node = |text: &str| (!text.is_empty()).then(|| Node::File { id: ContentId::of(text.as_bytes()), mode: 0 });
        Change::new("f".into(), node(before), node(after), false)
    }

    #[test]
    fn changes_in_a_row_become_one_step_and_a_gap_is_noticed() {
        let net_changes = backwards([change("", "a"), change("a", "b")]);
        assert_eq!(net_changes, [NetChange { change: change("b", ""), has_gap: false, repacks: false }]);
        assert!(backwards([change("", "a"), change("mine", "b")])[0].has_gap);
    }

    #[test]
    fn a_change_and_its_undo_do_not_count() {
        assert_eq!(backwards([change("a", "b"), change("b", "a")]), []);
        let net_changes = backwards([change("a", "b"), change("b", "a"), change("mine", "c")]);
        assert_eq!(net_changes, [NetChange { change: change("c", "mine"), has_gap: false, repacks: false }]);
    }
}
