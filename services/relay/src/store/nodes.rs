//! Nodes' leases. A device is online only while its node renews one, so presence outlives no crash for long.

use sqlx::AssertSqlSafe;

use super::{Result, Session, channel};
use crate::clock::DAY;
use crate::hub::Signal;

impl Session {
    pub async fn renew(&mut self, lease: i64) -> Result<()> {
        let now = self.now();
        let sql = format!(
            "INSERT INTO nodes (id, seen, expires) VALUES ($1, {now}, {now} + $2)
             ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, expires = excluded.expires"
        );
        sqlx::query(AssertSqlSafe(sql)).bind(self.node.0).bind(lease).execute(&mut *self.db).await?;
        if self.postgres {
            // The signal takes the way of other nodes' signals, which it is there to test.
            return self.execute(format!("NOTIFY {}, '{}'", channel(Some(self.node)), Signal::Renewed)).await;
        }
        self.signals.insert((Some(self.node), Signal::Renewed));
        Ok(())
    }

    /// Marks some devices of dead nodes offline, and says whether there were any.
    pub async fn reap(&mut self) -> Result<bool> {
        self.begin(None).await?;
        let now = self.now();
        // It holds no account's lock, so it must not wait for a row. One that it skips is found the next time.
        let skip = if self.postgres { "FOR UPDATE SKIP LOCKED" } else { "" };
        let sql = format!(
            "UPDATE devices SET node = NULL, connection = NULL, last_seen = coalesce(
                 (SELECT seen FROM nodes WHERE nodes.id = devices.node AND seen > devices.last_seen), last_seen)
             WHERE (account, id) IN (
                 SELECT account, id FROM devices WHERE node IN (SELECT id FROM nodes WHERE expires < {now})
                 LIMIT 500 {skip}
             ) RETURNING account"
        );
        let accounts: Vec<String> = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut *self.db).await?;
        accounts.iter().for_each(|account| self.changed(account));
        self.commit().await?;
        Ok(!accounts.is_empty())
    }

    /// A dead node's row stays for a day, in case it was only frozen and registers another device as it wakes.
    pub async fn forget_nodes(&mut self) -> Result<()> {
        let now = self.now();
        self.execute(format!(
            "DELETE FROM nodes WHERE expires < {now} - {DAY} AND NOT EXISTS (SELECT 1 FROM devices WHERE node = nodes.id)"
        ))
        .await
    }

    /// Leases go by the database's clock, so that the nodes' need not agree.
    fn now(&self) -> &'static str {
        if self.postgres {
            "CAST(extract(epoch FROM now()) * 1000 AS BIGINT)"
        } else {
            "CAST(unixepoch('subsec') * 1000 AS BIGINT)"
        }
    }
}
