//! A file's bytes as text for the model, and the way back. The text has no byte order mark and ends its lines with
//! `\n`. A change to it becomes a splice of the original bytes, so nothing else is ever encoded again.

use std::borrow::Cow;
use std::ops::Range;
use std::time::{Duration, Instant};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// The bytes at its start that decide whether a file is binary.
pub const BINARY_SAMPLE: usize = 8 << 10;

pub struct Document<'a> {
    bytes: &'a [u8],
    encoding: &'static Encoding,
    bom: usize,
    text: Cow<'a, str>,
    /// Whether some bytes were invalid, and stand in the text as U+FFFD.
    damaged: bool,
    /// The offsets in `text` of the line ends that are `\r\n` in the file.
    crlf: Vec<usize>,
    /// Whether its lines end in `\r` alone.
    cr: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error("the file is in {0}, which cannot hold {1:?}. Use an escape for it, or convert the file with a command")]
    Character(&'static str, char),
    #[error(
        "the file has invalid bytes, shown as \u{fffd}, and the change would lose them. Change the text beside them"
    )]
    Damage,
}

impl<'a> Document<'a> {
    /// None for a binary file.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (encoding, bom) = match Encoding::for_bom(bytes) {
            Some(marked) => marked,
            None if is_binary(bytes) => return None,
            None => (unmarked_encoding(bytes), 0),
        };
        let (mut text, damaged) = encoding.decode_without_bom_handling(&bytes[bom..]);
        if is_binary(text.as_bytes()) {
            return None;
        }
        let mut crlf = Vec::new();
        let mut cr = false;
        if text.contains('\r') {
            crlf = text.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
            cr = !text.contains('\n');
            text = text.replace(if cr { "\r" } else { "\r\n" }, "\n").into();
        }
        Some(Self { bytes, encoding, bom, text, damaged, crlf, cr })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn encoding(&self) -> &'static str {
        self.encoding.name()
    }

    /// The file's bytes with parts of the text replaced. The parts are in order and apart. What a replacement has in
    /// common with its part keeps its bytes, and new lines end like the line that they are put at.
    pub fn splice(&self, changes: &[(Range<usize>, String)]) -> Result<Vec<u8>, Unwritable> {
        let mut out = Vec::with_capacity(self.bytes.len());
        let mut position = Position { text: 0, byte: self.bom };
        let mut copied = 0;
        let deadline = Instant::now() + Duration::from_secs(2);
        for (part, new) in changes {
            for (range, new) in differences(&self.text[part.clone()], new, deadline) {
                let start = part.start + range.start;
                let end = part.start + range.end;
                out.extend(&self.bytes[copied..self.advance(&mut position, start)]);
                if self.damaged && new.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(Unwritable::Damage);
                }
                let new = if new.contains('\n') { new.replace('\n', self.line_end_at(start)) } else { new.to_owned() };
                out.extend(&*self.encode(&new)?);
                copied = self.advance(&mut position, end);
            }
        }
        out.extend(&self.bytes[copied..]);
        Ok(out)
    }

    fn line_end_at(&self, at: usize) -> &'static str {
        if self.crlf.is_empty() {
            return if self.cr { "\r" } else { "\n" };
        }
        let end = self.text[at..].find('\n').map(|distance| at + distance).or_else(|| self.text.rfind('\n'));
        if end.is_some_and(|end| self.crlf.binary_search(&end).is_ok()) { "\r\n" } else { "\n" }
    }

    /// Moves forward to an offset in the text, and gives the offset in the file.
    fn advance(&self, position: &mut Position, to: usize) -> usize {
        let passed = &self.text[position.text..to];
        let returns = self.crlf.partition_point(|at| *at < to) - self.crlf.partition_point(|at| *at < position.text);
        position.byte += if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            // An odd byte at the end shows as a character, and stays at the end.
            2 * (passed.encode_utf16().count() + returns).min((self.bytes.len() - position.byte) / 2)
        } else if self.damaged {
            undecoded_length(&self.bytes[position.byte..], passed.len() + returns)
        } else {
            self.encoding.encode(passed).0.len() + returns
        };
        position.text = to;
        position.byte
    }

    fn encode<'t>(&self, text: &'t str) -> Result<Cow<'t, [u8]>, Unwritable> {
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(order).collect());
        }
        // Some encoders quietly put a look-alike, so each character has to come back as it went in.
        let survives = |c: &char| {
            let c = c.to_string();
            self.encoding.decode_without_bom_handling(&self.encoding.encode(&c).0).0 == c
        };
        match text.chars().filter(|c| self.encoding != UTF_8 && !c.is_ascii()).find(|c| !survives(c)) {
            Some(c) => Err(Unwritable::Character(self.encoding.name(), c)),
            None => Ok(self.encoding.encode(text).0),
        }
    }
}

