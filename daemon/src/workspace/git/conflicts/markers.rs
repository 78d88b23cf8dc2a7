//! Finds the conflicts that git has marked in a file's bytes.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

/// The length of a marker, unless the attribute `conflict-marker-size` gives another.
pub const USUAL_SIZE: usize = 7;
const CONTEXT_LINES: usize = 3;

/// One conflict, by where its parts are in the file.
#[derive(Debug, PartialEq, Eq)]
pub struct Marked {
    /// From its first marker to the end of its last.
    pub whole: Range<usize>,
    pub ours: Range<usize>,
    pub theirs: Range<usize>,
}

/// Where the reading of a conflict has come to.
struct Open {
    start: usize,
    ours: usize,
    /// Where the common ancestor's lines begin, in the styles that show them.
    base: Option<usize>,
    /// Each line of equals signs. A heading can be underlined with one.
    dividers: Vec<Range<usize>>,
}

/// The conflicts in their order. One whose sides cannot be told apart is left out, though its markers remain.
pub fn conflicts(text: &[u8], size: usize) -> Vec<Marked> {
    let mut found = Vec::new();
    let mut open: Option<Open> = None;
    let mut end = 0;
    for line in text.lines_with_terminator() {
        let start = end;
        end += line.len();
        match (marker(line, size), &mut open) {
            (Some(b'<'), _) => open = Some(Open { start, ours: end, base: None, dividers: Vec::new() }),
            (Some(b'|'), Some(open)) if open.base.is_none() => {
                open.base = Some(start);
                open.dividers.clear();
            }
            (Some(b'='), Some(open)) => open.dividers.push(start..end),
            (Some(b'>'), Some(Open { start: first, ours, base, dividers })) => {
                if let [divider] = &dividers[..] {
                    let ours = *ours..base.unwrap_or(divider.start);
                    found.push(Marked { whole: *first..end, ours, theirs: divider.end..start });
                }
                open = None;
            }
            _ => {}
        }
    }
    found
}

/// The first line, from 1, that opens or closes a conflict, and that none of the `originals` accounts for.
pub fn leftover(text: &[u8], size: usize, originals: &[&[u8]]) -> Option<usize> {
    let is_marker = |line: &[u8]| matches!(marker(line, size), Some(b'<' | b'>'));
    let mut known: HashMap<&[u8], usize> = HashMap::new();
    for line in originals.iter().flat_map(|original| original.lines()).filter(|line| is_marker(line)) {
        *known.entry(line).or_default() += 1;
    }
    for (at, line) in text.lines().enumerate().filter(|(_, line)| is_marker(line)) {
        match known.get_mut(line) {
            Some(left @ 1..) => *left -= 1,
            _ => return Some(at + 1),
        }
    }
    None
}

/// The last lines of what comes before a conflict.
pub fn lines_before(text: &[u8]) -> &[u8] {
    &text[text.rfind_iter("\n").nth(CONTEXT_LINES).map_or(0, |at| at + 1)..]
}

/// The first lines of what follows one.
pub fn lines_after(text: &[u8]) -> &[u8] {
    &text[..text.find_iter("\n").nth(CONTEXT_LINES - 1).map_or(text.len(), |at| at + 1)]
}

/// The sign that a marker's line is made of.
fn marker(line: &[u8], size: usize) -> Option<u8> {
    let (signs, rest) = line.split_at_checked(size)?;
    let sign = *signs.first().filter(|first| b"<|=>".contains(first) && signs.iter().all(|sign| sign == *first))?;
    let has_label = sign != b'=' && rest.starts_with(b" ");
    (has_label || matches!(rest, b"" | b"\n" | b"\r\n")).then_some(sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(text: &str, size: usize) -> Vec<[&str; 2]> {
        conflicts(text.as_bytes(), size).into_iter().map(|it| [&text[it.ours], &text[it.theirs]]).collect()
    }

    #[test]
    fn the_sides_come_out_of_each_style_of_markers() {
        assert_eq!(sides("a\n<<<<<<< x\nb\n=======\n>>>>>>> y", 7), [["b\n", ""]]);
        assert_eq!(sides("<<<<<<< x\r\nb\r\n||||||| z\r\nc\r\n=======\r\nd\r\n>>>>>>> y\r\n", 7), [["b\r\n", "d\r\n"]]);
        assert_eq!(sides("<<<<<<<<< x\n=======\n=========\nd\n>>>>>>>>> y\n", 9), [["=======\n", "d\n"]]);
    }

    #[test]
    fn a_conflict_with_two_dividers_is_not_guessed_at() {
        let text = "<<<<<<< x\nHeading\n=======\n=======\nd\n>>>>>>> y\n";
        assert!(sides(text, 7).is_empty());
        assert_eq!(leftover(text.as_bytes(), 7, &[]), Some(1));
    }

    #[test]
    fn markers_that_a_side_had_are_not_left_over() {
        let example: &[u8] = b"<<<<<<< HEAD\n=======\n>>>>>>> topic\n";
        assert_eq!(leftover(example, 7, &[example]), None);
        assert_eq!(leftover(&[example, b"<<<<<<< HEAD\n"].concat(), 7, &[example]), Some(4));
    }
}
