//! Adds up what the stored sessions have spent, by day, model and project.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use harness_api::{Failure, GetUsage, UsageReport, UsageRow};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use session_store::record::Usage;

use super::Caller;
use crate::host::wire;
use crate::io::failure::{invalid, storage};

const USUAL_DAYS: u32 = 30;
const MOST_DAYS: u32 = 3660;

type Sums = BTreeMap<String, Usage>;

pub async fn get(caller: &Caller, params: GetUsage) -> Result<UsageReport, Failure> {
    let count = params.days.unwrap_or(USUAL_DAYS);
    if !(1..=MOST_DAYS).contains(&count) {
        return Err(invalid(format!("The period must be 1 to {MOST_DAYS} days.")));
    }
    let zone = time_zone(caller, params.time_zone.as_deref())?;
    let day_of = |time: Timestamp| zone.to_datetime(time).date();
    let first = day_of(Timestamp::now()).saturating_sub(i64::from(count - 1).days());
    let start = first
        .to_zoned_datetime(zone.clone())
        .map_err(|error| invalid(format!("The period cannot be used: {error}.")))?;
    let since = start.timestamp().as_millisecond().try_into().unwrap_or_default();

    let mut days: Sums =
        first.series(1.day()).take(count as usize).map(|day| (day.to_string(), Usage::default())).collect();
    let mut total = Usage::default();
    let mut models = Sums::new();
    let mut projects = Sums::new();
    let spending = caller.services.store.spending(since).map_err(storage)?;
    for (project, slots) in spending.into_iter().filter(|(project, _)| caller.may_see(project)) {
        let project = wire::path(&project);
        for slot in slots.into_iter().filter(|_| params.project.as_ref().is_none_or(|wanted| *wanted == project)) {
            let time = slot.time.try_into().ok().and_then(|time| Timestamp::from_millisecond(time).ok());
            // A record from a clock that ran ahead lies outside the period.
            let Some(day) = time.and_then(|time| days.get_mut(&day_of(time).to_string())) else { continue };
            let model = if slot.origin.is_empty() { "an unnamed model".into() } else { slot.origin };
            for sum in [day, &mut total, models.entry(model).or_default(), projects.entry(project.clone()).or_default()]
            {
                *sum += slot.usage;
            }
        }
    }
    Ok(UsageReport {
        total: wire::usage(total),
        days: days.into_iter().map(row).collect(),
        models: most_costly_first(models),
        projects: most_costly_first(projects),
    })
}

fn time_zone(caller: &Caller, named: Option<&str>) -> Result<TimeZone, Failure> {
    let Some(name) = named else {
        let of_client =
            caller.env.get("TZ").and_then(|name| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok());
        return Ok(of_client.unwrap_or_else(TimeZone::system));
    };
    TimeZone::get(name)
        .map_err(|_| invalid(format!("There is no time zone \"{name:.80}\". Name one like Europe/Berlin.")))
}

fn most_costly_first(sums: Sums) -> Vec<UsageRow> {
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, usage)| Reverse((usage.cost_nano_usd, usage.input_tokens)));
    sums.into_iter().map(row).collect()
}

fn row((name, usage): (String, Usage)) -> UsageRow {
    UsageRow { name, usage: wire::usage(usage) }
}
