//! Copies sessions to a bucket or a folder, only when asked and only where `cloud_sessions.json` says. A copy has the
//! layout of the home, is whole at every moment, and only ever grows: nothing there is removed or overwritten with
//! anything but its own continuation.

mod receipt;
mod s3;
mod settings;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use harness_api::{Cloud, CloudAmount, CloudDestination, CloudSynced, ErrorCode, Failure};
use session_store::{SessionId, Store};

use self::receipt::Receipt;
use self::s3::Bucket;
pub use self::settings::configure;
use crate::io::egress::Egress;
use crate::io::environment::Environment;
use crate::io::failure::{cannot, storage};
use crate::io::threads::blocking;

const SESSIONS_AT_ONCE: usize = 4;
/// A file is held in memory while it is copied.
const FILE_BYTES: u64 = 2 << 30;
/// A copy that ends in the same bytes as this much of the original, at the same place, is its start: lines carry times.
const PROOF_BYTES: u64 = 1024;

/// By their paths from the sessions folder.
type Sizes = HashMap<String, u64>;
type Files = Vec<(String, u64)>;

enum Target {
    /// It may be on another disk, or one that a sync program watches.
    Folder(PathBuf),
    Bucket(Box<Bucket>),
}

impl Target {
    async fn list(&self) -> Result<Sizes, Failure> {
        match self {
            Self::Folder(root) => list(root),
            Self::Bucket(bucket) => bucket.list().await,
        }
    }

    async fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        match self {
            Self::Folder(root) => read(&root.join("sessions").join(name), range),
            Self::Bucket(bucket) => bucket.read(name, range).await,
        }
    }

    async fn write(&self, name: &str, content: Bytes) -> Result<(), Failure> {
        match self {
            Self::Folder(root) => {
                let path = root.join("sessions").join(name);
                // On another thread, so that the other sessions' copies go on while this one waits for the disk.
                blocking(move || crate::io::files::write_private(&path, &content)).await
            }
            Self::Bucket(bucket) => bucket.write(name, content).await,
        }
    }
}

/// Blocks, and sends nothing.
pub fn status(home: &Path, store: &Store) -> Result<Cloud, Failure> {
    let Some(destination) = settings::load(home)? else { return Ok(Cloud::default()) };
    let (last_sync, there) = Receipt::load(home, &destination).map(|receipt| (receipt.time, receipt.sizes)).unzip();
    let there = there.unwrap_or_default();
    let mut pending = CloudAmount::default();
    for id in store.ids().map_err(storage)? {
        count(&mut pending, &differing(store, &id, &there).unwrap_or_default());
    }
    Ok(Cloud { destination: Some(destination), last_sync, pending })
}

/// Fails if a sync could not use the destination. It leaves nothing behind, there or here.
pub async fn test(
    home: &Path,
    destination: &CloudDestination,
    egress: &Egress,
    env: &Environment,
) -> Result<(), Failure> {
    settings::check(home, destination)?;
    let CloudDestination::Folder { path } = destination else {
        return Bucket::new(settings::place(destination)?, egress, env)?.list().await.map(drop);
    };
    let path = Path::new(path);
    let nearest = path.ancestors().find(|folder| folder.exists()).unwrap_or(path);
    tempfile::tempfile_in(nearest).map(drop).map_err(|error| cannot("write to", nearest, error))
}

/// A problem of one session leaves the others to be copied; one of the destination ends the sync.
pub async fn sync(home: &Path, store: &Store, egress: &Egress, env: &Environment) -> Result<CloudSynced, Failure> {
    let destination = settings::require(home)?;
    let ids = store.ids().map_err(storage)?;
    let target = match &destination {
        CloudDestination::Folder { path } => Target::Folder(path.into()),
        bucket => Target::Bucket(Box::new(Bucket::new(settings::place(bucket)?, egress, env)?)),
    };
    let there = target.list().await?;
    let mut synced = CloudSynced::default();
    let mut sizes = there.clone();
    let copies = stream::iter(ids).map(|id| copy(store, id, &target, &there));
    let mut copies = copies.buffer_unordered(SESSIONS_AT_ONCE);
    while let Some(outcome) = copies.next().await {
        match outcome? {
            Outcome::Copied(files) => {
                count(&mut synced.copied, &files);
                sizes.extend(files);
            }
            Outcome::LeftOut(problem) => synced.problems.push(problem),
        }
    }
    Receipt::new(destination, sizes).save(home);
    Ok(synced)
}

