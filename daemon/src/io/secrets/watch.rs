//! Finds a project's `.env` files and sample files, and follows their changes, by looking at time stamps when asked.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{dotenv, sample};
use crate::io::files::{self, Document};

/// The search goes breadth first and stops at these, so that it stays cheap in any project.
const MOST_FOLDERS: usize = 200;
const DEEPEST: usize = 3;
const NOT_THE_PROJECTS_OWN: &[&str] = &["node_modules", "target", "vendor", "venv", "dist", "build", "__pycache__"];
const LARGEST_FILE: u64 = 1 << 20;
/// A second change this soon after the first may leave the time stamp as it is.
const TICK: Duration = Duration::from_millis(50);

pub type Learn<'a> = dyn FnMut(&Path, &str) + 'a;

#[derive(Default)]
pub struct Watch {
    folders: HashMap<PathBuf, Listing>,
    files: HashMap<PathBuf, Option<Stamp>>,
    /// Folders that are watched wherever they lie.
    added: Vec<PathBuf>,
}

#[derive(Default)]
struct Listing {
    stamp: Option<Stamp>,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

type Stamp = (SystemTime, u64);

impl Watch {
    pub fn add(&mut self, folder: &Path, learn: &mut Learn<'_>) {
        if !self.added.iter().any(|added| added == folder) {
            self.added.push(folder.to_owned());
        }
        self.visit(folder, learn);
    }

    pub fn refresh(&mut self, project: &Path, learn: &mut Learn<'_>) {
        for folder in self.added.clone() {
            self.visit(&folder, learn);
        }
        let (mut queue, mut room) = (VecDeque::from([(project.to_owned(), 0)]), MOST_FOLDERS);
        while let Some((folder, depth)) = queue.pop_front() {
            let below = self.visit(&folder, learn);
            for folder in below.iter().take(if depth < DEEPEST { room } else { 0 }) {
                queue.push_back((folder.clone(), depth + 1));
                room -= 1;
            }
        }
    }

    pub fn forget_listings(&mut self) {
        self.folders = HashMap::new();
    }

    /// Learns from the files in one folder that have changed, and gives the folders in it.
    fn visit(&mut self, folder: &Path, learn: &mut Learn<'_>) -> &[PathBuf] {
        let listing = self.folders.entry(folder.to_owned()).or_default();
        let now = stamp(folder);
        if now.is_none() || now != listing.stamp {
            *listing = list(folder, now);
        }
        for file in &listing.files {
            let now = stamp(file);
            if now.is_none() || self.files.get(file) != Some(&now) {
                self.files.insert(file.clone(), now);
                if let Some(text) = text_of(file) {
                    learn(file, &text);
                }
            }
        }
        &listing.folders
    }
}

pub fn is_watched(path: &Path) -> bool {
    dotenv::is_named(path) || sample::is_named(path)
}

/// None for what cannot be read as text. If a tool shows such a file, its secrets are found by what the text says.
pub fn text_of(file: &Path) -> Option<String> {
    let bytes = files::load(file, LARGEST_FILE).ok()??;
    Some(Document::decode(&bytes)?.text().to_owned())
}

/// None if it cannot be had, or is too young to rely on.
fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    let modified = metadata.modified().ok()?;
    modified.elapsed().map_or(true, |age| age > TICK).then_some((modified, metadata.len()))
}

fn list(folder: &Path, stamp: Option<Stamp>) -> Listing {
    let mut listing = Listing { stamp, ..Listing::default() };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let name = name.to_string_lossy();
            if (!name.starts_with('.') || name == ".devcontainer") && !NOT_THE_PROJECTS_OWN.contains(&&*name) {
                listing.folders.push(entry.path());
            }
        } else if is_watched(Path::new(&name)) {
            listing.files.push(entry.path());
        }
    }
    listing.files.sort();
    listing.folders.sort();
    listing
}
