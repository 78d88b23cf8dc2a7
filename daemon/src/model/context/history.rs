//! The fold of a log into what the model knows. It takes records in any order and keeps only what can be sent: a result
//! lives with its call, and an empty reply is nothing.

use std::collections::HashSet;
use std::path::PathBuf;

use session_store::record::{Body, Compaction, Image, Record, Reply, Snapshot, Sources, ToolResult, ToolStatus};

use super::estimate::{Correction, Size};
use super::retained::{Retained, decision};
use super::skills::Skills;

const MOST_RESTORED_NAMED: usize = 30;
const CLEARED: &str = "[This result was removed to save room. Repeat the call if you still need it.]";
const STOPPED: &str = "[Your reply was stopped there, before its end.]";
/// A result this short is not worth replacing.
const SHORT_RESULT: usize = 2 * CLEARED.len();

#[derive(Clone, Default)]
pub struct History {
    pub snapshot: Option<Snapshot>,
    pub entries: Vec<Entry>,
    /// Images before this seq are sent as a note.
    pub images_from: u64,
    /// The reasoning of replies before this seq was refused, and is not sent back.
    pub reasoning_from: u64,
    /// Replies before this seq followed another beginning than they do now.
    pub prefix_from: u64,
    pub last_seq: u64,
    pub correction: Correction,
    pub retained: Retained,
    /// The size right after the last compaction.
    pub compacted_to: u64,
    snapshot_size: Size,
    entries_size: Size,
    wire_ids: HashSet<String>,
}

#[derive(Clone)]
pub struct Entry {
    pub seq: u64,
    pub size: Size,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    Message(Message),
    Step(Step),
}

/// Something that goes to the model in the user's role.
#[derive(Clone)]
pub struct Message {
    pub author: Author,
    pub text: String,
    pub images: Vec<Image>,
    pub sources: Sources,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Horon,
    /// Stands in for what a compaction dropped.
    Summary,
}

/// A reply, and a place for each of its calls' results.
#[derive(Clone)]
pub struct Step {
    /// A call keeps its `wire_id` only if no earlier one had the same.
    pub reply: Box<Reply>,
    pub results: Vec<Option<CallResult>>,
}

#[derive(Clone, Default)]
pub struct CallResult {
    /// What the person decided in this call, which is kept as their messages are.
    pub decision: Option<String>,
    pub seq: u64,
    pub failed: bool,
    pub text: String,
    pub images: Vec<Image>,
    pub sources: Sources,
}

/// Which entries a record has added or altered.
pub enum Altered {
    None,
    From(usize),
    All,
}

impl History {
    pub fn apply(&mut self, record: &Record) -> Altered {
        self.last_seq = self.last_seq.max(record.seq);
        match &record.body {
            Body::Snapshot(snapshot) => self.set_snapshot(record.seq, snapshot),
            Body::User(prompt) => {
                let text = prompt.sent().to_owned();
                let images = prompt.images.clone();
                let sources = prompt.sources.clone();
                let altered = self.add_message(record.seq, Message { author: Author::Person, text, images, sources });
                self.fit_images(&prompt.images, altered)
            }
            Body::Note { text } => self.add_message(record.seq, Message::note(text.clone())),
            Body::HookRan(run) if !run.withholds.is_empty() => {
                self.entries.retain(|entry| !run.withholds.contains(&entry.seq));
                self.recount();
                Altered::All
            }
            Body::HookRan(run) if let Some(text) = run.message() => {
                self.add_message(record.seq, Message { sources: run.sources.clone(), ..Message::note(text.into()) })
            }
            Body::Overview { text, sources } => {
                self.add_message(record.seq, Message { sources: sources.clone(), ..Message::note(text.clone()) });
                // The task is best read last. Entries stay in the order of their seqs.
                if let Some(first) = self.entries.first().map(|entry| entry.seq) {
                    self.entries.rotate_right(1);
                    self.entries[0].seq = first;
                }
                Altered::All
            }
            Body::Instructions { text, sources, .. } => {
                self.add_message(record.seq, Message { sources: sources.clone(), ..Message::note(text.clone()) })
            }
            Body::WorkerEdited { path, .. } => {
                self.retained.note_change(path);
                Altered::None
            }
            Body::Restored { paths, .. } if paths.is_empty() => Altered::None,
            Body::Restored { paths, redo } => self.add_message(record.seq, Message::note(restored(paths, *redo))),
            Body::Assistant(reply) if reply.stopped && !reply.text.trim().is_empty() => {
                let change = self.reply(record.seq, reply);
                self.add_message(record.seq, Message::note(STOPPED.into()));
                change
            }
            Body::Assistant(reply) => self.reply(record.seq, reply),
            Body::ToolFinished(result) => {
                let altered = self.result(record.seq, result);
                self.fit_images(&result.images, altered)
            }
            Body::Compacted(compaction) => {
                self.compact(compaction);
                self.prefix_from = record.seq;
                Altered::All
            }
            _ => Altered::None,
        }
    }

