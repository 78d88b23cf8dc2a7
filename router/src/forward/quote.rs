//! What a request is likely to cost at an account, and the most that it can, which a budget must cover before it is sent.

use bstr::ByteSlice;
use jiff::Timestamp;
use model_catalog::{Tariff, Tokens};
use serde_json::Value;

use super::limit::{LEAST_TOKENS, OutputLimit};
use crate::records::Quote;
use crate::request::Request;

pub const BYTES_IN_A_TOKEN: u64 = 4;
/// For what a provider adds: its template, and its instructions for tools.
const FRAME_TOKENS: u64 = 1024;
/// Providers scale an image down, so its tokens do not grow with its bytes.
const MOST_IMAGE_TOKENS: u64 = 6000;
const USUAL_IMAGE_TOKENS: u64 = 1500;
/// For what a provider's own tools find, of which a request says nothing.
const SERVER_TOOL_TOKENS: u64 = 100_000;
/// For input that the provider holds, where the model's window is unknown.
const USUAL_WINDOW: u64 = 200_000;
/// A shorter body is not worth searching for an image's bytes.
const SHORTEST_WITH_IMAGE: usize = 8 << 10;

/// The most tokens of input. `added_bytes` is what the router puts in besides. No token of text is shorter than a byte.
pub fn most_input(request: &Request, added_bytes: usize, window: Option<u64>) -> u64 {
    let found = request.attachments();
    let text = (request.body.len() + added_bytes).saturating_sub(found.image_bytes) as u64;
    let held = if found.is_elsewhere || request.continues_stored() { window.unwrap_or(USUAL_WINDOW) } else { 0 };
    let own = (text + found.images * MOST_IMAGE_TOKENS + held + FRAME_TOKENS).min(window.unwrap_or(u64::MAX));
    own + if request.has_server_tools() { SERVER_TOOL_TOKENS } else { 0 }
}

/// For a request whose provider does not report its input.
pub fn likely_input(request: &Request) -> u64 {
    let found = if request.body.len() < SHORTEST_WITH_IMAGE { Default::default() } else { request.attachments() };
    let text = request.body.len().saturating_sub(found.image_bytes) as u64;
    text.div_ceil(BYTES_IN_A_TOKEN) + found.images * USUAL_IMAGE_TOKENS
}

pub fn quote(request: &Request, input: u64, tariff: &Tariff, limit: OutputLimit) -> Quote {
    let now = Timestamp::now();
    let plain = Tokens { input, ..Tokens::default() };
    let for_an_hour = if request.body.contains_str("\"1h\"") { input } else { 0 };
    let written = Tokens { cache_write: input, cache_write_1h: for_an_hour, ..plain };
    let with_output = tariff.cost(&Tokens { output: 1_000_000, ..plain }, now);
    // Messages wants room beyond a budget of thinking.
    let thinking = request.document.get::<Value>("thinking").and_then(|thinking| thinking["budget_tokens"].as_u64());
    Quote {
        input_usd: tariff.cost(&plain, now).max(tariff.cost(&written, now)),
        usd_per_token: (with_output - tariff.cost(&plain, now)) / 1e6 * request.choices() as f64,
        most_tokens: limit.tokens,
        most_lowered_tokens: limit.ceiling,
        least_tokens: thinking.unwrap_or_default().saturating_add(LEAST_TOKENS).min(limit.tokens),
    }
}
