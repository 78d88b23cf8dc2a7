//! The registry: an account's devices, which of them are online, and its sign-outs.

use std::sync::Arc;

use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Result, Session, device_id};
use crate::clock::{self, DAY};
use crate::hub::AccountKey;
use crate::protocol::{Code, ConnectionId, Description, Device, DeviceId, Failure};
use crate::token::{Claims, MAX_LIFE};

/// A device that has been offline for this long leaves the registry. Its next hello puts it back.
const FORGET_AFTER: i64 = 180 * DAY;

/// One connection of one device.
pub struct Link {
    pub account: String,
    pub key: AccountKey,
    pub device: DeviceId,
    pub connection: ConnectionId,
    /// When the token of its hello was issued.
    pub issued: i64,
}

/// An account's devices at one moment.
pub struct Roster {
    pub devices: Vec<Device>,
    /// The newest message that the reader had been sent by then.
    pub last_seq: i64,
}

#[derive(Clone, Copy)]
pub struct DeviceLimits {
    pub count: usize,
    /// How long a device must have been offline to give its place to a new one.
    pub stale_after: i64,
}

impl Session {
    pub async fn list(&mut self, claims: Claims) -> Result<Vec<Device>> {
        self.check_signed_in(&claims.account, claims.issued).await?;
        Ok(self.rows(&claims.account).await?.iter().map(device).collect::<sqlx::Result<_>>()?)
    }

    /// It is refused, with the reason, if the connection is no longer the device's own.
    pub async fn roster(&mut self, link: Arc<Link>) -> Result<Roster> {
        let mut roster = Roster { devices: Vec::new(), last_seq: 0 };
        let mut own = None;
        for row in self.rows(&link.account).await? {
            let device = device(&row)?;
            if device.description.id == link.device {
                own = Some(device.connection);
                roster.last_seq = row.try_get("last_seq")?;
            }
            roster.devices.push(device);
        }
        self.check_current(&link, own).await?;
        Ok(roster)
    }

    /// `own` is the connection that the registry has for the link's device, if it has that device.
    pub(super) async fn check_current(&mut self, link: &Link, own: Option<Option<ConnectionId>>) -> Result<()> {
        let failure = match own {
            Some(Some(connection)) if connection == link.connection => return Ok(()),
            Some(Some(_)) => Failure::new(Code::Replaced, "This device has connected again."),
            Some(None) => Failure::new(Code::Unavailable, "The relay took this connection for lost. Connect again."),
            None => Failure::new(Code::Removed, "This device was removed from the account."),
        };
        self.check_signed_in(&link.account, link.issued).await?;
        Err(failure.into())
    }

    pub async fn register(
        &mut self,
        link: Arc<Link>,
        description: Description,
        limits: DeviceLimits,
    ) -> Result<Roster> {
        self.check_signed_in(&link.account, link.issued).await?;
        let now = clock::now();
        let devices = self.rows(&link.account).await?.iter().map(device).collect::<sqlx::Result<Vec<_>>>()?;
        for id in make_room(&devices, link.device, limits, now)? {
            self.delete(&link.account, id).await?;
        }
        sqlx::query(
            "INSERT INTO devices (account, id, name, platform, capabilities, last_seen, node, connection, last_seq, queued)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0, 0)
             ON CONFLICT (account, id) DO UPDATE SET
                 name = $3, platform = $4, capabilities = $5, last_seen = $6, node = $7, connection = $8",
        )
        .bind(&link.account)
        .bind(&link.device.0[..])
        .bind(description.name)
        .bind(description.platform)
        .bind(serde_json::Value::from(description.capabilities).to_string())
        .bind(now)
        .bind(self.node.0)
        .bind(link.connection.0)
        .execute(&mut *self.db)
        .await?;
        self.changed(&link.account);
        self.roster(link).await
    }

    /// Marks the device offline, unless it has connected again.
    pub async fn depart(&mut self, link: Arc<Link>) -> Result<()> {
        let done = sqlx::query(
            "UPDATE devices SET node = NULL, connection = NULL, last_seen = $4
             WHERE account = $1 AND id = $2 AND connection = $3",
        )
        .bind(&link.account)
        .bind(&link.device.0[..])
        .bind(link.connection.0)
        .bind(clock::now())
        .execute(&mut *self.db)
        .await?;
        if done.rows_affected() > 0 {
            self.changed(&link.account);
        }
        Ok(())
    }

    pub async fn remove(&mut self, claims: Claims, device: DeviceId) -> Result<()> {
        self.check_signed_in(&claims.account, claims.issued).await?;
        if self.delete(&claims.account, device).await? { Ok(()) } else { Err(Failure::UNKNOWN_DEVICE.into()) }
    }

