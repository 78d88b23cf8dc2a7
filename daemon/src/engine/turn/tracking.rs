//! Puts a restore point around each call that can change the project in ways that Horon does not see, and asks first
//! where a command would plainly destroy what no point can keep.

use base::hooks::Event;
use base::policy::{destroyed_by, only_reads};
use harness_api::Failure;
use session_store::record::Mode;

use super::Turn;
use super::pipeline::ActiveCall;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::session::TrackedCall;
use crate::io::threads::blocking;
use crate::tools::Context;
use crate::workspace::restore::{Origin, Scope};

const LONGEST_LABEL: usize = 400;

impl ActiveCall {
    /// Turns a command's verdict into a question if it has to be one. An allow rule does not know what is at stake.
    pub fn guard_unkept(&self, judged: &mut [(Effect, Verdict)], context: &Context) {
        for (effect, verdict) in judged {
            let Effect::Command { command, access, cwd, .. } = effect else { continue };
            let is_settled = matches!(verdict, Verdict::Deny { .. }) || context.boundary.mode() == Mode::Full;
            if is_settled || context.boundary.confines_to_reading(*access) {
                continue;
            }
            let targets = destroyed_by(command);
            if targets.is_empty() {
                continue;
            }
            let scope = Scope::from(self.step.turn.session.project());
            if let Some(risk) = context.workspace.points.at_risk(&scope, context.env.user_home(), cwd, &targets) {
                let reason = if let Verdict::Ask { reason, .. } = verdict { format!("{reason} {risk}") } else { risk };
                *verdict = Verdict::Ask { reason, rules: Vec::new() };
            }
        }
    }

    /// Keeps the project as it is before the call runs. None if the call needs no point, or can have none.
    pub async fn begin_tracking(&self, effect: &Effect, context: &Context) -> Result<Option<TrackedCall>, Failure> {
        match self.label(effect, context) {
            Some(label) => self.step.turn.watch(self.call.id.clone(), label).await,
            None => Ok(None),
        }
    }

    pub fn can_change(&self, effect: &Effect, context: &Context) -> bool {
        matches!(effect, Effect::Write { .. } | Effect::All(_)) || self.label(effect, context).is_some()
    }

    /// What its restore point is called, if the call needs one.
    fn label(&self, effect: &Effect, context: &Context) -> Option<String> {
        match effect {
            Effect::Command { command, access, typing, .. }
                if !context.boundary.confines_to_reading(*access) && (typing.is_some() || !only_reads(command)) =>
            {
                Some(context.masker.mask(command.trim_end()).text.chars().take(LONGEST_LABEL).collect())
            }
            Effect::Tool { name, .. } if !self.step.toolbox.changes_nothing(name) => Some(name.clone()),
            _ => None,
        }
    }
}

impl Turn {
    /// Places a change of a call in the root session's timeline.
    pub(super) fn origin(&self, call: String, label: String) -> Result<Origin, Failure> {
        let call = Some(call);
        let root = self.session.root();
        root.inspect(|log| Origin {
            turn: log.turn.as_ref().map_or(0, |turn| turn.seq),
            seq: log.last_seq,
            call,
            label,
        })
    }

    /// What hooks change while they run counts as a part of the call `change`, so that one undo takes back both.
    pub(super) async fn tracking_hooks<T>(
        &self,
        event: Event,
        change: Option<String>,
        hooks: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let Some(call) = change else { return hooks.await };
        let tracked = self.watch(call, format!("{event} hook")).await?;
        let ran = hooks.await;
        if let Some(tracked) = tracked {
            blocking(move || tracked.end(None)).await?;
        }
        ran
    }

    async fn watch(&self, call: String, label: String) -> Result<Option<TrackedCall>, Failure> {
        let origin = self.origin(call.clone(), label)?;
        let session = self.session.clone();
        let env = self.request.env.clone();
        // The first scan of a large project takes seconds, and Stop must not wait for it.
        blocking(move || match session.workspace.points.watch(&session.project().into(), env.user_home(), origin) {
            Ok(watch) => Ok(Some(TrackedCall::new(session, call, watch))),
            Err(why) => {
                session.warn_once(format!("Undo cannot take back what commands do here: {why}.")).map(|()| None)
            }
        })
        .await
    }
}
