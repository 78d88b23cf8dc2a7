//! Turns a resource's bytes into text for the model: decoded as they declare, and HTML as Markdown.

use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use super::download::Resource;
use super::{markdown, page};
use crate::io::files;
use crate::tools::ToolError;

/// How far into a document its own declaration of a charset is looked for.
const PROLOGUE: usize = 4096;

static CHARSET: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i-u)charset\s*=\s*["']?([\w:.-]+)"#));
static DECLARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u)(?:<meta\s[^>]*charset|<\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#));
static LOOKS_LIKE_HTML: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)^\W*<(!doctype html|html|head|body)\b"));

pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("the pattern is written in the source")
}

pub fn text(Resource { url, content_type, body, .. }: &Resource) -> Result<String, ToolError> {
    let kind = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let start = &body[..body.len().min(PROLOGUE)];
    let is_html = kind.contains("html") || kind.is_empty() && LOOKS_LIKE_HTML.is_match(start);
    let named = |pattern: &Regex, text| Encoding::for_label(pattern.captures(text)?.get(1)?.as_bytes());
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let own = || named(&DECLARED, start).filter(|_| is_html || kind.ends_with("xml")).map(Encoding::output_encoding);
    let declared = named(&CHARSET, content_type.as_bytes()).or_else(own);
    let is_media = ["image/", "audio/", "video/", "font/", "application/pdf"].iter().any(|it| kind.starts_with(it));
    if is_media && !kind.ends_with("xml")
        || declared.is_none_or(Encoding::is_ascii_compatible) && files::is_binary(body)
    {
        let kind = if kind.is_empty() { "binary" } else { &kind };
        return Err(ToolError::new(format!(
            "{url} is {kind}, not text. To have the file, download it with a command."
        )));
    }
    let (text, ..) = declared.unwrap_or_else(|| guess(body)).decode(body);
    if is_html { markdown::convert(&page::main_content(&text, url)?) } else { Ok(text.into_owned()) }
}

fn guess(body: &[u8]) -> &'static Encoding {
    // The limit on bytes may have cut the last character.
    if str::from_utf8(body).err().is_none_or(|error| error.error_len().is_none()) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(body, true);
    detector.guess(None, Utf8Detection::Allow)
}
