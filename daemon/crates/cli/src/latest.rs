//! The session that is meant where none is named: the folder's latest. A script whose variable was empty names none
//! either, so what changes that session says which it is, and what destroys something in it asks first.

use std::str::FromStr;

use agent_sdk::Client;
use harness_api::{ErrorCode, GetGitStatus, GetSession, ListSessions, SessionId, SessionInfo};

use super::output::{Error, Exit};
use super::questions::approve::{Approver, confirm};
use super::{Result, computer, sessions};

pub const HELP: &str = "A session's id, or its start [default: this folder's latest]";

/// A session and a number, of which the command line may give only the number.
pub struct Numbered<T> {
    pub session: Option<String>,
    pub number: T,
}

impl<T: FromStr> Numbered<T> {
    /// `what` is the number's name in the usage, such as `JOB`.
    pub fn read(first: Option<String>, second: Option<T>, what: &str) -> Result<Self> {
        match (first, second) {
            (session, Some(number)) => Ok(Self { session, number }),
            (None, None) => Err(Error::new(Exit::Usage, format!("The number {what} is missing."))),
            (Some(word), None) => word.parse().map(|number| Self { session: None, number }).map_err(|_| {
                Error::new(
                    Exit::Usage,
                    format!("{word:?} is no valid {what}. If it is a session, put {what} after it."),
                )
            }),
        }
    }
}

/// For `--continue`, which goes on in this very folder.
pub async fn in_folder(client: &Client, cwd: String) -> Result<SessionId> {
    let none = || Error::failed(format!("There is no session in {cwd} to continue."));
    first(client, &cwd, false).await?.map(|session| session.id).ok_or_else(none)
}

/// The session that was named, or else the current folder's latest.
pub async fn or_named(client: &Client, named: Option<String>) -> Result<SessionId> {
    if let Some(id) = named {
        return Ok(SessionId(id));
    }
    let session = find(client, false).await?;
    if computer::host().is_some() || session.cwd != here()? {
        name(&session);
    }
    Ok(session.id)
}

/// The same for a command that changes the session, which is then always told.
pub async fn to_change(client: &Client, named: Option<String>) -> Result<SessionId> {
    match named {
        Some(id) => Ok(SessionId(id)),
        None => announced(client, false).await,
    }
}

pub async fn announced(client: &Client, archived: bool) -> Result<SessionId> {
    let session = find(client, archived).await?;
    name(&session);
    Ok(session.id)
}

/// The latest session for a command that will ask before it destroys something. With nobody to ask, it is refused.
pub async fn to_ask_about(client: &Client) -> Result<SessionId> {
    let session = announced(client, false).await?;
    if Approver::is_possible() {
        return Ok(session);
    }
    let message = format!("Nothing was done: without a terminal to ask at, name the session, such as {session}.");
    Err(Error::new(Exit::Usage, message))
}

/// Fails unless the person says yes.
pub fn ask(question: &str) -> Result {
    if confirm(question)? { Ok(()) } else { Err(Error::failed("Nothing was done.")) }
}

/// Whether a lone word could be meant as a session: it begins the id of at least one.
pub async fn is_session(client: &Client, word: &str) -> Result<bool> {
    Ok(!matches!(meant_by(client, word).await?, Meant::None))
}

pub enum Meant {
    None,
    One(SessionId),
    Several,
}

pub async fn meant_by(client: &Client, word: &str) -> Result<Meant> {
    if word.is_empty() {
        return Ok(Meant::None);
    }
    match client.call(GetSession { session: SessionId(word.into()) }).await {
        Ok(state) => Ok(Meant::One(state.info.id)),
        Err(error) if error.code() == Some(ErrorCode::NotFound) => Ok(Meant::None),
        Err(error) if error.code() == Some(ErrorCode::InvalidParams) => Ok(Meant::Several),
        Err(error) => Err(error.into()),
    }
}

/// A folder that has none takes that of the nearest folder above it in the same repository.
pub async fn find(client: &Client, archived: bool) -> Result<SessionInfo> {
    let cwd = here()?;
    if let Some(session) = first(client, &cwd, archived).await? {
        return Ok(session);
    }
    let root = client.call(GetGitStatus { cwd: cwd.clone() }).await.ok().and_then(|status| status.root);
    for folder in root.iter().flat_map(|root| above(&cwd, root)) {
        if let Some(session) = first(client, folder, archived).await? {
            return Ok(session);
        }
    }
    let (kind, flag) = if archived { ("archived session", " --archived") } else { ("session", "") };
    Err(Error::failed(format!(
        "There is no {kind} in {cwd}. Name one from: {} sessions list{flag}",
        computer::program()
    )))
}

/// On a host, the person's home there.
fn here() -> Result<String> {
    super::folder(Some(".".as_ref()))
}

/// The folders above `cwd` up to `root`, the nearest first.
fn above<'a>(cwd: &'a str, root: &'a str) -> impl Iterator<Item = &'a str> {
    let root = std::path::Path::new(root);
    let ancestors = std::path::Path::new(cwd).ancestors().skip(1);
    ancestors.take_while(move |folder| folder.starts_with(root)).filter_map(|folder| folder.to_str())
}

async fn first(client: &Client, cwd: &str, archived: bool) -> Result<Option<SessionInfo>> {
    let query = ListSessions { cwd: Some(cwd.into()), archived, limit: Some(1), cursor: None };
    Ok(client.call(query).await?.sessions.into_iter().next())
}

fn name(session: &SessionInfo) {
    let host = computer::host().map(|host| format!("{host}:")).unwrap_or_default();
    note!("The latest session in {host}{} is {}, {:?}.", session.cwd, session.id, sessions::title(session));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_upwards_ends_at_the_repositorys_root() {
        assert_eq!(above("/p/a/b", "/p").collect::<Vec<_>>(), ["/p/a", "/p"]);
        assert_eq!(above("/p", "/p").count() + above("/p2/a", "/p").count(), 0);
    }
}
