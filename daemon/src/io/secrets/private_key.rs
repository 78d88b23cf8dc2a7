//! Finds the body of a PEM, OpenSSH or PGP private key, line by line. The lines may stand in a JSON string or in
//! source code, or carry the prefixes of `grep -n` or a diff.

use std::ops::Range;

use super::cursor::Cursor;
use super::scan::Basis;

const NAME: &str = "private-key";
/// The shortest run of base64 that is taken for a full line of a key.
const FULL_LINE: usize = 40;
/// The most bytes between two lines: room for prefixes, and for headers such as `DEK-Info`.
const GAP: usize = 256;
const LONGEST_KEY: usize = 16 << 10;
/// The widths that tools wrap keys at.
const WIDTHS: [usize; 3] = [64, 70, 76];
/// The most lines before a footer that are masked without their header.
const TAIL_LINES: usize = 128;

fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b"+/=".contains(&b)
}

/// Reads the rest of a header or footer.
fn names_a_private_key(cursor: &mut Cursor<'_>) -> bool {
    let start = cursor.at;
    cursor.skip(40, |b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ');
    let label = &cursor.text[start..cursor.at];
    (label.ends_with(b"PRIVATE KEY") || label.ends_with(b"PRIVATE KEY BLOCK")) && cursor.take("-----")
}

pub fn after_header(cursor: &mut Cursor<'_>) {
    if !names_a_private_key(cursor) {
        return;
    }
    let mut last_end = cursor.at;
    let mut begun = false;
    // The last run on the line after a full one, which is the key's short last line if it has one.
    let mut short = None;
    let mut breaks = 0;
    while cursor.at - last_end <= GAP && cursor.at - cursor.start < LONGEST_KEY && !cursor.take("-----END ") {
        let Some(byte) = cursor.peek() else { break };
        if cursor.take("\n") || cursor.take("\\n") {
            breaks += 1;
        } else if !is_base64(byte) {
            cursor.at += if cursor.take("\\r") { 0 } else { 1 };
        } else {
            let run = line_run(cursor);
            if run.len() >= FULL_LINE {
                cursor.mark(run, NAME, Basis::Value);
                last_end = cursor.at;
                begun = true;
                short = None;
                breaks = 0;
            } else if begun && breaks <= 1 && run.len() > 1 {
                short = Some(run);
            }
        }
    }
    if let Some(run) = short.filter(|_| cursor.text[..cursor.at].ends_with(b"-----END ")) {
        cursor.mark(run, NAME, Basis::Value);
    }
}

/// Reads a run of base64, without the plus that a diff puts before a line.
fn line_run(cursor: &mut Cursor<'_>) -> Range<usize> {
    let start = cursor.at;
    let length = cursor.skip(LONGEST_KEY, is_base64);
    start + usize::from(cursor.text[start] == b'+' && WIDTHS.contains(&(length - 1)))..cursor.at
}

/// Marks the end of a key whose header is not in the text, as `tail` prints it.
pub fn before_footer(cursor: &mut Cursor<'_>) {
    if cursor.before(1) == Some(b'\n') && names_a_private_key(cursor) {
        for line in tail(&cursor.text[..cursor.start], cursor.floor) {
            cursor.mark(line, NAME, Basis::Value);
        }
    }
}

/// Where the end of `text[from..]` may prove to be the end of a key, once a footer follows.
pub fn possible_tail(text: &[u8], from: usize) -> usize {
    let unfinished = text[from..].iter().rev().take(78).take_while(|b| is_base64(**b) || **b == b'\r').count();
    let line_start = text.len() - unfinished;
    if line_start > 0 && text[line_start - 1] != b'\n' {
        return text.len();
    }
    let lines = tail(&text[..line_start], from);
    lines.last().map_or(line_start, |line| line.start)
}

/// The last lines of `text`, last first, that are full lines of base64 and perhaps one shorter after them.
fn tail(text: &[u8], floor: usize) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut end = text.len();
    while lines.len() < TAIL_LINES && end > floor && text[end - 1] == b'\n' {
        end -= if text[..end].ends_with(b"\r\n") { 2 } else { 1 };
        let length = text[..end].iter().rev().take(77).take_while(|b| is_base64(**b)).count();
        let start = end - length;
        let whole_line = start >= floor && (start == 0 || text[start - 1] == b'\n');
        if !whole_line || length == 0 || !(WIDTHS.contains(&length) || lines.is_empty()) {
            break;
        }
        lines.push(start..end);
        end = start;
    }
    if lines.iter().all(|line| !WIDTHS.contains(&line.len())) {
        lines.clear();
    }
    lines
}
