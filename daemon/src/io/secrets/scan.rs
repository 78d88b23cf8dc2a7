//! Finds the secrets in a text, which may be only the start of one. Every rule begins at a fixed string and reads on
//! through a [`Cursor`], which notes when it runs out of text: so the scan knows what more text could still change.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use bstr::ByteSlice;

use super::cursor::Cursor;
use super::known::Known;
use super::{encoded, keywords, login, paired, placeholder, private_key, shapes};

/// The bytes before its start that a rule may look at.
pub const LOOK_BEHIND: usize = 8 << 10;

#[derive(Clone, Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub name: Arc<str>,
    pub basis: Basis,
    /// Where the text that gave it away starts.
    pub evidence: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The value is known, or has a secret's shape.
    Value,
    /// Only the text around it says that it is secret.
    Context,
}

pub struct Scan<'a> {
    pub text: &'a [u8],
    pub from: usize,
    pub known: &'a Known,
    /// In order, apart, and before `settled`.
    pub spans: Vec<Span>,
    /// Nothing that follows the text can change how it is masked up to here.
    pub settled: usize,
    open: bool,
}

/// The secrets in `text[from..]`. A NUL shows as nothing, so a secret is found with NULs between its letters too.
pub fn whole(text: &[u8], from: usize, known: &Known) -> Vec<Span> {
    if text[from..].find_byte(0).is_none() {
        return scan(text, from, known, false).spans;
    }
    let visible: Vec<u8> = text[from..].replace(b"\0", b"");
    let mut spans = scan(&visible, 0, known, false).spans;
    let mut offsets = (from..text.len()).filter(|at| text[*at] != 0).enumerate().peekable();
    let mut offset_of = |wanted: usize| {
        while offsets.next_if(|(index, _)| *index < wanted).is_some() {}
        offsets.peek().map_or(text.len(), |(_, at)| *at)
    };
    for span in &mut spans {
        span.range = offset_of(span.range.start)..offset_of(span.range.end - 1) + 1;
    }
    spans
}

/// Scans `text[from..]`, after which more may follow.
pub fn so_far<'a>(text: &'a [u8], from: usize, known: &'a Known) -> Scan<'a> {
    scan(text, from, known, true)
}

fn scan<'a>(text: &'a [u8], from: usize, known: &'a Known, open: bool) -> Scan<'a> {
    let mut scan = Scan { text, from, known, spans: Vec::new(), settled: text.len(), open };
    known.search(&mut scan);
    shapes::search(&mut scan);
    keywords::search(&mut scan);
    paired::search(&mut scan);
    login::search(&mut scan);
    encoded::search(&mut scan);
    if open {
        let shapes = shapes::patterns().filter_map(|pattern| scan.begun(pattern)).min();
        let begun = [shapes, known.begun(text), login::begun(text), encoded::begun(text)];
        begun.into_iter().flatten().for_each(|start| scan.hold(start));
        scan.hold(private_key::possible_tail(&text[..scan.settled], from));
    }
    // A tool's output is masked again on its way to the model.
    let stays =
        |value: &Range<usize>| known.is_default(&text[value.clone()]) || placeholder::is_around(text, value.start);
    scan.spans.retain(|span| span.basis == Basis::Value || !stays(&span.range));
    scan.merge();
    scan
}

/// A search for a few short strings. The library's vector search does nearly all of it, so the automaton behind that is
/// of the kind that is quickest to build.
pub fn finder(patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::ContiguousNFA));
    builder.build(patterns).expect("the patterns are few and short")
}

impl<'a> Scan<'a> {
    /// Runs `rule` wherever one of the finder's patterns stands, from `from` on.
    pub fn each(&mut self, finder: &AhoCorasick, mut from: usize, mut rule: impl FnMut(usize, &mut Cursor<'_>)) {
        while let Some(found) = finder.find(Input::new(self.text).range(from..)) {
            if found.end() > self.from {
                self.run(found.range(), |cursor| rule(found.pattern().as_usize(), cursor));
            }
            from = found.start() + 1;
        }
    }

    /// Runs `rule` with the cursor just after `pattern`.
    pub fn run(&mut self, pattern: Range<usize>, rule: impl FnOnce(&mut Cursor<'_>)) {
        let mut cursor = Cursor::new(self.text, self.from, pattern.clone(), &mut self.spans);
        rule(&mut cursor);
        if cursor.ran_out() {
            self.hold(pattern.start);
        }
    }

    /// Keeps back the text from `start` on, if more may follow.
    pub fn hold(&mut self, mut start: usize) {
        if self.open {
            while start > self.from && self.text.get(start).is_some_and(|b| b & 0xc0 == 0x80) {
                start -= 1;
            }
            self.settled = self.settled.min(start.max(self.from));
        }
    }

    /// Where the text ends in a part of `pattern`.
    fn begun(&self, pattern: &str) -> Option<usize> {
        let first = (self.text.len() + 1).saturating_sub(pattern.len()).max(self.from);
        (first..self.text.len()).find(|at| pattern.as_bytes().starts_with(&self.text[*at..]))
    }

    /// Holds back whole what reaches past `settled`, and joins secrets that overlap.
    fn merge(&mut self) {
        let mut reaches: Vec<_> = self.spans.iter().map(|span| (span.range.end, span.evidence)).collect();
        reaches.sort_unstable();
        for (end, evidence) in reaches.into_iter().rev() {
            if end > self.settled {
                self.hold(evidence);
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
