//! The session that is meant where none is named: the folder's latest.

use agent_sdk::Client;
use harness_api::{ListSessions, SessionId};

use super::Result;
use super::output::Error;

pub async fn in_folder(client: &Client, cwd: String) -> Result<SessionId> {
    let page = client.call(ListSessions { cwd: Some(cwd.clone()), limit: Some(1), ..Default::default() }).await?;
    let none = || Error::failed(format!("There is no session in {cwd} to continue."));
    page.sessions.into_iter().next().map(|session| session.id).ok_or_else(none)
}

/// The session that was named, or else the current folder's latest.
pub async fn or_named(client: &Client, named: Option<String>) -> Result<SessionId> {
    match named {
        Some(id) => Ok(SessionId(id)),
        None => in_folder(client, super::folder(None)?).await,
    }
}
