//! Feeds the history to a request's encoder, each entry once. It decides what the encoder cannot: which reasoning may
//! go back, what a call's id is, which images are sent, and where it all came from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bytes::Bytes;
use model_wire::request::{self, Encoder, Exchange, Private};
use model_wire::{Api, Dialect, Quirk};
use session_store::Blobs;
use session_store::record::{Call, Image, Reply, Sources};
use sha2::{Digest, Sha256};

use super::history::{Entry, History, Kind, Step};

const NO_RESULT: &str = "The call was interrupted. It may or may not have taken effect.";
/// A request of so many bytes is not worth keeping between turns.
const LARGE: usize = 128 << 10;

pub struct Rendered {
    /// All of a body that follows its parameters.
    pub segments: Vec<Bytes>,
    pub sources: Sources,
    /// Whether any reasoning or signature goes back.
    pub has_reasoning: bool,
}

pub struct Wire {
    /// Replies with this origin get their reasoning, ids and private fields back.
    origin: String,
    encoder: Encoder,
    /// How many entries are written.
    entries: usize,
    /// The bytes in the latest request.
    length: usize,
    has_reasoning: bool,
    files: BTreeSet<PathBuf>,
    secrets: BTreeSet<String>,
}

/// How a stored reply names its format.
pub fn stored_api(api: Api) -> Option<&'static str> {
    (api != Api::Chat).then(|| api.name())
}

impl Wire {
    pub fn new(history: &History, origin: &str, dialect: &Dialect) -> Self {
        let blank = Default::default();
        let snapshot = history.snapshot.as_ref().unwrap_or(&blank);
        Self {
            origin: origin.into(),
            encoder: Encoder::new(dialect.clone(), &snapshot.system, &snapshot.tools),
            entries: 0,
            length: 0,
            has_reasoning: false,
            files: snapshot.sources.files.iter().cloned().collect(),
            secrets: snapshot.sources.secrets.iter().cloned().collect(),
        }
    }

    pub fn is_large(&self) -> bool {
        self.length >= LARGE
    }

    pub fn start_over(&mut self, history: &History) {
        *self = Self::new(history, &self.origin, self.encoder.dialect());
    }

    pub fn is_for(&self, origin: &str, dialect: &Dialect) -> bool {
        self.origin == origin && self.encoder.dialect() == dialect
    }

    /// Whether a change from this entry on alters a message that is written. That takes a failed turn: a late result,
    /// or more words for a user message that got no reply.
    pub fn is_altered_from(&self, entry: usize, history: &History) -> bool {
        let joins_user = self.encoder.ends_with_user() && history.entries[entry].step().is_none();
        entry < self.entries || (entry == self.entries && joins_user)
    }

    pub fn render(&mut self, history: &History, blobs: Option<&Blobs>) -> Rendered {
        for entry in &history.entries[self.entries..] {
            self.entry(entry, history, blobs);
        }
        self.entries = history.entries.len();
        let (files, secrets) = (self.files.iter().cloned().collect(), self.secrets.iter().cloned().collect());
        let sources = Sources { files, secrets };
        let segments = self.encoder.render();
        self.length = segments.iter().map(Bytes::len).sum();
        Rendered { segments, sources, has_reasoning: self.has_reasoning }
    }

    fn entry(&mut self, entry: &Entry, history: &History, blobs: Option<&Blobs>) {
        match &entry.kind {
            Kind::Message(message) => {
                self.encoder.text(&message.text);
                if self.images(&message.images, entry.seq >= history.images_from, blobs) || !message.text.is_empty() {
                    self.note(&message.sources);
                }
            }
            Kind::Step(step) => {
                let written = self.step(entry.seq, step, history);
                self.encoder.step(&written);
                for (exchange, result) in written.calls.iter().zip(&step.results) {
                    let Some(result) = result else { continue };
                    if !result.images.is_empty() {
                        self.encoder.text(&format!("The image from call {}:", exchange.id));
                    }
                    if self.images(&result.images, result.seq >= history.images_from, blobs) || result.images.is_empty()
                    {
                        self.note(&result.sources);
                    }
                }
            }
        }
    }

    fn step<'a>(&mut self, seq: u64, Step { reply, results }: &'a Step, history: &History) -> request::Step<'a> {
        let dialect = self.encoder.dialect();
        let is_own = reply.origin == self.origin && reply.api.as_deref() == stored_api(dialect.api);
        let is_unbound = dialect.binds_reasoning() && seq < history.prefix_from;
        let is_echoed = is_own && !dialect.has(&Quirk::NoEcho) && seq >= history.reasoning_from && !is_unbound;
        let keeps_ids = is_own && !dialect.has(&Quirk::ShortIds);
        self.has_reasoning |= is_echoed && has_reasoning(reply);
        let exchanges = reply.calls.iter().zip(results).enumerate().map(|(position, (call, result))| Exchange {
            id: call.wire_id.clone().filter(|_| keeps_ids).unwrap_or_else(|| short_id(call, seq, position)),
            name: &call.name,
            arguments: &call.arguments,
            extra: &call.extra,
            result: result.as_ref().map_or(NO_RESULT, |result| &result.text),
            failed: result.as_ref().is_none_or(|result| result.failed),
        });
        let Reply { reasoning, reasoning_field, extra, items, .. } = &**reply;
        let private =
            is_echoed.then_some(Private { reasoning, reasoning_field: reasoning_field.as_deref(), extra, items });
        request::Step { text: &reply.text, private, calls: exchanges.collect() }
    }

    /// Whether any of them goes out as an image.
    fn images(&mut self, images: &[Image], is_welcome: bool, blobs: Option<&Blobs>) -> bool {
        let mut sent = false;
        for image in images {
            if !is_welcome || self.encoder.dialect().has(&Quirk::NoImages) {
                self.encoder.text("[An image was left out here, because the endpoint refused it.]");
            } else if let Some(bytes) = blobs.and_then(|blobs| blobs.get(&image.blob).ok()) {
                self.encoder.image(&image.media_type, &bytes);
                sent = true;
            } else {
                self.encoder.text("[An image was left out here, because its file is gone.]");
            }
        }
        sent
    }

    fn note(&mut self, sources: &Sources) {
        self.files.extend(sources.files.iter().cloned());
        self.secrets.extend(sources.secrets.iter().cloned());
    }
}

/// Nine hex digits are a shape that all endpoints take.
fn short_id(call: &Call, seq: u64, position: usize) -> String {
    hex::encode(Sha256::digest(format!("{seq} {position} {}", call.id)))[..9].to_owned()
}

fn has_reasoning(reply: &Reply) -> bool {
    let in_fields = !reply.extra.is_empty() || reply.calls.iter().any(|call| !call.extra.is_empty());
    in_fields || reply.reasoning_field.is_some() || reply.items.iter().any(request::is_opaque)
}
