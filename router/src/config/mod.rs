//! What `router.toml` says. Anything wrong in it is an error with its line, an unknown key too.

mod account;
mod file;
mod listen;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use base::config::{ConfigError, ProfileTable, read_strictly};
use serde::Deserialize;
use toml::Spanned;

pub use self::account::{AccountConfig, OAuth};
pub use self::file::{ConfigFile, Sources};
pub use self::listen::Listen;
pub use self::routes::{Routes, Target};
use crate::digest::Digest;

/// The client that Horon is. It needs no table, and finds its token by itself.
pub const HORON: &str = "horon";

const OWN_KEYS: [&str; 14] = [
    "listen",
    "allow_remote",
    "log_content",
    "routes.*",
    "accounts.*.profile",
    "accounts.*.clients",
    "accounts.*.oauth",
    "accounts.*.first_byte_seconds",
    "accounts.*.daily_budget_usd",
    "accounts.*.monthly_budget_usd",
    "clients.*.token_env",
    "clients.*.token_sha256",
    "clients.*.daily_budget_usd",
    "clients.*.monthly_budget_usd",
];

pub struct Config {
    pub listen: Listen,
    pub allow_remote: bool,
    pub log_content: bool,
    pub accounts: BTreeMap<String, AccountConfig>,
    pub routes: Routes,
    pub clients: BTreeMap<String, Client>,
}

#[derive(Clone, Default)]
pub struct Client {
    pub name: String,
    pub token_env: Option<String>,
    pub token_sha256: Option<Digest>,
    pub budget: Budget,
}

/// In US dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    pub daily: Option<f64>,
    pub monthly: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    listen: Option<Spanned<String>>,
    allow_remote: bool,
    log_content: bool,
    accounts: BTreeMap<String, Spanned<ProfileTable>>,
    routes: BTreeMap<String, Spanned<Vec<String>>>,
    clients: BTreeMap<String, Spanned<ClientTable>>,
}

/// The same file once more, for the keys that an account has besides a profile's.
#[derive(Default, Deserialize)]
#[serde(default)]
struct AccountTables {
    accounts: BTreeMap<String, account::Table>,
}

#[derive(Deserialize)]
struct ClientTable {
    token_env: Option<String>,
    token_sha256: Option<String>,
    daily_budget_usd: Option<f64>,
    monthly_budget_usd: Option<f64>,
}

impl Config {
    /// `profiles` gives Horon's own config, and is called only for an account that names a profile there.
    pub fn parse(text: &str, profiles: &mut account::Profiles<'_>) -> Result<Self, ConfigError> {
        let shared = base::config::KEYS.iter().filter_map(|key| key.strip_prefix("providers."));
        let shared = Vec::from_iter(shared.map(|key| format!("accounts.{key}")));
        let keys = Vec::from_iter(OWN_KEYS.into_iter().chain(shared.iter().map(String::as_str)));
        let file: File = read_strictly(text, &keys)?;
        let mut tables: AccountTables = read_strictly(text, &keys)?;
        let wrong = |at: usize, what: &str, cause: String| ConfigError::at(text, at, format!("{what} {cause}."));

        let listen = match &file.listen {
            Some(listen) => Listen::parse(listen.get_ref(), file.allow_remote)
                .map_err(|cause| wrong(listen.span().start, "listen", cause))?,
            None => Listen::default(),
        };
        let mut clients = BTreeMap::from([(HORON.to_owned(), Client { name: HORON.into(), ..Client::default() })]);
        for (name, table) in file.clients {
            let at = table.span().start;
            let client = check_name(&name).and_then(|()| table.into_inner().client(&name));
            clients.insert(name.clone(), client.map_err(|cause| wrong(at, &format!("[clients.{name}]"), cause))?);
        }
        let mut accounts = BTreeMap::new();
        for (name, table) in file.accounts {
            let at = table.span().start;
            let own = tables.accounts.remove(&name).unwrap_or_default();
            let account = check_name(&name).and_then(|()| own.account(&name, table.into_inner(), profiles));
            accounts.insert(name.clone(), account.map_err(|cause| wrong(at, &format!("[accounts.{name}]"), cause))?);
        }
        let mut routes = Routes::default();
        for (name, targets) in file.routes {
            let added = routes.add(&name, targets.get_ref(), &accounts);
            added.map_err(|cause| wrong(targets.span().start, &format!("The route {name}"), cause))?;
        }
        Ok(Self { listen, allow_remote: file.allow_remote, log_content: file.log_content, accounts, routes, clients })
    }
}

impl ClientTable {
    fn client(self, name: &str) -> Result<Client, String> {
        if self.token_env.is_none() && self.token_sha256.is_none() && name != HORON {
            return Err(format!(
                "has no token. Name a variable in token_env, or remove it and run `horonrouter clients add {name}`"
            ));
        }
        let is_variable = |name: &String| {
            !name.starts_with("hr_") && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        if !self.token_env.iter().all(is_variable) {
            return Err("needs a variable's name in token_env, without `$` and not the token itself".into());
        }
        let hash = self.token_sha256.map(|text| hex::FromHex::from_hex(text.trim())).transpose();
        Ok(Client {
            name: name.into(),
            token_env: self.token_env,
            token_sha256: hash.map_err(|_| "needs 64 hex digits in token_sha256, and not the token itself")?,
            budget: Budget::new(self.daily_budget_usd, self.monthly_budget_usd)?,
        })
    }
}

impl Budget {
    fn new(daily: Option<f64>, monthly: Option<f64>) -> Result<Self, String> {
        if daily.iter().chain(&monthly).all(|usd| usd.is_finite() && *usd >= 0.0) {
            Ok(Self { daily, monthly })
        } else {
            Err("needs a budget of 0 or more, in dollars. Leave it out for no limit".into())
        }
    }

    pub fn is_set(self) -> bool {
        self != Self::default()
    }
}

/// A name stands in headers, and before the colon in `ACCOUNT:MODEL`.
fn check_name(name: &str) -> Result<(), String> {
    if base::router::is_plain(name) && (1..=64).contains(&name.len()) {
        Ok(())
    } else {
        Err("needs a name of up to 64 letters, digits, `.`, `_` and `-`".into())
    }
}
