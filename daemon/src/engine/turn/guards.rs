//! The hooks that a call passes before it runs. They can refuse it, change it, have the person asked or spare them the
//! question, but never get it past a deny rule or a read-only mode.

use std::sync::Arc;

use base::hooks::Event;
use harness_api::Failure;
use serde_json::{Map, Value, json};
use session_store::record::{Access, Call, HookDecision, HookOutcome, HookRun, Mode};
use tokio_util::sync::CancellationToken;

use super::permit::refused;
use super::pipeline::{ActiveCall, Admission, Classified};
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::hooks::{self, Entry, Occasion, ShownCall};
use crate::tools::{Context, Output};

/// What one event's hooks have decided on a call that none of them has refused.
#[derive(Default)]
struct Decisions {
    /// For each way in which the call is shown, whether a hook has allowed it so.
    allowed: Vec<bool>,
    /// Why a hook wants the person to be asked.
    reason_to_ask: Option<String>,
}

impl ActiveCall {
    pub(super) async fn pass_guards(
        self: &Arc<Self>,
        mut call: Classified,
        context: &Arc<Context>,
    ) -> Result<Admission<Classified>, Failure> {
        let mut must_ask = false;
        for event in [Event::PreToolUse, Event::PermissionRequest] {
            let is_due = || event == Event::PreToolUse || call.judged.iter().any(|part| self.would_ask(part));
            if !self.step.turn.hooks.set.has(event) || call.is_denied() || !is_due() {
                continue;
            }
            let decisions;
            (call, decisions) = match self.run_guards(event, call, context).await? {
                Admission::Admitted(passed) => passed,
                Admission::Settled(output) => return Ok(Admission::Settled(output)),
            };
            if let Some(reason) = decisions.reason_to_ask {
                must_ask = true;
                self.force_question(&mut call, &reason);
            } else if !must_ask && !decisions.allowed.is_empty() && decisions.allowed.iter().all(|allowed| *allowed) {
                self.approve(event, &mut call.judged, context)?;
            }
        }
        Ok(Admission::Admitted(call))
    }

    /// The call as hooks are shown it.
    pub(super) fn shown(&self, call: &Call, effect: &Effect, context: &Context) -> Vec<ShownCall> {
        let toolbox = &self.step.toolbox;
        let is_own = toolbox.iter().any(|tool| tool.name == call.name && tool.is_own);
        hooks::show(&call.name, is_own, &toolbox.arguments(call).unwrap_or_default(), effect, context)
    }

    /// `position` is that of `shown` among the ways in which the call is shown.
    pub(super) fn occasion(&self, event: Event, position: usize, shown: &ShownCall) -> Occasion {
        let call = &self.call.id;
        let mut fields = json!({ "tool_name": shown.name, "tool_input": shown.input });
        if event != Event::PermissionRequest {
            fields["tool_use_id"] = call.as_str().into();
        }
        if let Some(cwd) = &shown.cwd {
            fields["cwd"] = cwd.to_string_lossy().into();
        }
        Occasion { key: format!("{call} {position}"), fields, call: Some(call.clone()), ..Occasion::default() }
    }

    async fn run_guards(
        self: &Arc<Self>,
        event: Event,
        call: Classified,
        context: &Arc<Context>,
    ) -> Result<Admission<(Classified, Decisions)>, Failure> {
        let turn = &self.step.turn;
        let shown = self.shown(&call.call, &call.prepared.effect, context);
        if !turn.hooks.set.of(event).any(|entry| shown.iter().any(|shown| shown.concerns(entry, context))) {
            return Ok(Admission::Admitted((call, Decisions::default())));
        }
        let work = turn.begin_work().await;
        let change = self.can_change(&call.prepared.effect, context).then(|| self.call.id.clone());
        turn.hooks.tracking(event, change, self.run_each_guard(event, call, shown, context, &work.hurry)).await
    }

