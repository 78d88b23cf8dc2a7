//! Makes an account of an `[accounts.NAME]` table.

use std::num::NonZeroU16;
use std::time::Duration;

use base::config::ProfileTable;
use provider_core::{Auth, Preset, Profile};
use serde::Deserialize;
use system::http::{host, is_loopback};
use url::Url;

use super::Budget;

const FIRST_BYTE_SECONDS: u16 = 120;
/// A server on this computer can take many minutes to read a long prompt.
const LOCAL_FIRST_BYTE_SECONDS: u16 = 1200;

pub type Profiles<'a> = dyn FnMut() -> Result<provider_core::Profiles, String> + 'a;

#[derive(Clone, PartialEq)]
pub struct AccountConfig {
    pub name: String,
    pub profile: Profile,
    /// Whether the profile is one of Horon's, with its key.
    pub is_horons: bool,
    /// None if it serves all.
    pub clients: Option<Vec<String>>,
    pub oauth: Option<OAuth>,
    pub budget: Budget,
    /// How long a stream may take to begin, while another account could be tried.
    pub first_byte: Duration,
}

/// An app that the person has registered with a provider.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    pub authorize_url: Url,
    pub token_url: Url,
    pub client_id: String,
    #[serde(default)]
    pub scopes: Vec<String>,
    /// Zero for any.
    #[serde(default)]
    pub redirect_port: u16,
}

#[derive(Default, Deserialize)]
pub struct Table {
    profile: Option<String>,
    clients: Option<Vec<String>>,
    oauth: Option<OAuth>,
    first_byte_seconds: Option<NonZeroU16>,
    daily_budget_usd: Option<f64>,
    monthly_budget_usd: Option<f64>,
}

impl Table {
    pub fn account(self, name: &str, own: ProfileTable, profiles: &mut Profiles<'_>) -> Result<AccountConfig, String> {
        let profile = match &self.profile {
            Some(_) if own != ProfileTable::default() || self.oauth.is_some() => {
                return Err("names a profile, which goes with none of a profile's own keys, nor with oauth".into());
            }
            Some(named) => {
                let all = profiles().map_err(|cause| format!("names a profile, but {cause}"))?;
                let found = all.named(named).map(|profile| Profile::clone(profile));
                found.ok_or_else(|| format!("names the profile \"{named}\", which Horon's config.toml lacks"))?
            }
            None => own.profile(name)?,
        };
        if profile.local_model.is_some() {
            return Err("has a local_model, which only Horon runs. Give the base_url of a server".into());
        }
        if profile.is_router() {
            return Err("would send the router's requests to the router. Give a provider's preset or base_url".into());
        }
        if let Some(oauth) = &self.oauth {
            if [&oauth.authorize_url, &oauth.token_url].iter().any(|url| url.scheme() != "https" && !is_loopback(url)) {
                return Err("needs https in the addresses under oauth".into());
            }
            if profile.auth == Auth::None || profile.api_key_command.is_some() {
                return Err("has oauth, which goes with neither auth = \"none\" nor api_key_command".into());
            }
        }
        // An access token is a bearer token, also where the format's own keys go in another header.
        let auth = if self.oauth.is_some() { Auth::Bearer } else { profile.auth.clone() };
        let usual = if is_loopback(&profile.base_url) { LOCAL_FIRST_BYTE_SECONDS } else { FIRST_BYTE_SECONDS };
        Ok(AccountConfig {
            first_byte: Duration::from_secs(self.first_byte_seconds.map_or(usual, NonZeroU16::get).into()),
            name: name.into(),
            profile: Profile { auth, ..profile },
            is_horons: self.profile.is_some(),
            clients: self.clients,
            oauth: self.oauth,
            budget: Budget::new(self.daily_budget_usd, self.monthly_budget_usd)?,
        })
    }
}

impl AccountConfig {
    pub fn host(&self) -> String {
        host(&self.profile.base_url)
    }

    /// The name of its entry in the keychain. It holds the hosts that may be shown the entry, so that no edit of the
    /// config sends a stored key elsewhere.
    pub fn keychain_entry(&self) -> String {
        let issuer = self.oauth.as_ref().map(|oauth| format!("/{}", host(&oauth.token_url)));
        format!("horonrouter/{}/{}{}", self.name, self.host(), issuer.unwrap_or_default())
    }

    /// Whether its variable is another than its preset's. Several accounts can share a preset, so that one gives way to
    /// a key that is stored for the account.
    pub fn has_own_variable(&self) -> bool {
        let usual = self.profile.preset.and_then(Preset::named).and_then(|preset| preset.api_key_env);
        self.profile.api_key_env.as_deref().is_some_and(|variable| Some(variable) != usual)
    }

    pub fn serves(&self, client: &str) -> bool {
        self.clients.as_ref().is_none_or(|names| names.iter().any(|name| name == client))
    }
}
