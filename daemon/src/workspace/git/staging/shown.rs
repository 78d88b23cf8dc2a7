//! Finds the changes that a person saw, and refuses if any of them is no longer so.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use harness_api::{DiffBase, ErrorCode, Failure, GitArea, ShownFile};

use super::content::Sides;
use super::conversions::{Conversion, Conversions};
use super::entries::Entry;
use super::hunks::{self, Direction};
use crate::io::failure::invalid;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, failed, some_of};

/// Editors take the index's lock for a moment whenever a file changes.
const LOCK_CHECKS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// A change that is still as it was shown.
pub struct Chosen {
    pub entry: Entry,
    pub fingerprint: String,
    /// None for the whole file.
    pub hunk: Option<Carried>,
    pub is_filtered: bool,
}

/// The content of the side that is to change, without one hunk carried over and with it.
pub struct Carried {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

impl Repository {
    pub(super) async fn choose(
        &self,
        shown: &[ShownFile],
        area: GitArea,
        direction: Direction,
    ) -> Result<Vec<Chosen>, Failure> {
        if shown.iter().map(|file| &file.fingerprint).collect::<HashSet<_>>().len() < shown.len() {
            return Err(invalid("Name each file once."));
        }
        self.wait_for_index().await?;
        let paths: Vec<String> = shown.iter().map(|file| file.path.clone()).collect();
        let mut entries = self.entries(DiffBase::Head, Some(&paths)).await?;
        entries.retain(|entry| entry.area == area);
        let conversions = self.conversions(&mut entries).await?;
        let mut found = HashMap::new();
        for entry in entries {
            found.insert(self.fingerprint(&entry).await, entry);
        }
        let mut chosen = Vec::new();
        let mut changed = Vec::new();
        for file in shown {
            let Some(entry) = found.remove(&file.fingerprint) else {
                changed.push(file.path.strip_prefix(&*self.root.to_string_lossy()).unwrap_or(&file.path));
                continue;
            };
            let is_filtered = conversions.get(&entry.path) == Some(&Conversion::Filter);
            let hunk = self.carry(&entry, file, direction, &conversions).await?;
            chosen.push(Chosen { entry, fingerprint: file.fingerprint.clone(), hunk, is_filtered });
        }
        if !changed.is_empty() {
            return Err(has_changed(changed.iter().map(|path| path.trim_start_matches(['/', '\\']).as_bytes())));
        }
        let nested = some_of(chosen.iter().map(|it| &it.entry.path[..]).filter(|path| path.ends_with(b"/")));
        match nested.is_empty() {
            true => Ok(chosen),
            false => {
                Err(failed(format!("There is another repository in {nested}. Ignore it, or add it as a submodule.")))
            }
        }
    }

    async fn carry(
        &self,
        entry: &Entry,
        shown: &ShownFile,
        direction: Direction,
        conversions: &Conversions,
    ) -> Result<Option<Carried>, Failure> {
        let Some(header) = &shown.hunk else { return Ok(None) };
        let read = self.read_sides(&[entry], |_, sides: Sides| sides).await?.pop();
        let sides = read.filter(|sides| sides.fingerprint == shown.fingerprint);
        let sides = sides.ok_or_else(|| has_changed([&entry.path[..]]))?;
        let name = some_of([&entry.path[..]]);
        let patch = self.patch(entry, &sides, conversions).filter(|patch| patch.by_hunk).and_then(|it| it.patch);
        let (Some(patch), Some(before), Some(after)) = (patch, sides.before.bytes(), sides.after.bytes()) else {
            return Err(invalid(format!("{name} cannot be divided into hunks. Take the whole file.")));
        };
        let normalises = direction == Direction::Apply && after.contains(&b'\r') && self.normalises(entry).await?;
        let new = hunks::carry([before, after], &patch, header, direction, normalises)
            .ok_or_else(|| conflict(format!("{name} has no such hunk. Look at it again.")))?;
        Ok(Some(Carried { old: if direction == Direction::Apply { before } else { after }.to_vec(), new }))
    }

    /// Whether git turns this file's `\r\n` into `\n`. Several settings and attributes decide that, so it is tried out.
    async fn normalises(&self, entry: &Entry) -> Result<bool, Failure> {
        let path = format!("--path={}", String::from_utf8_lossy(&entry.path));
        let arguments = ["-c", "core.safecrlf=false", "hash-object", "--stdin", &path];
        Ok(self.git.bytes(&arguments, b"a\r\n").await? == self.git.bytes(&arguments, b"a\n").await?)
    }

    /// Fails unless the files on the disk are still what was chosen.
    pub(super) async fn require_unchanged(&self, chosen: &[Chosen]) -> Result<(), Failure> {
        let mut changed = Vec::new();
        for Chosen { entry, fingerprint, .. } in chosen {
            if self.fingerprint(entry).await != *fingerprint {
                changed.push(&entry.path[..]);
            }
        }
        if changed.is_empty() { Ok(()) } else { Err(has_changed(changed)) }
    }

    async fn wait_for_index(&self) -> Result<(), Failure> {
        let lock = self.git_folder().await?.join("index.lock");
        for _ in 0..LOCK_CHECKS {
            if !lock.exists() {
                return Ok(());
            }
            tokio::time::sleep(LOCK_PAUSE).await;
        }
        let message = format!(
            "Another git is using this repository. Try again when it has finished. If none is running, delete {}.",
            lock.display()
        );
        Err(Failure::new(ErrorCode::Busy, message))
    }
}

fn has_changed<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> Failure {
    conflict(format!("{} changed after it was shown. Look at it again.", some_of(paths)))
}
