//! What the files in a git folder are. Git is never run, so none of the person's hooks or filters is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::policy::{git_pointer, resolve};
use bstr::{BStr, ByteSlice, ByteVec};
use gix_index::entry::Flags;

use super::disk;
use super::node::Change;

/// Files that git keeps only for a moment, or rewrites in the background.
const PASSING: [&[u8]; 3] = [b"FETCH_HEAD", b"gc.log", b"gc.pid"];

/// Whether a file in a git folder is no part of the repository's state.
pub fn is_passing(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_temporary = || (name.starts_with(b"tmp_") || name.starts_with(b".tmp-")) && object_folder(path).is_some();
    name.ends_with(b".lock") || PASSING.contains(&name) || is_temporary()
}

/// The `.git` that a path is in.
pub fn folder_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.ends_with(".git"))
}

pub fn is_index(path: &Path) -> bool {
    path.ends_with("index") && path.with_file_name("HEAD").is_file()
}

/// For a file that git names by its content and never changes, its path among the store's objects.
pub fn object_name(path: &Path) -> Option<PathBuf> {
    let mut parts = path.iter().rev().map(|part| part.to_str().unwrap_or_default());
    let name = parts.next()?;
    let parent = parts.next()?;
    let above = parts.next()?;
    let is_hex = |text: &str, lengths: &[usize]| {
        lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_pack = || {
        let Some((stem, ending)) = name.rsplit_once('.') else { return false };
        let sum = stem.rsplit('-').next().unwrap_or_default();
        ["pack", "idx", "rev"].contains(&ending) && is_hex(sum, &[40, 64])
    };
    if above == "objects" && (is_hex(parent, &[2]) && is_hex(name, &[38, 62]) || parent == "pack" && is_pack()) {
        return Some([parent, name].iter().collect());
    }
    (is_hex(name, &[64]) && parts.next()? == "objects" && parts.next()? == "lfs")
        .then(|| ["lfs", name].iter().collect())
}

/// The object folder that a path in a git folder is in. A branch may be called `objects` too.
pub fn object_folder(path: &Path) -> Option<&Path> {
    let is_of_refs = |folder: &Path| {
        let within = folder.iter().rev().take_while(|part| *part != ".git" && *part != "modules");
        within.take(4).any(|part| part == "refs")
    };
    path.ancestors().skip(1).take(4).find(|folder| folder.ends_with("objects") && !is_of_refs(folder))
}

/// The files that a repository tracks.
pub struct Index(gix_index::File);

impl Index {
    pub fn read(path: &Path) -> Option<Self> {
        let read = |hash| gix_index::File::at(path, hash, true, Default::default()).ok();
        [gix_hash::Kind::Sha1, gix_hash::Kind::Sha256].into_iter().find_map(read).map(Self)
    }

    /// That of the working tree at `root`.
    pub fn of(root: &Path) -> Option<Self> {
        Self::read(&own_folder(root).join("index"))
    }

    /// Differs when something else is staged. `skip-worktree` does not count, as Horon sets it while a command runs.
    pub fn staged(&self) -> u32 {
        let lasting = Flags::STAGE_MASK | Flags::ASSUME_VALID | Flags::INTENT_TO_ADD;
        let mut sum = flate2::Crc::new();
        for entry in self.0.entries() {
            sum.update(entry.path(&self.0));
            sum.update(entry.id.as_bytes());
            sum.update(&entry.mode.bits().to_le_bytes());
            sum.update(&(entry.flags & lasting).bits().to_le_bytes());
        }
        sum.sum()
    }

    /// Whether the file at this path below the root is tracked, or anything in the folder is.
    pub fn tracks(&self, relative: &Path) -> bool {
        self.entry(relative).is_some()
            || self.0.prefixed_entries(BStr::new(&[&name_in_git(relative)[..], b"/"].concat())).is_some()
    }

    /// Whether a tracked file may differ from what is staged.
    pub fn may_differ(&self, relative: &Path, stat: &disk::Stat) -> bool {
        self.entry(relative).is_some_and(|entry| {
            let time = entry.stat.mtime;
            i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs) != stat.modified
        })
    }

    fn entry(&self, relative: &Path) -> Option<&gix_index::Entry> {
        self.0.entry_by_path(name_in_git(relative).as_bstr())
    }
}

