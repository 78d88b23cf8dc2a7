//! Finds the value that goes with a secret-looking name. No format is parsed: the few ways in which config files,
//! headers, command lines and code join a name to a value are read wherever they stand.

use bstr::ByteSlice;

use super::cursor::{Cursor, LONGEST_LINE, is_quote};
use super::judge::Setting;
use super::known::Known;
use super::literal::{self, Name};
use super::name::{self, Kind};
use super::{nested, paired};

const LONGEST_NAME: usize = 96;
/// What stands between a name and its value, and what ends the value.
const ENCODED_FIELDS: &[(&str, &str)] =
    &[("%3D", "%26"), ("%3d", "%26"), ("%22%3A%22", "%22"), ("&quot;:&quot;", "&"), ("&quot;: &quot;", "&")];

pub fn is_name_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-' | b'.')
}

/// Reads the name that the cursor's pattern is a part of, and what follows it.
pub fn after_stem(cursor: &mut Cursor<'_>, known: &Known) {
    cursor.at = cursor.start;
    if cursor.skip(LONGEST_NAME, is_name_byte) == LONGEST_NAME {
        return;
    }
    let end = cursor.at;
    if !may_have_a_value(cursor) {
        return;
    }
    let start = start_of_name(cursor);
    let text = cursor.str(start..end);
    cursor.at = end;
    known.assigned_value(cursor, text);
    cursor.at = end;
    if is_counter(cursor) {
        return;
    }
    let Some(kind) = name::kind_of(text) else { return };
    let before = cursor.behind(start, 16);
    let is_placeholder = text == "secret" && before.ends_with(b"[") && cursor.peek() == Some(b':');
    let is_public = kind == Kind::Key && [&b"ublic "[..], b"GPG ", b"PGP "].iter().any(|word| before.ends_with(word));
    // Go reports a test as `--- PASS: TestName`.
    let is_test = text == "PASS" && before.ends_with(b"--- ");
    if !is_placeholder && !is_public && !is_test {
        join(cursor, &Name { text, kind, start }, before);
    }
}

/// Rules out most uses of a name in code and prose before the name is looked at.
fn may_have_a_value(cursor: &mut Cursor<'_>) -> bool {
    match cursor.peek() {
        Some(b':') => cursor.peek_at(1) != Some(b':'),
        Some(b'(') => {
            cursor.at += 1;
            cursor.take_quote().is_some()
        }
        Some(b' ' | b'\t') => {
            cursor.skip_blanks();
            cursor.take("is ");
            let word = cursor.skip(12, |b| b.is_ascii_lowercase());
            let next = cursor.peek().unwrap_or(b' ');
            word == 0
                || !matches!(next, b' ' | b'\n' | b',' | b'.' | b'(')
                || cursor.take(" = ")
                || cursor.take(" value")
        }
        Some(b',' | b';' | b')' | b'/' | b'#' | b'[') | None => cursor.take(",Parameter") || cursor.take(",Value"),
        Some(_) => true,
    }
}

/// Whether `=` and a number come next that is too short to be a secret. Logs are full of these.
fn is_counter(cursor: &mut Cursor<'_>) -> bool {
    let start = cursor.at;
    let found =
        cursor.take("=") && cursor.skip(5, |b| b.is_ascii_digit()) > 0 && matches!(cursor.peek(), Some(b' ' | b'\n'));
    cursor.at = start;
    found
}

/// Leaves out the end of an escape, the line number of `grep -C` and the dashes of a flag or a diff.
fn start_of_name(cursor: &Cursor<'_>) -> usize {
    let behind = cursor.behind(cursor.start, LONGEST_NAME);
    let length = behind.iter().rev().take_while(|b| is_name_byte(**b)).count();
    let (outside, mut head) = behind.split_at(behind.len() - length);
    head = match (outside.last(), head) {
        (Some(b'\\'), [b'n' | b'r' | b't', rest @ ..]) | (Some(b'%'), [b'0'..=b'9', _, rest @ ..]) => rest,
        _ => head,
    };
    if let Some(at) = head.windows(2).rposition(|pair| pair[0].is_ascii_digit() && pair[1] == b'-') {
        let number = head[..=at].iter().rev().take_while(|b| b.is_ascii_digit()).count();
        if number > at || head[at - number] == b'-' {
            head = &head[at + 2..];
        }
    }
    cursor.start - head.iter().skip_while(|b| matches!(b, b'-' | b'.')).count()
}

