//! `usage`: the one bill.

use std::path::Path;

use base::money::dollars;
use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::{Format, output};
use crate::records::report::{Logged, Periods, Report, Sum, Used};

const NOTHING: &str = "Nothing was sent in that time.";

#[derive(Args)]
pub struct Command {
    /// How many days, with today
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// List each attempt
    #[arg(long)]
    requests: bool,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn perform(self, home: &Path) -> anyhow::Result<()> {
        let today = Periods::around(Timestamp::now()).day.to_zoned_datetime(TimeZone::system());
        let since = today.saturating_sub(Span::new().days(self.days - 1)).timestamp();
        let report = Report::open(home)?;
        match (self.requests, self.format.json) {
            (true, true) => output::json(&report.attempts(since)?),
            (true, false) => list(&report.attempts(since)?),
            (false, true) => output::json(&report.sums(since)?),
            (false, false) => sum_up(&report.sums(since)?),
        }
    }
}

fn list(attempts: &[Logged]) -> anyhow::Result<()> {
    let rows = attempts.iter().map(|attempt| {
        let [client, account, model, input, cached, output, cost] = cells(&attempt.used);
        let time = attempt.time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string();
        let outcome = attempt.status.map_or(attempt.outcome.clone(), |status| format!("{} {status}", attempt.outcome));
        [attempt.id.to_string(), time, client, account, model, outcome, input, cached, output, cost]
    });
    let heading = ["id", "time", "client", "account", "model", "outcome", "input", "cached", "output", "cost"];
    output::table(heading, rows.collect(), NOTHING)
}

fn sum_up(sums: &[Sum]) -> anyhow::Result<()> {
    let rows = sums.iter().map(|sum| {
        let [client, account, model, input, cached, output, cost] = cells(&sum.used);
        [client, account, model, sum.requests.to_string(), sum.failed.to_string(), input, cached, output, cost]
    });
    let heading = ["client", "account", "model", "requests", "failed", "input", "cached", "output", "cost"];
    output::table(heading, rows.collect(), NOTHING)?;
    if sums.is_empty() {
        return Ok(());
    }
    let about = if sums.iter().any(|sum| sum.used.estimated && sum.used.cost_usd.is_some()) { "about " } else { "" };
    let total = dollars(sums.iter().filter_map(|sum| sum.used.cost_usd).fold(0.0, |total, usd| total + usd));
    let unpriced = match sums.iter().map(|sum| sum.unpriced).sum() {
        0 => String::new(),
        1 => ", and 1 request whose price is unknown".into(),
        count => format!(", and {count} requests whose price is unknown"),
    };
    output::line(format!("In all {about}{total}{unpriced}."))
}

fn cells(used: &Used) -> [String; 7] {
    let about = if used.estimated { "~" } else { "" };
    let cost = used.cost_usd.map_or("unknown".into(), |usd| format!("{about}{}", dollars(usd)));
    let [input, cached, output] =
        [used.input_tokens, used.cached_tokens, used.output_tokens].map(|count| count.to_string());
    [used.client.clone(), used.account.clone(), used.model.clone(), input, cached, output, cost]
}
