//! Reads one value, in quotes or without, and marks it if it is a secret.

use std::ops::Range;

use bstr::ByteSlice;

use super::char_stats::CharStats;
use super::cursor::{Cursor, LONGEST_LINE, is_quote};
use super::judge::{self, Setting};
use super::margin;
use super::name::{self, Kind};
use super::scan::Basis;

/// The words that a header puts before a credential.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "oauth", "negotiate", "ssws"];
/// Past this length a word goes on only as far as it is encoded bytes.
const LONGEST_PASSWORD: usize = 512;
const OPERATORS: &[&str] = &["::", "->", "=>", "||", "&&", "?.", "??"];

/// A secret-looking name in the text.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub start: usize,
}

/// Marks `value` if it is a secret, and says whether it is.
pub fn check(cursor: &mut Cursor<'_>, name: &Name<'_>, mut value: Range<usize>, setting: Setting) -> bool {
    let mut text = cursor.str(value.clone());
    if is_cookie(name) && text.trim_end_matches('=').contains('=') {
        return cookies(cursor, name, value);
    }
    // In `${NAME:-default}`, only the default can be a secret.
    if let Some((_, default)) = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')?.split_once(":-")) {
        value = value.end - 1 - default.len()..value.end - 1;
        text = default;
    }
    let mut kind = name.kind;
    if let Some((scheme, rest)) = text.split_once(' ')
        && !rest.contains(' ')
        && (name::is_among(scheme, SCHEMES) || is_authorization(name))
    {
        value.start += scheme.len() + 1;
        text = rest;
        kind = Kind::Token;
    }
    let is_secret = judge::is_secret(text, kind, setting);
    if is_secret {
        cursor.mark(value, name.text, Basis::Context);
    }
    is_secret
}

fn is_cookie(name: &Name<'_>) -> bool {
    name::without_ending(name.text, "cookie").is_some()
}

fn is_authorization(name: &Name<'_>) -> bool {
    name::without_ending(name.text, "authorization").is_some()
}

/// Any cookie may be the one that logs in, whatever it is called.
fn cookies(cursor: &mut Cursor<'_>, name: &Name<'_>, list: Range<usize>) -> bool {
    let mut start = list.start;
    let mut found = false;
    for cookie in cursor.str(list).split(';') {
        if let Some((label, value)) = cookie.split_once('=') {
            let length = value.find([' ', '"', '\'', ',', '\\']).unwrap_or(value.len());
            let at = start + label.len() + 1;
            if judge::is_secret(&value[..length], Kind::Token, Setting::Nearby) {
                cursor.mark(at..at + length, name.text, Basis::Context);
                found = true;
            }
        }
        start += cookie.len() + 1;
    }
    found
}

/// Checks a value in quotes, and says whether one comes next.
pub fn in_quotes(cursor: &mut Cursor<'_>, name: &Name<'_>, setting: Setting) -> bool {
    let Some(value) = quoted(cursor) else { return false };
    // In `"token=" + token + "&"`, what looks quoted is the code between two strings.
    let is_code = matches!(cursor.text[value.clone()], [b'+', .., b'+'] | [b'.', b'$', ..] | [b',' | b')' | b';', ..])
        && !judge::is_random(cursor.str(value.clone()));
    if !is_code {
        check(cursor, name, value, setting);
    }
    true
}

