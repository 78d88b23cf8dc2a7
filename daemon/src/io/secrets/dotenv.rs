//! Reads `.env` files. Their dialects disagree on escapes and comments, so a value is given in each reading.

use std::path::Path;

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn is_named(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with(".env") || name.ends_with(".env")
}

/// Names and values. An assignment that was commented out counts: its value is no less secret.
pub fn assignments(text: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let line = rest.split('\n').next().unwrap_or(rest);
        if let Some((name, value_at)) = name_of(line) {
            let readings = readings(&rest[value_at..]);
            found.extend(readings.into_iter().filter(|value| !value.is_empty()).map(|value| (name, value)));
        }
        rest = rest.get(line.len() + 1..).unwrap_or_default();
    }
    found
}

/// The name that a line assigns to, and where its value starts.
fn name_of(line: &str) -> Option<(&str, usize)> {
    let bare = line.trim_start_matches([' ', '\t', '#']);
    let commented = line[..line.len() - bare.len()].contains('#');
    let keywords = ["export ", "export\t", "set ", "declare -x "];
    let bare = keywords.iter().find_map(|keyword| bare.strip_prefix(keyword)).unwrap_or(bare).trim_start();
    let after = bare.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let name = &bare[..bare.len() - after.len()];
    // In a comment, a colon is prose.
    let value = after.trim_start().strip_prefix(|c| c == '=' || (c == ':' && !commented))?;
    (!name.is_empty()).then(|| (name, line.len() - value.trim_start_matches([' ', '\t']).len()))
}

/// What the value at the start of `text` may be taken to be, first as it is written.
fn readings(text: &str) -> Vec<String> {
    let line = text.lines().next().unwrap_or_default().trim_end();
    if let Some(quote) = line.chars().next().filter(|c| "\"'`".contains(*c)) {
        let Some(written) = quoted(&text[1..], quote) else {
            return vec![line[1..].to_owned()];
        };
        return vec![written.to_owned(), unescaped(written)];
    }
    let comment = line.match_indices('#').map(|(at, _)| at).find(|at| *at == 0 || line[..*at].ends_with([' ', '\t']));
    let written = line[..comment.unwrap_or(line.len())].trim_end();
    let before_any_hash = written.split('#').next().unwrap_or(written);
    let mut readings = vec![written.to_owned()];
    if written.starts_with('#') || (comment == Some(0) && !line.contains(' ')) {
        readings.push(line.to_owned());
    } else if !super::judge::is_plain(before_any_hash) {
        readings.push(before_any_hash.to_owned());
    }
    readings
}

/// The text up to the closing quote. One on a later line must end that line, or the first was simply left open.
fn quoted(text: &str, quote: char) -> Option<&str> {
    let mut escaped = false;
    let (end, _) = text.char_indices().find(|&(_, c)| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped && quote == '"';
        closes
    })?;
    let after = text[end + 1..].lines().next().unwrap_or_default().trim();
    (!text[..end].contains('\n') || after.is_empty() || after.starts_with('#')).then(|| &text[..end])
}

fn unescaped(written: &str) -> String {
    let mut value = String::new();
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        value.push(match (c == '\\').then(|| chars.next()).flatten() {
            Some('n' | 'r') => '\n',
            Some('t') => '\t',
            other => other.unwrap_or(c),
        });
    }
    value
}