fn name_in_git(relative: &Path) -> Vec<u8> {
    bstr::join("/", relative.iter().map(Vec::from_os_str_lossy))
}

/// The git folder of the working tree at `root`.
pub fn own_folder(root: &Path) -> PathBuf {
    let dot = root.join(".git");
    git_pointer(&dot, "gitdir: ").map_or(dot, |named| resolve(root, Path::new(&named)))
}

/// The file of patterns that the repository at `root` ignores besides those in its tree.
pub fn exclude_file(root: &Path) -> PathBuf {
    let own = own_folder(root);
    own.join(git_pointer(&own.join("commondir"), "").unwrap_or_default()).join("info/exclude")
}

/// For the path of a ref's own file, the git folder and the ref's name.
pub fn ref_name(path: &Path) -> Option<(&Path, String)> {
    let refs = path.ancestors().skip(1).filter(|above| above.ends_with("refs"));
    let folder = refs.filter_map(Path::parent).find(|folder| folder.join("objects").is_dir())?;
    Some((folder, name_in_git(path.strip_prefix(folder).ok()?).into_string().ok()?))
}

/// Says in a few words what changed in git folders.
pub fn summarize(changes: &[Change]) -> Vec<String> {
    const MOST: usize = 12;
    let in_git = || changes.iter().filter(|change| change.git);
    let files = in_git().filter(|change| !super::node::is_folder(change.before.or(change.after)));
    let mut parts: BTreeSet<(u8, String)> = files.filter_map(part).collect();
    if parts.is_empty() && in_git().next().is_some() {
        parts.insert((0, "its own files".into()));
    }
    parts.into_iter().take(MOST).map(|(_, words)| words).collect()
}

/// The words for one file, after their place in the order.
fn part(change: &Change) -> Option<(u8, String)> {
    let path = change.path.to_string_lossy().replace('\\', "/");
    let named = |kind: &str| path.rsplit_once(&format!("/refs/{kind}/")).filter(|(above, _)| !above.ends_with("/logs"));
    let words = match change.path.file_name()?.to_str()? {
        _ if object_name(&change.path).is_some() => return change.after.is_none().then(|| (1, "history".into())),
        _ if let Some((_, branch)) = named("heads") => (3, format!("branch {branch}")),
        _ if let Some((_, tag)) = named("tags") => (7, format!("tag {tag}")),
        _ if named("remotes").is_some() => (6, "remote branches".into()),
        "HEAD" if !path.contains("/logs/") => (2, "HEAD".into()),
        "index" => (0, "index".into()),
        "stash" => (0, "stash".into()),
        "packed-refs" | "tables.list" => (4, "refs".into()),
        "config" => (5, "config".into()),
        _ => return None,
    };
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_that_are_named_by_their_content_count_as_objects() {
        let name = |path: String| object_name(Path::new(&path));
        let sum = "0123456789abcdef0123456789abcdef01234567";
        assert_eq!(name(format!("/p/.git/objects/01/{}", &sum[2..])), Some(Path::new("01").join(&sum[2..])));
        assert!(name(format!("/p/.git/modules/m/objects/pack/pack-{sum}.idx")).is_some());
        assert!(name(format!("/p/.git/lfs/objects/01/23/{sum}{}", &sum[..24])).is_some());
        for other in ["objects/info/packs", "objects/pack/multi-pack-index", "refs/heads/objects/ab/cd"] {
            assert_eq!(name(format!("/p/.git/{other}")), None);
        }
    }

    #[test]
    fn a_branch_called_objects_is_no_object_folder() {
        assert_eq!(object_folder(Path::new("/refs/.git/objects/ab")), Some(Path::new("/refs/.git/objects")));
        assert_eq!(object_folder(Path::new("/p/.git/refs/heads/objects/fix")), None);
    }
}
