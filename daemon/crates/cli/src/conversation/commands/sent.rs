//! `/sent`: the session's ledger, in sum and one entry at a time.

use harness_api::{EgressEntry, EgressPage, EgressRequest, ErrorCode, GetEgress, HostTotal, ListEgress, SessionId};

use super::text::{self, without_folder};
use super::{Context, item, outline, refusal, session_or_say};
use crate::cost::counted;
use crate::draw::{self, Line, style};
use crate::input::{Item, Picker};
use crate::output::Error;
use crate::{Result, computer, egress};

const ENTRIES_READ: u32 = 200;
const MOST_LISTED: usize = 20;
const BODY_BYTES: usize = 4000;

pub async fn show(context: &Context, named: &str) -> Result {
    let unfit = |_| refusal("/sent takes a request's number, or nothing to list them.");
    let named = (!named.is_empty()).then(|| named.parse::<u64>()).transpose().map_err(unfit)?;
    let Some(session) = session_or_say(context, "Nothing has been sent") else { return Ok(()) };
    let id = match named {
        Some(id) => Some(id),
        None => survey(context, &session).await?,
    };
    if let Some(id) = id {
        let request = match context.client.call(GetEgress { session: Some(session.clone()), id }).await {
            Err(error) if error.code() == Some(ErrorCode::NotFound) => {
                return Err(Error::failed(format!("There is no request {id}. /sent lists them.")));
            }
            found => found?,
        };
        context.ui.print(describe(context, &session, &request));
    }
    Ok(())
}

/// Prints the sums, and gives the entry that the person wants to see.
async fn survey(context: &Context, session: &SessionId) -> Result<Option<u64>> {
    let query = ListEgress { session: Some(session.clone()), before: None, limit: Some(ENTRIES_READ) };
    let page = context.client.call(query).await?;
    if page.entries.is_empty() {
        context.ui.say("This session has sent nothing.");
        return Ok(None);
    }
    context.ui.print(summary(context, session, &page));
    let rows = page.entries.iter().rev().map(row).collect();
    Ok(context.ui.pick(Picker::new("Look at one?", rows)).await.and_then(|id| id.parse().ok()))
}

fn summary(context: &Context, session: &SessionId, page: &EgressPage) -> Vec<Line> {
    let width = context.ui.width();
    let named = |names: fn(&EgressEntry) -> &Vec<String>| {
        let sent = page.entries.iter().filter(|entry| entry.unsent.is_none());
        let mut names: Vec<String> = sent.flat_map(names).map(|name| without_folder(&context.cwd, name)).collect();
        names.sort();
        names.dedup();
        names
    };
    let sections = [
        ("Sent to", page.hosts.iter().map(total).collect()),
        ("Files known to be in it", named(|entry| &entry.files)),
        ("Secrets that were masked", named(|entry| &entry.secrets)),
    ];
    let mut lines = Vec::new();
    for (heading, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        lines.push(Line::new(heading, style::STRONG));
        lines.extend(text::listed(rows, MOST_LISTED, width));
    }
    if page.before.is_some() {
        lines.extend(text::aside(
            &format!("Files, secrets and the list cover the latest {ENTRIES_READ} entries."),
            width,
        ));
        lines.push(Line::new(&format!("For all: {} egress list {session}", computer::program()), style::DIM));
    }
    lines
}

fn total(HostTotal { host, requests, unsent, bytes, router, sent_to }: &HostTotal) -> String {
    let mut words = format!("{host}: {}, {}", counted(*requests, "request"), counted(*bytes, "byte"));
    if *unsent > 0 {
        words += &format!("; {unsent} more never connected");
    }
    let onward: Vec<String> = sent_to.iter().map(|to| format!("{} ({})", to.account, to.host)).collect();
    match (router, onward.is_empty()) {
        (false, _) => words,
        (true, true) => format!("{words}; a router that may have sent them on"),
        (true, false) => format!("{words}; a router that sent them on to {}", onward.join(", ")),
    }
}

fn row(entry: &EgressEntry) -> Item {
    let size = egress::connection(entry).unwrap_or_else(|| counted(entry.bytes, "byte"));
    let label = format!("{} {} to {}", entry.id, entry.purpose, egress::destination(entry));
    item(entry.id, label, format!("{}, {size}", text::age(entry.time)))
}

/// A request repeats the conversation so far, so of its body this shows what is new.
fn describe(context: &Context, session: &SessionId, request: &EgressRequest) -> Vec<Line> {
    let width = context.ui.width();
    let heading = without_folder(&context.cwd, &egress::heading(request).join("\n"));
    let (address, facts) = heading.split_once('\n').unwrap_or((&heading, ""));
    let mut lines = [vec![Line::new(address, style::STRONG)], text::aside(facts, width)].concat();
    let Some(body) = request.body.as_ref().filter(|body| !body.is_empty()) else { return lines };
    if !request.base64 {
        let offset = |at: u64| body.floor_char_boundary(usize::try_from(at).unwrap_or(usize::MAX));
        let part = offset(request.new_start)..offset(request.new_end);
        let new = body.get(part.clone()).unwrap_or_default();
        let caption = match new.len() {
            0 => "It has nothing that the request before it lacked.",
            all if all == body.len() => "All of it is new:",
            _ => "New since the request before it:",
        };
        lines.push(Line::default());
        lines.extend(text::plain(caption, width));
        lines.extend(outline::of(body, part, width).filter(|_| !new.is_empty()).unwrap_or_else(|| as_text(new)));
    }
    let whole = format!("For all of it: {} egress show {session} {}", computer::program(), request.entry.id);
    lines.extend([Line::default(), Line::new(&whole, style::DIM)]);
    lines
}

fn as_text(body: &str) -> Vec<Line> {
    let start = &body[..body.floor_char_boundary(BODY_BYTES)];
    let cut =
        (start.len() < body.len()).then(|| Line::new(&format!("… {} in all", counted(body.len(), "byte")), style::DIM));
    draw::lines(start, style::PLAIN).into_iter().chain(cut).collect()
}
