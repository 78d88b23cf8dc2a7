//! What the commands print. Names from clients and providers reach a terminal without the power to control it.

use std::io::{self, IsTerminal, Write};

use base::money::{dollars, price};
use base::terminal::{columns, inert};
use serde::Serialize;

use crate::config::Budget;
use crate::records::report::Spending;

/// What a client or an account has spent, and may spend, in dollars.
#[derive(Serialize)]
pub struct Spent {
    today_usd: f64,
    this_month_usd: f64,
    daily_budget_usd: Option<f64>,
    monthly_budget_usd: Option<f64>,
}

pub fn line(text: impl AsRef<str>) -> anyhow::Result<()> {
    write(&format!("{}\n", inert(text.as_ref())))
}

pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    write(&format!("{}\n", serde_json::to_string_pretty(value)?))
}

/// It has a heading at a terminal, where `empty` stands in for a table without rows.
pub fn table<const N: usize>(heading: [&str; N], rows: Vec<[String; N]>, empty: &str) -> anyhow::Result<()> {
    match (io::stdout().is_terminal(), rows.is_empty()) {
        (true, true) => line(empty),
        (is_terminal, _) => {
            write(&inert(&columns(is_terminal.then(|| heading.map(str::to_uppercase)).into_iter().chain(rows))))
        }
    }
}

fn write(text: &str) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        // Whoever read the output has had enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

impl Spent {
    pub fn of<'a>(spending: impl Iterator<Item = &'a Spending>, budget: Budget) -> Self {
        let mut spent = Self {
            today_usd: 0.0,
            this_month_usd: 0.0,
            daily_budget_usd: budget.daily,
            monthly_budget_usd: budget.monthly,
        };
        for Spending { today, this_month, .. } in spending {
            spent.today_usd += today;
            spent.this_month_usd += this_month;
        }
        spent
    }

    pub fn today(&self) -> String {
        out_of(self.today_usd, self.daily_budget_usd)
    }

    pub fn this_month(&self) -> String {
        out_of(self.this_month_usd, self.monthly_budget_usd)
    }
}

fn out_of(usd: f64, budget: Option<f64>) -> String {
    budget.map_or(dollars(usd), |budget| format!("{} of {}", dollars(usd), price(budget)))
}
