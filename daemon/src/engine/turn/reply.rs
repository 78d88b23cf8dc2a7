//! Gets one reply from the model into the log, first making room for it if the window is short.

use harness_api::{ErrorCode, EventBody, Failure};
use model_wire::Piece;
use session_store::record::Body;

use super::step::Step;
use crate::model::context::{self, Conversation, Reason};
use crate::model::provider::Progress;

/// How often one request may be refused as too long and compacted.
const OVERFLOWS: u32 = 3;

impl Step {
    pub async fn reply(&self, conversation: &mut Conversation) -> Result<(), Failure> {
        self.update_system_prompt()?;
        self.give_instructions()?;
        self.turn.catch_up(conversation)?;
        if self.turn.stats(|stats| stats.replies == 0)? {
            self.model.recheck_window();
        }
        self.require_price().await?;
        if let Some(warning) = self.model.window_warning().await.filter(|warning| conversation.first_warning(warning)) {
            self.turn.warn(warning)?;
        }
        if context::must_compact(conversation, self.model.window().await.tokens) {
            self.compact(conversation, Reason::Full).await?;
        }
        let mut overflows = 0;
        let reply = loop {
            match self.model.reply(conversation, &mut |progress| self.show(progress)).await {
                Err(error) if error.is_too_long && overflows < OVERFLOWS => {
                    overflows += 1;
                    if !self.compact(conversation, Reason::Overflow).await? {
                        return Err(error.failure);
                    }
                }
                answered => break answered?,
            }
        };
        self.turn.record(Body::Assistant(reply))?;
        self.title_if_due()
    }

    /// A limit that cannot be kept must not look as if it were.
    async fn require_price(&self) -> Result<(), Failure> {
        let Some(limit) = self.turn.cost_limit()? else { return Ok(()) };
        // A route has a price, and may yet lead to an account that has none.
        let is_uncounted = self.model.profile().is_router() && self.turn.stats(|stats| !stats.usage.priced)?;
        if is_uncounted {
            let message = format!(
                "The router named no cost for a reply, so the turn cannot be kept to ${limit}. Give each account of the \
                 route its prices in router.toml, or leave out the limit."
            );
            return Err(Failure::new(ErrorCode::CostLimit, message));
        }
        if self.model.has_price().await {
            return Ok(());
        }
        let (model, profile) = (self.model.name(), &self.model.profile().name);
        let message = format!(
            "No price is known for {model}, so the turn cannot be kept to ${limit}. Give its dollars for a million tokens \
             under [providers.{profile}], as in prices = {{ {model:?} = {{ input = 3, cached = 0.3, output = 15 }} }}, or \
             leave out the limit."
        );
        Err(Failure::new(ErrorCode::CostLimit, message))
    }

    fn show(&self, progress: Progress<'_>) {
        self.turn.emit(match progress {
            Progress::Started => EventBody::ReplyStarted { reply: format!("{:016x}", fastrand::u64(..)) },
            Progress::Answering(by) => return self.turn.note_answerer(by),
            Progress::Piece(Piece::Text(text)) => EventBody::TextDelta { text: text.into() },
            Progress::Piece(Piece::Reasoning(text)) => EventBody::ReasoningDelta { text: text.into() },
            Progress::Piece(Piece::Drafting(name)) => EventBody::CallDrafting { name: name.into() },
            Progress::Piece(Piece::Call(..) | Piece::Declining) => return,
            Progress::Retrying { attempt, max_attempts, delay, reason } => {
                let delay_ms = delay.as_millis().try_into().unwrap_or(u64::MAX);
                EventBody::Retrying { attempt, max_attempts, delay_ms, reason: reason.to_string() }
            }
            Progress::Warning(text) => {
                if let Err(failure) = self.turn.warn(text) {
                    tracing::warn!(session = %self.turn.session.id, %failure, "a warning is not recorded");
                }
                return;
            }
        });
    }
}
