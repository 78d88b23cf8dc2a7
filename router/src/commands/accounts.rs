//! `accounts`: the accounts at providers, and their keys.

use anyhow::{Context, anyhow, bail};
use base::config::Edit;
use clap::{Args, Subcommand};
use hyper::Method;
use provider_core::{Auth, Preset};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::{Value, json};
use system::credentials::{self, keychain};
use system::environment::Environment;

use super::output::{self, Spent};
use super::{Budgets, Format, edit, login, settings};
use crate::accounts::{Egress, check_terms};
use crate::config::{AccountConfig, ConfigFile, Target};
use crate::records::report::Report;
use crate::server::control;

#[derive(Subcommand)]
pub enum Command {
    /// Add an account, or replace the key of one. The key is asked for, or read from piped input
    Add(Box<Add>),
    /// Sign in to an account through the browser
    Login {
        name: String,
        /// For a new account, its provider. By default that is its name
        #[arg(long)]
        preset: Option<String>,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
    },
    /// List the accounts, with what they have spent
    List(Format),
    /// Remove an account, with its stored key and its places in routes
    Remove { name: String },
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// A known provider. By default that is the account's name
    #[arg(long)]
    preset: Option<String>,
    /// The provider's address
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The format that it speaks
    #[arg(long, value_parser = ["chat", "responses", "messages"])]
    api: Option<String>,
    /// Use this profile of Horon's, with its key
    #[arg(long, group = "key", conflicts_with_all = ["preset", "base_url", "api"])]
    profile: Option<String>,
    /// Take the key from this variable of the router's
    #[arg(long, group = "key", value_name = "VARIABLE")]
    key_env: Option<String>,
    /// Take the key from what this command prints
    #[arg(long, group = "key", value_name = "COMMAND")]
    key_command: Option<String>,
    /// The provider needs no key
    #[arg(long, group = "key")]
    no_key: bool,
    #[command(flatten)]
    budgets: Budgets,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    host: String,
    api: &'static str,
    key: String,
    #[serde(flatten)]
    spent: Spent,
}

impl Command {
    pub async fn perform(self, file: &ConfigFile, env: Environment) -> anyhow::Result<()> {
        match self {
            Self::Add(add) => add.perform(file).await,
            Self::Login { name, preset, no_browser } => {
                let exists = file.load_or_empty()?.accounts.contains_key(&name);
                if exists && preset.is_some() {
                    bail!("The account \"{name}\" exists, so leave out --preset.");
                }
                let preset = (!exists).then(|| preset.unwrap_or(name.clone()));
                let edits = settings("accounts", &name, [("preset", json!(preset))]);
                let account = planned(file, &name, &edits)?;
                let secret = login::sign_in(&account, &Egress::new(file.home.clone(), env), !no_browser).await?;
                save(file, &account, &edits, Some(secret)).await?;
                output::line(format!("The account \"{name}\" is signed in."))
            }
            Self::List(format) => list(file, format),
            Self::Remove { name } => remove(file, &name).await,
        }
    }
}

impl Add {
    async fn perform(self, file: &ConfigFile) -> anyhow::Result<()> {
        let Self { name, preset, base_url, api, profile, key_env, key_command, no_key, budgets } = self;
        let exists = file.load_or_empty()?.accounts.contains_key(&name);
        let is_described = exists || base_url.is_some() || profile.is_some();
        // At another address a hosted provider's name is only a name, so that its variable's key does not go there.
        let has_any_address = |preset: &Preset| preset.needs_base_url || preset.api_key_env.is_none();
        let is_meant = |preset: &&Preset| !is_described || (base_url.is_some() && has_any_address(preset));
        let preset = preset.or_else(|| Preset::named(&name).filter(is_meant).map(|_| name.clone()));
        if !is_described && preset.is_none() {
            bail!("No preset is named \"{name}\". Say what the account is, with --preset, --base-url or --profile.");
        }
        let has_source = profile.is_some() || key_env.is_some() || key_command.is_some() || no_key;
        let fields = [
            ("preset", json!(preset)),
            ("base_url", json!(base_url)),
            ("api", json!(api)),
            ("profile", json!(profile)),
            ("api_key_env", json!(key_env)),
            ("api_key_command", json!(key_command)),
            ("auth", json!(no_key.then_some("none"))),
        ];
        let edits = settings("accounts", &name, fields.into_iter().chain(budgets.fields()));
        if exists && !edits.is_empty() {
            bail!(
                "The account \"{name}\" exists. Change it in router.toml, or leave out the options to replace its key."
            );
        }
        let account = planned(file, &name, &edits)?;
        let is_local = account.profile.has_local_preset() && !exists;
        let key = if has_source || is_local { None } else { Some(read_key(&account).await?) };
        save(file, &account, &edits, key).await?;
        if exists {
            return output::line(format!("The key of \"{name}\" is stored."));
        }
        output::line(format!("The account \"{name}\" is added. Its models are named {name}:MODEL."))
    }
}

