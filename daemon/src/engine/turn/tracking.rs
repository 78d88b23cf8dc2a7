//! Puts a restore point around each call that can change the project in ways that Horon does not see, and asks first
//! where a command would plainly destroy what no point can keep.

use std::sync::Arc;

use base::policy::{destroyed_by, only_reads};
use harness_api::Failure;
use session_store::record::Mode;

use super::pipeline::ActiveCall;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::session::TrackedCall;
use crate::io::threads::blocking;
use crate::tools::Context;
use crate::workspace::restore::Scope;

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
    pub async fn begin_tracking(
        &self,
        effect: &Effect,
        context: &Arc<Context>,
    ) -> Result<Option<TrackedCall>, Failure> {
        let label = match effect {
            Effect::Command { command, access, typing, .. }
                if !context.boundary.confines_to_reading(*access) && (typing.is_some() || !only_reads(command)) =>
            {
                context.masker.mask(command.trim_end()).text.chars().take(LONGEST_LABEL).collect()
            }
            Effect::Tool { name, .. } if !self.step.toolbox.changes_nothing(name) => name.clone(),
            _ => return Ok(None),
        };
        let origin = context.engine.origin(label)?;
        let session = self.step.turn.session.clone();
        let context = context.clone();
        // The first scan of a large project takes seconds, and Stop must not wait for it.
        blocking(move || {
            match session.workspace.points.watch(&session.project().into(), context.env.user_home(), origin) {
                Ok(watch) => Ok(Some(TrackedCall::new(session, context.call.clone(), watch))),
                Err(why) => {
                    session.warn_once(format!("Undo cannot take back what commands do here: {why}.")).map(|()| None)
                }
            }
        })
        .await
    }
}
