//! The files that have conflicts or had them: what the index knows of each, and what the working tree holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path};

use base::policy::real_path;
use bstr::ByteSlice;
use harness_api::{ConflictContent, ConflictHunk, ConflictedFile, Failure, ResolvedFile};

use super::markers::{self, Marked};
use crate::io::files::{if_present, is_binary, open_no_follow, sha256};
use crate::workspace::git::Repository;
use crate::workspace::git::command::{fields, joined};
use crate::workspace::git::differences::ReadLimit;
use crate::workspace::git::state::fingerprint;

pub(super) const LARGEST_FILE: u64 = 1 << 20;
const READ_BUDGET: u64 = 8 << 20;
/// For a file in Git LFS, git merges the pointers, which say nothing to a person and cannot be combined.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A file as a merge found it.
pub(super) struct Unmerged {
    pub path: Vec<u8>,
    /// As the common ancestor, our side and theirs have it.
    pub versions: [Option<Version>; 3],
}

pub(super) struct Version {
    pub mode: String,
    pub object: String,
}

impl Repository {
    pub(super) async fn unmerged(&self) -> Result<Vec<Unmerged>, Failure> {
        Ok(parse(&self.git.bytes(&["ls-files", "--unmerged", "-z"], b"").await?))
    }

    /// The files whose conflicts git remembers, to bring them back.
    pub(super) async fn resolved(&self) -> Result<Vec<Unmerged>, Failure> {
        Ok(parse(&self.git.bytes(&["ls-files", "--resolve-undo", "-z"], b"").await?))
    }

    pub(super) async fn describe_conflicts(&self, files: &[Unmerged]) -> Result<Vec<ConflictedFile>, Failure> {
        let sizes = self.marker_sizes(files.iter().map(|file| &file.path[..])).await?;
        let originals = self.blobs(files.iter().flat_map(Unmerged::sides).collect(), ReadLimit::USUAL).await?;
        let mut budget = READ_BUDGET;
        let mut described = Vec::new();
        for (file, size) in files.iter().zip(sizes) {
            // The digest comes first, so that it is never newer than what is shown.
            let digest = self.conflict_digest(file);
            let place = self.path(&file.path);
            let (content, hunks) = match load_unlinked(&place, budget.min(LARGEST_FILE)) {
                Ok(None) => (ConflictContent::Missing, Vec::new()),
                Ok(Some(text)) if !is_binary(&text) && !text.starts_with(LFS_POINTER) => {
                    budget -= text.len() as u64;
                    let sides: Vec<&[u8]> = file.sides().filter_map(|it| Some(&originals.get(it)?[..])).collect();
                    let marked = own_conflicts(&text, size, &sides);
                    let is_unclear = marked.is_empty() && markers::leftover(&text, size, &sides).is_some();
                    (if is_unclear { ConflictContent::Unclear } else { ConflictContent::Text }, hunks(&text, &marked))
                }
                Err(error) if error.kind() == ErrorKind::FileTooLarge && !starts_binary(&place) => {
                    (ConflictContent::TooLarge, Vec::new())
                }
                _ => (ConflictContent::Binary, Vec::new()),
            };
            let [_, in_ours, in_theirs] = file.versions.each_ref().map(Option::is_some);
            let path = file.path.to_str_lossy().into_owned();
            described.push(ConflictedFile { path, in_ours, in_theirs, content, hunks, digest });
        }
        Ok(described)
    }

    pub(super) fn describe_resolved(&self, file: &Unmerged) -> ResolvedFile {
        ResolvedFile { path: file.path.to_str_lossy().into_owned(), digest: self.conflict_digest(file) }
    }

    /// Stands for the file's name, its versions and what it holds now.
    pub(super) fn conflict_digest(&self, file: &Unmerged) -> String {
        let versions: Vec<_> = file.versions.iter().map(|it| it.as_ref().map(|it| &it.object)).collect();
        let held = fingerprint(&self.path(&file.path)).unwrap_or_else(|error| error.kind().to_string());
        sha256(format!("{:?} {versions:?} {held}", file.path).as_bytes())
    }

