//! The one way that a call takes: parse, classify, guard, permit, keep, run, follow, mask, cap, record. Whatever goes wrong in a
//! tool is that call's result; only a failure to record ends the turn.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryStreamExt, stream};
use harness_api::{EventBody, Failure};
use parking_lot::Mutex;
use session_store::record::{Body, Call, ToolResult, ToolStatus, View};
use tokio_util::sync::CancellationToken;

use super::Turn;
use super::call_hooks::AdmittedCall;
use super::hosts::HostGate;
use super::step::Step;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::boundary::proxy::Gate;
use crate::engine::session::{OpenCall, Working};
use crate::io::threads::{blocking, on_own_thread};
use crate::tools::{self, Connecting, Context, Engine, Network, Output, Prepared, ToolError, WorkerTask};
use crate::workspace::restore::Origin;

const RESULT_BYTES: usize = 50_000;
/// Below this, a result could not even say how to get the rest.
const SMALLEST_RESULT: usize = 400;
/// Few enough that dense text such as numbers stays within its share.
const BYTES_PER_TOKEN: u64 = 3;
const SIDE_BY_SIDE: usize = 8;
/// How long a stopped tool has to hand back what it has so far.
const GRACE: Duration = Duration::from_secs(5);
const RELOADED: &str = "\nHoron was updated while this ran, not stopped by the user. Repeat it if that is safe.";

/// One call on its way through the pipeline. Its tool sees this only as an [`Engine`].
pub struct ActiveCall {
    pub step: Arc<Step>,
    pub call: Call,
    /// A reload waits for the call while this is held. It is let go for as long as the call waits for an answer.
    pub work: Mutex<Option<Working>>,
}

/// A call that is ready to run, with the verdict on each part of its effect.
pub struct Classified {
    /// A hook may have changed its arguments.
    pub call: Call,
    pub prepared: Prepared,
    pub judged: Vec<(Effect, Verdict)>,
}

impl Classified {
    pub fn is_denied(&self) -> bool {
        self.judged.iter().any(|(_, verdict)| matches!(verdict, Verdict::Deny { .. }))
    }
}

#[expect(clippy::large_enum_variant, reason = "what is admitted is as large, which the lint cannot see")]
pub enum Admission<T = Prepared> {
    Admitted(T),
    /// The call does not run, and gets this result.
    Settled(Output),
}

/// Gives each call of the latest reply its result: those without effects side by side, the others in order.
pub async fn run_open_calls(turn: &Turn) -> Result<(), Failure> {
    let calls = turn.session.inspect(|log| log.open_calls.clone())?;
    let mut rest = &calls[..];
    while !rest.is_empty() && !turn.cancel.is_cancelled() {
        turn.require_no_halt()?;
        let step = Arc::new(Step::new(turn).await?);
        let harmless = rest.iter().take_while(|open| step.toolbox.changes_nothing(&open.call.name)).count();
        let batch;
        (batch, rest) = rest.split_at(harmless.max(1));
        let cap = result_cap(step.model.window().await.tokens, calls.len());
        let running: Vec<Result<_, Failure>> = batch.iter().map(|open| Ok(run_call(&step, open, cap))).collect();
        stream::iter(running).try_for_each_concurrent(SIDE_BY_SIDE, std::convert::identity).await?;
    }
    Ok(())
}

/// One reply's results share a fifth of the window.
fn result_cap(window: u64, calls: usize) -> usize {
    let share = usize::try_from(window / 5 * BYTES_PER_TOKEN).unwrap_or(usize::MAX) / calls.max(1);
    share.clamp(SMALLEST_RESULT, RESULT_BYTES)
}

