//! What is remembered of conversations: the account that each is on, and the reasoning behind its calls. Reasoning is
//! sealed with a key that comes from the call's id, which is not stored, so only who holds the conversation can read it.

use std::time::Duration;

use jiff::Timestamp;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use rusqlite::{Connection, OptionalExtension, params};

use super::Records;
use crate::digest::{self, Digest};

const KEPT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const MOST_REASONING_BYTES: i64 = 256 << 20;
/// A conversation that stays where it is costs a write only this often, in milliseconds.
const RENEWAL: i64 = 60 * 60 * 1000;
/// Requests wait while rows are deleted, so few go at a time.
const BATCH: usize = 64;

/// Names one reply's reasoning, and opens it.
#[derive(Clone, Copy)]
pub struct CallKey(pub Digest);

impl CallKey {
    fn row(self) -> Digest {
        digest::of_parts(&[b"row", &self.0])
    }

    fn cipher(self) -> LessSafeKey {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &digest::of_parts(&[b"cipher", &self.0]));
        LessSafeKey::new(key.expect("the key has the cipher's length"))
    }
}

/// A request can do without any of this, so a failure is only reported.
fn reported<T>(result: rusqlite::Result<T>) -> Option<T> {
    result.inspect_err(|error| note!("The records of conversations failed: {error}.")).ok()
}

impl Records {
    /// What was noted of a conversation, such as the target that last answered it.
    pub fn noted(&self, conversation: &Digest) -> Option<String> {
        let database = self.database.lock();
        let mut select = reported(database.prepare_cached("SELECT note FROM conversations WHERE key = ?"))?;
        reported(select.query_row([conversation], |row| row.get(0)).optional())?
    }

    pub fn note(&self, conversation: &Digest, note: &str) {
        reported(self.write(|database| {
            let mut upsert = database.prepare_cached(
                "INSERT INTO conversations VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET note = ?2, at = ?3 WHERE note != ?2 OR at < ?3 - ?4",
            )?;
            upsert.execute(params![conversation, note, Timestamp::now().as_millisecond(), RENEWAL])
        }));
    }

    pub fn remember(&self, key: CallKey, mut reasoning: Vec<u8>) {
        let nonce = digest::random::<NONCE_LEN>();
        let sealed =
            key.cipher().seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut reasoning);
        sealed.expect("a reply is shorter than the cipher's limit");
        reasoning.extend(nonce);
        reported(self.write(|database| {
            let mut insert = database.prepare_cached("INSERT OR REPLACE INTO reasoning VALUES (?, ?, ?)")?;
            insert.execute(params![key.row(), Timestamp::now().as_millisecond(), reasoning])
        }));
    }

    pub fn recall(&self, key: CallKey) -> Option<Vec<u8>> {
        let database = self.database.lock();
        let mut select = reported(database.prepare_cached("SELECT sealed FROM reasoning WHERE key = ?"))?;
        let mut sealed: Vec<u8> = reported(select.query_row([key.row()], |row| row.get(0)).optional())??;
        let (text, nonce) = sealed.split_last_chunk_mut()?;
        Some(key.cipher().open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), text).ok()?.to_vec())
    }

    /// Deletes what is too old or too much. The searching is done on `reading`, which keeps no request waiting.
    pub(super) fn prune(&self, reading: &Connection) -> rusqlite::Result<()> {
        let oldest = Timestamp::now().as_millisecond() - KEPT.as_millis() as i64;
        let stale_reasoning = format!(
            "SELECT key FROM (SELECT key, at, sum(length(sealed)) OVER (ORDER BY rowid DESC) AS newer FROM reasoning)
             WHERE at < ? OR newer > {MOST_REASONING_BYTES}"
        );
        for (table, stale) in
            [("conversations", "SELECT key FROM conversations WHERE at < ?"), ("reasoning", &stale_reasoning)]
        {
            let keys: Vec<Digest> =
                reading.prepare(stale)?.query_map([oldest], |row| row.get(0))?.collect::<Result<_, _>>()?;
            for batch in keys.chunks(BATCH) {
                self.write(|database| {
                    let mut delete = database.prepare(&format!("DELETE FROM {table} WHERE key = ?"))?;
                    batch.iter().try_for_each(|key| delete.execute([key]).map(drop))
                })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_old_is_pruned_and_the_rest_stays() {
        let home = tempfile::tempdir().unwrap();
        base::files::private_folder(&base::router::folder(home.path())).unwrap();
        let records = Records::open(home.path()).unwrap();
        let add = |name: u8| {
            records.note(&[name; 32], "a:m");
            records.remember(CallKey([name; 32]), vec![name]);
        };
        add(1);
        records.database.lock().execute_batch("UPDATE conversations SET at = 0; UPDATE reasoning SET at = 0").unwrap();
        add(2);
        records.prune(&Connection::open(crate::records::path(home.path())).unwrap()).unwrap();
        let kept = |name: u8| (records.noted(&[name; 32]), records.recall(CallKey([name; 32])));
        assert_eq!([kept(1), kept(2)], [(None, None), (Some("a:m".into()), Some(vec![2]))]);
    }
}
