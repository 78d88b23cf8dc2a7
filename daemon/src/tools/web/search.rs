//! `brave_search`: the web's best matches for some words, from Brave's search API.

use std::sync::Arc;
use std::time::Duration;

use base::config::{Config, SEARCH_KEY};
use htmd::HtmlToMarkdown;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use session_store::record::{Sources, View};
use url::Url;

use super::page;
use crate::boundary::Effect;
use crate::io::egress::header::{ACCEPT, HeaderValue};
use crate::io::egress::{self, Method, Request};
use crate::io::environment::Environment;
use crate::io::secrets;
use crate::model::provider::{Clock, readable};
use crate::tools::{Context, Output, Prepared, Tool, ToolError};

const ENDPOINT: &str = "https://api.search.brave.com/res/v1/web/search";
const USUAL_COUNT: u64 = 10;
const MOST: u64 = 20;
const LARGEST: usize = 4 << 20;
const LONGEST_SNIPPET: usize = 2000;
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Search {
    key: Option<SecretString>,
    endpoint: Option<Url>,
}

impl Search {
    pub fn new(config: &Config, env: &Environment) -> Self {
        Self { key: env.get(SEARCH_KEY).map(Into::into), endpoint: config.tools.brave_search_url.clone() }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    query: String,
    count: Option<u64>,
}

impl Tool for Search {
    type Input = Input;
    const NAME: &'static str = "brave_search";
    const DESCRIPTION: &'static str = "Search the web.";
    /// The cheapest plan allows one search at a time.
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { query, count }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let query = context.masker.mask(query.trim()).text;
        let count = count.filter(|count| *count > 0).unwrap_or(USUAL_COUNT);
        if count > MOST {
            return Err(ToolError::new(format!("`count` can be {MOST} at most.")));
        }
        if query.is_empty() {
            return Err(ToolError::new("`query` must hold the words to search for."));
        }
        let request = request(self, &query, count, &context)?;
        let effect = Effect::Tool { name: Self::NAME.into(), arguments: json!({ "query": query }) };
        Ok(Prepared::cancellable(effect, context.cancel.clone(), async move {
            let late = format!("The search gave no answer in {} seconds.", TIME_LIMIT.as_secs());
            let answer = Clock::default().within(TIME_LIMIT, send(request, &context)).await;
            Ok(list(&answer.ok_or(ToolError(late))??, count))
        }))
    }
}

fn request(search: &Search, query: &str, count: u64, context: &Context) -> Result<Request, ToolError> {
    let key = search.key.as_ref().ok_or_else(|| {
        ToolError::new(format!("Searching needs a key: the user must set {SEARCH_KEY}. fetch_url works without one."))
    })?;
    let mut key = HeaderValue::try_from(key.expose_secret().trim())
        .map_err(|_| ToolError::new(format!("{SEARCH_KEY} has a character that no key has.")))?;
    key.set_sensitive(true);
    let url = search.endpoint.clone().map_or_else(|| Url::parse(ENDPOINT), Ok);
    let mut url = url.map_err(|error| ToolError::new(error.to_string()))?;
    url.query_pairs_mut().append_pair("q", query).append_pair("count", &count.to_string());
    let mut request = Request {
        sources: Sources { secrets: secrets::names_in(query), ..Sources::default() },
        ..Request::new("search", Method::GET, url, context.env.clone())
    };
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    request.headers.insert("x-subscription-token", key);
    Ok(request)
}

async fn send(request: Request, context: &Context) -> Result<Value, ToolError> {
    let host = egress::host(&request.url);
    let mut response = context.network.send(request).await?;
    let body = response.bytes(LARGEST).await?;
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let status = response.status();
    if status.is_success() && answer.is_object() {
        return Ok(answer);
    }
    let is_wrong_key = matches!(status.as_u16(), 401 | 403) || answer["error"]["code"] == "SUBSCRIPTION_TOKEN_INVALID";
    let next = match status.as_u16() {
        200..300 => "That is no search result: the user should check [tools] brave_search_url.".into(),
        429 => "The key's rate limit or quota is used up. Try once more later, or go on without searching.".into(),
        _ if is_wrong_key => format!("The user should check {SEARCH_KEY}."),
        _ => String::new(),
    };
    let words = answer["error"]["detail"].as_str().map_or_else(|| String::from_utf8_lossy(&body), Into::into);
    let words = readable(&words, response.redactor());
    Err(ToolError::new(format!("{host} answered {status}: {words}\n{next}").trim_end()))
}

fn list(answer: &Value, count: u64) -> Output {
    let hits = answer["web"]["results"].as_array().into_iter().flatten().zip(1..=count);
    let entry = |(hit, number): (&Value, u64)| {
        let entry =
            format!("{number}. {}\n{}\n{}", plain(&hit["title"]), hit["url"].as_str()?, plain(&hit["description"]));
        Some(entry.trim_end().to_owned())
    };
    let entries: Vec<String> = hits.filter_map(entry).collect();
    let text = if entries.is_empty() { "No results. Try other or fewer words.".into() } else { entries.join("\n\n") };
    Output { view: Some(View::Matches { count: entries.len() as u64 }), ..Output::text(text) }
}

/// Brave marks the matching words with `strong`. Any other bracket is text, as in `Vec<T>`.
fn plain(snippet: &Value) -> String {
    let snippet = snippet.as_str().unwrap_or_default();
    let snippet = &snippet[..snippet.floor_char_boundary(LONGEST_SNIPPET)];
    let html = snippet.replace("<strong>", "").replace("</strong>", "").replace('<', "&lt;");
    let text = HtmlToMarkdown::new().html_to_tree(&html).map_or(html, |tree| page::text(&tree.root()));
    base::text::one_line(&text)
}
