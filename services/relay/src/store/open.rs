//! Connects to the database, and brings its schema up to date.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use futures_util::FutureExt;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, SqlSafeStr};
use tokio::time::timeout;
use url::Url;

use super::{Backend, NodeId, Store, TIMEOUT};
use crate::hub::Hub;
use crate::metrics::Metrics;

/// Add to these, and never edit one: each database holds the checksums of those that it has had.
const MIGRATIONS: &[(&str, &str)] = &[("start", include_str!("../../migrations/0001_start.sql"))];

const SQLITE_SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST";
/// The timeouts free an account's lock from a node that has frozen. The log is often empty when it is analysed, and a
/// plan made then would read all of it for each message once it has grown. A scan that cannot be avoided
/// then looks so costly that Postgres would compile it.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '10s';
                                 SET enable_seqscan = off; SET jit = off";
const POSTGRES_CONNECTIONS: u32 = 10;

impl Store {
    pub async fn open(database: &str, hub: Arc<Hub>, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let (url, backend) = match database.split_once("://") {
            Some(("postgres" | "postgresql", _)) => (database.into(), Backend::Postgres { url: database.into() }),
            Some(_) => bail!("--database takes the path of an SQLite file, or a postgres:// URL."),
            None => claim(Path::new(database)).with_context(|| format!("{database} cannot be used"))?,
        };
        let postgres = matches!(backend, Backend::Postgres { .. });
        migrate(&url, postgres).await?;
        let (connections, settings) =
            if postgres { (POSTGRES_CONNECTIONS, POSTGRES_SETTINGS) } else { (1, SQLITE_SETTINGS) };
        let pool = AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(TIMEOUT)
            .after_connect(move |db, _| async move { sqlx::raw_sql(settings).execute(db).await.map(drop) }.boxed())
            // A test before every use would add a round trip to each message.
            .test_before_acquire(false)
            .before_acquire(move |db, used| {
                let doubtful = postgres && used.idle_for > Duration::from_secs(1);
                async move { Ok(!doubtful || db.ping().await.is_ok()) }.boxed()
            })
            .connect_lazy(&url)?;
        if !postgres {
            // The file's lock proves that the nodes before this one have ended.
            sqlx::query("UPDATE nodes SET expires = 0").execute(&pool).await?;
        }
        Ok(Self { pool, backend, node: NodeId(fastrand::i64(0..)), turns: Default::default(), hub, metrics })
    }
}

/// Makes the file, for its owner alone, and takes the lock beside it.
fn claim(path: &Path) -> anyhow::Result<(String, Backend)> {
    let mut options = OpenOptions::new();
    options.create(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)?;
    let path = std::path::absolute(path)?;
    let lock: File = options.read(true).open(path.with_added_extension("lock"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another relay has it open. Several nodes need Postgres."),
        other => other?,
    }
    let url = Url::from_file_path(&path).map_err(|()| anyhow!("its path cannot be written as a URL."))?;
    Ok((format!("sqlite://{}", url.path()), Backend::Sqlite { _lock: lock }))
}

/// On Postgres the migrator holds an advisory lock, so nodes that start together take turns.
async fn migrate(url: &str, postgres: bool) -> anyhow::Result<()> {
    let connected = timeout(TIMEOUT, AnyConnection::connect(url)).await.context("The database does not answer")?;
    let mut db = connected.map_err(|error| anyhow!("The database cannot be opened. Check --database: {error}"))?;
    let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
        // The checksum must not depend on the line ends of the checkout.
        let sql = sql.replace('\r', "");
        let sql = if postgres { sql } else { sql.replace("BYTEA", "BLOB") };
        Migration::new(version, name.into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
    });
    match Migrator::with_migrations(migrations.collect()).run(&mut db).await {
        Ok(()) => Ok(db.close().await?),
        Err(MigrateError::VersionMissing(_)) => {
            bail!("A newer horon-relay has migrated the database. Update this one.")
        }
        Err(error) => bail!("The database could not be migrated: {error}"),
    }
}
