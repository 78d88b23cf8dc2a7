//! What a session has learned: the values that are secret, and those that sample files make public.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cursor::Cursor;
use super::harmless;
use super::needles::Needles;
use super::scan::{self, Basis, Scan};
use super::{encoded, judge, login, name};

/// A longer value is learned in pieces, which bounds what a stream holds back.
const LONGEST: usize = 8 << 10;
/// After its name, this much of a value's start is masked too, as `head -c` and `cut` leave it.
const SHORTEST_START: usize = 4;
/// Once this many bytes of values are known, more are masked only where the text gives them away.
const MOST_REMEMBERED: usize = 32 << 10;

#[derive(Default)]
pub struct Known {
    /// Values that are masked wherever they stand, each with the first name that it was seen under.
    anywhere: BTreeMap<String, Arc<str>>,
    /// Every spelling of those values.
    needles: Needles,
    /// Values that are masked after their name.
    assigned: BTreeMap<String, BTreeSet<String>>,
    /// The values in sample files, each with the families of the files that hold it.
    samples: BTreeMap<String, BTreeSet<String>>,
    remembered: usize,
}

impl Known {
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        if let Some(password) = login::password_of(value) {
            let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
            self.learn_anywhere(name, password);
            self.learn_anywhere(name, &decoded);
        }
        if name::is_secret_name(name) {
            self.learn_secret(name, value);
        }
        for (_, inner) in stated_in(value) {
            self.learn_anywhere(name, inner);
        }
    }

    /// Keeps a value that some text gave away, so that it is masked without that text too.
    pub fn remember(&mut self, name: &str, value: &str) {
        if self.remembered < MOST_REMEMBERED && !self.anywhere.contains_key(value) && judge::is_distinctive(value) {
            self.remembered += value.len();
            self.learn_anywhere(name, value);
        }
    }

    pub fn learn_sample(&mut self, family: &str, value: &str) {
        self.samples.entry(value.to_owned()).or_default().insert(family.to_owned());
    }

    /// Whether a sample has this value, and it does not look like a real key that was pasted there.
    pub fn is_default(&self, value: &[u8]) -> bool {
        str::from_utf8(value).is_ok_and(|value| self.samples.contains_key(value) && !judge::is_random(value))
    }

    pub fn is_in_sample(&self, family: &str, value: &str) -> bool {
        self.samples.get(value).is_some_and(|families| families.contains(family))
    }

    pub fn learn_secret(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if harmless::is_stand_in(value) {
            return;
        }
        if value.contains(['\n', '\r']) || value.contains("-----BEGIN ") {
            // Placeholders never span lines, and the frame of a key is the same for every key.
            let lines =
                value.split(['\n', '\r']).flat_map(|line| line.split("\\n")).flat_map(|line| line.split("-----"));
            lines.map(str::trim).filter(|line| !is_frame(line)).for_each(|line| self.learn_anywhere(name, line));
            return;
        }
        self.learn_anywhere(name, value);
        if value.len() <= LONGEST {
            self.assigned.entry(name.to_owned()).or_default().insert(value.to_owned());
        }
    }

    fn learn_anywhere(&mut self, name: &str, value: &str) {
        if value.len() > LONGEST {
            let (first, second) = value.split_at(value.floor_char_boundary(value.len() / 2));
            self.learn_anywhere(name, first);
            return self.learn_anywhere(name, second);
        }
        if self.anywhere.contains_key(value) || judge::is_plain(value) || harmless::is_stand_in(value) {
            return;
        }
        let name = Arc::from(name);
        encoded::spellings(value).into_iter().for_each(|spelling| self.needles.add(spelling, &name));
        self.anywhere.insert(value.to_owned(), name);
    }

    /// Every name and value.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        let assigned =
            self.assigned.iter().flat_map(|(name, values)| values.iter().map(|value| (&**name, value.as_str())));
        self.anywhere.iter().map(|(value, name)| (&**name, value.as_str())).chain(assigned)
    }

    pub fn search(&self, scan: &mut Scan<'_>) {
        self.needles.search(scan);
    }

    /// Where the text ends in so much of a known value, short of all, that it is no coincidence.
    pub fn cut_short(&self, text: &[u8]) -> Option<usize> {
        self.needles.cut_short(text)
    }

    /// Where the text ends in what may be the start of a known value.
    pub fn begun(&self, text: &[u8]) -> Option<usize> {
        self.needles.begun(text)
    }

    /// Marks what is known to be the value of `name`, which the cursor has just passed.
    pub fn assigned_value(&self, cursor: &mut Cursor<'_>, name: &str) {
        // `grep -C` joins a file's name to the line with a hyphen.
        let last = name.rsplit('-').next().unwrap_or(name);
        if let Some((name, values)) = self.assigned.get_key_value(name).or_else(|| self.assigned.get_key_value(last)) {
            assignment(cursor, name, values);
        }
    }
}

/// The names and values of the secrets that a text gives away by what it says around them.
pub fn stated_in(text: &str) -> impl Iterator<Item = (Arc<str>, &str)> {
    let spans = scan::whole(text.as_bytes(), 0, &Known::default()).into_iter();
    spans.filter(|span| span.basis == Basis::Context).map(|span| (span.name, &text[span.range]))
}

fn is_frame(line: &str) -> bool {
    line.starts_with("BEGIN ") || line.starts_with("END ")
}

/// Marks the value in `NAME=value`, `NAME: "value"`, `"NAME" = 'value'` and their like.
fn assignment(cursor: &mut Cursor<'_>, name: &str, values: &BTreeSet<String>) {
    let quote = |b| b"\"'`".contains(&b);
    let space = |b| b == b' ' || b == b'\t';
    cursor.skip(1, quote);
    cursor.skip(64, space);
    if cursor.skip(1, |b| b == b'=' || b == b':') == 0 {
        return;
    }
    cursor.skip(64, space);
    cursor.skip(1, quote);
    let start = cursor.at;
    for value in values {
        cursor.at = start;
        let mut expected = value.bytes();
        let shared = cursor.skip(value.len(), |b| expected.next() == Some(b));
        let enough = shared == value.len() || (shared >= SHORTEST_START && !judge::is_plain(value));
        if enough && value.is_char_boundary(shared) && !cursor.peek().is_some_and(|b| b.is_ascii_alphanumeric()) {
            cursor.mark(start..cursor.at, name, Basis::Value);
        }
    }
}
