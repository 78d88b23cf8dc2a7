//! The hooks that follow a call, and what the model is told of all the hooks of that call.

use std::path::PathBuf;
use std::time::Duration;

use base::hooks::Event;
use harness_api::Failure;
use session_store::record::{Call, Seen, ToolStatus, View};
use tokio_util::sync::CancellationToken;

use super::pipeline::ActiveCall;
use crate::boundary::Effect;
use crate::engine::hooks::ShownCall;
use crate::io::files;
use crate::tools::{Context, Output};
use crate::workspace::diff::diff;
use crate::workspace::read_set;

/// The diff of a larger file is not worth making.
const LARGEST_COMPARED: u64 = 4 << 20;
/// How much of a changed call's arguments the model is shown.
const ARGUMENT_CHARACTERS: usize = 1000;

/// What the hooks after a call need to know of it, taken before it runs.
#[derive(Default)]
pub struct AdmittedCall {
    /// It is empty if there are no hooks to follow it.
    shown: Vec<ShownCall>,
    can_change: bool,
    /// Its arguments, if a hook has changed them.
    changed: Option<String>,
}

impl ActiveCall {
    pub(super) fn admitted(&self, call: &Call, effect: &Effect, context: &Context) -> AdmittedCall {
        let changed = (call.arguments != self.call.arguments).then(|| call.arguments.clone());
        if !self.step.turn.hooks.set.has(Event::PostToolUse) {
            return AdmittedCall { changed, ..AdmittedCall::default() };
        }
        AdmittedCall { shown: self.shown(call, effect, context), can_change: self.can_change(effect, context), changed }
    }

    /// The call keeps its hold on a reload until its result is recorded, so that no successor comes between the two.
    pub(super) async fn run_post_hooks(
        &self,
        call: AdmittedCall,
        output: &mut Output,
        took: Duration,
        context: &Context,
    ) -> Result<(), Failure> {
        let turn = &self.step.turn;
        if turn.hooks.set.entries.is_empty() {
            return Ok(());
        }
        let mut notes = Vec::from_iter(call.changed.map(|arguments| {
            let cut = if arguments.chars().count() > ARGUMENT_CHARACTERS { " …" } else { "" };
            format!("The user's hook changed the arguments to {arguments:.ARGUMENT_CHARACTERS$}{cut}")
        }));
        // A formatter would only complain of a file that has been deleted.
        let is_followed =
            |shown: &ShownCall| !shown.is_for_guards && shown.path.as_ref().is_none_or(|path| path.exists());
        let shown: Vec<_> = call.shown.into_iter().filter(is_followed).collect();
        let is_due =
            turn.hooks.set.of(Event::PostToolUse).any(|entry| shown.iter().any(|it| it.concerns(entry, context)));
        if is_due && output.status == ToolStatus::Ok {
            let written = if call.can_change { contents(&output.seen) } else { Vec::new() };
            let running = async {
                let hurry = self.hold_reload().await;
                let change = call.can_change.then(|| self.call.id.clone());
                turn.hooks
                    .tracking(Event::PostToolUse, change, self.run_after(&shown, output, took, context, &hurry))
                    .await
            };
            turn.cancel.run_until_cancelled(running).await.transpose()?;
            notes.extend(written.into_iter().filter_map(|(path, before)| reformatted(path, &before, output, context)));
        }
        turn.session.inspect(|log| {
            for (_, run) in log.hooks.runs.iter().filter(|(_, run)| run.call.as_ref() == Some(&self.call.id)) {
                notes.extend(run.note.clone());
                output.sources.extend(&run.sources);
            }
        })?;
        for note in notes {
            output.text = format!("{}\n\n{note}", output.text.trim_end());
        }
        Ok(())
    }

    async fn hold_reload(&self) -> CancellationToken {
        if let Some(work) = &*self.work.lock() {
            return work.hurry.clone();
        }
        let work = self.step.turn.begin_work().await;
        self.work.lock().insert(work).hurry.clone()
    }

    async fn run_after(
        &self,
        shown: &[ShownCall],
        output: &mut Output,
        took: Duration,
        context: &Context,
        hurry: &CancellationToken,
    ) -> Result<(), Failure> {
        let runner = &self.step.turn.hooks;
        context.masker.refresh();
        for (position, one) in shown.iter().enumerate() {
            for entry in runner.set.of(Event::PostToolUse).filter(|entry| one.concerns(entry, context)) {
                let mut occasion = self.occasion(Event::PostToolUse, position, one);
                let text = context.masker.mask(&output.text).text;
                occasion.fields["tool_response"] = one.response(&text, output.view.as_ref(), took);
                occasion.fields["duration_ms"] = u64::try_from(took.as_millis()).unwrap_or(u64::MAX).into();
                if let Some(result) = runner.run(entry, &occasion, hurry).await?.and_then(|ran| ran.result) {
                    // The model has not seen the file as it is, so it may edit it but not replace it whole.
                    if matches!(output.view, Some(View::Read { .. })) && result != text {
                        output.seen.iter_mut().for_each(|seen| seen.sha256 = files::sha256(result.as_bytes()));
                    }
                    output.text = result;
                    output.images.clear();
                }
            }
        }
        Ok(())
    }
}

/// The content of each file that is still as the model has written it.
fn contents(seen: &[Seen]) -> Vec<(PathBuf, Vec<u8>)> {
    let content = |seen: &Seen| {
        let bytes = files::load(&seen.path, LARGEST_COMPARED).ok()??;
        (files::sha256(&bytes) == seen.sha256).then(|| (seen.path.clone(), bytes))
    };
    seen.iter().filter_map(content).collect()
}

/// Tells the model how a hook has changed a file that it wrote. If that is short, the model then knows the file as it is.
fn reformatted(path: PathBuf, before: &[u8], output: &mut Output, context: &Context) -> Option<String> {
    let name = path.strip_prefix(&context.cwd).unwrap_or(&path).display().to_string();
    // The hook may have put a link there.
    let is_same_place = base::policy::real_path(&path) == path;
    let after = is_same_place.then(|| files::load(&path, LARGEST_COMPARED).ok()?).flatten();
    if after.as_deref() == Some(before) {
        return None;
    }
    let room = context.cap / 4 / output.seen.len().max(1);
    let shown = after.and_then(|after| {
        let patch = diff(&path, Some(before), Some(&after), Some(&context.masker)).patch?;
        (patch.len() <= room).then_some((after, patch))
    });
    let Some((after, patch)) = shown else {
        return Some(format!("The user's hook then changed {name}. Read it again before you edit it."));
    };
    output.seen.retain(|seen| seen.path != path);
    output.seen.push(read_set::seen(path, &after));
    Some(format!("The user's hook then changed {name}:\n{}", patch.trim_end()))
}
