//! The three ways to read a session: all of it, a page from the tail, and what follows a seq. The last two find their
//! place by bisection, so the length of the log hardly matters.

use std::sync::Arc;

use crate::reader::{Entry, Reader};
use crate::record::{Body, Question, Record};
use crate::state::State;
use crate::{Result, SessionId, Store};

/// A page ends early past this many bytes.
const PAGE_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    /// Oldest first.
    pub records: Vec<Record>,
    /// Asks for the page before this one; `None` at the start.
    pub before: Option<u64>,
    pub last_seq: u64,
}

impl Store {
    /// The whole session, oldest first, with rewinds applied.
    pub fn records(&self, id: &SessionId) -> Result<impl Iterator<Item = Result<Record>> + Send + use<>> {
        let state = self.state(id)?;
        let blobs = self.blobs(id);
        let mut reader = Some(state.reader(self)?);
        Ok(std::iter::from_fn(move || {
            let next = next_shown(reader.as_mut()?, &state).transpose()?;
            let record = next.and_then(|entry| Ok(entry.line.restore(&blobs)?.0));
            Some(record.inspect_err(|_| reader = None))
        }))
    }

    /// About `limit` records with a seq below `before`, with rewinds applied: more rather than part a call from its
    /// result, fewer if they are very large.
    pub fn page(&self, id: &SessionId, before: Option<u64>, limit: usize) -> Result<Page> {
        let state = self.state(id)?;
        let blobs = self.blobs(id);
        let last_seq = state.fold.summary.last_seq;
        let limit = limit.max(1);
        let mut older = Backwards {
            reader: state.reader(self)?,
            state,
            below: before.unwrap_or(u64::MAX).min(last_seq + 1),
            span: limit.min(1000) as u64 + 8,
            ready: Vec::new(),
        };
        let mut page = Page { last_seq, ..Page::default() };
        let mut size = 0;
        let mut lacks_call = false;
        while let Some(Entry { line, raw }) = older.next_entry()? {
            let full = page.records.len() >= limit || size >= PAGE_BYTES;
            let first = page.records.last().map(|record| record.seq);
            if full && !lacks_call && first != Some(line.seq) && !matches!(line.body, Body::Created(_)) {
                page.before = first;
                break;
            }
            match line.body {
                Body::ToolFinished(_)
                | Body::ToolStarted { .. }
                | Body::QuestionAsked(Question { call: Some(_), .. }) => lacks_call = true,
                Body::Assistant(_) | Body::TurnStarted { .. } => lacks_call = false,
                _ => {}
            }
            let (record, spilled) = line.restore(&blobs)?;
            size += raw.len() + spilled;
            page.records.push(record);
        }
        page.records.reverse();
        Ok(page)
    }

    /// Up to `limit` records after `seq` as they were appended, rewinds and all; fewer if they are very large.
    /// Only an empty answer means the end.
    pub fn after(&self, id: &SessionId, seq: u64, limit: usize) -> Result<Vec<Record>> {
        let state = self.state(id)?;
        let blobs = self.blobs(id);
        let mut records = Vec::new();
        let mut size = 0;
        if seq >= state.fold.summary.last_seq {
            return Ok(records);
        }
        let mut reader = state.reader(self)?;
        reader.seek_before(seq + 1)?;
        while records.len() < limit && size < PAGE_BYTES {
            let Some(Entry { line, raw }) = reader.next_entry()? else { break };
            if line.seq > seq {
                let (record, spilled) = line.restore(&blobs)?;
                size += raw.len() + spilled;
                records.push(record);
            }
        }
        Ok(records)
    }
}

pub(crate) fn next_shown(reader: &mut Reader, state: &State) -> Result<Option<Entry>> {
    while let Some(entry) = reader.next_entry()? {
        if state.fold.shows(&entry.line) {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

/// Walks a log towards its start, by reading one span of seqs after another forwards.
struct Backwards {
    reader: Reader,
    state: Arc<State>,
    below: u64,
    span: u64,
    ready: Vec<Entry>,
}

impl Backwards {
    fn next_entry(&mut self) -> Result<Option<Entry>> {
        while self.ready.is_empty() && self.below > 0 {
            let span = self.below.saturating_sub(self.span)..self.below;
            self.reader.seek_before(span.start)?;
            let mut beyond = 0;
            // It takes two records to end the span, as one may have a damaged seq.
            while let Some(entry) = self.reader.next_entry()? {
                beyond = if entry.line.seq >= span.end { beyond + 1 } else { 0 };
                if beyond == 2 {
                    break;
                }
                if span.contains(&entry.line.seq) && self.state.fold.shows(&entry.line) {
                    self.ready.push(entry);
                }
            }
            self.below = span.start;
            if self.ready.is_empty() {
                self.span = self.span.saturating_mul(2);
            }
        }
        Ok(self.ready.pop())
    }
}
