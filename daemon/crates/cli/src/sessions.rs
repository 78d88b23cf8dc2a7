//! `sessions`.

use std::path::PathBuf;

use agent_sdk::Client;
use clap::{Subcommand, ValueEnum};
use harness_api::{
    Activity, ContextUse, DeleteSession, ExportFormat, ExportSession, ForkSession, GetSession, GetSessionLosses,
    ListSessions, SearchSessions, SessionId, SessionInfo, UpdateSession, Usage,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::output::{Error, Exit};
use super::questions::approve::{Approver, confirm};
use super::{Result, computer, connect, cost, folder, latest, output, trajectory};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List sessions, the latest first
    List {
        /// Only those in this folder
        #[arg(long, value_name = "FOLDER")]
        cwd: Option<PathBuf>,
        /// The archived ones in place of the others
        #[arg(long)]
        archived: bool,
    },
    /// Print a session's conversation, and what it has cost
    Show {
        #[arg(help = latest::HELP)]
        session: Option<String>,
    },
    /// Find text in all sessions
    Search {
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// Print a session as one document
    Export {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        #[arg(long, default_value = "markdown")]
        format: Format,
        /// With the format atif, save the images here and refer to these copies
        #[arg(long, value_name = "FOLDER")]
        images: Option<PathBuf>,
    },
    /// Copy a session and print the copy's id
    Fork {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// End the copy before the message with this seq
        #[arg(long, value_name = "SEQ")]
        before: Option<u64>,
    },
    /// Give a session a title
    #[command(override_usage = "horon-agent sessions rename [OPTIONS] [SESSION] <TITLE>")]
    Rename {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// The new title, in quotes if it has several words
        title: Option<String>,
    },
    /// Take a session out of the list
    Archive {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// Put it back
        #[arg(long)]
        restore: bool,
    },
    /// Remove a session for good
    Delete {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// Do not ask first at a terminal. The session must then be named
        #[arg(long, short, requires = "session")]
        yes: bool,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    #[value(alias = "md")]
    Markdown,
    Json,
    Atif,
}

/// An export in JSON, and the sums that `show` adds to it.
#[derive(Serialize, Deserialize)]
struct Shown {
    session: Box<RawValue>,
    #[serde(default)]
    usage: Usage,
    context: Option<ContextUse>,
    events: Box<RawValue>,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let update = |session| UpdateSession { session, ..Default::default() };
        match self {
            Self::List { cwd, archived } => {
                let cwd = cwd.map(|cwd| folder(Some(&cwd))).transpose()?;
                let sessions = list(&client, ListSessions { cwd, archived, limit: Some(1000), cursor: None }).await?;
                if json {
                    output::json(&sessions)
                } else {
                    output::table(["id", "updated", "title", "folder"], sessions.iter().map(row))
                }
            }
            Self::Show { session } => show(&client, latest::or_named(&client, session).await?, json).await,
            Self::Export { session, format: Format::Atif, images } => {
                trajectory::export(&client, latest::or_named(&client, session).await?, images.as_deref()).await
            }
            Self::Export { images: Some(_), .. } => Err(Error::new(Exit::Usage, "--images needs --format atif.")),
            Self::Export { session, format, .. } => {
                export(&client, latest::or_named(&client, session).await?, json || format == Format::Json).await
            }
            Self::Search { query } => {
                let hits = client.call(SearchSessions { query: query.join(" "), limit: Some(1000) }).await?.hits;
                let rows =
                    hits.iter().map(|hit| [hit.session.id.to_string(), title(&hit.session), hit.excerpt.clone()]);
                if json { output::json(&hits) } else { output::table(["id", "title", "found"], rows) }
            }
            Self::Fork { session, before } => {
                let session = latest::or_named(&client, session).await?;
                let fork = client.call(ForkSession { session, before, retitle: false }).await?;
                if json { output::json(&fork) } else { say!("{}", fork.id) }
            }
            Self::Rename { session, title } => {
                let first = session.unwrap_or_default();
                let (session, title) = match title {
                    Some(title) => (SessionId(first), title),
                    None => (to_be_titled(&client, &first).await?, first),
                };
                let tags = [("title".into(), Some(title))].into();
                Ok(client.call(UpdateSession { tags, ..update(session) }).await.map(drop)?)
            }
            Self::Archive { session, restore } => {
                let session = match session {
                    Some(named) => SessionId(named),
                    None => latest::announced(&client, restore).await?,
                };
                Ok(client.call(UpdateSession { archived: Some(!restore), ..update(session) }).await.map(drop)?)
            }
            Self::Delete { session: Some(named), yes } => delete(&client, SessionId(named), yes).await,
            Self::Delete { session: None, .. } => {
                let session = latest::announced(&client, false).await?;
                // A script whose variable was empty names no session either.
                if !Approver::is_possible() {
                    let way = format!("without a terminal to ask at, name the session, such as {session}");
                    return Err(Error::new(Exit::Usage, format!("Nothing was deleted: {way}.")));
                }
                delete(&client, session, false).await
            }
        }
    }
}

/// The session for a title that stands alone, unless that could be a session whose title is missing.
async fn to_be_titled(client: &Client, title: &str) -> Result<SessionId> {
    if title.trim().is_empty() {
        return Err(Error::new(Exit::Usage, "The title is missing."));
    }
    if latest::is_session(client, title).await? {
        let way = format!("{} sessions rename SESSION TITLE", computer::program());
        return Err(Error::new(Exit::Usage, format!("{title} could be a session or a title. Give both: {way}")));
    }
    latest::announced(client, false).await
}

async fn delete(client: &Client, session: SessionId, yes: bool) -> Result {
    let named = client.call(GetSessionLosses { session: session.clone() }).await?;
    note!("This deletes for good:");
    for loss in &named.losses {
        note!("- {}", loss.summary);
        loss.items.iter().for_each(|item| note!("    {item}"));
    }
    named.worktree_left.iter().for_each(|folder| note!("Its worktree and branch stay, at {folder}."));
    if !yes && Approver::is_possible() && !confirm("Delete the session?")? {
        return Err(Error::failed("Nothing was deleted."));
    }
    Ok(client.call(DeleteSession { session }).await.map(drop)?)
}

async fn list(client: &Client, mut query: ListSessions) -> Result<Vec<SessionInfo>> {
    let mut sessions = Vec::new();
    loop {
        let page = client.call(query.clone()).await?;
        sessions.extend(page.sessions);
        query.cursor = page.next;
        if query.cursor.is_none() {
            return Ok(sessions);
        }
    }
}

async fn show(client: &Client, session: SessionId, json: bool) -> Result {
    let format = if json { ExportFormat::Json } else { ExportFormat::Markdown };
    let text = client.call(ExportSession { session: session.clone(), format }).await?.text;
    let state = client.call(GetSession { session }).await?;
    if json {
        return output::json(&Shown { usage: state.usage, context: state.context, ..serde_json::from_str(&text)? });
    }
    say!("{text}\nSession: {}", cost::summary(&state.usage))?;
    state.context.map_or(Ok(()), |context| say!("Context: {}", cost::context(&context)))
}

async fn export(client: &Client, session: SessionId, json: bool) -> Result {
    let format = if json { ExportFormat::Json } else { ExportFormat::Markdown };
    output::text(&client.call(ExportSession { session, format }).await?.text)
}

fn row(session: &SessionInfo) -> [String; 4] {
    let when = match session.activity {
        Activity::Idle | Activity::Running if session.questions > 0 => "has a question".into(),
        Activity::Idle => output::time(session.updated),
        activity => output::name(&activity),
    };
    [session.id.to_string(), when, title(session), session.cwd.clone()]
}

pub fn title(session: &SessionInfo) -> String {
    session.title.as_ref().unwrap_or(&session.preview).chars().take(48).collect()
}
