//! Notices what people do to the home by hand: edits of the config, and session folders that come and go.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{Notify, mpsc};

use super::claim::START_LOCK;
use crate::engine::services::Notice;
use crate::host::daemon::Daemon;

/// Editors save in several steps, and a copy takes a moment.
const SETTLE: Duration = Duration::from_millis(50);

/// `rebind_wanted` is notified when a starter found the home held and the daemon out of reach.
pub async fn home(daemon: &Daemon, rebind_wanted: &Notify) -> notify::Result<()> {
    let home = dunce::canonicalize(&daemon.services.locations.home)?;
    let sessions = home.join("sessions");
    let (sender, mut events) = mpsc::unbounded_channel();
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |event| drop(sender.send(event)), config)?;
    watcher.watch(&home, RecursiveMode::NonRecursive)?;
    crate::io::files::private_folder(&sessions)?;
    watcher.watch(&sessions, RecursiveMode::NonRecursive)?;
    while let Some(first) = events.recv().await {
        tokio::time::sleep(SETTLE).await;
        let mut paths = BTreeSet::<PathBuf>::new();
        for event in std::iter::once(first).chain(std::iter::from_fn(|| events.try_recv().ok())) {
            match event {
                Ok(event) if !event.need_rescan() => paths.extend(event.paths),
                _ => paths.extend([home.join("config.toml"), sessions.clone()]),
            }
        }
        if paths.contains(&home.join(START_LOCK)) {
            rebind_wanted.notify_one();
        }
        if paths.contains(&home.join("config.toml")) {
            daemon.services.announce(Notice::Config);
        }
        // The folder itself may have been replaced, as from a backup.
        if paths.contains(&sessions) && sessions.is_dir() {
            watcher.watch(&sessions, RecursiveMode::NonRecursive)?;
        }
        if paths.iter().any(|path| path.starts_with(&sessions) && !is_own(daemon, path)) {
            daemon.services.store.refresh();
            daemon.services.announce(Notice::Sessions);
        }
    }
    Ok(())
}

/// Whether this is the folder of a session that the daemon has in hand, and so has just made.
fn is_own(daemon: &Daemon, path: &Path) -> bool {
    let id = path.file_name().and_then(|name| name.to_str()?.parse().ok());
    id.is_some_and(|id| daemon.sessions.get(&id).is_some()) && path.exists()
}