    /// The length of the markers in each of these files.
    pub(super) async fn marker_sizes(&self, paths: impl Iterator<Item = &[u8]>) -> Result<Vec<usize>, Failure> {
        let sizes = self.git.attributes(&["conflict-marker-size"], &joined(paths)).await?;
        let size = |value: &[u8]| value.to_str().ok()?.parse().ok().filter(|size| *size > 0);
        Ok(sizes.iter().map(|given| size(&given.value).unwrap_or(markers::USUAL_SIZE)).collect())
    }
}

impl Unmerged {
    /// The objects of our side and of theirs.
    pub fn sides(&self) -> impl Iterator<Item = &String> {
        self.versions[1..].iter().flatten().map(|version| &version.object)
    }
}

/// The conflicts in a text, less those that one of its `sides` holds as an example.
pub(super) fn own_conflicts(text: &[u8], size: usize, sides: &[&[u8]]) -> Vec<Marked> {
    let mut marked = markers::conflicts(text, size);
    let with_examples: Vec<_> = sides.iter().filter(|side| markers::leftover(side, size, &[]).is_some()).collect();
    marked.retain(|it| !with_examples.iter().any(|side| side.contains_str(&text[it.whole.clone()])));
    marked
}

fn hunks(text: &[u8], marked: &[Marked]) -> Vec<ConflictHunk> {
    let lossy = |part: &[u8]| part.to_str_lossy().into_owned();
    let mut hunks = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    let mut previous_end = 0;
    for (at, Marked { whole, ours, theirs }) in marked.iter().enumerate() {
        line += text[counted..whole.start].find_iter("\n").count() as u64;
        let next_start = marked.get(at + 1).map_or(text.len(), |next| next.whole.start);
        hunks.push(ConflictHunk {
            line,
            before: lossy(markers::lines_before(&text[previous_end..whole.start])),
            ours: lossy(&text[ours.clone()]),
            theirs: lossy(&text[theirs.clone()]),
            after: lossy(markers::lines_after(&text[whole.end..next_start])),
            editable: text[whole.clone()].is_utf8(),
        });
        (counted, previous_end) = (whole.start, whole.end);
    }
    hunks
}

fn parse(listing: &[u8]) -> Vec<Unmerged> {
    let mut files: BTreeMap<&[u8], [Option<Version>; 3]> = BTreeMap::new();
    for (entry, path) in fields(listing).filter_map(|field| field.split_once_str("\t")) {
        if let [mode, object, stage] = entry.to_str_lossy().split(' ').collect::<Vec<_>>()[..]
            && let Ok(stage @ 1..=3) = stage.parse::<usize>()
            && is_in_tree(path)
        {
            files.entry(path).or_default()[stage - 1] = Some(Version { mode: mode.into(), object: object.into() });
        }
    }
    files.into_iter().map(|(path, versions)| Unmerged { path: path.to_owned(), versions }).collect()
}

/// Whether a path from the index names a file of the working tree. A command can write any path into the index, and git
/// does not check those that it reads there.
pub(super) fn is_in_tree(path: &[u8]) -> bool {
    let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.to_path_lossy().components().all(is_plain)
}

fn starts_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    open_unlinked(path).and_then(|file| file.take(8000).read_to_end(&mut start)).is_ok() && is_binary(&start)
}

/// A regular file's bytes, or None if nothing is there. A command may have put a link in its place or above it, and that
/// is an error.
pub(in crate::workspace::git) fn load_unlinked(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let Some(file) = if_present(open_unlinked(path))? else { return Ok(None) };
    let mut bytes = Vec::new();
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(Some(bytes))
}

fn open_unlinked(path: &Path) -> io::Result<File> {
    if !path.symlink_metadata()?.is_file() || real_path(path) != path {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    open_no_follow(File::options().read(true), path)
}
