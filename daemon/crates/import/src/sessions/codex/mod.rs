//! Finds Codex's sessions: `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`. A rewind or a fork begins a new rollout,
//! which names the one that it goes on from and how much of that counts. Its databases only index these files.

mod calls;
mod rollout;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use self::rollout::Reader;
use super::lines::{Fields, Lines};
use super::transcript::Transcript;
use super::{Listed, Listing, invalid};

const UUID_BYTES: usize = 36;

/// The files by the ids of their rollouts.
type Rollouts = HashMap<String, PathBuf>;

pub fn list(home: &Path, listing: &mut Listing) {
    let archived = listing.files(&home.join("archived_sessions"), 0);
    let mut active = listing.files(&home.join("sessions"), 3);
    // The first versions had no folders for the days.
    active.extend(listing.files(&home.join("sessions"), 0));
    let by_id = |(file, _): &(PathBuf, u64)| ids(file).map(|(_, rollout)| (rollout.to_owned(), file.clone()));
    let rollouts: Arc<Rollouts> = Arc::new(archived.iter().chain(&active).filter_map(by_id).collect());
    listing.archived = latest(&archived).len();
    let index = home.join("session_index.jsonl");
    let mut titles = titles(&index).unwrap_or_else(|error| {
        listing.unreadable.push((index, error));
        HashMap::new()
    });
    for (id, (file, used)) in latest(&active) {
        let title = titles.remove(id).unwrap_or_default();
        let path = file.clone();
        let rollouts = rollouts.clone();
        let read = Box::new(move || read(&path, &rollouts, &title));
        listing.sessions.push(Listed { id: id.into(), file: file.clone(), used: *used, read });
    }
}

/// The ids of a file's session and of its rollout, which are the same in a session's first file.
fn ids(file: &Path) -> Option<(&str, &str)> {
    let name = file.file_name()?.to_str()?.strip_prefix("rollout-")?;
    let name = name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")?;
    let (start, rollout) = name.rsplit_once('_').map_or((name, None), |(start, rollout)| (start, Some(rollout)));
    let session = base::text::end(start, UUID_BYTES);
    Some((session, rollout.unwrap_or(session)))
}

/// Each session's latest file. The ids of later rollouts begin with their time.
fn latest(files: &[(PathBuf, u64)]) -> HashMap<&str, &(PathBuf, u64)> {
    let mut named: Vec<_> = files.iter().filter_map(|entry| Some((ids(&entry.0)?, entry))).collect();
    named.sort_by_key(|((session, rollout), (_, used))| (rollout != session, *rollout, *used));
    named.into_iter().map(|((session, _), entry)| (session, entry)).collect()
}

fn titles(index: &Path) -> io::Result<HashMap<String, String>> {
    let mut titles = HashMap::new();
    if index.is_file() {
        let mut lines = Lines::open(index, None)?;
        while let Some(line) = lines.next::<Value>()? {
            titles.insert(line.text("id").into(), line.text("thread_name").into());
        }
    }
    Ok(titles)
}

fn read(file: &Path, rollouts: &Rollouts, title: &str) -> io::Result<Option<Transcript>> {
    let mut meta = meta_of(file)?;
    if ["subagent", "internal"].iter().any(|kind| !meta["source"][kind].is_null()) {
        return Ok(None);
    }
    let mut reader = Reader::default();
    reader.transcript.title = title.into();
    reader.transcript.cwd = meta.text("cwd").into();
    let mut parts = vec![(file, None)];
    while let Some(id) = meta["history_base"]["thread_id"].as_str() {
        let Some(earlier) = rollouts.get(id) else {
            reader.transcript.lacks_start = true;
            break;
        };
        if parts.iter().any(|(part, _)| part == earlier) {
            return Err(invalid("its files go on from each other in a circle"));
        }
        parts.push((earlier, meta["history_base"]["end_byte_offset"].as_u64()));
        meta = meta_of(earlier)?;
    }
    for (part, end) in parts.into_iter().rev() {
        let mut lines = Lines::open(part, end)?;
        while let Some(line) = lines.next()? {
            reader.line(&line);
        }
        reader.transcript.lost += lines.lost;
    }
    Ok(Some(reader.transcript))
}

fn meta_of(file: &Path) -> io::Result<Value> {
    let mut first: Value = Lines::open(file, None)?.next()?.unwrap_or_default();
    Ok(first.get_mut("payload").map(Value::take).unwrap_or_default())
}