/// If the turn is stopped before the call begins, or while its worker runs, the call is left for the turn's end to close.
async fn run_call(step: &Arc<Step>, open: &OpenCall, cap: usize) -> Result<(), Failure> {
    let turn = &step.turn;
    let active = Arc::new(ActiveCall { step: step.clone(), call: open.call.clone(), work: Mutex::default() });
    let context = active.context(cap);
    let mut admitted = AdmittedCall::default();
    if open.worker.is_some() {
        admitted = active.admitted(&open.call, &Effect::None, &context);
    } else {
        let Some(admission) = turn.cancel.run_until_cancelled(active.admit(open, &context, &mut admitted)).await else {
            return Ok(());
        };
        let (output, took) = match admission? {
            Admission::Settled(output) => (output, Duration::ZERO),
            Admission::Admitted(prepared) => match active.run(prepared, &context).await? {
                Some(ran) => ran,
                None => return Ok(()),
            },
        };
        if output.status != ToolStatus::Ok || active.worker()?.is_none() {
            return active.finish(admitted, output, took, &context).await;
        }
        // A reload waits for the worker's own steps instead.
        active.work.lock().take();
    }
    match turn.cancel.run_until_cancelled(active.worker_result()).await {
        Some((output, took)) => active.finish(admitted, output, took, &context).await,
        None => Ok(()),
    }
}

impl ActiveCall {
    fn context(self: &Arc<Self>, cap: usize) -> Arc<Context> {
        let Step { turn, config, boundary, .. } = &*self.step;
        let session = &turn.session;
        Arc::new(Context {
            call: self.call.id.clone(),
            cwd: session.created.cwd.clone(),
            env: turn.request.env.without(&session.services.key_variables(config)),
            workspace: session.workspace.clone(),
            boundary: boundary.clone(),
            masker: turn.masker.clone(),
            network: Network::new(session.services.egress.clone(), session.id.clone()),
            engine: self.clone(),
            cap,
            cancel: turn.cancel.child_token(),
        })
    }

    async fn admit(
        self: &Arc<Self>,
        open: &OpenCall,
        context: &Arc<Context>,
        admitted: &mut AdmittedCall,
    ) -> Result<Admission, Failure> {
        if open.started {
            return Ok(Admission::Settled(reloaded(Output::interrupted())));
        }
        if open.cut {
            let cut = "Not run: the output limit cut this reply short. Send it again in smaller pieces.";
            return Ok(Admission::Settled(Output::error(cut)));
        }
        let classified = match self.classify(self.call.clone(), context).await {
            Ok(classified) => classified,
            Err(mistake) => return Ok(Admission::Settled(Output::error(mistake))),
        };
        let Classified { call, mut prepared, judged } = match self.pass_guards(classified, context).await? {
            Admission::Admitted(passed) => passed,
            Admission::Settled(refusal) => return Ok(Admission::Settled(refusal)),
        };
        *admitted = self.admitted(&call, &prepared.effect, context);
        let mut settled = self.check(judged).await?;
        if let Some(asking) = prepared.asking.take().filter(|_| settled.is_none()) {
            settled = self.ask(asking).await?;
        }
        Ok(settled.map_or(Admission::Admitted(prepared), Admission::Settled))
    }

    /// Has the tool declare its effect, and the boundary judge each part of it.
    pub(super) async fn classify(
        self: &Arc<Self>,
        call: Call,
        context: &Arc<Context>,
    ) -> Result<Classified, ToolError> {
        let active = self.clone();
        let context = context.clone();
        let classify = move || {
            context.masker.refresh();
            let prepared = active.step.toolbox.prepare(&call, context.clone())?;
            let mut judged = match context.boundary.ban(&call.name) {
                Some(ban) => vec![(Effect::Tool { name: call.name.clone(), arguments: Default::default() }, ban)],
                None => context.boundary.judge_parts(&prepared.effect),
            };
            active.ask_before_loss(&mut judged, &context);
            Ok(Classified { call, prepared, judged })
        };
        blocking(move || Ok(classify())).await?
    }

