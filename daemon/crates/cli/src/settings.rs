//! The flags that choose a session's model and mode.

use clap::{Args, ValueEnum};
use harness_api as api;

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
    #[arg(long)]
    mode: Option<Mode>,
    /// The model's reasoning effort, such as low or high
    #[arg(long)]
    effort: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    ReadOnly,
    Ask,
    Workspace,
    Full,
}

impl From<Settings> for api::Settings {
    fn from(Settings { model, provider_profile, base_url, mode, effort }: Settings) -> Self {
        let mode = mode.map(|mode| match mode {
            Mode::ReadOnly => api::Mode::ReadOnly,
            Mode::Ask => api::Mode::Ask,
            Mode::Workspace => api::Mode::Workspace,
            Mode::Full => api::Mode::Full,
        });
        // A profile named for a session that had a loose URL replaces it, and the other way round.
        let (profile, base_url) = match (provider_profile, base_url) {
            (None, None) => (None, None),
            (profile, base_url) => (Some(profile.unwrap_or_default()), Some(base_url.unwrap_or_default())),
        };
        Self { profile, model, base_url, effort, mode }
    }
}
