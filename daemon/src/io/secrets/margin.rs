//! Tells what a diff, `grep` or `cat -n` has put before a line, by comparing the line with an earlier one.

use super::cursor::Cursor;

/// The lengths of the start that two lines have in common, but for their numbers and their signs in a diff.
pub fn shared(earlier: &[u8], line: &[u8]) -> (usize, usize) {
    let digits = |text: &[u8]| text.iter().take_while(|b| b.is_ascii_digit()).count();
    let mut first = 0;
    let mut second = 0;
    loop {
        let (in_earlier, in_line) = match (&earlier[first..], &line[second..]) {
            (a @ [b'0'..=b'9', ..], b @ [b'0'..=b'9', ..]) => (digits(a), digits(b)),
            // A number that is aligned on the right grows into the space before it.
            ([b' ', b'0'..=b'9', ..], [b'0'..=b'9', ..]) => (1, 0),
            ([b'+' | b'-' | b' ', ..], [b'+' | b'-' | b' ', ..]) if first == 0 => (1, 1),
            ([b':' | b'-', ..], [b':' | b'-', ..]) => (1, 1),
            ([a, ..], [b, ..]) if a == b => (1, 1),
            _ => return (first, second),
        };
        first += in_earlier;
        second += in_line;
    }
}

/// Moves from the start of a line past its indent, and past the margin that it shares with the line of `anchor`.
pub fn skip(cursor: &mut Cursor<'_>, anchor: usize) {
    let earlier = cursor.line_before(anchor);
    let length = earlier.iter().rposition(|b| b"+-: \t".contains(b)).map_or(0, |last| last + 1);
    let start = cursor.at;
    // There is room for a number that has grown.
    cursor.skip(length + 2, |b| b != b'\n');
    cursor.at = start + shared(&earlier[..length], &cursor.text[start..cursor.at]).1;
    cursor.skip_blanks();
}

/// Moves to the content of the next line, if only blanks are left of this one.
pub fn next_line(cursor: &mut Cursor<'_>, anchor: usize) -> bool {
    cursor.skip_blanks();
    let has_moved = cursor.next_line();
    if has_moved {
        skip(cursor, anchor);
    }
    has_moved
}