    /// Gives the time from which tokens are good again. `iat` has whole seconds, so that is the start of the next.
    pub async fn sign_out(&mut self, claims: Claims) -> Result<i64> {
        self.check_signed_in(&claims.account, claims.issued).await?;
        let now = clock::now();
        let valid_from = (now.max(claims.issued) / 1000 + 1) * 1000;
        sqlx::query(
            "INSERT INTO sign_outs (account, valid_from) VALUES ($1, $2)
             ON CONFLICT (account) DO UPDATE SET valid_from = $2",
        )
        .bind(&claims.account)
        .bind(valid_from)
        .execute(&mut *self.db)
        .await?;
        sqlx::query(
            "UPDATE devices SET node = NULL, connection = NULL, last_seen = $2
             WHERE account = $1 AND connection IS NOT NULL",
        )
        .bind(&claims.account)
        .bind(now)
        .execute(&mut *self.db)
        .await?;
        self.changed(&claims.account);
        Ok(valid_from)
    }

    /// Signs the account out too, and gives the same time.
    pub async fn delete_account(&mut self, claims: Claims) -> Result<i64> {
        let account = claims.account.clone();
        let valid_from = self.sign_out(claims).await?;
        for sql in ["DELETE FROM messages WHERE account = $1", "DELETE FROM devices WHERE account = $1"] {
            sqlx::query(sql).bind(&account).execute(&mut *self.db).await?;
        }
        Ok(valid_from)
    }

    /// Deletes the sign-outs whose tokens have all expired.
    pub async fn forget_sign_outs(&mut self) -> Result<()> {
        let query = sqlx::query("DELETE FROM sign_outs WHERE valid_from < $1").bind(clock::now() - MAX_LIFE);
        query.execute(&mut *self.db).await?;
        Ok(())
    }

    /// Some of the accounts that have a device to forget.
    pub async fn accounts_to_tidy(&mut self) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT account FROM devices WHERE node IS NULL AND last_seen < $1 LIMIT 100");
        Ok(query.bind(clock::now() - FORGET_AFTER).fetch_all(&mut *self.db).await?)
    }

    pub async fn forget_devices(&mut self, account: String) -> Result<()> {
        for row in self.rows(&account).await? {
            let device = device(&row)?;
            if device.last_seen < clock::now() - FORGET_AFTER {
                self.delete(&account, device.description.id).await?;
            }
        }
        Ok(())
    }

    async fn check_signed_in(&mut self, account: &str, issued: i64) -> Result<()> {
        let query = sqlx::query_scalar("SELECT valid_from FROM sign_outs WHERE account = $1").bind(account);
        let valid_from: Option<i64> = query.fetch_optional(&mut *self.db).await?;
        if valid_from.is_some_and(|from| issued < from) { Err(Failure::SIGNED_OUT.into()) } else { Ok(()) }
    }

    async fn rows(&mut self, account: &str) -> sqlx::Result<Vec<AnyRow>> {
        let sql = "SELECT id, name, platform, capabilities, last_seen, connection, last_seq FROM devices
                   WHERE account = $1 ORDER BY id";
        sqlx::query(sql).bind(account).fetch_all(&mut *self.db).await
    }

    /// Says whether there was such a device.
    async fn delete(&mut self, account: &str, device: DeviceId) -> Result<bool> {
        self.trim(account, device, i64::MAX).await?;
        let query = sqlx::query("DELETE FROM devices WHERE account = $1 AND id = $2").bind(account).bind(&device.0[..]);
        let found = query.execute(&mut *self.db).await?.rows_affected() > 0;
        if found {
            self.changed(account);
        }
        Ok(found)
    }
}

/// The devices that must go so that `newcomer` fits: those that have been offline the longest.
fn make_room(devices: &[Device], newcomer: DeviceId, limits: DeviceLimits, now: i64) -> Result<Vec<DeviceId>> {
    if devices.iter().any(|device| device.description.id == newcomer) {
        return Ok(Vec::new());
    }
    let excess = (devices.len() + 1).saturating_sub(limits.count);
    let is_stale = |device: &&Device| !device.online && device.last_seen < now - limits.stale_after;
    let mut stale: Vec<_> = devices.iter().filter(is_stale).collect();
    if stale.len() < excess {
        let message = format!("An account may have {} devices. Remove one on the account's page.", limits.count);
        return Err(Failure { code: Code::TooManyDevices, message: message.into() }.into());
    }
    stale.sort_by_key(|device| device.last_seen);
    Ok(stale.iter().take(excess).map(|device| device.description.id).collect())
}

fn device(row: &AnyRow) -> sqlx::Result<Device> {
    let connection = row.try_get::<Option<i64>, _>("connection")?.map(ConnectionId);
    let capabilities = serde_json::from_str(row.try_get("capabilities")?);
    Ok(Device {
        description: Description {
            id: device_id(row, "id")?,
            name: row.try_get("name")?,
            platform: row.try_get("platform")?,
            capabilities: capabilities.map_err(|error| sqlx::Error::Decode(error.into()))?,
        },
        // Heartbeats are not written down, so that an idle device costs the database nothing.
        last_seen: if connection.is_some() { clock::now() } else { row.try_get("last_seen")? },
        online: connection.is_some(),
        connection,
    })
}
