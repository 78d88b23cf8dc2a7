//! Texts that a model drafts for the person from a diff. This is what they share: the diff as the model gets it, and
//! the answer without its wrapping.

pub mod commit_message;
pub mod pull_request;

use std::path::Path;

use session_store::record::{FileChange, FileDiff, Sources};

use crate::io::secrets::{Masker, names_in};
use crate::model::context::clip;

/// With the list of files, this fits the smallest windows in use.
const PATCH_TOKENS: u64 = 4000;
const MOST_PATCHES: usize = 30;
const MOST_LISTED: usize = 80;

/// The list of the files and as much of their patches as fits, with what the ledger says of them.
fn files_and_patches(root: &Path, diffs: &[FileDiff], masker: &Masker) -> (String, Sources) {
    let name =
        |diff: &FileDiff| masker.mask(&diff.path.strip_prefix(root).unwrap_or(&diff.path).to_string_lossy()).text;
    let mut text = String::from("<files>\n");
    for diff in diffs.iter().take(MOST_LISTED) {
        let change = match diff.change {
            FileChange::Added => "added",
            FileChange::Modified => "modified",
            FileChange::Deleted => "deleted",
        };
        text += &format!("{change} {} (+{} -{})\n", name(diff), diff.added, diff.removed);
    }
    if diffs.len() > MOST_LISTED {
        text += &format!("and {} more\n", diffs.len() - MOST_LISTED);
    }
    text += "</files>\n";
    // Shortest first, so that what one leaves of its share goes to the others, and a lock file crowds out nothing.
    let mut patches: Vec<_> =
        diffs.iter().filter_map(|diff| Some((diff, diff.patch.as_deref()?))).take(MOST_PATCHES).collect();
    patches.sort_by_key(|(_, patch)| patch.len());
    let mut tokens = PATCH_TOKENS;
    for (index, (diff, patch)) in patches.iter().enumerate() {
        let share = tokens / (patches.len() - index) as u64;
        let shown = clip(patch, share);
        tokens -= share.min(shown.len() as u64 / 3);
        text += &format!("--- {}\n{}\n", name(diff), shown.trim_end());
    }
    let sources =
        Sources { files: patches.iter().map(|(diff, _)| diff.path.clone()).collect(), secrets: names_in(&text) };
    (text, sources)
}

/// Takes away the preamble and the fence that models put around a message.
fn clean(answer: &str) -> Option<String> {
    let mut text = answer.trim();
    if let Some((first, rest)) = text.split_once('\n')
        && first.trim_end().ends_with(':')
        && first.to_lowercase().contains("message")
    {
        text = rest.trim();
    }
    if let Some((_language, fenced)) = text.strip_prefix("```").and_then(|rest| rest.split_once('\n')) {
        text = fenced.rsplit_once("```").map_or(fenced, |(inside, _)| inside).trim();
    }
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_comes_out_of_its_wrapping() {
        let message = "fix: wait for the upload\n\nIt raced `close`.";
        for wrapping in
            ["{}", "\n{}\n\n", "```\n{}\n```", "Here is a commit message:\n\n```text\n{}\n```\nHope it helps!"]
        {
            assert_eq!(clean(&wrapping.replace("{}", message)).as_deref(), Some(message), "{wrapping}");
        }
        assert_eq!(clean("```\n\n```"), None);
    }
}
