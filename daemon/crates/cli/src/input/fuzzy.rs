//! Which items of a list match what has been typed, the best first.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::list::Item;

/// Nothing longer is a search.
pub const QUERY_BYTES: usize = 300;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    /// Those that have the words as they are keep the list's own order, such as the latest first.
    InLabel,
    InDetail,
    Scattered(Reverse<u32>),
}

/// The places of those that match.
pub fn narrow<'a>(items: impl Iterator<Item = &'a Item>, query: &str) -> Vec<usize> {
    if query.is_empty() {
        return (0..items.count()).collect();
    }
    if query.len() > QUERY_BYTES {
        return Vec::new();
    }
    let pattern = |kind| Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, kind);
    let whole = pattern(AtomKind::Substring);
    let scattered = pattern(AtomKind::Fuzzy);
    let mut matcher = Matcher::new(Config::DEFAULT);
    let mut characters = Vec::new();
    let mut rank = |item: &Item| {
        let mut score =
            |pattern: &Pattern, text: &str| pattern.score(Utf32Str::new(text, &mut characters), &mut matcher);
        if item.value == query || item.label.eq_ignore_ascii_case(query) {
            return Some(Rank::Exact);
        }
        // Scattered letters are found in nearly every sentence, so a detail must have the words as they are.
        let loosely = score(&scattered, &item.label);
        if loosely.is_some() && score(&whole, &item.label).is_some() {
            Some(Rank::InLabel)
        } else if score(&whole, &format!("{} {}", item.label, item.detail)).is_some() {
            Some(Rank::InDetail)
        } else {
            loosely.map(|score| Rank::Scattered(Reverse(score)))
        }
    };
    let mut ranked: Vec<(Rank, usize)> = items.enumerate().filter_map(|(at, item)| Some((rank(item)?, at))).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, at)| at).collect()
}
