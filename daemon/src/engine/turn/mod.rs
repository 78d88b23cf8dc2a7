//! The one turn loop. It asks the session what is still to do, does that, and hands back what happened; it keeps no
//! state between steps and knows no client. It has a thread of its own, so it may use the disk.

mod asking;
mod call_hooks;
mod compaction;
mod ending;
mod guards;
mod hosts;
mod instructions;
mod output;
mod overview;
mod permit;
mod pipeline;
mod reply;
mod step;
mod system_prompt;
mod title;
mod toolbox;
mod tracking;
mod turn_hooks;
mod workers;

use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::record::Body;

pub use self::output::OutputSchema;
use self::step::Step;
use super::hooks::{OpenSessions, Runner};
use super::session::{Conclusion, Outcome, REPEATING, Repeat, Sameness, TurnHandle, TurnStats};
use crate::io::secrets::Masker;
use crate::model::context::{Conversation, Reason};

/// How many replies in a row the output limit may cut short.
const CUTS: u32 = 4;

#[derive(Clone, derive_more::Deref)]
struct Turn {
    #[deref]
    handle: TurnHandle,
    masker: Arc<Masker>,
    hooks: Runner,
}

/// Takes the session's open turn to its end.
pub async fn run(
    handle: &TurnHandle,
    conversation: &mut Conversation,
    open: &Arc<OpenSessions>,
) -> Result<Outcome, Failure> {
    let (turn, starts_session) = Turn::new(handle, open)?;
    turn.run_start_hooks(starts_session).await?;
    turn.judge_prompts().await?;
    turn.require_no_halt()?;
    if turn.request.compact {
        return Ok(turn.call_model(conversation).await?.unwrap_or(Outcome::Completed(Conclusion::default())));
    }
    turn.announce_output_schema()?;
    loop {
        let ended = take_steps(&turn, conversation).await;
        match turn.is_sent_back(&ended).await {
            Ok(true) => {}
            Ok(false) => return ended,
            Err(failure) => return ended.and(Err(failure)),
        }
    }
}

/// Goes on until the model has answered, or something ends the turn.
async fn take_steps(turn: &Turn, conversation: &mut Conversation) -> Result<Outcome, Failure> {
    loop {
        pipeline::run_open_calls(turn).await?;
        if turn.cancel.is_cancelled() {
            return Ok(Outcome::Stopped);
        }
        let replies = turn.stats(|stats| stats.replies)?;
        let over_budget = turn.over_budget()?;
        let is_at_limit = over_budget.is_some() || turn.request.options.max_steps.is_some_and(|most| replies >= most);
        if !is_at_limit {
            turn.take_steering()?;
            turn.judge_prompts().await?;
        }
        turn.require_no_halt()?;
        if !turn.session.inspect(|log| log.owes_reply)?
            && let Some(outcome) = turn.conclude(!is_at_limit)?
        {
            return Ok(outcome);
        }
        if is_at_limit {
            let cause = over_budget.as_ref().map_or("The turn reached its limit on steps.", |it| &it.message);
            return Ok(turn.first_answer(Some(cause))?.unwrap_or(Outcome::Limit(over_budget)));
        }
        if let Some(text) = turn.stats(correction)?? {
            turn.record(Body::Note { text })?;
        }
        let ended = match turn.call_model(conversation).await {
            // The model had nothing to add to its answer.
            Ok(None) if turn.stats(|stats| stats.replies == replies)? => turn.first_answer(None)?,
            Ok(ended) => ended,
            Err(failure) => match turn.first_answer(Some(&failure.message))? {
                Some(outcome) => Some(outcome),
                // A summary, or a reply that broke off, has used up what was left.
                None if failure.code == ErrorCode::CostLimit && turn.over_budget()?.is_some() => {
                    Some(Outcome::Limit(Some(failure)))
                }
                None => return Err(failure),
            },
        };
        if let Some(outcome) = ended {
            return Ok(outcome);
        }
    }
}

impl Turn {
    /// Gets the reply or the summary from the model. It gives an outcome only if the turn was stopped meanwhile. If a
    /// reload cuts it short and then fails, it starts over.
    async fn call_model(&self, conversation: &mut Conversation) -> Result<Option<Outcome>, Failure> {
        let attempts = async {
            loop {
                let work = self.begin_work().await;
                let step = Step::new(self).await?;
                let attempt = async {
                    match self.request.compact {
                        true => step.compact(conversation, Reason::Asked).await.map(drop),
                        false => step.reply(conversation).await,
                    }
                };
                if let Some(done) = work.hurry.run_until_cancelled(attempt).await {
                    return done.map(|()| None);
                }
            }
        };
        self.cancel.run_until_cancelled(attempts).await.unwrap_or(Ok(Some(Outcome::Stopped)))
    }

    fn stats<T>(&self, look: impl FnOnce(&TurnStats) -> T) -> Result<T, Failure> {
        let ended = || Failure::new(ErrorCode::Internal, "The turn has already ended.");
        self.session.inspect(|log| log.turn.as_ref().map(look))?.ok_or_else(ended)
    }

    fn warn(&self, text: String) -> Result<(), Failure> {
        self.record(Body::Warning { text })
    }
}

/// What the model must be told before its next reply because it is getting nowhere, or why the turn is given up.
fn correction(stats: &TurnStats) -> Result<Option<String>, Failure> {
    match (stats.cuts, &stats.repeats.due) {
        (CUTS.., _) => Err(Failure::new(
            ErrorCode::Provider,
            format!(
                "{CUTS} replies in a row hit the model's output limit. Ask for less, or raise max_tokens in extra_body."
            ),
        )),
        (1.., _) => Ok(Some(
            "The output limit cut your reply short. Continue exactly where it stopped, and keep tool calls small."
                .into(),
        )),
        (_, Some(Repeat { tool, count, sameness, is_hopeless })) => {
            let (did, has_done) = match sameness {
                Sameness::Failure => ("failed", "failed"),
                Sameness::Result => ("gave the same result", "given the same result"),
                Sameness::Call => ("was made", "been made"),
            };
            if *is_hopeless {
                let advice = "Tell the model what to do differently.";
                return Err(Failure::new(
                    ErrorCode::Stuck,
                    format!("The same {tool} call {did} {count} times in a row. {advice}"),
                ));
            }
            Ok(Some(format!(
                "{REPEATING}{tool} call has {has_done} {count} times. Try another way, or say what is blocking you."
            )))
        }
        _ => Ok(None),
    }
}
