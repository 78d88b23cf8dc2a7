//! The hooks around a turn: those of its start and its prompts, of a compaction, and of its end.

use std::sync::Arc;

use base::hooks::{Event, first_line};
use harness_api::{ErrorCode, Failure};
use serde_json::{Value, json};
use session_store::record::{HookDecision, HookRun};
use tokio_util::sync::CancellationToken;

use super::Turn;
use super::hosts::HostGate;
use crate::engine::hooks::{self, InTurn, Occasion, OpenSessions};
use crate::engine::session::{Outcome, TurnHandle};

/// How often hooks may send the model back in one turn.
const MOST_SENT_BACK: u32 = 5;

impl Turn {
    /// Also says whether the session starts with this turn, as far as hooks are concerned.
    pub(super) fn new(handle: &TurnHandle, open: &Arc<OpenSessions>) -> Result<(Self, bool), Failure> {
        let session = &handle.session;
        let masker = Arc::new(session.masker(&handle.request.env)?);
        let gate = |turn, command| Arc::new(HostGate::new(turn, command, None)) as _;
        let mut joined = open.join(InTurn { handle: handle.clone(), gate }, masker.clone())?;
        let (has_begun, began) = session.inspect(|log| (log.has_begun, log.hooks.turn.began))?;
        if !has_begun && session.created.parent.is_none() {
            joined.warnings.extend(hooks::unmoved_guards(&session.project().root, &joined.runner.set));
        }
        joined.warnings.iter().try_for_each(|text| session.warn_once(masker.mask(text).text))?;
        let starts = match has_begun {
            // A turn that is older than this daemon has had its start.
            true => joined.is_first && began >= session.services.began,
            // A rewind to the first message takes away what the hooks had to say.
            false => joined.is_first || !session.inspect(|log| log.hooks.has_started())?,
        };
        Ok((Self { handle: handle.clone(), masker, hooks: joined.runner }, starts))
    }

    pub(super) async fn run_start_hooks(&self, starts_session: bool) -> Result<(), Failure> {
        let session = &self.session;
        let (has_begun, began) = session.inspect(|log| (log.has_begun, log.hooks.turn.began))?;
        let key = format!("start {began}");
        if session.created.parent.is_some() && !has_begun {
            let occasion = Occasion { key, ..Occasion::default() };
            self.run_hooks(Event::SubagentStart, self.hooks.agent_type(), &occasion).await?;
        } else if starts_session && session.created.parent.is_none() {
            let source = if has_begun { "resume" } else { "startup" };
            let occasion = Occasion { key, fields: json!({ "source": source }), ..Occasion::default() };
            self.run_hooks(Event::SessionStart, source, &occasion).await?;
        }
        Ok(())
    }

    /// Has the guards judge each prompt that the model has not got yet. It fails if that leaves the turn nothing to do.
    pub(super) async fn judge_prompts(&self) -> Result<(), Failure> {
        if !self.hooks.set.has(Event::UserPromptSubmit) || self.session.created.parent.is_some() {
            return Ok(());
        }
        let mut refusal = None;
        for (seq, prompt) in self.session.inspect(|log| log.hooks.unanswered.clone())? {
            let fields = json!({ "prompt": prompt });
            let occasion = Occasion { key: format!("prompt {seq}"), fields, prompt: Some(seq), ..Occasion::default() };
            refusal = self.run_hooks(Event::UserPromptSubmit, "", &occasion).await?.or(refusal);
        }
        let Some(run) = refusal else { return Ok(()) };
        let (turn, replies) = self.stats(|stats| (stats.seq, stats.replies))?;
        let has_own = self.session.inspect(|log| log.hooks.unanswered.iter().any(|(seq, _)| *seq > turn))?;
        if replies > 0 || has_own || self.request.compact {
            Ok(())
        } else {
            Err(failure(&run, "kept the message from the model"))
        }
    }

    /// Fails if a hook has asked for the turn to end.
    pub(super) fn require_no_halt(&self) -> Result<(), Failure> {
        let halt =
            self.session.inspect(|log| log.hooks.turn.halted_by.as_ref().map(|run| failure(run, "ended the turn")))?;
        halt.map_or(Ok(()), Err)
    }