    /// Gives the output and how long the tool took, or None if the turn was stopped before the tool began.
    async fn run(
        self: &Arc<Self>,
        prepared: Prepared,
        context: &Arc<Context>,
    ) -> Result<Option<(Output, Duration)>, Failure> {
        let turn = &self.step.turn;
        let starting = async {
            let work = turn.begin_work().await;
            self.begin_tracking(&prepared.effect, context).await.map(|tracked| (work, tracked))
        };
        let Some((work, tracked)) = turn.cancel.run_until_cancelled(starting).await.transpose()? else {
            return Ok(None);
        };
        let hurry = work.hurry.clone();
        *self.work.lock() = Some(work);
        turn.record(Body::ToolStarted { call: self.call.id.clone(), name: self.call.name.clone() })?;
        if !matches!(prepared.effect, Effect::None | Effect::Read { .. }) {
            turn.session.sync()?;
        }
        let started = Instant::now();
        let output = run_tool(prepared, &context.cancel, &hurry).await;
        let took = started.elapsed();
        if let Some(tracked) = tracked {
            let job = if let Some(View::Command { job, .. }) = output.view { job } else { None };
            let scanned = blocking(move || tracked.end(job));
            // A slow scan must not cost a stopped call its result. It records what it finds when it is done.
            tokio::select! {
                recorded = scanned => recorded?,
                () = turn.cancel.cancelled().then(|()| tokio::time::sleep(GRACE)) => {}
            }
        }
        Ok(Some((output, took)))
    }

    async fn finish(
        &self,
        call: AdmittedCall,
        mut output: Output,
        took: Duration,
        context: &Context,
    ) -> Result<(), Failure> {
        self.run_post_hooks(call, &mut output, took, context).await?;
        // A job or an abandoned tool may hold on to the call for longer.
        let _work = self.work.lock().take();
        let Output { status, text, view, images, seen, mut sources } = output;
        context.masker.refresh();
        let masked = context.masker.mask(&text);
        sources.secrets.extend(masked.secrets);
        sources.secrets.sort();
        sources.secrets.dedup();
        let Call { id: call, name, .. } = self.call.clone();
        let output = tools::cap(masked.text, context);
        let duration_ms = took.as_millis().try_into().unwrap_or(u64::MAX);
        self.step.turn.finish_call(ToolResult { call, name, status, output, images, view, seen, sources, duration_ms })
    }
}

impl Engine for ActiveCall {
    fn permit(&self, judged: Vec<(Effect, Verdict)>) -> BoxFuture<'_, Result<Option<Output>, Failure>> {
        Box::pin(self.check(judged))
    }

    fn origin(&self, label: String) -> Result<Origin, Failure> {
        self.step.turn.session.origin(self.call.id.clone(), label)
    }

    fn warn(&self, text: String) {
        if let Err(failure) = self.step.turn.session.warn_once(text) {
            tracing::warn!(%failure, "a warning is not recorded");
        }
    }

    fn show_output(&self, offset: u64, text: &str) {
        self.step.turn.emit(EventBody::ToolOutput { call: self.call.id.clone(), offset, text: text.into() });
    }

    fn gate(&self, command: Connecting) -> Arc<dyn Gate> {
        Arc::new(HostGate::new(self.step.turn.handle.clone(), command, self.model_reason()))
    }

    fn prepare_worker(self: Arc<Self>, task: WorkerTask) -> Result<Prepared, ToolError> {
        super::workers::prepare(self, task)
    }
}

/// The tool gets a thread of its own, so that one which hangs on the disk can be left behind.
async fn run_tool(prepared: Prepared, cancel: &CancellationToken, hurry: &CancellationToken) -> Output {
    let abandoned = async {
        cancel.run_until_cancelled(hurry.cancelled()).await;
        cancel.cancel();
        tokio::time::sleep(GRACE).await;
    };
    let output = tokio::select! {
        ran = on_own_thread(prepared.run) => ran.map_err(ToolError::from).flatten().unwrap_or_else(Output::error),
        () = abandoned => Output::interrupted(),
    };
    if output.status == ToolStatus::Interrupted && hurry.is_cancelled() { reloaded(output) } else { output }
}

fn reloaded(output: Output) -> Output {
    Output { text: output.text + RELOADED, ..output }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_share_a_fifth_of_the_window_up_to_fifty_kilobytes() {
        assert_eq!(result_cap(1_000_000, 1), 50_000);
        assert_eq!(result_cap(32_000, 1), 19_200);
        assert_eq!(result_cap(32_000, 4), 4_800);
        assert_eq!(result_cap(2_048, 100), SMALLEST_RESULT);
    }
}
