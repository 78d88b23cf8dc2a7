//! A client's request, read as far as routing needs it.

mod document;
mod input;
mod outline;
mod shape;

use std::sync::OnceLock;

use base::router::{CONVERSATION_HEADER, REASONING_HEADER};
use bstr::ByteSlice;
use bytes::Bytes;
use hyper::header::{HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use model_wire::Api;
use serde_json::Value;
use tokio::time::Instant;

pub use self::document::Document;
pub use self::outline::{Outline, history_field};
use crate::config::Client;
use crate::digest::{self, Digest};
use crate::failure::Failure;

const LONGEST_MODEL_NAME: usize = 256;
const AGENT: &str = concat!("horonrouter/", env!("CARGO_PKG_VERSION"));
const CONVERSATION_HEADERS: [&str; 3] = [CONVERSATION_HEADER, "session_id", "session-id"];
/// The headers that belong to a format.
const PASSED_HEADERS: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];

/// What a request asks for, by its path.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Reply(Api),
    CountTokens,
}

pub struct Request {
    pub operation: Operation,
    pub api: Api,
    pub client: Client,
    pub arrived: Instant,
    pub body: Bytes,
    pub document: Document,
    pub outline: Outline,
    pub model: String,
    pub is_streamed: bool,
    pub has_tools: bool,
    /// Whether the model should reason although no effort is named.
    pub reasons: bool,
    /// Those of the client's that go on to the provider.
    pub headers: HeaderMap,
    /// The reply that it goes on from, which only one account has.
    pub previous_response: Option<String>,
    /// Stands for the conversation, among those of one client.
    pub conversation: Digest,
    /// Whether it is known only by its first message, and has no other yet.
    pub is_new: bool,
    /// Finding them parses the whole conversation, so it is done once, and only if they are asked for.
    attachments: OnceLock<input::Attachments>,
}

impl Operation {
    pub fn at(route: &str) -> Option<Self> {
        Api::ALL.map(Self::Reply).into_iter().chain([Self::CountTokens]).find(|one| one.route(one.api()) == route)
    }

    fn api(self) -> Api {
        if let Self::Reply(api) = self { api } else { Api::Messages }
    }

    /// Where it goes at an account in this format.
    pub fn route(self, api: Api) -> &'static str {
        if self == Self::CountTokens { "messages/count_tokens" } else { api.route() }
    }
}

impl Request {
    pub fn read(operation: Operation, client: Client, headers: &HeaderMap, body: Bytes) -> Result<Self, Failure> {
        let api = operation.api();
        // Windows tools put a byte order mark before a file's JSON.
        let body = body.slice_ref(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body));
        shape::check(&body)?;
        let document = Document::parse(&body)
            .map_err(|error| Failure::invalid(format!("The request's body is no JSON object in UTF-8: {error}.")))?;
        let model = document.get::<String>("model").filter(|name| (1..=LONGEST_MODEL_NAME).contains(&name.len()));
        let model = model.ok_or_else(|| Failure::invalid("The request needs a `model`: a route, or ACCOUNT:MODEL."))?;
        if api == Api::Responses && document.get("background") == Some(true) {
            return Err(Failure::invalid("A response in the `background` could not be counted. Leave that out."));
        }
        let outline = Outline::of(&document, api);
        let previous_response = document.get::<String>("previous_response_id").filter(|_| api == Api::Responses);
        let in_header = CONVERSATION_HEADERS.into_iter().find_map(|name| headers.get(name)?.to_str().ok());
        let name = in_header.map(str::to_owned).or_else(|| document.get("prompt_cache_key"));
        Ok(Self {
            is_streamed: document.get("stream") == Some(true),
            has_tools: document.raw("tools").is_some_and(|tools| tools.contains(&b'{')),
            reasons: headers.get(REASONING_HEADER).is_some_and(|value| value == "on"),
            headers: passed_headers(headers, api),
            is_new: name.is_none() && previous_response.is_none() && outline.replies.is_empty(),
            conversation: name.map_or(outline.opening, |name| digest::sha256(name.as_bytes())),
            arrived: Instant::now(),
            attachments: OnceLock::new(),
            operation,
            api,
            client,
            body,
            document,
            outline,
            model,
            previous_response,
        })
    }

    /// How many replies it asks for at once.
    pub fn choices(&self) -> u64 {
        self.document.get::<Value>("n").as_ref().and_then(model_wire::number).unwrap_or(1).max(1)
    }

    pub fn has_cache_marks(&self) -> bool {
        self.body.contains_str("\"cache_control\"")
    }

    /// Whether a chat stream should end with a chunk of usage.
    pub fn wants_usage(&self) -> bool {
        self.document.get::<Value>("stream_options").is_some_and(|options| options["include_usage"] == true)
    }
}

/// The provider is told which tool is calling, as its terms may depend on that.
fn passed_headers(own: &HeaderMap, api: Api) -> HeaderMap {
    let mut passed = HeaderMap::new();
    for name in PASSED_HEADERS.into_iter().filter(|name| api != Api::Chat || name.ends_with("beta")) {
        for value in own.get_all(name) {
            passed.append(HeaderName::from_static(name), value.clone());
        }
    }
    let agents = own.get(USER_AGENT).map(HeaderValue::as_bytes).into_iter().chain([AGENT.as_bytes()]);
    passed.extend(HeaderValue::try_from(bstr::join(" ", agents)).ok().map(|agents| (USER_AGENT, agents)));
    passed
}
