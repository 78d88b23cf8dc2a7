//! Reads a reply from the bytes of its body. It parses loosely: any field may be missing, null or of a neighbouring
//! type, and an unknown event is passed over. It finishes strictly: a reply that the server did not end is a fault,
//! never an answer.

mod chat;
mod draft;
mod frames;
mod messages;
mod responses;
#[cfg(test)]
mod tests;
mod usage;

use serde_json::Value;

use self::draft::Draft;
use self::frames::Frames;
use crate::{Api, Piece, Reply};

/// Of text, reasoning and calls together.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
pub const MAX_CALLS: usize = 256;
/// Of blocks or items, which may be empty.
const MAX_PARTS: usize = 4096;

pub type Show<'a> = dyn FnMut(Piece<'_>) + 'a;

#[derive(Debug, PartialEq)]
pub enum StreamError {
    /// An error in the body, with its envelope.
    Refused(Value),
    /// The reply is incomplete, for this reason.
    Broken(String),
    /// The body is something else, which starts so.
    NotAReply(String),
    TooLarge,
}

/// How much of a reply a reader holds. One that passes a reply on needs little of it, however long that grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    #[default]
    All,
    /// What must go back with the calls. Text and arguments are only shown, and chat's arguments not even that.
    Reasoning,
    /// Only how the reply ended, and its usage.
    Outcome,
}

pub struct Reader {
    frames: Frames,
    format: Box<dyn Format>,
    draft: Draft,
}

/// What one format makes of its events.
trait Format: Send {
    fn event(&mut self, payload: &Value, draft: &mut Draft, show: &mut Show<'_>) -> Result<(), StreamError>;

    /// Whether `[DONE]` alone makes the reply whole.
    fn is_ended_by_done(&self) -> bool {
        false
    }

    /// Adds to the reply what was held back until its end.
    fn finish(self: Box<Self>, draft: &mut Draft, show: &mut Show<'_>);
}

impl Reader {
    pub fn new(api: Api) -> Self {
        Self::keeping(api, Keep::All)
    }

    pub fn keeping(api: Api, keep: Keep) -> Self {
        let format: Box<dyn Format> = match api {
            Api::Chat => Box::<chat::Chat>::default(),
            Api::Responses => Box::<responses::Responses>::default(),
            Api::Messages => Box::<messages::Messages>::default(),
        };
        Self { frames: Frames::default(), format, draft: Draft::keeping(keep) }
    }

    pub fn push(&mut self, bytes: &[u8], show: &mut Show<'_>) -> Result<(), StreamError> {
        let read = self.frames.push(bytes, &mut |frame| self.draft.frame(frame, &mut *self.format, show));
        if self.draft.done { Ok(()) } else { read }
    }

    /// How much the model has written. Keep-alives do not move it.
    pub fn written(&self) -> usize {
        self.draft.bytes
    }

    /// Whether the endpoint has begun its reply, from when on the request is paid for.
    pub fn has_begun(&self) -> bool {
        self.draft.has_begun
    }

    /// Whether the model has stopped. Usage may still follow.
    pub fn has_stopped(&self) -> bool {
        self.draft.stop_reason.is_some()
    }

    /// Whether a long silence is to be expected, as the model is reasoning unseen or writing a call.
    pub fn may_pause(&self) -> bool {
        self.draft.may_pause
    }

    pub fn is_done(&self) -> bool {
        self.draft.done
    }

    /// In the Responses format, the name by which a later request can go on from this reply.
    pub fn response_id(&self) -> Option<&str> {
        self.draft.response_id.as_deref()
    }

    /// The text, reasoning and usage so far.
    pub fn so_far(&self) -> &Reply {
        &self.draft.reply
    }

    /// Reads what only the body's end completes, as a JSON document, without judging the reply.
    pub fn end(&mut self, show: &mut Show<'_>) -> Result<(), StreamError> {
        if self.draft.done {
            return Ok(());
        }
        std::mem::take(&mut self.frames).finish(&mut |frame| self.draft.frame(frame, &mut *self.format, show))
    }

    /// Call it once the body has ended, cleanly or not.
    pub fn finish(mut self, show: &mut Show<'_>) -> Result<Reply, StreamError> {
        self.end(show)?;
        let Self { format, mut draft, .. } = self;
        if !draft.has_begun {
            return Err(draft.stray.map_or(StreamError::Broken("it was empty".into()), StreamError::NotAReply));
        }
        let implied = (draft.done && format.is_ended_by_done()).then(String::new);
        let reason = draft.stop_reason.take().or(implied).ok_or(StreamError::Broken("it ended early".into()))?;
        let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        if says(&["error", "abort", "insufficient", "malformed", "failed", "cancelled"]) {
            return Err(StreamError::Broken(format!("the server ended it with \"{}\"", reason.replace('_', " "))));
        }
        draft.reply.cut =
            says(&["length", "max_tokens", "max_output_tokens", "window_exceeded", "pause", "incomplete"]);
        if matches!(reason.as_str(), "content_filter" | "safety" | "refusal") {
            draft.reply.filtered.get_or_insert_default();
        }
        format.finish(&mut draft, show);
        Ok(draft.reply)
    }
}
