//! Gets one reply from the model into the log, first making room for it if the window is short.

use harness_api::{ErrorCode, EventBody, Failure};
use model_wire::Piece;
use session_store::record::Body;

use super::step::Step;
use crate::model::context::{self, Conversation, Reason};
use crate::model::provider::{Progress, Replied, Unusable};
use crate::tools::words;

/// How often one request may be refused as too long and compacted.
const MOST_OVERFLOWS: u32 = 3;
/// How often the model is asked for one reply while it gives none that can be used.
const MOST_ATTEMPTS: u32 = 4;

impl Step {
    pub async fn reply(&self, conversation: &mut Conversation) -> Result<(), Failure> {
        if self.turn.stats(|stats| stats.replies == 0)? {
            self.model.recheck_window();
        }
        self.require_price().await?;
        // The system prompt's lists are fitted to the window.
        let mut window = self.model.window().await.tokens;
        self.update_system_prompt()?;
        self.give_overview().await?;
        self.give_instructions()?;
        self.turn.catch_up(conversation)?;
        if let Some(warning) = self.model.window_warning().await.filter(|warning| conversation.first_warning(warning)) {
            self.turn.warn(warning)?;
        }
        if context::must_compact(conversation, window) {
            self.compact(conversation, Reason::Full).await?;
        }
        let mut overflows = 0;
        let mut dropped = Vec::new();
        let mut reply = loop {
            match self.model.reply(conversation, &mut |progress| self.show(progress)).await {
                Err(error) if error.is_too_long && overflows < MOST_OVERFLOWS => {
                    overflows += 1;
                    let is_lowered = std::mem::replace(&mut window, self.model.known_window()) > window;
                    let is_shorter = self.compact(conversation, Reason::Overflow).await?
                        || is_lowered && self.shorten_lists(conversation)?;
                    if !is_shorter {
                        return Err(error.failure);
                    }
                }
                Err(error) => return Err(error.failure),
                // A model that is reminded to check its edits may have nothing to add to its answer.
                Ok(Replied::Unusable(Unusable::Empty | Unusable::OnlyReasoning))
                    if self.turn.stats(|stats| stats.first_answer.is_some())? =>
                {
                    return Ok(());
                }
                Ok(Replied::Unusable(unusable)) => {
                    self.ask_again(unusable, &dropped)?;
                    dropped.push(unusable);
                    self.turn.catch_up(conversation)?;
                }
                Ok(Replied::Usable(reply)) => break *reply,
            }
        };
        reply.calls.iter_mut().for_each(|call| self.toolbox.mend(call));
        self.turn.record(Body::Assistant(reply))?;
        self.title_if_due()
    }

    /// Fits the system prompt to a window that a refusal has named, and says whether that made it shorter.
    fn shorten_lists(&self, conversation: &mut Conversation) -> Result<bool, Failure> {
        let before = conversation.tokens();
        self.snapshot()?;
        self.turn.catch_up(conversation)?;
        Ok(conversation.tokens() < before)
    }

    /// Tells the model, once, what was wrong with its reply. It fails if the model has been asked often enough.
    fn ask_again(&self, unusable: Unusable, earlier: &[Unusable]) -> Result<(), Failure> {
        let attempt = earlier.len() as u32 + 2;
        if attempt > MOST_ATTEMPTS {
            return Err(unusable.failure(self.model.name(), MOST_ATTEMPTS));
        }
        let reason = unusable.cause(self.model.name());
        self.turn.emit(EventBody::Retrying { attempt, max_attempts: MOST_ATTEMPTS, delay_ms: 0, reason });
        if earlier.iter().any(|told| told.note() == unusable.note()) {
            return Ok(());
        }
        self.turn.record(Body::Note { text: unusable.note().into() })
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
        let model = self.model.name();
        let profile = &self.model.profile().name;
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
            Progress::Piece(Piece::Drafting(name)) => {
                EventBody::CallDrafting { name: name.into(), title: words::drafting(name) }
            }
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