/// Reads a string, and gives what is between its quotes. One that is left open ends with its line.
pub fn quoted(cursor: &mut Cursor<'_>) -> Option<Range<usize>> {
    let before = cursor.at;
    cursor.skip(2, |b| matches!(b, b'b' | b'r' | b'u' | b'@' | b'#' | b'$'));
    let Some((quote, escapes)) = cursor.take_quote() else {
        cursor.at = before;
        return None;
    };
    if cursor.peek().is_some_and(|b| b == quote || b == b'\\') {
        let inside = cursor.at;
        if !(0..2).all(|_| cursor.take_quote() == Some((quote, escapes))) {
            cursor.at = inside;
        } else if margin::next_line(cursor, before) {
            let line = cursor.read_until(|b| b == quote);
            return Some(line.start..line.start + cursor.text[line].trim_end().len());
        }
    }
    let start = cursor.at;
    loop {
        cursor.skip(LONGEST_LINE.saturating_sub(cursor.at - start), |b| b != quote && b != b'\n' && b != b'\r');
        if cursor.peek() != Some(quote) {
            return Some(start..start + cursor.text[start..cursor.at].trim_end().len());
        }
        let backslashes = cursor.text[start..cursor.at].iter().rev().take_while(|b| **b == b'\\').count();
        cursor.at += 1;
        // Each level of escaping doubles the backslashes of the one inside it.
        if backslashes < escapes || backslashes % (2 * escapes + 2) == escapes {
            return Some(start..cursor.at - 1 - backslashes.min(escapes));
        }
    }
}

/// Checks a value without quotes. `setting` is what the text before it says; what follows it may say more.
pub fn bare(cursor: &mut Cursor<'_>, name: &Name<'_>, setting: Setting) {
    let start = cursor.at;
    if is_cookie(name) && setting != Setting::Nearby {
        let list = cursor.rest_of_line();
        if cookies(cursor, name, list) {
            return;
        }
        cursor.at = start;
    }
    if name.kind >= Kind::Password && setting != Setting::Nearby && phrase(cursor, name, setting) {
        return;
    }
    cursor.at = start;
    if setting != Setting::Nearby && generated(cursor, name) {
        return;
    }
    cursor.at = start;
    let mut value = word(cursor);
    let text = cursor.str(value.clone());
    let is_scheme = name::is_among(text, SCHEMES) || is_authorization(name) && text.len() < 12;
    if is_scheme && setting != Setting::Nearby && cursor.take(" ") {
        value = word(cursor);
        check(cursor, &Name { kind: Kind::Token, ..*name }, value, Setting::Literal);
        return;
    }
    let ends_the_word = cursor.at == value.end;
    cursor.skip_blanks();
    let ends_the_line =
        ends_the_word && (cursor.at_line_end() || cursor.peek().is_some_and(|b| b == b'#' || is_quote(b)));
    if is_expression(text, setting) {
        return wrapped(cursor, name, value);
    }
    // Code has a comma or a semicolon at the end, or spaces around its equals sign and is indented.
    let is_indented = || cursor.behind(name.start, 1).first().is_some_and(|b| matches!(b, b' ' | b'\t'));
    let may_be_a_name = || text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.$@*&!?".contains(&b));
    let is_code = cursor.text[..start].ends_with(b"= ") && is_indented() && may_be_a_name();
    let is_config = setting == Setting::Bare && ends_the_line && !is_code;
    check(cursor, name, value, if is_config { Setting::Literal } else { setting });
}

/// Checks the rest of the line as a generated password, in which brackets and separators mean nothing.
pub fn generated(cursor: &mut Cursor<'_>, name: &Name<'_>) -> bool {
    if matches!(cursor.behind(name.start, 1), [b'?' | b'&' | b';' | b',' | b'{' | b'(']) {
        return false;
    }
    let start = cursor.at;
    let value = start..start + cursor.skip(LONGEST_PASSWORD, |b| b > b' ' && b != b'\\' && !is_quote(b));
    cursor.skip_blanks();
    if value.len() < 12 || !(cursor.at_line_end() || cursor.take("# ")) {
        return false;
    }
    let text = cursor.str(value.clone());
    let stats = CharStats::of(text.trim_end_matches([',', ';']));
    let least_symbols = if text.contains(['(', '[', '{', '<', ';', ',', '=']) { 3 } else { 2 };
    stats.is_opaque() && stats.symbols >= least_symbols && check(cursor, name, value, Setting::Literal)
}

/// Checks the string in `String::from("…")` and its like.
fn wrapped(cursor: &mut Cursor<'_>, name: &Name<'_>, call: Range<usize>) {
    if let Some(bracket) = cursor.text[call.clone()].find_byte(b'(').filter(|_| name.kind > Kind::Key) {
        cursor.at = call.start + bracket + 1;
        in_quotes(cursor, name, Setting::Nearby);
    }
}

