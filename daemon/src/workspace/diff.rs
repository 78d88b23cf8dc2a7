//! Describes a change to a file for the screen.

use std::path::Path;
use std::time::Duration;

use session_store::record::{FileChange, FileDiff};
use similar::{ChangeTag, TextDiff};

use crate::io::files::Document;
use crate::io::secrets::Masker;

const CONTEXT_LINES: usize = 3;
const LARGEST_PATCH: usize = 256 << 10;
/// Past this much between the first difference and the last, lines are counted and not compared.
const LARGEST_COMPARED: usize = 4 << 20;

/// The diff of two contents. None is a file that does not exist. Without a masker, it is for the person's eyes alone.
pub fn diff(path: &Path, before: Option<&[u8]>, after: Option<&[u8]>, masker: Option<&Masker>) -> FileDiff {
    let change = FileChange::between(before.is_some(), after.is_some());
    let mut diff = FileDiff { path: path.to_owned(), change, ..FileDiff::default() };
    if let [Some(before), Some(after)] = [before, after].map(|bytes| Document::decode(bytes.unwrap_or_default())) {
        let texts = [before.text(), after.text()];
        if let Some(masker) = masker {
            texts.iter().for_each(|text| masker.learn_file(path, text));
        }
        let (start, same_end) = unchanged_ends(texts[0].as_bytes(), texts[1].as_bytes());
        let [before, after] = texts.map(|text| {
            let part = start..text.len() - same_end;
            let mut masked = Default::default();
            let Some(masker) = masker else { return text[part].to_owned() };
            masker.find(text, part.clone()).show(part, &mut masked);
            masked.text
        });
        compare(&before, &after, texts[0][..start].matches('\n').count(), &mut diff);
    }
    diff
}

/// The bytes at the start and at the end, in whole lines, that are too far from any difference to be shown.
fn unchanged_ends(before: &[u8], after: &[u8]) -> (usize, usize) {
    use bstr::ByteSlice;
    let head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let start = before[..head].rfind_iter("\n").nth(CONTEXT_LINES).map_or(0, |at| at + 1);
    let end = before[before.len() - tail..].find_iter("\n").nth(CONTEXT_LINES).map_or(0, |at| tail - at - 1);
    (start, end)
}

fn compare(before: &str, after: &str, skipped_lines: usize, diff: &mut FileDiff) {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n'));
    if before.len() + after.len() > LARGEST_COMPARED {
        (diff.removed, diff.added) = (old.count() as u64, new.count() as u64);
        return;
    }
    let (old, new): (Vec<&str>, Vec<&str>) = (old.collect(), new.collect());
    let lines = TextDiff::configure().timeout(Duration::from_millis(500)).diff_slices(&old, &new);
    let mut patch = String::new();
    for hunk in lines.grouped_ops(CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let span =
            |start: usize, end: usize| format!("{},{}", skipped_lines + start + usize::from(end > start), end - start);
        let from = span(first.old_range().start, last.old_range().end);
        let to = span(first.new_range().start, last.new_range().end);
        patch += &format!("@@ -{from} +{to} @@\n");
        for line in hunk.iter().flat_map(|step| lines.iter_changes(step)) {
            diff.added += u64::from(line.tag() == ChangeTag::Insert);
            diff.removed += u64::from(line.tag() == ChangeTag::Delete);
            let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            patch += &format!("{}{}{end}", line.tag(), line.value());
        }
    }
    diff.patch = (patch.len() <= LARGEST_PATCH).then_some(patch);
}
