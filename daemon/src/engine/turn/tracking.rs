//! Puts a restore point around each call that can change the project in ways that Horon does not see, and asks first
//! where a command would plainly destroy what no point can keep.

use base::policy::{destroyed_by, only_reads};
use harness_api::Failure;
use session_store::record::Mode;

use super::pipeline::ActiveCall;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::session::TrackedCall;
use crate::tools::Context;
use crate::workspace::restore::Scope;

const LONGEST_LABEL: usize = 400;

impl ActiveCall {
    /// Turns a command's verdict into a question if it has to be one. An allow rule does not know what is at stake.
    pub fn ask_before_loss(&self, judged: &mut [(Effect, Verdict)], context: &Context) {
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
            let scope = Scope::new(self.step.turn.session.project(), &context.env);
            if let Some(risk) = context.workspace.points.at_risk(&scope, context.env.user_home(), cwd, &targets) {
                let reason = if let Verdict::Ask { reason, .. } = verdict { format!("{reason} {risk}") } else { risk };
                *verdict = Verdict::Ask { reason, rules: Vec::new() };
            }
        }
    }

    /// Keeps the project as it is before the call runs. None if the call needs no point, or can have none.
    pub async fn begin_tracking(&self, effect: &Effect, context: &Context) -> Result<Option<TrackedCall>, Failure> {
        let Some(label) = self.label(effect, context) else { return Ok(None) };
        let turn = &self.step.turn;
        let origin = turn.session.origin(self.call.id.clone(), label)?;
        TrackedCall::begin(turn.session.clone(), turn.request.env.clone(), origin).await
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
