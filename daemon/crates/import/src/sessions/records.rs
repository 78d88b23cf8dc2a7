//! Turns a transcript into the records of a session. Every call gets a result and every turn an end, so nothing in them
//! is left to run. They name no provider, no usage and no signed reasoning.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use session_store::record::{
    Body, Call, Compaction, ContextUse, Mode, Prompt, Record, Reply, ToolResult, ToolStatus, TurnEnd, TurnError,
    TurnStatus,
};

use super::transcript::{self, Entry, Kind, MOST_BYTES, Outcome, Transcript, add_paragraph};
use super::{invalid, tools};

/// The id of each copied message and call begins so, also in a fork.
pub const ID_PREFIX: &str = "imported-";
const BYTES_PER_TOKEN: usize = 4;
const NO_RESULT: &str = "No result was recorded. The call may or may not have taken effect.";

pub struct Conversation {
    pub cwd: PathBuf,
    pub title: Option<String>,
    /// There is at least one. Their seqs begin at [`Self::FIRST_SEQ`].
    pub records: Vec<Record>,
    /// In base64, each with the index of its prompt or result among the records.
    pub images: Vec<(usize, String)>,
    /// What it lacks of the original, in sentences.
    pub losses: Vec<String>,
}

impl Conversation {
    /// The records before it are the session's own.
    pub const FIRST_SEQ: u64 = 3;
}

#[derive(Default)]
struct Writer {
    cwd: PathBuf,
    records: Vec<Record>,
    images: Vec<(usize, String)>,
    unplaced_images: BTreeMap<usize, String>,
    images_left_out: usize,
    time: u64,
    turn: Turn,
    /// For each entry so far, the seq at which its records begin and the bytes of the entries before it.
    starts: Vec<(u64, usize)>,
    bytes: usize,
    /// The bytes that the latest summary has saved.
    saved: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Turn {
    #[default]
    Closed,
    OwesReply,
    Answered,
}

impl Transcript {
    /// `used` stands in for the times of a transcript that has none.
    pub fn finish(self, used: u64) -> io::Result<Option<Conversation>> {
        if !self.entries.iter().any(|entry| matches!(entry.kind, Kind::Prompt { .. } | Kind::Reply(_))) {
            return match (self.lost, self.dropped) {
                (0, 0) => Ok(None),
                (0, _) => Err(invalid(format!("its last message is larger than {} MiB", MOST_BYTES >> 20))),
                _ => Err(invalid("it is damaged")),
            };
        }
        let cwd = PathBuf::from(self.cwd);
        if !cwd.is_absolute() {
            return Err(invalid("it names no folder on this computer"));
        }
        let time = self.entries.iter().map(|entry| entry.time).find(|time| *time > 0).unwrap_or(used);
        let mut writer = Writer { cwd, time, unplaced_images: self.images, ..Writer::default() };
        // Some endpoints take no conversation that the model begins.
        if self.dropped > 0 || self.entries.front().is_some_and(|first| !matches!(first.kind, Kind::Prompt { .. })) {
            writer.push(Body::Note { text: "The record of this conversation begins here.".into() });
        }
        for entry in self.entries {
            writer.entry(entry, self.dropped);
        }
        writer.close(if writer.turn == Turn::Answered { TurnStatus::Completed } else { TurnStatus::Interrupted }, None);
        let counted = |count: usize, one: &str, many: &str| match count {
            0 => None,
            1 => Some(format!("1 {one} is left out.")),
            _ => Some(format!("{count} {many} are left out.")),
        };
        let losses = [
            self.lacks_start.then(|| "Its start is left out, as the file that held it is gone.".into()),
            (self.dropped > 0).then(|| format!("Only its last {} MiB are kept.", MOST_BYTES >> 20)),
            counted(self.lost, "damaged or oversized record", "damaged or oversized records"),
            counted(writer.images_left_out, "older image", "older images"),
        ];
        Ok(Some(Conversation {
            cwd: writer.cwd,
            title: Some(self.title).filter(|title| !title.trim().is_empty()),
            records: writer.records,
            images: writer.images,
            losses: losses.into_iter().flatten().collect(),
        }))
    }
}

impl Writer {
    fn entry(&mut self, Entry { time, kind, bytes }: Entry, dropped: usize) {
        if matches!(kind, Kind::Prompt { .. }) && self.turn == Turn::Answered {
            self.close(TurnStatus::Completed, None);
        }
        self.time = self.time.max(time);
        self.starts.push((self.next_seq(), self.bytes));
        match kind {
            Kind::Prompt { mut typed, mut sent, images } => {
                self.open();
                if let Some(note) = self.place_images(images) {
                    sent.iter_mut().chain([&mut typed]).for_each(|text| add_paragraph(text, note));
                }
                let id = format!("{ID_PREFIX}{}", self.next_seq());
                self.push(Body::User(Prompt { id, text: typed, expanded: sent, ..Prompt::default() }));
            }
            Kind::Note(text) => self.push(Body::Note { text }),
            Kind::Reply(reply) => self.reply(reply),
            Kind::Summary { text, keep_from } => self.summary(text, keep_from.saturating_sub(dropped)),
            Kind::End { status, error } => {
                let error = (!error.is_empty()).then(|| TurnError { code: "provider".into(), message: error });
                self.close(status, error);
            }
        }
        self.bytes += bytes;
    }