/// Reads what joins the name to a value.
fn join(cursor: &mut Cursor<'_>, name: &Name<'_>, before: &[u8]) {
    let end = cursor.at;
    if encoded_field(cursor, name) {
        return;
    }
    let is_opened = before.last().is_some_and(|b| is_quote(*b));
    // In `"db/password": …`, the string began before the name.
    let is_quoted = cursor.take_quote().is_some() && (is_opened || cursor.peek() == Some(b':'));
    if !is_quoted {
        cursor.at = end;
    }
    cursor.take("%5D");
    cursor.skip(2, |b| b == b']' || b == b'*');
    let is_spaced = cursor.skip_blanks();
    let sign = cursor.at;
    match cursor.peek() {
        Some(b'=') if cursor.take("==") => {
            cursor.take("=");
            cursor.skip_blanks();
            if !literal::in_quotes(cursor, name, Setting::Bare) && !is_spaced {
                cursor.at = sign + 1;
                literal::generated(cursor, name);
            }
        }
        Some(b'=') => {
            cursor.at += 1;
            let is_arrow = cursor.take(">");
            let is_tight = !cursor.skip_blanks() && !is_spaced && !is_arrow;
            assignment(cursor, name, before, is_tight);
        }
        Some(b'|' | b'?') if cursor.take("||") || cursor.take("??") => {
            cursor.take("=");
            cursor.skip_blanks();
            literal::in_quotes(cursor, name, Setting::Bare);
        }
        Some(b':' | b'?' | b'<') if cursor.take(":=") || cursor.take("?=") || cursor.take("<- ") => {
            cursor.skip_blanks();
            assignment(cursor, name, before, false);
        }
        Some(b':') if before.ends_with(b"${") => default_of_variable(cursor, name),
        Some(b':') => after_colon(cursor, name, before, is_quoted),
        Some(b'>') if is_quoted || is_tag(before) => {
            cursor.at += 1;
            literal::element(cursor, name);
        }
        Some(b'(') if !is_spaced && ends_in_its_secret_word(name) => {
            cursor.at += 1;
            literal::in_quotes(cursor, name, if name.kind >= Kind::Password { Setting::Bare } else { Setting::Nearby });
        }
        Some(b',') if is_quoted => {
            cursor.at += 1;
            cursor.skip_blanks();
            let opener = before.trim_end_with(|c| c == '\\' || c == '"' || c == '\'' || c == ' ');
            let is_argument = opener.ends_with(b"(") && name::is_capitals(name.text);
            literal::in_quotes(cursor, name, if is_argument { Setting::Literal } else { Setting::Nearby });
        }
        _ if is_spaced && is_tag(before) => tag_with_attributes(cursor, name),
        _ if before.ends_with(b"[") && cursor.text.get(end) == Some(&b']') && cursor.at_line_end() => {
            nested::table(cursor, name)
        }
        _ if before.ends_with(b"--") && !is_spaced => flag_in_a_list(cursor, name),
        _ if is_spaced && !is_quoted => after_space(cursor, name, before),
        _ => {}
    }
    if !matches!(cursor.text.get(sign), Some(b'=' | b':')) {
        cursor.at = end;
        paired::after_name(cursor, name);
    }
}

/// Reads the rest of a shell's `${NAME:-default}` or Spring's `${name:default}`.
fn default_of_variable(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    if cursor.take(":-") || cursor.take(":") && cursor.peek() != Some(b'?') {
        let value = cursor.read_until(|b| b == b'}');
        literal::check(cursor, name, value, Setting::Literal);
    }
}

/// Reads a field of a URL or of JSON that was itself encoded for a URL or a page, and says whether one comes next.
fn encoded_field(cursor: &mut Cursor<'_>, name: &Name<'_>) -> bool {
    let Some((_, closer)) = ENCODED_FIELDS.iter().find(|(joiner, _)| cursor.take(joiner)) else { return false };
    let start = cursor.at;
    let length = cursor.skip(LONGEST_LINE, |b| b > b' ' && !b"&\\<".contains(&b) && !is_quote(b));
    let length = cursor.text[start..cursor.at].find(closer).unwrap_or(length);
    literal::check(cursor, name, start..start + length, Setting::Literal);
    true
}

/// Reads `<password value="…">` and `<password type="plain">…</password>`.
fn tag_with_attributes(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    let start = cursor.at;
    cursor.skip(400, |b| !matches!(b, b'>' | b'<' | b'\n'));
    let attribute = cursor.text[start - 1..cursor.at].find(" value=");
    if let Some(distance) = attribute {
        cursor.at = start + distance + "value=".len();
        literal::in_quotes(cursor, name, Setting::Literal);
    } else if cursor.take(">") {
        literal::element(cursor, name);
    }
}

/// Whether the name is that of an opening tag, with or without a namespace.
fn is_tag(before: &[u8]) -> bool {
    let before = before.strip_suffix(b":").map_or(before, |rest| rest.trim_end_with(|c| c.is_ascii_alphanumeric()));
    before.ends_with(b"<")
}

