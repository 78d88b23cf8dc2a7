//! The command line.

mod accounts;
mod clients;
mod login;
mod output;
mod status;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;

use base::config::Edit;
use clap::{Args, Parser, Subcommand};
use harness_api::Locations;
use serde_json::{Value, json};
use system::environment::Environment;

use crate::config::ConfigFile;

/// One local proxy for every provider account
#[derive(Parser)]
#[command(name = "horonrouter", version)]
pub struct Arguments {
    /// The config, in place of router.toml in Horon's home
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the router until it is stopped
    Serve,
    /// Show where the router listens, and which accounts rest
    Status(Format),
    /// Stop the router, once its open replies have ended
    Stop,
    /// Manage the accounts at providers
    #[command(subcommand)]
    Accounts(accounts::Command),
    /// Manage the tools that may call, and their tokens
    #[command(subcommand)]
    Clients(clients::Command),
    /// Show what was used, and what it cost
    Usage(usage::Command),
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Budgets {
    /// The most that it may spend in a day, in dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    daily_budget_usd: Option<f64>,
    /// The same for a calendar month
    #[arg(long, value_name = "USD", value_parser = dollars)]
    monthly_budget_usd: Option<f64>,
}

impl Arguments {
    pub async fn perform(self) -> anyhow::Result<ExitCode> {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let env = Environment::from_iter(variables);
        let home = Locations::find(|name| env.get(name).map(str::to_owned))?.home;
        let file = ConfigFile::new(home, self.config.map(std::path::absolute).transpose()?);
        match self.command {
            Command::Serve => crate::server::serve(file, env).await?,
            Command::Status(format) => return status::show(&file.home, format).await,
            Command::Stop => status::stop(&file.home).await?,
            Command::Accounts(command) => command.perform(&file, env).await?,
            Command::Clients(command) => command.perform(&file)?,
            Command::Usage(command) => command.perform(&file.home)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Budgets {
    fn fields(&self) -> [(&'static str, Value); 2] {
        [("daily_budget_usd", json!(self.daily_budget_usd)), ("monthly_budget_usd", json!(self.monthly_budget_usd))]
    }
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let usd = text.trim().trim_start_matches('$').parse().ok();
    usd.filter(|usd: &f64| usd.is_finite() && *usd >= 0.0).ok_or("it must be an amount such as 5 or 0.50")
}

/// Sets those fields of `[table.name]` that are not null.
fn settings<'a>(table: &str, name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Vec<Edit> {
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    given.map(|(field, value)| edit(&[table, name, field], value)).collect()
}

/// Null removes the key.
fn edit(key: &[&str], value: Value) -> Edit {
    Edit { key: key.iter().map(ToString::to_string).collect(), value }
}
