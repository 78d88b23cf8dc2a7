//! The log: each device's queue of messages, from when they are sent until they are acknowledged or too old.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Row};

use super::{Link, NodeId, Result, Session, device_id};
use crate::clock;
use crate::hub::Signal;
use crate::protocol::{Code, ConnectionId, DeviceId, Envelope, Failure, MAX_PAYLOAD, OVERHEAD};

/// A page is all of the log that is in memory for one reader.
const PAGE_SIZE: i64 = 256 * 1024;
const PAGE_ROWS: i64 = 256;
/// The numbers of rows that one statement inserts. Few, since each is prepared once for each connection.
const INSERTS: [usize; 3] = [32, 4, 1];

/// What a device has sent since its last write.
#[derive(Default)]
pub struct Batch {
    pub envelopes: Vec<Envelope>,
    pub ack: Option<i64>,
}

#[derive(Clone, Copy)]
pub struct QueueLimits {
    pub device: i64,
    pub account: i64,
    pub log: i64,
    /// What the whole log holds already.
    pub log_size: i64,
}

pub struct Page {
    pub messages: Vec<Stored>,
    /// Whether more may follow at once.
    pub full: bool,
}

pub struct Stored {
    pub seq: i64,
    pub sender: DeviceId,
    pub connection: ConnectionId,
    pub payload: Vec<u8>,
}

struct Queue {
    device: DeviceId,
    node: Option<NodeId>,
    connection: Option<ConnectionId>,
    last_seq: i64,
    size: i64,
    grown: bool,
}

/// Finds the envelope a place in its recipient's queue, and gives its sequence number.
fn admit(queues: &mut [Queue], envelope: &Envelope, limits: QueueLimits) -> std::result::Result<i64, Failure> {
    let total = queues.iter().map(|queue| queue.size).sum::<i64>() + envelope.size();
    let queue = queues.iter_mut().find(|queue| queue.device == envelope.to).ok_or(Failure::UNKNOWN_DEVICE)?;
    let size = queue.size + envelope.size();
    // What waits for devices that are gone must not silence those that are there.
    let reserved = queue.connection.is_some() && size <= limits.device / 4;
    if size > limits.device {
        return Err(Failure::new(Code::QueueFull, "Too much waits for that device. Try again once it has caught up."));
    }
    if total > limits.account && !reserved {
        return Err(Failure::new(
            Code::QueueFull,
            "Too much waits for the account's devices. Remove any that are gone.",
        ));
    }
    if limits.log_size >= if reserved { limits.log } else { limits.log / 4 * 3 } {
        return Err(Failure::new(
            Code::QueueFull,
            "The relay's storage is full. Try again later, or tell whoever runs it.",
        ));
    }
    queue.size = size;
    queue.last_seq += 1;
    queue.grown = true;
    Ok(queue.last_seq)
}

impl Session {
    /// Gives, for each envelope, why it was refused if it was. A connection that has been replaced, removed or signed
    /// out writes nothing, even if it has not heard of that yet.
    pub async fn append(&mut self, link: Arc<Link>, batch: Batch, limits: QueueLimits) -> Result<Vec<Option<Failure>>> {
        if let Some(seq) = batch.ack {
            self.trim(&link.account, link.device, seq).await?;
        }
        if batch.envelopes.is_empty() {
            return Ok(Vec::new());
        }
        let mut queues = self.queues(&link.account).await?;
        let own = queues.iter().find(|queue| queue.device == link.device).map(|queue| queue.connection);
        self.check_current(&link, own).await?;
        let mut taken = Vec::new();
        let mut refusals = Vec::new();
        for envelope in &batch.envelopes {
            let admitted = admit(&mut queues, envelope, limits);
            if let Ok(seq) = admitted {
                taken.push((seq, envelope));
            }
            refusals.push(admitted.err());
        }
        let mut rest = &taken[..];
        for count in INSERTS {
            while let Some((rows, after)) = rest.split_at_checked(count) {
                self.insert(&link, rows).await?;
                rest = after;
            }
        }
        for queue in queues.iter().filter(|queue| queue.grown) {
            sqlx::query("UPDATE devices SET last_seq = $3, queued = $4 WHERE account = $1 AND id = $2")
                .bind(&link.account)
                .bind(&queue.device.0[..])
                .bind(queue.last_seq)
                .bind(queue.size)
                .execute(&mut *self.db)
                .await?;
            if queue.node.is_some() {
                self.signals.insert((queue.node, Signal::Mail(link.key, queue.device)));
            }
        }
        Ok(refusals)
    }

