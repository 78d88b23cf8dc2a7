//! Reads the small text files that people write by hand, and shortens long text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most that a config or an instruction file may hold.
pub const LARGEST: u64 = 1 << 20;

/// The file's text, in UTF-8 or as its byte order mark says, or None if there is no file.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    read_up_to(path, LARGEST)
}

/// The same for a file that may hold `limit` bytes.
pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Option<String>> {
    let refuse = |cause: &str| Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    match crate::files::if_present(path.metadata())? {
        None => return Ok(None),
        Some(found) if !found.is_file() => return refuse("it is not a regular file"),
        Some(found) if found.len() > limit => return refuse(&format!("it is larger than {} MiB", limit >> 20)),
        Some(_) => {}
    }
    let mut bytes = Vec::with_capacity(4096);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(Some(text.into_owned())),
        (text, ..) => {
            let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
            refuse(&format!("line {line} is not UTF-8. Save the file as UTF-8"))
        }
    }
}

/// The text of another program's file, with `\n` after each line. Such a program puts up with a stray byte in a comment,
/// so that is replaced. None if the file cannot be read.
pub fn read_leniently(path: &Path) -> Option<String> {
    let bytes = crate::files::load(path, LARGEST).ok()??;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The last `bytes` of a text at most, in whole characters.
pub fn end(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Joins the start of `head` and the end of `tail`, each within its room in bytes, around a note of what is left out.
/// Both keep whole lines unless that would waste half of their room. `note` is given what is kept of them.
pub fn elide(
    (head, head_room): (&str, usize),
    (tail, tail_room): (&str, usize),
    note: impl FnOnce(&str, &str) -> String,
) -> String {
    let head = &head[..head.floor_char_boundary(head_room)];
    let head = head.rfind('\n').filter(|at| *at >= head_room / 2).map_or(head, |at| &head[..at]);
    let tail = end(tail, tail_room);
    let tail = tail.find('\n').filter(|at| *at <= tail_room / 2).map_or(tail, |at| &tail[at + 1..]);
    format!("{head}\n[{}]\n{tail}", note(head, tail))
}

/// The words of a text, with one space between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same for a stranger's text, in which a control character counts as a space too.
pub fn printable_line(text: &str) -> String {
    one_line(&text.replace(char::is_control, " "))
}

/// A text as one word of a POSIX shell, in quotes only if it needs them.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=:,@+".contains(c));
    if is_plain { text.to_owned() } else { shell_quoted(text) }
}

/// The same, always in quotes.
pub fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Names the first `most` items, and counts the others.
pub fn some_of(items: impl IntoIterator<Item: ToString>, most: usize) -> String {
    let mut items = items.into_iter();
    let named = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
