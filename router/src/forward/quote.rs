//! The most that a request can cost at an account, which is what a budget must cover before it is sent.

use std::sync::LazyLock;

use bstr::ByteSlice;
use jiff::Timestamp;
use model_catalog::{Tariff, Tokens};
use model_wire::Api;
use model_wire::request::USUAL_OUTPUT;
use regex::bytes::Regex;
use serde_json::Value;

use crate::accounts::Model;
use crate::records::Quote;
use crate::request::Request;

/// For what a provider adds: its template, and its instructions for tools.
const FRAME_TOKENS: u64 = 1024;
/// Providers scale an image down, so its tokens do not grow with its bytes.
const IMAGE_TOKENS: u64 = 6000;
/// For input that the provider holds, where the model's window is unknown.
const USUAL_WINDOW: u64 = 200_000;
const LEAST_OUTPUT: u64 = 256;

/// An image by its address, as a data URL, or as base64 that begins as PNG, JPEG, GIF or WebP does.
static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"(?:(?:image_)?url|data)"\s*:\s*"(?:http|(?:data:image|iVBORw0KGgo|\\?/9j|R0lGOD|UklGR)[\w+/\\=;,-]*")"#;
    Regex::new(pattern).expect("a fixed pattern")
});
/// Input that the request only names.
static ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)"(?:file_id|file_url|previous_response_id)"\s*:\s*"|"item_reference"|"document"\s*,\s*"source"\s*:\s*\{\s*"type"\s*:\s*"url""#;
    Regex::new(pattern).expect("a fixed pattern")
});

/// The limit on a reply's tokens.
#[derive(Clone, Copy)]
pub struct OutputLimit {
    pub tokens: u64,
    /// Whether it holds without the router writing it into the request.
    pub is_in_force: bool,
}

impl OutputLimit {
    pub fn new(asked: Option<u64>, model: &Model) -> Self {
        let small_window = model.window.filter(|window| *window <= USUAL_OUTPUT);
        let known = [asked, model.known.abilities.max_output, small_window].into_iter().flatten().min();
        Self { tokens: known.unwrap_or(USUAL_OUTPUT), is_in_force: known.is_some() }
    }
}

/// `added_bytes` is what the router puts into the request besides.
pub fn quote(request: &Request, added_bytes: usize, model: &Model, tariff: &Tariff, limit: OutputLimit) -> Quote {
    let is_held_there = ELSEWHERE.is_match(&request.body) || request.document.raw("conversation").is_some();
    let input = match model.window {
        window if is_held_there => window.unwrap_or(USUAL_WINDOW.max(request.body.len() as u64)),
        window => (most_tokens(&request.body) + added_bytes as u64).min(window.unwrap_or(u64::MAX)),
    };
    let now = Timestamp::now();
    let plain = Tokens { input, ..Tokens::default() };
    let for_an_hour = if request.body.contains_str("\"1h\"") { input } else { 0 };
    let written = Tokens { cache_write: input, cache_write_1h: for_an_hour, ..plain };
    let with_output = tariff.cost(&Tokens { output: 1_000_000, ..plain }, now);
    let choices = request.document.get::<Value>("n").as_ref().and_then(model_wire::number).unwrap_or(1).max(1);
    // Messages wants room beyond a budget of thinking.
    let thinking = request.document.get::<Value>("thinking").filter(|_| request.api != Api::Responses);
    let thinking = thinking.and_then(|thinking| thinking["budget_tokens"].as_u64()).unwrap_or_default();
    Quote {
        input_usd: tariff.cost(&plain, now).max(tariff.cost(&written, now)),
        usd_per_token: (with_output - tariff.cost(&plain, now)) / 1e6 * choices as f64,
        most_tokens: limit.tokens,
        least_tokens: thinking.saturating_add(LEAST_OUTPUT).min(limit.tokens),
    }
}

/// No token of text is shorter than a byte.
fn most_tokens(body: &[u8]) -> u64 {
    let (images, image_bytes) = images(body);
    (body.len() - image_bytes) as u64 + images * IMAGE_TOKENS + FRAME_TOKENS
}

/// For a request whose provider did not report its input.
pub fn likely_tokens(body: &[u8]) -> u64 {
    let (images, image_bytes) = if body.len() as u64 > IMAGE_TOKENS { images(body) } else { (0, 0) };
    ((body.len() - image_bytes) as u64 + images * IMAGE_TOKENS).div_ceil(super::meter::BYTES_IN_A_TOKEN)
}

/// How many there are, and their bytes.
fn images(body: &[u8]) -> (u64, usize) {
    IMAGE.find_iter(body).fold((0, 0), |(count, bytes), image| (count + 1, bytes + image.len()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_image_counts_the_same_whatever_its_size_and_text_counts_in_full() {
        let tokens = |part: Value| most_tokens(part.to_string().as_bytes()) - FRAME_TOKENS;
        let data = "A".repeat(1_000_000);
        for image in [
            json!({"url": format!("data:image/png;base64,{data}")}),
            json!({"data": format!("/9j/{data}")}),
            json!({"image_url": "https://example.test/a.png"}),
        ] {
            assert!((IMAGE_TOKENS..IMAGE_TOKENS + 50).contains(&tokens(image)));
        }
        assert!(tokens(json!({"text": format!("See \"data:image/png;base64,{data}\" there")})) > 1_000_000);
    }
}
