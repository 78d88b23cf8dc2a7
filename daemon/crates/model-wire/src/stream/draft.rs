//! A reply while it arrives, in whichever format: what is held of it, what is shown, and its limits.

use serde_json::Value;

use super::frames::Frame;
use super::{Format, Keep, MAX_CALLS, MAX_PARTS, MAX_REPLY_BYTES, Show, StreamError};
use crate::json::is_set;
use crate::{CallPiece, Piece, Reply};

#[derive(Default)]
pub struct Draft {
    pub reply: Reply,
    /// Whether any event was one of the format's own.
    pub has_begun: bool,
    /// In lower case. It is set once the model has stopped.
    pub stop_reason: Option<String>,
    pub bytes: usize,
    pub calls: usize,
    pub parts: usize,
    /// Whether the latest part is one that an endpoint may hold back while the model writes it.
    pub may_pause: bool,
    /// The start of the first payload that was not of the format.
    pub stray: Option<String>,
    pub done: bool,
    pub response_id: Option<String>,
    pub keep: Keep,
    /// The length of the text, kept or not.
    pub text_bytes: usize,
    /// The part of `bytes` that is not held.
    pub passed: usize,
    /// For each call that was shown, the length of its arguments so far.
    shown_calls: Vec<usize>,
    /// Whether more reasoning would run on from the last.
    is_mid_thought: bool,
}

impl Draft {
    pub fn keeping(keep: Keep) -> Self {
        Self { keep, ..Self::default() }
    }

    pub(super) fn frame(
        &mut self,
        frame: Frame,
        format: &mut dyn Format,
        show: &mut Show<'_>,
    ) -> Result<(), StreamError> {
        let payload = match frame {
            Frame::Payload(payload) if !self.done => payload,
            _ => {
                self.done = true;
                return Ok(());
            }
        };
        if is_set(&payload["error"]) || payload["object"] == "error" || payload["type"] == "error" {
            super::usage::note(&mut self.reply.usage, &payload["usage"]);
            return Err(StreamError::Refused(payload));
        }
        format.event(&payload, self, show)?;
        if self.bytes.saturating_sub(self.passed) > MAX_REPLY_BYTES || self.calls > MAX_CALLS || self.parts > MAX_PARTS
        {
            self.done = false;
            return Err(StreamError::TooLarge);
        }
        Ok(())
    }

    pub fn add(&mut self, piece: Piece<'_>, show: &mut Show<'_>) {
        let (text, held) = match piece {
            Piece::Text(text) if !text.is_empty() => {
                self.text_bytes += text.len();
                (text, (self.keep == Keep::All).then_some(&mut self.reply.text))
            }
            Piece::Reasoning(text) if !text.is_empty() => {
                self.is_mid_thought = !(text.ends_with("\n\n") || text == "\n" && self.reply.reasoning.ends_with('\n'));
                (text, (self.keep != Keep::Outcome).then_some(&mut self.reply.reasoning))
            }
            _ => return,
        };
        match held {
            Some(held) => *held += text,
            None => self.passed += text.len(),
        }
        show(piece);
    }

    pub fn begin_declining(&mut self, show: &mut Show<'_>) {
        if self.reply.declines_from.is_none() {
            self.reply.declines_from = Some(self.text_bytes);
            show(Piece::Declining);
        }
    }

    /// Sets the next thought off from the one before.
    pub fn begin_thought(&mut self, show: &mut Show<'_>) {
        if self.is_mid_thought {
            self.add(Piece::Reasoning("\n\n"), show);
        }
    }

    /// Gives the call's number, unless calls are kept and so not shown.
    pub fn show_call(&mut self, id: Option<&str>, name: &str, show: &mut Show<'_>) -> Option<usize> {
        let call = Some(self.shown_calls.len()).filter(|_| self.keep != Keep::All)?;
        self.shown_calls.push(0);
        show(Piece::Call(call, CallPiece::Start { id, name }));
        Some(call)
    }

    pub fn show_arguments(&mut self, call: usize, more: &str, show: &mut Show<'_>) {
        if !more.is_empty() {
            self.shown_calls[call] += more.len();
            self.passed += more.len();
            show(Piece::Call(call, CallPiece::Arguments(more)));
        }
    }

    /// Shows what is still missing of a call's `whole` arguments. Without any, they are an empty object.
    pub fn end_call(&mut self, call: usize, whole: &str, show: &mut Show<'_>) {
        let shown = self.shown_calls[call];
        let missing = if shown == 0 && whole.trim().is_empty() { "{}" } else { whole.get(shown..).unwrap_or_default() };
        self.show_arguments(call, missing, show);
    }

    pub fn pass_over(&mut self, payload: &Value) {
        if !self.has_begun && self.stray.is_none() {
            self.stray = Some(payload.to_string());
        }
    }
}
