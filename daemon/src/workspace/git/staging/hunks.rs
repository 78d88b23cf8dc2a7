//! Carries one hunk from one side of a change to the other. A patch is decoded text with plain line endings, so it only
//! says which lines are meant: the bytes come from the files themselves.

use bstr::ByteSlice;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The earlier content gains the hunk.
    Apply,
    /// The later content loses it.
    Reverse,
}

/// Whether the lines of two texts are the lines of their patch, and can stand in one file.
pub fn can_mix(before: &[u8], after: &[u8]) -> bool {
    let is_utf_16 = |text: &[u8]| text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff");
    let ends_lines_with_return = |text: &[u8]| text.contains(&b'\r') && !text.contains(&b'\n');
    let agree_on_encoding = before.is_ascii() || after.is_ascii() || before.is_utf8() == after.is_utf8();
    agree_on_encoding && ![before, after].into_iter().any(|text| is_utf_16(text) || ends_lines_with_return(text))
}

/// One side's content with the hunk under `header` carried over. None if the patch has no such hunk.
/// `normalises` says that git stores the file with `\n`, however its lines end.
pub fn carry(
    [before, after]: [&[u8]; 2],
    patch: &str,
    header: &str,
    direction: Direction,
    normalises: bool,
) -> Option<Vec<u8>> {
    let (old_start, new_start) = starts(header)?;
    let mut patch_lines = patch.split('\n');
    patch_lines.find(|line| *line == header)?;
    let (target, source, mut kept, mut taken, leaving, coming) = match direction {
        Direction::Apply => (before, after, old_start, new_start, b'-', b'+'),
        Direction::Reverse => (after, before, new_start, old_start, b'+', b'-'),
    };
    let mut result = if target.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
    let target = lines(target);
    let source = lines(source);
    // Where the two sides end their lines in different ways throughout, that is not a part of the hunk.
    let ending = match sole_ending(&target) {
        _ if normalises && !target.iter().any(|line| line.ends_with(b"\r\n")) => Some("\n"),
        ending => ending.filter(|_| sole_ending(&source).is_some()),
    };
    result.extend(target.get(..kept)?.concat());
    for sign in patch_lines.map_while(|line| line.bytes().next().filter(|sign| *sign != b'@')) {
        if sign == b' ' {
            result.extend(*target.get(kept)?);
        } else if sign == coming {
            let line = *source.get(taken)?;
            match ending.zip(line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"))) {
                Some((ending, text)) => result.extend(text.iter().chain(ending.as_bytes())),
                None => result.extend(line),
            }
        }
        kept += usize::from(sign == b' ' || sign == leaving);
        taken += usize::from(sign == b' ' || sign == coming);
    }
    result.extend(target.get(kept..)?.concat());
    Some(result)
}

/// How many lines come before the hunk on each side.
fn starts(header: &str) -> Option<(usize, usize)> {
    let (old, new) = header.strip_prefix("@@ -")?.strip_suffix(" @@")?.split_once(" +")?;
    let start = |span: &str| {
        let (first, count) = span.split_once(',')?;
        first.parse::<usize>().ok()?.checked_sub(usize::from(count != "0"))
    };
    start(old).zip(start(new))
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).lines_with_terminator().collect()
}

fn sole_ending(lines: &[&[u8]]) -> Option<&'static str> {
    let ended = lines.iter().filter(|line| line.ends_with(b"\n"));
    let mut endings = ended.map(|line| if line.ends_with(b"\r\n") { "\r\n" } else { "\n" });
    let first = endings.next()?;
    endings.all(|ending| ending == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::workspace::diff::diff;

    fn text() -> impl Strategy<Value = Vec<u8>> {
        let line = prop::sample::select(vec!["a\n", "b\n", "\n", "@@ -1,1 +1,1 @@\n", "-c\n", "\\ d\n"]);
        (prop::collection::vec(line, 0..40), prop::sample::select(vec!["", "a", "end"]))
            .prop_map(|(lines, last)| (lines.concat() + last).into_bytes())
    }

    proptest! {
        #[test]
        fn carrying_hunk_after_hunk_arrives_at_the_other_side(before in text(), after in text(), applies: bool) {
            let goal = if applies { after.clone() } else { before.clone() };
            let mut sides = [before, after];
            for _ in 0..100 {
                let patch = diff(Path::new("a"), Some(&sides[0]), Some(&sides[1]), None).patch.unwrap();
                let Some(header) = patch.lines().rfind(|line| line.starts_with("@@")) else { break };
                let direction = if applies { Direction::Apply } else { Direction::Reverse };
                sides[usize::from(!applies)] = carry([&sides[0], &sides[1]], &patch, header, direction, false).unwrap();
            }
            prop_assert_eq!(sides, [goal.clone(), goal]);
        }
    }
}
