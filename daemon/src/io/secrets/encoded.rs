//! Secrets in encoded form: the ways to spell a known value, and base64 that holds any secret once it is decoded.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bstr::ByteSlice;

use super::cursor::Cursor;
use super::scan::{self, Basis, LOOK_BEHIND, Scan, Span};

/// A shorter run of base64 has no room for a name and a value.
const SHORTEST_RUN: usize = 20;
/// This many characters are decoded to see whether a run holds text.
const SAMPLE: usize = 16;
/// Tools wrap base64 at this width or a greater one.
const NARROWEST_WRAP: usize = 60;
/// How much of an unfinished block a stream holds back.
const HELD: usize = 16 << 10;
const NOT_BASE64: u8 = 0xff;
/// The value of each character, in the standard alphabet and in the one for URLs.
const SEXTETS: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut sextets = [NOT_BASE64; 256];
    let mut value = 0;
    while value < alphabet.len() {
        sextets[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    sextets[b'-' as usize] = 62;
    sextets[b'_' as usize] = 63;
    sextets
};

/// A value as it is, and as the usual encoders of JSON, URLs, XML, hex and base64 write it.
pub fn spellings(value: &str) -> BTreeSet<String> {
    let json = in_json(value);
    let escaping = |is_escaped: fn(char) -> bool| {
        let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
        json.chars().map(|c| if is_escaped(c) { escape(c) } else { c.to_string() }).collect::<String>()
    };
    let xml = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = BTreeSet::from([value.to_owned(), hex::encode(value), xml.replace('"', "&quot;"), xml]);
    all.extend([escaping(|c| !c.is_ascii()), escaping(|c| "&<>".contains(c)), json.replace('/', "\\/")]);
    all.extend([in_json(&json), json]);
    for kept in ["", "-._~", "-._~/", "-._*", "-._~!*'()", "-._~!*'();/?:@&=+$,#"] {
        let is_kept = |b: u8| b.is_ascii_alphanumeric() || kept.as_bytes().contains(&b);
        for escape in [|b: u8| format!("%{b:02X}"), |b: u8| format!("%{b:02x}")] {
            let url: String =
                value.bytes().map(|b| if is_kept(b) { char::from(b).into() } else { escape(b) }).collect();
            all.extend([url.replace("%20", "+"), url]);
        }
    }
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], value.as_bytes()].concat();
        // The characters at both ends also depend on the bytes around the value.
        let own = &BASE64_STANDARD_NO_PAD.encode(&shifted)[(offset * 4).div_ceil(3)..shifted.len() * 4 / 3];
        all.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
    }
    all
}

