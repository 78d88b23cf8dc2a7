//! Keeps spending within budgets. An attempt holds the most that it can cost until it is settled, so that what is spent
//! and what is held together never pass a limit.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base::money::{dollars, price};
use hyper::StatusCode;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Records;
use super::report::Periods;
use crate::config::Budget;
use crate::failure::Failure;

const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// An output limit that few replies reach. A lower one is not imposed while waiting could bring more.
const AMPLE_OUTPUT: u64 = 16_384;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Payer {
    Client(String),
    Account(String),
}

/// The most that an attempt can cost, in dollars, by its output limit.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    pub input_usd: f64,
    pub usd_per_token: f64,
    /// The limit that it wants.
    pub most_tokens: u64,
    /// The range of the lower limits that it can take.
    pub most_lowered_tokens: u64,
    pub least_tokens: u64,
}

/// Money that is set aside, until this is charged or dropped.
pub struct Reservation {
    /// The output limit that it covers, if a budget applies.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
    pub(super) at: Timestamp,
    pub(super) records: Arc<Records>,
    payers: [Payer; 2],
}

pub struct Budgets {
    tallies: Mutex<Tallies>,
    released: Notify,
}

struct Tallies {
    periods: Periods,
    by_payer: HashMap<Payer, Tally>,
    reservations_ended: u64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    today: f64,
    this_month: f64,
    held: f64,
    reservations: u32,
}

/// What one budget has left.
struct Room<'a> {
    payer: &'a Payer,
    period: &'static str,
    limit: f64,
    unspent: f64,
    held: f64,
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Tokens(u64),
    Wait,
    Spent,
}

impl Budgets {
    pub fn load(database: &Connection) -> anyhow::Result<Self> {
        let periods = Periods::around(Timestamp::now());
        let mut by_payer = HashMap::<Payer, Tally>::new();
        for spent in super::report::spending(database, periods)? {
            for payer in [Payer::Client(spent.client), Payer::Account(spent.account)] {
                let tally = by_payer.entry(payer).or_default();
                tally.today += spent.today;
                tally.this_month += spent.this_month;
            }
        }
        Ok(Self { tallies: Mutex::new(Tallies { periods, by_payer, reservations_ended: 0 }), released: Notify::new() })
    }
}

impl Records {
    /// There is a `quote` whenever either payer has a budget.
    pub async fn reserve(
        self: &Arc<Self>,
        payers: [(Payer, Budget); 2],
        quote: Option<Quote>,
        arrived: Instant,
    ) -> Result<Reservation, Failure> {
        let deadline = arrived + LONGEST_WAIT;
        loop {
            let released = self.budgets.released.notified();
            let waiting = match self.try_reserve(&payers, quote) {
                Err(failure) if failure.retry_after.is_some() => failure,
                decided => return decided,
            };
            if tokio::time::timeout_at(deadline, released).await.is_err() {
                return Err(waiting);
            }
        }
    }

    fn try_reserve(
        self: &Arc<Self>,
        payers: &[(Payer, Budget); 2],
        quote: Option<Quote>,
    ) -> Result<Reservation, Failure> {
        let at = Timestamp::now();
        let mut tallies = self.budgets.tallies.lock();
        tallies.move_to(at);
        let mut tokens = None;
        if let Some(quote) = quote {
            let rooms = payers.iter().flat_map(|(payer, budget)| tallies.rooms(payer, *budget));
            let mut waiting = None;
            for room in rooms {
                match quote.judge(&room) {
                    Verdict::Tokens(allowed) => tokens = Some(allowed.min(tokens.unwrap_or(allowed))),
                    Verdict::Wait => waiting = Some(room.held_failure()),
                    Verdict::Spent => return Err(room.spent_failure(&quote)),
                }
            }
            waiting.map_or(Ok(()), Err)?;
        }
        let usd = quote.zip(tokens).map(|(quote, tokens)| quote.usd(tokens));
        let payers = payers.clone().map(|(payer, _)| payer);
        for payer in &payers {
            let tally = tallies.by_payer.entry(payer.clone()).or_default();
            tally.held += usd.unwrap_or_default();
            tally.reservations += 1;
        }
        Ok(Reservation { tokens, usd, at, records: self.clone(), payers })
    }

    pub fn attempts_ended(&self) -> u64 {
        self.budgets.tallies.lock().reservations_ended
    }

    /// The attempts that are under way.
    pub fn open_attempts(&self) -> u32 {
        let tallies = self.budgets.tallies.lock();
        tallies
            .by_payer
            .iter()
            .filter(|(payer, _)| matches!(payer, Payer::Client(_)))
            .map(|(_, it)| it.reservations)
            .sum()
    }
}

impl Reservation {
    /// An attempt counts for the day on which it began.
    pub(super) fn charge(self, usd: f64) {
        let mut tallies = self.records.budgets.tallies.lock();
        let Periods { day, month, .. } = tallies.periods;
        for payer in &self.payers {
            let tally = tallies.by_payer.entry(payer.clone()).or_default();
            tally.today += if self.at >= day { usd } else { 0.0 };
            tally.this_month += if self.at >= month { usd } else { 0.0 };
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut tallies = self.records.budgets.tallies.lock();
        for payer in &self.payers {
            let Some(tally) = tallies.by_payer.get_mut(payer) else { continue };
            tally.reservations -= 1;
            // Rounding must leave nothing behind that a request would wait for.
            tally.held = if tally.reservations == 0 { 0.0 } else { tally.held - self.usd.unwrap_or_default() };
        }
        tallies.reservations_ended += 1;
        self.records.budgets.released.notify_waiters();
    }
}

impl Tallies {
    /// A clock that is set back gives no new day.
    fn move_to(&mut self, now: Timestamp) {
        if now < self.periods.next_day {
            return;
        }
        let before = std::mem::replace(&mut self.periods, Periods::around(now));
        for tally in self.by_payer.values_mut() {
            tally.today = 0.0;
            if self.periods.month > before.month {
                tally.this_month = 0.0;
            }
        }
    }

