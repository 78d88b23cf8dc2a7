//! Removes the spooled output and the temporary files of sessions that have long been left alone, old restore
//! points, and the files that a daemon was writing when it crashed. It also gives back the memory that work has left.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use session_store::Store;

use crate::host::daemon::Daemon;
use crate::io::files;
use crate::io::threads::on_own_thread;

/// So that a daemon that is started for one prompt has better things to do.
const DELAY: Duration = Duration::from_secs(60);
const BETWEEN_ROUNDS: Duration = Duration::from_secs(6 * 60 * 60);
/// It is longer than a spare thread lives, so what those held is free by then.
const AFTER_USE: Duration = Duration::from_secs(5);
const CLOCK_TICK: Duration = Duration::from_millis(10);
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub async fn spools(daemon: Arc<Daemon>) {
    tokio::time::sleep(DELAY).await;
    tokio::task::spawn_blocking(move || {
        let home = &daemon.services.locations.home;
        remove_stale(home, |id| id.parse().is_ok_and(|id| daemon.sessions.get(&id).is_some()));
    });
}

/// Finishes what an earlier daemon left open in the store, and then keeps the store within its limits. `idle` is how soon
/// the daemon may leave, if that is not as usual.
pub async fn restore_points(daemon: Arc<Daemon>, idle: Option<Duration>) {
    let store = daemon.services.restore.clone();
    tokio::task::spawn_blocking(move || store.recover());
    tokio::time::sleep(idle.map_or(DELAY, |idle| DELAY.min(idle / 2))).await;
    loop {
        let daemon = daemon.clone();
        let is_gone = |store: &Store, id: &str| matches!(store.resolve(id), Err(session_store::Error::NotFound { .. }));
        tokio::task::spawn_blocking(move || daemon.services.restore.tidy(|id| !is_gone(&daemon.services.store, id)));
        tokio::time::sleep(BETWEEN_ROUNDS).await;
    }
}

/// Gives memory back a little after each use of the daemon. A daemon that is not used has no timer for it.
pub async fn memory(daemon: Arc<Daemon>) {
    loop {
        daemon.services.lifecycle.next_use().await;
        tokio::time::sleep(AFTER_USE).await;
        let daemon = daemon.clone();
        let shrink = async move {
            daemon.sessions.shrink().await;
            daemon.services.store.shrink();
            daemon.services.restore.spill_journals();
            crate::io::memory::give_back();
            tracing::debug!("memory is given back");
        };
        on_own_thread(shrink).await.ok();
    }
}

/// Call it with the home claimed and not yet announced: a daemon that stops in good order withdraws `servers.json`.
pub fn after_a_crash(home: &Path) {
    if home.join("servers.json").exists() {
        let home = home.to_owned();
        let now = SystemTime::now();
        tokio::task::spawn_blocking(move || remove_unfinished(&home, now));
    }
}

/// Horon's own files are written under a name such as `.tmpA1b2C3`, and then renamed.
fn remove_unfinished(home: &Path, before: SystemTime) {
    // These depths stay out of worktrees and of what commands keep in the cache.
    for (folder, depth) in [("", 1), ("marked", 1), ("sessions", 3), ("ledger", 2), ("cache", 2), ("restore", 4)] {
        let walk = ignore::WalkBuilder::new(home.join(folder)).standard_filters(false).max_depth(Some(depth)).build();
        for entry in walk.flatten() {
            let name = entry.file_name().as_encoded_bytes();
            let is_unfinished = name.strip_prefix(b".tmp").is_some_and(|rest| rest.len() == 6);
            // A file's time comes from a coarser clock, which is behind.
            let is_old =
                || entry.path().metadata().and_then(|it| it.modified()).is_ok_and(|at| at + CLOCK_TICK < before);
            if is_unfinished
                && is_old()
                && let Err(error) = std::fs::remove_file(entry.path())
            {
                tracing::warn!(%error, "an unfinished file is left");
            }
        }
    }
}

fn remove_stale(home: &Path, is_in_use: impl Fn(&str) -> bool) {
    let is_recent = |path: &Path| {
        path.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().unwrap_or_default() < KEPT)
    };
    for spool in files::list(&home.join("cache").join("spool")) {
        let id = spool.file_name().unwrap_or_default().to_string_lossy();
        let is_wanted =
            is_in_use(&id) || is_recent(&spool) || is_recent(&home.join("sessions").join(&*id).join("events.jsonl"));
        if !is_wanted && let Err(error) = std::fs::remove_dir_all(&spool) {
            tracing::warn!(%error, "an old spool is left");
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};

    use super::*;

    #[test]
    fn only_what_nobody_has_used_for_a_week_goes() {
        let home = tempfile::tempdir().unwrap();
        let spool = |id| home.path().join("cache/spool").join(id);
        let ids = ["old", "open", "prompted", "new"];
        for (id, age) in ids.into_iter().zip([2 * KEPT, 2 * KEPT, 2 * KEPT, KEPT / 2]) {
            fs::create_dir_all(spool(id)).unwrap();
            File::open(spool(id)).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
        fs::create_dir_all(home.path().join("sessions/prompted")).unwrap();
        fs::write(home.path().join("sessions/prompted/events.jsonl"), "").unwrap();
        remove_stale(home.path(), |id| id == "open");
        assert_eq!(ids.map(|id| spool(id).exists()), [false, true, true, true]);
    }
}
