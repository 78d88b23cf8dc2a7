//! Finds the value where the name is itself a value, as in `name: DB_PASSWORD` or `<add key="ApiKey" value="…">`.

use bstr::ByteSlice;

use super::cursor::{Cursor, is_quote};
use super::judge::Setting;
use super::literal::{self, Name};
use super::named::is_name_byte;
use super::nested::{self, VALUE_FIELDS};
use super::scan::Scan;
use super::{keywords, margin, name};

/// Reads on from a name to the value field of its record.
pub fn after_name(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    let before = cursor.behind(name.start, 48);
    let before = before.trim_end_with(|c| c.is_ascii_alphanumeric() || c == '/' || c == '_');
    let label = before.trim_end_with(|c| matches!(c, ' ' | '"' | '\'' | '\\' | ':' | '=' | '>'));
    let is_variable = label.ends_with(b"variable") || label.ends_with(b"output");
    let is_labelled = ["name", "Name", "key", "Key"].iter().any(|word| label.ends_with(word.as_bytes()));
    let is_a_value = is_variable || is_labelled && before[label.len()..].find_byteset(b":=>").is_some();
    if !is_a_value {
        return;
    }
    let end = cursor.at;
    // A diff may show the old value and the new.
    let mut lines_left = if is_variable { 6 } else { 2 };
    while cursor.at - end < 1000 {
        cursor.skip(200, |b| !b.is_ascii_alphabetic() && !b"\n\r\\}".contains(&b));
        if cursor.at_line_end() {
            if lines_left == 0 || !cursor.next_line() {
                return;
            }
            lines_left -= 1;
            continue;
        }
        let start = cursor.at;
        if cursor.skip(100, |b| b.is_ascii_alphabetic() || b == b'_') == 0 {
            if cursor.take("}") {
                return;
            }
            cursor.at += 1;
            continue;
        }
        let word = cursor.str(start..cursor.at);
        let is_tag = cursor.text[start - 1] == b'<';
        let is_field = is_tag || !matches!(cursor.text[start - 1], b'/' | b'.');
        if is_tag && name::is_among(word, &["value", "string"]) && cursor.take(">") {
            return literal::element(cursor, name);
        }
        if cursor.peek().is_some_and(|b| is_quote(b) || b == b'\\') {
            cursor.take_quote();
        }
        cursor.skip_blanks();
        let has_sign = cursor.take("=>") || cursor.take(":") || cursor.take("=");
        if is_field && (has_sign || is_tag) && name::is_among(word, &["name", "key", "parameterkey"]) {
            return;
        }
        if has_sign && name::is_among(word, VALUE_FIELDS) {
            cursor.skip_blanks();
            if !nested::opened(cursor, &Name { start, ..*name }) {
                nested::value(cursor, name);
            }
            if !cursor.line_before(start).starts_with(b"-") {
                return;
            }
        }
    }
}

/// Finds the records whose value comes first, and their name after it.
pub fn search(scan: &mut Scan<'_>) {
    let text = scan.text;
    let from = scan.from.saturating_sub(keywords::LONGEST);
    for end in text[from..].find_iter("alue").map(|at| from + at + "alue".len()) {
        if end >= "value".len() && matches!(text.get(end), None | Some(b':' | b'=' | b'"' | b'\\')) {
            scan.run(end - "value".len()..end, before_name);
        }
    }
}

fn before_name(cursor: &mut Cursor<'_>) {
    let before = cursor.behind(cursor.start, 64);
    let opener = before.iter().rev().find(|b| !b" \t\r\n\"\\".contains(b));
    let is_attribute = before.ends_with(b" ") && cursor.peek() == Some(b'=');
    if !is_attribute && !before.ends_with(b"- ") && opener != Some(&b'{') {
        return;
    }
    cursor.take_quote();
    if !cursor.take(":") && !cursor.take("=") {
        return;
    }
    cursor.skip_blanks();
    let value = literal::quoted(cursor).unwrap_or_else(|| literal::word(cursor));
    cursor.take(",");
    if value.len() < 6 {
        return;
    }
    let anchor = cursor.start - if before.ends_with(b"- ") { 2 } else { 0 };
    margin::next_line(cursor, anchor);
    if !nested::field(cursor).is_some_and(|field| name::is_among(field, &["name", "key"])) {
        return;
    }
    cursor.take_quote();
    let start = cursor.at;
    cursor.skip(100, is_name_byte);
    let text = cursor.str(start..cursor.at);
    if let Some(kind) = name::kind_of(text) {
        literal::check(cursor, &Name { text, kind, start }, value, Setting::Literal);
    }
}