    pub fn size(&self) -> Size {
        self.snapshot_size + self.entries_size
    }

    pub fn tokens(&self) -> u64 {
        self.correction.real(self.size().total())
    }

    fn recount(&mut self) {
        self.entries_size = self.entries.iter().fold(Size::default(), |sum, entry| sum + entry.size);
    }

    fn set_snapshot(&mut self, seq: u64, snapshot: &Snapshot) -> Altered {
        let tools = serde_json::Value::from(snapshot.tools.clone()).to_string();
        self.snapshot_size = Size::of(&snapshot.system, 0) + Size::of(&tools, 0);
        if self.snapshot.as_ref().is_some_and(|old| old.system != snapshot.system || old.tools != snapshot.tools) {
            self.prefix_from = seq;
        }
        self.snapshot = Some(snapshot.clone());
        Altered::All
    }

    /// Makes room for the images that the latest record has `added`.
    fn fit_images(&mut self, added: &[Image], altered: Altered) -> Altered {
        if added.is_empty() || !super::images::drop_oldest(&mut self.entries) {
            return altered;
        }
        self.entries.iter_mut().for_each(|entry| entry.size = entry.kind.size());
        self.recount();
        self.correction.keep_scale();
        self.prefix_from = self.last_seq;
        Altered::All
    }

    fn add_message(&mut self, seq: u64, message: Message) -> Altered {
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Altered::None;
        }
        self.push(seq, Kind::Message(message))
    }

    fn reply(&mut self, seq: u64, reply: &Reply) -> Altered {
        self.correction.report(self.size(), reply.usage.input_tokens);
        self.reasoning_from = self.reasoning_from.max(reply.reasoning_from.unwrap_or_default());
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            return Altered::None;
        }
        let mut reply = Box::new(reply.clone());
        if reply.reasoning_field.is_none() && reply.items.is_empty() {
            reply.reasoning = String::new();
        }
        for call in &mut reply.calls {
            call.wire_id.take_if(|id| id.is_empty() || !self.wire_ids.insert(id.clone()));
        }
        self.push(seq, Kind::Step(Step { results: vec![None; reply.calls.len()], reply }))
    }

    fn push(&mut self, seq: u64, kind: Kind) -> Altered {
        let entry = Entry::new(seq, kind);
        self.entries_size += entry.size;
        self.entries.push(entry);
        Altered::From(self.entries.len() - 1)
    }

    /// Only the latest reply can still be answered, and each call once.
    fn result(&mut self, seq: u64, result: &ToolResult) -> Altered {
        self.retained.note(result);
        self.retained.skills.note(seq, result);
        let Some(position) = self.entries.iter().rposition(|entry| entry.step().is_some()) else {
            return Altered::None;
        };
        let Entry { size, kind: Kind::Step(step), .. } = &mut self.entries[position] else { return Altered::None };
        let mut places = step.reply.calls.iter().zip(&mut step.results);
        let Some((_, place)) = places.find(|(call, place)| call.id == result.call && place.is_none()) else {
            return Altered::None;
        };
        let kept = CallResult {
            decision: decision(result),
            seq,
            failed: result.status != ToolStatus::Ok,
            text: result.output.clone(),
            images: result.images.clone(),
            sources: result.sources.clone(),
        };
        let added = kept.size();
        *size += added;
        self.entries_size += added;
        *place = Some(kept);
        Altered::From(position)
    }

    pub fn compact(&mut self, compaction: &Compaction) {
        // On a large window an early compaction should shrink things too, but not at the price of a short task.
        // An imported compaction names no window, so it assumes a small one.
        let window = if compaction.context.window == 0 { 32_000 } else { compaction.context.window };
        let room = self.correction.guessed(window.min(compaction.tokens_before.max(16_000)));
        self.retained.skills.fit(room);
        if let Some(summary) = &compaction.summary {
            let dropped = self.entries.iter().take_while(|entry| entry.seq < compaction.keep_from).count();
            let kept_results = self.entries[dropped..].iter().flat_map(Entry::results);
            let results_from = kept_results.map(|result| result.seq).min().unwrap_or(u64::MAX);
            let message = self.retained.restate(self.entries.drain(..dropped), results_from, summary, room);
            self.entries.insert(0, Entry::new(0, Kind::Message(message)));
        }
        for entry in &mut self.entries {
            entry.clear_before(compaction.clear_before, &self.retained.skills);
        }
        self.recount();
        self.correction.keep_scale();
        self.compacted_to = self.tokens();
    }
}