fn assignment(cursor: &mut Cursor<'_>, name: &Name<'_>, before: &[u8], is_tight: bool) {
    if nested::continued(cursor, name) || nested::opened(cursor, name) {
        return;
    }
    if literal::in_quotes(cursor, name, Setting::Literal) {
        // A Terraform plan shows the old value and the new.
        if cursor.take(" -> ") {
            literal::in_quotes(cursor, name, Setting::Literal);
        }
        return;
    }
    let is_field =
        matches!(before.last(), Some(b'?' | b'&' | b';')) || before.ends_with(b"--") || before.ends_with(b"u0026");
    let is_data = is_tight && (is_field || name::is_capitals(name.text));
    literal::bare(cursor, name, if is_data { Setting::Literal } else { Setting::Bare });
}

fn after_colon(cursor: &mut Cursor<'_>, name: &Name<'_>, before: &[u8], is_quoted: bool) {
    cursor.at += 1;
    cursor.take("**");
    let is_spaced = cursor.skip_blanks();
    // In YAML, a tag or an anchor may come first.
    let start = cursor.at;
    if (cursor.take("!!") || cursor.take("&")) && !(cursor.skip(40, is_name_byte) > 0 && cursor.take(" ")) {
        cursor.at = start;
    }
    if nested::opened(cursor, name) || literal::in_quotes(cursor, name, Setting::Literal) || is_quoted && !is_spaced {
        return;
    }
    let value = cursor.at;
    if is_spaced {
        // In `key: &str = "…"`, a type comes first.
        cursor.skip(40, |b| b.is_ascii_alphanumeric() || b"&' _[]<>?|.".contains(&b));
        if cursor.text[cursor.at - 1] == b' ' && cursor.take("= ") {
            literal::in_quotes(cursor, name, Setting::Literal);
            return;
        }
        cursor.at = value;
        literal::bare(cursor, name, Setting::Bare);
    } else if !matches!(before.last(), Some(b'/' | b':')) {
        // This may as well be a file's name before a line that `grep` found.
        let word = cursor.read_until(|b| b <= b' ' || b == b':' || b == b'=');
        if cursor.peek() != Some(b':') && (cursor.peek() != Some(b'=') || word.len() >= 20) {
            cursor.at = value;
            literal::bare(cursor, name, Setting::Bare);
        }
    }
}

/// Reads the next item after `"--password"` or `- --password`.
fn flag_in_a_list(cursor: &mut Cursor<'_>, name: &Name<'_>) {
    cursor.take_quote();
    if cursor.take(",") || cursor.at_line_end() {
        cursor.skip_blanks();
        if cursor.next_line() {
            cursor.skip(200, |b| matches!(b, b' ' | b'\t' | b'+' | b'-' | b'0'..=b'9'));
        }
        if !literal::in_quotes(cursor, name, Setting::Bare) && cursor.text[..cursor.at].ends_with(b" - ") {
            literal::bare(cursor, name, Setting::Bare);
        }
    }
}

/// Reads a flag's argument, a directive as in `.netrc` or a Dockerfile, or a value that is only mentioned.
fn after_space(cursor: &mut Cursor<'_>, name: &Name<'_>, before: &[u8]) {
    let is_mention = cursor.take("is ") || cursor.take("| ");
    cursor.skip_blanks();
    if cursor.take("string = ") || cursor.peek() == Some(b'-') {
        literal::in_quotes(cursor, name, Setting::Literal);
        return;
    }
    if literal::in_quotes(cursor, name, if name.kind >= Kind::Password { Setting::Bare } else { Setting::Nearby }) {
        return;
    }
    if !is_mention && is_directive(cursor, name, before) {
        literal::bare(cursor, name, Setting::Bare);
    } else if ends_in_its_secret_word(name) {
        literal::bare(cursor, name, Setting::Nearby);
    }
}

/// Any other name is more likely that of a type, such as `KeyError`.
fn ends_in_its_secret_word(name: &Name<'_>) -> bool {
    name.kind > Kind::Key || name::without_ending(name.text, "key").is_some()
}

fn is_directive(cursor: &Cursor<'_>, name: &Name<'_>, before: &[u8]) -> bool {
    if before.ends_with(b"--") || before.ends_with(b" -") || before.ends_with(b"ENV ") || before.ends_with(b"setenv ") {
        return true;
    }
    if name.kind < Kind::Password {
        return false;
    }
    let line = cursor.line_before(name.start);
    let is_first = line.trim_end_with(|c| c == ' ' || c == '\t').last().is_none_or(|b| b"+-:\"0123456789".contains(b));
    is_first || line.contains_str("login ") || line.contains_str("set ")
}