    /// Runs the hooks of the turn's end, and says whether they have sent the model back. They do not run if the person or
    /// another hook has ended it.
    pub(super) async fn is_sent_back(&self, ended: &Result<Outcome, Failure>) -> Result<bool, Failure> {
        let event = if self.session.created.parent.is_some() { Event::SubagentStop } else { Event::Stop };
        let is_cut_off = self.cancel.is_cancelled() || matches!(ended, Err(Failure { code: ErrorCode::Hook, .. }));
        if !self.hooks.set.has(event) || is_cut_off {
            return Ok(false);
        }
        let sent_back = self.session.inspect(|log| log.hooks.turn.sent_back)?;
        let (turn, replies, answer) = self.stats(|stats| (stats.seq, stats.replies, stats.answer.clone()))?;
        let has_steps =
            self.request.options.max_steps.is_none_or(|most| replies < most) && self.over_budget()?.is_none();
        let (could_go_on, answer) = match ended {
            Ok(Outcome::Completed(conclusion)) => (has_steps, conclusion.answer.clone().unwrap_or(answer)),
            _ => (false, answer),
        };
        let occasion = Occasion {
            key: format!("stop {turn} {replies}"),
            fields: json!({ "stop_hook_active": sent_back > 0, "last_assistant_message": answer }),
            may_send_back: could_go_on && sent_back < MOST_SENT_BACK,
            ..Occasion::default()
        };
        let objection = self.run_hooks(event, self.hooks.agent_type(), &occasion).await?;
        if let Some(run) = objection.filter(|_| !occasion.may_send_back) {
            let cause = match could_go_on {
                true => format!("Hooks may send the model back {MOST_SENT_BACK} times in a turn."),
                false => "The turn cannot go on.".into(),
            };
            self.warn(format!("The {event} hook `{}` is not satisfied. {cause}", first_line(&run.command)))?;
        }
        self.session.inspect(|log| log.hooks.turn.sent_back > sent_back)
    }

    /// Gives the objection to a summary, if there is one. The caller holds up a reload.
    pub(super) async fn before_summary(&self, trigger: &str) -> Result<Option<Failure>, Failure> {
        let fields = json!({ "trigger": trigger, "custom_instructions": null });
        let objection = self.run_for_compaction(Event::PreCompact, trigger, fields).await?;
        Ok(objection.map(|run| failure(&run, "refused the compaction")))
    }

    pub(super) async fn after_summary(&self, trigger: &str, summary: &str) -> Result<(), Failure> {
        let fields = json!({ "trigger": trigger, "compact_summary": summary });
        self.run_for_compaction(Event::PostCompact, trigger, fields).await?;
        if self.session.created.parent.is_none() {
            self.run_for_compaction(Event::SessionStart, "compact", json!({ "source": "compact" })).await?;
        }
        self.require_no_halt()
    }

    async fn run_for_compaction(&self, event: Event, name: &str, fields: Value) -> Result<Option<HookRun>, Failure> {
        if !self.has_hooks(event, name) {
            return Ok(None);
        }
        let key =
            self.session.inspect(|log| format!("compaction {} {}", log.hooks.turn.began, log.hooks.compactions))?;
        let occasion = Occasion { key, fields, ..Occasion::default() };
        // A reload that cannot wait drops all of the step, and the hook with it.
        self.hooks.tracking(event, None, self.run_each(event, name, &occasion, &CancellationToken::new())).await
    }

    /// Runs the event's hooks whose matchers take `name`, and gives the first objection.
    async fn run_hooks(&self, event: Event, name: &str, occasion: &Occasion) -> Result<Option<HookRun>, Failure> {
        if !self.has_hooks(event, name) {
            return Ok(None);
        }
        let running = async {
            let work = self.begin_work().await;
            self.hooks.tracking(event, None, self.run_each(event, name, occasion, &work.hurry)).await
        };
        self.cancel.run_until_cancelled(running).await.unwrap_or(Ok(None))
    }

    fn has_hooks(&self, event: Event, name: &str) -> bool {
        self.hooks.set.of(event).any(|entry| entry.matcher.matches(&[name]))
    }

    async fn run_each(
        &self,
        event: Event,
        name: &str,
        occasion: &Occasion,
        hurry: &CancellationToken,
    ) -> Result<Option<HookRun>, Failure> {
        let mut objection = None;
        for entry in self.hooks.set.of(event).filter(|entry| entry.matcher.matches(&[name])) {
            let Some(ran) = self.hooks.run(entry, occasion, hurry).await? else { continue };
            if ran.run.decision == Some(HookDecision::Block) {
                objection.get_or_insert(ran.run);
                if event.is_guard() {
                    break;
                }
            }
        }
        Ok(objection)
    }
}

fn failure(run: &HookRun, did: &str) -> Failure {
    let message = format!("The {} hook `{}` {did}. {}", run.event, first_line(&run.command), run.output);
    Failure::new(ErrorCode::Hook, message.trim_end())
}
