//! Finds values that stand apart from their name, in a block, a list, a map or a table under it. Depth is told by
//! column, so whatever a diff or `grep` puts before every line does no harm.

use std::ops::Range;

use bstr::ByteSlice;

use super::cursor::{Cursor, LONGEST_LINE, is_quote};
use super::judge::Setting;
use super::literal::{self, Name};
use super::margin;
use super::name::{self, Kind};
use super::named::is_name_byte;
use super::scan::Basis;

const MOST_LINES: usize = 200;
/// A line this long in a block scalar is a wrapped value, which the next line continues.
const WRAPPED: usize = 40;
pub const VALUE_FIELDS: &[&str] = &["value", "default", "parametervalue", "secretstring", "secret_string"];

/// Reads a block or a list if one begins at the cursor, and says whether it does.
pub fn opened(cursor: &mut Cursor<'_>, name: &Name<'_>) -> bool {
    let start = cursor.at;
    let opener = cursor.peek();
    if cursor.take("<<") {
        return here_document(cursor, name);
    }
    let is_bracket = matches!(opener, Some(b'[' | b'{' | b'('));
    if is_bracket || matches!(opener, Some(b'|' | b'>')) {
        cursor.at += 1;
        cursor.skip(if is_bracket { 0 } else { 2 }, |b| matches!(b, b'-' | b'+' | b'1'..=b'9'));
    }
    cursor.skip_blanks();
    if !cursor.at_line_end() {
        if is_bracket {
            items_in_line(cursor).into_iter().for_each(|range| item(cursor, name, range));
        }
        // A password may begin with a bracket too.
        cursor.at = start;
        return false;
    }
    let lines = lines_below(cursor, name.start);
    if matches!(opener, Some(b'|' | b'>')) {
        scalar(cursor, name, lines);
    } else {
        lines.into_iter().for_each(|line| item(cursor, name, line));
    }
    true
}

/// Reads the rest of `<<END`, and the lines up to `END`.
fn here_document(cursor: &mut Cursor<'_>, name: &Name<'_>) -> bool {
    let start = cursor.at;
    cursor.skip(2, |b| b == b'-' || b == b'~' || is_quote(b));
    let marker = cursor.at..cursor.at + cursor.skip(20, |b| b.is_ascii_uppercase());
    cursor.take_quote();
    cursor.skip_blanks();
    if marker.is_empty() || !cursor.at_line_end() {
        cursor.at = start - "<<".len();
        return false;
    }
    let mut lines = Vec::new();
    while lines.len() < MOST_LINES && cursor.at - start < LONGEST_LINE && margin::next_line(cursor, name.start) {
        let line = content(cursor);
        if cursor.text[line.clone()] == cursor.text[marker.clone()] {
            break;
        }
        lines.push(line);
    }
    scalar(cursor, name, lines);
    true
}

/// Reads the rest of the line, and gives it without the blanks at its end.
fn content(cursor: &mut Cursor<'_>) -> Range<usize> {
    let line = cursor.rest_of_line();
    line.start..line.start + cursor.text[line].trim_end().len()
}

/// Reads the lines of a table such as `[tokens]`, from the end of its heading.
pub fn table(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    let start = cursor.at;
    while cursor.at - start < LONGEST_LINE && margin::next_line(cursor, name.start) {
        let line = content(cursor);
        let end = cursor.at;
        if cursor.text[line.clone()].starts_with(b"[") || !cursor.text[line.clone()].contains(&b'=') {
            return;
        }
        item(cursor, name, line);
        cursor.at = end;
    }
}

/// Reads the value on the line after an equals sign, where a formatter or a backslash has moved it.
pub fn continued(cursor: &mut Cursor<'_>, name: &Name<'_>) -> bool {
    let start = cursor.at;
    let is_joined = !cursor.at_line_end() && cursor.skip(2, |b| b == b'\\') > 0;
    if !margin::next_line(cursor, name.start) {
        cursor.at = start;
        return false;
    }
    let is_indented = matches!(cursor.text[cursor.at - 1], b' ' | b'\t');
    if is_indented && !literal::in_quotes(cursor, name, Setting::Literal) && is_joined {
        literal::bare(cursor, name, Setting::Bare);
    }
    true
}

