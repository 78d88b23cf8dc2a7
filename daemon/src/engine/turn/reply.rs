//! Gets one reply from the model into the log, first making room for it if the window is short.

use harness_api::{ErrorCode, EventBody, Failure};
use session_store::record::Body;

use super::step::Step;
use crate::model::context::{self, Conversation, Reason};
use crate::model::provider::Progress;

/// How often one request may be refused as too long and compacted.
const OVERFLOWS: u32 = 3;

impl Step<'_> {
    pub async fn reply(&self, conversation: &mut Conversation) -> Result<(), Failure> {
        let session = self.turn.session;
        self.orient().await?;
        self.give_instructions().await?;
        session.catch_up(conversation);
        if context::must_compact(conversation, self.model.window().await) {
            self.compact(conversation, Reason::Full).await?;
        }
        let mut overflows = 0;
        let reply = loop {
            match self.model.reply(conversation, &mut |progress| self.show(progress)).await {
                Err(failure) if failure.code == ErrorCode::ContextOverflow && overflows < OVERFLOWS => {
                    overflows += 1;
                    if !self.compact(conversation, Reason::Overflow).await? {
                        return Err(failure);
                    }
                }
                answered => break answered?,
            }
        };
        session.record(Body::Assistant(reply))?;
        self.title_if_due()
    }

    /// Says whether there was anything to shorten.
    pub async fn compact(&self, conversation: &mut Conversation, reason: Reason) -> Result<bool, Failure> {
        let session = self.turn.session;
        session.catch_up(conversation);
        session.emit(EventBody::Compacting);
        let asked = matches!(reason, Reason::Asked);
        let Some(compaction) = context::compact(&self.model, conversation, reason).await? else {
            if asked {
                session.record(Body::Warning { text: "The conversation is too short to compact.".into() })?;
            }
            return Ok(false);
        };
        session.record(Body::Compacted(compaction))?;
        self.orient().await?;
        session.catch_up(conversation);
        Ok(true)
    }

    fn show(&self, progress: Progress<'_>) {
        let session = self.turn.session;
        session.emit(match progress {
            Progress::Started => EventBody::ReplyStarted { reply: format!("{:016x}", fastrand::u64(..)) },
            Progress::Text(text) => EventBody::TextDelta { text: text.into() },
            Progress::Reasoning(text) => EventBody::ReasoningDelta { text: text.into() },
            Progress::Drafting(name) => EventBody::CallDrafting { name: name.into() },
            Progress::Retrying { attempt, max_attempts, delay, reason } => {
                let delay_ms = delay.as_millis().try_into().unwrap_or(u64::MAX);
                EventBody::Retrying { attempt, max_attempts, delay_ms, reason: reason.to_string() }
            }
            Progress::Warning(text) => {
                if let Err(failure) = session.record(Body::Warning { text }) {
                    tracing::warn!(session = %session.id, %failure, "a warning is not recorded");
                }
                return;
            }
        });
    }
}