enum Outcome {
    Copied(Files),
    LeftOut(String),
}

async fn copy(store: &Store, id: SessionId, target: &Target, there: &Sizes) -> Result<Outcome, Failure> {
    let left_out = |why: &str| Ok(Outcome::LeftOut(format!("Session {id} was left out: {why}")));
    let files = match differing(store, &id, there) {
        Ok(files) => files,
        Err(failure) => return left_out(&failure.message),
    };
    let original = |name: &str, range| read(&store.sessions().join(name), range);
    for (name, size) in &files {
        if *size > FILE_BYTES {
            return left_out(&format!("{name} is larger than {} GiB.", FILE_BYTES >> 30));
        }
        // A blob's name says what belongs in it, so a copy of another size is merely broken.
        let Some(&end) = there.get(name).filter(|end| **end > 0 && !name.contains("/blobs/")) else { continue };
        let proof = end.saturating_sub(PROOF_BYTES)..end;
        if end > *size || original(name, proof.clone()).ok() != Some(target.read(name, proof).await?) {
            return left_out(&format!(
                "the copy of {name} holds something that this computer's does not. Keep both by renaming the \
                 session's folder here, or remove the copy."
            ));
        }
    }
    for (name, size) in &files {
        match original(name, 0..*size) {
            Ok(content) => target.write(name, content.into()).await?,
            Err(failure) => return left_out(&failure.message),
        }
    }
    Ok(Outcome::Copied(files))
}

/// A session's files only grow, so one that has the size of its copy is the same.
fn differing(store: &Store, id: &SessionId, there: &Sizes) -> Result<Files, Failure> {
    let mut files = store.files(id).map_err(storage)?;
    files.retain(|(name, size)| there.get(name) != Some(size));
    Ok(files)
}

fn count(amount: &mut CloudAmount, files: &Files) {
    amount.sessions += u64::from(!files.is_empty());
    amount.files += files.len() as u64;
    amount.bytes += files.iter().map(|(_, size)| size).sum::<u64>();
}

fn list(root: &Path) -> Result<Sizes, Failure> {
    // Making it here would fill this disk in the place of one that is not plugged in.
    if !root.is_dir() {
        let message = format!("{} is not there. Connect its disk, or configure it again.", root.display());
        return Err(Failure::new(ErrorCode::NotFound, message));
    }
    let sessions = root.join("sessions");
    make_folders(&sessions)?;
    let unreadable = |error| cannot("list", &sessions, io::Error::other(error));
    let mut sizes = Sizes::new();
    for entry in ignore::WalkBuilder::new(&sessions).standard_filters(false).build() {
        let entry = entry.map_err(unreadable)?;
        let metadata = entry.metadata().map_err(unreadable)?;
        let parts = entry.path().iter().skip(sessions.iter().count()).map(|part| part.to_string_lossy());
        if metadata.is_file() {
            sizes.insert(parts.collect::<Vec<_>>().join("/"), metadata.len());
        }
    }
    Ok(sizes)
}

fn read(path: &Path, range: Range<u64>) -> Result<Vec<u8>, Failure> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, vec![0; (range.end - range.start) as usize]);
        io::Seek::seek(&mut file, io::SeekFrom::Start(range.start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    read().map_err(|error| cannot("read", path, error))
}

fn make_folders(path: &Path) -> Result<(), Failure> {
    crate::io::files::private_folder(path).map_err(|error| cannot("create", path, error))
}
