//! Puts back the comments that an edit dropped. `toml_edit` counts a comment as part of the key or table after it, but
//! it may as well head the file, or be a setting that the person has put aside.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// A line as TOML sees it: a string over several lines is within one.
struct Line<'a> {
    /// Without the line break.
    text: &'a str,
    comment: Option<&'a str>,
}

/// `after`, with each comment that only `before` has on a line of its own where it stood. Line breaks are `\n`.
pub fn restore(before: &str, after: &str) -> String {
    let old = lines(before);
    let new = lines(after);
    let mut lost: HashMap<&str, usize> = HashMap::new();
    for comment in old.iter().filter_map(|line| line.comment) {
        *lost.entry(comment).or_default() += 1;
    }
    for comment in new.iter().filter_map(|line| line.comment) {
        lost.entry(comment).and_modify(|count| *count = count.saturating_sub(1));
    }
    let old_texts: Vec<&str> = old.iter().map(|line| line.text).collect();
    let new_texts: Vec<&str> = new.iter().map(|line| line.text).collect();
    let mut kept = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let (tag, removed, added) = change.as_tag_tuple();
        if tag != DiffTag::Equal {
            let mut rescued = rescue(&old[removed], &mut lost);
            let blank_follows = new_texts.get(added.start).is_none_or(|next| next.trim().is_empty());
            rescued.pop_if(|last| last.is_empty() && blank_follows);
            let blank_precedes = kept.last().is_none_or(|last: &&str| last.trim().is_empty());
            let start = usize::from(blank_precedes && rescued.first() == Some(&""));
            kept.extend(&rescued[start..]);
        }
        kept.extend(&new_texts[added]);
    }
    kept.into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// The lost comments among these lines, with the blank lines that set them apart.
fn rescue<'a>(removed: &[Line<'a>], lost: &mut HashMap<&'a str, usize>) -> Vec<&'a str> {
    let mut rescued = Vec::new();
    for line in removed {
        match line.comment.and_then(|comment| Some((comment, lost.get_mut(comment)?))) {
            Some((comment, count @ 1..)) => {
                *count -= 1;
                rescued.push(comment);
            }
            _ if line.text.trim().is_empty() && rescued.last() != Some(&"") => rescued.push(""),
            _ => {}
        }
    }
    if rescued == [""] { Vec::new() } else { rescued }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut comment = None;
    for token in Source::new(text).lex() {
        let span = token.span();
        match token.kind() {
            TokenKind::Comment => comment = Some(&text[span.start()..span.end()]),
            TokenKind::Newline => {
                lines.push(Line { text: &text[start..span.start()], comment: comment.take() });
                start = span.end();
            }
            _ => {}
        }
    }
    if start < text.len() {
        lines.push(Line { text: &text[start..], comment });
    }
    lines
}
