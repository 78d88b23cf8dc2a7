//! The router's SQLite database. A commit is a write to the log without a sync, which takes microseconds and survives
//! the death of the process. A thread of its own brings it to the disk a moment later.

mod attempts;
mod budget;
mod conversations;
pub mod report;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use parking_lot::Mutex;
use rusqlite::Connection;

pub use self::attempts::{Attempt, Outcome, Settlement, Ticket};
pub use self::budget::{Payer, Quote, Reservation};
pub use self::conversations::CallKey;

const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY,
        at INTEGER NOT NULL,
        client TEXT NOT NULL,
        account TEXT NOT NULL,
        model TEXT NOT NULL,
        outcome TEXT NOT NULL,
        status INTEGER,
        input_tokens INTEGER NOT NULL DEFAULT 0,
        cached_tokens INTEGER NOT NULL DEFAULT 0,
        output_tokens INTEGER NOT NULL DEFAULT 0,
        cost_usd REAL,
        estimated INTEGER NOT NULL DEFAULT 1
    );
    CREATE INDEX attempts_by_time ON attempts (at);
    CREATE TABLE conversations (key BLOB PRIMARY KEY, note TEXT NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE reasoning (key BLOB NOT NULL UNIQUE, at INTEGER NOT NULL, sealed BLOB NOT NULL);
";
const SYNC_DELAY: Duration = Duration::from_secs(1);
const PRUNE_INTERVAL: Duration = Duration::from_secs(10 * 60);
/// Under steady load the log is never wholly copied back, and so never starts over, unless writers wait a moment.
const MOST_LOG_PAGES: i64 = 32_768;

pub struct Records {
    database: Mutex<Connection>,
    budgets: budget::Budgets,
    written: SyncSender<()>,
}

impl Records {
    /// Only the holder of the home's claim may call this.
    pub fn open(home: &Path) -> anyhow::Result<Arc<Self>> {
        let path = path(home);
        let open = || {
            // SQLite gives the files beside it the same permissions.
            base::files::private_file().write(true).open(&path)?;
            let database = Connection::open(&path)?;
            check_version(&database)?;
            database.execute_batch(
                "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                 PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -256;",
            )?;
            if version(&database)? == 0 {
                database.execute_batch(&format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"))?;
            }
            attempts::mark_interrupted(&database)?;
            let budgets = budget::Budgets::load(&database)?;
            let (written, writes) = mpsc::sync_channel(1);
            let records = Arc::new(Self { database: Mutex::new(database), budgets, written });
            let weak = Arc::downgrade(&records);
            let own = Connection::open(&path)?;
            own.execute_batch("PRAGMA cache_size = -256")?;
            std::thread::Builder::new().name("records".into()).spawn(move || maintain(&weak, &own, &writes))?;
            records.written.try_send(()).ok();
            anyhow::Ok(records)
        };
        open().with_context(|| format!("{} cannot be used", path.display()))
    }

    fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let changed = change(&self.database.lock());
        // It fails when a sync is due anyway.
        self.written.try_send(()).ok();
        changed
    }
}

fn path(home: &Path) -> PathBuf {
    base::router::folder(home).join("records.db")
}

fn version(database: &Connection) -> rusqlite::Result<u32> {
    database.query_row("PRAGMA user_version", [], |row| row.get(0))
}

fn check_version(database: &Connection) -> anyhow::Result<()> {
    if version(database)? > VERSION {
        bail!("a newer horonrouter wrote it. Update this one");
    }
    Ok(())
}

/// Sleeps for as long as nothing is written.
fn maintain(records: &Weak<Records>, own: &Connection, writes: &Receiver<()>) {
    let checkpoint =
        |database: &Connection| database.query_row("PRAGMA wal_checkpoint", [], |row| row.get::<_, i64>(1));
    let mut pruned: Option<Instant> = None;
    while writes.recv().is_ok() {
        std::thread::sleep(SYNC_DELAY);
        let Some(records) = records.upgrade() else { return };
        let mut work = || {
            if pruned.is_none_or(|at| at.elapsed() > PRUNE_INTERVAL) {
                pruned = Some(Instant::now());
                records.prune(own)?;
            }
            if checkpoint(own)? > MOST_LOG_PAGES {
                checkpoint(&records.database.lock())?;
            }
            rusqlite::Result::Ok(())
        };
        if let Err::<(), rusqlite::Error>(error) = work() {
            note!("The records could not be brought to the disk: {error}.");
        }
    }
}
