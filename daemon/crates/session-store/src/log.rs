//! The one writer of a session's log. An append is all or nothing, and between appends no file is open.

use std::path::PathBuf;
use std::sync::Arc;

use crate::disk::{self, Stamp};
use crate::error::At;
use crate::record::{Body, Created, Record};
use crate::state::{Fold, State};
use crate::{Blobs, Error, FORMAT, Result, SessionId, Store, Summary, Syncer, checkpoint, codec};

#[derive(Debug)]
pub struct Log {
    store: Store,
    path: PathBuf,
    blobs: Blobs,
    syncer: Syncer,
    state: Arc<State>,
    /// Whether the file is known to end with a whole line.
    sealed: bool,
    /// Bytes appended since the last checkpoint.
    unsaved: u64,
}

impl Store {
    /// Starts a session. It is durable after the first sync.
    pub fn create(&self, created: Created) -> Result<Log> {
        let id = SessionId::random();
        let folder = self.folder(&id);
        let mut log = Log::claim(self, &id)?;
        if !self.sessions().exists() {
            disk::make_folders(self.sessions())?;
            log.syncer.add(self.home());
        }
        if !self.change_folder(&id, || disk::make_folder(&folder))? {
            return Err(Error::Busy(id));
        }
        disk::open_to_write(&log.path, true)
            .at("create", &log.path)
            .and_then(|_| log.append(Body::Created(Created { format: FORMAT, ..created })))
            .inspect_err(|_| disk::discard_folder(&folder))?;
        Ok(log)
    }

    /// Opens a session for writing.
    pub fn open(&self, id: &SessionId) -> Result<Log> {
        self.make_writable(id)?;
        let mut log = Log::claim(self, id)?;
        log.reload()?;
        self.note_change(id);
        Ok(log)
    }
}

impl Log {
    fn claim(store: &Store, id: &SessionId) -> Result<Self> {
        store.claim(id)?;
        Ok(Self {
            syncer: store.syncer(id),
            store: store.clone(),
            path: store.log_path(id),
            blobs: store.blobs(id),
            state: Arc::new(State { source: Default::default(), fold: Fold::new(id) }),
            sealed: false,
            unsaved: 0,
        })
    }

    pub fn id(&self) -> &SessionId {
        &self.summary().id
    }

    pub fn summary(&self) -> &Summary {
        &self.state.fold.summary
    }

    pub fn syncer(&self) -> Syncer {
        self.syncer.clone()
    }

    pub fn append(&mut self, body: Body) -> Result<Record> {
        Ok(self.append_all(vec![body])?.remove(0))
    }

    /// Appends in one write, which survives the death of the process. After a failure the log is as it was.
    pub fn append_all(&mut self, bodies: Vec<Body>) -> Result<Vec<Record>> {
        let file = disk::if_present(disk::open_to_write(&self.path, false)).at("write", &self.path)?;
        let file = file.ok_or_else(|| Error::no_session(self.id().as_str()))?;
        let stamp = Stamp::new(&file.metadata().at("write", &self.path)?);
        if stamp.len != self.state.source.stamp.len {
            self.reload()?;
        }
        let mut bytes = if self.ends_torn()? { vec![b'\n'] } else { Vec::new() };
        let time = disk::now();
        let numbered = (self.summary().last_seq + 1..).zip(bodies);
        let records: Vec<_> = numbered.map(|(seq, body)| Record { seq, time, body }).collect();
        let mut state = State::clone(&self.state);
        let mut rewound = false;
        for record in &records {
            codec::encode(record, &self.blobs, &mut bytes)?;
            rewound |= state.fold.apply(record);
        }
        if rewound {
            self.refold(&mut state.fold, &records)?;
        }
        state.source.stamp = disk::append(&file, self.state.source.stamp.len, &bytes).at("write", &self.path)?;
        self.syncer.add(&self.path);
        self.publish(state);
        self.sealed = true;
        self.unsaved += bytes.len() as u64;
        if rewound || self.unsaved >= checkpoint::INTERVAL {
            self.save();
        }
        Ok(records)
    }

    /// Done before the write, so that nothing can fail after it.
    fn refold(&self, fold: &mut Fold, new: &[Record]) -> Result<()> {
        fold.refold_conversation(&mut self.state.reader(&self.store)?)?;
        for Record { seq, time, body } in new.iter().cloned() {
            let line = codec::Line { seq, time, spilled: Vec::new(), body };
            if fold.shows(&line) {
                fold.summary.apply_conversation(&line.body);
            }
        }
        Ok(())
    }

    fn ends_torn(&self) -> Result<bool> {
        if self.sealed || self.state.source.stamp.len == 0 {
            return Ok(false);
        }
        let tail =
            self.state.reader(&self.store)?.lines.bytes_before(self.state.source.stamp.len).at("read", &self.path)?;
        Ok(!tail.ends_with(b"\n"))
    }

    fn reload(&mut self) -> Result<()> {
        let state = State::load(&self.store, self.id())?;
        state.check_format()?;
        self.sealed = false;
        self.publish(state);
        Ok(())
    }

    fn publish(&mut self, state: State) {
        self.state = Arc::new(state);
        self.store.publish(&self.state);
    }

    fn save(&mut self) {
        self.unsaved = 0;
        let saved = self.state.reader(&self.store).and_then(|mut reader| self.state.save(&self.store, &mut reader));
        if let Err(error) = saved {
            tracing::debug!("no checkpoint: {error}");
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if self.unsaved > 0 {
            self.save();
        }
        self.store.unclaim(self.id());
    }
}
