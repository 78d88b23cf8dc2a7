//! The one turn loop. It asks the session what is still to do, does that, and hands back what happened; it keeps no
//! state between steps and knows neither storage nor clients.

mod briefing;
mod delegation;
mod equipment;
mod instructions;
mod pipeline;
mod reply;
mod step;
mod title;
mod tracking;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use harness_api::{ErrorCode, Failure};
use session_store::record::Body;
use tokio_util::sync::CancellationToken;

use self::step::Step;
use crate::engine::session::{Brief, Session, Tally};
use crate::host::telemetry::EndedTurn;
use crate::io::failure::{blocking, panicked};
use crate::io::secrets::Masker;
use crate::model::context::{Conversation, Reason};

/// How often the very same call may fail in a row before the model is warned, and before the turn is given up.
const REPEATS: (u32, u32) = (3, 5);
/// How many replies in a row the output limit may cut short.
const CUTS: u32 = 4;

pub enum Outcome {
    Completed,
    Limit,
    Stopped,
    Failed(Failure),
}

struct Turn<'a> {
    session: &'a Arc<Session>,
    brief: &'a Brief,
    cancel: &'a CancellationToken,
    masker: Arc<Masker>,
}

/// Takes the session's open turn to its end.
pub async fn run(
    session: &Arc<Session>,
    brief: &Brief,
    cancel: &CancellationToken,
    conversation: &mut Conversation,
) -> Outcome {
    let work = async {
        let (owner, env) = (session.clone(), brief.env.clone());
        let masker = Arc::new(blocking(move || owner.masker(&env)).await?);
        let turn = Turn { session, brief, cancel, masker };
        let outcome = turn.steps(conversation).await;
        turn.report();
        outcome
    };
    let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(panicked(&*panic)));
    outcome.unwrap_or_else(Outcome::Failed)
}

impl Turn<'_> {
    async fn steps(&self, conversation: &mut Conversation) -> Result<Outcome, Failure> {
        if self.brief.compact {
            return Ok(if self.consult(conversation).await? { Outcome::Completed } else { Outcome::Stopped });
        }
        loop {
            pipeline::run_open_calls(self).await?;
            if self.cancel.is_cancelled() {
                return Ok(Outcome::Stopped);
            }
            let replies = self.tally(|tally| tally.replies)?;
            let spent = self.brief.options.max_steps.is_some_and(|most| replies >= most);
            if !spent {
                self.session.take_steering()?;
            }
            if !self.session.recall(|memory| memory.owes_reply)? {
                return Ok(Outcome::Completed);
            }
            if spent {
                return Ok(Outcome::Limit);
            }
            if let Some(text) = self.tally(correction)?? {
                self.session.record(Body::Note { text })?;
            }
            if !self.consult(conversation).await? {
                return Ok(Outcome::Stopped);
            }
        }
    }

    /// Gets the reply or the summary from the model, and says whether that was done before the turn was stopped.
    /// If a reload cuts it short and then fails, it starts over.
    async fn consult(&self, conversation: &mut Conversation) -> Result<bool, Failure> {
        let attempts = async {
            loop {
                let permit = self.session.daemon.lifecycle.begin_work().await;
                let step = Step::new(self).await?;
                let work = async {
                    match self.brief.compact {
                        true => step.compact(conversation, Reason::Asked).await.map(drop),
                        false => step.reply(conversation).await,
                    }
                };
                if let Some(done) = permit.hurry.run_until_cancelled(work).await {
                    return done;
                }
            }
        };
        Ok(self.cancel.run_until_cancelled(attempts).await.transpose()?.is_some())
    }

    fn tally<T>(&self, look: impl FnOnce(&Tally) -> T) -> Result<T, Failure> {
        let ended = || Failure::new(ErrorCode::Internal, "The turn has already ended.");
        self.session.recall(|memory| memory.turn.as_ref().map(look))?.ok_or_else(ended)
    }

    fn report(&self) {
        let daemon = &self.session.daemon;
        let counted = daemon.config.get().and_then(|config| {
            let choice = self.session.destination(&config)?.choice;
            let (seq, tools) = self.tally(|tally| (tally.seq, tally.tools.clone()))?;
            let (session, env) = (&self.session.id, &self.brief.env);
            daemon.telemetry.count(&EndedTurn { session, seq, choice: &choice, tools: &tools, env });
            Ok(())
        });
        if let Err(failure) = counted {
            tracing::debug!(%failure, "a turn is not counted");
        }
    }
}

/// What the model must be told before its next reply because it is getting nowhere, or why the turn is given up.
fn correction(tally: &Tally) -> Result<Option<String>, Failure> {
    match (tally.cuts, tally.worst_repeat()) {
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
        (_, Some((tool, count))) if count >= REPEATS.1 => Err(Failure::new(
            ErrorCode::Stuck,
            format!("The same {tool} call failed {count} times in a row. Tell the model what to do differently."),
        )),
        (_, Some((tool, count))) if count == REPEATS.0 => Ok(Some(format!(
            "The same {tool} call has failed {count} times. Try another way, or say what is blocking you."
        ))),
        _ => Ok(None),
    }
}
