//! Finds known strings in a text. Strings are added while output streams by, and an automaton would have to be built
//! again for each; a filter over every third position takes them one by one, and is no slower for thousands.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use super::scan::{Basis, Scan};

const GRAM: usize = 4;
const STRIDE: usize = 3;
/// Wherever a string this long stands, one of the grams that are looked at lies within its start.
const SHORTEST: usize = GRAM + STRIDE - 1;
/// The filter's words for each start, which keep false alarms under one in a hundred.
const ROOM: usize = 8;
/// How far back the start of a string is looked for that a text cuts short.
const LONGEST_CUT: usize = 4096;

type Start = [u8; SHORTEST];

#[derive(Default)]
pub struct Needles {
    by_start: BTreeMap<Start, Vec<(String, Arc<str>)>>,
    /// A bit for the hash of each gram in a start. Its length is a power of two.
    filter: Vec<u64>,
}

impl Needles {
    pub fn add(&mut self, needle: String, name: &Arc<str>) {
        let Some(start) = needle.as_bytes().first_chunk().copied() else { return };
        self.by_start.entry(start).or_default().push((needle, name.clone()));
        if self.by_start.len() * ROOM <= self.filter.len() {
            return admit(&mut self.filter, &start);
        }
        self.filter = vec![0; (self.by_start.len() * ROOM).next_power_of_two().max(64)];
        self.by_start.keys().for_each(|start| admit(&mut self.filter, start));
    }

    pub fn search(&self, scan: &mut Scan<'_>) {
        if self.filter.is_empty() {
            return;
        }
        let text = scan.text;
        let mut at = scan.from + STRIDE - 1;
        while let Some(gram) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let (word, bit) = place(gram, self.filter.len());
            if self.filter[word] & bit != 0 {
                (at + 1 - STRIDE..=at).for_each(|start| self.compare(scan, start));
            }
            at += STRIDE;
        }
    }

    fn compare(&self, scan: &mut Scan<'_>, start: usize) {
        let candidates = scan.text[start..].first_chunk().and_then(|start: &Start| self.by_start.get(start));
        for (needle, name) in candidates.into_iter().flatten() {
            scan.run(start..start, |cursor| {
                if cursor.take(needle) {
                    cursor.mark(start..cursor.at, name.clone(), Basis::Value);
                }
            });
        }
    }

    /// Where the text ends in the start of a string and more of it, but not all.
    pub fn cut_short(&self, text: &[u8]) -> Option<usize> {
        (text.len().saturating_sub(LONGEST_CUT)..text.len()).find(|at| {
            let end = &text[*at..];
            let candidates = end.first_chunk().and_then(|start: &Start| self.by_start.get(start));
            candidates.into_iter().flatten().any(|(it, _)| it.len() > end.len() && it.as_bytes().starts_with(end))
        })
    }

    /// Where the text ends in less than the start of a string.
    pub fn begun(&self, text: &[u8]) -> Option<usize> {
        (text.len().saturating_sub(SHORTEST - 1)..text.len()).find(|at| {
            let end = &text[*at..];
            let mut least = Start::default();
            least[..end.len()].copy_from_slice(end);
            let mut starts = self.by_start.range((Bound::Included(least), Bound::Unbounded));
            starts.next().is_some_and(|(start, _)| start.starts_with(end))
        })
    }
}

fn admit(filter: &mut [u64], start: &Start) {
    for gram in start.array_windows() {
        let (word, bit) = place(gram, filter.len());
        filter[word] |= bit;
    }
}

#[inline]
fn place(gram: &[u8; GRAM], words: usize) -> (usize, u64) {
    let hash = u64::from(u32::from_le_bytes(*gram)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 32) as usize & (words - 1), 1 << (hash >> 58))
}
