//! Stages and unstages. Only git's index is written, and all that was asked for goes in or none of it.

use harness_api::{Failure, GitArea, ShownFile};

use super::entries::{After, Stored};
use super::hunks::Direction;
use super::shown::Chosen;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{joined, line};
use crate::workspace::git::own::Person;

impl Repository {
    pub async fn stage(&self, shown: &[ShownFile], person: &Person) -> Result<(), Failure> {
        let chosen = self.choose(shown, GitArea::Unstaged, Direction::Apply).await?;
        let mut known = Vec::new();
        let mut from_disk = Vec::new();
        for it in &chosen {
            match (&it.hunk, &it.entry.before) {
                (Some(hunk), Some(staged)) => {
                    known.push((&it.entry.path[..], Some(self.store(&hunk.new, staged).await?)))
                }
                _ if it.entry.after == After::Absent => known.push((&it.entry.path[..], None)),
                _ => from_disk.push(it),
            }
        }
        self.set_index(known).await?;
        if from_disk.is_empty() {
            return Ok(());
        }
        let added = async {
            self.convert(&["update-index", "--add", "--replace", "-z", "--stdin"], &from_disk, person).await?;
            // Git has read the files itself, a moment after they were checked.
            self.require_unchanged(&chosen).await
        };
        let outcome = added.await;
        if outcome.is_err() {
            self.set_index(chosen.iter().map(|it| (&it.entry.path[..], it.entry.before.clone())).collect()).await?;
        }
        outcome
    }

    pub async fn unstage(&self, shown: &[ShownFile]) -> Result<(), Failure> {
        let chosen = self.choose(shown, GitArea::Staged, Direction::Reverse).await?;
        let mut contents = Vec::new();
        for Chosen { entry, hunk, .. } in &chosen {
            let content = match hunk.as_ref().zip(entry.stored_after()) {
                Some((hunk, staged)) => Some(self.store(&hunk.new, staged).await?),
                None => entry.before.clone(),
            };
            contents.push((&entry.path[..], content));
        }
        self.set_index(contents).await
    }

    /// Runs a command that reads or writes the files whose paths it is given. Without its filter, a large file would be
    /// stored whole and an encrypted one in the clear, so those need the person's own git.
    pub(super) async fn convert(&self, arguments: &[&str], files: &[&Chosen], person: &Person) -> Result<(), Failure> {
        let paths = joined(files.iter().map(|it| &it.entry.path[..]));
        if files.iter().any(|it| it.is_filtered) {
            return self.own(person).await?.for_paths(&paths).await?.bytes(arguments, &paths).await.map(drop);
        }
        self.git.bytes(arguments, &paths).await.map(drop)
    }

    /// Stores a content that is to take the place of `staged`.
    async fn store(&self, content: &[u8], staged: &Stored) -> Result<Stored, Failure> {
        let id = line(&self.git.bytes(&["hash-object", "-w", "--no-filters", "--stdin"], content).await?);
        Ok(Stored { mode: staged.mode.clone(), id })
    }

    /// None takes a path out of the index.
    pub(super) async fn set_index(&self, contents: Vec<(&[u8], Option<Stored>)>) -> Result<(), Failure> {
        if contents.is_empty() {
            return Ok(());
        }
        // A removal names an object too, which only has to be of the repository's format.
        let absent = Stored { mode: "0".into(), id: self.git.text(&["hash-object", "--stdin"]).await? };
        let lines = contents.iter().map(|(path, content)| {
            let Stored { mode, id } = content.as_ref().unwrap_or(&absent);
            [format!("{mode} {id}\t").as_bytes(), path, b"\0"].concat()
        });
        self.git.bytes(&["update-index", "-z", "--index-info"], &lines.flatten().collect::<Vec<u8>>()).await.map(drop)
    }
}
