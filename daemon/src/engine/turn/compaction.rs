//! Shortens what the model is sent, and asks it for a summary where dropping old tool results is not enough.

use harness_api::{ErrorCode, EventBody, Failure};
use session_store::record::{Body, Compaction};

use super::step::Step;
use crate::model::context::{Conversation, Plan, Reason, SUMMARY_INSTRUCTIONS};
use crate::model::provider::RequestError;

const TRIES: u32 = 3;

impl Step {
    /// Says whether there was anything to shorten.
    pub async fn compact(&self, conversation: &mut Conversation, reason: Reason) -> Result<bool, Failure> {
        self.turn.catch_up(conversation)?;
        self.turn.emit(EventBody::Compacting);
        let window = self.model.window().await;
        let plan = Plan::new(conversation, window.tokens, reason);
        let Some(mut compaction) = self.shortest(&plan, reason).await? else {
            if reason == Reason::Asked {
                self.turn.warn("The conversation is too short to compact.".into())?;
            }
            return Ok(false);
        };
        compaction.context.guessed = window.guessed;
        let summary = compaction.summary.clone();
        self.turn.record(Body::Compacted(compaction))?;
        if let Some(summary) = summary {
            self.turn.after_summary(trigger(reason), &summary).await?;
        }
        self.update_system_prompt()?;
        self.turn.announce_output_schema()?;
        self.turn.catch_up(conversation).map(|()| true)
    }

    async fn shortest(&self, plan: &Plan<'_>, reason: Reason) -> Result<Option<Compaction>, Failure> {
        let cleared = plan.outcome(None);
        let is_enough = reason != Reason::Asked && cleared.as_ref().is_some_and(|cleared| plan.is_enough(cleared));
        if is_enough || !plan.gains_from_summary() {
            return Ok(cleared);
        }
        if let Some(refusal) = self.turn.before_summary(trigger(reason)).await? {
            return if reason == Reason::Asked { Err(refusal) } else { Ok(cleared) };
        }
        let written = match self.summarise(plan).await {
            Ok(written) => written,
            // The turn cannot go on unshortened, and asking again would fail in the same way.
            Err(RequestError { failure, may_pass: false, is_too_long })
                if reason != Reason::Asked && (is_too_long || failure.code == ErrorCode::Provider) =>
            {
                tracing::warn!(%failure, "no summary for a compaction");
                String::new()
            }
            Err(error) => return Err(error.failure),
        };
        Ok(plan.with_summary(&written).into_iter().chain(cleared).min_by_key(|compaction| compaction.context.tokens))
    }

    async fn summarise(&self, plan: &Plan<'_>) -> Result<String, RequestError> {
        let mut refused = None;
        let mut tries = 0;
        loop {
            tries += 1;
            let (request, sources) = plan.summary_request(refused.as_deref());
            match self.model.side_request("compaction", SUMMARY_INSTRUCTIONS, &request, sources).await {
                Err(error) if error.is_too_long && tries < TRIES => refused = Some(request),
                outcome => return outcome,
            }
        }
    }
}

/// What hooks call the reason.
fn trigger(reason: Reason) -> &'static str {
    if reason == Reason::Asked { "manual" } else { "auto" }
}
