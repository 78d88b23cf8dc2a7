//! Puts a restore point around each call that can change the project in ways that Horon does not see, and asks first
//! where a command would plainly destroy what no point can keep.

use std::sync::Arc;

use base::policy::{destroyed_by, only_reads};
use harness_api::Failure;
use session_store::record::{Mode, View};

use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::engine::session::Watched;
use crate::io::failure::blocking;
use crate::tools::{Context, Output};
use crate::workspace::restore::Scope;

const LONGEST_LABEL: usize = 400;

/// Turns a command's verdict into a question if it has to be one. An allow rule does not know what is at stake. May block.
pub fn guard(judged: &mut [(Effect, Verdict)], context: &Context) {
    for (effect, verdict) in judged {
        let Effect::Command { command, access } = effect else { continue };
        let is_settled = matches!(verdict, Verdict::Deny { .. }) || context.boundary.mode() == Mode::Full;
        if is_settled || context.boundary.confines_to_reading(*access) {
            continue;
        }
        let targets = destroyed_by(command);
        if targets.is_empty() {
            continue;
        }
        let scope = Scope::from(context.session.project());
        let Some(risk) = context.workspace.points.at_risk(&scope, context.env.user_home(), &context.cwd, &targets)
        else {
            continue;
        };
        let reason = if let Verdict::Ask { reason, .. } = verdict { format!("{reason} {risk}") } else { risk };
        *verdict = Verdict::Ask { reason, rules: Vec::new() };
    }
}

/// Keeps the project as it is before the call runs. None if the call needs no point, or can have none.
pub async fn begin(effect: &Effect, context: &Arc<Context>) -> Result<Option<Watched>, Failure> {
    let (context, effect) = match effect {
        Effect::Command { .. } | Effect::Tool { .. } => (context.clone(), effect.clone()),
        _ => return Ok(None),
    };
    blocking(move || {
        let Some(label) = label(&effect, &context) else { return Ok(None) };
        let (session, scope) = (&context.session, Scope::from(context.session.project()));
        match context.workspace.points.watch(&scope, context.env.user_home(), context.origin(label)?) {
            Ok(watch) => Ok(Some(Watched::new(session.clone(), context.call.clone(), watch))),
            Err(why) => {
                session.warn_once(format!("Undo cannot take back what commands do here: {why}.")).map(|()| None)
            }
        }
    })
    .await
}

/// Records what the call changed. A command that goes on as a job is followed to its end.
pub async fn finish(watched: Watched, output: &Output) -> Result<(), Failure> {
    match output.view {
        Some(View::Command { job: Some(job), .. }) => watched.follow_job(job).await,
        _ => watched.end().await,
    }
}

/// What the timeline calls the change. None if the call cannot make one.
fn label(effect: &Effect, context: &Context) -> Option<String> {
    match effect {
        Effect::Command { command, access } if context.boundary.confines_to_reading(*access) || only_reads(command) => {
            None
        }
        Effect::Command { command, .. } => {
            Some(context.masker.mask(command).text.chars().take(LONGEST_LABEL).collect())
        }
        Effect::Tool { name, .. } if !context.tools.changes_nothing(name) => Some(name.clone()),
        _ => None,
    }
}