    /// The next messages for a device.
    pub async fn page(&mut self, link: Arc<Link>, after: i64) -> Result<Page> {
        let rows = sqlx::query(
            "SELECT seq, sender, connection, payload FROM messages
             WHERE account = $1 AND recipient = $2 AND seq > $3 AND seq <= (
                 SELECT max(seq) FROM (
                     SELECT seq, sum(size) OVER (ORDER BY seq) AS total FROM (
                         SELECT seq, size FROM messages WHERE account = $1 AND recipient = $2 AND seq > $3
                         ORDER BY seq LIMIT $4
                     ) AS sizes
                 ) AS totals WHERE total <= $5
             ) ORDER BY seq",
        )
        .bind(&link.account)
        .bind(&link.device.0[..])
        .bind(after)
        .bind(PAGE_ROWS)
        .bind(PAGE_SIZE)
        .fetch_all(&mut *self.db)
        .await?;
        let mut messages = Vec::new();
        for row in rows {
            messages.push(Stored {
                seq: row.try_get("seq")?,
                sender: device_id(&row, "sender")?,
                connection: ConnectionId(row.try_get("connection")?),
                payload: row.try_get("payload")?,
            });
        }
        let size: i64 = messages.iter().map(|message| message.payload.len() as i64 + OVERHEAD).sum();
        let full = messages.len() as i64 == PAGE_ROWS || size + MAX_PAYLOAD as i64 + OVERHEAD > PAGE_SIZE;
        Ok(Page { messages, full })
    }

    pub async fn log_size(&mut self) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT CAST(coalesce(sum(queued), 0) AS BIGINT) FROM devices");
        Ok(query.fetch_one(&mut *self.db).await?)
    }

    /// Some of the queues that hold messages from before `time`.
    pub async fn overdue(&mut self, time: i64) -> Result<Vec<(String, DeviceId)>> {
        let sql = "SELECT DISTINCT account, recipient FROM (
                       SELECT account, recipient FROM messages WHERE stored < $1 ORDER BY stored LIMIT 1000
                   ) AS old";
        let rows = sqlx::query(sql).bind(time).fetch_all(&mut *self.db).await?;
        rows.iter().map(|row| Ok((row.try_get("account")?, device_id(row, "recipient")?))).collect()
    }

    /// Deletes a queue's messages from before `time`, and counts them.
    pub async fn expire(&mut self, account: String, device: DeviceId, time: i64) -> Result<usize> {
        let sql = "SELECT coalesce(max(seq), 0) FROM messages WHERE account = $1 AND recipient = $2 AND stored < $3";
        let query = sqlx::query_scalar(sql).bind(&account).bind(&device.0[..]).bind(time);
        let seq = query.fetch_one(&mut *self.db).await?;
        self.trim(&account, device, seq).await
    }

    /// Deletes a queue's messages up to `seq`, and counts them.
    pub(super) async fn trim(&mut self, account: &str, device: DeviceId, seq: i64) -> Result<usize> {
        let sql = "DELETE FROM messages WHERE account = $1 AND recipient = $2 AND seq <= $3 RETURNING size";
        let query = sqlx::query_scalar(sql).bind(account).bind(&device.0[..]).bind(seq);
        let sizes: Vec<i64> = query.fetch_all(&mut *self.db).await?;
        if !sizes.is_empty() {
            sqlx::query("UPDATE devices SET queued = queued - $3 WHERE account = $1 AND id = $2")
                .bind(account)
                .bind(&device.0[..])
                .bind(sizes.iter().sum::<i64>())
                .execute(&mut *self.db)
                .await?;
        }
        Ok(sizes.len())
    }

    async fn queues(&mut self, account: &str) -> Result<Vec<Queue>> {
        let query = sqlx::query("SELECT id, node, connection, last_seq, queued FROM devices WHERE account = $1");
        let mut queues = Vec::new();
        for row in query.bind(account).fetch_all(&mut *self.db).await? {
            queues.push(Queue {
                device: device_id(&row, "id")?,
                node: row.try_get::<Option<i64>, _>("node")?.map(NodeId),
                connection: row.try_get::<Option<i64>, _>("connection")?.map(ConnectionId),
                last_seq: row.try_get("last_seq")?,
                size: row.try_get("queued")?,
                grown: false,
            });
        }
        Ok(queues)
    }

    async fn insert(&mut self, link: &Link, rows: &[(i64, &Envelope)]) -> Result<()> {
        let values = |first| format!("($1, $2, $3, $4, ${first}, ${}, ${}, ${})", first + 1, first + 2, first + 3);
        let sql = format!(
            "INSERT INTO messages (account, sender, connection, stored, recipient, seq, size, payload) VALUES {}",
            (0..rows.len()).map(|row| values(5 + 4 * row)).collect::<Vec<_>>().join(", ")
        );
        let mut query = sqlx::query(AssertSqlSafe(sql))
            .bind(&link.account)
            .bind(&link.device.0[..])
            .bind(link.connection.0)
            .bind(clock::now());
        for (seq, envelope) in rows {
            query = query.bind(&envelope.to.0[..]).bind(seq).bind(envelope.size()).bind(&envelope.payload[..]);
        }
        query.execute(&mut *self.db).await?;
        Ok(())
    }
}
