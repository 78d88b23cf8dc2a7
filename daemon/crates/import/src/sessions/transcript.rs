//! A conversation in no agent's format, which the readers fill in the order in which things happened. It has a bound on
//! its size: when it is full, its oldest entries go.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use serde_json::Value;
use session_store::record::{ToolStatus, TurnStatus, View};

use super::tools;

pub const MOST_BYTES: usize = 32 << 20;
/// No request carries more.
const MOST_IMAGES: usize = 20;
/// What an entry or a call takes beside its texts.
const FRAME_BYTES: usize = 500;
/// Of each end of a result. It is more than a session stores, so that the last cut is made after masking.
const OUTPUT_END_BYTES: usize = 64 << 10;
/// How many entries can come between a call and its result.
const RESULT_REACH: usize = 200;

#[derive(Default)]
pub struct Transcript {
    pub cwd: String,
    pub title: String,
    /// How many of the source's records could not be read.
    pub lost: usize,
    /// Whether it goes on from a file that is missing.
    pub lacks_start: bool,
    /// The time of what is added next.
    pub(super) now: u64,
    pub(super) entries: VecDeque<Entry>,
    /// How many entries have gone to make room.
    pub(super) dropped: usize,
    /// The latest images in base64, by their numbers.
    pub(super) images: BTreeMap<usize, String>,
    images_seen: usize,
    bytes: usize,
    /// Whether the last entry is a reply that more can be added to.
    is_replying: bool,
}

pub struct Entry {
    pub time: u64,
    pub kind: Kind,
    pub bytes: usize,
}

pub enum Kind {
    Prompt {
        typed: String,
        /// What the model got, if that was more.
        sent: Option<String>,
        images: Range<usize>,
    },
    /// The agent's own words to its model.
    Note(String),
    Reply(Reply),
    /// It stands in for the entries before the place `keep_from`.
    Summary {
        text: String,
        keep_from: usize,
    },
    End {
        status: TurnStatus,
        error: String,
    },
}

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
}

pub struct Call {
    id: String,
    pub name: String,
    pub arguments: String,
    /// What the arguments alone say of the outcome, should the call succeed.
    pub expected: Option<View>,
    /// With its time.
    pub outcome: Option<(u64, Outcome)>,
}

#[derive(Default)]
pub struct Outcome {
    pub status: ToolStatus,
    pub output: String,
    pub view: Option<View>,
    pub images: Range<usize>,
}

impl Outcome {
    pub fn new(status: ToolStatus, output: impl Into<String>) -> Self {
        Self { status, output: output.into(), ..Self::default() }
    }

    /// That of a command which has ended with this code. It gets no view, which would have to say whether the command
    /// ran in a sandbox.
    pub fn exited(code: i64, output: &str) -> Self {
        if code == 0 {
            return Self::new(ToolStatus::Ok, output);
        }
        Self::new(ToolStatus::Error, format!("{}\nExit code {code}.", output.trim_end()).trim_start())
    }

    /// Shortens it, and gives its size.
    fn fit(&mut self) -> usize {
        if self.output.len() > 3 * OUTPUT_END_BYTES {
            let end = (&*self.output, OUTPUT_END_BYTES);
            self.output = base::text::elide(end, end, |_, _| "…".into());
        }
        self.output.len() + self.view.as_ref().map_or(0, tools::size)
    }
}

impl Transcript {
    /// Time never runs backwards, and 0 leaves it as it is.
    pub fn advance(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    /// Where the next entry will be. It begins a new reply.
    pub fn place(&mut self) -> usize {
        self.is_replying = false;
        self.dropped + self.entries.len()
    }

    /// Keeps images that are in base64 or in `data:` URLs, and gives their numbers.
    pub fn keep_images<'a>(&mut self, images: impl IntoIterator<Item = &'a str>) -> Range<usize> {
        let first = self.images_seen;
        for image in images {
            let data = image.split_once(";base64,").map_or(image, |(_, data)| data);
            self.images.insert(self.images_seen, data.into());
            self.images_seen += 1;
            while self.images.len() > MOST_IMAGES || self.images.values().map(String::len).sum::<usize>() > MOST_BYTES {
                self.images.pop_first();
            }
        }
        first..self.images_seen
    }

    pub fn prompt(&mut self, typed: &str, sent: &str, images: Range<usize>) {
        if typed.trim().is_empty() && images.is_empty() {
            return self.note(sent);
        }
        let sent = (sent.trim() != typed.trim()).then(|| sent.to_owned());
        let bytes = typed.len() + sent.as_ref().map_or(0, String::len);
        self.push(Kind::Prompt { typed: typed.into(), sent, images }, bytes);
    }

    /// Adds what the model got along with the latest prompt, such as a file that it names.
    pub fn attach(&mut self, text: &str) {
        let Some(Entry { kind: Kind::Prompt { typed, sent, .. }, .. }) = self.entries.back_mut() else {
            return self.note(text);
        };
        add_paragraph(sent.get_or_insert_with(|| typed.clone()), text);
        self.grow(self.entries.len() - 1, text.len());
    }

