//! What stands between the model's answer and the turn's end: one reminder to check its edits, and the output schema.

use harness_api::{ErrorCode, Failure};
use serde_json::Value;
use session_store::record::Body;

use super::Turn;
use super::output::OutputSchema;
use crate::engine::session::{CHECK_EDITS, Edits, MISFIT, Outcome, WANTS_JSON};

/// How often an answer that does not fit the schema is sent back.
const MOST_CORRECTIONS: u32 = 2;

impl Turn {
    /// A worker is given its parent's options, and answers that parent in prose.
    fn output_schema(&self) -> Option<&Value> {
        self.request.options.output_schema.as_ref().filter(|_| self.session.created.parent.is_none())
    }

    /// The schema goes in a message, so that the cached prefix stays as it is.
    pub(super) fn announce_output_schema(&self) -> Result<(), Failure> {
        let Some(schema) = self.output_schema() else { return Ok(()) };
        if self.stats(|stats| stats.knows_schema)? {
            return Ok(());
        }
        self.record(Body::Note { text: format!("{WANTS_JSON}\n{}", self.masker.mask(&schema.to_string()).text) })
    }

    /// Gives the outcome, or None if the model has been told to go on. `may_go_on` is false at a limit.
    pub(super) fn conclude(&self, may_go_on: bool) -> Result<Option<Outcome>, Failure> {
        let can_run = self.session.inspect(|log| log.told_tools.contains("bash"))?;
        let (edits, replies) = self.stats(|stats| (stats.edits, stats.replies))?;
        // A check takes one reply and the answer another.
        let has_steps = self.request.options.max_steps.is_none_or(|most| replies + 2 <= most);
        if may_go_on && can_run && has_steps && edits == Edits::Unchecked {
            return self.record(Body::Note { text: CHECK_EDITS.into() }).map(|()| None);
        }
        let Some(schema) = self.output_schema() else { return Ok(Some(Outcome::Completed(None))) };
        let (answer, corrections) = self.stats(|stats| (stats.answer.clone(), stats.misfits))?;
        match OutputSchema::new(schema)?.check(&answer) {
            Ok(json) => Ok(Some(Outcome::Completed(Some(json)))),
            Err(complaint) if may_go_on && corrections < MOST_CORRECTIONS => {
                let complaint = self.masker.mask(&complaint).text;
                self.record(Body::Note { text: format!("{MISFIT} {complaint}. Send the JSON alone, mended.") })?;
                Ok(None)
            }
            Err(complaint) => {
                let message = format!("The answer does not fit the output schema: {complaint}.");
                Err(Failure::new(ErrorCode::OutputSchema, message))
            }
        }
    }

    /// The model had answered before it was reminded, and the reminder must not cost the person that answer.
    pub(super) fn conclude_unchecked(&self, failure: &Failure) -> Result<Outcome, Failure> {
        self.warn(format!("The edits are not checked, as the reminder to do so got no reply. {failure}"))?;
        self.conclude(false)?.ok_or_else(|| failure.clone())
    }
}
