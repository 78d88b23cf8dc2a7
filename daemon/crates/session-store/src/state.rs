//! Brings a session's summary up to date with its log, reading as little as its checkpoint allows. Every reader
//! starts from such a state and reads no further, so none sees half an append.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::checkpoint::{self, Checkpoint};
use crate::codec::Line;
use crate::error::At;
use crate::layout::Source;
use crate::reader::Reader;
use crate::record::{Body, Record};
use crate::spending::{self, Spending};
use crate::{Blobs, Error, FORMAT, Result, SessionId, Store, Summary};

/// A log that is shorter than this is read as quickly as its checkpoint would be, and gets none.
const SHORT_LOG: u64 = 1024;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub source: Source,
    pub fold: Fold,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fold {
    pub summary: Summary,
    pub spending: Vec<Spending>,
    /// The seqs whose conversation was taken back: rising, and apart from each other.
    rewound: Vec<Range<u64>>,
}

impl Fold {
    pub fn new(id: &SessionId) -> Self {
        Self { summary: Summary::new(id.clone()), spending: Vec::new(), rewound: Vec::new() }
    }

    /// Returns whether [`Self::refold_conversation`] is due.
    pub fn apply(&mut self, record: &Record) -> bool {
        self.summary.apply(record);
        spending::note(&mut self.spending, record, &self.summary);
        let Body::Rewound { mut from } = record.body else { return false };
        while let Some(range) = self.rewound.pop_if(|range| range.end >= from) {
            from = from.min(range.start);
        }
        self.rewound.push(from..record.seq);
        true
    }

    /// Whether a record is still there once rewinds are applied.
    pub fn shows(&self, line: &Line) -> bool {
        match line.body {
            Body::Rewound { .. } => false,
            Body::Created(_)
            | Body::Configured(_)
            | Body::Routed(_)
            | Body::Tagged { .. }
            | Body::Archived { .. }
            | Body::Offered { .. }
            | Body::Queued { .. }
            | Body::Withdrawn { .. } => true,
            _ => {
                let next = self.rewound.partition_point(|range| range.end <= line.seq);
                self.rewound.get(next).is_none_or(|range| range.start > line.seq)
            }
        }
    }

    pub fn refold_conversation(&mut self, reader: &mut Reader) -> Result<()> {
        self.summary.forget_conversation();
        reader.resume(0, 0)?;
        while let Some(entry) = reader.next_entry()? {
            if self.shows(&entry.line) {
                self.summary.apply_conversation(&entry.line.body);
            }
        }
        Ok(())
    }

    fn read_on(&mut self, reader: &mut Reader, blobs: &Blobs) -> Result<()> {
        let mut rewound = false;
        while let Some(entry) = reader.next_entry()? {
            let record = match entry.line.body {
                Body::User(_) | Body::Assistant(_) | Body::ToolFinished(_) | Body::Snapshot(_) => entry.line.abridged(),
                _ => entry.line.restore(blobs)?.0,
            };
            rewound |= self.apply(&record);
        }
        if rewound { self.refold_conversation(reader) } else { Ok(()) }
    }
}

impl State {
    pub fn reader(&self, store: &Store) -> Result<Reader> {
        Reader::open(store, &self.fold.summary.id, self.source)
    }

    pub fn check_format(&self) -> Result<()> {
        let Summary { id, created, .. } = &self.fold.summary;
        if created.format > FORMAT {
            return Err(Error::NewerFormat { id: id.clone(), format: created.format });
        }
        Ok(())
    }

    pub fn save(&self, store: &Store, reader: &mut Reader) -> Result<()> {
        *store.0.latest.lock() = Some(self.clone());
        if self.source.stamp.len < SHORT_LOG {
            return Ok(());
        }
        let tail = reader.lines.bytes_before(self.source.stamp.len).at("read", &reader.path)?;
        checkpoint::save(&store.checkpoint_path(&self.fold.summary.id), self.source.stamp, &tail, &self.fold);
        Ok(())
    }

    /// The state of what is on the disk, whatever a writer believes.
    pub fn load(store: &Store, id: &SessionId) -> Result<Self> {
        let source = store.locate(id)?;
        let stamp = source.stamp;
        let is_current = |latest: &&Self| latest.fold.summary.id == *id && latest.source.stamp == stamp;
        if let Some(latest) = store.0.latest.lock().as_ref().filter(is_current) {
            return Ok(Self { source, fold: latest.fold.clone() });
        }
        let known = Checkpoint::<Fold>::load(&store.checkpoint_path(id)).filter(|known| known.fold.summary.id == *id);
        let known = match known {
            Some(known) if known.stamp == stamp => return Ok(Self { source, fold: known.fold }),
            known => known.filter(|_| source.only_grows()),
        };
        let mut reader = Reader::open(store, id, source)?;
        let mut fold = Fold::new(id);
        match known {
            Some(known) if known.is_behind(stamp, &mut reader.lines).at("read", &reader.path)? => {
                fold = known.fold;
                reader.resume(known.stamp.len, fold.summary.last_seq)?;
            }
            _ => {
                fold.summary.created.format = format(&mut reader)?;
                reader.resume(0, 0)?;
            }
        }
        fold.read_on(&mut reader, &store.blobs(id))?;
        let state = Self { source, fold };
        state.save(store, &mut reader)?;
        Ok(state)
    }
}

/// The one field of the first line that every format keeps, whatever else it changes.
fn format(reader: &mut Reader) -> Result<u32> {
    #[derive(Deserialize)]
    struct First {
        format: u32,
    }
    reader.resume(0, 0)?;
    let line = reader.lines.next_line().at("read", &reader.path)?.unwrap_or_default();
    Ok(serde_json::from_slice(line).map_or(FORMAT, |first: First| first.format))
}

impl Store {
    pub(crate) fn state(&self, id: &SessionId) -> Result<Arc<State>> {
        let stamp = self.locate(id)?.stamp;
        match self.published(id) {
            // A longer file is an append under way.
            Some(state) if state.source.stamp.len <= stamp.len => Ok(state),
            _ => State::load(self, id).map(Arc::new),
        }
    }

    pub fn summary(&self, id: &SessionId) -> Result<Summary> {
        Ok(Arc::unwrap_or_clone(self.state(id)?).fold.summary)
    }
}
