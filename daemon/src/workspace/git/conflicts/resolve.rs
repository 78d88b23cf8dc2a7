//! Resolves conflicts as the person chose, and only in a file that is still as they saw it.

use std::collections::HashMap;
use std::fs;

use base::policy::real_path;
use bstr::ByteSlice;
use harness_api::{ConflictChoice, Failure, ResolveConflict};

use super::files::{LARGEST_FILE, Unmerged, Version, own_conflicts};
use super::{load_unlinked, markers};
use crate::io::failure::{cannot, invalid};
use crate::io::files::{self, LARGEST_EDITABLE, if_present, is_binary};
use crate::workspace::git::Repository;
use crate::workspace::git::command::{conflict, joined, some_of};
use crate::workspace::git::differences::{ReadLimit, mode};
use crate::workspace::git::own::{OwnGit, Person};

const OURS: usize = 1;
const THEIRS: usize = 2;

/// One file on its way to being resolved.
struct Resolution<'a> {
    repository: &'a Repository,
    own: OwnGit,
    file: &'a Unmerged,
    marker_size: usize,
    /// What the two sides hold.
    sides: Vec<Vec<u8>>,
}

impl Repository {
    pub async fn resolve(&self, person: &Person, request: &ResolveConflict) -> Result<(), Failure> {
        if request.text.as_ref().is_some_and(|text| text.len() as u64 > LARGEST_FILE) {
            return Err(invalid(format!("The text can have at most {} MiB.", LARGEST_FILE >> 20)));
        }
        let reopens = request.choice == ConflictChoice::Reopen;
        let candidates = if reopens { self.resolved().await? } else { self.unmerged().await? };
        let is_shown =
            |file: &&Unmerged| file.path.to_str_lossy() == request.path && self.conflict_digest(file) == request.shown;
        let file = candidates.iter().find(is_shown).ok_or_else(|| {
            conflict(format!("{} changed after it was shown. Look at it again, and then choose.", request.path))
        })?;
        let resolution = Resolution {
            repository: self,
            own: self.own(person).await?.for_paths(&joined([&file.path[..]])).await?,
            file,
            marker_size: self.marker_sizes([&file.path[..]].into_iter()).await?.pop().unwrap_or(markers::USUAL_SIZE),
            sides: self.blobs(file.sides().collect(), ReadLimit::USUAL).await?.into_values().collect(),
        };
        match (request.hunk, request.choice) {
            (Some(hunk), _) => resolution.replace_hunk(hunk as usize, request).await,
            (None, ConflictChoice::Ours) => resolution.take_side(OURS).await,
            (None, ConflictChoice::Theirs) => resolution.take_side(THEIRS).await,
            (None, ConflictChoice::AsIs) => resolution.take_as_is().await,
            (None, ConflictChoice::Reopen) => resolution.reopen().await,
            (None, ConflictChoice::Both | ConflictChoice::Text) => Err(invalid("That choice needs a hunk.")),
        }
    }

    /// Refuses if a staged file has markers that none of the merged commits had.
    pub(in crate::workspace::git) async fn require_no_markers(&self) -> Result<(), Failure> {
        let mut staged = self.staged_since_head().await?;
        let mut theirs: HashMap<Vec<u8>, Vec<String>> = HashMap::new();
        for head in self.merge_heads().await? {
            let differing: HashMap<_, _> =
                self.staged_since(&head).await?.into_iter().map(|it| (it.path.clone(), it)).collect();
            staged.retain(|file| differing.contains_key(&file.path));
            for (path, file) in differing {
                theirs.entry(path).or_default().extend(file.before.blob().cloned());
            }
        }
        let sizes = self.marker_sizes(staged.iter().map(|file| &file.path[..])).await?;
        let mut marked = Vec::new();
        for (file, size) in staged.iter().zip(sizes) {
            let Some(after) = file.after.blob() else { continue };
            let text = self.contents(&[after]).await?.pop().unwrap_or_default();
            if is_binary(&text) || markers::leftover(&text, size, &[]).is_none() {
                continue;
            }
            let parents: Vec<&String> =
                file.before.blob().into_iter().chain(theirs.get(&file.path).into_iter().flatten()).collect();
            let parents = self.contents(&parents).await?;
            let line = markers::leftover(&text, size, &Vec::from_iter(parents.iter().map(Vec::as_slice)));
            marked.extend(line.map(|line| format!("{} (line {line})", file.path.as_bstr())));
        }
        match some_of(marked.iter().map(String::as_bytes)) {
            named if named.is_empty() => Ok(()),
            named => Err(conflict(format!(
                "Conflict markers are left in {named}. Reopen the file in Changes, or remove them and stage it again."
            ))),
        }
    }
}

