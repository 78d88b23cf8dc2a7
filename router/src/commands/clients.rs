//! `clients`: the tools that may call.

use anyhow::bail;
use clap::Subcommand;
use serde::Serialize;
use serde_json::{Value, json};

use super::output::{self, Spent};
use super::{Budgets, Format, edit, settings};
use crate::config::{Client, ConfigFile, HORON};
use crate::digest;
use crate::records::report::Report;

#[derive(Subcommand)]
pub enum Command {
    /// Add a client and print its token, of which only a hash is kept
    Add {
        name: String,
        /// Make no token, but take it from this variable of the router's
        #[arg(long, value_name = "VARIABLE")]
        token_env: Option<String>,
        #[command(flatten)]
        budgets: Budgets,
    },
    /// List the clients, with what they have spent
    List(Format),
    /// Remove a client, whose token then stops working
    Remove { name: String },
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    token: String,
    #[serde(flatten)]
    spent: Spent,
}

impl Command {
    pub fn perform(self, file: &ConfigFile) -> anyhow::Result<()> {
        match self {
            Self::Add { name, token_env, budgets } => add(file, &name, token_env, &budgets),
            Self::List(format) => list(file, format),
            Self::Remove { name } if name == HORON => {
                bail!(
                    "Horon is always a client. To keep it from an account, name the account's `clients` in router.toml."
                )
            }
            Self::Remove { name } => {
                if !file.load()?.clients.contains_key(&name) {
                    bail!("There is no client \"{name}\". `horonrouter clients list` shows them.");
                }
                file.edit(&[edit(&["clients", &name], Value::Null)])?;
                output::line(format!("The client \"{name}\" is removed, and its token no longer works."))
            }
        }
    }
}

fn add(file: &ConfigFile, name: &str, token_env: Option<String>, budgets: &Budgets) -> anyhow::Result<()> {
    if name != HORON && file.load_or_empty()?.clients.contains_key(name) {
        bail!("The client \"{name}\" exists. Change it in router.toml, or for a new token remove it first.");
    }
    let token = (token_env.is_none() && name != HORON).then(digest::new_token);
    let hash = token.as_ref().map(|token| hex::encode(digest::sha256(token.as_bytes())));
    let fields = [("token_env", json!(token_env)), ("token_sha256", json!(hash))];
    file.edit(&settings("clients", name, fields.into_iter().chain(budgets.fields())))?;
    match token {
        Some(token) => {
            note!("Give \"{name}\" this token as its API key. It is not shown again.");
            output::line(token)
        }
        None => output::line(format!("The client \"{name}\" is set up.")),
    }
}

fn list(file: &ConfigFile, format: Format) -> anyhow::Result<()> {
    let config = file.load()?;
    let spending = Report::open(&file.home)?.spending()?;
    let rows = Vec::from_iter(config.clients.values().map(|Client { name, token_env, token_sha256, budget }| Row {
        name,
        token: match (token_env, token_sha256) {
            (Some(variable), _) => format!("variable {variable}"),
            (None, Some(_)) => "hash".into(),
            (None, None) => "found by itself".into(),
        },
        spent: Spent::of(spending.iter().filter(|spent| spent.client == *name), *budget),
    }));
    if format.json {
        return output::json(&rows);
    }
    let rows = rows.into_iter().map(|row| [row.name.into(), row.token, row.spent.today(), row.spent.this_month()]);
    output::table(["client", "token", "today", "this month"], rows.collect(), "")
}
