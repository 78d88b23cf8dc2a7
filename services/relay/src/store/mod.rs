//! The database, which holds all that nodes share. The same statements serve SQLite and Postgres.
//!
//! An account's writes take turns under one lock. So its sequence numbers become visible in order, its limits are exact,
//! and no two transactions can wait for each other.

mod devices;
mod log;
mod nodes;
mod open;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use sqlx::any::AnyRow;
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgListener;
use sqlx::{Any, AnyPool, AssertSqlSafe, Row};
use tokio::time::timeout;

pub use self::devices::{DeviceLimits, Link, Roster};
pub use self::log::{Batch, QueueLimits};
use crate::hub::{AccountKey, Hub, Signal};
use crate::metrics::Metrics;
use crate::protocol::{DeviceId, Failure};

/// The longest wait for a connection to the database, and then for the work on it.
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// The Postgres channel that every node hears. Each has one of its own too, with its id at the end.
const CHANNEL: &str = "horon_relay";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(i64);

enum Backend {
    Sqlite {
        /// SQLite cannot carry signals, so this keeps a second relay out.
        _lock: File,
    },
    Postgres {
        url: String,
    },
}

pub struct Store {
    pool: AnyPool,
    backend: Backend,
    /// It is new at each start.
    node: NodeId,
    turns: Mutex<HashMap<AccountKey, Weak<tokio::sync::Mutex<()>>>>,
    hub: Arc<Hub>,
    metrics: Arc<Metrics>,
}

pub enum Error {
    Refused(Failure),
    Database(sqlx::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Refused(failure)
    }
}

impl Store {
    /// Does some work on a connection, outside a transaction. It has a task of its own, so a caller that goes away
    /// cannot leave it half done or lose its signals.
    pub async fn run<T, Work>(&self, work: Work) -> std::result::Result<T, Failure>
    where
        T: Send + 'static,
        Work: for<'a> FnOnce(&'a mut Session) -> BoxFuture<'a, Result<T>> + Send + 'static,
    {
        let pool = self.pool.clone();
        let hub = self.hub.clone();
        let node = self.node;
        let postgres = matches!(self.backend, Backend::Postgres { .. });
        let task = tokio::spawn(async move {
            let db = pool.acquire().await?;
            let mut session = Session { db, postgres, node, signals: HashSet::new() };
            let late = |_| Err(Error::Database(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into())));
            let outcome = timeout(TIMEOUT, work(&mut session)).await.unwrap_or_else(late);
            if let Err(Error::Database(_)) = outcome {
                // This also ends its transaction.
                session.db.close_on_drop();
            }
            // They go out after a failure too, since the commit may have happened all the same.
            for (to, signal) in session.signals {
                if to.is_none_or(|to| to == node) {
                    hub.signal(signal);
                }
            }
            outcome
        });
        task.await.map_err(|_| Failure::NO_DATABASE)?.map_err(|error| match error {
            Error::Refused(failure) => failure,
            Error::Database(error) => {
                self.metrics.database_errors.add(1);
                note!("The database failed: {error}");
                Failure::NO_DATABASE
            }
        })
    }

    /// Does some work for an account. Each has one place in the line for the database, so a busy one holds up others
    /// by one piece of work at most, however many devices it has.
    pub async fn read<T, Work>(&self, account: AccountKey, work: Work) -> std::result::Result<T, Failure>
    where
        T: Send + 'static,
        Work: for<'a> FnOnce(&'a mut Session) -> BoxFuture<'a, Result<T>> + Send + 'static,
    {
        let turn = self.turns_of(account).lock_owned().await;
        self.run(move |session| work(session).inspect(move |_| drop(turn)).boxed()).await
    }

    fn turns_of(&self, account: AccountKey) -> Arc<tokio::sync::Mutex<()>> {
        let mut all = self.turns.lock();
        let known = all.entry(account).or_default();
        let turns = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&turns);
        turns
    }

    pub fn forget_idle(&self) {
        self.turns.lock().retain(|_, turns| turns.strong_count() > 0);
    }

    /// Does some work in a transaction that holds the account's lock. A refusal undoes it.
    pub async fn write<T, Work>(&self, account: AccountKey, work: Work) -> std::result::Result<T, Failure>
    where
        T: Send + 'static,
        Work: for<'a> FnOnce(&'a mut Session) -> BoxFuture<'a, Result<T>> + Send + 'static,
    {
        self.read(account, move |session| {
            async move {
                session.begin(Some(account)).await?;
                let outcome = work(session).await;
                match &outcome {
                    Ok(_) => session.commit().await?,
                    Err(Error::Refused(_)) => session.execute("ROLLBACK".into()).await?,
                    Err(Error::Database(_)) => {}
                }
                outcome
            }
            .boxed()
        })
        .await
    }

    /// A new connection on which other nodes' signals arrive. SQLite has no other nodes.
    pub async fn listen(&self) -> sqlx::Result<Option<PgListener>> {
        let Backend::Postgres { url } = &self.backend else { return Ok(None) };
        let mut listener = PgListener::connect(url).await?;
        listener.eager_reconnect(false);
        listener.listen_all([CHANNEL, &channel(Some(self.node))]).await?;
        Ok(Some(listener))
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// One use of a connection to the database.
pub struct Session {
    db: PoolConnection<Any>,
    postgres: bool,
    node: NodeId,
    /// What to signal at the commit, and to which node if not to all.
    signals: HashSet<(Option<NodeId>, Signal)>,
}

impl Session {
    /// SQLite has one connection, which is lock enough.
    async fn begin(&mut self, lock: Option<AccountKey>) -> Result<()> {
        self.execute(match lock {
            _ if !self.postgres => "BEGIN IMMEDIATE".into(),
            Some(account) => {
                format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})", account.0)
            }
            None => "BEGIN ISOLATION LEVEL READ COMMITTED".into(),
        })
        .await
    }

    async fn commit(&mut self) -> Result<()> {
        let mut sql = String::new();
        for &(to, signal) in &self.signals {
            // Mail for this node's own devices does not need Postgres to carry its signal.
            if self.postgres && to != Some(self.node) {
                sql += &format!("NOTIFY {}, '{signal}'; ", channel(to));
            }
        }
        self.execute(sql + "COMMIT").await
    }

    /// Sends several statements at once. They take no parameters, so only numbers may be written into them.
    async fn execute(&mut self, sql: String) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *self.db).await?;
        Ok(())
    }

    fn changed(&mut self, account: &str) {
        self.signals.insert((None, Signal::Changed(AccountKey::of(account))));
    }
}

fn channel(node: Option<NodeId>) -> String {
    node.map_or(CHANNEL.into(), |node| format!("{CHANNEL}_{}", node.0))
}

fn device_id(row: &AnyRow, column: &str) -> sqlx::Result<DeviceId> {
    let bytes: &[u8] = row.try_get(column)?;
    bytes.try_into().map(DeviceId).map_err(|error| sqlx::Error::Decode(Box::new(error)))
}