    fn rooms<'a>(&self, payer: &'a Payer, budget: Budget) -> impl Iterator<Item = Room<'a>> + use<'a> {
        let Tally { today, this_month, held, .. } = self.by_payer.get(payer).copied().unwrap_or_default();
        let periods = [("daily", budget.daily, today), ("monthly", budget.monthly, this_month)];
        periods.into_iter().filter_map(move |(period, limit, spent)| {
            limit.map(|limit| Room { payer, period, limit, unspent: (limit - spent).max(0.0), held })
        })
    }
}

impl Quote {
    fn usd(&self, tokens: u64) -> f64 {
        self.input_usd + self.usd_per_token * tokens as f64
    }

    /// The highest output limit that so much money covers.
    fn tokens_for(&self, usd: f64) -> u64 {
        if self.usd(self.most_tokens) <= usd.max(0.0) {
            return self.most_tokens;
        }
        ((usd - self.input_usd) / self.usd_per_token) as u64
    }

    fn judge(&self, room: &Room<'_>) -> Verdict {
        let (now, at_best) = (self.tokens_for(room.unspent - room.held), self.tokens_for(room.unspent));
        if at_best < self.least_tokens {
            Verdict::Spent
        } else if now == self.most_tokens {
            Verdict::Tokens(now)
        } else if now >= at_best.min(AMPLE_OUTPUT).min(self.most_lowered_tokens).max(self.least_tokens) {
            // Half is left for the next request.
            Verdict::Tokens(now.min(AMPLE_OUTPUT.max(now / 2)).min(self.most_lowered_tokens).max(self.least_tokens))
        } else {
            Verdict::Wait
        }
    }
}

impl Room<'_> {
    fn name(&self) -> String {
        let (kind, name) = match self.payer {
            Payer::Client(name) => ("client", name),
            Payer::Account(name) => ("account", name),
        };
        format!("The {} budget of {} for the {kind} \"{name}\"", self.period, price(self.limit))
    }

    fn spent_failure(&self, quote: &Quote) -> Failure {
        let left = dollars(self.unspent);
        let needed = dollars(quote.usd(quote.least_tokens));
        let name = self.name();
        let period = self.period;
        let message = format!(
            "{name} has {left} left, and this request could cost {needed}. Raise {period}_budget_usd in router.toml, \
             or wait until the budget starts anew."
        );
        Failure::new(StatusCode::PAYMENT_REQUIRED, "insufficient_quota", message)
    }

    fn held_failure(&self) -> Failure {
        let message = format!("{} is held by requests under way. Try again when they have ended.", self.name());
        let failure = Failure::new(StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded", message);
        Failure { retry_after: Some(Duration::from_secs(5)), ..failure }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_new_day_and_a_new_month_each_start_their_own_budget_anew() {
        let payer = Payer::Client("a".into());
        let at = |time: &str| time.parse::<Timestamp>().unwrap();
        let by_payer = HashMap::from([(payer.clone(), Tally { today: 1.0, this_month: 3.0, ..Tally::default() })]);
        let mut tallies =
            Tallies { periods: Periods::around(at("2026-03-10T12:00Z")), by_payer, reservations_ended: 0 };
        let mut spent = |time: &str| {
            tallies.move_to(at(time));
            (tallies.by_payer[&payer].today, tallies.by_payer[&payer].this_month)
        };
        assert_eq!(spent("2026-02-10T12:00Z"), (1.0, 3.0));
        assert_eq!(spent("2026-03-12T12:00Z"), (0.0, 3.0));
        assert_eq!(spent("2026-04-02T12:00Z"), (0.0, 0.0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_granted_fits_and_nobody_waits_for_nothing(
            (input_usd, usd_per_token) in (prop_oneof![Just(0.0), 0.0..2.0], prop_oneof![Just(0.0), 0.0..1e-3]),
            most_tokens in 1..200_000u64,
            (unspent, held) in (0.0..10.0, prop_oneof![Just(0.0), 0.0..10.0]),
        ) {
            let quote = Quote { input_usd, usd_per_token, most_tokens, most_lowered_tokens: 32_000, least_tokens: most_tokens.min(256) };
            let payer = Payer::Client("a".into());
            match quote.judge(&Room { payer: &payer, period: "daily", limit: 10.0, unspent, held }) {
                Verdict::Tokens(tokens) => {
                    prop_assert!((quote.least_tokens..=most_tokens).contains(&tokens));
                    prop_assert!(quote.usd(tokens) <= f64::max(unspent - held, 0.0) + 1e-12);
                }
                Verdict::Wait => prop_assert!(held > 0.0),
                Verdict::Spent => prop_assert!(quote.usd(quote.least_tokens) > unspent),
            }
        }
    }
}
