//! Removes the spooled output and the temporary files of sessions that have long been left alone.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::daemon::Daemon;

/// So that a daemon that is started for one prompt has better things to do.
const DELAY: Duration = Duration::from_secs(60);
const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub async fn spools(daemon: Arc<Daemon>) {
    tokio::time::sleep(DELAY).await;
    tokio::task::spawn_blocking(move || {
        let home = &daemon.locations.home;
        remove_stale(home, |id| id.parse().is_ok_and(|id| daemon.sessions.get(&id).is_some()));
    });
}

fn remove_stale(home: &Path, is_in_use: impl Fn(&str) -> bool) {
    let is_recent = |path: &Path| {
        path.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().unwrap_or_default() < KEPT)
    };
    for spool in home.join("cache").join("spool").read_dir().into_iter().flatten().flatten() {
        let id = spool.file_name().to_string_lossy().into_owned();
        let is_wanted = is_in_use(&id)
            || is_recent(&spool.path())
            || is_recent(&home.join("sessions").join(&id).join("events.jsonl"));
        if !is_wanted && let Err(error) = std::fs::remove_dir_all(spool.path()) {
            tracing::warn!(%error, "an old spool is left");
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};
    use std::time::SystemTime;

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