/// What stands between the commas of a list or a map, up to the next bracket of any kind.
pub fn items_in_line(cursor: &mut Cursor<'_>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let first = cursor.at;
    loop {
        cursor.skip_blanks();
        let start = cursor.at;
        loop {
            let plain = cursor.read_until(|b| is_quote(b) || b",()[]{}".contains(&b));
            // The backslashes before a quote belong to it.
            cursor.at = plain.start + cursor.text[plain].trim_end_with(|c| c == '\\').len();
            if cursor.at - first > LONGEST_LINE || literal::quoted(cursor).is_none() {
                break;
            }
        }
        items.push(start..start + cursor.text[start..cursor.at].trim_end().len());
        if cursor.at - first > LONGEST_LINE || !cursor.take(",") {
            return items;
        }
    }
}

/// The content of the lines that lie deeper than the name at `start`. The cursor stops on the line after them.
pub fn lines_below(cursor: &mut Cursor<'_>, start: usize) -> Vec<Range<usize>> {
    let mut before = cursor.line_before(start);
    if cursor.peek() == Some(b'\\') {
        // The first line of a file in a JSON string begins at the string's quote.
        let opening = before.rfind_iter("\"").find(|at| !before[..*at].ends_with(b"\\"));
        before = &before[opening.map_or(0, |at| at + 1)..];
    }
    let before = before.trim_end_with(|c| matches!(c, '"' | '\'' | '\\' | '\u{feff}'));
    let mut lines = Vec::new();
    for _ in 0..MOST_LINES {
        if cursor.at - start > LONGEST_LINE || !cursor.next_line() {
            break;
        }
        let line = cursor.rest_of_line();
        let (passed, shared) = margin::shared(before, &cursor.text[line.clone()]);
        let column = shared + before.len() - passed;
        match cursor.text[line.clone()].get(column..) {
            _ if cursor.text[line.start + shared..line.end].trim().is_empty() => {}
            Some(deeper @ ([b'\t', ..] | [b' ' | b'-', b' ', ..])) => {
                let content = deeper.trim_start();
                let start = line.end - content.len();
                lines.push(start..start + content.trim_end().len());
            }
            _ => {
                cursor.at = line.start;
                break;
            }
        }
    }
    lines
}

fn scalar(cursor: &mut Cursor<'_>, name: &Name<'_>, lines: Vec<Range<usize>>) {
    let mut is_wrapped = false;
    for line in lines {
        let text = cursor.str(line.clone());
        if text.starts_with("-----") {
            return;
        }
        if is_wrapped && !text.contains(' ') {
            cursor.mark(line.clone(), name.text, Basis::Value);
        } else if !literal::check(cursor, name, line.clone(), Setting::Literal) {
            is_wrapped = false;
            continue;
        }
        is_wrapped = line.len() >= WRAPPED;
    }
}

/// Checks one item of a list or a map under a secret-looking name.
fn item(cursor: &mut Cursor<'_>, name: &Name<'_>, line: Range<usize>) {
    cursor.at = line.start;
    cursor.take("- ");
    let start = cursor.at;
    let name = match field(cursor) {
        Some(field) if name::is_among(field, VALUE_FIELDS) => return value(cursor, name),
        Some(field) if name.kind == Kind::Key || name::is_about(field) => return,
        Some(_) => Name { kind: Kind::Key, ..*name },
        None => {
            cursor.at = start;
            *name
        }
    };
    if !literal::in_quotes(cursor, &name, Setting::Nearby) {
        let value = literal::word(cursor);
        if value.end == line.end {
            literal::check(cursor, &name, value, Setting::Nearby);
        }
    }
}

/// Reads a field's name and the sign after it.
pub fn field<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let is_quoted = cursor.take_quote().is_some();
    let start = cursor.at;
    cursor.skip(250, is_name_byte);
    let name = cursor.str(start..cursor.at);
    if is_quoted {
        cursor.take_quote()?;
    }
    let is_spaced = cursor.skip_blanks();
    let has_sign = cursor.take(":") || cursor.take("=>") || (is_spaced || name.len() < WRAPPED / 2) && cursor.take("=");
    cursor.skip_blanks();
    (has_sign && !name.is_empty()).then_some(name)
}

pub fn value(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    if !literal::in_quotes(cursor, name, Setting::Literal) {
        literal::bare(cursor, name, Setting::Bare);
    }
}