fn in_json(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Decodes each block of base64, and marks the characters that stand for a secret in it.
pub fn search(scan: &mut Scan<'_>) {
    let text = scan.text;
    // A stream may have let the start of a block go.
    let mut at = scan.from.saturating_sub(LOOK_BEHIND);
    if at > 0 {
        at += text[at..scan.from].iter().take(200).position(|b| *b == b'\n').unwrap_or(0);
    }
    let mut unused = Vec::new();
    while let Some(start) = next_run(text, at) {
        let mut cursor = Cursor::new(text, scan.from, start..start, &mut unused);
        let lines = block(&mut cursor);
        at = cursor.at;
        if cursor.ran_out() {
            scan.hold(start.max(text.len().saturating_sub(HELD)));
        }
        if let Some(last) = lines.last()
            && last.end > scan.from
        {
            mark_inside(scan, &lines);
        }
    }
}

/// Where the text ends in a run that is still too short to be searched, but decodes to text so far.
pub fn begun(text: &[u8]) -> Option<usize> {
    let start = text.len() - text.iter().rev().take(SHORTEST_RUN).take_while(|b| is_base64(**b)).count();
    let run = &text[start..];
    (is_text(run) || matches!(run, [b'+' | b'-', rest @ ..] if is_text(rest))).then_some(start)
}

#[inline]
fn is_base64(b: u8) -> bool {
    SEXTETS[usize::from(b)] != NOT_BASE64
}

/// Looks at each window from its end, so that most bytes are never read.
fn next_run(text: &[u8], mut start: usize) -> Option<usize> {
    loop {
        match text.get(start..start + SHORTEST_RUN)?.iter().rposition(|b| !is_base64(*b)) {
            Some(other) => start += other + 1,
            None => return Some(start),
        }
    }
}

/// The base64 on each line of the block that starts at the cursor, or nothing if it is not worth decoding.
fn block(cursor: &mut Cursor<'_>) -> Vec<Range<usize>> {
    let starts_a_line = matches!(cursor.before(1), None | Some(b'\n'));
    let length = cursor.skip(usize::MAX, is_base64);
    let is_in_a_diff = starts_a_line && matches!(cursor.text[cursor.start], b'+' | b'-') && length % 4 == 1;
    let first = cursor.start + usize::from(is_in_a_diff)..cursor.at;
    let run = &cursor.text[first.clone()];
    let holds_text = |skipped: &usize| {
        let whole = &run[*skipped..run.len() - (run.len() - skipped) % 4];
        is_text(&whole[..SAMPLE]) || is_text(&whole[whole.len() - SAMPLE..])
    };
    let is_wide =
        run.len() >= NARROWEST_WRAP && run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase);
    let may_be_wrapped = is_wide && cursor.at_line_end();
    // Other characters may be stuck to the start of a run, unless it is a whole line of whole groups.
    let is_aligned = may_be_wrapped && starts_a_line && run.len().is_multiple_of(4);
    let skipped = if is_aligned { Some(0) } else { (0..4).find(holds_text) };
    let Some(skipped) = skipped.or(may_be_wrapped.then_some(0)) else { return Vec::new() };
    let mut lines = Vec::from_iter(std::iter::once(first.start + skipped..first.end));
    let mut is_full = is_wide || starts_a_line;
    while is_full && cursor.next_line() {
        let line = cursor.read_until(|b| b == b'"');
        let content = cursor.text[line.clone()].trim_end_with(|c| c == '=' || c == '\\');
        let mut length = content.iter().rev().take(first.len()).take_while(|b| is_base64(**b)).count();
        length -= usize::from(is_in_a_diff && length == content.len() && length > 0);
        let prefix = &content[..content.len() - length];
        if length == 0 || prefix.ends_with(b"=") || prefix.ends_with(b": ") {
            break;
        }
        lines.push(line.start + prefix.len()..line.start + content.len());
        is_full = length == first.len();
    }
    // What followed the block may be the start of another.
    cursor.at = lines.last().map_or(first.end, |last| last.end);
    lines
}

/// The bytes that up to four characters stand for, and zeros after them.
#[inline]
fn decode_group(group: &[u8]) -> [u8; 3] {
    let sextet = |index: usize| group.get(index).map_or(0, |b| SEXTETS[usize::from(*b)]);
    [sextet(0) << 2 | sextet(1) >> 4, sextet(1) << 4 | sextet(2) >> 2, sextet(2) << 6 | sextet(3)]
}

/// A library's decoder would refuse a block that was cut short, or that mixes the alphabets.
fn decode(characters: &[u8]) -> Vec<u8> {
    let (groups, rest) = characters.as_chunks::<4>();
    let mut decoded: Vec<[u8; 3]> = groups.iter().map(|group| decode_group(group)).collect();
    decoded.push(decode_group(rest));
    let mut decoded = decoded.into_flattened();
    decoded.truncate(characters.len() * 3 / 4);
    decoded
}

fn is_text(run: &[u8]) -> bool {
    let is_printable = |b: &u8| matches!(b, b' '..=b'~' | b'\n' | b'\r' | b'\t' | 0);
    run.chunks(4).all(|group| decode_group(group)[..group.len() * 3 / 4].iter().all(is_printable))
}

fn mark_inside(scan: &mut Scan<'_>, lines: &[Range<usize>]) {
    let characters = lines.iter().map(|line| &scan.text[line.clone()]).collect::<Vec<_>>().concat();
    let decoded = decode(&characters);
    let mut index = 0;
    // The number of characters on the lines before `index`.
    let mut passed = 0;
    for secret in scan::whole(&decoded, 0, scan.known) {
        let mut wanted = secret.range.start * 4 / 3..(secret.range.end * 4).div_ceil(3);
        while let Some(line) = lines.get(index).filter(|_| !wanted.is_empty()) {
            let start = line.start + wanted.start.saturating_sub(passed);
            let range = start.max(scan.from)..line.end.min(line.start + wanted.end - passed);
            if !range.is_empty() {
                let name = secret.name.clone();
                scan.spans.push(Span { evidence: range.start, range, name, basis: Basis::Value });
            }
            if wanted.end <= passed + line.len() {
                break;
            }
            passed += line.len();
            index += 1;
            wanted.start = wanted.start.max(passed);
        }
    }
}
