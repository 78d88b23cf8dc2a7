//! `fetch_url`: a page's main content as Markdown, or any other text as it is, in parts that fit a result.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Sources, ToolStatus};
use url::Url;

use super::content;
use super::download::{self, Download, Permitted, Reached, Resource};
use crate::io::secrets;
use crate::tools::{Context, Output, Prepared, Tool, ToolError};

const LARGEST: usize = 10 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_URL: usize = 8 << 10;
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";
/// Room for the note that says how to go on.
const FOOTER_BYTES: usize = 200;
/// Of the page that comes with an error.
const ERROR_BYTES: usize = 1000;

pub struct Fetch;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    url: String,
    offset: Option<usize>,
}

impl Tool for Fetch {
    type Input = Input;
    const NAME: &'static str = "fetch_url";
    const DESCRIPTION: &'static str = "Read a web page as Markdown.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, Input { url, offset }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let masked = context.masker.mask(url.trim()).text;
        let sources = Sources { secrets: secrets::names_in(&masked), ..Sources::default() };
        let url = parse(&masked)?;
        let effect = download::effect(&url);
        Ok(Prepared::cancellable(effect, context.cancel.clone(), run(url, offset.unwrap_or(0), sources, context)))
    }
}

fn parse(text: &str) -> Result<Url, ToolError> {
    let wrong = |cause: &str| ToolError::new(format!("`url` must be a whole http:// or https:// address: {cause}."));
    if text.len() > LONGEST_URL {
        return Err(wrong("this one is too long"));
    }
    let url = Url::parse(text).map_err(|error| wrong(&error.to_string()))?;
    match url.scheme() {
        "http" | "https" if url.username().is_empty() && url.password().is_none() => Ok(url),
        "http" | "https" => Err(wrong("without a user name or password")),
        "file" => Err(wrong("for a file, use read")),
        other => Err(wrong(&format!("this one starts with {other}:"))),
    }
}

async fn run(url: Url, offset: usize, sources: Sources, context: Arc<Context>) -> Result<Output, ToolError> {
    let download = Download {
        context: &context,
        purpose: "fetch",
        accept: ACCEPT,
        largest: LARGEST,
        time_limit: TIME_LIMIT,
        permitted: Permitted::FirstHost,
    };
    match download.get(url.clone(), sources).await? {
        Reached::Resource(resource) => show(&url, &resource, offset, &context),
        Reached::Refused(refusal) => Ok(refusal),
    }
}

fn show(asked: &Url, resource: &Resource, offset: usize, context: &Context) -> Result<Output, ToolError> {
    let Resource { url, status, cut, .. } = resource;
    let text = content::text(resource);
    let text = context.masker.mask(&if status.is_success() { text? } else { text.unwrap_or_default() }).text;
    let (status, text) = if !status.is_success() {
        (ToolStatus::Error, format!("{url} answered {status}.\n{}", part(&text, ERROR_BYTES)).trim_end().to_owned())
    } else if text.trim().is_empty() {
        (ToolStatus::Ok, format!("{url} has no text. It may need JavaScript, which is not run."))
    } else if offset >= text.len() {
        return Err(ToolError::new(format!("`offset` is past the end: the text has {} bytes.", text.len())));
    } else {
        let mut shown = if url == asked { String::new() } else { format!("[Redirected to {url}]\n") };
        let start = text.floor_char_boundary(offset);
        let part = part(&text[start..], context.cap.saturating_sub(shown.len() + FOOTER_BYTES).max(FOOTER_BYTES));
        let end = start + part.len();
        shown += part;
        if end < text.len() {
            shown += &format!("\n[Bytes {start} to {end} of {}. For more, fetch it with offset {end}.]", text.len());
        } else if *cut {
            shown += &format!("\n[The rest is missing: only the first {} MiB are fetched.]", LARGEST >> 20);
        }
        (ToolStatus::Ok, shown)
    };
    let sources = Sources { secrets: secrets::names_in(&text), ..Sources::default() };
    Ok(Output { status, sources, ..Output::text(text) })
}

/// The start of a text, to the end of a paragraph or line unless that wastes half of the room.
fn part(text: &str, room: usize) -> &str {
    if text.len() <= room {
        return text;
    }
    let most = &text[..text.floor_char_boundary(room)];
    let after = |end: &str| most.rfind(end).map(|at| at + end.len()).filter(|at| *at > room / 2);
    &most[..after("\n\n").or_else(|| after("\n")).unwrap_or(most.len())]
}
