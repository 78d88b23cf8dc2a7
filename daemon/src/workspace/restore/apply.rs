//! Carries out a plan whole or not at all. Every new file is first written beside its place, so that a full disk or a
//! damaged store shows before anything has changed. Then files are only renamed, and that can be reversed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::node::{Change, Node, is_folder, mode, same_content};
use super::objects::Objects;
use super::plan::Plan;
use super::{Error, disk, git};
use crate::io::files::{self, LARGEST_EDITABLE};
use crate::io::threads::in_own_pool;
use crate::workspace::content_id::ContentId;

const NEW: &str = "new";
const OLD: &str = "old";

pub struct Apply<'a> {
    pub plan: &'a Plan,
    pub objects: &'a Objects<'a>,
    /// Gives a content that is held in memory.
    pub remembered: &'a (dyn Fn(ContentId) -> Option<Vec<u8>> + Sync),
    /// The files that the file tools changed. They keep their hard links, as they did then.
    pub edited: &'a HashSet<PathBuf>,
    /// It is in the name of every temporary file.
    pub token: &'a str,
    pub syncs: bool,
    /// Whether to go on without the contents that the store lacks.
    pub skips_missing: bool,
}

enum Staged {
    NotNeeded,
    File(PathBuf),
    /// It has to be written into the file that is there.
    InPlace(Vec<u8>),
    Missing,
}

type Reversal<'a> = Box<dyn FnOnce() -> io::Result<()> + 'a>;

impl<'a> Apply<'a> {
    /// Gives the paths whose content the store lacks.
    pub fn run(&self) -> Result<Vec<PathBuf>, Error> {
        let changes: Vec<&Change> = self.plan.changes.values().collect();
        let parents: BTreeSet<&Path> = changes.iter().filter_map(|change| change.path.parent()).collect();
        let lasting = parents.into_iter().filter(|folder| !self.plan.changes.contains_key(*folder));
        let _granted: Vec<_> = lasting.map(|folder| disk::grant(folder, 0o700)).collect();
        let mut reversals = Vec::new();
        let outcome = self.stage_and_commit(&changes, &mut reversals);
        if outcome.is_err() {
            for reversal in reversals.into_iter().rev() {
                // The temporary files stay, as they may be the only copies.
                reversal().map_err(Error::NotReversed)?;
            }
        }
        remove_temporaries(changes.iter().map(|change| &*change.path), self.token);
        outcome
    }

