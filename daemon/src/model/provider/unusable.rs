//! Replies that ended as they should and still are no answer: what to tell the model of each, and the person.

use harness_api::{ErrorCode, Failure};
use model_wire::{Reply, leaked};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unusable {
    Empty,
    OnlyReasoning,
    /// It holds the markup of a call, which cannot be run.
    Garbled,
}

impl Unusable {
    /// Recovers the calls that the reply has in its text, and says what is then still wrong with it.
    pub(super) fn of_mended(reply: &mut Reply, tools: &[Value]) -> Option<Self> {
        if leaked::recover(reply, tools).is_err() {
            return Some(Self::Garbled);
        }
        let is_silent = reply.text.trim().is_empty() && reply.calls.is_empty() && !reply.cut;
        is_silent.then(|| if reply.reasoning.trim().is_empty() { Self::Empty } else { Self::OnlyReasoning })
    }

    /// The same request would often get the same reply, so the next one ends with this.
    pub fn note(self) -> &'static str {
        match self {
            Self::Empty | Self::OnlyReasoning => {
                "Your last reply had no text and no tool call. Go on with the task, or give your answer if it is done."
            }
            Self::Garbled => {
                "Your last reply had a tool call's markup in its text, so nothing was run and the reply was dropped. \
                 Make the call as a real tool call, with no text before it. If you only meant to show the markup, \
                 put it in a code fence."
            }
        }
    }

    pub fn cause(self, model: &str) -> String {
        match self {
            Self::Empty => format!("{model} ended its reply without saying anything."),
            Self::OnlyReasoning => format!("{model} ended its reply after its reasoning, without saying anything."),
            Self::Garbled => format!("{model} wrote a tool call as text, in a form that cannot be run."),
        }
    }

    pub fn failure(self, model: &str, attempts: u32) -> Failure {
        let next = match self {
            Self::Empty => "Nothing is lost: continue the session to try again, or choose another model.",
            Self::OnlyReasoning | Self::Garbled => {
                "Check that the server's chat template and its parsers fit the model, or choose another model."
            }
        };
        Failure::new(ErrorCode::Provider, format!("{} It was asked {attempts} times. {next}", self.cause(model)))
    }
}
