//! Finds the values of a Kubernetes secret, which are secret whatever they are called.

use bstr::ByteSlice;

use super::cursor::Cursor;
use super::judge::{self, Setting};
use super::name::Kind;
use super::scan::Basis;
use super::{harmless, literal, nested};

/// How far from the data its object's kind is looked for.
const KIND_BEFORE: usize = 2000;
const KIND_AFTER: usize = 80;

/// Marks every value under `data` or `stringData`, if the object's kind, before it or right after, is `Secret`.
pub fn data(cursor: &mut Cursor<'_>) {
    if !cursor.starts_a_word() {
        return;
    }
    cursor.at = cursor.start;
    cursor.skip(10, |b| b.is_ascii_alphabetic());
    cursor.take_quote();
    cursor.take(":");
    cursor.skip_blanks();
    let is_map = cursor.take("{");
    cursor.skip_blanks();
    let fields = if cursor.at_line_end() {
        nested::lines_below(cursor, cursor.start)
    } else if is_map {
        nested::items_in_line(cursor)
    } else {
        return;
    };
    if fields.is_empty() || !is_in_a_secret(cursor) {
        return;
    }
    for line in fields {
        cursor.at = line.start;
        let Some(field) = nested::field(cursor) else { continue };
        let value = literal::quoted(cursor).unwrap_or_else(|| literal::word(cursor));
        let text = cursor.str(value.clone());
        let is_data = text.len() >= 4 && !text.contains(['{', '[', '$']) && !harmless::is_stand_in(text);
        let is_encoded = cursor.text[cursor.start] == b'd';
        if is_data && is_encoded || judge::is_secret(text, Kind::Password, Setting::Literal) {
            cursor.mark(value, field, Basis::Context);
        }
    }
}

/// The cursor stands after the data. Sorted by name, only `immutable` comes between them and the kind.
fn is_in_a_secret(cursor: &mut Cursor<'_>) -> bool {
    let after = cursor.at;
    loop {
        let start = cursor.at;
        cursor.skip(KIND_AFTER, |b| b != b'\n');
        let line = cursor.text[start..cursor.at].trim_end();
        let comes_between = line.ends_with(b"},") || line.contains_str("immutable");
        if !comes_between || cursor.at - after > 3 * KIND_AFTER || !cursor.next_line() {
            break;
        }
    }
    let kind = kinds(&cursor.text[after..cursor.at]).next();
    kind.or_else(|| kinds(cursor.behind(cursor.start, KIND_BEFORE)).last()) == Some(b"Secret")
}

fn kinds(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.find_iter("kind").filter_map(|at| {
        let rest = text[at + "kind".len()..].trim_start_with(|c| c == '"' || c == '\\').strip_prefix(b":")?;
        rest.trim_start_with(|c| matches!(c, '"' | '\'' | '\\' | ' ')).split(|b| !b.is_ascii_alphabetic()).next()
    })
}
