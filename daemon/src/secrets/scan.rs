//! Finds the secrets in a text, which may be only the start of one. Every rule begins at a fixed string and reads on
//! through a [`Cursor`], which notes when it runs out of text: so the scan knows what more text could still change.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, Input};

use super::known::Needles;
use super::{private_key, shapes};

/// The bytes before its start that a rule may look at.
pub const LOOK_BEHIND: usize = 4;

#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub name: Arc<str>,
    /// Where the text that gave it away starts.
    evidence: usize,
}

pub struct Scan<'a> {
    text: &'a [u8],
    from: usize,
    /// In order, apart, and before `settled`.
    pub spans: Vec<Span>,
    /// Nothing that follows the text can change how it is masked up to here.
    pub settled: usize,
    open: bool,
}

/// Scans `text[from..]`. If it is `open`, more may follow.
pub fn scan<'a>(text: &'a str, from: usize, known: &Needles, open: bool) -> Scan<'a> {
    let mut scan = Scan { text: text.as_bytes(), from, spans: Vec::new(), settled: text.len(), open };
    known.search(&mut scan);
    shapes::search(&mut scan);
    if open {
        let begun = known.patterns().filter_map(|pattern| scan.begun(pattern));
        let begun = begun.chain(shapes::patterns().filter_map(|pattern| scan.begun(pattern))).min();
        scan.settled = scan.settled.min(begun.unwrap_or(text.len()));
        scan.settled = private_key::possible_tail(&scan.text[..scan.settled], from);
    }
    scan.merge();
    scan
}

impl Scan<'_> {
    /// Runs `rule` wherever one of the finder's patterns starts, with the cursor just after it.
    pub fn each(&mut self, finder: &AhoCorasick, mut rule: impl FnMut(usize, &mut Cursor<'_>)) {
        let mut from = self.from;
        while let Some(found) = finder.find(Input::new(self.text).range(from..)) {
            let (start, at) = (found.start(), found.end());
            let mut cursor =
                Cursor { text: self.text, floor: self.from, start, at, ran_out: false, spans: &mut self.spans };
            rule(found.pattern().as_usize(), &mut cursor);
            if self.open && cursor.ran_out {
                self.settled = self.settled.min(start);
            }
            from = start + 1;
        }
    }

    /// Where the text ends in a part of `pattern`.
    fn begun(&self, pattern: &str) -> Option<usize> {
        let first = (self.text.len() + 1).saturating_sub(pattern.len()).max(self.from);
        (first..self.text.len()).find(|at| pattern.as_bytes().starts_with(&self.text[*at..]))
    }

    /// Holds back whole what reaches past `settled`, and joins secrets that overlap.
    fn merge(&mut self) {
        self.spans.sort_by_key(|span| std::cmp::Reverse(span.range.end));
        for span in &self.spans {
            if span.range.end > self.settled {
                self.settled = self.settled.min(span.evidence);
            }
        }
        self.spans.retain(|span| span.range.end <= self.settled);
        self.spans.sort_by_key(|span| span.range.start);
        self.spans.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });
    }
}

pub struct Cursor<'a> {
    pub text: &'a [u8],
    /// Nothing before this may be marked.
    pub floor: usize,
    /// Where the rule's pattern starts.
    pub start: usize,
    pub at: usize,
    ran_out: bool,
    spans: &'a mut Vec<Span>,
}

impl Cursor<'_> {
    pub fn peek(&mut self) -> Option<u8> {
        self.ran_out |= self.at >= self.text.len();
        self.text.get(self.at).copied()
    }

    /// Moves past up to `most` bytes that `fit`, and counts them.
    pub fn skip(&mut self, most: usize, mut fit: impl FnMut(u8) -> bool) -> usize {
        let start = self.at;
        while self.at - start < most && self.peek().is_some_and(&mut fit) {
            self.at += 1;
        }
        self.at - start
    }

    /// Moves past `word` if it comes next.
    pub fn take(&mut self, word: &str) -> bool {
        let (start, mut expected) = (self.at, word.bytes());
        let found = self.skip(word.len(), |b| expected.next() == Some(b)) == word.len();
        if !found {
            self.at = start;
        }
        found
    }

    pub fn before(&self, distance: usize) -> Option<u8> {
        self.start.checked_sub(distance).map(|at| self.text[at])
    }

    /// An escape such as `\n` or `%3D` ends the word before it.
    pub fn starts_a_word(&self) -> bool {
        !self.before(1).is_some_and(|b| b.is_ascii_alphanumeric())
            || self.before(2) == Some(b'\\')
            || self.before(3) == Some(b'%')
    }

    pub fn mark(&mut self, range: Range<usize>, name: &(impl Clone + Into<Arc<str>>)) {
        self.spans.push(Span { evidence: self.start.min(range.start), range, name: name.clone().into() });
    }
}