    async fn run_each_guard(
        self: &Arc<Self>,
        event: Event,
        mut call: Classified,
        mut shown: Vec<ShownCall>,
        context: &Arc<Context>,
        hurry: &CancellationToken,
    ) -> Result<Admission<(Classified, Decisions)>, Failure> {
        let runner = &self.step.turn.hooks;
        let mut decisions = Decisions { allowed: vec![false; shown.len()], reason_to_ask: None };
        for entry in self.in_order(event) {
            let concerned: Vec<_> =
                shown.iter().cloned().enumerate().filter(|(_, it)| it.concerns(entry, context)).collect();
            for (position, one) in concerned {
                let Some(ran) = runner.run(entry, &self.occasion(event, position, &one), hurry).await? else {
                    continue;
                };
                let run = ran.run;
                let is_allowed = run.decision == Some(HookDecision::Allow);
                match run.decision {
                    Some(HookDecision::Block) => return Ok(Admission::Settled(refusal(&run))),
                    Some(HookDecision::Ask) => decisions.reason_to_ask = Some(run.output),
                    _ => decisions.allowed[position] |= is_allowed,
                }
                // No guard would see what a hook in the sandbox made of the call at this point.
                let may_change = event == Event::PreToolUse || is_allowed;
                let Some(input) = run.input.filter(|input| may_change && one.differs_from(input)) else { continue };
                call = match self.with_input(&call.call, &one, &input, context).await {
                    Ok(changed) if changed.is_denied() => {
                        return Ok(Admission::Admitted((changed, Decisions::default())));
                    }
                    Ok(changed) => changed,
                    Err(output) => return Ok(Admission::Settled(output)),
                };
                shown = self.shown(&call.call, &call.prepared.effect, context);
                decisions.allowed = vec![is_allowed; shown.len()];
                break;
            }
        }
        // A hook may have changed the file that the call was prepared for.
        if matches!(call.prepared.effect, Effect::Write { .. } | Effect::All(_)) && event == Event::PreToolUse {
            call = match self.classify(call.call, context).await {
                Ok(again) => again,
                Err(mistake) => return Ok(Admission::Settled(Output::error(mistake))),
            };
        }
        Ok(Admission::Admitted((call, decisions)))
    }

    /// Each hook sees the call as those before it have left it, so the person's own guards come last.
    fn in_order(&self, event: Event) -> Vec<&Entry> {
        let runner = &self.step.turn.hooks;
        let mut entries: Vec<_> = runner.set.of(event).collect();
        entries.sort_by_cached_key(|entry| (!entry.of_project, !runner.wants_sandbox(entry)));
        entries
    }

    /// Prepares and judges the call anew with a hook's arguments. The error is the call's result.
    async fn with_input(
        self: &Arc<Self>,
        call: &Call,
        shown: &ShownCall,
        input: &Map<String, Value>,
        context: &Arc<Context>,
    ) -> Result<Classified, Output> {
        let unusable = |cause: String| {
            Output::error(format!("Not run: the user's hook changed the arguments to {}. {cause}", json!(input)))
        };
        let arguments = self.step.toolbox.arguments(call).map_err(|mistake| unusable(mistake.0))?;
        let arguments = shown.changed(arguments, input).map_err(unusable)?.to_string();
        let changed = self.classify(Call { arguments, ..call.clone() }, context).await;
        changed.map_err(|mistake| unusable(mistake.0))
    }

    /// Has the person asked about the call, whatever the mode and the allow rules say.
    fn force_question(&self, call: &mut Classified, why: &str) {
        for (effect, verdict) in &mut call.judged {
            if *effect == Effect::None {
                let arguments = self.step.toolbox.arguments(&call.call).unwrap_or_default();
                *effect = Effect::Tool { name: call.call.name.clone(), arguments };
            }
            let besides = match &*verdict {
                Verdict::Deny { .. } => continue,
                Verdict::Ask { reason, .. } => reason,
                Verdict::Allow => "",
            };
            let reason = format!("Your hook wants you to decide. {why} {besides}").trim_end().into();
            *verdict = Verdict::Ask { reason, rules: Vec::new() };
        }
    }

    /// Spares the person the questions that an allow rule could spare them. Only the hook that answers in their place can
    /// let a command out of the sandbox.
    fn approve(&self, event: Event, judged: &mut [(Effect, Verdict)], context: &Context) -> Result<(), Failure> {
        let turn = &self.step.turn;
        if context.boundary.mode() == Mode::ReadOnly {
            return Ok(());
        }
        for part in judged {
            let is_allowed = match &*part {
                (effect @ Effect::Command { access, .. }, Verdict::Ask { .. }) => {
                    let stays = *access == context.boundary.real_access(Access::Sandbox);
                    // Even the full mode asks where a deny rule may cover a command.
                    let widest = turn.session.boundary(Mode::Full, &self.step.config, &[], &turn.request.env)?;
                    (stays || event == Event::PermissionRequest) && widest.judge(effect) == Verdict::Allow
                }
                (_, Verdict::Ask { rules, .. }) => !rules.is_empty(),
                _ => false,
            };
            if is_allowed {
                part.1 = Verdict::Allow;
                self.ask_before_loss(std::slice::from_mut(part), context);
            }
        }
        Ok(())
    }
}

fn refusal(run: &HookRun) -> Output {
    refused(match (run.outcome, run.output.as_str()) {
        (HookOutcome::Failed, cause) => format!(
            "Refused, as the user's hook `{}` failed. {cause}\nDo not work around this: tell the user.",
            base::hooks::first_line(&run.command)
        ),
        (_, "") => "Refused by the user's hook.".into(),
        (_, reason) => format!("Refused by the user's hook: {reason}"),
    })
}
