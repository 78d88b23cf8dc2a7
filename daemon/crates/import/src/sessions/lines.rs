//! Reads the JSON lines that another program has written, and may still be writing, one at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::invalid;

pub const LONGEST_LINE: u64 = 32 << 20;
const LARGEST_FILE: u64 = 1 << 30;

pub struct Lines {
    reader: Take<Box<dyn BufRead>>,
    /// What the reader's limit was at the start.
    limit: u64,
    line: Vec<u8>,
    /// The number of the latest line, from 1.
    pub number: usize,
    /// How many were damaged or too long. A last line that is only half written does not count.
    pub lost: usize,
}

impl Lines {
    /// With an `end`, it reads only so many bytes of the text.
    pub fn open(path: &Path, end: Option<u64>) -> io::Result<Self> {
        let file = File::open(path)?;
        if end.unwrap_or(file.metadata()?.len()) > LARGEST_FILE {
            return Err(too_large());
        }
        let reader: Box<dyn BufRead> = if path.extension().is_some_and(|it| it == "zst") {
            let decoder = ruzstd::decoding::StreamingDecoder::new(BufReader::new(file));
            Box::new(BufReader::new(decoder.map_err(|_| invalid("it is not compressed with zstd"))?))
        } else {
            Box::new(BufReader::with_capacity(64 << 10, file))
        };
        let limit = end.unwrap_or(LARGEST_FILE + 1);
        Ok(Self { reader: reader.take(limit), limit, line: Vec::new(), number: 0, lost: 0 })
    }

    /// The next line that can be read.
    pub fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        self.next_of(|_| true)
    }

    /// The same among the lines whose numbers are wanted.
    pub fn next_of<T: DeserializeOwned>(&mut self, is_wanted: impl Fn(usize) -> bool) -> io::Result<Option<T>> {
        loop {
            self.line.clear();
            let length = self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
            let is_whole = self.line.ends_with(b"\n");
            let is_too_long = !is_whole && length as u64 == LONGEST_LINE;
            if is_too_long {
                self.reader.skip_until(b'\n')?;
            }
            if self.limit - self.reader.limit() > LARGEST_FILE {
                return Err(too_large());
            }
            if length == 0 {
                return Ok(None);
            }
            self.number += 1;
            if !is_wanted(self.number) || self.line.trim_ascii().is_empty() {
                continue;
            }
            match (!is_too_long).then(|| parse(&self.line)).flatten() {
                Some(value) => return Ok(Some(value)),
                None => self.lost += usize::from(is_whole || is_too_long),
            }
        }
    }
}

fn too_large() -> io::Error {
    invalid(format!("it is larger than {} GiB", LARGEST_FILE >> 30))
}

/// A program in JavaScript that shortens a text may cut a character in two, which strict JSON refuses.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mended = || serde_json::from_str(&without_half_characters(&String::from_utf8_lossy(bytes))).ok();
    serde_json::from_slice(bytes).ok().or_else(mended)
}

fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (length, is_half) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (rest.ceil_char_boundary(2), false),
        };
        mended += if is_half { "\u{fffd}" } else { &rest[..length] };
        rest = &rest[length..];
    }
    mended + rest
}

/// The formats change from version to version, so a field that is missing or of another type reads as empty.
pub trait Fields {
    fn text(&self, name: &str) -> &str;
    fn list(&self, name: &str) -> &[Value];
    /// In milliseconds, from those or from RFC 3339. It is 0 if there is none.
    fn time(&self, name: &str) -> u64;
}

impl Fields for Value {
    fn text(&self, name: &str) -> &str {
        self[name].as_str().unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn time(&self, name: &str) -> u64 {
        let written = || u64::try_from(self.text(name).parse::<jiff::Timestamp>().ok()?.as_millisecond()).ok();
        self[name].as_u64().or_else(written).unwrap_or_default()
    }
}

/// What stands between `<tag>` and `</tag>`.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}