    fn reply(&mut self, transcript::Reply { text, reasoning, calls }: transcript::Reply) {
        if text.is_empty() && reasoning.is_empty() && calls.is_empty() {
            return;
        }
        self.open();
        if calls.is_empty() {
            self.turn = Turn::Answered;
        }
        let seq = self.next_seq();
        let began = self.time;
        let mut reply = Reply { text, reasoning, ..Reply::default() };
        let mut results = Vec::new();
        for (position, transcript::Call { name, arguments, expected, outcome, .. }) in calls.into_iter().enumerate() {
            let id = format!("{ID_PREFIX}{seq}-{position}");
            let (time, Outcome { status, output, view, images }) =
                outcome.unwrap_or_else(|| (began, Outcome::new(ToolStatus::Interrupted, NO_RESULT)));
            let mut result =
                ToolResult { call: id.clone(), name: name.clone(), status, output, view, ..ToolResult::default() };
            if status == ToolStatus::Ok {
                result.view = result.view.or(expected);
                let files = tools::files(&name, &arguments, result.view.as_ref());
                result.sources.files = files.iter().map(|file| self.cwd.join(file)).collect();
            }
            reply.calls.push(Call { id, name, arguments, ..Call::default() });
            results.push((time, images, result));
        }
        self.push(Body::Assistant(reply));
        for (time, images, mut result) in results {
            self.time = self.time.max(time);
            add_paragraph(&mut result.output, self.place_images(images).unwrap_or_default());
            self.push(Body::ToolFinished(result));
        }
    }

    fn summary(&mut self, text: String, first_kept: usize) {
        let (keep_from, replaced) = self.starts.get(first_kept).copied().unwrap_or((self.next_seq(), self.bytes));
        let tokens = |bytes: usize| (bytes / BYTES_PER_TOKEN) as u64;
        let tokens_before = tokens(self.bytes - self.saved);
        self.saved = replaced;
        let context = ContextUse { tokens: tokens(self.bytes - replaced + text.len()), window: 0, guessed: true };
        self.push(Body::Compacted(Compaction {
            summary: Some(text),
            keep_from,
            clear_before: 0,
            tokens_before,
            context,
        }));
    }

    /// Gives images to the next record, and a note for it if some were not kept.
    fn place_images(&mut self, numbers: Range<usize>) -> Option<&'static str> {
        let before = self.images_left_out;
        for number in numbers {
            match self.unplaced_images.remove(&number) {
                Some(image) => self.images.push((self.records.len(), image)),
                None => self.images_left_out += 1,
            }
        }
        (self.images_left_out > before).then_some("[An image was left out here.]")
    }

    fn open(&mut self) {
        if std::mem::replace(&mut self.turn, Turn::OwesReply) == Turn::Closed {
            self.push(Body::TurnStarted { profile: String::new(), model: String::new(), mode: Mode::default() });
        }
    }

    fn close(&mut self, status: TurnStatus, error: Option<TurnError>) {
        if std::mem::take(&mut self.turn) != Turn::Closed {
            self.push(Body::TurnEnded(TurnEnd { status, error, ..TurnEnd::default() }));
        }
    }

    fn next_seq(&self) -> u64 {
        Conversation::FIRST_SEQ + self.records.len() as u64
    }

    fn push(&mut self, body: Body) {
        self.records.push(Record { seq: self.next_seq(), time: self.time, body });
    }
}