    /// A command that the person ran themselves.
    pub fn own_command(&mut self, command: &str, output: &str) {
        let sent = format!("I ran this command:\n{command}\n\nIt printed:\n{output}");
        self.prompt(&format!("!{command}"), &sent, 0..0);
        self.end(TurnStatus::Completed, "");
    }

    pub fn note(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.push(Kind::Note(text.into()), text.len());
        }
    }

    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.reply(text.len(), |reply| add_paragraph(&mut reply.text, text));
        }
    }

    pub fn think(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.reply(text.len(), |reply| add_paragraph(&mut reply.reasoning, text));
        }
    }

    /// A call whose result comes later, if at all.
    pub fn call(&mut self, id: &str, name: &str, input: &Value) {
        let tools::Mapped { name, arguments, expected } = tools::map(name, input);
        let bytes = FRAME_BYTES + name.len() + arguments.len() + expected.as_ref().map_or(0, tools::size);
        self.reply(bytes, |reply| reply.calls.push(Call { id: id.into(), name, arguments, expected, outcome: None }));
    }

    /// A call together with its result. The reply can go on after it.
    pub fn ran(&mut self, name: &str, input: &Value, outcome: Outcome) {
        const ID: &str = "\0";
        self.call(ID, name, input);
        let is_replying = self.is_replying;
        self.result(ID, outcome);
        self.is_replying = is_replying;
    }

    /// It is passed over if no call waits for it.
    pub fn result(&mut self, id: &str, mut outcome: Outcome) {
        let now = self.now;
        let Some((index, call)) = self.open_call(id) else { return };
        let bytes = outcome.fit();
        call.outcome = Some((now, outcome));
        self.is_replying = false;
        self.grow(index, bytes);
    }

    /// Takes out a call that has no result.
    pub fn withdraw(&mut self, id: &str) {
        let Some((index, _)) = self.open_call(id) else { return };
        if let Kind::Reply(reply) = &mut self.entries[index].kind {
            reply.calls.retain(|call| call.id != id || call.outcome.is_some());
        }
        self.is_replying = false;
    }

    /// The call with this id that waits for its result, and the index of its entry.
    pub fn open_call(&mut self, id: &str) -> Option<(usize, &mut Call)> {
        self.latest_call(|call| call.id == id && call.outcome.is_none())
    }

    /// Gives a call another output than it first had.
    pub fn revise(&mut self, id: &str, output: &str) {
        let Some((index, Call { outcome: Some((_, outcome)), .. })) = self.latest_call(|call| call.id == id) else {
            return;
        };
        outcome.output = output.into();
        let bytes = outcome.fit();
        self.grow(index, bytes);
    }

    fn latest_call(&mut self, is_meant: impl Fn(&Call) -> bool) -> Option<(usize, &mut Call)> {
        self.entries.iter_mut().enumerate().rev().take(RESULT_REACH).find_map(|(index, entry)| {
            let Kind::Reply(reply) = &mut entry.kind else { return None };
            reply.calls.iter_mut().find(|call| is_meant(call)).map(|call| (index, call))
        })
    }

    /// Without a place to keep from, it stands in for all before it.
    pub fn summary(&mut self, text: &str, keep_from: Option<usize>) {
        if text.trim().is_empty() {
            return;
        }
        // The summary may also have been stored as the reply that it was.
        let is_same = |entry: &mut Entry| matches!(&entry.kind, Kind::Reply(reply) if reply.calls.is_empty() && text.trim_end().ends_with(reply.text.trim()));
        self.bytes -= self.entries.pop_back_if(is_same).map_or(0, |entry| entry.bytes);
        let keep_from = keep_from.unwrap_or(usize::MAX).min(self.place());
        self.push(Kind::Summary { text: text.into(), keep_from }, text.len());
    }

    pub fn end(&mut self, status: TurnStatus, error: &str) {
        self.push(Kind::End { status, error: error.into() }, error.len());
    }

    /// Takes back the latest prompts, with all that followed them.
    pub fn take_back(&mut self, mut prompts: u64) {
        self.is_replying = false;
        while let Some(entry) = self.entries.pop_back_if(|_| prompts > 0) {
            self.bytes -= entry.bytes;
            prompts -= u64::from(matches!(entry.kind, Kind::Prompt { .. }));
        }
    }

    fn reply(&mut self, bytes: usize, add: impl FnOnce(&mut Reply)) {
        if !self.is_replying {
            self.push(Kind::Reply(Reply::default()), 0);
            self.is_replying = true;
        }
        if let Some(Entry { kind: Kind::Reply(reply), .. }) = self.entries.back_mut() {
            add(reply);
            self.grow(self.entries.len() - 1, bytes);
        }
    }

    fn push(&mut self, kind: Kind, bytes: usize) {
        self.is_replying = false;
        self.entries.push_back(Entry { time: self.now, kind, bytes: 0 });
        self.grow(self.entries.len() - 1, FRAME_BYTES + bytes);
    }

    fn grow(&mut self, index: usize, bytes: usize) {
        self.entries[index].bytes += bytes;
        self.bytes += bytes;
        while let Some(oldest) = self.entries.pop_front_if(|_| self.bytes > MOST_BYTES) {
            self.bytes -= oldest.bytes;
            self.dropped += 1;
        }
        self.is_replying &= !self.entries.is_empty();
    }
}

pub fn add_paragraph(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(more);
}
