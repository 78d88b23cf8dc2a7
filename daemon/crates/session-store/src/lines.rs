//! Reads files of JSON lines whose values carry a rising number: forwards from any line, and by bisection to a number.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;

pub(crate) trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// A value of such a file.
pub(crate) trait Numbered: DeserializeOwned {
    /// How each one begins. JSON escapes quotes, so these bytes occur in no string.
    const OPENING: &'static str;

    fn number(&self) -> u64;
}

/// What a line holds: nearly always one value.
pub(crate) enum Piece<'a, T> {
    Value(T, &'a [u8]),
    Damage,
}

/// Takes a line apart. Where damage has taken a line break, the whole values on either side are still found.
pub(crate) fn pieces<T: Numbered>(line: &[u8]) -> Vec<Piece<'_, T>> {
    let mut pieces = Vec::with_capacity(1);
    let mut rest = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<T>();
        let used = match values.next() {
            // Clients hold these numbers as doubles.
            Some(Ok(value)) if (1..1 << 53).contains(&value.number()) => {
                pieces.push(Piece::Value(value, &rest[..values.byte_offset()]));
                values.byte_offset()
            }
            _ => {
                pieces.push(Piece::Damage);
                rest[1..].find(T::OPENING).map_or(rest.len(), |at| at + 1)
            }
        };
        rest = rest[used..].trim_ascii_start();
    }
    pieces
}

/// The lines of the first `len` bytes of a file, which may be growing beyond them.
pub(crate) struct Lines {
    reader: BufReader<Box<dyn Source>>,
    position: u64,
    len: u64,
    line: Vec<u8>,
}

impl Lines {
    pub fn new(source: impl Source + 'static, len: u64) -> Self {
        Self { reader: BufReader::with_capacity(16 << 10, Box::new(source)), position: 0, len, line: Vec::new() }
    }

    pub fn seek(&mut self, position: u64) -> io::Result<()> {
        self.position = self.reader.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let read = (&mut self.reader).take(self.len.saturating_sub(self.position)).read_until(b'\n', &mut self.line)?;
        self.position += read as u64;
        Ok((read > 0).then_some(&self.line))
    }

    /// Up to 256 bytes that end at `end`.
    pub fn bytes_before(&mut self, end: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.seek(end.saturating_sub(256))?;
        self.position += (&mut self.reader).take(end.min(256)).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// Goes to the start, or to a sound line a little before the first value whose number is `number` or more.
    pub fn seek_before<T: Numbered>(&mut self, number: u64) -> io::Result<()> {
        let mut low = 0;
        let mut high = self.len;
        while high - low > 4096 {
            let middle = low + (high - low) / 2;
            match self.first_between::<T>(middle, high)? {
                Some((start, found)) if found < number => low = start,
                _ => high = middle,
            }
        }
        self.seek(low)
    }

    fn first_between<T: Numbered>(&mut self, after: u64, before: u64) -> io::Result<Option<(u64, u64)>> {
        self.seek(after)?;
        self.next_line()?;
        while self.position < before {
            let start = self.position;
            let Some(line) = self.next_line()? else { break };
            if let [Piece::Value(value, _)] = &pieces::<T>(line)[..] {
                return Ok(Some((start, value.number())));
            }
        }
        Ok(None)
    }
}
