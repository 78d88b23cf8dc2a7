//! `auth`: providers' keys.

use clap::Subcommand;
use harness_api::{GetAuthStatus, KeySource, KeyStatus, RemoveKey, SetKey};

use super::{Result, connect, output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Store a profile's key. It is asked for, or read from piped input
    Set {
        profile: String,
        /// Replace the stored key without testing the new one first
        #[arg(long)]
        force: bool,
    },
    /// Show where each profile's key comes from
    Status,
    /// Remove a profile's key from the keychain
    Remove { profile: String },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        match self {
            Self::Set { profile, force } => {
                client
                    .call(SetKey { key: base::terminal::read_key(&profile)?, profile: profile.clone(), force })
                    .await?;
                let own = client.call(GetAuthStatus { profile: Some(profile) }).await?.profiles;
                match own.first().filter(|status| status.source != KeySource::Keychain) {
                    Some(status) => say!("The key is stored, but is not the one in use: {}.", source(status)),
                    None => say!("The key is stored."),
                }
            }
            Self::Status => {
                let all = client.call(GetAuthStatus::default()).await?.profiles;
                let rows = all.iter().map(|status| [status.profile.clone(), source(status)]);
                if json { output::json(&all) } else { output::table(["profile", "key"], rows) }
            }
            Self::Remove { profile } => Ok(client.call(RemoveKey { profile }).await.map(drop)?),
        }
    }
}

pub fn source(status: &KeyStatus) -> String {
    match (&status.problem, status.source) {
        (Some(problem), _) => problem.to_string(),
        (None, KeySource::Router) => "the running router's token".into(),
        (None, source) => output::name(&source),
    }
}
