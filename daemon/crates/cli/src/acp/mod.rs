//! `horon-agent acp`: the Agent Client Protocol on standard input and output, for editors. It is a client of the daemon
//! like any other, and keeps nothing that the daemon does not.

mod agent;
mod cards;
mod conversation;
mod errors;
mod forms;
mod input;
mod login;
mod menus;
mod meter;
mod modes;
mod pickers;
mod questions;
mod relay;
mod updates;

use std::path::Path;

use agent_client_protocol::v1::{ConnectionTo, schema as acp};
use agent_client_protocol::{Result, Stdio, on_receive_notification, on_receive_request};
use agent_sdk::Launcher;
use clap::Args;
use harness_api::SessionId;

use self::agent::Agent;
use self::errors::unusable;
use crate::computer;
use crate::folders::AddedFolders;

type Editor = ConnectionTo<agent_client_protocol::Client>;

#[derive(Args)]
pub struct Acp {
    #[command(flatten)]
    added: AddedFolders,
    /// Do as the command setup does. An editor adds this to let you choose a provider
    #[arg(long)]
    pub setup: bool,
}

impl Acp {
    pub async fn perform(self) -> crate::Result {
        if self.setup {
            return crate::setup::perform().await;
        }
        serve(computer::launcher()?, self.added).await.map_err(|error| crate::Error::failed(error.message))
    }
}

/// Returns when the editor closes the input. Turns go on in the daemon.
async fn serve(launcher: Launcher, added: AddedFolders) -> Result<()> {
    let agent = &Agent::new(launcher, added);
    // Handlers run one at a time, in the order of the wire. Only a prompt lets others pass.
    let served = agent_client_protocol::Agent
        .v1()
        .on_receive_request(
            async |request: acp::InitializeRequest, responder, _| responder.respond(agent.initialize(&request)),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::AuthenticateRequest, responder, _| {
                responder.respond_with_result(agent.authenticate(request).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::SetSessionConfigOptionRequest, responder, _| {
                responder.respond_with_result(agent.set_option(request).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::NewSessionRequest, responder, editor| {
                responder.respond_with_result(agent.create(request, editor).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::LoadSessionRequest, responder, editor| {
                responder.respond_with_result(agent.load(request, editor).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::ListSessionsRequest, responder, _| {
                responder.respond_with_result(agent.list(request).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::SetSessionModeRequest, responder, _| {
                responder.respond_with_result(agent.set_mode(request).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::CloseSessionRequest, responder, _| {
                responder.respond_with_result(agent.close(request).await)
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::PromptRequest, responder, editor| agent.prompt(request, responder, &editor),
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _| {
                agent.cancel(&cancel.session_id).await;
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(Stdio::new())
        .await;
    agent.finish().await;
    served
}

/// It came as JSON, so it is Unicode. A relative path is left for the daemon to refuse.
fn folder(path: &Path) -> Result<String> {
    if computer::host().is_some() && path.is_absolute() {
        return computer::folder(Some(path)).map_err(unusable);
    }
    Ok(path.to_string_lossy().into_owned())
}

fn session_id(id: &acp::SessionId) -> SessionId {
    SessionId(id.to_string())
}
