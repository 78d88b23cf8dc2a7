//! The values that a session has learned to be secret, and the search for them in a text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::scan::{Cursor, Scan};
use super::{judge, shapes};

/// A longer value is learned in pieces, which bounds what a stream holds back.
const LONGEST: usize = 8 << 10;
/// After its name, this much of a value's start is masked too, as `head -c` and `cut` leave it.
const SHORTEST_START: usize = 4;

#[derive(Default)]
pub struct Known {
    /// Values that are masked wherever they stand, each with the first name that it was seen under.
    anywhere: BTreeMap<String, Arc<str>>,
    /// Values that are masked after their name.
    assigned: BTreeMap<String, BTreeSet<String>>,
    needles: Option<Arc<Needles>>,
}

impl Known {
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        if let Some(password) = shapes::password_of(value) {
            let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
            self.learn_anywhere(name, password);
            self.learn_anywhere(name, &decoded);
        }
        if judge::is_secret_name(name) {
            self.learn_secret(name, value);
        }
    }

    pub fn learn_secret(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if judge::is_stand_in(value) {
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
        if value.len() <= LONGEST && self.assigned.entry(name.to_owned()).or_default().insert(value.to_owned()) {
            self.needles = None;
        }
    }

    fn learn_anywhere(&mut self, name: &str, value: &str) {
        if value.len() > LONGEST {
            let (first, second) = value.split_at(value.floor_char_boundary(value.len() / 2));
            self.learn_anywhere(name, first);
            return self.learn_anywhere(name, second);
        }
        if self.anywhere.contains_key(value) || judge::is_plain(value) || judge::is_stand_in(value) {
            return;
        }
        let json = serde_json::Value::from(value).to_string();
        for spelling in [value, &json[1..json.len() - 1]] {
            self.anywhere.entry(spelling.to_owned()).or_insert_with(|| name.into());
        }
        self.needles = None;
    }

    pub fn needles(&mut self) -> Arc<Needles> {
        self.needles.get_or_insert_with(|| Arc::new(Needles::new(&self.anywhere, &self.assigned))).clone()
    }
}

fn is_frame(line: &str) -> bool {
    line.starts_with("BEGIN ") || line.starts_with("END ")
}

/// What was known at one moment, ready to be searched for.
pub struct Needles {
    values: Vec<(String, Arc<str>)>,
    names: Vec<(Arc<str>, Vec<String>)>,
    /// Finds the values, then the names.
    finder: Option<AhoCorasick>,
}

impl Needles {
    fn new(anywhere: &BTreeMap<String, Arc<str>>, assigned: &BTreeMap<String, BTreeSet<String>>) -> Self {
        let values = anywhere.iter().map(|(value, name)| (value.clone(), name.clone())).collect();
        let names = assigned.iter().map(|(name, values)| (name.as_str().into(), values.iter().cloned().collect()));
        let mut needles = Self { values, names: names.collect(), finder: None };
        if needles.patterns().next().is_some() {
            // The library's default, a full DFA, takes several times as long to build.
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
            needles.finder =
                Some(builder.build(needles.patterns()).expect("secrets are far below the library's limits"));
        }
        needles
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|(value, _)| value.as_str()).chain(self.names.iter().map(|(name, _)| &**name))
    }

    /// Every name and value.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        let assigned =
            self.names.iter().flat_map(|(name, values)| values.iter().map(|value| (&**name, value.as_str())));
        self.values.iter().map(|(value, name)| (&**name, value.as_str())).chain(assigned)
    }

    pub fn search(&self, scan: &mut Scan<'_>) {
        let Some(finder) = &self.finder else { return };
        scan.each(finder, |pattern, cursor| match self.values.get(pattern) {
            Some((_, name)) => cursor.mark(cursor.start..cursor.at, name),
            None => {
                let (name, values) = &self.names[pattern - self.values.len()];
                assignment(cursor, name, values);
            }
        });
    }
}

/// Marks the value in `NAME=value`, `NAME: "value"`, `"NAME" = 'value'` and their like.
fn assignment(cursor: &mut Cursor<'_>, name: &Arc<str>, values: &[String]) {
    let (quote, space) = (|b| b"\"'`".contains(&b), |b| b == b' ' || b == b'\t');
    if !cursor.starts_a_word() || cursor.before(1) == Some(b'_') {
        return;
    }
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
            cursor.mark(start..cursor.at, name);
        }
    }
}