/// The account as it will be after the edits.
fn planned(file: &ConfigFile, name: &str, edits: &[Edit]) -> anyhow::Result<AccountConfig> {
    file.preview(edits)?.accounts.remove(name).with_context(|| format!("There is no account \"{name}\"."))
}

async fn read_key(account: &AccountConfig) -> anyhow::Result<SecretString> {
    let AccountConfig { name, profile, .. } = account;
    if account.is_horons || account.oauth.is_some() || profile.api_key_command.is_some() || profile.auth == Auth::None {
        bail!("The account \"{name}\" would not use a stored key. Where its key comes from: {}.", key_source(account));
    }
    let advice = "Without one, use --key-env or --key-command";
    keychain::get(&account.keychain_entry()).await.map_err(|cause| anyhow!("{cause}. {advice}."))?;
    let typed = base::terminal::read_key(name)?;
    let key = SecretString::from(typed.trim());
    if key.expose_secret().is_empty() {
        bail!("No key was given. For a provider that needs none, use --no-key.");
    }
    if !key.expose_secret().chars().all(|letter| letter.is_ascii_graphic()) {
        bail!("The key has a space, a line break or a character that no key has. Copy it again.");
    }
    check_terms(key.expose_secret()).context("Nothing was stored")?;
    credentials::headers(profile, Some(&key)).map_err(|failure| anyhow!(failure.message))?;
    Ok(key)
}

/// The key comes first, so that a running router never sees the account without it.
async fn save(
    file: &ConfigFile,
    account: &AccountConfig,
    edits: &[Edit],
    key: Option<SecretString>,
) -> anyhow::Result<()> {
    let is_new_key = key.is_some();
    if is_new_key {
        keychain::set(&account.keychain_entry(), key)
            .await
            .map_err(|cause| anyhow!("{cause}. Nothing was changed."))?;
    }
    if !edits.is_empty() {
        file.edit(edits)?;
    }
    if is_new_key {
        let told = control::send(&file.home, Method::POST, &format!("new-key/{}", account.name)).await;
        told.context("The key is stored, but restart the router to use it")?;
    }
    Ok(())
}

async fn remove(file: &ConfigFile, name: &str) -> anyhow::Result<()> {
    let config = file.load()?;
    let account = config.accounts.get(name);
    let account =
        account.with_context(|| format!("There is no account \"{name}\". `horonrouter accounts list` shows them."))?;
    let mut edits = vec![edit(&["accounts", name], Value::Null)];
    let mut lines = vec![format!("The account \"{name}\" is removed.")];
    for (route, targets) in config.routes.all().filter(|(_, all)| all.iter().any(|target| target.account == name)) {
        let rest = Vec::from_iter(targets.iter().filter(|target| target.account != name).map(Target::to_string));
        lines.push(match rest.join(", ") {
            none if none.is_empty() => format!("The route {route} had no other account, and is removed too."),
            rest => format!("The route {route} is now {rest}."),
        });
        edits.push(edit(&["routes", route], json!(Some(rest).filter(|rest| !rest.is_empty()))));
    }
    file.edit(&edits)?;
    let may_have_key = !account.is_horons && account.profile.auth != Auth::None;
    if may_have_key && let Err(cause) = keychain::set(&account.keychain_entry(), None).await {
        lines.push(format!("{cause}. If it holds a key, that is still there as {}.", account.keychain_entry()));
    }
    // A router that missed the removal would keep the key for an account that is added again.
    if let Err(error) = control::send(&file.home, Method::POST, &format!("new-key/{name}")).await {
        lines.push(format!("{error:#}. Restart it, so that it forgets the key."));
    }
    output::line(lines.join("\n"))
}

fn list(file: &ConfigFile, format: Format) -> anyhow::Result<()> {
    let config = file.load()?;
    let spending = Report::open(&file.home)?.spending()?;
    let rows = Vec::from_iter(config.accounts.values().map(|account| Row {
        name: &account.name,
        host: account.host(),
        api: account.profile.api.name(),
        key: key_source(account),
        spent: Spent::of(spending.iter().filter(|spent| spent.account == account.name), account.budget),
    }));
    if format.json {
        return output::json(&rows);
    }
    let cells =
        |row: Row<'_>| [row.name.into(), row.host, row.api.into(), row.key, row.spent.today(), row.spent.this_month()];
    let empty = "There is no account yet. Add one with `horonrouter accounts add NAME`.";
    output::table(
        ["account", "host", "format", "key", "today", "this month"],
        rows.into_iter().map(cells).collect(),
        empty,
    )
}

/// Where the key is looked for. Nothing is run or unlocked to find out.
fn key_source(account: &AccountConfig) -> String {
    let profile = &account.profile;
    let otherwise = if profile.api_key_command.is_some() { "command" } else { "keychain" };
    match &profile.api_key_env {
        _ if account.is_horons => format!("Horon's profile {}", profile.name),
        _ if account.oauth.is_some() => "sign-in".into(),
        _ if profile.auth == Auth::None => "none".into(),
        Some(variable) if account.has_own_variable() => format!("variable {variable}, else {otherwise}"),
        Some(variable) => format!("keychain, else variable {variable}"),
        None => otherwise.into(),
    }
}
