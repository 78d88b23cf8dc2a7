//! `egress`: the ledger of what was sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Subcommand;
use harness_api::{Connection, EgressEntry, EgressRequest, GetEgress, ListEgress, SessionId};

use super::output::{self, Error};
use super::{Result, connect};

#[derive(Subcommand)]
pub enum Command {
    /// List a session's requests and its commands' connections, oldest first. Without a session, the daemon's own
    List { session: Option<String> },
    /// Show one request or connection
    Show {
        /// A session, or `daemon`
        session: String,
        id: u64,
        /// Print only the body, byte for byte
        #[arg(long)]
        raw: bool,
    },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        match self {
            Self::List { session } => {
                let mut query = ListEgress { session: session.map(SessionId), before: None, limit: Some(1000) };
                let mut entries = Vec::new();
                loop {
                    let page = client.call(query.clone()).await?;
                    entries.splice(..0, page.entries);
                    query.before = page.before;
                    if query.before.is_none() {
                        break;
                    }
                }
                let heading = ["id", "time", "purpose", "host", "bytes", "files", "masked", "connection"];
                if json { output::json(&entries) } else { output::table(heading, entries.into_iter().map(row)) }
            }
            Self::Show { session, id, raw } => {
                let request = client.call(GetEgress { session: Some(SessionId(session)), id }).await?;
                match (raw, &request.body) {
                    (true, Some(body)) if request.base64 => output::raw(&BASE64_STANDARD.decode(body)?),
                    (true, Some(body)) => output::raw(body.as_bytes()),
                    (true, None) if request.entry.connection.is_some() => {
                        Err(Error::failed("What a command's connection carried is not kept. Leave out --raw."))
                    }
                    (true, None) => {
                        Err(Error::failed(format!("Of an upload only the hash is kept: {}.", request.sha256)))
                    }
                    _ if json => output::json(&request),
                    _ => show(&request),
                }
            }
        }
    }
}

fn row(entry: EgressEntry) -> [String; 8] {
    let fate = unsent(&entry).or_else(|| onward(&entry));
    let host = fate.map_or_else(|| entry.host.clone(), |fate| format!("{}, {fate}", entry.host));
    let EgressEntry { id, time, purpose, bytes, files, masked, connection, .. } = entry;
    let connection = connection.map(|it| format!("{}; by {}", traffic(bytes, &it), it.command)).unwrap_or_default();
    let (files, masked) = (files.len().to_string(), masked.to_string());
    [id.to_string(), output::time(time), purpose, host, bytes.to_string(), files, masked, connection]
}

/// A connection says so in its own column.
fn unsent(entry: &EgressEntry) -> Option<String> {
    entry.unsent.as_ref().filter(|_| entry.connection.is_none()).map(|cause| format!("not sent ({cause})"))
}

/// What became of a request to a router.
fn onward(entry: &EgressEntry) -> Option<String> {
    (entry.router && entry.unsent.is_none()).then(|| match entry.sent_to.as_deref() {
        None => "a router that may have sent it on".into(),
        Some([]) => "a router that answered by itself".into(),
        Some(accounts) => {
            let accounts: Vec<String> = accounts.iter().map(|to| format!("{} ({})", to.account, to.host)).collect();
            format!("a router that sent it on to {}", accounts.join(", then "))
        }
    })
}

fn traffic(sent: u64, connection: &Connection) -> String {
    match (&connection.failure, connection.received) {
        (Some(cause), _) => format!("failed: {}", cause.trim_end_matches('.')),
        (None, Some(received)) => format!("sent {sent} bytes, received {received}"),
        (None, None) => "open, or cut off by a crash".into(),
    }
}

fn show(EgressRequest { entry, body, sha256, .. }: &EgressRequest) -> Result {
    if let Some(connection) = &entry.connection {
        let command = connection.command.replace('\n', "\n  ");
        say!("{} {}\n{}, {}", entry.method, entry.url, entry.purpose, output::time(entry.time))?;
        return say!("{}\nby {command}", traffic(entry.bytes, connection));
    }
    say!(
        "{} {}\n{}, {}, {} bytes, SHA-256 {sha256}",
        entry.method,
        entry.url,
        entry.purpose,
        output::time(entry.time),
        entry.bytes
    )?;
    unsent(entry).iter().try_for_each(|unsent| say!("{unsent}"))?;
    onward(entry).iter().try_for_each(|onward| say!("to {onward}"))?;
    entry.files.iter().try_for_each(|file| say!("carries {file}"))?;
    entry.secrets.iter().try_for_each(|name| say!("masked {name}"))?;
    let Some(body) = body else { return Ok(()) };
    match serde_json::from_str::<serde_json::Value>(body) {
        Ok(readable) => say!("\n{readable:#}"),
        Err(_) => say!("\n{body}"),
    }
}