/// Tells the model of an undo or a redo. It may be of the person's own change, so that is not called the model's.
fn restored(paths: &[PathBuf], redo: bool) -> String {
    let (named, rest) = paths.split_at(paths.len().min(MOST_RESTORED_NAMED));
    let named = named.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
    let more = if rest.is_empty() { "" } else { " and more files" };
    let done = if redo { "redid" } else { "undid" };
    format!("The user {done} a change to {named}{more}. Read it again before you rely on it.")
}

impl Message {
    fn note(text: String) -> Self {
        Self { author: Author::Horon, text, images: Vec::new(), sources: Sources::default() }
    }
}

impl Entry {
    fn new(seq: u64, kind: Kind) -> Self {
        Self { seq, size: kind.size(), kind }
    }

    pub fn step(&self) -> Option<&Step> {
        match &self.kind {
            Kind::Step(step) => Some(step),
            Kind::Message(_) => None,
        }
    }

    pub fn results(&self) -> impl Iterator<Item = &CallResult> {
        self.step().into_iter().flat_map(|step| step.results.iter().flatten())
    }

    pub fn has_images(&self, from: u64) -> bool {
        match &self.kind {
            Kind::Message(message) => self.seq >= from && !message.images.is_empty(),
            Kind::Step(_) => self.results().any(|result| result.seq >= from && !result.images.is_empty()),
        }
    }

    fn clear_before(&mut self, seq: u64, skills: &Skills) {
        let Kind::Step(step) = &mut self.kind else { return };
        for result in step.results.iter_mut().flatten().filter(|result| result.seq < seq && result.decision.is_none()) {
            if let Some(skill) = skills.iter().find(|skill| skill.seq == result.seq) {
                result.text.clone_from(&skill.text);
            } else if result.text.len() > SHORT_RESULT || !result.images.is_empty() {
                *result = CallResult {
                    text: CLEARED.into(),
                    seq: result.seq,
                    failed: result.failed,
                    ..CallResult::default()
                };
            }
        }
        self.size = self.kind.size();
    }
}

impl Kind {
    fn size(&self) -> Size {
        match self {
            Self::Message(message) => Size::of(&message.text, message.images.len()),
            Self::Step(step) => {
                step.results.iter().flatten().fold(Size::of_reply(&step.reply), |sum, result| sum + result.size())
            }
        }
    }
}

impl CallResult {
    pub fn size(&self) -> Size {
        Size::of(&self.text, self.images.len())
    }
}
