//! Marks denied files as `skip-worktree` while a sandboxed command runs, so that its git takes them for unchanged and
//! neither stages, stashes nor overwrites them. A note in the home lets a later daemon take the marks away.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::policy::Denied;
use bstr::ByteSlice;
use harness_api::Failure;
use tokio::sync::Mutex;

use super::or_nothing;
use super::stored::Tracked;
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::keyed::Keyed;
use crate::io::threads::on_own_thread;
use crate::workspace::git::Repository;
use crate::workspace::git::command::{Git, fields, joined};

const NOTES: &str = "marked";
/// Another git may hold the index's lock for a moment.
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(50);

/// How many commands rely on the marks of each note.
static USERS: Keyed<PathBuf, Mutex<usize>> = Keyed::new();

#[derive(Default)]
pub struct Marks(Option<Marked>);

struct Marked {
    git: Git,
    /// It lists the working tree's root and then the marked files.
    note: PathBuf,
}

impl Marks {
    /// Also gives the denied files in the index. Where the marks cannot be set, git finds the files unreadable, and
    /// still does not take them for deleted.
    pub async fn set(repository: &Repository, denied: &Denied, home: &Path) -> (Vec<Tracked>, Self) {
        let marked = Marked::new(repository, home);
        // The lock comes first, or another command's marks could be listed as set and then be taken away.
        let users = USERS.get(marked.note.clone());
        let mut users = users.lock().await;
        let tracked = or_nothing(repository.tracked(denied).await);
        let names: Vec<&[u8]> = tracked.iter().filter(|file| file.is_watched).map(|file| &file.name[..]).collect();
        if let Err(failure) = marked.add(&repository.root, &names).await {
            tracing::warn!(%failure, "denied files are not marked for git");
        }
        *users += 1;
        (tracked, Self(Some(marked)))
    }

    /// The same for any files in the index that have no such mark yet.
    pub async fn set_on(repository: &Repository, names: &[&[u8]], home: &Path) -> Result<Self, Failure> {
        let marked = Marked::new(repository, home);
        let users = USERS.get(marked.note.clone());
        let mut users = users.lock().await;
        marked.add(&repository.root, names).await?;
        *users += 1;
        Ok(Self(Some(marked)))
    }

    pub async fn clear(mut self) {
        if let Some(marked) = self.0.take() {
            tokio::spawn(on_own_thread(marked.leave())).await.ok();
        }
    }
}

impl Drop for Marks {
    fn drop(&mut self) {
        if let (Some(marked), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(on_own_thread(marked.leave()));
        }
    }
}

impl Marked {
    fn new(repository: &Repository, home: &Path) -> Self {
        Self { git: repository.git.clone(), note: home.join(NOTES).join(files::name_for(&repository.root)) }
    }

    async fn add(&self, root: &Path, names: &[&[u8]]) -> Result<(), Failure> {
        if names.is_empty() {
            return Ok(());
        }
        let earlier = std::fs::read(&self.note).unwrap_or_default();
        let all: BTreeSet<&[u8]> = fields(&earlier).skip(1).chain(names.iter().copied()).collect();
        let text = joined([root.as_os_str().as_encoded_bytes()].into_iter().chain(all));
        files::write_private(&self.note, &text)?;
        self.update("--skip-worktree", names).await
    }

    async fn leave(self) {
        let users = USERS.get(self.note.clone());
        let mut users = users.lock().await;
        *users -= 1;
        if *users == 0 {
            self.remove_all().await;
        }
    }

    /// If it fails the note stays, and the next command or the next daemon tries again.
    async fn remove_all(&self) {
        let Ok(note) = std::fs::read(&self.note) else { return };
        let removed = async {
            let ours: BTreeSet<&[u8]> = fields(&note).skip(1).collect();
            // Git refuses a name that has left the index.
            let listing = self.git.bytes(&["ls-files", "-t", "-z"], b"").await?;
            let skipped = fields(&listing).filter_map(|entry| entry.strip_prefix(b"S "));
            self.update("--no-skip-worktree", &skipped.filter(|name| ours.contains(name)).collect::<Vec<_>>()).await
        };
        match removed.await {
            Ok(()) => drop(std::fs::remove_file(&self.note)),
            Err(failure) => tracing::warn!(%failure, "denied files are still marked for git"),
        }
    }

    async fn update(&self, option: &str, names: &[&[u8]]) -> Result<(), Failure> {
        let arguments = ["update-index", option, "-z", "--stdin"];
        let input = joined(names.iter().copied());
        for _ in 1..ATTEMPTS {
            let ran = self.git.run(&arguments, &input).await?;
            if !ran.complaint.contains("index.lock': File exists") {
                return ran.succeeded(&arguments).map(drop);
            }
            tokio::time::sleep(PAUSE).await;
        }
        self.git.bytes(&arguments, &input).await.map(drop)
    }
}

/// Takes away the marks that a daemon left when it was killed.
pub async fn clear_stale_marks(home: PathBuf) {
    for note in files::list(&home.join(NOTES)) {
        let users = USERS.get(note.clone());
        let users = users.lock().await;
        let text = std::fs::read(&note).unwrap_or_default();
        let Some(root) = fields(&text).next().filter(|_| *users == 0) else { continue };
        // There is no client yet whose environment could be used.
        let own = ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let root = root.to_path_lossy();
        match Git::at(&root, &own.collect::<Environment>()).await {
            Ok(git) => Marked { git, note }.remove_all().await,
            Err(_) if !root.exists() => drop(std::fs::remove_file(note)),
            Err(failure) => tracing::warn!(%failure, "denied files are still marked for git"),
        }
    }
}
