//! How a rule reads a text and marks secrets in it. A line may end in an escaped line break too, because JSON carries
//! whole files in its strings.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::scan::{Basis, LOOK_BEHIND, Span};

/// A longer line or value is read only this far, which bounds what a stream holds back.
pub const LONGEST_LINE: usize = 16 << 10;
/// How much of its own line a rule sees behind it.
const LINE_BEHIND: usize = 400;
const MOST_BLANKS: usize = 200;
/// The spaces that come with text that was pasted from a page or typed with another keyboard.
const ODD_SPACES: &[&str] = &[
    "\u{a0}", "\u{2002}", "\u{2003}", "\u{2007}", "\u{2009}", "\u{200b}", "\u{202f}", "\u{2060}", "\u{3000}",
    "\u{feff}",
];

pub struct Cursor<'a> {
    pub text: &'a [u8],
    /// Nothing before this is marked.
    pub floor: usize,
    /// Where the rule's pattern starts.
    pub start: usize,
    pub at: usize,
    ran_out: bool,
    spans: &'a mut Vec<Span>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], floor: usize, pattern: Range<usize>, spans: &'a mut Vec<Span>) -> Self {
        Self { text, floor, start: pattern.start, at: pattern.end, ran_out: false, spans }
    }

    /// Whether the rule wanted to see more than there is.
    pub fn ran_out(&self) -> bool {
        self.ran_out
    }

    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&mut self, distance: usize) -> Option<u8> {
        let byte = self.text.get(self.at + distance).copied();
        self.ran_out |= byte.is_none();
        byte
    }

    /// Moves past up to `most` bytes that `fit`, and counts them.
    #[inline]
    pub fn skip(&mut self, most: usize, mut fit: impl FnMut(u8) -> bool) -> usize {
        let count = self.text[self.at..].iter().take(most).take_while(|b| fit(**b)).count();
        self.at += count;
        self.ran_out |= count < most && self.at == self.text.len();
        count
    }

    /// Moves past `word` if it comes next.
    #[inline]
    pub fn take(&mut self, word: &str) -> bool {
        let start = self.at;
        let mut expected = word.bytes();
        let found = self.skip(word.len(), |b| expected.next() == Some(b)) == word.len();
        if !found {
            self.at = start;
        }
        found
    }

    /// Moves past spaces of any kind and tabs, and says whether there were any.
    pub fn skip_blanks(&mut self) -> bool {
        let start = self.at;
        while self.skip(MOST_BLANKS, |b| b == b' ' || b == b'\t') + self.at - start < 2 * MOST_BLANKS {
            if !self.take_odd_space() {
                break;
            }
        }
        self.at > start
    }

    pub fn take_odd_space(&mut self) -> bool {
        self.peek().is_some_and(|b| !b.is_ascii()) && ODD_SPACES.iter().any(|space| self.take(space))
    }

    /// Moves past a quote, however often it is escaped. Gives the quote and the number of its backslashes.
    pub fn take_quote(&mut self) -> Option<(u8, usize)> {
        let start = self.at;
        let backslashes = self.skip(7, |b| b == b'\\');
        let quote = self.peek().filter(|b| is_quote(*b));
        self.at = if quote.is_some() { self.at + 1 } else { start };
        Some((quote?, backslashes))
    }

    pub fn at_line_end(&mut self) -> bool {
        match self.peek() {
            None | Some(b'\n' | b'\r') => true,
            Some(b'\\') => {
                let escaped = (1..=4).map(|distance| self.peek_at(distance)).find(|b| *b != Some(b'\\'));
                matches!(escaped, Some(Some(b'n' | b'r')))
            }
            Some(_) => false,
        }
    }

    /// Moves to the end of the line, or to a byte that `stops`.
    pub fn read_until(&mut self, stops: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        loop {
            self.skip(LONGEST_LINE - (self.at - start), |b| !matches!(b, b'\n' | b'\r' | b'\\') && !stops(b));
            if self.at - start == LONGEST_LINE || self.at_line_end() || self.peek().is_some_and(&stops) {
                return start..self.at;
            }
            self.at += 1;
        }
    }

    pub fn rest_of_line(&mut self) -> Range<usize> {
        self.read_until(|_| false)
    }

    /// Moves past a line break if one comes next.
    pub fn next_line(&mut self) -> bool {
        let start = self.at;
        for (plain, escaped) in [("\r", "r"), ("\n", "n")] {
            let before = self.at;
            if !(self.take(plain) || self.skip(4, |b| b == b'\\') > 0 && self.take(escaped)) {
                self.at = before;
            }
        }
        self.at > start
    }

    pub fn before(&self, distance: usize) -> Option<u8> {
        self.start.checked_sub(distance).map(|at| self.text[at])
    }

    /// Up to `most` bytes before `end`.
    pub fn behind(&self, end: usize, most: usize) -> &'a [u8] {
        &self.text[end.saturating_sub(most.min(LOOK_BEHIND / 2))..end]
    }

    /// The part of its line that comes before `end`.
    pub fn line_before(&self, end: usize) -> &'a [u8] {
        let behind = self.behind(end, LINE_BEHIND);
        let line = &behind[behind.rfind_byteset(b"\n\r").map_or(0, |at| at + 1)..];
        // A byte order mark takes no column, whether or not it could be decoded.
        line[line.rfind("\\n").map_or(0, |at| at + 2)..].trim_with(|c| c == '\u{feff}' || c == '\u{fffd}')
    }

    /// The text in `range`, or none if it is not text.
    pub fn str(&self, range: Range<usize>) -> &'a str {
        str::from_utf8(&self.text[range]).unwrap_or_default()
    }

    /// An escape such as `\n` or `%3D` ends the word before it.
    pub fn starts_a_word(&self) -> bool {
        !self.before(1).is_some_and(|b| b.is_ascii_alphanumeric())
            || self.before(2) == Some(b'\\')
            || self.before(3) == Some(b'%')
    }

    pub fn mark(&mut self, range: Range<usize>, name: impl Into<Arc<str>>, basis: Basis) {
        let mut range = range.start.max(self.floor)..range.end;
        // A limit on length may have stopped the rule inside a character.
        while !range.is_empty() && self.text.get(range.end).is_some_and(|b| b & 0xc0 == 0x80) {
            range.end -= 1;
        }
        if !range.is_empty() {
            self.spans.push(Span { evidence: self.start.min(range.start), range, name: name.into(), basis });
        }
    }
}

pub fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}
