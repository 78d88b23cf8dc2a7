//! One restore point as it is stored: a compressed file of JSON lines, a header and then the changes. These types only
//! gain variants and optional fields.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::node::{self, Change, Reason, Uncovered};
use super::{disk, git};

const FORMAT: u32 = 1;
const MOST_NAMED: usize = 20;

/// Where in a session a change was made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The seq of the first record of the root session's turn.
    pub turn: u64,
    /// The root session's latest seq when the change began.
    pub seq: u64,
    pub call: Option<String>,
    /// The masked command line, or the tool's name.
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    Edit,
    Command,
    /// Files changed while the command ran, and somebody else may have done it.
    Unattributed,
    Undo {
        of: Vec<u64>,
    },
    Redo {
        of: Vec<u64>,
    },
    /// The person went back to before the point `to`.
    Restore {
        to: u64,
    },
    /// It stands in for a point that cannot be read.
    Damaged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub id: u64,
    pub time: u64,
    #[serde(flatten)]
    pub action: Action,
    #[serde(flatten)]
    pub origin: Origin,
    /// The first of the files that it changed, and how many they are in all.
    pub paths: Vec<String>,
    pub files: u64,
    /// What it changed in git, in a few words each.
    pub git: Vec<String>,
    /// A sentence for each of the first things that it cannot bring back.
    pub not_covered: Vec<String>,
    /// Whether it was forced over somebody's change, which only this point still holds.
    pub overwrote: bool,
}

impl Header {
    pub fn new(id: u64, action: Action, origin: Origin, changes: &[Change], lost: &[Uncovered]) -> Self {
        let files = listed_paths(changes);
        Self {
            format: FORMAT,
            id,
            time: session_store::now(),
            action,
            origin,
            paths: files.iter().take(MOST_NAMED).map(|path| path.to_string_lossy().into_owned()).collect(),
            files: files.len() as u64,
            git: git::summarize(changes),
            not_covered: sentences(lost),
            overwrote: false,
        }
    }

    pub fn damaged(id: u64, time: u64) -> Self {
        Self { time, ..Self::new(id, Action::Damaged, Origin::default(), &[], &[]) }
    }
}

/// The files and links of working trees among the changes. If there are none, the folders.
pub fn listed_paths(changes: &[Change]) -> Vec<PathBuf> {
    let has_files = changes.iter().any(Change::is_of_a_file);
    let listed = changes.iter().filter(|change| if has_files { change.is_of_a_file() } else { !change.git });
    listed.map(|change| change.path.clone()).collect()
}

/// What the changes did that cannot be taken back. `unkept` is what there was no room for before them.
pub fn lost(changes: &[Change], unkept: &[Uncovered]) -> Vec<Uncovered> {
    let was_unkept =
        |path: &Path| unkept.binary_search_by(|it| (it.reason, &*it.path).cmp(&(Reason::NoRoom, path))).is_ok();
    let lost = |change: &Change| {
        let reason = match change.before {
            None => node::skipped(change.after),
            before => node::skipped(before).or_else(|| was_unkept(&change.path).then_some(Reason::NoRoom)),
        };
        Some(Uncovered { path: change.path.clone(), reason: reason? })
    };
    changes.iter().filter_map(lost).collect()
}

/// Names each path and why it is not covered, up to a limit.
pub fn sentences(uncovered: &[Uncovered]) -> Vec<String> {
    let (named, rest) = uncovered.split_at(uncovered.len().min(MOST_NAMED));
    let named = named.iter().map(|it| format!("{}: {}.", it.path.display(), it.reason.words()));
    named.chain((!rest.is_empty()).then(|| format!("And {} more.", rest.len()))).collect()
}

/// Gives the size of the file.
pub fn write(path: &Path, header: &Header, changes: &[Change]) -> io::Result<u64> {
    let mut lines = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(2)));
    serde_json::to_writer(&mut lines, header)?;
    for change in changes {
        lines.write_all(b"\n")?;
        serde_json::to_writer(&mut lines, change)?;
    }
    let bytes = lines.into_inner()?.finish()?;
    disk::write_whole(path, &bytes).map(|()| bytes.len() as u64)
}

pub fn read_header(path: &Path) -> io::Result<Header> {
    Ok(serde_json::from_str(&lines(path)?.next().ok_or(io::ErrorKind::InvalidData)??)?)
}

pub fn read_changes(path: &Path) -> io::Result<Vec<Change>> {
    let mut lines = lines(path)?;
    lines.next().ok_or(io::ErrorKind::InvalidData)??;
    lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    Ok(BufReader::new(GzDecoder::new(File::open(path)?)).lines())
}