/// Checks the rest of a line of config as one value with spaces in it.
fn phrase(cursor: &mut Cursor<'_>, name: &Name<'_>, setting: Setting) -> bool {
    let start = cursor.at;
    let is_config = setting == Setting::Literal || cursor.text[..start].ends_with(b": ") || name.kind == Kind::Phrase;
    if !is_config || matches!(cursor.behind(name.start, 2), [b'a'..=b'z' | b'/' | b'*' | b'#', b' ']) {
        return false;
    }
    cursor.skip(400, |b| b.is_ascii_lowercase() || b == b' ');
    let words = start..start + cursor.text[start..cursor.at].trim_end().len();
    cursor.at_line_end() && cursor.text[words.clone()].contains(&b' ') && check(cursor, name, words, Setting::Literal)
}

/// Reads up to a space, a closing quote or tag, or the next field. Gives it without the punctuation after it.
pub fn word(cursor: &mut Cursor<'_>) -> Range<usize> {
    let start = cursor.at;
    while cursor.at - start < LONGEST_PASSWORD {
        cursor
            .skip(LONGEST_LINE, |b| b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'-' | b'_' | b'.' | b'%'));
        cursor.skip(2, |b| b == b'=');
        let mark = cursor.at;
        if cursor.at_line_end() || ends_a_word(cursor) {
            cursor.at = mark;
            break;
        }
        cursor.at = mark + 1;
    }
    let mut text = &cursor.text[start..cursor.at];
    while let [rest @ .., last] = text {
        let is_unopened = |opener: u8| !rest.contains(&opener);
        match last {
            b'.' | b',' | b';' if !rest.ends_with(b".") => {}
            b')' if is_unopened(b'(') => {}
            b']' if is_unopened(b'[') => {}
            b'}' if is_unopened(b'{') => {}
            b'>' if is_unopened(b'<') => {}
            _ => break,
        }
        text = rest;
    }
    start..start + text.len()
}

/// Whether the mark at the cursor ends a value, and is not just one of a password's symbols.
fn ends_a_word(cursor: &mut Cursor<'_>) -> bool {
    if cursor.take("</") || cursor.take("&amp;") || cursor.take("\\u0026") || cursor.take_odd_space() {
        return true;
    }
    if cursor.take_quote().is_some() {
        return !cursor.peek().is_some_and(|b| b.is_ascii_alphanumeric());
    }
    match cursor.peek() {
        Some(b';' | b'&' | b',') => {
            cursor.at += 1;
            match cursor.skip(40, |b| b.is_ascii_alphabetic() || b" _-".contains(&b)) {
                0 => cursor.at_line_end() || cursor.take_quote().is_some(),
                _ => matches!(cursor.peek(), Some(b'=' | b':')) || cursor.text[cursor.at - 1] == b' ',
            }
        }
        other => other.is_none_or(|b| b <= b' '),
    }
}

/// Whether it is a call, an index, a type or a sum.
fn is_expression(text: &str, setting: Setting) -> bool {
    let bracket = text.find(['(', '[', '{', '<']).filter(|_| !text.starts_with("${"));
    if setting != Setting::Literal {
        return bracket.is_some() || OPERATORS.iter().any(|operator| text.contains(operator));
    }
    bracket.is_some_and(|at| CharStats::of(&text[..at]).noise <= 3 && !CharStats::of(text).is_opaque())
}

/// Checks the text of an XML element.
pub fn element(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    margin::next_line(cursor, name.start);
    let is_verbatim = cursor.take("<![CDATA[");
    let mut value = cursor.read_until(|b| !is_verbatim && b == b'<');
    let text = &cursor.text[value.clone()];
    value.end = value.start + text.find("]]>").unwrap_or(text.trim_end().len());
    // After `Vec<Token>` no closing tag follows.
    margin::next_line(cursor, name.start);
    if is_verbatim || cursor.take("</") || cursor.take("<\\/") {
        check(cursor, name, value, Setting::Literal);
    }
}
