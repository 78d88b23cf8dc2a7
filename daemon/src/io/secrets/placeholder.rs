//! How a placeholder is spelled: `[secret:NAME#TAG]`. The name is for the reader; the tag alone says which value.

use std::ops::Range;

const OPENING: &str = "[secret:";
pub const TAG_BYTES: usize = 6;
const LONGEST_NAME: usize = 64;

pub fn spell(name: &str, tag: &str) -> String {
    let name: String = name.chars().filter(|c| fits_a_name(*c)).take(LONGEST_NAME).collect();
    format!("{OPENING}{name}#{tag}]")
}

/// Where the placeholders in a text are, each with its tag. A tag that was copied badly is found too, so that it is
/// refused instead of written in the place of a value.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices(OPENING).filter_map(|(start, _)| {
        let rest = text[start + OPENING.len()..].trim_start_matches(fits_a_name).strip_prefix('#')?;
        let after = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let tag = &rest[..rest.len() - after.len()];
        (!tag.is_empty() && after.starts_with(']')).then(|| (start..text.len() - after.len() + 1, tag))
    })
}

/// The first whole placeholder in a text.
pub fn first_in(text: &str) -> Option<&str> {
    find(text).find(|(_, tag)| tag.len() == 2 * TAG_BYTES).map(|(range, _)| &text[range])
}

/// What looks like a placeholder that has lost its tag, with its name.
pub fn find_untagged(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(OPENING).filter_map(|(start, _)| {
        let rest = &text[start + OPENING.len()..];
        let name = &rest[..rest.len() - rest.trim_start_matches(fits_a_name).len()];
        let is_tagged = find(&text[start..]).next().is_some_and(|(range, _)| range.start == 0);
        (!is_tagged).then(|| (&text[start..start + OPENING.len() + name.len()], name))
    })
}

/// Whether `at` lies inside a placeholder.
pub fn is_around(text: &[u8], at: usize) -> bool {
    let mut before = text[..at].iter().rev().take(LONGEST_NAME + 2 * TAG_BYTES + 2);
    let inside = before.position(|b| !fits_a_name(char::from(*b)) && *b != b'#');
    inside.is_some_and(|length| text[..at - length].ends_with(OPENING.as_bytes()))
}

/// The names in a text's placeholders, each once.
pub fn names_in(text: &str) -> Vec<String> {
    let names = find(text).filter_map(|(range, _)| text[range.start + OPENING.len()..].split('#').next());
    names.collect::<std::collections::BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

fn fits_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}
