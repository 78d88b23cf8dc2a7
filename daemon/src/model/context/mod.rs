//! What the model is sent: the log folded into a history, that history as well-formed messages, how many tokens they
//! are, and how they are shortened. Any log gives a request that strict endpoints take, and each extends the one before.

mod compaction;
mod dialect;
mod estimate;
mod history;
mod messages;
mod retained;
#[cfg(test)]
mod tests;
mod transcript;
mod wire;

use std::collections::HashSet;

use serde_json::Value;
use session_store::Blobs;
use session_store::record::{Body, Prompt, Record, Snapshot, Sources};

pub use self::compaction::{Plan, Reason, SUMMARY_INSTRUCTIONS, must_compact};
pub use self::dialect::{Dialect, Quirk};
pub use self::estimate::{clip, reply_tokens};
use self::history::{Altered, History};
pub use self::wire::Rendered;
use self::wire::Wire;

#[derive(Default)]
pub struct Conversation {
    history: History,
    wire: Wire,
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
        match self.history.apply(record) {
            Altered::None => {}
            Altered::From(entry) => self.wire.forget_from(entry, &self.history),
            Altered::All => self.wire = Wire::default(),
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
        self.wire = Wire::default();
    }

    /// Whether the model is to go on from its own calls' results.
    pub fn is_mid_turn(&self) -> bool {
        self.history.entries.last().and_then(|entry| entry.step()).is_some_and(|step| !step.reply.calls.is_empty())
    }

    /// True the first time that it is asked about `subject`.
    pub fn first_warning(&mut self, subject: &str) -> bool {
        self.warned.insert(subject.to_owned())
    }

    /// The tools and messages as JSON. Only what is new since the last call is serialised.
    pub fn render(&mut self, dialect: &Dialect) -> Rendered {
        self.wire.render(&self.history, dialect, self.blobs.as_ref())
    }
}
