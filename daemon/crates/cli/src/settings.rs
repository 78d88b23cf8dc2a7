//! The flags that choose a session's model, mode and folders.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use harness_api::{self as api, Mode};
use serde_json::from_value;

use super::Result;
use super::folders::AddedFolders;

const MODES: [&str; 5] = ["read-only", "plan", "ask", "workspace", "full"];

#[derive(Args)]
pub struct Settings {
    /// A model id, or PROFILE:ID
    #[arg(long, short)]
    model: Option<String>,
    /// A profile in config.toml
    #[arg(long, value_name = "NAME")]
    provider_profile: Option<String>,
    /// An endpoint to use without any config. Its key, if it needs one, is HORON_AGENT_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// What the agent may do without asking [default: workspace]
    #[arg(long, value_parser = PossibleValuesParser::new(MODES).try_map(|name| from_value::<Mode>(name.into())))]
    mode: Option<Mode>,
    /// The model's reasoning effort: none, minimal, low, medium, high, xhigh or max
    #[arg(long)]
    effort: Option<String>,
    #[command(flatten)]
    added: AddedFolders,
}

impl Settings {
    pub fn for_daemon(self) -> Result<api::Settings> {
        let Self { model, provider_profile, base_url, mode, effort, added } = self;
        // A profile named for a session that had a loose URL replaces it, and the other way round.
        let (profile, base_url) = match (provider_profile, base_url) {
            (None, None) => (None, None),
            (profile, base_url) => (Some(profile.unwrap_or_default()), Some(base_url.unwrap_or_default())),
        };
        let folders = Some(added.located()?).filter(|folders| !folders.is_empty());
        Ok(api::Settings { profile, model, base_url, effort, mode, folders })
    }
}
