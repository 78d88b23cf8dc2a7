//! Has git merge two commits without touching a working tree or the index, and reads the result.

use harness_api::Failure;

use super::command::{Ran, fields, line};

/// The start of the command. The commits follow.
pub const MERGE_TREE: [&str; 5] = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];

pub struct MergedTree {
    /// With conflicts, its files have their markers.
    pub tree: String,
    pub has_conflicts: bool,
    pub conflicting_files: Vec<Vec<u8>>,
}

impl MergedTree {
    pub fn read(ran: Ran) -> Result<Self, Failure> {
        let has_conflicts = ran.code == Some(1) && !ran.output.is_empty();
        let output = if has_conflicts { ran.output } else { ran.succeeded(&MERGE_TREE)? };
        let mut parts = fields(&output);
        let tree = line(parts.next().unwrap_or_default());
        Ok(Self { tree, has_conflicts, conflicting_files: parts.map(<[u8]>::to_vec).collect() })
    }

    /// What conflicts, for the person. A folder that both sides moved can conflict without any one file doing so.
    pub fn conflicts(&self) -> impl Iterator<Item = &[u8]> {
        let folder = (self.has_conflicts && self.conflicting_files.is_empty()).then_some(&b"a renamed folder"[..]);
        self.conflicting_files.iter().map(Vec::as_slice).chain(folder)
    }
}
