//! Gets the answer to a question about a conversation. The request is made as a turn's is, with the same tools and
//! effort, since an endpoint finds its cached prefix only then. No call of the model's is ever run.

use harness_api::{ErrorCode, Failure};
use model_wire::{Piece, leaked};
use parking_lot::Mutex;
use session_store::record::{Body, Reply};

use super::completion::{RequestError, RequestOptions};
use super::{Model, Progress};
use crate::model::context::Conversation;

const PURPOSE: &str = "side_question";
const MOST_BYTES: usize = 256 << 10;
const NO_TOOLS: &str = "No tool can be used for a side question. Answer in words, from what you know so far.";

impl Model {
    /// The conversation must be a copy that ends with the question. A model that calls a tool or says nothing is told so,
    /// and asked once more. `so_far` follows what it writes. Dropping the future cancels the request.
    pub async fn side_answer(
        &self,
        conversation: &mut Conversation,
        so_far: &Mutex<String>,
    ) -> Result<Reply, RequestError> {
        let mut reply = self.side_reply(conversation, so_far).await?;
        if !reply.calls.is_empty() || reply.text.trim().is_empty() {
            let calls = reply.calls.clone();
            conversation.append(Body::Assistant(reply));
            match calls.is_empty() {
                true => conversation.append(Body::Note { text: NO_TOOLS.into() }),
                false => conversation.close_calls(&calls, NO_TOOLS),
            }
            reply = self.side_reply(conversation, so_far).await?;
        }
        if !reply.calls.is_empty() {
            let message =
                "The model wants a tool for this, and a side question runs none. Send it as a message instead.";
            return Err(Failure::new(ErrorCode::Provider, message).into());
        }
        if reply.text.trim().is_empty() {
            return Err(Failure::new(ErrorCode::Provider, "The model gave no answer. Try again, or reword it.").into());
        }
        Ok(reply)
    }

    async fn side_reply(&self, conversation: &mut Conversation, so_far: &Mutex<String>) -> Result<Reply, RequestError> {
        let options = RequestOptions { purpose: PURPOSE, is_turn: true, retries_once: true, most_bytes: MOST_BYTES };
        let mut follow = |progress: Progress<'_>| match progress {
            Progress::Started => so_far.lock().clear(),
            Progress::Piece(Piece::Text(text)) => so_far.lock().push_str(text),
            _ => {}
        };
        let mut answer = self.complete(options, conversation, &mut follow).await?;
        leaked::separate_reasoning(&mut answer.reply);
        answer.reply.cut |= answer.reply.filtered.is_some();
        let reply = self.stored(answer, conversation);
        self.spend(PURPOSE, reply.usage);
        Ok(reply)
    }
}
