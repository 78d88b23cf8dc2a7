//! Asks git which versions of denied files it holds, in the index and in recent commits.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use base::policy::{Area, Denied};
use bstr::ByteSlice;
use harness_api::Failure;

use crate::workspace::git::Repository;
use crate::workspace::git::command::fields;

const RECENT_COMMITS: &str = "--max-count=2000";

/// One version of a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tracked {
    pub path: PathBuf,
    /// As git names it.
    pub name: Vec<u8>,
    pub object: String,
    /// Whether it is in the index, and git compares it with the working tree.
    pub is_watched: bool,
}

#[derive(Default)]
pub struct History {
    /// What the versions were chosen by.
    areas: Vec<Area>,
    commits: HashSet<String>,
    pub versions: BTreeSet<Tracked>,
}

impl History {
    /// Looks at the commits that it has not seen yet.
    pub async fn update(&mut self, repository: &Repository, denied: &Denied) -> Result<(), Failure> {
        if !self.areas.iter().eq(denied.areas()) {
            *self = Self { areas: denied.areas().cloned().collect(), ..Self::default() };
        }
        let Some(pathspecs) = repository.pathspecs(denied) else { return Ok(()) };
        let recent = repository.git.text(&["rev-list", "--all", "--reflog", RECENT_COMMITS]).await?;
        let new: Vec<&str> = recent.lines().filter(|commit| !self.commits.contains(*commit)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let mut arguments =
            vec!["diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-renames", "--no-commit-id", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listing = repository.git.bytes(&arguments, format!("{}\n", new.join("\n")).as_bytes()).await?;
        for [entry, name] in fields(&listing).collect::<Vec<_>>().as_chunks().0 {
            let path = repository.path(name);
            if denied.covers(&path).is_some() {
                let version = |object| Tracked { path: path.clone(), name: name.to_vec(), object, is_watched: false };
                self.versions.extend(objects(entry).map(version));
            }
        }
        self.commits.extend(new.into_iter().map(String::from));
        Ok(())
    }
}

impl Repository {
    /// The index's entries that deny rules cover.
    pub(super) async fn tracked(&self, denied: &Denied) -> Result<Vec<Tracked>, Failure> {
        let Some(pathspecs) = self.pathspecs(denied) else { return Ok(Vec::new()) };
        let mut arguments = vec!["ls-files", "--stage", "-t", "-z", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listing = self.git.bytes(&arguments, b"").await?;
        let tracked = fields(&listing).filter_map(|line| {
            let (entry, name) = line.split_once_str("\t")?;
            let path = self.path(name);
            denied.covers(&path)?;
            let is_watched = entry.starts_with(b"H") && entry.ends_with(b" 0");
            Some(Tracked { path, name: name.to_vec(), object: objects(entry).next()?, is_watched })
        });
        Ok(tracked.collect())
    }

    /// They match all that is denied here, and perhaps more. None if nothing here is.
    fn pathspecs(&self, denied: &Denied) -> Option<Vec<String>> {
        let pathspec = |area: &Area| {
            let Ok(below) = area.base.strip_prefix(&self.root) else {
                return self.root.starts_with(&area.base).then(|| ".".to_owned());
            };
            let below = below.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            // In a pathspec a star also matches slashes.
            let name = area.glob.as_deref().and_then(|glob| glob.rsplit('/').next());
            Some(match name.filter(|name| !name.contains(['{', '}', '[', ']', '\\'])) {
                _ if !below.is_empty() => format!(":(literal){below}"),
                Some(name) => format!(":(icase)*{name}*"),
                None => ".".to_owned(),
            })
        };
        let pathspecs: BTreeSet<String> = denied.areas().filter_map(pathspec).collect();
        (!pathspecs.is_empty()).then(|| pathspecs.into_iter().collect())
    }
}

/// The ids among the words of one of git's entries. Zeros stand for a file that is absent.
fn objects(entry: &[u8]) -> impl Iterator<Item = String> {
    let is_id = |word: &&[u8]| word.len() >= 40 && word.iter().any(|digit| *digit != b'0');
    entry.fields().filter(is_id).map(|id| id.to_str_lossy().into_owned())
}
