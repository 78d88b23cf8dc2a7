//! Describes changed files for the screen. A file is compared once, and again only when it has changed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use harness_api::{DiffBase, Failure, FileChange, FilePatch, GitArea, GitChanges, GitFile, GitFileKind};
use parking_lot::Mutex;

use super::content::{Content, Sides};
use super::conversions::{Conversion, Conversions};
use super::entries::{After, Entry};
use super::hunks;
use crate::io::files::{Document, changed_at};
use crate::workspace::diff::diff;
use crate::workspace::git::Repository;
use crate::workspace::git::differences::mode::{EXECUTABLE, LINK, SUBMODULE};

pub const MOST_FILES: usize = 10_000;
const MOST_REMEMBERED: usize = 2 * MOST_FILES;
/// A file that is younger could change again without getting another time.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

/// What comparing has found, by a hash of the entry and of its file's size and times.
static REMEMBERED: Mutex<BTreeMap<u64, Summary>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
struct Summary {
    kind: GitFileKind,
    added: u64,
    removed: u64,
    fingerprint: String,
    has_same_content: bool,
}

impl Repository {
    /// With `only`, it looks at those absolute paths alone.
    pub async fn changed_files(&self, against: DiffBase, only: Option<&[String]>) -> Result<GitChanges, Failure> {
        let mut entries = self.entries(against, only).await?;
        entries.sort_by_key(|entry| entry.after == After::Untracked);
        let unlisted = entries.len().saturating_sub(MOST_FILES) as u64;
        entries.truncate(MOST_FILES);
        entries.sort_by(|one, other| (&one.path, one.area).cmp(&(&other.path, other.area)));
        let conversions = self.conversions(&mut entries).await?;
        let summaries = self.summaries(&entries).await?;
        let files =
            entries.iter().zip(summaries).filter_map(|(entry, found)| self.describe(entry, found, &conversions));
        Ok(GitChanges { files: files.collect(), unlisted })
    }

    pub async fn patches(&self, against: DiffBase, paths: &[String]) -> Result<Vec<FilePatch>, Failure> {
        let mut entries = self.entries(against, Some(paths)).await?;
        entries.retain(|entry| paths.contains(&self.name_of(entry)));
        let conversions = self.conversions(&mut entries).await?;
        let patch = |entry: &Entry, sides: Sides| self.patch(entry, &sides, &conversions);
        Ok(self.read_sides(&entries.iter().collect::<Vec<_>>(), patch).await?.into_iter().flatten().collect())
    }

    pub(super) fn patch(&self, entry: &Entry, sides: &Sides, conversions: &Conversions) -> Option<FilePatch> {
        let (summary, patch) = self.compare(entry, sides);
        let file = self.describe(entry, summary, conversions)?;
        let patch = patch.filter(|_| file.kind != GitFileKind::Filtered);
        let is_divisible = match file.area {
            GitArea::Staged => true,
            GitArea::Unstaged => !conversions.contains_key(&entry.path),
            GitArea::Conflicted | GitArea::Branch => false,
        };
        let contents = sides.before.bytes().zip(sides.after.bytes());
        let by_hunk = is_divisible
            && file.kind == GitFileKind::Text
            && patch.is_some()
            && contents.is_some_and(|(before, after)| hunks::can_mix(before, after));
        Some(FilePatch { file, patch, by_hunk })
    }

    async fn summaries(&self, entries: &[Entry]) -> Result<Vec<Summary>, Failure> {
        let keys: Vec<Option<u64>> = entries.iter().map(|entry| self.key_of(entry)).collect();
        let known: Vec<Option<Summary>> = {
            let remembered = REMEMBERED.lock();
            keys.iter().map(|key| remembered.get(key.as_ref()?).cloned()).collect()
        };
        let unknown: Vec<&Entry> =
            entries.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(entry, _)| entry).collect();
        let mut compared = self.read_sides(&unknown, |entry, sides| self.compare(entry, &sides).0).await?.into_iter();
        let summaries: Vec<Summary> = known.into_iter().filter_map(|known| known.or_else(|| compared.next())).collect();
        let mut remembered = REMEMBERED.lock();
        if remembered.len() + unknown.len() > MOST_REMEMBERED {
            remembered.clear();
        }
        for (key, summary) in keys.iter().zip(&summaries) {
            if let Some(key) = key.filter(|_| summary.kind != GitFileKind::Unreadable) {
                remembered.entry(key).or_insert_with(|| summary.clone());
            }
        }
        Ok(summaries)
    }

    /// None if the entry could change and keep its key.
    fn key_of(&self, entry: &Entry) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        (&self.root, &entry.path, entry.area as u8, &entry.before, &entry.after).hash(&mut hasher);
        let found = self.path(&entry.path).symlink_metadata().ok();
        match (&entry.after, found) {
            (After::Stored(_), _) | (After::Absent, None) => {}
            (After::Working(mode), _) if mode == SUBMODULE => return None,
            (_, found) => {
                let found = found?;
                let changed = changed_at(&found).filter(|time| time.elapsed().is_ok_and(|age| age > SETTLED_AFTER))?;
                (changed, found.modified().ok(), found.len()).hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    }

    fn compare(&self, entry: &Entry, sides: &Sides) -> (Summary, Option<String>) {
        let before = sides.before.bytes();
        let after = sides.after.bytes();
        let place = self.path(&entry.path);
        let is_link = entry.modes().contains(&Some(LINK)) || entry.after == After::Untracked && place.is_symlink();
        let kind = match (&sides.before, &sides.after) {
            (_, Content::Unread(kind)) | (Content::Unread(kind), _) => *kind,
            _ if before.into_iter().chain(after).any(|bytes| Document::decode(bytes).is_none()) => GitFileKind::Binary,
            _ if is_link => GitFileKind::Link,
            _ => GitFileKind::Text,
        };
        let has_lines = matches!(kind, GitFileKind::Text | GitFileKind::Link);
        let lines = if has_lines { diff(&place, before, after, None) } else { Default::default() };
        let summary = Summary {
            kind,
            added: lines.added,
            removed: lines.removed,
            fingerprint: sides.fingerprint.clone(),
            has_same_content: before.is_some() && before == after,
        };
        (summary, lines.patch)
    }

    /// None for a file that the branch has changed and then changed back.
    fn describe(&self, entry: &Entry, summary: Summary, conversions: &Conversions) -> Option<GitFile> {
        let modes = entry.modes()[0].zip(entry.modes()[1]).filter(|(old, new)| old != new);
        if entry.area == GitArea::Branch && summary.has_same_content && modes.is_none() {
            return None;
        }
        let file = GitFile {
            path: self.name_of(entry),
            area: entry.area,
            change: match (&entry.before, &entry.after) {
                (_, After::Absent) => FileChange::Deleted,
                (None, _) => FileChange::Added,
                _ => FileChange::Modified,
            },
            kind: summary.kind,
            added: summary.added,
            removed: summary.removed,
            executable: modes.filter(|(old, new)| [*old, *new].contains(&EXECUTABLE)).map(|(_, new)| new == EXECUTABLE),
            fingerprint: summary.fingerprint,
        };
        // One side is what the filter has made of the file, so its lines say nothing.
        let is_filtered = conversions.get(&entry.path) == Some(&Conversion::Filter)
            && !matches!(file.kind, GitFileKind::Link | GitFileKind::Submodule | GitFileKind::Repository);
        Some(if is_filtered { GitFile { kind: GitFileKind::Filtered, added: 0, removed: 0, ..file } } else { file })
    }
}
