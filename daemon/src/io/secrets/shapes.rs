//! Secrets that give themselves away: tokens with a well-known prefix, URLs with a login, private keys.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::cursor::Cursor;
use super::scan::{self, Basis, Scan};
use super::{login, private_key};

enum Shape {
    /// A name, the characters beside letters and digits, and the least and greatest length after the prefix.
    Token(&'static str, &'static str, usize, usize),
    Jwt,
    Url,
    KeyHeader,
    KeyFooter,
}
use Shape::Token;

const SHAPES: &[(&[&str], Shape)] = &[
    (&["://", r":\/\/", r":\\/\\/"], Shape::Url),
    (&["-----BEGIN "], Shape::KeyHeader),
    (&["-----END "], Shape::KeyFooter),
    (&["eyJ"], Shape::Jwt),
    (&["sk-"], Token("api-key", "-_", 20, 300)),
    (&["AKIA", "ASIA"], Token("aws-key", "", 16, 16)),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Token("github-token", "", 30, 255)),
    (&["github_pat_"], Token("github-token", "_", 40, 255)),
    (&["glpat-"], Token("gitlab-token", "-_", 20, 255)),
    (&["xoxb-", "xoxp-", "xoxa-", "xapp-"], Token("slack-token", "-", 20, 255)),
    (&["hooks.slack.com/services/"], Token("slack-webhook", "/", 30, 100)),
    (&["discord.com/api/webhooks/"], Token("discord-webhook", "/-_", 60, 120)),
    (&["sk_live_", "sk_test_", "rk_live_", "whsec_"], Token("stripe-key", "", 20, 255)),
    (&["AIza"], Token("google-key", "-_", 35, 35)),
    (&["GOCSPX-", "ya29."], Token("google-token", "-_", 24, 2048)),
    (&["npm_"], Token("npm-token", "", 36, 36)),
    (&["pypi-AgE"], Token("pypi-token", "-_", 50, 1024)),
    (&["hf_"], Token("hugging-face-token", "", 34, 40)),
    (&["gsk_", "xai-"], Token("api-key", "", 48, 100)),
    (&["SG."], Token("sendgrid-key", "-_.", 66, 66)),
    (&["dop_v1_"], Token("digitalocean-token", "", 64, 64)),
    (&["shpat_"], Token("shopify-token", "", 32, 32)),
    (&["AGE-SECRET-KEY-1"], Token("private-key", "", 58, 58)),
];

pub fn patterns() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().flat_map(|(prefixes, _)| prefixes.iter().copied())
}

pub fn search(scan: &mut Scan<'_>) {
    static FINDER: LazyLock<(AhoCorasick, Vec<&Shape>)> = LazyLock::new(|| {
        let shapes = SHAPES.iter().flat_map(|(prefixes, shape)| prefixes.iter().map(move |_| shape));
        (scan::finder(patterns()), shapes.collect())
    });
    let (finder, shapes) = &*FINDER;
    scan.each(finder, scan.from, |pattern, cursor| match *shapes[pattern] {
        Token(name, more, least, most) => token(cursor, name, more, least, most),
        Shape::Jwt => jwt(cursor),
        Shape::Url => login::url(cursor),
        Shape::KeyHeader => private_key::after_header(cursor),
        Shape::KeyFooter => private_key::before_footer(cursor),
    });
}

fn token(cursor: &mut Cursor<'_>, name: &'static str, more: &str, least: usize, most: usize) {
    // Inside base64, any short prefix turns up by chance.
    if !cursor.starts_a_word() || (cursor.before(1) == Some(b'+') && cursor.before(2).is_some_and(|b| b != b'\n')) {
        return;
    }
    let body = cursor.at;
    let length = cursor.skip(most + 1, |b| b.is_ascii_alphanumeric() || more.as_bytes().contains(&b));
    if (least..=most).contains(&length) && looks_random(&cursor.text[body..cursor.at]) {
        cursor.mark(cursor.start..cursor.at, name, Basis::Value);
    }
}

/// Tells a token from `sk-fading-circle-wrapper`, `ghp_xxxxxxxx` and the keys in AWS's manuals.
fn looks_random(body: &[u8]) -> bool {
    !body.ends_with(b"EXAMPLE")
        && body.split(|b| !b.is_ascii_alphanumeric()).any(|run| {
            let has = |kind: fn(&u8) -> bool| run.iter().any(kind);
            let mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) || has(u8::is_ascii_digit);
            (run.len() >= 12 && mixed || run.len() >= 16) && !run.iter().all(|b| b"xX0".contains(b))
        })
}

fn jwt(cursor: &mut Cursor<'_>) {
    let part = |cursor: &mut Cursor<'_>| cursor.skip(4096, |b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    let signed = cursor.starts_a_word()
        && part(cursor) >= 8
        && cursor.take(".eyJ")
        && part(cursor) >= 4
        && cursor.take(".")
        && part(cursor) >= 20;
    if signed {
        cursor.mark(cursor.start..cursor.at, "jwt", Basis::Value);
    }
}
