//! Authentication, which for Horon means having a provider and its key.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema as acp;
use agent_sdk::Client;
use harness_api::{ChooseModel, ErrorCode, GetAuthStatus, GetConfig};

use super::errors::{error, refusal};
use crate::computer;

const CONFIGURED: &str = "configured";

pub fn methods(editor: &acp::ClientCapabilities) -> Vec<acp::AuthMethod> {
    let at_terminal = acp::AuthMethodTerminal::new("setup", "Set up a provider")
        .description("Choose a provider, its key and a model")
        .args(vec!["--setup".into()]);
    let configured = acp::AuthMethodAgent::new(CONFIGURED, "Use Horon's provider").description(advice());
    let at_terminal = editor.auth.terminal.then_some(acp::AuthMethod::Terminal(at_terminal));
    at_terminal.into_iter().chain([acp::AuthMethod::Agent(configured)]).collect()
}

/// Passes once there is a model and a key for it. It sends nothing to the provider.
pub async fn authenticate(client: &Client, method: &acp::AuthMethodId) -> Result<()> {
    if &*method.0 != CONFIGURED {
        return Err(error(ErrorCode::InvalidParams, format!("There is no authentication method {method:.80}.")));
    }
    require_provider(client).await?;
    let profile = client.call(ChooseModel::default()).await.map_err(refusal)?.profile;
    let keys = client.call(GetAuthStatus { profile: profile.clone() }).await.map_err(refusal)?.profiles;
    match keys.into_iter().find(|key| Some(&key.profile) == profile.as_ref()).and_then(|key| key.problem) {
        Some(problem) => Err(error(ErrorCode::Auth, problem.message)),
        None => Ok(()),
    }
}

/// A broken config is left for the turn to explain, and a missing model for the editor's picker to mend.
pub async fn require_provider(client: &Client) -> Result<()> {
    let config = client.call(GetConfig {}).await.map_err(refusal)?;
    if config.profiles.is_empty() && config.error.is_none() && client.call(ChooseModel::default()).await.is_err() {
        let mut missing = error(ErrorCode::NoModel, format!("Horon has no provider yet. {}", advice()));
        missing.code = i32::from(acp::ErrorCode::AuthRequired).into();
        return Err(missing);
    }
    Ok(())
}

fn advice() -> String {
    format!("Set one up in Horon's window, or at a terminal with: {} setup", computer::program())
}