    fn stage_and_commit(
        &self,
        changes: &[&'a Change],
        reversals: &mut Vec<Reversal<'a>>,
    ) -> Result<Vec<PathBuf>, Error> {
        let failed = |change: &Change, source| Error::Io { path: change.path.clone(), source };
        for change in changes.iter().filter(|change| is_folder(change.before)) {
            if let Some(closed) = mode(change.before).filter(|mode| mode & 0o700 != 0o700) {
                set_mode(&change.path, closed, closed | 0o700, reversals).map_err(|error| failed(change, error))?;
            }
        }
        let on_disk: HashMap<ContentId, &Path> =
            changes.iter().filter_map(|it| Some((it.before?.content()?, &*it.path))).collect();
        let stage =
            |(at, change): (usize, &&Change)| self.stage(at, change, &on_disk).map_err(|error| failed(change, error));
        let staged: Vec<Staged> = in_own_pool(|| changes.par_iter().enumerate().map(stage).collect::<Result<_, _>>())?;
        let (missing, ready): (Vec<_>, Vec<_>) =
            changes.iter().zip(&staged).enumerate().partition(|(_, (_, staged))| matches!(staged, Staged::Missing));
        let missing: Vec<PathBuf> = missing.iter().map(|(_, (change, _))| change.path.clone()).collect();
        if !missing.is_empty() && !self.skips_missing {
            return Err(Error::Missing(missing));
        }
        self.sync(ready.iter().map(|(_, pair)| *pair));
        if let Some(change) = changes.iter().find(|change| !self.is_as_seen(change)) {
            return Err(Error::Conflict(vec![change.path.clone()]));
        }
        for (at, (change, _)) in ready.iter().rev() {
            self.clear(*at, change, reversals).map_err(|error| failed(change, error))?;
        }
        for (at, (change, staged)) in &ready {
            self.place(*at, change, staged, reversals).map_err(|error| failed(change, error))?;
        }
        for (_, (change, staged)) in ready.iter().rev() {
            if let Some(wanted) = mode(change.after).filter(|_| !matches!(staged, Staged::File(_))) {
                let now = mode(change.before).unwrap_or(0o700);
                set_mode(&change.path, now, wanted, reversals).map_err(|error| failed(change, error))?;
            }
        }
        Ok(missing)
    }

    fn stage(&self, at: usize, change: &Change, on_disk: &HashMap<ContentId, &Path>) -> io::Result<Staged> {
        let Some(node) =
            change.after.filter(|_| !is_folder(change.after) && !same_content(change.before, change.after))
        else {
            return Ok(Staged::NotNeeded);
        };
        let staged = self.temporary(at, &change.path, NEW);
        if let Node::Object { size } = node {
            let kept = git::object_name(&change.path).map(|name| self.objects.path(&name));
            let Some(kept) = kept.filter(|kept| self.objects.is_sound(kept, size)) else { return Ok(Staged::Missing) };
            fs::hard_link(&kept, &staged).or_else(|_| fs::copy(&kept, &staged).map(drop))?;
            return Ok(Staged::File(staged));
        }
        let find = |id| {
            let moved = || files::load(on_disk.get(&id)?, LARGEST_EDITABLE).ok()?.filter(|it| ContentId::of(it) == id);
            (self.remembered)(id).or_else(|| self.objects.read(id)).or_else(moved)
        };
        let Some(content) = node.content().and_then(find) else { return Ok(Staged::Missing) };
        let Some(mode) = node.mode() else {
            return disk::make_link(&content.to_path_lossy(), &staged).map(|()| Staged::File(staged));
        };
        let mut file = files::private_file().write(true).create_new(true).open(&staged)?;
        let replaces_a_file = matches!(change.before, Some(Node::File { .. }));
        if replaces_a_file && files::inherit(&change.path, &file).is_err() && self.edited.contains(&change.path) {
            return Ok(Staged::InPlace(content));
        }
        file.write_all(&content)?;
        disk::set_mode(&staged, mode).map(|()| Staged::File(staged))
    }

    fn sync<'s>(&self, ready: impl Iterator<Item = (&'s &'s Change, &'s Staged)>) {
        let written = ready.filter_map(|(change, staged)| match staged {
            Staged::File(path) if mode(change.after).is_some() => Some(path.clone()),
            _ => None,
        });
        if self.syncs
            && let Err(error) = disk::sync_all(&written.collect::<Vec<_>>())
        {
            tracing::warn!(%error, "restored files are not synced");
        }
    }

    /// Catches a save by somebody else while the files were being staged.
    fn is_as_seen(&self, change: &Change) -> bool {
        let Some(seen) = self.plan.seen.get(&change.path).filter(|_| !is_folder(change.before)) else { return true };
        disk::stat(&change.path).is_ok_and(|now| now.identity() == seen.identity() && now.modified == seen.modified)
    }

    /// Takes away what a rename cannot replace.
    fn clear(&self, at: usize, change: &'a Change, reversals: &mut Vec<Reversal<'a>>) -> io::Result<()> {
        let path = &change.path;
        match (change.before, change.after) {
            (Some(Node::Folder { mode }), after) if !is_folder(after) => {
                fs::remove_dir(path)?;
                reversals
                    .push(Box::new(move || fs::create_dir(path).and_then(|()| disk::set_mode(path, mode | 0o700))));
            }
            (Some(_), None | Some(Node::Folder { .. })) if !is_folder(change.before) => {
                let aside = self.temporary(at, path, OLD);
                fs::rename(path, &aside)?;
                reversals.push(Box::new(move || fs::rename(aside, path)));
            }
            _ => {}
        }
        Ok(())
    }

    fn place(
        &self,
        at: usize,
        change: &'a Change,
        staged: &Staged,
        reversals: &mut Vec<Reversal<'a>>,
    ) -> io::Result<()> {
        let path = &change.path;
        match staged {
            Staged::File(staged) if change.before.is_none() || is_folder(change.before) => {
                fs::rename(staged, path)?;
                reversals.push(Box::new(move || fs::remove_file(path)));
            }
            Staged::File(staged) => {
                let aside = self.temporary(at, path, OLD);
                // With a second name for the old file, the path is never empty.
                fs::hard_link(path, &aside).or_else(|_| fs::rename(path, &aside))?;
                reversals.push(Box::new(move || fs::rename(aside, path)));
                fs::rename(staged, path)?;
            }
            Staged::InPlace(new) => {
                let old = fs::read(path)?;
                let new = new.clone();
                let folder = path.parent().unwrap_or(path);
                files::replace(path, &old, &new, folder)?;
                reversals.push(Box::new(move || files::replace(path, &new, &old, folder)));
            }
            Staged::NotNeeded if is_folder(change.after) && !is_folder(change.before) => {
                files::private_folder(path)?;
                reversals.push(Box::new(move || fs::remove_dir(path)));
            }
            Staged::NotNeeded | Staged::Missing => {}
        }
        Ok(())
    }

    /// A name in the nearest folder above `path` that is there both before and after.
    fn temporary(&self, at: usize, path: &Path, ending: &str) -> PathBuf {
        let lasts = |folder: &&Path| {
            self.plan.changes.get(*folder).is_none_or(|it| is_folder(it.before) && is_folder(it.after))
        };
        let folder = path.ancestors().skip(1).find(lasts).unwrap_or(path);
        folder.join(files::staged_name(&format!("{}-{at}-{ending}", self.token)))
    }
}

fn set_mode<'a>(path: &'a Path, from: u16, to: u16, reversals: &mut Vec<Reversal<'a>>) -> io::Result<()> {
    if disk::stat(path)?.mode != to {
        disk::set_mode(path, to)?;
        reversals.push(Box::new(move || disk::set_mode(path, from)));
    }
    Ok(())
}

/// Says whether a file had been moved aside, which means that the change had begun.
pub fn remove_temporaries<'a>(paths: impl Iterator<Item = &'a Path>, token: &str) -> bool {
    let folders: BTreeSet<&Path> = paths.flat_map(|path| path.ancestors().skip(1)).collect();
    let mut had_begun = false;
    for file in folders.into_iter().flat_map(files::list).filter(|file| files::is_staged(file)) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if name.contains(token) {
            had_begun |= name.contains(OLD);
            let _granted = file.parent().map(|folder| disk::grant(folder, 0o700));
            disk::discard(&file);
        }
    }
    had_begun
}
