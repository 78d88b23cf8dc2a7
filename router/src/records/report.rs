//! Reads the log of attempts, whether or not a router runs.

use std::path::Path;

use anyhow::Context;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use rusqlite::{Connection, OpenFlags, Row};
use serde::Serialize;

/// When a day and its month began, in the computer's time zone, and when the day ends.
#[derive(Clone, Copy)]
pub struct Periods {
    pub day: Timestamp,
    pub month: Timestamp,
    pub next_day: Timestamp,
}

/// In dollars.
pub struct Spending {
    pub client: String,
    pub account: String,
    pub today: f64,
    pub this_month: f64,
}

#[derive(Serialize)]
pub struct Used {
    pub client: String,
    pub account: String,
    pub model: String,
    pub input_tokens: i64,
    pub cached_tokens: i64,
    pub output_tokens: i64,
    /// None if no price is known.
    pub cost_usd: Option<f64>,
    /// Whether any of it is the router's estimate, or only reserved.
    pub estimated: bool,
}

#[derive(Serialize)]
pub struct Sum {
    #[serde(flatten)]
    pub used: Used,
    pub requests: i64,
    /// Those of the requests that were not answered.
    pub failed: i64,
    /// Those of the requests that the cost leaves out, as their price is unknown.
    pub unpriced: i64,
}

#[derive(Serialize)]
pub struct Logged {
    pub id: i64,
    pub time: Timestamp,
    #[serde(flatten)]
    pub used: Used,
    pub outcome: String,
    pub status: Option<u16>,
}

/// The records of a home, in which there may be none yet.
pub struct Report(Option<Connection>);

impl Periods {
    pub fn around(time: Timestamp) -> Self {
        let date = time.to_zoned_datetime(TimeZone::system()).date();
        let start = |date: jiff::civil::Date| {
            date.to_zoned_datetime(TimeZone::system()).map_or(time, |start| start.timestamp())
        };
        Self { day: start(date), month: start(date.first_of_month()), next_day: start(date.saturating_add(1.day())) }
    }
}

impl Report {
    pub fn open(home: &Path) -> anyhow::Result<Self> {
        let path = super::path(home);
        let open = || {
            if !path.try_exists()? {
                return Ok(None);
            }
            // After a crash, even a reader has to rebuild the log's index.
            let database = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            super::check_version(&database)?;
            anyhow::Ok((super::version(&database)? > 0).then_some(database))
        };
        open().map(Self).with_context(|| format!("{} cannot be read", path.display()))
    }

    pub fn spending(&self) -> rusqlite::Result<Vec<Spending>> {
        self.0.as_ref().map_or(Ok(Vec::new()), |database| spending(database, Periods::around(Timestamp::now())))
    }

    pub fn sums(&self, since: Timestamp) -> rusqlite::Result<Vec<Sum>> {
        let query = "SELECT client, account, model, sum(input_tokens), sum(cached_tokens), sum(output_tokens),
            CASE WHEN count(cost_usd) = count(*) OR sum(cost_usd) > 0 THEN sum(cost_usd) END, max(estimated),
            count(*), sum(outcome NOT IN ('answered', 'open')), sum(cost_usd IS NULL)
            FROM attempts WHERE at >= ? GROUP BY client, account, model ORDER BY client, account, model";
        self.rows(query, since, |row| {
            Ok(Sum { used: used(row)?, requests: row.get(8)?, failed: row.get(9)?, unpriced: row.get(10)? })
        })
    }

    pub fn attempts(&self, since: Timestamp) -> rusqlite::Result<Vec<Logged>> {
        let query = "SELECT client, account, model, input_tokens, cached_tokens, output_tokens, cost_usd, estimated,
            id, at, outcome, status FROM attempts WHERE at >= ? ORDER BY id";
        self.rows(query, since, |row| {
            let time = Timestamp::from_millisecond(row.get(9)?).unwrap_or_default();
            Ok(Logged { used: used(row)?, id: row.get(8)?, time, outcome: row.get(10)?, status: row.get(11)? })
        })
    }

    fn rows<T>(
        &self,
        query: &str,
        since: Timestamp,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let Some(database) = &self.0 else { return Ok(Vec::new()) };
        database.prepare(query)?.query_map([since.as_millisecond()], read)?.collect()
    }
}

pub(super) fn spending(database: &Connection, periods: Periods) -> rusqlite::Result<Vec<Spending>> {
    let mut select = database.prepare(
        "SELECT client, account, total(cost_usd) FILTER (WHERE at >= ?), total(cost_usd)
         FROM attempts WHERE at >= ? AND outcome != 'open' GROUP BY client, account",
    )?;
    let read = |row: &Row<'_>| {
        Ok(Spending { client: row.get(0)?, account: row.get(1)?, today: row.get(2)?, this_month: row.get(3)? })
    };
    select.query_map([periods.day.as_millisecond(), periods.month.as_millisecond()], read)?.collect()
}

fn used(row: &Row<'_>) -> rusqlite::Result<Used> {
    Ok(Used {
        client: row.get(0)?,
        account: row.get(1)?,
        model: row.get(2)?,
        input_tokens: row.get(3)?,
        cached_tokens: row.get(4)?,
        output_tokens: row.get(5)?,
        cost_usd: row.get(6)?,
        estimated: row.get(7)?,
    })
}