impl Resolution<'_> {
    async fn replace_hunk(&self, hunk: usize, request: &ResolveConflict) -> Result<(), Failure> {
        let place = self.repository.path(&self.file.path);
        let old =
            load_unlinked(&place, LARGEST_FILE).map_err(|error| cannot("read", &place, error))?.unwrap_or_default();
        let marked = own_conflicts(&old, self.marker_size, &self.sides());
        let chosen = marked.get(hunk).ok_or_else(|| invalid(format!("{} has no conflict {hunk}.", request.path)))?;
        let [ours, theirs] = [&chosen.ours, &chosen.theirs].map(|side| &old[side.clone()]);
        let mut text = match (request.choice, &request.text) {
            (ConflictChoice::Ours, _) => ours.to_vec(),
            (ConflictChoice::Theirs, _) => theirs.to_vec(),
            (ConflictChoice::Both, _) => [ours, theirs].concat(),
            (ConflictChoice::Text, Some(text)) => as_lines(text, old[..chosen.ours.start].ends_with(b"\r\n")),
            _ => return Err(invalid("For a hunk, choose ours, theirs or both, or give a text.")),
        };
        // Git ends each side with a line break, also where the file had none.
        let last = if request.choice == ConflictChoice::Ours { ours } else { theirs };
        let was_unended = |side: &Vec<u8>| !last.is_empty() && side.ends_with(without_line_break(last));
        if chosen.whole.end == old.len() && self.sides.iter().any(|side| was_unended(side) && !side.ends_with(b"\n")) {
            text.truncate(without_line_break(&text).len());
        }
        let new = [&old[..chosen.whole.start], &text, &old[chosen.whole.end..]].concat();
        let spare = self.repository.git_folder().await?;
        files::replace(&place, &old, &new, &spare).map_err(|error| cannot("write", &place, error))?;
        if markers::leftover(&new, self.marker_size, &self.sides()).is_none() { self.stage().await } else { Ok(()) }
    }

    async fn take_as_is(&self) -> Result<(), Failure> {
        let place = self.repository.path(&self.file.path);
        let text = load_unlinked(&place, LARGEST_EDITABLE).ok().flatten().filter(|text| !is_binary(text));
        match text.and_then(|text| markers::leftover(&text, self.marker_size, &self.sides())) {
            Some(line) => Err(conflict(format!(
                "{} still has a conflict marker on line {line}. Remove it, or keep one side of the whole file.",
                self.file.path.as_bstr()
            ))),
            None => self.stage().await,
        }
    }

    /// The file comes first, so that a filter that fails leaves the conflict as it was.
    async fn take_side(&self, side: usize) -> Result<(), Failure> {
        let path = joined([&self.file.path[..]]);
        let Some(version) = &self.file.versions[side] else {
            let place = self.repository.path(&self.file.path);
            // A folder there is a submodule's, or holds the other side's files.
            let is_in_reach = place.parent().is_some_and(|folder| real_path(folder) == folder);
            if is_in_reach && place.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                if_present(fs::remove_file(&place)).map_err(|error| cannot("delete", &place, error))?;
            }
            return self.repository.remove_from_index(&path).await;
        };
        self.check_out(side).await?;
        self.set_entries(&[(version, 0)]).await
    }

    async fn reopen(&self) -> Result<(), Failure> {
        let path = joined([&self.file.path[..]]);
        let versions = &self.file.versions;
        let stages: Vec<_> = versions.iter().zip(1..).filter_map(|(it, stage)| Some((it.as_ref()?, stage))).collect();
        self.repository.remove_from_index(&path).await?;
        self.set_entries(&stages).await?;
        let is_file = |side: usize| versions[side].as_ref().is_some_and(|version| version.mode.starts_with("100"));
        if is_file(OURS) && is_file(THEIRS) {
            let again = ["--literal-pathspecs", "checkout", "--merge", "--pathspec-from-file=-", "--pathspec-file-nul"];
            return self.own.bytes(&again, &path).await.map(drop);
        }
        match [OURS, THEIRS].into_iter().find(|side| versions[*side].is_some()) {
            Some(side) => self.check_out(side).await,
            None => Ok(()),
        }
    }

    async fn check_out(&self, side: usize) -> Result<(), Failure> {
        let place = self.repository.path(&self.file.path);
        if place.is_dir() && !place.is_symlink() {
            // Git would delete the folder to make room for a file, and leaves a submodule's as it is.
            let is_submodule = self.file.versions[side].as_ref().is_some_and(|version| version.mode == mode::SUBMODULE);
            let message = format!("There is a folder at {}. Move it away first.", self.file.path.as_bstr());
            return if is_submodule { Ok(()) } else { Err(conflict(message)) };
        }
        let stage = format!("--stage={}", side + 1);
        self.own
            .bytes(&["checkout-index", "--force", &stage, "-z", "--stdin"], &joined([&self.file.path[..]]))
            .await
            .map(drop)
    }

    /// Puts each version into the index at its stage.
    async fn set_entries(&self, versions: &[(&Version, usize)]) -> Result<(), Failure> {
        let entry = |(Version { mode, object }, stage): &(&Version, usize)| {
            [format!("{mode} {object} {stage}\t").as_bytes(), &self.file.path, b"\0"].concat()
        };
        let entries: Vec<u8> = versions.iter().flat_map(entry).collect();
        self.repository.git.bytes(&["update-index", "-z", "--index-info"], &entries).await.map(drop)
    }

    async fn stage(&self) -> Result<(), Failure> {
        let path = joined([&self.file.path[..]]);
        self.own.bytes(&["update-index", "--add", "--remove", "-z", "--stdin"], &path).await.map(drop)
    }

    fn sides(&self) -> Vec<&[u8]> {
        self.sides.iter().map(Vec::as_slice).collect()
    }
}

/// Typed text as whole lines, with the file's line breaks.
fn as_lines(text: &str, is_crlf: bool) -> Vec<u8> {
    let ending = if is_crlf { "\r\n" } else { "\n" };
    text.lines().flat_map(|line| [line, ending]).collect::<String>().into_bytes()
}

fn without_line_break(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n")).unwrap_or(text)
}
