//! What stands between the model's answer and the turn's end: one reminder to check its edits, and the output schema.

use harness_api::{ErrorCode, Failure};
use serde_json::Value;
use session_store::record::Body;

use super::Turn;
use super::output::{Fit, OutputSchema};
use crate::engine::session::{CHECK_EDITS, Conclusion, Edits, MISFIT, Outcome, WANTS_JSON};

/// How often an answer that does not fit the schema is sent back.
const MOST_CORRECTIONS: u32 = 2;
/// An answer of fewer bytes than this says little more than that the work is done.
const SHORT_ANSWER: usize = 40;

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
        let (answer, first) = self.stats(|stats| (stats.answer.clone(), stats.first_answer.clone()))?;
        let output = match self.fit(&answer)?.transpose() {
            Ok(output) => output,
            Err(_) if first.is_some() => return self.first_answer(None),
            Err(complaint) => return self.send_back(&complaint, may_go_on).map(|()| None),
        };
        if may_go_on && self.should_remind()? {
            return self.record(Body::Note { text: CHECK_EDITS.into() }).map(|()| None);
        }
        // "The tests pass." adds to the answer before it, and does not replace that.
        let added_to = first.filter(|first| output.is_none() && first.len() > SHORT_ANSWER.max(2 * answer.len()));
        let answer = added_to.map(|first| format!("{}\n\n{}", first.trim_end(), answer.trim_start()));
        Ok(Some(Outcome::Completed(Conclusion { answer, output })))
    }

    /// The outcome with what the model had answered before it was reminded, if that still holds. The reminder must not
    /// cost the person that answer. `cause` says why the check could not be finished.
    pub(super) fn first_answer(&self, cause: Option<&str>) -> Result<Option<Outcome>, Failure> {
        let Some(answer) = self.stats(|stats| stats.first_answer.clone())? else { return Ok(None) };
        if let Some(cause) = cause {
            self.warn(format!(
                "The model gave this answer before checking its edits, and could not finish that. {cause}"
            ))?;
        }
        let output = self.fit(&answer)?.and_then(Result::ok);
        Ok(Some(Outcome::Completed(Conclusion { answer: Some(answer), output })))
    }

    fn should_remind(&self) -> Result<bool, Failure> {
        let can_run = self.session.inspect(|log| log.told_tools.contains("bash"))?;
        let (edits, replies) = self.stats(|stats| (stats.edits, stats.replies))?;
        // A check takes one reply and the answer another.
        let has_steps = self.request.options.max_steps.is_none_or(|most| replies + 2 <= most);
        Ok(can_run && has_steps && edits == Edits::Unchecked)
    }

    /// None if the turn has no schema.
    fn fit(&self, answer: &str) -> Result<Option<Fit>, Failure> {
        self.output_schema().map(|schema| Ok(OutputSchema::new(schema)?.check(answer))).transpose()
    }

    /// It fails if the model has had its chances.
    fn send_back(&self, complaint: &str, may_go_on: bool) -> Result<(), Failure> {
        let complaint = self.masker.mask(complaint).text;
        if may_go_on && self.stats(|stats| stats.misfits < MOST_CORRECTIONS)? {
            return self.record(Body::Note { text: format!("{MISFIT} {complaint}. Send the JSON alone, mended.") });
        }
        Err(Failure::new(ErrorCode::OutputSchema, format!("The answer does not fit the output schema: {complaint}.")))
    }
}
