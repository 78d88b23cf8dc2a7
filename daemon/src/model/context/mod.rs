//! What the model is sent: the log folded into a history, that history as well-formed messages, how many tokens they
//! are, and how they are shortened. Any log gives a request that strict endpoints take, and each extends the one before.

mod cache_watch;
mod compaction;
mod estimate;
mod history;
mod images;
mod retained;
mod skills;
#[cfg(test)]
mod tests;
mod transcript;
mod wire;

use std::collections::HashSet;

use model_wire::Dialect;
use serde_json::Value;
use session_store::Blobs;
use session_store::record::{Body, Call, Prompt, Record, Snapshot, Sources, ToolResult};

use self::cache_watch::CacheWatch;
pub use self::compaction::{Plan, Reason, SUMMARY_INSTRUCTIONS, must_compact};
pub use self::estimate::{clip, reply_tokens};
use self::history::{Altered, History};
use self::wire::Wire;
pub use self::wire::{Rendered, stored_api};

#[derive(Default)]
pub struct Conversation {
    /// It starts over whenever the requests no longer extend the earlier ones.
    pub cache: CacheWatch,
    /// Set until the person speaks again, if the endpoint will not have the model think in this turn.
    pub thinking_paused: bool,
    history: History,
    /// None until a request is rendered, and again once what was written no longer holds.
    wire: Option<Wire>,
    /// Where the images are. A side request has none.
    blobs: Option<Blobs>,
    warned: HashSet<String>,
}

impl Conversation {
    pub fn new(blobs: Blobs) -> Self {
        Self { blobs: Some(blobs), ..Self::default() }
    }

    /// A conversation of one message that belongs to no log.
    pub fn standalone(system: &str, text: String, sources: Sources, tools: Vec<Value>) -> Self {
        let snapshot = Snapshot { system: system.to_owned(), tools, ..Snapshot::default() };
        let prompt = Prompt { text, sources, ..Prompt::default() };
        let mut conversation = Self::default();
        for (seq, body) in [(1, Body::Snapshot(snapshot)), (2, Body::User(prompt))] {
            conversation.apply(&Record { seq, time: 0, body });
        }
        conversation
    }

    /// Takes the log's next record. After a rewind, build a new conversation instead.
    pub fn apply(&mut self, record: &Record) {
        self.thinking_paused &= !matches!(record.body, Body::User(_));
        match self.history.apply(record) {
            Altered::None => {}
            Altered::From(entry) => drop(self.wire.take_if(|wire| wire.is_altered_from(entry, &self.history))),
            Altered::All => self.wire = None,
        }
    }

    /// Adds what is in no log to a conversation that follows none.
    pub fn append(&mut self, body: Body) {
        self.apply(&Record { seq: self.history.last_seq + 1, time: 0, body });
    }

    /// Appends `output` as the result of each of the latest reply's `calls` that has none.
    pub fn close_calls(&mut self, calls: &[Call], output: &str) {
        for Call { id, name, .. } in calls {
            let result =
                ToolResult { call: id.clone(), name: name.clone(), output: output.into(), ..Default::default() };
            self.append(Body::ToolFinished(result));
        }
    }

    /// The size of the next request, as estimated and corrected by what the endpoint last reported.
    pub fn tokens(&self) -> u64 {
        self.history.tokens()
    }

    /// The estimate without images and reasoning, which an endpoint may count as next to nothing.
    pub fn certain_tokens(&self) -> u64 {
        self.history.size().certain
    }

    pub fn tools(&self) -> &[Value] {
        self.history.snapshot.as_ref().map_or(&[], |snapshot| &snapshot.tools)
    }

    pub fn has_images(&self) -> bool {
        self.history.entries.iter().any(|entry| entry.has_images(self.history.images_from))
    }

    /// Sends a note in place of every image so far, because the endpoint could not take one of them.
    pub fn drop_images(&mut self) {
        self.history.images_from = self.history.last_seq + 1;
        self.wire = None;
    }

    /// Sends none of the reasoning so far back, because the endpoint no longer takes it.
    pub fn drop_reasoning(&mut self) {
        self.history.reasoning_from = self.history.last_seq + 1;
        self.wire = None;
    }

    /// The seq before which reasoning was dropped. A reply records it, so that a restart sends the same.
    pub fn reasoning_from(&self) -> Option<u64> {
        Some(self.history.reasoning_from).filter(|seq| *seq > 0)
    }

    /// Whether the model is to go on from its own calls' results.
    pub fn is_mid_turn(&self) -> bool {
        self.history.entries.last().and_then(|entry| entry.step()).is_some_and(|step| !step.reply.calls.is_empty())
    }

    /// True the first time that it is asked about `subject`.
    pub fn first_warning(&mut self, subject: &str) -> bool {
        self.warned.insert(subject.to_owned())
    }

    /// Frees the written request if it is large, as it is with images, and says whether it did. The next request is
    /// written anew from the history, and is the same.
    pub fn shrink(&mut self) -> bool {
        let Some(wire) = self.wire.as_mut().filter(|wire| wire.is_large()) else { return false };
        wire.start_over(&self.history);
        true
    }

    /// The request for the model that `origin` names. Only what is new since the last call is serialised.
    pub fn render(&mut self, origin: &str, dialect: &Dialect) -> Rendered {
        self.wire.take_if(|wire| !wire.is_for(origin, dialect));
        let wire = self.wire.get_or_insert_with(|| {
            self.cache = CacheWatch::default();
            Wire::new(&self.history, origin, dialect)
        });
        wire.render(&self.history, self.blobs.as_ref())
    }
}
