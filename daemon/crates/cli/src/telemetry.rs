//! `telemetry`: seeing and switching the usage counts.

use clap::Subcommand;
use harness_api::{GetTelemetry, SetTelemetry, Telemetry};

use super::{Result, connect, output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show whether anything is sent, and where to
    Status,
    /// Remove the no_telemetry file
    On,
    /// Send nothing, and drop what is waiting
    Off,
    /// Print what would be sent next
    Show,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let telemetry = match self {
            Self::Status | Self::Show => client.call(GetTelemetry {}).await?,
            Self::On => client.call(SetTelemetry { enabled: true }).await?,
            Self::Off => client.call(SetTelemetry { enabled: false }).await?,
        };
        match self {
            Self::Show if telemetry.pending.is_null() && !json => {
                say!("Nothing is waiting to be sent. {}", summary(&telemetry))
            }
            Self::Show => output::json(&telemetry.pending),
            _ if json => output::json(&telemetry),
            _ => say!("{}", summary(&telemetry)),
        }
    }
}

pub fn summary(Telemetry { disabled_by, endpoint, share_transcripts, .. }: &Telemetry) -> String {
    match endpoint {
        _ if !disabled_by.is_empty() => format!("Telemetry is off, because of {}.", disabled_by.join(" and ")),
        None => "Telemetry is on, but has no endpoint, so nothing is sent.".into(),
        Some(endpoint) if *share_transcripts => format!(
            "Telemetry is on. Counts go to {endpoint}, and with share_transcripts so do whole conversations: your \
             messages, the replies, file contents, paths and command output, with known secrets masked."
        ),
        Some(endpoint) => format!("Telemetry is on. Counts go to {endpoint}; conversations do not."),
    }
}
