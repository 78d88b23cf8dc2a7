//! The log of attempts. Each is written before it is sent, at what was reserved for it, and then settled.

use std::sync::Arc;

use model_catalog::Tokens;
use rusqlite::{Connection, params};

use super::{Records, Reservation};

pub struct Attempt<'a> {
    pub client: &'a str,
    pub account: &'a str,
    pub model: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Answered,
    /// The provider answered with an error of this status.
    Refused(u16),
    Unreached,
    Broken,
    /// The client left.
    Cancelled,
}

pub struct Settlement {
    pub outcome: Outcome,
    pub tokens: Tokens,
    /// None if the price is unknown.
    pub cost_usd: Option<f64>,
    /// Whether the provider left any of the tokens unreported.
    pub is_estimated: bool,
}

/// An attempt that is in the log, and not yet settled.
pub struct Ticket {
    pub id: i64,
    pub reservation: Reservation,
}

impl Records {
    pub fn begin(self: &Arc<Self>, attempt: &Attempt<'_>, reservation: Reservation) -> rusqlite::Result<Ticket> {
        let id = self.write(|database| {
            let mut insert = database.prepare_cached(
                "INSERT INTO attempts (at, client, account, model, outcome, cost_usd) VALUES (?, ?, ?, ?, 'open', ?)",
            )?;
            insert.insert(params![
                reservation.at.as_millisecond(),
                attempt.client,
                attempt.account,
                attempt.model,
                reservation.usd
            ])
        })?;
        Ok(Ticket { id, reservation })
    }
}

impl Ticket {
    pub fn settle(self, settlement: &Settlement) {
        let Settlement { outcome, tokens, cost_usd, is_estimated } = settlement;
        let (outcome, status) = match outcome {
            Outcome::Answered => ("answered", None),
            Outcome::Refused(status) => ("refused", Some(status)),
            Outcome::Unreached => ("unreached", None),
            Outcome::Broken => ("broken", None),
            Outcome::Cancelled => ("cancelled", None),
        };
        let [input, cached, output] = [tokens.input, tokens.cached, tokens.output].map(u64::cast_signed);
        let written = self.reservation.records.write(|database| {
            let mut update = database.prepare_cached(
                "UPDATE attempts SET outcome = ?, status = ?, input_tokens = ?, cached_tokens = ?, output_tokens = ?,
                 cost_usd = ?, estimated = ? WHERE id = ?",
            )?;
            update.execute(params![outcome, status, input, cached, output, cost_usd, is_estimated, self.id])
        });
        if let Err(error) = written {
            note!("Attempt {} could not be settled, and stays at what was reserved for it: {error}.", self.id);
        }
        self.reservation.charge(cost_usd.unwrap_or_default());
    }
}

/// What a router that was killed left open may have cost all that was reserved, so that stays its cost.
pub fn mark_interrupted(database: &Connection) -> rusqlite::Result<()> {
    database.execute("UPDATE attempts SET outcome = 'interrupted' WHERE outcome = 'open'", []).map(drop)
}
