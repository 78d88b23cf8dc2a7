//! `egress`: the ledger of what was sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Subcommand;
use harness_api::{Connection, EgressEntry, EgressRequest, GetEgress, ListEgress, SessionId};

use super::latest::{self, Numbered};
use super::output::{self, Error};
use super::{Result, connect};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a session's requests and its commands' connections, oldest first. Without a session, the daemon's own
    List { session: Option<String> },
    /// Show one request or connection
    #[command(override_usage = "horon-agent egress show [OPTIONS] [SESSION] <ID>")]
    Show {
        /// A session, or `daemon` [default: this folder's latest session]
        session: Option<String>,
        /// The entry's number
        id: Option<u64>,
        /// Print only the body, byte for byte
        #[arg(long)]
        raw: bool,
    },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        match self {
            Self::List { session } => {
                let client = connect().await?;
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
                let Numbered { session, number: id } = Numbered::read(session, id, "ID")?;
                let client = connect().await?;
                let session = Some(latest::or_named(&client, session).await?);
                let request = client.call(GetEgress { session, id }).await?;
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
    let host = destination(&entry);
    let connection = connection(&entry).unwrap_or_default();
    let EgressEntry { id, time, purpose, bytes, files, masked, .. } = entry;
    let files = files.len().to_string();
    let masked = masked.to_string();
    [id.to_string(), output::time(time), purpose, host, bytes.to_string(), files, masked, connection]
}

/// The host, with what became of the request if it did not simply end there.
pub fn destination(entry: &EgressEntry) -> String {
    let fate = unsent(entry).or_else(|| onward(entry));
    fate.map_or_else(|| entry.host.clone(), |fate| format!("{}, {fate}", entry.host))
}

/// None for a request.
pub fn connection(entry: &EgressEntry) -> Option<String> {
    entry.connection.as_ref().map(|it| format!("{}; by {}", traffic(entry.bytes, it), it.command))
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

/// All that is known of an entry but its body, line by line.
pub fn heading(EgressRequest { entry, sha256, .. }: &EgressRequest) -> Vec<String> {
    let mut lines = vec![format!("{} {}", entry.method, entry.url)];
    let occasion = format!("{}, {}", entry.purpose, output::time(entry.time));
    if let Some(connection) = &entry.connection {
        let command = connection.command.replace('\n', "\n  ");
        lines.extend([occasion, traffic(entry.bytes, connection), format!("by {command}")]);
        return lines;
    }
    lines.push(format!("{occasion}, {} bytes, SHA-256 {sha256}", entry.bytes));
    lines.extend(unsent(entry));
    lines.extend(onward(entry).map(|onward| format!("to {onward}")));
    lines.extend(entry.files.iter().map(|file| format!("carries {file}")));
    lines.extend(entry.secrets.iter().map(|name| format!("masked {name}")));
    lines
}

fn show(request: &EgressRequest) -> Result {
    say!("{}", heading(request).join("\n"))?;
    let Some(body) = &request.body else { return Ok(()) };
    match serde_json::from_str::<serde_json::Value>(body) {
        Ok(readable) => say!("\n{readable:#}"),
        Err(_) => say!("\n{body}"),
    }
}
