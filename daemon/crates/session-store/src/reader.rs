//! Reads a session's lines as records, wherever they are kept. A run of damage comes out as one warning, under the
//! same seq from whichever point it is read.

use std::collections::VecDeque;
use std::path::PathBuf;

use crate::codec::Line;
use crate::error::At;
use crate::layout::Source;
use crate::lines::{Lines, Piece, pieces};
use crate::record::Body;
use crate::{Result, SessionId, Store};

pub(crate) struct Entry {
    pub line: Line,
    /// As stored; empty for the warning that stands in for damage.
    pub raw: Vec<u8>,
}

pub(crate) struct Reader {
    pub lines: Lines,
    pub path: PathBuf,
    ready: VecDeque<Entry>,
    /// Damaged pieces since the last sound record.
    damage: u64,
    /// The seq of that record.
    last_seq: u64,
    last_time: u64,
}

impl Reader {
    pub fn open(store: &Store, id: &SessionId, source: Source) -> Result<Self> {
        let lines = store.lines(id, source)?;
        let path = store.log_path(id);
        Ok(Self { lines, path, ready: VecDeque::new(), damage: 0, last_seq: 0, last_time: 0 })
    }

    /// Goes on from the start of the line at `position`, which follows the record `seq`.
    pub fn resume(&mut self, position: u64, seq: u64) -> Result<()> {
        self.ready.clear();
        self.damage = 0;
        self.last_seq = seq;
        self.last_time = 0;
        self.lines.seek(position).at("read", &self.path)
    }

    /// Goes to a little before the record `seq`.
    pub fn seek_before(&mut self, seq: u64) -> Result<()> {
        self.resume(0, 0)?;
        self.lines.seek_before::<Line>(seq).at("read", &self.path)
    }

    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        while self.ready.is_empty() {
            let Some(bytes) = self.lines.next_line().at("read", &self.path)? else {
                let lost = std::mem::take(&mut self.damage);
                return Ok((lost > 0).then(|| warning(self.last_seq + lost, self.last_time)));
            };
            for piece in pieces::<Line>(bytes) {
                let Piece::Value(line, raw) = piece else {
                    self.damage += 1;
                    continue;
                };
                if std::mem::take(&mut self.damage) > 0 {
                    self.ready.push_back(warning((line.seq - 1).max(1), self.last_time));
                }
                self.last_seq = line.seq;
                self.last_time = line.time;
                self.ready.push_back(Entry { line, raw: raw.to_vec() });
            }
        }
        Ok(self.ready.pop_front())
    }
}

fn warning(seq: u64, time: u64) -> Entry {
    let text = "A damaged part of this session's log was skipped here.".into();
    Entry { line: Line { seq, time, spilled: Vec::new(), body: Body::Warning { text } }, raw: Vec::new() }
}
