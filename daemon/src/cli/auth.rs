//! `auth` and `models`: getting a provider ready.

use std::io::{IsTerminal, Read};

use clap::{Args, Subcommand};
use harness_api::{GetAuthStatus, KeySource, KeyStatus, ListModels, RemoveKey, SetKey};

use super::{Result, connect, output};

#[derive(Subcommand)]
pub enum Command {
    /// Store a profile's key. It is asked for, or read from piped input
    Set { profile: String },
    /// Show where each profile's key comes from
    Status,
    /// Remove a profile's key from the keychain
    Remove { profile: String },
}

#[derive(Args)]
pub struct Models {
    /// A profile in config.toml [default: default_provider]
    #[arg(long, value_name = "NAME")]
    provider_profile: Option<String>,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        match self {
            Self::Set { profile } => {
                client.call(SetKey { key: read_key(&profile)?, profile: profile.clone() }).await?;
                let all = client.call(GetAuthStatus {}).await?.profiles;
                match all
                    .iter()
                    .find(|status| status.profile == profile)
                    .filter(|status| status.source != KeySource::Keychain)
                {
                    Some(status) => say!("The key is stored, but is not the one in use: {}.", source(status)),
                    None => say!("The key is stored."),
                }
            }
            Self::Status => {
                let all = client.call(GetAuthStatus {}).await?.profiles;
                let rows = all.iter().map(|status| [status.profile.clone(), source(status)]);
                if json { output::json(&all) } else { output::table(["profile", "key"], rows) }
            }
            Self::Remove { profile } => Ok(client.call(RemoveKey { profile }).await.map(drop)?),
        }
    }
}

impl Models {
    pub async fn perform(self, json: bool) -> Result {
        let models = connect().await?.call(ListModels { profile: self.provider_profile }).await?.models;
        let rows = models
            .iter()
            .map(|model| [model.id.clone(), model.context_window.map(|it| it.to_string()).unwrap_or_default()]);
        if json { output::json(&models) } else { output::table(["model", "window"], rows) }
    }
}

pub fn source(status: &KeyStatus) -> String {
    status.problem.as_ref().map_or_else(|| output::name(&status.source), ToString::to_string)
}

fn read_key(profile: &str) -> std::io::Result<String> {
    if std::io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Key for {profile}: "));
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(1 << 16).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
