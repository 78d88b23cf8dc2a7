//! The session that is meant where none is named: the folder's latest, as for `--continue`. An empty argument names a
//! session too, one that does not exist.

use std::str::FromStr;

use agent_sdk::Client;
use harness_api::{ErrorCode, GetSession, ListSessions, SessionId, SessionInfo};

use super::output::{Error, Exit};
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

/// For `--continue`.
pub async fn in_folder(client: &Client, cwd: String) -> Result<SessionId> {
    let none = || Error::failed(format!("There is no session in {cwd} to continue."));
    first(client, &cwd, false).await?.map(|session| session.id).ok_or_else(none)
}

/// The session that was named, or else the current folder's latest.
pub async fn or_named(client: &Client, named: Option<String>) -> Result<SessionId> {
    match named {
        Some(id) => Ok(SessionId(id)),
        None => announced(client, false).await,
    }
}

/// The current folder's latest, which standard error names. On a host, the folder is the person's home there.
pub async fn announced(client: &Client, archived: bool) -> Result<SessionId> {
    let cwd = super::folder(Some(".".as_ref()))?;
    let Some(session) = first(client, &cwd, archived).await? else {
        let (kind, flag) = if archived { ("archived session", " --archived") } else { ("session", "") };
        let list = format!("{} sessions list{flag}", computer::program());
        return Err(Error::failed(format!("There is no {kind} in {cwd}. Name one from: {list}")));
    };
    let host = computer::host().map(|host| format!("{host}:")).unwrap_or_default();
    note!("The latest session in {host}{} is {}, {:?}.", session.cwd, session.id, sessions::title(&session));
    Ok(session.id)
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

async fn first(client: &Client, cwd: &str, archived: bool) -> Result<Option<SessionInfo>> {
    let query = ListSessions { cwd: Some(cwd.into()), archived, limit: Some(1), cursor: None };
    Ok(client.call(query).await?.sessions.into_iter().next())
}