struct Position {
    text: usize,
    byte: usize,
}

pub fn is_binary(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none() && bytes[..bytes.len().min(BINARY_SAMPLE)].contains(&0)
}

/// An encoding in which offsets in the text lead back to the exact bytes.
fn unmarked_encoding(bytes: &[u8]) -> &'static Encoding {
    let valid = Encoding::utf8_valid_up_to(bytes);
    let surplus = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().chars().filter(|c| !c.is_ascii()).count() as i64 - 2 * chunk.invalid().len() as i64
    };
    // UTF-8 with a stray byte is still UTF-8.
    if valid == bytes.len() || bytes.utf8_chunks().map(surplus).sum::<i64>() >= 0 {
        return UTF_8;
    }
    let sample = &bytes[valid.saturating_sub(1 << 10)..bytes.len().min(valid + (64 << 10))];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let guess = detector.guess(None, Utf8Detection::Deny);
    // Windows-1252 gives every byte a character of its own.
    if *guess.encode(&guess.decode_without_bom_handling(bytes).0).0 == *bytes { guess } else { WINDOWS_1252 }
}

/// How many of `bytes` decode to `decoded` bytes of UTF-8, each invalid sequence to one U+FFFD.
fn undecoded_length(bytes: &[u8], mut decoded: usize) -> usize {
    let mut length = 0;
    for chunk in bytes[..bytes.len().min(decoded + 4)].utf8_chunks() {
        if decoded <= chunk.valid().len() {
            break;
        }
        length += chunk.valid().len() + chunk.invalid().len();
        decoded -= chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
    }
    length + decoded
}

/// The smallest parts of `old` that differ in `new`, with what they become: by line, then trimmed within lines.
pub(super) fn differences<'n>(old: &str, new: &'n str, deadline: Instant) -> Vec<(Range<usize>, &'n str)> {
    let (old_lines, old_starts) = lines(old);
    let (new_lines, new_starts) = lines(new);
    let mut found = Vec::new();
    let mut add = |from: Range<usize>, to: Range<usize>| {
        let start = old_starts[from.start];
        let end = old_starts[from.end];
        let was = &old[start..end];
        let is = &new[new_starts[to.start]..new_starts[to.end]];
        let head = shared(was.chars(), is.chars());
        let tail = shared(was[head..].chars().rev(), is[head..].chars().rev());
        found.push((start + head..end - tail, &is[head..is.len() - tail]));
    };
    let mut old_line = 0;
    let mut new_line = 0;
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, Some(deadline)) {
        let (tag, from, to) = step.as_tag_tuple();
        let from = old_line..old_line + from.len();
        let to = new_line..new_line + to.len();
        old_line = from.end;
        new_line = to.end;
        if tag == DiffTag::Replace && from.len() == to.len() {
            from.zip(to).for_each(|(from, to)| add(from..from + 1, to..to + 1));
        } else if tag != DiffTag::Equal {
            add(from, to);
        }
    }
    found
}

/// The lines with their ends, and where each starts and the last ends.
fn lines(text: &str) -> (Vec<&str>, Vec<usize>) {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let starts = super::lines::offsets(&lines);
    (lines, starts)
}

/// The bytes that two runs of characters begin with alike.
fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(c, _)| c.len_utf8()).sum()
}

#[cfg(test)]
mod tests;
